"""The contract between the host and a ready-made experiment."""

from collections.abc import Callable, Sequence
from typing import Any

from harness.blocks import Section
from harness.plugins.base import Plugin
from harness.records import Corpus


class Experiment(Plugin):
    """A fixed series of runs, and the tables that sum them up."""

    def conduct(self, corpus: Corpus, run: Callable[..., Any]) -> Sequence[Section]:
        """Make the runs and return the results.

        `run(name, corpus, systems=..., ...)` is `harness.api.run` with the user's plugins, settings, jobs and
        seed. It stores the run under `name` in the experiment's folder, and returns its `Report`.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a conduct method")

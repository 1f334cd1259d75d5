"""The contract between the host and a ready-made experiment."""

from collections.abc import Sequence
from pathlib import Path

from harness.blocks import Section
from harness.plugins.base import Plugin
from harness.records import Corpus


class Experiment(Plugin):
    """A fixed series of runs, made with `harness.api.run`, and the tables that sum them up."""

    def conduct(self, corpus: Corpus, folder: Path, *, jobs: int | None, seed: int) -> Sequence[Section]:
        """Make the runs, each in a new folder inside `folder`, and return the results."""
        raise NotImplementedError(f"{type(self).__name__} needs a conduct method")

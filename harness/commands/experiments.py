"""`experiment`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from harness.blocks import Section
from harness.commands.flags import rest, take
from harness.commands.running import run
from harness.corpus.request import CorpusRequest
from harness.corpus.resolve import resolve_corpus
from harness.plugins.experiment import Experiment
from harness.plugins.request import PluginRequest
from harness.progress import log
from harness.report.report import Report
from harness.runs.request import WorkRequest
from harness.store.files import file_name
from harness.store.writer import new_folder, refuse_occupied


@dataclass(frozen=True)
class ExperimentResults:
    sections: Sequence[Section]
    folder: Path
    """Holds a run folder for each part."""
    has_failures: bool


def experiment(name: str, corpus: str | Path | None = None, **flags: Any) -> ExperimentResults:
    """Repeat one of the experiments in `harness list`."""
    flags["corpus"] = corpus
    selection, plugins = take(CorpusRequest, flags), take(PluginRequest, flags)
    work, setup = rest(WorkRequest, "experiment", flags), plugins.setup()
    chosen = cast(Experiment, setup.make("experiment", name))
    loaded = resolve_corpus(selection, setup)
    folder = work.out or new_folder(name)
    refuse_occupied(folder)
    failures = []

    def run_part(part: str, *arguments: Any, **own: Any) -> Report:
        log.info(f"{name}: {part}")
        report = run(*arguments, **{**vars(plugins), **vars(work), "out": folder / file_name(part), **own})
        failures.append(report.run.manifest.has_failures)
        return report

    sections = chosen.conduct(loaded, run_part)
    return ExperimentResults(sections, folder, any(failures))

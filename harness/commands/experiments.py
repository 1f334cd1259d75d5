"""`experiment`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from harness.blocks import Section
from harness.collector import collecting_rarely
from harness.commands.running import run
from harness.corpus.request import CorpusRequest
from harness.corpus.resolve import resolve_corpus
from harness.errors import HarnessError
from harness.plugins.interfaces import Experiment
from harness.plugins.request import PluginRequest, build_request, take_request
from harness.progress import log
from harness.report.report import Report
from harness.runs.request import WorkRequest
from harness.runs.runner import advice_on_stop, start_or_resume
from harness.store.files import file_name
from harness.store.plain import to_plain
from harness.store.writer import new_folder, refuse_occupied


@dataclass(frozen=True)
class ExperimentResults:
    name: str
    sections: Sequence[Section]
    folder: Path
    """Holds a run folder for each part."""
    has_failures: bool

    def as_dict(self) -> dict[str, Any]:
        return {
            "experiment": self.name,
            "folder": str(self.folder),
            "sections": to_plain(list(self.sections)),
        }


@collecting_rarely()
def experiment(
    name: str, corpus: str | Path | None = None, *, resume: str | Path | None = None, **flags: Any
) -> ExperimentResults:
    """Repeat one of the experiments in `harness list`. To `resume` one, give its other arguments again too."""
    flags["corpus"] = corpus
    selection, plugins = take_request(CorpusRequest, flags), take_request(PluginRequest, flags)
    work, setup = build_request(WorkRequest, "experiment", flags), plugins.setup()
    chosen = cast(Experiment, setup.make("experiment", name))
    loaded = resolve_corpus(selection, setup)
    folder = Path(resume) if resume else work.out or new_folder(name)
    if not resume:
        refuse_occupied(folder)
    elif not folder.is_dir():
        raise HarnessError(f"--resume {folder}: no such folder; name the one that the experiment printed")
    failures = []

    def run_part(part: str, *arguments: Any, **own: Any) -> Report:
        log.info(f"{name}: {part}")
        report = run(
            *arguments, **{**vars(plugins), **vars(work), **start_or_resume(folder / file_name(part)), **own}
        )
        failures.append(report.run.manifest.has_failures)
        return report

    with advice_on_stop("the same command with", folder):
        sections = chosen.conduct(loaded, run_part)
    if loaded.warnings:
        sections = [*sections, Section("Warnings", loaded.warnings)]
    return ExperimentResults(name, sections, folder, any(failures))

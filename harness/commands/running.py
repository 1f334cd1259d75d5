"""`run`, `score`, `sweep` and `experiment`: the commands that make runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from harness.blocks import Section
from harness.collector import collecting_rarely
from harness.commands import Names
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.plugins.interfaces import Experiment
from harness.plugins.request import PluginRequest, build_request, take_request
from harness.progress import Progress, log, no_progress
from harness.records import Corpus
from harness.runs.request import RunRequest, ScoringFiles, Supplied, SweepRequest, SystemsRequest, WorkRequest
from harness.runs.runner import advice_on_stop, start, start_or_resume
lazy from harness.corpus.resolve import resolve_corpus
lazy from harness.corpus.scoring_set import scoring_set_of_lists
lazy from harness.execution.spending import DryRunStop, Estimate
lazy from harness.plugins.setup import split_assignment
lazy from harness.report.html.page import sections_page
lazy from harness.report.report import Report
lazy from harness.report.sweep_summary import SweepSummary
lazy from harness.runs import sweep as sweeping
lazy from harness.runs.sweep_plan import SweepPlan
lazy from harness.store.files import file_name, replacing
lazy from harness.store.plain import to_plain
lazy from harness.store.writer import new_folder, refuse_occupied

Lines = str | Path | Sequence[str]
"""A file, or its segments."""
Settings = Mapping[str, Mapping[str, Any]]


@collecting_rarely()
def run(
    corpus: Corpus | str | Path | None = None,
    *,
    systems: Names = None,
    metrics: Names = None,
    outputs: Mapping[str, Lines] | None = None,
    commands: Mapping[str, str] | None = None,
    settings: Settings | None = None,
    progress: Progress = no_progress,
    **flags: Any,
) -> Report:
    """Train systems on a corpus and compare them.

    `outputs` and `commands` are `--file` and `--command`; `settings` is `--set`, as {"marker": {...}}. Every other
    flag of `harness run` is a keyword: `langs="en-fr"`, `out="my-run"`, `no_html=True`, `plugin=["mine.py"]`.
    """
    files, texts = _files_and_texts(outputs or {})
    programs = tuple(f"{name}={command}" for name, command in (commands or {}).items())
    flags["systems"] = systems
    chosen = take_request(SystemsRequest, flags)
    chosen = replace(chosen, file=chosen.file + files, command=chosen.command + programs)
    plugins = take_request(PluginRequest, flags)
    if isinstance(corpus, Corpus):
        source: Corpus | CorpusRequest = corpus
    else:
        flags["corpus"] = corpus
        source = take_request(CorpusRequest, flags)
    request = build_request(RunRequest, "run", {**flags, "metrics": metrics})
    return start(source, chosen, plugins, request, Supplied(settings or {}, texts), progress)


@collecting_rarely()
def score(
    outputs: Mapping[str, Lines] | Sequence[str | Path],
    references: Sequence[Lines] = (),
    *,
    langs: str | None = None,
    source: Lines | None = None,
    metrics: Names = None,
    settings: Settings | None = None,
    progress: Progress = no_progress,
    **flags: Any,
) -> Report:
    """Compare translations that exist already.

    `outputs` is by system name, or a list of files. `references` has one item per reference translation of the
    whole test set; with none, the first output's file has them. References and source are either all files or
    all lists of segments.
    """
    named = build_request(SystemsRequest, "score", {"file": flags.pop("file", None)}).file
    paths = [] if isinstance(outputs, Mapping) else list(map(Path, outputs))
    files, texts = _files_and_texts(outputs if isinstance(outputs, Mapping) else {})
    if not (outputs or named or flags.get("resume")):
        # Such a file then holds both the machine's proposals and the final text.
        edited = build_request(RunRequest, "score", {"post_edit": flags.get("post_edit")}).post_edit
        paths = [Path(split_assignment("--post-edit", text, "SYSTEM=FILE")[1]) for text in edited]
    chosen = SystemsRequest.of_outputs(paths, files + named)
    plugins = take_request(PluginRequest, flags)
    test: ScoringFiles | Corpus
    if all(isinstance(side, str | Path) for side in [*references, source or ""]):
        flags |= {"ref": references or flags.get("ref"), "source": source, "langs": langs}
        test = take_request(ScoringFiles, flags)
    else:
        test = _test_set(references, source, langs)
    request = build_request(RunRequest, "score", {**flags, "metrics": metrics})
    return start(test, chosen, plugins, request, Supplied(settings or {}, texts), progress)


def _files_and_texts(outputs: Mapping[str, Lines]) -> tuple[tuple[str, ...], dict[str, list[str]]]:
    files = tuple(f"{name}={lines}" for name, lines in outputs.items() if isinstance(lines, str | Path))
    return files, {name: list(lines) for name, lines in outputs.items() if not isinstance(lines, str | Path)}


def _test_set(references: Sequence[Lines], source: Lines | None, langs: str | None) -> Corpus:
    lists = [side for side in references if not isinstance(side, str | Path)]
    if len(lists) < len(references) or isinstance(source, str | Path):
        raise HarnessError(
            "give references and source all as files, or all as lists: references=[[...], [...]]"
        )
    return scoring_set_of_lists(lists, source, langs)


@collecting_rarely()
def sweep(
    *corpora: str | Path,
    systems: Names = None,
    metrics: Names = None,
    train_sizes: str | Sequence[int | str] | None = None,
    vary: Mapping[str, list[Any]] | Sequence[str] | None = None,
    progress: Progress = no_progress,
    **flags: Any,
) -> SweepSummary:
    """Make a run for every point of a grid. `vary` is as {"marker.alignment": ["sequential", "scored"]}."""
    if isinstance(vary, Mapping):
        vary = [f"{option}={','.join(map(str, values))}" for option, values in vary.items()]
    flags |= {
        "corpus": corpora,
        "systems": systems,
        "metrics": metrics,
        "train_sizes": train_sizes,
        "vary": vary,
    }
    grid, chosen = take_request(SweepRequest, flags), take_request(SystemsRequest, flags)
    selection, plugins = take_request(CorpusRequest, flags), take_request(PluginRequest, flags)
    plan = SweepPlan(grid, chosen, selection, build_request(RunRequest, "sweep", flags), plugins)
    return sweeping.sweep(plan, progress)


def estimate(command: Callable[..., object], *arguments: Any, **flags: Any) -> Estimate:
    """What `run`, `score`, `sweep` or `translate` would send and pay, given these arguments: `--dry-run`."""
    try:
        command(*arguments, **{**flags, "dry_run": True})
    except DryRunStop as stop:
        return stop.estimate
    raise TypeError(f"{command.__name__} has no dry run")


@dataclass(frozen=True)
class ExperimentResults:
    name: str
    sections: Sequence[Section]
    folder: Path
    """Holds a run folder for each part, and the page `summary.html`."""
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
    warnings = (*loaded.warnings, *setup.unasked(experiment=[name]))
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
    if warnings:
        sections = [*sections, Section("Warnings", warnings)]
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "summary.html") as stream:
        stream.write(sections_page(f"The experiment {name}", sections).encode(errors="replace"))
    return ExperimentResults(name, sections, folder, any(failures))

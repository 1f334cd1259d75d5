"""`harness run`, `score`, `sweep` and `experiment`: the commands that make runs."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.common import (
    SOME_FAILED,
    Format,
    TableFormat,
    flags_of,
    grouped,
    print_json,
    print_sections,
    say,
)
from harness.cli.progress import progress_bars
from harness.corpus.request import CorpusRequest
from harness.plugins.request import PluginRequest
from harness.report.request import ReportRequest
from harness.runs.request import RunRequest, ScoringFiles, SweepRequest, SystemsRequest, WorkRequest
from harness.text import counted, shell_word
lazy from harness.cli.report import print_document, print_report
lazy from harness.commands import running
lazy from harness.report.report import Report

FailOnFaults = Annotated[
    bool, typer.Option("--fail-on-faults", help="Exit 1 if any output has a critical fault.")
]


@grouped
def run(
    systems: SystemsRequest,
    corpus: CorpusRequest,
    request: RunRequest,
    plugins: PluginRequest,
    fail_on_faults: FailOnFaults = False,
    format: Format = "terminal",
) -> None:
    """Train systems on a corpus, and compare them."""
    with progress_bars() as progress:
        report = running.run(progress=progress, **flags_of(systems, corpus, request, plugins))
    _finish(report, format, fail_on_faults)


@grouped
def score(
    files: ScoringFiles,
    request: RunRequest,
    plugins: PluginRequest,
    outputs: Annotated[
        list[Path] | None, typer.Argument(metavar="[OUTPUT]...", help="One file of translations per system.")
    ] = None,
    file: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=PATH", help="An output with a name of your choice. Repeatable."),
    ] = None,
    fail_on_faults: FailOnFaults = False,
    format: Format = "terminal",
) -> None:
    """Compare or check translations that you already have, with references or without."""
    with progress_bars() as progress:
        report = running.score(
            outputs or (), file=file, progress=progress, **flags_of(files, request, plugins)
        )
    _finish(report, format, fail_on_faults)


def _finish(report: Report, format: Format, fail_on_faults: bool) -> None:
    print_report(report, ReportRequest(format=format))
    if faulty := report.critical_faults if fail_on_faults else {}:
        counts = ", ".join(f"{counted(count, 'output')} of {name}" for name, count in faulty.items())
        say(
            f"critical faults in {counts}; list them: harness report {shell_word(str(report.folder))} --faults"
        )
    if faulty or report.run.manifest.has_failures:
        raise typer.Exit(SOME_FAILED)


@grouped
def sweep(
    grid: SweepRequest,
    systems: SystemsRequest,
    selection: CorpusRequest,
    request: RunRequest,
    plugins: PluginRequest,
    format: TableFormat = "terminal",
) -> None:
    """Make many runs: over languages, corpora, directions, option values, sizes and folds."""
    flags = flags_of(systems, selection, request, plugins, grid)
    with progress_bars() as progress:
        summary = running.sweep(*flags.pop("corpus"), progress=progress, **flags)
    print_document(summary, format)
    say(f"The runs are in {summary.folder}; the page for all of them is summary.html there.")
    if summary.has_failures:
        raise typer.Exit(SOME_FAILED)


@grouped
def experiment(
    name: Annotated[str, typer.Argument(help="One of the experiments in 'harness list'.")],
    corpus: CorpusRequest,
    work: WorkRequest,
    plugins: PluginRequest,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Finish an experiment. Repeat its other flags too.")
    ] = None,
    format: TableFormat = "terminal",
) -> None:
    """Repeat a paper's experiment on any corpus."""
    results = running.experiment(name, resume=resume, **flags_of(corpus, work, plugins))
    if format == "json":
        print_json(results.as_dict())
    else:
        print_sections(results.sections, format)
    say(f"The runs are in {results.folder}; the tables and figures are in summary.html there.")
    if results.has_failures:
        raise typer.Exit(SOME_FAILED)

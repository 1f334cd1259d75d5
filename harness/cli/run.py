"""`harness run` and `harness score`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.common import SOME_FAILED, Format, grouped
from harness.corpus.request import CorpusRequest
from harness.plugins.request import PluginRequest
from harness.runs.request import RunRequest, ScoringFiles, Supplied, SystemsRequest


@grouped
def run(
    systems: SystemsRequest,
    corpus: CorpusRequest,
    request: RunRequest,
    plugins: PluginRequest,
    format: Format = "terminal",
) -> None:
    """Train systems on a corpus, and compare them."""
    _conduct(corpus, systems, plugins, request, format)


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
    format: Format = "terminal",
) -> None:
    """Compare translations that you already have."""
    _conduct(files, SystemsRequest.of_outputs(outputs or (), file or ()), plugins, request, format)


def _conduct(
    source: CorpusRequest | ScoringFiles,
    systems: SystemsRequest,
    plugins: PluginRequest,
    request: RunRequest,
    format: Format,
) -> None:
    from harness.cli.progress import progress_bars
    from harness.runs.starting import start

    with progress_bars() as progress:
        report = start(source, systems, plugins, request, Supplied(), progress)

    from harness.cli.report import print_report

    print_report(report, format)
    if report.run.manifest.has_failures:
        raise typer.Exit(SOME_FAILED)

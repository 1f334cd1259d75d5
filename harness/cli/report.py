"""`harness report` and `harness compare`, and printing the report of any command."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from harness.cli.common import (
    SOME_FAILED,
    RunName,
    console,
    grouped,
    print_blocks,
    say,
)
from harness.errors import HarnessError
from harness.plugins.request import PluginRequest
from harness.report.request import CompareRequest, ReportRequest
from harness.text import printable, shell_word
lazy from harness.commands import reporting
lazy from harness.report.document import Document
lazy from harness.report.report import Report
lazy from harness.report.screen import show

OutFile = Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write to this file.")]


@grouped
def report(
    run: RunName,
    request: ReportRequest,
    rates: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Cost the job at your prices, given as TOML.")
    ] = None,
    out: OutFile = None,
) -> None:
    """Draw the report of a saved run or sweep, or look through a run's segments."""
    if reporting.is_sweep(run):
        if request.wants_segments or request.metric or request.systems:
            raise HarnessError(
                f"{run} is a sweep; for segments, systems or a metric, name one of the runs in it"
            )
        summary = reporting.open_sweep(run, rates=rates)
        if request.format == "xlsx" or (request.format == "html" and sys.stdout.isatty()):
            out = out or summary.folder / f"report.{request.format}"
        print_document(summary, request.format, out, full=request.full, table=request.table)
        return
    loaded = reporting.open_run(run, rates=rates)
    if out is not None:
        print(printable(str(loaded.save(out, **vars(request)))))
    elif request.format == "xlsx":
        say("A workbook is saved in the run folder unless --out names a file.")
        print(printable(str(loaded.save(loaded.folder / "report.xlsx", **vars(request)))))
    elif request.format == "html" and sys.stdout.isatty():
        reporting.redraw_page(loaded, **vars(request))
        print(printable(str(loaded.run.paths.html)))
    elif request.format == "html":
        print(reporting.redraw_page(loaded, may_be_read_only=True, **vars(request)), end="")
    else:
        print_report(loaded, request)


def print_document(document: Document, format: str | None, out: Path | None = None, **options: Any) -> None:
    if out is not None:
        print(printable(str(document.save(out, format, **options))))
    elif format in (None, "terminal"):
        print_blocks(document.chosen(format, **options))
    else:
        print(document.render(format or "", **options), end="")


def print_report(report: Report, request: ReportRequest) -> None:
    if request.format not in (None, "terminal"):
        print(report.render(**vars(request)), end="")
        return
    show(console(), report, request)
    if not request.wants_segments and not request.wants_tables:
        lines = ["", f"More: harness report {shell_word(str(report.folder))} --full, or --segments"]
        if report.run.paths.html.exists():
            lines.append(f"Page: {report.run.paths.html}")
        print(printable("\n".join(lines)))


@grouped
def compare(
    old: Annotated[str, typer.Argument(metavar="OLD_RUN", help="The baseline: a run or a sweep.")],
    new: Annotated[
        list[str],
        typer.Argument(metavar="NEW_RUN...", help="A later one, or 'latest'. Several give a trend."),
    ],
    request: CompareRequest,
    plugins: PluginRequest,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit 1 if a system is significantly worse, newly damages a code, or fails.",
        ),
    ] = False,
    format: Annotated[
        Literal["terminal", "json", "markdown", "latex", "csv", "html", "junit"] | None,
        typer.Option(help="Default: by the extension of --out, where .xml is junit; or terminal."),
    ] = None,
    out: OutFile = None,
) -> None:
    """Test what changed between runs or sweeps, on the segments that they share."""
    comparison = reporting.compare(old, new[0], *new[1:], **vars(request), **vars(plugins))
    print_document(comparison, format, out)
    if fail_on_regression and comparison.regressed:
        say(f"regression: {', '.join(comparison.regressed)}")
        raise typer.Exit(SOME_FAILED)

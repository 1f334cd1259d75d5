"""`harness report` and `harness compare`, and printing the report of any command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from harness.cli.common import (
    SOME_FAILED,
    RunName,
    TableFormat,
    console,
    grouped,
    print_json,
    print_sections,
    say,
)
from harness.plugins.request import PluginRequest
from harness.report.request import CompareRequest, ReportRequest
from harness.text import printable, shell_word
lazy from harness.commands import reporting
lazy from harness.report.report import Report
lazy from harness.report.screen import show


@grouped
def report(
    run: RunName,
    request: ReportRequest,
    rates: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Cost the job at your prices, given as TOML.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write to this file.")
    ] = None,
) -> None:
    """Draw the report of a saved run, or look through its segments."""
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
    old: Annotated[str, typer.Argument(metavar="OLD_RUN", help="The baseline: a run folder.")],
    new: Annotated[str, typer.Argument(metavar="NEW_RUN", help="A run on the same test set, or 'latest'.")],
    request: CompareRequest,
    plugins: PluginRequest,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit 1 if a system is significantly worse, newly damages a code, or fails.",
        ),
    ] = False,
    format: TableFormat = "terminal",
) -> None:
    """Test what changed between two runs on the same test set."""
    comparison = reporting.compare(old, new, **vars(request), **vars(plugins))
    if format == "json":
        print_json(comparison.as_dict())
    else:
        print_sections(comparison.sections(), format)
    if fail_on_regression and comparison.regressed:
        say(f"regression: {', '.join(comparison.regressed)}")
        raise typer.Exit(SOME_FAILED)

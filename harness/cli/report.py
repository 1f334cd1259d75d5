"""`harness report` and `harness compare`, and printing the report of any command."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness import api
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
from harness.report.request import CompareRequest, ReportFormat, ReportRequest
from harness.text import printable, shell_word

if TYPE_CHECKING:
    from harness.report.report import Report


@grouped
def report(
    run: RunName,
    request: ReportRequest,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write to this file.")
    ] = None,
) -> None:
    """Draw the report of a saved run, or look through its segments."""
    loaded = api.open_run(run)
    if out is not None:
        print(printable(str(loaded.save(out, **vars(request)))))
    elif request.format == "xlsx":
        say("A workbook is saved in the run folder unless --out names a file.")
        print(printable(str(loaded.save(loaded.folder / "report.xlsx", **vars(request)))))
    elif request.format == "html":
        _redraw_page(loaded, request)
    else:
        _print(loaded, request)


def _redraw_page(report: Report, request: ReportRequest) -> None:
    """Save the page in the run folder; a pipe gets the page as well, even from a read-only run."""
    from harness.store.files import write_text

    path = report.run.paths.html
    page = str(report.render(**vars(request)))
    if sys.stdout.isatty():
        write_text(path, page)
        print(printable(str(path)))
        return
    with suppress(OSError):
        write_text(path, page)
    print(page, end="")


def print_report(report: Report, format: ReportFormat) -> None:
    _print(report, ReportRequest(format=format))


def _print(report: Report, request: ReportRequest) -> None:
    if request.format not in (None, "terminal"):
        print(report.render(**vars(request)), end="")
        return
    from harness.report.screen import show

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
            "--fail-on-regression", help="Exit 1 if a system is significantly worse, or no longer works."
        ),
    ] = False,
    format: TableFormat = "terminal",
) -> None:
    """Test what changed between two runs on the same test set."""
    comparison = api.compare(old, new, **vars(request), **vars(plugins))
    if format == "json":
        print_json(comparison.as_dict())
    else:
        print_sections(comparison.sections(), format)
    if fail_on_regression and comparison.regressed:
        say(f"regression: {', '.join(comparison.regressed)}")
        raise typer.Exit(SOME_FAILED)

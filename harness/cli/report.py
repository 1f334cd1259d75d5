"""`harness report` and `harness compare`, and printing the report of any command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from harness.cli.common import RunName, console, grouped, print_json, say
from harness.plugins.request import PluginRequest
from harness.report.request import ReportFormat, ReportRequest
from harness.text import printable

if TYPE_CHECKING:
    from harness.plugins.metric import Metric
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
    from harness.report.publish import load_report
    from harness.store.run import Run

    loaded = load_report(Run.find(run))
    if out is None and request.format in ("html", "xlsx"):
        in_folder = loaded.folder / f"report.{request.format}"
        # A workbook is no text, and a page is of no use on a screen; but a page can go down a pipe.
        out = in_folder if request.format == "xlsx" or sys.stdout.isatty() else None
    if out is None:
        _print(loaded, request)
    else:
        print(printable(str(loaded.save(out, **vars(request)))))


def print_report(report: "Report", format: ReportFormat) -> None:
    _print(report, ReportRequest(format=format))


def _print(report: "Report", request: ReportRequest) -> None:
    from harness.report.formats import render, show

    if request.format not in (None, "terminal"):
        print(render(report, request), end="")
        return
    show(console(), report, request)
    if not request.wants_segments and not request.wants_tables:
        lines = ["", f"More: harness report {_quoted(report.folder)} --full, or --segments"]
        if report.run.paths.html.exists():
            lines.append(f"Page: {report.run.paths.html}")
        print(printable("\n".join(lines)))


def _quoted(path: Path) -> str:
    return f'"{path}"' if " " in str(path) else str(path)


@grouped
def compare(
    old: Annotated[str, typer.Argument(metavar="OLD_RUN", help="The baseline: a run folder.")],
    new: Annotated[str, typer.Argument(metavar="NEW_RUN", help="A run on the same test set, or 'latest'.")],
    plugins: PluginRequest,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression", help="Exit 1 if a system is significantly worse, or no longer works."
        ),
    ] = False,
    metrics: Annotated[
        str,
        typer.Option(
            metavar="NAME,...", help="Test these and let each decide. Default: the primary decides."
        ),
    ] = "",
    pair: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Match systems whose names differ. Repeatable."),
    ] = None,
    format: Annotated[
        Literal["terminal", "json", "markdown", "latex", "csv"],
        typer.Option(help="How to print the results."),
    ] = "terminal",
) -> None:
    """Test what changed between two runs on the same test set."""
    from harness.plugins.options import build_options
    from harness.plugins.setup import split_assignment
    from harness.report.comparison import compare_runs
    from harness.report.formats import sections_text
    from harness.report.publish import load_report
    from harness.report.terminal import print_blocks
    from harness.store.run import Run

    before, after = (load_report(Run.find(name)).run for name in (old, new))
    catalog = plugins.setup().catalog

    def make_metric(name: str) -> "Metric":
        entry = after.manifest.metrics[name]
        plugin: Any = catalog.find("metric", entry.kind).plugin
        metric: Metric = plugin(
            build_options(plugin.Options, name, entry.options), after.manifest.corpus.languages
        )
        return metric

    renamed = dict(split_assignment("--pair", text, "OLD=NEW") for text in pair or ())
    chosen = list(dict.fromkeys(filter(None, map(str.strip, metrics.split(",")))))
    comparison = compare_runs(before, after, make_metric, renamed, chosen)
    if format == "json":
        print_json(comparison.as_dict())
    elif format == "terminal":
        print_blocks(console(), comparison.sections())
    else:
        print(sections_text(comparison.sections(), format), end="")
    if fail_on_regression and comparison.regressed:
        say(f"regression: {', '.join(comparison.regressed)}")
        raise typer.Exit(1)

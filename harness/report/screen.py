"""The terminal report."""

from dataclasses import replace

from rich.console import Console

from harness.blocks import Section
from harness.phrases import counted
from harness.report import outline
from harness.report.differences import print_segments
from harness.report.formats import requested_sections
from harness.report.request import ReportRequest
from harness.report.results import Results
from harness.report.segments import select, telling_segments
from harness.report.terminal import print_blocks

_SEGMENTS = 20
_LEGEND = "{+added+} and [-missing-] are against the nearest reference."


def show(console: Console, results: Results, request: ReportRequest) -> None:
    metric = results.chosen_metric(request.metric)
    if request.wants_segments:
        _show_segments(console, results, request)
    elif request.wants_tables:
        print_blocks(console, requested_sections(results, request, [metric]))
    else:
        print_blocks(console, outline.brief(results, metric))
        if results.systems:
            console.line()
            print_blocks(console, [Section("Examples", (f"Scored by {results.heading(metric)}. {_LEGEND}",))])
            print_segments(console, results, telling_segments(results, metric))


def _show_segments(console: Console, results: Results, request: ReportRequest) -> None:
    limit = _SEGMENTS if request.limit is None else request.limit
    selection = select(results, replace(request, format="terminal", limit=limit))
    count = counted(len(selection.indices) + selection.left_out, "segment")
    if selection.left_out:
        count = f"{limit:,} of {count} (--limit 0 shows all)"
    summary = f"{count}, scored by {results.heading(selection.metric)}. {_LEGEND}"
    print_blocks(console, [summary if selection.indices else "No segment matches."])
    print_segments(console, results, selection)

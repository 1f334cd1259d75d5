"""From a request to the text, or the workbook, that answers it."""

import json
from collections.abc import Sequence
from typing import Literal

from harness.blocks import Section, section_of
from harness.digests import digest
from harness.errors import HarnessError
from harness.report import outline
from harness.report.as_json import report_data
from harness.report.latex import latex
from harness.report.markdown import markdown
from harness.report.request import ReportRequest
from harness.report.results import Results
from harness.report.segments import Selection, segment_records, segments_table, select
from harness.report.spreadsheets import csv_text, workbook
from harness.report.tables.overview import systems_table
from harness.report.tables.slices import documents_table
from harness.store.plain import to_plain
lazy from harness.report.html.page import page

STAMP = "<!-- ratings "


def render(results: Results, request: ReportRequest) -> str | bytes:
    """The report in any format but the terminal's."""
    metric = results.chosen_metric(request.metric)
    match request.format:
        case "json":
            # In ASCII, JSON survives any console encoding and carries no control characters.
            return json.dumps(_data(results, request), indent=1, allow_nan=False) + "\n"
        case "html":
            if request.wants_segments or request.table or request.metric or request.systems:
                raise HarnessError(
                    "the page holds the whole report and has its own filters; give --format html alone"
                )
            return stamped_page(results)
        case "markdown" | "latex":
            return sections_text(requested_sections(results, request, [metric]), request.format)
        case "csv" if not request.wants_segments and not request.wants_tables:
            return csv_text([systems_table(results)])
        case "csv":
            return sections_text(_data_sections(results, request), "csv")
    sections = _data_sections(results, request)
    if results.systems and not request.wants_segments and request.table is None:
        excerpt = Selection(results.excerpt, results.systems, metric)
        sections.append(section_of("", [segments_table(results, excerpt, [metric], results.excerpt_note)]))
    return workbook(sections)


def stamped_page(results: Results, previous: str = "") -> str:
    """`previous` is a page of the same run and scores, whose segment data need not be made again."""
    return page(results, previous) + page_stamp(results)


def page_stamp(results: Results) -> str:
    """The page's last line, which tells whether it shows the ratings as they now stand."""
    return f"{STAMP}{digest(results.human and results.human.as_dict())} -->\n"


def sections_text(sections: Sequence[Section], format: Literal["markdown", "latex", "csv"]) -> str:
    if format == "csv":
        return csv_text(outline.tables_in(sections))
    return markdown(sections) if format == "markdown" else latex(sections)


def requested_sections(
    results: Results, request: ReportRequest, metrics: Sequence[str], *more: Section
) -> list[Section]:
    if request.wants_segments:
        selection = select(results, request)
        return [Section("", (segments_table(results, selection, metrics),))]
    sections = [*outline.complete(results, metrics, results.chosen_systems(request.system_names)), *more]
    return sections if request.table is None else outline.only_tables(sections, request.table)


def _data_sections(results: Results, request: ReportRequest) -> list[Section]:
    """For programs and spreadsheets, which have room for every metric and document."""
    metrics = [request.metric] if request.metric else results.metrics
    return requested_sections(results, request, metrics, section_of("", [documents_table(results)]))


def _data(results: Results, request: ReportRequest) -> object:
    if request.wants_segments:
        return {"segments": segment_records(results, select(results, request))}
    if request.table is not None:
        return {"tables": to_plain(outline.tables_in(_data_sections(results, request)))}
    return report_data(results, full=request.full)

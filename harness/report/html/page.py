"""Putting the page together: one file, with its styles, scripts and data inside."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from importlib.resources import files
from string import Template

from harness.blocks import Number, Section, Table
from harness.report import outline
from harness.report.html import charts
from harness.report.html.browser import data_scripts, data_within, ratings_script
from harness.report.html.markup import anchor, blocks_html, section_link, sections_html, table_html, text
from harness.report.html.summary import summary_html
from harness.report.results import Results
from harness.report.tables import faults, handover, money, overview, significance, slices

_SCRIPTS = ("elements.js", "differences.js", "ratings.js", "cards.js", "browser.js", "ngrams.js")
_MOST_ROWS = 500
"""A longer table is cut on the page; the workbook and the JSON report have all of it."""


def page(results: Results, previous: str = "") -> str:
    """`previous` is a page of the same run and scores, whose segment data need not be made again."""
    parts = {title: content for title, content in _parts(results).items() if content}
    script = "\n".join(map(_asset, ["address.js", "printing.js", *(_SCRIPTS if results.systems else ())]))
    warnings = (
        f'<p class="warning"><b>Warning:</b> {text(warning)}</p>'
        for warning in overview.input_warnings(results.run)
    )
    data = (
        ratings_script(results) + (data_within(previous, script) or data_scripts(results))
        if results.systems
        else ""
    )
    body = Template(_asset("page.html")).substitute(
        title=text(overview.title(results)),
        sizes=text(f"{overview.sizes(results)} · {results.run.manifest.created[:10]}"),
        links="".join(section_link(title, title) for title in parts),
        switch=_switch("metric", "Metric", {metric: results.heading(metric) for metric in results.metrics}),
        findings=summary_html(results, parts),
        warnings="".join(warnings),
        sections="".join(
            f'<section id="{anchor(title)}"><h2>{title}</h2>\n{content}</section>\n'
            for title, content in parts.items()
        ),
        data=data,
        script=script,
    )
    return _framed(f"{overview.title(results)}: translation report", body)


def plain_page(title: str, body: str) -> str:
    """A page in the report's style, around HTML that needs a script only to print."""
    script = f"<script>\n{_asset('printing.js')}</script>\n"
    return _framed(title, f"<main><header><h1>{text(title)}</h1></header>\n{body}</main>\n{script}")


def sections_page(title: str, sections: Iterable[Section]) -> str:
    """A plain page on which each section's charts follow its tables."""
    parts = (
        sections_html([section]) + _side_by_side(*map(charts.block_chart, section.charts))
        for section in sections
    )
    return plain_page(title, "".join(parts))


def _framed(title: str, body: str) -> str:
    return Template(_asset("frame.html")).substitute(title=text(title), style=_asset("page.css"), body=body)


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _parts(results: Results) -> dict[str, str]:
    scored = bool(results.systems)
    notes = blocks_html([*overview.notes(results), *outline.provenance(results).blocks])
    return {
        "Scores": _scores(results),
        "Human judgement": _judgement(results),
        "Faults": _faults(results),
        "Words and money": blocks_html(table for table in money.tables(results) if table.rows),
        "How sure": _significance(results) if len(results.systems) > 1 else "",
        "Where": _slices(results) if scored else "",
        "Hand-over": _handover(results) if scored else "",
        "Segments": Template(_asset("browser.html")).substitute(note=results.excerpt_note) if scored else "",
        "Notes": notes,
    }


def _scores(results: Results) -> str:
    scores = overview.scores_table(results, results.metrics)
    drawn = _panels(
        "metric",
        results.metrics,
        lambda metric: _side_by_side(
            charts.scores_chart(results, metric), charts.time_chart(results, metric)
        ),
    )
    main = f'<div class="main">{table_html(scores)}</div>' if scores.rows else ""
    return main + table_html(overview.unscored_table(results)) + drawn


def _faults(results: Results) -> str:
    table = faults.faults_table(results)
    link = '<p class="onward"><a id="list-faults" href="#segments?show=faults">List the faults</a></p>'
    return table_html(table) + _folded(faults.terms_table(results)) + link if table.rows else ""


def _significance(results: Results) -> str:
    def by_metric(metric: str) -> str:
        return charts.wins_chart(results, metric) + _folded(significance.differences_table(results, metric))

    tables = [
        significance.disagreements_table(results),
        significance.typography_table(results),
        significance.detectable_table(results),
    ]
    ranks = table_html(significance.ranks_table(results)) if len(results.metrics) > 1 else ""
    return _panels("metric", results.metrics, by_metric) + ranks + "".join(map(_folded, tables))


def _slices(results: Results) -> str:
    def by_metric(metric: str) -> str:
        first, *others = (slices.slice_table(results, kind, metric) for kind in results.analysis.slices)
        drawn = _side_by_side(charts.slices_chart(results, metric), charts.sorted_chart(results, metric))
        return drawn + table_html(first) + "".join(map(_folded, others))

    tables = [
        slices.extremes_table(results),
        slices.coverage_table(results),
    ]
    return (
        _panels("metric", results.metrics, by_metric)
        + _folded(slices.documents_table(results))
        + blocks_html(tables)
        + (_asset("ngrams.html") if len(results.systems) > 1 and results.has_references else "")
    )


def _handover(results: Results) -> str:
    best_first = [handover.best_advice(results), *handover.ordered_advice(results)]
    memories = list(dict.fromkeys(advice.memory for advice in best_first if advice))

    def advice(memory: str) -> str:
        table = handover.advice_table(results)
        return table_html(replace(table, rows=tuple(row for row in table.rows if row[0] == memory)))

    curves = _panels("memory", memories, partial(charts.threshold_chart, results))
    return "".join(
        [
            _switch("memory", "Memory", {memory: memory for memory in memories}),
            _side_by_side(curves and f"<div>{curves}</div>", charts.calibration_chart(results)),
            _panels("memory", memories, advice),
            table_html(handover.confidence_table(results)),
            _folded(handover.calibration_table(results)),
        ]
    )


def _judgement(results: Results) -> str:
    """Of the many tables, only each section's first, those that name a best, and wins and errors are open."""
    means = results.human.means if results.human else {}
    parts = [_side_by_side(*(charts.means_chart(results, criterion) for criterion in means))]
    for number, section in enumerate(outline.human_sections(results)):
        parts.append(f"<h3>{text(section.title)}</h3>" if number else "")
        for place, block in enumerate(section.blocks):
            if place and isinstance(block, Table) and not _is_open(block):
                parts.append(_folded(block))
            else:
                parts.append(blocks_html([block]))
    return "".join(parts)


def _is_open(table: Table) -> bool:
    is_verdict = any(column.heading in ("Wins", "No error %") for column in table.columns)
    return is_verdict or any(isinstance(cell, Number) and cell.best for row in table.rows for cell in row)


def _switch(name: str, label: str, choices: Mapping[str, str]) -> str:
    """A list that shows one of the panels of that name. `choices` has what the address and the list call each."""
    if not choices:
        return ""
    options = "".join(f'<option value="{text(key)}">{text(shown)}</option>' for key, shown in choices.items())
    hidden = " hidden" if len(choices) == 1 else ""
    select = f'<select id="{name}" name="{name}" data-switch autocomplete="off">{options}</select>'
    return f'<label class="switch"{hidden}>{label} {select}</label>'


def _panels(name: str, choices: Iterable[str], draw: Callable[[str], str]) -> str:
    return "".join(
        f'<div data-{name}="{place}"{" hidden" if place else ""}>{draw(choice)}</div>\n'
        for place, choice in enumerate(choices)
    )


def _side_by_side(*figures: str) -> str:
    return f'<div class="pair">{"".join(figures)}</div>' if any(figures) else ""


def _folded(table: Table) -> str:
    if not table.rows:
        return ""
    if len(table.rows) > _MOST_ROWS:
        note = f"The first {_MOST_ROWS} of {len(table.rows):,} rows. {table.note}"
        table = replace(table, rows=table.rows[:_MOST_ROWS], note=note)
    return f'<details class="folded"><summary>{text(table.title)}</summary>{table_html(table)}</details>\n'

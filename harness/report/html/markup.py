"""Blocks as HTML. Users' text enters a page only through `text`."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import zip_longest

from harness.blocks import Cell, Column, Number, Section, Table
from harness.report.cells import interval_text, naming_columns, numeric_columns, value_text
from harness.text import printable

_SEGMENT_COLUMNS = ("Segment", "First segment")
"""Their numbers link to the segment browser."""


def text(value: str) -> str:
    """Safe between tags and within quoted attributes."""
    return escape(printable(value))


def anchor(section: str) -> str:
    return section.lower().replace(" ", "-")


def section_link(section: str, words: str) -> str:
    """It keeps the view as it is."""
    return f'<a href="#{anchor(section)}" data-section="{anchor(section)}">{text(words)}</a>'


def sections_html(sections: Iterable[Section]) -> str:
    return "".join(
        (f"<h3>{text(section.title)}</h3>" if section.title else "") + blocks_html(section.blocks)
        for section in sections
    )


def blocks_html(blocks: Iterable[str | Table]) -> str:
    return "\n".join(
        table_html(block) if isinstance(block, Table) else f"<p>{text(block)}</p>" for block in blocks
    )


def findings_html(sentences: Iterable[str]) -> str:
    items = "".join(f"<li>{text(sentence)}</li>" for sentence in sentences)
    return f'<ul class="findings" aria-label="Findings">{items}</ul>'


def table_html(table: Table, links: Sequence[str] = ()) -> str:
    """`links` has an address for the first cell of each row, or an empty one."""
    if not table.rows:
        return ""
    kinds = [' class="figure"' if numeric else "" for numeric in numeric_columns(table)]
    headings = "".join(
        f'<th scope="col"{kind}><bdi>{text(column.heading)}</bdi></th>'
        for column, kind in zip(table.columns, kinds, strict=True)
    )
    rows = []
    for row, link in zip_longest(table.rows, links):
        first, *others = (_cell(cell, column) for cell, column in zip(row, table.columns, strict=True))
        first = f'<a href="{text(link)}">{first}</a>' if link else first
        cells = "".join(f"<td{kind}>{cell}</td>" for cell, kind in zip(others, kinds[1:], strict=True))
        rows.append(f'<tr><th scope="row">{first}</th>{cells}</tr>')
    head = f'<thead data-naming="{naming_columns(table)}"><tr>{headings}</tr></thead>'
    grid = f"<table>{head}<tbody>{''.join(rows)}</tbody></table>"
    return figure_html(table.title, scrolling(grid, table.title), table.note)


def scrolling(content: str, label: str) -> str:
    """A box that scrolls what does not fit, by keyboard too."""
    return f'<div class="scroll" tabindex="0" role="group" aria-label="{text(label)}">{content}</div>'


def figure_html(title: str, content: str, note: str = "") -> str:
    footer = f'<p class="note">{text(note)}</p>' if note else ""
    return f"<figure><figcaption>{text(title)}</figcaption>{content}{footer}</figure>\n"


def _cell(cell: Cell, column: Column) -> str:
    value = value_text(cell, column.digits)
    if column.heading in _SEGMENT_COLUMNS and str(cell).isdecimal():
        return f'<a href="#segments?segment={cell}">{value}</a>'
    if isinstance(cell, str):
        kind = ' class="line"' if "\n" in cell else ""
        return "\n".join(f"<bdi{kind}>{text(line)}</bdi>" for line in cell.split("\n"))
    if not isinstance(cell, Number):
        return value
    interval = interval_text(cell, column.digits)
    return (f"<strong>{value}</strong>" if cell.best else value) + (
        f" <small>{interval}</small>" if interval else ""
    )

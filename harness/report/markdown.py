"""Sections as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Iterator

from harness.blocks import Cell, Number, Section, Table
from harness.report.cells import interval_text, numeric_columns, value_text
from harness.text import one_line, printable

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# An underscore within a word is no emphasis, and names are easier to read and search without backslashes.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]|(?<= )#|:(?=//)|(?<=\bwww)\.")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def markdown(sections: Iterable[Section]) -> str:
    paragraphs = []
    for place, section in enumerate(sections):
        if section.title:
            paragraphs.append(f"{'##' if place else '#'} {_escaped(section.title)}")
        for block in section.blocks:
            paragraphs += _table(block) if isinstance(block, Table) else [_escaped(block)]
    return "\n\n".join(paragraphs) + "\n"


def _escaped(text: str) -> str:
    marked = _MARKUP.sub(r"\\\g<0>", printable(one_line(text)).strip())
    return _LIST_NUMBER.sub(r"\1\\\2", marked).translate(_ENTITIES)


def _table(table: Table) -> Iterator[str]:
    rows = [
        [_escaped(column.heading) for column in table.columns],
        ["---:" if numeric else "---" for numeric in numeric_columns(table)],
        *(
            [_cell(cell, column.digits) for column, cell in zip(table.columns, row, strict=True)]
            for row in table.rows
        ),
    ]
    if table.title:
        yield f"### {_escaped(table.title)}"
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if table.note:
        yield _escaped(table.note)


def _cell(cell: Cell, digits: int) -> str:
    if isinstance(cell, str):
        return _escaped(cell)
    value = value_text(cell, digits)
    if isinstance(cell, Number):
        return f"{f'**{value}**' if cell.best else value} {interval_text(cell, digits)}".rstrip()
    return value

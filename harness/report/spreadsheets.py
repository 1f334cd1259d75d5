"""Tables for spreadsheets and scripts: CSV and XLSX, with unrounded figures and a column for each bound."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

lazy from xlsxwriter import Workbook

from harness.blocks import Cell, Column, Number, Section, Table
from harness.errors import HarnessError
from harness.formats.cell_text import FORMULA, as_workbook_text
from harness.report.as_json import figure_data
from harness.report.cells import naming_columns, without_interval
from harness.report.outline import tables_in
from harness.text import one_line, printable

_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384
_LONGEST_NAME = 31
_COLUMN_WIDTHS = range(9, 61)
_ROWS_MEASURED = 50
_EPOCH = datetime(2000, 1, 1)
"""In place of the time of writing, so that the same run always gives the same bytes."""


def _with_bounds(table: Table, joint: str) -> Table:
    """The table with two more columns after each that has intervals, and plain floats in them."""
    columns: list[Column] = []
    cells: list[Sequence[Cell]] = []
    for column, own in zip(table.columns, zip(*table.rows, strict=True), strict=False):
        heading = one_line(column.heading)
        columns.append(Column(heading, column.digits))
        cells.append(own)
        if any(isinstance(cell, Number) and cell.low is not None for cell in own):
            cells[-1] = list(map(without_interval, own))
            for bound in ("low", "high"):
                columns.append(Column(f"{heading}{joint}{bound}", column.digits))
                cells.append([getattr(cell, bound, None) for cell in own])
    return replace(table, columns=tuple(columns), rows=tuple(zip(*cells, strict=True))) if cells else table


def csv_text(tables: Sequence[Table]) -> str:
    """One table as it stands; several as one list, with a row for each cell."""
    table = _with_bounds(tables[0] if len(tables) == 1 else _listed_cells(tables), "_")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_csv_value(cell) for cell in row]
        for row in [[column.heading for column in table.columns], *table.rows]
    )
    return text.getvalue()


def _csv_value(cell: Cell) -> str | float | None:
    if isinstance(cell, str):
        return "'" * bool(FORMULA.match(cell)) + printable(cell)
    return cell.value if isinstance(cell, Number) else cell


def _listed_cells(tables: Sequence[Table]) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for table in tables:
        naming = naming_columns(table)
        for row in table.rows:
            name = " / ".join(map(str, row[:naming]))
            for column, cell in zip(table.columns[naming:], row[naming:], strict=True):
                value, low, high = (
                    figure_data(cell).values() if isinstance(cell, Number) else (cell, None, None)
                )
                rows.append((table.title, name, one_line(column.heading), value, low, high))
    return Table("", tuple(map(Column, ("table", "row", "column", "value", "low", "high"))), tuple(rows))


def workbook(sections: Sequence[Section]) -> bytes:
    """A sheet for each table, after one with the sections' paragraphs."""
    tables = [_with_bounds(table, " ") for table in tables_in(sections)]
    paragraphs = tuple(
        (section.title if place else "Findings", block)
        for place, section in enumerate(sections)
        for block in section.blocks
        if isinstance(block, str)
    )
    if paragraphs:
        tables.insert(
            1, Table("Findings and notes", (Column("Subject"), Column(sections[0].title)), paragraphs)
        )
    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"created": _EPOCH})
        for name, table in zip(_sheet_names(tables), tables, strict=True):
            _fill(book, book.add_worksheet(name), table)
    return stream.getvalue()


def _sheet_names(tables: Sequence[Table]) -> Iterator[str]:
    """Within Excel's rules: short, unique whatever the case, and without certain characters."""
    taken = {"history"}
    for table in tables:
        stem = " ".join(re.sub(r"[^\w,()%-]", " ", table.title).split()) or "Table"
        name, copy = stem[:_LONGEST_NAME].rstrip(), 1
        while name.lower() in taken:
            copy += 1
            name = f"{stem[: _LONGEST_NAME - len(str(copy)) - 1]} {copy}"
        taken.add(name.lower())
        yield name


def _fill(book: Any, sheet: Any, table: Table) -> None:
    if len(table.rows) + 4 > _MOST_ROWS or len(table.columns) > _MOST_COLUMNS:
        raise HarnessError(f"{table.title}: too large for a worksheet; use --format csv, or --limit")
    heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "top"})
    styles = []
    for place, column in enumerate(table.columns):
        digits = f"0.{'0' * column.digits}".rstrip(".")
        styles.append([book.add_format({"num_format": digits, "bold": best}) for best in (False, True)])
        texts = [cell for row in table.rows[:_ROWS_MEASURED] if isinstance(cell := row[place], str)]
        width = max(_COLUMN_WIDTHS[0], *map(len, [*texts, *column.heading.split(), ""])) + 3
        sheet.set_column(place, place, min(width, _COLUMN_WIDTHS[-1]))
        sheet.write_string(0, place, as_workbook_text(column.heading), heading)
    for number, row in enumerate(table.rows, 1):
        for place, cell in enumerate(row):
            if isinstance(cell, str):
                sheet.write_string(number, place, as_workbook_text(cell))
            elif isinstance(cell, Number):
                sheet.write_number(number, place, cell.value, styles[place][cell.best])
            elif cell is not None:
                sheet.write_number(number, place, cell, styles[place][0] if isinstance(cell, float) else None)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
    sheet.write_string(len(table.rows) + 2, 0, as_workbook_text(f"{table.title}. {table.note}".strip()))

"""Writing TSV, CSV, XLSX and JSON Lines."""

import io
from collections.abc import Iterable, Iterator
from datetime import datetime
from json.encoder import encode_basestring

from harness.corpus.part import Part, reference_columns
from harness.errors import HarnessError
from harness.formats.cell_text import FORMULA, as_workbook_text
from harness.formats.delimited import is_quoted
from harness.records import Languages

Columns = list[list[str]]

_EXCEL_ROWS = 1_048_576
_EXCEL_CELL_CHARACTERS = 32_767


def tab_separated(columns: Columns) -> Iterator[str]:
    """With quotation marks as plain text, unless they would then be mistaken for a spreadsheet's."""
    quoting = "\n".join(line for line in map("\t".join, zip(*columns, strict=True)) if '"' in line)
    rows: Iterable[Iterable[str]] = zip(*columns, strict=True)
    if is_quoted(quoting) and (len(columns) > 1 or '""' in quoting):
        rows = ([_quoted(cell) if '"' in cell else cell for cell in row] for row in rows)
    return ("\t".join(row) + "\n" for row in rows)


def tsv_lines(part: Part, languages: Languages) -> Iterator[str]:
    return tab_separated(_headed_by_language(part, languages))


def csv_lines(part: Part, languages: Languages) -> Iterator[str]:
    yield "\ufeff"  # Without the byte order mark, Excel takes UTF-8 for the local code page.
    for row in zip(*_headed_by_language(part, languages), strict=True):
        # After a space a formula is text. Unlike the usual apostrophe, the space is gone when the file is read.
        yield ",".join(_quoted(f" {cell}" if FORMULA.match(cell) else cell) for cell in row) + "\n"


def json_lines(part: Part, languages: Languages) -> Iterator[str]:
    columns = _columns(part, "source", "target")
    keys = [f'"{column.pop(0)}": ' for column in columns]
    for row in zip(*columns, strict=True):
        line = "{" + ", ".join(map(str.__add__, keys, map(encode_basestring, row))) + "}\n"
        # Escaped, since many readers of JSON Lines end a line at these.
        yield line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def workbook(part: Part, languages: Languages) -> list[bytes]:
    from xlsxwriter import Workbook

    columns = _headed_by_language(part, languages)
    longest = max(len(cell) for column in columns for cell in column)
    if len(columns[0]) > _EXCEL_ROWS or longest > _EXCEL_CELL_CHARACTERS:
        raise HarnessError(
            f"a worksheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_CELL_CHARACTERS:,} characters a cell, "
            "and this corpus needs more; convert it to .tsv"
        )
    stream = io.BytesIO()
    with Workbook(stream, {"constant_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same corpus gives the same bytes.
        sheet = book.add_worksheet("Corpus")
        sheet.set_column(0, 1, 70, book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"}))
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(zip(*columns, strict=True)):
            for place, cell in enumerate(row):
                sheet.write_string(number, place, as_workbook_text(cell))
    return [stream.getvalue()]


def _columns(part: Part, source: str, target: str) -> Columns:
    """Each under its heading."""
    first, *others = reference_columns(part.pairs)
    columns = [[source, *(pair.source for pair in part.pairs)], [target, *first]]
    columns += [[f"{target} {number}", *column] for number, column in enumerate(others, 2)]
    extras = {
        "document": [pair.document or "" for pair in part.pairs],
        "segment_id": [pair.id or "" for pair in part.pairs],
        "date": part.dates,
    }
    return columns + [[heading, *column] for heading, column in extras.items() if any(column)]


def _headed_by_language(part: Part, languages: Languages) -> Columns:
    return _columns(part, f"source ({languages.source})", f"target ({languages.target})")


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'

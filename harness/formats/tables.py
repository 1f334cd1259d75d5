"""The one table reader: CSV, TSV and workbooks as sheets of text, and a sheet's rows under their header."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from pathlib import Path
from typing import Self

lazy from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from harness.errors import HarnessError
from harness.formats.decoding import decode
from harness.formats.delimited import split_cells
from harness.formats.files import InputFile, one_file, zip_members
from harness.formats.headings import squashed
from harness.formats.limits import MAX_COLUMNS, MAX_SHEET_CELLS

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_HEADER_WITHIN = 40
"""How many filled rows may stand above a header."""
_SAMPLED_CELLS = 200

Row = tuple[int, list[str]]
"""The number that a spreadsheet gives it, and its cells."""


@dataclass(frozen=True, slots=True)
class Sheet:
    file: InputFile
    name: str
    """Empty for CSV and TSV."""
    rows: list[list[str]]
    """`rows[0]` is the row that a spreadsheet numbers 1. Empty rows are kept; rows may differ in length."""
    hidden: bool = False

    def __str__(self) -> str:
        return f"{self.file}, sheet {self.name}" if self.name else str(self.file)

    def filled_rows(self) -> list[Row]:
        """The rows that hold anything, with each cell trimmed and without the empty cells at their ends."""
        filled = []
        for number, row in enumerate(self.rows, 1):
            cells = [cell.strip(" \t\r\n") for cell in row]
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                filled.append((number, cells))
        return filled


def possible_headers(rows: list[Row]) -> list[int]:
    """The places of the rows near the top that have more than one cell filled, unlike a title."""
    return [place for place, (_, cells) in enumerate(rows[:_HEADER_WITHIN]) if sum(map(bool, cells)) > 1]


@dataclass(frozen=True, eq=False)
class SheetTable:
    sheet: Sheet
    headings: list[str]
    """Empty strings if it has no header."""
    rows: list[Row]
    """Each has at least as many cells as there are headings."""
    title: tuple[str, ...] = ()
    """The lines above the header."""
    header_row: int | None = None

    @classmethod
    def under(cls, sheet: Sheet, rows: list[Row], header: int | None) -> Self:
        """The table that `rows[header]` heads, less the repeats of it that joined files have; or one with no header."""
        if header is None:
            width = max((len(cells) for _, cells in rows), default=0)
            return cls(sheet, [""] * width, padded(rows, width))
        number, headings = rows[header]
        title = tuple(" ".join(filter(None, cells)) for _, cells in rows[:header])
        body = (row for row in rows[header + 1 :] if row[1] != headings)
        return cls(sheet, headings, padded(body, len(headings)), title, number)

    @property
    def columns(self) -> range:
        return range(len(self.headings))

    @cached_property
    def names(self) -> list[str]:
        """What messages call each column: its heading, its letter, or both if the heading is repeated."""
        counts, letters = Counter(self.headings), map(column_letter, self.columns)
        return [
            f"{heading} ({letter})" if heading and counts[heading] > 1 else heading or letter
            for heading, letter in zip(self.headings, letters, strict=True)
        ]

    def listed(self, columns: Iterable[int], separator: str = ", ") -> str:
        return separator.join(self.names[column] for column in columns)

    def cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.rows]

    @cached_property
    def samples(self) -> list[list[str]]:
        """For each column, some filled cells from all parts of it."""
        filled = (list(filter(None, self.cells(column))) for column in self.columns)
        return [cells[:: len(cells) // _SAMPLED_CELLS + 1] for cells in filled]

    def share(self, column: int, test: Callable[[str], object]) -> float:
        """Of the column's filled cells, about how many pass the test."""
        sample = self.samples[column]
        return sum(count for cell, count in Counter(sample).items() if test(cell)) / max(len(sample), 1)

    def find(self, heading: str) -> list[int]:
        """The columns that a flag means: by heading, or else by letter or number."""
        wanted, key = heading.casefold(), squashed(heading)
        return (
            [column for column in self.columns if self.headings[column].casefold() == wanted]
            or [column for column in self.columns if key and squashed(self.headings[column]) == key]
            or [
                column
                for column in self.columns
                if wanted in (column_letter(column).lower(), str(column + 1))
            ]
        )


def padded(rows: Iterable[Row], width: int) -> list[Row]:
    return [row if len(row[1]) >= width else (row[0], row[1] + [""] * (width - len(row[1]))) for row in rows]


def column_letter(column: int) -> str:
    """A to Z, then AA."""
    return (column_letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def read_sheets(path: str | Path, encoding: str | None = None) -> list[Sheet]:
    """Every sheet of an XLSX, XLS or ODS workbook, or the one table of a text file."""
    return sheets_in(one_file(path), encoding)


def sheets_in(file: InputFile, encoding: str | None) -> list[Sheet]:
    # By content, because many tools write tab-separated text and call it .xls.
    data = file.read_bytes()
    if data.startswith((_ZIP, _OLE)):
        return _read_workbook(file, data)
    rows = split_cells(decode(data, encoding, str(file)), str(file), "," if file.suffix == ".csv" else "\t")
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise HarnessError(
            f"{file} has a row of more than {MAX_COLUMNS:,} cells, the limit; check its line ends"
        )
    return [Sheet(file, "", rows)]


def _read_workbook(file: InputFile, data: bytes) -> list[Sheet]:
    is_open_document = data.startswith(_ZIP) and "content.xml" in zip_members(file, io.BytesIO(data))
    sheets = []
    with _reading_workbook(file):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in workbook.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=not is_open_document)
            last_row, last_column = sheet.end or (0, 0)
            if (last_row + 1) * (last_column + 1) > MAX_SHEET_CELLS:
                raise ValueError(f"cell limit exceeded in sheet {about.name}")
            cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            rows = [[_as_text(cell) for cell in row] for row in cells]
            _fill_merged(rows, [] if is_open_document else sheet.merged_cell_ranges)
            sheets.append(Sheet(file, about.name, rows, hidden=about.visible != SheetVisibleEnum.Visible))
    return sheets


@contextmanager
def _reading_workbook(file: InputFile) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A damaged file can make calamine panic, which is no Exception.
        if "cell limit" in str(error).lower():
            raise HarnessError(
                f"{file} has a sheet that spans more than {MAX_SHEET_CELLS:,} cells, the limit; "
                "delete the rows and columns beyond the table"
            ) from None
        raise HarnessError(
            f"{file} cannot be read as a workbook ({error}); save it again as .xlsx, without a password"
        ) from None


def _fill_merged(rows: list[list[str]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Repeat a cell that is merged downwards in each of its rows. One merged across is left as a title."""
    for (top, left), (bottom, _) in ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]


def _as_text(cell: object) -> str:
    """A cell as a spreadsheet shows it by default."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time.min:
        return str(cell.date())
    return str(getattr(cell, "value", cell))  # An error such as #N/A has its text in `value`.

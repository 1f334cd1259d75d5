"""Tables as rows of text, from CSV, TSV or a workbook."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path

from harness.errors import HarnessError
from harness.formats.decoding import decode
from harness.formats.delimited import split_cells
from harness.formats.files import InputFile, one_file, zip_members
from harness.formats.limits import MAX_COLUMNS, MAX_SHEET_CELLS
from harness.formats.remarks import Say, warn

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    """Empty for CSV and TSV."""
    rows: list[list[str]]
    """`rows[0]` is the row that a spreadsheet numbers 1. Empty rows are kept; rows may differ in length."""
    hidden: bool = False


def read_sheets(path: str | Path, encoding: str | None = None) -> list[Sheet]:
    """Every sheet of an XLSX, XLS or ODS workbook, or the one table of a text file."""
    return sheets_in(one_file(path), encoding, warn)


def sheets_in(file: InputFile, encoding: str | None, say: Say) -> list[Sheet]:
    # By content, because many tools write tab-separated text and call it .xls.
    data = file.read_bytes()
    if data.startswith((_ZIP, _OLE)):
        return _read_workbook(file, data)
    return [sheet_of_text(file, decode(data, encoding, str(file), say))]


def sheet_of_text(file: InputFile, text: str) -> Sheet:
    rows = split_cells(text, str(file), "," if file.suffix == ".csv" else "\t")
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise HarnessError(
            f"{file} has a row of more than {MAX_COLUMNS:,} cells, the limit; check its line ends"
        )
    return Sheet("", rows)


def _read_workbook(file: InputFile, data: bytes) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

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
            sheets.append(Sheet(about.name, rows, hidden=about.visible != SheetVisibleEnum.Visible))
    return sheets


@contextmanager
def _reading_workbook(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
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

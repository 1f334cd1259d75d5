"""Which files and sheets to read, and the tables on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harness.errors import HarnessError
from harness.formats.tables import Sheet, read_sheets
from harness.human.criteria import folded_name
from harness.human.importing.context import Context
from harness.human.importing.tables.exported import exported_tables, is_instructions
from harness.human.importing.tables.header_rows import foreign_tables
from harness.human.importing.tables.table import Origin, Row, Table
from harness.human.importing.words.vocabulary import EXAMPLES, SUMMARIES, squashed

MOST_COLUMNS = 2000
_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"})


def read_tables(paths: Sequence[Path], context: Context) -> dict[Path, list[Table]]:
    files = {path: list(_tables_in(path, context)) for path in dict.fromkeys(_spreadsheets(paths))}
    tables = [table for found in files.values() for table in found]
    for role, heading in context.column_flags:
        if not any(table.find(heading) for table in tables):
            known = ", ".join(dict.fromkeys(text for table in tables for text in table.headings if text))
            raise HarnessError(f"--column {role}={heading}: no sheet has that column; there are {known}")
    return files


def _spreadsheets(paths: Sequence[Path]) -> Iterator[Path]:
    """A folder stands for its spreadsheets. The lock file of an open workbook is none."""
    for path in paths:
        if path.is_dir():
            found = [file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES]
            if not found:
                raise HarnessError(f"{path} holds no spreadsheets; name the files")
            yield from sorted(file for file in found if not file.name.startswith((".", "~$")))
        elif len(paths) == 1 or not path.name.startswith("~$"):
            yield path


def _tables_in(path: Path, context: Context) -> Iterator[Table]:
    sheets = _chosen_sheets(path, context)
    origins = [Origin(path, sheet.name) for sheet in sheets]
    contents = list(map(_filled_rows, origins, sheets))
    if not any(contents):
        raise HarnessError(f"{path} is empty")
    exported = list(map(exported_tables, origins, contents))
    for origin, sheet, rows, ours in zip(origins, sheets, contents, exported, strict=True):
        reasons = {
            "has no ids": any(exported),
            "seems to hold examples or averages": len(sheets) > 1
            and squashed(sheet.name) in EXAMPLES | SUMMARIES,
            "is hidden": sheet.hidden,
        }
        if ours or not rows or is_instructions(rows):
            yield from ours
        elif not context.request.sheet and any(reasons.values()):
            context.warn(
                f"{origin} {next(filter(reasons.get, reasons))} and was not read; --sheet NAME reads it"
            )
        else:
            yield from (
                _with_implied_columns(table, context) for table in foreign_tables(origin, rows, context)
            )


def _chosen_sheets(path: Path, context: Context) -> list[Sheet]:
    sheets = read_sheets(path, context.request.encoding)
    wanted, names = set(map(folded_name, context.request.sheet)), [sheet.name for sheet in sheets]
    if not wanted or not any(names):
        return sheets
    if absent := wanted - set(map(folded_name, names)):
        raise HarnessError(f"{path} has no sheet {min(absent)}; it has {', '.join(names)}")
    return [sheet for sheet in sheets if folded_name(sheet.name) in wanted]


def _filled_rows(origin: Origin, sheet: Sheet) -> list[Row]:
    """The rows that hold anything, without the empty cells at their ends."""
    filled = []
    for number, row in enumerate(sheet.rows, 1):
        cells = list(map(str.strip, row))
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MOST_COLUMNS:
            raise HarnessError(f"{origin}, row {number} has more than {MOST_COLUMNS:,} columns, the limit")
        if cells:
            filled.append((number, cells))
    return filled


def _with_implied_columns(table: Table, context: Context) -> Table:
    """With a real column for each of `@sheet`, `@file`, `@folder` and `@row` that a flag names."""
    path, sheet = table.origin
    names = {"@sheet": sheet or path.stem, "@file": path.stem, "@folder": path.resolve().parent.name}
    flagged = {heading.lower() for _, heading in context.column_flags}
    added = [heading for heading in [*names, "@row"] if heading in flagged]
    if not added or not table.rows:
        return table
    width, above = len(table.headings), table.header_row or table.rows[0][0] - 1
    rows = [
        (
            number,
            [*cells[:width], *(names.get(heading, str(number - above)) for heading in added), *cells[width:]],
        )
        for number, cells in table.rows
    ]
    return replace(table, headings=table.headings + added, rows=rows)

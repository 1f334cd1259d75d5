"""From files to what each of their sheets holds."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.corpus.sheets import read_sheets
from harness.errors import HarnessError
from harness.human.criteria import folded_name
from harness.human.importing.context import Context
from harness.human.importing.foreign import ForeignSheet
from harness.human.importing.judges import name_judges
from harness.human.importing.numbering import Numbering, numbering_doubt
from harness.human.importing.own import OwnSheet, Sent, id_column, sent_rows
from harness.human.importing.reading import Origin, Reading
from harness.human.importing.roles import find_roles
from harness.human.importing.scores import parse_number
from harness.human.importing.table import Row, filled_rows, find_table
from harness.human.key import read_keys

_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"})
_LONGEST_LEGEND = 25
"""A sheet with more rows of numbers than this is not passed over as instructions or a summary."""

Opened = OwnSheet | ForeignSheet | Reading


def read_files(paths: Sequence[Path], context: Context) -> list[Reading]:
    sent = sent_rows(read_keys(context.run))
    files = [list(_open_file(path, sent, context)) for path in _expanded(paths)]
    _check_flags_apply(files, context)
    foreign = [sheet for sheets in files for sheet in sheets if isinstance(sheet, ForeignSheet)]
    readings = []
    for sheets in files:
        found = [
            sheet.read(_numbering(sheet, foreign))
            if isinstance(sheet, ForeignSheet)
            else sheet.read()
            if isinstance(sheet, OwnSheet)
            else sheet
            for sheet in sheets
        ]
        name_judges(found, context)
        readings += found
    return readings


def _expanded(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for its spreadsheets, without the lock files that an open one has."""
    files = []
    for path in paths:
        found = [path]
        if path.is_dir():
            found = sorted(
                f for f in path.iterdir() if f.suffix.lower() in _SUFFIXES and f.name[0] not in ".~"
            )
            if not found:
                raise HarnessError(f"{path} holds no spreadsheets; name the files")
        files += found
    return list(dict.fromkeys(files))


def _open_file(path: Path, sent: dict[str, Sent], context: Context) -> Iterator[Opened]:
    wanted = set(map(folded_name, context.request.sheet))
    sheets = [
        (origin := Origin(path, sheet.name), filled_rows(origin, sheet.rows), sheet.hidden)
        for sheet in read_sheets(path, context.request.encoding)
        if not wanted or not sheet.name or folded_name(sheet.name) in wanted
    ]
    ids = {origin: id_column(rows) for origin, rows, _ in sheets}
    is_ours = any(column is not None for column in ids.values())
    faults, found = [], False
    for origin, rows, hidden in sheets:
        if (column := ids[origin]) is not None:
            found = True
            yield OwnSheet(origin, rows, column, sent, context)
        elif rows and hidden and not wanted:
            yield Reading(
                origin, warnings=[f"{origin} is hidden and was not read; name it with --sheet to read it"]
            )
        elif rows and (not is_ours or _numbered_rows(rows) > _LONGEST_LEGEND):
            sheet = _open_foreign(origin, rows, context)
            if isinstance(sheet, ForeignSheet):
                found = True
                yield sheet
            else:
                faults.append(f"{origin}: {sheet}")
                yield Reading(origin, understood={"not read": "no ratings"})
    if not found:
        raise HarnessError(
            faults[0] if faults else f"{path} has no {'such sheet' if wanted else 'ratings: it is empty'}"
        )


def _open_foreign(origin: Origin, rows: list[Row], context: Context) -> ForeignSheet | str:
    """The sheet, or why it seems to hold no ratings."""
    table = find_table(origin, rows, context)
    roles = find_roles(table, context)
    headings = ", ".join(filter(None, table.headings))[:300]
    seen = (
        f"its headings are {headings}"
        if headings
        else "it has no header row, so name columns by their letters"
    )
    if not table.rows:
        return "it has no rows under its header"
    if roles.locates_rows:
        sheet = ForeignSheet(table, roles, context)
        return (
            sheet
            if sheet.columns
            else f"no column holds scores ({seen}); name one with --column score=HEADER"
        )
    fault = (
        f"no column says which segment is rated ({seen}); name one with --column segment=HEADER, "
        "--column source=HEADER or --column translation=HEADER"
    )
    if origin.sheet and _numbered_rows(rows) > _LONGEST_LEGEND:
        raise HarnessError(f"{origin}: {fault}, or choose the sheets to read with --sheet NAME")
    return fault


def _numbered_rows(rows: Sequence[Row]) -> int:
    return sum(any(parse_number(cell) is not None for cell in cells) for _, cells in rows)


def _check_flags_apply(files: Sequence[Sequence[Opened]], context: Context) -> None:
    tables = [sheet.table for sheets in files for sheet in sheets if not isinstance(sheet, Reading)]
    for role, heading in context.columns:
        if (role, heading) not in context.found_columns and not any(table.find(heading) for table in tables):
            headings = ", ".join(dict.fromkeys(text for table in tables for text in table.headings if text))
            raise HarnessError(
                f"--column {role}={heading}: no sheet has that column; the headings are {headings}"
            )


def _numbering(sheet: ForeignSheet, all_sheets: Sequence[ForeignSheet]) -> Numbering | None:
    """A sheet that does not show where its numbers start follows those of the same layout that do."""
    if len(sheet.numberings) < 2:
        return next(iter(sheet.numberings), None)
    alike = [other.numberings for other in all_sheets if other.table.headings == sheet.table.headings]
    settled = {numberings[0] for numberings in alike if len(numberings) == 1}
    if len(settled) == 1 and settled <= set(sheet.numberings):
        return settled.pop()
    raise numbering_doubt(sheet.table, sheet.roles.single["segment"], sheet.numberings)

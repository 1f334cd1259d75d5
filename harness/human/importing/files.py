"""From files to what each of their sheets holds."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness.corpus.sheets import Sheet, read_sheets
from harness.errors import HarnessError
from harness.human.criteria import folded_name
from harness.human.exporting.forms import GUIDANCE
from harness.human.importing.context import Context
from harness.human.importing.foreign import ForeignSheet
from harness.human.importing.header import find_tables
from harness.human.importing.judges import name_judges
from harness.human.importing.numbering import Numbering, numbering_doubt
from harness.human.importing.own import OwnSheet, Sent, id_column, sent_rows, stacked_sheets
from harness.human.importing.reading import Origin, Reading
from harness.human.importing.roles import Roles, find_roles
from harness.human.importing.score_columns import ScoreFinder
from harness.human.importing.scores import parse_number
from harness.human.importing.table import Row, Table, filled_rows
from harness.human.importing.vocabulary import EXAMPLES, squashed
from harness.human.key import read_keys

_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"})
_LONGEST_LEGEND = 25
"""A sheet with more rows of numbers than this is not passed over as instructions or a summary."""

Opened = OwnSheet | ForeignSheet | Reading
"""A Reading here is a sheet that was passed over."""


class NoRatingsError(HarnessError):
    """A sheet seems to hold no ratings, which is a fault only if no other in its file does."""

    def __init__(self, message: str, *, is_suspect: bool = False) -> None:
        """A sheet that lists segments is suspect: its scores may be there, in a form that is not known."""
        super().__init__(message)
        self.warnings = [f"{message}. This sheet was not read"] * is_suspect


def read_files(paths: Sequence[Path], context: Context) -> list[Reading]:
    sent = sent_rows(read_keys(context.run))
    files = [_open_file(path, sent, context) for path in dict.fromkeys(_expanded(paths))]
    opened = [sheet for sheets in files for sheet in sheets]
    _check_column_flags(opened, context)
    readings = []
    for sheets in files:
        found = [_read(sheet, opened) for sheet in sheets]
        name_judges(found, context)
        readings += found
    return readings


def _expanded(paths: Sequence[Path]) -> Iterator[Path]:
    """A folder stands for its spreadsheets. The lock file of an open workbook is none."""
    for path in paths:
        if path.is_dir():
            found = [file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES]
            if not found:
                raise HarnessError(f"{path} holds no spreadsheets; name the files")
            yield from sorted(file for file in found if not file.name.startswith((".", "~$")))
        elif len(paths) == 1 or not path.name.startswith("~$"):
            yield path


def _open_file(path: Path, sent: Mapping[str, Sent], context: Context) -> list[Opened]:
    wanted = set(map(folded_name, context.request.sheet))
    sheets = read_sheets(path, context.request.encoding)
    if (
        absent := wanted - {folded_name(sheet.name) for sheet in sheets}
        if sheets and sheets[0].name
        else None
    ):
        raise HarnessError(f"{path} has no sheet {min(absent)}; it has {', '.join(s.name for s in sheets)}")
    sheets = [sheet for sheet in sheets if not (wanted and sheet.name) or folded_name(sheet.name) in wanted]
    contents = [filled_rows(Origin(path, sheet.name), sheet.rows) for sheet in sheets]
    ids = list(map(id_column, contents))
    is_ours = any(column is not None for column in ids)
    opened: list[Opened] = []
    faults = []
    for sheet, rows, column in zip(sheets, contents, ids, strict=True):
        origin = Origin(path, sheet.name)
        if column is not None:
            parts = ((part, id_column(part)) for part in stacked_sheets(rows))
            opened += [OwnSheet(origin, part, at, sent, context) for part, at in parts if at is not None]
        elif not rows or _is_instructions(rows):
            continue
        elif not wanted and (why := "has no ids" if is_ours else _why_left_out(sheet, sheets)):
            opened.append(
                Reading(origin, warnings=[f"{origin} {why} and was not read; --sheet NAME reads it"])
            )
        else:
            for table in find_tables(origin, rows, context):
                try:
                    opened.append(_open_foreign(table, context))
                except NoRatingsError as fault:
                    faults.append(fault)
                    understood = {"not read": "no ratings found"}
                    opened.append(Reading(origin, understood=understood, warnings=fault.warnings))
    if faults and all(isinstance(sheet, Reading) for sheet in opened):
        raise faults[0]
    if not any(contents):
        raise HarnessError(f"{path} is empty")
    return opened


def _why_left_out(sheet: Sheet, sheets: Sequence[Sheet]) -> str | None:
    if len(sheets) > 1 and squashed(sheet.name) in EXAMPLES:
        return "seems to hold examples"
    return "is hidden" if sheet.hidden else None


def _is_instructions(rows: Sequence[Row]) -> bool:
    return any(squashed("".join(cells)) == squashed(GUIDANCE[0]) for _, cells in rows[:3])


def _open_foreign(table: Table, context: Context) -> ForeignSheet:
    origin = table.origin
    if not table.rows:
        raise NoRatingsError(f"{origin} has no rows under its header")
    roles = find_roles(table, context)
    headings = ", ".join(filter(None, table.headings))
    seen = f"its headings are {headings:.300}" if headings else "it has no header, so name columns by letter"
    finder = ScoreFinder(table, roles, context)
    if not roles.locates_rows:
        fault = (
            f"no column says which segment is rated ({seen}); name one with --column segment=HEADER, "
            "--column source=HEADER or --column translation=HEADER, or use --column segment=@row if the rows "
            "are the test set in order"
        )
    elif not (columns := finder.find()):
        fault = f"no column holds scores ({seen}); name one with --column score=HEADER, or use --label"
    else:
        sheet = ForeignSheet(table, roles, columns, context)
        sheet.reading.warnings += [
            f"{origin}: {table.name(column.index)} holds numbers but was not read; if they are scores, add "
            f"--scale '{column.heading.text}=LOW-HIGH'"
            for column in finder.passed_over
        ]
        return sheet
    if origin.sheet and not roles.locates_rows and _is_like_ratings(table, roles):
        raise HarnessError(f"{origin}: {fault}, or choose the sheets to read with --sheet NAME")
    raise NoRatingsError(f"{origin}: {fault}", is_suspect=roles.locates_rows)


def _is_like_ratings(table: Table, roles: Roles) -> bool:
    """Longer than a legend; or naming each system again and again, without the fractions of a summary."""
    rows = [[n for n in map(parse_number, cells) if n is not None] for _, cells in table.rows]
    numbered = sum(map(bool, rows))
    systems = set(table.sample(roles.single["system"])) if "system" in roles.single else None
    are_whole = all(number.is_integer() for numbers in rows for number in numbers)
    return numbered > _LONGEST_LEGEND or bool(systems and are_whole and numbered > 2 * len(systems))


def _check_column_flags(opened: Sequence[Opened], context: Context) -> None:
    tables = [sheet.table for sheet in opened if not isinstance(sheet, Reading)]
    for role, heading in context.columns:
        if not any(table.find(heading) for table in tables):
            known = ", ".join(dict.fromkeys(text for table in tables for text in table.headings if text))
            raise HarnessError(f"--column {role}={heading}: no sheet has that column; there are {known}")


def _read(sheet: Opened, opened: Sequence[Opened]) -> Reading:
    if isinstance(sheet, ForeignSheet):
        return sheet.read(_numbering(sheet, [other for other in opened if isinstance(other, ForeignSheet)]))
    return sheet.read() if isinstance(sheet, OwnSheet) else sheet


def _numbering(sheet: ForeignSheet, all_sheets: Sequence[ForeignSheet]) -> Numbering | None:
    """A sheet that does not show where its numbers start follows those of the same layout that do."""
    if len(sheet.numberings) < 2:
        return next(iter(sheet.numberings), None)
    alike = [other.numberings for other in all_sheets if other.table.headings == sheet.table.headings]
    settled = {numberings[0] for numberings in alike if len(numberings) == 1}
    if len(settled) == 1 and settled <= set(sheet.numberings):
        return settled.pop()
    raise numbering_doubt(sheet.table, sheet.roles.single["segment"], sheet.numberings)

"""Why a table has no ratings that can be read."""

from collections.abc import Sequence

from harness.errors import HarnessError
from harness.human.importing.columns.roles import Roles
from harness.human.importing.columns.score_columns import ScoreColumn
from harness.human.importing.context import Context
from harness.human.importing.tables.table import MOST, Table
from harness.human.importing.words.score_parser import parse_number
from harness.human.importing.words.vocabulary import segment_number

_LONGEST_LEGEND = 25
"""A sheet with more rows of numbers than this is not passed over as instructions or a summary."""
_FEWEST_ACROSS = 6
"""Fewer different numbers in a row could be the scores of a scale."""
_SOURCES_WITHIN = 5
_TICKS = frozenset({"x", "×", "✓", "✔", "√", "☑", "☒", "*", "1", "true"})
_UNTICKED = frozenset({"", "☐", "false"})


class NoRatingsError(HarnessError):
    """A table seems to hold no ratings, which is a fault only if no other in its file does."""

    def __init__(self, message: str, *, is_suspect: bool = False) -> None:
        super().__init__(message)
        self.is_suspect = is_suspect
        """It lists segments, so its scores may be there in a form that is not known."""


def check_segments(table: Table, roles: Roles, context: Context) -> None:
    if roles.locates_rows:
        return
    if _has_segments_across(table, context):
        raise NoRatingsError(
            f"{table.origin}: the segments run across the sheet, and must run down it; turn the table with "
            "Paste Special > Transpose, and head the segments' column Segment",
            is_suspect=True,
        )
    fault = (
        f"{table.origin}: no column says which segment is rated ({_seen(table)}); name one with --column "
        "segment=HEADER, --column source=HEADER or --column translation=HEADER, or use --column segment=@row "
        "if the rows are the test set in order"
    )
    if table.origin.sheet and _is_like_ratings(table, roles):
        raise HarnessError(f"{fault}, or choose the sheets to read with --sheet NAME")
    raise NoRatingsError(fault)


def check_scores(table: Table, roles: Roles, columns: Sequence[ScoreColumn]) -> None:
    """Boxes that are ticked with a 1 would otherwise pass for judges who each gave a 1."""
    taken = roles.taken
    boxes = [column for column in table.columns if column not in taken and _is_box(table, column)]
    filled = {column.index for column in columns if table.samples[column.index]}
    if len(filled.intersection(boxes) if filled else boxes) > 1:
        raise HarnessError(
            f"{table.origin}: {table.listed(boxes)} hold ticks, and not scores; put the score that each row "
            "ticks in one column for each criterion, and delete the boxes"
        )
    if not columns:
        remedy = "name one with --column score=HEADER, or use --label"
        raise NoRatingsError(
            f"{table.origin}: no column holds scores ({_seen(table)}); {remedy}", is_suspect=True
        )


def _seen(table: Table) -> str:
    headings = ", ".join(filter(None, table.headings))
    return f"its headings are {headings:.300}" if headings else "it has no header, so name columns by letter"


def _is_box(table: Table, column: int) -> bool:
    """Whether it has ticks in some rows, and nothing in the others."""
    cells = set(map(str.lower, table.cells(column)))
    return bool(cells & _TICKS and cells & _UNTICKED) and cells <= _TICKS | _UNTICKED


def _has_segments_across(table: Table, context: Context) -> bool:
    """Whether the numbers of segments fill the header or a line over it, or their sources fill an early row."""
    for cells in [table.headings, *map(str.split, table.title)]:
        if len(set(map(segment_number, cells)) - {None}) >= max(_FEWEST_ACROSS, MOST * len(cells)):
            return True
    rows = [table.headings, *(cells for _, cells in table.rows[:_SOURCES_WITHIN])]
    return any(len(set(filter(context.segments.with_source, cells))) > 1 for cells in rows)


def _is_like_ratings(table: Table, roles: Roles) -> bool:
    """Longer than a legend; or naming each system again and again, without the fractions of a summary."""
    rows = [[n for n in map(parse_number, cells) if n is not None] for _, cells in table.rows]
    numbered = sum(map(bool, rows))
    systems = set(table.samples[roles.single["system"]]) if "system" in roles.single else None
    are_whole = all(number.is_integer() for numbers in rows for number in numbers)
    return numbered > _LONGEST_LEGEND or bool(systems and are_whole and numbered > 2 * len(systems))

"""Tables that hold no ratings, and layouts that are not read and must not be mistaken for one that is."""

from collections.abc import Sequence

from harness.errors import HarnessError
from harness.human.importing.columns.roles import Roles
from harness.human.importing.columns.score_columns import ScoreColumn
from harness.human.importing.context import Context
from harness.human.importing.tables.table import MOST, NEARLY_ALL, Table
from harness.human.importing.words.score_parser import parse_number
from harness.human.importing.words.vocabulary import ROLES, segment_number, squashed, words_of

_LONGEST_LEGEND = 25
"""A sheet with more rows of numbers than this is not passed over as instructions or a summary."""
_FEWEST_ACROSS = 6
"""Fewer numbered headings are more likely judges, or the points of a scale."""
_TEXTS_WITHIN = 5
"""Rows from the header."""
_FEWEST_BOXES = 3
_TICKS = frozenset({"x", "×", "✓", "✔", "√", "☑", "☒", "*", "1", "true"})
_UNTICKED = frozenset({"", "0", "☐", "false"})


class NoRatingsError(HarnessError):
    """A table seems to hold no ratings, which is a fault only if no other in its file does."""

    def __init__(self, table: Table, cause: str, *, is_suspect: bool = False) -> None:
        super().__init__(f"{table.origin}: {cause}")
        self.is_suspect = is_suspect
        """It lists segments, so its scores may be there in a form that is not known."""


def check_segments(table: Table, roles: Roles, context: Context) -> None:
    if not table.rows:
        raise NoRatingsError(table, "there are no rows under its header")
    if _has_segments_across(table, roles, context):
        cause = (
            "the segments run across the sheet, and must run down it; turn the table with Paste Special > "
            "Transpose, and head the segments' column Segment"
        )
        raise NoRatingsError(table, cause, is_suspect=True)
    if not roles.locates_rows:
        cause = (
            f"no column says which segment is rated ({_seen(table)}); name one with --column segment=HEADER, "
            "--column source=HEADER or --column translation=HEADER, or use --column segment=@row if the rows "
            "are the test set in order"
        )
        if table.origin.sheet and _is_like_ratings(table, roles):
            raise HarnessError(f"{table.origin}: {cause}, or choose the sheets to read with --sheet NAME")
        raise NoRatingsError(table, cause)


def check_scores(table: Table, roles: Roles, columns: Sequence[ScoreColumn], context: Context) -> None:
    boxes, filled = (
        _tick_boxes(table, roles),
        {column.index for column in columns if table.samples[column.index]},
    )
    if boxes and (not filled or filled.intersection(boxes)):
        raise HarnessError(
            f"{table.origin}: {table.listed(boxes)} hold ticks, and not scores; put the score that each row "
            "ticks in one column for each criterion, and delete the boxes"
        )
    if not columns:
        cause = (
            f"no column holds scores ({_seen(table)}); name one with --column score=HEADER, or use --label"
        )
        raise NoRatingsError(table, cause, is_suspect=True)
    if len(columns) > 1 and (others := _other_system_columns(table, roles, context)):
        raise HarnessError(
            f"{table.origin}: {table.listed([roles.single['system'], *others], ' and ')} each name a system; give "
            "each system a row of its own, or use --column ignore=HEADER for one that is not rated"
        )
    if row := _other_header(table, roles, columns, context):
        raise HarnessError(
            f"{table.origin}, row {row} is the header of another table; move that to its own sheet"
        )


def _seen(table: Table) -> str:
    headings = ", ".join(filter(None, table.headings))
    return f"its headings are {headings:.300}" if headings else "it has no header, so name columns by letter"


def _has_segments_across(table: Table, roles: Roles, context: Context) -> bool:
    """Whether a row at the top names more segments than any column does."""
    if roles.has_text:
        return False
    down = 0 if roles.segment is None else len(set(table.samples[roles.segment]))
    for cells in [[table.headings[column] for column in roles.free], *map(str.split, table.title)]:
        if len(set(map(segment_number, cells)) - {None}) >= max(_FEWEST_ACROSS, MOST * len(cells), down + 1):
            return True
    index, rows = context.segments, [table.headings, *(cells for _, cells in table.rows[:_TEXTS_WITHIN])]
    return not down and any(
        len({found[0] for cell in cells if (found := index.with_source(cell) or index.with_output(cell))}) > 2
        for cells in rows
    )


def _is_like_ratings(table: Table, roles: Roles) -> bool:
    """Longer than a legend; or naming each system again and again, without the fractions of a summary."""
    rows = [[n for n in map(parse_number, cells) if n is not None] for _, cells in table.rows]
    numbered = sum(map(bool, rows))
    systems = set(table.samples[roles.single["system"]]) if "system" in roles.single else None
    are_whole = all(number.is_integer() for numbers in rows for number in numbers)
    return numbered > _LONGEST_LEGEND or bool(systems and are_whole and numbered > 2 * len(systems))


def _tick_boxes(table: Table, roles: Roles) -> list[int]:
    """Columns that each hold one mark or none, of which no row ticks many. With 1s they would pass for judges."""
    free, naming = roles.free, roles.taken
    if len(free) < _FEWEST_BOXES:
        return []
    rows = [cells for _, cells in table.rows if any(cells[column] for column in naming)]

    def is_box(column: int) -> bool:
        heading, cells = roles.headings[column], {row[column].lower() for row in rows}
        has_low_scores = "0" in cells and heading.is_telling and not heading.rest
        return not has_low_scores and set() < cells - _UNTICKED <= _TICKS | {heading.text}

    boxes = list(filter(is_box, free))
    ticks = (sum(cells[column].lower() not in _UNTICKED for column in boxes) for cells in rows)
    return boxes if len(boxes) >= _FEWEST_BOXES and max(ticks) <= MOST * len(boxes) else []


def _other_system_columns(table: Table, roles: Roles, context: Context) -> list[int]:
    """As in `System 1, Score 1, System 2, Score 2`."""
    return [
        column
        for column in (roles.free if "system" in roles.single else ())
        if any(word.key in ROLES["system"] for word in words_of(table.headings[column]))
        and table.share(column, context.systems.find) >= NEARLY_ALL
        and table.cells(column) != table.cells(roles.single["system"])
    ]


def _other_header(table: Table, roles: Roles, columns: Sequence[ScoreColumn], context: Context) -> int | None:
    """A row that starts as the header does, but heads the scores otherwise. Skipping it would mislabel them."""
    first = min({*roles.single.values(), *roles.translations})
    for row, cells in table.rows:
        if cells[first] == table.headings[first] != "":
            others = [cells[c.index] for c in columns if squashed(cells[c.index]) != squashed(c.text)]
            if any(others) and not any(map(context.scores.is_score, others)):
                return row
    return None

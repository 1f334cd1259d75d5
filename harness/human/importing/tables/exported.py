"""Finding the tables that harness exported, by their ids, whatever the judges have done to them."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from harness.human.exporting.forms import COMMENT, GUIDANCE, ID, REFERENCE, SOURCE, TRANSLATION
from harness.human.importing.tables.table import Origin, Row, Table, padded
from harness.human.importing.words.vocabulary import squashed
from harness.human.key import ROW_ID

_IDS_WITHIN = 200
"""Rows from the top."""
_HEADINGS = frozenset(map(squashed, (ID, SOURCE, REFERENCE, TRANSLATION, COMMENT)))


def is_instructions(rows: Sequence[Row]) -> bool:
    return any(squashed("".join(cells)) == squashed(GUIDANCE[0]) for _, cells in rows[:3])


def exported_tables(origin: Origin, rows: list[Row]) -> list[Table]:
    """None if the sheet is not ours, and several if ours have been pasted one under another."""
    if _id_column(rows) is None:
        return []
    headers = [place for place, (_, cells) in enumerate(rows) if _is_header(cells)]
    starts = [place for above, place in pairwise(headers) if rows[place][1] != rows[above][1]]
    parts = (rows[start:end] for start, end in pairwise([0, *starts, len(rows)]))
    return [_table(origin, part, ids) for part in parts if (ids := _id_column(part)) is not None]


def _id_column(rows: Sequence[Row]) -> int | None:
    top = (cells for _, cells in rows[:_IDS_WITHIN])
    columns = Counter(column for cells in top for column, cell in enumerate(cells) if ROW_ID.fullmatch(cell))
    return max(columns, key=columns.__getitem__, default=None)


def _is_header(cells: Sequence[str]) -> bool:
    return not any(map(ROW_ID.fullmatch, cells)) and len(_HEADINGS.intersection(map(squashed, cells))) > 1


def _table(origin: Origin, rows: list[Row], ids: int) -> Table:
    """Sorting can take the header anywhere. If every heading is renamed, it is the row above the first id."""
    width = max(len(cells) for _, cells in rows)
    rows = padded(rows, width)
    first = next(place for place, (_, cells) in enumerate(rows) if ROW_ID.fullmatch(cells[ids]))
    above = [cells for _, cells in rows[:first] if any(cells[max(ids, 1) :])]
    headers = [cells for _, cells in rows if _is_header(cells)] or above[-1:] or [[""] * width]
    return Table(origin, headers[0], [row for row in rows if row[1] not in headers], id_column=ids)

"""What the numbers in a segment column mean: places from 0, places from 1, or the corpus's own ids."""

from collections.abc import Sequence
from enum import Enum

from harness.errors import HarnessError
from harness.human.cell_text import is_same_text
from harness.human.importing.columns.roles import Roles
from harness.human.importing.context import Context
from harness.human.importing.tables.table import MOST, NEARLY_ALL, Table
from harness.human.importing.words.vocabulary import segment_number, words_of

_EVIDENCE_ROWS = 300


class Numbering(Enum):
    FROM_0 = "numbered from 0"
    FROM_1 = "numbered from 1"
    IDS = "the corpus's ids"

    def segments(self, cell: str, context: Context) -> Sequence[int]:
        if self is Numbering.IDS:
            return context.segments.with_id(cell)
        number = segment_number(cell)
        index = -1 if number is None else number - (self is Numbering.FROM_1)
        return (index,) if 0 <= index < len(context.outputs) else ()


def possible_numberings(table: Table, roles: Roles, context: Context) -> list[Numbering]:
    """One if the sheet settles it; several if it does not; none if rows must be found by their text."""
    if "id" in roles.single:
        return [Numbering.IDS]
    if (column := roles.single.get("segment")) is None:
        return []
    if table.headings[column] == "@row":
        return [Numbering.FROM_1]
    if _restarts_in_each_document(table, roles):
        if roles.has_text:
            return []
        raise HarnessError(
            f"{table.origin}: the numbers in {table.names[column]} start again in each document, so they do not say "
            "which segment is meant; add a column with the source or the line number"
        )
    first = context.request.first_segment
    if first is not None and table.share(column, lambda cell: segment_number(cell) is not None) >= MOST:
        return [Numbering.FROM_1 if first else Numbering.FROM_0]
    return _by_text(table, roles, context) if roles.has_text else _by_range(table, column, context)


def _restarts_in_each_document(table: Table, roles: Roles) -> bool:
    if "document" not in roles.single:
        return False
    pairs = {(cells[roles.single["segment"]], cells[roles.single["document"]]) for _, cells in table.rows}
    numbers = [number for number, document in pairs if number and document]
    return len(set(numbers)) < len(numbers) * NEARLY_ALL


def _by_range(table: Table, column: int, context: Context) -> list[Numbering]:
    """Only a 0, or the number of the last segment, can show where the numbers start."""
    cells = set(table.cells(column))
    placed = {
        numbering: {cell for cell in cells if numbering.segments(cell, context)} for numbering in Numbering
    }
    possible = [one for one in Numbering if not any(placed[one] < others for others in placed.values())]
    says_id = any(word.key in ("id", "key") for word in words_of(table.headings[column]))
    if Numbering.IDS in possible and (
        len(possible) == 1 or (says_id and placed[Numbering.IDS] == cells - {""})
    ):
        return [Numbering.IDS]
    return _distinct(possible, cells, context) if any(placed.values()) else [Numbering.FROM_1]


def _by_text(table: Table, roles: Roles, context: Context) -> list[Numbering]:
    column = roles.single["segment"]
    numbered = [
        cells for _, cells in table.rows if any(one.segments(cells[column], context) for one in Numbering)
    ]
    rows = numbered[:: len(numbered) // _EVIDENCE_ROWS + 1]
    outputs = context.outputs

    def is_borne_out(cells: list[str], index: int) -> bool:
        if "source" in roles.single and cells[roles.single["source"]]:
            return index in context.segments.with_source(cells[roles.single["source"]])
        texts = [outputs.texts(system)[index] for system in outputs.systems]
        return any(is_same_text(cells[shown], text) for shown in roles.translations for text in texts)

    counts = {
        one: sum(
            any(is_borne_out(cells, index) for index in one.segments(cells[column], context))
            for cells in rows
        )
        for one in Numbering
    }
    best = max(counts.values())
    if not best or best < MOST * len(rows):
        return []
    return _distinct(
        [one for one in Numbering if counts[one] == best], {cells[column] for cells in rows}, context
    )


def _distinct(numberings: list[Numbering], cells: set[str], context: Context) -> list[Numbering]:
    """Without the ids, if they say what a numbering says."""
    meanings = {
        tuple(tuple(one.segments(cell, context)) for cell in cells): one for one in reversed(numberings)
    }
    return [one for one in numberings if one in meanings.values()]


def numbering_doubt(table: Table, column: int, possible: Sequence[Numbering]) -> HarnessError:
    name = table.names[column]
    ids = f", or --column id={name} for the corpus's ids" if Numbering.IDS in possible else ""
    return HarnessError(
        f"{table.origin}: nothing shows whether the segments in {name} are numbered from 0 or from 1; "
        f"say which with --first-segment 0 or --first-segment 1{ids}"
    )

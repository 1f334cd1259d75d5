"""The sheets that harness exported, whatever the judges did to them. Each id says what was rated, and by whom."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from harness.errors import HarnessError
from harness.formats.headings import squashed
from harness.formats.remarks import remark
from harness.formats.tables import Row, Sheet, Table, padded
from harness.human.cell_text import is_same_text
from harness.human.exporting import forms
from harness.human.importing.context import Context
from harness.human.importing.readings import MOST, SUMMARY_ROWS, Fault, Reading, ScoreCell
from harness.human.importing.scores import UnreadableError, parse_number
from harness.human.importing.words import is_summary
from harness.phrases import listed
from harness.store.blind_key import ROW_ID

_IDS_WITHIN = 200
"""Rows from the top."""
_HEADINGS = {
    text.lower() for text in (forms.ID, forms.SOURCE, forms.REFERENCE, forms.TRANSLATION, forms.COMMENT)
}


def is_instructions(rows: Sequence[Row]) -> bool:
    return any(squashed("".join(cells)) == squashed(forms.GUIDANCE[0]) for _, cells in rows[:3])


def read_exported(sheet: Sheet, rows: list[Row], context: Context) -> Iterator[Reading]:
    """Several if our sheets have been pasted one under another."""
    if _id_column(rows) is None:
        return
    headers = [place for place, (_, cells) in enumerate(rows) if _is_header(cells)]
    starts = [place for above, place in pairwise(headers) if rows[place][1] != rows[above][1]]
    for part in (rows[start:end] for start, end in pairwise([0, *starts, len(rows)])):
        if (ids := _id_column(part)) is not None:
            yield _ExportedRows(_table(sheet, part, ids), ids, context).read()


def _id_column(rows: Sequence[Row]) -> int | None:
    top = (cells for _, cells in rows[:_IDS_WITHIN])
    columns = Counter(column for cells in top for column, cell in enumerate(cells) if ROW_ID.fullmatch(cell))
    return max(columns, key=columns.__getitem__, default=None)


def _is_header(cells: Sequence[str]) -> bool:
    return not any(map(ROW_ID.fullmatch, cells)) and len(_HEADINGS.intersection(map(squashed, cells))) > 1


def _table(sheet: Sheet, rows: list[Row], ids: int) -> Table:
    """Sorting can take the header anywhere. If every heading is renamed, it is the row above the first id."""
    width = max(len(cells) for _, cells in rows)
    rows = padded(rows, width)
    first = next(place for place, (_, cells) in enumerate(rows) if ROW_ID.fullmatch(cells[ids]))
    above = [cells for _, cells in rows[:first] if any(cells[max(ids, 1) :])]
    headers = [cells for _, cells in rows if _is_header(cells)] or above[-1:] or [[""] * width]
    return Table(sheet, headers[0], [row for row in rows if row[1] not in headers])


class _ExportedRows:
    def __init__(self, table: Table, ids: int, context: Context) -> None:
        self.table, self.ids, self.context = table, ids, context
        self.sent = {
            row: found for row, cells in table.rows if (found := context.sent.get(cells[ids].lower()))
        }
        if not self.sent:
            raise HarnessError(
                f"{table.sheet} was exported from another run, not {context.run.paths.folder}; import it into "
                "that run. 'harness human carry' can then bring its ratings here"
            )
        self.scales = {row.task.criterion.name: row.task.criterion.scale for row in self.sent.values()}
        ignored = {at for role, name in context.column_flags if role == "ignore" for at in table.find(name)}
        self.free = [column for column in table.columns if column != ids and column not in ignored]
        items = {row.item for row in self.sent.values()}
        self.translation = self._take_text(forms.TRANSLATION, {item.text for item in items})
        originals = {forms.original(context.run, item.segment) for item in items}
        self.original = self._take_text(forms.original_heading(context.run), originals)
        self.score = self._score_column()

    def _headed(self, heading: str) -> list[int]:
        return [column for column in self.free if squashed(self.table.headings[column]) == squashed(heading)]

    def _take_text(self, heading: str, texts: Collection[str]) -> int | None:
        """The column with that heading; if it has been renamed, the one that shows these texts."""
        showing = (column for column in self.free if self.table.share(column, texts.__contains__) >= MOST)
        column = next(iter(self._headed(heading) or showing), None)
        self.free = [other for other in self.free if other != column]
        return column

    def _score_column(self) -> int | None:
        """The column that a flag or its heading names; if it has been renamed, the only one with scores."""
        table, context = self.table, self.context
        for role, heading in context.column_flags:
            if role in (*self.scales, "score") and (found := table.find(heading)):
                return found[0]
        numeric = [column for column in self.free if table.share(column, context.scores.is_score) >= MOST]
        named = [column for column in self.free if self._names_criterion(table.headings[column])]
        filled = [column for column in named if column in numeric] or [c for c in named if table.samples[c]]
        # Numbers in another column, when the one for scores is empty, may be the scores.
        candidates = filled or sorted({*named[:1], *numeric})
        if len(candidates) > 1:
            raise HarnessError(
                f"{table.sheet}: the scores could be in {table.listed(candidates, ' or ')}; "
                "say which with --column score=HEADER"
            )
        return next(iter(candidates), None)

    def _names_criterion(self, text: str) -> bool:
        label = self.context.labels.parse(text, with_systems=False)
        is_aside = label.is_comment or is_summary([label.rest])
        return squashed(text) in map(squashed, self.scales) or (
            label.criterion in self.scales and not is_aside
        )

    def read(self) -> Reading:
        table, score, comments = self.table, self.score, self._headed(forms.COMMENT)
        unread = [column for column in self.free if column != score and table.samples[column]]
        understood = {
            "layout": "exported from this run; rows found by their ids",
            "scores": "" if score is None else f"column {table.names[score]}",
            "not read": table.listed(unread),
        }
        reading = Reading(table, understood, stated_scales=self.scales)
        reading.unread, misplaced = [column for column in unread if column not in comments], []
        for row, cells in table.rows:
            if score is None or self.context.scores.is_blank(cells[score]):
                misplaced += [str(row) for column in comments if parse_number(cells[column]) is not None]
            elif self._is_remark(cells, cells[score]):
                reading.left_out[SUMMARY_ROWS] += 1
            else:
                try:
                    reading.cells.append(self._score_cell(row, cells, score))
                except UnreadableError as error:
                    reading.faults.append(Fault(row, str(error)))
        if misplaced:
            remark(
                f"{table.sheet}: there is no score but a number as the comment in row {listed(misplaced)}; "
                "if that is the score, move it and import again"
            )
        samples = {sample.export: sample for sample in (self.sent[cell.row].sample for cell in reading.cells)}
        reading.samples = tuple(samples.values())
        return reading

    def _is_remark(self, cells: list[str], score: str) -> bool:
        if ROW_ID.fullmatch(cells[self.ids]):
            return False
        if self.translation is not None and cells[self.translation]:
            return is_summary([cells[self.translation]]) and not cells[self.ids]
        return is_summary(cells) or not self.context.scores.is_whole(score)

    def _score_cell(self, row: int, cells: list[str], column: int) -> ScoreCell:
        if row not in self.sent:
            raise UnreadableError(
                f"'{cells[self.ids]}' is not an id that was exported from this run"
                if cells[self.ids]
                else "the row has a score but no id; the scores may have been pasted out of line"
            )
        _, task, item = self.sent[row]
        shown = {self.translation: item.text, self.original: forms.original(self.context.run, item.segment)}
        if any(at is not None and not is_same_text(cells[at], text) for at, text in shown.items()):
            raise UnreadableError(
                "the text does not match the one that was sent with this id; it was edited, or some columns "
                "were sorted without the others"
            )
        outputs, criterion = self.context.outputs, task.criterion.name
        systems = tuple(name for name in item.systems if outputs.digest(name, item.segment) == item.digest)
        if not systems:
            raise UnreadableError("the run's output has changed since this row was exported")
        credited = systems[:1] if item.control else systems
        return ScoreCell(
            row, column, cells[column], task.judge, criterion, item.segment, credited, True, item.control
        )

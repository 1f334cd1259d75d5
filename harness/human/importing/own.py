"""Reading the sheets that we exported, whatever the judges have done to them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name

from harness.errors import HarnessError
from harness.human.cells import is_same_text
from harness.human.exporting.forms import COMMENT, ID, REFERENCE, SOURCE, TRANSLATION, original
from harness.human.importing.context import Context
from harness.human.importing.reading import SUMMARY_ROWS, Entry, Origin, Reading, is_summary
from harness.human.importing.roles import MOST
from harness.human.importing.scores import UnreadableError
from harness.human.importing.table import Row, Table
from harness.human.importing.vocabulary import squashed
from harness.human.key import ROW_ID, Item, Key, Task

_LOOK_AT_ROWS = 200
_HEADINGS = frozenset(map(squashed, (ID, SOURCE, REFERENCE, TRANSLATION, COMMENT)))


class Sent(NamedTuple):
    key: Key
    task: Task
    item: Item


def sent_rows(keys: Sequence[Key]) -> dict[str, Sent]:
    return {
        row_id: Sent(key, task, key.items[place])
        for key in keys
        for task in key.tasks
        for row_id, place in task.rows
    }


def id_column(rows: Sequence[Row]) -> int | None:
    """Where the ids are, if this is one of our sheets."""
    columns = Counter(
        column
        for _, cells in rows[:_LOOK_AT_ROWS]
        for column, cell in enumerate(cells)
        if ROW_ID.fullmatch(cell)
    )
    return max(columns, key=columns.__getitem__, default=None)


class OwnSheet:
    def __init__(
        self, origin: Origin, rows: list[Row], ids: int, sent: Mapping[str, Sent], context: Context
    ) -> None:
        self.ids, self.context = ids, context
        self.reading = Reading(origin)
        width = max(len(cells) for _, cells in rows)
        rows = [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
        # Sorting can take the header anywhere, and pasting sheets together repeats it.
        headers = [cells for _, cells in rows if not ROW_ID.fullmatch(cells[ids]) and _is_header(cells, ids)]
        self.table = Table(
            origin, headers[0] if headers else [""] * width, [row for row in rows if row[1] not in headers]
        )
        self.sent = {
            row: sent[cells[ids].lower()] for row, cells in self.table.rows if cells[ids].lower() in sent
        }
        if not self.sent:
            raise HarnessError(
                f"{origin} was exported from another run, not {context.run.paths.folder}; import it into that run. "
                "'harness human carry' can then bring its ratings here"
            )
        self.translation = self._text_column(TRANSLATION, {row: s.item.text for row, s in self.sent.items()})
        originals = {row: original(context.run, s.item.segment) for row, s in self.sent.items()}
        self.original = self._text_column(
            SOURCE if context.has_source else REFERENCE, originals, self.translation
        )
        self.reading.exported = {s.task.criterion.name: s.task.criterion for s in self.sent.values()}
        self.scores = {name: self._score_column(name) for name in self.reading.exported}

    def _text_column(self, heading: str, texts: Mapping[int, str], taken: int | None = None) -> int | None:
        """The column with that heading; if it has been renamed, the one that shows these texts."""
        if headed := [
            column for column, text in enumerate(self.table.headings) if squashed(text) == squashed(heading)
        ]:
            return headed[0]
        known = set(texts.values())
        shares = {
            column: self.table.share(column, known.__contains__)
            for column in range(len(self.table.headings))
            if column != taken
        }
        best = max(shares, key=shares.__getitem__)
        return best if shares[best] >= MOST else None

    def _score_column(self, criterion: str) -> int | None:
        table, context = self.table, self.context
        for role, heading in context.columns:
            if role in (criterion, "score") and (found := table.find(heading)):
                context.found_columns.add((role, heading))
                return found[0]
        others = [
            c for c in range(len(table.headings)) if c not in (self.ids, self.translation, self.original)
        ]
        headings = {
            column: context.headings.read(table.headings[column], with_systems=False) for column in others
        }
        named = [
            c
            for c, h in headings.items()
            if squashed(h.text) == squashed(criterion) or (h.criterion == criterion and not h.is_aside)
        ]
        numeric = [
            c for c in others if table.share(c, lambda cell: context.scores.number(cell) is not None) >= MOST
        ]
        filled = [column for column in named if column in numeric] or [
            column for column in named if table.sample(column)
        ]
        if named and not filled and numeric:
            self.reading.warnings.append(
                f"{table.origin}: {table.name(named[0])} is empty, but {table.name(numeric[0])} holds numbers; "
                f"if they are the scores, add --column {criterion}={xl_col_to_name(numeric[0])}"
            )
        candidates = filled or named[:1] or [c for c in numeric if not headings[c].is_aside]
        if len(candidates) > 1 or (
            not named and (len(self.reading.exported) > 1 or len(candidates) < len(numeric[:1]))
        ):
            raise HarnessError(
                f"{table.origin}: the {criterion} scores could be in {' or '.join(map(table.name, candidates or numeric))}; "
                f"say which with --column {criterion}=HEADER"
            )
        return candidates[0] if candidates else None

    def read(self) -> Reading:
        reading, table = self.reading, self.table
        columns = {name: column for name, column in self.scores.items() if column is not None}
        for row, cells in table.rows:
            sent = self.sent.get(row)
            filled = [
                column for column in columns.values() if not self.context.scores.is_blank(cells[column])
            ]
            try:
                if sent and filled:
                    reading.entries.append(self._entry(row, cells, sent, filled))
                elif filled and self._is_remark(cells, filled):
                    reading.left_out[SUMMARY_ROWS] += 1
                elif filled:
                    raise UnreadableError(self._id_fault(cells[self.ids]))
            except UnreadableError as error:
                reading.reject(row, str(error))
        samples = {
            self.sent[entry.row].key.sample.export: self.sent[entry.row].key.sample
            for entry in reading.entries
        }
        reading.samples = list(samples.values())
        reading.understood = {
            "layout": "exported from this run; rows found by their ids",
            "scores": "; ".join(
                f"{table.name(column)} = criterion {name}" for name, column in columns.items()
            ),
        }
        return reading

    def _entry(self, row: int, cells: list[str], sent: Sent, filled: list[int]) -> Entry:
        item, criterion = sent.item, sent.task.criterion.name
        shown = ((self.translation, item.text), (self.original, original(self.context.run, item.segment)))
        if any(column is not None and not is_same_text(cells[column], text) for column, text in shown):
            raise UnreadableError(
                "the text is not the one that was sent with this id; it was edited, or some columns were sorted "
                "without the others"
            )
        systems = tuple(
            s for s in item.systems if self.context.outputs.digest(s, item.segment) == item.digest
        )
        if not systems:
            raise UnreadableError("the run's output has changed since this row was exported")
        if (column := self.scores[criterion]) not in filled or column is None:
            raise UnreadableError(f"this row was sent for {criterion}, but its score is in another column")
        judge = self.context.request.judge.strip() or sent.task.judge
        systems = systems[:1] if item.control else systems
        return Entry(
            row,
            self.table.name(column),
            cells[column],
            judge,
            criterion,
            item.segment,
            systems,
            True,
            item.control,
        )

    def _is_remark(self, cells: list[str], filled: list[int]) -> bool:
        if ROW_ID.fullmatch(cells[self.ids]):
            return False
        scores = [self.context.scores.number(cells[column]) for column in filled]
        has_text = self.translation is not None and cells[self.translation]
        return is_summary(cells) or (not has_text and all(score is None or score % 1 for score in scores))

    @staticmethod
    def _id_fault(cell: str) -> str:
        if not cell:
            return "the row has a score but no id; the scores may have been pasted out of line"
        return f"'{cell}' is not an id that was exported from this run"


def _is_header(cells: Sequence[str], ids: int) -> bool:
    known = _HEADINGS.intersection(map(squashed, cells))
    return squashed(cells[ids]) == squashed(ID) or len(known) > 1

"""Reading the sheets that we exported, whatever the judges have done to them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from harness.errors import HarnessError
from harness.human.cells import is_same_text
from harness.human.exporting.forms import COMMENT, ID, REFERENCE, SOURCE, TRANSLATION, original
from harness.human.importing.context import Context
from harness.human.importing.reading import SUMMARY_ROWS, Entry, Origin, Reading, is_summary
from harness.human.importing.scores import UnreadableError, parse_number
from harness.human.importing.table import MOST, Row, Table
from harness.human.importing.vocabulary import squashed
from harness.human.key import ROW_ID, Item, Key, Task

_LOOK_AT_ROWS = 200
_HEADINGS = frozenset(map(squashed, (ID, SOURCE, REFERENCE, TRANSLATION, COMMENT)))


class Sent(NamedTuple):
    key: Key
    task: Task
    item: Item


def sent_rows(keys: Sequence[Key]) -> dict[str, Sent]:
    tasks = [(key, task) for key in keys for task in key.tasks]
    return {row_id: Sent(key, task, key.items[place]) for key, task in tasks for row_id, place in task.rows}


def id_column(rows: Sequence[Row]) -> int | None:
    """Where the ids are, if this is one of our sheets."""
    top = (cells for _, cells in rows[:_LOOK_AT_ROWS])
    columns = Counter(column for cells in top for column, cell in enumerate(cells) if ROW_ID.fullmatch(cell))
    return max(columns, key=columns.__getitem__, default=None)


def _is_header(cells: Sequence[str]) -> bool:
    return not any(map(ROW_ID.fullmatch, cells)) and len(_HEADINGS.intersection(map(squashed, cells))) > 1


def stacked_sheets(rows: list[Row]) -> list[list[Row]]:
    """Our sheets, if several have been pasted one under another."""
    headers = [place for place, (_, cells) in enumerate(rows) if _is_header(cells)]
    starts = [place for above, place in pairwise(headers) if rows[place][1] != rows[above][1]]
    return [rows[start:end] for start, end in pairwise([0, *starts, len(rows)])]


def _own_table(origin: Origin, rows: list[Row], ids: int) -> Table:
    """Sorting can take the header anywhere. If every heading is renamed, it is the row above the first id."""
    has_id = [len(cells) > ids and bool(ROW_ID.fullmatch(cells[ids])) for _, cells in rows]
    others = [cells for (_, cells), found in zip(rows, has_id, strict=True) if not found]
    headers = list(filter(_is_header, others))
    headers = headers or [cells for cells in others[: has_id.index(True)] if len(cells) > max(ids, 1)][-1:]
    padding = [""] * max(len(cells) for _, cells in rows)
    headings = (headers[0] + padding)[: len(padding)] if headers else padding
    return Table(origin, headings, [(number, cells) for number, cells in rows if cells not in headers])


class OwnSheet:
    def __init__(self, origin: Origin, rows: list[Row], ids: int, sent: Mapping[str, Sent], context: Context):
        self.ids, self.context = ids, context
        self.table = _own_table(origin, rows, ids)
        self.sent = {row: found for row, cells in self.table.rows if (found := sent.get(cells[ids].lower()))}
        if not self.sent:
            raise HarnessError(
                f"{origin} was exported from another run, not {context.run.paths.folder}; import it into "
                "that run. 'harness human carry' can then bring its ratings here"
            )
        criteria = {sent.task.criterion.name: sent.task.criterion for sent in self.sent.values()}
        self.reading = Reading(origin, exported=criteria)
        self.free = [column for column in self.table.columns if column != ids]
        items = {sent.item for sent in self.sent.values()}
        self.translation = self._take_text(TRANSLATION, (item.text for item in items))
        originals = (original(context.run, item.segment) for item in items)
        self.original = self._take_text(SOURCE if context.has_source else REFERENCE, originals)
        self.scores = {name: column for name in criteria if (column := self._score_column(name)) is not None}

    def _take_text(self, heading: str, texts: Iterable[str]) -> int | None:
        """The column with that heading; if it has been renamed, the one that shows these texts."""
        known = set(texts)
        headed = [
            column for column in self.free if squashed(self.table.headings[column]) == squashed(heading)
        ]
        showing = [column for column in self.free if self.table.share(column, known.__contains__) >= MOST]
        for column in headed or showing:
            self.free.remove(column)
            return column
        return None

    def _score_column(self, criterion: str) -> int | None:
        """The column that a flag or its heading names; if it has been renamed, the only one with scores."""
        table, context = self.table, self.context
        for role, heading in context.columns:
            if role in (criterion, "score") and (found := table.find(heading)):
                return found[0]
        numeric = [column for column in self.free if table.share(column, context.scores.is_score) >= MOST]
        named = [column for column in self.free if self._names(table.headings[column], criterion)]
        filled = [column for column in named if column in numeric] or list(filter(table.sample, named))
        candidates = filled or named[:1] or numeric
        if len(candidates) > 1 or (numeric and not named and len(self.reading.exported) > 1):
            raise HarnessError(
                f"{table.origin}: the {criterion} scores could be in {' or '.join(map(table.name, candidates))}; "
                f"say which with --column {criterion}=HEADER"
            )
        if named and numeric and not filled:
            self.reading.warnings.append(
                f"{table.origin}: {table.name(named[0])} is empty, but {table.name(numeric[0])} holds numbers; "
                f"if they are the scores, add --column {criterion}=HEADER"
            )
        return candidates[0] if candidates else None

    def _names(self, text: str, criterion: str) -> bool:
        heading = self.context.headings.read(text, with_systems=False)
        return squashed(text) == squashed(criterion) or (
            heading.criterion == criterion and not heading.is_aside
        )

    def read(self) -> Reading:
        reading = self.reading
        for row, cells in self.table.rows:
            filled = [
                column for column in self.scores.values() if not self.context.scores.is_blank(cells[column])
            ]
            if filled and self._is_remark(cells, filled):
                reading.left_out[SUMMARY_ROWS] += 1
            elif filled:
                try:
                    reading.entries.append(self._entry(row, cells, filled))
                except UnreadableError as error:
                    reading.reject(row, str(error))
        samples = (self.sent[entry.row].key.sample for entry in reading.entries)
        reading.samples = list({sample.export: sample for sample in samples}.values())
        reading.understood["layout"] = "exported from this run; rows found by their ids"
        reading.understood["scores"] = f"column {', '.join(map(self.table.name, self.scores.values()))}"
        self._describe_other_columns()
        return reading

    def _describe_other_columns(self) -> None:
        table, scores = self.table, self.scores.values()
        unused = [column for column in self.free if column not in scores and table.sample(column)]
        if unused:
            self.reading.understood["not read"] = ", ".join(map(table.name, unused))
        comments = [column for column in unused if table.headings[column] == COMMENT]
        if comments and self.reading.entries:
            self.reading.warnings += [
                f"{table.origin}, row {row} has no score, but its comment is {cells[comments[0]]}; if that is "
                "the score, move it and import again"
                for row, cells in table.rows
                if parse_number(cells[comments[0]]) is not None and not any(cells[score] for score in scores)
            ]

    def _is_remark(self, cells: list[str], filled: list[int]) -> bool:
        if ROW_ID.fullmatch(cells[self.ids]):
            return False
        if self.translation is not None and cells[self.translation]:
            return is_summary([cells[self.translation]]) and not cells[self.ids]
        return is_summary(cells) or not any(self.context.scores.is_whole(cells[column]) for column in filled)

    def _entry(self, row: int, cells: list[str], filled: list[int]) -> Entry:
        if row not in self.sent:
            raise UnreadableError(
                f"'{cells[self.ids]}' is not an id that was exported from this run"
                if cells[self.ids]
                else "the row has a score but no id; the scores may have been pasted out of line"
            )
        _, task, item = self.sent[row]
        shown = {self.translation: item.text, self.original: original(self.context.run, item.segment)}
        if any(
            column is not None and not is_same_text(cells[column], text) for column, text in shown.items()
        ):
            raise UnreadableError(
                "the text does not match the one that was sent with this id; it was edited, or some columns "
                "were sorted without the others"
            )
        outputs, criterion = self.context.outputs, task.criterion.name
        systems = tuple(
            system for system in item.systems if outputs.digest(system, item.segment) == item.digest
        )
        if not systems:
            raise UnreadableError("the run's output has changed since this row was exported")
        if (column := self.scores.get(criterion, -1)) not in filled:
            raise UnreadableError(f"this row was sent for {criterion}, but its score is in another column")
        judge = self.context.request.judge.strip() or task.judge
        credited = systems[:1] if item.control else systems
        name = self.table.name(column)
        return Entry(row, name, cells[column], judge, criterion, item.segment, credited, True, item.control)

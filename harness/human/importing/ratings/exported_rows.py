"""The rows of a table that harness exported. Each id says what was rated, and by whom."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from harness.errors import HarnessError
from harness.human.cell_text import is_same_text
from harness.human.exporting.forms import COMMENT, TRANSLATION, original, original_heading
from harness.human.importing.context import Context
from harness.human.importing.ratings.score_cells import SUMMARY_ROWS, Fault, Reading, ScoreCell
from harness.human.importing.tables.table import MOST, Table
from harness.human.importing.words.score_parser import UnreadableError, parse_number
from harness.human.importing.words.vocabulary import is_summary, squashed
from harness.human.key import ROW_ID, SentRow
from harness.phrases import listed


class ExportedRows:
    def __init__(self, table: Table, ids: int, sent: Mapping[str, SentRow], context: Context) -> None:
        self.table, self.ids, self.context = table, ids, context
        self.sent = {row: found for row, cells in table.rows if (found := sent.get(cells[ids].lower()))}
        if not self.sent:
            raise HarnessError(
                f"{table.origin} was exported from another run, not {context.run.paths.folder}; import it into "
                "that run. 'harness human carry' can then bring its ratings here"
            )
        self.scales = {row.task.criterion.name: row.task.criterion.scale for row in self.sent.values()}
        self.free = [column for column in table.columns if column != ids]
        items = {row.item for row in self.sent.values()}
        self.translation = self._take_text(TRANSLATION, {item.text for item in items})
        originals = {original(context.run, item.segment) for item in items}
        self.original = self._take_text(original_heading(context.run), originals)
        self.scores = {
            name: column for name in self.scales if (column := self._score_column(name)) is not None
        }

    def _headed(self, heading: str) -> list[int]:
        return [column for column in self.free if squashed(self.table.headings[column]) == squashed(heading)]

    def _take_text(self, heading: str, texts: Collection[str]) -> int | None:
        """The column with that heading; if it has been renamed, the one that shows these texts."""
        showing = (column for column in self.free if self.table.share(column, texts.__contains__) >= MOST)
        column = next(iter(self._headed(heading) or showing), None)
        self.free = [other for other in self.free if other != column]
        return column

    def _score_column(self, criterion: str) -> int | None:
        """The column that a flag or its heading names; if it has been renamed, the only one with scores."""
        table, context = self.table, self.context
        for role, heading in context.column_flags:
            if role in (criterion, "score") and (found := table.find(heading)):
                return found[0]
        numeric = [column for column in self.free if table.share(column, context.scores.is_score) >= MOST]
        named = [column for column in self.free if self._names(table.headings[column], criterion)]
        filled = [column for column in named if column in numeric] or [c for c in named if table.samples[c]]
        candidates = filled or named[:1] or numeric
        if len(candidates) > 1 or (numeric and not named and len(self.scales) > 1):
            raise HarnessError(
                f"{table.origin}: the {criterion} scores could be in {table.listed(candidates, ' or ')}; "
                f"say which with --column {criterion}=HEADER"
            )
        if named and numeric and not filled:
            context.warn(
                f"{table.origin}: {table.names[named[0]]} is empty, but {table.names[numeric[0]]} holds numbers; "
                f"if they are the scores, add --column {criterion}=HEADER"
            )
        return candidates[0] if candidates else None

    def _names(self, text: str, criterion: str) -> bool:
        heading = self.context.headings.parse(text, with_systems=False)
        return squashed(text) == squashed(criterion) or (
            heading.criterion == criterion and not heading.is_aside
        )

    def read(self) -> Reading:
        table, found, faults, left_out = self.table, [], [], Counter[str]()
        for row, cells in table.rows:
            filled = [
                column for column in self.scores.values() if not self.context.scores.is_blank(cells[column])
            ]
            if filled and self._is_remark(cells, filled):
                left_out[SUMMARY_ROWS] += 1
            elif filled:
                try:
                    found.append(self._score_cell(row, cells, filled))
                except UnreadableError as error:
                    faults.append(Fault(row, str(error)))
        self._check_comments()
        samples = {sample.export: sample for sample in (self.sent[cell.row].sample for cell in found)}
        understood = {
            "layout": "exported from this run; rows found by their ids",
            "scores": f"column {table.listed(self.scores.values())}",
            "not read": table.listed(
                c for c in self.free if c not in self.scores.values() and table.samples[c]
            ),
        }
        return Reading(table, understood, found, faults, left_out, self.scales, tuple(samples.values()))

    def _check_comments(self) -> None:
        for column in set(self._headed(COMMENT)) - set(self.scores.values()):
            unrated = (row for row in self.table.rows if not any(row[1][at] for at in self.scores.values()))
            if rows := [str(row) for row, cells in unrated if parse_number(cells[column]) is not None]:
                self.context.warn(
                    f"{self.table.origin}: there is no score but a number as the comment in row {listed(rows)}; "
                    "if that is the score, move it and import again"
                )

    def _is_remark(self, cells: list[str], filled: Iterable[int]) -> bool:
        if ROW_ID.fullmatch(cells[self.ids]):
            return False
        if self.translation is not None and cells[self.translation]:
            return is_summary([cells[self.translation]]) and not cells[self.ids]
        return is_summary(cells) or not any(self.context.scores.is_whole(cells[column]) for column in filled)

    def _score_cell(self, row: int, cells: list[str], filled: Collection[int]) -> ScoreCell:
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
        systems = tuple(name for name in item.systems if outputs.digest(name, item.segment) == item.digest)
        if not systems:
            raise UnreadableError("the run's output has changed since this row was exported")
        if (column := self.scores.get(criterion, -1)) not in filled:
            raise UnreadableError(f"this row was sent for {criterion}, but its score is in another column")
        credited = systems[:1] if item.control else systems
        return ScoreCell(
            row, column, cells[column], task.judge, criterion, item.segment, credited, True, item.control
        )

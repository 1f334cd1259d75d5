"""The rows of someone else's table, once its layout is known."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from harness.human.criteria import Scale, folded_name
from harness.human.importing.columns.layout import Layout
from harness.human.importing.columns.score_columns import ScoreColumn
from harness.human.importing.columns.whole_sheet import FILE_NAME
from harness.human.importing.context import Context
from harness.human.importing.ratings.rated_output import Match, OutputFinder
from harness.human.importing.ratings.score_cells import SUMMARY_ROWS, Fault, Reading, ScoreCell
from harness.human.importing.tables.table import MOST
from harness.human.importing.words.score_parser import UnreadableError, parse_number
from harness.human.importing.words.vocabulary import SUMMARIES, is_summary, squashed

UNNAMED_CRITERION = "score"
_ENDS_IN_SCORE = re.compile(r'[,;\t]"?\d{1,3}(?:\.\d{1,9})?"?[,;\t]{0,9}$')


class _About(NamedTuple):
    """What a row's other cells say of its scores. Each is empty if the table has no such column."""

    segment: str
    source: str
    system: str
    judge: str
    criterion: str


class ForeignRows:
    def __init__(self, layout: Layout, context: Context) -> None:
        self.layout, self.table, self.roles, self.context = layout, layout.table, layout.roles, context
        self._finder = OutputFinder(layout, context)
        self._matches, self._criterion = cache(self._finder.matches), cache(self._criterion_named)
        self._is_average = cache(self._names_average)
        single = self.roles.single
        self._about = [self.roles.segment, *map(single.get, _About._fields[1:])]
        naming = (single[role] for role in ("system", "judge", "criterion") if role in single)
        self._wordy = {
            column for column in naming if self.table.share(column, context.scores.is_score) < MOST
        }
        self._common = {what: clue.name for what, clue in layout.clues.items()}
        self._cells: list[ScoreCell] = []
        self._faults: list[Fault] = []
        self._summary_rows: list[int] = []
        self._scales: dict[str, Scale] = {}
        self._turns: Counter[tuple[Match, str, str]] = Counter()

    def read(self) -> Reading:
        layout, roles, free = self.layout, self.roles, set(self.roles.free)
        for row, cells in self.table.rows:
            if filled := [c for c in layout.scores if not self.context.scores.is_blank(cells[c.index])]:
                self._read_rated(row, cells, filled)
            else:
                self._check_unrated(row, cells)
        return Reading(
            self.table,
            layout.description() | self._finder.description(),
            self._cells,
            self._faults,
            layout.left_out + Counter({SUMMARY_ROWS: len(self._summary_rows)}),
            self._scales,
            unknown_columns=[c for c in layout.unread if c in free and not roles.headings[c].is_aside],
            names_judges="judge" in roles.single or all(column.judge for column in layout.scores),
            uses_file_name=any(clue.where == FILE_NAME for clue in layout.clues.values()),
        )

    def _check_unrated(self, row: int, cells: list[str]) -> None:
        """A row whose score columns are empty may have its scores elsewhere."""
        last = max((column for column, cell in enumerate(cells) if cell), default=0)
        beyond = list(filter(None, cells[len(self.table.headings) :]))
        if last == 0 and _ENDS_IN_SCORE.search(cells[0][-40:]):
            cause = "this is the end of a row that a line break or a stray quotation mark has broken; mend it"
            self._faults.append(Fault(row, cause))
        elif last in self._wordy and parse_number(cells[last]) is not None:
            self._faults.append(
                Fault(row, "this is a number, and the row has no score; a cell is missing", last)
            )
        elif beyond and all(map(self.context.scores.is_whole, beyond)):
            self.context.warn(
                f"{self.table.origin}, row {row} has no score, but has numbers to the right of the table; if "
                "they are its scores, move them and import again"
            )

    def _read_rated(self, row: int, cells: list[str], filled: Sequence[ScoreColumn]) -> None:
        width = len(self.table.headings)
        if len(cells) > width and not self.table.origin.sheet and parse_number(cells[width]) is not None:
            # An unquoted 3,5 in a comma-separated file would otherwise be read as 3.
            cause = "the row has more cells than the header; put a cell that holds the separator in quotes"
            self._faults.append(Fault(row, cause))
            return
        about = _About(*["" if column is None else cells[column] for column in self._about])
        if self._is_average(about.judge) or self._is_average(about.criterion):
            self._summary_rows.append(row)
            return
        for column in filled:
            try:
                self._cells.append(self._score_cell(row, cells, about, column))
            except UnreadableError as error:
                if self._is_remark(row, cells, about, filled):
                    self._summary_rows.append(row)
                    return
                has_several_texts = len(self.roles.translations) > 1
                self._faults.append(Fault(row, str(error), column.translation if has_several_texts else None))

    def _score_cell(self, row: int, cells: list[str], about: _About, column: ScoreColumn) -> ScoreCell:
        text = "" if column.translation is None else cells[column.translation]
        system = column.system or self._common.get("system")
        matches = self._matches(about.segment, about.source, about.system, system, text)
        judge = column.judge or about.judge
        if not judge and "judge" in self.roles.single and not self.context.request.judge:
            raise UnreadableError("the row names no judge; fill it in, or add --judge NAME")
        criterion = self._criterion(about.criterion) or column.criterion or self._common.get("criterion")
        if not criterion and "criterion" in self.roles.single:
            raise UnreadableError("the row names no criterion; fill it in")
        criterion = criterion or UNNAMED_CRITERION
        if column.scale:
            self._scales[criterion] = column.scale
        match = matches[0] if len(matches) == 1 else self._next_of(matches, judge, criterion)
        return ScoreCell(row, column.index, cells[column.index], judge, criterion, *match)

    def _criterion_named(self, cell: str) -> str:
        heading = self.context.headings.parse(cell, with_systems=False)
        is_plain = not (heading.rest or heading.judge or heading.is_aside)
        name = heading.criterion if heading.criterion and is_plain else folded_name(cell)
        if heading.scale:
            self._scales[name] = heading.scale
        return name

    def _names_average(self, cell: str) -> bool:
        """Such as the judge `Average`, or the criterion `Total` unless `--scale` names it."""
        return squashed(cell) in SUMMARIES and folded_name(cell) not in self.context.scales

    def _next_of(self, matches: list[Match], judge: str, criterion: str) -> Match:
        """Rows for a segment that the test set repeats go to its repeats in turn."""
        key = (matches[0], judge, criterion)
        self._turns[key] += 1
        return matches[min(self._turns[key], len(matches)) - 1]

    def _is_remark(self, row: int, cells: list[str], about: _About, filled: Sequence[ScoreColumn]) -> bool:
        """Whether a row that rates no output holds a total or a note, so that no rating is lost with it."""
        if is_summary([cells[0], about.segment or about.source, about.system]):
            return True
        if about.segment or about.source or any(cells[text] for text in self.roles.translations):
            return False
        are_whole = all(self.context.scores.is_whole(cells[column.index]) for column in filled)
        return self._summary_rows[-1:] == [row - 1] or not (about.system or are_whole)

"""Reading the rows of someone else's sheet, once its layout is known."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from harness.human.criteria import folded_name
from harness.human.importing.headings import Heading
from harness.human.importing.matching import Match, Matcher
from harness.human.importing.reading import SUMMARY_ROWS, Entry, Reading, is_summary
from harness.human.importing.score_columns import ScoreColumn
from harness.human.importing.scores import UnreadableError, parse_number
from harness.human.importing.table import MOST

UNNAMED_CRITERION = "score"
_ENDS_IN_SCORE = re.compile(r'[,;\t]"?\d{1,3}(?:\.\d{1,9})?"?[,;\t]{0,9}$')


class About(NamedTuple):
    """What a row's other cells say of its scores. Each is empty if the sheet has no such column."""

    segment: str
    source: str
    system: str
    judge: str
    criterion: str


class RowReader:
    def __init__(self, matcher: Matcher, columns: Sequence[ScoreColumn], common: Heading, reading: Reading):
        """`common` holds the system and criterion of the whole sheet, if it has them."""
        self.table, self.roles, self.context = matcher.table, matcher.roles, matcher.context
        self.columns, self.common, self.reading = columns, common, reading
        self._match = cache(matcher.match)
        self._criterion = cache(self._criterion_named)
        self._names = list(map(self.table.name, self.table.columns))
        single = self.roles.single
        self._about = [single.get("id", single.get("segment")), *map(single.get, About._fields[1:])]
        named = (single[role] for role in ("system", "judge", "criterion") if role in single)
        self._wordy = {
            column for column in named if self.table.share(column, self.context.scores.is_score) < MOST
        }
        self._seen: Counter[tuple[Match, str, str]] = Counter()
        self._last_summary = -1

    def read(self, row: int, cells: list[str]) -> None:
        filled = [column for column in self.columns if not self.context.scores.is_blank(cells[column.index])]
        if fault := self._overflow(cells) if filled else self._misplaced_score(cells):
            self.reading.reject(row, fault)
            return
        beyond = list(filter(None, cells[len(self._names) :]))
        if beyond and not filled and all(map(self.context.scores.is_whole, beyond)):
            self.reading.warnings.append(
                f"{self.table.origin}, row {row} has no score, but has numbers to the right of the table; if "
                "they are its scores, move them and import again"
            )
        about = About(*["" if column is None else cells[column] for column in self._about])
        for column in filled:
            try:
                self.reading.entries.append(self._entry(row, cells, about, column))
            except UnreadableError as error:
                if self._is_remark(cells, about, filled, under_summary=row == self._last_summary + 1):
                    self._last_summary = row
                    self.reading.left_out[SUMMARY_ROWS] += 1
                    return
                is_one_of_several = len(self.roles.translations) > 1 and column.translation is not None
                self.reading.reject(row, str(error), self._names[column.translation or 0] * is_one_of_several)

    def _overflow(self, cells: list[str]) -> str | None:
        """An unquoted 3,5 in a comma-separated file would otherwise be read as 3."""
        width = len(self._names)
        if len(cells) > width and not self.table.origin.sheet and parse_number(cells[width]) is not None:
            return "the row has more cells than the header; put a cell that holds the separator in quotes"
        return None

    def _misplaced_score(self, cells: list[str]) -> str | None:
        """A row whose score columns are empty is unrated, unless it is a broken one that ends in a score."""
        last = max((column for column, cell in enumerate(cells) if cell), default=0)
        if last == 0 and _ENDS_IN_SCORE.search(cells[0][-40:]):
            return "this is the end of a row that a line break or a stray quotation mark has broken; mend it"
        if last in self._wordy and parse_number(cells[last]) is not None:
            return f"the row has a number under {self._names[last]} and no score; a cell is missing before it"
        return None

    def _entry(self, row: int, cells: list[str], about: About, column: ScoreColumn) -> Entry:
        heading, single = column.heading, self.roles.single
        text = "" if column.translation is None else cells[column.translation]
        matches = self._match(
            about.segment, about.source, about.system, heading.system or self.common.system, text
        )
        judge = heading.judge or about.judge
        if not judge and "judge" in single and not self.context.request.judge:
            raise UnreadableError("the row names no judge; fill it in, or add --judge NAME")
        criterion = self._criterion(about.criterion) or heading.criterion or self.common.criterion
        if not criterion and "criterion" in single:
            raise UnreadableError("the row names no criterion; fill it in")
        criterion = criterion or UNNAMED_CRITERION
        if heading.scale:
            self.reading.stated_scales[criterion] = heading.scale
        match = matches[0] if len(matches) == 1 else self._next_of(matches, judge, criterion)
        return Entry(row, self._names[column.index], cells[column.index], judge, criterion, *match)

    def _criterion_named(self, cell: str) -> str:
        heading = self.context.headings.read(cell, with_systems=False)
        is_plain = heading.criterion and not (heading.rest or heading.judge or heading.is_aside)
        name = (is_plain and heading.criterion) or folded_name(cell)
        if heading.scale:
            self.reading.stated_scales[name] = heading.scale
        return name

    def _next_of(self, matches: list[Match], judge: str, criterion: str) -> Match:
        """Rows for a segment that the test set repeats go to its repeats in turn."""
        key = (matches[0], judge, criterion)
        self._seen[key] += 1
        return matches[min(self._seen[key], len(matches)) - 1]

    def _is_remark(
        self, cells: list[str], about: About, filled: list[ScoreColumn], *, under_summary: bool
    ) -> bool:
        """Whether a row that rates no output holds a total or a note, so that no rating is lost with it."""
        if is_summary([cells[0], about.segment, about.system, "" if about.segment else about.source]):
            return True
        names = [
            about.segment,
            about.source,
            "" if under_summary else about.system,
            *(cells[text] for text in self.roles.translations),
        ]
        are_whole = all(self.context.scores.is_whole(cells[column.index]) for column in filled)
        return not any(names) and (under_summary or not are_whole)

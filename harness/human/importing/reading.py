"""The long form into which every table is melted: a `RatingCell` for each score, and a `RowFault` for each bad one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from harness.formats.remarks import remark
from harness.formats.tables import Row, SheetTable
from harness.human.importing.columns import SheetColumn, names
from harness.human.importing.context import Context
from harness.human.importing.labels import Clue, is_summary
from harness.human.importing.scores import UnreadableError, is_number
from harness.store.criteria import Criterion, Scale, Span
from harness.store.judgements import Control, RatingKey, Sample
from harness.text import listed

_MOST_LINES_PER_CAUSE = 10
_MOST_RANGES = 200
_ENDS_IN_SCORE = re.compile(r'[,;\t]"?\d{1,3}(?:\.\d{1,9})?"?[,;\t]{0,9}$')

type Rated = tuple[str, str, int, tuple[str, ...], bool, Control]
"""The fields of a `RatingCell` from its judge on."""


class RatingCell(NamedTuple):
    row: int
    column: SheetColumn
    text: str
    judge: str
    """Empty until `name_judges` has seen it, if the table names none."""
    criterion: str
    segment: int
    systems: tuple[str, ...]
    shared: bool
    control: Control


class Answer(NamedTuple):
    """A judgement that a strict reader has made sense of: error spans, an ESA score or a preference."""

    row: int
    key: RatingKey
    score: float = 0.0
    """That of MQM is worked out from the spans."""
    spans: tuple[Span, ...] = ()
    seconds: float | None = None
    export: str = ""
    shared: bool = False


class RowFault(NamedTuple):
    row: int
    cause: str
    column: SheetColumn | None = None
    """None if the whole row is at fault."""


class Reading:
    """Each kind of table is a subclass, which finds its columns and says in `identify` what a score rates."""

    def __init__(self, table: SheetTable, context: Context) -> None:
        self.table, self.context, self.path = table, context, table.sheet.file.path.resolve()
        self.scores: list[SheetColumn] = []
        self.keys: list[SheetColumn] = []
        """The columns that say which segment a row rates."""
        self.named: dict[str, SheetColumn] = {}
        """Those that name its system, judge and criterion."""
        self.unread: list[SheetColumn] = []
        self.clues: dict[str, Clue] = {}
        self.stated_scales: dict[str, Scale] = {}
        self.understood: dict[str, str] = {}
        """How each thing was found, for the user to check."""
        self.samples: tuple[Sample, ...] = ()
        """Of the exports that its ratings come from."""
        self.cells: list[RatingCell] = []
        self.answers: list[Answer] = []
        self.comments: dict[int, str] = {}
        """By row. Each is stored with the ratings that its row gives."""
        self.declared: dict[str, Criterion] = {}
        """The criteria of the answers."""
        self.faults: list[RowFault] = []
        self.left_out = Counter[str]()

    @property
    def criteria(self) -> list[str]:
        return list(dict.fromkeys(cell.criterion for cell in self.cells))

    @property
    def judges(self) -> set[str]:
        return {cell.judge for cell in self.cells} | {answer.key.judge for answer in self.answers}

    @property
    def omissions(self) -> str:
        unread = names(column for column in self.unread if not column.is_comment)
        counts = (f"{what}: {count:,}" for what, count in self.left_out.items())
        return "; ".join([f"column {unread}", *counts] if unread else counts)

    def read(self, others: Sequence[Reading]) -> None:
        """Fill `cells` or `answers`, and `faults`. `others` are all the tables of the import."""

    def identify(self, cells: list[str], column: SheetColumn) -> Rated | None:
        """None if the score is an average of others."""
        raise NotImplementedError

    def melt(self, rows: Iterable[Row]) -> None:
        has_several_texts = len({column.translation for column in self.scores} - {None}) > 1
        last_total, is_blank = -1, self.context.scores.is_blank
        for row, cells in rows:
            filled = [column for column in self.scores if not is_blank(cells[column.index])]
            if damage := self._damage(row, cells, is_rated=bool(filled)):
                self.faults.append(damage)
                continue
            for column in filled:
                try:
                    if rated := self.identify(cells, column):
                        self.cells.append(RatingCell(row, column, cells[column.index], *rated))
                        continue
                except UnreadableError as error:
                    if not self._is_total(cells, filled, follows_total=row == last_total + 1):
                        place = column.translation if has_several_texts else None
                        self.faults.append(RowFault(row, str(error), place))
                        continue
                self.left_out["rows of totals or remarks"] += 1
                last_total = row
                break
        width, comments = len(self.table.headings), [c.index for c in self.unread if c.is_comment]
        self._remark_on_numbers("as the comment", lambda cells: [cells[at] for at in comments])
        self._remark_on_numbers("to the right of the table", lambda cells: cells[width:])

    def _remark_on_numbers(self, place: str, cells_there: Callable[[list[str]], list[str]]) -> None:
        if rows := [str(row) for row, cells in self.table.rows if any(map(is_number, cells_there(cells)))]:
            remark(
                f"{self.table.sheet}: there is a number {place} in row {listed(rows)}; if that is a score, "
                "move it and import again"
            )

    def _damage(self, row: int, cells: list[str], *, is_rated: bool) -> RowFault | None:
        """Of a row that has gained or lost a cell, so that its scores are not under their headings."""
        width = len(self.table.headings)
        if is_rated and not self.table.sheet.name and any(map(is_number, cells[width : width + 1])):
            # An unquoted 3,5 in a comma-separated file would otherwise be read as 3.
            cause = "the row has more cells than the header; put a cell that holds the separator in quotes"
            return RowFault(row, cause)
        if not is_rated and not any(cells[1:]) and _ENDS_IN_SCORE.search(cells[0][-40:]):
            cause = "this is the end of a row that a line break or a stray quotation mark has broken; mend it"
            return RowFault(row, cause)
        for column, strays in self._stray_numbers.items():
            if cells[column.index] in strays:
                return RowFault(row, "this is a number, and the row lacks a score; a cell is missing", column)
        return None

    @cached_property
    def _stray_numbers(self) -> dict[SheetColumn, set[str]]:
        """The numbers in each column of names, if only rows that lack their last score have any."""
        last = max((column.index for column in self.scores if column.sample), default=0)
        whole = [cells for _, cells in self.table.rows if cells[last]]
        worded = (c for c in self.named.values() if not any(map(is_number, {row[c.index] for row in whole})))
        return {column: set(filter(is_number, set(column.cells))) for column in worded}

    def _is_total(self, cells: list[str], filled: Sequence[SheetColumn], *, follows_total: bool) -> bool:
        """Whether a row that rates no output holds a total or a note, so that no rating is lost with it."""
        context, system = self.context, cells[self.named["system"].index] if "system" in self.named else ""
        if key := next(filter(None, (cells[column.index] for column in self.keys)), None):
            # The test set may have a segment such as `Word count`.
            return is_summary(cell for cell in (cells[0], key, system) if not context.has_text(cell))
        are_whole = all(context.scores.is_whole(cells[column.index]) for column in filled)
        return is_summary(cells) or follows_total or not (system or are_whole)


def fault_lines(readings: Sequence[Reading]) -> list[str]:
    """A line for each bad cell. Where many share a cause, one line for each table lists their rows."""
    counts = Counter(fault.cause for reading in readings for fault in set(reading.faults))
    lines = []
    for reading in readings:
        groups: dict[object, list[RowFault]] = defaultdict(list)
        for fault in sorted(reading.faults, key=lambda fault: fault.row):
            groups[fault.cause if counts[fault.cause] > _MOST_LINES_PER_CAUSE else fault].append(fault)
        lines += [_line(reading.table, faults) for faults in groups.values()]
    return lines


def _line(table: SheetTable, faults: Sequence[RowFault]) -> str:
    rows = sorted({fault.row for fault in faults})
    # Consecutive rows have the same distance from their places in the list.
    runs = [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda item: item[1] - item[0])]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES])
    if more := sum(map(len, runs[_MOST_RANGES:])):
        ranges += f" and {more:,} more"
    columns = sorted({fault.column.index for fault in faults if fault.column})
    where = f", column {table.listed(columns, ' or ')}" if columns else ""
    return f"{table.sheet}, {'rows' if len(rows) > 1 else 'row'} {ranges}{where}: {faults[0].cause}"

"""The long form into which every table is melted: a `ScoreCell` for each score, and a `Fault` for each bad one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from harness.formats.remarks import remark
from harness.formats.tables import Row, Table
from harness.human.importing.columns import Column, names
from harness.human.importing.context import Context
from harness.human.importing.labels import Clue, is_summary
from harness.human.importing.scores import UnreadableError, parse_number
from harness.phrases import listed
from harness.store.criteria import Scale
from harness.store.judgements import Control, Sample

_MOST_LINES_PER_CAUSE = 10
_MOST_RANGES = 200
_ENDS_IN_SCORE = re.compile(r'[,;\t]"?\d{1,3}(?:\.\d{1,9})?"?[,;\t]{0,9}$')

type Rated = tuple[str, str, int, tuple[str, ...], bool, Control]
"""The fields of a `ScoreCell` from its judge on."""


class ScoreCell(NamedTuple):
    row: int
    column: Column
    text: str
    judge: str
    """Empty until `name_judges` has seen it, if the table names none."""
    criterion: str
    segment: int
    systems: tuple[str, ...]
    shared: bool
    control: Control


class Fault(NamedTuple):
    row: int
    cause: str
    column: Column | None = None
    """None if the whole row is at fault."""


class Reading:
    """Each kind of table is a subclass, which finds its columns and says in `identify` what a score rates."""

    def __init__(self, table: Table, context: Context) -> None:
        self.table, self.context, self.path = table, context, table.sheet.file.path.resolve()
        self.scores: list[Column] = []
        self.keys: list[Column] = []
        """The columns that say which segment a row rates."""
        self.named: dict[str, Column] = {}
        """Those that name its system, judge and criterion."""
        self.unread: list[Column] = []
        self.clues: dict[str, Clue] = {}
        self.stated_scales: dict[str, Scale] = {}
        self.understood: dict[str, str] = {}
        """How each thing was found, for the user to check."""
        self.samples: tuple[Sample, ...] = ()
        """Of the exports that its ratings come from."""
        self.cells: list[ScoreCell] = []
        self.faults: list[Fault] = []
        self.left_out = Counter[str]()

    @property
    def criteria(self) -> list[str]:
        return list(dict.fromkeys(cell.criterion for cell in self.cells))

    @property
    def omissions(self) -> str:
        unread = names(column for column in self.unread if not column.is_comment)
        counts = (f"{what}: {count:,}" for what, count in self.left_out.items())
        return "; ".join([f"column {unread}", *counts] if unread else counts)

    def read(self, others: Sequence[Reading]) -> None:
        """Fill `cells` and `faults`. `others` are all the tables of the import."""

    def identify(self, cells: list[str], column: Column) -> Rated | None:
        """None if the score is an average of others."""
        raise NotImplementedError

    def melt(self, rows: Iterable[Row]) -> None:
        width, is_blank = len(self.table.headings), self.context.scores.is_blank
        has_several_texts = len({column.translation for column in self.scores} - {None}) > 1
        last_total, unrated = -1, []
        for row, cells in rows:
            if not (filled := [column for column in self.scores if not is_blank(cells[column.index])]):
                unrated.append((row, cells))
            elif len(cells) > width and not self.table.sheet.name and parse_number(cells[width]) is not None:
                # An unquoted 3,5 in a comma-separated file would otherwise be read as 3.
                cause = (
                    "the row has more cells than the header; put a cell that holds the separator in quotes"
                )
                self.faults.append(Fault(row, cause))
                continue
            for column in filled:
                try:
                    if rated := self.identify(cells, column):
                        self.cells.append(ScoreCell(row, column, cells[column.index], *rated))
                        continue
                except UnreadableError as error:
                    if not self._is_total(cells, filled, follows_total=row == last_total + 1):
                        place = column.translation if has_several_texts else None
                        self.faults.append(Fault(row, str(error), place))
                        continue
                self.left_out["rows of totals or remarks"] += 1
                last_total = row
                break
        self._look_for_scores(unrated)

    def _is_total(self, cells: list[str], filled: Sequence[Column], *, follows_total: bool) -> bool:
        """Whether a row that rates no output holds a total or a note, so that no rating is lost with it."""
        context, system = self.context, cells[self.named["system"].index] if "system" in self.named else ""
        if key := next(filter(None, (cells[column.index] for column in self.keys)), None):
            # The test set may have a segment such as `Word count`.
            labels = (
                c for c in (cells[0], key, system) if not context.with_source(c) + context.with_output(c)
            )
            return is_summary(labels)
        are_whole = all(context.scores.is_whole(cells[column.index]) for column in filled)
        return is_summary(cells) or follows_total or not (system or are_whole)

    def _look_for_scores(self, unrated: Sequence[Row]) -> None:
        """A row whose score columns are empty may have its scores elsewhere."""
        sheet, comments, commented = self.table.sheet, [c for c in self.unread if c.is_comment], []
        worded = {c.index: c for c in self.named.values() if c.sample and parse_number(c.sample[0]) is None}
        for row, cells in unrated:
            last = max((index for index, cell in enumerate(cells) if cell), default=0)
            beyond = list(filter(None, cells[len(self.table.headings) :]))
            if last == 0 and _ENDS_IN_SCORE.search(cells[0][-40:]):
                cause = "this is the end of a row that a line break or a stray quotation mark has broken"
                self.faults.append(Fault(row, f"{cause}; mend it"))
            elif last in worded and parse_number(cells[last]) is not None:
                cause = "this is a number, and the row has no score; a cell is missing"
                self.faults.append(Fault(row, cause, worded[last]))
            elif beyond and all(map(self.context.scores.is_whole, beyond)):
                remark(
                    f"{sheet}, row {row} has no score, but has numbers to the right of the table; if they are "
                    "its scores, move them and import again"
                )
            elif any(parse_number(cells[column.index]) is not None for column in comments):
                commented.append(str(row))
        if commented:
            remark(
                f"{sheet}: there is no score but a number as the comment in row {listed(commented)}; "
                "if that is the score, move it and import again"
            )


def fault_lines(readings: Sequence[Reading]) -> list[str]:
    """A line for each bad cell. Where many share a cause, one line for each table lists their rows."""
    counts = Counter(fault.cause for reading in readings for fault in set(reading.faults))
    lines = []
    for reading in readings:
        groups: dict[object, list[Fault]] = defaultdict(list)
        for fault in sorted(reading.faults, key=lambda fault: fault.row):
            groups[fault.cause if counts[fault.cause] > _MOST_LINES_PER_CAUSE else fault].append(fault)
        lines += [_line(reading.table, faults) for faults in groups.values()]
    return lines


def _line(table: Table, faults: Sequence[Fault]) -> str:
    rows = sorted({fault.row for fault in faults})
    # Consecutive rows have the same distance from their places in the list.
    runs = [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda item: item[1] - item[0])]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MOST_RANGES])
    if more := sum(map(len, runs[_MOST_RANGES:])):
        ranges += f" and {more:,} more"
    columns = sorted({fault.column.index for fault in faults if fault.column})
    where = f", column {table.listed(columns, ' or ')}" if columns else ""
    return f"{table.sheet}, {'rows' if len(rows) > 1 else 'row'} {ranges}{where}: {faults[0].cause}"

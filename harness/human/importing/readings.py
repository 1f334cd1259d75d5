"""What every reader makes of a table: its score cells, and its faults."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from harness.errors import HarnessError
from harness.formats.tables import Table
from harness.store.criteria import Scale
from harness.store.judgements import Control, Sample

MOST = 0.5
NEARLY_ALL = 0.9
"""Shares of a column's filled cells."""
TITLE, SHEET_NAME, FILE_NAME = "the title", "the sheet's name", "the file's name"
SUMMARY_ROWS = "rows of totals or remarks"
EDITED = "for this segment; it was edited, or the sheet is for another run"
_MOST_LINES_PER_CAUSE = 10
_MOST_RANGES = 200


class Clue(NamedTuple):
    """The system, criterion or judge of a whole table, and where it was found."""

    name: str
    where: str

    def __str__(self) -> str:
        return f"{self.name} ({self.where})"


class ScoreCell(NamedTuple):
    """A filled score cell, and what it rates."""

    row: int
    column: int
    text: str
    judge: str
    """Empty until `name_judges` has seen it, if the table names none."""
    criterion: str
    segment: int
    systems: tuple[str, ...]
    shared: bool
    control: Control = ""


class Fault(NamedTuple):
    row: int
    cause: str
    column: int | None = None
    """None if the whole row is at fault."""


@dataclass(eq=False)
class Reading:
    table: Table
    understood: dict[str, str] = field(default_factory=dict)
    """How each thing was found, for the user to check."""
    cells: list[ScoreCell] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    stated_scales: dict[str, Scale] = field(default_factory=dict)
    samples: tuple[Sample, ...] = ()
    """Of the exports that its ratings come from."""
    unread: list[int] = field(default_factory=list)
    """Filled columns, other than comments, that play no part."""
    clues: dict[str, Clue] = field(default_factory=dict)

    @cached_property
    def path(self) -> Path:
        return self.table.sheet.file.path.resolve()

    @property
    def criteria(self) -> list[str]:
        return list(dict.fromkeys(cell.criterion for cell in self.cells))

    @property
    def omissions(self) -> str:
        columns = [f"column {self.table.listed(self.unread)}"] if self.unread else []
        return "; ".join([*columns, *(f"{what}: {count:,}" for what, count in self.left_out.items())])

    @cached_property
    def _rows(self) -> dict[int, list[str]]:
        return dict(self.table.rows)

    def differences(self, row: int, other: int) -> list[int]:
        """The unread columns that may tell two rows apart."""
        return [column for column in self.unread if self._rows[row][column] != self._rows[other][column]]


def error_rows(table: Table) -> HarnessError:
    return HarnessError(
        f"{table.sheet} has a row for each error, as MQM does, and such rows cannot be imported; give each output "
        "one row for each judge, with the sum of its penalties, and add --lower-is-better CRITERION. If the rows "
        "are not errors, say what their category is with --column criterion=HEADER or --column ignore=HEADER"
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
    columns = sorted({fault.column for fault in faults if fault.column is not None})
    where = f", column {table.listed(columns, ' or ')}" if columns else ""
    return f"{table.sheet}, {'rows' if len(rows) > 1 else 'row'} {ranges}{where}: {faults[0].cause}"

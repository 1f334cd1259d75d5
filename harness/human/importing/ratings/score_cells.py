"""What the rows of one table gave, whoever laid it out: score cells, and faults."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from harness.human.criteria import Scale
from harness.human.importing.tables.table import Origin, Table
from harness.human.judgements import Control, Sample

SUMMARY_ROWS = "rows of totals or remarks"
_MOST_LINES_PER_CAUSE = 10
_MOST_RANGES = 200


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


@dataclass(frozen=True)
class Reading:
    table: Table
    understood: dict[str, str]
    """How each thing was found, for the user to check."""
    cells: list[ScoreCell] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    stated_scales: dict[str, Scale] = field(default_factory=dict)
    samples: tuple[Sample, ...] = ()
    """Of the exports that its ratings come from."""
    unknown_columns: Sequence[int] = ()
    """Filled ones that were not read, and might tell judges or criteria apart."""
    names_judges: bool = False
    uses_file_name: bool = False
    """For its system or criterion."""

    @property
    def origin(self) -> Origin:
        return self.table.origin

    @property
    def criteria(self) -> list[str]:
        return list(dict.fromkeys(cell.criterion for cell in self.cells))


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
    return f"{table.origin}, {'rows' if len(rows) > 1 else 'row'} {ranges}{where}: {faults[0].cause}"

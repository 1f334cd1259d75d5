"""How figures are written, in every format that shows them as text."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from harness import defaults
from harness.analysis.ranking import Standing
from harness.analysis.resampling import TIE_DECIMALS
from harness.blocks import Cell, Number, Table

MISSING = "-"
BEST = "*"
_MOST_NAMING_COLUMNS = 3


def figure(value: float, digits: int = 1) -> str:
    return f"{value:z.{digits}f}"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {figure(p, 3 if p < 0.1 else 2)}"


def metric_name(key: str) -> str:
    return defaults.METRIC_NAMES.get(key, key)


def directed(name: str, higher_is_better: bool) -> str:
    """A metric's or criterion's name, with an arrow in the direction of better."""
    return f"{metric_name(name)} {'↑' if higher_is_better else '↓'}"


def interval_text(number: Number, digits: int = 1) -> str:
    """Such as `[41.2, 44.0]`; empty for a number with no interval."""
    if number.low is None or number.high is None:
        return ""
    return f"[{figure(number.low, digits)}, {figure(number.high, digits)}]"


def rank_range(standing: Standing | None) -> str | None:
    if standing is None:
        return None
    best, worst = standing.best_rank, standing.worst_rank
    return str(best) if best == worst else f"{best}-{worst}"


def value_text(cell: Cell, digits: int = 1) -> str:
    """The cell without its interval or mark."""
    match cell:
        case None:
            return MISSING
        case Number():
            return figure(cell.value, digits)
        case float():
            return figure(cell, digits)
        case int():
            return f"{cell:,}"
    return cell


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold figures, and so are aligned to the right."""
    return [
        any(isinstance(row[place], int | float | Number) for row in table.rows)
        for place in range(len(table.columns))
    ]


def naming_columns(table: Table) -> int:
    """How many of the first columns it takes to tell the rows apart: one for a system, two for a pair."""
    counts = range(1, min(_MOST_NAMING_COLUMNS + 1, len(table.columns)))
    return next((count for count in counts if len({row[:count] for row in table.rows}) == len(table.rows)), 1)


def with_best(numbers: Sequence[Number | None], sign: int) -> list[Number | None]:
    """The numbers with the best marked, unless none is worse. `sign` is -1 where lower is better."""
    merits = [round(sign * number.value, TIE_DECIMALS) for number in numbers if number]
    if len(set(merits)) < 2:
        return list(numbers)
    top = max(merits)
    return [
        number and replace(number, best=round(sign * number.value, TIE_DECIMALS) == top) for number in numbers
    ]


def without_intervals(table: Table, keep: Collection[str] = ()) -> Table:
    """The table in less room. Columns whose heading is in `keep` stay whole."""
    whole = [column.heading in keep for column in table.columns]
    rows = tuple(
        tuple(cell if kept else without_interval(cell) for cell, kept in zip(row, whole, strict=True))
        for row in table.rows
    )
    return replace(table, rows=rows)


def without_interval(cell: Cell) -> Cell:
    return Number(cell.value, best=cell.best) if isinstance(cell, Number) else cell


def percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None

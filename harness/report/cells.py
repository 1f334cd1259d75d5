"""How figures are written, in every format that shows them as text."""

from harness.blocks import Cell, Number, Table

MISSING = "-"
BEST = "*"


def figure(value: float, digits: int = 1) -> str:
    return f"{value:z.{digits}f}"


def interval_text(number: Number, digits: int = 1) -> str:
    """Such as `[41.2, 44.0]`; empty for a number with no interval."""
    if number.low is None or number.high is None:
        return ""
    return f"[{figure(number.low, digits)}, {figure(number.high, digits)}]"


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], most: int = 6) -> str:
    """Such as `a, b and c`, or `a, b and 7 others`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

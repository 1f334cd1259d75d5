"""Tables and sections as plain text and numbers: what commands hand to a renderer of any format."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Number:
    """A figure, unrounded, with its 95% interval where it has one."""

    value: float
    low: float | None = None
    high: float | None = None
    best: bool = False


Cell = str | int | float | Number | None
"""None is a missing value. A string is always plain text, never markup."""


@dataclass(frozen=True, slots=True)
class Column:
    heading: str
    digits: int = 1
    """Decimal places to show of a float or a Number."""


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    note: str = ""


@dataclass(frozen=True, slots=True)
class Section:
    """A title over paragraphs and tables."""

    title: str
    blocks: tuple[str | Table, ...]

"""Tables and sections as plain text and numbers: what commands hand to a renderer of any format."""

from collections.abc import Iterable, Mapping, Sequence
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
class Chart:
    title: str
    x_title: str
    y_title: str
    lines: Mapping[str, Sequence[tuple[float, float]]]
    """The points of each line, under its name."""
    note: str = ""


@dataclass(frozen=True, slots=True)
class Section:
    """A title over paragraphs and tables."""

    title: str
    blocks: tuple[str | Table, ...]
    charts: tuple[Chart, ...] = ()
    """Only an experiment's page draws them."""


Columns = list[tuple[str | Column, Sequence[Cell]]]
"""A table by its columns, each a heading and its cells."""


def table_of(title: str, columns: Sequence[tuple[str | Column, Sequence[Cell]]], note: str = "") -> Table:
    """Columns with nothing in them are left out."""
    filled = [(head, cells) for head, cells in columns if any(cell not in (None, "") for cell in cells)]
    headings = tuple(Column(head) if isinstance(head, str) else head for head, _ in filled)
    return Table(title, headings, tuple(zip(*(cells for _, cells in filled), strict=True)), note)


def section_of(title: str, blocks: Iterable[str | Table]) -> Section:
    """A section of those blocks that have something to show."""
    return Section(
        title, tuple(block for block in blocks if (block.rows if isinstance(block, Table) else block))
    )

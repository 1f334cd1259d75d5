"""The headings and rows of one table, and where it was found."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name

from harness.human.importing.words.vocabulary import squashed

MOST = 0.5
NEARLY_ALL = 0.9
"""Shares of a column's filled cells."""
_SAMPLE = 200

Row = tuple[int, list[str]]
"""The number that a spreadsheet gives it, and its cells."""


class Origin(NamedTuple):
    path: Path
    sheet: str

    def __str__(self) -> str:
        return f"{self.path}, sheet {self.sheet}" if self.sheet else str(self.path)


@dataclass(frozen=True, eq=False)
class Table:
    origin: Origin
    headings: list[str]
    """Empty strings if it has no header."""
    rows: list[Row]
    """Each has at least as many cells as there are headings."""
    title: tuple[str, ...] = ()
    """The lines above the header."""
    header_row: int | None = None
    id_column: int | None = None
    """Where the ids are, in a table that harness exported."""

    @property
    def columns(self) -> range:
        return range(len(self.headings))

    @cached_property
    def names(self) -> list[str]:
        """What messages call each column: its heading, its letter, or both if the heading is repeated."""
        counts, letters = Counter(self.headings), map(xl_col_to_name, self.columns)
        return [
            f"{heading} ({letter})" if heading and counts[heading] > 1 else heading or letter
            for heading, letter in zip(self.headings, letters, strict=True)
        ]

    def listed(self, columns: Iterable[int], separator: str = ", ") -> str:
        return separator.join(self.names[column] for column in columns)

    def cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.rows]

    @cached_property
    def samples(self) -> list[list[str]]:
        """For each column, some filled cells from all parts of it."""
        filled = (list(filter(None, self.cells(column))) for column in self.columns)
        return [cells[:: len(cells) // _SAMPLE + 1] for cells in filled]

    def share(self, column: int, test: Callable[[str], object]) -> float:
        sample = self.samples[column]
        return sum(count for cell, count in Counter(sample).items() if test(cell)) / max(len(sample), 1)

    def find(self, heading: str) -> list[int]:
        """The columns that `--column` means: by heading, or else by letter or number."""
        wanted, key = heading.casefold(), squashed(heading)
        return (
            [column for column in self.columns if self.headings[column].casefold() == wanted]
            or [column for column in self.columns if key and squashed(self.headings[column]) == key]
            or [
                column
                for column in self.columns
                if wanted in (xl_col_to_name(column).lower(), str(column + 1))
            ]
        )


def padded(rows: Iterable[Row], width: int) -> list[Row]:
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]

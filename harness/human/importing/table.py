"""The headings and rows of a sheet."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from xlsxwriter.utility import xl_col_to_name

from harness.errors import HarnessError
from harness.human.importing.reading import Origin
from harness.human.importing.vocabulary import squashed

MOST_COLUMNS = 2000
MOST = 0.5
NEARLY_ALL = 0.9
"""Shares of a column's filled cells."""
_SAMPLE = 200

Row = tuple[int, list[str]]
"""The number that a spreadsheet gives it, and its cells."""


@dataclass
class Table:
    origin: Origin
    headings: list[str]
    rows: list[Row]
    title: str = ""
    header_row: int | None = None
    _samples: dict[int, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        padding = [""] * len(self.headings)
        self.headings = list(self.headings)
        self.rows = [(number, cells + padding[len(cells) :]) for number, cells in self.rows]

    @property
    def caption(self) -> str:
        """The line of the title that is nearest to the header."""
        return self.title.rpartition("\n")[2]

    @property
    def columns(self) -> range:
        return range(len(self.headings))

    def name(self, column: int) -> str:
        heading = self.headings[column]
        letter: str = xl_col_to_name(column)
        return f"{heading} ({letter})" if heading and self.headings.count(heading) > 1 else heading or letter

    def cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.rows]

    def sample(self, column: int) -> list[str]:
        """Filled cells from all parts of the column."""
        if column not in self._samples:
            filled = list(filter(None, self.cells(column)))
            self._samples[column] = filled[:: len(filled) // _SAMPLE + 1]
        return self._samples[column]

    def share(self, column: int, test: Callable[[str], object]) -> float:
        sample = self.sample(column)
        return sum(count for cell, count in Counter(sample).items() if test(cell)) / max(len(sample), 1)

    def find(self, heading: str) -> list[int]:
        """The columns that `--column` means: by heading, or else by letter or number."""
        wanted = heading.casefold()
        spellings: list[list[str]] = [
            [text.casefold() for text in self.headings],
            [wanted if squashed(text) == squashed(heading) != "" else "" for text in self.headings],
            [xl_col_to_name(column).casefold() for column in self.columns],
            [str(column + 1) for column in self.columns],
        ]
        found = ([column for column, text in enumerate(texts) if text == wanted] for texts in spellings)
        return next(filter(None, found), [])

    def add_column(self, heading: str, cells: Sequence[str]) -> None:
        for (_, row), cell in zip(self.rows, cells, strict=True):
            row.insert(len(self.headings), cell)
        self.headings.append(heading)


def filled_rows(origin: Origin, rows: Sequence[Sequence[str]]) -> list[Row]:
    """The rows that hold anything, without the empty cells at their ends."""
    filled = []
    for number, row in enumerate(rows, 1):
        cells = list(map(str.strip, row))
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MOST_COLUMNS:
            raise HarnessError(f"{origin}, row {number} has more than {MOST_COLUMNS:,} columns, the limit")
        if cells:
            filled.append((number, cells))
    return filled

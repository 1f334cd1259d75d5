"""Finding the table in a sheet: its header, under any title, and its rows."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, zip_longest

from xlsxwriter.utility import xl_col_to_name

from harness.errors import HarnessError
from harness.human.importing.appraise import appraise_headings, with_appraise_scale
from harness.human.importing.context import Context
from harness.human.importing.reading import Origin
from harness.human.importing.scores import parse_number
from harness.human.importing.vocabulary import LOOSE_ROLES, ROLES, role_of, squashed

MOST_COLUMNS = 2000
_HEADER_WITHIN = 40
"""How many filled rows may stand above the header."""
_LONGEST_HEADING = 120
_SAMPLE = 200

Row = tuple[int, list[str]]
"""The number that a spreadsheet gives it, and its cells."""


@dataclass
class Table:
    origin: Origin
    headings: list[str]
    rows: list[Row]
    """At least as wide as the headings."""
    title: str = ""
    header_row: int | None = None
    _samples: dict[int, list[str]] = field(default_factory=dict)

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
        return sum(bool(test(cell)) for cell in sample) / max(len(sample), 1)

    def find(self, heading: str) -> list[int]:
        """The columns that `--column` means: by heading, or else by letter or number."""
        wanted = heading.casefold()
        spellings: list[list[str]] = [
            [text.casefold() for text in self.headings],
            [wanted if squashed(text) == squashed(heading) != "" else "" for text in self.headings],
            [xl_col_to_name(column).casefold() for column in range(len(self.headings))],
            [str(column + 1) for column in range(len(self.headings))],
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


def find_table(origin: Origin, rows: list[Row], context: Context) -> Table:
    rows = _unwrapped(rows)
    top = [cells for _, cells in rows[:_HEADER_WITHIN]]
    place = _header_place(top, context)
    appraise = next(
        ((at, found) for at, cells in enumerate(top) if (found := appraise_headings(cells))), None
    )
    if appraise and (place is None or len(top[place]) < len(appraise[1]) - 2 or place >= appraise[0]):
        return _table(origin, appraise[1], rows[appraise[0] :])
    if place is None:
        return _table(origin, [""] * max(map(len, top)), rows)
    first, last = _header_span(top, place, context)
    headings = with_appraise_scale(top[place]) if first == last else _joined(top[first], top[last])
    repeats = top[first : last + 1]
    table = _table(origin, headings, [row for row in rows[last + 1 :] if row[1] not in repeats])
    table.title = " ".join(cell for cells in top[:first] for cell in cells)
    table.header_row = rows[last][0]
    return table


def _table(origin: Origin, headings: list[str], rows: list[Row]) -> Table:
    padding = [""] * len(headings)
    return Table(origin, list(headings), [(number, cells + padding[len(cells) :]) for number, cells in rows])


def _unwrapped(rows: list[Row]) -> list[Row]:
    """A spreadsheet that misreads a CSV file puts whole rows into single cells, and then saves them so."""
    width = next((len(cells) for _, cells in rows if len(cells) > 2), None)
    unwrapped = []
    for number, cells in rows:
        if len(cells) == 1 and (width is None or any(map(str.isdecimal, cells[0][-_LONGEST_HEADING:]))):
            splits = (next(csv.reader([" ".join(cells[0].splitlines())], delimiter=mark)) for mark in ",;\t")
            cells = next(
                ([*map(str.strip, split)] for split in splits if len(split) == (width or max(len(split), 3))),
                cells,
            )
        unwrapped.append((number, cells))
    return unwrapped


def _header_place(top: Sequence[list[str]], context: Context) -> int | None:
    """The row that is most like a header; failing that, a row of words above one that has numbers."""
    named = {squashed(heading) for _, heading in context.columns if len(heading) > 2}

    def likeness(cell: str) -> int:
        if not cell or cell.endswith(":") or len(cell) > _LONGEST_HEADING:
            return 0
        if role_of(cell, ROLES) or role_of(cell, LOOSE_ROLES) or squashed(cell) in named:
            return 3
        if parse_number(cell) is not None:
            return -1
        heading = context.headings.read(cell)
        return int(heading.is_telling and len(heading.rest.split()) < 3)

    # A row of data may name a system, a judge and a criterion; but it has numbers, and names no role.
    def row_likeness(cells: list[str]) -> int:
        likenesses = [likeness(cell) for cell in cells]
        return (
            0 if sum(map(bool, cells)) < 2 or (-1 in likenesses and 3 not in likenesses) else sum(likenesses)
        )

    scores = [row_likeness(cells) for cells in top]
    width = sorted(map(len, top))[len(top) // 2]
    wide = [place for place, cells in enumerate(top) if len(cells) * 2 > width and sum(map(bool, cells)) > 1]
    first_wide = next((place for place in wide if len(top[place]) >= width), None)
    best = max(wide, key=scores.__getitem__, default=None)
    if best is not None and scores[best] >= 3:
        return best
    return first_wide if first_wide is not None and _is_words(top[first_wide]) else None


def _is_words(cells: Sequence[str]) -> bool:
    return all(parse_number(cell) is None and len(cell) <= _LONGEST_HEADING for cell in cells)


def _header_span(top: Sequence[list[str]], place: int, context: Context) -> tuple[int, int]:
    """A header has two rows where one spans groups of columns, such as a system over its criteria."""
    for upper, lower in ((place, place + 1), (place - 1, place)):
        if upper < 0 or lower >= len(top) or not _is_words(top[lower]) or not any(top[upper][1:]):
            continue
        groups = [cell for cell in top[upper][1:] if cell]
        under = [
            cell
            for above, cell in zip_longest(top[upper], top[lower], fillvalue="")
            if cell and cell != above
        ]
        spans = any(
            cell and (not above or top[upper].count(above) > 1)
            for above, cell in list(zip_longest(top[upper], top[lower], fillvalue=""))[
                top[upper].index(groups[0]) :
            ]
        )
        if upper == place:
            # The row below is data unless it leaves the heading of the first column to stand alone.
            is_header = top[lower][0] in ("", top[upper][0]) and not any(map(context.scores.number, under))
        else:
            names = (context.headings.read(cell) for cell in groups)
            is_header = len(set(under)) < len(under) or (
                not top[upper][0] and all(name.is_telling and not name.rest for name in names)
            )
        if spans and is_header:
            return upper, lower
    return place, place


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    spread = accumulate((above for above, _ in pairs), lambda previous, above: above or previous)
    return [
        above
        if not below
        else below
        if below == group or role_of(below, ROLES) in ("segment", "source")
        else f"{group} {below}".strip()
        for group, (above, below) in zip(spread, pairs, strict=True)
    ]

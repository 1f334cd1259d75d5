"""Paragraphs and tables on a terminal or down a pipe. A wide table continues below, and is never cut."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from harness.blocks import Cell, Number, Section, Table
from harness.report.cells import BEST, interval_text, naming_columns, numeric_columns, value_text
from harness.text import printable

_GAP = 2
_MOST_HEADING_LINES = 3
_SIGN_SPACE = re.compile(r" (?=[%↑↓](?: |$))|(?<=[<>=]) ")
"""A sign stays on the line of the word that it belongs to."""
_FEW_COLUMNS = 4
"""So many stay together, if they fit, when a table is continued."""
_NARROWEST_TEXT = 16
"""Columns of text are wrapped to fit, but to no fewer characters than this."""


def plain(text: str, style: str = "") -> Text:
    """Users' text, which can neither be markup nor steer the terminal."""
    return Text(printable(text).replace("\t", " "), style)


def print_blocks(console: Console, blocks: Iterable[str | Table | Section]) -> int:
    """Print the blocks with an empty line around each table and section, and say how many lines that took."""
    lines: list[Text] = []
    after_table = False
    for block in blocks:
        if lines and (after_table or not isinstance(block, str)):
            lines.append(Text())
        lines += _block_lines(console, block)
        after_table = not isinstance(block, str)
    print_lines(console, lines)
    return len(lines)


def print_lines(console: Console, lines: Sequence[Text]) -> None:
    for line in lines:
        line.rstrip()
    if lines:
        console.print(Text("\n").join(lines), soft_wrap=True)


def wrapped(console: Console, text: Text, width: int) -> list[Text]:
    if text.cell_len <= width and "\n" not in text.plain:
        return [text]
    lines = list(text.wrap(console, max(width, 2), overflow="fold"))
    for line in lines:
        line.rstrip()
    return lines


def _block_lines(console: Console, block: str | Table | Section) -> list[Text]:
    if isinstance(block, str):
        return wrapped(console, plain(block), console.width)
    if isinstance(block, Table):
        return list(_table_lines(console, block))
    lines = wrapped(console, plain(block.title, "bold underline"), console.width) if block.title else []
    for place, part in enumerate(block.blocks):
        if place and not (isinstance(part, str) and isinstance(block.blocks[place - 1], str)):
            lines.append(Text())
        if isinstance(part, Table):
            lines += _table_lines(console, part)
        else:
            # With no empty line between paragraphs, it is the indent that shows where each starts.
            first, *rest = wrapped(console, plain(part), console.width - _GAP)
            lines += [first, *(Text(" " * _GAP) + line for line in rest)]
    return lines


@dataclass(frozen=True)
class _DrawnColumn:
    heading: str
    cells: list[Text]
    numeric: bool
    cell_width: int
    width: int = 0
    gap: int = _GAP
    """The space after it."""


_Parts = list[list[_DrawnColumn]]


def _table_lines(console: Console, table: Table) -> Iterator[Text]:
    if table.title:
        yield from wrapped(console, plain(table.title, "bold"), console.width)
    for place, part in enumerate(_arranged(table, console.width)):
        if place:
            yield Text()
        yield from _row_lines(console, part, [plain(column.heading, "bold") for column in part], heading=True)
        rule = "-" if console.options.ascii_only else "─"
        yield Text(rule * min(_width(part), console.width), "dim")
        for row in zip(*(column.cells for column in part), strict=True):
            yield from _row_lines(console, part, row)
    if table.note:
        marked = any(isinstance(cell, Number) and cell.best for row in table.rows for cell in row)
        yield from wrapped(console, plain(f"{BEST} best. " * marked + table.note, "dim"), console.width)


def _column(table: Table, place: int, numeric: bool) -> _DrawnColumn:
    column, cells = table.columns[place], [row[place] for row in table.rows]
    numbers = [cell for cell in cells if isinstance(cell, Number)]
    marked = any(number.best for number in numbers)
    interval_width = max((len(interval_text(number, column.digits)) for number in numbers), default=0)
    texts = [_cell(cell, column.digits, marked and numeric, interval_width) for cell in cells]
    cell_width = max((_text_width(text.plain) for text in texts), default=0)
    return _DrawnColumn(plain(column.heading).plain, texts, numeric, cell_width)


def _text_width(text: str) -> int:
    return max(map(cell_len, text.split("\n")))


def _cell(cell: Cell, digits: int, marked: bool, interval_width: int) -> Text:
    """The cell, padded so that the values of a column line up whatever follows them."""
    if isinstance(cell, str):
        return plain(cell)
    best = isinstance(cell, Number) and cell.best
    text = Text()
    text.append(value_text(cell, digits) + (BEST if best else " " * marked), "bold green" if best else "")
    if interval_width:
        interval = interval_text(cell, digits) if isinstance(cell, Number) else ""
        text.append(f" {interval:>{interval_width}}", "dim")
    return text


def _width(columns: Sequence[_DrawnColumn]) -> int:
    return sum(column.width + column.gap for column in columns) - columns[-1].gap


def _arranged(table: Table, room: int) -> _Parts:
    """Headings take more lines only where that saves continuing the table, or wrapping its text."""
    columns = [_column(table, place, numeric) for place, numeric in enumerate(numeric_columns(table))]
    if not columns:
        return []
    choices = [
        _parts(
            _narrowed([_folded(column, lines, room) for column in columns], room), naming_columns(table), room
        )
        for lines in range(1, _MOST_HEADING_LINES + 1)
    ]
    # Figures under one-word headings still read well when set closer.
    close = [replace(_folded(column, 1, room), gap=1) for column in columns]
    if _width(close) <= room and all(
        column.numeric and " " not in _SIGN_SPACE.sub("", column.heading) for column in close[1:]
    ):
        choices.append([close])

    def awkwardness(parts: _Parts) -> tuple[int, int]:
        return len(parts), sum(max(0, column.cell_width - column.width) for part in parts for column in part)

    return min(choices, key=awkwardness)


def _folded(column: _DrawnColumn, lines: int, room: int) -> _DrawnColumn:
    """The column as narrow as it can be with a heading of so many lines."""
    heading = column.heading
    if "\n" not in heading:
        glued = _SIGN_SPACE.sub("\0", heading)
        folds = (
            textwrap.wrap(glued, width, break_long_words=False, break_on_hyphens=False)
            for width in count(max(column.cell_width, 1))
        )
        heading = "\n".join(next(fold for fold in folds if len(fold) <= lines)).replace("\0", " ")
    heading_width = min(_text_width(heading), max(room // 2, _NARROWEST_TEXT))
    return replace(column, heading=heading, width=max(column.cell_width, heading_width))


def _narrowed(columns: list[_DrawnColumn], room: int) -> list[_DrawnColumn]:
    """With the widest text wrapped so that the table fits; if it cannot, so that two columns do."""

    def within(limit: int) -> list[_DrawnColumn]:
        return [
            column if column.numeric else replace(column, width=min(column.width, limit))
            for column in columns
        ]

    fitting = (limit for limit in range(room, _NARROWEST_TEXT - 1, -1) if _width(within(limit)) <= room)
    return within(next(fitting, max(room // 2 - _GAP, _NARROWEST_TEXT)))


def _parts(columns: list[_DrawnColumn], naming: int, room: int) -> _Parts:
    """The columns in groups that fit, each led by those that name the rows; evenly, if that takes no more."""

    def grouped(most: int) -> _Parts:
        parts = [columns[: naming + 1]]
        for column in columns[naming + 1 :]:
            if _width([*parts[-1], column]) > room or len(parts[-1]) - naming >= most:
                parts.append(columns[:naming])
            parts[-1].append(column)
        return parts

    full = grouped(len(columns))
    return min(grouped(max(_FEW_COLUMNS, math.ceil((len(columns) - naming) / len(full)))), full, key=len)


def _row_lines(
    console: Console, columns: Sequence[_DrawnColumn], row: Sequence[Text], *, heading: bool = False
) -> Iterator[Text]:
    cells = [wrapped(console, cell, column.width) for column, cell in zip(columns, row, strict=True)]
    height = max(map(len, cells))
    # Headings sit on the rule below them; other cells start on their row's first line.
    blanks = [[Text()] * (height - len(cell)) for cell in cells]
    cells = [blank + cell if heading else cell + blank for cell, blank in zip(cells, blanks, strict=True)]
    for pieces in zip(*cells, strict=True):
        line = Text()
        for column, piece in zip(columns, pieces, strict=True):
            slack = column.width - piece.cell_len
            line.append(" " * slack * column.numeric).append_text(piece)
            line.append(" " * (column.gap + slack * (not column.numeric)))
        yield line

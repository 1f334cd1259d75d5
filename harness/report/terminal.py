"""Paragraphs and tables on a terminal or down a pipe. A wide table continues below, and is never cut."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from harness.blocks import Cell, Number, Section, Table
from harness.report.cells import BEST, interval_text, naming_columns, numeric_columns, value_text
from harness.text import printable

_GAP = 2
_SHORT_HEADING = 11
"""A heading of no more characters than this is never wrapped."""
_NARROWEST_TEXT = 16
"""Columns of text are wrapped to fit, but to no fewer characters than this."""


def plain(text: str, style: str = "") -> Text:
    """Users' text, which can neither be markup nor steer the terminal."""
    return Text(printable(text).replace("\t", " "), style)


def print_blocks(console: Console, blocks: Iterable[str | Table | Section]) -> None:
    """Print the blocks with an empty line around each table and section."""
    lines: list[Text] = []
    after_table = False
    for block in blocks:
        if lines and (after_table or not isinstance(block, str)):
            lines.append(Text())
        lines += _block_lines(console, block)
        after_table = not isinstance(block, str)
    print_lines(console, lines)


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


@dataclass
class _Column:
    cells: list[Text]
    """The heading, then a cell per row."""
    numeric: bool
    width: int


def _table_lines(console: Console, table: Table) -> Iterator[Text]:
    if table.title:
        yield from wrapped(console, plain(table.title, "bold"), console.width)
    columns = [_column(table, place, numeric) for place, numeric in enumerate(numeric_columns(table))]
    _narrow(columns, console.width)
    for place, part in enumerate(_parts(columns, naming_columns(table), console.width)):
        if place:
            yield Text()
        yield from _row_lines(console, part, 0)
        rule = "-" if console.options.ascii_only else "─"
        yield Text(rule * min(_width(part), console.width), "dim")
        for row in range(1, len(table.rows) + 1):
            yield from _row_lines(console, part, row)
    if table.note:
        yield from wrapped(console, plain(table.note, "dim"), console.width)


def _column(table: Table, place: int, numeric: bool) -> _Column:
    column, cells = table.columns[place], [row[place] for row in table.rows]
    numbers = [cell for cell in cells if isinstance(cell, Number)]
    marked = any(number.best for number in numbers)
    interval_width = max((len(interval_text(number, column.digits)) for number in numbers), default=0)
    texts = [plain(column.heading, "bold")]
    texts += [_cell(cell, column.digits, marked and numeric, interval_width) for cell in cells]
    return _Column(texts, numeric, max(cell_len(line) for text in texts for line in text.plain.split("\n")))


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


def _width(columns: Sequence[_Column]) -> int:
    return sum(column.width + _GAP for column in columns) - _GAP


def _narrow(columns: list[_Column], room: int) -> None:
    """Wrap the headings of figures, and then the widest text, until the table fits or no more can give."""
    for column in sorted(columns, key=lambda column: -column.width):
        if column.numeric and _width(columns) > room:
            heading, *cells = column.cells
            whole = [heading.plain] if column.width <= _SHORT_HEADING else heading.plain.split()
            needed = max([_SHORT_HEADING - 2, *map(cell_len, whole), *(cell.cell_len for cell in cells)])
            column.width = min(column.width, needed, max(room // 2, _NARROWEST_TEXT))
    texts = [column for column in columns if not column.numeric]
    fixed = _width(columns) - sum(max(0, column.width - _NARROWEST_TEXT) for column in texts)
    if fixed > room:
        for column in texts:
            column.width = min(column.width, max(room // 2 - _GAP, _NARROWEST_TEXT))
        return
    while _width(columns) > room:
        max(texts, key=lambda column: column.width).width -= 1


def _parts(columns: list[_Column], naming: int, room: int) -> list[list[_Column]]:
    """The columns in groups that fit, each led by those that name the rows."""
    parts = [columns[: naming + 1]]
    for column in columns[naming + 1 :]:
        if _width([*parts[-1], column]) > room:
            parts.append(columns[:naming])
        parts[-1].append(column)
    return parts


def _row_lines(console: Console, columns: Sequence[_Column], row: int) -> Iterator[Text]:
    cells = [wrapped(console, column.cells[row], column.width) for column in columns]
    height = max(map(len, cells))
    # Headings sit on the rule below them; other cells start on their row's first line.
    blanks = [[Text()] * (height - len(cell)) for cell in cells]
    cells = [cell + blank if row else blank + cell for cell, blank in zip(cells, blanks, strict=True)]
    for pieces in zip(*cells, strict=True):
        line = Text()
        for column, piece in zip(columns, pieces, strict=True):
            slack = column.width - piece.cell_len
            line.append(" " * slack * column.numeric).append_text(piece)
            line.append(" " * (_GAP + slack * (not column.numeric)))
        yield line

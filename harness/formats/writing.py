"""Pairs as the bytes of files. Whatever is written reads back as the same pairs, with all that they know."""

import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice, zip_longest
from json.encoder import encode_basestring
from operator import attrgetter
from pathlib import Path

lazy from xlsxwriter import Workbook

from harness.errors import HarnessError
from harness.formats import catalogues, tmx, xliff
from harness.formats.cell_text import FORMULA, as_workbook_text
from harness.formats.cleaning import as_markup
from harness.formats.delimited import is_quoted
from harness.formats.files import InputFile
from harness.formats.inline_codes import as_written
from harness.formats.units import LABELS
from harness.records import Languages, Pair

Writer = Callable[[Sequence[Pair], Languages], Iterable[bytes]]
Columns = list[list[str]]

_GZIP_FRAMING = 16 + zlib.MAX_WBITS
_LINES_AT_ONCE = 1000
_EDGE_SPACE = re.compile(r"\A | \Z")
_EXCEL_ROWS = 1_048_576
_EXCEL_CELL_CHARACTERS = 32_767


def writer_for(path: Path) -> Writer:
    """For the format, and any packing, that the name calls for."""
    writers = {
        ".tsv": _encoded(_tsv),
        ".csv": _encoded(_csv),
        ".xlsx": _workbook,
        ".jsonl": _encoded(_json_lines),
        ".tmx": _encoded(tmx.write),
        ".xlf": _encoded(xliff.write),
        ".xliff": _encoded(xliff.write),
        ".po": _encoded(catalogues.write),
    }
    suffix = InputFile(path).suffix
    if suffix not in writers:
        raise HarnessError(f"{path}: end the name in one of {' '.join(writers)}, and perhaps .gz or .xz")

    def write(pairs: Sequence[Pair], languages: Languages) -> Iterator[bytes]:
        if suffix in (".tmx", ".xlf", ".xliff", ".po") and any(pair.other_targets for pair in pairs):
            raise HarnessError(
                "this format would lose all but the first reference; convert to .tsv, .xlsx or .jsonl"
            )
        blocks = writers[suffix](pairs, languages)
        if path.suffix.lower() == suffix:
            yield from blocks
            return
        is_gzip = path.suffix.lower() == ".gz"
        packer = zlib.compressobj(wbits=_GZIP_FRAMING) if is_gzip else lzma.LZMACompressor(preset=3)
        yield from map(packer.compress, blocks)
        yield packer.flush()

    return write


def _encoded(lines: Callable[[Sequence[Pair], Languages], Iterator[str]]) -> Writer:
    def write(pairs: Sequence[Pair], languages: Languages) -> Iterator[bytes]:
        remaining = lines(pairs, languages)
        while block := list(islice(remaining, _LINES_AT_ONCE)):
            yield "".join(block).encode()

    return write


def _tsv(pairs: Sequence[Pair], languages: Languages) -> Iterator[str]:
    """With quotation marks as plain text, unless they would be mistaken for a spreadsheet's or are needed."""
    # A pair to a line is what programs expect of TSV, so line breaks are left to the markup.
    columns = _columns(pairs, _headings(languages), lambda written, text: text)
    quoting = "\n".join(line for line in map("\t".join, zip(*columns, strict=True)) if '"' in line)
    rows: Iterable[Iterable[str]] = zip(*columns, strict=True)
    if is_quoted(quoting) or any("\t" in whole or "\n" in whole for whole in map("".join, columns[2:])):
        rows = ([_quoted(cell) if {*'"\t\n'} & {*cell} else cell for cell in row] for row in rows)
    return ("\t".join(row) + "\n" for row in rows)


def _csv(pairs: Sequence[Pair], languages: Languages) -> Iterator[str]:
    yield "\ufeff"  # Without the byte order mark, Excel takes UTF-8 for the local code page.
    for row in zip(*_columns(pairs, _headings(languages), _trimmed), strict=True):
        # After a space a formula is text. Unlike the usual apostrophe, the space is gone when the file is read.
        yield ",".join(_quoted(f" {cell}" if FORMULA.match(cell) else cell) for cell in row) + "\n"


def _json_lines(pairs: Sequence[Pair], languages: Languages) -> Iterator[str]:
    columns = _columns(pairs, ("source", "target"), lambda written, text: written)
    keys = [f'"{column.pop(0)}": ' for column in columns]
    for row in zip(*columns, strict=True):
        line = "{" + ", ".join(map(str.__add__, keys, map(encode_basestring, row), strict=True)) + "}\n"
        # Escaped, since many readers of JSON Lines end a line at these.
        yield line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def _workbook(pairs: Sequence[Pair], languages: Languages) -> list[bytes]:
    columns = _columns(pairs, _headings(languages), _trimmed)
    longest = max(len(cell) for column in columns for cell in column)
    if len(columns[0]) > _EXCEL_ROWS or longest > _EXCEL_CELL_CHARACTERS:
        raise HarnessError(
            f"a worksheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_CELL_CHARACTERS:,} characters a cell, "
            "and this corpus needs more; convert it to .tsv"
        )
    stream = io.BytesIO()
    with Workbook(stream, {"constant_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same corpus gives the same bytes.
        sheet = book.add_worksheet("Corpus")
        sheet.set_column(0, 1, 70, book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"}))
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(zip(*columns, strict=True)):
            for place, cell in enumerate(row):
                if cell:
                    sheet.write_string(number, place, as_workbook_text(cell))
    return [stream.getvalue()]


def _columns(pairs: Sequence[Pair], headings: tuple[str, str], cell: Callable[[str, str], str]) -> Columns:
    """Each under its heading. `cell` gives what the format can hold of a text, from it as written and as clean."""
    labels = {name: list(map(attrgetter(name), pairs)) for name in LABELS}
    columns = []
    for heading, side in zip(headings, ("source", "target"), strict=True):
        texts, markups = list(map(attrgetter(side), pairs)), labels[f"{side}_markup"]
        for place, markup in enumerate(markups):
            if markup is not None:
                texts[place] = cell(as_written(markup, texts[place]), texts[place])
                markups[place] = (
                    None if as_markup(texts[place]) == markup else _EDGE_SPACE.sub("&#32;", markup)
                )
        columns.append([heading, *texts])
    further = zip_longest(*(pair.other_targets for pair in pairs), fillvalue="")
    columns += [[f"{headings[1]} {number}", *column] for number, column in enumerate(further, 2)]
    for name, values in labels.items():
        if values.count(None) < len(values):
            # `id` would be Indonesian to someone who asks for that.
            heading = "segment_id" if name == "id" else name
            columns.append([heading, *("" if value is None else str(value) for value in values)])
    return columns


def _headings(languages: Languages) -> tuple[str, str]:
    return f"source ({languages.source})", f"target ({languages.target})"


def _trimmed(written: str, text: str) -> str:
    """A cell keeps its line breaks, but spaces at its ends are taken for padding."""
    return text if "\r" in written else written.strip(" \t\n")


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'

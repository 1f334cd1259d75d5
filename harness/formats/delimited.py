"""CSV and TSV: which character parts the cells, and whether quotes are syntax or text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from harness.errors import HarnessError
from harness.formats.decoding import split_lines
from harness.formats.files import InputFile
from harness.formats.limits import MAX_FILE_BYTES

_SEPARATORS = "\t;,|"
"""In order of preference: the later a character, the likelier it is to be part of the text."""
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 200_000
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^"\n\r])"?[\t;,]*\n', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"(?<![^\t\n]")((?:[^"]++|"")*+)"(?![^\t\n])')
_NO_STRAY_QUOTE = re.compile(r'(?:[^"]++|(?<![^\t\n])"(?:[^"]++|"")*+"(?![^\t\n]))*+')
"""A spreadsheet leaves no quotation mark outside a quoted cell."""


def split_cells(text: str, where: str, usual_separator: str) -> list[list[str]]:
    """The rows of a table, empty ones included."""
    if "\r" in text and "\r" in (unquoted := "".join(text.split('"')[::2])) and "\n" not in unquoted:
        # Its rows end in CR, which `decode` has left because some cell has an LF.
        text = text.replace("\r", "\n")
    if declared := _DECLARED_SEPARATOR.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text[:_SAMPLE_CHARACTERS], usual_separator)
    if separator == "\t" and not is_quoted(text):
        return _split_plain(text, separator)
    rows: list[list[str]] = []
    try:
        rows.extend(_reader(text, separator, strict=True))
    except csv.Error:
        plain = _split_plain(text, separator)
        if _is_rectangular(plain):
            return plain
        raise HarnessError(
            f"{where}, row {len(rows) + 1}: a cell opens with a quotation mark but does not end with one; "
            "put the whole cell in quotation marks and double those inside it"
        ) from None
    return rows


def cell_spans(text: str, plain: str, file: InputFile) -> tuple[str, bool, list[list[tuple[int, int]]]]:
    """The separator, whether quotes are syntax, and where each cell is. `plain` is the text as `decode` gives it."""
    usual, declared = "," if file.suffix == ".csv" else "\t", _DECLARED_SEPARATOR.match(plain)
    separator = declared[1] if declared else _find_separator(plain[:_SAMPLE_CHARACTERS], usual)
    has_quotes = separator != "\t" or is_quoted(plain)
    end = rf"{re.escape(separator)}|\r?\n|\Z" if "\n" in text else rf"{re.escape(separator)}|\r|\Z"
    cell = re.compile(rf"(?:{has_quotes * r' *"(?:[^"]++|"")*+"|'}.*?)(?=({end}))")
    rows: list[list[tuple[int, int]]] = [[]]
    place = int(text.startswith("\ufeff"))
    while (found := cell.match(text, place)) and (place < len(text) or rows[-1]):
        rows[-1].append(found.span())
        rows += [[]] * (found[1] != separator)
        place = found.end(1)
    rows = rows[bool(declared) : -1]
    if list(map(len, rows)) != [len(row) or 1 for row in split_cells(plain, str(file), usual)]:
        raise HarnessError(
            f"{file} has quotation marks that may or may not enclose cells; save it from a spreadsheet"
        )
    return separator, has_quotes, rows


def has_columns(text: str) -> bool:
    """Excel's "Unicode text" is a table, if with some titles and empty cells. Other text has the odd tab."""
    tabbed = ["\t" in line.strip() for line in re.split("[\r\n]", text) if line.strip()]
    return sum(tabbed) > len(tabbed) / 2


def _reader(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_FILE_BYTES - 1)
    lines = io.StringIO(text.replace("\r", " "))
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def _split_plain(text: str, separator: str) -> list[list[str]]:
    return [line.split(separator) for line in split_lines(text)]


def _is_rectangular(rows: list[list[str]]) -> bool:
    widths = {len(row) for row in rows if any(row)}
    return len(widths) == 1 and widths != {1}


def _find_separator(sample: str, usual: str) -> str:
    """The one that gives the most rows the same number of cells, if it does so for half of them."""
    # Sentences do not hold tabs, so rows need not be even to show that tabs part the cells.
    lines = [line for line in sample.split("\n") if line.strip()]
    if sum("\t" in line for line in lines) * 2 >= len(lines) or (usual == "\t" and "\t" in sample):
        return "\t"
    shares = {}
    for separator in _SEPARATORS:
        rows = _split_plain(sample, separator)[:_SAMPLE_ROWS]
        with suppress(csv.Error):
            quoted = list(islice(_reader(sample, separator, strict=False), _SAMPLE_ROWS))
            shares[separator] = max(_even_share(rows), _even_share(quoted))
    best = max(shares, key=shares.__getitem__, default=usual)
    return best if shares.get(best, 0) >= 0.5 else usual


def _even_share(rows: list[list[str]]) -> float:
    widths = Counter(len(row) for row in rows if any(row))
    return max((count / widths.total() for width, count in widths.items() if width > 1), default=0.0)


def is_quoted(text: str) -> bool:
    """Whether a spreadsheet quoted this tab-separated text, so that its quotation marks are syntax."""
    if '"' not in text or not _NO_STRAY_QUOTE.fullmatch(text):
        return False
    cells: list[str] = _QUOTED_CELL.findall(text)
    if any("\t" in cell for cell in cells) and _is_rectangular(_split_plain(text, "\t")):
        return False  # Speech that opens in one cell and closes in a later one.
    if any(mark in cell for cell in cells for mark in '"\t\n'):
        return True
    # No cell needed its quotes. But some programs quote all text, and Excel quotes any that has a comma.
    rest = _QUOTED_CELL.sub("", text)
    if not any(map(str.isalpha, rest.partition("\n")[2])):
        return True
    return "," not in rest and all("," in cell or ";" in cell for cell in cells)

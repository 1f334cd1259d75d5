"""Pairs as the bytes of a file, in the format that its name calls for. Each reads back as the same pairs."""

import csv
import gzip
import io
import json
import lzma
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from html import escape
from itertools import groupby
from pathlib import Path

from harness.corpus.cell_text import FORMULA, as_workbook_text
from harness.corpus.cleaning import Part
from harness.corpus.delimited import is_quoted
from harness.corpus.files import InputFile
from harness.corpus.formats.lines import DOCUMENTS
from harness.corpus.formats.provenance import MACHINE_AUTHOR
from harness.corpus.gathering import LANGUAGES_FILE, PARTS
from harness.errors import HarnessError
from harness.records import Corpus, Languages, Pair

Writer = Callable[[Part, Languages], bytes]

_EXCEL_ROWS = 1_048_576
_EXCEL_CELL_CHARACTERS = 32_767
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'


def writer_for(path: Path) -> Writer:
    write = _WRITERS.get(InputFile(path).suffix)
    if write is None:
        raise HarnessError(f"{path}: end the name in one of {' '.join(_WRITERS)}, and perhaps .gz or .xz")
    match path.suffix.lower():
        case ".gz":
            return lambda part, languages: gzip.compress(write(part, languages), compresslevel=6, mtime=0)
        case ".xz":
            return lambda part, languages: lzma.compress(write(part, languages), preset=3)
    return write


def plain_text_files(corpus: Corpus) -> dict[str, bytes]:
    """By name, a file for each side of each part that has pairs, with a segment to a line."""
    source, target = corpus.languages.source, corpus.languages.target
    if source == target:
        source, target = "src", "tgt"
    files = {LANGUAGES_FILE: [str(corpus.languages)]}
    for part in PARTS:
        pairs: Sequence[Pair] = getattr(corpus, part)
        if pairs:
            files[f"{part}.{source}"] = [pair.source for pair in pairs]
            for number, references in enumerate(_reference_columns(pairs), 1):
                files[f"{part}.ref{number}.{target}" if number > 1 else f"{part}.{target}"] = references
        if any(pair.document for pair in pairs):
            files[f"{part}.{DOCUMENTS}"] = [pair.document or "" for pair in pairs]
    return {name: _text([[line] for line in lines]) for name, lines in files.items()}


def _reference_columns(pairs: Sequence[Pair]) -> list[list[str]]:
    count = 1 + max((len(pair.other_targets) for pair in pairs), default=0)
    return [["".join(pair.references[place : place + 1]) for pair in pairs] for place in range(count)]


def _rows(part: Part, source: str, target: str) -> list[Sequence[str]]:
    """A header with these headings for the two sides, then a row for each pair."""
    first, *others = _reference_columns(part.pairs)
    columns = [[source, *(pair.source for pair in part.pairs)], [target, *first]]
    columns += [[f"{target} {number}", *column] for number, column in enumerate(others, 2)]
    extras = {
        "document": [pair.document or "" for pair in part.pairs],
        "segment_id": [pair.id or "" for pair in part.pairs],
        "date": part.dates,
    }
    columns += [[heading, *column] for heading, column in extras.items() if any(column)]
    return list(zip(*columns, strict=True))


def _table(part: Part, languages: Languages) -> list[Sequence[str]]:
    return _rows(part, f"source ({languages.source})", f"target ({languages.target})")


def _text(rows: Sequence[Sequence[str]]) -> bytes:
    """Tab-separated with quotes as plain text, unless those would then be mistaken for a spreadsheet's."""
    text = "".join("\t".join(row) + "\n" for row in rows)
    if is_quoted(text) and (len(rows[0]) > 1 or '""' in text):
        text = _quoted(rows, "\t")
    return text.encode()


def _quoted(rows: Sequence[Sequence[str]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _tsv(part: Part, languages: Languages) -> bytes:
    return _text(_table(part, languages))


def _csv(part: Part, languages: Languages) -> bytes:
    # After a space a formula is text. Unlike the usual apostrophe, the space is gone when the file is read.
    rows = [[f" {cell}" if FORMULA.match(cell) else cell for cell in row] for row in _table(part, languages)]
    # Without the byte order mark, Excel takes UTF-8 for the local code page.
    return _quoted(rows, ",").encode("utf-8-sig")


def _xlsx(part: Part, languages: Languages) -> bytes:
    from xlsxwriter import Workbook

    rows = _table(part, languages)
    if len(rows) > _EXCEL_ROWS or any(len(cell) > _EXCEL_CELL_CHARACTERS for row in rows for cell in row):
        raise HarnessError(
            f"a worksheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_CELL_CHARACTERS:,} characters a cell, "
            "and this corpus needs more; convert it to .tsv"
        )
    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # The same corpus gives the same bytes.
        sheet = book.add_worksheet("Corpus")
        sheet.set_column(0, 1, 70, book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"}))
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                sheet.write_string(number, place, as_workbook_text(cell))
    return stream.getvalue()


def _jsonl(part: Part, languages: Languages) -> bytes:
    keys, *rows = _rows(part, "source", "target")
    records = (
        {key: cell for key, cell in zip(keys, row, strict=True) if cell or key == "target"} for row in rows
    )
    text = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    # Escaped, since many readers of JSON Lines end a line at these.
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def _tmx(part: Part, languages: Languages) -> bytes:
    def lines() -> Iterator[str]:
        yield '<tmx version="1.4">'
        yield (
            '<header creationtool="harness" creationtoolversion="1" segtype="sentence" o-tmf="harness" '
            f'adminlang="en" srclang="{languages.source}" datatype="plaintext"/>\n<body>'
        )
        for pair, date in zip(part.pairs, part.dates, strict=True):
            author = MACHINE_AUTHOR if pair in part.machine_translated else None
            yield f"<tu{_attributes(tuid=pair.id, changedate=date, changeid=author)}>"
            if pair.document:
                yield f'<prop type="x-document">{escape(pair.document)}</prop>'
            for tag, text in ((languages.source, pair.source), (languages.target, pair.target)):
                yield f'<tuv xml:lang="{tag}"><seg>{escape(text, quote=False)}</seg></tuv>'
            yield "</tu>"
        yield "</body>\n</tmx>"

    return _xml(lines())


def _xliff(part: Part, languages: Languages) -> bytes:
    def lines() -> Iterator[str]:
        yield '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        for document, pairs in groupby(enumerate(part.pairs, 1), key=lambda item: item[1].document or ""):
            yield (
                f'<file original="{escape(document)}" datatype="plaintext" '
                f'source-language="{languages.source}" target-language="{languages.target}">\n<body>'
            )
            for number, pair in pairs:
                state = ' state-qualifier="leveraged-mt"' if pair in part.machine_translated else ""
                yield f'<trans-unit id="{number}"><source>{escape(pair.source, quote=False)}</source>'
                yield f"<target{state}>{escape(pair.target, quote=False)}</target></trans-unit>"
            yield "</body>\n</file>"
        yield "</xliff>"

    return _xml(lines())


def _attributes(**values: str | None) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in values.items() if value)


def _xml(lines: Iterator[str]) -> bytes:
    text = "\n".join([_XML_DECLARATION, *lines, ""])
    if found := _NOT_IN_XML.search(text):
        around = text[max(0, found.start() - 30) : found.end()]
        raise HarnessError(f"XML cannot hold the control character in {around!r}; convert to .tsv or .jsonl")
    return text.encode()


def _po(part: Part, languages: Languages) -> bytes:
    def string(text: str) -> str:
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    entries = [
        'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
        f'"Language: {languages.target.replace("-", "_")}\\n"\n"X-Source-Language: {languages.source}\\n"\n'
    ]
    # gettext refuses a source that comes twice, unless each has a context of its own.
    entries += (
        f'msgctxt "{number}"\nmsgid {string(pair.source)}\nmsgstr {string(pair.target)}\n'
        for number, pair in enumerate(part.pairs, 1)
    )
    return "\n".join(entries).encode()


_WRITERS: dict[str, Writer] = {
    ".tsv": _tsv,
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".jsonl": _jsonl,
    ".tmx": _tmx,
    ".xlf": _xliff,
    ".xliff": _xliff,
    ".po": _po,
}

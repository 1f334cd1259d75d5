"""Pairs as the bytes of files. Whatever is written reads back as the same pairs."""

import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from harness.corpus.files import InputFile
from harness.corpus.folders import LANGUAGES_FILE, PARTS
from harness.corpus.formats.lines import DOCUMENTS
from harness.corpus.part import Part
from harness.corpus.writing import bilingual, tables
from harness.errors import HarnessError
from harness.records import Corpus, Languages, Pair

Writer = Callable[[Part, Languages], Iterable[bytes]]

_GZIP_FRAMING = 16 + zlib.MAX_WBITS
_LINES_AT_ONCE = 1000


def _text(lines: Callable[[Part, Languages], Iterator[str]]) -> Writer:
    def write(part: Part, languages: Languages) -> Iterator[bytes]:
        remaining = lines(part, languages)
        while block := "".join(islice(remaining, _LINES_AT_ONCE)):
            yield block.encode()

    return write


_WRITERS: dict[str, Writer] = {
    ".tsv": _text(tables.tsv_lines),
    ".csv": _text(tables.csv_lines),
    ".xlsx": tables.workbook,
    ".jsonl": _text(tables.json_lines),
    ".tmx": _text(bilingual.tmx_lines),
    ".xlf": _text(bilingual.xliff_lines),
    ".xliff": _text(bilingual.xliff_lines),
    ".po": _text(bilingual.po_lines),
}


def writer_for(path: Path) -> Writer:
    """For the format, and any packing, that the name calls for."""
    write = _WRITERS.get(InputFile(path).suffix)
    if write is None:
        raise HarnessError(f"{path}: end the name in one of {' '.join(_WRITERS)}, and perhaps .gz or .xz")

    def pack(part: Part, languages: Languages) -> Iterator[bytes]:
        is_gzip = path.suffix.lower() == ".gz"
        packer = zlib.compressobj(wbits=_GZIP_FRAMING) if is_gzip else lzma.LZMACompressor(preset=3)
        yield from map(packer.compress, write(part, languages))
        yield packer.flush()

    return write if path.suffix.lower() in _WRITERS else pack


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
            for number, references in enumerate(_reference_lines(pairs), 1):
                files[f"{part}.ref{number}.{target}" if number > 1 else f"{part}.{target}"] = references
        if any(pair.document for pair in pairs):
            files[f"{part}.{DOCUMENTS}"] = [pair.document or "" for pair in pairs]
    return {name: "".join(tables.tab_separated([lines])).encode() for name, lines in files.items()}


def _reference_lines(pairs: Sequence[Pair]) -> list[list[str]]:
    """A segment with fewer references than others repeats its first, as an empty line would count in TER."""
    most = max(len(pair.references) for pair in pairs)
    rows = ((*pair.references, *[pair.target] * most) for pair in pairs)
    return [list(lines) for lines in islice(zip(*rows, strict=False), most)]

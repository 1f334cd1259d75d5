"""Pairs as the bytes of files. Whatever is written reads back as the same pairs."""

import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from harness.corpus.part import Part
from harness.corpus.writing import bilingual, tables
from harness.errors import HarnessError
from harness.formats.files import InputFile
from harness.records import Languages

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

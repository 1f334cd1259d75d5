"""gettext's compiled MO files."""

import struct
from collections.abc import Iterator

from harness.corpus.formats.catalogues import Message, collect, declared_charset
from harness.corpus.translation_units import ReadOptions, Units
from harness.errors import HarnessError
from harness.formats.decoding import decode
from harness.formats.files import InputFile

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    return [collect(file, options, _messages(file, options))]


def _messages(file: InputFile, options: ReadOptions) -> Iterator[Message]:
    data = file.read_bytes()
    damaged = HarnessError(f"{file} is not an MO file, or is cut short; compile it again or use its PO file")
    try:
        order = _BYTE_ORDERS[data[:4]]
        count, *tables = struct.unpack_from(f"{order}3I", data, 8)
        # Each table has a length and an offset for each message.
        originals, translations = (struct.unpack_from(f"{order}{2 * count}I", data, at) for at in tables)
    except (KeyError, struct.error):
        raise damaged from None
    lengths, starts = originals[::2] + translations[::2], originals[1::2] + translations[1::2]
    spans = list(zip(starts, lengths, strict=True))
    if sum(lengths) > len(data) or any(start + length > len(data) for start, length in spans):
        raise damaged
    # NUL parts a string's plural forms, so that none is left and it can part the strings in turn.
    strings = [data[start : start + length].partition(b"\0")[0] for start, length in spans]
    joined = b"\n\0".join(strings)
    charset = options.encoding or declared_charset(joined) or "utf-8"
    texts = decode(joined, charset, str(file)).split("\n\0")
    for original, translation in zip(texts[:count], texts[count:], strict=False):
        context, _, source = original.rpartition("\x04")
        yield Message(context, source, translation)

"""From bytes to text and lines."""

import codecs
import re
from typing import NamedTuple

lazy import chardet

from harness.errors import HarnessError
from harness.formats.limits import MAX_LINES
from harness.formats.remarks import remark

# Plain words such as "+AND-" or "~{" look like these 7-bit encodings, which no translator's tool writes.
_NEVER_DETECTED = ("utf-7", "hz")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
_BINARY = re.compile(rb"[\x00-\x06]")


def decode(data: bytes, encoding: str | None, where: str, declared: str | None = None) -> str:
    """The text with LF for each line end, and without byte order marks.

    An encoding `declared` in the file is believed unless an editor has since saved the file as Unicode.
    """
    is_detected, encoding = not encoding, encoding or _detect(data, where, declared)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise HarnessError(f"{where}: unknown encoding '{encoding}'; try one like utf-8 or cp1252") from None
    except ValueError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise HarnessError(
            f"{where}, line {line}: not valid {encoding}; mend that line, or give the right --encoding"
        ) from None
    if is_detected and "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise HarnessError(
            f"{where}, line {line} holds a NUL, as binary data does; remove it, or give --encoding"
        )
    if len(text) > MAX_LINES and max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise HarnessError(f"{where} has more than {MAX_LINES:,} lines, the limit; use a part of it")
    if "\ufeff" in text:  # Files joined end to end keep a mark at the start of each.
        text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
    if "\r" not in text:
        return text
    # A lone CR ends a line only in a file that has no other line end.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


class Verbatim(NamedTuple):
    """A file's text with its byte order mark and line ends, which `encoding` turns back into its bytes."""

    text: str
    encoding: str

    @property
    def newline(self) -> str:
        found = re.search(r"\r?\n", self.text) or re.search(r"\r", self.text)
        return found[0] if found else "\n"


def verbatim(data: bytes, encoding: str | None, where: str, declared: str | None = None) -> Verbatim:
    encoding = encoding or _detect(data, where, declared)
    decode(data, encoding, where)  # For its refusals.
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        name += "-le" if data.startswith(codecs.BOM_LE) else "-be"
    elif data.isascii() and b"\0" not in data and name in ("ascii", "utf-8", "cp1252"):
        name = declared if declared and not declared.lower().startswith("utf") else "utf-8"
    return Verbatim(data.decode(name), name)


def _detect(data: bytes, where: str, declared: str | None) -> str:
    era = chardet.EncodingEra
    encoding = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        encoding_era=era.ALL if declared else era.ALL & ~(era.MAINFRAME | era.LEGACY_REGIONAL),
        include_encodings=(declared, *_UNICODE) if declared else None,
        no_match_encoding=declared or "cp1252",
        exclude_encodings=_NEVER_DETECTED,
        prefer_superset=True,
    )["encoding"]
    if encoding is None and _BINARY.search(data):  # None is also its answer to text with terminal escapes.
        raise HarnessError(f"{where} is binary data, not text; save or export it as UTF-8 text")
    if encoding is None or encoding.lower().startswith("utf") or data.isascii():
        return encoding or "utf-8"
    if _is_damaged_utf8(data):
        return "utf-8"
    if not declared:
        remark(f"{where} is not Unicode and was read as {encoding}; if that is wrong, give --encoding.")
    return encoding


def _is_damaged_utf8(data: bytes) -> bool:
    """One bad byte makes chardet rule UTF-8 out, with as much confidence as it has in a true code page."""
    text = data.decode(errors="replace")
    return 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore"))


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, does not end a line at U+2028, a form feed or their like."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines

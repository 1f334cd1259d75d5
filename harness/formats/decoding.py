"""From bytes to text and lines."""

from harness.errors import HarnessError
from harness.formats.limits import MAX_LINES
from harness.formats.remarks import Say, warn

# Plain words such as "+AND-" or "~{" look like these 7-bit encodings, which no translator's tool writes.
_NEVER_DETECTED = ("utf-7", "hz")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")


def decode(
    data: bytes, encoding: str | None, where: str, say: Say = warn, declared: str | None = None
) -> str:
    """The text with LF for each line end, and without byte order marks.

    An encoding `declared` in the file is believed unless an editor has since saved the file as Unicode.
    """
    if encoding is None:
        import chardet

        detected = chardet.detect(
            data,
            max_bytes=len(data) + 1,
            encoding_era=chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME,
            include_encodings=(declared, *_UNICODE) if declared else None,
            no_match_encoding=declared or "cp1252",
            exclude_encodings=_NEVER_DETECTED,
            prefer_superset=True,
        )
        encoding = detected["encoding"] or "utf-8"  # None is its answer to text with many control characters.
        if not declared and not data.isascii() and not encoding.lower().startswith("utf"):
            say(f"{where} is not Unicode and was read as {encoding}; if that is wrong, give --encoding")
    try:
        text = data.decode(encoding)
    except LookupError:
        raise HarnessError(f"{where}: unknown encoding '{encoding}'; try one like utf-8 or cp1252") from None
    except ValueError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise HarnessError(
            f"{where}, line {line}: not valid {encoding}; save it as UTF-8, or give the right --encoding"
        ) from None
    if len(text) > MAX_LINES and max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise HarnessError(f"{where} has more than {MAX_LINES:,} lines, the limit; use a part of it")
    if "\ufeff" in text:  # Files joined end to end keep a mark at the start of each.
        text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
    if "\r" not in text:
        return text
    # A lone CR ends a line only in a file that has no other line end.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, does not end a line at U+2028, a form feed or their like."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines

"""gettext's PO files."""

import re
from collections.abc import Iterator

from harness.corpus.formats.catalogues import Message, collect, declared_charset
from harness.corpus.translation_units import ReadOptions, Units
from harness.errors import HarnessError
from harness.formats.decoding import decode, split_lines
from harness.formats.files import InputFile

_STATEMENT = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr(?:\[\d+\])?|)\s*"((?:[^"\\]++|\\.)*+)"')
_ESCAPE = re.compile(r"((?:\\(?:[0-3][0-7]{2}|[0-7]{1,2}|x[0-9a-fA-F]{1,2}))+)|\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "a": "\a", "b": "\b", '"': '"', "\\": "\\"}


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    data = file.read_bytes()
    charset = declared_charset(data)
    text = decode(data, options.encoding, str(file), declared=charset)
    return [collect(file, options, _messages(text, charset or "utf-8", file))]


def _messages(text: str, charset: str, file: InputFile) -> Iterator[Message]:
    fields: dict[str, list[str]] = {}
    strings: list[str] | None = None
    fuzzy = False
    for number, line in enumerate(map(str.strip, split_lines(text)), 1):
        if not line or line.startswith("domain "):
            continue
        statement = _STATEMENT.fullmatch(line)
        keyword = statement[1] if statement else "#"
        if keyword in ("#", "msgctxt", "msgid") and _is_complete(fields):
            yield _message(fields, fuzzy, charset)
            fields, strings, fuzzy = {}, None, False
        if line.startswith("#"):
            if line.startswith("#~ msgid "):
                yield Message("", line, "", "obsolete")
            fuzzy = not line.startswith("#~") and (fuzzy or (line.startswith("#,") and "fuzzy" in line))
            continue
        if statement and keyword and keyword not in fields and ("msgid" in fields or "str" not in keyword):
            strings = fields[keyword] = []
        elif not statement or keyword or strings is None:
            raise HarnessError(f"{file}, line {number}: {line[:40]!r} is not PO syntax here; mend that entry")
        strings.append(statement[2])
    if _is_complete(fields):
        yield _message(fields, fuzzy, charset)
    elif fields:
        raise HarnessError(f"{file} ends in the middle of an entry; copy it again, or mend the last entry")


def _is_complete(fields: dict[str, list[str]]) -> bool:
    return "msgstr" in fields or "msgstr[0]" in fields


def _message(fields: dict[str, list[str]], fuzzy: bool, charset: str) -> Message:
    def unescape(found: re.Match[str]) -> str:
        if found[2]:
            return _ESCAPED.get(found[2], found[0])
        # Numeric escapes are bytes in the catalogue's character set.
        codes = found[1].split("\\")[1:]
        data = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes)
        return data.decode(charset, "replace")

    keywords = ("msgctxt", "msgid", "msgstr" if "msgstr" in fields else "msgstr[0]")
    context, source, target = (_ESCAPE.sub(unescape, "".join(fields.get(key, ()))) for key in keywords)
    return Message(context, source, target, "fuzzy" if fuzzy else None)

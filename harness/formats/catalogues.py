"""gettext's catalogues: PO, and its compiled form MO."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

lazy from chardet.registry import lookup_encoding

from harness.errors import HarnessError
from harness.formats.decoding import decode, split_lines
from harness.formats.files import InputFile
from harness.formats.language_tags import declared_tag, guessed_tag, is_wanted
from harness.formats.plurals import DEFAULT_RULE, Forms, by_message, forms_of, rule_in
from harness.formats.units import (
    MACHINE,
    NO_PLURAL_RULE,
    REVIEW_NOTE,
    UNCONFIRMED,
    ReadOptions,
    Units,
    label_named,
    labels_of,
    with_labels,
)
from harness.records import Languages, Pair
lazy from harness.formats.inline_codes import as_written

_CHARSET = re.compile(rb"Content-Type:[^\n]{0,40}charset=([\w.:-]+)", re.IGNORECASE)
CREDITS = frozenset({"translator-credits", "translator_credits", "Your names", "Your emails"})
"""Messages in which GNOME and KDE ask translators to sign, not to translate."""

_TOKEN = re.compile(
    r'\s*(?:(msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d+\s*\])?)|"((?:[^"\\]++|\\.)*+)"|(#.*|\S))'
)
_LABEL = re.compile(r'#\. (x-[a-z-]+): "(.*)"')
_ESCAPE = re.compile(r"((?:\\(?:[0-3][0-7]{2}|[0-7]{1,2}|x[0-9a-fA-F]{1,2}))+)|\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "a": "\a", "b": "\b", '"': '"', "\\": "\\"}
_ESCAPES = str.maketrans({character: f"\\{letter}" for letter, character in _ESCAPED.items()})

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}
_LAST_SEGMENT = 0xFFFFFFFF


@dataclass(slots=True)
class CatalogueEntry:
    context: str | None
    sources: list[str]
    """The `msgid`, and any `msgid_plural`."""
    forms: list[str]
    state: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    line: int = 0


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    def is_other(header: str) -> bool:
        """A locale tree has scores of languages, and to parse all for one would take most of a run's time."""
        units.languages = languages_of(file, header, options.languages)
        target = units.languages[1]
        return bool(options.languages and target and not is_wanted(target, options.languages))

    units, header, rule = Units(file), "", None
    if file.name.parent.name == "LC_MESSAGES" and guessed_tag(file.name.parent.parent.name) and is_other(""):
        return [units]
    data = file.read_bytes()
    for entry in _compiled(file, data, options) if file.suffix == ".mo" else parsed(file, data, options):
        if entry.state == "obsolete":
            units.skipped["obsolete"] += 1
        elif not entry.sources[0] and not entry.context:
            header = header or entry.forms[0]
            rule = rule_in(header)
            if is_other(header):
                break
        elif entry.sources[0] in CREDITS:
            units.skipped["translators' credits"] += 1
        elif not rule and entry.forms[2:]:
            units.skipped[NO_PLURAL_RULE] += 1
        else:
            units.pairs += pairs_of(entry, rule or DEFAULT_RULE)
    units.languages = languages_of(file, header, options.languages)
    return [units]


def pairs_of(entry: CatalogueEntry, rule: str) -> Iterator[Pair]:
    """The singular with the form for 1, then the plural with each other form; or with that one if it is alone."""
    if not entry.sources[1:]:
        pair = Pair(entry.sources[0], entry.forms[0], context=entry.context, state=entry.state)
        yield with_labels(pair, entry.labels) if entry.labels else pair
        return
    total, singular = forms_of(rule) or Forms(2, 0)
    others = [form for form in range(total) if form != singular] or [singular]
    for source, form in [(entry.sources[0], singular), *((entry.sources[1], form) for form in others)]:
        target = entry.forms[form] if form < len(entry.forms) else ""
        pair = Pair(
            source, target, context=entry.context, state=entry.state, plural_form=form, plural_rule=rule
        )
        yield with_labels(pair, entry.labels) if entry.labels else pair


def languages_of(file: InputFile, header: str, wanted: Languages | None) -> tuple[str | None, str | None]:
    source, target = (_header_language(header, name) for name in ("X-Source-Language", "Language"))
    # gettext goes by the folder. Headers are often copied from another language, or differ among catalogues.
    if file.name.parent.name == "LC_MESSAGES":
        target = guessed_tag(file.name.parent.parent.name, wanted) or target
    target = target or guessed_tag(file.name.stem, wanted)
    if wanted is None:
        return source or "en", target or guessed_tag(re.split(r"[-_.]", file.name.stem)[-1])
    return source, target


def _header_language(header: str, name: str) -> str | None:
    found = re.search(
        rf"^{name}: *([a-z]{{2,3}}(?:[-_@.][\w@.-]+)?) *$", header, re.MULTILINE | re.IGNORECASE
    )
    return declared_tag(found[1]) if found else None


def declared_charset(data: bytes) -> str | None:
    """What the header declares, if that is a real character set and not the template's `CHARSET`."""
    found = _CHARSET.search(data)
    return lookup_encoding(found[1].decode()) if found else None


def parsed(file: InputFile, data: bytes, options: ReadOptions) -> Iterator[CatalogueEntry]:
    """The entries of a PO file. As for msgfmt, a line may hold any number of keywords and strings."""
    charset = declared_charset(data)
    parser = _Parser(file, charset or "utf-8")
    for number, line in enumerate(split_lines(decode(data, options.encoding, str(file), charset)), 1):
        for keyword, string, other in () if line.startswith("domain ") else _TOKEN.findall(line.rstrip()):
            if (other or keyword in ("msgctxt", "msgid")) and parser.is_complete:
                yield parser.entry()
            if other.startswith("#"):
                yield from parser.comment(other)
            elif other or not parser.take(keyword, string, number):
                raise HarnessError(
                    f"{file}, line {number}: {line[:40]!r} is not PO syntax here; mend that entry"
                )
    if parser.fields:
        yield parser.entry()


class _Parser:
    """The entry that is being read."""

    def __init__(self, file: InputFile, charset: str) -> None:
        self.file, self.charset = file, charset
        self._start()

    def _start(self) -> None:
        self.fields: dict[str, list[str]] = {}
        self.strings: list[str] | None = None
        self.state: str | None = None
        self.labels: dict[str, str] = {}
        self.line, self.is_complete = 0, False

    def comment(self, text: str) -> Iterator[CatalogueEntry]:
        if text.startswith("#~"):
            self.state, self.labels = None, {}
            if text.startswith("#~ msgid "):
                yield CatalogueEntry(None, [], [], "obsolete")
        elif text.startswith("#,"):
            flags = [flag.strip() for flag in text[2:].split(",")]
            self.state = next((flag for flag in ("forbidden", "fuzzy") if flag in flags), self.state)
        elif text.startswith(f"# {REVIEW_NOTE}"):
            self.labels["origin"] = MACHINE
        elif (found := _LABEL.fullmatch(text)) and (label := label_named(found[1])):
            self.labels[label] = self._unescaped(found[2])

    def take(self, keyword: str, string: str, line: int) -> bool:
        """Whether the keyword or string can stand here."""
        if not keyword:
            if self.strings is not None:
                self.strings.append(string)
            return self.strings is not None
        if keyword in ("msgctxt", "msgid") and "msgid" in self.fields:
            raise self._unfinished("")
        if keyword.endswith("]"):
            keyword = "".join(keyword.split())
            if keyword != f"msgstr[{sum('[' in name for name in self.fields)}]":
                return False
        if keyword in self.fields or ("msgid" not in self.fields and keyword not in ("msgctxt", "msgid")):
            return False
        self.strings = self.fields[keyword] = []
        self.line, self.is_complete = self.line or line, self.is_complete or keyword.startswith("msgstr")
        return True

    def entry(self) -> CatalogueEntry:
        if not self.is_complete:
            raise self._unfinished(", so the file ends in the middle of an entry")
        texts = {name: self._unescaped("".join(strings)) for name, strings in self.fields.items()}
        sources = [texts[name] for name in ("msgid", "msgid_plural") if name in texts]
        forms = [text for name, text in texts.items() if name.startswith("msgstr")]
        entry = CatalogueEntry(
            texts.get("msgctxt") or None, sources, forms, self.state, self.labels, self.line
        )
        self._start()
        return entry

    def _unfinished(self, effect: str) -> HarnessError:
        return HarnessError(f"{self.file}, line {self.line}: this entry has no msgstr{effect}; add one")

    def _unescaped(self, text: str) -> str:
        return _ESCAPE.sub(self._character, text) if "\\" in text else text

    def _character(self, found: re.Match[str]) -> str:
        if found[2]:
            return _ESCAPED.get(found[2], found[0])
        # Numeric escapes are bytes in the catalogue's character set.
        codes = found[1].split("\\")[1:]
        data = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes)
        return decode(data, self.charset, f"{self.file}, the entry at line {self.line}")


def _compiled(file: InputFile, data: bytes, options: ReadOptions) -> Iterator[CatalogueEntry]:
    try:
        originals, translations = _mo_strings(data)
    except LookupError, ValueError, struct.error:
        raise HarnessError(
            f"{file} is not an MO file, or is cut short; compile it again or use its PO file"
        ) from None
    charset = options.encoding or declared_charset(b"\n".join(translations[:1])) or "utf-8"
    # NUL parts a string's plural forms, and EOT its context; no text has the control character after those.
    texts = decode(b"\n\x05".join(originals + translations), charset, str(file)).split("\n\x05")
    for original, translation in zip(texts[: len(originals)], texts[len(originals) :], strict=False):
        context, _, sources = original.rpartition("\x04")
        yield CatalogueEntry(context or None, sources.split("\0"), translation.split("\0"))


def _mo_strings(data: bytes) -> tuple[list[bytes], list[bytes]]:
    order, room = _BYTE_ORDERS[data[:4]], len(data)

    def numbers(at: int, size: int) -> tuple[int, ...]:
        return struct.unpack_from(f"{order}{size}I", data, at)

    def piece(length: int, start: int) -> bytes:
        nonlocal room
        room -= length  # Strings that overlap could otherwise fill the memory.
        if room < 0 or start + length > len(data):
            raise ValueError
        return data[start : start + length]

    def table(at: int, size: int) -> list[bytes]:
        return list(map(piece, numbers(at, 2 * size)[::2], numbers(at, 2 * size)[1::2], strict=True))

    def joined(at: int, macros: Sequence[bytes]) -> bytes:
        """A string with a directive such as %<PRIu64> is stored in parts, for each platform to fill in."""
        (start,), parts = numbers(at, 1), []
        for place in count(at + 4, 8):
            length, macro = numbers(place, 2)
            parts.append(piece(length, start))
            if macro == _LAST_SEGMENT:
                break
            name = macros[macro].rstrip(b"\0")[:20]
            parts.append(name if name == b"I" else b"<%s>" % name)
            start += length
        return b"".join(parts).removesuffix(b"\0")

    revision, size, *offsets = numbers(4, 4)
    originals, translations = (table(at, size) for at in offsets)
    if revision & 0xFFFF:
        macro_count, macros_at, size, *offsets = numbers(28, 5)
        macros = table(macros_at, macro_count)
        for strings, at in zip((originals, translations), offsets, strict=True):
            strings += [joined(place, macros) for place in numbers(at, size)]
    return originals, translations


def write(pairs: Sequence[Pair], languages: Languages) -> Iterator[str]:
    rule = next((pair.plural_rule for pair in pairs if pair.plural_rule and forms_of(pair.plural_rule)), None)
    rule = rule or DEFAULT_RULE
    fields = ["Content-Type: text/plain; charset=UTF-8", f"Language: {languages.target.replace('-', '_')}"]
    fields += [f"X-Source-Language: {languages.source}"]
    fields += [f"Plural-Forms: {rule}"] * any(pair.plural_form is not None for pair in pairs)
    yield 'msgid ""\nmsgstr ""\n' + "".join(quoted(f"{text}\n") + "\n" for text in fields)
    seen: set[tuple[str | None, str]] = set()
    for number, entry in enumerate(_entries(pairs, rule), 1):
        if (entry.context, entry.sources[0]) in seen:
            # gettext refuses a source that comes twice, unless each has a context of its own.
            entry.labels["x-context"], entry.context = entry.context or "", f"{entry.context or ''}#{number}"
        seen.add((entry.context, entry.sources[0]))
        lines = [f"#. {name}: {quoted(text)}" for name, text in entry.labels.items()]
        lines += ["#, fuzzy"] * (entry.state in UNCONFIRMED)
        lines += [f"msgctxt {quoted(entry.context)}"] if entry.context else []
        lines += map("{} {}".format, ("msgid", "msgid_plural"), map(quoted, entry.sources), strict=False)
        for form, text in enumerate(entry.forms):
            lines.append(f"msgstr{f'[{form}]' if entry.sources[1:] else ''} {quoted(text)}")
        yield "\n" + "\n".join(lines) + "\n"


def _entries(pairs: Iterable[Pair], rule: str) -> Iterator[CatalogueEntry]:
    """A plural entry for the forms of a message, if it can hold all that they know; else an entry for each."""
    total = (forms_of(rule) or Forms(2, 0)).total
    for message in by_message(pairs):
        entries, first = list(map(_entry, message)), message[0]
        forms = {pair.plural_form: entry.forms[0] for pair, entry in zip(message, entries, strict=True)}
        if (
            (first.plural_rule or DEFAULT_RULE) != rule
            or not set(forms) <= set(range(total))
            or not message[1:]
        ):
            yield from entries
            continue
        # An entry has one set of comments, so its forms cannot keep ids of their own.
        labels = {
            name: text for name, text in entries[0].labels.items() if "plural" not in name and name != "x-id"
        }
        sources = [entries[0].sources[0], entries[-1].sources[0]]
        yield replace(
            entries[0], sources=sources, forms=[forms.get(form, "") for form in range(total)], labels=labels
        )


def _entry(pair: Pair) -> CatalogueEntry:
    texts, held = [pair.source, pair.target], ["context", *["state"] * (pair.state == "fuzzy")]
    if pair.source_markup or pair.target_markup:
        written = [as_written(pair.source_markup, pair.source), as_written(pair.target_markup, pair.target)]
        # msgfmt refuses an entry whose sides do not both begin, or both end, with a line break.
        if len({(text.startswith("\n"), text.endswith("\n")) for text in written}) == 1:
            texts = written
            held += [
                name for name in ("source_markup", "target_markup") if "<" not in (getattr(pair, name) or "")
            ]
    return CatalogueEntry(pair.context, texts[:1], texts[1:], pair.state, labels_of(pair, held))


def quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'

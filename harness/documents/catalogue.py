"""PO and POT."""

import re
from dataclasses import dataclass, field, replace

from harness.documents.document import Document, Slot, require_direction, takes_earlier
from harness.errors import HarnessError
from harness.formats import catalogues
from harness.formats.catalogues import CREDITS, CatalogueEntry, quoted
from harness.formats.decoding import verbatim
from harness.formats.files import InputFile
from harness.formats.plurals import DEFAULT_RULE, forms_of, gettext_rule, rule_in
from harness.formats.remarks import remark
from harness.formats.units import REVIEW_NOTE, ReadOptions

_STRINGS = r'(?:\s*"(?:[^"\\]++|\\.)*+")*+'
_FORM = re.compile(rf"(\s*)msgstr(?:\s*\[\s*\d+\s*\])?{_STRINGS}")
_ENTRY = re.compile(
    rf"(?:#|domain )[^\r\n]*|(?P<ids>(?:msg(?:ctxt|id_plural|id){_STRINGS}\s*)++)(?:{_FORM.pattern})++"
)
_COMMENTS = re.compile(r"(?<![^\r\n\ufeff])(?:[ \t]*#(?!~)[^\r\n]*(?:\r\n?|\n))*+\Z")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")
_IS_OF_SOURCE = ("#.", "#:")
"""These comments come from the program. The others come with the translation, as do the flags."""


@dataclass(slots=True)
class _Block:
    """An entry, and its text in four parts."""

    entry: CatalogueEntry
    before: str
    """Blank lines, and obsolete entries."""
    comments: list[str]
    ids: str
    forms: str
    slots: list[Slot] = field(default_factory=list)

    @property
    def key(self) -> tuple[str | None, ...]:
        return self.entry.context, *self.entry.sources

    def __str__(self) -> str:
        return "".join([self.before, *self.comments, self.ids, self.forms])


class Catalogue(Document):
    def __init__(self, file: InputFile, earlier: InputFile | None, options: ReadOptions) -> None:
        assert options.languages
        self._file, self._languages = file, options.languages
        data = file.read_bytes()
        self._written = verbatim(data, options.encoding, str(file), catalogues.declared_charset(data))
        entries = [entry for entry in catalogues.parsed(file, data, options) if entry.state != "obsolete"]
        places = [found for found in _ENTRY.finditer(self._written.text) if found["ids"]]
        if len(places) != len(entries):
            raise HarnessError(f"{file} has a comment in the middle of an entry; move it above the entry")
        self._blocks, end = [], 0
        for entry, found in zip(entries, places, strict=True):
            before = self._written.text[end : found.start()]
            comments = own[0] if (own := _COMMENTS.search(before)) else ""
            forms, end = found[0][len(found["ids"]) :], found.end()
            block = _Block(entry, before.removesuffix(comments), _LINE.findall(comments), found["ids"], forms)
            self._blocks.append(block)
        self._end = self._written.text[end:]
        self._header = next((block for block in self._blocks if block.key == (None, "")), None)
        # A template's folder and name are those of the source language, if of any.
        stated = catalogues.languages_of(file, self._fields, self._languages)
        is_template = stated[1] and stated[1].partition("-")[0] == self._languages.source.partition("-")[0]
        self._is_template = bool(is_template) and not any(any(entry.forms) for entry in entries[1:])
        if file.suffix != ".pot" and not self._is_template:
            require_direction(file, [stated], self._languages)
        self._find_slots(None if self._is_template else rule_in(self._fields))
        self._is_changed = False
        if earlier:
            self._merge(Catalogue(earlier, None, options))

    @property
    def _fields(self) -> str:
        return self._header.entry.forms[0] if self._header else ""

    def _find_slots(self, rule: str | None) -> None:
        self._rule = rule or gettext_rule(self._languages.target) or DEFAULT_RULE
        for block in self._blocks:
            entry = block.entry
            # A space is how translators say that nothing is to be shown.
            if entry.sources[0].strip() and entry.sources[0] not in CREDITS and not entry.forms[0].isspace():
                # Where one form serves all numbers, the plural is its source.
                pairs = {pair.plural_form or 0: pair for pair in catalogues.pairs_of(entry, self._rule)}
                general = entry.sources[1] if entry.sources[1:] else None
                block.slots = [
                    Slot(pairs[form], f"line {entry.line}", id(block), general) for form in sorted(pairs)
                ]
        self.slots = [slot for block in self._blocks for slot in block.slots]

    def _merge(self, earlier: Catalogue) -> None:
        """As msgmerge does, but with no fuzzy matching. What the input no longer has becomes obsolete."""
        left = {block.key: block for block in earlier._blocks}
        newline = self._written.newline
        for block in self._blocks:
            old = left.pop(block.key, None)
            if old and block is self._header:
                block.entry, block.comments, block.forms = old.entry, old.comments, old.forms
            elif old and (takes_earlier(block.slots, old.slots, earlier._file) or not any(block.entry.forms)):
                own = [line for line in block.comments if line.startswith((*_IS_OF_SOURCE, "#,"))]
                notes = [line for line in old.comments if not line.startswith((*_IS_OF_SOURCE, "#,"))]
                notes = notes or [line for line in block.comments if line not in own]
                own = _with_fuzzy(own, old.entry.state == "fuzzy", newline)
                block.comments = sorted([*notes, *own], key=lambda line: (line[:2] == "#|", line in own))
                block.entry, block.forms = replace(old.entry, line=block.entry.line), old.forms
        if not self._header and (header := left.pop((None, ""), None)):
            self._put_header(header)
        obsolete = [block.before for block in earlier._blocks if "#~" in block.before] + [earlier._end]
        obsolete += [
            "".join(line for line in block.comments if not line.startswith((*_IS_OF_SOURCE, "#|")))
            + re.sub("(?m)^", "#~ ", block.ids + block.forms)
            for block in left.values()
            if any(block.entry.forms)
        ]
        # msgfmt refuses a message that is both in use and obsolete.
        present = {"".join(block.ids.partition("msgid_plural")[0].split()) for block in self._blocks}
        present |= {_obsolete_id(text) for text in re.split(r"\n\s*\n", self._end)}
        for text in (text.strip("\r\n\ufeff") for part in obsolete for text in re.split(r"\n\s*\n", part)):
            if "#~" in text and (own_id := _obsolete_id(text)) not in present:
                present.add(own_id)
                self._end = f"{self._end.rstrip()}{newline}{newline}{text}{newline}"
        has_mark = earlier._written.text.startswith("\ufeff")
        for block in self._blocks[:1]:
            block.before = "\ufeff" * has_mark + block.before.removeprefix("\ufeff")
        self._written, self._is_changed, self._is_template = earlier._written, True, False
        self._find_slots(rule_in(self._fields))

    def written(self) -> bytes:
        filled = [block for block in self._blocks if any(slot.fill for slot in block.slots)]
        if not filled and not self._is_changed:
            return self._file.read_bytes()
        for block in filled:
            self._fill(block)
        self._complete_header()
        try:
            return self._text().encode(self._written.encoding)
        except UnicodeEncodeError:
            remark(
                f"The translation of {self._file} is in UTF-8, as {self._written.encoding} cannot hold it."
            )
            self._set_fields({"Content-Type": "text/plain; charset=UTF-8"})
            return self._text().encode()

    def _text(self) -> str:
        text = "".join(map(str, self._blocks)) + self._end
        return re.sub(r"\r?\n", self._written.newline, text) if self._is_changed else text

    def _fill(self, block: _Block) -> None:
        newline, own = self._written.newline, [found[0].lstrip() for found in _FORM.finditer(block.forms)]
        block.forms = newline.join(
            f"msgstr{'' if slot.general is None else f'[{form}]'} {_strings(slot.fill.text, newline)}"
            if slot.fill
            else own[form]
            for form, slot in enumerate(block.slots)
        )
        doubtful = [slot.fill for slot in block.slots if slot.fill and slot.fill.needs_review]
        is_fuzzy = bool(doubtful) or any(slot.state and not slot.fill for slot in block.slots)
        comments = [line for line in block.comments if not line.startswith(("#|", f"# {REVIEW_NOTE}"))]
        block.comments = _with_fuzzy(comments, is_fuzzy, newline)
        if doubtful:  # A translator's comment, since msgmerge drops the others.
            least = min(doubtful, key=lambda fill: fill.confidence or 0)
            block.comments.insert(0, f"# {least.note}{newline}")
        if block.comments and block.before[-1:] not in "\r\n\ufeff":
            block.before += newline

    def _complete_header(self) -> None:
        """Only what a template leaves open, and msgfmt needs."""
        fields = {}
        if self._is_template or not re.search(r"(?m)^Language: *(?!LANGUAGE)\w", self._fields):
            fields["Language"] = self._languages.target.replace("-", "_")
        if not re.search(r"charset=(?!CHARSET|(?i:(?:us-)?ascii))", self._fields):
            fields["Content-Type"] = f"text/plain; charset={self._written.encoding.upper()}"
        has_plurals = "Plural-Forms:" in self._fields or any(slot.general for slot in self.slots)
        if has_plurals and forms_of(self._rule) and rule_in(self._fields) != self._rule:
            fields["Plural-Forms"] = self._rule
            # A template has two empty forms, whatever the language.
            for block in self._blocks:
                if (
                    block.entry.sources[1:]
                    and block.slots
                    and not any(s.fill or s.pair.target for s in block.slots)
                ):
                    forms = (f'msgstr[{form}] ""' for form in range(len(block.slots)))
                    block.forms = self._written.newline.join(forms)
        if fields:
            self._set_fields(fields)

    def _set_fields(self, fields: dict[str, str]) -> None:
        newline = self._written.newline
        header = self._header or self._put_header(
            _Block(CatalogueEntry(None, [""], [""]), "", [], f'msgid ""{newline}', "")
        )
        names = [line.partition(":")[0] for line in self._fields.splitlines()]
        lines = dict(zip(names, self._fields.splitlines(), strict=True))
        lines |= {name: f"{name}: {value}" for name, value in fields.items()}
        header.entry.forms[0] = "".join(f"{line}\n" for line in lines.values())
        header.forms = f"msgstr {_strings(self._fields, newline)}"

    def _put_header(self, header: _Block) -> _Block:
        for first in self._blocks[:1]:
            header.before = "\ufeff" * first.before.startswith("\ufeff")
            first.before = 2 * self._written.newline + first.before.lstrip("\ufeff\r\n")
        self._blocks.insert(0, header)
        self._header = header
        return header


def _obsolete_id(text: str) -> str:
    lines = "".join(re.findall(r"(?m)^#~(?!\|)(.*)", text))
    return "".join(re.split(r"msgid_plural|msgstr", lines)[0].split())


def _with_fuzzy(comments: list[str], is_fuzzy: bool, newline: str) -> list[str]:
    places = [place for place, line in enumerate(comments) if line.startswith("#,")]
    flags = [flag.strip() for place in places for flag in comments[place][2:].split(",") if flag.strip()]
    if ("fuzzy" in flags) == is_fuzzy:
        return comments
    flags = ["fuzzy"] * is_fuzzy + [flag for flag in flags if flag != "fuzzy"]
    others = [line for line in comments if not line.startswith("#,")]
    return others + [f"#, {', '.join(flags)}{newline}"] * bool(flags)


def _strings(text: str, newline: str) -> str:
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    return newline.join(map(quoted, ["", *lines] if lines[1:] else [text]))

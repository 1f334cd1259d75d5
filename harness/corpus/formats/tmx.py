"""TMX 1.1 to 1.4."""

import re
from contextlib import suppress
from functools import cache
from sys import intern

from harness.corpus.formats.inline_tags import segment_texts
from harness.corpus.formats.provenance import MACHINE_AUTHOR, is_machine_origin, sortable_dates
from harness.corpus.formats.xml_stream import XML_LANG, Element, children, stream
from harness.corpus.translation_units import ReadOptions, Units
from harness.errors import HarnessError
from harness.formats.files import InputFile
from harness.formats.language_tags import choose_languages, declared_tag
from harness.records import Languages

_DOCUMENT_PROPERTY = re.compile(r"(x-|txt::|att::)?(doc(ument)?|file)[-_. ]*(id|name|no\.?)?", re.IGNORECASE)
_ANY_LANGUAGE = "*all*"


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    # Which languages are meant is certain only at the end of the file, but the first unit nearly always tells.
    reader = _Reader(file, options, None)
    reader.read()
    if reader.present:
        languages = reader.choose_languages()
        if reader.units.languages != (languages.source, languages.target):
            reader = _Reader(file, options, languages)
            reader.read()
    units = reader.units
    for column in (units.documents, units.ids, units.dates):
        if not any(column):
            column.clear()
    units.dates = sortable_dates(units.dates)
    return [units]


class _Reader:
    def __init__(self, file: InputFile, options: ReadOptions, languages: Languages | None) -> None:
        self.options = options
        self.units = Units(file, (languages.source, languages.target) if languages else (None, None))
        self.present: dict[str | None, str] = {}
        """Each language as the file spells it, and its standard tag."""
        self.source_language: str | None = None
        self.variant_tag = self.segment_tag = self.property_tag = ""

    def choose_languages(self) -> Languages:
        tags = set(self.present.values())
        return choose_languages(tags, self.options.languages, self.source_language, self.units.file)

    def read(self) -> None:
        for batch in stream(self.units.file, self.options, "tmx", ("tu",)):
            if batch and not self.variant_tag:
                self._start(batch[0])
            for unit in batch:
                self._add(unit)

    def _start(self, unit: Element) -> None:
        namespace = str(unit.tag).removesuffix("tu")
        self.variant_tag, self.segment_tag, self.property_tag = (
            namespace + name for name in ("tuv", "seg", "prop")
        )
        header = unit.getroottree().find(namespace + "header")
        named = [element.get("srclang") for element in (unit, header) if element is not None]
        tags = [declared_tag(tag) for tag in named if tag and tag.lower() != _ANY_LANGUAGE]
        tags += [self._language(variant) for variant in unit.iterchildren(self.variant_tag)]
        self.source_language = next(iter(tags), None)
        if self.units.languages == (None, None):
            with suppress(HarnessError):
                languages = self.choose_languages()
                self.units.languages = (languages.source, languages.target)

    def _language(self, variant: Element) -> str:
        spelling = variant.get(XML_LANG) or variant.get("lang") or "und"
        return self.present.get(spelling) or self.present.setdefault(spelling, declared_tag(spelling))

    def _add(self, unit: Element) -> None:
        """Runs for each of a million units, so it asks lxml for little, and by bytes, which need no encoding."""
        units = self.units
        source = target = None
        document = origin = ""
        for child in children(unit):
            tag = child.tag
            if tag == self.variant_tag:
                language = self.present.get(child.get(XML_LANG)) or self._language(child)
                if source is None and language == units.languages[0]:
                    source = child
                elif target is None and language == units.languages[1]:
                    target = child
            elif tag == self.property_tag:
                role = _property_role(child.get(b"type"))
                if role == "document":
                    document = intern(child.text or "")
                elif role == "origin":
                    origin = child.text or ""
        if source is None or target is None:
            units.skipped["in other languages" if source is None else "untranslated"] += 1
            return
        if _latest(target, unit, b"changeid", b"creationid") == MACHINE_AUTHOR or is_machine_origin(origin):
            units.machine_translated.add(len(units.sources))
        source_text, target_text, is_tagged = segment_texts(
            self._segment(source), self._segment(target), self.options.keep_tags
        )
        if is_tagged:
            units.tagged.add(len(units.sources))
        units.sources.append(source_text)
        units.targets.append(target_text)
        units.documents.append(document)
        units.ids.append(unit.get(b"tuid", ""))
        units.dates.append(_latest(target, unit, b"changedate", b"creationdate"))

    def _segment(self, variant: Element) -> Element | None:
        # It should be the last child, and taking that is several times quicker than a search.
        if len(variant) and (last := variant[-1]).tag == self.segment_tag:
            return last
        return variant.find(self.segment_tag)


def _latest(variant: Element, unit: Element, changed: bytes, created: bytes) -> str:
    """Who last touched a translation, or when. Tools record it on the variant or on the whole unit."""
    return variant.get(changed) or unit.get(changed) or variant.get(created) or unit.get(created, "")


@cache
def _property_role(kind: str | None) -> str:
    """TMX leaves property types to each tool, so a document id goes by many names."""
    kind = kind or ""
    return "document" if _DOCUMENT_PROPERTY.fullmatch(kind) else kind.lower().removeprefix("x-")

"""TMX 1.1 to 1.4."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from sys import intern

from harness.errors import HarnessError
from harness.formats.cleaning import as_markup
from harness.formats.dates import sortable_dates
from harness.formats.files import InputFile
from harness.formats.inline_codes import as_tmx, read_segments
from harness.formats.language_tags import choose_languages, declared_tag, remark_on_varieties, varieties
from harness.formats.units import (
    MACHINE,
    ReadOptions,
    Units,
    label_named,
    labels_of,
    origin_named,
    with_labels,
)
from harness.formats.xml_stream import DECLARATION, XML_LANG, Element, attributes, checked, children, stream
from harness.records import Languages, Pair

_DOCUMENT_PROPERTY = re.compile(r"(x-|txt::|att::)?(doc(ument)?|file)[-_. ]*(id|name|no\.?)?", re.IGNORECASE)
_ANY_LANGUAGE = "*all*"
_MACHINE_AUTHOR = "MT!"
"""The user name by which Trados, and the tools that followed it, mark machine translation."""

Tags = tuple[frozenset[str], frozenset[str]]
"""Those that count as the source language, and as the target language."""


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    # Which languages are meant is certain only at the end of the file, but the first unit nearly always tells.
    reader = _TmxReader(file, options, None)
    if not reader.present:
        return [reader.units]
    languages, tags = reader.choose_languages()
    if tags != reader.tags:
        reader = _TmxReader(file, options, tags)
    units, present = reader.units, set(reader.present.values())
    units.languages = (languages.source, languages.target)
    for chosen, kin in zip((languages.source, languages.target), tags, strict=True):
        remark_on_varieties(file, chosen, kin & present)
    written = [pair.date or "" for pair in units.pairs]
    if (dates := sortable_dates(written)) != written:
        units.pairs = [
            replace(pair, date=date or None) for pair, date in zip(units.pairs, dates, strict=True)
        ]
    return [units]


class _TmxReader:
    def __init__(self, file: InputFile, options: ReadOptions, tags: Tags | None) -> None:
        self.options, self.units = options, Units(file)
        self.tags = tags or (frozenset(), frozenset())
        self.present: dict[str | None, str] = {}
        """Each language as the file spells it, and its standard tag."""
        self.side_by_side: set[frozenset[str]] = set()
        """The languages that some unit has together, which the file therefore tells apart."""
        self.source_language: str | None = None
        self.variant_tag = self.segment_tag = self.property_tag = ""
        for batch in stream(file, options, ("tmx",), ("tu",)):
            if batch and not self.variant_tag:
                self._start(batch[0])
            for unit in batch:
                self._add(unit)

    def choose_languages(self) -> tuple[Languages, Tags]:
        present = set(self.present.values())
        chosen = choose_languages(present, self.options.languages, self.source_language, self.units.file)

        def kin(tag: str, other: str) -> frozenset[str]:
            apart = {beside for tags in self.side_by_side if tag in tags for beside in tags} | {other}
            return frozenset({tag, *varieties(tag, present - apart)})

        return chosen, (kin(chosen.source, chosen.target), kin(chosen.target, chosen.source))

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
        if not any(self.tags):
            with suppress(HarnessError):
                self.tags = self.choose_languages()[1]

    def _language(self, variant: Element) -> str:
        spelling = variant.get(XML_LANG) or variant.get("lang") or "und"
        return self.present.get(spelling) or self.present.setdefault(spelling, declared_tag(spelling))

    def _add(self, unit: Element) -> None:
        """Runs for each of a million units, so it asks lxml for little, and by bytes, which need no encoding."""
        source = target = None
        languages, labels = [], {}
        for child in children(unit):
            tag = child.tag
            if tag == self.variant_tag:
                language = self.present.get(child.get(XML_LANG)) or self._language(child)
                languages.append(language)
                if source is None and language in self.tags[0]:
                    source = child
                elif target is None and language in self.tags[1]:
                    target = child
            elif tag == self.property_tag and (label := _label(child.get(b"type", ""))):
                labels[label] = intern(child.text or "")
        if source is None or target is None or len(languages) > 2:
            self.side_by_side.add(frozenset(languages))
        if source is not None and target is None and self.options.side in ("source", "output"):
            texts = read_segments(self._segment(source), None, {})
            self.units.pairs.append(Pair(texts[0], "", id=unit.get("tuid") or None, source_markup=texts[2]))
            return
        if source is None or target is None:
            self.units.skipped["in other languages" if source is None else "untranslated"] += 1
            return
        source_text, target_text, *markup = read_segments(self._segment(source), self._segment(target), {})
        is_machine = _latest(target, unit, b"changeid", b"creationid") == _MACHINE_AUTHOR
        date = _latest(target, unit, b"changedate", b"creationdate")
        document = context = None
        if labels:
            document, context = labels.pop("document", None) or None, labels.pop("context", None) or None
            is_machine |= origin_named(labels.pop("origin", "")) is not None
        known = (document, unit.get(b"tuid") or None, date, context, None, MACHINE if is_machine else None)
        pair = Pair(source_text, target_text, (), *known, None, None, *markup)
        self.units.pairs.append(with_labels(pair, labels) if labels else pair)

    def _segment(self, variant: Element) -> Element:
        # It should be the last child, and taking that is several times quicker than a search.
        if len(variant) and (last := variant[-1]).tag == self.segment_tag:
            return last
        segment = variant.find(self.segment_tag)
        if segment is None and (variant.text or "").strip():
            raise HarnessError(
                f"{self.units.file}, line {variant.sourceline}: a <tuv> has its text outside a <seg>; "
                "put the text in one, or export the memory again"
            )
        return variant.makeelement(self.segment_tag) if segment is None else segment


def _latest(variant: Element, unit: Element, changed: bytes, created: bytes) -> str | None:
    """Who last touched a translation, or when. Tools record it on the variant or on the whole unit."""
    return variant.get(changed) or unit.get(changed) or variant.get(created) or unit.get(created)


@cache
def _label(kind: str) -> str | None:
    """TMX leaves property types to each tool, so a document id goes by many names."""
    label = "document" if _DOCUMENT_PROPERTY.fullmatch(kind) else label_named(kind)
    return None if label in ("id", "date") else label


def write(pairs: Sequence[Pair], languages: Languages) -> Iterator[str]:
    yield (
        f'{DECLARATION}<tmx version="1.4">\n<header creationtool="harness" creationtoolversion="1" '
        f'segtype="sentence" o-tmf="harness" adminlang="en" srclang="{languages.source}" datatype="plaintext"/>\n'
        "<body>\n"
    )
    for pair in pairs:
        author = _MACHINE_AUTHOR if pair.origin == MACHINE else None
        labels = labels_of(pair, ("id", "date", "origin", "source_markup", "target_markup"))
        source, target = as_tmx(pair)
        yield checked(
            f"<tu{attributes({'tuid': pair.id, 'changedate': pair.date, 'changeid': author})}>\n"
            + "".join([f' <prop type="{name}">{as_markup(text)}</prop>\n' for name, text in labels.items()])
            + f' <tuv xml:lang="{languages.source}"><seg>{source}</seg></tuv>\n'
            + f' <tuv xml:lang="{languages.target}"><seg>{target}</seg></tuv>\n</tu>\n'
        )
    yield "</body>\n</tmx>\n"

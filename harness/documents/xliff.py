"""XLIFF 1.x and 2.x. Trados and memoQ have marks of their own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html import escape
from itertools import groupby
from operator import attrgetter

from harness.documents.document import (
    Document,
    Edit,
    Fill,
    Slot,
    around,
    indent_of,
    is_direction,
    require_direction,
    spliced,
    takes_earlier,
    with_attributes,
    xml_bytes,
)
from harness.errors import HarnessError
from harness.formats.files import InputFile
from harness.formats.inline_codes import NUMBERED_CODE, elements_of_codes
from harness.formats.plurals import gettext_rule
from harness.formats.units import REVIEW_NOTE, ReadOptions
from harness.formats.xliff import SEGMENT_MARKS, XliffReader, XliffSegment, scope_within
from harness.formats.xml_stream import Element, XmlText, attribute, children, local_name

_MEMOQ = "MQXliff"
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_PARTS = {
    "whole": attrgetter("start", "end"),
    "start": attrgetter("start", "inside"),
    "end": attrgetter("closing", "end"),
}
"""Of a span."""
_WRAPPING = re.compile(r"(?<=\S)[ \t]*\n[ \t]+(?=\S)")


@dataclass(slots=True)
class _Unit:
    element: Element
    key: tuple[str | None, ...]
    target: Element | None
    """XLIFF 1's, which its segments share."""
    segments: list[tuple[XliffSegment, Slot]] = field(default_factory=list)

    @property
    def slots(self) -> list[Slot]:
        return [slot for _, slot in self.segments]


class Xliff(Document):
    def __init__(self, file: InputFile, earlier: InputFile | None, options: ReadOptions) -> None:
        assert options.languages
        self._file, self._languages = file, options.languages
        self._read(XmlText.read(file, options.encoding, "xliff"))
        if earlier:
            self._merge(Xliff(earlier, None, options))

    def _read(self, xml: XmlText) -> None:
        self._xml, self._units, reader, directions = xml, list[_Unit](), XliffReader(self._file), []
        self._has_targets = any(target.text or len(target) for target in xml.root.iter("{*}target"))
        elements = list(xml.root.iter("{*}trans-unit", "{*}unit", "{*}tag"))
        for parent, siblings in groupby(elements, key=Element.getparent):
            scope = scope_within(parent, self._file)
            if scope.is_from_phrase:
                raise HarnessError(
                    f"{self._file} is Phrase's MXLIFF, which is not written; export it as XLIFF"
                )
            # A template may name the source language for both.
            is_template = scope.source_language == scope.target_language and not self._has_targets
            direction = scope.source_language, None if is_template else scope.target_language
            for element in siblings:
                unit = _Unit(element, (scope.document, element.get("id")), element.find("{*}target"))
                self._prepare(unit)
                found = reader.add(element, scope)
                directions += [direction] * bool(found)
                for segment, pair in found if is_direction(direction, self._languages) else ():
                    if pair.plural_form is not None and not pair.plural_rule:
                        pair = replace(pair, plural_rule=gettext_rule(self._languages.target))
                    slot = Slot(pair, f"unit {pair.id}")
                    if not _keeps_spaces(segment.source):
                        slot.source = _WRAPPING.sub(" ", slot.source)
                    if slot.source.strip() and segment.described.get("locked", "false") == "false":
                        unit.segments.append((segment, slot))
                self._units += [unit] * bool(unit.segments)
        require_direction(self._file, directions, self._languages)
        self.slots = [slot for unit in self._units for slot in unit.slots]

    def _prepare(self, unit: _Unit) -> None:
        """Make the tree say to the reader what a writer needs. The text is not changed."""
        for mark in unit.element.iter("{*}mrk", "{*}cp"):
            if local_name(mark) == "cp" or mark.get("mtype") == "protected" or mark.get("translate") == "no":
                mark.tag = "x"
        # Under an empty target, the segments are still those of `seg-source`.
        target, marks = unit.target, f"{{*}}seg-source/{SEGMENT_MARKS}"
        if (
            target is not None
            and not (len(target) or (target.text or "").strip())
            and unit.element.findall(marks)
        ):
            unit.element.remove(target)

    def _merge(self, earlier: Xliff) -> None:
        """A unit whose id and source are the same is taken whole, with its state and notes."""

        def identity(unit: _Unit) -> tuple[object, ...]:
            return *unit.key, *(" ".join(slot.source.split()) for slot in unit.slots)

        old_units = {identity(unit): unit for unit in earlier._units}
        edits = [
            (*self._whole(unit.element), earlier._xml.text[slice(*earlier._whole(old.element))])
            for unit in self._units
            if (old := old_units.pop(identity(unit), None))
            and takes_earlier(unit.slots, old.slots, earlier._file)
        ]
        self.dropped = sum(not slot.state for unit in old_units.values() for slot in unit.slots)
        edits += self._stating_language() if edits else []
        written = self._xml.written._replace(text=spliced(self._xml.text, edits))
        self._read(XmlText(self._file, written, "xliff"))

    def written(self) -> bytes:
        filled = [unit for unit in self._units if any(slot.fill for slot in unit.slots)]
        edits = [edit for unit in filled for edit in self._edits(unit)]
        edits += self._stating_language() if edits else []
        return xml_bytes(spliced(self._xml.text, edits), self._xml.written)

    def _stating_language(self) -> list[Edit]:
        root, target = self._xml.root, self._languages.target
        holders = [(own, "source-language", "target-language") for own in root.iterfind("{*}file")]
        return [
            self._set(holder, {name: target})
            for holder, source, name in ([(root, "srcLang", "trgLang")] if root.get("srcLang") else holders)
            if not holder.get(name) or (holder.get(name) == holder.get(source) and not self._has_targets)
        ]

    def _edits(self, unit: _Unit) -> Iterator[Edit]:
        fills = [(segment, slot.fill) for segment, slot in unit.segments if slot.fill]
        doubtful = [fill for _, fill in fills if fill.needs_review]
        least = min(doubtful, key=lambda fill: fill.confidence or 0, default=None)
        if local_name(unit.element) == "unit":
            yield from self._notes(unit, least)
            yield from self._segments_2(unit)
            return
        memoq = next((prefix for prefix, name in unit.element.nsmap.items() if name == _MEMOQ), None)
        is_trados, marks = False, dict[str, str | None]()
        for segment, fill in fills:
            if segment.holder is not None:
                is_trados = True
                yield self._set(segment.holder, _trados_marks(fill))
        if memoq and attribute(unit.element, "status"):
            marks[f"{memoq}:status"] = "MachineTranslated" if least else "PreTranslated"
            marks[f"{memoq}:percent"] = _percent(least or fills[0][1])
        states: dict[str, str | None] = {}
        if not (is_trados or marks) or (unit.target is not None and unit.target.get("state")):
            is_whole = not least and not any(slot.state and not slot.fill for slot in unit.slots)
            states["state"] = "translated" if is_whole else "needs-review-translation"
            states["state-qualifier"] = "leveraged-mt" if least else "leveraged-tm"
        if unit.element.get("approved") == "yes":
            marks["approved"] = "no"
        yield self._set(unit.element, marks)
        yield from self._target_1(unit, states)
        yield from () if is_trados else self._notes(unit, least)

    def _target_1(self, unit: _Unit, states: dict[str, str | None]) -> Iterator[Edit]:
        segmented, spans = unit.element.find("{*}seg-source"), self._xml.spans
        source = unit.element.find("{*}source") if segmented is None else segmented
        assert source is not None
        new = {segment.source: self._content(segment, slot) for segment, slot in unit.segments if slot.fill}
        first = unit.segments[0][0].source
        if first is None or local_name(first) == "source":
            content = new[first]
        else:
            marks = [] if unit.target is None else unit.target.findall(SEGMENT_MARKS)
            own = {mark.get("mid"): mark for mark in marks}
            models = {mark.get("mid"): mark for mark in source.iterfind(SEGMENT_MARKS)}
            # What lies between the segments is the target's own, if it has them all.
            frame = unit.target if unit.target is not None and own.keys() >= models.keys() else source
            edits = []
            for name, model in models.items():
                mark = model if frame is source else own[name]
                kept = self._inside(own[name]) if name in own else ""
                if model in new or frame is source:
                    edits.append((*self._whole(mark), around(self._tag(mark), new.get(model, kept))))
            content = spliced(self._xml.text, edits, spans[frame].inside, spans[frame].closing)
        yield self._target(source, unit.target, content, states)

    def _segments_2(self, unit: _Unit) -> Iterator[Edit]:
        for segment, slot in unit.segments:
            if slot.fill and segment.holder is not None and segment.source is not None:
                state, detail = ("initial", "harness:mt") if slot.fill.needs_review else ("translated", None)
                yield self._set(segment.holder, {"state": state, "subState": detail})
                yield self._target(segment.source, segment.target, self._content(segment, slot), {})

    def _target(
        self, source: Element, own: Element | None, content: str, states: dict[str, str | None]
    ) -> Edit:
        if own is not None:
            return *self._whole(own), around(with_attributes(self._tag(own), states), content)
        tag = with_attributes(_tag_beside(source, "target"), {"xml:space": source.get(_XML_SPACE), **states})
        end = self._xml.spans[source].end
        return end, end, self._indent(source) + around(tag, content)

    def _content(self, segment: XliffSegment, slot: Slot) -> str:
        """The fill with the source's own elements for its codes, in whatever order it has them."""
        assert slot.fill and segment.source is not None
        spans, text = self._xml.spans, self._xml.text
        written = [
            text[slice(*_PARTS[part](spans[element]))] for element, part in elements_of_codes(segment.source)
        ]
        literal = set(NUMBERED_CODE.findall(slot.pair.source + slot.pair.target))
        names = (own[0] for own in NUMBERED_CODE.finditer(slot.source) if own[1] not in literal)
        codes = dict(zip(names, written, strict=True))
        content = escape(slot.fill.text, quote=False).replace("\r", "&#13;").replace("\n", self._xml.newline)
        return NUMBERED_CODE.sub(lambda own: codes.get(own[0], own[0]), content)

    def _notes(self, unit: _Unit, fill: Fill | None) -> Iterator[Edit]:
        """Ours is replaced, or added where the schema has notes."""
        element, spans = unit.element, self._xml.spans
        is_1 = local_name(element) == "trans-unit"
        tag = with_attributes(_tag_beside(element, "note"), {"from" if is_1 else "category": "harness"})
        note = around(tag, escape(fill.note, quote=False)) if fill else ""
        notes = element.findall("{*}note" if is_1 else "{*}notes/{*}note")
        if ours := [own for own in notes if (own.text or "").startswith(REVIEW_NOTE)]:
            is_alone = not (is_1 or note or notes[1:])
            start, end = self._whole(next(ours[0].iterancestors()) if is_alone else ours[0])
            yield start, end, note
        elif note and (is_1 or notes):
            sides = (unit.target, *element.findall("{*}seg-source"), element.find("{*}source"))
            last = notes[-1] if notes else next(side for side in sides if side is not None)
            yield spans[last].end, spans[last].end, self._indent(last) + note
        elif note:
            first = next(
                own
                for own in children(element)
                if local_name(own) in ("originalData", "segment", "ignorable")
            )
            start = spans[first].start
            yield start, start, around(_tag_beside(element, "notes"), note) + self._indent(first)

    def _set(self, element: Element, values: dict[str, str | None]) -> Edit:
        span = self._xml.spans[element]
        return span.start, span.inside, with_attributes(self._tag(element), values)

    def _whole(self, element: Element) -> tuple[int, int]:
        return self._xml.spans[element].start, self._xml.spans[element].end

    def _tag(self, element: Element) -> str:
        return self._xml.text[slice(*self._xml.spans[element][:2])]

    def _inside(self, element: Element) -> str:
        return self._xml.text[slice(*self._xml.spans[element][1:3])]

    def _indent(self, element: Element) -> str:
        start = self._xml.spans[element].start
        return indent_of(self._xml.text[self._xml.text.rfind(">", 0, start) : start])


def _keeps_spaces(source: Element | None) -> bool:
    nesting = [] if source is None else [source, *source.iterancestors()]
    return next(filter(None, (element.get(_XML_SPACE) for element in nesting)), "") == "preserve"


def _tag_beside(element: Element, name: str) -> str:
    return f"<{element.prefix}:{name}>" if element.prefix else f"<{name}>"


def _percent(fill: Fill) -> str | None:
    """Only an exact match has 100, which these tools take for one."""
    return None if fill.confidence is None else str(min(int(100 * fill.confidence), 100 - fill.needs_review))


def _trados_marks(fill: Fill) -> dict[str, str | None]:
    state, origin = ("Draft", "mt") if fill.needs_review else ("Translated", "tm")
    marks = {"conf": state, "origin": origin, "origin-system": fill.origin, "percent": _percent(fill)}
    return marks | {"text-match": None}

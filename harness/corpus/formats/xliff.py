"""XLIFF 1.x and 2.x, with what Trados (SDLXLIFF) and memoQ add to it."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.corpus.files import InputFile
from harness.corpus.formats.markup import XML_LANG, Element, attribute, local_name, segment_texts, stream
from harness.corpus.formats.provenance import is_machine_origin, sortable_date, sortable_trados_date
from harness.corpus.tags import declared_tag
from harness.corpus.units import ReadOptions, Units

_ORIGIN_ATTRIBUTES = frozenset({"state", "state-qualifier", "subState", "status", "origin", "trans-origin"})
_SEGMENT_MARKS = ".//{*}mrk[@mtype='seg']"


@dataclass(slots=True)
class _Segment:
    source: Element | None
    target: Element | None
    id: str
    described_by: tuple[Element | None, ...]
    """The elements whose attributes may say where the translation came from."""
    date: str = ""


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    """Each `file` element names its own languages, so there may be several directions."""
    directions: dict[tuple[str | None, str | None], Units] = {}
    for batch in stream(file, options, "xliff", ("trans-unit", "unit")):
        for unit in batch:
            context = _inherited_attributes(unit)
            languages = _languages(unit, context)
            if languages not in directions:
                directions[languages] = Units(file, languages)
            units = directions[languages]
            for segment in _segments_1(unit) if local_name(unit) == "trans-unit" else _segments_2(unit):
                if context.get("translate") == "no":
                    units.skipped["not to be translated"] += 1
                else:
                    _add(units, segment, _document(unit, file), options.keep_tags)
    return list(directions.values()) or [Units(file)]


def _inherited_attributes(unit: Element) -> dict[str, str]:
    """Of an attribute that several of the enclosing elements have, the nearest counts."""
    nesting = reversed([unit, *unit.iterancestors()])
    return {str(name): str(value) for element in nesting for name, value in element.items()}


def _languages(unit: Element, context: dict[str, str]) -> tuple[str | None, str | None]:
    source = context.get("source-language") or context.get("srcLang")
    target = context.get("target-language") or context.get("trgLang")
    if not target and (translation := unit.find("{*}target")) is not None:
        target = translation.get(XML_LANG)
    return (declared_tag(source) if source else None, declared_tag(target) if target else None)


def _document(unit: Element, file: InputFile) -> str:
    about = next(unit.iterancestors("{*}file"), unit)
    # An id tells documents apart only within one file.
    return about.get("original") or (f"{file.name.name}#{about.get('id')}" if about.get("id") else "")


def _segments_1(unit: Element) -> Iterator[_Segment]:
    children = {local_name(child): child for child in reversed(unit)}
    source, target, segmented = (children.get(name) for name in ("source", "target", "seg-source"))
    name = unit.get("id", "")
    date = sortable_date(attribute(unit, "lastchangedtimestamp"))
    source_marks = [] if segmented is None else segmented.findall(_SEGMENT_MARKS)
    target_marks = [] if target is None else target.findall(_SEGMENT_MARKS)
    if not source_marks or not target_marks:
        yield _Segment(source, target, name, (unit, target), date)
        return
    translations = {mark.get("mid", str(place)): mark for place, mark in enumerate(target_marks)}
    definitions = {definition.get("id"): definition for definition in children.get("seg-defs", ())}
    for place, mark in enumerate(source_marks):
        mark_id = mark.get("mid", str(place))
        # Trados escapes the space in the id of a segment that was split, but only in the mark.
        definition = definitions.get(mark_id.replace("_x0020_", " "))
        values = {} if definition is None else {value.get("key"): value.text for value in definition}
        changed = sortable_trados_date(values.get("modified_on") or values.get("created_on") or "")
        described_by = (unit, target, definition)
        yield _Segment(mark, translations.get(mark_id), f"{name}/{mark_id}", described_by, changed or date)


def _segments_2(unit: Element) -> Iterator[_Segment]:
    segments = unit.findall("{*}segment")
    for number, segment in enumerate(segments, 1):
        name = unit.get("id", "") + (f"/{segment.get('id', number)}" if len(segments) > 1 else "")
        yield _Segment(segment.find("{*}source"), segment.find("{*}target"), name, (segment,))


def _add(units: Units, segment: _Segment, document: str, keep_tags: bool) -> None:
    source, target, tagged = segment_texts(segment.source, segment.target, keep_tags)
    if tagged:
        units.tagged.add(len(units.sources))
    if any(
        str(key).rpartition("}")[2] in _ORIGIN_ATTRIBUTES and is_machine_origin(str(value))
        for element in segment.described_by
        if element is not None
        for key, value in element.items()
    ):
        units.machine_translated.add(len(units.sources))
    units.sources.append(source)
    units.targets.append(target)
    units.documents.append(document)
    units.ids.append(segment.id)
    units.dates.append(segment.date)

"""XLIFF 1.x and 2.x, with what Trados (SDLXLIFF) and memoQ add to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from harness.corpus.formats.inline_tags import segment_texts
from harness.corpus.formats.provenance import is_machine_origin, sortable_date, sortable_trados_date
from harness.corpus.formats.xml_stream import XML_LANG, Element, attribute, children, local_name, stream
from harness.corpus.translation_units import ReadOptions, Units
from harness.formats.files import InputFile
from harness.formats.language_tags import declared_tag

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


@dataclass(frozen=True, slots=True)
class _Scope:
    """What units inherit from the elements around them."""

    source_language: str | None
    target_language: str | None
    translate: str | None
    document: str


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    """Each `file` element names its own languages, so there may be several directions."""
    directions: dict[tuple[str | None, str | None], Units] = {}
    for batch in stream(file, options, "xliff", ("trans-unit", "unit")):
        for parent, siblings in groupby(batch, key=Element.getparent):
            scope = _scope_within(parent, file)
            for unit in siblings:
                languages = (scope.source_language, scope.target_language or _own_target_language(unit))
                if languages not in directions:
                    directions[languages] = Units(file, languages)
                units = directions[languages]
                for segment in _segments_1(unit) if local_name(unit) == "trans-unit" else _segments_2(unit):
                    if unit.get("translate", scope.translate) == "no":
                        units.skipped["not to be translated"] += 1
                    else:
                        _add(units, segment, scope.document, options.keep_tags)
    return list(directions.values()) or [Units(file)]


def _scope_within(parent: Element | None, file: InputFile) -> _Scope:
    nesting = [] if parent is None else [parent, *parent.iterancestors()]

    def nearest(*names: str) -> str | None:
        return next((value for element in nesting for name in names if (value := element.get(name))), None)

    source, target = nearest("source-language", "srcLang"), nearest("target-language", "trgLang")
    file_id = next((element.get("id") for element in nesting if local_name(element) == "file"), None)
    # An id tells documents apart only within one file.
    document = nearest("original") or (f"{file.name.name}#{file_id}" if file_id else "")
    return _Scope(
        source and declared_tag(source), target and declared_tag(target), nearest("translate"), document
    )


def _own_target_language(unit: Element) -> str | None:
    target = unit.find("{*}target")
    tag = None if target is None else target.get(XML_LANG)
    return declared_tag(tag) if tag else None


def _segments_1(unit: Element) -> Iterator[_Segment]:
    parts = {local_name(child): child for child in reversed(children(unit))}
    source, target, segmented = map(parts.get, ("source", "target", "seg-source"))
    name = unit.get("id", "")
    date = attribute(unit, "lastchangedtimestamp")
    date = date and sortable_date(date)
    source_marks = [] if segmented is None else segmented.findall(_SEGMENT_MARKS)
    target_marks = target.findall(_SEGMENT_MARKS) if source_marks and target is not None else []
    if not target_marks:
        yield _Segment(source, target, name, (unit, target), date)
        return
    translations = {mark.get("mid", str(place)): mark for place, mark in enumerate(target_marks)}
    definitions = {definition.get("id"): definition for definition in parts.get("seg-defs", ())}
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

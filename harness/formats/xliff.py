"""XLIFF 1.x and 2.x, with what Trados (SDLXLIFF), memoQ, Phrase and gettext's converters add to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, count, groupby
from operator import attrgetter

from harness.formats.cleaning import as_markup, tidy
from harness.formats.dates import sortable_date, sortable_epoch_date, sortable_trados_date
from harness.formats.files import InputFile
from harness.formats.inline_codes import read_segments
from harness.formats.language_tags import declared_tag
from harness.formats.plurals import by_message, forms_of, rule_in
from harness.formats.units import (
    MACHINE,
    Direction,
    ReadOptions,
    Units,
    label_named,
    labels_of,
    origin_named,
    state_named,
    state_of_text,
    with_labels,
)
from harness.formats.xml_stream import (
    DECLARATION,
    XML_LANG,
    Element,
    attributes,
    checked,
    children,
    local_name,
    stream,
)
from harness.records import Languages, Pair

_ORIGIN_ATTRIBUTES = {"state", "state-qualifier", "subState", "status", "origin", "trans-origin"}
_PROPOSERS = ("origin", "type", "matchType", "state-qualifier", "tool", "tool-id")
"""The attributes that say who made a proposal. memoQ has a number for that, `matchtype`."""
_ENGINE = re.compile(
    r"(?i)(?:deepl|google|microsoft|azure|amazon|modernmt|systran|apertium)(?:.?translat(?:e|or))?"
)
_SUGGESTIONS = frozenset({"fuzzy-match", "mt-suggestion", "tm-suggestion"})
SEGMENT_MARKS = ".//{*}mrk[@mtype='seg']"
_PLURALS, _HEADER = "x-gettext-plurals", "x-gettext-domain-header"
_PHRASE = "http://www.memsource.com/mxlf/2.0"
_PHRASE_CODE = re.compile(r"(\{(?:\d+|j)\}|\{(?:\d+|[biuBIU_^]+)>|<(?:\d+|[biuBIU_^]+)\})")
_WRITTEN_STATES = {
    "unconfirmed": "needs-review-translation",
    "translated": "translated",
    "reviewed": "signed-off",
    "final": "final",
}


@dataclass(slots=True)
class XliffSegment:
    source: Element | None
    target: Element | None
    id: str
    described: dict[str, str]
    """The attributes that may say how far the translation is, and where it came from."""
    date: str = ""
    holder: Element | None = None
    """Where the segment has a state of its own: XLIFF 2's `segment`, or Trados' `seg`."""


@dataclass(frozen=True, slots=True)
class _Scope:
    """What units inherit from the elements around them."""

    source_language: str | None
    target_language: str | None
    translate: str | None
    document: str | None
    is_plural: bool
    is_from_phrase: bool


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    """Each `file` element names its own languages, so there may be several directions."""
    reader = XliffReader(file, options.side == "proposal")
    for batch in stream(file, options, ("xliff",), ("trans-unit", "unit", "tag")):
        for parent, siblings in groupby(batch, key=Element.getparent):
            scope = scope_within(parent, file)
            for element in siblings:
                reader.add(element, scope)
    return list(reader.directions.values()) or [Units(file)]


class XliffReader:
    def __init__(self, file: InputFile, wants_proposals: bool = False) -> None:
        self.file, self.wants_proposals = file, wants_proposals
        self.directions: dict[Direction, Units] = {}
        self.originals: dict[str, str] = {}
        """Trados defines each code once, in the header."""
        self.rule: str | None = None
        self.group: Element | None = None
        self.form = 0

    def add(self, unit: Element, scope: _Scope) -> list[tuple[XliffSegment, Pair]]:
        """Also returns the unit's segments that are to be translated, each with its pair."""
        name = local_name(unit)
        if name == "tag":
            self.originals[unit.get("id", "")] = unit.findtext("{*}ph") or unit.findtext("{*}bpt") or ""
            return []
        parts = {local_name(child): child for child in reversed(children(unit))}
        own_language = parts["target"].get(XML_LANG) if "target" in parts else None
        languages = (
            scope.source_language,
            scope.target_language or (own_language and declared_tag(own_language)),
        )
        units = self.directions.get(languages) or self.directions.setdefault(
            languages, Units(self.file, languages)
        )
        if unit.get("restype") == _HEADER:
            self.rule = rule_in(unit.findtext("{*}target") or unit.findtext("{*}source") or "")
            units.skipped["catalogue header"] += 1
            return []
        originals = self.originals
        if "originalData" in parts:
            originals = {data.get("id", ""): data.text or "" for data in parts["originalData"]}
        elif scope.is_from_phrase:
            marks = unit.iterfind("*/{*}mark")
            originals = {mark.get("id", ""): mark.findtext("{*}content") or "" for mark in marks}
            for side in parts.keys() & {"source", "target"}:
                _mark_up_phrase_codes(parts[side])
        labels = _labels(unit) if "context-group" in parts else {}
        found = []
        segments = list(_segments_1(unit, parts) if name == "trans-unit" else _segments_2(unit))
        for segment in segments:
            if self.wants_proposals:
                segment.target = _proposal(unit, segment, len(segments) == 1)
            if unit.get("translate", scope.translate) == "no":
                units.skipped["not to be translated"] += 1
                continue
            pair = _pair(segment, scope.document, unit.get("resname") or unit.get("name"), originals)
            units.pairs.append(pair := with_labels(pair, labels) if labels else pair)
            if scope.is_plural and "plural_form" not in labels:
                self._number_form(units.pairs, unit.getparent())
                pair = replace(pair, plural_form=self.form, plural_rule=self.rule)
            found.append((segment, pair))
        return found

    def _number_form(self, pairs: list[Pair], group: Element | None) -> None:
        """Converters give the first form the singular as its source, whichever form the rule has for 1."""
        self.form = self.form + 1 if group is self.group else 0
        self.group = group
        pairs[-1] = replace(pairs[-1], plural_form=self.form, plural_rule=self.rule)
        forms = forms_of(self.rule) if self.rule else None
        if forms and 0 < forms.singular == self.form < len(pairs):
            first, last = pairs[-1 - self.form], pairs[-1]
            pairs[-1 - self.form] = replace(last, source=first.source, source_markup=first.source_markup)
            pairs[-1] = replace(first, source=last.source, source_markup=last.source_markup)


def scope_within(parent: Element | None, file: InputFile) -> _Scope:
    nesting = [] if parent is None else [parent, *parent.iterancestors()]

    def nearest(*names: str) -> str | None:
        return next((value for element in nesting for name in names if (value := element.get(name))), None)

    source, target = nearest("source-language", "srcLang"), nearest("target-language", "trgLang")
    file_id = next((element.get("id") for element in nesting if local_name(element) == "file"), None)
    # An id tells documents apart only within one file.
    document = nearest("original") or (file_id and f"{file.name.name}#{file_id}")
    languages = (source and declared_tag(source), target and declared_tag(target))
    is_from_phrase = parent is not None and _PHRASE in parent.nsmap.values()
    return _Scope(
        *languages, nearest("translate"), document or None, nearest("restype") == _PLURALS, is_from_phrase
    )


def _mark_up_phrase_codes(side: Element) -> None:
    """Phrase writes its codes into the text: `{1}` alone, and `{2>` and `<2}` or `{b>` and `<b}` as a pair."""
    if len(side) or not side.text:
        return
    side.text, *pieces = _PHRASE_CODE.split(side.text)
    for code, after in batched(pieces, 2, strict=True):
        name = "ex" if code[0] == "<" else "bx" if code[-1] == ">" else "x"
        side.append(side.makeelement(name, {"id": code[1:-1]}))
        side[-1].tail = after


def _attributes(*elements: Element | None) -> dict[str, str]:
    """By local name, as each tool has a namespace of its own."""
    return {
        str(key).rpartition("}")[2]: str(value)
        for element in elements
        if element is not None
        for key, value in element.items()
    }


def _labels(unit: Element) -> dict[str, str]:
    kinds = ((context.get("context-type", ""), context) for context in unit.iterfind("{*}context-group/*"))
    return {
        label: context.text or ""
        for kind, context in kinds
        if (label := "context" if kind.endswith("msgctxt") else label_named(kind))
    }


def _segments_1(unit: Element, parts: dict[str, Element]) -> Iterator[XliffSegment]:
    source, target, segmented = map(parts.get, ("source", "target", "seg-source"))
    name, described = unit.get("id", ""), _attributes(unit, target)
    date = described.get("lastchangedtimestamp", "")
    date = sortable_date(date) if date else sortable_epoch_date(described.get("modified-at", ""))
    source_marks = [] if segmented is None else segmented.findall(SEGMENT_MARKS)
    target_marks = target.findall(SEGMENT_MARKS) if source_marks and target is not None else []
    # Trados' segments are the same before they are translated, so that a job's ids match its delivery's.
    if not target_marks and (target is not None or not source_marks):
        yield XliffSegment(source, target, name, described, date)
        return
    translations = {mark.get("mid", str(place)): mark for place, mark in enumerate(target_marks)}
    definitions = {definition.get("id"): definition for definition in parts.get("seg-defs", ())}
    for place, mark in enumerate(source_marks):
        mark_id = mark.get("mid", str(place))
        # Trados escapes the space in the id of a segment that was split, but only in the mark.
        definition = definitions.get(mark_id.replace("_x0020_", " "))
        values = {} if definition is None else {value.get("key"): value.text for value in definition}
        changed = sortable_trados_date(values.get("modified_on") or values.get("created_on") or "")
        # It leaves `conf` out until someone has worked on the segment.
        own = (
            described
            if definition is None
            else {**described, "conf": "Unspecified", **_attributes(definition)}
        )
        yield XliffSegment(
            mark, translations.get(mark_id), f"{name}/{mark_id}", own, changed or date, definition
        )


def _segments_2(unit: Element) -> Iterator[XliffSegment]:
    segments = unit.findall("{*}segment")
    for number, segment in enumerate(segments, 1):
        name = unit.get("id", "") + (f"/{segment.get('id', number)}" if len(segments) > 1 else "")
        yield XliffSegment(
            segment.find("{*}source"), segment.find("{*}target"), name, _attributes(segment), holder=segment
        )


def _proposal(unit: Element, segment: XliffSegment, is_only: bool) -> Element | None:
    """What a machine proposed for the segment. None if there are several, as nothing says which was edited."""

    def text(element: Element | None) -> str:
        return tidy(read_segments(element, None, {})[0])

    found = {}
    for candidate in unit.iter("{*}alt-trans", "{*}match", "{*}insertedmatch"):
        source, target = candidate.find("{*}source"), candidate.find("{*}target")
        described = _attributes(candidate, target)
        names = " ".join(described.get(key, "") for key in _PROPOSERS)
        is_machine = (
            origin_named(names)
            or _ENGINE.fullmatch(described.get("origin", ""))
            or described.get("matchtype") == "1"
        )
        if source is not None and text(source):
            is_its = text(source) == text(segment.source)
        else:
            is_its = is_only or segment.id.endswith(f"/{described.get('mid')}")
        if is_machine and is_its and text(target):
            found[text(target)] = target
    # Phrase keeps the machine's proposal even where the translator started from the memory.
    is_edited = len(found) == 1 and segment.described.get("trans-origin") != "tm"
    return next(iter(found.values())) if is_edited else None


def _pair(
    segment: XliffSegment, document: str | None, context: str | None, originals: dict[str, str]
) -> Pair:
    source, target, *markup = read_segments(segment.source, segment.target, originals)
    described = segment.described
    state = state_of_text(_state(described, is_copy=source == target), source, target)
    is_machine = any(origin_named(described[key]) for key in _ORIGIN_ATTRIBUTES & described.keys())
    labels = (document, segment.id or None, segment.date or None, context or None, state)
    return Pair(
        source, target, (), *labels, MACHINE if is_machine else None, None, None, markup[0], markup[1]
    )


def _state(described: dict[str, str], *, is_copy: bool) -> str | None:
    """None if the file does not say. XLIFF's defaults would make every unit of most files unconfirmed."""
    state = state_named(described.get("conf") or described.get("status") or described.get("state", ""))
    if described.get("approved") == "yes" and not (is_copy and state == "untranslated"):
        return state if state in ("translated", "reviewed") else "final"
    if described.get("confirmed") in ("0", "false"):
        return "unconfirmed"
    is_doubted = described.get("approved") == "no" or described.get("state-qualifier") in _SUGGESTIONS
    return state or ("unconfirmed" if is_doubted else None)


def write(pairs: Sequence[Pair], languages: Languages) -> Iterator[str]:
    """XLIFF 1.2, with a `file` for each document."""
    yield f'{DECLARATION}<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
    taken = {pair.id for pair in pairs}
    unused = (name for name in map(str, count(1)) if name not in taken)
    for document, inside in groupby(pairs, key=attrgetter("document")):
        original = attributes({"original": document}) or ' original=""'
        yield checked(
            f'<file{original} datatype="plaintext" '
            f'source-language="{languages.source}" target-language="{languages.target}">\n<body>\n'
        )
        used: set[str] = set()
        for message in by_message(inside):
            is_plural = message[0].plural_form is not None
            yield f'<group restype="{_PLURALS}">\n' * is_plural
            for pair in message:
                # Every unit needs an id, and no two in a file may have the same.
                name = pair.id if pair.id and pair.id not in used else next(unused)
                used.add(name)
                yield checked(_trans_unit(pair, name))
            yield "</group>\n" * is_plural
        yield "</body>\n</file>\n"
    yield "</xliff>\n"


def _trans_unit(pair: Pair, name: str) -> str:
    state = _WRITTEN_STATES.get("unconfirmed" if pair.state == "fuzzy" else pair.state or "")
    held = ["document", "context", "origin", "source_markup", "target_markup"]
    held += ["id"] * (name == pair.id) + ["state"] * (pair.state in _WRITTEN_STATES)
    contexts = "".join(
        f'<context context-type="{label}">{as_markup(text)}</context>'
        for label, text in labels_of(pair, held).items()
    )
    qualifier = "leveraged-mt" if pair.origin == MACHINE else None
    return (
        f'<trans-unit{attributes({"id": name, "resname": pair.context})} xml:space="preserve">\n'
        f" <source>{pair.source_markup or as_markup(pair.source)}</source>\n"
        f" <target{attributes({'state': state, 'state-qualifier': qualifier})}>"
        f"{pair.target_markup or as_markup(pair.target)}</target>\n"
        + (contexts and f" <context-group>{contexts}</context-group>\n")
        + "</trans-unit>\n"
    )

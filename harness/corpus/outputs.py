"""One side of a test set from a file in any format, and which segment each of its texts belongs to."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from pathlib import Path

from harness.corpus.direction import orient
from harness.corpus.part import has_codes, keeping_tags
from harness.corpus.shifts import fit, refuse_hidden_shift, unequal_lengths
from harness.errors import HarnessError
from harness.formats import format_of, one_side, reader
from harness.formats.cleaning import tidy
from harness.formats.decoding import split_lines
from harness.formats.files import InputFile
from harness.formats.remarks import gathering_remarks, remark
from harness.formats.units import KeyedPairs, ReadOptions, Units
from harness.records import Corpus, Languages, Pair, Texts, Written
from harness.text import counted, listed, nfc
lazy from harness.formats.inline_codes import with_placeholders

Places = dict[Hashable, list[int]]

_LABELS = ("id", "document", "context", "plural_form")
_INDENTED = re.compile(r"\n[ \t]+\S.*\n[ \t]+", re.DOTALL)
"""White space that only lays out the XML."""
_LINE_NUMBER = re.compile(r"\d{1,9}")


def read_side(file: InputFile, options: ReadOptions) -> list[str] | list[Units]:
    """The lines of plain text; or else the units, one lot for each system if the file holds several."""
    module = format_of(file)
    if module is None:
        return split_lines(file.read_text(options.encoding))
    found = reader(module)(file, options)
    if options.languages:
        found = orient(found, options.languages, file)[0]
    joined: dict[str, Units] = {}
    for units in found:  # An XLIFF file may spell its languages in more than one way.
        if (whole := joined.setdefault(units.system, units)) is not units:
            whole.pairs += units.pairs
            whole.skipped += units.skipped
    return list(joined.values())


def systems_in(path: Path, languages: Languages, encoding: str | None) -> list[Units]:
    """The outputs that a table or a bilingual file holds. None for plain text, which is not read."""
    file = one_side(path)
    if format_of(file) is None:
        return []
    status = file.path.stat()
    version = (status.st_mtime_ns, status.st_size, status.st_ino)
    # A folder's own date says nothing of its files.
    read = _read_once.__wrapped__ if format_of(file) == "locales" else _read_once
    found, remarks = read(file, ReadOptions(languages, encoding, side="output"), version)
    for text in remarks:
        remark(text)
    return found


@lru_cache(maxsize=1)
def _read_once(file: InputFile, options: ReadOptions, version: object) -> tuple[list[Units], list[str]]:
    """Each of a hundred systems in one workbook asks for it."""
    with gathering_remarks() as remarks:
        return [units for units in read_side(file, options) if isinstance(units, Units)], remarks


def read_systems(path: str | Path, languages: Languages, encoding: str | None = None) -> dict[str, Texts]:
    """By name, the translations of each system in a file, as pairs if it is more than plain text."""
    found: dict[str, Texts] = {
        units.system: units.pairs for units in systems_in(Path(path), languages, encoding)
    }
    return found or {"": split_lines(one_side(path).read_text(encoding))}


def read_outputs(path: str | Path, languages: Languages, encoding: str | None = None) -> list[str]:
    """One system's translations, as they stand in the file and in its order."""
    texts = system_named(read_systems(path, languages, encoding), "", path)
    return [text if isinstance(text, str) else text.target for text in texts]


def system_named(systems: Mapping[str, Texts], name: str, origin: object) -> Texts:
    """The only one, or the one of that name. `june.DeepL` is a name for the system `DeepL`."""
    named = [own for own in systems if f".{name}".endswith(f".{own}") or len(systems) == 1]
    if not named:
        raise HarnessError(
            f"{origin} holds several systems; name one of {listed(list(map(repr, systems)), last='or')}"
        )
    return systems[max(named, key=len)]


class OutputMatcher:
    """Puts each system's translations in the order of the test set: by identity where it can, else by position."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        # A program may have put another test set in the corpus.
        is_part = {*map(id, corpus.test)} <= {*map(id, corpus.whole_test)} if corpus.whole_test else False
        self._whole = corpus.whole_test if is_part else corpus.test
        self._order: dict[str, tuple[str, list[object]]] = {}

    def match(self, origin: str, texts: Texts) -> tuple[list[str], dict[int, Written]]:
        """The translations, and by segment what their file has beyond the text."""
        texts = by_key(origin, texts, self._whole) if isinstance(texts, KeyedPairs) else texts
        corpus, given = self._corpus, [text for text in texts if isinstance(text, Pair)]
        pairs = keeping_tags(given, origin) if corpus.keeps_tags else given
        lines = [pair.target for pair in pairs] or list(map(str, texts))
        found = find_places(origin, pairs, self._whole)
        if found is None:
            self._refuse_other_order(origin, pairs)
            lines, places = self.by_position(origin, lines)
        else:
            by_pair = dict(zip(map(id, self._whole), found, strict=True))
            wanted = [by_pair[id(pair)] for pair in corpus.test]
            refuse_missing(origin, pairs, wanted, corpus.test)
            remark_on_extras(origin, pairs, found)
            places = [place for place in wanted if place is not None]
        written = {
            index: own
            for index, place in enumerate(places if given else ())
            if place < len(given) and (own := _written(given[place], corpus.test[index]))
        }
        return [lines[place] for place in places], written

    def by_position(self, origin: str, lines: list[str]) -> tuple[list[str], Sequence[int]]:
        """Translations of the whole test set still serve when some of its segments were dropped."""
        test = self._corpus.test
        for segments in (test, self._whole):
            if len(fitted := fit(lines, len(segments))) == len(segments):
                refuse_hidden_shift(origin, lines, "the test set", [p.target or p.source for p in segments])
                if segments is test:
                    return fitted, range(len(test))
                places = {id(pair): place for place, pair in enumerate(segments)}
                return fitted, [places[id(pair)] for pair in test]
        raise unequal_lengths(origin, lines, "the test set", [pair.target or pair.source for pair in test])

    def _refuse_other_order(self, origin: str, pairs: Sequence[Pair]) -> None:
        """The references say nothing of their order, but files that disagree on it cannot both be right."""
        for name in ("source", "id"):
            if any(keys := list(map(attrgetter(name), pairs))):
                other, its = self._order.setdefault(name, (origin, keys))
                if keys != its and set(keys) == set(its):
                    raise HarnessError(
                        f"{origin} and {other} have their segments in different orders, and the references do "
                        f"not say which is theirs; give the sources with --source, or references that have {name}s"
                    )


def by_key(origin: str, strings: Sequence[Pair], test: Sequence[Pair]) -> list[Pair]:
    """The test segments with the strings that have their keys. One that is left out is untranslated."""
    has_documents = any(pair.document for pair in strings) and any(pair.document for pair in test)
    found = {(pair.document if has_documents else None, pair.id): pair for pair in strings}
    keys = [(pair.document if has_documents else None, pair.id or pair.context) for pair in test]
    if found.keys().isdisjoint(keys):
        raise HarnessError(
            f"{origin} has none of the test set's keys, such as {_named(test[0])}; "
            "give the references or sources as the same kind of file, or folder"
        )
    own = (found.get(key, Pair("", "")) for key in keys)
    return [
        replace(pair, target=its.target, other_targets=(), target_markup=None, state=its.state)
        for pair, its in zip(test, own, strict=True)
    ]


def _written(output: Pair, segment: Pair) -> Written | None:
    """None unless the file shows that its system was given codes or spacing, or wrote codes."""
    # msgfmt refuses a line break that only the target has at one end. At both ends it is XML's indentation.
    adds_break = output.source and output.target.startswith("\n") != output.target.rstrip(" \t").endswith(
        "\n"
    )
    has_spacing = output.source_markup is not None or tidy(output.source) != nfc(output.source)
    if not (has_codes(output) or has_spacing or adds_break):
        return None
    if not output.source:
        output = replace(output, source=segment.source, source_markup=segment.source_markup)
    own, model = with_placeholders(output), with_placeholders(segment)
    texts = [own.source, own.target]
    if _INDENTED.fullmatch(own.source):
        texts = list(map(tidy, texts))
    # The reference's codes have the same numbers only if its source has the same codes.
    is_alike = model.target and tidy(model.source) == tidy(own.source)
    return Written(nfc(texts[0]), nfc(texts[1]), model.target if is_alike else None)


def find_places(origin: str, pairs: Sequence[Pair], test: Sequence[Pair]) -> list[int | None] | None:
    """For each test segment, which of the pairs it is. None if nothing that both have can tell."""
    if any(pair.source for pair in pairs) and any(pair.source for pair in test):
        return _places_by(origin, pairs, test, _bare_source)
    if _are_named_by_document(pairs) and _are_named_by_document(test):
        return _places_by(origin, pairs, test, attrgetter("document"))
    ids = {pair.id for pair in pairs}
    if None in ids or not pairs:
        return None
    if ids <= {pair.context for pair in test}:  # A resource name is the id that people know.
        return _places_by(origin, pairs, [replace(pair, id=pair.context) for pair in test], attrgetter("id"))
    is_numbered = all(_LINE_NUMBER.fullmatch(name or "") for name in ids)
    numbers = [int(pair.id or 0) for pair in pairs] if is_numbered else []
    first = min(numbers, default=-1)
    counts_lines = first in (0, 1) and 2 * sum(number - first < len(test) for number in numbers) > len(pairs)
    known = {pair.id for pair in test}
    # Rows counted from 1 need not be the test set's ids, even if those are numbers too.
    if None not in known and (ids <= known or not counts_lines):
        documents = {pair.document for pair in pairs} & {pair.document for pair in test} - {None}
        return _places_by(
            origin, pairs, test, attrgetter("id", "document") if documents else attrgetter("id")
        )
    # Numbers that start again in each document are no line numbers.
    if counts_lines and (len(ids) == len(pairs) or len({pair.document for pair in pairs}) == 1):
        lines = [Pair("", "", id=str(number)) for number in range(first, first + len(test))]
        numbered = [replace(pair, id=str(number)) for pair, number in zip(pairs, numbers, strict=True)]
        return _places_by(origin, numbered, lines, attrgetter("id"))
    for (before, its), (pair, number) in pairwise(zip(pairs, numbers, strict=False)):
        if number <= its and pair.document == before.document:
            raise HarnessError(
                f"{origin} has id {number} after id {its}, and the references have no ids to say which order is "
                "theirs; give it the sources, or put it in their order and delete its ids"
            )
    return None


def _are_named_by_document(pairs: Sequence[Pair]) -> bool:
    """Where each segment is a document and has no id, as under `doc_id`, that is its id."""
    names = {pair.document for pair in pairs if not pair.id}
    return None not in names and len(names) == len(pairs) > 1


def _bare_source(pair: Pair) -> str:
    """Tools differ in what they make of line breaks and no-break spaces."""
    return "".join(tidy(pair.source).split())


def _spaced_source(pair: Pair) -> str | None:
    return tidy(pair.source) or None


def _places_by(
    origin: str, pairs: Sequence[Pair], test: Sequence[Pair], identity: Callable[[Pair], Hashable]
) -> list[int | None]:
    given, wanted = _grouped(pairs, identity), _grouped(test, identity)
    single = [(pairs[place], test[own]) for place, own in _unrepeated(given, wanted)]
    # Further labels tell repeats apart, unless the two files are seen to use them differently.
    known: list[Callable[[Pair], Hashable]] = [_spaced_source, *map(attrgetter, _LABELS)]
    labels = [
        label
        for label in known
        if ({*map(label, pairs)} & {*map(label, test)}) - {None}
        and all(label(a) == label(b) for a, b in single)
    ]
    if labels:
        given, wanted = (
            _grouped(side, lambda pair: (identity(pair), *(label(pair) for label in labels)))
            for side in (pairs, test)
        )
    places: list[int | None] = [None] * len(test)
    doubtful = None
    for key, own in wanted.items():
        candidates = given.get(key, [])
        differ = len({pairs[place].target for place in candidates}) > 1
        if differ and len(candidates) != len(own):
            raise _ambiguous(origin, test[own[0]])
        if differ and len({test[place].references for place in own}) > 1:
            doubtful = test[own[0]]
        # A memory has a repeated source once, and that then serves for each.
        for place, candidate in zip(
            own, candidates if differ else (candidates * len(own))[: len(own)], strict=False
        ):
            places[place] = candidate
    # Repeats were taken in the order of the file, which says nothing if it has been sorted.
    order = [place for place, _ in _unrepeated(given, wanted)]
    if doubtful and order != sorted(order):
        raise _ambiguous(origin, doubtful)
    return places


def _grouped(pairs: Sequence[Pair], identity: Callable[[Pair], Hashable]) -> Places:
    places: Places = {}
    for place, key in enumerate(map(identity, pairs)):
        places.setdefault(key, []).append(place)
    return places


def _unrepeated(given: Places, wanted: Places) -> list[tuple[int, int]]:
    """The places in the file and in the test set of what each has once."""
    return [
        (given[key][0], own[0]) for key, own in wanted.items() if len(own) == 1 == len(given.get(key, ()))
    ]


def _ambiguous(origin: str, pair: Pair) -> HarnessError:
    return HarnessError(
        f"{origin} translates {_named(pair)} in more than one way, and does not say which is for which segment; "
        "give it the test set's ids, or each segment once and in the test set's order"
    )


def refuse_missing(
    origin: str, pairs: Sequence[Pair], places: Sequence[int | None], test: Sequence[Pair]
) -> None:
    missing = [
        f"segment {number} ({_named(test[number - 1])})"
        for number, place in enumerate(places, 1)
        if place is None
    ]
    if missing:
        raise HarnessError(
            f"{origin} lacks {len(missing):,} of the {len(test):,} test segments: {listed(missing, 4)}; "
            + (
                f"it has others, such as {listed(extras, 2)}. Check that it translates this version of the text, "
                "and that no spreadsheet has retyped its sources"
                if (extras := _extras(pairs, places))
                else "add them, or check that it translates this version of the text"
            )
        )


def remark_on_extras(origin: str, pairs: Sequence[Pair], places: Sequence[int | None]) -> None:
    if extras := _extras(pairs, places):
        remark(
            f"{origin} has {counted(len(extras), 'segment')} beyond the test set, not scored: {listed(extras, 4)}."
        )


def _extras(pairs: Sequence[Pair], places: Sequence[int | None]) -> list[str]:
    used = set(places)
    unused = (pair for place, pair in enumerate(pairs) if place not in used)
    return [_named(pair) for pair in unused if (pair.source + pair.target).strip()]


def _named(pair: Pair) -> str:
    text = tidy(pair.source or pair.target)
    quoted = f"'{text[:40]}{'...' * (len(text) > 40)}'"
    return f"id {pair.id}, {quoted}" if pair.id else quoted

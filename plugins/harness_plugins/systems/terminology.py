"""Making a translation follow a glossary, whichever system made it.

Where the system chose other words for a term, those give way to the approved ones, and the rest stays. Where they
cannot be told apart, the source is translated again with a placeholder for the term, which then takes its place.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from harness.api import Example, Languages, Pair, Tables, base_language, is_unspaced
from harness_plugins.language.lexemes import lemma
from harness_plugins.language.subwords import writes_compounds
from harness_plugins.language.surface.batch import UNLINKED, link
from harness_plugins.language.surface.repair import restore_protected
from harness_plugins.language.tokens import HYPHEN, Tokens, is_word, normalise, spell, tokenise
from harness_plugins.metrics.glossary import Entry, Glossary, Usage
from harness_plugins.metrics.phrases import Phrase, units_of
from harness_plugins.systems.inflection import PhraseFitter

type Translate = Callable[[str], Sequence[Sequence[str]]]
"""The keys of a system's candidates for a text, best first."""

_LEAST_STRENGTH = 0.1
_SHARED_STRENGTH = 0.3
"""A word that translates another source word this strongly may be a compound of both."""
_SHORTEST_STEM = 4
_LONGEST_GAP = 2
"""Between the words that translate one term: `barre d' outils`."""
_CAPITALISE_NOUNS = ("de", "lb")


class _Term(NamedTuple):
    """One use in a source."""

    span: range
    entry: Entry


class Terminology:
    """`tables` holds those of `learn_confidence` and `learn_surface`. All places are those of keys."""

    def __init__(self, pairs: Sequence[Pair], languages: Languages, tables: Tables) -> None:
        pairs = [pair for pair in pairs if pair.source.strip() and pair.target.strip()]
        self._glossary, self._languages, self._tables = Glossary(pairs, languages), languages, tables
        self._partners = tables["surface_partners"]
        self._ranks = {phrase: rank for rank, phrase in enumerate(self._glossary.written)}
        self._sources = {target: pair.source for pair in pairs for target in pair.references}

    @cached_property
    def _fitter(self) -> PhraseFitter:
        return PhraseFitter(self._tables, self._languages, self._glossary.translations.is_form)

    def has_terms(self, source: Sequence[str]) -> bool:
        return bool(self._terms(source))

    def faults(self, source: Sequence[str], keys: Sequence[str]) -> int:
        """How many of the source's terms are forbidden words here, or less often approved ones than they occur."""
        terms = self._terms(source)
        return sum(not _suffices(usage, terms) for usage in self._usage(source, terms, keys).values())

    def enforce(
        self, source: Tokens, keys: Sequence[str], translate: Translate
    ) -> tuple[list[str], list[Example]]:
        """The keys with every term right, and a note of each change."""
        terms, masked = self._terms(source.keys), list[_Term]()
        while True:
            notes: list[Example] = []
            for term in masked:
                place = keys.index(_mask(term))
                rest = [*keys[:place], *keys[place + 1 :]]
                keys = self._put(source, term, rest, range(place, place), translate, notes)
            keys, unplaced = self._swapped(source, terms, keys, translate, notes)
            if not (unplaced := [term for term in unplaced if term not in masked]):
                return self.cased(source, keys), notes
            masked += unplaced
            text = _with_masks(source, masked)
            keys = restore_protected(normalise(text), translate(text)[0], self._partners)

    def cased(self, source: Tokens, keys: Sequence[str]) -> list[str]:
        """With the glossary's capitals, unless they only follow those of its source; a kept term has its own."""
        terms, cased = self._terms(source.keys), list(keys)
        usage = self._usage(source.keys, terms, keys)
        for term in terms:
            spellings = [self._spelling(phrase, source, term) for phrase in self._approved(term.entry)]
            for span in usage[term.entry].approved:
                for words in spellings:
                    if [word.lower() for word in words] == list(keys[span.start : span.stop]):
                        cased[span.start : span.stop] = words
        return cased

    def _spelling(self, phrase: Phrase, source: Tokens, term: _Term) -> list[str]:
        written = self._glossary.written[phrase]
        tokens, own = tokenise(written), slice(term.span.start, term.span.stop)
        if tokens.keys == source.keys[own]:
            return [
                word if word.lower() == key else key
                for word, key in zip(source.words[own], tokens.keys, strict=True)
            ]
        term_written = self._sources[written]
        is_meant = not term_written[0].isupper() or term_written == written
        has_nouns = base_language(self._languages.target) in _CAPITALISE_NOUNS
        spelling = list(tokens.keys)
        for place, (word, key) in enumerate(zip(tokens.words, tokens.keys, strict=True)):
            # Train shows which of its own words are nouns.
            is_noun = has_nouns and key not in self._partners and (place > 0 or len(spelling) == 1)
            if word.lower() == key and (is_meant or is_noun or not word.istitle()):
                spelling[place] = word
        return spelling

    def _terms(self, source: Sequence[str]) -> list[_Term]:
        units = units_of(source, self._languages.source)
        found = self._glossary.terms_in(tuple(unit for _, unit in units))
        terms = (_Term(_in_keys(span, units), entry) for span, entry in found.items())
        return [term for term in terms if not _is_in_name(term.span, source)]

    def _usage(
        self, source: Sequence[str], terms: Sequence[_Term], keys: Sequence[str]
    ) -> dict[Entry, Usage]:
        units = units_of(keys, self._languages.target) if terms else []
        uses = self._glossary.usage((term.entry for term in terms), [unit for _, unit in units])
        usage = {
            entry: Usage(entry, *([_in_keys(span, units) for span in spans] for spans in found))
            for entry, *found in uses
        }
        for term in terms:
            if not (own := usage[term.entry]).approved:
                own.approved.extend(self._unlisted_forms(source[term.span[-1]], term.entry, keys))
        return usage

    def _unlisted_forms(self, source: str, entry: Entry, keys: Sequence[str]) -> Iterator[range]:
        """Dictionaries give a form one lemma: Polish `nazwie` is not of `nazwa` there, but is best left alone."""
        for place, key in enumerate(keys):
            if key != source and self._strength(key, source):
                for word, *more in entry.approved:
                    stem = Prefix.similarity(key, word)
                    is_near = stem >= max(_SHORTEST_STEM, len(word) - 1, len(key) - 2) and not more
                    if is_near and word != source and lemma(key, self._languages.target) != key:
                        yield range(place, place + 1)

    def _approved(self, entry: Entry) -> list[Phrase]:
        """In the order of the file."""
        return sorted(entry.approved, key=self._ranks.__getitem__)

    def _swapped(
        self,
        source: Tokens,
        terms: Sequence[_Term],
        keys: Sequence[str],
        translate: Translate,
        notes: list[Example],
    ) -> tuple[Sequence[str], list[_Term]]:
        """The keys with what could be put right in place, and the terms that could not."""
        for term in terms:
            for _ in self._usage(source.keys, terms, keys)[term.entry].forbidden:
                if spans := self._usage(source.keys, terms, keys)[term.entry].forbidden:
                    keys = self._put(source, term, keys, max(spans, key=len), translate, notes)
        for term in terms:
            usage = self._usage(source.keys, terms, keys)
            if not _suffices(usage[term.entry], terms):
                taken = {place for each in usage.values() for span in each.approved for place in span}
                if span := self._rendering(source, term, keys, taken, translate):
                    keys = self._put(source, term, keys, span, translate, notes)
        usage = self._usage(source.keys, terms, keys)
        return keys, [term for term in terms if not usage[term.entry].is_right]

    def _put(
        self,
        source: Tokens,
        term: _Term,
        keys: Sequence[str],
        span: range,
        translate: Translate,
        notes: list[Example],
    ) -> list[str]:
        own = source.keys[term.span.start : term.span.stop]
        phrases = [tuple(normalise(self._glossary.written[each])) for each in self._approved(term.entry)]
        if not phrases:
            # Nothing is approved, so the system's best that is not forbidden will do.
            allowed = (tuple(each) for each in translate(spell(own)) if not self.faults(own, each))
            phrases = [next(filter(None, allowed), own)]
        if phrases[0] == own:
            made = [*keys[: span.start], *own, *keys[span.stop :]]
        else:
            made = self._fitter.fit(keys, span, phrases, own[-1])
        new = made[span.start : len(made) - len(keys) + span.stop]
        old = f"in place of “{spell(keys[span.start : span.stop])}”" if span else ""
        notes.append(Example("term", spell(own), spell(new), old))
        return made

    def _rendering(
        self, source: Tokens, term: _Term, keys: Sequence[str], taken: Collection[int], translate: Translate
    ) -> range | None:
        """The keys that translate the term and nothing else, if that can be told."""
        own = source.keys[term.span.start : term.span.stop]
        if is_unspaced(self._languages.target):
            # Single characters have no reliable partners, so this looks for the term's translation by itself.
            spans = (span for each in (own, *translate(spell(own))) for span in _places_of(each, keys))
            return max(
                (span for span in spans if not any(place in taken for place in span)), key=len, default=None
            )
        if base_language(self._languages.target) == "ko":
            keys = [self._stem(key, own) for key in keys]
        links = [
            origin
            if origin != UNLINKED and self._strength(key, source.keys[origin]) >= _LEAST_STRENGTH
            else UNLINKED
            for key, origin in zip(keys, link(source.keys, keys, self._partners), strict=True)
        ]
        places = [place for place, origin in enumerate(links) if origin in term.span]
        is_whole = all(place in links or len(source.keys[place]) < _SHORTEST_STEM for place in term.span)
        if not is_whole or not 0 < len(places) <= len(own) + _LONGEST_GAP:
            return None
        span = range(places[0], places[-1] + 1)
        between = [place for place in span if place not in places]
        unserved = {
            place: key for place, key in enumerate(source.keys) if key not in own and place not in links
        }
        beside = (unserved.get(place, "") for place in (term.span.start - 1, term.span.stop))
        if writes_compounds(self._languages.target) and max(map(len, beside)) >= _SHORTEST_STEM:
            return None
        is_clean = (
            len(between) <= _LONGEST_GAP
            and all(
                links[place] == UNLINKED and (is_word(keys[place]) or keys[place] == HYPHEN)
                for place in between
            )
            and not any(place in taken for place in span)
            and all(
                self._strength(keys[place], key) < _SHARED_STRENGTH
                for place in span
                for key in unserved.values()
            )
        )
        return span if is_clean else None

    def _stem(self, key: str, own: Sequence[str]) -> str:
        """A Korean word without its particle, if the rest translates one of these words."""
        stems = (key[:cut] for cut in range(1, len(key)))
        return next((stem for stem in stems if self._strength(stem, own[-1]) >= _LEAST_STRENGTH), key)

    def _strength(self, key: str, source_key: str) -> float:
        return 1.0 if key == source_key else float(self._partners.get(key, {}).get(source_key, 0.0))


def _suffices(usage: Usage, terms: Sequence[_Term]) -> bool:
    needed = sum(term.entry == usage.entry for term in terms) if usage.entry.approved else 0
    return not usage.forbidden and len({span.start for span in usage.approved}) >= needed


def _is_in_name(span: range, source: Sequence[str]) -> bool:
    """Whether it is one of three or more words joined by hyphens, as `objects` is in `git-pack-objects`."""
    if len(span) > 1:
        return False
    joined = [
        source[at] == HYPHEN if 0 <= at < len(source) else False
        for at in range(span.start - 3, span.stop + 3, 2)
    ]
    return any(map(all, pairwise(joined)))


def _in_keys(span: range, units: Sequence[tuple[int, str]]) -> range:
    return range(units[span[0]][0], units[span[-1]][0] + 1)


def _places_of(phrase: Sequence[str], keys: Sequence[str]) -> Iterator[range]:
    spans = (range(start, start + len(phrase)) for start in range(len(keys) - len(phrase) + 1))
    return (span for span in spans if span and list(keys[span.start : span.stop]) == list(phrase))


def _mask(term: _Term) -> str:
    return f"{{glossary{term.span.start}}}"


def _with_masks(source: Tokens, terms: Collection[_Term]) -> str:
    pieces = list(map(str.__add__, source.gaps, source.words, strict=False))
    for term in terms:
        pieces[term.span.start : term.span.stop] = [f" {_mask(term)} ", *[""] * (len(term.span) - 1)]
    return "".join(pieces)

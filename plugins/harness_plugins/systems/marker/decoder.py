"""Translation: the sentence store first, then chunks, templates and words, recombined and ranked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

import numpy as np

from harness.api import Example, Languages, Tables
from harness_plugins.language.arrays import Ints, ids_of
from harness_plugins.language.bitext import UNKNOWN, code_sentences
from harness_plugins.language.tokens import is_word, normalise, spell
from harness_plugins.systems.decoding import (
    Candidate,
    Decoded,
    Decoder,
    Substitutions,
    explain_substitutions,
    probability_of_best,
)
from harness_plugins.systems.groundwork import markers_in
from harness_plugins.systems.marker.chunks import CATEGORIES, NO_CATEGORY, ChunkedText, is_function
from harness_plugins.systems.marker.corrections import Corrections, Entries
from harness_plugins.systems.marker.lookup import (
    COPIED,
    CORRECTED,
    SUPPLIED,
    Fragment,
    Fragments,
    Recombination,
    StoreMatches,
)
from harness_plugins.systems.marker.recombination import recombine
from harness_plugins.systems.marker.stores import StoreKind, Stores

_GROUP_CHARACTERS = 10_000

Engine = Callable[[Sequence[str]], Mapping[str, str]]
"""Another system's translations of some words; it may have none for a word."""


@dataclass(frozen=True)
class Lookup[Matches: StoreMatches]:
    """Some inputs, and what is on offer for them. The lists have an entry per input."""

    text: ChunkedText
    ids: Ints
    """Of the tokens of `text`, in train's source."""
    matches: Matches
    substitutions: list[Substitutions]
    keys: list[list[str]]
    fragments: list[Fragments]


class MarkerDecoder(Decoder):
    def __init__(
        self, tables: Tables, languages: Languages, word_translations: int, engine: Engine | None
    ) -> None:
        super().__init__(tables)
        self._source_ids = ids_of(tables["source_words"])
        self._target_words: Sequence[str] = tables["target_words"]
        self._target_ids = ids_of(self._target_words)
        self._target_roles: list[int] = tables["target_roles"].tolist()
        self._markers, _ = markers_in(tables)
        self._stores = Stores.from_tables(tables)
        self._target_language = languages.target
        self.correct(tables["corrections"])
        self._word_translations = word_translations
        self._engine = engine

    def correct(self, entries: Entries) -> None:
        """Use these corrections in place of those in the tables."""
        self._corrections = Corrections(entries, self._target_language)

    def is_exact_match(self, source: str) -> bool:
        return super().is_exact_match(source) and not self._corrections.cover(normalise(source))

    def decode(self, sources: Sequence[str]) -> Iterator[Decoded]:
        for group in _groups(sources):
            found = self._look_up(group, self._match)
            for number, ranked in enumerate(self._recombine(found)):
                text, substitutions, fragments = (
                    found.text,
                    found.substitutions[number],
                    found.fragments[number],
                )
                if ranked:
                    explainer = _Explainer(self._stores, text, number, fragments, self._spell)
                    yield self._describe(ranked, explainer, explain_substitutions(substitutions))
                else:
                    yield Decoded(
                        [Candidate([key for key, _ in substitutions], 0.0)], confidence=0.0, coverage=0.0
                    )

    def _match(self, text: ChunkedText, ids: Ints) -> StoreMatches:
        return StoreMatches(self._stores, text, ids)

    def _recombine(self, found: Lookup[StoreMatches]) -> Iterator[list[Recombination]]:
        """The best candidates for each input."""
        chunks = found.text.chunks
        for number, fragments in enumerate(found.fragments):
            own, offset = slice(*chunks.firsts[number : number + 2]), found.text.starts[number]
            columns = chunks.starts[own] - offset, chunks.bodies[own] - offset, chunks.categories[own]
            openings = {
                body: (start, category)
                for start, body, category in np.transpose(columns).tolist()
                if start < body
            }
            yield recombine(fragments, openings, self._stores, self._target_roles, self._alternatives)

    def _look_up[Matches: StoreMatches](
        self, sources: Sequence[str], match: Callable[[ChunkedText, Ints], Matches]
    ) -> Lookup[Matches]:
        substitutions = [self._read(source) for source in sources]
        inputs = [[part for _, parts in each for part in parts] for each in substitutions]
        # With a vocabulary of its own, so that words which train lacks keep their spelling.
        text = ChunkedText(code_sentences("input", inputs), "input", self._markers)
        ids = np.array([self._source_ids.get(word, UNKNOWN) for word in text.words], np.int32)[text.tokens]
        matches = match(text, ids)
        options = matches.best(self._word_translations)
        self._fill_gaps(inputs, options)
        for keys, fragments in zip(inputs, options, strict=True):
            self._correct(keys, fragments)
        return Lookup(text, ids, matches, substitutions, inputs, options)

    def _read(self, source: str) -> Substitutions:
        return [(key, (key,)) for key in normalise(source)]

    def _fill_gaps(self, inputs: Sequence[Sequence[str]], matches: Sequence[Fragments]) -> None:
        """Give each token that has no fragment of its own the base dictionary's translation, or else itself."""
        gaps = [
            (fragments, place, key, keys[place - 1] if place else key)
            for keys, fragments in zip(inputs, matches, strict=True)
            for place, key in enumerate(keys)
            if (place, place + 1) not in fragments
        ]
        learnt = self.tables.get("dictionary", {})
        supplied = (
            self._engine(sorted({key for _, _, key, _ in gaps if is_word(key)})) if self._engine else {}
        )
        for fragments, place, key, before in gaps:
            if key in learnt:
                # Neighbours that share a translation, as the characters of a Chinese word do, give it once.
                is_given = before != key and learnt.get(before) == learnt[key]
                keys, origin = [] if is_given else learnt[key].split(), SUPPLIED
            else:
                keys = normalise(supplied[key]) if key in supplied else [key]
                origin = COPIED if keys == [key] else SUPPLIED
            fragments[place, place + 1] = [self._fragment(place, place + 1, keys, origin)]

    def _correct(self, keys: Sequence[str], fragments: Fragments) -> None:
        for (start, end), translations in self._corrections.find(keys).items():
            corrected = [self._fragment(start, end, translation, CORRECTED) for translation in translations]
            self._corrections.override(fragments, corrected, self._spell)

    def _fragment(self, start: int, end: int, keys: Sequence[str], origin: str) -> Fragment:
        tokens = [self._target_ids.get(key, self._target_ids.get(key.lower(), UNKNOWN)) for key in keys]
        return Fragment(start, end, 0.0, tokens, keys=keys, origin=origin)

    def _spell(self, fragment: Fragment) -> Sequence[str]:
        return fragment.keys or [self._target_words[token] for token in fragment.tokens]

    def _keys(self, fragments: Sequence[Fragment]) -> list[str]:
        return [key for fragment in fragments for key in self._spell(fragment)]

    def _describe(
        self, ranked: Sequence[Recombination], explainer: _Explainer, notes: list[Example]
    ) -> Decoded:
        candidates = [Candidate(self._keys(used), score) for score, used in ranked]
        used = explainer.longest(ranked[0].fragments)
        coverage = explainer.coverage(used)
        confidence = (explainer.support(used) + coverage * probability_of_best(candidates)) / 2
        return Decoded(candidates, confidence, coverage, [*notes, *explainer.examples(used)])


def _groups(sources: Sequence[str]) -> list[list[str]]:
    """Runs of sources that are looked up together, short enough to bound the memory that this takes."""
    numbers = (total // _GROUP_CHARACTERS for total in accumulate(map(len, sources)))
    return [list(group) for _, group in groupby(sources, lambda _: next(numbers))]


# What a translation was built from, how much of the input that covers, and how far to trust it.

_MOST_PARTS = 6


class _Explainer:
    """For one sentence of `text`. `translation` gives a fragment's target keys."""

    def __init__(
        self,
        stores: Stores,
        text: ChunkedText,
        sentence: int,
        offered: Fragments,
        translation: Callable[[Fragment], Sequence[str]],
    ) -> None:
        self._stores = stores
        self._offered = offered
        self._translation = translation
        start, end = text.starts[sentence : sentence + 2]
        self._keys = [text.words[token] for token in text.tokens[start:end].tolist()]
        self._roles = text.roles[start:end]
        chunks = slice(*text.chunks.firsts[sentence : sentence + 2])
        bodies = (text.chunks.bodies[chunks] - start).tolist()
        self._categories = dict(zip(bodies, text.chunks.categories[chunks].tolist(), strict=True))

    def coverage(self, fragments: Sequence[Fragment]) -> float:
        """The share of the words that have a translation."""
        words = sum(map(is_word, self._keys))
        return 1 - sum(map(self._is_untranslated, fragments)) / words if words else 1.0

    def support(self, fragments: Sequence[Fragment]) -> float:
        """The mean, over the tokens, of the probability of the fragment that each is in."""
        total = 0.0
        for fragment in fragments:
            if fragment.row >= 0:
                count, source_count, _ = self._stores.totals[fragment.row].tolist()
                # One example more than was seen, which might have gone otherwise.
                probability = count / (source_count + 1)
            else:
                probability = not self._is_untranslated(fragment)
            total += probability * (fragment.end - fragment.start)
        return total / len(self._keys)

    def longest(self, used: Sequence[Fragment]) -> list[Fragment]:
        """The same words, credited to a stored chunk or sentence where one gives what several parts gave."""
        merged: list[Fragment] = []
        for fragment in used:
            merged.append(fragment)
            for first in range(max(len(merged) - _MOST_PARTS, 0), len(merged) - 1):
                if whole := self._stored_whole(merged[first:]):
                    merged[first:] = [whole]
                    break
        return merged

    def _stored_whole(self, parts: Sequence[Fragment]) -> Fragment | None:
        start, end = min(part.start for part in parts), max(part.end for part in parts)
        if (start, end) not in self._offered or sum(part.end - part.start for part in parts) != end - start:
            return None
        tokens = [token for part in parts for token in part.tokens]
        for whole in self._offered[start, end]:
            is_stored = whole.tokens == tokens and whole.row >= 0
            if is_stored and self._stores.counts[whole.row, [StoreKind.SENTENCE, StoreKind.CHUNK]].any():
                return whole
        return None

    def examples(self, fragments: Sequence[Fragment]) -> tuple[Example, ...]:
        """In the order of the translation. Marks and numbers that only pass through are left out."""
        return tuple(
            self._example(fragment)
            for fragment in fragments
            if any(map(is_word, [*self._keys[fragment.start : fragment.end], *self._translation(fragment)]))
        )

    def _is_untranslated(self, fragment: Fragment) -> bool:
        return fragment.origin == COPIED and is_word(self._keys[fragment.start])

    def _example(self, fragment: Fragment) -> Example:
        source, target = spell(self._keys[fragment.start : fragment.end]), spell(self._translation(fragment))
        if fragment.row < 0:
            return Example(fragment.origin, source, target)
        row = fragment.row
        count, source_count, _ = self._stores.totals[row].tolist()
        seen = f"{count} of {source_count}"
        category = self._categories.get(fragment.start, NO_CATEGORY)
        if category != NO_CATEGORY and self._stores.source_categories[row] >> category & 1:
            target_category = self._stores.target_categories[row]
            return Example("template", _tagged(category, source), _tagged(target_category, target), seen)
        if fragment.is_insertion:
            return Example("word", source, target, "marker that the target adds")
        role = self._roles[fragment.start : fragment.start + 1]
        marked = int(role[0]) if is_function(role)[0] else NO_CATEGORY
        counts = self._stores.counts[row]
        store = StoreKind.WORD if counts[StoreKind.WORD] else StoreKind(int(counts.astype(bool).argmax()))
        tag = CATEGORIES[marked] or ("LEX" if store is StoreKind.WORD else None)
        return Example(store.name.lower(), source, target, f"<{tag}>, {seen}" if tag else seen)


def _tagged(category: int, text: str) -> str:
    return f"<{CATEGORIES[category]}> {text}" if category != NO_CATEGORY else text

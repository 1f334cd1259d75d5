"""Translation: the sentence store first, then chunks, templates and words, recombined and ranked."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, chain, groupby

import numpy as np

from harness.api import Alternative, Example, Languages, Tables, Translation
from harness_plugins.language.arrays import Doubles, starts_of
from harness_plugins.language.bitext import UNKNOWN
from harness_plugins.language.markers import Markers
from harness_plugins.language.surface import Surface
from harness_plugins.language.tokens import is_word, normalise, tokenise
from harness_plugins.systems.marker.chunks import roles_of
from harness_plugins.systems.marker.corrections import Corrections
from harness_plugins.systems.marker.explanation import Account
from harness_plugins.systems.marker.fragments import COPIED, CORRECTED, SUPPLIED, Fragment, Fragments, Matches
from harness_plugins.systems.marker.negation import Negations
from harness_plugins.systems.marker.order import move_odds
from harness_plugins.systems.marker.recombination import Candidate, Recombiner
from harness_plugins.systems.marker.stores import Stores
from harness_plugins.systems.marker.text import Spans, Text
from harness_plugins.systems.marker.unknown import StandIns
from harness_plugins.systems.marker.weights import WEIGHTS

_MOST_ALTERNATIVES = 5
_GROUP_CHARACTERS = 10_000

Engine = Callable[[Sequence[str]], Mapping[str, str]]
"""Another system's translations of some words; it may have none for a word."""


class Translator:
    def __init__(
        self, tables: Tables, languages: Languages, word_translations: int, engine: Engine | None
    ) -> None:
        self._sentences: Mapping[str, Sequence[tuple[str, int]]] = tables["sentences"]
        self._source_ids = {word: number for number, word in enumerate(tables["source_words"])}
        self._target_words: Sequence[str] = tables["target_words"]
        self._target_ids = {word: number for number, word in enumerate(self._target_words)}
        self._markers = Markers.from_tables(tables["source_markers"])
        self._stores = Stores.from_tables(tables)
        self._order = tables["order"]
        self._negations = Negations(self._markers, tables["target_negations"], self._stores)
        self._recombiner = Recombiner(tables, self._negations)
        self._surface = Surface(tables)
        self._corrections = Corrections(tables["corrections"], languages.target)
        known = dict.fromkeys(sorted(self._corrections.words), 1) | self._translatable(tables)
        self._stand_ins = StandIns(known, languages.source, self._markers)
        self._word_translations = word_translations
        self._engine = engine

    def _translatable(self, tables: Tables) -> dict[str, int]:
        """How often train has each word that the stores can translate on its own."""
        words, counts = tables["source_words"], tables["source_counts"].tolist()
        ids = np.arange(len(words), dtype=np.int32)
        _, stored = self._stores.find(Spans(ids).digests(ids, ids + 1))
        return {words[word]: counts[word] for word in np.unique(stored).tolist()}

    def translate(self, sources: Sequence[str]) -> list[Translation]:
        done = {source: self._recall(source) for source in sources}
        new = [source for source, translation in done.items() if translation is None]
        for group in _groups(new):
            done |= zip(group, self._compose(group), strict=True)
        return [translation for source in sources if (translation := done[source])]

    def _recall(self, source: str) -> Translation | None:
        keys = normalise(source)
        if not keys:
            return Translation(source, confidence=1.0, coverage=1.0)
        if source not in self._sentences or self._corrections.cover(keys):
            return None
        stored = self._sentences[source]
        total = sum(count for _, count in stored)
        ranked = tuple(Alternative(text, count / total) for text, count in stored[:_MOST_ALTERNATIVES])
        example = Example("sentence", source, ranked[0].text, f"{stored[0][1]} of {total}")
        return Translation(ranked[0].text, ranked[0].probability, 1.0, ranked, (example,))

    def _compose(self, sources: Sequence[str]) -> list[Translation]:
        inputs = [self._keys(source) for source in sources]
        words = list(dict.fromkeys(chain.from_iterable(inputs)))
        numbers = {word: number for number, word in enumerate(words)}
        tokens = np.array([numbers[key] for keys in inputs for key in keys], np.int32)
        text = Text(words, roles_of(words, self._markers), tokens, starts_of([len(keys) for keys in inputs]))
        ids = np.array([self._source_ids.get(word, UNKNOWN) for word in words], np.int32)[tokens]
        matches = Matches(self._stores, text, ids, self._negations).best(self._word_translations)
        self._complete(inputs, matches)
        odds = move_odds(self._order, text, ids)
        candidates = [
            self._candidates(keys, fragments, own_odds)
            for keys, fragments, own_odds in zip(
                inputs, matches, np.split(odds, text.starts[1:-1]), strict=True
            )
        ]
        spelled = [[self._spell_all(candidate) for candidate in group] for group in candidates]
        written = self._surface.render_all(sources, spelled)
        return [
            _rank(
                source,
                written[number],
                candidates[number],
                Account(self._stores, text, number, matches[number], self._spell),
            )
            for number, source in enumerate(sources)
        ]

    def _candidates(self, keys: Sequence[str], fragments: Fragments, odds: Doubles) -> list[Candidate]:
        found = self._recombiner.candidates(keys, fragments, odds)
        # Words that train sometimes leaves out must not add up to an empty translation.
        return [one for one in found if any(part.tokens for part in one.fragments)][:_MOST_ALTERNATIVES]

    def _keys(self, source: str) -> list[str]:
        if self._engine is not None:
            return normalise(source)
        return list(chain.from_iterable(self._stand_ins.replace(tokenise(source))))

    def _complete(self, inputs: Sequence[Sequence[str]], matches: Sequence[Fragments]) -> None:
        """Give every token a fragment of its own, then let corrections have their way."""
        gaps = [
            (fragments, place, key)
            for keys, fragments in zip(inputs, matches, strict=True)
            for place, key in enumerate(keys)
            if (place, place + 1) not in fragments
        ]
        missing = sorted({key for _, _, key in gaps if is_word(key)})
        supplied = self._engine(missing) if self._engine else {}
        for fragments, place, key in gaps:
            translation = normalise(supplied.get(key, key))
            origin = COPIED if translation == [key] or key not in supplied else SUPPLIED
            fragments[place, place + 1] = [
                self._fragment(place, place + 1, [key] if origin == COPIED else translation, origin)
            ]
        for keys, fragments in zip(inputs, matches, strict=True):
            for (start, end), translations in self._corrections.find(keys).items():
                corrected = [
                    self._fragment(start, end, translation, CORRECTED) for translation in translations
                ]
                self._corrections.override(fragments, corrected, self._spell)

    def _fragment(self, start: int, end: int, keys: Sequence[str], origin: str) -> Fragment:
        tokens = [self._target_ids.get(key, self._target_ids.get(key.lower(), UNKNOWN)) for key in keys]
        return Fragment(start, end, WEIGHTS.length * len(keys), tokens, keys=keys, origin=origin)

    def _spell(self, fragment: Fragment) -> Sequence[str]:
        return fragment.keys or [self._target_words[token] for token in fragment.tokens]

    def _spell_all(self, candidate: Candidate) -> list[str]:
        return [key for fragment in candidate.fragments for key in self._spell(fragment)]


def _rank(
    source: str, texts: Sequence[str], candidates: Sequence[Candidate], account: Account
) -> Translation:
    if not candidates:
        return Translation(source, confidence=0.0, coverage=0.0)
    weights: dict[str, float] = {}
    for text, candidate in zip(texts, candidates, strict=True):
        weights.setdefault(text, math.exp(candidate.score - candidates[0].score))
    total = sum(weights.values())
    ranked = tuple(Alternative(text, weight / total) for text, weight in weights.items())
    used = account.longest(candidates[0].fragments)
    coverage = account.coverage(used)
    confidence = (account.support(used) + coverage * ranked[0].probability) / 2
    return Translation(ranked[0].text, confidence, coverage, ranked, account.examples(used))


def _groups(sources: Sequence[str]) -> list[list[str]]:
    """Runs of sources that are looked up together, short enough to bound the memory that this takes."""
    numbers = (total // _GROUP_CHARACTERS for total in accumulate(map(len, sources)))
    return [list(group) for _, group in groupby(sources, lambda _: next(numbers))]

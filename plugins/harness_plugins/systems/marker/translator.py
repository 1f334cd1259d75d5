"""Translation: the sentence store first, then chunks, templates and words, recombined and ranked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, groupby

import numpy as np

from harness.api import Example, Languages, Tables, Translation
from harness_plugins.language.arrays import starts_of
from harness_plugins.language.bitext import UNKNOWN
from harness_plugins.language.surface import Surface
from harness_plugins.language.tokens import is_word, normalise, tokenise
from harness_plugins.systems.common_tables import markers_in
from harness_plugins.systems.drafts import (
    BLANK,
    MOST_ALTERNATIVES,
    Candidate,
    Draft,
    probability_of_best,
    recall,
    translate_all,
)
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.corrections import Corrections
from harness_plugins.systems.marker.explanation import Account, explain_stand_ins
from harness_plugins.systems.marker.fragments import COPIED, CORRECTED, SUPPLIED, Fragment, Fragments, Matches
from harness_plugins.systems.marker.recombination import Recombination, Recombiner
from harness_plugins.systems.marker.stand_ins import Reading, StandIns
from harness_plugins.systems.marker.stores import Stores
from harness_plugins.systems.marker.weights import WEIGHTS
from harness_plugins.systems.marker.word_order import move_odds
from harness_plugins.systems.negation import Negations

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
        self._markers, _ = markers_in(tables)
        self._stores = Stores.from_tables(tables)
        self._order = tables["order"]
        negations = Negations(tables)
        self._negating_rows = np.diff(negations.before_each(self._stores.tokens)[self._stores.starts]) > 0
        self._recombiner = Recombiner(tables, negations)
        self._surface = Surface(tables)
        self._corrections = Corrections(tables["corrections"], languages.target)
        self._stand_ins = None if engine else StandIns(tables, self._stores, languages.source, self._markers)
        self._word_translations = word_translations
        self._engine = engine

    def translate(self, sources: Sequence[str]) -> list[Translation]:
        recalled = {
            source: recall(source, self._sentences[source])
            for source in set(sources)
            if source in self._sentences and not self._corrections.cover(normalise(source))
        }
        return translate_all(sources, recalled, self.draft, self._surface)

    def draft(self, sources: Sequence[str], most: int = MOST_ALTERNATIVES) -> list[Draft]:
        drafts: dict[str, Draft] = {}
        for group in _groups([source for source in sources if source.strip()]):
            drafts |= zip(group, self._draft_together(group, most), strict=True)
        return [drafts.get(source, BLANK) for source in sources]

    def _draft_together(self, sources: Sequence[str], most: int) -> Iterator[Draft]:
        readings = [self._read(source) for source in sources]
        inputs = [[part for _, parts in reading for part in parts] for reading in readings]
        text = self._chunked(inputs)
        ids = np.array([self._source_ids.get(word, UNKNOWN) for word in text.words], np.int32)[text.tokens]
        matches = Matches(self._stores, text, ids, self._negating_rows).best(self._word_translations)
        self._fill_gaps(inputs, matches)
        odds = np.split(move_odds(self._order, text, ids), text.starts[1:-1])
        for number, (reading, keys, fragments) in enumerate(zip(readings, inputs, matches, strict=True)):
            self._correct(keys, fragments)
            if ranked := self._recombiner.recombine(keys, fragments, odds[number])[:most]:
                account = Account(self._stores, text, number, fragments, self._spell)
                yield self._describe(ranked, account, explain_stand_ins(reading))
            else:
                yield Draft([Candidate([key for key, _ in reading], 0.0)], confidence=0.0, coverage=0.0)

    def _read(self, source: str) -> Reading:
        """A word is looked up as it stands if it is corrected, or if the engine can be asked for it."""
        tokens = tokenise(source)
        corrected = {place for span in self._corrections.find(tokens.keys) for place in range(*span)}
        return [
            (
                key,
                self._stand_ins.find(key, written) if self._stand_ins and place not in corrected else (key,),
            )
            for place, (key, written) in enumerate(zip(tokens.keys, tokens.words, strict=True))
        ]

    def _chunked(self, inputs: Sequence[Sequence[str]]) -> Text:
        """With a vocabulary of its own, so that words which train lacks keep their spelling."""
        words = list(dict.fromkeys(chain.from_iterable(inputs)))
        numbers = {word: number for number, word in enumerate(words)}
        tokens = np.array([numbers[key] for keys in inputs for key in keys], np.int32)
        return Text(words, self._markers, tokens, starts_of([len(keys) for keys in inputs]))

    def _fill_gaps(self, inputs: Sequence[Sequence[str]], matches: Sequence[Fragments]) -> None:
        """Give each token that has no fragment of its own the engine's translation, or else itself."""
        gaps = [
            (fragments, place, key)
            for keys, fragments in zip(inputs, matches, strict=True)
            for place, key in enumerate(keys)
            if (place, place + 1) not in fragments
        ]
        supplied = self._engine(sorted({key for _, _, key in gaps if is_word(key)})) if self._engine else {}
        for fragments, place, key in gaps:
            keys = normalise(supplied[key]) if key in supplied else [key]
            origin = COPIED if keys == [key] else SUPPLIED
            fragments[place, place + 1] = [self._fragment(place, place + 1, keys, origin)]

    def _correct(self, keys: Sequence[str], fragments: Fragments) -> None:
        for (start, end), translations in self._corrections.find(keys).items():
            corrected = [self._fragment(start, end, translation, CORRECTED) for translation in translations]
            self._corrections.override(fragments, corrected, self._spell)

    def _fragment(self, start: int, end: int, keys: Sequence[str], origin: str) -> Fragment:
        tokens = [self._target_ids.get(key, self._target_ids.get(key.lower(), UNKNOWN)) for key in keys]
        return Fragment(start, end, WEIGHTS["length"] * len(keys), tokens, keys=keys, origin=origin)

    def _spell(self, fragment: Fragment) -> Sequence[str]:
        return fragment.keys or [self._target_words[token] for token in fragment.tokens]

    def _describe(self, ranked: Sequence[Recombination], account: Account, notes: list[Example]) -> Draft:
        candidates = [
            Candidate([key for fragment in each.fragments for key in self._spell(fragment)], each.score)
            for each in ranked
        ]
        used = account.longest(ranked[0].fragments)
        coverage = account.coverage(used)
        confidence = (account.support(used) + coverage * probability_of_best(candidates)) / 2
        return Draft(candidates, confidence, coverage, [*notes, *account.examples(used)])


def _groups(sources: Sequence[str]) -> list[list[str]]:
    """Runs of sources that are looked up together, short enough to bound the memory that this takes."""
    numbers = (total // _GROUP_CHARACTERS for total in accumulate(map(len, sources)))
    return [list(group) for _, group in groupby(sources, lambda _: next(numbers))]

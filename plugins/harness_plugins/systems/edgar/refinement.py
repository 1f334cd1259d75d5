"""Choosing the form of each target lexeme that fits its source word and its new neighbours."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Prefix

from harness.api import Languages, Tables
from harness_plugins.language.bitext import UNKNOWN, Bitext
from harness_plugins.language.lexemes import lemma
from harness_plugins.systems.edgar.agreement import Agreement
from harness_plugins.systems.edgar.examples import UNLINKED, Examples
from harness_plugins.systems.edgar.search import Search
from harness_plugins.systems.edgar.specification import Word
from harness_plugins.systems.edgar.vocabulary import Phrase, Vocabulary
from harness_plugins.systems.edgar.weights import WEIGHTS

_WIDTH = 4
_MOST_FORMS = 4
_ENDING = 3
_ENDING_SIGHTINGS = 3.0
"""How many sightings of a source word its ending's translations are worth."""
_LEAST_ODDS = 0.002
_SMOOTHING = 0.1
_CACHED_CHOICES = 1 << 16


def inflection(key: str, language: str) -> str:
    """A word's surface feature: how it ends where it departs from its lemma. `s` for `cells`."""
    return key[Prefix.similarity(key, lemma(key, language)) :][-_ENDING:]


def learn_inflections(text: Bitext, examples: Examples, languages: Languages) -> Tables:
    """How often each source inflection is translated by each target one."""
    sources = [inflection(key, languages.source) for key in text.source.words]
    targets = [inflection(key, languages.target) for key in text.target.words]
    linked = np.flatnonzero(examples.target.partners != UNLINKED)
    pairs = (
        text.source.tokens[examples.target.partners[linked]].astype(np.int64) << 32
        | text.target.tokens[linked]
    )
    counts: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for pair, sightings in zip(
        *(part.tolist() for part in np.unique(pairs, return_counts=True)), strict=True
    ):
        # The logarithm keeps a few frequent words from speaking for all.
        row, target = counts[sources[pair >> 32]], targets[pair & 0xFFFFFFFF]
        row[target] = row.get(target, 0.0) + math.log1p(sightings)
    return {"source_inflections": sources, "target_inflections": targets, "inflection_counts": dict(counts)}


class Refiner:
    def __init__(self, tables: Tables, vocabulary: Vocabulary, search: Search, language: str) -> None:
        self._vocabulary, self._search, self._language = vocabulary, search, language
        self._source_inflections, self._inflections = (
            tables["source_inflections"],
            tables["target_inflections"],
        )
        self._counts = tables["inflection_counts"]
        self._lexemes = tables["target_lexemes"].tolist()
        self._forms = defaultdict(list)
        for number, lexeme in enumerate(self._lexemes):
            self._forms[lexeme].append(number)
        self._agreement = Agreement(tables)
        self._forms_for = lru_cache(_CACHED_CHOICES)(self._other_forms)

    def refine(self, phrase: Phrase, words: Sequence[Word]) -> tuple[float, list[Word]]:
        """The words in their best forms, and what that adds to their score."""
        numbers = [word.number for word in words]
        choices = [self._choices_at(place, phrase, words) for place in range(len(words))]
        rows = (
            self._search.best_rows(choices, _WIDTH)
            if any(len(each) > 1 for each in choices)
            else [(0.0, numbers)]
        )
        gain, best = max(
            (gain + WEIGHTS["agreement"] * self._agreement.score(row), row) for gain, row in rows
        )
        keys = self._vocabulary.target.words
        return gain, [
            word if number == word.number else replace(word, key=keys[number], number=number)
            for word, number in zip(words, best, strict=True)
        ]

    def _choices_at(self, place: int, phrase: Phrase, words: Sequence[Word]) -> list[tuple[int, float]]:
        """A word may change its form if its example had another, or if it has a new neighbour."""
        word = words[place]
        at_joint = any(other.match != word.match for other in words[max(0, place - 1) : place + 2])
        if word.is_copy or not (word.is_borrowed or at_joint):
            return [(word.number, 0.0)]
        source = phrase.keys[word.origin] if word.origin != UNLINKED else None
        change = WEIGHTS["change_of_borrowed_form" if word.is_borrowed else "change_of_form"]
        others = self._forms_for(word.number, source)
        return [
            (word.number, 0.0),
            *((number, change + WEIGHTS["inflection"] * odds) for number, odds in others),
        ]

    def _other_forms(self, number: int, source: str | None) -> list[tuple[int, float]]:
        """The likeliest other forms of a word's lexeme for this source word, with their log odds against it."""
        forms = self._forms[self._lexemes[number]]
        if len(forms) == 1:
            return []
        vocabulary = self._vocabulary
        word = vocabulary.source.ids.get(source, UNKNOWN) if source is not None else UNKNOWN
        likelihoods = {form: math.sqrt(vocabulary.target.counts[form]) for form in forms}
        if source is not None:
            ending = self._source_inflections[word] if word != UNKNOWN else inflection(source, self._language)
            counts = self._counts.get(ending, {})
            for form in forms:
                likelihoods[form] *= math.sqrt(counts.get(self._inflections[form], 0.0) + _SMOOTHING)
        if word != UNKNOWN:
            prior = _ENDING_SIGHTINGS / sum(likelihoods.values())
            for form in forms:
                sightings = vocabulary.source.counts[word] * vocabulary.lexicon.probability(word, form)
                likelihoods[form] = sightings + prior * likelihoods[form]
        own = likelihoods.pop(number)
        best = sorted(likelihoods, key=likelihoods.__getitem__, reverse=True)[:_MOST_FORMS]
        return [
            (form, math.log(likelihoods[form] / own))
            for form in best
            if likelihoods[form] > _LEAST_ODDS * own
        ]

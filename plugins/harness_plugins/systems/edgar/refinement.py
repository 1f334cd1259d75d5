"""Choosing the form of each target lexeme that fits its source word and its new neighbours."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix

from harness.api import Languages, Tables
from harness_plugins.language.bitext import UNKNOWN, Bitext
from harness_plugins.language.lexemes import lemma
from harness_plugins.systems.edgar.aligned_examples import UNLINKED, Examples
from harness_plugins.systems.edgar.specification import Word
from harness_plugins.systems.edgar.vocabulary import Phrase, Vocabulary
from harness_plugins.systems.edgar.weights import WEIGHTS
from harness_plugins.systems.lattice_search import Edge, LatticeSearch

_MOST_FORMS = 4
_ENDING = 3
_ENDING_SIGHTINGS = 3.0
"""How many sightings of a source word its ending's translations are worth."""
_LEAST_ODDS = 0.002
_SMOOTHING = 0.1
_CACHED_CHOICES = 1 << 16


def _inflection(key: str, language: str) -> str:
    """A word's surface feature: how it ends where it departs from its lemma. `s` for `cells`."""
    return key[Prefix.similarity(key, lemma(key, language)) :][-_ENDING:]


def learn_inflections(text: Bitext, examples: Examples, languages: Languages) -> Tables:
    """How often each source inflection is translated by each target one."""
    sources = [_inflection(key, languages.source) for key in text.source.words]
    targets = [_inflection(key, languages.target) for key in text.target.words]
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
        by_ending, target = counts[sources[pair >> 32]], targets[pair & 0xFFFFFFFF]
        by_ending[target] = by_ending.get(target, 0.0) + math.log1p(sightings)
    return {"source_inflections": sources, "target_inflections": targets, "inflection_counts": dict(counts)}


class Refinement(NamedTuple):
    score: float
    row: int
    """Which of the rows it is a form of."""
    words: list[Word]


class _Choice(NamedTuple):
    """Some words of one row."""

    score: float
    tokens: list[int]
    row: int
    words: list[Word]


class Refiner:
    def __init__(self, tables: Tables, vocabulary: Vocabulary, language: str) -> None:
        self._vocabulary, self._language = vocabulary, language
        self._search = LatticeSearch(tables, WEIGHTS)
        self._source_inflections = tables["source_inflections"]
        self._inflections = tables["target_inflections"]
        self._counts = tables["inflection_counts"]
        self._lexemes = tables["target_lexemes"].tolist()
        self._forms = defaultdict(list)
        for number, lexeme in enumerate(self._lexemes):
            self._forms[lexeme].append(number)
        self._forms_for = lru_cache(_CACHED_CHOICES)(self._other_forms)
        # Agreement counts against each class being drawn by chance, or it would only favour fewer words.
        classes = tables["word_classes"]
        sizes = np.bincount(classes, vocabulary.target.counts + 1)
        self._surprises: list[float] = np.log(sizes.sum() / sizes[classes]).tolist()

    def refine(self, phrase: Phrase, rows: Sequence[tuple[float, list[Word]]]) -> list[Refinement]:
        """The best forms of these scored rows of words, with their fluency and agreement added; in no order."""
        groups: list[list[_Choice]] = []
        edges: list[Edge] = []
        closings = []
        for row, (score, words) in enumerate(rows):
            node = 0
            for group in self._choices(phrase, row, words):
                edges.append(Edge(len(edges) + 1, node, len(groups), 0.0))
                groups.append(group)
                node = len(edges)
            closings.append((node, len(groups), score))
            groups.append([self._choice(row, [])])
        edges += [Edge(len(edges) + 1, *closing) for closing in closings]
        return [
            Refinement(score, path[-1].row, [word for choice in path for word in choice.words])
            for score, path in self._search.best_paths(edges, groups)
        ]

    def _choices(self, phrase: Phrase, row: int, words: Sequence[Word]) -> Iterator[list[_Choice]]:
        """Only a borrowed word may change its form: any other was seen with this very source word."""
        for is_borrowed, run in groupby(words, lambda word: word.is_borrowed):
            if not is_borrowed:
                yield [self._choice(row, list(run))]
                continue
            for word in run:
                group = [self._choice(row, [word])]
                for number, odds in self._forms_for(word.number, phrase.keys[word.origin]):
                    other = word._replace(key=self._vocabulary.target.words[number], number=number)
                    score = WEIGHTS["change_of_form"] + WEIGHTS["inflection"] * odds
                    group.append(self._choice(row, [other], score))
                yield group

    def _choice(self, row: int, words: list[Word], score: float = 0.0) -> _Choice:
        tokens = [word.number for word in words]
        score += WEIGHTS["agreement"] * sum(map(self._surprises.__getitem__, tokens))
        return _Choice(score, tokens, row, words)

    def _other_forms(self, number: int, source: str) -> list[tuple[int, float]]:
        """The likeliest other forms of a word's lexeme for this source word, with their log odds against it."""
        forms = self._forms[self._lexemes[number]]
        if len(forms) == 1:
            return []
        vocabulary = self._vocabulary
        word = vocabulary.source.ids.get(source, UNKNOWN)
        ending = self._source_inflections[word] if word != UNKNOWN else _inflection(source, self._language)
        counts = self._counts.get(ending, {})
        likelihoods = {
            form: math.sqrt(
                vocabulary.target.counts[form] * (counts.get(self._inflections[form], 0) + _SMOOTHING)
            )
            for form in forms
        }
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

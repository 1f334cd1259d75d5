"""Refinement by the language models, which choose each form by its new neighbours too."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from harness.api import Tables
from harness_plugins.systems.decoding import Features, Weights
from harness_plugins.systems.edgar.generation import Inflector, TargetWord
from harness_plugins.systems.edgar.morphology import Phrase, Vocabulary
from harness_plugins.systems.lattice_search import Edge, LatticeSearch


class _FormChoice(NamedTuple):
    """Some words of one row."""

    score: float
    tokens: list[int]
    row: int
    words: list[TargetWord]
    odds: float | None
    """For a changed form, its log odds against the form in the example."""


class Refinement(NamedTuple):
    score: float
    row: int
    """Which of the rows it is a form of."""
    words: list[TargetWord]
    path: list[_FormChoice]


class Refiner:
    def __init__(
        self, tables: Tables, vocabulary: Vocabulary, inflector: Inflector, weights: Weights
    ) -> None:
        self._weights = weights
        self._vocabulary = vocabulary
        self._search = LatticeSearch(tables, self._weights)
        self._inflector = inflector
        # Agreement counts against each class being drawn by chance, or it would only favour fewer words.
        classes = tables["word_classes"]
        sizes = np.bincount(classes, vocabulary.target.counts + 1)
        self._surprisals: list[float] = np.log(sizes.sum() / sizes[classes]).tolist()

    def refine(self, phrase: Phrase, rows: Sequence[tuple[float, list[TargetWord]]]) -> list[Refinement]:
        """The best forms of these scored rows of words, with their fluency and agreement added; in no order."""
        groups: list[list[_FormChoice]] = []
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
            Refinement(score, path[-1].row, [word for choice in path for word in choice.words], path)
            for score, path in self._search.best_paths(edges, groups)
        ]

    def features(self, refinement: Refinement) -> Iterator[Features]:
        """What `refine` adds to the score of the row."""
        yield self._search.features(refinement.path)
        yield {"agreement": sum(self._surprisals[word.number] for word in refinement.words)}
        for choice in refinement.path:
            if choice.odds is not None:
                yield {"change_of_form": 1, "inflection": choice.odds}

    def _choices(self, phrase: Phrase, row: int, words: Sequence[TargetWord]) -> Iterator[list[_FormChoice]]:
        """Only a borrowed word may change its form: any other was seen with this very source word."""
        for is_borrowed, run in groupby(words, lambda word: word.is_borrowed):
            if not is_borrowed:
                yield [self._choice(row, list(run))]
                continue
            for word in run:
                group = [self._choice(row, [word])]
                for number, odds in self._inflector.other_forms(word.number, phrase.keys[word.origin]):
                    other = word._replace(key=self._vocabulary.target.words[number], number=number)
                    group.append(self._choice(row, [other], odds))
                yield group

    def _choice(self, row: int, words: list[TargetWord], odds: float | None = None) -> _FormChoice:
        score = 0.0 if odds is None else self._weights["change_of_form"] + self._weights["inflection"] * odds
        tokens = [word.number for word in words]
        score += self._weights["agreement"] * sum(map(self._surprisals.__getitem__, tokens))
        return _FormChoice(score, tokens, row, words, odds)

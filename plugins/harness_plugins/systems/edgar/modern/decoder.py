"""Translating one segment by the best few decompositions, which the language models refine and rank."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from harness.api import Languages, Tables
from harness_plugins.language.ngrams import NgramModel
from harness_plugins.language.surface.repair import PAIRED_MARKS, is_positional, unpaired
from harness_plugins.systems.checking import CheckedDecoder, Constraint
from harness_plugins.systems.decoding import (
    Candidate,
    Features,
    NBest,
    Weights,
)
from harness_plugins.systems.edgar.decoder import LONGEST_PART, Derivation, EdgarDecoder
from harness_plugins.systems.edgar.decomposition import (
    COPY,
    CaseMatches,
    Decomposition,
)
from harness_plugins.systems.edgar.generation import Specifier, TargetWord
from harness_plugins.systems.edgar.modern.decomposition import Decomposer, Matcher
from harness_plugins.systems.edgar.modern.generation import Refinement, Refiner
from harness_plugins.systems.edgar.morphology import Phrase
from harness_plugins.systems.edgar.templates import walk


@dataclass(frozen=True)
class _Search:
    """A refinement's `row` indexes the decompositions and rows."""

    specifier: Specifier
    decompositions: list[Decomposition]
    rows: list[list[TargetWord]]
    refined: list[Refinement]
    """Best first."""

    def candidates(self) -> list[Candidate]:
        return [
            Candidate([word.key for word in each.words] or self.specifier.phrase.keys, each.score)
            for each in self.refined
        ]


class CheckedEdgarDecoder(EdgarDecoder, CheckedDecoder):
    """The published search, for `without=language-models`. It has one candidate, and heeds no constraint."""


class ModernEdgarDecoder(CheckedEdgarDecoder):
    _splits_any_compound = False

    def __init__(self, tables: Tables, languages: Languages) -> None:
        super().__init__(tables, languages)
        self._weights = weights = Weights(tables["weights"])
        self._matcher = Matcher(self.base, self._vocabulary, weights)
        self._decomposer = Decomposer(self._vocabulary, NgramModel(tables["word_model"]), weights["fluency"])
        self._refiner = Refiner(tables, self._vocabulary, self._inflector, weights)

    def n_best(self, source: str, count: int) -> NBest | None:
        keys = [part for _, parts in self._split(source) for part in parts]
        if not 0 < len(keys) <= LONGEST_PART:
            return None
        found = self._search(self._vocabulary.analyse(keys), count)
        features = [self._weights.vector(self._features(found, each)) for each in found.refined[:count]]
        return NBest([each.keys for each in found.candidates()[:count]], np.array(features))

    def _derive(self, phrase: Phrase) -> Derivation:
        found = self._search(phrase, self._alternatives)
        best = found.refined[0]
        return Derivation(
            found.candidates(),
            found.specifier,
            found.decompositions[best.row],
            found.rows[best.row],
            best.words,
        )

    def _search(self, phrase: Phrase, most: int) -> _Search:
        matches, constraint = self._matcher.match(phrase), self._constraint
        if constraint and constraint.of_fragment:
            matches = replace(
                matches, scores=matches.scores + list(self._penalties(constraint, phrase, matches))
            )
        decompositions = self._decomposer.decompose(len(phrase.keys), matches, most)
        specifier = self._specifier(phrase, matches)
        rows = list(map(specifier.specify, decompositions))
        scored = [
            (sum(tree.score for tree in trees) + self._weights.score(self._guards(phrase.keys, words)), words)
            for trees, words in zip(decompositions, rows, strict=True)
        ]
        refined = sorted(self._refiner.refine(phrase, scored), key=lambda each: -each.score)
        if constraint:
            candidates = ([word.key for word in each.words] for each in refined)
            refined = [refined[rank] for rank in constraint.passed(phrase.keys, candidates)]
        return _Search(specifier, decompositions, rows, refined)

    def _penalties(self, constraint: Constraint, phrase: Phrase, matches: CaseMatches) -> Iterator[float]:
        """For each match, by its own words and not by those that will fill its variables."""
        words, symbols = self._vocabulary.target.words, self._vocabulary.symbols
        for source, target, entry in zip(
            matches.source.T.tolist(), matches.target.T.tolist(), matches.entries.tolist(), strict=True
        ):
            keys = [phrase.keys[place] for place, variable in walk(source) if variable is None]
            written = [words[symbols.item(place)] for place, variable in walk(target) if variable is None]
            yield constraint.penalty(keys, keys if entry == COPY else written)

    def _features(self, found: _Search, refinement: Refinement) -> Iterator[Features]:
        yield self._guards(found.specifier.phrase.keys, found.rows[refinement.row])
        yield from self._refiner.features(refinement)
        trees = list(found.decompositions[refinement.row])
        while trees:
            match, fillers, _ = trees.pop()
            yield self._matcher.features(found.specifier.matches, match)
            trees += fillers

    def _guards(self, source: Sequence[str], words: Sequence[TargetWord]) -> Features:
        """Faults that only a complete row of words shows."""
        keys = [word.key for word in words]
        origins = [word.origin for word in words if word.is_copy and is_positional(word.key)]
        return {
            # Each bracket or quote that is open on one side only.
            "unbalanced": sum(
                abs(unpaired(source, *marks) - unpaired(keys, *marks)) for marks in PAIRED_MARKS
            ),
            "placeholders_swapped": any(first > second for first, second in pairwise(origins)),
        }

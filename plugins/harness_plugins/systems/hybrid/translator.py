"""From a source segment to its ranked, explained translation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from harness.api import Alternative, Example, Tables, Translation
from harness_plugins.language.arrays import Doubles
from harness_plugins.language.surface import Surface
from harness_plugins.systems.hybrid.decoding import Candidates, Effort, decode
from harness_plugins.systems.hybrid.explanation import Explainer, count_untranslated, count_words
from harness_plugins.systems.hybrid.problems import Poser, Problem
from harness_plugins.systems.hybrid.reading import rejoin
from harness_plugins.systems.hybrid.stored import StoredSentences
from harness_plugins.systems.hybrid.writing import weighted

_CANDIDATES = 50
_CONFIDENCE = (0.0, 0.4, 0.3, 0.2)
"""A constant, then the weights of agreement, closeness and coverage: a linear fit to TS1 on dev sets."""


@dataclass(frozen=True)
class _Piece:
    problem: Problem
    candidates: Candidates
    probabilities: Doubles

    def agreement(self) -> float:
        """The mean probability, over the best candidate's words, that a candidate has the word."""
        words = self.candidates.words
        best = words[0, words[0] > 0]
        shared = (words[:, :, None] == best).any(axis=1).sum(axis=1)
        return float((self.probabilities * shared).sum() / max(len(best), 1))


class Translator:
    def __init__(self, tables: Tables, poser: Poser, effort: Effort, alternatives: int) -> None:
        self._poser, self._effort, self._alternatives = poser, effort, alternatives
        self._weights = tables["weights"]
        self._surface = Surface(tables)
        self._stored = StoredSentences(tables)
        self._explainer = Explainer(poser, self._stored)

    def translate(self, source: str) -> Translation:
        if source in self._stored:
            return self._reuse(source)
        pieces = [self._solve(problem) for problem in self._poser.pose(source)]
        if not pieces:
            return Translation(source, confidence=1.0, coverage=1.0, alternatives=(Alternative(source, 1.0),))
        best = [(piece.problem, piece.candidates.fragments[0]) for piece in pieces]
        words = sum(count_words(piece.problem) for piece in pieces)
        coverage = 1 - sum(count_untranslated(*choice) for choice in best) / max(words, 1)
        alternatives = self._rank(source, pieces)
        return Translation(
            alternatives[0].text,
            confidence=_confidence(pieces, coverage),
            coverage=coverage,
            alternatives=alternatives,
            examples=tuple(example for choice in best for example in self._explainer.examples(*choice)),
        )

    def _reuse(self, source: str) -> Translation:
        translations = self._stored.translations(source)
        total = sum(count for _, count in translations)
        ranked = tuple(Alternative(text, count / total) for text, count in translations[: self._alternatives])
        example = Example("sentence", source, ranked[0].text, "exact match")
        return Translation(
            ranked[0].text, confidence=1.0, coverage=1.0, alternatives=ranked, examples=(example,)
        )

    def _solve(self, problem: Problem) -> _Piece:
        candidates = decode(problem, self._weights, self._effort, max(_CANDIDATES, self._alternatives))
        scores = weighted(candidates.features, self._weights)
        # Rounding must not put a candidate above the one that the search ranked before it.
        shares = np.minimum.accumulate(np.exp(scores - scores[0]))
        return _Piece(problem, candidates, shares / shares.sum())

    def _rank(self, source: str, pieces: Sequence[_Piece]) -> tuple[Alternative, ...]:
        """The best translation, and the best of those that differ from it in one piece."""
        changes = [
            (float(probability / piece.probabilities[0]), changed, rank)
            for changed, piece in enumerate(pieces)
            for rank, probability in enumerate(piece.probabilities[: self._alternatives])
            if rank > 0 or changed == 0
        ]
        changes = sorted(changes, key=lambda change: -change[0])[: self._alternatives]
        drafts = [
            list(
                chain.from_iterable(
                    self._keys(piece, rank * (number == changed)) for number, piece in enumerate(pieces)
                )
            )
            for _, changed, rank in changes
        ]
        best = float(np.prod([piece.probabilities[0] for piece in pieces]))
        ranked: dict[str, float] = {}
        for text, (share, _, _) in zip(self._surface.render(source, drafts), changes, strict=True):
            ranked.setdefault(text, best * share)
        return tuple(Alternative(*entry) for entry in ranked.items())

    def _keys(self, piece: _Piece, rank: int) -> list[str]:
        ids = piece.candidates.words[rank]
        keys = self._poser.keys(piece.problem, ids[ids > 0])
        return rejoin(keys, piece.problem.words, self._poser.memory.target_ids)


def _confidence(pieces: Sequence[_Piece], coverage: float) -> float:
    agreement, closeness = np.mean([(piece.agreement(), piece.problem.closeness) for piece in pieces], axis=0)
    return float(np.clip(np.multiply(_CONFIDENCE, (1, agreement, closeness, coverage)).sum(), 0, 1))

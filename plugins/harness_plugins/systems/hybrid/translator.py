"""From a source segment to its ranked, explained translation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from harness.api import Alternative, Example, Pair, Tables, Translation
from harness_plugins.language.arrays import Doubles
from harness_plugins.language.surface import Surface
from harness_plugins.language.tokens import normalise
from harness_plugins.systems.hybrid.decoding import Candidates, decode
from harness_plugins.systems.hybrid.explanation import Explainer, count_untranslated, count_words
from harness_plugins.systems.hybrid.problems import Poser, Problem
from harness_plugins.systems.hybrid.reading import rejoin
from harness_plugins.systems.hybrid.search import Effort
from harness_plugins.systems.hybrid.stored import StoredSentences
from harness_plugins.systems.hybrid.writing import weighted
from harness_plugins.systems.tuning import NBest, Pool, optimise

_CANDIDATES = 50
_TUNING_CANDIDATES = 100
_MOST_TUNING_SEGMENTS = 1500
_CONFIDENCE = (-0.78, 0.96, 0.31, 0.5)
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


@dataclass(frozen=True)
class _Draft:
    """A translation whose candidates are still lists of keys."""

    candidates: Sequence[Sequence[str]]
    probabilities: Sequence[float]
    confidence: float
    coverage: float
    examples: tuple[Example, ...]

    def finish(self, texts: Sequence[str]) -> Translation:
        ranked: dict[str, Alternative] = {}
        for text, probability in zip(texts, self.probabilities, strict=True):
            ranked.setdefault(text, Alternative(text, probability))
        return Translation(texts[0], self.confidence, self.coverage, tuple(ranked.values()), self.examples)


class Translator:
    def __init__(self, tables: Tables, poser: Poser, effort: Effort, alternatives: int) -> None:
        self._poser, self._effort, self._alternatives = poser, effort, alternatives
        self.weights = tables["weights"]
        self._surface = Surface(tables)
        self._stored = StoredSentences(tables)
        self._explainer = Explainer(poser, self._stored)

    def translate(self, sources: Sequence[str]) -> list[Translation]:
        new = list(dict.fromkeys(source for source in sources if source not in self._stored))
        drafts = [self._draft(source) for source in new]
        texts = self._surface.render_all(new, [draft.candidates for draft in drafts])
        made = dict(zip(new, map(_Draft.finish, drafts, texts), strict=True))
        return [made.get(source) or self._reuse(source) for source in sources]

    def tune(self, dev: Sequence[Pair]) -> None:
        """Fit the weights to dev, or an even sample of it. One pass is enough, since they move little."""
        new = [pair for pair in dev if pair.source not in self._stored]
        lists, references = [], []
        for pair in new[:: 1 + len(new) // (_MOST_TUNING_SEGMENTS + 1)]:
            if found := self.n_best(pair.source, self.weights):
                lists.append(found)
                references.append(normalise(pair.target))
        if lists:
            self.weights = optimise([Pool(lists, references)], self.weights)

    def n_best(self, source: str, weights: Doubles) -> NBest | None:
        """None for a source that is empty, or too long to translate in one piece."""
        problems = self._poser.pose(source)
        if len(problems) != 1:
            return None
        candidates = decode(problems[0], weights, self._effort, _TUNING_CANDIDATES)
        return NBest(
            [self._poser.keys(problems[0], ids[ids > 0]) for ids in candidates.words], candidates.features
        )

    def _draft(self, source: str) -> _Draft:
        pieces = [self._solve(problem) for problem in self._poser.pose(source)]
        if not pieces:
            return _Draft([[]], [1.0], confidence=1.0, coverage=1.0, examples=())
        best = [(piece.problem, piece.candidates.fragments[0]) for piece in pieces]
        words = sum(count_words(piece.problem) for piece in pieces)
        coverage = 1 - sum(count_untranslated(*choice) for choice in best) / max(words, 1)
        examples = tuple(example for choice in best for example in self._explainer.examples(*choice))
        return _Draft(*self._rank(pieces), _confidence(pieces, coverage), coverage, examples)

    def _reuse(self, source: str) -> Translation:
        translations = self._stored.translations(source)
        total = sum(count for _, count in translations)
        ranked = tuple(Alternative(text, count / total) for text, count in translations[: self._alternatives])
        example = Example("sentence", source, ranked[0].text, "exact match")
        return Translation(
            ranked[0].text, confidence=1.0, coverage=1.0, alternatives=ranked, examples=(example,)
        )

    def _solve(self, problem: Problem) -> _Piece:
        candidates = decode(problem, self.weights, self._effort, max(_CANDIDATES, self._alternatives))
        scores = weighted(candidates.features, self.weights)
        # Rounding must not put a candidate above the one that the search ranked before it.
        shares = np.minimum.accumulate(np.exp(scores - scores[0]))
        return _Piece(problem, candidates, shares / shares.sum())

    def _rank(self, pieces: Sequence[_Piece]) -> tuple[list[list[str]], list[float]]:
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
        return drafts, [best * share for share, _, _ in changes]

    def _keys(self, piece: _Piece, rank: int) -> list[str]:
        ids = piece.candidates.words[rank]
        keys = self._poser.keys(piece.problem, ids[ids > 0])
        return rejoin(keys, piece.problem.words, self._poser.memory.target_ids)


def _confidence(pieces: Sequence[_Piece], coverage: float) -> float:
    agreement, closeness = np.mean([(piece.agreement(), piece.problem.closeness) for piece in pieces], axis=0)
    return float(np.clip(np.multiply(_CONFIDENCE, (1, agreement, closeness, coverage)).sum(), 0, 1))

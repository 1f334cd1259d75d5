"""The contract of a metric."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.authoring.contract.probes import EMPTY_TEXTS, ODD_TEXTS, quote, regroupings, survives
from harness.authoring.contract.suite import Checks, Suite, require
from harness.plugins.metric import Metric
from harness.plugins.setup import Setup
from harness.records import Corpus, Hypothesis

TOLERANCE = 1e-4
"""Relative. A neural metric's last digits move with the shape of its batch."""
TOP_SCORE = 100


class MetricSuite(Suite):
    def __init__(self, name: str, setup: Setup, corpus: Corpus) -> None:
        super().__init__("metric", name, setup)
        self._languages, self._pairs = corpus.languages, corpus.test
        self._targets = [pair.target for pair in corpus.test]
        self._halves = self._hypotheses([target[: len(target) * 2 // 3] for target in self._targets])

    def start(self) -> Sequence[object]:
        self._metric: Metric = self.setup.spec("metric", self.name).build(self._languages)
        self._metric.check()
        signature = self._metric.signature(1)
        require(isinstance(signature, str) and signature, "signature must return some text")
        if not self._metric.reads_text:
            return [signature]
        self._expected = self._statistics(self._halves)
        return [signature, *self._expected.tolist()]

    def behaviour(self) -> Checks:
        if not self._metric.reads_text:
            return {}
        return {
            "gives the same answers twice": self._check_twice,
            "keeps order, whatever the batch": self._check_order,
            "scores many sums at once": self._check_sums,
            "scores from 0 to 100": self._check_scale,
            "prefers the right translation": self._check_direction,
            "takes empty text": lambda: self._check_texts(EMPTY_TEXTS),
            "takes odd text": lambda: self._check_texts(ODD_TEXTS),
            "takes several references": self._check_references,
        }

    def _check_twice(self) -> None:
        require(_equal(self._statistics(self._halves), self._expected), "keep no state between calls")

    def _check_order(self) -> None:
        for places in regroupings(len(self._halves)):
            found = self._statistics([self._halves[place] for place in places])
            for place, row in zip(places, found, strict=True):
                require(
                    _equal(row, self._expected[place]),
                    f"{quote(self._halves[place].text)} has the statistics {quote(row.tolist())} in one batch "
                    f"and {quote(self._expected[place].tolist())} in another; a row must depend on its own text",
                )

    def _check_sums(self) -> None:
        sums = self._expected.cumsum(axis=0)
        one_by_one = np.concatenate([self._score(row[np.newaxis]) for row in sums])
        require(_equal(self._score(sums), one_by_one), "score must treat each row of sums by itself")
        shape = np.shape(self._metric.segment_scores(self._expected))
        require(shape == (len(sums),), f"segment_scores gave the shape {shape} for {len(sums)} segments")

    def _check_scale(self) -> None:
        scores = [self._corpus_score(self._hypotheses(self._targets)), self._corpus_score(self._halves)]
        # An error rate passes 100 when the output is longer than the reference.
        top = TOP_SCORE * (1 + TOLERANCE) if self._metric.higher_is_better else np.inf
        for score in scores:
            require(not (score < 0 or score > top), f"it gave {score:g}; scores run from 0 to {TOP_SCORE}")
        require(
            not (self._metric.higher_is_better and 0 < scores[0] <= 1),
            f"the references themselves score {scores[0]:g}; multiply by {TOP_SCORE}",
        )

    def _check_direction(self) -> None:
        right = self._corpus_score(self._hypotheses(self._targets))
        wrong = self._corpus_score(self._hypotheses([*self._targets[1:], self._targets[0]]))
        lead = right - wrong if self._metric.higher_is_better else wrong - right
        require(
            not lead < -TOLERANCE,
            f"the references score {right:g} and other segments' score {wrong:g}; "
            f"if that is meant, set higher_is_better = {not self._metric.higher_is_better}",
        )

    def _check_texts(self, texts: Sequence[str]) -> None:
        source, target = self._pairs[0].source, self._pairs[0].target

        def score(some: Sequence[str]) -> None:
            """Each text as the output, as the reference, and as all three."""
            as_output = [Hypothesis(text, (target,), source) for text in some]
            as_reference = [
                hypothesis
                for text in some
                for hypothesis in (Hypothesis(target, (text,), source), Hypothesis(text, (text,), text))
            ]
            self._score(self._statistics([*as_output, *as_reference]))

        survives(score, texts, "give such text a score too")

    def _check_references(self) -> None:
        self._corpus_score([Hypothesis(self._targets[0], tuple(self._targets[:3]), self._pairs[0].source)])

    def _hypotheses(self, texts: Sequence[str]) -> list[Hypothesis]:
        return [
            Hypothesis(text, (pair.target,), pair.source, index=index)
            for index, (text, pair) in enumerate(zip(texts, self._pairs, strict=True))
        ]

    def _statistics(self, hypotheses: Sequence[Hypothesis]) -> NDArray[np.float64]:
        statistics = np.asarray(self._metric.statistics(hypotheses), dtype=np.float64)
        require(
            statistics.ndim == 2 and len(statistics) == len(hypotheses),
            f"statistics gave the shape {statistics.shape} for {len(hypotheses)} hypotheses; give each a row",
        )
        require(np.isfinite(statistics).all(), "a statistic is None, NaN or infinite, which spoils every sum")
        return statistics

    def _score(self, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        scores = np.asarray(self._metric.score(sums), dtype=np.float64)
        require(
            scores.shape == (len(sums),),
            f"score gave the shape {scores.shape} for {len(sums)} rows; work on columns, as in sums[:, 0]",
        )
        require(not np.isinf(scores).any(), "the score is infinite; return NaN where there is none")
        return scores

    def _corpus_score(self, hypotheses: Sequence[Hypothesis]) -> float:
        return float(self._score(self._statistics(hypotheses).sum(axis=0, keepdims=True))[0])


def _equal(first: NDArray[np.float64], second: NDArray[np.float64]) -> bool:
    return first.shape == second.shape and np.allclose(first, second, rtol=TOLERANCE, equal_nan=True)

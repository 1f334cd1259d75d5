"""Ranks, clusters and paired comparisons under one metric, and the pairs that metrics order differently."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
lazy from statistics import NormalDist, median_low

import numpy as np

from harness.analysis.resampling import ALPHA, TIE_DECIMALS, Floats, Scored, digits_apart, estimates
from harness.analysis.sampling import DocumentWins
from harness.analysis.significance import can_be_significant, holm
from harness.blocks import Number

POWER = 0.8


@dataclass(frozen=True)
class Standing:
    score: Number
    best_rank: int
    worst_rank: int
    cluster: int
    """From 1. Each system of a cluster is significantly better than each of every later one."""


@dataclass(frozen=True)
class MetricTest:
    a: str
    b: str
    delta: Number
    """The score of `a` less that of `b`."""
    p: float
    p_adjusted: float
    wins: int
    """Segments on which `a` has the better score."""
    losses: int
    by_document: DocumentWins | None = None
    """Of `a`, where there are too few documents to resample."""

    @property
    def significant(self) -> bool:
        return self.p_adjusted <= ALPHA

    def reversed(self) -> MetricTest:
        low, high = (None if bound is None else -bound for bound in (self.delta.high, self.delta.low))
        delta = Number(-self.delta.value, low, high)
        by_document = self.by_document and self.by_document.reversed()
        return MetricTest(self.b, self.a, delta, self.p, self.p_adjusted, self.losses, self.wins, by_document)


@dataclass(frozen=True)
class Ranking:
    higher_is_better: bool
    standings: Mapping[str, Standing]
    """Best first. A system to which the metric gives no score is absent."""
    comparisons: tuple[MetricTest, ...]
    detectable: float | None
    """The true difference between neighbours that the corrected test would find four times in five."""
    least_digits: int = 1
    """The decimal places that the metric's scale calls for."""

    @property
    def sign(self) -> int:
        """What to multiply scores by so that more is better."""
        return 1 if self.higher_is_better else -1

    def between(self, a: str, b: str) -> MetricTest:
        pairs = self._by_pair
        return pairs[a, b] if (a, b) in pairs else pairs[b, a].reversed()

    def beats(self, a: str, b: str) -> bool:
        """Whether `a` is significantly better than `b`."""
        if a == b or a not in self.standings or b not in self.standings:
            return False
        comparison = self.between(a, b)
        return comparison.significant and self.sign * comparison.delta.value > 0

    @cached_property
    def digits(self) -> int:
        """Decimal places with which every significant difference shows."""
        scores = {name: standing.score.value for name, standing in self.standings.items()}
        unequal = ((scores[pair.a], scores[pair.b]) for pair in self.comparisons if pair.significant)
        return digits_apart(unequal, self.least_digits)

    @cached_property
    def _by_pair(self) -> dict[tuple[str, str], MetricTest]:
        return {(comparison.a, comparison.b): comparison for comparison in self.comparisons}


@dataclass(frozen=True)
class Resamples:
    """All that is known of the systems under one metric."""

    scored: Scored
    samples: Floats
    """Shape (systems, bootstrap samples)."""
    p_values: Floats
    """Of each pair, in the order of `itertools.combinations`."""
    segment_scores: Sequence[Floats]
    higher_is_better: bool
    units: float
    """How many of equal size the test set is worth."""
    document_scores: Sequence[Floats] = ()
    """By system, where there are too few documents to resample."""


def rank(systems: Sequence[str], evidence: Resamples) -> Ranking:
    sign = 1 if evidence.higher_is_better else -1
    values = evidence.scored.values
    scores = estimates(values, evidence.samples, evidence.units)
    order = sorted(np.flatnonzero(~np.isnan(values)).tolist(), key=lambda place: -sign * values[place])
    comparisons = _compare(systems, evidence, sign)
    beats = np.zeros((len(systems), len(systems)), bool)
    for (a, b), comparison in comparisons.items():
        beats[(a, b) if sign * comparison.delta.value > 0 else (b, a)] = comparison.significant
    beats = beats[order][:, order]
    standings = standings_of({systems[place]: score for place in order if (score := scores[place])}, beats)
    detectable = _detectable(evidence.samples[order], evidence.scored.statistics.shape[1])
    return Ranking(evidence.higher_is_better, standings, tuple(comparisons.values()), detectable)


def standings_of(scores: Mapping[str, Number], beats: np.typing.NDArray[np.bool_]) -> dict[str, Standing]:
    """From the scores, best first, and which of those systems are significantly better than which."""
    standings, cluster = {}, 0
    for place, (name, score) in enumerate(scores.items()):
        cluster += bool(beats[:place, place:].all())
        ranks = 1 + int(beats[:, place].sum()), len(scores) - int(beats[place].sum())
        standings[name] = Standing(score, *ranks, cluster)
    return standings


def _compare(systems: Sequence[str], evidence: Resamples, sign: int) -> dict[tuple[int, int], MetricTest]:
    values, samples, by_segment = evidence.scored.values, evidence.samples, evidence.segment_scores
    first, second = np.triu_indices(len(systems), 1)
    tested = ~np.isnan(values[first] - values[second])
    first, second, p_values = first[tested], second[tested], evidence.p_values[tested]
    deltas = estimates(values[first] - values[second], samples[first] - samples[second], evidence.units)
    comparisons, documents = {}, evidence.document_scores
    pairs = zip(first.tolist(), second.tolist(), strict=True)
    for (a, b), delta, p, adjusted in zip(pairs, deltas, p_values, holm(p_values), strict=True):
        lead = sign * (by_segment[a] - by_segment[b])
        wins, losses = int(np.count_nonzero(lead > 0)), int(np.count_nonzero(lead < 0))
        by_document = DocumentWins.of(sign * (documents[a] - documents[b])) if documents else None
        if delta:
            comparisons[a, b] = MetricTest(
                systems[a], systems[b], delta, float(p), float(adjusted), wins, losses, by_document
            )
    return comparisons


def _detectable(samples: Floats, units: int) -> float | None:
    """From bootstrap scores of shape (systems in rank order, samples)."""
    differences = [row[~np.isnan(row)] for row in np.diff(samples, axis=0)]
    errors = [error for row in differences if len(row) and (error := float(row.std()))]
    pairs = math.comb(len(samples), 2)
    if not errors or not can_be_significant(units, pairs):
        return None
    quantile = NormalDist().inv_cdf
    return median_low(errors) * (quantile(1 - ALPHA / 2 / pairs) + quantile(POWER))


@dataclass(frozen=True)
class Disagreement:
    a: str
    b: str
    prefer_a: tuple[str, ...]
    """The metrics under which `a` scores better."""
    prefer_b: tuple[str, ...]
    sure_of_a: tuple[str, ...]
    """Those of `prefer_a` under which the difference is significant."""
    sure_of_b: tuple[str, ...]

    @property
    def significant(self) -> bool:
        """Whether each side has a significant result, so that chance is a poor explanation."""
        return bool(self.sure_of_a and self.sure_of_b)


def disagreements(rankings: Mapping[str, Ranking], systems: list[str]) -> list[Disagreement]:
    """The pairs that some metrics order one way and some the other; the significant ones first."""
    found = []
    for a, b in combinations(systems, 2):
        leads = {
            metric: round(ranking.sign * ranking.between(a, b).delta.value, TIE_DECIMALS)
            for metric, ranking in rankings.items()
            if a in ranking.standings and b in ranking.standings
        }
        prefer_a = tuple(metric for metric, lead in leads.items() if lead > 0)
        prefer_b = tuple(metric for metric, lead in leads.items() if lead < 0)
        if prefer_a and prefer_b:
            sure_of_a = tuple(metric for metric in prefer_a if rankings[metric].beats(a, b))
            sure_of_b = tuple(metric for metric in prefer_b if rankings[metric].beats(b, a))
            found.append(Disagreement(a, b, prefer_a, prefer_b, sure_of_a, sure_of_b))
    return sorted(found, key=lambda disagreement: not disagreement.significant)

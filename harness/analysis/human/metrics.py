"""Meta-evaluation: which metric agrees best with the judges, and where the two differ most."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from harness.analysis.correlation import mid_ranks, tau_b
from harness.analysis.human.preferences import PreferenceArrays
from harness.analysis.human.ratings import RatingArrays, group_means, group_sums, shared_counts
from harness.analysis.resampling import ALPHA, TIE_DECIMALS, Floats, Indices, Scored, bootstrap
from harness.analysis.sampling import sampled_estimates
from harness.blocks import Number

FEWEST_UNITS = 5
MOST_PAIRS = 200
"""Of systems. Beyond this, the pairwise accuracies use a seeded sample of the pairs."""
DIFFERENCES_EACH_WAY = 3
_NORMAL_REACH = 6
_NORMAL_STEPS = 1000
"""The normal distribution is tabulated so many standard deviations each way, with so many steps in each."""


@dataclass(frozen=True)
class MetricAgreement:
    tau: Number
    count: int
    pairwise_accuracy: Number | None
    soft_pairwise_accuracy: Number | None
    as_good_as_best: bool
    """Its tau cannot be told from the highest."""


@dataclass(frozen=True)
class Outlier:
    segment: int
    """From 1."""
    system: str
    judges: float
    metric: float
    favoured_by: str


class JudgedItems:
    """The rated outputs of the run's own systems. Unjudged exact matches would make every metric look good."""

    _copies = 1
    """How many observations an item gives."""

    def __init__(self, arrays: RatingArrays, systems: int, connected: Collection[tuple[str, str]]) -> None:
        """The first `systems` rows are systems, and the rest references."""
        self.arrays, self.connected = arrays, set(map(frozenset, connected))
        self.human = (arrays.criterion.sign * arrays.judged[:systems]).round(TIE_DECIMALS)
        own = np.flatnonzero(arrays.system < systems)
        distinct = own[np.unique(arrays.unit[own], return_index=True)[1]]
        self.items = arrays.system[distinct], arrays.segment[distinct]

    def agreements(self, scores: Mapping[str, Floats], seed: int) -> dict[str, MetricAgreement]:
        """Best first. `scores` have shape (systems, segments), and higher is better."""
        taus = {name: found for name, values in scores.items() if (found := self._tau(values))}
        names = sorted(taus, key=lambda name: -taus[name][0])
        if not names:
            return {}
        accuracies = self._accuracies([scores[name].round(TIE_DECIMALS) for name in names], seed)
        best, best_influence, _ = taus[names[0]]
        reach = NormalDist().inv_cdf(1 - ALPHA / 2)
        reach_of_best = NormalDist().inv_cdf(1 - ALPHA / 2 / max(len(names) - 1, 1))
        agreements = {}
        for name, (by_segment, by_system) in zip(names, accuracies, strict=True):
            tau, influence, count = taus[name]
            margin = reach * _standard_error(influence)
            is_close = best - tau <= reach_of_best * _standard_error(best_influence - influence) + 1e-12
            interval = Number(tau, max(tau - margin, -1.0), min(tau + margin, 1.0))
            agreements[name] = MetricAgreement(interval, count, by_segment, by_system, is_close)
        return agreements

    def _tau(self, scores: Floats) -> tuple[float, Floats, int] | None:
        """With the influence of each segment or document on it, since the outputs within one are not independent."""
        human, values, segments = self._observations(scores)
        known = ~np.isnan(values)
        units = self.arrays.sampling.units
        own = units[segments[known]]
        if len(np.unique(own)) < FEWEST_UNITS or not (
            found := tau_b(human[known], values[known].round(TIE_DECIMALS))
        ):
            return None
        return found[0], group_sums(own, found[1], int(units.max()) + 1), len(own) // self._copies

    def _observations(self, scores: Floats) -> tuple[Floats, Floats, Indices]:
        """What the judges and a metric say of each item, and its segment."""
        return self.human[self.items], scores[self.items], self.items[1]

    def _gaps(self, first: Indices, second: Indices) -> Floats:
        """Shape (pairs, segments): how far the judges put the first system ahead."""
        return self.human[first] - self.human[second]

    def _accuracies(self, metrics: list[Floats], seed: int) -> list[tuple[Number | None, Number | None]]:
        first, second = self._pairs(seed)
        if not len(first):
            return [(None, None)] * len(metrics)
        human = self._gaps(first, second).round(TIE_DECIMALS)
        paired = np.flatnonzero(~np.isnan(human).all(axis=0))
        human, sampling = human[:, paired], self.arrays.sampling.among(paired)
        gaps = [
            (scores[first][:, paired] - scores[second][:, paired]).round(TIE_DECIMALS) for scores in metrics
        ]
        by_segment = Scored.means(np.stack([_calibrated_accuracy(human, metric) for metric in gaps]))
        by_system = Scored(
            np.vstack([_z_terms(rater, human) for rater in [human, *gaps]])[:, :, None], _confidence
        )
        samples, confidences = bootstrap([sampling.pooled(by_segment), sampling.pooled(by_system)], seed)
        soft = (
            _soft_accuracy(by_system.values[:, None], len(first))[:, 0],
            _soft_accuracy(confidences, len(first)),
        )
        hard = sampled_estimates(by_segment.values, samples, sampling)
        return list(zip(hard, sampled_estimates(*soft, sampling), strict=True))

    def _pairs(self, seed: int) -> tuple[Indices, Indices]:
        first, second = np.nonzero(shared_counts(self.human))
        names = self.arrays.systems
        kept = np.flatnonzero(
            [{names[a], names[b]} in self.connected for a, b in zip(first, second, strict=True)]
        )
        chosen = np.sort(np.random.default_rng(abs(seed)).permutation(kept)[:MOST_PAIRS])
        return first[chosen], second[chosen]

    def differences(self, scores: Floats, sign: int) -> list[Outlier]:
        """The outputs whose rank by the judges is furthest above, and furthest below, their rank by one metric."""
        known = ~np.isnan(scores[self.items])
        system, segment = self.items[0][known], self.items[1][known]
        lead = mid_ranks(self.human[system, segment]) - mid_ranks(scores[system, segment])
        found = []
        for side, gaps in (("judges", lead), ("metric", -lead)):
            order = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps > 0)]
            once_each = np.sort(np.unique(segment[order], return_index=True)[1])
            for item in order[once_each[:DIFFERENCES_EACH_WAY]]:
                place = system[item], segment[item]
                number, name = int(self.arrays.segments[place[1]]) + 1, self.arrays.systems[place[0]]
                found.append(
                    Outlier(number, name, float(self.arrays.judged[place]), sign * float(scores[place]), side)
                )
        return found


class JudgedPairs(JudgedItems):
    """Preferences, against the difference that a metric sees between the two outputs."""

    _copies = 2

    def __init__(
        self, arrays: PreferenceArrays, systems: int, connected: Collection[tuple[str, str]]
    ) -> None:
        super().__init__(arrays, systems, connected)
        own = np.flatnonzero(np.maximum(arrays.system, arrays.against) < systems)
        self._distinct = own[np.unique(arrays.unit[own], return_index=True)[1]]
        self._sides = arrays.system[self._distinct], arrays.against[self._distinct]

    def _observations(self, scores: Floats) -> tuple[Floats, Floats, Indices]:
        """Each pair both ways round, as neither is the right one."""
        arrays, votes = self.arrays, self.arrays.votes
        human = group_means(votes.unit, votes.score, len(votes.unit_segment))[arrays.unit[self._distinct]]
        segments, human = arrays.segment[self._distinct], human.round(TIE_DECIMALS)
        gaps = scores[self._sides[0], segments] - scores[self._sides[1], segments]
        return np.append(human, -human), np.append(gaps, -gaps), np.tile(segments, 2)

    def _gaps(self, first: Indices, second: Indices) -> Floats:
        return np.array([self.arrays.direct_differences(a, b) for a, b in zip(first, second, strict=True)])

    def differences(self, scores: Floats, sign: int) -> list[Outlier]:
        return []


def _standard_error(influences: Floats) -> float:
    return math.sqrt((influences**2).sum() * len(influences) / (len(influences) - 1))


def _calibrated_accuracy(human: Floats, metric: Floats) -> Floats:
    """Each segment's percentage of pairs that the metric orders, or ties, as the judges do.

    The gaps have shape (pairs, segments). A metric's gap counts as a tie up to the threshold that gives the
    best mean (Deutsch, Foster and Freitag, 2023).
    """
    known = ~np.isnan(human + metric)
    segment = np.nonzero(known)[1]
    pairs = known.sum(axis=0)
    size, is_tie, is_alike = np.abs(metric[known]), human[known] == 0, human[known] * metric[known] > 0
    sizes, size_of = np.unique(np.append(size, 0.0), return_inverse=True)
    gains = np.bincount(size_of[:-1], (is_tie.astype(np.float64) - is_alike) / pairs[segment], len(sizes))
    threshold = sizes[np.argmax(np.cumsum(gains).round(TIE_DECIMALS))]
    agrees = np.where(size <= threshold, is_tie, is_alike)
    with np.errstate(invalid="ignore"):
        return np.asarray(100 * group_sums(segment, agrees, len(pairs)) / pairs)


def _z_terms(gaps: Floats, human: Floats) -> Floats:
    """Shape (pairs, segments): the gaps where the judges have one, scaled so that a pair's sum is its z."""
    known = np.where(np.isnan(gaps + human), 0, gaps)
    spreads = np.linalg.norm(known, axis=1, keepdims=True)
    return np.asarray(known / np.where(spreads, spreads, 1))


def _confidence(sums: Floats) -> Floats:
    """That a pair's first system is the better: the normal limit of the paired permutation test."""
    last = _NORMAL_REACH * _NORMAL_STEPS
    table = np.array([NormalDist().cdf(step / _NORMAL_STEPS) for step in range(-last, last + 1)])
    return table.take(np.rint(sums[:, 0] * _NORMAL_STEPS).astype(np.intp) + last, mode="clip")


def _soft_accuracy(confidences: Floats, pairs: int) -> Floats:
    """Shape (metrics, samples), from the judges' confidences and then each metric's (Thompson and others, 2024)."""
    by_rater = confidences.reshape(-1, pairs, confidences.shape[1])
    accuracy: Floats = 100 * (1 - np.abs(by_rater[1:] - by_rater[0]).mean(axis=1))
    return accuracy

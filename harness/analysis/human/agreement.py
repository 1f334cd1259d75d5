"""Inter-annotator agreement: Krippendorff's alpha for all the judges, Cohen's kappa for each pair."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from harness.analysis.correlation import mid_ranks
from harness.analysis.human.ratings import RatingArrays, group_sums
from harness.analysis.resampling import TIE_DECIMALS, Floats, Scored, bootstrap
from harness.analysis.sampling import sampled_estimates
from harness.blocks import Number

KAPPA_JUDGES = 40
"""Pairs are formed among at most this many judges, the busiest; alpha always has them all."""


@dataclass(frozen=True)
class Alpha:
    ordinal: Number | None
    interval: Number | None
    count: int
    """Units that two or more judges rated."""


@dataclass(frozen=True)
class Kappa:
    a: str
    b: str
    count: int
    unweighted: float | None
    linear: float | None
    quadratic: float | None


def krippendorff_alpha(arrays: RatingArrays) -> Alpha:
    """The ordinal distance of two scores is that of their mid-ranks, so both kinds are ratios of sums of squares."""
    votes = arrays.votes
    is_pairable = np.bincount(votes.unit)[votes.unit] > 1
    unit, score = votes.unit[is_pairable], votes.score[is_pairable]
    count = len(np.unique(unit))
    if not count or score.min() == score.max():
        return Alpha(None, None, count)
    sizes = np.bincount(unit)[unit]
    segments, segment = np.unique(votes.unit_segment[unit], return_inverse=True)

    def statistics(values: Floats) -> Floats:
        values = (values - values.mean()) / values.std()
        within = (values - np.bincount(unit, values)[unit] / sizes) ** 2 * sizes / (sizes - 1)
        terms = (np.ones(len(values)), values, values**2, within)
        return np.column_stack([group_sums(segment, term, len(segments)) for term in terms])

    sampling = arrays.sampling.among(segments)
    scored = sampling.pooled(Scored(np.stack([statistics(mid_ranks(score)), statistics(score)]), _alpha))
    ordinal, interval = sampled_estimates(scored.values, bootstrap([scored], sampling.seed)[0], sampling)
    return Alpha(ordinal, interval, count)


def _alpha(sums: Floats) -> Floats:
    count, total, squares, within = sums.T
    alpha: Floats = 1 - (count - 1) / count * within / (squares - total**2 / count).round(TIE_DECIMALS)
    return alpha


def pairwise_kappas(arrays: RatingArrays) -> list[Kappa]:
    votes = arrays.votes
    busiest = np.sort(np.argsort(-np.bincount(votes.judge), kind="stable")[:KAPPA_JUDGES])
    scores = np.full((len(busiest), len(votes.unit_segment)), np.nan)
    among = np.isin(votes.judge, busiest)
    scores[np.searchsorted(busiest, votes.judge[among]), votes.unit[among]] = votes.score[among]
    known = ~np.isnan(scores)
    kappas = []
    for a, b in combinations(range(len(busiest)), 2):
        both = np.flatnonzero(known[a] & known[b])
        if len(both) > 1:
            names = arrays.judges[busiest[a]], arrays.judges[busiest[b]]
            kappas.append(Kappa(*names, len(both), *_kappas(scores[a, both], scores[b, both])))
    return kappas


def _kappas(a: Floats, b: Floats) -> list[float | None]:
    """Unweighted, linear and quadratic. Weights are distances on the scale, so decimal scores need no classes."""
    values, codes = np.unique(np.concatenate([a, b]), return_inverse=True)
    if len(values) == 1:
        return [None] * 3
    shares_a, shares_b = (np.bincount(half, minlength=len(values)) / len(a) for half in np.split(codes, 2))
    below_a, below_b = np.cumsum(shares_a)[:-1], np.cumsum(shares_b)[:-1]
    observed = np.mean(a != b), np.abs(a - b).mean(), ((a - b) ** 2).mean()
    by_chance = (
        1 - (shares_a * shares_b).sum(),
        (np.diff(values) * (below_a * (1 - below_b) + below_b * (1 - below_a))).sum(),
        a.var() + b.var() + (a.mean() - b.mean()) ** 2,
    )
    return [float(1 - seen / expected) for seen, expected in zip(observed, by_chance, strict=True)]

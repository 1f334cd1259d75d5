"""Tests that stay right however often the judgements are looked at, and how many judgements they need.

If two systems are equally good, the difference d on each unit is as likely to be -d. With S the sum of the
differences and V that of their squares, exp(λS - λ²V/2) is then a supermartingale for every λ (de la Peña, 1999), and
so is its mean over a normal distribution of λ (Robbins, 1970). By Ville's inequality, the chance that this mean
*ever* reaches 1/α is at most α. So its inverse is a p that holds whenever the judging stops, whichever pairs each
round asks about; and Holm's correction of such p-values holds for all pairs and rounds together.
"""

import math
from bisect import bisect_left
from statistics import NormalDist

from harness.analysis.ranking import POWER
from harness.analysis.resampling import ALPHA
from harness.store.criteria import Criterion

_USUAL_SPREAD = {"scales": 0.25, "esa": 0.2, "mqm": 0.13, "pairwise": 0.43}
"""As shares of the scale. They decide how soon a difference is found, and never how often one is found wrongly."""
_EFFECT = 0.25
"""The test is keenest for leads of about this many standard deviations, which take some hundreds of segments."""
_LEAST_P = 1e-12


def usual_spread(criterion: Criterion) -> float:
    """The standard deviation of the difference between two systems' scores on a segment, before any is known."""
    return _USUAL_SPREAD[criterion.protocol] * criterion.span


def _variance(criterion: Criterion) -> float:
    """Of λ. It must not depend on the ratings."""
    return (_EFFECT / usual_spread(criterion)) ** 2


def sequential_p(total: float, squares: float, criterion: Criterion) -> float:
    """From the sum of the units' differences, and of their squares."""
    variance = _variance(criterion)
    evidence = variance * total**2 / (1 + variance * squares) - math.log1p(variance * squares)
    return max(math.exp(-max(evidence, 0) / 2), _LEAST_P)


def least_total(squares: float, criterion: Criterion, pairs: int) -> float:
    """The sum of differences at which one of so many pairs is settled."""
    variance = _variance(criterion)
    evidence = 2 * math.log(pairs / ALPHA) + math.log1p(variance * squares)
    return math.sqrt(evidence * (1 / variance + squares))


def segments_needed(
    lead: float, count: int, squares: float, criterion: Criterion, pairs: int, most: int
) -> int | None:
    """How many more settle a pair if its lead holds. None if `most` would not."""

    def settles(more: int) -> bool:
        size = count + more
        return abs(lead) * size >= least_total(squares * size / count, criterion, pairs)

    return bisect_left(range(most), True, lo=1, key=settles) if most and settles(most) else None


def could_settle(
    lead: float, count: int, squares: float, criterion: Criterion, pairs: int, most: int
) -> bool:
    """Whether `most` more segments would, if they favoured the leader by a standard error more than those so far."""
    # One usual segment is added, so that a few ties do not pass for two equal systems.
    variance, size = (squares + usual_spread(criterion) ** 2) / count, count + most
    luck = math.sqrt(variance * most * size / count)
    return most > 0 and abs(lead) * size + luck >= least_total(variance * size, criterion, pairs)


def detectable(spread: float, size: int, criterion: Criterion, pairs: int, *, is_sequential: bool) -> float:
    """The true difference that so many segments find four times in five."""
    error, quantile = spread / math.sqrt(size), NormalDist().inv_cdf
    if is_sequential:
        return least_total(spread**2 * size, criterion, pairs) / size + quantile(POWER) * error
    return (quantile(1 - ALPHA / 2 / pairs) + quantile(POWER)) * error

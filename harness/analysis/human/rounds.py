"""Tests that stay right however often the judgements are looked at, and how many judgements they need.

If two systems are equally good, the difference d on each unit is as likely to be -d. With S the sum of the
differences and V that of their squares, exp(λS - λ²V/2) is then a supermartingale for every λ (de la Peña, 1999), and
so is its mean over a normal distribution of λ (Robbins, 1970). By Ville's inequality, the chance that this mean
*ever* reaches 1/α is at most α. So its inverse is a p that holds whenever the judging stops, whichever pairs each
round asks about; and Holm's correction of such p-values holds for all pairs and rounds together.

That mean keeps some of α for looks that a finite test set never has, and would end with far fewer findings than a
fixed sample. So it gets half of α. The other half goes to the usual test on the whole test set, which is one look
at a size that no result can change.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from statistics import NormalDist

from harness.analysis.ranking import POWER
from harness.analysis.resampling import ALPHA
from harness.store.criteria import Criterion

_USUAL_SPREAD = {"scales": 0.25, "esa": 0.2, "mqm": 0.13, "pairwise": 0.43}
"""As shares of the scale. They decide how soon a difference is found, and never how often one is found wrongly."""
_EFFECT = 0.25
"""The test is keenest for leads of about this many standard deviations, which take some hundreds of segments."""
_LEAST_P = 1e-12
_SHARE = 0.5
"""Of α, for each of the two tests."""
_MOST_SEGMENTS = 100_000


def usual_spread(criterion: Criterion) -> float:
    """The standard deviation of the difference between two systems' scores on a segment, before any is known."""
    return _USUAL_SPREAD[criterion.protocol] * criterion.span


def _variance(criterion: Criterion) -> float:
    """Of λ. It must not depend on the ratings."""
    return (_EFFECT / usual_spread(criterion)) ** 2


def sequential_p(total: float, squares: float, criterion: Criterion, whole_p: float = 1) -> float:
    """From the sum of the units' differences and that of their squares; and the usual p, if they are all there are."""
    variance = _variance(criterion)
    evidence = variance * total**2 / (1 + variance * squares) - math.log1p(variance * squares)
    return min(max(min(math.exp(-evidence / 2), whole_p) / _SHARE, _LEAST_P), 1.0)


def least_total(squares: float, criterion: Criterion, pairs: int, *, is_whole: bool = False) -> float:
    """The sum of differences at which one of so many pairs is settled."""
    variance, level = _variance(criterion), _SHARE * ALPHA / pairs
    if is_whole:
        return NormalDist().inv_cdf(1 - level / 2) * math.sqrt(squares)
    return math.sqrt((math.log1p(variance * squares) - 2 * math.log(level)) * (1 / variance + squares))


@dataclass(frozen=True)
class Prospect:
    """What more judging would do for a pair."""

    criterion: Criterion
    lead: float
    count: int
    squares: float
    pairs: int
    """That are open."""
    left: int
    """Segments that nobody has been asked about."""
    test_size: int

    def _settles(self, more: int, luck: float = 0) -> bool:
        size = self.count + more
        # One usual segment is added, so that a few ties do not pass for two equal systems.
        variance = (self.squares + usual_spread(self.criterion) ** 2) / (self.count + 1)
        total = abs(self.lead) * size + luck * math.sqrt(variance * more * size / self.count)
        return total >= least_total(
            variance * size, self.criterion, self.pairs, is_whole=size == self.test_size
        )

    @property
    def needed(self) -> int | None:
        """The further segments that settle it if its lead holds; None if hardly any number would."""
        limits = (most for most in (self.left, _MOST_SEGMENTS) if most and self._settles(most))
        most = next(limits, None)
        return most and bisect_left(
            range(most), True, lo=self.left + 1 if most > self.left else 1, key=self._settles
        )

    @property
    def is_in_reach(self) -> bool:
        """Whether those that are left would, if they favoured the leader by a standard error more."""
        return self.left > 0 and self._settles(self.left, luck=1)


def detectable(
    spread: float, size: int, criterion: Criterion, pairs: int, *, is_sequential: bool, is_whole: bool = False
) -> float:
    """The true difference that so many segments find four times in five."""
    error, quantile = spread / math.sqrt(size), NormalDist().inv_cdf
    if is_sequential:
        return (
            least_total(spread**2 * size, criterion, pairs, is_whole=is_whole) / size
            + quantile(POWER) * error
        )
    return (quantile(1 - ALPHA / 2 / pairs) + quantile(POWER)) * error

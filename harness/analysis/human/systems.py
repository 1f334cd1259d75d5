"""Each system's mean and distribution of scores, and whether systems differ."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.analysis.human.ratings import Flags, RatingArrays, group_means, group_sums, shared_counts
from harness.analysis.human.rounds import sequential_p
from harness.analysis.resampling import ALPHA, TIE_DECIMALS, Floats, Indices, Scored, bootstrap, optional
from harness.analysis.sampling import DocumentWins, Sampling, sampled_estimates
from harness.analysis.significance import holm, randomise, trial_count
from harness.blocks import Number
from harness.store.criteria import Criterion

_BLOCK_VALUES = 1 << 21
_WHOLE = 60
"""Turns the means of up to six whole scores into whole numbers, which are resampled faster."""
_NORMAL_FROM = 100
"""With as many equal differences as this, the normal limit gives a p as precisely as the trials would."""


@dataclass(frozen=True)
class SystemResult:
    mean: Number | None
    """Judges of an item are averaged first. An exact match that nobody judged has the best score."""
    judged_mean: Number | None
    z_mean: float | None
    count: int
    """Items in the mean."""
    judged: int
    unjudged: int
    exact: int
    ratings: int
    counts: tuple[tuple[float, int], ...]
    """Each score, with how often it was given."""
    acceptable: float | None


@dataclass(frozen=True)
class JudgedTest:
    a: str
    """The one with the better mean."""
    b: str
    count: int
    """Segments that both have."""
    delta: Number
    """With the judges' severity kept out of it."""
    p: float
    p_adjusted: float
    by_document: DocumentWins | None
    """Of `a`, where there are too few documents to resample."""
    squares: float
    """The sum of the squared differences, each of a whole unit of resampling."""

    @property
    def is_significant(self) -> bool:
        return self.p_adjusted <= ALPHA


def system_results(arrays: RatingArrays) -> dict[str, SystemResult]:
    """Best first."""
    means = _means(np.vstack([arrays.with_exact, arrays.judged]), arrays.sampling)
    z_means, acceptable = (
        optional(Scored.means(rows).values) for rows in (_z_scores(arrays), _acceptable(arrays))
    )
    is_judged = ~np.isnan(arrays.judged)
    return {
        arrays.systems[place]: SystemResult(
            mean=means[place],
            judged_mean=means[len(arrays.systems) + place],
            z_mean=z_means[place],
            count=int((is_judged | arrays.exact)[place].sum()),
            judged=int(is_judged[place].sum()),
            unjudged=int((arrays.expected & ~is_judged)[place].sum()),
            exact=int(arrays.exact[place].sum()),
            ratings=len(arrays.by_system[place]),
            counts=_counts(arrays, place),
            acceptable=acceptable[place],
        )
        for place in arrays.ranking.tolist()
    }


def _means(rows: Floats, sampling: Sampling) -> list[Number | None]:
    """Of each row without its NaNs, with an interval that allows for how few segments or documents are left."""
    means = sampling.pooled(Scored.means(rows))
    (samples,) = bootstrap([means], sampling.seed)
    return [
        sampled_estimates(means.values[[place]], samples[[place]], sampling.among(known))[0]
        for place, known in enumerate(~np.isnan(rows))
    ]


def _counts(arrays: RatingArrays, system: int) -> tuple[tuple[float, int], ...]:
    scores, counts = np.unique(arrays.score[arrays.system == system], return_counts=True)
    by_score = dict.fromkeys(map(float, arrays.criterion.points), 0) | dict(
        zip(scores.tolist(), counts.tolist(), strict=True)
    )
    return tuple(sorted(by_score.items()))


def _acceptable(arrays: RatingArrays) -> Floats:
    """The percentage of each item's judges who accept it, so that it does not matter how many it had."""
    criterion = arrays.criterion
    if criterion.acceptable is None:
        return np.full(arrays.exact.shape, np.nan)
    accepted = criterion.sign * arrays.score >= criterion.sign * criterion.acceptable
    return np.where(arrays.exact, 100.0, arrays.item_means(np.where(accepted, 100.0, 0.0)))


def _z_scores(arrays: RatingArrays) -> Floats:
    """Item means of the ratings standardised per judge. A judge who gave one score throughout gives 0."""
    votes, judges = arrays.votes, len(arrays.judges)
    if len(np.unique(arrays.judge * len(arrays.systems) + arrays.system)) == judges:
        # With one system to each judge, standardising would erase every difference between systems.
        return np.full(arrays.exact.shape, np.nan)
    means = group_means(votes.judge, votes.score, judges)
    squares = group_sums(votes.judge, (votes.score - means[votes.judge]) ** 2, judges).round(TIE_DECIMALS)
    deviations = np.sqrt(squares / np.maximum(np.bincount(votes.judge) - 1, 1))
    return arrays.item_means(
        (arrays.score - means[arrays.judge]) / np.where(deviations, deviations, np.inf)[arrays.judge]
    )


def compare_systems(arrays: RatingArrays) -> list[JudgedTest]:
    """Every pair that segments and judges connect, on the segments that both have, in the order of the ranking."""
    common = shared_counts(arrays.with_exact[arrays.ranking])
    pairs = [(arrays.ranking[a], arrays.ranking[b]) for a, b in zip(*np.nonzero(common), strict=True)]
    block = max(1, _BLOCK_VALUES // len(arrays.segments))
    tests = [
        test
        for start in range(0, len(pairs), block)
        for test in _paired_tests(arrays, pairs[start : start + block], trial_count(len(pairs)))
    ]
    return _corrected(tests, [test.p for test in tests])


def in_rounds(tests: Sequence[JudgedTest], criterion: Criterion, test_size: int) -> list[JudgedTest]:
    """With p-values that hold after whichever round the judging stops."""
    p_values = [
        sequential_p(
            test.delta.value * test.count, test.squares, criterion, test.p if test.count == test_size else 1
        )
        for test in tests
    ]
    return _corrected(tests, p_values)


def _corrected(tests: Sequence[JudgedTest], p_values: Sequence[float]) -> list[JudgedTest]:
    corrected = zip(tests, p_values, holm(p_values).tolist(), strict=True)
    return [replace(test, p=p, p_adjusted=p_adjusted) for test, p, p_adjusted in corrected]


def _paired_tests(
    arrays: RatingArrays, pairs: Sequence[tuple[int, int]], trials: int
) -> Iterator[JudgedTest]:
    weighted = {
        (arrays.systems[a], arrays.systems[b]): own
        for a, b in pairs
        if (own := fair_differences(arrays, a, b)) is not None
    }
    if not weighted:
        return
    differences = np.stack(list(weighted.values()))
    shared = np.flatnonzero(~np.isnan(differences).all(axis=0))
    differences, sampling = differences[:, shared], arrays.sampling.among(shared)
    sums = sampling.pooled(Scored.means(differences * _WHOLE)).statistics[:, :, 0].round(TIE_DECIMALS)
    # Far out, the normal limit is not to be believed, and ends in 0.
    p_values = np.maximum(list(map(_normal_p, sums)), 1 / (trials + 1))
    if (few := np.isnan(p_values)).any():
        p_values[few] = _randomised_p(sums[few], sampling.seed, trials)
    all_squares = ((sums / _WHOLE) ** 2).sum(axis=1).tolist()
    for names, row, delta, p, squares in zip(
        weighted, differences, _means(differences, sampling), p_values.tolist(), all_squares, strict=True
    ):
        if delta:
            wins = sampling.wins(Scored.means(np.stack([row, 0 * row])), arrays.criterion.sign)
            yield JudgedTest(*names, int(np.count_nonzero(~np.isnan(row))), delta, p, p, wins, squares)


def _normal_p(differences: Floats) -> float:
    """The limit of the randomisation test; NaN if too few differences carry the variance for it to hold."""
    squares = differences[differences != 0] ** 2
    if squares.sum() ** 2 <= _NORMAL_FROM * (squares**2).sum():
        return math.nan
    # Ties count against significance, and the smallest swap moves the sum by twice this step.
    step = math.sqrt(squares.min())
    return math.erfc(max(abs(differences.sum()) - step, 0) / math.sqrt(2 * squares.sum()))


def _randomised_p(differences: Floats, seed: int, trials: int) -> Floats:
    """Swapping two systems is swapping their difference with zero, so pairs with other segments share trials."""
    rows = np.vstack([np.zeros(differences.shape[1]), differences])
    pairs = np.zeros(len(differences), np.intp), np.arange(1, len(rows))
    return randomise([Scored(rows[:, :, None], lambda sums: sums[:, 0])], seed, trials, pairs)[0]


_NEGLIGIBLE = 1e-18
_UNCONNECTED = 1e-6
"""Of the weight that is left, in segments."""


def fair_differences(arrays: RatingArrays, a: int, b: int) -> Floats | None:
    """By segment, the score of `a` less that of `b`, weighted; NaN where one has none.

    None if the judges do not connect the two.

    If a harsh judge rates one system and a mild judge the other, the difference is the judges'. On a segment, only
    judges who rated both outputs count. Where none did, segments are weighted so that each judge counts equally for
    both systems: the weights are those of the least-squares intercept, with each judge's severity as a covariate.
    """
    if (direct := arrays.direct_differences(a, b)) is not None:
        return None if np.isnan(direct).all() else direct
    of_a, of_b = arrays.by_system[a], arrays.by_system[b]
    if len(of_a) and len(of_b) and not np.isin(arrays.judge[of_a], arrays.judge[of_b]).any():
        return None
    differences: Floats = arrays.with_exact[a] - arrays.with_exact[b]
    # An exact match that nobody judged owes nothing to a judge, and keeps its weight.
    both = ~np.isnan(arrays.judged[a] + arrays.judged[b])
    if not both.any():
        return differences
    of_a, of_b = (_like_for_like(arrays, *sides, both) for sides in ((of_a, of_b), (of_b, of_a)))
    shares = [1 / np.bincount(arrays.segment[own])[arrays.segment[own]] for own in (of_a, of_b)]
    ratings, signed = np.concatenate([of_a, of_b]), np.concatenate([shares[0], -shares[1]])
    segments = arrays.segment[ratings]
    weights = _residual(both.astype(np.float64), segments, arrays.judge[ratings], signed)
    if weights.sum() < _UNCONNECTED:
        return None
    first, second = (group_means(arrays.segment[own], arrays.score[own], len(both)) for own in (of_a, of_b))
    differences[both] = ((first - second) * weights)[both] * (both.sum() / weights.sum())
    return differences


def _like_for_like(arrays: RatingArrays, own: Indices, other: Indices, wanted: Flags) -> Indices:
    """Of one system's ratings of the wanted segments: those by judges who rated the other's too, if any did."""
    segments = arrays.segment[own]
    mine, theirs = (arrays.segment[side] * len(arrays.judges) + arrays.judge[side] for side in (own, other))
    paired = np.isin(mine, theirs)
    return own[wanted[segments] & (paired | ~np.isin(segments, segments[paired]))]


def _residual(target: Floats, rows: Indices, columns: Indices, entries: Floats) -> Floats:
    """What least squares on a sparse matrix leaves of `target`.

    By conjugate gradients, as a crowd of a thousand judges makes a dense solution for every pair too slow.
    """
    width = int(columns.max()) + 1
    direction, previous = np.zeros(width), np.inf
    for _ in range(4 * width):
        gradient = group_sums(columns, entries * target[rows], width)
        if (size := (gradient**2).sum()) < _NEGLIGIBLE * len(target):
            break
        direction, previous = gradient + size / previous * direction, size
        step = group_sums(rows, entries * direction[columns], len(target))
        target = target - size / (step**2).sum() * step
    return target

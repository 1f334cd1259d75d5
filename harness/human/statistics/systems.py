"""Each system's mean and distribution of scores, and whether systems differ."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from harness.analysis.resampling import (
    ALPHA,
    Floats,
    Indices,
    Scored,
    bootstrap,
    estimate,
    holm,
    optional,
    randomise,
    trial_count,
)
from harness.blocks import Number
from harness.human.statistics.frame import TIE_DECIMALS, Frame, group_means, group_sums, shared_counts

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
class Comparison:
    a: str
    """The one with the better mean."""
    b: str
    count: int
    """Segments that both have."""
    delta: Number
    p: float
    p_adjusted: float

    @property
    def is_significant(self) -> bool:
        return self.p_adjusted <= ALPHA


def system_results(frame: Frame, seed: int) -> dict[str, SystemResult]:
    """Best first."""
    means = _means(np.vstack([frame.with_exact, frame.judged]), seed)
    z_means, acceptable = (
        optional(Scored.means(rows).values) for rows in (_z_scores(frame), _acceptable(frame))
    )
    is_judged = ~np.isnan(frame.judged)
    return {
        frame.systems[place]: SystemResult(
            mean=means[place],
            judged_mean=means[len(frame.systems) + place],
            z_mean=z_means[place],
            count=int((is_judged | frame.exact)[place].sum()),
            judged=int(is_judged[place].sum()),
            unjudged=int((frame.expected & ~is_judged)[place].sum()),
            exact=int(frame.exact[place].sum()),
            ratings=int((frame.system == place).sum()),
            counts=_counts(frame, place),
            acceptable=acceptable[place],
        )
        for place in frame.ranking.tolist()
    }


def _means(rows: Floats, seed: int) -> list[Number | None]:
    """Of each row without its NaNs, with an interval that allows for how few segments are left."""
    means, counts = Scored.means(rows), np.count_nonzero(~np.isnan(rows), axis=1).tolist()
    return list(map(estimate, means.values.tolist(), bootstrap([means], seed)[0], counts))


def _counts(frame: Frame, system: int) -> tuple[tuple[float, int], ...]:
    scores, counts = np.unique(frame.score[frame.system == system], return_counts=True)
    tally = dict.fromkeys(map(float, frame.criterion.points), 0) | dict(
        zip(scores.tolist(), counts.tolist(), strict=True)
    )
    return tuple(sorted(tally.items()))


def _acceptable(frame: Frame) -> Floats:
    """The percentage of each item's judges who accept it, so that it does not matter how many it had."""
    criterion = frame.criterion
    if criterion.acceptable is None:
        return np.full(frame.exact.shape, np.nan)
    accepted = criterion.sign * frame.score >= criterion.sign * criterion.acceptable
    return np.where(frame.exact, 100.0, frame.item_means(np.where(accepted, 100.0, 0.0)))


def _z_scores(frame: Frame) -> Floats:
    """Item means of the ratings standardised per judge. A judge who gave one score throughout gives 0."""
    votes, judges = frame.votes, len(frame.judges)
    if len(np.unique(frame.judge * len(frame.systems) + frame.system)) == judges:
        # With one system to each judge, standardising would erase every difference between systems.
        return np.full(frame.exact.shape, np.nan)
    means = group_means(votes.judge, votes.score, judges)
    squares = group_sums(votes.judge, (votes.score - means[votes.judge]) ** 2, judges).round(TIE_DECIMALS)
    deviations = np.sqrt(squares / np.maximum(np.bincount(votes.judge) - 1, 1))
    return frame.item_means(
        (frame.score - means[frame.judge]) / np.where(deviations, deviations, np.inf)[frame.judge]
    )


def compare_systems(frame: Frame, seed: int) -> list[Comparison]:
    """Every pair with a segment in common, on the segments that both have, in the order of the ranking."""
    values, names = frame.with_exact[frame.ranking], [frame.systems[place] for place in frame.ranking]
    common = shared_counts(values)
    first, second = np.nonzero(common)
    tests = list(_paired_tests(values, first, second, seed))
    adjusted = holm([p for _, p in tests]).tolist()
    return [
        Comparison(names[a], names[b], int(common[a, b]), delta, p, p_adjusted)
        for a, b, (delta, p), p_adjusted in zip(first, second, tests, adjusted, strict=True)
        if delta
    ]


def _paired_tests(
    values: Floats, first: Indices, second: Indices, seed: int
) -> Iterator[tuple[Number | None, float]]:
    block = max(1, _BLOCK_VALUES // values.shape[1])
    for start in range(0, len(first), block):
        differences = values[first[start : start + block]] - values[second[start : start + block]]
        differences = differences[:, ~np.isnan(differences).all(axis=0)]
        whole = np.nan_to_num(differences * _WHOLE).round(TIE_DECIMALS)
        p_values = np.array(list(map(_normal_p, whole)))
        if (few := np.isnan(p_values)).any():
            p_values[few] = _randomised_p(whole[few], seed, trial_count(len(first)))
        yield from zip(_means(differences, seed), p_values.tolist(), strict=True)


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

"""Keeping the judges' severity out of a difference between two systems.

If a harsh judge rates one system and a mild judge the other, the difference is the judges'. On a segment, only
judges who rated both outputs count. Where none did, segments are weighted so that each judge counts equally for
both systems: the weights are those of the least-squares intercept, with each judge's severity as a covariate.
"""

import numpy as np

from harness.analysis.resampling import Floats, Indices
from harness.human.statistics.frame import Flags, Frame, group_means, group_sums

_NEGLIGIBLE = 1e-18
_UNCONNECTED = 1e-6
"""Of the weight that is left, in segments."""


def fair_differences(frame: Frame, a: int, b: int) -> Floats | None:
    """By segment, the score of `a` less that of `b`, weighted; NaN where one has none.

    None if the judges do not connect the two.
    """
    of_a, of_b = frame.by_system[a], frame.by_system[b]
    if len(of_a) and len(of_b) and not np.isin(frame.judge[of_a], frame.judge[of_b]).any():
        return None
    differences: Floats = frame.with_exact[a] - frame.with_exact[b]
    # An exact match that nobody judged owes nothing to a judge, and keeps its weight.
    both = ~np.isnan(frame.judged[a] + frame.judged[b])
    if not both.any():
        return differences
    of_a, of_b = (_like_for_like(frame, *sides, both) for sides in ((of_a, of_b), (of_b, of_a)))
    shares = [1 / np.bincount(frame.segment[own])[frame.segment[own]] for own in (of_a, of_b)]
    ratings, signed = np.concatenate([of_a, of_b]), np.concatenate([shares[0], -shares[1]])
    segments = frame.segment[ratings]
    weights = _residual(both.astype(np.float64), segments, frame.judge[ratings], signed)
    if weights.sum() < _UNCONNECTED:
        return None
    first, second = (group_means(frame.segment[own], frame.score[own], len(both)) for own in (of_a, of_b))
    differences[both] = ((first - second) * weights)[both] * (both.sum() / weights.sum())
    return differences


def _like_for_like(frame: Frame, own: Indices, other: Indices, wanted: Flags) -> Indices:
    """Of one system's ratings of the wanted segments: those by judges who rated the other's too, if any did."""
    segments = frame.segment[own]
    mine, theirs = (frame.segment[side] * len(frame.judges) + frame.judge[side] for side in (own, other))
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

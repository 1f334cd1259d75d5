"""Keeping the judges' severity out of a difference between two systems.

If a harsh judge rates one system and a mild judge the other, the difference is the judges'. It can be told from the
systems' only as far as judges cross over. Segments are therefore weighted so that each judge counts equally for both
systems: the weights are those of the least-squares intercept, with each judge's severity as a covariate.
"""

import numpy as np

from harness.analysis.resampling import Floats, Indices
from harness.human.statistics.frame import Frame, group_sums

_NEGLIGIBLE = 1e-18
_UNCONNECTED = 1e-6
"""Of the weight that is left, in segments."""


def balancing_weights(frame: Frame, a: int, b: int) -> Floats | None:
    """One for each segment, with a mean of 1; all are 1 where the same judges rated both systems.

    None if the judges do not connect the two.
    """
    of_a, of_b = frame.by_system[a], frame.by_system[b]
    if len(of_a) and len(of_b) and not np.isin(frame.judge[of_a], frame.judge[of_b]).any():
        return None
    # An exact match that nobody judged owes nothing to a judge.
    both = ~np.isnan(frame.judged[a] + frame.judged[b])
    weights = np.ones(len(both))
    if not both.any():
        return weights
    of_a, of_b = (own[both[frame.segment[own]]] for own in (of_a, of_b))
    shares = [1 / np.bincount(frame.segment[own])[frame.segment[own]] for own in (of_a, of_b)]
    ratings = np.concatenate([of_a, of_b])
    left = _residual(
        weights, frame.segment[ratings], frame.judge[ratings], np.concatenate([shares[0], -shares[1]])
    )
    total = left[both].sum()
    return np.where(both, left * (both.sum() / total), 1.0) if total > _UNCONNECTED else None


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

"""Rank correlation."""

import numpy as np

from harness.analysis.resampling import Floats


def mid_ranks(values: Floats) -> Floats:
    """From 0, with equal values sharing the mean of their places."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Floats = np.cumsum(counts) - (counts + 1) / 2
    return ranks[codes]


def spearman(first: Floats, second: Floats) -> float | None:
    """Over the places where neither is NaN; None if either side is constant there."""
    known = ~np.isnan(first + second)
    x, y = (mid_ranks(values[known]) - (known.sum() - 1) / 2 for values in (first, second))
    spread = float(np.sqrt((x * x).sum() * (y * y).sum()))
    return float((x * y).sum()) / spread if spread else None

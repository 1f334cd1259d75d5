"""Rank correlation: Spearman's rho, and Kendall's tau-b with its standard error in n log n time."""

import numpy as np

from harness.analysis.resampling import Floats, Indices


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


def tau_b(x: Floats, y: Floats) -> tuple[float, Floats] | None:
    """The coefficient, and how much each item moves it; None if either side is constant.

    The variance of a sum of those influences is that of the coefficient, by Hoeffding's projection.
    """
    _, x_ranks, x_ties = np.unique(x, return_inverse=True, return_counts=True)
    _, y_ranks, y_ties = np.unique(y, return_inverse=True, return_counts=True)
    if len(x_ties) < 2 or len(y_ties) < 2:
        return None
    x_untied, y_untied = len(x) - x_ties[x_ranks], len(y) - y_ties[y_ranks]
    concordance = (
        _concordance(x_ranks, y_ranks) if len(x_ties) < len(y_ties) else _concordance(y_ranks, x_ranks)
    )
    shares = concordance / np.sqrt(float(x_untied.sum()) * float(y_untied.sum()))
    tau = float(shares.sum())
    return tau, 2 * shares - tau * (x_untied / x_untied.sum() + y_untied / y_untied.sum())


def _concordance(x: Indices, y: Indices) -> Indices:
    """For each item, how many others are ordered alike by both ranks, less how many are ordered oppositely.

    Two different x part at exactly one bit. So for each bit, the items that agree on all higher bits are put
    in order of y, and each counts those with the other bit below and above it.
    """
    totals = np.zeros(len(x), np.intp)
    order = np.argsort(y, kind="stable")
    for bit in reversed(range(int(x.max()).bit_length())):
        groups, signs = x[order] >> (bit + 1), 2 * (x[order] >> bit & 1) - 1
        group_start, group_end = _run_bounds(np.diff(groups) != 0)
        tie_start, tie_end = _run_bounds((np.diff(groups) != 0) | (np.diff(y[order]) != 0))
        for sign in (1, -1):
            opposite = np.concatenate([[0], np.cumsum(signs != sign)])
            below, above = (
                opposite[tie_start] - opposite[group_start],
                opposite[group_end] - opposite[tie_end],
            )
            totals[order] += sign * (signs == sign) * (below - above)
        order = np.concatenate([order[signs < 0], order[signs > 0]])
    return totals


def _run_bounds(changes: np.typing.NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """Where each item's run starts and ends, given whether a new run starts after each item."""
    bounds = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(changes) + 1]])
    lengths = np.diff(bounds)
    return np.repeat(bounds[:-1], lengths), np.repeat(bounds[1:], lengths)

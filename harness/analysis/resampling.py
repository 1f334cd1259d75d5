"""Bootstrap resampling and its confidence intervals, over statistics that add up by segment.

A resample is a row of weights, so thousands are one matrix product, shared by all systems and metrics.
A segment here is whatever is resampled: where that is a document, its statistics have been added up already.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harness.blocks import Number
from harness.plugins.interfaces import Metric

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Score = Callable[[Floats], Floats]
"""From summed statistics of shape (samples, statistics) to scores of shape (samples,)."""

ALPHA = 0.05
SAMPLES = 1000
TIE_DECIMALS = 9
"""Scores are rounded to this, so that equal ones tie whatever order they were summed in."""

_NORMAL_BOUND = 1.959964
"""A normal variable strays this many standard deviations with the chance ALPHA."""
_BLOCK_DRAWS = 1 << 17


@dataclass(frozen=True)
class Scored:
    """Several systems under one metric, on the same segments."""

    statistics: Floats
    """Shape (systems, segments, statistics)."""
    score: Score

    @classmethod
    def means(cls, values: Floats) -> Self:
        """For the plain mean of `values`, of shape (systems, segments), in which NaN is left out."""
        known = ~np.isnan(values)
        return cls(
            np.stack([np.where(known, values, 0), known], axis=-1), lambda sums: sums[:, 0] / sums[:, 1]
        )

    def scores_of(self, sums: NDArray[Any]) -> Floats:
        """The score of each sum along the last axis; NaN where the metric has none."""
        with np.errstate(invalid="ignore", divide="ignore"):
            flat = np.asarray(self.score(sums.reshape(-1, sums.shape[-1]).astype(np.float64, copy=False)))
        return np.where(np.isfinite(flat), flat, np.nan).reshape(sums.shape[:-1])

    @cached_property
    def values(self) -> Floats:
        """Each system's score on all segments."""
        return self.scores_of(self.statistics.sum(axis=1))

    @cached_property
    def exact_statistics(self) -> NDArray[np.floating[Any]]:
        """Shape (systems, statistics, segments), such that no weighted sum is ever rounded.

        Ties are then exact, and results do not depend on how many threads share a product.
        """
        matrix = np.ascontiguousarray(self.statistics.transpose(0, 2, 1))
        largest_sum = np.abs(matrix).max() * matrix.shape[2]
        if largest_sum < 2**23 and (matrix == np.rint(matrix)).all():
            return matrix.astype(np.float32)
        step = np.ldexp(1.0, np.frexp(largest_sum)[1] - 50)
        return np.asarray(np.rint(matrix / step) * step)

    @cached_property
    def _distinct_rows(self) -> tuple[NDArray[np.floating[Any]], list[int]]:
        """The first system's statistics and the others' differences from them, each once; and where each is.

        That halves the products of BLEU and chrF, in which many counts follow from the lengths.
        """
        exact, places = self.exact_statistics, dict[bytes, int]()
        rows = np.concatenate([exact[0], *(exact[1:] - exact[0])])
        order = [places.setdefault(row.tobytes(), len(places)) for row in rows]
        return rows[np.unique(order, return_index=True)[1]], order

    def weighted_sums(self, weights: NDArray[np.float32]) -> Floats:
        """Shape (systems, statistics, resamples), from integer weights of shape (resamples, segments)."""
        rows, order = self._distinct_rows
        sums = (rows @ weights.T)[order].reshape(len(self.statistics), -1, len(weights))
        sums[1:] += sums[0]
        return sums.astype(np.float64, copy=False)


def optional(values: Floats) -> list[float | None]:
    """With None for NaN."""
    return [None if math.isnan(value) else value for value in values.tolist()]


def draw_counts(segments: int, seed: int, samples: int = SAMPLES) -> Iterator[NDArray[np.float32]]:
    """How often each segment is in each bootstrap sample, in blocks of shape (some samples, segments)."""
    generator = np.random.default_rng([abs(seed), 0])
    block = max(1, _BLOCK_DRAWS // segments)
    for start in range(0, samples, block):
        rows = min(block, samples - start)
        drawn = generator.integers(segments, size=(rows, segments), dtype=np.min_scalar_type(segments))
        draws = drawn + segments * np.arange(rows)[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float32)


def bootstrap(metrics: Sequence[Scored], seed: int, samples: int = SAMPLES) -> list[Floats]:
    """For each metric, scores of shape (systems, samples). Draws are shared, so rows can be subtracted."""
    blocks = [
        [metric.weighted_sums(counts) for metric in metrics]
        for counts in draw_counts(metrics[0].statistics.shape[1], seed, samples)
    ]
    return [
        metric.scores_of(np.concatenate(sums, axis=2).transpose(0, 2, 1))
        for metric, sums in zip(metrics, zip(*blocks, strict=True), strict=True)
    ]


def estimates(values: Floats, samples: Floats, units: float | None = None) -> list[Number | None]:
    """Each value with the 95% percentile interval of its row of `samples`. NaN samples are left out.

    Given the number of units that were resampled, the interval is widened to make up for a small one.
    """
    ordered = np.sort(samples, axis=1)
    known = np.count_nonzero(~np.isnan(samples), axis=1)
    tail = np.maximum(0, np.floor(known * _tail_share(units)).astype(np.intp) - 1)
    rows = np.arange(len(values))
    lows, highs = np.fmin(ordered[rows, tail], values), np.fmax(ordered[rows, known - 1 - tail], values)
    return [
        None if math.isnan(value) else Number(value, low, high)
        for value, low, high in zip(values.tolist(), lows.tolist(), highs.tolist(), strict=True)
    ]


def estimate(value: float, samples: Floats, units: float | None = None) -> Number | None:
    return estimates(np.array([value]), samples[None], units)[0]


def _tail_share(units: float | None) -> float:
    """The expanded percentile: the normal tail beyond Student's t, here to the first order in 1/freedom."""
    if units is None:
        return ALPHA / 2
    freedom = max(units - 1, 1)
    student = _NORMAL_BOUND + (_NORMAL_BOUND**3 + _NORMAL_BOUND) / (4 * freedom)
    return math.erfc(student * math.sqrt((freedom + 1) / freedom / 2)) / 2


def digits_apart(pairs: Iterable[tuple[float, float]], least: int = 1) -> int:
    """Decimal places enough that the two scores of no pair read as equal, nor their difference as 0."""
    unequal = [(a, b) for a, b in pairs if round(a - b, TIE_DECIMALS)]
    for digits in range(least, TIE_DECIMALS):
        if all(round(a, digits) != round(b, digits) and round(a - b, digits) for a, b in unequal):
            return digits
    return TIE_DECIMALS


@dataclass(frozen=True)
class MetricScore:
    """A metric, as far as it is needed to score any part of a run."""

    name: str
    score: Score
    sign: int
    """-1 where lower is better."""

    @classmethod
    def of(cls, name: str, metric: Metric) -> Self:
        return cls(name, metric.score, 1 if metric.higher_is_better else -1)

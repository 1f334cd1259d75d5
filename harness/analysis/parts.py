"""Parts of a test set, ready to resample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from harness.analysis.resampling import Floats, Indices, Score, Scored, bootstrap, estimates
from harness.blocks import Number

MOST_UNITS = 5000
"""A larger part is resampled as this many random groups of segments.

Statistics add up, so groups give the same variance and an equally exact test, at a cost that stops growing.
"""
FEWEST_FOR_INTERVAL = 10
"""A slice with fewer segments gets no interval: the bootstrap would promise more than it keeps."""


@dataclass(frozen=True)
class Yardstick:
    """A metric, as far as it is needed to score any part of a run."""

    name: str
    score: Score
    sign: int
    """-1 where lower is better."""


@dataclass(frozen=True)
class Part:
    segments: Indices

    @classmethod
    def of(cls, members: Sequence[bool] | np.ndarray, seed: int) -> Self:
        """The segments whose flag is set."""
        segments = np.flatnonzero(members)
        if len(segments) > MOST_UNITS:
            np.random.default_rng([abs(seed), 2]).shuffle(segments)
        return cls(segments)

    @classmethod
    def whole(cls, size: int, seed: int) -> Self:
        return cls.of(np.ones(size, bool), seed)

    def __len__(self) -> int:
        return len(self.segments)

    def units(self, statistics: Floats) -> Floats:
        """From shape (all segments, statistics) to (what is resampled, statistics)."""
        if len(self) <= MOST_UNITS:
            return statistics[self.segments]
        starts = np.arange(MOST_UNITS) * len(self) // MOST_UNITS
        return np.add.reduceat(statistics[self.segments], starts)


def gather(systems: Iterable[Floats], score: Score, parts: Sequence[Part]) -> list[Scored]:
    """The systems on each part. Only one system's full statistics need be in memory at a time."""
    units = [[part.units(statistics) for part in parts] for statistics in systems]
    return [Scored(np.stack(of_part), score) for of_part in zip(*units, strict=True)]


def slice_scores(metrics: Sequence[Scored], segments: int, seed: int) -> list[list[Number | None]]:
    """By metric and system, the scores on a part with so many segments."""
    if segments < FEWEST_FOR_INTERVAL:
        return [[bare(value) for value in metric.values.tolist()] for metric in metrics]
    return [
        estimates(metric.values, samples, segments)
        for metric, samples in zip(metrics, bootstrap(metrics, seed), strict=True)
    ]


def bare(value: float) -> Number | None:
    """A score with no interval."""
    return None if np.isnan(value) else Number(value)

"""Parts of a test set, ready to resample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from harness.analysis.resampling import Floats, Indices, Score, Scored, bootstrap, estimates
from harness.analysis.sampling import Sampling
from harness.blocks import Number

MOST_UNITS = 5000
"""A larger part is resampled as this many random groups of its segments, or of its documents.

Statistics add up, so groups give the same variance and an equally exact test, at a cost that stops growing.
"""
FEWEST_FOR_INTERVAL = 10
"""A slice worth fewer units gets no interval: the bootstrap would promise more than it keeps."""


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
    starts: Indices | None
    """Where in `segments` each unit starts; None if each segment is one."""
    count: float
    """How many units of equal size it is worth."""

    @classmethod
    def of(cls, sampling: Sampling, members: NDArray[np.bool_] | None = None) -> Self:
        """The segments whose flag is set, or all."""
        members = np.ones(len(sampling), bool) if members is None else members
        segments, count = np.flatnonzero(members), sampling.count(members)
        generator = np.random.default_rng([abs(sampling.seed), 2])
        if sampling.by_document:
            groups = (
                generator.permutation(sampling.documents.max() + 1)[sampling.documents[segments]] % MOST_UNITS
            )
            order = np.argsort(groups, kind="stable")
            return cls(segments[order], np.flatnonzero(np.diff(groups[order], prepend=-1)), count)
        if len(segments) <= MOST_UNITS:
            return cls(segments, None, count)
        return cls(
            generator.permutation(segments), np.arange(MOST_UNITS) * len(segments) // MOST_UNITS, count
        )

    def __len__(self) -> int:
        return len(self.segments)

    def units(self, statistics: Floats) -> Floats:
        """From shape (all segments, statistics) to (what is resampled, statistics)."""
        own = statistics[self.segments]
        return own if self.starts is None else np.add.reduceat(own, self.starts)


def gather(systems: Iterable[Floats], score: Score, parts: Sequence[Part]) -> list[Scored]:
    """The systems on each part. Only one system's full statistics need be in memory at a time."""
    units = [[part.units(statistics) for part in parts] for statistics in systems]
    return [Scored(np.stack(of_part), score) for of_part in zip(*units, strict=True)]


def slice_scores(metrics: Sequence[Scored], part: Part, seed: int) -> list[list[Number | None]]:
    """By metric and system, the scores on that part."""
    if part.count < FEWEST_FOR_INTERVAL:
        return [[bare(value) for value in metric.values.tolist()] for metric in metrics]
    return [
        estimates(metric.values, samples, part.count)
        for metric, samples in zip(metrics, bootstrap(metrics, seed), strict=True)
    ]


def sampled_estimates(values: Floats, samples: Floats, sampling: Sampling) -> list[Number | None]:
    """For some of a test set's segments, which may be from too few of its documents for an interval."""
    if sampling.by_document and sampling.count() < FEWEST_FOR_INTERVAL:
        return list(map(bare, values.tolist()))
    return estimates(values, samples, sampling.count())


def bare(value: float) -> Number | None:
    """A score with no interval."""
    return None if np.isnan(value) else Number(value)

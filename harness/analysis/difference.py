"""A paired test of any two series of figures about a run's segments, for experiments and scripts."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from harness.analysis.resampling import Score, Scored, bootstrap
from harness.analysis.sampling import Sampling, Subset, gather, sampled_estimates
from harness.analysis.significance import MIN_TRIALS, randomise
from harness.blocks import Number


@dataclass(frozen=True)
class Difference:
    first: float
    second: float
    delta: Number
    """The first less the second."""
    p: float
    """Two-sided, and not corrected for any other test."""


def difference(
    sampling: Sampling, first: ArrayLike, second: ArrayLike, score: Score | None
) -> Difference | None:
    both = np.array([first, second], np.float64)
    whole = Scored(both, score) if score else Scored.means(both)
    counted = whole.statistics.any(axis=(0, 2))
    values = whole.values
    if not counted.any() or math.isnan(values[0] - values[1]):
        return None
    scored = gather(whole.statistics, whole.score, [Subset.of(sampling, counted)])
    [samples], [p] = bootstrap(scored, sampling.seed), randomise(scored, sampling.seed, MIN_TRIALS)
    [delta] = sampled_estimates(values[:1] - values[1:], samples[:1] - samples[1:], sampling.among(counted))
    return Difference(values.item(0), values.item(1), delta, p.item()) if delta else None

"""Paired approximate randomisation (permutation) tests, and Holm's correction for multiple comparisons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.analysis.resampling import ALPHA, Floats, Indices, Scored

Pairs = tuple[Indices, Indices]
"""The places of each pair's first system, and of its second."""

MIN_TRIALS = 10_000
TRIALS_PER_PAIR = 100
ROUND = 1000
"""After so many trials, check which pairs can stop early."""

_BLOCK_SWAPS = 1 << 23
_BATCH_STATISTICS = 1 << 17
"""So many stay in the processor's cache."""
_STRAY_CHANCE = 0.1
"""Stop permuting a pair early when a bound on the chance of any hit in all the trials falls below this."""
_ENOUGH_HITS = 50
"""With so many hits, p is known to within about 15%."""
_SCREEN_SAFETY = 4
_SPARE_DIRECTIONS = 30
_TIE = 1e-9


@dataclass(frozen=True)
class _Screen:
    """Each pair's difference as a linear function of the swaps, to pick out the trials worth scoring.

    Without it, the 495,000 trials of 100 systems take 90 seconds for chrF alone, against 13.
    """

    basis: NDArray[np.float32]
    """Shape (directions, segments)."""
    weights: NDArray[np.float32]
    """Shape (pairs, directions)."""
    offsets: NDArray[np.float32]
    margins: Floats
    """Several times the worst error of the fit, so a metric far from linear has every trial picked."""

    def of(self, kept: NDArray[np.bool_]) -> _Screen:
        return _Screen(self.basis, self.weights[kept], self.offsets[kept], self.margins[kept])


class PermutationCounter:
    """For each pair of systems under one metric, the hits: trials that differ as much as the systems do."""

    def __init__(self, metric: Scored, trials: int, pairs: Pairs | None) -> None:
        self._metric = metric
        self._totals = metric.weighted_sums(np.ones((1, metric.statistics.shape[1]), np.float32))
        values = metric.scores_of(self._totals[:, :, 0])
        self._first, self._second = pairs or np.triu_indices(len(values), 1)
        self._observed = np.abs(values[self._first] - values[self._second]) - _TIE
        self._trials = np.full(len(self._observed), trials)
        self._hits = np.where(self._observed > 0, 0, trials)
        self._squares = np.zeros(len(self._observed))
        self._open = np.flatnonzero(self._observed > 0)
        self._screen: _Screen | None = None
        # Hoeffding: a sum of random signs strays z standard deviations with a chance below 2 exp(-z^2 / 2).
        self._out_of_reach = math.sqrt(2 * math.log(2 * trials / _STRAY_CHANCE))

    @property
    def is_open(self) -> bool:
        return len(self._open) > 0

    @property
    def p_values(self) -> Floats:
        return np.asarray((self._hits + 1) / (self._trials + 1))

    def count(self, swaps: NDArray[np.float32], done: int) -> None:
        """Take in trials of shape (trials, segments), which bring their number to `done`."""
        if done <= MIN_TRIALS:
            self._score_all(swaps)
        else:
            self._score_screened(swaps)
        if done % ROUND == 0:
            self._stop_early(done)

    def _score_all(self, swaps: NDArray[np.float32]) -> None:
        swapped = self._metric.weighted_sums(swaps)
        batch = max(1, _BATCH_STATISTICS // swapped[0].size // 2)
        for start in range(0, len(self._open), batch):
            pairs = self._open[start : start + batch]
            moved = swapped[self._second[pairs]] - swapped[self._first[pairs]]
            differences = self._differences(pairs, moved)
            self._add_hits(pairs, differences)
            self._squares[pairs] += (differences**2).sum(axis=1)

    def _score_screened(self, swaps: NDArray[np.float32]) -> None:
        """Only many systems need so many trials, and by now every open pair is one that seldom has a hit."""
        screen = self._screen = self._screen or self._fit_screen(swaps)
        guesses = np.abs(screen.weights @ (screen.basis @ swaps.T) + screen.offsets[:, None])
        limits = (self._observed[self._open] - screen.margins).astype(np.float32)
        places, trials = np.divmod(np.flatnonzero(~(guesses < limits[:, None])), len(swaps))
        if len(places):
            pairs = self._open[places]
            starts = np.flatnonzero(np.diff(places, prepend=-1))
            moved = [
                swaps[own] @ self._gaps(pair)
                for pair, own in zip(pairs[starts], np.split(trials, starts[1:]), strict=True)
            ]
            self._add_hits(pairs, self._differences(pairs, np.concatenate(moved)[:, :, None]))

    def _fit_screen(self, swaps: NDArray[np.float32]) -> _Screen:
        swapped = self._metric.weighted_sums(swaps)
        fits = []
        for pair in self._open.tolist():
            moved = swapped[self._second[pair]] - swapped[self._first[pair]]
            actual = self._differences(np.array([pair]), moved[None])[0]
            slopes = np.linalg.lstsq(np.vstack([moved, np.ones(len(swaps))]).T, np.nan_to_num(actual))[0]
            fits.append((self._gaps(pair) @ slopes[:-1], actual))
        by_segment, differences = map(np.array, zip(*fits, strict=True))
        # A pair's function is nearly one system's less the other's, so a few directions carry them all.
        # Random mixtures of the pairs span those, with some to spare.
        directions = min(len(fits), len(self._totals) + _SPARE_DIRECTIONS)
        mixtures = np.random.default_rng(0).normal(size=(directions, len(fits))) @ by_segment
        basis = np.linalg.qr(mixtures.T)[0].T.astype(np.float32)
        weights = (by_segment @ basis.T).astype(np.float32)
        residuals = differences - weights @ (basis @ swaps.T)
        offsets = residuals.mean(axis=1)
        # The last term allows for the screen's single precision.
        errors = np.abs(residuals - offsets[:, None]).max(axis=1) + self._observed[self._open] / 1000
        return _Screen(basis, weights, offsets.astype(np.float32), _SCREEN_SAFETY * errors)

    def _gaps(self, pair: int) -> NDArray[np.floating]:
        """Shape (segments, statistics): what swapping each segment moves to the pair's first system."""
        exact = self._metric.exact_statistics
        return np.asarray(exact[self._second[pair]] - exact[self._first[pair]]).T

    def _differences(self, pairs: Indices, moved: NDArray[np.floating]) -> Floats:
        """Shape (pairs, trials), when `moved`, of shape (pairs, statistics, trials), changes sides."""
        by_statistic = moved.transpose(1, 0, 2)
        # Shape (statistics, side, pairs, trials), as metrics read a statistic at a time.
        sums = np.empty((len(by_statistic), 2, *by_statistic.shape[1:]))
        np.add(self._totals[self._first[pairs]].transpose(1, 0, 2), by_statistic, out=sums[:, 0])
        np.subtract(self._totals[self._second[pairs]].transpose(1, 0, 2), by_statistic, out=sums[:, 1])
        first, second = self._metric.scores_of(sums.transpose(1, 2, 3, 0))
        return np.asarray(first - second)

    def _add_hits(self, pairs: Indices, differences: Floats) -> None:
        # A trial with no score is a hit too, which errs towards "not significant".
        hits = ~(np.abs(differences) < self._observed[pairs, None])
        np.add.at(self._hits, pairs, hits.sum(axis=1))

    def _stop_early(self, done: int) -> None:
        pairs = self._open
        hits, spreads = self._hits[pairs], np.sqrt(self._squares[pairs] / min(done, MIN_TRIALS))
        precise = (hits >= _ENOUGH_HITS) & (done >= MIN_TRIALS)
        self._trials[pairs[precise]] = done  # Besag and Clifford's sequential p.
        unreachable = (hits == 0) & (self._observed[pairs] > self._out_of_reach * spreads)
        kept = ~(precise | unreachable)
        self._open = pairs[kept]
        if self._screen and not kept.all():
            self._screen = self._screen.of(kept)


def trial_count(pairs: int) -> int:
    """Enough trials for the smallest p to survive the correction for so many pairs."""
    return max(MIN_TRIALS, TRIALS_PER_PAIR * pairs)


def p_digits(trials: int) -> int:
    """Decimal places enough that the smallest p does not read as 0."""
    return len(str(trials - 1))


def randomise(metrics: Sequence[Scored], seed: int, trials: int, pairs: Pairs | None = None) -> list[Floats]:
    """For each metric, the two-sided p of each pair; by default all, ordered as by `itertools.combinations`.

    Each trial swaps the two systems' outputs on a random half of the segments. Ties count against
    significance, so identical systems give 1.
    """
    segments = metrics[0].statistics.shape[1]
    generator = np.random.default_rng([abs(seed), 1])
    counters = [PermutationCounter(metric, trials, pairs) for metric in metrics]
    block = ROUND if segments * ROUND <= _BLOCK_SWAPS else ROUND // 10
    done = 0
    while done < trials and (undecided := [counter for counter in counters if counter.is_open]):
        # Whole words, so that the trials do not depend on the size of a block.
        words = generator.bit_generator.random_raw((min(block, trials - done), -(-segments // 64)))
        swaps = np.unpackbits(words.astype("<u8").view(np.uint8), axis=1, count=segments).astype(np.float32)
        done += len(swaps)
        for counter in undecided:
            counter.count(swaps, done)
    return [counter.p_values for counter in counters]


def holm(p_values: Sequence[float] | Floats) -> Floats:
    """Adjusted p: rejecting those at or below a level keeps the chance of any false alarm within it."""
    raw = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(raw, kind="stable")
    adjusted = np.empty_like(raw)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1)))
    return adjusted


def can_be_significant(units: int, pairs: int) -> bool:
    """Whether the smallest p that so few segments or documents allow would survive the correction."""
    return pairs * math.ldexp(1, 1 - units) <= ALPHA

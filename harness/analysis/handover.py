"""Below which fuzzy match a memory should hand a segment to another system."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harness.analysis.resampling import (
    ALPHA,
    Floats,
    Indices,
    MetricScore,
    Score,
    Scored,
    bootstrap,
    digits_apart,
    estimates,
    optional,
)
from harness.analysis.sampling import DocumentWins, Sampling, Subset, gather
from harness.analysis.significance import holm, randomise, trial_count
from harness.blocks import Number
from harness.codes import code_damage
from harness.store.run import Measures, Run

NEVER = 101
"""The threshold that no match reaches."""
FOLDS = 10


@dataclass(frozen=True)
class Handover:
    memory: str
    fallback: str
    threshold: int
    """The memory takes the segments whose match is at least this, if its output has their codes."""
    memory_share: float
    """The percentage of segments that it then takes."""
    score: Number
    """Cross-validated: each fold is routed by the threshold that is best on the others."""
    alone: str
    """The better of the two systems by itself."""
    gain: Number
    """How much better `score` is than that system's, whichever way the metric runs."""
    oracle: float
    """The score if each segment went to the system that does better on it."""
    curve: tuple[float | None, ...]
    """In hindsight, the score at each threshold from 0 to NEVER."""
    p_adjusted: float = 1.0
    by_document: DocumentWins | None = None
    """Against `alone`, where there are too few documents to resample."""

    @property
    def gains(self) -> bool:
        return self.gain.value > 0 and self.p_adjusted <= ALPHA

    @property
    def digits(self) -> int:
        """Decimal places with which a significant gain shows."""
        alone = self.curve[0 if self.alone == self.memory else NEVER]
        return digits_apart([(self.score.value, alone)] if self.gains and alone is not None else [])


@dataclass(frozen=True)
class Router:
    """Sends each segment to a memory or its fallback, by its match."""

    matches: Indices
    score: Score
    sign: int
    sampling: Sampling

    def route(self, memory: Measures, fallback: Measures) -> tuple[int, Floats, NDArray[np.bool_]]:
        """The best threshold, the curve, and which segments the memory gets under cross-validation."""
        # A document stays in one fold, or its own segments would choose its threshold.
        units, generator = self.sampling.units, np.random.default_rng([abs(self.sampling.seed), 3])
        folds = generator.permutation(units.max() + 1)[units] % FOLDS
        by_fold = self._sums(memory.statistics, fallback.statistics, folds)
        total = by_fold.sum(axis=0)
        curve = self.scores_of(total)
        held_out = np.array([self._best(self.scores_of(total - own)) for own in by_fold])
        return self._best(curve), curve, self.matches >= held_out[folds]

    def scores_of(self, sums: Floats) -> Floats:
        return Scored(sums[:, None], self.score).values

    def _sums(self, memory: Floats, fallback: Floats, folds: Indices) -> Floats:
        """Shape (folds, thresholds, statistics)."""
        # by_match[system, fold, match + 1], so that the running sum at a threshold is all that lies below it.
        by_match = np.zeros((2, FOLDS, NEVER + 1, memory.shape[1]))
        for sums, statistics in zip(by_match, (memory, fallback), strict=True):
            np.add.at(sums, (folds, self.matches + 1), statistics)
        below = by_match.cumsum(axis=2)
        return np.asarray(below[1] + below[0, :, -1:] - below[0])

    def _best(self, curve: Floats) -> int:
        """The highest of the best thresholds, but NEVER only if even exact matches should be handed over."""
        merits = np.nan_to_num(self.sign * curve, nan=-np.inf).round(9)
        best = np.flatnonzero(merits == merits.max())
        return int(best[best < NEVER].max(initial=0) if best[0] < NEVER else NEVER)


def advise(run: Run, metric: MetricScore, sampling: Sampling) -> tuple[Handover, ...]:
    """For each memory and each other system. Needs the training data's matches."""
    systems = run.ranked_systems
    memories = [name for name in systems if run.manifest.systems[name].is_memory]
    pairs = [(memory, other) for memory in memories for other in systems if other != memory]
    if not pairs or run.segments[0].match is None:
        return ()
    routers = {name: Router(_matches(run, name), metric.score, metric.sign, sampling) for name in memories}
    measures = {system: run.measures(metric.name, system) for system in systems}
    tried = (
        _try(routers[memory], memory, other, measures[memory], measures[other]) for memory, other in pairs
    )
    trials = [trial for trial in tried if trial]
    return _with_significance(trials, routers[memories[0]]) if trials else ()


def _matches(run: Run, memory: str) -> Indices:
    """-1 where the memory's output has the wrong codes, since `linked` hands that over at any threshold."""
    unsound = [
        bool(code_damage(segment.source or "", output.text, is_plural_form=segment.plural_form is not None))
        for segment, output in zip(run.segments, run.translations(memory), strict=True)
    ]
    return np.where(unsound, -1, np.array([segment.match for segment in run.segments]))


def _try(
    router: Router, memory: str, fallback: str, of_memory: Measures, of_fallback: Measures
) -> tuple[Handover, Scored] | None:
    """The advice without intervals, and the statistics of the linked pair and of the better system alone."""

    def mixed(to_memory: NDArray[np.bool_]) -> Floats:
        return np.where(to_memory[:, None], of_memory.statistics, of_fallback.statistics)

    sign = router.sign
    threshold, curve, to_memory = router.route(of_memory, of_fallback)
    memory_is_better = sign * curve[0] > sign * curve[NEVER]
    alone = of_memory if memory_is_better else of_fallback
    pair = Scored(np.stack([mixed(to_memory), alone.statistics]), router.score)
    (scored,) = gather(pair.statistics, pair.score, [Subset.of(router.sampling)])
    linked, single = scored.values.tolist()
    if np.isnan(linked - single):
        return None
    by_segment = router.scores_of(
        mixed(sign * of_memory.scores > sign * of_fallback.scores).sum(axis=0)[None]
    )
    # A corpus score is not a mean of segment scores, so choosing by those can fall short of a threshold.
    oracle = sign * np.nanmax(sign * np.concatenate([by_segment, curve, [linked]]))
    handover = Handover(
        memory,
        fallback,
        threshold,
        100 * float(np.mean(router.matches >= threshold)),
        Number(linked),
        memory if memory_is_better else fallback,
        Number(sign * (linked - single)),
        float(oracle),
        tuple(optional(curve)),
        by_document=router.sampling.wins(pair, sign),
    )
    return handover, scored


def _with_significance(trials: Sequence[tuple[Handover, Scored]], router: Router) -> tuple[Handover, ...]:
    handovers, seed, units = [], router.sampling.seed, router.sampling.count()
    for (handover, _), samples in zip(trials, bootstrap([scored for _, scored in trials], seed), strict=True):
        values = np.array([handover.score.value, handover.gain.value])
        rows = np.stack([samples[0], router.sign * (samples[0] - samples[1])])
        score, gain = estimates(values, rows, units)
        handovers.append(replace(handover, score=score or handover.score, gain=gain or handover.gain))
    # A gain whose interval holds 0 is not claimed anyway, so it is spared the test and counts as p = 1.
    promising = [place for place, handover in enumerate(handovers) if (handover.gain.low or 0) > 0]
    p_values = np.ones(len(handovers))
    if promising:
        tested = [trials[place][1] for place in promising]
        p_values[promising] = np.concatenate(randomise(tested, seed, trial_count(len(handovers))))
    return tuple(
        replace(handover, p_adjusted=p)
        for handover, p in zip(handovers, holm(p_values).tolist(), strict=True)
    )

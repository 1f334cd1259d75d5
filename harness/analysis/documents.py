"""The primary score of every document, and each system's best and worst."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from harness.analysis.parts import Yardstick
from harness.analysis.resampling import TIE_DECIMALS, Indices, Scored, optional
from harness.analysis.slices import Cut
from harness.store.run import Run

FEWEST_SEGMENTS = 5
"""A shorter document is not called best or worst while there are two of this length."""
LARGEST_SLICED = 12
"""So many documents, the largest, are also scored by every metric and with intervals."""


@dataclass(frozen=True)
class Documents:
    names: tuple[str, ...]
    """Largest first."""
    sizes: tuple[int, ...]
    scores: Mapping[str, tuple[float | None, ...]]
    """By system, a score per document."""
    extremes: Mapping[str, tuple[int, int]]
    """By system, the places in `names` of its best and its worst document, unless all score the same."""


def score_documents(run: Run, metric: Yardstick) -> tuple[Documents, Cut] | None:
    """The scores, and the slices of the largest documents. None unless there are two documents."""
    members: dict[str, list[int]] = {}
    for index, segment in enumerate(run.segments):
        if segment.document is not None:
            members.setdefault(segment.document, []).append(index)
    if len(members) < 2:
        return None
    names = sorted(members, key=lambda name: -len(members[name]))
    sizes = np.array([len(members[name]) for name in names])
    order, starts = np.concatenate([members[name] for name in names]), np.cumsum(sizes) - sizes
    scores, extremes = {}, {}
    for system in run.ranked_systems:
        sums = np.add.reduceat(run.measures(metric.name, system).statistics[order], starts)
        values = Scored(sums[:, None], metric.score).values
        scores[system] = tuple(optional(values))
        if len(eligible := _eligible(sizes, ~np.isnan(values))):
            merits = metric.sign * values[eligible]
            if len(eligible) == 1 or np.ptp(merits).round(TIE_DECIMALS):
                extremes[system] = int(eligible[merits.argmax()]), int(eligible[merits.argmin()])
    everything = np.arange(len(run.segments))
    cut = {name: np.isin(everything, members[name]) for name in names[:LARGEST_SLICED]}
    return Documents(tuple(names), tuple(sizes.tolist()), scores, extremes), cut


def _eligible(sizes: Indices, scored: np.ndarray) -> Indices:
    long_enough = np.flatnonzero(scored & (sizes >= FEWEST_SEGMENTS))
    return long_enough if len(long_enough) > 1 else np.flatnonzero(scored)

"""Slices of the test set: by match band, length, unknown words, document, and whatever a metric proposes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harness.analysis.resampling import TIE_DECIMALS, Indices, MetricScore, Scored, optional
from harness.blocks import Number
from harness.corpus.matching import BANDS, band_of
from harness.languages import is_unspaced
from harness.plugins.interfaces import Metric
from harness.store.run import Run
from harness.text import split_words

BAND, LENGTH, UNKNOWN, DOCUMENT = "band", "length", "unknown", "document"

_LENGTH_FLOORS = (0, 5, 10, 20, 40)
_UNKNOWN_FLOORS = (0, 1, 2, 3)

Cut = Mapping[str, NDArray[np.bool_]]
"""For each slice's label, a flag per segment."""


@dataclass(frozen=True)
class Slice:
    label: str
    segments: int
    scores: Mapping[str, Mapping[str, Number | None]]
    """By metric, then system."""


def cut_test_set(run: Run, metrics: Mapping[str, Metric]) -> dict[str, Cut]:
    """The cuts that this run has the data for."""
    segments = run.segments
    has_source = segments[0].source is not None
    cuts = {LENGTH: _ranges(_lengths(run, has_source), _LENGTH_FLOORS)}
    if segments[0].match is not None:
        bands = np.array([band_of(segment.match or 0) for segment in segments])
        unknown = _ranges([len(segment.unknown) for segment in segments], _UNKNOWN_FLOORS)
        cuts = {BAND: {band: bands == band for band in BANDS}, **cuts, UNKNOWN: unknown}
    if has_source:
        sources = [segment.source or "" for segment in segments]
        for name, metric in metrics.items():
            if proposed := metric.source_slices(sources):
                cuts[f"source {name}"] = {label: np.array(flags, bool) for label, flags in proposed.items()}
    return cuts


def _lengths(run: Run, has_source: bool) -> list[int]:
    corpus = run.manifest.corpus
    split = (
        split_words if is_unspaced(corpus.source_lang if has_source else corpus.target_lang) else str.split
    )
    return [
        len(split((segment.source or "") if has_source else segment.reference)) for segment in run.segments
    ]


def _ranges(counts: Sequence[int], floors: Sequence[int]) -> Cut:
    labels = [f"{low}-{above - 1}" if above > low + 1 else str(low) for low, above in pairwise(floors)]
    places = np.digitize(counts, floors) - 1
    return {label: places == place for place, label in enumerate([*labels, f"{floors[-1]}+"])}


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


def score_documents(run: Run, metric: MetricScore) -> tuple[Documents, Cut] | None:
    """The scores, and the slices of the largest documents. None unless there are two documents."""
    members: dict[str, list[int]] = {}
    for index, segment in enumerate(run.segments):
        if segment.document is not None and not segment.partial:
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

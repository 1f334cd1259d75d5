"""Ways to cut the test set: by match band, length, unknown words, and whatever a metric proposes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harness.blocks import Number
from harness.corpus.matching import BANDS, band_of
from harness.languages import is_unspaced
from harness.plugins.metric import Metric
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

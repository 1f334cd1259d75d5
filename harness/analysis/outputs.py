"""What a system's outputs show besides their score: coverage, calibration, and faults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from unicodedata import is_normalized

import numpy as np

from harness.analysis.correlation import spearman
from harness.analysis.faults import FaultCounts
from harness.analysis.resampling import Floats, MetricScore, Score, Scored, bootstrap, estimate
from harness.analysis.sampling import Sampling, Subset, gather, slice_scores
from harness.blocks import Number
from harness.formats.cleaning import tidy
from harness.store.run import Measures, Run, read_translations

CONFIDENCE_FLOORS = {"100": 100, "80-99": 80, "60-79": 60, "40-59": 40, "20-39": 20, "0-19": 0}
HIGH = 80
"""Above this percentage Carl and Hansen call a match confident, and a translation good."""


@dataclass(frozen=True)
class Group:
    """Some of one system's segments, and its score on them."""

    segments: int
    score: Number | None


@dataclass(frozen=True)
class Coverage:
    mean: Number | None
    """The percentage of a source that the system had a translation for."""
    full: Group
    """The segments that it covered wholly, under the primary metric."""
    partial: Group


@dataclass(frozen=True)
class Calibration:
    correlation: float | None
    """Spearman's, of confidence with segment score; positive when more confidence means better."""
    groups: Mapping[str, Group]
    """By confidence in percent."""
    confident: int
    """Segments with a confidence above HIGH."""
    good: int
    """Those of them that score above HIGH, or as near to 0 where lower is better."""
    perfect: int


@dataclass(frozen=True)
class OutputFacts:
    exact: int
    """Outputs that equal a reference."""
    untranslated: int
    """Outputs that equal their source when no reference does."""
    empty: int
    not_nfc: int
    coverage: Coverage | None
    calibration: Calibration | None
    faults: FaultCounts | None = None
    """None if no metric looked for any."""


def inspect_outputs(
    run: Run,
    system: str,
    primary: MetricScore,
    calibrating: MetricScore,
    sampling: Sampling,
) -> OutputFacts:
    translations = read_translations(run, system)
    texts, coverages, confidences = translations.texts, translations.coverages, translations.confidences
    inexact = [
        (text, segment.source)
        for text, segment in zip(map(tidy, texts), run.segments, strict=True)
        if text not in segment.references
    ]
    coverage = calibration = None
    if not np.isnan(coverages).all():
        coverage = _coverage(coverages, run.measures(primary.name, system), primary, sampling)
    if not np.isnan(confidences).all():
        calibration = _calibration(confidences, run.measures(calibrating.name, system), calibrating, sampling)
    return OutputFacts(
        exact=len(texts) - len(inexact),
        untranslated=sum(text == source for text, source in inexact),
        empty=sum(not text.strip() for text in texts),
        not_nfc=sum(not is_normalized("NFC", text) for text in texts),
        coverage=coverage,
        calibration=calibration,
        faults=None if (faults := run.faults(system)) is None else FaultCounts.of(faults),
    )


def _groups(
    members: Sequence[np.ndarray], measures: Measures, score: Score, sampling: Sampling
) -> list[Group]:
    parts = [Subset.of(sampling, flags) for flags in members]
    return [
        Group(len(part), slice_scores([scored], part, sampling.seed)[0][0] if len(part) else None)
        for part, scored in zip(parts, gather([measures.statistics], score, parts), strict=True)
    ]


def _coverage(coverages: Floats, measures: Measures, metric: MetricScore, sampling: Sampling) -> Coverage:
    means = Scored.means(100 * coverages[None])
    whole = Subset.of(sampling)
    (pooled,) = gather(means.statistics, means.score, [whole])
    mean = estimate(pooled.values[0], bootstrap([pooled], sampling.seed)[0][0], whole.count)
    return Coverage(mean, *_groups([coverages >= 1, coverages < 1], measures, metric.score, sampling))


def _calibration(
    confidences: Floats, measures: Measures, metric: MetricScore, sampling: Sampling
) -> Calibration:
    percents = np.round(100 * confidences, 6)
    floors = list(CONFIDENCE_FLOORS.values())
    members = [
        (percents >= floor) & (percents < ceiling)
        for floor, ceiling in zip(floors, [np.inf, *floors], strict=False)
    ]
    groups = _groups(members, measures, metric.score, sampling)
    correlation = spearman(confidences, metric.sign * measures.scores)
    qualities = np.round(measures.scores if metric.sign > 0 else 100 - measures.scores, 6)[percents > HIGH]
    counts = len(qualities), int((qualities > HIGH).sum()), int((qualities >= 100).sum())
    return Calibration(correlation, dict(zip(CONFIDENCE_FLOORS, groups, strict=True)), *counts)

"""What a worker can be told to do with a metric, and the checks on what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from harness.errors import HarnessError
from harness.execution.host import WorkerState
from harness.plugins.interfaces import Metric
from harness.plugins.loading import Spec
from harness.records import Fault, Hypothesis, Written
from harness.text import nfc


@dataclass(frozen=True)
class ScoringBatch:
    start: int
    sources: Sequence[str | None]
    references: Sequence[tuple[str, ...]]
    labels: Sequence[tuple[str | None, str | None, int | None, str | None]]
    """Each segment's document, context, plural form and markup."""
    systems: tuple[str, ...]
    texts: Sequence[Sequence[str]]
    """Shape (systems, segments)."""
    written: Sequence[Mapping[int, Written]]
    """For each system, by the segment's place in the test set."""
    references_each: int | None
    """In the whole test set."""

    def __hash__(self) -> int:
        return self.start


@dataclass(frozen=True)
class Measured:
    statistics: NDArray[np.float64]
    """Shape (distinct hypotheses, statistics)."""
    scores: NDArray[np.float64]
    rows: NDArray[np.intp]
    """Shape (systems, segments): which of the distinct hypotheses each output is."""
    signature: str
    faults: Mapping[int, Sequence[Fault]] | None
    """By distinct hypothesis; None from a metric that finds none."""


@lru_cache(maxsize=2)
def hypotheses_of(batch: ScoringBatch, by_text: bool) -> tuple[list[Hypothesis], NDArray[np.intp]]:
    """In order of segment; with `by_text`, what several systems say of a segment comes once.

    Cached, as the metrics take their turns on one batch.
    """
    hypotheses: list[Hypothesis] = []
    rows = []
    segments = zip(batch.sources, batch.references, batch.labels, zip(*batch.texts, strict=True), strict=True)
    for index, (source, references, labels, texts) in enumerate(segments, batch.start):
        seen: dict[tuple[str, Written | None], int] = {}
        for system, text, forms in zip(batch.systems, map(nfc, texts), batch.written, strict=True):
            key = text, forms.get(index)
            if not by_text or key not in seen:
                seen[key] = len(hypotheses)
                hypotheses.append(Hypothesis(text, references, source, system, index, *labels, key[1]))
            rows.append(seen[key])
    return hypotheses, np.array(rows, dtype=np.intp).reshape(-1, len(batch.texts)).T


def measure(state: WorkerState, spec: Spec, batch: ScoringBatch) -> Measured:
    metric: Metric = state.plugin(spec)
    hypotheses, rows = hypotheses_of(batch, metric.reads_text and not metric.needs_documents)
    statistics = np.asarray(metric.statistics(hypotheses), dtype=np.float64)
    if statistics.ndim != 2 or len(statistics) != len(hypotheses):
        raise HarnessError(f"it gave statistics of shape {statistics.shape} for {len(hypotheses)} hypotheses")
    if not np.isfinite(statistics).all():
        raise HarnessError(
            "it gave a statistic that is not a number; for a segment with no score, give (0, 0)"
        )
    scores = np.asarray(metric.segment_scores(statistics), dtype=np.float64)
    # The report calls `score` in the main process. If that is going to fail, let it fail here.
    total = np.asarray(metric.score(statistics.sum(axis=0, keepdims=True)))
    if scores.shape != (len(hypotheses),) or total.shape != (1,):
        raise HarnessError("its score method must give one number for each row of the array that it is given")
    faults = None
    if type(metric).faults is not Metric.faults:
        faults = {row: own for row, each in enumerate(hypotheses) if (own := tuple(metric.faults(each)))}
        if not all(isinstance(fault, Fault) for own in faults.values() for fault in own):
            raise HarnessError("its faults method must give a list of Fault")
    return Measured(statistics, scores, rows, str(metric.signature(batch.references_each)), faults)


def measure_one(state: WorkerState, spec: Spec, hypothesis: Hypothesis) -> dict[str, object]:
    metric: Metric = state.plugin(spec)
    [statistics] = np.asarray(metric.statistics([hypothesis]), dtype=np.float64)
    if not np.isfinite(statistics).all():
        raise HarnessError("it gave a statistic that is not a number")
    return {"statistics": statistics.tolist(), "faults": tuple(metric.faults(hypothesis))}

"""The tasks with which a worker measures a stretch of the test set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from harness.errors import HarnessError
from harness.plugins.metric import Metric
from harness.plugins.spec import Spec
from harness.records import Hypothesis
from harness.runs.tasks.state import WorkerState
from harness.text import nfc

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Chunk:
    start: int
    sources: Sequence[str | None]
    references: Sequence[tuple[str, ...]]
    texts: Mapping[str, Sequence[str]]
    """By system."""
    references_each: int | None
    """In the whole test set."""


@dataclass(frozen=True)
class Measured:
    statistics: NDArray[np.float64]
    """Shape (distinct hypotheses, statistics)."""
    scores: NDArray[np.float64]
    rows: NDArray[np.intp]
    """Shape (systems, segments): which of the distinct hypotheses each output is."""
    signature: str


def measure(state: WorkerState, specs: Sequence[Spec], chunk: Chunk) -> list[Measured]:
    for spec in specs:
        if spec.name not in state.held:
            state.held[spec.name] = spec.build(state.conditions.languages, state.locate)
    gather = cache(lambda by_text: _hypotheses(chunk, by_text))
    metrics: list[Metric] = [state.held[spec.name] for spec in specs]
    return [_measure(metric, *gather(metric.reads_text), chunk.references_each) for metric in metrics]


def _hypotheses(chunk: Chunk, by_text: bool) -> tuple[list[Hypothesis], NDArray[np.intp]]:
    """In order of segment; with `by_text`, what several systems say of a segment comes once."""
    hypotheses: list[Hypothesis] = []
    rows = []
    segments = zip(chunk.sources, chunk.references, zip(*chunk.texts.values(), strict=True), strict=True)
    for index, (source, references, texts) in enumerate(segments, chunk.start):
        seen: dict[str, int] = {}
        for system, text in zip(chunk.texts, map(nfc, texts), strict=True):
            if not by_text or text not in seen:
                seen[text] = len(hypotheses)
                hypotheses.append(Hypothesis(text, references, source, system, index))
            rows.append(seen[text])
    return hypotheses, np.array(rows, dtype=np.intp).reshape(-1, len(chunk.texts)).T


def _measure(
    metric: Metric, hypotheses: Sequence[Hypothesis], rows: NDArray[np.intp], references: int | None
) -> Measured:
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
    return Measured(statistics, scores, rows, str(metric.signature(references)))

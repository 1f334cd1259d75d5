"""The second stage of a run: statistics per segment, for each metric and each complete system."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from harness import defaults
from harness.analysis.typography import fold, metric_to_fold, unlike_in_typography
from harness.execution.measuring import Measured, ScoringBatch, measure
from harness.execution.messages import TaskError
from harness.execution.pool import drain, together
from harness.execution.session import Lease, Session
from harness.plugins.interfaces import Metric
from harness.plugins.loading import Spec
from harness.progress import Progress, log
from harness.records import PARTIAL, Fault, Hypothesis, Pair, Written
from harness.runs.asking import Asking
from harness.runs.inputs import Recipe
from harness.store.manifest import MetricEntry
from harness.store.run import Folded, Measures, Run
from harness.store.writer import RunWriter
from harness.text import nfc
lazy from harness.qa import inconsistencies

SMALLEST_SPLIT = 2500
"""With fewer hypotheses than this, a second worker costs more than it saves."""


@dataclass(frozen=True)
class Scorer:
    spec: Spec
    metric: Metric


@dataclass(frozen=True)
class _ScoringTask:
    metrics: tuple[str, ...]
    systems: tuple[str, ...]
    start: int
    end: int


class Scoring:
    def __init__(
        self,
        session: Session,
        writer: RunWriter,
        scorers: Mapping[str, Scorer],
        test: Sequence[Pair],
        recipe: Recipe,
        progress: Progress,
    ) -> None:
        self._session, self._writer, self._scorers = session, writer, scorers
        self._test, self._recipe, self._progress = test, recipe, progress
        self._written: dict[str, Mapping[int, Written]] = {}
        self._measured: dict[str, dict[int, Measured]] = {name: {} for name in scorers}
        self._failures: dict[str, TaskError] = {}
        self._asking = {
            name: Asking(session, own.spec, own.metric)
            for name, own in scorers.items()
            if own.metric.destination()
        }
        counts = {len(pair.other_targets) + 1 for pair in test} if recipe.has_reference else {0}
        self._references = counts.pop() if len(counts) == 1 else None

    def complete(self, texts: Mapping[str, Sequence[str]]) -> None:
        """Measure whatever the folder lacks for these systems, and settle each metric's status."""
        lacking = {
            name: tuple(system for system in texts if not self._writer.paths.measures(name, system).exists())
            for name in self._scorers
        }
        stored = Run(self._writer.paths.folder)
        self._written = {system: stored.written(system) for system in texts}
        entries = dict(self._writer.manifest.metrics)
        self._work({name: own for name, own in lacking.items() if name not in self._asking}, texts)
        for name in self._asking:
            # A segment that fails is left out for every system, so all are measured together.
            if texts and (lacking[name] or entries[name].failed_segments):
                lacking[name] = tuple(texts)
                self._ask(name, texts)
        # A later release, or a run that has lost its corpus, may measure otherwise than what is stored.
        outdated = {
            name: tuple(texts)
            for name, parts in self._measured.items()
            if 0 in parts and len(lacking[name]) < len(texts) and name not in self._failures
            if entries[name].signature != parts[0].signature
        }
        if outdated:
            self._measured |= {name: {} for name in outdated}
            self._work(outdated, texts)
            lacking |= outdated
        for name, systems in lacking.items():
            signature = None
            if systems and name not in self._failures:
                entries[name] = self._described(name, entries[name])
                signature = self._store(name, {s: texts[s] for s in systems})
            failure = self._failures.get(name)
            self._writer.write_traceback(f"metric {name}", failure.traceback if failure else None)
            if failure:
                log.info(f"{name}: failed: {failure.reason}")
            entries[name] = replace(
                entries[name],
                status="failed" if failure else "ok",
                reason=failure.reason if failure else None,
                signature=signature or entries[name].signature,
            )
        self._writer.update(metrics=entries)

    def measure_folded(self, texts: Mapping[str, Sequence[str]]) -> None:
        """Measure the segments in which typography may have counted again, without it."""
        name = metric_to_fold(self._writer.manifest)
        if name is None or len(texts) < 2:
            return
        indices = unlike_in_typography((pair.references for pair in self._test), texts.values())
        indices = [index for index in indices if self._test[index].state != PARTIAL]
        if not indices:
            return
        test = [
            replace(pair, target=fold(pair.target), other_targets=tuple(map(fold, pair.other_targets)))
            for pair in map(self._test.__getitem__, indices)
        ]
        again = Scoring(self._session, self._writer, self._scorers, test, self._recipe, self._progress)
        outputs = {system: [fold(own[index]) for index in indices] for system, own in texts.items()}
        again._work({name: tuple(texts)}, outputs)
        if not again._failures:
            statistics = np.stack([own.statistics for own in _by_system(again._parts(name))])
            self._writer.write_folded(Folded(name, np.array(indices), statistics))

    def _work(self, lacking: Mapping[str, tuple[str, ...]], texts: Mapping[str, Sequence[str]]) -> None:
        queue = deque(self._tasks(lacking))
        total = len(queue)

        def report() -> None:
            self._progress(
                "metrics", "scoring", len(self._test) * (total - len(queue)) // total, len(self._test)
            )

        lane = partial(self._lane, queue, texts, report)
        together([lane] * min(total, self._session.pool.cores.number), self._session.pool.close)
        self._progress("metrics", "", 0, 0)

    def _tasks(self, lacking: Mapping[str, tuple[str, ...]]) -> list[_ScoringTask]:
        """Cut by segments, so that each reference is prepared once; and the same way for any number of jobs."""
        groups: dict[tuple[int | None, tuple[str, ...]], list[str]] = {}
        for name, systems in lacking.items():
            if systems:
                groups.setdefault((self._scorers[name].metric.batch_size, systems), []).append(name)
        tasks = []
        for (size, systems), metrics in groups.items():
            hypotheses = len(self._test) * len(systems)
            parts = -(-hypotheses // size) if size else 1
            if size and hypotheses >= SMALLEST_SPLIT:
                parts += parts % 2
            cuts = sorted({len(self._test) * part // parts for part in range(parts + 1)})
            if any(self._scorers[name].metric.needs_documents for name in metrics):
                ends = _document_ends(self._test)
                cuts = sorted({ends[bisect_left(ends, cut)] for cut in cuts})
            tasks += [_ScoringTask(tuple(metrics), systems, start, end) for start, end in pairwise(cuts)]
        return tasks

    def _lane(
        self, queue: deque[_ScoringTask], texts: Mapping[str, Sequence[str]], report: Callable[[], None]
    ) -> None:
        with self._session.pool.cores.held(), Lease(self._session) as lease:
            for task in drain(queue):
                batch = self._batch(task, texts)
                for name in task.metrics:
                    if name not in self._failures:
                        self._measure(lease, name, batch)
                report()

    def _batch(self, task: _ScoringTask, texts: Mapping[str, Sequence[str]]) -> ScoringBatch:
        pairs = self._test[task.start : task.end]
        return ScoringBatch(
            task.start,
            [pair.source if self._recipe.has_source else None for pair in pairs],
            [pair.references if self._recipe.has_reference else () for pair in pairs],
            [(pair.document, pair.context, pair.plural_form, pair.source_markup) for pair in pairs],
            task.systems,
            [texts[system][task.start : task.end] for system in task.systems],
            [
                {at: own[at] for at in range(task.start, task.end) if at in own} if own else {}
                for own in map(self._written.get, task.systems)
            ],
            self._references,
        )

    def _ask(self, name: str, texts: Mapping[str, Sequence[str]]) -> None:
        batch = self._batch(_ScoringTask((name,), tuple(texts), 0, len(self._test)), texts)
        try:
            self._measured[name][0] = self._asking[name].measure(batch, self._progress)
        except TaskError as error:
            self._failures[name] = error

    def _described(self, name: str, entry: MetricEntry) -> MetricEntry:
        """With what has just been learnt of the metric by measuring."""
        metric = self._scorers[name].metric
        if asking := self._asking.get(name):
            notes = tuple(filter(None, [metric.note, *asking.notes]))
            entry = replace(entry, notes=notes, failed_segments=asking.failed_segments)
        scores = np.concatenate([part.scores for part in self._measured[name].values()])
        # A plugin on 0-1 that does not say so would otherwise have one decimal.
        is_small = not (abs(scores) > 1).any() and (scores % 1 > 0).any() and metric.scale == Metric.scale
        return replace(entry, scale=(0.0, 1.0) if is_small else metric.scale)

    def _measure(self, lease: Lease, name: str, batch: ScoringBatch) -> None:
        scorer = self._scorers[name]
        try:
            timed = scorer.metric.batch_size is not None
            self._measured[name][batch.start] = lease.run(measure, scorer.spec, batch, timed=timed)
        except TaskError as error:
            self._failures[name] = error

    def _parts(self, name: str) -> list[Measured]:
        return [part for _, part in sorted(self._measured.pop(name).items())]

    def _store(self, name: str, texts: Mapping[str, Sequence[str]]) -> str | None:
        parts = self._parts(name)
        if len({part.statistics.shape[1] for part in parts}) > 1:
            self._failures[name] = TaskError("it gives more statistics for some segments than for others")
            return None
        partial = [index for index, pair in enumerate(self._test) if pair.state == PARTIAL]
        if len(partial) == len(self._test):
            self._failures[name] = TaskError("no segment was translated by every system")
            return None
        for number, (system, measures) in enumerate(zip(texts, _by_system(parts), strict=True)):
            # Systems are compared on the segments that all have. An output that is there keeps its own score.
            lacking = {index for index in partial if not texts[system][index]}
            measures.statistics[partial], measures.scores[list(lacking)] = 0, np.nan
            if parts[0].faults is not None:
                faults = _faults_of(number, parts)
                if self._scorers[name].spec.kind == defaults.FAULT_METRIC:
                    for index, fault in inconsistencies(self._test, texts[system]).items():
                        faults[index] = (*faults.get(index, ()), fault)
                self._writer.write_faults(
                    name, system, {at: faults[at] for at in faults if at not in lacking}
                )
            self._writer.write_measures(name, system, measures)
        return parts[0].signature


def _document_ends(test: Sequence[Pair]) -> list[int]:
    """The places at which the test set can be cut without parting a document."""
    last = {pair.document: index for index, pair in enumerate(test)}
    reached = accumulate((last[pair.document] for pair in test), max)
    return [0, *(index + 1 for index, end in enumerate(reached) if end == index)]


def _faults_of(system: int, parts: Sequence[Measured]) -> dict[int, Sequence[Fault]]:
    each = ((part.faults or {}).get(row) for part in parts for row in part.rows[system].tolist())
    return {index: faults for index, faults in enumerate(each) if faults}


def _by_system(parts: Sequence[Measured]) -> Iterator[Measures]:
    for number in range(len(parts[0].rows)):
        yield Measures(
            np.concatenate([part.statistics[part.rows[number]] for part in parts]),
            np.concatenate([part.scores[part.rows[number]] for part in parts]),
        )


def foresee_measures(
    session: Session,
    scorers: Mapping[str, Scorer],
    test: Sequence[Pair],
    outputs: Mapping[str, Sequence[str] | None],
) -> None:
    """Add to the estimate what metrics would send. An output that is None has yet to be made."""
    assert session.spending
    for name, scorer in scorers.items():
        if not scorer.metric.destination():
            continue
        asking = Asking(session, scorer.spec, scorer.metric)
        for number, (system, texts) in enumerate(outputs.items()):
            if texts is None and session.spending.is_dry_run:
                session.spending.notes[
                    f"For {name}, the outputs of {system} are taken to be as long as the sources."
                ] = None
                # Each system's stand-ins differ from the others', as its outputs may.
                texts = [chr(0xE000 + number) + pair.source[1:] for pair in test]
            pairs = zip(texts or (), test, strict=False)
            hypotheses = (Hypothesis(nfc(text), pair.references, pair.source) for text, pair in pairs)
            asking.account.foresee(hypotheses, asking.count)

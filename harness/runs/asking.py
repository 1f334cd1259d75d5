"""Scoring with a metric that asks a server: one question for each output, paid for once."""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from harness.execution.measuring import Measured, ScoringBatch, hypotheses_of, measure_one
from harness.execution.messages import TaskError
from harness.execution.pool import drain, together
from harness.execution.session import Lease, Session
from harness.execution.spending import Account
from harness.execution.tasks import invoke
from harness.plugins.interfaces import Metric
from harness.plugins.loading import Spec
from harness.progress import Progress
from harness.records import Fault, Hypothesis
from harness.store.plain import from_plain, to_plain
from harness.store.rows import Row
from harness.text import counted


class Asking:
    def __init__(self, session: Session, spec: Spec, metric: Metric) -> None:
        assert session.spending
        self._session, self._spec, self._metric = session, spec, metric
        self.failed_segments = 0
        self._failures: list[str] = []
        conditions = [str(session.conditions.languages), metric.signature(None)]
        self.account = Account(session.spending, spec, str(metric.destination()), conditions, metric.sends)

    def count(self, hypotheses: Sequence[Hypothesis]) -> list[int]:
        return list(map(self._metric.characters_sent, hypotheses))

    @property
    def notes(self) -> list[str]:
        if not self.failed_segments:
            return self.account.notes
        failure = (
            f"It failed on {counted(self.failed_segments, 'segment')}, left out of its scores for every system "
            f"({min(self._failures)}); --resume asks again."
        )
        return [*self.account.notes, failure]

    def measure(self, batch: ScoringBatch, progress: Progress) -> Measured:
        """Raises TaskError if it stops before the end, or has no answer at all."""
        account, (hypotheses, rows) = self.account, hypotheses_of(batch, True)
        with account.turn():
            stored, unpaid = account.look_up(hypotheses)
            parts = dict.fromkeys(part for each in unpaid.values() for part in self._metric.sends(each))
            account.announce(hypotheses, self.count, f", each with its {' and '.join(parts)}")
            account.pay(unpaid.values(), self.count)
            answers = {key: answer.row for key, answer in stored.items()} | self._ask(unpaid, progress)
        found = [answers.get(account.key(hypothesis)) for hypothesis in hypotheses]
        # Scores of different segments could not be compared, so one that fails for any system counts for none.
        has_failed = np.array([answer is None for answer in found])[rows].any(axis=0)
        self.failed_segments = int(has_failed.sum())
        if has_failed.all():
            raise TaskError(f"it failed on every segment: {min(self._failures)}")
        blank = [0.0] * max(len(answer["statistics"]) for answer in answers.values())
        statistics = np.array([answer["statistics"] if answer else blank for answer in found])
        statistics[rows[:, has_failed]] = 0
        scores = np.array(self._metric.segment_scores(statistics), dtype=np.float64)
        scores[rows[:, has_failed]] = np.nan
        faults = {
            row: [from_plain(Fault, own) for own in answer["faults"]]
            for row, answer in enumerate(found)
            if answer
        }
        return Measured(statistics, scores, rows, self._metric.signature(batch.references_each), faults)

    def _ask(self, unpaid: Mapping[str, Hypothesis], progress: Progress) -> dict[str, Row]:
        """Each answer is stored as it arrives."""
        answers: dict[str, Row] = {}
        queue, stops = deque(unpaid.items()), list[TaskError]()

        def work(lease: Lease) -> None:
            for key, hypothesis in drain(queue):
                try:
                    answers[key] = to_plain(lease.call(measure_one, self._spec, hypothesis, timed=False))
                    self.account.keep({key: answers[key]})
                except TaskError as error:
                    self._failures.append(error.reason)
                    if not error.skipped:
                        stops.append(error)
                        queue.clear()
                progress(self._spec.name, "scoring", len(unpaid) - len(queue), len(unpaid))

        if unpaid:
            with Lease(self._session) as lease:
                # The threads must find the metric made, or they would make one each.
                lease.call(invoke, self._spec, "check")
                together([partial(work, lease)] * self._metric.concurrency, self._session.pool.close)
            progress(self._spec.name, "", 0, 0)
        if stops:
            raise stops[0]
        return answers

"""The run's side of a worker: giving it tasks, and meeting its needs."""

import os
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, Concatenate

from harness.digests import KnownFile
from harness.errors import HarnessError
from harness.hosting.host import Conditions
from harness.hosting.needs import Learnt, Need, SharedWork, TranslationsBy
from harness.plugins.spec import Spec
from harness.records import Languages, Pair, Segment, Training, Translation
from harness.runs.tasks.state import Lacking, WorkError, WorkerState, clear, perform
from harness.runs.tasks.systems import learn
from harness.workers.pool import Pool
from harness.workers.process import Worker, WorkerLostError

Ask = Callable[[str, Sequence[Segment]], list[Translation] | HarnessError]

MOST_PAIRS_IN_IDLE_WORKER = 100_000
"""An idle worker keeps its copy of the training data. Beyond this, the memory is worth more than the time saved."""


class Session:
    """What the workers of one run may ask for. The test references are not among it."""

    def __init__(self, pool: Pool, training: Training, conditions: Conditions) -> None:
        self.id = os.urandom(8).hex()
        self.pool = pool
        self.training = training
        self.conditions = conditions
        self._shared: dict[SharedWork, Future[Learnt]] = {}
        self._lock = threading.Lock()

    @cached_property
    def packed_training(self) -> _PackedTraining:
        return _PackedTraining(self.training)

    @contextmanager
    def lease(self) -> Iterator[Lease]:
        lease = Lease(self)
        try:
            yield lease
        finally:
            lease.leave()

    def shared(self, need: SharedWork, work: Callable[[], Learnt]) -> Learnt:
        """The first to ask does the work. The others wait for it, and leave their cores to those who can go on."""
        mine: Future[Learnt] = Future()
        with self._lock:
            learning = self._shared.setdefault(need, mine)
        if learning is mine:
            try:
                mine.set_result(work())
            except Exception as error:
                mine.set_exception(error)
        self.pool.cores.wait_for(learning)
        return learning.result()

    def forget_shared(self) -> None:
        self._shared.clear()


class Lease:
    """A worker, borrowed on first use, for one system or one share of the scoring."""

    def __init__(self, session: Session, spec: Spec | None = None, ask: Ask | None = None) -> None:
        self._session = session
        self._spec = spec
        self._ask = ask
        self._worker: Worker | None = None
        self.timeout: float | None = session.conditions.timeout

    def perform[**Arguments, Result](
        self,
        task: Callable[Concatenate[WorkerState, Arguments], Result],
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> Result:
        """The task's result. Raises WorkError if it, or its process, fails."""
        session = self._session
        supplies: dict[Need, Any] = {}
        while True:
            worker = self._worker = self._worker or session.pool.borrow()
            try:
                outcome: Result = session.pool.call(
                    worker,
                    self.timeout,
                    perform,
                    session.id,
                    session.conditions,
                    supplies,
                    task,
                    arguments,
                )
            except WorkerLostError as error:
                self._worker = None
                raise WorkError(str(error)) from None
            if isinstance(outcome, WorkError):
                raise outcome
            if not isinstance(outcome, Lacking):
                return outcome
            supplies = {outcome.need: self._obtain(outcome.need)}

    def leave(self, *, reusable: bool = True) -> None:
        reusable &= len(self._session.training.train) <= MOST_PAIRS_IN_IDLE_WORKER
        if self._worker and reusable:
            with suppress(WorkError):
                self.perform(clear)
        if self._worker:
            (self._session.pool.give_back if reusable else self._session.pool.retire)(self._worker)
        self._worker = None

    def _obtain(self, need: Need) -> object:
        if isinstance(need, KnownFile):
            return Path(need.path).read_bytes()
        if isinstance(need, SharedWork):
            spec = self._spec
            assert spec is not None
            return self._session.shared(need, lambda: self.perform(learn, spec, need))
        if isinstance(need, TranslationsBy):
            assert self._ask is not None
            return self._ask(need.system, need.segments)
        return self._session.packed_training


class _PackedTraining:
    """Unpickles as the Training. Pickled once, as tuples, it is several times quicker to send than dataclasses."""

    def __init__(self, training: Training) -> None:
        row = attrgetter(*Pair.__slots__)
        parts = [list(map(row, pairs)) for pairs in (training.train, training.dev)]
        self._arguments = (training.languages, pickle.dumps(parts, pickle.HIGHEST_PROTOCOL))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, self._arguments


def _unpack(languages: Languages, parts: bytes) -> Training:
    train, dev = (tuple([Pair(*row) for row in rows]) for rows in pickle.loads(parts))
    return Training(languages, train, dev)

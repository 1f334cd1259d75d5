"""Driving one system: train it once, and translate each segment once, whoever asks."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from time import perf_counter

from harness.hosting.needs import Receipt
from harness.hosting.profile import Profile
from harness.hosting.rules import announce, batches
from harness.plugins.spec import Spec
from harness.records import Segment, Tables, Translation
from harness.runs.session import Ask, Lease, Session
from harness.runs.tasks import systems as tasks
from harness.runs.tasks.state import WorkError
from harness.workers.threads import drain

COPY_SECONDS = 3.0
COPY_SHARE_OF_TRAINING = 0.4
"""Copying a trained system to an idle core pays once the work left exceeds those seconds and this share."""
LIGHT_SECONDS = 4.0
"""A process that trained for longer keeps much memory even after freeing it, so it is replaced, not reused."""


@dataclass(frozen=True)
class Listener:
    """Whom a job tells of its progress."""

    started: Callable[[str], None]
    """Called with the stage."""
    translated: Callable[[Sequence[tuple[Segment, Translation]]], None]
    """Called for one batch at a time."""


class SystemJob:
    def __init__(
        self, session: Session, spec: Spec, profile: Profile, urgency: int, ask: Ask, listener: Listener
    ) -> None:
        self.known: dict[Segment, Translation] = {}
        self.failure: WorkError | None = None
        self.training: Receipt | None = None
        self.facts: dict[str, float] = {}
        self.notes: dict[str, None] = {}
        self.translate_seconds = 0.0
        """On the test set."""
        self._session, self._spec, self._profile = session, spec, profile
        self._urgency, self._ask, self._listener = urgency, ask, listener
        self._lease = self._new_lease()
        self._turn: Future[None] | None = None
        self._turning, self._storing = threading.Lock(), threading.Lock()

    def translations(self, segments: Sequence[Segment]) -> list[Translation]:
        """Raises WorkError if the system stops before it has done them all; it is then asked for no more."""
        turn = self._await_turn()
        with ExitStack() as stack:
            try:
                missing = [segment for segment in dict.fromkeys(segments) if segment not in self.known]
                if missing and not self.failure:
                    stack.enter_context(self._core())
                    self._work(missing)
            except WorkError as error:
                self.failure = error
                self.close()
            finally:
                # While the core is still ours, so that whoever waited for this is next in line for it.
                turn.set_result(None)
        if missing and self.failure:
            raise self.failure
        return [self.known[segment] for segment in segments]

    def _await_turn(self) -> Future[None]:
        """One asker is served at a time, and ends its turn by completing the future."""
        mine: Future[None] = Future()
        with self._turning:
            previous, self._turn = self._turn, mine
        if previous:
            self._session.pool.cores.wait_for(previous)
        return mine

    def _core(self) -> AbstractContextManager[None]:
        cores, profile = self._session.pool.cores, self._profile
        mostly_waits = profile.concurrency > 1 or profile.leaves_machine
        return cores.lent() if mostly_waits else cores.held(self._urgency)

    def close(self) -> None:
        # An engine's library or a failure may have left anything behind in the process.
        is_clean = not self.failure and not self._profile.is_external
        self._lease.leave(reusable=is_clean and self._is_light())

    def _is_light(self) -> bool:
        training = self.training
        return training is None or training.seconds + sum(training.shared.values()) < LIGHT_SECONDS

    def _new_lease(self) -> Lease:
        lease = Lease(self._session, self._spec, self._ask)
        if self._profile.keeps_time:
            lease.timeout = None
        return lease

    def _work(self, segments: Sequence[Segment]) -> None:
        profile = self._profile
        if profile.destination:
            announce(self._spec.name, profile.destination, profile.also_sends, segments)
        if self.training is None:
            self._listener.started("training")
            self.training, self.facts = self._lease.perform(tasks.train, self._spec)
            self.notes |= dict.fromkeys(self.training.notes)
        self._listener.started("translating")
        self._translate(deque(batches(segments, profile.batch_size)))

    def _translate(self, queue: deque[Sequence[Segment]]) -> None:
        cores = self._session.pool.cores
        learnt = cache(lambda: self._lease.perform(tasks.save, self._spec))
        with ThreadPoolExecutor(self._profile.concurrency + cores.number) as threads:
            lanes = [
                threads.submit(self._drain, self._lease, queue) for _ in range(self._profile.concurrency - 1)
            ]
            start, total = perf_counter(), len(queue)
            for _ in self._batches(self._lease, queue):
                seconds_left = (perf_counter() - start) * len(queue) / (total - len(queue))
                if len(lanes) + 1 < cores.number and cores.idle and self._worth_copying(seconds_left):
                    with suppress(WorkError):
                        if (tables := learnt()) is not None:
                            lanes.append(threads.submit(self._help, tables, queue))
            for lane in lanes:
                lane.result()

    def _worth_copying(self, seconds_left: float) -> bool:
        assert self.training is not None
        cost = COPY_SECONDS + COPY_SHARE_OF_TRAINING * self.training.seconds
        return seconds_left > cost and not self._profile.is_external and not self._profile.uses

    def _help(self, tables: Tables, queue: deque[Sequence[Segment]]) -> None:
        """Work through the same queue on another core, with a copy of the trained system."""
        lease = self._new_lease()
        with self._session.pool.cores.held(self._urgency):
            try:
                if queue:
                    lease.perform(tasks.load, self._spec, tables)
                    self._drain(lease, queue)
            finally:
                lease.leave(reusable=self._is_light())

    def _drain(self, lease: Lease, queue: deque[Sequence[Segment]]) -> None:
        for _ in self._batches(lease, queue):
            pass

    def _batches(self, lease: Lease, queue: deque[Sequence[Segment]]) -> Iterator[None]:
        """Translate and store batches, yielding after each. A failure ends every lane after its batch in hand."""
        for batch in drain(queue):
            try:
                translations, receipt = lease.perform(tasks.translate, self._spec, batch)
                self._store(list(zip(batch, translations, strict=True)), receipt)
            except BaseException:
                queue.clear()
                raise
            yield

    def _store(self, batch: list[tuple[Segment, Translation]], receipt: Receipt) -> None:
        with self._storing:
            self.known.update(batch)
            self.notes |= dict.fromkeys(receipt.notes)
            if batch[0][0].index is not None:
                self.translate_seconds += receipt.seconds / self._profile.concurrency
            self._listener.translated(batch)

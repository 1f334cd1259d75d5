"""The first stage of a run: every system's translations of the test set, stored as they arrive."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from time import perf_counter

from harness.errors import HarnessError, NotApplicableError
from harness.hosting.needs import Receipt
from harness.hosting.profile import Profile
from harness.hosting.rules import ONLY_TEST_SET, announce, batches
from harness.plugins.spec import Spec
from harness.progress import Progress, log
from harness.records import Segment, Tables, Translation
from harness.runs.selection import PlannedSystem, SystemSelection
from harness.runs.session import Ask, Lease, Session
from harness.runs.tasks import systems as tasks
from harness.runs.tasks.state import WorkError
from harness.store.manifest import Status
from harness.store.run import MISSING
from harness.store.writer import RunWriter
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


class Translating:
    def __init__(
        self,
        session: Session,
        writer: RunWriter,
        selection: SystemSelection,
        test: Sequence[Segment],
        progress: Progress,
    ) -> None:
        self.texts: dict[str, list[str]] = {}
        """Of the systems that this stage completed."""
        self._session, self._writer, self._selection = session, writer, selection
        self._test, self._progress = test, progress
        self._stored = writer.manifest.systems
        self._unfinished = {name for name in selection.listed if self._stored[name].status != "ok"}
        self._done: dict[str, int] = {}
        self._jobs: dict[str, SystemJob] = {}
        self._lock = threading.RLock()

    def works(self) -> list[Callable[[], None]]:
        """One for each system that is not complete, the most urgent first; to be done in threads."""
        return [
            partial(self._complete, name)
            for name in sorted(self._unfinished, key=self._urgency, reverse=True)
        ]

    def _urgency(self, name: str) -> int:
        """Systems that generalise take longest, so they start first and the quick ones fill the gaps.

        Those that use one are as urgent, since it stays in memory until they are done.
        """
        profiles = [self._selection.systems[member].profile for member in self._selection.family(name)]
        generalises = any(profile.needs_train and not profile.is_memory for profile in profiles if profile)
        return list(self._selection.systems).index(name) + generalises * len(self._selection.systems)

    def _complete(self, name: str) -> None:
        planned = self._selection.systems[name]
        failure = planned.obstacle
        if planned.outputs is not None:
            translations = list(map(Translation, planned.outputs))
        else:
            if planned.runnable:
                try:
                    self._job(name).translations(self._test)
                except WorkError as error:
                    failure = error
            known = self._job(name).known if planned.runnable else self._writer.recover(name, self._test)
            translations = [known.get(segment, MISSING) for segment in self._test]
        self._record(name, translations, failure)
        self._release(name)

    def _record(self, name: str, translations: Sequence[Translation], failure: WorkError | None) -> None:
        status, reason, failed = _verdict(translations, failure)
        if failed < len(translations) or not failure:
            self._writer.write_translations(name, translations)
        if status == "ok":
            self.texts[name] = [translation.text for translation in translations]
        self._writer.write_traceback(name, failure.traceback if failure else None)
        job = self._jobs.get(name)
        train, translate = self._seconds(name)
        self._writer.update_system(
            name,
            status=status,
            reason=reason,
            failed_segments=0 if status == "skipped" else failed,
            train_seconds=train,
            translate_seconds=translate,
            notes=tuple(dict.fromkeys([*self._stored[name].notes, *(job.notes if job else ())])),
            facts=job.facts if job and job.training else self._stored[name].facts,
        )
        if job:
            self._progress(name, "", len(translations) - failed, len(translations))
        if reason:
            log.info(f"{name}: {status}: {reason}")

    def _seconds(self, name: str) -> tuple[float | None, float | None]:
        """To train and to translate, as if the system had run alone: with all that it used, each thing once."""
        if not self._selection.systems[name].runnable:
            return None, None
        train = translate = 0.0
        shared: dict[str, float] = {}
        for member in self._selection.family(name):
            job, earlier = self._jobs.get(member), self._stored.get(member)
            if job and job.training:
                train += job.training.seconds
                shared |= job.training.shared
            elif earlier:
                train += earlier.train_seconds or 0.0
            translate += (job.translate_seconds if job else 0.0) + (
                (earlier and earlier.translate_seconds) or 0.0
            )
        return train + sum(shared.values()), translate

    def _release(self, finished: str) -> None:
        """Free the workers of the systems that nobody can ask for any more."""
        with self._lock:
            self._unfinished.remove(finished)
            wanted = {member for name in self._unfinished for member in self._selection.family(name)}
            spent = [self._jobs.pop(name) for name in self._jobs.keys() - wanted]
        for job in spent:
            job.close()

    def _job(self, name: str) -> SystemJob:
        with self._lock:
            if name not in self._jobs:
                planned = self._selection.systems[name]
                assert planned.spec and planned.profile
                listener = Listener(partial(self._show, name), partial(self._store, name))
                job = SystemJob(
                    self._session,
                    planned.spec,
                    planned.profile,
                    self._urgency(name),
                    self._answer,
                    listener,
                )
                job.known = self._writer.recover(name, self._test) if name in self._stored else {}
                self._done[name] = sum(segment.index is not None for segment in job.known)
                self._jobs[name] = job
            return self._jobs[name]

    def _show(self, name: str, stage: str) -> None:
        if name in self._unfinished:
            self._progress(name, stage, self._done[name], len(self._test))

    def _store(self, name: str, batch: Sequence[tuple[Segment, Translation]]) -> None:
        if name in self._stored:
            self._writer.append(name, batch)
        self._done[name] += sum(segment.index is not None for segment, _ in batch)
        self._show(name, "translating")

    def _answer(self, name: str, asked: Sequence[Segment]) -> list[Translation] | HarnessError:
        """One system's question to another. An error is raised inside the one that asked."""
        # A system may pass on a segment with its text changed, which is then not the test segment.
        segments = [segment if self._in_test(segment) else replace(segment, index=None) for segment in asked]
        planned = self._selection.systems[name]
        try:
            if not planned.runnable:
                return self._look_up(planned, segments)
            # The whole test set first, so that its batches are the same whoever happens to ask first.
            if name in self._stored and any(segment.index is not None for segment in segments):
                self._job(name).translations(self._test)
            return self._job(name).translations(segments)
        except WorkError as error:
            if error.skipped:
                return NotApplicableError(error.reason)
            return HarnessError(f"it uses {name}, which failed: {error.reason}")

    def _look_up(self, planned: PlannedSystem, segments: Sequence[Segment]) -> list[Translation]:
        if planned.outputs is None:
            assert planned.obstacle
            raise planned.obstacle
        found = [
            Translation(planned.outputs[segment.index]) for segment in segments if segment.index is not None
        ]
        if len(found) < len(segments):
            raise WorkError(f"{planned.name} {ONLY_TEST_SET}", skipped=True)
        return found

    def _in_test(self, segment: Segment) -> bool:
        return segment.index in range(len(self._test)) and self._test[segment.index or 0] == segment


def _verdict(
    translations: Sequence[Translation], failure: WorkError | None
) -> tuple[Status, str | None, int]:
    """The status, its reason, and how many segments have no translation."""
    errors = [translation.error for translation in translations if translation.error is not None]
    if not errors:
        return "ok", None, 0
    cause = failure.reason if failure else errors[0]
    if len(errors) < len(translations):
        return (
            "partial",
            f"{len(errors):,} of {len(translations):,} segments have no translation: {cause}",
            len(errors),
        )
    return "skipped" if failure and failure.skipped else "failed", cause, len(errors)

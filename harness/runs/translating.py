"""The first stage of a run: every system's translations of the test set, stored as they arrive."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from harness.execution.messages import TaskError, WorkReport
from harness.execution.session import ONLY_TEST_SET, HostedSystem, Session, WithCore
from harness.progress import Progress, log, no_progress
from harness.records import Pair, Segment, Translation
from harness.runs.selection import PlannedSystem, SystemSelection
from harness.store.manifest import Status
from harness.store.run import MISSING, Run
from harness.store.writer import RunWriter


class SystemJob:
    """A system in a run: it translates no segment twice, and after a failure it is asked for no more."""

    def __init__(
        self, system: HostedSystem, writer: RunWriter, test: Sequence[Segment], progress: Progress
    ) -> None:
        self.system, self._name = system, system.spec.name
        self._is_listed = self._name in writer.manifest.systems
        self.known = writer.recover(self._name, test) if self._is_listed else {}
        self.failure: TaskError | None = None
        self.translate_seconds = 0.0
        """On the test set."""
        self._done = sum(segment.index is not None for segment in self.known)
        self._writer, self._test, self._progress = writer, test, progress
        self._storing = threading.Lock()

    def translations(
        self, segments: Sequence[Segment], with_core: WithCore = nullcontext
    ) -> list[Translation]:
        """Raises TaskError if the system stops before it has done them all."""
        # The whole test set first, so that its batches are the same whoever happens to ask first.
        is_first = self._is_listed and self._done < len(self._test)
        if is_first and any(segment.index is not None for segment in segments):
            self._complete(self._test, with_core)
        self._complete(segments, with_core)
        return [self.known[segment] for segment in segments]

    def _complete(self, segments: Sequence[Segment], with_core: WithCore) -> None:
        if not self._missing(segments):
            return
        with with_core(), self.system.turn():
            # Whoever had the turn before may have done them, or met a failure.
            if (missing := self._missing(segments)) and not self.failure:
                try:
                    self._translate(missing)
                except TaskError as error:
                    self.failure = error
                    self.system.close()
        if missing and self.failure:
            raise self.failure

    def _missing(self, segments: Sequence[Segment]) -> list[Segment]:
        return [segment for segment in dict.fromkeys(segments) if segment not in self.known]

    def _translate(self, segments: Sequence[Segment]) -> None:
        self.system.announce(segments)
        if not self.system.is_ready:
            self.system.train()
        self._progress(self._name, "translating", self._done, len(self._test))
        self.system.translate(segments, self._store)

    def _store(
        self, segments: Sequence[Segment], translations: list[Translation], report: WorkReport
    ) -> None:
        batch = list(zip(segments, translations, strict=True))
        with self._storing:
            if self._is_listed:
                self._writer.append(self._name, batch)
            self.known.update(batch)
            self._done += sum(segment.index is not None for segment in segments)
            if segments[0].index is not None:
                self.translate_seconds += report.seconds / self.system.profile.concurrency
            self._progress(self._name, "translating", self._done, len(self._test))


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
        self._jobs: dict[str, SystemJob] = {}
        self._lock = threading.RLock()

    def works(self) -> list[Callable[[], None]]:
        """One for each system that is not complete, in order of priority; to be done in threads."""
        return [
            partial(self._complete, name)
            for name in sorted(self._unfinished, key=self._priority, reverse=True)
        ]

    def _priority(self, name: str) -> int:
        """That of the first of its users, since it stays in memory until they are done."""
        selection = self._selection
        return max(self._rank(user) for user in selection.listed if name in selection.family(user))

    def _rank(self, name: str) -> int:
        """Engines start first, as they need no core. Then those that take longest; the quick ones fill the gaps."""
        systems = self._selection.systems
        own, *used = (systems[member].profile for member in self._selection.family(name))
        generalises = any(each.needs_train and not each.is_memory for each in (own, *used) if each)
        group = 2 if own and own.mostly_waits else generalises
        return group * len(systems) + list(systems).index(name)

    def _complete(self, name: str) -> None:
        planned = self._selection.systems[name]
        failure = planned.obstacle
        # The worker is freed before the core is, so that the next system finds it warm.
        with self._session.pool.cores.held(self._priority(name)) if planned.runnable else nullcontext():
            if planned.outputs is not None:
                translations = list(map(Translation, planned.outputs))
                self._writer.write_written(name, planned.written)
            else:
                if planned.runnable:
                    try:
                        self._job(name).translations(self._test)
                    except TaskError as error:
                        failure = error
                known = self._job(name).known if planned.runnable else self._writer.recover(name, self._test)
                translations = [known.get(segment, MISSING) for segment in self._test]
            self._record(name, translations, failure)
            self._release(name)

    def _record(self, name: str, translations: Sequence[Translation], failure: TaskError | None) -> None:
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
            notes=tuple(dict.fromkeys([*self._stored[name].notes, *(job.system.notes if job else ())])),
            facts=job.system.training.facts if job and job.system.training else self._stored[name].facts,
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
            if job and job.system.training:
                train += job.system.training.seconds
                shared |= job.system.training.shared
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
            job.system.close(reusable=True)

    def _job(self, name: str) -> SystemJob:
        with self._lock:
            if name not in self._jobs:
                own, *others = (self._selection.systems[member] for member in self._selection.family(name))
                assert own.spec and own.profile
                used = [other.spec for other in others if other.spec]
                system = HostedSystem(
                    self._session, own.spec, own.profile, used, self._ask, self._show, self._priority(name)
                )
                self._jobs[name] = SystemJob(system, self._writer, self._test, self._show)
            return self._jobs[name]

    def _show(self, name: str, stage: str, done: int, total: int) -> None:
        if name in self._unfinished:
            self._progress(name, stage, done, total or len(self._test))

    def _ask(self, name: str, asked: Sequence[Segment], with_core: WithCore) -> list[Translation]:
        """One system's question to another."""
        # A system may pass on a segment with its text changed, which is then not the test segment.
        segments = [segment if self._in_test(segment) else replace(segment, index=None) for segment in asked]
        planned = self._selection.systems[name]
        if planned.runnable:
            return self._job(name).translations(segments, with_core)
        return self._look_up(planned, segments)

    def _look_up(self, planned: PlannedSystem, segments: Sequence[Segment]) -> list[Translation]:
        if planned.outputs is None:
            assert planned.obstacle
            raise planned.obstacle
        found = [
            Translation(planned.outputs[segment.index]) for segment in segments if segment.index is not None
        ]
        if len(found) < len(segments):
            raise TaskError(f"{planned.name} {ONLY_TEST_SET}", skipped=True)
        return found

    def _in_test(self, segment: Segment) -> bool:
        return segment.index in range(len(self._test)) and self._test[segment.index or 0] == segment


def foresee_translations(
    session: Session, selection: SystemSelection, test: Sequence[Pair], previous: Run | None
) -> None:
    """Add to the estimate the test segments that each engine has yet to translate."""
    assert session.spending
    notes = session.spending.notes
    for name in dict.fromkeys(member for listed in selection.listed for member in selection.family(listed)):
        planned = selection.systems[name]
        if not (planned.spec and planned.profile and planned.profile.destination):
            continue
        if planned.obstacle:
            notes[f"{name} cannot run as things are: {planned.obstacle.reason}."] = None
            # Who has no key yet may still want the price.
            if planned.obstacle.skipped or not session.spending.is_dry_run:
                continue
        used = [spec for member in selection.family(name)[1:] if (spec := selection.systems[member].spec)]
        engine = HostedSystem(session, planned.spec, planned.profile, used, lambda *_: [], no_progress)
        earlier = previous.translations(name) if previous else ()
        done = {index for index, translation in enumerate(earlier) if translation.error is None}
        try:
            engine.foresee([Segment.of(pair, index) for index, pair in enumerate(test) if index not in done])
        except TaskError as error:
            notes[f"{name} cannot run as things are, and is not counted: {error.reason}."] = None
        finally:
            engine.close(reusable=True)
        for user in selection.listed:
            if name in selection.systems[user].uses:
                notes[f"{user} may ask {name} for more than the test set; --budget caps that too."] = None


def _verdict(
    translations: Sequence[Translation], failure: TaskError | None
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

"""The first stage of a run: every system's translations of the test set, stored as they arrive."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from harness.errors import HarnessError, NotApplicableError
from harness.hosting.rules import ONLY_TEST_SET
from harness.progress import Progress, log
from harness.records import Segment, Translation
from harness.runs.planning.lineup import Entrant, Lineup
from harness.runs.session import Session
from harness.runs.stages.system_job import Listener, SystemJob
from harness.runs.tasks.state import WorkError
from harness.store.manifest import Status
from harness.store.run import MISSING
from harness.store.writer import RunWriter


class Translating:
    def __init__(
        self, session: Session, writer: RunWriter, lineup: Lineup, test: Sequence[Segment], progress: Progress
    ) -> None:
        self.texts: dict[str, list[str]] = {}
        """Of the systems that this stage completed."""
        self._session, self._writer, self._lineup = session, writer, lineup
        self._test, self._progress = test, progress
        self._stored = writer.manifest.systems
        self._unfinished = {name for name in lineup.listed if self._stored[name].status != "ok"}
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
        profiles = [self._lineup.entrants[member].profile for member in self._lineup.family(name)]
        generalises = any(profile.needs_train and not profile.is_memory for profile in profiles if profile)
        return list(self._lineup.entrants).index(name) + generalises * len(self._lineup.entrants)

    def _complete(self, name: str) -> None:
        entrant = self._lineup.entrants[name]
        failure = entrant.obstacle
        if entrant.outputs is not None:
            translations = list(map(Translation, entrant.outputs))
        else:
            if entrant.runnable:
                try:
                    self._job(name).translations(self._test)
                except WorkError as error:
                    failure = error
            known = self._job(name).known if entrant.runnable else self._writer.recover(name, self._test)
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
        if not self._lineup.entrants[name].runnable:
            return None, None
        train = translate = 0.0
        shared: dict[str, float] = {}
        for member in self._lineup.family(name):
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
            wanted = {member for name in self._unfinished for member in self._lineup.family(name)}
            spent = [self._jobs.pop(name) for name in self._jobs.keys() - wanted]
        for job in spent:
            job.close()

    def _job(self, name: str) -> SystemJob:
        with self._lock:
            if name not in self._jobs:
                entrant = self._lineup.entrants[name]
                assert entrant.spec and entrant.profile
                listener = Listener(partial(self._show, name), partial(self._store, name))
                job = SystemJob(
                    self._session, entrant.spec, entrant.profile, self._urgency(name), self._answer, listener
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
        entrant = self._lineup.entrants[name]
        try:
            if not entrant.runnable:
                return self._look_up(entrant, segments)
            # The whole test set first, so that its batches are the same whoever happens to ask first.
            if name in self._stored and any(segment.index is not None for segment in segments):
                self._job(name).translations(self._test)
            return self._job(name).translations(segments)
        except WorkError as error:
            if error.skipped:
                return NotApplicableError(error.reason)
            return HarnessError(f"it uses {name}, which failed: {error.reason}")

    def _look_up(self, entrant: Entrant, segments: Sequence[Segment]) -> list[Translation]:
        if entrant.outputs is None:
            assert entrant.obstacle
            raise entrant.obstacle
        found = [
            Translation(entrant.outputs[segment.index]) for segment in segments if segment.index is not None
        ]
        if len(found) < len(segments):
            raise WorkError(f"{entrant.name} {ONLY_TEST_SET}", skipped=True)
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

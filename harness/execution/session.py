"""The owner's side of the host: leasing a worker, answering its requests, and driving a system in it.

`run`, `translate`, `check` and `api.train` all reach a plugin through this module.
"""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import astuple, dataclass, replace
from functools import cache, cached_property, partial
from os import stat, urandom
from os.path import isfile
from pathlib import Path
from typing import Any, Self

from harness.digests import KnownFile, digest
from harness.errors import HarnessError, NotApplicableError
from harness.execution import tasks
from harness.execution.host import WorkerState
from harness.execution.messages import (
    Conditions,
    GetCheckpoint,
    GetShared,
    GetTraining,
    GetTranslations,
    Learnt,
    MachineLostError,
    PackedTraining,
    PutCheckpoint,
    PutProgress,
    PutShared,
    Request,
    TaskError,
    WorkerLostError,
    WorkReport,
)
from harness.execution.pool import Pool, drain
from harness.execution.spending import Account, Spending
from harness.execution.tasks import Profile
from harness.execution.worker import Answer, Worker
from harness.plugins.loading import Spec
from harness.progress import Progress, log
from harness.records import Languages, Pair, Segment, Tables, Training, Translation
from harness.store.rows import translation_of, translation_row
from harness.text import counted
lazy from harness.corpus.resolve import read_glossary
lazy from harness.store.models import Model, ModelHeader, SavedSystem, read_model, write_model

type WithCore = Callable[[], AbstractContextManager[None]]
"""Holds a core for an asker that has none."""
type Ask = Callable[[str, Sequence[Segment], WithCore], list[Translation]]
"""Gives one system the translations of another, or raises TaskError."""
type Store = Callable[[Sequence[Segment], list[Translation], WorkReport], None]
"""Takes each batch as it arrives, perhaps from several threads at once."""

MOST_PAIRS_IN_IDLE_WORKER = 100_000
"""An idle worker keeps its copy of the training data. Beyond this, the memory is worth more than the time saved."""
LIGHT_SECONDS = 4.0
"""A process that trained for longer keeps much memory even after freeing it, so it is replaced, not reused."""
BATCHES_PER_COPY = 6
"""A trained system is copied to a spare core while each process that has it would still have this many batches."""
MOST_MACHINES_LOST = 3
"""Work that loses more may be what brings them down."""
CHECKPOINT_SUFFIX = ".checkpoint"
ONLY_TEST_SET = "has translations of the test set only"


@dataclass(frozen=True)
class Termbase:
    """The user's glossary."""

    name: str
    terms: Sequence[Pair]

    @classmethod
    def read(cls, path: Path | None, languages: Languages) -> Self | None:
        if not path:
            return None
        if not (terms := read_glossary(path, languages)):
            raise HarnessError(f"{path} has no terms; give a term and its translation a row")
        return cls(path.name, terms)

    def __str__(self) -> str:
        return f"the glossary {self.name} ({counted(len({term.source for term in self.terms}), 'term')})"

    @property
    def fingerprint(self) -> str:
        return digest([(term.source, term.references, term.state == "forbidden") for term in self.terms])


class Session:
    """What the workers of one run share. The test references are not among it."""

    def __init__(self, pool: Pool, training: Training, seed: int, timeout: float) -> None:
        self.pool = pool
        self.conditions = Conditions(training.languages, seed, pool.threads, timeout)
        self.checkpoints: Path | None = None
        """The folder for them. Without one they are not kept."""
        self.glossary: Termbase | None = None
        self.spending: Spending | None = None
        """Without it, no answer of a server is kept or found again."""
        self.offer(training)

    def offer(self, training: Training) -> None:
        """Systems that train from now on get these pairs."""
        self.training, self.packed_training = training, PackedTraining(training)
        self.conditions = replace(self.conditions, training_id=urandom(8))
        self.shared: dict[str, Learnt | TaskError] = {}
        """By learner."""
        vars(self).pop("training_digest", None)

    @cached_property
    def training_digest(self) -> str:
        parts = (self.training.train, self.training.dev)
        return digest([[(pair.source, pair.target) for pair in pairs] for pairs in parts])


class Lease:
    """One worker, borrowed on first use, for one system or one share of the scoring."""

    def __init__(self, session: Session, answer: Answer | None = None) -> None:
        """`answer` takes the requests that only a system at work may make."""
        self._session, self._answer_system = session, answer
        self._worker: Worker | None = None
        self._borrowing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.release()

    @property
    def is_lost(self) -> bool:
        return bool(self._worker and self._worker.ending)

    def call[*Arguments, Result](
        self, task: Callable[[WorkerState, *Arguments], Result], *arguments: *Arguments, timed: bool = True
    ) -> Result:
        """The task's result. Raises TaskError if it fails; once the process is lost, every call does."""
        with self._borrowing:
            worker = self._worker = self._worker or self._session.pool.borrow()
            worker.answer = self._answer
        result: Result = worker.call(self._session.conditions, task, arguments, timed)
        return result

    def run[*Arguments, Result](
        self, task: Callable[[WorkerState, *Arguments], Result], *arguments: *Arguments, timed: bool = True
    ) -> Result:
        """The same for a task that needs nothing from earlier ones, so that a lost process can be replaced."""
        if self.is_lost:
            self.release()
        return _on_some_machine(lambda: self.call(task, *arguments, timed=timed), self.release)

    def before_release(self, last_call: Callable[[], None]) -> None:
        assert self._worker
        self._worker.last_call = last_call

    def release(self, *, reusable: bool = True) -> None:
        """The next call borrows another worker."""
        if self._worker:
            self._worker.make_last_call()
        reusable &= len(self._session.training.train) <= MOST_PAIRS_IN_IDLE_WORKER
        if self._worker and reusable and not self.is_lost:
            with suppress(TaskError):
                self.call(tasks.clear)
        if self._worker:
            self._session.pool.give_back(self._worker, reusable=reusable and not self.is_lost)
        self._worker = None

    def _answer(self, request: Request) -> object:
        if isinstance(request, GetTraining):
            return self._session.packed_training
        if isinstance(request, KnownFile):
            return Path(request.path).read_bytes()
        if self._answer_system:
            return self._answer_system(request)
        return HarnessError("it asked something of the host in __init__ or check; ask in train")


def _on_some_machine[Result](work: Callable[[], Result], start_afresh: Callable[[], None]) -> Result:
    for _ in range(MOST_MACHINES_LOST):
        try:
            return work()
        except MachineLostError:
            start_afresh()
    return work()


class HostedSystem:
    """A system in a worker of its own, for as long as it is wanted. It works in `turn`, on the core of whoever asks."""

    def __init__(
        self,
        session: Session,
        spec: Spec,
        profile: Profile,
        used: Sequence[Spec],
        ask: Ask,
        progress: Progress,
        priority: int = 0,
    ) -> None:
        """`used` are the systems that it asks, directly or not."""
        self.spec, self.profile, self._used = spec, profile, used
        self.training: WorkReport | None = None
        self.is_ready = False
        self._notes: dict[str, None] = {}
        self._session, self._cores, self._priority = session, session.pool.cores, priority
        self._ask, self._progress = ask, progress
        self._lease = Lease(session, self._answer)
        self._learning: set[str] = set()
        self._corrections: Sequence[Pair] = ()
        self._glossary = session.glossary if profile.takes_glossary else None
        self._terms = self._glossary.terms if self._glossary else ()
        if self._glossary:
            self._notes[f"Used {self._glossary}."] = None
        elif session.glossary:
            others = "; a system that it uses may" if profile.uses else ""
            self._notes[f"Takes no glossary{others}."] = None
        self._account = self._open_account()

    @property
    def notes(self) -> list[str]:
        return [*self._notes, *(self._account.notes if self._account else ())]

    @property
    def is_lost(self) -> bool:
        return self._lease.is_lost

    @property
    def _is_held_back(self) -> bool:
        """In a dry run. An outside program may call a server without saying so."""
        spending, profile = self._session.spending, self.profile
        may_send = profile.destination or (profile.is_external and not profile.uses)
        return bool(spending and spending.is_dry_run and may_send)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One asker is served at a time."""
        self._cores.lock(self, self._priority)
        try:
            with self._cores.lent(self._priority) if self.profile.mostly_waits else nullcontext():
                yield
        finally:
            self._cores.unlock(self)

    def train(self, method: str = "train") -> None:
        if self._is_held_back and not self.profile.counts_characters:
            self.is_ready = True  # It may send something even while it trains.
            return
        self.is_ready, self._account = False, self._open_account()
        self._progress(self.spec.name, "training", 0, 0)
        train = partial(self._call, self._lease, tasks.train, method, self._terms)
        self.training, self.is_ready = self._noted(_on_some_machine(train, self.close)), True

    def load(self, tables: Tables) -> None:
        report = self._call(self._lease, tasks.load, tables, self._terms)
        self.training, self.is_ready = self._noted(report), True

    def save(self) -> Tables | None:
        tables: Tables | None = self.invoke("save")
        return tables

    def learn(self, corrections: Sequence[Pair]) -> None:
        self._corrections = corrections
        self._account = self._open_account()
        self._teach(self._lease)

    def _teach(self, lease: Lease) -> None:
        if self._corrections and not self._is_held_back:
            self._call(lease, tasks.invoke, "learn", self._corrections)

    def invoke(self, method: str) -> Any:
        return self._call(self._lease, tasks.invoke, method)

    def announce(self, segments: Sequence[Segment]) -> None:
        """Say what is about to be sent away, and where."""
        if self._account:
            extras = [self.profile.also_sends, self._glossary and f"terms of {self._glossary}"]
            self._account.announce(segments, self._count, "".join(f", and {each}" for each in extras if each))

    def foresee(self, segments: Sequence[Segment]) -> None:
        """Add them to the estimate of what the command will pay."""
        if self._account:
            self._account.foresee(segments, self._count)

    def _count(self, segments: Sequence[Segment]) -> Sequence[int]:
        if not (segments and self.profile.counts_characters):
            return [len(segment.source) for segment in segments]
        if not self.is_ready:
            self.train()
        counts: list[int] = self._call(self._lease, tasks.invoke, "characters_sent", segments)
        return counts

    def translate(self, segments: Sequence[Segment], store: Store | None = None) -> list[Translation]:
        """Raises TaskError if it stops before the end. A server is asked only what it has never answered."""
        if self._is_held_back:
            self.foresee(segments)
            return [Translation(segment.source) for segment in segments]
        if not (account := self._account):
            return self._translate(segments, store)
        alike: dict[str, list[Segment]] = {}
        for segment in segments:
            alike.setdefault(account.key(segment), []).append(segment)
        answers: dict[Segment, Translation] = {}

        def take(found: Mapping[str, Translation], report: WorkReport) -> None:
            batch = {segment: translation for key, translation in found.items() for segment in alike[key]}
            answers.update(batch)
            if store and batch:
                store(list(batch), list(batch.values()), report)

        def keep(sent: Sequence[Segment], translations: list[Translation], report: WorkReport) -> None:
            arrived = dict(zip(map(account.key, sent), translations, strict=True))
            work = {"seconds": report.seconds / len(sent), "notes": report.notes}
            account.keep(
                {key: translation_row(own) | work for key, own in arrived.items() if own.error is None}
            )
            take(arrived, report)

        with account.turn():
            stored, unpaid = account.look_up(segments)
            rows = [answer.row for answer in stored.values()]
            # The report still says which model answered, and how long it took.
            earlier = WorkReport(
                sum(row["seconds"] for row in rows), tuple(sorted({*row["notes"] for row in rows}))
            )
            take({key: translation_of(answer.row) for key, answer in stored.items()}, self._noted(earlier))
            if unpaid:
                account.pay(unpaid.values(), self._count)
                self._translate(list(unpaid.values()), keep)
        return [answers[segment] for segment in segments]

    def _open_account(self) -> Account[Segment] | None:
        session, profile = self._session, self.profile
        if not (session.spending and profile.destination):
            return None
        conditions = [
            str(session.conditions.languages),
            self._glossary and self._glossary.fingerprint,
            [spec.fingerprint for spec in self._used] if profile.uses else [],
            _program_files(self.spec.command),
            "seed" in profile.depends_on and session.conditions.seed,
            "training" in profile.depends_on and [session.training_digest, repr(self._corrections)],
        ]

        def identify(segment: Segment) -> object:
            if "labels" in profile.depends_on:
                return astuple(replace(segment, index=None))
            # Text with no mask goes the same way in a run as in `translate`.
            return segment.source, segment.is_protected and "{" in segment.source

        return Account(session.spending, self.spec, profile.destination, conditions, identify)

    def _translate(self, segments: Sequence[Segment], store: Store | None) -> list[Translation]:
        """If its machine goes, it trains again and carries on."""
        parts = batches(segments, self.profile.batch_size)
        results: dict[int, list[Translation]] = {}

        def translate_batch(lease: Lease, number: int) -> None:
            results[number], report = self._call(lease, tasks.translate, parts[number])
            self._noted(report)
            if store:
                store(parts[number], results[number], report)

        def finish() -> None:
            if not self.is_ready:
                self.train()
            if self.profile.cleans_up:
                self._lease.before_release(self._clean_up)
            self._spread(deque(sorted(set(range(len(parts))) - results.keys())), translate_batch)

        _on_some_machine(finish, self.close)
        return [*results[number] for number in range(len(parts))]

    def close(self, *, reusable: bool = False) -> None:
        """Give up the worker, and with it all that the system has learnt."""
        self._lease.release(reusable=reusable and self._leaves_worker_clean())
        self.is_ready = False

    def _clean_up(self) -> None:
        try:
            self.invoke("close")
        except TaskError as error:
            if self._glossary or not self.is_lost:
                log.warning(f"{self.spec.name} may have left something on its server: {error.reason}")

    def _leaves_worker_clean(self) -> bool:
        # An engine's library may have left anything behind in the process.
        seconds = self.training.seconds + sum(self.training.shared.values()) if self.training else 0
        return seconds < LIGHT_SECONDS and not self.profile.is_external

    def _noted(self, report: WorkReport) -> WorkReport:
        self._notes.update(dict.fromkeys(report.notes))
        return report

    def _call[Result](self, lease: Lease, task: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return lease.call(task, self.spec, *arguments, timed=not self.profile.keeps_time)
        except BaseException as error:
            # A learner that has crashed or hung fails all who wait for it. Otherwise the next of them takes it up.
            for learner in list(self._learning) if lease.is_lost else ():
                self._share(learner, error if type(error) is WorkerLostError else None)
            raise

    def _spread(self, queue: deque[int], translate_batch: Callable[[Lease, int], None]) -> None:
        """Empty the queue with the system's own threads, or with copies of it on cores that nobody wants."""
        profile, tables = self.profile, cache(self._tables_for_copies)

        def work(lease: Lease, between_batches: Callable[[], None] = lambda: None) -> None:
            try:
                for number in drain(queue):
                    translate_batch(lease, number)
                    between_batches()
            finally:
                # A failure ends the others after their batch in hand.
                queue.clear()

        def work_on_copy() -> None:
            lease = Lease(self._session, self._answer)
            try:
                self._call(lease, tasks.load, tables(), self._terms)
                self._teach(lease)
                work(lease)
            finally:
                lease.release(reusable=self._leaves_worker_clean())
                self._cores.give()

        def add_copy() -> None:
            if len(queue) >= BATCHES_PER_COPY * (1 + len(others)) and self._cores.take_spare():
                if tables() is None:
                    self._cores.give()
                else:
                    others.append(threads.submit(work_on_copy))

        can_be_copied = not (profile.is_external or profile.uses or profile.mostly_waits or profile.cleans_up)
        with ThreadPoolExecutor(profile.concurrency + self._cores.number) as threads:
            others: list[Future[None]] = [
                threads.submit(work, self._lease) for _ in range(min(profile.concurrency, len(queue)) - 1)
            ]
            work(self._lease, add_copy if can_be_copied else lambda: None)
            for other in others:
                other.result()

    def _tables_for_copies(self) -> Tables | None:
        with suppress(TaskError):
            return self.save()
        return None

    def _answer(self, request: Request) -> object:
        # It has lent its core, and needs one for work that is not its server's.
        with_core = partial(self._cores.held, self._priority) if self.profile.mostly_waits else nullcontext
        match request:
            case GetTranslations():
                return self._translations(request, with_core)
            case GetShared():
                with with_core():
                    return self._get_shared(request.learner)
            case PutShared():
                self._share(request.learner, request.result)
                return request.result if isinstance(request.result, TaskError) else None
            case PutProgress() if not self.is_ready:
                self._progress(self.spec.name, "training", request.done, request.total)
            case GetCheckpoint() if (path := self._checkpoint_path()) and path.exists():
                # Read here, as the worker may be on another machine.
                return dict(read_model(path).tables[self.spec.name])
            case PutCheckpoint() if path := self._checkpoint_path():
                return self._write_checkpoint(path, request.tables)
        return None

    def _translations(
        self, request: GetTranslations, with_core: WithCore
    ) -> list[Translation] | HarnessError:
        try:
            return self._ask(request.system, request.segments, with_core)
        except TaskError as error:
            if error.skipped:
                return NotApplicableError(error.reason)
            return HarnessError(f"it uses {request.system}, which failed: {error.reason}")

    def _get_shared(self, learner: str) -> Learnt | TaskError | None:
        """The first to ask does the work, and holds the learner's lock until it shares the result."""
        if learner in self._learning:
            return TaskError(f"the learner {learner} asks for its own result")
        self._cores.lock((self._session, learner), self._priority)
        self._learning.add(learner)
        if found := self._session.shared.get(learner):
            self._share(learner, found)
        return found

    def _share(self, learner: str, result: Learnt | TaskError | None) -> None:
        if result:
            self._session.shared[learner] = result
        self._learning.discard(learner)
        self._cores.unlock((self._session, learner))

    def _checkpoint_path(self) -> Path | None:
        """Named by all that the training depends on, so that no other training can find it."""
        session = self._session
        if not session.checkpoints:
            return None
        systems = [(spec.name, spec.fingerprint, spec.origin.version) for spec in (self.spec, *self._used)]
        inputs = [systems, str(session.conditions.languages), session.conditions.seed]
        return session.checkpoints / f"{digest([*inputs, session.training_digest])}{CHECKPOINT_SUFFIX}"

    def _write_checkpoint(self, path: Path, tables: Tables) -> HarnessError | None:
        """In the format of a saved system, which runs no code when it is read."""
        spec, conditions = self.spec, self._session.conditions
        saved = SavedSystem(spec.kind, spec.origin.version, spec.options)
        header = ModelHeader(spec.name, conditions.languages, conditions.seed, {spec.name: saved})
        try:
            write_model(path, Model(header, {spec.name: tables}, lambda: None, {}))
        except (TypeError, ValueError) as error:
            return HarnessError(f"{error}; a checkpoint holds NumPy arrays and what JSON can hold")
        return None


def _program_files(command: str | None) -> list[tuple[int, float]]:
    """Tells whether a script or model that a command names has changed."""
    named = [stat(word) for word in re.findall(r"""[^\s'"=]+""", command or "") if isfile(word)]  # noqa: PTH113, PTH116
    return [(file.st_size, file.st_mtime) for file in named]


def remove_checkpoints(folder: Path) -> None:
    """And the folder, unless it holds something else."""
    for path in folder.glob(f"*{CHECKPOINT_SUFFIX}"):
        path.unlink()
    with suppress(OSError):
        folder.rmdir()


def require_training(name: str, needs_train: bool, pairs: int) -> None:
    if needs_train and not pairs:
        raise NotApplicableError(f"{name} learns from training pairs, and this corpus has none")


def refuse_circle(chain: Sequence[str]) -> None:
    """`chain` is a series of systems, each of which uses the next."""
    if chain[-1] in chain[:-1]:
        raise HarnessError(f"{' uses '.join(chain)}, which goes in a circle; change one of their options")


def batches(segments: Sequence[Segment], size: int | None) -> list[Sequence[Segment]]:
    size = size or len(segments) or 1
    return [segments[start : start + size] for start in range(0, len(segments), size)]

"""One system, trained or loaded and kept ready in a worker, for translating new text."""

import threading
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from harness import defaults
from harness.collector import collecting_rarely
from harness.errors import HarnessError
from harness.execution import tasks
from harness.execution.corrections import Corrections, Edited, corrected, latest, read_reviewed
from harness.execution.messages import TaskError
from harness.execution.pool import Pool
from harness.execution.resources import available_cores
from harness.execution.session import (
    ONLY_TEST_SET,
    HostedSystem,
    Lease,
    Session,
    Termbase,
    WithCore,
    batches,
    refuse_circle,
    require_training,
)
from harness.execution.spending import Spending
from harness.execution.worker import Process
from harness.plugins.loading import Spec
from harness.plugins.request import SpendingRequest
from harness.progress import NOTICE, Progress, log, no_progress
from harness.records import Languages, Pair, Segment, Tables, Training, Translation
from harness.text import nfc
lazy from harness.execution import saving, sentences
lazy from harness.execution.protection import Protection
lazy from harness.plugins.setup import Setup
lazy from harness.store.models import Model, ModelHeader, is_on_disk, write_model


@dataclass(frozen=True)
class Hosting:
    """How a translator's workers are run."""

    timeout: float = defaults.TIMEOUT
    progress: Progress = no_progress
    checkpoints: Path | None = None
    hash_seed: int = 0
    protects: bool = True
    """False to get a system's outputs as it gives them."""
    spending: Spending | None = field(default_factory=lambda: Spending(SpendingRequest()))
    """None to keep no answer of a server, and so to ask it every time."""


class Translator:
    """A system that is ready to translate, with the systems that it uses. Threads may share it.

    Its workers live until it is closed or dropped. If one is lost, that call fails and the next starts them afresh.
    """

    name: str
    _origin: Model
    """What its workers start from: saved tables, or none."""
    _training: Training
    """For the systems that have no tables."""
    _glossary: Termbase | None
    _long_sources: tuple[Model | None, frozenset[str]] = (None, frozenset())
    """With the origin that they were read from."""

    def __init__(self, hosting: Hosting) -> None:
        """A worker starts up, while the caller reads what it will give to `train` or `restore`."""
        self._hosting = hosting
        self._lock = threading.RLock()
        self._resources = ExitStack()
        self._workers = self._resources.enter_context(ExitStack())
        self.close = weakref.finalize(self, self._resources.close)
        self._open_pool()

    def train(
        self, name: str, setup: Setup, training: Training, seed: int, dev_in_train: bool = False
    ) -> Self:
        """With `dev_in_train`, the pairs of dev are left out of train for tuning only."""
        setup.allow(name)
        with self._starting():
            self._glossary = Termbase.read(setup.glossary, training.languages)
            self._examine(name, setup, {}, Session(self._pool, training, seed, self._hosting.timeout))
            for warning in setup.unasked(system=self._plan):
                log.warning(warning)
            systems, files = saving.describe(setup, {name: spec for name, (spec, _) in self._plan.items()})
            header = ModelHeader(name, training.languages, seed, systems, dev_in_train)
            self._origin, self._training = Model(header, {}, lambda: training, files), training
        return self

    def restore(self, path: Path, plugins: Sequence[Path], glossary: Path | None = None) -> Self:
        with self._starting():
            opened = saving.opened(path, plugins)
            self._origin, setup, specs, self._training = self._resources.enter_context(opened)
            header = self._origin.header
            self._glossary = Termbase.read(glossary, header.languages)
            session = Session(self._pool, self._training, header.seed, self._hosting.timeout)
            self._examine(header.name, setup, specs, session)
        return self

    @classmethod
    @collecting_rarely()
    def load(
        cls,
        path: str | Path,
        plugins: Sequence[str | Path] = (),
        *,
        glossary: str | Path | None = None,
        timeout: float = defaults.TIMEOUT,
        progress: Progress = no_progress,
    ) -> Self:
        """The system that `save` wrote to `path`; trained again, if the code that made its tables has changed."""
        files = [Path(file) for file in plugins]
        return cls(Hosting(timeout, progress)).restore(
            Path(path), files, Path(glossary) if glossary else None
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def languages(self) -> Languages:
        return self._training.languages

    @property
    def training(self) -> Training:
        """All that it has learnt from, with any corrections as the newest pairs."""
        return corrected(self._origin.training() or self._training, self._origin.corrections)

    @property
    def terms(self) -> Sequence[Pair]:
        return self._glossary.terms if self._glossary else ()

    @property
    def system(self) -> SystemView:
        return SystemView(self)

    @collecting_rarely()
    def translate(self, sources: Iterable[str | Segment]) -> list[Translation]:
        """One translation per source, in order."""
        if isinstance(sources, str):
            raise TypeError("translate takes a list of sources, not one string")
        segments = [Segment(nfc(source)) if isinstance(source, str) else source for source in sources]
        return list(self.stream(segments))

    def stream(self, segments: Sequence[Segment], *, at_once: bool = False) -> Iterator[Translation]:
        """The same, yielding each batch as soon as it is done; or `at_once`, so that idle cores can share them."""
        profile = self.system.profile
        protection = Protection(profile, self._training.languages.target) if self._hosting.protects else None
        if profile.destination:
            with self._ready():
                self._systems[self.name].announce(protection.first_sent(segments) if protection else segments)

        def translate(asked: Sequence[Segment]) -> list[Translation]:
            with self._ready():
                return _translate(self._systems[self.name], asked, protection)

        def by_sentences(asked: Sequence[Segment]) -> list[Translation]:
            corrected_first = partial(self._corrections.before, translate)
            return list(sentences.by_sentences(asked, corrected_first, self._is_stored, profile.is_memory))

        size = None if at_once else profile.batch_size and profile.batch_size * profile.concurrency
        for part in batches(segments, size):
            # A server divides text itself, and does better for seeing all of it.
            if protection and not profile.destination:
                yield from self._corrections.before(by_sentences, part)
            else:
                yield from self._corrections.before(translate, part)

    def _is_stored(self, source: str) -> bool:
        """Whether the system has learnt a translation of this long source."""
        with self._lock:
            if self._long_sources[0] is not self._origin:
                pairs = self.training.train
                long = (pair.source for pair in pairs if len(pair.source) > sentences.LONG_CHARACTERS // 2)
                self._long_sources = self._origin, frozenset(map(sentences.wording, long))
            return sentences.wording(source) in self._long_sources[1]

    @collecting_rarely()
    def learn(
        self, edited: Edited | Iterable[Edited], *, encoding: str | None = None, columns: Sequence[str] = ()
    ) -> int:
        """Take in reviewed translations, from files or as pairs, and say how many. The last for a source wins."""
        listed = [edited] if isinstance(edited, str | Path | Pair) else edited
        if not (pairs := read_reviewed(listed, self.languages, encoding, columns)):
            return 0
        slow = [name for name, (_, profile) in self._plan.items() if not profile.learns_at_once]
        with self._lock:
            origin = replace(self._origin, corrections=latest([*self._origin.corrections, *pairs]))
            if slow:
                if (training := origin.training()) is None:
                    raise HarnessError(f"{slow[0]} was saved without its pairs; train and save it again")
                log.log(NOTICE, f"{slow[0]} cannot learn at once, so it is trained again.")
                tables = {name: own for name, own in origin.tables.items() if name not in slow}
                self._origin, self._training = replace(origin, tables=tables), training
                with public_errors():
                    self._restart()
            else:
                with self._ready():
                    self._origin = origin
                    self._teach()
        return len(pairs)

    def save(self, path: str | Path) -> None:
        """Write what was learnt, and what it was learnt from, as plain data for `Translator.load`."""
        tables = {}
        with self._ready():
            for name, system in self._systems.items():
                learnt = self._origin.tables.get(name)
                if not is_on_disk(learnt):
                    learnt = None if system.profile.is_external else system.save()
                if learnt is None:
                    raise HarnessError(
                        f"{name} cannot be saved: it is an outside engine, or has no save method"
                    )
                tables[name] = learnt
            write_model(Path(path), replace(self._origin, tables=tables))

    def end_dry_run(self) -> None:
        """In a dry run, whose translations are mere stand-ins, stop before any is used."""
        if self._hosting.spending and self._hosting.spending.is_dry_run:
            self._hosting.spending.settle()

    def _open_pool(self) -> None:
        self._workers.close()
        start = partial(Process, hash_seed=self._hosting.hash_seed)
        self._pool = self._workers.enter_context(closing(Pool(start, available_cores())))
        self._pool.warm(1, "harness.execution.tasks:warm_up")

    @contextmanager
    def _starting(self) -> Iterator[None]:
        """The block settles what is to be trained or loaded."""
        try:
            with public_errors():
                yield
                if self._glossary and not any(profile.takes_glossary for _, profile in self._plan.values()):
                    log.warning(f"{self.name} takes no glossary, so {self._glossary.name} is not used")
                self._start()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _ready(self) -> Iterator[None]:
        with self._lock, public_errors():
            if not self.close.alive or not all(
                each.is_ready and not each.is_lost for each in self._systems.values()
            ):
                self._restart()
            with self._pool.cores.held():
                yield

    def _restart(self) -> None:
        if not self.close.alive:
            raise HarnessError("this translator has been closed")
        self._open_pool()
        self._start()

    def _teach(self) -> None:
        self._corrections = Corrections(self._origin.corrections, self._origin.training)
        for system in self._systems.values():
            system.learn(self._origin.corrections)

    def _examine(self, name: str, setup: Setup, specs: Mapping[str, Spec], session: Session) -> None:
        self.name = name
        self._plan: dict[str, tuple[Spec, tasks.Profile]] = {}
        with Lease(session) as lease:
            _plan(self._plan, [name], lease, setup, specs)

    def _start(self) -> None:
        """Load the systems that have tables, and train the others."""
        header, saved, training = self._origin.header, self._origin.tables, self._training
        if not all(profile.learns_at_once or name in saved for name, (_, profile) in self._plan.items()):
            training = corrected(training, self._origin.corrections)
        session = Session(self._pool, training, header.seed, self._hosting.timeout)
        session.checkpoints, session.glossary = self._hosting.checkpoints, self._glossary
        session.spending = self._hosting.spending
        # A worker refers to these, so they must not refer to the translator, or it would never be dropped.
        systems = self._systems = dict[str, HostedSystem]()
        ask = partial(_ask, systems, training.languages.target if self._hosting.protects else None)
        for name, (spec, profile) in self._plan.items():
            # The plan has each system after all that it uses.
            used = [earlier.spec for earlier in systems.values()]
            systems[name] = HostedSystem(session, spec, profile, used, ask, self._hosting.progress)
        tuned = []
        with self._pool.cores.held():
            if header.dev_in_train:
                tuned = _tune(session, systems, saved) if training.dev else []
                session.offer(replace(training, dev=()))
            for name, system in systems.items():
                _make_ready(session, system, saved.get(name), "retrain" if name in tuned else "train")
                self._hosting.progress(name, "", 0, 0)
            self._teach()
        session.shared.clear()


class SystemView:
    """What a program can ask of a translator's system. It keeps the translator, and so the worker, alive."""

    def __init__(self, translator: Translator) -> None:
        self._translator = translator
        self.profile = translator._plan[translator.name][1]

    @property
    def notes(self) -> list[str]:
        return list(self._translator._systems[self._translator.name].notes)

    def facts(self) -> dict[str, float]:
        return dict(self._invoke("facts"))

    def save(self) -> Tables | None:
        tables: Tables | None = self._invoke("save")
        return tables

    def _invoke(self, method: str) -> Any:
        with self._translator._ready():
            return self._translator._systems[self._translator.name].invoke(method)


@contextmanager
def public_errors() -> Iterator[None]:
    try:
        yield
    except TaskError as error:
        raise error.public() from None


def _plan(
    plan: dict[str, tuple[Spec, tasks.Profile]],
    chain: list[str],
    lease: Lease,
    setup: Setup,
    specs: Mapping[str, Spec],
) -> None:
    """Add the last system in `chain`, after those that it uses."""
    refuse_circle(chain)
    if (name := chain[-1]) in plan:
        return
    spec = specs.get(name) or setup.spec("system", name)
    profile, obstacle = lease.call(tasks.describe, spec)
    if obstacle:
        raise obstacle
    if profile.leaves_machine and chain[1:] and not setup.mentions(name):
        raise HarnessError(
            f"{chain[-2]} uses {name}, which sends text to {profile.destination}; "
            f"to allow that, name {name} with --set"
        )
    for used in profile.uses:
        _plan(plan, [*chain, used], lease, setup, specs)
    plan[name] = spec, profile


def _tune(session: Session, systems: Mapping[str, HostedSystem], saved: Mapping[str, Tables]) -> list[str]:
    """Train the systems that tune, and those that they use, without the pairs of dev."""
    tuned = [name for name, system in systems.items() if system.profile.tunes and name not in saved]
    if tuned:
        needed = list(systems)[: list(systems).index(tuned[-1]) + 1]
        session.offer(_without_dev(session.training))
        for name in needed:
            _make_ready(session, systems[name], saved.get(name), "train")
        for name in set(needed) - set(tuned):
            systems[name].close(reusable=True)
    return tuned


def _without_dev(training: Training) -> Training:
    """Train less one copy of each pair in dev, so that a repeat stays as it would after a split."""
    left, train = Counter(training.dev), []
    for pair in reversed(training.train):
        if left[pair]:
            left[pair] -= 1
        else:
            train.append(pair)
    return replace(training, train=train[::-1] or training.train)


def _make_ready(session: Session, system: HostedSystem, tables: Tables | None, method: str) -> None:
    with system.turn():
        if tables is None:
            require_training(system.spec.name, system.profile.needs_train, len(session.training.train))
            system.train(method)
        else:
            system.load(tables)


def _ask(
    systems: Mapping[str, HostedSystem],
    language: str | None,
    name: str,
    segments: Sequence[Segment],
    with_core: WithCore,
) -> list[Translation]:
    """With the target `language`, the answers are protected. A memory's match is for the asker to adapt."""
    system = systems[name]
    protection = Protection(system.profile, language) if language and not system.profile.is_memory else None
    system.announce(protection.first_sent(segments) if protection else segments)
    with with_core():
        return _translate(system, segments, protection)


def _translate(
    system: HostedSystem, segments: Sequence[Segment], protection: Protection | None
) -> list[Translation]:
    if system.profile.has_outputs:
        raise TaskError(f"{system.spec.name} {ONLY_TEST_SET}", skipped=True)
    with system.turn():
        return protection.translate(segments, system.translate) if protection else system.translate(segments)

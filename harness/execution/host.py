"""The host inside a worker: what it keeps between tasks, and what a system can ask of it."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter
from typing import Any

lazy import torch

from harness.digests import KnownFile
from harness.errors import HarnessError
from harness.execution.messages import (
    Conditions,
    GetCheckpoint,
    GetShared,
    GetTraining,
    GetTranslations,
    Learnt,
    PutCheckpoint,
    PutProgress,
    PutShared,
    Request,
    TaskError,
    WorkReport,
)
from harness.plugins.interfaces import Learner
from harness.plugins.loading import Spec
from harness.records import Segment, Tables, Training, Translation

DEVICE_VARIABLE = "HARNESS_DEVICE"
PROGRESS_SECONDS = 0.05
"""Progress is passed on no more often than this, so that a system may report every step."""


class WorkerState:
    """The first argument of every task."""

    conditions: Conditions

    def __init__(self, send: Callable[[Request], Any]) -> None:
        self.plugins: dict[str, Any] = {}
        """One system, or some metrics, by name."""
        self.specs: list[Spec] = []
        """Of those, and of any that failed to be made."""
        self.learnt: dict[str, Learnt] = {}
        self._send = send
        self._training: Training | None = None
        self._learning: dict[str, threading.RLock] = {}

    def perform(self, conditions: Conditions, task: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        if conditions != getattr(self, "conditions", None):
            self.conditions, self._training, self.learnt = conditions, None, {}
        return task(self, *arguments)

    def ask(self, request: Request) -> Any:
        """Blocks until there is a reply."""
        reply = self._send(request)
        if isinstance(reply, Exception):
            # A bug keeps the traceback of the place where it arose.
            raise reply.public() if isinstance(reply, TaskError) and not reply.traceback else reply
        return reply

    def training(self) -> Training:
        self._training = self._training or self.ask(GetTraining())
        return self._training

    def plugin(self, spec: Spec) -> Any:
        """Made on first use."""
        if spec.name not in self.plugins:
            self.specs.append(spec)
            if spec.category == "metric":
                metric = spec.build(self.conditions.languages, self._locate)
                if metric.uses_training:
                    metric.learn(self.training())
                self.plugins[spec.name] = metric
            else:
                host = SystemHost(self)
                system = spec.build(host, self._locate)
                host.may_ask, self.plugins[spec.name] = tuple(system.uses()), system
        return self.plugins[spec.name]

    def clear(self) -> None:
        """Keeps only the training data, which the next plugin is likely to want too."""
        self.plugins, self.specs, self.learnt = {}, [], {}

    def shared(self, name: str, learner: Learner) -> Learnt:
        """What the learner makes of the training data: learnt here, unless another worker was first."""
        with self._learning.setdefault(name, threading.RLock()):
            if name not in self.learnt:
                self.learnt[name] = self.ask(GetShared(name)) or self._learn(name, learner)
            return self.learnt[name]

    def _learn(self, name: str, learner: Learner) -> Learnt:
        try:
            training, host = self.training(), SystemHost(self, is_learner=True)
            learnt = learner(training, host), host.report(0.0)
            self.ask(PutShared(name, learnt))
        except BaseException as error:
            # Raises it as the others who ask will get it, so that it makes no difference who was first.
            self.ask(PutShared(name, TaskError.of(error, self.specs)))
            raise
        return learnt

    def _locate(self, file: KnownFile) -> Path:
        """The file itself or, on a machine that lacks it, a copy."""
        if file.is_here():
            return Path(file.path)
        # The worker's temporary folder goes when the worker does.
        copy = Path(tempfile.gettempdir(), file.digest, Path(file.path).name)
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(self.ask(file))
        return copy


class SystemHost:
    """Implements `Host` for one system or shared learner, and keeps account of what it asked and noted."""

    def __init__(self, state: WorkerState, is_learner: bool = False) -> None:
        self.languages = state.conditions.languages
        self.seed = state.conditions.seed
        self.threads = state.conditions.threads
        self.timeout = state.conditions.timeout
        self.may_ask: Sequence[str] = ()
        self._state, self._is_learner = state, is_learner
        self._notes: dict[str, None] = {}
        self._shared: dict[str, float] = {}
        self._origin, self._reported = perf_counter(), 0.0

    @property
    def device(self) -> str:
        if chosen := os.environ.get(DEVICE_VARIABLE):
            return chosen
        return "cuda" if find_spec("torch") and torch.cuda.is_available() else "cpu"

    def shared(self, learner: Learner) -> Tables:
        if "<" in learner.__qualname__:
            raise HarnessError(f"host.shared needs a module-level function, not {learner.__qualname__}")
        name = f"{learner.__module__}:{learner.__qualname__}"
        with self._off_the_clock():
            tables, report = self._state.shared(name, learner)
        self._shared |= report.shared | {name: report.seconds}
        self._notes |= dict.fromkeys(report.notes)
        return tables

    def translate(self, system: str, segments: Sequence[Segment]) -> Sequence[Translation]:
        if system not in self.may_ask:
            raise HarnessError(
                f"it asked for '{system}', which its uses() method does not name; add it there"
            )
        with self._off_the_clock():
            return self._state.ask(GetTranslations(system, tuple(segments))) if segments else ()

    def note(self, text: str) -> None:
        self._notes[str(text)] = None

    def progress(self, done: int, total: int) -> None:
        if done == total or perf_counter() - self._reported >= PROGRESS_SECONDS:
            self._reported = perf_counter()
            self._state.ask(PutProgress(int(done), int(total)))

    def checkpoint(self, tables: Tables) -> None:
        self._ask_as_system(PutCheckpoint(dict(tables)))

    def last_checkpoint(self) -> Tables | None:
        tables: Tables | None = self._ask_as_system(GetCheckpoint())
        return tables

    def clock(self) -> float:
        """Seconds since the host was made, less those that went on others' work."""
        return perf_counter() - self._origin

    def report(self, since: float) -> WorkReport:
        return WorkReport(max(0.0, self.clock() - since), tuple(self._notes), dict(self._shared))

    @contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        finally:
            self._origin += perf_counter() - start

    def _ask_as_system(self, request: Request) -> Any:
        if self._is_learner:
            raise HarnessError("a shared learner has no checkpoints; keep them in the system's train method")
        return self._state.ask(request)

"""What crosses a worker's pipe. A worker shares nothing with the run, and asks for all that it needs.

The test references are not among the things that a system can ask for.
"""

import os
import pickle
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any
lazy import traceback

from harness.digests import KnownFile
from harness.errors import HarnessError, NotApplicableError, PluginError, PluginLostError, explain
from harness.records import Languages, Pair, Segment, Tables, Training
lazy from harness.plugins.loading import Spec
lazy from harness.plugins.secrets import hide_command


@dataclass(frozen=True)
class Conditions:
    """What is the same for every task of a run."""

    languages: Languages
    seed: int
    threads: int
    timeout: float
    training_id: bytes = field(default_factory=lambda: os.urandom(8))
    """A worker keeps the training data until this changes."""


@dataclass(frozen=True)
class WorkReport:
    """What a system or a learner reports of its work, apart from the result."""

    seconds: float = 0.0
    """Its own, without any that went on its requests."""
    notes: tuple[str, ...] = ()
    shared: dict[str, float] = field(default_factory=dict)
    """The seconds of each learner that it relied on, directly or not."""
    facts: dict[str, float] = field(default_factory=dict)


class TaskError(Exception):
    """A task did not succeed, and why."""

    def __init__(self, reason: str, skipped: bool = False, traceback: str | None = None) -> None:
        super().__init__(reason, skipped, traceback)
        self.reason = reason
        self.skipped = skipped
        self.traceback = traceback

    @staticmethod
    def of(error: BaseException, specs: Iterable[Spec] = ()) -> TaskError:
        """It is going to be stored, so it must not repeat the command of any plugin that was at work."""
        if isinstance(error, TaskError):
            return error
        reason = explain(error)
        trace = "" if isinstance(error, HarnessError) else "".join(traceback.format_exception(error))
        for command in [spec.command for spec in specs if spec.command]:
            reason, trace = hide_command(reason, command), hide_command(trace, command)
        return TaskError(reason, isinstance(error, NotApplicableError), trace or None)

    def public(self) -> HarnessError:
        """As a plugin or a program is to see it."""
        if isinstance(self, WorkerLostError):
            return PluginLostError(self.reason)
        if self.traceback:
            error = PluginError(self.reason)
            error.add_note(self.traceback)
            return error
        return (NotApplicableError if self.skipped else HarnessError)(self.reason)


class WorkerLostError(TaskError):
    """The process ended during a task, or was ended for its silence."""


class MachineLostError(WorkerLostError):
    """The cluster lost the process's machine. That is not the plugin's fault, so the work may start again."""


type Learnt = tuple[Tables, WorkReport]


class GetTraining:
    """Answered with the run's `Training`."""


@dataclass(frozen=True)
class GetShared:
    """Answered with `Learnt`; or with None for the first to ask, who does the work and sends `PutShared`."""

    learner: str
    """As `module:function`."""


@dataclass(frozen=True)
class PutShared:
    learner: str
    result: Learnt | TaskError


@dataclass(frozen=True)
class GetTranslations:
    """Answered with one `Translation` per segment."""

    system: str
    segments: tuple[Segment, ...]


class GetCheckpoint:
    """Answered with the tables of the system's last `PutCheckpoint`, or None."""


@dataclass(frozen=True)
class PutCheckpoint:
    tables: Tables


@dataclass(frozen=True)
class PutProgress:
    done: int
    total: int


type SystemRequest = GetTranslations | GetCheckpoint | PutCheckpoint | PutProgress
type Request = SystemRequest | GetTraining | GetShared | PutShared | KnownFile
"""A `KnownFile` is answered with its bytes. A reply that is an exception is raised in the plugin that asked."""


class PackedTraining:
    """Unpickles as the Training. Pickled once, as tuples, it is several times quicker to send than dataclasses."""

    def __init__(self, training: Training) -> None:
        self._training = training

    @cached_property
    def _rows(self) -> bytes:
        row = attrgetter(*Pair.__slots__)
        parts = [list(map(row, pairs)) for pairs in (self._training.train, self._training.dev)]
        return pickle.dumps(parts, pickle.HIGHEST_PROTOCOL)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self._training.languages, self._rows)


def _unpack(languages: Languages, parts: bytes) -> Training:
    train, dev = (tuple([Pair(*row) for row in rows]) for rows in pickle.loads(parts))
    return Training(languages, train, dev)

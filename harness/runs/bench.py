"""The worker's side of a run: the system that it holds, and the tasks that it can be given.

A task that lacks something is abandoned; the run supplies what it lacked and gives the task again. So a worker
never waits, needs no way to call back, and can be on any machine.
"""

import gc
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, Self

from harness.digests import KnownFile
from harness.errors import HarnessError, NotApplicableError, explain
from harness.plugins.origins import load_offers
from harness.plugins.spec import Spec
from harness.plugins.system import System
from harness.records import Segment, Tables, Translation
from harness.runs import hosting
from harness.runs.needs import Learnt, Need, Receipt, SharedWork, TrainingData
from harness.runs.profile import Profile


class Lacking(BaseException):
    """Not an Exception, so that it passes through a plugin's own handlers."""

    def __init__(self, need: Need) -> None:
        super().__init__(need)
        self.need = need


class WorkError(Exception):
    """A task did not succeed, and why."""

    def __init__(self, reason: str, skipped: bool = False, traceback: str | None = None) -> None:
        super().__init__(reason, skipped, traceback)
        self.reason = reason
        self.skipped = skipped
        self.traceback = traceback

    @classmethod
    def of(cls, error: BaseException) -> Self:
        is_bug = not isinstance(error, HarnessError)
        trace = "".join(traceback.format_exception(error)) if is_bug else None
        return cls(explain(error), isinstance(error, NotApplicableError), trace)


class Bench:
    def __init__(self, run: str, conditions: hosting.Conditions) -> None:
        self.run = run
        self.conditions = conditions
        self.supplies: dict[Need, Any] = {}
        self.held: dict[str, Any] = {}
        """The plugins that are ready for work, by name."""

    def supply(self, need: Need) -> Any:
        if need not in self.supplies:
            raise Lacking(need)
        if isinstance(self.supplies[need], HarnessError):
            raise self.supplies[need]
        return self.supplies[need]

    def locate(self, file: KnownFile) -> Path:
        return hosting.locate(file, self.supply)


_bench: Bench | None = None


def perform(
    run: str,
    conditions: hosting.Conditions,
    supplies: dict[Need, Any],
    task: Callable[..., Any],
    arguments: tuple[Any, ...],
) -> Any:
    """The task's result, or the Lacking or WorkError that stopped it."""
    global _bench
    if _bench is None or _bench.run != run:
        _bench = Bench(run, conditions)
    _bench.conditions = conditions
    _bench.supplies.update(supplies)
    try:
        return task(_bench, *arguments)
    except Lacking as lacking:
        return lacking
    except BaseException as error:
        return WorkError.of(error)


def clear(bench: Bench) -> None:
    """Make room for the next borrower, who is likely to want the training data too."""
    bench.supplies = {need: value for need, value in bench.supplies.items() if need == TrainingData()}
    bench.held.clear()
    gc.collect(0)


def describe(bench: Bench, spec: Spec) -> tuple[Profile, WorkError | None]:
    """The system's profile, and what keeps it from running here, if anything."""
    system, _ = hosting.build_system(spec, bench.conditions, bench.supply)
    try:
        system.check()
    except HarnessError as error:
        return Profile.of(system), WorkError.of(error)
    return Profile.of(system), None


def learn(bench: Bench, spec: Spec, need: SharedWork) -> Learnt:
    load_offers(spec.origin, bench.locate)
    learnt = bench.supplies[need] = hosting.learn(need, bench.conditions, bench.supply)
    return learnt


def train(bench: Bench, spec: Spec) -> tuple[Receipt, dict[str, float]]:
    system, host = hosting.build_system(spec, bench.conditions, bench.supply)
    # Sending a large corpus to a system that would not look at it takes seconds.
    training = bench.supply(TrainingData()) if type(system).train is not System.train else None
    start = perf_counter()
    if training:
        system.train(training)
    receipt = host.receipt(perf_counter() - start)
    bench.held[spec.name] = system
    # The system has kept what it needs of these, and the rest is large.
    bench.supplies = {
        need: value for need, value in bench.supplies.items() if not isinstance(need, SharedWork)
    }
    return receipt, {str(name): float(value) for name, value in system.facts().items()}


def translate(bench: Bench, spec: Spec, segments: Sequence[Segment]) -> tuple[list[Translation], Receipt]:
    system = _trained(bench, spec)
    start = perf_counter()
    translations = hosting.translate_batch(system, segments)
    return translations, system.host.receipt(perf_counter() - start)


def save(bench: Bench, spec: Spec) -> Tables | None:
    tables: Tables | None = _trained(bench, spec).save()
    return tables


def load(bench: Bench, spec: Spec, tables: Tables) -> None:
    system, _ = hosting.build_system(spec, bench.conditions, bench.supply)
    system.load(tables)
    bench.held[spec.name] = system


def _trained(bench: Bench, spec: Spec) -> Any:
    # On a cluster, a task may find itself in a new process because the last one's machine has gone.
    if spec.name not in bench.held:
        train(bench, spec)
    return bench.held[spec.name]

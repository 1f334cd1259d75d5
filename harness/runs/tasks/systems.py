"""The tasks with which a worker examines, trains and uses a system."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any

from harness.errors import HarnessError
from harness.hosting.host import build_system, learn_shared, translate_batch
from harness.hosting.needs import Learnt, Receipt, SharedWork, TrainingData
from harness.hosting.profile import Profile
from harness.plugins.origins import load_offers
from harness.plugins.spec import Spec
from harness.plugins.system import System
from harness.records import Segment, Tables, Translation
from harness.runs.tasks.state import WorkError, WorkerState


def describe(state: WorkerState, spec: Spec) -> tuple[Profile, WorkError | None]:
    """The system's profile, and what keeps it from running here, if anything."""
    system, _ = build_system(spec, state.conditions, state.supply)
    try:
        system.check()
    except HarnessError as error:
        return Profile.of(system), WorkError.of(error, [spec])
    return Profile.of(system), None


def learn(state: WorkerState, spec: Spec, need: SharedWork) -> Learnt:
    load_offers(spec.origin, state.locate)
    learnt = state.supplies[need] = learn_shared(need, state.conditions, state.supply)
    return learnt


def train(state: WorkerState, spec: Spec) -> tuple[Receipt, dict[str, float]]:
    system, host = build_system(spec, state.conditions, state.supply)
    # Sending a large corpus to a system that would not look at it takes seconds.
    training = state.supply(TrainingData()) if type(system).train is not System.train else None
    start = perf_counter()
    if training:
        system.train(training)
    receipt = host.receipt(perf_counter() - start)
    state.held[spec.name] = system
    # The system has kept what it needs of these, and the rest is large.
    state.supplies = {
        need: value for need, value in state.supplies.items() if not isinstance(need, SharedWork)
    }
    return receipt, {str(name): float(value) for name, value in system.facts().items()}


def translate(
    state: WorkerState, spec: Spec, segments: Sequence[Segment]
) -> tuple[list[Translation], Receipt]:
    system = _trained(state, spec)
    start = perf_counter()
    translations = translate_batch(system, segments)
    return translations, system.host.receipt(perf_counter() - start)


def save(state: WorkerState, spec: Spec) -> Tables | None:
    tables: Tables | None = _trained(state, spec).save()
    return tables


def load(state: WorkerState, spec: Spec, tables: Tables) -> None:
    system, _ = build_system(spec, state.conditions, state.supply)
    system.load(tables)
    state.held[spec.name] = system


def _trained(state: WorkerState, spec: Spec) -> Any:
    # On a cluster, a task may find itself in a new process because the last one's machine has gone.
    if spec.name not in state.held:
        train(state, spec)
    return state.held[spec.name]

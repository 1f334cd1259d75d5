"""What a worker can be told to do with a system, and the checks on what it gives back."""

import gc
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Self

from harness.errors import HarnessError
from harness.execution.host import WorkerState
from harness.execution.messages import TaskError, WorkReport
from harness.plugins.interfaces import Outputs, System
from harness.plugins.loading import Spec, load_offers
from harness.records import Alternative, Example, Pair, Segment, Tables, Translation
lazy from harness.corpus.matching import Overlap, match_test_set
lazy from harness.plugins.discovery import installed_origins, is_ours


def warm_up() -> None:
    """What a new worker does while its owner is still reading the inputs."""
    import_module("numpy")


def warm_up_for_run() -> None:
    for module in ("regex", "harness.corpus.fuzzy"):
        import_module(module)
    # Another's plugin may hang or crash, and that must be put down to it.
    for origin in filter(is_ours, installed_origins()):
        load_offers(origin)


def invoke(state: WorkerState, spec: Spec, method: str, *arguments: Any) -> Any:
    return getattr(state.plugin(spec), method)(*arguments)


def match_against_train(state: WorkerState, sources: Sequence[str]) -> list[Overlap]:
    return match_test_set(state.training().train, sources)


def clear(state: WorkerState) -> None:
    state.clear()
    gc.collect(0)


@dataclass(frozen=True)
class Profile:
    """What the host needs to know of a system before it starts."""

    needs_train: bool
    is_memory: bool
    family: str | None
    modernises: str | None
    is_external: bool
    handles_codes: bool
    keeps_time: bool
    batch_size: int | None
    concurrency: int
    uses: tuple[str, ...]
    destination: str | None
    also_sends: str | None
    counts_characters: bool
    depends_on: frozenset[str]
    leaves_machine: bool
    downloads: bool
    has_outputs: bool
    takes_glossary: bool
    learns_at_once: bool
    """False if corrections can reach it only by training it again. An outside engine is never trained for them."""
    cleans_up: bool
    tunes: bool
    """Whether `train` uses dev, and `retrain` can then learn from other pairs and keep what was tuned."""

    @classmethod
    def of(cls, system: System) -> Self:
        return cls(
            needs_train=system.needs_train,
            is_memory=system.is_memory,
            family=system.family,
            modernises=system.modernises,
            is_external=system.is_external,
            handles_codes=system.handles_codes,
            keeps_time=system.keeps_time,
            batch_size=system.batch_size,
            concurrency=max(1, system.concurrency),
            uses=tuple(dict.fromkeys(system.uses())),
            destination=system.destination() or ("another machine" if system.leaves_machine() else None),
            also_sends=system.also_sends(),
            counts_characters=type(system).characters_sent is not System.characters_sent,
            depends_on=frozenset(system.depends_on()),
            leaves_machine=system.leaves_machine(),
            downloads=system.downloads(),
            has_outputs=isinstance(system, Outputs),
            takes_glossary=type(system).use_glossary is not System.use_glossary,
            learns_at_once=type(system).learn is not System.learn
            or type(system).train is System.train
            or system.is_external,
            cleans_up=type(system).close is not System.close,
            tunes=hasattr(system, "retrain") and bool(getattr(system, "tunes", False)),
        )

    @property
    def mostly_waits(self) -> bool:
        """For a server, so that it needs no core."""
        return self.concurrency > 1 or self.leaves_machine

    @property
    def only_when_named(self) -> str | None:
        """Why the system must be named on the command line, if it must."""
        if self.leaves_machine:
            return f"sends text to {self.destination}"
        return "may download a model" if self.downloads else None


def describe(state: WorkerState, spec: Spec) -> tuple[Profile, TaskError | None]:
    """The system's profile, and what keeps it from running here, if anything."""
    state.clear()
    system = state.plugin(spec)
    try:
        system.check()
    except HarnessError as error:
        return Profile.of(system), TaskError.of(error, [spec])
    return Profile.of(system), None


def train(state: WorkerState, spec: Spec, method: str, terms: Sequence[Pair]) -> WorkReport:
    system = state.plugin(spec)
    # Sending a large corpus to a system that would not look at it takes seconds.
    training = state.training() if getattr(type(system), method) is not System.train else None
    start = system.host.clock()
    if training:
        getattr(system, method)(training)
    if terms:
        system.use_glossary(terms)
    report: WorkReport = system.host.report(start)
    # The system has kept what it needs of these, and the rest is large.
    state.learnt.clear()
    return replace(report, facts={str(name): float(value) for name, value in system.facts().items()})


def load(state: WorkerState, spec: Spec, tables: Tables, terms: Sequence[Pair]) -> WorkReport:
    system = state.plugin(spec)
    system.load(tables)
    if terms:
        system.use_glossary(terms)
    report: WorkReport = system.host.report(0.0)
    return report


def translate(
    state: WorkerState, spec: Spec, segments: Sequence[Segment]
) -> tuple[list[Translation], WorkReport]:
    system = state.plugins[spec.name]
    start = system.host.clock()
    results = list(system.translate_batch(segments))
    if len(results) != len(segments):
        raise HarnessError(f"it returned {len(results)} translations for {len(segments)} segments")
    return [_plain(result) for result in results], system.host.report(start)


def _plain(result: object) -> Translation:
    """The result in built-in types alone, since it is going to another process and into JSON."""
    if isinstance(result, str):
        result = Translation(result)
    if not isinstance(result, Translation) or not isinstance(result.text, str):
        found = result.text if isinstance(result, Translation) else result
        raise HarnessError(f"it returned {type(found).__name__} where a str or a Translation belongs")
    return replace(
        result,
        text=result.text.encode(errors="replace").decode(),
        confidence=_share("confidence", result.confidence),
        coverage=_share("coverage", result.coverage),
        alternatives=tuple(
            Alternative(str(other.text), _share("probability", other.probability) or 0.0)
            for other in result.alternatives
        ),
        examples=tuple(
            Example(str(used.kind), str(used.source), str(used.target), str(used.note))
            for used in result.examples
        ),
        error=None if result.error is None else str(result.error),
    )


def _share(what: str, value: float | None) -> float | None:
    if value is None or math.isnan(value):
        return None
    if not 0 <= round(value, 6) <= 1:
        raise HarnessError(f"it gave a {what} of {value}, which must be from 0 to 1")
    return min(1.0, max(0.0, float(value)))

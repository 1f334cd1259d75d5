"""The host as a system sees it, and the checks on what the system gives back."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from time import perf_counter

from harness.digests import KnownFile
from harness.errors import HarnessError
from harness.hosting.needs import Learnt, Receipt, SharedWork, Supply, TrainingData, TranslationsBy
from harness.plugins.spec import Spec
from harness.plugins.system import Learner, System
from harness.records import Alternative, Example, Languages, Segment, Tables, Translation


@dataclass(frozen=True)
class Conditions:
    """What is the same for every system in a run."""

    languages: Languages
    seed: int
    threads: int
    timeout: float


class SystemHost:
    """Implements `Host` on top of a supply, and keeps account of what was asked and noted."""

    def __init__(self, conditions: Conditions, supply: Supply) -> None:
        self.languages = conditions.languages
        self.seed = conditions.seed
        self.threads = conditions.threads
        self.timeout = conditions.timeout
        self.may_ask: Sequence[str] = ()
        self._supply = supply
        self._notes: dict[str, None] = {}
        self._shared: dict[str, float] = {}

    def shared(self, learner: Learner) -> Tables:
        if "<" in learner.__qualname__:
            raise HarnessError(f"host.shared needs a module-level function, not {learner.__qualname__}")
        need = SharedWork(f"{learner.__module__}:{learner.__qualname__}")
        learnt: Learnt = self._supply(need)
        self._shared |= learnt.receipt.shared | {need.learner: learnt.receipt.seconds}
        self._notes |= dict.fromkeys(learnt.receipt.notes)
        return learnt.tables

    def translate(self, system: str, segments: Sequence[Segment]) -> Sequence[Translation]:
        if system not in self.may_ask:
            raise HarnessError(
                f"it asked for '{system}', which its uses() method does not name; add it there"
            )
        return self._supply(TranslationsBy(system, tuple(segments))) if segments else ()

    def note(self, text: str) -> None:
        self._notes[str(text)] = None

    def receipt(self, seconds: float) -> Receipt:
        return Receipt(seconds, tuple(self._notes), dict(self._shared))


def learn_shared(need: SharedWork, conditions: Conditions, supply: Supply) -> Learnt:
    host, training = SystemHost(conditions, supply), supply(TrainingData())
    start = perf_counter()
    tables = resolve_name(need.learner)(training, host)
    return Learnt(tables, host.receipt(perf_counter() - start))


def locate(file: KnownFile, supply: Supply) -> Path:
    """The file itself or, on a machine that lacks it, a copy."""
    if file.is_here():
        return Path(file.path)
    content = supply(file)
    # The worker's temporary folder goes when the worker does.
    copy = Path(tempfile.gettempdir(), file.digest, Path(file.path).name)
    copy.parent.mkdir(exist_ok=True)
    copy.write_bytes(content)
    return copy


def build_system(spec: Spec, conditions: Conditions, supply: Supply) -> tuple[System, SystemHost]:
    host = SystemHost(conditions, supply)
    system: System = spec.build(host, lambda file: locate(file, supply))
    host.may_ask = tuple(system.uses())
    return system, host


def translate_batch(system: System, segments: Sequence[Segment]) -> list[Translation]:
    results = list(system.translate_batch(segments))
    if len(results) != len(segments):
        raise HarnessError(f"it returned {len(results)} translations for {len(segments)} segments")
    return [_plain(result) for result in results]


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

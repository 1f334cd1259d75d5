"""The faults of a run's outputs: as its metrics stored them, or found now."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness import defaults
from harness.corpus.matching import same_units
from harness.records import Fault, Hypothesis
from harness.store.run import Faults, Run, read_translations
from harness.text import nfc
lazy from harness.qa import QualityChecker, code_faults


@dataclass(frozen=True)
class FaultCounts:
    """Of one system's outputs. One with several faults of a kind counts once."""

    critical: int
    kinds: Mapping[str, int]

    @classmethod
    def of(cls, faults: Faults) -> FaultCounts:
        kinds = Counter(kind for own in faults.values() for kind in dict.fromkeys(f.kind for f in own))
        return cls(sum(map(is_critical, faults.values())), dict(kinds))


def is_critical(faults: Sequence[Fault]) -> bool:
    return any(fault.severity == "critical" for fault in faults)


def checking_metric(run: Run) -> str | None:
    """The name under which the run has scores from `qa`."""
    entries = run.manifest.metrics.items()
    return next((name for name, e in entries if e.kind == defaults.FAULT_METRIC and e.status == "ok"), None)


def find_faults(run: Run, system: str) -> Faults:
    """In a run without `qa`, its checks are made now, with no training data."""
    faults = dict(run.faults(system) or {})
    if not checking_metric(run):
        checker = QualityChecker(run.manifest.corpus.languages)
        for index, hypothesis in enumerate(_hypotheses(run, system)):
            if found := checker.faults_of(hypothesis):
                faults[index] = (*found, *faults.get(index, ()))
    return faults


def newly_unsound(old: Run, new: Run, before: str, after: str) -> dict[int, list[Fault]]:
    """By segment, the damage to codes that the old output did not have, or all if it is new. It needs no metric."""
    earlier, found = _hypotheses(old, before), {}
    units = ([segment.pair for segment in run.segments] for run in (new, old))
    places = same_units(*units, retranslated=True)
    for index, second in enumerate(_hypotheses(new, after)):
        first = earlier[places[index]] if index in places else None
        if first != second and (faults := code_faults(second)):
            known = {fault.description for fault in (code_faults(first) if first else ())}
            if fresh := [fault for fault in faults if fault.description not in known]:
                found[index] = fresh
    return found


def _hypotheses(run: Run, system: str) -> list[Hypothesis]:
    written = run.written(system)
    return [
        Hypothesis(
            *(nfc(text), segment.references, segment.source, system, index),
            *(segment.document, segment.context, segment.plural_form, segment.source_markup),
            written.get(index),
        )
        for index, (segment, text) in enumerate(
            zip(run.segments, read_translations(run, system).texts, strict=True)
        )
    ]

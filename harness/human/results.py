"""What the judges' ratings say about a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.blocks import Number, Section
from harness.human.findings import criterion_findings, judge_findings
from harness.human.outputs import Outputs
from harness.human.progress import Progress, sheet_progress
from harness.human.sections import report_sections
from harness.human.statistics.summary import CriterionResult, summarise
from harness.human.store import Store
from harness.store.plain import to_plain
from harness.store.run import Run


@dataclass(frozen=True)
class HumanResults:
    outputs: Outputs
    criteria: Sequence[CriterionResult]
    progress: Sequence[Progress]
    stale: int
    """Ratings of outputs that have changed since. They are kept, and count nowhere."""

    @property
    def means(self) -> Mapping[str, Mapping[str, Number]]:
        """By criterion, then system. A rated reference is among the systems."""
        return {result.criterion.name: result.marked_means(self.outputs.systems) for result in self.criteria}

    @property
    def findings(self) -> tuple[str, ...]:
        return (*criterion_findings(self.criteria, self.outputs.systems), *judge_findings(self.criteria))

    def sections(self) -> tuple[Section, ...]:
        return report_sections(self.criteria, self.outputs, self.progress, self.stale)

    def as_dict(self) -> dict[str, Any]:
        criteria = {result.criterion.name: _criterion_dict(result) for result in self.criteria}
        return {"criteria": criteria, "sheets": to_plain(self.progress), "stale": self.stale}


def human_results(run: Run) -> HumanResults | None:
    """None when the run has no ratings."""
    judgements = Store(run).read()
    if not judgements.ratings:
        return None
    outputs = Outputs(run, judgements.study.references)
    criteria, stale = summarise(outputs, judgements)
    return HumanResults(outputs, criteria, sheet_progress(run, judgements), stale)


def _flat(record: object, **numbers: Number | None) -> dict[str, Any]:
    """The record's fields, with each of `numbers` as a plain value beside NAME_low and NAME_high."""
    fields: dict[str, Any] = to_plain(record)
    for name, number in numbers.items():
        prefix = "" if name in ("mean", "delta") else f"{name}_"
        fields |= {
            name: number and number.value,
            f"{prefix}low": number and number.low,
            f"{prefix}high": number and number.high,
        }
    return fields


def _criterion_dict(result: CriterionResult) -> dict[str, Any]:
    criterion, alpha = result.criterion, result.alpha
    return {
        "scale": list(criterion.scale),
        "acceptable_from": criterion.acceptable,
        "lower_is_better": criterion.lower_is_better,
        "ratings": result.ratings,
        **_flat({"alpha_count": alpha.count}, alpha=alpha.ordinal, alpha_interval=alpha.interval),
        "systems": {
            name: _flat(system, mean=system.mean, judged_mean=system.judged_mean)
            | {"counts": {f"{score:.15g}": count for score, count in system.counts.items()}}
            for name, system in result.systems.items()
        },
        "comparisons": [_flat(comparison, delta=comparison.delta) for comparison in result.comparisons],
        "kappa": to_plain(result.kappas),
        "judges": to_plain(result.judges),
        "metrics": {
            name: _flat(
                m,
                tau=m.tau,
                pairwise_accuracy=m.pairwise_accuracy,
                soft_pairwise_accuracy=m.soft_pairwise_accuracy,
            )
            for name, m in result.metrics.items()
        },
        "differences": to_plain(result.differences),
    }

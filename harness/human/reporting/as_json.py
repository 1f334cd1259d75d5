"""The `human` field of the JSON report."""

from collections.abc import Sequence
from typing import Any

from harness.blocks import Number
from harness.human.reporting.progress import Progress
from harness.human.statistics.summary import CriterionResult, Summary
from harness.store.plain import to_plain


def human_dict(summary: Summary, progress: Sequence[Progress]) -> dict[str, Any]:
    criteria = {result.criterion.name: _criterion_dict(result) for result in summary.criteria}
    return {
        "criteria": criteria,
        "sheets": to_plain(progress),
        "stale": summary.stale,
        "warnings": list(summary.warnings),
    }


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
        "resampling": to_plain(result.design),
        **_flat({"alpha_count": alpha.count}, alpha=alpha.ordinal, alpha_interval=alpha.interval),
        "systems": {
            name: _flat(system, mean=system.mean, judged_mean=system.judged_mean)
            | {"counts": {f"{score:.15g}": count for score, count in system.counts}}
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

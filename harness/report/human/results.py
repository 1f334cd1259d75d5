"""What the judges' ratings say about a run: for its scores table, its findings, its sections and its JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harness.analysis.human.summary import CriterionResult, RatingsSummary, load_summary
from harness.blocks import Number, Section
from harness.human.progress import SheetProgress, sheet_progress
from harness.report.human.findings import criterion_findings, judge_findings
from harness.report.human.segments import SegmentRatings
from harness.report.human.tables import report_sections
from harness.store.criteria import MQM_WEIGHTS
from harness.store.plain import to_plain
from harness.store.run import Run

_OVERALL = frozenset({"mqm", "esa", "overall", "quality", "preference", "accuracy", "adequacy"})
"""Criteria that say more of a translation as a whole than others, such as fluency, do."""


@dataclass(frozen=True)
class HumanResults:
    run: Run
    summary: RatingsSummary
    progress: Sequence[SheetProgress]

    @cached_property
    def criteria(self) -> dict[str, CriterionResult]:
        return {result.criterion.name: result for result in self.summary.criteria}

    @cached_property
    def means(self) -> dict[str, dict[str, Number]]:
        """By criterion, then system. A rated reference is among the systems, but is never marked best."""
        return {name: result.marked_means(self.run.ranked_systems) for name, result in self.criteria.items()}

    @cached_property
    def by_weight(self) -> list[CriterionResult]:
        """First the criterion that has most to say on the order of the systems."""
        return sorted(
            self.summary.criteria,
            key=lambda one: (
                one.is_spoilt or not one.comparisons,
                -len(one.means),
                one.criterion.name not in _OVERALL,
            ),
        )

    @property
    def leading(self) -> CriterionResult | None:
        """The criterion that ranks the systems in place of a metric."""
        return next((result for result in self.by_weight if result.standings), None)

    @cached_property
    def ratings(self) -> SegmentRatings:
        return SegmentRatings(self.run)

    def findings(self) -> list[str]:
        results = self.by_weight
        return [*criterion_findings(results, self.run.ranked_systems), *judge_findings(results)]

    def sections(self, *, brief: bool = False) -> tuple[Section, ...]:
        detailed = self.by_weight[:1] if brief else self.summary.criteria
        return report_sections(self.summary, self.run, self.progress, detailed, brief=brief)

    def as_dict(self) -> dict[str, Any]:
        return {
            "criteria": {name: _criterion_dict(result) for name, result in self.criteria.items()},
            "leading": self.leading and self.leading.criterion.name,
            "sheets": to_plain(self.progress),
            "stale": self.summary.stale,
            "warnings": list(self.summary.warnings),
        }


def human_results(run: Run) -> HumanResults | None:
    """None when the run has no ratings."""
    summary = load_summary(run)
    return HumanResults(run, summary, sheet_progress(run)) if summary.criteria or summary.stale else None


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
    standings = {
        name: {"rank": [own.best_rank, own.worst_rank], "cluster": own.cluster}
        for name, own in result.standings.items()
    }
    outcomes = {(own.a, own.b): to_plain(own) for own in result.outcomes}
    spans = result.span_agreement
    return {
        "protocol": criterion.protocol,
        "scale": [criterion.low, None if criterion.protocol == "mqm" else criterion.high],
        **({"weights": dict(MQM_WEIGHTS + criterion.weights)} if criterion.protocol == "mqm" else {}),
        "acceptable_from": criterion.acceptable,
        "lower_is_better": criterion.lower_is_better,
        "ratings": result.ratings,
        "resampling": to_plain(result.design),
        **_flat({"alpha_count": alpha.count}, alpha=alpha.ordinal, alpha_interval=alpha.interval),
        "systems": {
            name: _flat(system, mean=system.mean, judged_mean=system.judged_mean)
            | {"counts": {f"{score:.15g}": count for score, count in system.counts}}
            | standings.get(name, {"rank": None, "cluster": None})
            | to_plain(result.errors.get(name, {}))
            for name, system in result.systems.items()
        },
        "comparisons": [
            _flat(test, delta=test.delta) | outcomes.get((test.a, test.b), {}) for test in result.comparisons
        ],
        "span_agreement": spans
        and _flat(spans, **{key: own for key, own in vars(spans).items() if key != "count"}),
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

"""What the judges' ratings say about a run. Most runs have none, so the rest is imported only on use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from harness.blocks import Number, Section
from harness.store.run import Run


@dataclass(frozen=True)
class HumanResults:
    means: Mapping[str, Mapping[str, Number]]
    """By criterion, then system. A rated reference is among the systems, but is never marked best."""
    lower_is_better: frozenset[str]
    """Names of criteria."""
    digits: Mapping[str, int]
    """By criterion, the decimal places with which every significant difference shows."""
    findings: tuple[str, ...]
    warnings: tuple[str, ...]
    sections: Callable[[], tuple[Section, ...]]
    brief_sections: Callable[[], tuple[Section, ...]]
    as_dict: Callable[[], dict[str, Any]]


def human_results(run: Run) -> HumanResults | None:
    """None when the run has no ratings."""
    if not run.paths.human.exists():
        return None
    from harness.human.reporting.as_json import human_dict
    from harness.human.reporting.findings import criterion_findings, judge_findings
    from harness.human.reporting.progress import sheet_progress
    from harness.human.reporting.sections import report_sections
    from harness.human.statistics.cache import load_summary

    summary, systems = load_summary(run), run.ranked_systems
    if not (results := summary.criteria) and not summary.stale:
        return None
    progress = sheet_progress(run)
    return HumanResults(
        means={result.criterion.name: result.marked_means(systems) for result in results},
        lower_is_better=frozenset(r.criterion.name for r in results if r.criterion.lower_is_better),
        digits={result.criterion.name: result.digits for result in results},
        findings=(*criterion_findings(results, systems), *judge_findings(results)),
        warnings=summary.warnings,
        sections=partial(report_sections, summary, run, progress),
        brief_sections=partial(report_sections, summary, run, progress, brief=True),
        as_dict=partial(human_dict, summary, progress),
    )

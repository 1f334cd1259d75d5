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
    findings: tuple[str, ...]
    sections: Callable[[], tuple[Section, ...]]
    as_dict: Callable[[], dict[str, Any]]


def human_results(run: Run) -> HumanResults | None:
    """None when the run has no ratings."""
    if not run.paths.human.exists():
        return None
    from harness.human.as_json import human_dict
    from harness.human.findings import criterion_findings, judge_findings
    from harness.human.outputs import Outputs
    from harness.human.progress import sheet_progress
    from harness.human.sections import report_sections
    from harness.human.statistics.summary import summarise
    from harness.human.store import Store

    judgements = Store(run).read()
    if not judgements.ratings:
        return None
    outputs = Outputs(run, judgements.study.references)
    results, stale = summarise(outputs, judgements)
    progress = sheet_progress(run, judgements)
    return HumanResults(
        means={result.criterion.name: result.marked_means(outputs.systems) for result in results},
        findings=(*criterion_findings(results, outputs.systems), *judge_findings(results)),
        sections=partial(report_sections, results, outputs, progress, stale),
        as_dict=partial(human_dict, results, progress, stale),
    )

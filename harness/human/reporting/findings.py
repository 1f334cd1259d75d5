"""The judges' verdict in a few sentences."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from harness.human.criteria import scale_text
from harness.human.statistics.summary import CriterionResult
from harness.phrases import counted, listed

TENTATIVE_ALPHA = 0.667
"""Below this, Krippendorff advises against conclusions from single ratings."""
_MOST_CRITERIA = 3
_MOST_JUDGES = 3


def criterion_findings(results: Sequence[CriterionResult], systems: Collection[str]) -> Iterator[str]:
    for result in results[:_MOST_CRITERIA]:
        if sentences := [*_leader(result, systems), *_best_metric(result)]:
            yield " ".join(sentences)
    weak = [
        f"{result.criterion.name} ({alpha.value:.2f})"
        for result in results
        if (alpha := result.alpha.ordinal) and alpha.value < TENTATIVE_ALPHA
    ]
    if weak:
        yield f"The judges' agreement (alpha) is low on {listed(weak)}: trust the means more than any one rating."


def _leader(result: CriterionResult, systems: Collection[str]) -> Iterator[str]:
    means = {name: mean for name, mean in result.marked_means(systems).items() if name in systems}
    if not means:
        return
    leader, *others = means
    criterion = result.criterion
    tests = (test for test in result.comparisons if test.a == leader and test.is_significant)
    beaten = {test.b for test in tests if criterion.sign * test.delta.value > 0}
    level = [name for name in others if name not in beaten]
    unjudged = sum(result.systems[name].unjudged for name in means)
    figures = f"{means[leader].value:.2f} on {scale_text(criterion.scale)}"
    figures += f"; {counted(unjudged, 'output')} unjudged" if unjudged else ""
    if not others:
        yield f"The judges rate only {leader} for {criterion.name} ({figures})."
    else:
        verdict = f"but cannot tell it from {listed(level)}" if level else "significantly ahead of the rest"
        yield f"The judges put {leader} first for {criterion.name} ({figures}), {verdict}."


def _best_metric(result: CriterionResult) -> Iterator[str]:
    if not result.metrics:
        return
    (name, best), *rest = result.metrics.items()
    if (best.tau.low or 0) <= 0:
        yield "No metric is shown to follow them."
    elif rest:
        level = [other for other, agreement in rest if agreement.as_good_as_best]
        tie = f", though no better for certain than {listed(level, 4)}" if level else ""
        yield f"{name} follows them best (tau {best.tau.value:.2f}){tie}."


def judge_findings(results: Sequence[CriterionResult]) -> Iterator[str]:
    concerns: dict[str, list[str]] = defaultdict(list)
    for result in results:
        for name, judge in result.judges.items():
            concerns[name] += judge.concerns
    doubtful = {name: list(dict.fromkeys(found)) for name, found in concerns.items() if found}
    if len(doubtful) > _MOST_JUDGES:
        yield f"The judges {listed(list(doubtful))} stand out or fail controls."
    elif doubtful:
        yield " ".join(f"The judge {name} {listed(found)}." for name, found in doubtful.items())

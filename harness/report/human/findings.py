"""The judges' verdict in a few sentences."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from harness.analysis.human.judges import OPPOSED, REVERSED
from harness.analysis.human.summary import CriterionResult
from harness.analysis.resampling import TIE_DECIMALS
from harness.report.cells import metric_name
from harness.store.criteria import scale_text
from harness.text import counted, listed

TENTATIVE_ALPHA = 0.667
"""Below this, Krippendorff advises against conclusions from single ratings."""
_MOST_CRITERIA = 3
_MOST_JUDGES = 3


def criterion_findings(results: Sequence[CriterionResult], systems: Collection[str]) -> Iterator[str]:
    for result in results[:_MOST_CRITERIA]:
        if not result.is_spoilt and (
            sentences := [*_leader(result, systems), *_main_error(result, systems), *_best_metric(result)]
        ):
            yield " ".join(sentences)
    reversals = {result.criterion.name: _reversal(result) for result in results}
    yield from filter(None, reversals.values())
    weak: list[str] = []
    unproven: list[str] = []
    for result in results:
        name, alpha = result.criterion.name, result.alpha.ordinal
        if alpha and alpha.value < TENTATIVE_ALPHA and not reversals[name]:
            least = alpha.value if alpha.low is None else alpha.low
            (weak if least > 0 else unproven).append(f"{name} ({alpha.value:z.2f})")
    if weak:
        yield f"The judges' agreement (alpha) is low on {listed(weak)}: trust the means more than any one rating."
    if unproven:
        yield (
            f"The judges' agreement (alpha) may be no better than chance on {listed(unproven)}: "
            "check that they understood the scale alike before you rely on the means."
        )


def _reversal(result: CriterionResult) -> str:
    opposed, reversed_ = (
        [name for name, judge in result.judges.items() if concern in judge.concerns]
        for concern in (OPPOSED, REVERSED)
    )
    name = result.criterion.name
    if opposed:
        fault = f"The judges {listed(opposed)} rate {name} in opposite directions: one side has reversed the scale"
    elif reversed_[1:]:
        fault = f"The judges {listed(reversed_)} seem to have reversed the scale of {name}"
    elif reversed_:
        fault = f"The judge {reversed_[0]} {REVERSED} of {name}"
    else:
        return ""
    harm = "Until then the means say nothing" if result.is_spoilt else "Until then they blur the differences"
    return f"{fault}. Correct those ratings and import them again, or use 'harness human remove'. {harm}."


def _leader(result: CriterionResult, systems: Collection[str]) -> Iterator[str]:
    means = {name: mean.value for name, mean in result.means.items() if name in systems}
    if not means:
        return
    leader, *others = means
    criterion, digits, tests = result.criterion, result.digits, result.tests_of(leader)
    unjudged = sum(result.systems[name].unjudged for name in means)
    wording = {"mqm": "a mean penalty of {}", "pairwise": "a strength of {}"}.get(criterion.protocol)
    figures = (wording or f"{{}} on {scale_text(criterion.scale)}").format(f"{means[leader]:z.{digits}f}")
    figures += f"; {counted(unjudged, 'output')} unjudged" if unjudged else ""
    compared, apart = (
        [name for name in others if name in tests],
        [name for name in others if name not in tests],
    )
    leads = {
        name: criterion.sign * tests[name].delta.value for name in compared if tests[name].is_significant
    }
    level = [name for name in compared if leads.get(name, 0) <= 0]
    equal = [name for name in level if round(means[name], digits) == round(means[leader], digits)]
    ahead = [name for name in level if name in leads]
    if not others:
        yield f"The judges rate only {leader} for {criterion.name} ({figures})."
    elif ahead:
        limit = result.design.limit(*(wins.reversed() for name in ahead if (wins := tests[name].by_document)))
        yield (
            f"{leader} has the best mean for {criterion.name} ({figures}), but like for like the judges rate "
            f"{listed(ahead)} significantly better{limit}."
        )
    elif equal:
        rest = [name for name in level if name not in equal]
        close = f", and cannot tell them from {listed(rest)}" if rest else ""
        yield f"The judges rate {listed([leader, *equal])} the same for {criterion.name} ({figures}){close}."
    elif compared:
        limit = result.design.limit(*(tests[name].by_document for name in compared))
        beaten = listed(compared) if apart else "the rest"
        verdict = (
            f"but cannot tell it from {listed(level)}" if level else f"significantly ahead of {beaten}{limit}"
        )
        among = f" of the {len(compared) + 1} that can be compared" if apart else ""
        yield f"The judges put {leader} first{among} for {criterion.name} ({figures}), {verdict}."
    if apart:
        yield (
            f"For {criterion.name}, {leader} cannot be compared with {listed(apart, last='or')}: "
            + (
                "no judge saw them side by side."
                if result.outcomes
                else "no judge rated both on segments that they share."
            )
        )


def _main_error(result: CriterionResult, systems: Collection[str]) -> Iterator[str]:
    leader = next((name for name in result.errors if name in systems), "")
    shares: dict[str, float] = defaultdict(float)
    for error in result.errors[leader].errors if leader else ():
        shares[error.category] += error.penalty or 0
    if (total := sum(shares.values())) and (category := max(shares, key=shares.__getitem__)):
        yield f"{category} makes up {shares[category] / total:.0%} of the penalty of {leader}."


def _best_metric(result: CriterionResult) -> Iterator[str]:
    # Between systems that no judge connects, tau would measure the judges' severity.
    if not result.metrics or (len(result.means) > 1 and not result.comparisons):
        return
    (name, best), *rest = ((metric_name(key), own) for key, own in result.metrics.items())
    tau = f"(tau {best.tau.value:.2f}){result.design.scope}"
    equal = [
        other for other, agreement in rest if round(best.tau.value - agreement.tau.value, TIE_DECIMALS) == 0
    ]
    if (best.tau.low or 0) <= 0:
        yield "No metric is shown to follow the judges."
    elif equal:
        yield f"{listed([name, *equal], 4)} follow the judges equally well {tau}."
    elif rest:
        level = [other for other, agreement in rest if agreement.as_good_as_best]
        tie = f", though no better for certain than {listed(level, 4)}" if level else ""
        yield f"{name} follows the judges best {tau}{tie}."


def judge_findings(results: Sequence[CriterionResult]) -> Iterator[str]:
    concerns: dict[str, list[str]] = defaultdict(list)
    for result in results:
        for name, judge in result.judges.items():
            concerns[name] += (concern for concern in judge.concerns if concern not in (OPPOSED, REVERSED))
    doubtful = {name: list(dict.fromkeys(found)) for name, found in concerns.items() if found}
    if len(doubtful) > _MOST_JUDGES:
        yield f"The judges {listed(list(doubtful))} stand out or fail controls."
    elif doubtful:
        yield " ".join(f"The judge {name} {listed(found)}." for name, found in doubtful.items())

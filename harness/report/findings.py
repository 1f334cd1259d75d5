"""The sentences that open a report. Each claims only what a corrected test supports, or states a count."""

import math
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum

from harness.analysis.analyse import BandReversal
from harness.analysis.faults import checking_metric
from harness.analysis.ranking import Ranking, disagreements
from harness.analysis.resampling import digits_apart
from harness.analysis.sampling import Design
from harness.analysis.significance import can_be_significant
from harness.analysis.typography import TypographyEffect
from harness.blocks import Number
from harness.records import FAULT_KINDS
from harness.report.cells import figure, metric_name
from harness.report.results import FEWEST_SEGMENTS, Results
from harness.report.tables import money
from harness.report.tables.faults import kind_name
from harness.report.tables.handover import best_advice
from harness.text import counted, listed

_FEW_SEGMENTS = 30


class Question(StrEnum):
    WHICH = "Which system"
    SURE = "How sure"
    BREAKS = "What it breaks"
    SAVES = "What it saves"
    JUDGES = "What the judges say"


def findings(results: Results) -> list[str]:
    return [sentence for _, sentence in findings_by_question(results)]


def findings_by_question(results: Results) -> list[tuple[Question, str]]:
    """The weightiest first: the judges, the leader, and then money, which whoever gave rates is after."""
    ranking, design = results.primary, results.analysis.design
    rest: list[tuple[Question, Iterable[str]]] = []
    if not (ranking and ranking.standings):
        leader = "No system was scored; the notes say why."
    elif len(ranking.standings) > 1 and results.is_too_small:
        few = counted(results.run.manifest.corpus.test, "segment")
        leader = f"With only {few}, there is no winner; that takes at least {FEWEST_SEGMENTS}."
        rest = [(Question.BREAKS, _faults(results)), (Question.SURE, filter(None, [design.caution]))]
    else:
        leader = _leader(ranking, results.analysis.primary, design)
        rest = [
            (Question.BREAKS, _faults(results)),
            (Question.SURE, typography_findings(results.analysis.typography, design)),
            (Question.SURE, _sensitivity(results, ranking)),
            (Question.WHICH, _band_reversals(results)),
            (Question.WHICH, _handover(results)),
            (Question.SURE, _disagreement(results)),
        ]
    judged = results.human.findings() if results.human else []
    verdicts = 1 if results.judged else 0
    groups = [
        (Question.WHICH, judged[:verdicts]),
        (Question.JUDGES, judged[verdicts:]),
        (Question.WHICH, [leader]),
        (Question.SAVES, money.findings(results)),
        *rest,
    ]
    return [(question, sentence) for question, sentences in groups for sentence in sentences]


def _span(number: Number, digits: int, sign: int = 1) -> str:
    bounds = sorted(sign * bound for bound in (number.low, number.high) if bound is not None)
    return f"95% interval {' to '.join(figure(bound, digits) for bound in bounds)}"


def _leader(ranking: Ranking, metric: str, design: Design) -> str:
    leader, *others = ranking.standings
    score, digits = ranking.standings[leader].score, ranking.digits
    if not others:
        return (
            f"{leader} scores {figure(score.value, digits)} {metric_name(metric)} ({_span(score, digits)})."
        )
    beaten = [other for other in others if ranking.beats(leader, other)]
    limit = design.limit(*(ranking.between(leader, other).by_document for other in beaten))
    if beaten == others:
        lead = ranking.between(leader, others[0]).delta
        return (
            f"{leader} is significantly better than {'every other system' if others[1:] else others[0]} "
            f"by {metric_name(metric)}{limit}. It scores {figure(score.value, digits)}, which is "
            f"{figure(abs(lead.value), digits)} ahead of {others[0]} ({_span(lead, digits, ranking.sign)})."
        )
    alike = listed([other for other in others if other not in beaten], last="or")
    tie = f"This test set cannot tell {leader} ({figure(score.value, digits)} {metric_name(metric)}) from {alike}."
    return f"{tie} {leader} is significantly better than {listed(beaten)}{limit}." if beaten else tie


def _sensitivity(results: Results, ranking: Ranking) -> Iterator[str]:
    design, size = results.analysis.design, results.run.manifest.corpus.test
    count, noun = design.units_in(size)
    units = counted(count, noun)
    if design.caution:
        yield design.caution
    if not can_be_significant(count, math.comb(len(ranking.standings), 2)):
        yield f"With only {units}, no difference can be significant, and the intervals are rough."
    elif ranking.detectable is not None:
        difference = figure(ranking.detectable, digits_apart([(ranking.detectable, 0)], ranking.least_digits))
        yield (
            f"These {units} reliably detect a difference of about {difference} "
            f"{metric_name(results.analysis.primary)}, or less between systems whose outputs are alike."
        )
    elif size < _FEW_SEGMENTS and not design.is_unreliable:
        yield f"With only {units}, the intervals are rough."


def typography_findings(effects: Sequence[TypographyEffect], design: Design) -> Iterator[str]:
    if not effects:
        return
    first = effects[0]
    digits = digits_apart([(first.lead, first.folded_lead), *((lead, 0) for lead in first.significant_leads)])
    after = figure(abs(first.folded_lead), digits)
    outcome = f"{first.b} leads by {after}" if round(first.folded_lead, digits) < 0 else f"it is {after}"
    verdict = f"significant{design.scope}" if first.folded_significant else "not significant"
    more = f" It also changes {counted(len(effects) - 1, 'other difference')}." if effects[1:] else ""
    yield (
        f"Typography matters here: the lead of {first.a} over {first.b} is {figure(first.lead, digits)} "
        f"{metric_name(first.metric)}, but with apostrophes, quotes and no-break spaces folded on both "
        f"sides {outcome}, which is {verdict}.{more}"
    )


def _band_reversals(results: Results) -> Iterator[str]:
    by_system: dict[str, list[BandReversal]] = {}
    for reversal in results.analysis.upsets:
        by_system.setdefault(reversal.system, []).append(reversal)
    for system, reversals in by_system.items():
        bands = listed([f"{reversal.band}%" for reversal in reversals])
        limit = results.analysis.design.limit(*(reversal.by_document for reversal in reversals))
        yield f"On matches of {bands}, {system} is significantly better than {results.systems[0]}{limit}."


def _handover(results: Results) -> Iterator[str]:
    best, metric, design = best_advice(results), results.analysis.primary, results.analysis.design
    if best is None:
        return
    matches = "exact matches" if best.threshold == 100 else f"matches of {best.threshold}% and above"
    share = f"{figure(best.memory_share, 0)}% of segments"
    rule = f"{best.memory} for {matches} ({share}) and {best.fallback} otherwise"
    if best.memory_share in (0, 100):
        yield f"No hand-over between {best.memory} and {best.fallback} scores above {best.alone} alone{design.scope}."
    elif best.gains:
        digits = max(best.digits, results.digits())
        gain = f"{figure(best.gain.value, digits)} {metric_name(metric)} on {best.alone} alone"
        span = _span(best.gain, digits)
        yield f"Use {rule}: that gains {gain} (cross-validated; {span}){design.limit(best.by_document)}."
    else:
        yield f"The best hand-over, {rule}, shows no significant gain on {best.alone} alone{design.scope}."


def _disagreement(results: Results) -> Iterator[str]:
    rankings, design = results.analysis.rankings, results.analysis.design
    # Faults measure something else than likeness to a reference, and have a finding of their own.
    checking = checking_metric(results.run)
    found = disagreements({name: own for name, own in rankings.items() if name != checking}, results.systems)
    if sure := [disagreement for disagreement in found if disagreement.significant]:
        first = sure[0]
        more = f" They also disagree on {counted(len(sure) - 1, 'other pair')}." if len(sure) > 1 else ""
        limit = design.limit(
            *(rankings[metric].between(first.a, first.b).by_document for metric in first.sure_of_a),
            *(rankings[metric].between(first.b, first.a).by_document for metric in first.sure_of_b),
        )
        yield (
            f"The metrics disagree: {first.a} is significantly better than {first.b} by "
            f"{listed([*map(metric_name, first.sure_of_a)])}, but significantly "
            f"worse by {listed([*map(metric_name, first.sure_of_b)])}{limit}.{more}"
        )
    elif found:
        first = found[0]
        more = f", and on {counted(len(found) - 1, 'other pair')}" if len(found) > 1 else ""
        yield (
            f"The metrics disagree on the order of {first.a} and {first.b}{more}, "
            "but never with significant results both ways."
        )


def _faults(results: Results) -> Iterator[str]:
    leader, outputs = (results.judged or results.systems)[0], results.analysis.outputs
    counts, size = outputs[leader].faults, results.run.manifest.corpus.test
    if counts is None:
        return
    if not counts.critical:
        if not results.has_references:
            yield f"No output of {leader} has a critical fault. That does not show that they are right."
        return
    kinds = [kind for kind in counts.kinds if FAULT_KINDS.get(kind) != "minor"]
    kinds.sort(key=lambda kind: -counts.kinds[kind])
    detail = ", ".join(f"{kind_name(kind)} {counts.kinds[kind]:,}" for kind in kinds)
    yield f"{leader} has a critical fault in {counts.critical:,} of {counted(size, 'output')} ({detail})."
    ranking = results.analysis.rankings.get(checking_metric(results.run) or "")
    if (
        not results.is_too_small
        and ranking
        and (
            safer := [
                other for other in ranking.standings if other != leader and ranking.beats(other, leader)
            ]
        )
    ):
        limit = results.analysis.design.limit(
            *(ranking.between(other, leader).by_document for other in safer)
        )
        others = [f"{name} ({own.critical:,})" for name in safer if (own := outputs[name].faults)]
        basis = "the judges" if results.judged else metric_name(results.analysis.primary)
        yield (
            f"Though it leads by {basis}, {leader} has significantly more "
            f"outputs with a critical fault than {listed(others)}{limit}."
        )

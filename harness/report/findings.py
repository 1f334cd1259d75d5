"""The sentences that open a report. Each claims only what a corrected test supports, or states a count."""

from collections.abc import Iterator

from harness.analysis.carryover import PLACEHOLDERS
from harness.analysis.disagreement import disagreements
from harness.analysis.ranking import Ranking, can_be_significant
from harness.blocks import Number
from harness.phrases import counted, listed
from harness.report.cells import figure
from harness.report.results import Results
from harness.report.tables.handover import best_advice

_FEW_SEGMENTS = 30


def findings(results: Results) -> list[str]:
    ranking = results.primary
    sentences = ["No system was scored; the notes say why."]
    if ranking and ranking.standings:
        sentences = [
            _leader(ranking, results.analysis.primary),
            *_sensitivity(results, ranking),
            *_upsets(results),
            *_handover(results),
            *_disagreement(results),
            *_placeholders(results),
        ]
    return [*sentences, *(results.human.findings if results.human else ())]


def _span(number: Number, sign: int = 1) -> str:
    bounds = sorted(sign * bound for bound in (number.low, number.high) if bound is not None)
    return f"95% interval {' to '.join(map(figure, bounds))}"


def _leader(ranking: Ranking, metric: str) -> str:
    leader, *others = ranking.standings
    score = ranking.standings[leader].score
    if not others:
        return f"{leader} scores {figure(score.value)} {metric} ({_span(score)})."
    rivals = [other for other in others if not ranking.beats(leader, other)]
    if not rivals:
        lead = ranking.between(leader, others[0]).delta
        beaten = "every other system" if len(others) > 1 else others[0]
        return (
            f"{leader} is significantly better than {beaten} by {metric}. It scores {figure(score.value)}, "
            f"which is {figure(abs(lead.value))} ahead of {others[0]} ({_span(lead, ranking.sign)})."
        )
    alike = listed(rivals, last="or")
    tie = f"This test set cannot tell {leader} ({figure(score.value)} {metric}) from {alike}."
    beaten = listed([other for other in others if other not in rivals])
    return f"{tie} {leader} is significantly better than {beaten}." if beaten else tie


def _sensitivity(results: Results, ranking: Ranking) -> Iterator[str]:
    size = results.run.manifest.corpus.test
    segments = counted(size, "segment")
    if not can_be_significant(size, len(ranking.standings)):
        yield f"With only {segments}, no difference can be significant, and the intervals are rough."
    elif ranking.detectable is not None:
        yield (
            f"These {segments} reliably detect a difference of about {figure(ranking.detectable)} "
            f"{results.analysis.primary}, or less between systems whose outputs are alike."
        )
    elif size < _FEW_SEGMENTS:
        yield f"With only {segments}, the intervals are rough."


def _upsets(results: Results) -> Iterator[str]:
    bands: dict[str, list[str]] = {}
    for upset in results.analysis.upsets:
        bands.setdefault(upset.system, []).append(f"{upset.band}%")
    for system, labels in bands.items():
        yield f"On matches of {listed(labels)}, {system} is significantly better than {results.systems[0]}."


def _handover(results: Results) -> Iterator[str]:
    best, metric = best_advice(results), results.analysis.primary
    if best is None:
        return
    matches = "exact matches" if best.threshold == 100 else f"matches of {best.threshold}% and above"
    share = f"{figure(best.memory_share, 0)}% of segments"
    rule = f"{best.memory} for {matches} ({share}) and {best.fallback} otherwise"
    if best.memory_share in (0, 100):
        yield f"No hand-over between {best.memory} and {best.fallback} scores above {best.alone} alone."
    elif best.gains:
        gain = f"{figure(best.gain.value)} {metric} on {best.alone} alone"
        yield f"Use {rule}: that gains {gain} (cross-validated; {_span(best.gain)})."
    else:
        yield f"The best hand-over, {rule}, shows no significant gain on {best.alone} alone."


def _disagreement(results: Results) -> Iterator[str]:
    found = disagreements(results.analysis.rankings, results.systems)
    if sure := [disagreement for disagreement in found if disagreement.significant]:
        first = sure[0]
        more = f" They also disagree on {counted(len(sure) - 1, 'other pair')}." if len(sure) > 1 else ""
        yield (
            f"The metrics disagree: {first.a} is significantly better than {first.b} by "
            f"{listed(first.sure_of_a)}, but significantly worse by {listed(first.sure_of_b)}.{more}"
        )
    elif found:
        first = found[0]
        more = f", and on {counted(len(found) - 1, 'other pair')}" if len(found) > 1 else ""
        yield (
            f"The metrics disagree on the order of {first.a} and {first.b}{more}, "
            "but never with significant results both ways."
        )


def _placeholders(results: Results) -> Iterator[str]:
    leader = results.systems[0]
    carried = results.analysis.outputs[leader].carryover[PLACEHOLDERS]
    if harmed := carried.lost + carried.altered:
        segments = counted(carried.expected, "segment")
        yield f"{leader} loses or alters a placeholder in {harmed:,} of the {segments} with one."

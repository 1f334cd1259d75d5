"""The page's first screen: the findings under the questions that they answer, each with a short answer."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from harness.report.cells import figure, metric_name, p_text
from harness.report.findings import Question, findings_by_question
from harness.report.html.markup import section_link, text
from harness.report.results import Results
from harness.text import counted, listed

_MOST_NAMED = 5


class _Race(NamedTuple):
    basis: str
    contenders: Sequence[str]
    """The leader, and those that it is not shown to beat."""
    p: float | None
    """Of the leader against its closest rival, where it beats them all. None if it has no rival."""
    scope: str


def summary_html(results: Results, sections: Container[str]) -> str:
    """`sections` are the titles of those that the page has."""
    race, sentences = _race(results), {question: list[str]() for question in Question}
    for question, sentence in findings_by_question(results):
        sentences[question].append(sentence)
    answers = {
        Question.WHICH: (_winner(results, race), "Scores"),
        Question.SURE: (_certainty(race), "How sure"),
        Question.BREAKS: (_breakage(results), "Faults"),
        Question.SAVES: (_saving(results), "Words and money"),
        Question.JUDGES: (_judges(results), "Human judgement"),
    }
    among = f", of the {len(results.judged)} that they rated" * (
        0 < len(results.judged) < len(results.systems)
    )
    cards = []
    for question, (answer, section) in answers.items():
        if answer or sentences[question]:
            title = section_link(section, f"{question} →") if section in sections else question
            basis = f" · by {text(race.basis)}{among}" if race and question is Question.WHICH else ""
            items = "".join(f"<li>{text(sentence)}</li>" for sentence in sentences[question])
            cards.append(
                f'<div class="answer"><h2>{title}{basis}</h2>'
                f'<p class="short">{text(answer)}</p><ul>{items}</ul></div>'
            )
    unknown = "; ".join(_unasked(results))
    note = f'<p class="note onward">Not known yet: {unknown}.</p>' if unknown and results.systems else ""
    return f'<div class="answers" role="group" aria-label="Findings">{"".join(cards)}</div>{note}'


def _race(results: Results) -> _Race | None:
    """By the judges where they rank the systems, as in the table of scores."""
    if (names := results.judged) and results.human and (lead := results.human.leading):
        beaten = {
            name: test.p_adjusted
            for name, test in lead.tests_of(names[0]).items()
            if name in names and test.is_significant and lead.criterion.sign * test.delta.value > 0
        }
        level = [name for name in names if name not in beaten]
        return _Race("the judges", level, max(beaten.values(), default=1), lead.design.scope)
    ranking = results.primary
    if not ranking or not ranking.standings or (results.is_too_small and len(ranking.standings) > 1):
        return None
    leader, *others = ranking.standings
    return _Race(
        metric_name(results.analysis.primary),
        [name for name in ranking.standings if not ranking.beats(leader, name)],
        max((ranking.between(leader, other).p_adjusted for other in others), default=None),
        results.analysis.design.scope,
    )


def _winner(results: Results, race: _Race | None) -> str:
    if not race:
        return "No winner" if results.systems else "Nothing was scored"
    if race.contenders[1:]:
        return f"No clear winner: {listed(race.contenders, _MOST_NAMED, last='or')}"
    return race.contenders[0] + ", with no rival" * (race.p is None)


def _certainty(race: _Race | None) -> str:
    if not race or race.p is None:
        return ""
    if race.contenders[1:]:
        return "The lead is not significant"
    chance = p_text(race.p).replace(" ", "\N{NO-BREAK SPACE}")
    return f"Significant by {race.basis}{race.scope} ({chance})"


def _breakage(results: Results) -> str:
    leader = next(iter(results.judged or results.systems), None)
    if not leader or not (counts := results.analysis.outputs[leader].faults):
        return ""
    size = counted(results.run.manifest.corpus.test, "output")
    return f"{counts.critical:,} of {size}" if counts.critical else f"No critical fault in {size} of {leader}"


def _saving(results: Results) -> str:
    if plan := results.cheapest:
        return f"{figure(plan.saving.value, int(plan.saving.value < 1))}% with {plan.system}"
    return "No saving shown for a system" if results.costs else ""


def _judges(results: Results) -> str:
    if not results.judged:
        return "No ranking" if results.human else ""
    by_metric = min(results.judged, key=results.systems.index)
    verdict = "The same leader as" if by_metric == results.judged[0] else "A different leader from"
    return f"{verdict} {metric_name(results.analysis.primary)}"


def _unasked(results: Results) -> Iterator[str]:
    if not any(own.faults for own in results.analysis.outputs.values()):
        yield "what it breaks (add <code>qa</code> to <code>--metrics</code>)"
    if not results.costs:
        yield "what it saves (give <code>--rates</code>)"
    if not results.human:
        yield "what judges say (<code>harness human export</code>)"

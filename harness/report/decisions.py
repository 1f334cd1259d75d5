"""The buying decision: for each run of a sweep, the winner, how sure that is, and what it saves."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

lazy from babel import Locale

from harness.blocks import Column, Number, Table, table_of
from harness.report.cells import figure, p_text
from harness.report.results import FEWEST_SEGMENTS, Results
from harness.report.tables.money import advice
from harness.text import counted, listed

TITLE = "The winner in each language"


@dataclass(frozen=True)
class Decision:
    corpus: str
    source_lang: str
    target_lang: str
    folder: str
    test: int
    few_documents: int | None
    """How many the test set is from, if too few for a claim about new ones."""
    winner: str | None
    """Significantly better than every other system by the primary metric, on a test set that is large enough."""
    contenders: tuple[str, ...]
    """The leader, and those that it is not significantly better than. Empty if the test set is too small."""
    how_sure: str
    p_adjusted: float | None
    """Of the leader against its closest rival."""
    score: Number | None
    critical_faults: Mapping[str, int]
    """By system, the outputs that have one."""
    plan: str | None
    """The cheapest. None without rates, or if the test set is too small."""
    saving: Number | None


def decide(corpus: str, results: Results) -> Decision:
    entry, ranking, design = results.run.manifest.corpus, results.primary, results.analysis.design
    ranked, faults = list(ranking.standings) if ranking else [], results.critical_faults
    winner, contenders, p, score = None, tuple[str, ...](), None, None
    if not ranking or not ranked:
        how_sure = "nothing was scored"
    elif results.is_too_small:
        how_sure = "too few segments"
    else:
        leader, *others = ranked
        contenders, score = (
            tuple(name for name in ranked if not ranking.beats(leader, name)),
            ranking.standings[leader].score,
        )
        p = max((ranking.between(leader, other).p_adjusted for other in others), default=None)
        how_sure = "it has no rival"
        if p is not None:
            winner = None if contenders[1:] else leader
            how_sure = f"{'significant' if winner else 'within chance'} ({p_text(p)})"
    cheapest, plan = results.cheapest, None
    if results.costs and results.costs.best and not results.is_too_small:
        plan = advice(results, cheapest, brief=True) if cheapest else "no significant saving"
    return Decision(
        *(corpus, entry.source_lang, entry.target_lang, results.run.paths.folder.name, entry.test),
        design.documents if design.too_few_documents else None,
        *(winner, contenders, how_sure, p, score),
        critical_faults={name: faults.get(name, 0) for name in results.systems},
        plan=plan,
        saving=cheapest.saving if cheapest else None,
    )


def labels(decisions: Sequence[Decision], *, in_words: bool = False) -> list[str]:
    """The target language, wherever that tells the rows apart."""
    targets = [own.target_lang for own in decisions]
    is_plain = len({*targets}) == len(targets) and len({own.source_lang for own in decisions}) == 1
    if not is_plain:
        return [own.corpus for own in decisions]
    names = Locale("en").languages if in_words else {}
    return [f"{names[base]} ({tag})" if (base := tag.partition("-")[0]) in names else tag for tag in targets]


def decisions_table(decisions: Sequence[Decision], metric: Column) -> Table:
    def faults(own: Decision) -> str:
        return ", ".join(
            f"{name} {own.critical_faults[name]:,}" for name in own.contenders or own.critical_faults
        )

    note = (
        f"The winner is significantly better than every other system by {metric.heading}; fewer than "
        f"{FEWEST_SEGMENTS} test segments give none. The score is the leader's, and does not compare between "
        "languages. Critical faults count the outputs that have one."
    )
    if any(own.few_documents for own in decisions):
        note += " Documents are given where they are too few for a claim about new ones."
    if any(own.plan for own in decisions):
        note += " A plan gives a system the matches below a threshold; its saving is on the memory alone."
    return table_of(
        TITLE,
        [
            ("Language", labels(decisions, in_words=True)),
            (
                "Winner",
                [
                    own.winner or (f"tie: {', '.join(own.contenders)}" if own.contenders[1:] else "none")
                    for own in decisions
                ],
            ),
            ("How sure", [own.how_sure for own in decisions]),
            ("Test segments", [own.test for own in decisions]),
            ("Documents", [own.few_documents for own in decisions]),
            (metric, [own.score for own in decisions]),
            ("Critical faults", list(map(faults, decisions))),
            (Column("Saving %", 0), [own.saving for own in decisions]),
            ("Cheapest plan", [own.plan for own in decisions]),
        ],
        f"{note} 95% intervals in brackets.",
    )


def decision_findings(decisions: Sequence[Decision]) -> list[str]:
    rows = list(zip(labels(decisions), decisions, strict=True))
    noun = "language" if rows[0][0] == decisions[0].target_lang else "run"
    wins = Counter(own.winner for own in decisions if own.winner).most_common()
    won = listed([f"{name} {'wins ' * (not place)}in {count}" for place, (name, count) in enumerate(wins)])
    sentences = [f"Of {counted(len(rows), noun)}, {won or 'none has a winner'}."]
    if tied := [label for label, own in rows if own.contenders[1:]]:
        sentences.append(f"The best systems cannot be told apart in {listed(tied, 12)}.")
    if small := [label for label, own in rows if own.test < FEWEST_SEGMENTS]:
        sentences.append(f"The test set is too small in {listed(small, 12)}.")
    if savings := sorted(own.saving.value for own in decisions if own.saving):
        span = " to ".join(dict.fromkeys(f"{figure(value, 0)}%" for value in (savings[0], savings[-1])))
        sentences.append(
            f"In {counted(len(savings), noun)}, a system makes the work {span} cheaper than the memory alone."
        )
    faulty = [label for label, own in rows if own.winner and own.critical_faults[own.winner]]
    if faulty:
        sentences.append(f"The winner's output has critical faults in {listed(faulty, 12)}: it needs review.")
    if narrow := [label for label, own in rows if own.few_documents]:
        where = listed(narrow, 12) if len(narrow) < len(rows) else f"every {noun}"
        sentences.append(
            f"In {where}, the test set is from few documents, and the result is about those only."
        )
    return sentences

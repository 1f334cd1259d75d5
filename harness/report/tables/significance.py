"""Tables of paired tests, rank ranges and detectable differences."""

from collections.abc import Sequence
from itertools import combinations

from harness.analysis.ranking import disagreements
from harness.analysis.resampling import digits_apart
from harness.blocks import Cell, Column, Table, table_of
from harness.report.cells import metric_name, rank_range
from harness.report.results import Results


def differences_table(results: Results, metric: str) -> Table:
    ranking, p_digits = results.analysis.rankings[metric], results.analysis.p_digits
    design = results.analysis.design
    pairs = [ranking.between(a, b) for a, b in combinations(ranking.standings, 2)]
    by_document = [pair.by_document for pair in pairs]
    return table_of(
        f"Differences in {metric_name(metric)}",
        [
            ("A", [pair.a for pair in pairs]),
            ("B", [pair.b for pair in pairs]),
            (Column("A - B", max(2, ranking.digits)), [pair.delta for pair in pairs]),
            (Column("p", p_digits), [pair.p for pair in pairs]),
            (Column("Corrected p", p_digits), [pair.p_adjusted for pair in pairs]),
            ("Significant", ["yes" if pair.significant else "no" for pair in pairs]),
            (f"{design.noun.capitalize()}s A wins", [own.wins if own else None for own in by_document]),
            ("Loses", [own.losses if own else None for own in by_document]),
        ],
        "Each interval stands alone, so one may exclude 0 while the test, corrected for all pairs, says no. "
        f"{design.caution}".strip(),
    )


def ranks_table(results: Results) -> Table:
    rankings = results.analysis.rankings
    systems = results.systems if len(results.systems) > 1 else []
    by_metric = [
        (metric_name(metric), [rank_range(ranking.standings.get(system)) for system in systems])
        for metric, ranking in rankings.items()
    ]
    note = "The ranks that the tests leave open to each system."
    return table_of("Ranks by metric", [("System", systems), *by_metric], note)


def detectable_table(results: Results) -> Table:
    rankings = {name: ranking for name, ranking in results.analysis.rankings.items() if ranking.detectable}
    return table_of(
        "Detectable differences",
        [
            ("Metric", [*map(metric_name, rankings)]),
            (Column("Difference", 2), [ranking.detectable for ranking in rankings.values()]),
        ],
        "A true difference of this size between neighbouring systems is found four times in five.",
    )


def typography_table(results: Results) -> Table:
    effects = results.analysis.typography
    digits = digits_apart(((lead, 0) for effect in effects for lead in effect.significant_leads), 2)
    return table_of(
        "Differences that typography changes",
        [
            ("Metric", [metric_name(effect.metric) for effect in effects]),
            ("A", [effect.a for effect in effects]),
            ("B", [effect.b for effect in effects]),
            (Column("A's lead", digits), [effect.lead for effect in effects]),
            ("Significant", ["yes" if effect.significant else "no" for effect in effects]),
            (Column("Folded lead", digits), [effect.folded_lead for effect in effects]),
            ("Significant if folded", ["yes" if effect.folded_significant else "no" for effect in effects]),
        ],
        "Folded: with plain apostrophes, quotes and spaces in the outputs and the references alike.",
    )


def disagreements_table(results: Results) -> Table:
    def side(metrics: Sequence[str], sure: Sequence[str]) -> Cell:
        return ", ".join(metric_name(metric) + " (sure)" * (metric in sure) for metric in metrics)

    found = disagreements(results.analysis.rankings, results.systems)
    return table_of(
        "Where metrics disagree",
        [
            ("A", [pair.a for pair in found]),
            ("B", [pair.b for pair in found]),
            ("Prefer A", [side(pair.prefer_a, pair.sure_of_a) for pair in found]),
            ("Prefer B", [side(pair.prefer_b, pair.sure_of_b) for pair in found]),
        ],
        "(sure) marks a significant difference. With one on each side, the metric decides the winner.",
    )

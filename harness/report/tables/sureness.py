"""Tables of how sure the order of the systems is."""

from collections.abc import Sequence
from itertools import combinations

from harness.analysis.disagreement import disagreements
from harness.blocks import Cell, Column, Table, table_of
from harness.report.results import Results
from harness.report.tables.overview import rank_range


def p_column(heading: str, trials: int) -> Column:
    """With digits enough that the smallest p does not read as 0."""
    return Column(heading, len(str(trials - 1)))


def differences_table(results: Results, metric: str) -> Table:
    ranking, trials = results.analysis.rankings[metric], results.analysis.trials
    pairs = [ranking.between(a, b) for a, b in combinations(ranking.standings, 2)]
    return table_of(
        f"Differences in {metric}",
        [
            ("A", [pair.a for pair in pairs]),
            ("B", [pair.b for pair in pairs]),
            (Column("A - B", 2), [pair.delta for pair in pairs]),
            (p_column("p", trials), [pair.p for pair in pairs]),
            (p_column("Corrected p", trials), [pair.p_adjusted for pair in pairs]),
            ("Significant", ["yes" if pair.significant else "no" for pair in pairs]),
        ],
        "Each interval stands alone, so one may exclude 0 while the test, corrected for all pairs, says no.",
    )


def ranks_table(results: Results) -> Table:
    rankings = results.analysis.rankings
    systems = results.systems if len(results.systems) > 1 else []
    by_metric = [
        (metric, [rank_range(ranking.standings.get(system)) for system in systems])
        for metric, ranking in rankings.items()
    ]
    note = "The ranks that the tests leave open to each system."
    return table_of("Ranks by metric", [("System", systems), *by_metric], note)


def detectable_table(results: Results) -> Table:
    rankings = {name: ranking for name, ranking in results.analysis.rankings.items() if ranking.detectable}
    return table_of(
        "Detectable differences",
        [
            ("Metric", list(rankings)),
            (Column("Difference", 2), [ranking.detectable for ranking in rankings.values()]),
        ],
        "A true difference of this size between neighbouring systems is found four times in five.",
    )


def disagreements_table(results: Results) -> Table:
    def side(metrics: Sequence[str], sure: Sequence[str]) -> Cell:
        return ", ".join(f"{metric} (sure)" if metric in sure else metric for metric in metrics)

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

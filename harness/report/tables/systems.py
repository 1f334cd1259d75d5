"""The main results as one flat table, under headings that suit a script."""

from collections.abc import Iterator

from harness.blocks import Cell, Table, table_of
from harness.human.results import HumanResults
from harness.report.results import Results
from harness.report.tables.overview import all_warnings

Row = dict[str, Cell]


def systems_table(results: Results) -> Table:
    """A row for every system, scored or not, and for every reference that judges rated."""
    rows = {name: _row(results, name) for name in [*results.systems, *results.run.manifest.systems]}
    for name, cells in _judged(results.human) if results.human else ():
        rows.setdefault(name, {"system": name}).update(cells)
    if warnings := " ".join(all_warnings(results)):
        rows = {name: row | {"warnings": warnings} for name, row in rows.items()}
    headings = dict.fromkeys(heading for row in rows.values() for heading in row)
    return table_of(
        "Scores", [(heading, [row.get(heading) for row in rows.values()]) for heading in headings]
    )


def _row(results: Results, name: str) -> Row:
    manifest, analysis = results.run.manifest, results.analysis
    entry = manifest.systems[name]
    row: Row = {"system": name, "status": entry.status, "reason": entry.reason}
    standings = {metric: ranking.standings.get(name) for metric, ranking in analysis.rankings.items()}
    if primary := standings.get(analysis.primary):
        row |= {"best_rank": primary.best_rank, "worst_rank": primary.worst_rank, "cluster": primary.cluster}
    row |= {metric: standing.score for metric, standing in standings.items() if standing}
    outputs = analysis.outputs.get(name)
    row["source_coverage"] = outputs.coverage.mean if outputs and outputs.coverage else None
    row |= {"train_seconds": entry.train_seconds, "translate_seconds": entry.translate_seconds}
    return row | {f"{metric}_signature": manifest.metrics[metric].signature for metric in standings}


def _judged(human: HumanResults) -> Iterator[tuple[str, Row]]:
    for criterion, result in human.as_dict()["criteria"].items():
        # A metric may have the name of a criterion.
        stem = f"human_{criterion}"
        for name, figures in result["systems"].items():
            row: Row = {stem: human.means[criterion].get(name), f"{stem}_alpha": result["alpha"]}
            row |= {f"{stem}_{key}": figures[key] for key in ("count", "exact", "acceptable")}
            yield name, row | {f"{stem}_rated_{score}": count for score, count in figures["counts"].items()}

"""The main table, and what a reader must know about the run."""

from collections.abc import Iterator, Sequence

from harness.blocks import Cell, Column, Columns, Table, table_of
from harness.report.cells import (
    directed,
    metric_name,
    rank_range,
    with_best,
    without_interval,
)
from harness.report.results import Results
from harness.store.run import Run
from harness.text import counted


def title(results: Results) -> str:
    corpus = results.run.manifest.corpus
    return f"{corpus.name}, {corpus.source_lang} to {corpus.target_lang}"


def sizes(results: Results) -> str:
    corpus = results.run.manifest.corpus
    learnt = f", {corpus.train:,} training and {counted(corpus.dev, 'dev pair')}" if corpus.train else ""
    return counted(corpus.test, "test segment") + learnt


def scores_table(results: Results, metrics: Sequence[str], *, narrow: bool = False) -> Table:
    """A row per system that has a score from a metric or from judges. Where the judges rank them, they lead."""
    entries, outputs = results.run.manifest.systems, results.analysis.outputs
    means = results.human.means if results.human else {}
    criteria = {one.criterion.name: one for one in results.human.by_weight} if results.human else {}
    lead = results.human and results.human.leading
    references = [name for of_criterion in means.values() for name in of_criterion if name not in entries]
    names = list(dict.fromkeys([*(lead.standings if lead else ()), *results.systems, *references]))
    ranked = (
        results.analysis.rankings[metrics[0]].standings
        if results.systems[1:] and not results.is_too_small
        else {}
    )
    standings = [(lead.standings if lead else ranked).get(name) for name in names]
    coverages = [outputs[name].coverage if name in outputs else None for name in names]
    by_metric = _metric_columns(results, metrics, names)
    families = [entries[name].family if name in entries else None for name in names]
    columns: Columns = [
        ("System", names),
        ("Family", families if len({*families} - {None}) > 1 else []),
        ("Rank", [rank_range(standing) for standing in standings]),
        ("Cluster", [standing.cluster if standing else None for standing in standings]),
        *([] if lead else by_metric[:1]),
        *(
            (
                Column(directed(name, not result.criterion.lower_is_better), result.digits),
                [means[name].get(system) for system in names],
            )
            for name, result in criteria.items()
        ),
        *(by_metric[:1] if lead else []),
        (
            f"Rank by {metric_name(metrics[0])}" if lead and ranked else "",
            [rank_range(ranked.get(name)) for name in names if lead],
        ),
        *by_metric[1:],
        ("Coverage %", [without_interval(coverage.mean) if coverage else None for coverage in coverages]),
        (Column("Seconds", 2), [entries[name].seconds if name in entries else None for name in names]),
    ]
    if narrow:
        columns = [own for own in columns[:-2] if own[0] != "Cluster"]
    note = "↑ higher is better, ↓ lower; 95% intervals in brackets."
    if lead or ranked:
        basis = f"the judges ({metric_name(lead.criterion.name)})" if lead else metric_name(metrics[0])
        scope = (lead or results.analysis).design.scope
        clusters = "; each cluster is significantly better than the next" * (not narrow)
        note += f" Ranks are by {basis}{clusters}{scope}."
    if forms := [
        f"{name} is the modernised {entry.modernises}"
        for name, entry in entries.items()
        if entry.modernises and name in names
    ]:
        note += f" {'; '.join(forms)}."
    return table_of("Scores", columns, " ".join([note, *_own_notes(results)]))


def _own_notes(results: Results) -> list[str]:
    """What metrics say of their own scores."""
    return [
        f"{metric_name(name)}: {note}"
        for name in results.metrics
        for note in results.run.manifest.metrics[name].notes
    ]


def _metric_columns(results: Results, metrics: Sequence[str], names: Sequence[str]) -> Columns:
    columns: Columns = []
    for metric in metrics:
        ranking = results.analysis.rankings[metric]
        scores = [ranking.standings[name].score if name in ranking.standings else None for name in names]
        marked = scores if results.is_too_small else with_best(scores, ranking.sign)
        columns.append((Column(results.heading(metric), ranking.digits), marked))
    return columns


def unscored_table(results: Results) -> Table:
    """The systems and metrics that stay out of ranks, tests and findings."""
    manifest = results.run.manifest
    rows: list[tuple[Cell, ...]] = [
        (name, kind, entry.status, entry.reason or "")
        for kind, entries in (("system", manifest.systems), ("metric", manifest.metrics))
        for name, entry in entries.items()
        if entry.status != "ok"
    ]
    return Table("Not scored", tuple(map(Column, ("Name", "Kind", "Status", "Reason"))), tuple(rows))


def input_warnings(run: Run) -> list[str]:
    return list(dict.fromkeys([*run.manifest.corpus.warnings, *run.manifest.warnings]))


def all_warnings(results: Results) -> list[str]:
    """With those of imported ratings, for a format that has one place for all."""
    return [*input_warnings(results.run), *(results.human.summary.warnings if results.human else ())]


def notes(results: Results) -> list[str]:
    manifest = results.run.manifest
    found = [*manifest.corpus.notes, *_system_notes(results), *_own_notes(results), *_metric_notes(results)]
    return list(dict.fromkeys(found))


def _system_notes(results: Results) -> Iterator[str]:
    """A note that several systems share is given once."""
    owners: dict[str, list[str]] = {}
    for name, entry in results.run.manifest.systems.items():
        for note in entry.notes:
            owners.setdefault(note, []).append(name)
    for name, outputs in results.analysis.outputs.items():
        if outputs.not_nfc:
            count = counted(outputs.not_nfc, "output")
            note = f"{count} not in NFC, and normalised for scoring; other tools may give other scores."
            owners.setdefault(note, []).append(name)
    for note, names in owners.items():
        yield f"{', '.join(names)}: {note}"


def _metric_notes(results: Results) -> Iterator[str]:
    for metric, ranking in results.analysis.rankings.items():
        if not ranking.standings:
            yield f"{metric_name(metric)} applies to none of these segments, so it gives no scores."
    if (wanted := results.run.manifest.primary_metric) != results.analysis.primary:
        yield f"{metric_name(wanted)} has no scores, so {metric_name(results.analysis.primary)} orders the systems."


def signatures_table(results: Results) -> Table:
    entries = results.run.manifest.metrics
    columns = [
        ("Metric", [results.heading(metric) for metric in results.metrics]),
        ("Signature", [entries[metric].signature for metric in results.metrics]),
    ]
    return table_of("Signatures", columns)


def method(results: Results) -> str:
    analysis, manifest = results.analysis, results.run.manifest
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    return (
        f"Intervals are from {analysis.samples:,} bootstrap samples of {analysis.design.unit_noun}s. Tests are "
        f"paired approximate randomisation of the same, with {analysis.trials:,} trials, two-sided, Holm-corrected "
        f"over all pairs within a metric, at the 5% level. Seed {manifest.seed}. Made with {versions}."
    )


Row = dict[str, Cell]


def systems_table(results: Results) -> Table:
    """A row for every system, scored or not, and for every reference that judges rated."""
    rows = {name: _row(results, name) for name in [*results.systems, *results.run.manifest.systems]}
    for name, cells in _judged(results):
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


def _judged(results: Results) -> Iterator[tuple[str, Row]]:
    if not (human := results.human):
        return
    for criterion, result in human.as_dict()["criteria"].items():
        # A metric may have the name of a criterion.
        stem = f"human_{criterion}"
        for name, figures in result["systems"].items():
            row: Row = {stem: human.means[criterion].get(name), f"{stem}_alpha": result["alpha"]}
            row |= {f"{stem}_{key}": figures[key] for key in ("count", "exact", "acceptable")}
            best, worst = figures["rank"] or (None, None)
            row |= {
                f"{stem}_best_rank": best,
                f"{stem}_worst_rank": worst,
                f"{stem}_cluster": figures["cluster"],
            }
            yield name, row | {f"{stem}_rated_{score}": count for score, count in figures["counts"].items()}

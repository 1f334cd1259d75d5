"""Which tables make a report, and in what order: a brief form for a screen and a half, and a complete one."""

from collections.abc import Sequence
from dataclasses import replace

from harness.analysis.slices import BAND
from harness.blocks import Section, Table, section_of
from harness.errors import HarnessError
from harness.report.cells import directed, without_intervals
from harness.report.findings import findings
from harness.report.results import Results
from harness.report.tables import faults, handover, money, overview, significance, slices

_SCORES_WITH_ROOM = 3
"""With more metrics and criteria than this, clusters, coverage and seconds give way."""
_INTERVALS_WITH_ROOM = 2
"""With more than this, only one metric keeps its intervals."""
_BRIEF_ROWS = frozendict({"System": 3, "Plan": 5})
"""By the heading of a table's first column. The first two plans use no system."""


def brief(results: Results, metric: str) -> list[Section]:
    """Every score, and the rest for the best systems only."""
    metrics = sorted(results.metrics, key=lambda name: name != metric)
    count = len(metrics) + len(results.human.means if results.human else ())
    scores = overview.scores_table(results, metrics, narrow=count > _SCORES_WITH_ROOM)
    if metrics and count > _INTERVALS_WITH_ROOM:
        lead = results.human and results.human.leading
        kept = directed(lead.criterion.name, lead.criterion.sign > 0) if lead else results.heading(metric)
        scores = without_intervals(scores, keep=[kept])
    # Judges and money take the room of the bands, and of faults unless those are all that was measured.
    has_room = not (results.human or results.costs)
    tables = [scores, overview.unscored_table(results)]
    if not results.has_references:
        tables.append(faults.faults_table(results))
    elif has_room:
        tables.append(_best_rows(faults.faults_table(results)))
    tables += map(_best_rows, money.tables(results, brief=True))
    if metrics and has_room:
        tables.append(_best_rows(without_intervals(slices.slice_table(results, BAND, metric))))
    judged = [
        section_of(own.title, [_best_rows(one) if isinstance(one, Table) else one for one in own.blocks])
        for own in (results.human.sections(brief=True) if results.human else ())
    ]
    return _filled([opening(results), section_of("", tables), *judged, remarks(results)])


def _best_rows(table: Table) -> Table:
    most = _BRIEF_ROWS.get(table.columns[0].heading) if table.rows else None
    if most is None or len(table.rows) <= most + 1:
        return table
    return replace(
        table, title=f"{table.title}, the first {most} of {len(table.rows)}", rows=table.rows[:most]
    )


def complete(results: Results, metrics: Sequence[str], systems: Sequence[str]) -> list[Section]:
    """Pairs and slices are given for each of `metrics`, and n-grams for neighbours among `systems`."""
    sections = [
        opening(results),
        section_of("", [overview.scores_table(results, results.metrics), overview.unscored_table(results)]),
        *human_sections(results),
    ]
    if results.metrics:
        sections += [section_of("", [faults.faults_table(results), faults.terms_table(results)])]
        sections += [_significance(results, metrics), _slices(results, metrics, systems), _handover(results)]
        sections += [section_of("Words and money", money.tables(results))]
    return _filled([*sections, remarks(results), provenance(results)])


def opening(results: Results) -> Section:
    return Section(f"{overview.title(results)}: {overview.sizes(results)}", tuple(findings(results)))


def human_sections(results: Results) -> tuple[Section, ...]:
    return results.human.sections() if results.human else ()


def remarks(results: Results) -> Section:
    return section_of(
        "Notes",
        [*(f"Warning: {text}" for text in overview.input_warnings(results.run)), *overview.notes(results)],
    )


def provenance(results: Results) -> Section:
    blocks: list[str | Table] = (
        [overview.signatures_table(results), overview.method(results)] if results.metrics else []
    )
    return section_of("Method", blocks)


def _significance(results: Results, metrics: Sequence[str]) -> Section:
    return section_of(
        "How sure",
        [
            *(significance.differences_table(results, metric) for metric in metrics),
            significance.ranks_table(results),
            significance.disagreements_table(results),
            significance.typography_table(results),
            significance.detectable_table(results),
        ],
    )


def _slices(results: Results, metrics: Sequence[str], systems: Sequence[str]) -> Section:
    return section_of(
        "Where",
        [
            *(
                slices.slice_table(results, kind, metric)
                for metric in metrics
                for kind in results.analysis.slices
            ),
            slices.extremes_table(results),
            slices.coverage_table(results),
            slices.ngrams_table(results, systems),
            *(handover.sorted_scores_table(results, metric) for metric in metrics),
        ],
    )


def _handover(results: Results) -> Section:
    return section_of(
        "When to hand over",
        [
            handover.advice_table(results),
            handover.thresholds_table(results),
            handover.confidence_table(results),
            handover.calibration_table(results),
        ],
    )


def _filled(sections: Sequence[Section]) -> list[Section]:
    return [section for section in sections if section.blocks]


def tables_in(sections: Sequence[Section]) -> list[Table]:
    return [block for section in sections for block in section.blocks if isinstance(block, Table)]


def only_tables(sections: Sequence[Section], wishes: str) -> list[Section]:
    """For each wish between commas, the table with that title, or else those with its words in theirs."""
    tables, chosen = tables_in(sections), []
    for wish in wishes.casefold().split(","):
        found = [table for table in tables if table.title.casefold() == wish.strip()] or [
            table
            for table in tables
            if all(word.removesuffix("s") in table.title.casefold() for word in wish.split())
        ]
        if not found:
            titles = "; ".join(table.title for table in tables)
            raise HarnessError(f"--table {wish}: no table has that in its title. The titles are: {titles}")
        chosen += found
    return [Section("", tuple(dict.fromkeys(chosen)))]

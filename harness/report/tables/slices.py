"""Tables by slice of the test set, and of coverage and n-grams."""

from collections.abc import Sequence
from itertools import pairwise

from harness.analysis.resampling import digits_apart
from harness.analysis.sampling import FEWEST_FOR_INTERVAL
from harness.analysis.slices import BAND, DOCUMENT, FEWEST_SEGMENTS, LENGTH, UNKNOWN, Slice
from harness.blocks import Column, Columns, Table, table_of
from harness.report.cells import metric_name, percent, with_best
from harness.report.results import Results

_NO_TABLE = Table("", (), ())


def slice_subject(results: Results, kind: str) -> str:
    side = "reference" if results.analysis.without_source else "source"
    subjects = {
        BAND: "match band",
        LENGTH: f"words in the {side}",
        UNKNOWN: "unknown words",
        DOCUMENT: "document",
    }
    return subjects.get(kind, kind)


def _digits(results: Results, kind: str, metric: str, part: Slice) -> int:
    """Enough to show a lead in this band that the findings call significant."""
    reversals = results.analysis.upsets if (kind, metric) == (BAND, results.analysis.primary) else ()
    scores = {name: score.value for name, score in part.scores[metric].items() if score}
    unequal = (
        (scores[one.system], scores[results.systems[0]]) for one in reversals if one.band == part.label
    )
    return digits_apart(unequal, results.digits(metric))


def slice_table(results: Results, kind: str, metric: str) -> Table:
    slices, sign = results.analysis.slices.get(kind, ()), results.analysis.rankings[metric].sign
    if not slices:
        return _NO_TABLE
    by_slice = [
        (
            Column(f"{part.label}\nn={part.segments:,}", _digits(results, kind, metric, part)),
            with_best([part.scores[metric][name] for name in results.systems], sign),
        )
        for part in slices
    ]
    notes = []
    if kind == BAND:
        notes.append("Bands: best fuzzy match in train, in %.")
    if (
        kind == DOCUMENT
        and results.analysis.documents
        and len(results.analysis.documents.names) > len(slices)
    ):
        notes.append(f"The {len(slices)} largest of {len(results.analysis.documents.names):,} documents.")
    if any(part.segments < FEWEST_FOR_INTERVAL for part in slices):
        notes.append(f"An n under {FEWEST_FOR_INTERVAL} says little.")
    if kind != DOCUMENT and (design := results.analysis.design).unit == "documents":
        large = (part for part in slices if part.segments >= FEWEST_FOR_INTERVAL)
        bare = (score.low is None for part in large for score in part.scores[metric].values() if score)
        notes += [f"A slice from few {design.noun}s has no interval."] * any(bare)
    title = f"{results.heading(metric)} by {slice_subject(results, kind)}"
    return table_of(title, [("System", results.systems), *by_slice], " ".join(notes))


def extremes_table(results: Results) -> Table:
    documents = results.analysis.documents
    if documents is None:
        return _NO_TABLE
    rows = []
    for system in results.systems:
        if places := documents.extremes.get(system):
            cells = [(documents.names[place], documents.scores[system][place]) for place in places]
            rows.append((system, *cells[0], *cells[1]))
    metric = results.analysis.primary
    columns = (
        "System",
        "Best document",
        f"Best {metric_name(metric)}",
        "Worst document",
        f"Worst {metric_name(metric)}",
    )
    note = f"Among documents of {FEWEST_SEGMENTS} segments or more, if there are two."
    return Table("Best and worst documents", tuple(map(results.column, columns)), tuple(rows), note)


def documents_table(results: Results) -> Table:
    documents = results.analysis.documents
    if documents is None:
        return _NO_TABLE
    by_system = [(results.column(system), documents.scores[system]) for system in results.systems]
    columns: Columns = [("Document", documents.names), ("Segments", documents.sizes), *by_system]
    return table_of(f"{results.heading(results.analysis.primary)} of every document", columns)


def coverage_table(results: Results) -> Table:
    size, metric = results.run.manifest.corpus.test, results.analysis.primary
    outputs = [results.analysis.outputs[system] for system in results.systems]
    coverages = [output.coverage for output in outputs]
    if not (results.has_references or any(coverages)):
        return _NO_TABLE
    note = "Untranslated outputs equal their source when no reference does."
    if any(coverages):
        note = f"Coverage is the share of a source that the system says it had a translation for. {note}"
    return table_of(
        "Coverage",
        [
            ("System", results.systems),
            ("Coverage %", [coverage.mean if coverage else None for coverage in coverages]),
            (
                "Fully covered %",
                [percent(coverage.full.segments, size) if coverage else None for coverage in coverages],
            ),
            (
                results.column(f"{metric_name(metric)} if fully covered"),
                [coverage.full.score if coverage else None for coverage in coverages],
            ),
            (
                results.column(f"{metric_name(metric)} if not"),
                [coverage.partial.score if coverage else None for coverage in coverages],
            ),
            ("Equal to a reference", [output.exact for output in outputs]),
            ("Untranslated", [output.untranslated for output in outputs]),
            ("Empty", [output.empty for output in outputs]),
        ],
        note,
    )


def ngrams_table(results: Results, systems: Sequence[str]) -> Table:
    """Each of the systems against the next, both ways."""
    rows = [
        (a, b, lead.ngram, lead.right, lead.other_right)
        for pair in pairwise(systems if results.has_references else ())
        for a, b in (pair, pair[::-1])
        for lead in results.ngrams.leads(a, b)[:5]
    ]
    columns = tuple(map(Column, ("A", "B", "N-gram", "A right", "B right")))
    note = f"How often each has the n-gram where a reference does. {results.excerpt_note}".strip()
    return Table("N-grams that A gets right and B misses", columns, tuple(rows), note)

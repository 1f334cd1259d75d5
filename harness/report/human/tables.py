"""The report's sections on human judgement, as tables for any renderer."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from harness.analysis.human.summary import CriterionResult, RatingsSummary
from harness.analysis.significance import p_digits, trial_count
from harness.blocks import Cell, Column, Columns, Section, Table, section_of, table_of
from harness.human.progress import SheetProgress, progress_table
from harness.report.cells import metric_name, rank_range
from harness.store.criteria import MQM_WEIGHTS, Criterion, scale_text
from harness.store.judged_texts import JudgedTexts
from harness.store.run import Run
from harness.text import counted

_BINS = 5
_MOST_ROWS = 45
_MOST_KAPPAS = 10
_MOST_CATEGORIES = 8
_MOST_KINDS = 200
_LONGEST_TEXT = 240
_BRIEF_WARNINGS = 5


def report_sections(
    summary: RatingsSummary,
    run: Run,
    progress: Sequence[SheetProgress],
    detailed: Sequence[CriterionResult],
    *,
    brief: bool = False,
) -> tuple[Section, ...]:
    """A brief report leaves the tests, the single judges and the metrics to its findings.

    Only the `detailed` criteria have their means and counts.
    """
    results, outputs = summary.criteria, JudgedTexts(run)
    scores = [table for result in detailed for table in _verdict(result, outputs, brief=brief)]
    unfinished = progress_table([sheet for sheet in progress if sheet.returned < sheet.sent])
    unfinished = _table(unfinished.title, [column.heading for column in unfinished.columns], unfinished.rows)
    stale = (
        f"Left out: {counted(summary.stale, 'rating')} of outputs that have changed since they were judged."
    )
    verdict: list[str | Table] = [*scores, unfinished, stale if summary.stale else ""]
    verdict += [f"Warning: {text}" for text in summary.warnings[: _BRIEF_WARNINGS if brief else None]]
    if brief and (more := len(summary.warnings[_BRIEF_WARNINGS:])):
        verdict.append(f"{counted(more, 'more warning')}: see --full.")
    if brief:
        return (section_of("Human judgement", [*verdict, _agreement(results), _span_agreement(results)]),)
    differences = [_differences(result, outputs) for result in results]
    sections = (
        section_of("Human judgement", verdict),
        section_of(
            "The judges",
            [_agreement(results), _span_agreement(results), *map(_judges, results), *map(_kappas, results)],
        ),
        section_of("Metrics against the judges", [*map(_metrics, results), *differences]),
    )
    return tuple(section for section in sections if section.blocks)


def _verdict(result: CriterionResult, outputs: JudgedTexts, *, brief: bool) -> Iterator[Table]:
    protocol = result.criterion.protocol
    yield _means(result, outputs)
    if result.errors:
        yield _errors_by_system(result)
    if protocol == "scales" or (protocol == "esa" and not brief):
        yield _counts(result)
    if protocol == "mqm" and not brief:
        yield _errors_in_detail(result)
    if protocol == "pairwise" or not brief:
        yield _comparisons(result)


def _table(
    title: str,
    headings: Sequence[str | Column],
    rows: Iterable[Sequence[Cell]],
    note: str = "",
    most: int = _MOST_ROWS,
) -> Table:
    """Cut to a readable length, with two decimal places unless a column says otherwise."""
    full = list(rows)
    cut = f" The first {most} of {len(full):,} rows; the JSON report has all." if len(full) > most else ""
    columns = [Column(heading, 2) if isinstance(heading, str) else heading for heading in headings]
    cells = [[row[place] for row in full[:most]] for place in range(len(columns))]
    return table_of(title, list(zip(columns, cells, strict=True)), (note + cut).strip())


def _means(result: CriterionResult, outputs: JudgedTexts) -> Table:
    criterion, systems = result.criterion, result.systems
    means = result.marked_means(outputs.systems)
    has_gaps = len(result.comparisons) < math.comb(len(means), 2)
    has_exact = any(system.count > system.judged for system in systems.values())
    scale, heading = scale_text(criterion.scale), "Mean"
    note = "In the mean, an exact match that nobody judged has the best score. " * has_exact
    note += "z is the mean after standardising each judge's scores."
    if any(test.count < max(systems[test.a].count, systems[test.b].count) for test in result.comparisons):
        note += " The means are of different segments, so compare systems by their ranks and paired tests."
    if criterion.protocol == "mqm":
        weights = ", ".join(
            f"{name} {weight:g}" for name, weight in dict(MQM_WEIGHTS + criterion.weights).items()
        )
        scale, note = "penalty", f"Weights: {weights}. {note}"
    elif criterion.protocol == "pairwise":
        scale, heading = "preferences", "Strength"
        note = (
            "Bradley-Terry strengths, in log odds: a lead of 0.4 wins 60% of comparisons, with ties as half."
        )
    rows = []
    for name, own in systems.items():
        standing, errors = result.standings.get(name), result.errors.get(name)
        ranks = rank_range(standing), standing.cluster if standing else None
        figures = own.judged_mean if has_exact else None, errors.penalty_per_1000_words if errors else None
        rows.append(
            (
                name,
                *ranks,
                means.get(name),
                *figures,
                own.z_mean,
                own.count,
                None if result.outcomes else own.unjudged,
            )
        )
    return _table(
        f"{criterion.title} ({scale}{', lower is better' * criterion.lower_is_better})",
        [
            *("System", "Rank", "Cluster", Column(heading, result.digits), "Judged only"),
            *(Column("Per 1,000 words"), "z", "Items", "Unjudged"),
        ],
        rows,
        note + " Two systems that have no paired test cannot be compared by their means either." * has_gaps,
    )


def _errors_by_system(result: CriterionResult) -> Table:
    profiles, has_categories = result.errors.values(), result.criterion.protocol == "mqm"
    rates = [defaultdict[str, float](float) for _ in profiles]
    severities, categories = Counter[str](), Counter[str]()
    for own, profile in zip(rates, profiles, strict=True):
        for error in profile.errors:
            category = error.category.partition("/")[0] or "No category" * has_categories
            for totals, name in ((severities, error.severity), (categories, category)):
                totals[name] += error.count
                own[name] += error.per_100_items
    shown = [*sorted(severities), *(name for name, _ in categories.most_common(_MOST_CATEGORIES) if name)]
    columns: Columns = [
        ("System", list(result.errors)),
        (Column("No error %", 0), [profile.error_free for profile in profiles]),
        ("Per 1,000 words", [profile.errors_per_1000_words for profile in profiles]),
        *((name[:1].upper() + name[1:], [own[name] for own in rates]) for name in shown),
    ]
    note = "Each severity and category is in errors per 100 items."
    return table_of(f"{result.criterion.title}: errors by severity and category", columns, note)


def _errors_in_detail(result: CriterionResult) -> Table:
    counts = {
        name: {(error.category, error.severity): error.count for error in profile.errors}
        for name, profile in result.errors.items()
    }
    return _table(
        f"{result.criterion.title}: count per kind of error",
        ["Category", "Severity", *counts],
        (
            (*kind, *(own.get(kind, 0) for own in counts.values()))
            for kind in sorted(set().union(*counts.values()))
        ),
        "As marked, by all judges.",
        _MOST_KINDS,
    )


def _span_agreement(results: Sequence[CriterionResult]) -> Table:
    percentages = (
        Column(f"{heading} %", 0) for heading in ("Any error", "F1", "Same severity", "Same category")
    )
    return _table(
        "Agreement on spans",
        ["Criterion", "Items", "Kappa", *percentages],
        (
            (result.criterion.name, own.count, own.kappa, own.any_error, own.f1, own.severity, own.category)
            for result in results
            if (own := result.span_agreement)
        ),
        "Kappa and F1 are of the characters that two judges mark; severity and category, of those that both mark.",
    )


def _counts(result: CriterionResult) -> Table:
    criterion = result.criterion
    bins = _bins(criterion)
    rows = []
    for name, system in result.systems.items():
        counts: Counter[int] = Counter()
        for score, count in system.counts:
            counts[max(place for place, (low, _) in enumerate(bins) if low <= score)] += count
        rows.append((name, *(counts[place] for place in range(len(bins))), system.exact, system.acceptable))
    notes = ["Ratings given, by all judges."]
    if criterion.points and any(
        score % 1 for system in result.systems.values() for score, _ in system.counts
    ):
        notes.append("A decimal score is counted under the whole number below it.")
    if any(system.judged + system.exact > system.count for system in result.systems.values()):
        notes.append("An exact match that was judged all the same is under its scores too.")
    if criterion.acceptable is not None:
        notes.append(f"Acceptable: an exact match, or a score of {criterion.acceptable:g} or better.")
    columns: list[str | Column] = [
        "System",
        *(label for _, label in bins),
        "Exact match",
        Column("Acceptable %"),
    ]
    return _table(f"{criterion.title}: count per score", columns, rows, " ".join(notes))


def _bins(criterion: Criterion) -> list[tuple[float, str]]:
    """The lowest score and the heading of each column of counts."""
    if criterion.points:
        return [(point, str(point)) for point in criterion.points]
    lows = [criterion.low + criterion.span * step / _BINS for step in range(_BINS)]
    return [(low, f"from {low:.4g}") for low in lows]


def _comparisons(result: CriterionResult) -> Table:
    """If the table must be cut, neighbours in the ranking are kept."""
    rank, tests = {name: place for place, name in enumerate(result.systems)}, list(result.comparisons)
    digits = p_digits(trial_count(math.comb(len(rank), 2)))
    if len(tests) > _MOST_ROWS:
        tests.sort(key=lambda test: rank[test.b] - rank[test.a])
    outcomes = {(own.a, own.b): (own.wins, own.ties, own.losses) for own in result.outcomes}
    method = (
        "The difference is wins less losses, as a share of each segment's preferences. "
        if outcomes
        else "On the segments that both systems have, weighted so that each judge counts equally for both. "
    )
    return _table(
        f"{result.criterion.title}: paired tests",
        [
            "System",
            "Against",
            *("Wins", "Ties", "Losses"),
            Column("Difference", result.digits),
            "Segments",
            Column("Adjusted p", digits),
            "Significant",
        ],
        (
            (
                t.a,
                t.b,
                *outcomes.get((t.a, t.b), (None,) * 3),
                t.delta,
                t.count,
                t.p_adjusted,
                "yes" if t.is_significant else "no",
            )
            for t in tests
        ),
        f"{method}By {result.design.unit_noun}, with Holm's correction. {result.design.caution}",
    )


def _agreement(results: Sequence[CriterionResult]) -> Table:
    is_known = any(result.alpha.count for result in results)
    return _table(
        "Agreement",
        ["Criterion", "Judges", "Ratings", "Items rated twice", "Ordinal alpha", "Interval alpha"],
        (
            (r.criterion.name, len(r.judges), r.ratings, r.alpha.count, r.alpha.ordinal, r.alpha.interval)
            for r in results
        ),
        "Krippendorff's alpha: 1 is full agreement, 0 is chance."
        if is_known
        else "Agreement is unknown until two judges rate the same items.",
    )


def _judges(result: CriterionResult) -> Table:
    judges = sorted(result.judges.items(), key=lambda item: not item[1].concerns)
    notes = []
    if any(judge.shared for _, judge in judges):
        notes.append("Offset and r compare a judge with the others' mean on the items that they share.")
    if any(judge.repeats for _, judge in judges):
        notes.append("Repeat gap is the mean change of score on a second showing.")
    if any(judge.degraded for _, judge in judges):
        notes.append("Caught is the share of degraded copies that were scored worse.")
    return _table(
        f"{result.criterion.title}: each judge",
        ["Judge", "Ratings", "Mean", "Offset", "r", "Repeat gap", Column("Caught %", 0), "Concern"],
        (
            (name, j.ratings, j.mean, j.offset, j.correlation, j.repeat_gap, j.caught, "; ".join(j.concerns))
            for name, j in judges
        ),
        " ".join(notes),
    )


def _kappas(result: CriterionResult) -> Table:
    return _table(
        f"{result.criterion.title}: Cohen's kappa",
        ["Judge", "With", "Items", "Unweighted", "Linear", "Quadratic"],
        (
            (k.a, k.b, k.count, k.unweighted, k.linear, k.quadratic)
            for k in sorted(
                result.kappas, key=lambda kappa: math.inf if kappa.quadratic is None else kappa.quadratic
            )
        ),
        "The pairs that agree least come first." if len(result.kappas) > 1 else "",
        _MOST_KAPPAS,
    )


def _metrics(result: CriterionResult) -> Table:
    return _table(
        f"{result.criterion.title}: which metric to trust",
        ["Metric", "Kendall's tau-b", Column("Pairwise accuracy %"), Column("Soft pairwise accuracy %")],
        (
            (
                metric_name(name),
                replace(m.tau, best=m.as_good_as_best),
                m.pairwise_accuracy,
                m.soft_pairwise_accuracy,
            )
            for name, m in result.metrics.items()
        ),
        "Tau and tie-calibrated pairwise accuracy are by segment, soft pairwise accuracy by system. Higher is "
        "better, for error rates too. Marked metrics cannot be told from the first.",
    )


def _differences(result: CriterionResult, outputs: JudgedTexts) -> Table:
    run, metric = outputs.run, outputs.run.manifest.primary_metric
    rows = []
    for item in result.differences:
        segment, output = run.segments[item.segment - 1], outputs.texts(item.system)[item.segment - 1]
        texts = {"Source": segment.source, "Translation": output, "Reference": segment.reference}
        text = "\n".join(f"{label}: {_shortened(text)}" for label, text in texts.items() if text is not None)
        rows.append((str(item.segment), item.system, item.judges, item.metric, text))
    return _table(
        f"{result.criterion.title}: where the judges and {metric_name(metric)} differ most",
        ["Segment", "System", "Judges", Column(metric_name(metric)), "Text"],
        rows,
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"

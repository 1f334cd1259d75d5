"""The page's charts. Each is empty when the run has nothing to show in it."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from harness.analysis.handover import NEVER
from harness.analysis.outputs import CONFIDENCE_FLOORS
from harness.analysis.ranking import Ranking
from harness.analysis.sampling import FEWEST_FOR_INTERVAL
from harness.analysis.slices import BAND, LENGTH
from harness.blocks import Chart, Number
from harness.report.cells import figure, interval_text, metric_name
from harness.report.html.markup import figure_html, scrolling, text
from harness.report.html.svg import Axis, ForestRow, Mark, Series, forest, line_chart
from harness.report.results import Results
from harness.report.tables import handover, slices

_INSTANT = 0.01
"""Seconds. Anything quicker is drawn here, or it would stretch the log scale."""
_TOP_SCORE = 100
"""An error rate can go far beyond this on one segment, which would flatten every curve."""
_PERCENT_TICKS = [(share, f"{share}%") for share in range(0, 101, 25)]


def scores_chart(results: Results, metric: str) -> str:
    ranking = results.analysis.rankings[metric]
    rows = [
        ForestRow(name, results.systems.index(name), standing.score, standing.cluster)
        for name, standing in ranking.standings.items()
    ]
    if not rows:
        return f"<p>{text(metric_name(metric))} applies to none of these segments.</p>"
    title = f"{metric_name(metric)} with 95% intervals"
    note = (
        f"Each system above a dashed line is significantly better than each below it{results.analysis.design.scope}."
        if rows[-1].group > 1
        else ""
    )
    return figure_html(title, forest(title, rows, results.heading(metric), ranking.digits), note)


def means_chart(results: Results, criterion: str) -> str:
    assert results.human
    means, digits = results.human.means[criterion], results.human.criteria[criterion].digits
    known = list(dict.fromkeys([*results.systems, *means]))
    rows = [ForestRow(name, known.index(name), mean) for name, mean in means.items()]
    what = "Bradley-Terry strength for" if results.human.criteria[criterion].outcomes else "Mean"
    title = f"{what} {criterion} with 95% intervals"
    return figure_html(title, forest(title, rows, criterion, digits)) if rows else ""


def time_chart(results: Results, metric: str) -> str:
    entries, standings = results.run.manifest.systems, results.analysis.rankings[metric].standings
    timed = {name: max(time, _INSTANT) for name in standings if (time := entries[name].seconds)}
    if len(timed) < 2:
        return ""
    series = []
    for name, time in timed.items():
        score = standings[name].score.value
        mark = Mark(
            math.log10(time),
            score,
            f"{figure(score, results.analysis.rankings[metric].digits)} in {time:.2f} s",
        )
        series.append(Series(name, results.systems.index(name), (), [mark]))
    low, high = math.floor(math.log10(min(timed.values()))), math.floor(math.log10(max(timed.values()))) + 1
    ticks = [(power, f"{10**power:g}") for power in range(low, high + 1)]
    axis = Axis("Seconds to train and translate (log scale)", low, high, ticks)
    return line_chart(
        "Quality against time",
        series,
        axis,
        results.heading(metric),
        "Each system is timed as if it had run alone.",
    )


def _by_category(
    results: Results,
    metric: str,
    scores: Mapping[str, Sequence[Number | None]],
    labels: Sequence[str],
    title: str,
) -> tuple[list[Series], Axis]:
    series, digits = [], results.digits(metric)
    for system, numbers in scores.items():
        marks = [
            Mark(place, number.value, f"{figure(number.value, digits)} {interval_text(number, digits)}")
            for place, number in enumerate(numbers)
            if number
        ]
        series.append(
            Series(system, results.systems.index(system), [(mark.x, mark.y) for mark in marks], marks)
        )
    return series, Axis(title, -0.3, len(labels) - 0.7, list(enumerate(labels)))


def slices_chart(results: Results, metric: str) -> str:
    """By match band; or by length, in a run with no training data."""
    kind = BAND if BAND in results.analysis.slices else LENGTH
    parts, subject = results.analysis.slices[kind], slices.slice_subject(results, kind)
    scores = {system: [part.scores[metric][system] for part in parts] for system in results.systems}
    series, axis = _by_category(results, metric, scores, [part.label for part in parts], subject.capitalize())
    note = f"Segments, from left to right: {'; '.join(f'{part.segments:,}' for part in parts)}."
    return line_chart(f"{metric_name(metric)} by {subject}", series, axis, results.heading(metric), note)


def calibration_chart(results: Results) -> str:
    levels, metric = list(reversed(CONFIDENCE_FLOORS)), results.analysis.calibrating
    scores = {
        system: [
            group.score if group.segments >= FEWEST_FOR_INTERVAL else None
            for group in reversed([*calibration.groups.values()])
        ]
        for system, calibration in handover.calibrations(results).items()
    }
    series, axis = _by_category(results, metric, scores, levels, "The system's own confidence, %")
    note = f"The steeper, the better a guide. Levels with under {FEWEST_FOR_INTERVAL} segments are left out."
    return line_chart(f"{metric_name(metric)} by confidence", series, axis, results.heading(metric), note)


def sorted_chart(results: Results, metric: str) -> str:
    sign, shares = results.analysis.rankings[metric].sign, np.arange(101.0)
    series = []
    for style, system in enumerate(results.systems):
        curve = handover.sorted_curve(results.segment_scores(metric, system), sign, shares)
        line = [(share, min(score, _TOP_SCORE)) for share, score in enumerate(curve) if score is not None]
        # Curves meet at their ends, so each gets a few shapes along the way, staggered.
        marks = [
            Mark(x, y, f"{figure(y, results.digits(metric))} at {x}%")
            for x, y in line[10 + 3 * style % 30 :: 30]
        ]
        series.append(Series(system, style, line, marks))
    axis = Axis("Share of segments, each system's best first", 0, 100, _PERCENT_TICKS)
    note = "The later a curve turns, the more segments the system translates well."
    if sign < 0 and results.run.manifest.metrics[metric].scale[1] == _TOP_SCORE:
        note += f" Scores above {_TOP_SCORE} are drawn at {_TOP_SCORE}."
    return line_chart("Sorted segment scores", series, axis, results.heading(metric), note)


def block_chart(chart: Chart) -> str:
    """A line keeps its style from chart to chart if it keeps its place among them, even with no points."""
    places = [x for line in chart.lines.values() for x, _ in line]
    series = []
    for style, (name, line) in enumerate(chart.lines.items()):
        # A few shapes along each line, staggered, tell lines apart where they end together.
        step = max(1, len(line) // 3)
        marks = [
            Mark(x, y, f"{figure(y)} at {figure(x)}")
            for x, y in line[step * (style + 1) // (len(chart.lines) + 1) :: step]
        ]
        series.append(Series(name, style, line, marks))
    return (
        line_chart(chart.title, series, Axis.around(chart.x_title, places), chart.y_title, chart.note)
        if places
        else ""
    )


def threshold_chart(results: Results, memory: str) -> str:
    series = []
    for advice in handover.ordered_advice(results):
        if advice.memory == memory:
            line = [(threshold, score) for threshold, score in enumerate(advice.curve) if score is not None]
            marks = [
                Mark(
                    x,
                    y,
                    f"{figure(y, results.digits())} with the memory used from {handover.threshold_label(x)}",
                )
                for x, y in line
                if x == advice.threshold
            ]
            style, label = results.systems.index(advice.fallback), handover.threshold_label(advice.threshold)
            series.append(Series(advice.fallback, style, line, marks, label))
    axis = Axis(f"Lowest match that {memory} takes", 0, NEVER, _PERCENT_TICKS)
    note = (
        f"At the left {memory} takes all, at the right none. "
        "Each fallback's advised threshold follows its name, and has a shape on its line."
    )
    heading = results.heading(results.analysis.primary)
    return line_chart(f"Handing over from {memory}, in hindsight", series, axis, heading, note)


def wins_chart(results: Results, metric: str) -> str:
    ranking = results.analysis.rankings[metric]
    names = list(ranking.standings)
    if len(names) < 2:
        return ""
    headings = "".join(f'<th scope="col"><bdi>{text(name)}</bdi></th>' for name in names)
    rows = "".join(
        f'<tr><th scope="row"><bdi>{text(a)}</bdi></th>{"".join(_pair_cell(ranking, a, b) for b in names)}</tr>'
        for a in names
    )
    grid = f'<table class="wins"><thead><tr><td></td>{headings}</tr></thead><tbody>{rows}</tbody></table>'
    note = (
        "The row's score less the column's, and below it the segments won and lost. "
        f"▲ significantly better, ▽ significantly worse, ≈ cannot be told apart{results.analysis.design.scope}."
    )
    title = f"Pairwise wins by {metric_name(metric)}"
    return figure_html(title, scrolling(grid, title), note)


def _pair_cell(ranking: Ranking, a: str, b: str) -> str:
    if a == b:
        return "<td></td>"
    pair = ranking.between(a, b)
    kind, sign = (
        ("won", "▲") if ranking.beats(a, b) else ("lost", "▽") if ranking.beats(b, a) else ("tied", "≈")
    )
    return (
        f'<td class="{kind}" title="{interval_text(pair.delta, ranking.digits)}, corrected p {pair.p_adjusted:.2g}">'
        f"{sign} {pair.delta.value:+z.{ranking.digits}f} <small>{pair.wins:,}–{pair.losses:,}</small></td>"
    )

"""Tables of when to hand over, and of how far a system's own confidence can be trusted."""

import numpy as np

from harness.analysis.handover import FOLDS, NEVER, Handover
from harness.analysis.outputs import HIGH, Calibration
from harness.analysis.resampling import Floats
from harness.blocks import Column, Table, table_of
from harness.report.cells import metric_name, percent
from harness.report.results import Results

_SHOWN_THRESHOLDS = (0, 50, 60, 70, 75, 80, 85, 90, 95, 100, NEVER)
_SHOWN_SHARES = (10, 25, 50, 75, 90)


def ordered_advice(results: Results) -> list[Handover]:
    place = results.systems.index
    return sorted(
        results.analysis.handovers, key=lambda advice: (place(advice.memory), place(advice.fallback))
    )


def best_advice(results: Results) -> Handover | None:
    """Of the pairs of a memory and another kind of system, the one that scores best together."""
    entries, sign = results.run.manifest.systems, results.primary.sign if results.primary else 1
    candidates = [advice for advice in results.analysis.handovers if not entries[advice.fallback].is_memory]
    return max(candidates, key=lambda advice: sign * advice.score.value, default=None)


def threshold_label(threshold: int) -> str:
    return {0: "always", NEVER: "never"}.get(threshold, f"{threshold}%")


def advice_table(results: Results) -> Table:
    advice, metric = ordered_advice(results), results.analysis.primary
    digits = max([results.digits(), *(pair.digits for pair in advice)])
    return table_of(
        "Hand-over advice",
        [
            ("Memory", [pair.memory for pair in advice]),
            ("Fallback", [pair.fallback for pair in advice]),
            ("Use memory from", [threshold_label(pair.threshold) for pair in advice]),
            (Column("To memory %", 0), [pair.memory_share for pair in advice]),
            (Column("To fallback %", 0), [100 - pair.memory_share for pair in advice]),
            (Column(f"Combined {metric_name(metric)}", digits), [pair.score for pair in advice]),
            (Column("Gain", digits), [pair.gain for pair in advice]),
            ("Significant", ["yes" if pair.gains else "no" for pair in advice]),
            (Column("Oracle", digits), [pair.oracle for pair in advice]),
        ],
        "The threshold is a fuzzy-match percentage, to give as linked.match (always is 0, never 101). "
        f"The combined score is cross-validated over {FOLDS} folds, "
        "and the gain is over the better of the two alone. The oracle takes each segment's better output.",
    )


def thresholds_table(results: Results) -> Table:
    advice = ordered_advice(results)
    by_threshold = [
        (results.column(threshold_label(threshold)), [pair.curve[threshold] for pair in advice])
        for threshold in _SHOWN_THRESHOLDS
    ]
    return table_of(
        f"{metric_name(results.analysis.primary)} by threshold (hindsight)",
        [("Memory, fallback", [f"{pair.memory}, {pair.fallback}" for pair in advice]), *by_threshold],
        "The score when the memory is used from that match up. The best of these flatters, being chosen on "
        "the test set itself.",
    )


def calibrations(results: Results) -> dict[str, Calibration]:
    outputs = results.analysis.outputs
    return {system: found for system in results.systems if (found := outputs[system].calibration)}


def confidence_table(results: Results) -> Table:
    """Carl and Hansen's table of the match score M against TS1."""
    by_system, metric = calibrations(results), results.analysis.calibrating
    found, size = by_system.values(), results.run.manifest.corpus.test
    higher = not by_system or results.analysis.rankings[metric].higher_is_better
    good, perfect = (f"> {HIGH}", "= 100") if higher else (f"< {100 - HIGH}", "= 0")
    # These two marks mean nothing on another scale.
    on_scale = found if by_system and results.run.manifest.metrics[metric].scale == (0, 100) else ()
    return table_of(
        "Confidence against quality",
        [
            ("System", list(by_system)),
            (f"Confidence > {HIGH}%", [system.confident for system in found]),
            ("% of segments", [percent(system.confident, size) for system in found]),
            (
                f"% of those with {metric_name(metric)} {good}",
                [percent(system.good, system.confident) for system in on_scale],
            ),
            (
                f"% of those with {metric_name(metric)} {perfect}",
                [percent(system.perfect, system.confident) for system in on_scale],
            ),
            (Column("Rank correlation", 2), [system.correlation for system in found]),
        ],
        f"Spearman's correlation of confidence with {metric_name(metric)} by segment: 1 is a perfect guide, 0 none.",
    )


def calibration_table(results: Results) -> Table:
    metric = results.analysis.calibrating
    rows = tuple(
        (system, f"{level}%", group.segments, group.score)
        for system, calibration in calibrations(results).items()
        for level, group in calibration.groups.items()
        if group.segments
    )
    return Table(
        f"{metric_name(metric)} by confidence",
        (*map(Column, ("System", "Confidence", "Segments")), results.column(metric_name(metric), metric)),
        rows,
    )


def sorted_curve(values: Floats, sign: int, shares: Floats) -> list[float | None]:
    """With the values sorted best first, the one at each share (0-100) of the way along."""
    known = values[~np.isnan(values)]
    if not len(known):
        return [None] * len(shares)
    ordered = sign * np.sort(sign * known)[::-1]
    curve: list[float | None] = ordered[
        np.maximum(0, np.ceil(shares * len(known) / 100).astype(int) - 1)
    ].tolist()
    return curve


def sorted_scores_table(results: Results, metric: str) -> Table:
    sign, shares = results.analysis.rankings[metric].sign, np.array(_SHOWN_SHARES, float)
    curves = [
        sorted_curve(results.segment_scores(metric, system), sign, shares) for system in results.systems
    ]
    by_share = [
        (results.column(f"Best {share}%", metric), [curve[place] for curve in curves])
        for place, share in enumerate(_SHOWN_SHARES)
    ]
    note = "The score that a system reaches on its best so many segments."
    return table_of(
        f"Sorted segment scores in {metric_name(metric)}", [("System", results.systems), *by_share], note
    )

"""Each judge beside the others, and against the control items."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np

from harness.analysis.resampling import Floats
from harness.human.criteria import Criterion
from harness.human.judgements import Rating, RatingKey, Ratings
from harness.human.statistics.frame import Frame

ENOUGH_ITEMS = 10
ENOUGH_CONTROLS = 3
LARGE_OFFSET = 0.15
"""As a share of the scale."""
LARGE_REPEAT_GAP = 0.25
"""As a share of the scale."""
LEAST_CAUGHT = 60.0
"""The percentage of degraded copies that an attentive judge scores worse than their originals."""
_STANDARD_ERRORS = 3
_LEAST_USUAL_CORRELATION = 0.2


@dataclass(frozen=True)
class JudgeResult:
    ratings: int
    mean: float
    shared: int
    """Items that someone else rated too."""
    offset: float | None
    """On those items, the mean difference from the others' mean."""
    correlation: float | None
    repeats: int
    repeat_gap: float | None
    degraded: int
    """Degraded copies whose original could have been scored worse."""
    caught: float | None
    concerns: tuple[str, ...] = ()


def judge_results(
    frame: Frame, controls: Sequence[tuple[RatingKey, Rating]], ratings: Ratings
) -> dict[str, JudgeResult]:
    votes, criterion = frame.votes, frame.criterion
    with np.errstate(invalid="ignore", divide="ignore"):
        others = (np.bincount(votes.unit, votes.score)[votes.unit] - votes.score) / (
            np.bincount(votes.unit)[votes.unit] - 1
        )
    changes = _control_changes(criterion, controls, ratings)
    bounds = np.flatnonzero(np.diff(votes.judge)) + 1
    rows = list(zip(frame.judges, np.split(votes.score, bounds), np.split(others, bounds), strict=True))
    results = {
        name: _result(own, theirs, changes[name, "repeat"], changes[name, "degraded"])
        for name, own, theirs in rows
    }
    # Of two judges who differ, neither can be called the odd one.
    peers = [result for result in results.values() if result.shared >= ENOUGH_ITEMS]
    correlations = [result.correlation for result in peers if result.correlation is not None]
    usual = median(correlations) if len(correlations) > 2 else None
    for name, own, theirs in rows:
        concerns = [*_control_concerns(results[name], criterion)]
        if len(own) >= ENOUGH_ITEMS and own.min() == own.max():
            concerns.append("gave one score throughout")
        if len(peers) > 2 and results[name].shared >= ENOUGH_ITEMS:
            concerns += _peer_concerns(results[name], own - theirs, usual, criterion)
        results[name] = replace(results[name], concerns=tuple(concerns))
    return results


def _control_changes(
    criterion: Criterion, controls: Sequence[tuple[RatingKey, Rating]], ratings: Ratings
) -> dict[tuple[str, str], list[float]]:
    """By judge and kind of control, how much better each was scored than its original."""
    changes = defaultdict(list)
    for key, rating in controls:
        original = ratings.get(key._replace(control=""))
        if original and (key.control == "repeat" or original.score != criterion.worst):
            changes[key.judge, key.control].append(criterion.sign * (rating.score - original.score))
    return changes


def _result(own: Floats, others: Floats, repeats: Sequence[float], degraded: Sequence[float]) -> JudgeResult:
    shared = np.isfinite(others)
    mine, theirs = own[shared], others[shared]
    varies = len(mine) > 2 and np.ptp(mine) > 0 and np.ptp(theirs) > 1e-9
    return JudgeResult(
        ratings=len(own),
        mean=float(own.mean()),
        shared=len(mine),
        offset=float((mine - theirs).mean()) if len(mine) else None,
        correlation=float(np.corrcoef(mine, theirs)[0, 1]) if varies else None,
        repeats=len(repeats),
        repeat_gap=fmean(map(abs, repeats)) if repeats else None,
        degraded=len(degraded),
        caught=100 * fmean(change < 0 for change in degraded) if degraded else None,
    )


def _control_concerns(result: JudgeResult, criterion: Criterion) -> Iterator[str]:
    if result.repeats >= ENOUGH_CONTROLS and (result.repeat_gap or 0) > LARGE_REPEAT_GAP * criterion.span:
        yield "fails the repeated controls"
    if result.degraded >= ENOUGH_CONTROLS and (result.caught or 0) < LEAST_CAUGHT:
        yield "fails the degraded controls"


def _peer_concerns(
    result: JudgeResult, gaps: Floats, usual: float | None, criterion: Criterion
) -> Iterator[str]:
    gaps = criterion.sign * gaps[np.isfinite(gaps)]
    chance = _STANDARD_ERRORS * gaps.std(ddof=1) / math.sqrt(len(gaps))
    if abs(gaps.mean()) > max(LARGE_OFFSET * criterion.span, chance):
        yield f"is {'milder' if gaps.mean() > 0 else 'harsher'} than the others"
    if usual and usual > _LEAST_USUAL_CORRELATION and result.correlation is not None:
        shortfall = usual - result.correlation
        if shortfall > max(usual / 2, 2 / math.sqrt(result.shared)):
            yield "disagrees with the others"

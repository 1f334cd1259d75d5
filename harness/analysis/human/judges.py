"""Quality control: each judge beside the others, and against the control items."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np

from harness.analysis.human.ratings import RatingArrays, Votes
from harness.analysis.resampling import Floats
from harness.store.criteria import Criterion
from harness.store.judgements import Control, Rating, RatingKey, Ratings

ENOUGH_ITEMS = 10
ENOUGH_CONTROLS = 3
LARGE_OFFSET = 0.2
"""From the median judge's offset, as a share of the scale."""
LARGE_REPEAT_GAP = 0.25
"""As a share of the scale."""
LEAST_CAUGHT = 60.0
"""The percentage of degraded copies that an attentive judge scores worse than their originals."""
REVERSED = "seems to have reversed the scale"
OPPOSED = "rates the opposite way to another judge"
_STANDARD_ERRORS = 3
_CLEAR_CORRELATION = 0.2
_CLEAR_Z = 2.58
"""Fisher's z of unrelated scores is beyond this once in a hundred."""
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
    arrays: RatingArrays, controls: Sequence[tuple[RatingKey, Rating]], ratings: Ratings, metric: Floats
) -> dict[str, JudgeResult]:
    """`metric` has the primary metric's score of each rating's output, higher for better, or NaN."""
    votes, criterion = arrays.votes, arrays.criterion
    changes = _control_changes(criterion, controls, ratings)
    bounds = np.flatnonzero(np.diff(votes.judge)) + 1
    own, others, partners = (
        dict(zip(arrays.judges, np.split(values, bounds), strict=True))
        for values in (votes.score, _mean_of_others(votes, votes.score), _partners(votes))
    )
    results = {
        name: _result(own[name], others[name], changes[name, "repeat"], changes[name, "degraded"])
        for name in arrays.judges
    }
    # Of two judges who share items only with each other, neither can be called the odd one.
    peers = {
        name: result
        for name, result in results.items()
        if result.shared >= ENOUGH_ITEMS and np.nanmin(partners[name]) < max(np.nanmax(partners[name]), 0)
    }
    # A penalty has no scale to reverse, and to prefer the better system every time is no fault.
    is_pairwise = criterion.protocol == "pairwise"
    directions = {} if criterion.protocol == "mqm" else _direction_concerns(arrays, metric)
    for place, (name, result) in enumerate(results.items()):
        concerns = list(_control_concerns(result, criterion))
        if place in directions:
            concerns.insert(0, directions[place])
            peers.pop(name, None)
        if result.ratings >= ENOUGH_ITEMS and np.ptp(own[name]) == 0 and not (is_pairwise and result.mean):
            concerns.append("gave one score throughout")
        results[name] = replace(result, concerns=tuple(concerns))
    if len(peers) > 2:
        offset = median(peer.offset or 0 for peer in peers.values())
        correlation = median(peer.correlation or 0 for peer in peers.values())
        for name, peer in peers.items():
            gaps = own[name] - others[name] - offset
            found = (
                *(() if is_pairwise else _severity(gaps[~np.isnan(gaps)], criterion)),
                *_disagreement(peer, correlation),
            )
            results[name] = replace(peer, concerns=results[name].concerns + found)
    return results


def _direction_concerns(arrays: RatingArrays, metric: Floats) -> dict[int, str]:
    """By the judge's place. Those who run against the rest are reversed; if they are as many, the metric decides."""
    votes, criterion = arrays.votes, arrays.criterion
    by_judge = np.split(np.arange(len(votes.judge)), np.flatnonzero(np.diff(votes.judge)) + 1)
    by_unit = np.full(len(votes.unit_segment), np.nan)
    by_unit[arrays.unit] = metric
    scores, metric = criterion.sign * votes.score, by_unit[votes.unit]

    def follows_metric(judges: Sequence[int]) -> float:
        own = np.isin(votes.judge, judges)
        return _clear_z(scores[own], metric[own])

    # One at a time, as a reversed judge drags down the correlation of those who share items with them.
    turned: list[int] = []
    mended = votes.score.copy()
    while True:
        others = _mean_of_others(votes, mended)
        agreement = [_clear_z(mended[own], others[own]) for own in by_judge]
        if min(agreement) >= 0 or (worst := int(np.argmin(agreement))) in turned:
            break
        turned.append(worst)
        mended[by_judge[worst]] = criterion.low + criterion.high - mended[by_judge[worst]]
    beside = np.isin(votes.unit, votes.unit[np.isin(votes.judge, turned)])
    rest = np.setdiff1d(votes.judge[beside], turned).tolist()
    if turned and len(rest) <= len(turned):
        lean = follows_metric(rest) - follows_metric(turned)
        if lean == 0:
            return dict.fromkeys([*turned, *rest], OPPOSED)
        turned = turned if lean > 0 else rest
    # A judge who shares no items can be set against the others only through the metric.
    alone = [
        judge
        for judge, own in enumerate(by_judge)
        if np.isfinite(others[own]).sum() < ENOUGH_ITEMS
        and _clear_z(scores[own], metric[own])
        < 0
        < follows_metric(np.setdiff1d(votes.judge, [judge]).tolist())
    ]
    return dict.fromkeys([*turned, *alone], REVERSED)


def _correlation(x: Floats, y: Floats) -> float | None:
    varies = len(x) > 2 and np.ptp(x) > 1e-9 and np.ptp(y) > 1e-9
    return float(np.corrcoef(x, y)[0, 1]) if varies else None


def _clear_z(x: Floats, y: Floats) -> float:
    """Fisher's z of the correlation where `y` is known; 0 if it is weak, or may be chance."""
    known = np.isfinite(y)
    r = _correlation(x[known], y[known]) if known.sum() >= ENOUGH_ITEMS else None
    if r is None or abs(r) < _CLEAR_CORRELATION:
        return 0
    z = math.atanh(0.9999 * r) * math.sqrt(known.sum() - 3)
    return z if abs(z) > _CLEAR_Z else 0


def _mean_of_others(votes: Votes, values: Floats) -> Floats:
    """For each vote, the mean of `values` over the other votes on its unit; NaN if there are none."""
    sums, counts = np.bincount(votes.unit, values)[votes.unit], np.bincount(votes.unit)[votes.unit]
    return (sums - values) / np.where(counts > 1, counts - 1, np.nan)


def _partners(votes: Votes) -> Floats:
    """For each vote, the one other judge of its unit; -1 if there are several, and NaN if there is none."""
    has_several = np.bincount(votes.unit)[votes.unit] > 2
    return np.where(has_several, -1, _mean_of_others(votes, votes.judge.astype(np.float64)))


def _control_changes(
    criterion: Criterion, controls: Sequence[tuple[RatingKey, Rating]], ratings: Ratings
) -> dict[tuple[str, Control], list[float]]:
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
    return JudgeResult(
        ratings=len(own),
        mean=float(own.mean()),
        shared=len(mine),
        offset=float((mine - theirs).mean()) if len(mine) else None,
        correlation=_correlation(mine, theirs),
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


def _severity(gaps: Floats, criterion: Criterion) -> Iterator[str]:
    chance = _STANDARD_ERRORS * gaps.std(ddof=1) / math.sqrt(len(gaps))
    if abs(gaps.mean()) > max(LARGE_OFFSET * criterion.span, chance):
        yield f"is {'milder' if criterion.sign * gaps.mean() > 0 else 'harsher'} than the others"


def _disagreement(result: JudgeResult, usual: float) -> Iterator[str]:
    """Less than half of the usual correlation, by more than chance."""
    if usual > _LEAST_USUAL_CORRELATION and result.correlation is not None:
        shortfall = usual - result.correlation
        if shortfall > max(usual / 2, 2 / math.sqrt(result.shared)):
            yield "disagrees with the others"

"""Pairwise preferences: wins, ties and losses for each pair, and Bradley-Terry strengths for the order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from harness.analysis.human.ratings import RatingArrays, codes_of, group_means, rating_arrays
from harness.analysis.human.systems import SystemResult
from harness.analysis.resampling import Floats, Indices, draw_counts
from harness.analysis.sampling import sampled_estimates
from harness.store.criteria import Criterion
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import Rating, RatingKey, Study

_PRIOR_TIES = 1.0
"""Added to each pair that was compared, so that a system that never lost has a finite strength."""
_MOST_STEPS = 50
_PRECISION = 1e-7
_RIDGE = 1e-9


@dataclass(frozen=True)
class Outcomes:
    a: str
    b: str
    wins: int
    """Of `a`."""
    ties: int
    losses: int


@dataclass(frozen=True)
class Games:
    """An entry for each preference, and for each tie of two equal outputs that no judge was asked about."""

    first: Indices
    second: Indices
    """The later of the two systems."""
    segment: Indices
    score: Floats

    @cached_property
    def pairs(self) -> tuple[Indices, Indices, Indices]:
        """The two systems of each pair, and the pair of each entry."""
        width = self.second.max() + 1
        found, pair = np.unique(self.first * width + self.second, return_inverse=True)
        return found // width, found % width, pair

    def points(self, units: Indices) -> Floats:
        """Shape (units, 2, pairs): what each side of each pair won, with half a point for a tie."""
        first, _, pair = self.pairs
        cells, size = units[self.segment] * len(first) + pair, (units.max() + 1) * len(first)
        sides = [np.bincount(cells, (1 + sign * self.score) / 2, size) for sign in (1, -1)]
        return np.stack([side.reshape(-1, len(first)) for side in sides], axis=1)

    def strengths(self, points: Floats, start: Floats) -> Floats:
        """Shape (samples, systems), from points of shape (samples, 2, pairs), by Newton's method from `start`.

        They are log odds. Each step sums to 0 over any group of connected systems, and so do the strengths.
        """
        first, second, _ = self.pairs
        incidence = np.eye(len(start))[first] - np.eye(len(start))[second]
        won, played = points[:, 0] + _PRIOR_TIES / 2, points.sum(axis=1) + _PRIOR_TIES
        strengths, diagonal = np.tile(start, (len(points), 1)), np.arange(len(start))
        for _ in range(_MOST_STEPS):
            chance = 1 / (1 + np.exp(strengths[:, second] - strengths[:, first]))
            hessian = np.zeros((len(points), len(start), len(start)))
            hessian[:, first, second] = hessian[:, second, first] = played * chance * (chance - 1)
            hessian[:, diagonal, diagonal] = _RIDGE * played.sum() / len(points) - hessian.sum(axis=2)
            step = np.linalg.solve(hessian, ((won - played * chance) @ incidence)[:, :, None])[:, :, 0]
            longest = np.abs(step).max(axis=1, keepdims=True)
            strengths += step / np.maximum(longest, 1)
            if longest.max() < _PRECISION:
                break
        # Rounding keeps the result the same however many threads share a product.
        return strengths.round(6) + 0.0


@dataclass(frozen=True)
class PreferenceArrays(RatingArrays):
    """Each `score` is that of `system` against `against`: 1, 0 or -1."""

    against: Indices
    games: Games
    strengths: Floats

    @cached_property
    def judged(self) -> Floats:
        """Each output's wins less its losses, as a share of its comparisons."""
        games = self.games
        items = np.concatenate([games.first, games.second]) * len(self.segments) + np.tile(games.segment, 2)
        means = group_means(items, np.concatenate([games.score, -games.score]), self.exact.size)
        return means.reshape(self.exact.shape)

    @cached_property
    def ranking(self) -> Indices:
        return np.argsort(-self.strengths, kind="stable")

    def direct_differences(self, a: int, b: int) -> Floats:
        games = self.games
        own = np.flatnonzero((games.first == min(a, b)) & (games.second == max(a, b)))
        return group_means(games.segment[own], games.score[own] * (1 if a < b else -1), len(self.segments))

    def beside(self, scores: Floats) -> Floats:
        return np.asarray(scores[self.system, self.segment] - scores[self.against, self.segment])

    def outcomes(self) -> list[Outcomes]:
        """With the stronger system first."""
        first, second, pair = self.games.pairs
        counts = np.bincount(3 * pair + (1 - self.games.score).astype(np.intp), minlength=3 * len(first))
        place, names = np.argsort(self.ranking), self.systems
        return [
            Outcomes(names[a], names[b], *own)
            if place[a] < place[b]
            else Outcomes(names[b], names[a], *own[::-1])
            for a, b, own in zip(first, second, counts.reshape(-1, 3).tolist(), strict=True)
        ]

    def system_results(self) -> dict[str, SystemResult]:
        """Best first, with the strength in place of a mean."""
        games, known = self.games, ~np.isnan(self.judged)
        sampling = self.sampling.among(rated := known.any(axis=0))
        units = np.zeros(len(rated), np.intp)
        units[rated] = sampling.units
        points = games.points(units).astype(np.float32)
        flat = points.reshape(len(points), -1)
        drawn = np.concatenate([counts @ flat for counts in draw_counts(len(points), sampling.seed)])
        samples = games.strengths(drawn.reshape(-1, *points.shape[1:]).astype(np.float64), self.strengths)
        strengths = sampled_estimates(self.strengths, samples.T, sampling)
        results = {}
        for place in self.ranking.tolist():
            scores = np.concatenate([games.score[games.first == place], -games.score[games.second == place]])
            counts = tuple((score, int((scores == score).sum())) for score in (-1.0, 0.0, 1.0))
            strength, count = strengths[place] if len(scores) else None, int(known[place].sum())
            results[self.systems[place]] = SystemResult(
                strength, None, None, count, count, 0, 0, len(scores), counts, None
            )
        return results


def preference_arrays(
    criterion: Criterion, ratings: Sequence[tuple[RatingKey, Rating]], study: Study, outputs: JudgedTexts
) -> PreferenceArrays:
    plain = rating_arrays(criterion, ratings, study, outputs)
    system, against = plain.system, codes_of([key.against for key, _ in ratings], plain.systems)
    ties = _unasked_ties(ratings, study, outputs)
    firsts = np.concatenate([system, codes_of([a for a, _, _ in ties], plain.systems)])
    seconds = np.concatenate([against, codes_of([b for _, b, _ in ties], plain.systems)])
    games = Games(
        np.minimum(firsts, seconds),
        np.maximum(firsts, seconds),
        np.concatenate([plain.segment, np.searchsorted(plain.segments, [tie[2] for tie in ties])]),
        np.append(plain.score, np.zeros(len(ties))) * np.where(firsts < seconds, 1, -1),
    )
    everything = games.points(np.zeros(len(plain.segments), np.intp))
    (strengths,) = games.strengths(everything, np.zeros(len(plain.systems)))

    # Judges are compared on which way they lean, so each item needs a way round that does not depend on names:
    # the stronger system first; or for two texts that stand for several systems, the lower digest.
    place, shared = (
        np.argsort(np.argsort(-strengths, kind="stable")),
        np.array([own.shared for _, own in ratings]),
    )
    digests = [outputs.digest(name, key.segment) for key, _ in ratings for name in (key.system, key.against)]
    texts = len(place) + codes_of(digests, sorted(set(digests))).reshape(-1, 2)
    sides = np.where(shared[:, None], texts, np.column_stack([place[system], place[against]]))
    turned, width = sides[:, 0] > sides[:, 1], sides.max() + 1
    unit = (plain.segment * width + sides.min(axis=1)) * width + sides.max(axis=1)
    changes: dict[str, Any] = {
        "system": np.where(turned, against, system),
        "score": np.where(turned, -plain.score, plain.score) + 0.0,
        "unit": np.unique(unit, return_inverse=True)[1],
    }
    kept = {field.name: getattr(plain, field.name) for field in fields(plain)}
    return PreferenceArrays(
        **(kept | changes), against=np.where(turned, system, against), games=games, strengths=strengths
    )


def _unasked_ties(
    ratings: Sequence[tuple[RatingKey, Rating]], study: Study, outputs: JudgedTexts
) -> list[tuple[str, str, int]]:
    """An export does not ask which of two equal outputs is the better.

    A pair's ties count in the share in which its other items have come back, or they would swamp the first answers.
    """
    exports = {rating.export for _, rating in ratings}
    sampled, rated = defaultdict[tuple[str, str], set[int]](set), defaultdict[tuple[str, str], set[int]](set)
    for sample in (sample for sample in study.samples if sample.export in exports):
        for pair in sample.pairs or combinations(sorted(sample.systems), 2):
            sampled[pair].update(sample.segments)
    for key, _ in ratings if sampled else ():
        rated[key.system, key.against].add(key.segment)
    ties = []
    for (a, b), segments in sorted(sampled.items()):
        both = {
            at
            for at in segments
            if all(outputs.digest(one, at) and not outputs.lacks(one, at) for one in (a, b))
        }
        equal = {at for at in both if outputs.digest(a, at) == outputs.digest(b, at)}
        sent, unasked = both - equal, sorted(equal - rated[a, b])
        share = len(sent & rated[a, b]) / len(sent) if sent else 1
        ties += [(a, b, at) for at in unasked[: round(share * len(unasked))]]
    return ties

"""The best distinct translations of a problem, under given weights."""

from dataclasses import dataclass

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Doubles, Floats, Ints, Longs
from harness_plugins.language.bitext import END, START
from harness_plugins.language.ngrams import advance
from harness_plugins.systems.hybrid.features import FEATURES, OWN_FEATURES
from harness_plugins.systems.hybrid.fragments import WRITTEN, Offer
from harness_plugins.systems.hybrid.problems import Problem
from harness_plugins.systems.hybrid.search import Chart, Effort, best_paths, fill_futures, search
from harness_plugins.systems.hybrid.tallies import MIX, Records
from harness_plugins.systems.hybrid.writing import STEP, weighted

_CHOICES = 15
"""The most fragments tried for one span."""
_STEPS_PER_PLACE = 4
"""How many steps are scored for each place in the beam."""
_PATHS_PER_CANDIDATE = 6
"""Many paths spell the same words."""


@dataclass(frozen=True)
class Candidates:
    """Best first. Rows of `words` are padded with 0, and rows of `fragments`, which index the offer, with -1."""

    words: Ints
    fragments: Ints
    features: Floats


def decode(problem: Problem, weights: Doubles, effort: Effort, count: int) -> Candidates:
    size, judges = len(problem.words), problem.judges
    order, chart = _chart(problem, weights)
    offer = Offer(problem.offer.fragments[order], problem.offer.rows)
    steps = np.empty(1 + size * effort.beam * _STEPS_PER_PLACE, STEP)
    steps[0] = 0
    steps["future"][0], steps["history"][0] = chart.futures[0, size], END
    steps["word_state"][0] = advance(judges.word_model, 0, START)[1]
    steps["class_state"][0] = advance(judges.class_model, 0, START)[1]
    beams = np.full((size + 1, effort.beam), -1, np.int32)
    beams[0, 0] = 0
    search(offer, chart, judges, effort, beams, steps)
    paths = np.zeros((count * _PATHS_PER_CANDIDATE, size), np.int32)
    paths = paths[: best_paths(steps, int(beams[size, 0]), paths)]
    keys, lengths = np.zeros((2, len(paths)), np.int64)
    _identify(offer, steps, paths, keys, lengths)
    distinct = np.sort(np.unique(keys, return_index=True)[1])[:count]
    words = np.zeros((len(distinct), lengths[distinct].max()), np.int32)
    chosen = np.full((len(distinct), size), -1, np.int32)
    features = np.zeros((len(distinct), FEATURES), np.float32)
    _follow(offer, steps, paths[distinct], words, chosen, features)
    return Candidates(words, np.append(order, -1).astype(np.int32)[chosen], features)


def _chart(problem: Problem, weights: Doubles) -> tuple[Longs, Chart]:
    """The order of the fragments, by span and then best first, and the chart of them in that order."""
    fragments, places = problem.offer.fragments, len(problem.words) + 1
    scores = weighted(fragments["features"], weights[:OWN_FEATURES])
    estimates = scores + weighted(problem.alone, weights[OWN_FEATURES:])
    spans = fragments["start"] * places + fragments["end"]
    order = np.lexsort((-estimates, spans))
    counts = np.bincount(spans, minlength=places**2)
    firsts = np.cumsum(counts) - counts
    choices = np.column_stack([firsts, (firsts + np.minimum(counts, _CHOICES)) * (counts > 0)])
    chart = Chart(
        choices.astype(np.int32).reshape(places, places, 2),
        scores[order],
        estimates[order],
        np.zeros((places, places)),
        np.cumulative_sum(problem.given.order_costs, axis=0, include_initial=True),
        problem.given.marks_before,
        weights,
    )
    fill_futures(chart)
    return order, chart


@kernel
def _identify(offer: Offer, steps: Records, paths: Ints, keys: Longs, lengths: Longs) -> None:
    """Give each path a hash of its words, and their number."""
    fragments, rows = offer
    for path in range(len(paths)):
        for index in paths[path]:
            if index == 0:
                break
            fragment = fragments[steps[index]["fragment"]]
            lengths[path] += fragment["length"]
            for row in range(fragment["first"] + fragment["length"] - 1, fragment["first"] - 1, -1):
                keys[path] = keys[path] * MIX + rows[row, WRITTEN]


@kernel
def _follow(offer: Offer, steps: Records, paths: Ints, words: Ints, chosen: Ints, features: Floats) -> None:
    fragments, rows = offer
    for path in range(len(paths)):
        written = used = 0
        for depth in range(paths.shape[1] - 1, -1, -1):
            if paths[path, depth] == 0:
                continue
            step = steps[paths[path, depth]]
            fragment = fragments[step["fragment"]]
            chosen[path, used] = step["fragment"]
            used += 1
            for row in range(fragment["first"], fragment["first"] + fragment["length"]):
                words[path, written] = rows[row, WRITTEN]
                written += 1
            for feature in range(OWN_FEATURES):
                features[path, feature] += fragment["features"][feature]
            for feature in range(OWN_FEATURES, FEATURES):
                features[path, feature] += step["features"][feature - OWN_FEATURES]

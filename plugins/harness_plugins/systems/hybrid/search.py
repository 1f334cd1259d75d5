"""Beam search for the best ways to cover the input with fragments.

Partial translations that cover equally many words compete. Of all the steps that could reach a given number,
only the most hopeful are scored, in order of hope, as in cube pruning.
"""

import heapq
from typing import NamedTuple

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Doubles, Ints, as_int
from harness_plugins.systems.hybrid.features import FEATURES, OWN_FEATURES, Feature
from harness_plugins.systems.hybrid.fragments import Offer
from harness_plugins.systems.hybrid.tallies import ENTRY, EXIT, MIX, Records, turn
from harness_plugins.systems.hybrid.word_order import REACH
from harness_plugins.systems.hybrid.writing import Judges, write

_IMPOSSIBLE = -1e9

Queue = list[tuple[float, int, int, float]]
"""A heap of (minus the score, a step, another index, another number). One type compiles faster than three."""


class Effort(NamedTuple):
    beam: int
    window: int
    """A fragment that leaves a gap behind it ends at most this many words after the gap's start."""
    margin: float = 8.0
    """A step is not scored if its hope is this far below the best score."""


class Chart(NamedTuple):
    """What is on offer for each span of the input, under the current weights."""

    choices: Ints
    """`choices[start, end]` bounds that span's fragments, which are sorted best first."""
    scores: Doubles
    """Per fragment, from its own features."""
    estimates: Doubles
    """The same, and its words written alone."""
    futures: Doubles
    """`futures[start, end]` is the best estimate for that span, whole or in parts."""
    order_costs: Doubles
    """`order_costs[end, j] - order_costs[start, j]` is the cost of putting a span before position j."""
    marks_before: Ints
    weights: Doubles


@kernel
def fill_futures(chart: Chart) -> None:
    choices, estimates, futures = chart.choices, chart.estimates, chart.futures
    for end in range(1, len(futures)):
        for start in range(end - 1, -1, -1):
            best = estimates[choices[start, end, 0]] if choices[start, end, 1] else _IMPOSSIBLE
            for middle in range(start + 1, end):
                best = max(best, futures[start, middle] + futures[middle, end])
            futures[start, end] = best


@kernel
def search(offer: Offer, chart: Chart, judges: Judges, effort: Effort, beams: Ints, steps: Records) -> None:
    """Fill `steps`, of which the first is the empty translation, and `beams[words covered]` with the best.

    `beams` comes filled with -1, apart from that first step.
    """
    size, made = len(beams) - 1, 1
    estimates, choices, (fragments, rows) = chart.estimates, chart.choices, offer
    for count in range(1, size + 1):
        hopes: Queue = [(0.0, 0, 0, 0.0) for _ in range(0)]
        scored = hopes[:]
        for done in range(count):
            _offer_steps(hopes, steps, beams[done], count - done, effort.window, chart)
        heapq.heapify(hopes)
        while len(hopes) and len(scored) < (len(steps) - 1) // size:
            cost, index, choice, future = heapq.heappop(hopes)
            if len(scored) and cost > scored[0][0] + effort.margin:
                break
            fragment, closes = fragments[choice], count == size
            if choice + 1 < choices[fragment["start"], fragment["end"], 1]:
                next_cost = cost + estimates[choice] - estimates[choice + 1]
                heapq.heappush(hopes, (next_cost, index, choice + 1, future))
            steps[made] = steps[index]
            step, first = steps[made], as_int(fragment["first"])
            step["previous"], step["future"], step["rival"] = index, future, -1
            step["features"].fill(0)
            write(step, rows, first, first + fragment["length"], closes, judges)
            _take(step, choice, closes, fragments, chart)
            way_back = chart.weights[Feature.DISTANCE] * abs(step["end"] - step["gap"])
            heapq.heappush(scored, (-(step["score"] + future + way_back), made, 0, 0.0))
            made += 1
        _keep_best(scored, steps, beams[count])


@kernel
def _offer_steps(hopes: Queue, steps: Records, beam: Ints, length: int, window: int, chart: Chart) -> None:
    """Add, for each step of the beam, the best fragment of each free span of this length."""
    choices, _, estimates, futures, order_costs, _, weights = chart
    size = len(futures) - 1
    for start in range(size - length + 1):
        end = start + length
        span, choice = (1 << end) - (1 << start), as_int(choices[start, end, 0])
        for rank in range(len(beam) if choices[start, end, 1] else 0):
            if beam[rank] < 0:
                break
            step = steps[beam[rank]]
            covered, gap = step["covered"], as_int(step["gap"])
            if covered & span or (start > gap and end > gap + window):
                continue
            left, right = start, end
            while left > gap and not covered >> (left - 1) & 1:
                left -= 1
            while right < size and not covered >> right & 1:
                right += 1
            future = step["future"] - futures[left, right] + futures[left, start] + futures[end, right]
            hope = step["score"] + future + estimates[choice]
            hope += weights[Feature.DISTANCE] * (abs(start - step["end"]) + (end - gap if start > gap else 0))
            hope += weights[Feature.JUMPS] * (start != step["end"])
            hope += weights[Feature.ORDER] * _order_cost(order_costs, covered | span, gap, start, end)
            hopes.append((-hope, as_int(beam[rank]), choice, future))


@kernel
def _order_cost(order_costs: Doubles, covered: int, gap: int, start: int, end: int) -> float:
    total = 0.0
    for later in range(gap, min(order_costs.shape[1], end + REACH)):
        total += (~covered >> later & 1) * (order_costs[end, later] - order_costs[start, later])
    return total


@kernel
def _take(step: np.void, choice: int, closes: bool, fragments: Records, chart: Chart) -> None:
    """Turn a copy of the previous step, with this fragment's words written, into the step that adds it."""
    fragment, features = fragments[choice], step["features"]
    marks_before, weights = chart.marks_before, chart.weights
    start, end, gap = as_int(fragment["start"]), as_int(fragment["end"]), as_int(step["gap"])
    covered, jump = step["covered"] | ((1 << end) - (1 << start)), start - step["end"]
    features[Feature.ORDER - OWN_FEATURES] = _order_cost(chart.order_costs, covered, gap, start, end)
    features[Feature.DISTANCE - OWN_FEATURES] = abs(jump)
    features[Feature.JUMPS - OWN_FEATURES] = jump != 0
    features[Feature.MARKS_JUMPED - OWN_FEATURES] = abs(marks_before[start] - marks_before[step["end"]])
    turns, way = Feature.ENTRY_STRAIGHT - OWN_FEATURES, turn(jump)
    features[turns + ENTRY + way] = fragment["turns"][ENTRY + way]
    if step["previous"]:
        features[turns + EXIT + way] = fragments[step["fragment"]]["turns"][EXIT + way]
    while covered >> gap & 1:
        gap += 1
    if closes:
        features[Feature.DISTANCE - OWN_FEATURES] += gap - end
        features[turns + EXIT + turn(gap - end)] += fragment["turns"][EXIT + turn(gap - end)]
    step["covered"], step["gap"], step["end"], step["fragment"] = covered, gap, end, choice
    step["score"] += chart.scores[choice]
    for feature in range(FEATURES - OWN_FEATURES):
        step["score"] += weights[OWN_FEATURES + feature] * features[feature]
    # The network looks further back than the n-gram states may, but steps are merged without regard to that.
    key = covered
    for part in (step["end"], step["history"][0], step["word_state"], step["class_state"]):
        key = key * MIX + part
    step["key"] = 0 if closes else key


@kernel
def _keep_best(scored: Queue, steps: Records, beam: Ints) -> None:
    """Fill the beam with the best steps that differ in their keys, and chain the others to them as rivals."""
    tails = np.empty(len(beam), np.int32)
    count = 0
    while len(scored):
        index = heapq.heappop(scored)[1]
        rank = 0
        while rank < count and steps[beam[rank]]["key"] != steps[index]["key"]:
            rank += 1
        if rank < count:
            steps[tails[rank]]["rival"] = tails[rank] = index
        elif count < len(beam):
            beam[count] = tails[count] = index
            count += 1


@kernel
def best_paths(steps: Records, last: int, paths: Ints) -> int:
    """Fill each row of `paths`, which are zeros, with the steps of the next best translation, last step first."""
    forks: Queue = [(-steps[last]["score"], last, 0, 0.0)]
    count = 0
    while len(forks) and count < len(paths):
        cost, index, parent, fork = heapq.heappop(forks)
        depth = int(fork)
        for shared in range(depth):
            paths[count, shared] = paths[parent, shared]
        while index:
            step, rival = steps[index], as_int(steps[index]["rival"])
            paths[count, depth] = index
            if rival >= 0:
                heapq.heappush(
                    forks, (cost + step["score"] - steps[rival]["score"], rival, count, float(depth))
                )
            index, depth = step["previous"], depth + 1
        count += 1
    return count

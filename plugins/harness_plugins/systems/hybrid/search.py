"""Beam search for the best ways to cover the input with fragments, writing the target from left to right.

A hypothesis is a partial translation: an earlier one, and one more fragment. Those that cover equally many
source words compete for a beam. Of all the extensions that could enter a beam, only those with the best
estimates are scored in full, as in cube pruning (Huang and Chiang).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harness.api import lean_kernel
from harness_plugins.language.arrays import Doubles, Floats, Ints, Longs, as_int
from harness_plugins.language.bitext import END, START
from harness_plugins.language.ngrams import advance
from harness_plugins.systems.hybrid.features import (
    ENTRY,
    EXIT,
    FEATURES,
    OWN_FEATURES,
    WRITTEN,
    Feature,
    FragmentTable,
    Records,
    orientation,
    weighted,
)
from harness_plugins.systems.hybrid.memory import HASH_BASE
from harness_plugins.systems.hybrid.models import CONTEXT, REACH, TargetModels, score_words
from harness_plugins.systems.hybrid.options import TranslationOptions

_FRAGMENTS_PER_SPAN = 15
_SCORED_PER_KEPT = 4
_MARGIN = 8.0
"""An extension is not scored if its estimate is this far below the best score."""
_IMPOSSIBLE = -1e9

HYPOTHESIS = np.dtype(
    [
        ("covered", "i8"),  # a bit for each source position
        ("key", "i8"),  # equal in hypotheses that all extensions would score alike
        ("score", "f8"),
        ("future", "f8"),  # the estimate for the positions that are not covered
        ("previous", "i4"),
        ("fragment", "i4"),
        ("recombined", "i4"),  # the next best hypothesis with the same key, or -1
        ("end", "i4"),  # of the latest fragment's span
        ("gap", "i4"),  # the first position that is not covered
        *((name, CONTEXT[name]) for name in CONTEXT.names or ()),
    ],
    align=True,
)

_ENTRY = np.dtype([("cost", "f8"), ("hypothesis", "i4"), ("index", "i4"), ("number", "f8")])
Heap = Records
"""Of entries, lowest first, from place 1. The `index` at place 0 counts them. Numba's `heapq` is slow to compile."""


def _heap(room: int) -> Heap:
    heap = np.empty(1 + room, _ENTRY)
    heap["index"][0] = 0
    return heap


@lean_kernel
def _order(entry: np.void) -> tuple[float, int]:
    return entry["cost"], entry["hypothesis"] << 32 | entry["index"]


@lean_kernel
def _push(heap: Heap, cost: float, hypothesis: int, index: int, number: float) -> None:
    place = heap[0]["index"] = heap[0]["index"] + 1
    while place > 1 and (cost, hypothesis << 32 | index) < _order(heap[place >> 1]):
        heap[place] = heap[place >> 1]
        place >>= 1
    entry = heap[place]
    entry["cost"], entry["hypothesis"], entry["index"], entry["number"] = cost, hypothesis, index, number


@lean_kernel
def _pop(heap: Heap) -> tuple[float, int, int, float]:
    top = heap[1]["cost"], as_int(heap[1]["hypothesis"]), as_int(heap[1]["index"]), heap[1]["number"]
    last, child = heap[0]["index"], 2
    while child < last:
        child += _order(heap[child + 1]) < _order(heap[child])
        if _order(heap[last]) <= _order(heap[child]):
            break
        heap[child >> 1] = heap[child]
        child *= 2
    heap[child >> 1], heap[0]["index"] = heap[last], last - 1
    return top


class Limits(NamedTuple):
    beam: int
    window: int
    """How many words ahead of an untranslated one the search may go."""


class _ScoredOptions(NamedTuple):
    """The translation options under the current weights."""

    ranked: Ints
    """The fragments, by span and then best first. A *rank* is a place in this."""
    spans: Ints
    """`spans[start, end]` bounds the ranks of that span's fragments; (0, 0) if it has none."""
    scores: Doubles
    """Per fragment, from its own features."""
    estimates: Doubles
    """Per rank, the same plus the score of its words with none before them."""
    futures: Doubles
    """`futures[start, end]` is the best estimate for that span, whole or in parts."""
    order_costs: Doubles
    """`order_costs[end, j] - order_costs[start, j]` is the cost of putting a span before position j."""
    marks_before: Ints
    horizons: Ints
    """A fragment that leaves a gap behind it ends by `horizons[gap]`: within the window and the sentence."""
    weights: Doubles


def search(
    options: TranslationOptions,
    weights: Doubles,
    limits: Limits,
    count: int,
    penalties: Doubles | float = 0.0,
) -> Derivations:
    """The best `count` distinct translations. `penalties` are added to the fragments' scores.

    The first hypothesis is the empty one.
    """
    size, models, chart = (
        len(options.words),
        options.models,
        _chart(options, weights, limits.window, penalties),
    )
    hypotheses = np.empty(1 + size * limits.beam * _SCORED_PER_KEPT, HYPOTHESIS)
    hypotheses[0] = 0
    empty = hypotheses[0]
    empty["future"], empty["history"] = chart.futures[0, size], END
    empty["word_state"] = advance(models.word_model, 0, START)[1]
    empty["class_state"] = advance(models.class_model, 0, START)[1]
    beams = np.full((size + 1, limits.beam), -1, np.int32)
    beams[0, 0] = 0
    heaps = _heap(limits.beam * size * (size + 1) // 2), _heap(limits.beam * _SCORED_PER_KEPT)
    _fill_beams(options.table, chart, models, beams, hypotheses, *heaps, np.empty(limits.beam, np.int32))
    # The complete hypotheses are all recombined with the best of them.
    paths = np.zeros((count * _PATHS_PER_TRANSLATION, size), np.int32)
    paths = paths[: _best_paths(hypotheses, int(beams[size, 0]), paths, _heap(1 + paths.size))]
    return _distinct_derivations(options.table, hypotheses, paths, count)


def _chart(
    options: TranslationOptions, weights: Doubles, window: int, penalties: Doubles | float
) -> _ScoredOptions:
    fragments, places = options.table.fragments, len(options.words) + 1
    scores = weighted(fragments["features"], weights[:OWN_FEATURES]) + penalties
    estimates = scores + weighted(options.alone, weights[OWN_FEATURES:])
    spans = fragments["start"] * places + fragments["end"]
    ranked = np.lexsort((-estimates, spans)).astype(np.int32)
    counts = np.bincount(spans, minlength=places**2)
    firsts = np.cumsum(counts) - counts
    bounds = (
        np.column_stack([firsts, firsts + np.minimum(counts, _FRAGMENTS_PER_SPAN)]) * (counts > 0)[:, None]
    )
    chart = _ScoredOptions(
        ranked,
        bounds.astype(np.int32).reshape(places, places, 2),
        scores,
        estimates[ranked],
        np.zeros((places, places)),
        np.cumulative_sum(options.source.order_costs, axis=0, include_initial=True),
        options.source.marks_before,
        _horizons(options, window),
        weights,
    )
    _fill_futures(chart.spans, chart.estimates, chart.futures)
    return chart


def _horizons(options: TranslationOptions, window: int) -> Ints:
    horizons = np.arange(len(options.words), dtype=np.int32) + np.int32(window)
    for place, word in enumerate(options.words):
        if word.ends_sentence:
            np.minimum(horizons[: place + 1], place, out=horizons[: place + 1])
    return horizons


@lean_kernel
def _fill_futures(spans: Ints, estimates: Doubles, futures: Doubles) -> None:
    for end in range(1, len(futures)):
        for start in range(end - 1, -1, -1):
            best = estimates[spans[start, end, 0]] if spans[start, end, 1] else _IMPOSSIBLE
            for middle in range(start + 1, end):
                best = max(best, futures[start, middle] + futures[middle, end])
            futures[start, end] = best


@lean_kernel
def _fill_beams(
    table: FragmentTable,
    chart: _ScoredOptions,
    models: TargetModels,
    beams: Ints,
    hypotheses: Records,
    extensions: Heap,
    scored: Heap,
    tails: Ints,
) -> None:
    """`beams[n]` comes to list the best hypotheses that cover n words, padded with -1."""
    size, made = len(beams) - 1, as_int(1)
    ranked, spans, estimates, (fragments, rows) = chart.ranked, chart.spans, chart.estimates, table
    for count in range(1, size + 1):
        extensions[0]["index"] = 0
        for done in range(count):
            _list_extensions(extensions, hypotheses, beams[done], count - done, chart)
        while extensions[0]["index"] and scored[0]["index"] < len(scored) - 1:
            cost, previous, rank, future = _pop(extensions)
            if scored[0]["index"] and cost > scored[1]["cost"] + _MARGIN:
                break
            fragment, closes = fragments[ranked[rank]], count == size
            if rank + 1 < spans[fragment["start"], fragment["end"], 1]:
                _push(extensions, cost + estimates[rank] - estimates[rank + 1], previous, rank + 1, future)
            hypotheses[made] = hypotheses[previous]
            new, first = hypotheses[made], as_int(fragment["first"])
            new["previous"], new["future"], new["recombined"] = previous, future, -1
            new["features"].fill(0)
            score_words(new, rows, first, first + fragment["length"], closes, models)
            _cover(new, as_int(ranked[rank]), closes, fragments, chart)
            # A complete hypothesis has paid for its last jump already.
            way_back = 0.0 if closes else chart.weights[Feature.DISTANCE.value] * abs(new["end"] - new["gap"])
            _push(scored, -(new["score"] + future + way_back), made, rank, future)
            made += 1
        _recombine(scored, hypotheses, beams[count], tails)


@lean_kernel
def _list_extensions(
    extensions: Heap, hypotheses: Records, beam: Ints, length: int, chart: _ScoredOptions
) -> None:
    """Add (minus the estimate, hypothesis, rank, future) for the best fragment of each free span this long."""
    _, spans, _, estimates, futures, order_costs, _, horizons, weights = chart
    size = len(futures) - 1
    for start in range(size - length + 1):
        end = start + length
        if not spans[start, end, 1]:
            continue
        bits, rank = (1 << end) - (1 << start), as_int(spans[start, end, 0])
        for index in beam:
            if index < 0:
                break
            hypothesis = hypotheses[index]
            covered, gap, last = hypothesis["covered"], as_int(hypothesis["gap"]), hypothesis["end"]
            if covered & bits or (start > gap and end > horizons[gap]):
                continue
            # The span cuts the free run from `left` to `right` in two.
            left, right = start, end
            while left > gap and not covered >> (left - 1) & 1:
                left -= 1
            while right < size and not covered >> right & 1:
                right += 1
            future = hypothesis["future"] - futures[left, right] + futures[left, start] + futures[end, right]
            estimate = hypothesis["score"] + future + estimates[rank]
            estimate += weights[Feature.DISTANCE.value] * (
                abs(start - last) + (end - gap if start > gap else 0)
            )
            estimate += weights[Feature.JUMPS.value] * (start != last)
            estimate += weights[Feature.ORDER.value] * _order_cost(
                order_costs, covered | bits, gap, start, end
            )
            _push(extensions, -estimate, as_int(index), rank, future)


@lean_kernel
def _order_cost(order_costs: Doubles, covered: int, gap: int, start: int, end: int) -> float:
    """Of putting this span before the positions that are still not covered."""
    total = 0.0
    for later in range(gap, min(order_costs.shape[1], end + REACH)):
        total += (~covered >> later & 1) * (order_costs[end, later] - order_costs[start, later])
    return total


@lean_kernel
def _cover(new: np.void, index: int, closes: bool, fragments: Records, chart: _ScoredOptions) -> None:
    """Finish a copy of the previous hypothesis, which has this fragment's words already, with its placing."""
    fragment, features = fragments[index], new["features"]
    marks_before, weights = chart.marks_before, chart.weights
    start, end, gap = as_int(fragment["start"]), as_int(fragment["end"]), as_int(new["gap"])
    covered, jump = new["covered"] | ((1 << end) - (1 << start)), start - new["end"]
    features[Feature.ORDER - OWN_FEATURES] = _order_cost(chart.order_costs, covered, gap, start, end)
    features[Feature.DISTANCE - OWN_FEATURES] = abs(jump)
    features[Feature.JUMPS - OWN_FEATURES] = jump != 0
    features[Feature.MARKS_JUMPED - OWN_FEATURES] = abs(marks_before[start] - marks_before[new["end"]])
    reordering, way = Feature.ENTRY_STRAIGHT - OWN_FEATURES, orientation(jump)
    features[reordering + ENTRY + way] = fragment["orientations"][ENTRY + way]
    if new["previous"]:
        features[reordering + EXIT + way] = fragments[new["fragment"]]["orientations"][EXIT + way]
    while covered >> gap & 1:
        gap += 1
    if closes:
        way = orientation(gap - end)
        features[Feature.DISTANCE - OWN_FEATURES] += gap - end
        features[reordering + EXIT + way] += fragment["orientations"][EXIT + way]
    new["covered"], new["gap"], new["end"], new["fragment"] = covered, gap, end, index
    new["score"] += chart.scores[index]
    for feature in range(FEATURES - OWN_FEATURES):
        new["score"] += weights[OWN_FEATURES + feature] * features[feature]
    # The network may look further back than the n-gram states do; the key disregards that.
    key = covered
    for part in (new["end"], new["history"][0], new["word_state"], new["class_state"]):
        key = key * HASH_BASE + part
    new["key"] = 0 if closes else key


@lean_kernel
def _recombine(scored: Heap, hypotheses: Records, beam: Ints, tails: Ints) -> None:
    """Fill the beam with the best hypotheses that differ in their keys, and chain the others behind them."""
    count = 0
    while scored[0]["index"]:
        index = _pop(scored)[1]
        place = 0
        while place < count and hypotheses[beam[place]]["key"] != hypotheses[index]["key"]:
            place += 1
        if place < count:
            hypotheses[tails[place]]["recombined"] = tails[place] = index
        elif count < len(beam):
            beam[count] = tails[count] = index
            count += 1


# The best distinct translations in a search graph.
#
# A path is a chain of hypotheses, from a complete one back to the empty one. Every path but the best leaves a
# better one at some point, for a hypothesis that was recombined there.

_PATHS_PER_TRANSLATION = 6
"""Many paths spell the same words."""


@dataclass(frozen=True)
class Derivations:
    """A row for each, best first. `words` is padded with 0, and `fragments`, which indexes the table, with -1."""

    words: Ints
    lengths: Longs
    fragments: Ints
    features: Floats

    def take(self, ranks: list[int]) -> Derivations:
        return Derivations(
            self.words[ranks], self.lengths[ranks], self.fragments[ranks], self.features[ranks]
        )


def _distinct_derivations(table: FragmentTable, hypotheses: Records, paths: Ints, count: int) -> Derivations:
    hashes, lengths = np.zeros((2, len(paths)), np.int64)
    _hash_words(table, hypotheses, paths, hashes, lengths)
    distinct = np.sort(np.unique(hashes, return_index=True)[1])[:count]
    words = np.zeros((len(distinct), lengths[distinct].max()), np.int32)
    fragments = np.full((len(distinct), paths.shape[1]), -1, np.int32)
    features = np.zeros((len(distinct), FEATURES), np.float32)
    _follow(table, hypotheses, paths[distinct], words, fragments, features)
    return Derivations(words, lengths[distinct], fragments, features)


@lean_kernel
def _best_paths(hypotheses: Records, best: int, paths: Ints, forks: Heap) -> int:
    """Fill each row of `paths`, which are zeros, with the next best path. Says how many there are."""
    # Each fork is (cost, the hypothesis that it turns to, the path that it leaves, how far along).
    count = as_int(0)
    _push(forks, -hypotheses[best]["score"], best, count, 0.0)
    while forks[0]["index"] and count < len(paths):
        cost, index, parent, along = _pop(forks)
        depth = int(along)
        for shared in range(depth):
            paths[count, shared] = paths[parent, shared]
        while index:
            hypothesis, other = hypotheses[index], as_int(hypotheses[index]["recombined"])
            paths[count, depth] = index
            if other >= 0:
                loss = hypothesis["score"] - hypotheses[other]["score"]
                _push(forks, cost + loss, other, count, float(depth))
            index, depth = hypothesis["previous"], depth + 1
        count += 1
    return count


@lean_kernel
def _hash_words(
    table: FragmentTable, hypotheses: Records, paths: Ints, hashes: Longs, lengths: Longs
) -> None:
    fragments, rows = table
    for path in range(len(paths)):
        for index in paths[path]:
            if index == 0:
                break
            fragment = fragments[hypotheses[index]["fragment"]]
            lengths[path] += fragment["length"]
            for row in range(fragment["first"] + fragment["length"] - 1, fragment["first"] - 1, -1):
                hashes[path] = hashes[path] * HASH_BASE + rows[row, WRITTEN]


@lean_kernel
def _follow(
    table: FragmentTable, hypotheses: Records, paths: Ints, words: Ints, chosen: Ints, features: Floats
) -> None:
    """Fill in each path's words and fragments, in the order of the target, and sum its features."""
    fragments, rows = table
    for path in range(len(paths)):
        written = used = 0
        for depth in range(paths.shape[1] - 1, -1, -1):
            if paths[path, depth] == 0:
                continue
            hypothesis = hypotheses[paths[path, depth]]
            fragment = fragments[hypothesis["fragment"]]
            chosen[path, used] = hypothesis["fragment"]
            used += 1
            for row in range(fragment["first"], fragment["first"] + fragment["length"]):
                words[path, written] = rows[row, WRITTEN]
                written += 1
            for feature in range(OWN_FEATURES):
                features[path, feature] += fragment["features"][feature]
            for feature in range(OWN_FEATURES, FEATURES):
                features[path, feature] += hypothesis["features"][feature - OWN_FEATURES]

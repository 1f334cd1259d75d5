"""The best distinct translations in a search graph.

A path is a chain of hypotheses, from a complete one back to the empty one. Every path but the best leaves a
better one at some point, for a hypothesis that was recombined there.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Floats, Ints, Longs, as_int
from harness_plugins.systems.hybrid.features import FEATURES, OWN_FEATURES
from harness_plugins.systems.hybrid.fragments import WRITTEN, FragmentTable, Records
from harness_plugins.systems.hybrid.memory import HASH_BASE
from harness_plugins.systems.hybrid.search import Heap, SearchGraph

_PATHS_PER_TRANSLATION = 6
"""Many paths spell the same words."""


@dataclass(frozen=True)
class Derivations:
    """A row for each, best first. `words` is padded with 0, and `fragments`, which indexes the table, with -1."""

    words: Ints
    lengths: Longs
    fragments: Ints
    features: Floats


def best_derivations(graph: SearchGraph, count: int) -> Derivations:
    table, hypotheses, best, size = graph
    paths = np.zeros((count * _PATHS_PER_TRANSLATION, size), np.int32)
    paths = paths[: _best_paths(hypotheses, best, paths)]
    hashes, lengths = np.zeros((2, len(paths)), np.int64)
    _hash_words(table, hypotheses, paths, hashes, lengths)
    distinct = np.sort(np.unique(hashes, return_index=True)[1])[:count]
    words = np.zeros((len(distinct), lengths[distinct].max()), np.int32)
    fragments = np.full((len(distinct), size), -1, np.int32)
    features = np.zeros((len(distinct), FEATURES), np.float32)
    _follow(table, hypotheses, paths[distinct], words, fragments, features)
    return Derivations(words, lengths[distinct], fragments, features)


@kernel
def _best_paths(hypotheses: Records, best: int, paths: Ints) -> int:
    """Fill each row of `paths`, which are zeros, with the next best path. Says how many there are."""
    # Each fork is (cost, the hypothesis that it turns to, the path that it leaves, how far along).
    forks: Heap = [(-hypotheses[best]["score"], best, 0, 0.0)]
    count = 0
    while len(forks) and count < len(paths):
        cost, index, parent, along = heapq.heappop(forks)
        depth = int(along)
        for shared in range(depth):
            paths[count, shared] = paths[parent, shared]
        while index:
            hypothesis, other = hypotheses[index], as_int(hypotheses[index]["recombined"])
            paths[count, depth] = index
            if other >= 0:
                loss = hypothesis["score"] - hypotheses[other]["score"]
                heapq.heappush(forks, (cost + loss, other, count, float(depth)))
            index, depth = hypothesis["previous"], depth + 1
        count += 1
    return count


@kernel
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


@kernel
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

"""Frames: a close match's whole translation, with fragments put in where the input differs from it."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from harness_plugins.language.arrays import Doubles, Ints
from harness_plugins.systems.hybrid.extraction import counterpart
from harness_plugins.systems.hybrid.features import OWN_FEATURES, Feature
from harness_plugins.systems.hybrid.fragments import (
    FRAGMENT,
    MOST_HOLES,
    USUAL_ORIENTATIONS,
    FragmentTable,
    Role,
)
from harness_plugins.systems.hybrid.memory import LAST, Memory
from harness_plugins.systems.hybrid.retrieval import Similarity

_MATCHES = 2
_LEAST_CLOSENESS = 0.5
_FILLERS = 3
_WIDENINGS = ((0, 0), (0, 1), (1, 0), (1, 1))
"""How many matching words a hole takes in on each side, until it has both a counterpart and a filler."""


class _Hole(NamedTuple):
    """Its positions in the memory's source and target and in the input, and the fragments that might fill it."""

    origins: range
    places: range
    inputs: range
    fillers: list[int]


class Framer:
    """For one input. `table` holds its fragments, and `scores` says which fill a hole best."""

    def __init__(
        self, memory: Memory, similarity: Similarity, words: Ints, table: FragmentTable, scores: Doubles
    ) -> None:
        self._source, self._target = memory.source, memory.target
        self._similarity, self._words, self._table, self._scores = similarity, words, table, scores

    def frames(self) -> Iterator[FragmentTable]:
        for sentence in self._similarity.neighbours[:_MATCHES].tolist():
            if self._similarity.closeness[sentence] >= _LEAST_CLOSENESS and (holes := self._holes(sentence)):
                yield from self._fill(sentence, holes)

    def _holes(self, sentence: int) -> list[_Hole]:
        """One for each difference, in the source's order; none if the match cannot serve as a frame."""
        example, first = self._source.sentence(sentence), int(self._source.starts[sentence])
        same = Levenshtein.editops(example.tolist(), self._words.tolist()).as_matching_blocks()
        holes: list[_Hole] = []
        origin = start = 0
        for block in same:
            if (origin, start) != (block.a, block.b):
                free = start - (holes[-1].inputs.stop if holes else 0)
                widened = (
                    self._hole(
                        range(first + origin - left, first + block.a + right),
                        range(start - left, block.b + right),
                    )
                    for left, right in _WIDENINGS
                    if left <= free and right <= block.size
                )
                hole = next(filter(None, widened), None)
                if hole is None or len(holes) == MOST_HOLES:
                    return []
                holes.append(hole)
            origin, start = block.a + block.size, block.b + block.size
        return holes

    def _hole(self, origins: range, inputs: range) -> _Hole | None:
        low, high = counterpart(self._source.links, self._target.links, origins.start, len(origins))
        fragments = self._table.fragments
        fitting = np.flatnonzero((fragments["start"] == inputs.start) & (fragments["end"] == inputs.stop))
        if low >= high or (inputs and not len(fitting)):
            return None
        best = fitting[np.argsort(-self._scores[fitting], kind="stable")[:_FILLERS]].tolist()
        return _Hole(origins, range(low, high), inputs, best or [-1])

    def _fill(self, sentence: int, holes: list[_Hole]) -> Iterator[FragmentTable]:
        source, target, (fragments, rows) = self._source, self._target, self._table
        origins = _outside(source.starts, sentence, [hole.origins for hole in holes])
        in_target_order = sorted(holes, key=lambda hole: hole.places.start)
        places = _outside(target.starts, sentence, [hole.places for hole in holes])
        inputs = np.delete(
            np.arange(len(self._words), dtype=np.int32), [at for hole in holes for at in hole.inputs]
        )
        if not len(inputs) or not len(places):
            return
        kept = np.split(
            self._rows(places, origins, inputs),
            places.searchsorted([hole.places.start for hole in in_target_order]),
        )
        features = self._features(sentence, origins, places)
        for fillers in product(*(hole.fillers for hole in in_target_order)):
            frame = np.zeros(1, FRAGMENT)
            frame["features"], frame["fillers"], parts = features, -1, [kept[0]]
            for number, (filler, rest) in enumerate(zip(fillers, kept[1:], strict=True)):
                if filler >= 0:
                    first, length = fragments["first"][filler], fragments["length"][filler]
                    parts.append(rows[first : first + length])
                    frame["features"] += fragments["features"][filler]
                    frame["fillers"][0, number] = filler
                parts.append(rest)
            frame["end"], frame["length"] = len(self._words), sum(map(len, parts))
            frame["role"], frame["example"], frame["orientations"] = (
                Role.FRAME,
                sentence,
                np.log(USUAL_ORIENTATIONS),
            )
            yield FragmentTable(frame, np.concatenate(parts))

    def _rows(self, places: Ints, origins: Ints, inputs: Ints) -> Ints:
        """The rows of the words that the frame keeps. Source position `origins[i]` is `inputs[i]` of the input."""
        words, links = self._target.words[places], self._target.links[:, LAST]
        followers = []
        for place in places.tolist():
            while links[place] < 0:
                place += 1
            followers.append(links[place])
        partners = inputs[np.minimum(origins.searchsorted(followers), len(inputs) - 1)]
        return np.column_stack([words, partners, links[places] >= 0, words]).astype(np.int32)

    def _features(self, sentence: int, origins: Ints, places: Ints) -> Doubles:
        source, features = self._source, np.zeros(OWN_FEATURES)
        dropped = source.words[origins[source.links[origins, LAST] < 0]]
        features[Feature.LEXICAL_FORWARD] = self._target.costs[places].sum()
        features[Feature.LEXICAL_BACKWARD] = source.costs[origins].sum()
        features[Feature.DROPPED] = len(dropped)
        features[Feature.DROPPED_CONTENT] = source.content[dropped].sum()
        features[Feature.SIMILARITY] = self._similarity.overlap[sentence] * len(origins)
        features[Feature.FRAME] = 1
        features[Feature.FRAME_CLOSENESS] = self._similarity.closeness[sentence] - _LEAST_CLOSENESS
        return features


def _outside(starts: Ints, sentence: int, holes: list[range]) -> Ints:
    positions = range(starts[sentence], starts[sentence + 1] - 1)
    return np.array(
        [position for position in positions if not any(position in hole for hole in holes)], np.int32
    )

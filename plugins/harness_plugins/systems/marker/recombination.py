"""Joining fragments into ranked candidates. The target model judges how well they fit at their boundaries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Doubles, Ints, Longs, starts_of
from harness_plugins.language.bitext import END
from harness_plugins.language.ngrams import NgramModel, advance
from harness_plugins.systems.marker.fragments import Fragment, Fragments, Span
from harness_plugins.systems.marker.weights import WEIGHTS

_BEAM = 12
_MOST_ALIKE = 2
"""Beginnings that the target model cannot tell apart may not crowd out the others."""
_LEAST_ODDS = -3.0
_MOST_MOVES = 4
_HASH_BASE = 1_000_003
_HASH_MASK = (1 << 40) - 1

_State = tuple[int, int, int]
"""The first token not yet translated, and the span beyond it that was moved forward: (0, 0) if none."""


@dataclass(frozen=True)
class Candidate:
    score: float
    fragments: list[Fragment]
    """In the order of the translation."""


class _Lattice:
    """The orders in which spans can be taken. An edge joins two nodes by any fragment of one span."""

    def __init__(self, spans: Sequence[Span], length: int, odds: Doubles) -> None:
        self.edges: list[tuple[int, int, int, float]] = []
        """To, from, span, log odds of the move. Nodes are numbered so that every edge leads upward."""
        self._numbers = {span: number for number, span in enumerate(spans)}
        self._ends: defaultdict[int, list[int]] = defaultdict(list)
        for start, end in spans:
            if start < end:
                self._ends[start].append(end)
        self._moves: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
        movers, passed = np.nonzero(odds > _LEAST_ODDS)
        for mover, distance in sorted(
            zip(movers.tolist(), passed.tolist(), strict=True), key=lambda m: -odds[m]
        ):
            if len(self._moves[mover - distance - 1]) < _MOST_MOVES:
                self._moves[mover - distance - 1].append((mover, float(odds[mover, distance])))
        # The edges that lead to each state, by the number of tokens translated.
        self._waiting: list[defaultdict[_State, list[tuple[int, int, float]]]]
        self._waiting = [defaultdict(list) for _ in range(length + 1)]
        self._waiting[0][0, 0, 0] = []
        self.nodes = 0
        for states in self._waiting:
            for state, arrivals in states.items():
                self._leave(state, self._add_node(arrivals))

    def _add_node(self, arrivals: list[tuple[int, int, float]]) -> int:
        self.edges += [(self.nodes, *arrival) for arrival in arrivals]
        self.nodes += 1
        return self.nodes - 1

    def _leave(self, state: _State, node: int) -> None:
        place, moved_start, moved_end = state
        onward = [
            (end, (end, moved_start, moved_end) if end != moved_start else (moved_end, 0, 0))
            for end in self._ends[place]
            if not moved_end or end <= moved_start
        ]
        self._take(node, place, onward, 0.0)
        for mover, odds in self._moves[place]:
            # What has moved stays in one piece, which keeps the lattice small.
            if not moved_end:
                self._take(node, mover, [(end, (place, mover, end)) for end in self._ends[mover]], odds)
            elif moved_start in self._ends[mover]:
                self._take(node, mover, [(moved_start, (place, mover, moved_end))], odds)
            elif mover == moved_end:
                self._take(node, mover, [(end, (place, moved_start, end)) for end in self._ends[mover]], odds)

    def _take(self, node: int, start: int, results: list[tuple[int, _State]], odds: float) -> None:
        if results and (start, start) in self._numbers:
            node = self._add_node([(node, self._numbers[start, start], 0.0)])
        for end, state in results:
            place, moved_start, moved_end = state
            self._waiting[place + moved_end - moved_start][state].append(
                (node, self._numbers[start, end], odds)
            )


def recombine(fragments: Fragments, odds: Doubles, model: NgramModel) -> list[Candidate]:
    """The best ways to cover the input, each with a different text, best first.

    Every token needs a fragment of its own. An empty span holds the markers that may be put before it.
    """
    lattice = _Lattice(list(fragments), len(odds), odds)
    choices = [fragment for group in fragments.values() for fragment in group]
    edges = np.array(lattice.edges).reshape(-1, 4)
    scores = np.full((lattice.nodes, _BEAM), -np.inf)
    paths = np.zeros((lattice.nodes, _BEAM, 4), np.int64)
    scores[0, 0], paths[0, 0, _STATE] = 0.0, model.start
    _search(
        edges[:, :3].astype(np.int32),
        np.where(edges[:, 3] != 0, WEIGHTS.order * edges[:, 3] + WEIGHTS.move, 0.0),
        starts_of([len(group) for group in fragments.values()]),
        np.array([choice.score for choice in choices]),
        starts_of([len(choice.tokens) for choice in choices]),
        np.array([token for choice in choices for token in choice.tokens], np.int32),
        model.arrays,
        WEIGHTS.fluency,
        scores,
        paths,
    )
    steps = paths.reshape(-1, 4)
    candidates = []
    for slot in np.argsort(-scores[-1], kind="stable")[: np.isfinite(scores[-1]).sum()]:
        used, step = [], (lattice.nodes - 1) * _BEAM + slot
        while step:
            used.append(choices[steps[step, _CHOICE]])
            step = steps[step, _PREVIOUS]
        candidates.append(Candidate(float(scores[-1, slot]), used[::-1]))
    return candidates


# What is kept of each path to a node.
_STATE, _TEXT, _PREVIOUS, _CHOICE = range(4)


@kernel
def _search(
    edges: Ints,
    edge_scores: Doubles,
    span_starts: Ints,
    choice_scores: Doubles,
    choice_starts: Ints,
    tokens: Ints,
    model: Ints,
    fluency: float,
    scores: Doubles,
    paths: Longs,
) -> None:
    """Fill `scores` and `paths`, of shape (nodes, beam), with the best paths to each node."""
    for edge in range(len(edges)):
        node, origin, span = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        is_last = node == len(scores) - 1
        floor = -np.inf
        for choice in range(span_starts[span], span_starts[span + 1]):
            for previous in range(_BEAM):
                score = scores[origin, previous] + edge_scores[edge] + choice_scores[choice]
                # The target model can only lower the score.
                if score <= floor:
                    continue
                state, text = paths[origin, previous, _STATE], paths[origin, previous, _TEXT]
                for place in range(choice_starts[choice], choice_starts[choice + 1] + is_last):
                    word = np.int64(tokens[place]) if place < choice_starts[choice + 1] else np.int64(END)
                    probability, state = advance(model, state, word)
                    score += fluency * probability
                    text = (text * _HASH_BASE + word + 1) & _HASH_MASK
                if score <= floor:
                    continue
                slot, floor = _weakest(scores[node], paths[node], -1 if is_last else state, text)
                if score > scores[node, slot]:
                    scores[node, slot] = score
                    paths[node, slot, _STATE], paths[node, slot, _TEXT] = state, text
                    paths[node, slot, _PREVIOUS], paths[node, slot, _CHOICE] = (
                        origin * _BEAM + previous,
                        choice,
                    )


@kernel
def _weakest(scores: Doubles, paths: Longs, state: int, text: int) -> tuple[int, float]:
    """The slot of the path that a new one has to beat, and the lowest score in the beam."""
    weakest, weakest_alike, same, alike = 0, -1, -1, 0
    for slot in range(_BEAM):
        if scores[slot] < scores[weakest]:
            weakest = slot
        if scores[slot] == -np.inf:
            continue
        if paths[slot, _TEXT] == text:
            same = slot
        if paths[slot, _STATE] == state:
            alike += 1
            if weakest_alike < 0 or scores[slot] < scores[weakest_alike]:
                weakest_alike = slot
    return same if same >= 0 else weakest_alike if alike >= _MOST_ALIKE else weakest, scores[weakest]

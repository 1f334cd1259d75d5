"""The orders in which the spans of an input can be taken."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from harness_plugins.language.arrays import Doubles
from harness_plugins.language.surface.protected import is_positional
from harness_plugins.systems.lattice_search import Edge
from harness_plugins.systems.marker.fragments import Span
from harness_plugins.systems.marker.weights import WEIGHTS

_LEAST_ODDS = -3.0
_MOST_MOVES = 4
"""To any one place."""

_State = tuple[int, int, int]
"""The first token not yet translated, and the span beyond it that was moved forward: (0, 0) if none."""
_Arrival = tuple[int, int, float]
"""The node that an edge comes from, the number of its span, and the score of its move."""


class Lattice:
    """An edge takes one span. Every edge leads to a higher node, and the last node has all tokens taken.

    An empty span, where there is one, is taken just before any span that starts at its place.
    """

    def __init__(self, keys: Sequence[str], spans: Sequence[Span], odds: Doubles) -> None:
        """`odds` is what `move_odds` gives for these keys."""
        self.edges: list[Edge] = []
        """The group of each is the number of its span."""
        self._nodes = 0
        self._numbers = {span: number for number, span in enumerate(spans)}
        self._ends: list[list[int]] = [[] for _ in range(len(keys) + 1)]
        for start, end in spans:
            if start < end:
                self._ends[start].append(end)
        self._moves = _likely_moves(odds)
        self._positional_before = [0, *accumulate(map(is_positional, keys))]
        # The edges that lead to each state, by the number of tokens taken.
        self._waiting: list[defaultdict[_State, list[_Arrival]]] = [defaultdict(list) for _ in self._ends]
        self._waiting[0][0, 0, 0] = []
        for states in self._waiting:
            for state, arrivals in states.items():
                self._leave(state, self._add_node(arrivals))

    def _add_node(self, arrivals: list[_Arrival]) -> int:
        self.edges += [Edge(self._nodes, *arrival) for arrival in arrivals]
        self._nodes += 1
        return self._nodes - 1

    def _leave(self, state: _State, node: int) -> None:
        place, moved_start, moved_end = state
        onward = [
            (end, (end, moved_start, moved_end) if end != moved_start else (moved_end, 0, 0))
            for end in self._ends[place]
            if not moved_end or end <= moved_start
        ]
        self._take(node, place, onward, 0.0)
        for mover, score in self._moves[place]:
            ends = self._movable_ends(place, mover)
            # What has moved stays in one piece, which keeps the lattice small.
            if not moved_end or mover == moved_end:
                self._take(node, mover, [(end, (place, moved_start or mover, end)) for end in ends], score)
            elif moved_start in ends:
                self._take(node, mover, [(moved_start, (place, mover, moved_end))], score)

    def _movable_ends(self, place: int, mover: int) -> list[int]:
        """A `%s` may not pass a `%d`: the program that fills them in would swap their values."""
        before = self._positional_before
        return [end for end in self._ends[mover] if before[mover] in (before[place], before[end])]

    def _take(self, node: int, start: int, results: list[tuple[int, _State]], score: float) -> None:
        if results and (start, start) in self._numbers:
            node = self._add_node([(node, self._numbers[start, start], 0.0)])
        for end, state in results:
            place, moved_start, moved_end = state
            arrival = (node, self._numbers[start, end], score)
            self._waiting[place + moved_end - moved_start][state].append(arrival)


def _likely_moves(odds: Doubles) -> list[list[tuple[int, float]]]:
    """For each place, the later tokens that may move to it, with the scores of those moves."""
    moves: list[list[tuple[int, float]]] = [[] for _ in range(len(odds) + 1)]
    movers, passed = np.nonzero(odds > _LEAST_ODDS)
    likely = zip(odds[movers, passed].tolist(), movers.tolist(), (movers - passed - 1).tolist(), strict=True)
    for move_odds, mover, place in sorted(likely, reverse=True):
        if len(moves[place]) < _MOST_MOVES:
            moves[place].append((mover, WEIGHTS["order"] * move_odds + WEIGHTS["move"]))
    return moves

"""Recombination: joining fragments into ranked candidates.

The paper keeps the source's order. A reordering model lets us depart from it where train does: a French noun goes
before its adjective, and an English verb before its object.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from harness.api import Tables
from harness_plugins.language.alignment import Links
from harness_plugins.language.arrays import Doubles, Flags, Floats, Ints, Places, last_flagged
from harness_plugins.language.classifier import Classifier, Columns
from harness_plugins.language.hashing import codes, combine
from harness_plugins.language.surface.repair import is_positional
from harness_plugins.language.tokens import Kind, kind
from harness_plugins.systems.decoding import Features, Weights
from harness_plugins.systems.lattice_search import Edge, LatticeSearch
from harness_plugins.systems.marker.chunks import DETERMINER, PUNCTUATION, ChunkedText
from harness_plugins.systems.marker.lookup import Fragment, Fragments, Recombination, Span

_FARTHEST = 10
"""Tokens that a word can pass."""
_ENDING_LETTERS = 2
_MOST_STEPS = 1_000_000
_OUTCOMES = _STOPS, _PASSES = range(2)
_CLASSIFIER = Classifier(
    "distance mover_role passed_role role_after role_before",
    "is_first mover",
    "is_first passed",
    "is_first before",
    "is_first after",
    "mover passed",
    "is_first role_after mover_ending",
    "is_first mover_role passed_ending",
    "is_first role_after passed_role mover",
    "is_first mover_role passed_role",
    "is_first mover_role role_before passed",
    "is_first mover_ending passed_ending",
    "mover_role role_after passed",
    "mover after",
    "before passed",
)


def learn_order(source: ChunkedText, links: Links) -> Floats:
    """A classifier of whether a word, moving left, passes the next word or stops."""
    positions, ends = links.reach(len(source))
    movers = np.flatnonzero(ends > 0)
    # A word with no translation goes with the one before it.
    anchors = np.maximum(last_flagged(ends > 0), 0)
    positions = np.where(ends[anchors] > 0, positions[anchors], -1)
    steps = []
    for distance in range(1, _FARTHEST + 1):
        movers = movers[_can_pass(source, movers, distance)]
        passes = positions[movers] < positions[movers - distance]
        steps.append(np.stack([movers, np.full(len(movers), distance), passes]))
        movers = movers[passes]
    table = np.hstack(steps)
    movers, distances, outcomes = table.take(np.argsort(combine(table[0], table[1]))[:_MOST_STEPS], axis=1)
    columns = _columns(source, source.tokens, movers, distances)
    return _CLASSIFIER.learn(columns, np.full(len(movers), _STOPS), outcomes, len(_OUTCOMES))


def move_odds(weights: Floats, text: ChunkedText, ids: Ints) -> Doubles:
    """Shape (tokens, distances): the log odds that a token passes exactly 1, 2... others rather than none."""
    movers, distances = np.indices((len(text), _FARTHEST)).reshape(2, -1)
    possible = _can_pass(text, movers, distances + 1)
    columns = _columns(text, ids, movers[possible], distances[possible] + 1)
    scores = _CLASSIFIER.scores(weights, columns, np.full(possible.sum(), _STOPS))
    odds: Doubles = np.full(len(movers), -np.inf)
    odds[possible] = scores[:, _PASSES] - scores[:, _STOPS]
    odds = odds.reshape(len(text), _FARTHEST)
    passing, stopping = -np.logaddexp(0, -odds), -np.logaddexp(0, odds)
    moves: Doubles = np.cumsum(passing, axis=1) - stopping[:, :1]
    moves[:, :-1] += stopping[:, 1:]
    # No word moves into brackets or quotes, or out of them.
    moves.flat[text.left_open(np.maximum(movers - distances - 1, 0), movers) != 0] = -np.inf
    return moves


def _can_pass(text: ChunkedText, movers: Places, distances: Places | int) -> Flags:
    """Punctuation stays where it is, and no word leaves its sentence."""
    can_pass: Flags = movers - distances >= text.starts[text.sentences[movers]]
    can_pass &= text.roles[movers] != PUNCTUATION
    return can_pass


def _columns(text: ChunkedText, ids: Ints, movers: Places, distances: Places) -> Columns:
    """`before` is the word before the one that is passed, and `after` the word after the mover."""
    endings = codes(word[-_ENDING_LETTERS:] for word in text.words)[text.tokens]
    passed = movers - distances
    return {
        "distance": distances,
        "is_first": np.minimum(distances, 2),
        "mover": ids[movers],
        "mover_role": text.roles[movers],
        "mover_ending": endings[movers],
        "passed": ids[passed],
        "passed_role": text.roles[passed],
        "passed_ending": endings[passed],
        "before": text.near(ids, passed, passed - 1),
        "role_before": text.near(text.roles, passed, passed - 1, PUNCTUATION),
        "after": text.near(ids, movers, movers + 1),
        "role_after": text.near(text.roles, movers, movers + 1, PUNCTUATION),
    }


_LEAST_ODDS = -3.0
_MOST_MOVES = 4
"""To any one place."""

_State = tuple[int, int, int]
"""The first token not yet translated, and the span beyond it that was moved forward: (0, 0) if none."""
_Arrival = tuple[int, int, float]
"""The node that an edge comes from, the number of its span, and the score of its move."""


class ReorderingLattice:
    """An edge takes one span. Every edge leads to a higher node, and the last node has all tokens taken.

    An empty span, where there is one, is taken just before any span that starts at its place.
    """

    def __init__(self, keys: Sequence[str], spans: Sequence[Span], odds: Doubles, weights: Weights) -> None:
        """`odds` is what `move_odds` gives for these keys."""
        self.edges: list[Edge] = []
        """The group of each is the number of its span."""
        self._nodes = 0
        self._numbers = {span: number for number, span in enumerate(spans)}
        self._ends: list[list[int]] = [[] for _ in range(len(keys) + 1)]
        for start, end in spans:
            if start < end:
                self._ends[start].append(end)
        self._moves = _likely_moves(odds, weights)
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


def _likely_moves(odds: Doubles, weights: Weights) -> list[list[tuple[int, float]]]:
    """For each place, the later tokens that may move to it, with the scores of those moves."""
    moves: list[list[tuple[int, float]]] = [[] for _ in range(len(odds) + 1)]
    movers, passed = np.nonzero(odds > _LEAST_ODDS)
    likely = zip(odds[movers, passed].tolist(), movers.tolist(), (movers - passed - 1).tolist(), strict=True)
    for move_odds, mover, place in sorted(likely, reverse=True):
        if len(moves[place]) < _MOST_MOVES:
            moves[place].append((mover, weights["order"] * move_odds + weights["move"]))
    return moves


class Recombiner:
    def __init__(self, tables: Tables, weights: Weights) -> None:
        self._weights = weights
        self._search = LatticeSearch(tables, self._weights)
        self._roles: list[int] = tables["target_roles"].tolist()

    def recombine(self, keys: Sequence[str], fragments: Fragments, odds: Doubles) -> list[Recombination]:
        """The best ways to cover the input, each with different words, best first."""
        lattice = ReorderingLattice(keys, list(fragments), odds, self._weights)
        found = [
            Recombination(score + self._weights.score(self._guards(keys, written)), used)
            for score, used in self._search.best_paths(lattice.edges, list(fragments.values()))
            # Words that train sometimes leaves out must not add up to an empty translation.
            if (written := [part for part in used if part.tokens])
        ]
        return sorted(found, key=lambda each: -each.score)

    def features(self, keys: Sequence[str], used: Sequence[Fragment], odds: Doubles) -> Iterator[Features]:
        """What `recombine` adds to the scores of these fragments."""
        yield self._search.features(used)
        yield self._guards(keys, [part for part in used if part.tokens])
        uncovered = set(range(len(keys)))
        for part in used:
            if not part.is_insertion and (passed := part.start - min(uncovered)):
                yield {"move": 1, "order": odds[part.start, passed - 1]}
            uncovered -= set(range(part.start, part.end))

    def _guards(self, keys: Sequence[str], written: Sequence[Fragment]) -> Features:
        """Faults that only a complete candidate shows."""
        return {
            # A label opens with a marker that its source lacks: "La cellule" for "Cell".
            "marked_label": written[0].is_insertion and kind(keys[-1]) is not Kind.PUNCTUATION,
            # Such a marker follows a determiner: "le les fichiers".
            "doubled_marker": sum(
                part.is_insertion and self._roles[before.tokens[-1]] == DETERMINER
                for before, part in pairwise(written)
            ),
        }

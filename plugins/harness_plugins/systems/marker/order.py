"""Which words the target language puts earlier: a French noun before its adjective, an English verb before
its object. The paper keeps the source's order; this lets recombination depart from it where train does."""

from functools import reduce
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from harness_plugins.language.arrays import Doubles, Floats, Ints
from harness_plugins.systems.marker.chunks import PUNCTUATION, Flags
from harness_plugins.systems.marker.links import Links, reach
from harness_plugins.systems.marker.text import Places, Text, combine

FARTHEST = 10
"""Tokens that a word can pass."""
_SLOTS = 1 << 20
_ENDING_LETTERS = 2
_MOST_STEPS = 1_000_000
_ROUNDS = 6
_PARTS = 8
_RATE = 0.3
_CAUTION = 1.0
"""Keeps a clue that was met once or twice from getting a large weight."""
_RARELY = -3.0
"""The log odds of passing a word when nothing is known."""


def learn_order(source: Text, links: Links) -> Floats:
    """Weights of a logistic regression on whether a word, moving left, passes the next word or stops."""
    positions, ends = reach(links.sources, links.targets, len(source))
    movers = np.flatnonzero(ends > 0)
    # A word with no translation goes with the one before it.
    anchors = np.maximum.accumulate(np.where(ends > 0, np.arange(len(source)), 0))
    positions = np.where(ends[anchors] > 0, positions[anchors], -1)
    steps = []
    for distance in range(1, FARTHEST + 1):
        movers = movers[_can_pass(source, movers, distance)]
        passes = positions[movers] < positions[movers - distance]
        steps.append(np.column_stack([movers, np.full(len(movers), distance), passes]))
        movers = movers[passes]
    table = np.concatenate(steps)
    table = table[np.argsort(combine(table[:, 0], table[:, 1]))[:_MOST_STEPS]]
    return _fit(_clues(source, source.tokens, table[:, 0], table[:, 1]), table[:, 2])


def _fit(clues: Ints, outcomes: NDArray[np.integer]) -> Floats:
    """AdaGrad, on the slots in use alone."""
    slots, numbered = np.unique(clues, return_inverse=True)
    weights, squares = np.zeros(len(slots)), np.full(len(slots), _CAUTION)
    for part in list(range(_PARTS)) * _ROUNDS:
        seen = numbered[:, part::_PARTS]
        errors = outcomes[part::_PARTS] - 1 / (1 + np.exp(-_RARELY - weights[seen].sum(axis=0)))
        gradient = np.bincount(seen.ravel(), np.tile(errors, len(seen)), len(slots))
        squares += gradient**2
        weights += _RATE * gradient / np.sqrt(squares)
    table = np.zeros(_SLOTS, np.float32)
    table[slots] = weights
    return table


def move_odds(weights: Floats, text: Text, ids: Ints) -> Doubles:
    """Shape (tokens, FARTHEST): the log odds that a token passes exactly 1, 2... others rather than none."""
    movers, distances = np.indices((len(text), FARTHEST)).reshape(2, -1)
    possible = _can_pass(text, movers, distances + 1)
    odds: Doubles = np.full(len(movers), -np.inf)
    clues = _clues(text, ids, movers[possible], distances[possible] + 1)
    # Unlike `sum`, this adds in the same order whatever the size of the batch.
    odds[possible] = _RARELY + reduce(np.add, weights[clues])
    odds = odds.reshape(len(text), FARTHEST)
    passing, stopping = -np.logaddexp(0, -odds), -np.logaddexp(0, odds)
    moves: Doubles = np.cumsum(passing, axis=1) - stopping[:, :1]
    moves[:, :-1] += stopping[:, 1:]
    return moves


def _can_pass(text: Text, movers: Places, distances: Places | int) -> Flags:
    """Punctuation stays where it is, and no word leaves its sentence."""
    can_pass: Flags = movers - distances >= text.starts[text.sentences[movers]]
    can_pass &= text.roles[movers] != PUNCTUATION
    return can_pass


def _clues(text: Text, ids: Ints, movers: Places, distances: Places) -> Ints:
    """Shape (clues, steps): the slots of the weights that bear on each step."""
    endings = np.array([crc32(word[-_ENDING_LETTERS:].encode(errors="replace")) for word in text.words])
    roles = text.roles
    passed = movers - distances
    is_first = distances == 1
    role_after = text.near(roles, movers, movers + 1, PUNCTUATION)
    role_before = text.near(roles, passed, passed - 1, PUNCTUATION)
    shape = combine(combine(roles[movers], roles[passed]), combine(role_after, role_before))
    clues = (
        combine(distances, shape),
        combine(is_first, ids[movers]),
        combine(is_first, ids[passed]),
        combine(is_first, text.near(ids, passed, passed - 1)),
        combine(is_first, text.near(ids, movers, movers + 1)),
        combine(ids[movers], ids[passed]),
        combine(combine(is_first, role_after), endings[text.tokens[movers]]),
        combine(combine(is_first, roles[movers]), endings[text.tokens[passed]]),
        combine(combine(is_first, role_after), combine(roles[passed], ids[movers])),
    )
    return np.array([(clue + np.uint64(number)) % _SLOTS for number, clue in enumerate(clues)], np.int32)

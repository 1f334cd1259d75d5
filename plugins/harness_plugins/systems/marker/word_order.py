"""Which words the target language puts earlier: a French noun before its adjective, an English verb before
its object. The paper keeps the source's order; this lets recombination depart from it where train does."""

import numpy as np

from harness_plugins.language.arrays import Doubles, Flags, Floats, Ints, Places
from harness_plugins.language.classifier import Columns, Features
from harness_plugins.language.hashing import codes, combine
from harness_plugins.language.links import Links
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.chunks import PUNCTUATION

_FARTHEST = 10
"""Tokens that a word can pass."""
_ENDING_LETTERS = 2
_MOST_STEPS = 1_000_000
_OUTCOMES = _STOPS, _PASSES = range(2)
_FEATURES = Features(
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


def learn_order(source: Text, links: Links) -> Floats:
    """A classifier of whether a word, moving left, passes the next word or stops."""
    positions, ends = links.reach(len(source))
    movers = np.flatnonzero(ends > 0)
    # A word with no translation goes with the one before it.
    anchors = np.maximum.accumulate(np.where(ends > 0, np.arange(len(source)), 0))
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
    return _FEATURES.learn(columns, np.full(len(movers), _STOPS), outcomes, len(_OUTCOMES))


def move_odds(weights: Floats, text: Text, ids: Ints) -> Doubles:
    """Shape (tokens, distances): the log odds that a token passes exactly 1, 2... others rather than none."""
    movers, distances = np.indices((len(text), _FARTHEST)).reshape(2, -1)
    possible = _can_pass(text, movers, distances + 1)
    columns = _columns(text, ids, movers[possible], distances[possible] + 1)
    scores = _FEATURES.scores(weights, columns, np.full(possible.sum(), _STOPS))
    odds: Doubles = np.full(len(movers), -np.inf)
    odds[possible] = scores[:, _PASSES] - scores[:, _STOPS]
    odds = odds.reshape(len(text), _FARTHEST)
    passing, stopping = -np.logaddexp(0, -odds), -np.logaddexp(0, odds)
    moves: Doubles = np.cumsum(passing, axis=1) - stopping[:, :1]
    moves[:, :-1] += stopping[:, 1:]
    # No word moves into brackets or quotes, or out of them.
    moves.flat[text.left_open(np.maximum(movers - distances - 1, 0), movers) != 0] = -np.inf
    return moves


def _can_pass(text: Text, movers: Places, distances: Places | int) -> Flags:
    """Punctuation stays where it is, and no word leaves its sentence."""
    can_pass: Flags = movers - distances >= text.starts[text.sentences[movers]]
    can_pass &= text.roles[movers] != PUNCTUATION
    return can_pass


def _columns(text: Text, ids: Ints, movers: Places, distances: Places) -> Columns:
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

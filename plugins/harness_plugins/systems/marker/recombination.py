"""Joining fragments into ranked candidates. Models of the target text judge how well they fit together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from harness.api import Tables, kernel
from harness_plugins.language.arrays import Doubles, Ints, Longs, starts_of
from harness_plugins.language.bitext import END
from harness_plugins.language.ngrams import NgramModel, advance
from harness_plugins.language.tokens import Kind, kind
from harness_plugins.systems.marker.chunks import CONTENT, DETERMINER
from harness_plugins.systems.marker.fragments import Fragment, Fragments
from harness_plugins.systems.marker.lattice import Lattice
from harness_plugins.systems.marker.negation import Negations
from harness_plugins.systems.marker.weights import WEIGHTS

_BEAM = 12
_MOST_ALIKE = 2
"""Paths that the model of words cannot tell apart may not crowd out the others."""
_HASH_BASE = 1_000_003
_HASH_MASK = (1 << 40) - 1

# What is kept of each path to a node: the models' states, a hash of its text, its last word and step.
_PATH_FIELDS = _WORD_STATE, _CLASS_STATE, _TEXT, _LAST_WORD, _PREVIOUS, _CHOICE = range(6)


@dataclass(frozen=True)
class Candidate:
    score: float
    fragments: list[Fragment]
    """In the order of the translation."""


class Recombiner:
    def __init__(self, tables: Tables, negations: Negations) -> None:
        self._negations = negations
        self._words = NgramModel({"rows": tables["target_model"]})
        self._classes = NgramModel({"rows": tables["class_model"]})
        self._class_of: Ints = tables["classes"]
        self._roles: list[int] = tables["target_roles"].tolist()

    def candidates(self, keys: Sequence[str], fragments: Fragments, odds: Doubles) -> list[Candidate]:
        """The best ways to cover the input, each with different words, best first."""
        lattice = Lattice(keys, list(fragments), odds)
        edges = np.array(lattice.edges)
        choices = [fragment for group in fragments.values() for fragment in group]
        tokens = np.array([token for choice in choices for token in choice.tokens], np.int32)
        scores = np.full((lattice.nodes, _BEAM), -np.inf)
        paths = np.zeros((lattice.nodes, _BEAM, len(_PATH_FIELDS)), np.int64)
        scores[0, 0] = 0.0
        paths[0, 0, [_WORD_STATE, _CLASS_STATE]] = self._words.start, self._classes.start
        _search(
            edges[:, :3].astype(np.int32),
            np.where(edges[:, 3] != 0, WEIGHTS.order * edges[:, 3] + WEIGHTS.move, 0.0),
            starts_of([len(group) for group in fragments.values()]),
            np.array([choice.score for choice in choices]),
            starts_of([len(choice.tokens) for choice in choices]),
            (tokens, self._class_of[tokens]),
            (self._words.arrays, self._classes.arrays),
            (WEIGHTS.fluency, WEIGHTS.agreement),
            WEIGHTS.stutter,
            scores,
            paths,
        )
        slots = np.flatnonzero(np.isfinite(scores[-1])).tolist()
        found = [(float(scores[-1, slot]), _trace(paths, slot, choices)) for slot in slots]
        candidates = [Candidate(score + self._as_a_whole(keys, used), used) for score, used in found]
        return sorted(candidates, key=lambda candidate: -candidate.score)

    def _as_a_whole(self, keys: Sequence[str], fragments: Sequence[Fragment]) -> float:
        """What only a finished candidate shows."""
        spoken = [part for part in fragments if part.tokens]
        is_label = kind(keys[-1]) is not Kind.PUNCTUATION
        marked_label = is_label and any(part.start == part.end for part in spoken[:1])
        doubled = sum(
            part.start == part.end and self._roles[before.tokens[-1]] == DETERMINER
            for before, part in pairwise(spoken)
        )
        lost = self._negations.lost(keys, (token for part in spoken for token in part.tokens))
        return (
            WEIGHTS.echo * self._echoes(spoken)
            + WEIGHTS.marked_label * marked_label
            + WEIGHTS.doubled_marker * doubled
            + WEIGHTS.negation_lost * lost
        )

    def _echoes(self, fragments: Sequence[Fragment]) -> int:
        """How many content words come again from a different fragment, as when two each bring the verb."""
        givers = {
            (token, part.row) for part in fragments for token in part.tokens if self._roles[token] == CONTENT
        }
        return len(givers) - len({token for token, _ in givers})


def _trace(paths: Longs, slot: int, choices: Sequence[Fragment]) -> list[Fragment]:
    steps = paths.reshape(-1, len(_PATH_FIELDS))
    used, step = [], (len(paths) - 1) * _BEAM + slot
    while step:
        used.append(choices[steps.item(step, _CHOICE)])
        step = steps.item(step, _PREVIOUS)
    return used[::-1]


@kernel
def _search(
    edges: Ints,
    edge_scores: Doubles,
    span_starts: Ints,
    choice_scores: Doubles,
    choice_starts: Ints,
    tokens: tuple[Ints, Ints],
    models: tuple[Ints, Ints],
    weights: tuple[float, float],
    stutter: float,
    scores: Doubles,
    paths: Longs,
) -> None:
    """Fill `scores` and `paths`, of shape (nodes, beam), with the best paths to each node.

    `tokens`, `models` and `weights` are each of words, then of classes.
    """
    words, classes = tokens
    word_model, class_model = models
    floor = -np.inf
    for edge in range(len(edges)):
        node, origin, span = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        is_last = node == len(scores) - 1
        if edge and node != edges[edge - 1, 0]:
            floor = -np.inf
        for choice in range(span_starts[span], span_starts[span + 1]):
            start, end = choice_starts[choice], choice_starts[choice + 1]
            for previous in range(_BEAM):
                score = scores[origin, previous] + edge_scores[edge] + choice_scores[choice]
                word_state = paths[origin, previous, _WORD_STATE]
                class_state = paths[origin, previous, _CLASS_STATE]
                text, word = paths[origin, previous, _TEXT], paths[origin, previous, _LAST_WORD]
                if start < end and words[start] == word and word > END:
                    score += stutter
                for place in range(start, end + is_last):
                    # The models can only lower the score.
                    if score <= floor:
                        break
                    word, word_class = (words[place], classes[place]) if place < end else (END, END)
                    fluency, word_state = advance(word_model, word_state, word)
                    agreement, class_state = advance(class_model, class_state, word_class)
                    score += weights[0] * fluency + weights[1] * agreement
                    text = (text * _HASH_BASE + word + 1) & _HASH_MASK
                if score <= floor:
                    continue
                slot, floor = _rival(scores, paths, node, -1 if is_last else word_state, text)
                if score > scores[node, slot]:
                    scores[node, slot] = score
                    paths[node, slot, _WORD_STATE] = word_state
                    paths[node, slot, _CLASS_STATE] = class_state
                    paths[node, slot, _TEXT] = text
                    paths[node, slot, _LAST_WORD] = word
                    paths[node, slot, _PREVIOUS] = origin * _BEAM + previous
                    paths[node, slot, _CHOICE] = choice


@kernel
def _rival(scores: Doubles, paths: Longs, node: int, state: int, text: int) -> tuple[int, float]:
    """The slot of the path that a new one has to beat, and the lowest score at the node."""
    weakest, weakest_alike, same, alike = 0, -1, -1, 0
    for slot in range(_BEAM):
        if scores[node, slot] < scores[node, weakest]:
            weakest = slot
        if scores[node, slot] == -np.inf:
            continue
        if paths[node, slot, _TEXT] == text:
            same = slot
        if paths[node, slot, _WORD_STATE] == state:
            alike += 1
            if weakest_alike < 0 or scores[node, slot] < scores[node, weakest_alike]:
                weakest_alike = slot
    return same if same >= 0 else weakest_alike if alike >= _MOST_ALIKE else weakest, scores[node, weakest]

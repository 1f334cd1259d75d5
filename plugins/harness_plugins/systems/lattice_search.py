"""What `marker` and `edgar` both add to their papers: target language models.

A beam search finds the most fluent paths through a lattice of target fragments. One n-gram model is of the words,
and one of their classes, for agreement.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from harness.api import Host, Tables, lean_kernel
from harness_plugins.language.arrays import Doubles, Ints, Longs, starts_of
from harness_plugins.language.bitext import END, Bitext, learn_bitext
from harness_plugins.language.ngrams import NgramModel, advance, learn_agreement, learn_target_model
from harness_plugins.systems.decoding import Features, Weights
from harness_plugins.systems.groundwork import markers_in

_BEAM = 12
_MOST_ALIKE = 2
"""Hypotheses with the same language model state may not crowd the others out of the beam."""
_HASH_BASE = 1_000_003
_HASH_MASK = (1 << 40) - 1

# What is kept of each path to a node: the models' states, a hash of its text, its last word and step.
_PATH_FIELDS = _WORD_STATE, _CLASS_STATE, _TEXT, _LAST_WORD, _PREVIOUS, _CHOICE = range(6)


def learn_language_models(basics: Tables, host: Host) -> Tables:
    """The tables of `LatticeSearch`, given those of `learn_basics`."""
    target, (_, markers) = Bitext(host.shared(learn_bitext)).target, markers_in(basics)
    return {**host.shared(learn_target_model), **learn_agreement(target, markers)}


class Choice(Protocol):
    @property
    def score(self) -> float: ...

    @property
    def tokens(self) -> Sequence[int]: ...


class Edge(NamedTuple):
    """Leads to `node` from a lower one, by any one choice of a group."""

    node: int
    origin: int
    group: int
    score: float


class LatticeSearch:
    def __init__(self, tables: Tables, weights: Weights) -> None:
        """`tables` holds those of `learn_target_model` and `learn_agreement`."""
        self._words = NgramModel(tables["word_model"])
        self._classes = NgramModel(tables["class_model"])
        self._class_of: Ints = tables["word_classes"]
        self._weights = weights

    def best_paths[AnyChoice: Choice](
        self, edges: Sequence[Edge], groups: Sequence[Sequence[AnyChoice]]
    ) -> list[tuple[float, list[AnyChoice]]]:
        """The scores and choices of paths from node 0 to the last, each with different words, in no order.

        Edges come in the order of their nodes.
        """
        choices = [choice for group in groups for choice in group]
        tokens = np.array([token for choice in choices for token in choice.tokens], np.int32)
        scores = np.full((edges[-1].node + 1, _BEAM), -np.inf)
        paths = np.zeros((*scores.shape, len(_PATH_FIELDS)), np.int64)
        scores[0, 0] = 0.0
        paths[0, 0, [_WORD_STATE, _CLASS_STATE]] = self._words.start, self._classes.start
        *routes, edge_scores = zip(*edges, strict=True)
        _search(
            np.array(routes, np.int32),
            np.array(edge_scores, np.float64),
            starts_of([len(group) for group in groups]),
            np.array([choice.score for choice in choices]),
            starts_of([len(choice.tokens) for choice in choices]),
            (tokens, self._class_of[tokens]),
            (self._words.rows, self._classes.rows),
            (self._weights["fluency"], self._weights["agreement"]),
            self._weights["stutter"],
            scores,
            paths,
        )
        slots = np.flatnonzero(np.isfinite(scores[-1])).tolist()
        return [(scores.item(-1, slot), _trace(paths, slot, choices)) for slot in slots]

    def features(self, path: Sequence[Choice]) -> Features:
        """What `best_paths` adds to the scores of a path's own edges and choices."""
        words = [token for choice in path for token in choice.tokens]
        joins = pairwise(choice.tokens for choice in path if choice.tokens)
        return {
            "fluency": self._words.log_probability(words),
            "agreement": self._classes.log_probability(self._class_of[words].tolist()),
            "stutter": sum(before[-1] == after[0] > END for before, after in joins),
        }


def _trace[AnyChoice: Choice](paths: Longs, slot: int, choices: Sequence[AnyChoice]) -> list[AnyChoice]:
    steps = paths.reshape(-1, len(_PATH_FIELDS))
    used, step = [], (len(paths) - 1) * _BEAM + slot
    while step:
        used.append(choices[steps.item(step, _CHOICE)])
        step = steps.item(step, _PREVIOUS)
    return used[::-1]


@lean_kernel
def _search(
    edges: Ints,
    edge_scores: Doubles,
    group_starts: Ints,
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

    `edges` has shape (3, edges). `tokens`, `models` and `weights` are each of words, then of classes.
    `stutter` is added where a choice begins with the word that the path ends with.
    """
    words, classes = tokens
    word_model, class_model = models
    floor = -np.inf
    for edge in range(len(edge_scores)):
        node, origin, group = edges[0, edge], edges[1, edge], edges[2, edge]
        is_last = node == len(scores) - 1
        if edge and node != edges[0, edge - 1]:
            floor = -np.inf
        for choice in range(group_starts[group], group_starts[group + 1]):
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


@lean_kernel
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

"""Word classes and other factors, through which what is learnt of one word carries over to others."""

import math
from collections.abc import Sequence

import numpy as np

from harness.api import lean_kernel
from harness_plugins.language.arrays import Doubles, Ints, as_int, factorise, pack, starts_of, unpack
from harness_plugins.language.bitext import END
from harness_plugins.language.tokens import Kind, kind
from harness_plugins.systems.hybrid.memory import IndexedSide

FORM, CLASS, ENDING = range(3)
"""A word's factors: itself unless it is rare; its class; its last letters unless it is frequent."""
CLASSES = 80
_RESERVED = END + 1
_ROUNDS = 5
_LEAST_COUNT = 2
_MOST_WORDS = 12_000
_FREQUENT_WORDS = 100
_ENDING_LETTERS = 2
_ENDING_COUNT, _ALL_ENDINGS_COUNT = 0.1, 30
"""Added to the counts from which an ending's probability in a class is estimated."""


def learn_factors(text: IndexedSide, keys: Sequence[str]) -> Ints:
    """Shape (words and wildcards, factors)."""
    counts = text.counts()
    by_frequency = np.argsort(-counts, kind="stable").astype(np.int32)
    common = by_frequency[: min(np.count_nonzero(counts >= _LEAST_COUNT), _MOST_WORDS)]
    ranks = np.zeros(len(counts), np.int32)
    ranks[common] = 1 + np.arange(len(common))
    endings = _endings(keys, {*range(_RESERVED), *by_frequency[:_FREQUENT_WORDS].tolist()})
    return np.column_stack([ranks, _classes(text.words, counts, by_frequency, endings), endings])


def _endings(keys: Sequence[str], whole: set[int]) -> Ints:
    names: list[object] = [
        (key,) if word in whole else key[-_ENDING_LETTERS:] if kind(key) is Kind.WORD else kind(key)
        for word, key in enumerate(keys)
    ]
    return factorise([*names, *Kind])[1]


def _classes(text: Ints, counts: Ints, by_frequency: Ints, endings: Ints) -> Ints:
    """The exchange algorithm (Kneser and Ney), with a word's ending as further evidence (Clark)."""
    size = len(counts)
    classes = np.empty(size, np.int32)
    classes[by_frequency] = _RESERVED + np.arange(size) % (CLASSES - _RESERVED)
    classes[:_RESERVED] = np.arange(_RESERVED)
    apart = text[:-1] != text[1:]
    bigrams, repeats = np.unique(pack(text[:-1], text[1:])[apart], return_counts=True)
    left, right = unpack(bigrams)
    words = np.concatenate([left, right])
    contexts = np.column_stack([np.repeat([0, 1], len(left)), np.append(right, left), np.tile(repeats, 2)])
    contexts = contexts[np.argsort(words, kind="stable")].astype(np.int32)
    starts = starts_of(np.bincount(words, minlength=size))
    joint = np.zeros((2, CLASSES, CLASSES), np.int32)
    np.add.at(joint[0], (classes[right], classes[left]), repeats)
    joint[1] = joint[0].T
    class_counts = np.zeros((2 + endings.max() + 1, CLASSES), np.int32)
    np.add.at(class_counts[0], classes, counts)
    np.add.at(class_counts[1], classes, 1)
    np.add.at(class_counts[2:], (endings, classes), 1)
    numbers = np.arange(len(text) + 1, dtype=np.float64)
    n_log_n = numbers * np.log(np.maximum(numbers, 1))
    movable = by_frequency[(by_frequency >= _RESERVED) & (counts[by_frequency] > 0)]
    moves, scratch = np.tile(movable, _ROUNDS), (np.empty((2, CLASSES), np.int32), np.empty(CLASSES))
    _exchange(moves, counts, endings, starts, contexts, n_log_n, classes, joint, class_counts, scratch)
    return classes


@lean_kernel
def _exchange(
    words: Ints,
    counts: Ints,
    endings: Ints,
    starts: Ints,
    contexts: Ints,
    n_log_n: Doubles,
    classes: Ints,
    joint: Ints,
    class_counts: Ints,
    scratch: tuple[Ints, Doubles],
) -> None:
    """Take each word out of its class, and put it in the one that makes the text most likely.

    A word's `contexts` rows are (0 for after it or 1 for before it, other word, count). `joint[0, b, a]` and
    `joint[1, a, b]` both count class a before class b. The rows of `class_counts` count each class's tokens, its
    words, and then its words with each ending. `n_log_n[n]` is n ln n.
    """
    met, gains = scratch
    for word in words:
        count, ending = counts[word], 2 + endings[word]
        met.fill(0)
        for row in range(starts[word], starts[word + 1]):
            met[contexts[row, 0], classes[contexts[row, 1]]] += contexts[row, 2]
        _shift(as_int(-1), classes[word], count, ending, met, joint, class_counts)
        for new in range(CLASSES):
            spelling = (class_counts[ending, new] + _ENDING_COUNT) / (
                class_counts[1, new] + _ALL_ENDINGS_COUNT
            )
            gains[new] = 2 * (
                n_log_n[class_counts[0, new]] - n_log_n[class_counts[0, new] + count]
            ) + math.log(spelling)
        for side in range(2):
            for other in range(CLASSES):
                for new in range(CLASSES if met[side, other] else 0):
                    before = joint[side, other, new]
                    gains[new] += n_log_n[before + met[side, other]] - n_log_n[before]
        for new in range(_RESERVED, CLASSES):
            if gains[new] > gains[classes[word]]:
                classes[word] = new
        _shift(as_int(1), classes[word], count, ending, met, joint, class_counts)


@lean_kernel
def _shift(sign: int, own: int, count: int, ending: int, met: Ints, joint: Ints, class_counts: Ints) -> None:
    class_counts[0, own] += sign * count
    class_counts[1, own] += sign
    class_counts[ending, own] += sign
    for side in range(2):
        for other in range(CLASSES):
            joint[side, other, own] += sign * met[side, other]
            joint[1 - side, own, other] += sign * met[side, other]

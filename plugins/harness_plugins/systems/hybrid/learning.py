"""All that `hybrid` learns from train, as plain tables."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from harness.api import Host, Tables, Training, kernel, ranked_translations
from harness_plugins.language.alignment import Alignment, learn_subword_alignment
from harness_plugins.language.arrays import Doubles, Ints, in_threads, starts_of
from harness_plugins.language.bitext import END, Bitext
from harness_plugins.language.ngrams import ORDER, estimate
from harness_plugins.language.subwords import learn_subword_bitext
from harness_plugins.language.surface import learn_surface
from harness_plugins.language.tokens import Kind, kind
from harness_plugins.systems.hybrid.features import blend, built_in_weights
from harness_plugins.systems.hybrid.memory import IndexedSide, Memory, distinct_pairs, learn_memory
from harness_plugins.systems.hybrid.models import CLASS, learn_word_choice, learn_word_order

_CLASS_ORDER = 6
_FOR_INPUT = ("unsplit_counts", "source_endings", "source_character_words")


def learn(training: Training, host: Host) -> Tables:
    text, links, surface = map(host.shared, (learn_subword_bitext, learn_subword_alignment, learn_surface))
    bitext, alignment = Bitext(text), Alignment(links)
    pairs = distinct_pairs(bitext, alignment)
    memory = learn_memory(bitext, alignment, pairs, host.threads)
    weights = blend(built_in_weights(), len(pairs))
    return {
        **surface,
        **memory,
        **_learn_models(Memory(memory), host.seed, host.threads),
        **{name: text[name] for name in _FOR_INPUT},
        "sentences": ranked_translations(training.train),
        "example_sources": [training.train[pair].source for pair in pairs],
        "example_targets": [training.train[pair].target for pair in pairs],
        "weights": weights,
        "untuned_weights": weights,
    }


def _learn_models(memory: Memory, seed: int, threads: int) -> Tables:
    sides = [(memory.source, memory.source_keys), (memory.target, memory.target_keys)]
    source_factors, target_factors = in_threads(lambda side: _learn_factors(*side), sides, threads)
    learners: list[Callable[[], Tables]] = [
        lambda: learn_word_choice(memory, source_factors, target_factors, seed),
        lambda: learn_word_order(memory, source_factors, seed),
        lambda: _learn_ngrams(memory.target, target_factors[:, CLASS]),
    ]
    learnt = in_threads(lambda learn: learn(), learners, threads)
    models = {name: table for part in learnt for name, table in part.items()}
    return {"source_views": source_factors, "target_views": target_factors, **models}


def _learn_ngrams(target: IndexedSide, classes: Ints) -> Tables:
    """Not the shared model: these know the blanks and endings, and count a repeated pair once."""
    words = target.words[target.words != END]
    starts = starts_of(np.diff(target.starts) - 1)
    return {
        "word_model": estimate(words, starts, len(classes), ORDER)["rows"],
        "class_model": estimate(classes[words], starts, CLASSES, _CLASS_ORDER)["rows"],
    }


# Coarser views of a word, through which what is learnt of one word carries over to others.

CLASSES = 80
_RESERVED = END + 1
_ROUNDS = 5
_LEAST_COUNT = 2
_MOST_WORDS = 12_000
_FREQUENT_WORDS = 100
_ENDING_LETTERS = 2
_ENDING_COUNT, _ALL_ENDINGS_COUNT = 0.1, 30
"""Added to the counts from which an ending's probability in a class is estimated."""


def _learn_factors(text: IndexedSide, keys: Sequence[str]) -> Ints:
    """Shape (words and blanks, views)."""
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
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in [*names, *Kind]], np.int32)


def _classes(text: Ints, counts: Ints, by_frequency: Ints, endings: Ints) -> Ints:
    """The exchange algorithm (Kneser and Ney), with a word's ending as further evidence (Clark)."""
    size = len(counts)
    classes = np.empty(size, np.int32)
    classes[by_frequency] = _RESERVED + np.arange(size) % (CLASSES - _RESERVED)
    classes[:_RESERVED] = np.arange(_RESERVED)
    apart = text[:-1] != text[1:]
    bigrams, repeats = np.unique((text[:-1].astype(np.int64) * size + text[1:])[apart], return_counts=True)
    left, right = np.divmod(bigrams, size)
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
    _exchange(
        np.tile(movable, _ROUNDS), counts, endings, starts, contexts, n_log_n, classes, joint, class_counts
    )
    return classes


@kernel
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
) -> None:
    """Take each word out of its class, and put it in the one that makes the text most likely.

    A word's `contexts` rows are (0 for after it or 1 for before it, other word, count). `joint[0, b, a]` and
    `joint[1, a, b]` both count class a before class b. The rows of `class_counts` count each class's tokens, its
    words, and then its words with each ending. `n_log_n[n]` is n ln n.
    """
    met, gains = np.empty((2, CLASSES), np.int32), np.empty(CLASSES)
    for word in words:
        count, ending = counts[word], 2 + endings[word]
        met.fill(0)
        for row in range(starts[word], starts[word + 1]):
            met[contexts[row, 0], classes[contexts[row, 1]]] += contexts[row, 2]
        _shift(-1, classes[word], count, ending, met, joint, class_counts)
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
        _shift(1, classes[word], count, ending, met, joint, class_counts)


@kernel
def _shift(sign: int, own: int, count: int, ending: int, met: Ints, joint: Ints, class_counts: Ints) -> None:
    class_counts[0, own] += sign * count
    class_counts[1, own] += sign
    class_counts[ending, own] += sign
    for side in range(2):
        for other in range(CLASSES):
            joint[side, other, own] += sign * met[side, other]
            joint[1 - side, own, other] += sign * met[side, other]

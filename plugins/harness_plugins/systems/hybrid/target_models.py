"""Scoring target words as they are written, each after those before it."""

import math
from typing import NamedTuple

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Floats, Ints, Longs, as_int
from harness_plugins.language.bitext import END
from harness_plugins.language.ngrams import advance
from harness_plugins.systems.hybrid.features import FEATURES, OWN_FEATURES, Feature
from harness_plugins.systems.hybrid.fragments import IS_LINKED, PARTNER, WORD, FragmentTable, Records
from harness_plugins.systems.hybrid.memory import HASH_BASE, LAST, Memory, Text
from harness_plugins.systems.hybrid.network import SCALE, WIDTH
from harness_plugins.systems.hybrid.retrieval import Similarity
from harness_plugins.systems.hybrid.word_choice import HISTORY, NEGATIVES

_SLOTS = 2048
_NEIGHBOURS = 10
_EVEN_ODDS = -math.log(NEGATIVES)
"""What the network gives a word that is just as likely here as elsewhere."""
_MOST_CHOICE_GAIN = 3.0

CONTEXT = np.dtype(
    [
        ("word_state", "i4"),
        ("class_state", "i4"),
        ("history", "i4", HISTORY),  # the last words, latest first
        ("features", "f4", FEATURES - OWN_FEATURES),  # what the latest fragment added, beyond its own
    ],
    align=True,
)
"""What the models remember of the words so far. All zeros is no context at all."""


class TargetModels(NamedTuple):
    """Made ready for one input."""

    word_model: Ints
    class_model: Ints
    classes: Ints
    choice_vectors: Floats
    choice_contexts: Floats
    ngram_keys: Longs
    ngram_closeness: Floats


def neighbour_ngrams(memory: Memory, similarity: Similarity, words: Ints) -> tuple[Longs, Floats]:
    """A hash table of the words and bigrams of the neighbours' translations, each with its best closeness.

    Those that translate words which the input lacks are left out.
    """
    keys, closeness = np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.float32)
    _gather_ngrams(memory.source, memory.target, similarity, words, keys, closeness)
    return keys, closeness


@kernel
def _gather_ngrams(
    source: Text, target: Text, similarity: Similarity, words: Ints, keys: Longs, closeness: Floats
) -> None:
    used = 0
    for sentence in similarity.neighbours[:_NEIGHBOURS]:
        run = 1  # How many words in a row belong. The END before the sentence does.
        for place in range(target.starts[sentence], target.starts[sentence + 1]):
            partner = target.links[place, LAST]
            belongs = partner < 0
            for word in words:
                belongs |= word == source.words[partner]
            run, key = run + 1 if belongs else 0, 1
            for back in range(min(run, 2) if used < _SLOTS // 2 else 0):
                key = key * HASH_BASE + target.words[place - back]
                slot = _slot(keys, key)
                used += keys[slot] == 0
                keys[slot], closeness[slot] = key, max(closeness[slot], similarity.closeness[sentence])


@kernel
def _slot(keys: Longs, key: int) -> int:
    slot = key & (_SLOTS - 1)
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@kernel
def score_words(
    context: np.void, rows: Ints, first: int, end: int, closes: bool, models: TargetModels
) -> None:
    """Add `rows[first:end]` to a record with the fields of CONTEXT, and then END if they close the sentence."""
    word_model, class_model, classes, vectors, choice_contexts, ngram_keys, closeness = models
    features, history = context["features"], context["history"]
    for row in range(first, end + closes):
        word = as_int(rows[row, WORD] if row < end else END)
        score, context["word_state"] = advance(word_model, as_int(context["word_state"]), word)
        features[Feature.WORD_MODEL - OWN_FEATURES] += score
        score, context["class_state"] = advance(
            class_model, as_int(context["class_state"]), as_int(classes[word])
        )
        features[Feature.CLASS_MODEL - OWN_FEATURES] += score
        last, earlier, earliest = history[0], history[1], history[2]
        key = HASH_BASE + word
        features[Feature.NEIGHBOUR_WORDS - OWN_FEATURES] += closeness[_slot(ngram_keys, key)]
        features[Feature.NEIGHBOUR_BIGRAMS - OWN_FEATURES] += closeness[
            _slot(ngram_keys, key * HASH_BASE + last)
        ]
        if row < end:
            partner, is_linked, odds = rows[row, PARTNER], rows[row, IS_LINKED], 0
            for unit in range(WIDTH):
                past = vectors[last, 1, unit] + vectors[earlier, 2, unit] + vectors[earliest, 3, unit]
                hidden = max(choice_contexts[partner, is_linked, unit] + past, np.float32(0))
                odds += int(hidden * vectors[word, 0, unit] * SCALE)
            gain = min(odds * (1 / SCALE) - _EVEN_ODDS, _MOST_CHOICE_GAIN)
            features[Feature.WORD_CHOICE - OWN_FEATURES] += gain
        history[0], history[1], history[2] = word, last, earlier


def score_alone(table: FragmentTable, models: TargetModels) -> Floats:
    """Each fragment's features with no words before it: an estimate of how it will score in place."""
    contexts = np.zeros(len(table.fragments), CONTEXT)
    _score_each(table.fragments, table.rows, models, contexts)
    features: Floats = contexts["features"]
    return features


@kernel
def _score_each(fragments: Records, rows: Ints, models: TargetModels, contexts: Records) -> None:
    for index in range(len(fragments)):
        first = as_int(fragments[index]["first"])
        score_words(contexts[index], rows, first, first + fragments[index]["length"], False, models)

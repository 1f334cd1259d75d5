"""Scoring target words as they are written, each after those before it."""

import math
from typing import NamedTuple

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Doubles, Floats, Ints, Longs, as_int
from harness_plugins.language.bitext import END
from harness_plugins.language.ngrams import advance
from harness_plugins.systems.hybrid.features import FEATURES, OWN_FEATURES, Feature
from harness_plugins.systems.hybrid.fragments import IS_LINKED, PARTNER, WORD, Offer
from harness_plugins.systems.hybrid.likeness import Likeness
from harness_plugins.systems.hybrid.memory import LAST, Text
from harness_plugins.systems.hybrid.network import SCALE, WIDTH
from harness_plugins.systems.hybrid.tallies import MIX, Records
from harness_plugins.systems.hybrid.word_choice import HISTORY, RIVALS

ECHO_SLOTS = 2048
_ECHOED_NEIGHBOURS = 10
_EVEN_ODDS = -math.log(RIVALS)
"""What the network gives a word that is just as likely here as elsewhere."""
_MOST_CHOICE_GAIN = 3.0

STEP = np.dtype(
    [
        ("covered", "i8"),
        ("key", "i8"),
        ("score", "f8"),
        ("future", "f8"),
        ("previous", "i4"),
        ("fragment", "i4"),
        # The next best step with the same future, or -1.
        ("rival", "i4"),
        ("end", "i4"),
        ("gap", "i4"),
        ("word_state", "i4"),
        ("class_state", "i4"),
        ("history", "i4", HISTORY),
        ("features", "f4", FEATURES - OWN_FEATURES),
    ],
    align=True,
)
"""One fragment added to a partial translation. `gap` is the first position not covered; `history` the last
words, latest first; `features` those that this step adds, beyond the fragment's own."""


class Judges(NamedTuple):
    """The models of the target language, made ready for one input."""

    word_model: Ints
    class_model: Ints
    classes: Ints
    vectors: Floats
    contexts: Floats
    echo_keys: Longs
    echoes: Floats


@kernel
def _slot(keys: Longs, key: int) -> int:
    slot = key & (ECHO_SLOTS - 1)
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) & (ECHO_SLOTS - 1)
    return slot


@kernel
def gather_echoes(
    source: Text, target: Text, likeness: Likeness, words: Ints, keys: Longs, echoes: Floats
) -> None:
    """Note the words and word pairs of the neighbours' translations, each with its best closeness.

    Those that translate words which the input lacks are left out.
    """
    used = 0
    for sentence in likeness.neighbours[:_ECHOED_NEIGHBOURS]:
        run = 1
        for place in range(target.starts[sentence], target.starts[sentence + 1]):
            partner = target.links[place, LAST]
            belongs = partner < 0
            for word in words:
                belongs |= word == source.words[partner]
            run, key = run + 1 if belongs else 0, 1
            for back in range(min(run, 2) if used < ECHO_SLOTS // 2 else 0):
                key = key * MIX + target.words[place - back]
                slot = _slot(keys, key)
                used += keys[slot] == 0
                keys[slot], echoes[slot] = key, max(echoes[slot], likeness.closeness[sentence])


@kernel
def write(step: np.void, rows: Ints, first: int, end: int, closes: bool, judges: Judges) -> None:
    """Add `rows[first:end]` to the step's states and features, and then END if it closes the sentence."""
    word_model, class_model, classes, vectors, contexts, echo_keys, echoes = judges
    features, history = step["features"], step["history"]
    for row in range(first, end + closes):
        word = rows[row, WORD] if row < end else END
        score, step["word_state"] = advance(word_model, as_int(step["word_state"]), as_int(word))
        features[Feature.WORD_MODEL - OWN_FEATURES] += score
        score, step["class_state"] = advance(class_model, as_int(step["class_state"]), as_int(classes[word]))
        features[Feature.CLASS_MODEL - OWN_FEATURES] += score
        last, earlier, earliest = history[0], history[1], history[2]
        features[Feature.ECHOED_WORDS - OWN_FEATURES] += echoes[_slot(echo_keys, MIX + word)]
        features[Feature.ECHOED_PAIRS - OWN_FEATURES] += echoes[_slot(echo_keys, (MIX + word) * MIX + last)]
        if row < end:
            partner, is_linked, odds = rows[row, PARTNER], rows[row, IS_LINKED], 0
            for unit in range(WIDTH):
                past = vectors[last, 1, unit] + vectors[earlier, 2, unit] + vectors[earliest, 3, unit]
                hidden = max(contexts[partner, is_linked, unit] + past, np.float32(0))
                odds += int(hidden * vectors[word, 0, unit] * SCALE)
            features[Feature.WORD_CHOICE - OWN_FEATURES] += min(
                odds * (1 / SCALE) - _EVEN_ODDS, _MOST_CHOICE_GAIN
            )
        history[0], history[1], history[2] = word, last, earlier


@kernel
def write_alone(offer: Offer, judges: Judges, steps: Records) -> None:
    """Write each fragment into its own empty step, for an estimate of how it will score in place."""
    fragments, rows = offer
    for index in range(len(fragments)):
        first = as_int(fragments[index]["first"])
        write(steps[index], rows, first, first + fragments[index]["length"], index < 0, judges)


def weighted(features: Floats, weights: Doubles) -> Doubles:
    """Each row's score. A matrix product might sum in an order that depends on the number of threads."""
    scores: Doubles = np.einsum("rf,f->r", features, weights)
    return scores

"""The features that a translation is scored on, their built-in weights, and the fragments that carry them."""

from collections.abc import Mapping
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.api import lean_kernel
from harness_plugins.language.arrays import Doubles, Floats, Ints
from harness_plugins.systems.decoding import Weights


class Feature(IntEnum):
    """A kernel indexes by `.value`, as the last Numba for Intel Macs takes no enumeration as an index."""

    # How the examples bear a fragment out.
    FORWARD = 0  # log p(target | source)
    BACKWARD = auto()  # log p(source | target)
    LEXICAL_FORWARD = auto()  # the same two, word by word
    LEXICAL_BACKWARD = auto()
    # These four are in the order of `phrases.WEIGHTINGS`.
    IN_SIMILAR_EXAMPLES = auto()
    IN_NEAREST_EXAMPLES = auto()
    AFTER_SAME_WORD = auto()
    BEFORE_SAME_WORD = auto()
    SIMILARITY = auto()  # overlap of its best example, times its source words
    RARITY = auto()  # 1 / times seen
    SOURCE_RARITY = auto()
    SEPARABILITY = auto()  # log share of the source's occurrences that can be cut out
    FORCED = auto()  # a word that never can
    DROPPED = auto()  # unlinked source words
    DROPPED_CONTENT = auto()
    DROPPED_AT_EDGE = auto()
    # How it was come by.
    FRAGMENTS = auto()
    COPY = auto()  # of a word that the memory could translate
    RELATED_FORM = auto()
    SPELLING_CHANGE = auto()  # from the word to its related form
    FRAME = auto()
    FRAME_CLOSENESS = auto()
    # Its wording.
    WORDS = auto()
    EMPTY = auto()
    INSERTED = auto()  # unlinked target words
    INSERTED_CONTENT = auto()
    UNCHANGED = auto()  # words that are the same in both languages
    UNCHANGED_NAME = auto()
    UNCHANGED_UNKNOWN = auto()
    MARKS_LOST = auto()  # punctuation
    MARKS_ADDED = auto()
    INNER_ORDER = auto()  # ORDER, among its own words
    # For `fused`: how train bears out an engine's fragment, summed over its source words.
    ENGINE_FRAGMENTS = auto()
    ENGINE_SOURCE = auto()
    ENGINE_RARE = auto()  # 1 / (1 + times seen)
    ENGINE_LEXICAL = auto()  # log strength of the engine's translation, as far as train knows the word
    ENGINE_AGAINST = auto()  # how surely train translates the word, if never as the engine does
    ENGINE_DROPPED = auto()  # content that has no link
    ENGINE_NEAR = auto()  # the closeness of the nearest example
    ENGINE_INSERTED = auto()  # unlinked target words
    NEW_WORDS = auto()  # of the engine's, which no target has
    # And how any fragment's words compare with the engine's.
    AGREED_WORDS = auto()
    AGREED_LETTERS = auto()
    RIVAL_FORMS = auto()  # of a word that the engine has in another form
    RIVAL_WORDS = auto()  # where train bears out the engine's word too
    # Its words, after those before them.
    WORD_MODEL = auto()
    CLASS_MODEL = auto()
    WORD_CHOICE = auto()
    NEIGHBOUR_WORDS = auto()  # found in the neighbours' translations
    NEIGHBOUR_BIGRAMS = auto()
    AGREED_BIGRAMS = auto()
    AGREED_TRIGRAMS = auto()
    # Its place. Entries and exits are in the order of `ORIENTATIONS`.
    ORDER = auto()  # the word order network's cost of going before what is left
    DISTANCE = auto()  # words jumped over
    JUMPS = auto()
    MARKS_JUMPED = auto()
    ENTRY_STRAIGHT = auto()  # log probability of that orientation, for this fragment
    ENTRY_BACK = auto()
    ENTRY_AHEAD = auto()
    EXIT_STRAIGHT = auto()
    EXIT_BACK = auto()
    EXIT_AHEAD = auto()


FEATURES = len(Feature)
OWN_FEATURES = int(Feature.WORD_MODEL)
"""This many come first, and hold for a fragment wherever it is put."""


def weighted(features: Floats, weights: Doubles) -> Doubles:
    """Each row's score. A matrix product might sum in an order that depends on the number of threads."""
    scores: Doubles = np.einsum("rf,f->r", features, weights)
    return scores


# The built-in weights, which `python -m fitting hybrid` prints in the form of `weights.json`.
#
# There is a set for a small memory and one for a large, since any one set writes too little with few examples
# or too much with many. A memory in between gets a blend.

_SETS = {"small": 2_500, "large": 25_000}
"""The number of examples at and beyond which each applies alone."""


def built_in_weights() -> Weights:
    """Set by set, in the order of the features."""
    stored = Weights.built_in("hybrid")
    names = [f"{name}.{feature.name}" for name in _SETS for feature in Feature]
    return Weights({name: stored[name] for name in names})


def set_shares(examples: int) -> Doubles:
    large = np.interp(np.log1p(examples), np.log(list(_SETS.values())), [0, 1])
    return np.array([1 - large, large])


def blend(weights: Mapping[str, float], examples: int) -> Doubles:
    """A weight for each feature, from weights in the order of `built_in_weights`."""
    blended: Doubles = np.einsum(
        "s,sf", set_shares(examples), np.reshape(list(weights.values()), (len(_SETS), -1))
    )
    return blended


# Fragments: the possible translations of a span of the input, held as records that kernels can read.

Records = NDArray[np.void]

MOST_HOLES = 2
STRAIGHT, BACK, AHEAD = range(3)
ENTRY, EXIT = 0, 3
ORIENTATIONS = 6
"""Which way the translation moves in the source to come to a fragment, `ENTRY + way`, and to leave it."""
USUAL_ORIENTATIONS = np.array([0.7, 0.15, 0.15] * 2)


class FragmentKind(IntEnum):
    PHRASE = 0
    RELATED_FORM = 1
    COPY = 2
    FRAME = 3
    ENGINE = 4
    CORRECTION = 5


FRAGMENT = np.dtype(
    [
        ("start", "i4"),  # its span of the input
        ("end", "i4"),
        ("first", "i4"),  # its words are `rows[first : first + length]`
        ("length", "i4"),
        ("role", "i4"),
        ("query", "i4"),  # that found a phrase
        ("origin", "i4"),  # a phrase's position in the memory's source
        ("place", "i4"),  # and in its target
        ("example", "i4"),  # of the sentences that have it, the one most like the input
        ("fillers", "i4", MOST_HOLES),  # the fragments in a frame's holes, or -1
        ("orientations", "f4", ORIENTATIONS),  # log probabilities
        ("features", "f4", OWN_FEATURES),
    ],
    align=True,
)
COLUMNS = 4
WORD, PARTNER, IS_LINKED, WRITTEN = range(COLUMNS)
"""A word's row: its id for the models; the input position it goes with; whether it translates that; and its id
with any wildcard filled."""


class FragmentTable(NamedTuple):
    fragments: Records
    rows: Ints


def join_tables(*tables: FragmentTable) -> FragmentTable:
    """Each table's rows must be in the order of its fragments."""
    # As bytes, which saves NumPy from comparing the fields of every part.
    parts = [table.fragments.view(np.uint8) for table in tables]
    fragments = np.concatenate(parts).view(FRAGMENT)
    fragments["first"] = np.cumsum(fragments["length"]) - fragments["length"]
    return FragmentTable(fragments, np.concatenate([table.rows for table in tables]))


@lean_kernel
def orientation(jump: int) -> int:
    return STRAIGHT if jump == 0 else BACK if jump < 0 else AHEAD

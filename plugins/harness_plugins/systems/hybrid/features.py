"""What a translation is scored on. Its score is the sum of these features, each times its weight."""

from enum import IntEnum, auto

import numpy as np

from harness_plugins.language.arrays import Doubles, Floats


class Feature(IntEnum):
    # How the examples bear a fragment out.
    FORWARD = 0  # log p(target | source)
    BACKWARD = auto()  # log p(source | target)
    LEXICAL_FORWARD = auto()  # the same two, word by word
    LEXICAL_BACKWARD = auto()
    # These four are in the order of `extraction.WEIGHINGS`.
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
    STAND_IN = auto()
    SPELLING_CHANGE = auto()  # from the word to its stand-in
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
    # Its words, after those before them.
    WORD_MODEL = auto()
    CLASS_MODEL = auto()
    WORD_CHOICE = auto()
    NEIGHBOUR_WORDS = auto()  # found in the neighbours' translations
    NEIGHBOUR_BIGRAMS = auto()
    # Its place. Entries and exits are in the order of `fragments.ORIENTATIONS`.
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

WEIGHTS = {
    "FORWARD": 0.63,
    "BACKWARD": 0.31,
    "LEXICAL_FORWARD": 0.27,
    "LEXICAL_BACKWARD": 0.22,
    "IN_SIMILAR_EXAMPLES": 0.29,
    "IN_NEAREST_EXAMPLES": 0.27,
    "AFTER_SAME_WORD": 0.32,
    "BEFORE_SAME_WORD": 0.33,
    "SIMILARITY": 2.51,
    "RARITY": -0.98,
    "SOURCE_RARITY": 0.08,
    "SEPARABILITY": 0.26,
    "FORCED": -1.09,
    "DROPPED": 1.41,
    "DROPPED_CONTENT": -1.49,
    "DROPPED_AT_EDGE": -0.46,
    "FRAGMENTS": 0.63,
    "COPY": -9.15,
    "STAND_IN": -1.62,
    "SPELLING_CHANGE": -10.3,
    "FRAME": 0.51,
    "FRAME_CLOSENESS": 2.13,
    "WORDS": 1.38,
    "EMPTY": -2.61,
    "INSERTED": 0.03,
    "INSERTED_CONTENT": -0.72,
    "UNCHANGED": 0.06,
    "UNCHANGED_NAME": 2.51,
    "UNCHANGED_UNKNOWN": -11.72,
    "MARKS_LOST": -1.22,
    "MARKS_ADDED": -0.78,
    "INNER_ORDER": 0.05,
    "WORD_MODEL": 0.32,
    "CLASS_MODEL": 0.3,
    "WORD_CHOICE": 0.33,
    "NEIGHBOUR_WORDS": 0.77,
    "NEIGHBOUR_BIGRAMS": 0.7,
    "ORDER": 0.25,
    "DISTANCE": -0.13,
    "JUMPS": 0.76,
    "MARKS_JUMPED": -0.47,
    "ENTRY_STRAIGHT": 0.41,
    "ENTRY_BACK": 0.39,
    "ENTRY_AHEAD": 0.51,
    "EXIT_STRAIGHT": 0.42,
    "EXIT_BACK": 0.06,
    "EXIT_AHEAD": 0.32,
}
"""As `python -m fitting hybrid` prints them, in the order of the features."""


def default_weights() -> Doubles:
    return np.array([WEIGHTS[feature.name] for feature in Feature])


def weighted(features: Floats, weights: Doubles) -> Doubles:
    """Each row's score. A matrix product might sum in an order that depends on the number of threads."""
    scores: Doubles = np.einsum("rf,f->r", features, weights)
    return scores

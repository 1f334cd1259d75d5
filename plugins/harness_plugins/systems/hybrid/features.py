"""What a translation is scored on. Its score is the sum of these features, each times its weight."""

from enum import IntEnum, auto

import numpy as np

from harness_plugins.language.arrays import Doubles


class Feature(IntEnum):
    # How the examples bear a fragment out.
    FORWARD = 0  # log p(target | source)
    BACKWARD = auto()  # log p(source | target)
    LEXICAL_FORWARD = auto()  # the same two, word by word
    LEXICAL_BACKWARD = auto()
    # These four follow the weighings of a tally.
    IN_LIKE_EXAMPLES = auto()
    IN_NEAREST_EXAMPLES = auto()
    AFTER_SAME_WORD = auto()
    BEFORE_SAME_WORD = auto()
    LIKENESS = auto()  # overlap of its best example, times its source words
    RARITY = auto()  # 1 / times seen
    SOURCE_RARITY = auto()
    SEPARABILITY = auto()  # log share of the source's occurrences that can be cut out
    DROPPED = auto()  # unlinked source words
    DROPPED_CONTENT = auto()
    DROPPED_AT_EDGE = auto()
    # How it was come by.
    FRAGMENTS = auto()
    COPY = auto()  # of a word that the memory could translate
    STAND_IN = auto()
    COGNATE = auto()
    SPELLING_CHANGE = auto()  # from the word to its stand-in or cognate
    FRAME = auto()
    FRAME_CLOSENESS = auto()
    # Its wording.
    WORDS = auto()
    EMPTY = auto()
    INSERTED = auto()  # unlinked target words
    INSERTED_CONTENT = auto()
    INSERTED_FIRST = auto()
    INSERTED_LAST = auto()
    UNCHANGED = auto()  # words that are the same in both languages
    UNCHANGED_NAME = auto()
    UNCHANGED_UNKNOWN = auto()
    MARK_CHANGE = auto()  # punctuation gained or lost
    INNER_ORDER = auto()  # ORDER, among its own words
    # Its words, after those before them.
    WORD_MODEL = auto()
    CLASS_MODEL = auto()
    WORD_CHOICE = auto()
    ECHOED_WORDS = auto()  # found in the neighbours' translations
    ECHOED_PAIRS = auto()
    # Its place. Entries and exits follow the order of turns.
    ORDER = auto()  # the word order network's cost of going before what is left
    DISTANCE = auto()  # words jumped over
    JUMPS = auto()
    MARKS_JUMPED = auto()
    ENTRY_STRAIGHT = auto()  # log probability of that turn, for this fragment
    ENTRY_BACK = auto()
    ENTRY_AHEAD = auto()
    EXIT_STRAIGHT = auto()
    EXIT_BACK = auto()
    EXIT_AHEAD = auto()


FEATURES = len(Feature)
OWN_FEATURES = int(Feature.WORD_MODEL)
"""This many come first, and hold for a fragment wherever it is put."""

WEIGHTS = {
    "FORWARD": 0.56,
    "BACKWARD": 0.35,
    "LEXICAL_FORWARD": 0.37,
    "LEXICAL_BACKWARD": 0.15,
    "IN_LIKE_EXAMPLES": 0.4,
    "IN_NEAREST_EXAMPLES": 0.27,
    "AFTER_SAME_WORD": 0.24,
    "BEFORE_SAME_WORD": 0.4,
    "LIKENESS": 1.59,
    "RARITY": -1.09,
    "SOURCE_RARITY": 0.31,
    "SEPARABILITY": 0.58,
    "DROPPED": 1.59,
    "DROPPED_CONTENT": -2.01,
    "DROPPED_AT_EDGE": -0.29,
    "FRAGMENTS": 0.96,
    "COPY": -9.69,
    "STAND_IN": -1.49,
    "COGNATE": -7.76,
    "SPELLING_CHANGE": -9.6,
    "FRAME": 2.68,
    "FRAME_CLOSENESS": 1.73,
    "WORDS": 1.24,
    "EMPTY": -3.26,
    "INSERTED": 0.15,
    "INSERTED_CONTENT": -0.45,
    "INSERTED_FIRST": -0.1,
    "INSERTED_LAST": -0.04,
    "UNCHANGED": 0.14,
    "UNCHANGED_NAME": -0.34,
    "UNCHANGED_UNKNOWN": -9.97,
    "MARK_CHANGE": -0.25,
    "INNER_ORDER": 0.29,
    "WORD_MODEL": 0.34,
    "CLASS_MODEL": 0.29,
    "WORD_CHOICE": 0.42,
    "ECHOED_WORDS": 0.33,
    "ECHOED_PAIRS": 0.56,
    "ORDER": 0.37,
    "DISTANCE": -0.19,
    "JUMPS": 0.92,
    "MARKS_JUMPED": -0.51,
    "ENTRY_STRAIGHT": 0.14,
    "ENTRY_BACK": 0.38,
    "ENTRY_AHEAD": 0.44,
    "EXIT_STRAIGHT": 0.42,
    "EXIT_BACK": -0.01,
    "EXIT_AHEAD": 0.26,
}
"""As `python -m fitting hybrid` prints them, in the order of the features."""


def default_weights() -> Doubles:
    return np.array([WEIGHTS[feature.name] for feature in Feature])

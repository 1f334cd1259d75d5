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

_DEFAULT_WEIGHTS = {
    Feature.FORWARD: 0.56,
    Feature.BACKWARD: 0.35,
    Feature.LEXICAL_FORWARD: 0.37,
    Feature.LEXICAL_BACKWARD: 0.15,
    Feature.IN_LIKE_EXAMPLES: 0.4,
    Feature.IN_NEAREST_EXAMPLES: 0.27,
    Feature.AFTER_SAME_WORD: 0.24,
    Feature.BEFORE_SAME_WORD: 0.4,
    Feature.LIKENESS: 1.59,
    Feature.RARITY: -1.09,
    Feature.SOURCE_RARITY: 0.31,
    Feature.SEPARABILITY: 0.58,
    Feature.DROPPED: 1.59,
    Feature.DROPPED_CONTENT: -2.01,
    Feature.DROPPED_AT_EDGE: -0.29,
    Feature.FRAGMENTS: 0.96,
    Feature.COPY: -9.69,
    Feature.STAND_IN: -1.49,
    Feature.COGNATE: -7.76,
    Feature.SPELLING_CHANGE: -9.6,
    Feature.FRAME: 2.68,
    Feature.FRAME_CLOSENESS: 1.73,
    Feature.WORDS: 1.24,
    Feature.EMPTY: -3.26,
    Feature.INSERTED: 0.15,
    Feature.INSERTED_CONTENT: -0.45,
    Feature.INSERTED_FIRST: -0.1,
    Feature.INSERTED_LAST: -0.04,
    Feature.UNCHANGED: 0.14,
    Feature.UNCHANGED_NAME: -0.34,
    Feature.UNCHANGED_UNKNOWN: -9.97,
    Feature.MARK_CHANGE: -0.25,
    Feature.INNER_ORDER: 0.29,
    Feature.WORD_MODEL: 0.34,
    Feature.CLASS_MODEL: 0.29,
    Feature.WORD_CHOICE: 0.42,
    Feature.ECHOED_WORDS: 0.33,
    Feature.ECHOED_PAIRS: 0.56,
    Feature.ORDER: 0.37,
    Feature.DISTANCE: -0.19,
    Feature.JUMPS: 0.92,
    Feature.MARKS_JUMPED: -0.51,
    Feature.ENTRY_STRAIGHT: 0.14,
    Feature.ENTRY_BACK: 0.38,
    Feature.ENTRY_AHEAD: 0.44,
    Feature.EXIT_STRAIGHT: 0.42,
    Feature.EXIT_BACK: -0.01,
    Feature.EXIT_AHEAD: 0.26,
}
"""Tuned on the dev sets of several corpora together, large and small, in several directions."""


def default_weights() -> Doubles:
    return np.array([_DEFAULT_WEIGHTS[feature] for feature in Feature])

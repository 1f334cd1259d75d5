"""What a translation is scored on. Its score is the sum of these features, each times its weight."""

from enum import IntEnum, auto

import numpy as np

from harness_plugins.language.arrays import Doubles, Floats


class Feature(IntEnum):
    """A kernel indexes by `.value`, as the last Numba for Intel Macs takes no enumeration as an index."""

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


def weighted(features: Floats, weights: Doubles) -> Doubles:
    """Each row's score. A matrix product might sum in an order that depends on the number of threads."""
    scores: Doubles = np.einsum("rf,f->r", features, weights)
    return scores

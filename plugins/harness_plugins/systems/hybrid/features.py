"""What a translation is scored on. Its score is the sum of these features, each times its weight."""

from enum import IntEnum, auto


class Feature(IntEnum):
    # How the examples bear a fragment out.
    FORWARD = 0
    BACKWARD = auto()
    LEXICAL_FORWARD = auto()
    LEXICAL_BACKWARD = auto()
    # These four follow the weighings of a tally.
    IN_LIKE_EXAMPLES = auto()
    IN_NEAREST_EXAMPLES = auto()
    AFTER_SAME_WORD = auto()
    BEFORE_SAME_WORD = auto()
    LIKENESS = auto()
    RARITY = auto()
    SOURCE_RARITY = auto()
    SEPARABILITY = auto()
    DROPPED = auto()
    DROPPED_CONTENT = auto()
    # How it was come by.
    FRAGMENTS = auto()
    COPY = auto()
    STAND_IN = auto()
    COGNATE = auto()
    SPELLING_CHANGE = auto()
    FRAME = auto()
    FRAME_CLOSENESS = auto()
    # Its wording.
    WORDS = auto()
    EMPTY = auto()
    INSERTED = auto()
    INSERTED_CONTENT = auto()
    INSERTED_FIRST = auto()
    INSERTED_LAST = auto()
    UNCHANGED = auto()
    UNCHANGED_NAME = auto()
    UNCHANGED_UNKNOWN = auto()
    MARK_CHANGE = auto()
    INNER_ORDER = auto()
    # Its words, after those before them.
    WORD_MODEL = auto()
    CLASS_MODEL = auto()
    WORD_CHOICE = auto()
    ECHOED_WORDS = auto()
    ECHOED_PAIRS = auto()
    # Its place. Entries and exits follow the order of turns.
    ORDER = auto()
    DISTANCE = auto()
    JUMPS = auto()
    MARKS_JUMPED = auto()
    ENTRY_STRAIGHT = auto()
    ENTRY_BACK = auto()
    ENTRY_AHEAD = auto()
    EXIT_STRAIGHT = auto()
    EXIT_BACK = auto()
    EXIT_AHEAD = auto()


FEATURES = len(Feature)
OWN_FEATURES = int(Feature.WORD_MODEL)
"""This many come first, and hold for a fragment wherever it is put."""

DEFAULT_WEIGHTS = {
    Feature.FORWARD: 0.56,
    Feature.BACKWARD: 0.38,
    Feature.LEXICAL_FORWARD: 0.35,
    Feature.LEXICAL_BACKWARD: 0.19,
    Feature.IN_LIKE_EXAMPLES: 0.35,
    Feature.IN_NEAREST_EXAMPLES: 0.27,
    Feature.AFTER_SAME_WORD: 0.22,
    Feature.BEFORE_SAME_WORD: 0.34,
    Feature.LIKENESS: 1.46,
    Feature.RARITY: -0.63,
    Feature.SOURCE_RARITY: 0.75,
    Feature.SEPARABILITY: 0.91,
    Feature.DROPPED: 1.45,
    Feature.DROPPED_CONTENT: -2.35,
    Feature.FRAGMENTS: 1.03,
    Feature.COPY: -9.52,
    Feature.STAND_IN: -0.78,
    Feature.COGNATE: -4.77,
    Feature.SPELLING_CHANGE: -8.08,
    Feature.FRAME: -1.37,
    Feature.FRAME_CLOSENESS: 2.43,
    Feature.WORDS: 1.25,
    Feature.EMPTY: -4.21,
    Feature.INSERTED: 0.25,
    Feature.INSERTED_CONTENT: -0.54,
    Feature.INSERTED_FIRST: -0.0,
    Feature.INSERTED_LAST: 0.16,
    Feature.UNCHANGED: 0.21,
    Feature.UNCHANGED_NAME: -1.28,
    Feature.UNCHANGED_UNKNOWN: -8.02,
    Feature.MARK_CHANGE: -0.27,
    Feature.INNER_ORDER: 0.44,
    Feature.WORD_MODEL: 0.35,
    Feature.CLASS_MODEL: 0.34,
    Feature.WORD_CHOICE: 0.3,
    Feature.ECHOED_WORDS: 0.21,
    Feature.ECHOED_PAIRS: 0.03,
    Feature.ORDER: 0.37,
    Feature.DISTANCE: -0.18,
    Feature.JUMPS: 1.05,
    Feature.MARKS_JUMPED: -0.46,
    Feature.ENTRY_STRAIGHT: 0.13,
    Feature.ENTRY_BACK: 0.39,
    Feature.ENTRY_AHEAD: 0.44,
    Feature.EXIT_STRAIGHT: 0.32,
    Feature.EXIT_BACK: 0.11,
    Feature.EXIT_AHEAD: 0.39,
}
"""Tuned on the dev sets of several corpora together, large and small, in several directions."""

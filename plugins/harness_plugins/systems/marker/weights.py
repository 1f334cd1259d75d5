"""How much each kind of evidence counts in a candidate's score.

One set serves every corpus. It was fitted on the dev parts of several, in several languages.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    # Of a fragment, in the order of `fragments.evidence`.
    forward: float = 0.53
    """Log share of the source's examples that have this translation: the paper's probability."""
    backward: float = 0.59
    source_words: float = 0.34
    source_unlinked: float = -0.37
    target_words: float = 0.1
    target_unlinked: float = -0.01
    left_context: float = 0.43
    right_context: float = 0.54
    left_seen: float = 0.43
    right_seen: float = -0.05
    rarity: float = -0.39
    length: float = 1.01
    content_lost: float = -0.8
    content_gained: float = 0.3
    fragment: float = -0.62
    sentence: float = 0.38
    chunk: float = -0.1
    template: float = 0.31
    insertion: float = -0.11
    insertion_forward: float = 0.55
    deletion: float = -0.1
    # Of the whole.
    fluency: float = 0.5
    agreement: float = 0.26
    order: float = 1.09
    move: float = 0.09


WEIGHTS = Weights()

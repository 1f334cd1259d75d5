"""How much each kind of evidence counts in a candidate's score.

One set serves every corpus. It was fitted on the dev parts of several, in several languages.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    # Of a fragment, in the order of `fragments.evidence`.
    forward: float = 0.2
    """Log share of the source's examples that have this translation: the paper's probability."""
    backward: float = 0.15
    forward_words: float = 0.15
    backward_words: float = 0.15
    left_context: float = 0.2
    right_context: float = 0.2
    left_seen: float = 0.0
    right_seen: float = 0.0
    rarity: float = -0.2
    length: float = 0.9
    content_lost: float = -1.0
    content_gained: float = 0.0
    fragment: float = 0.0
    sentence: float = 0.2
    chunk: float = 0.2
    template: float = 0.1
    insertion: float = 0.0
    insertion_forward: float = 0.2
    deletion: float = 0.0
    # Of the whole.
    fluency: float = 0.5
    order: float = 0.4
    move: float = 0.0


WEIGHTS = Weights()

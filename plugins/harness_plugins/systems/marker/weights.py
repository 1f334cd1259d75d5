"""How much each kind of evidence counts in a candidate's score.

One set serves every corpus. It was fitted on the dev parts of several, in several languages.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    # Of a fragment, in the order of `fragments.evidence`.
    forward: float = 0.6
    """Log share of the source's examples that have this translation: the paper's probability."""
    backward: float = 0.67
    source_words: float = 0.29
    source_unlinked: float = -0.37
    target_words: float = 0.12
    target_unlinked: float = 0.15
    left_context: float = 0.53
    right_context: float = 0.54
    chunk_end: float = 0.23
    clause_end: float = 0.3
    closing_mark: float = 0.3
    left_seen: float = 0.53
    rarity: float = -0.41
    length: float = 1.13
    content_lost: float = -0.78
    content_gained: float = 0.41
    fragment: float = -0.77
    sentence: float = 0.4
    chunk: float = -0.15
    template: float = 0.4
    insertion: float = -0.14
    insertion_forward: float = 0.69
    deletion: float = -0.08
    # Of the whole.
    fluency: float = 0.5
    agreement: float = 0.31
    stutter: float = -2.0
    echo: float = -0.5
    order: float = 1.19
    move: float = 0.11


WEIGHTS = Weights()

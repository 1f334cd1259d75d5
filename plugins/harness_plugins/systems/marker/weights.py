"""How much each kind of evidence counts in a candidate's score.

One set serves every corpus. It was fitted for expected BLEU and recall of long words on the dev parts of eight
corpora at once: English with French, German, Spanish, Russian, Chinese and Japanese.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    # How well train supports a fragment.
    forward: float = 0.6
    """Log share of the source's examples that have this translation: the paper's probability."""
    backward: float = 0.67
    rarity: float = -0.41
    source_words: float = 0.29
    source_unlinked: float = -0.37
    target_words: float = 0.12
    target_unlinked: float = 0.15

    # The log of how much likelier its translation is in train where this word is the same as in the input.
    word_before: float = 0.53
    word_after: float = 0.54
    chunk_end: float = 0.23
    """The noun of an English phrase, which decides a French article."""
    clause_end: float = 0.3
    """A German verb or particle."""
    closing_mark: float = 0.3
    """It tells an instruction from a heading."""
    met_after_word: float = 0.53

    # What it adds or leaves out.
    length: float = 1.13
    content_lost: float = -0.78
    content_gained: float = 0.41
    insertion: float = -0.14
    insertion_forward: float = 0.69
    deletion: float = -0.08

    # Where it is from. A template counts only under the category that the input has.
    fragment: float = -0.77
    sentence: float = 0.4
    chunk: float = -0.15
    template: float = 0.4

    # How the fragments fit together.
    fluency: float = 0.5
    agreement: float = 0.31
    stutter: float = -2.0
    """A fragment begins with the word that the one before it ends with."""
    echo: float = -0.5
    order: float = 1.19
    move: float = 0.11


WEIGHTS = Weights()

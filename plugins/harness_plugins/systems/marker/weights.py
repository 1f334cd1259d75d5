"""How much each kind of evidence counts in a candidate's score.

One set serves every corpus. It was fitted for expected BLEU and recall of long words on the dev parts of eight
corpora at once: English with French, German, Spanish, Russian, Chinese and Japanese. The round figures
guard against faults that BLEU hardly sees, and were only checked not to lower it.
"""

from typing import NamedTuple


class Weights(NamedTuple):
    # How well train supports a fragment.
    forward: float = 0.69
    """Log share of the source's examples that have this translation: the paper's probability."""
    backward: float = 0.42
    rarity: float = -0.62
    source_words: float = 0.2
    target_words: float = 0.11

    # The log of how much likelier its translation is in train where this word is the same as in the input.
    word_before: float = 0.67
    word_after: float = 0.53
    chunk_end: float = 0.27
    """The noun of an English phrase, which decides a French article."""
    clause_end: float = 0.32
    """A German verb or particle."""
    closing_mark: float = 0.37
    """It tells an instruction from a heading."""
    met_after_word: float = 0.77

    # What it adds or leaves out.
    length: float = 1.6
    content_lost: float = -0.78
    negation_invented: float = -10.0
    insertion: float = -0.11
    insertion_forward: float = 0.72

    # Where it is from. A template counts only under the category that the input has.
    fragment: float = -0.59
    sentence: float = 0.53
    chunk: float = -0.15
    template: float = 0.44

    # How the fragments fit together.
    fluency: float = 0.5
    agreement: float = 0.32
    stutter: float = -2.0
    """A fragment begins with the word that the one before it ends with."""
    echo: float = -0.5
    marked_label: float = -3.0
    """A heading or label opens with a marker that its source lacks: "La cellule" for "Cell"."""
    doubled_marker: float = -4.0
    """A marker that the source lacks is put in after a determiner: "le les fichiers"."""
    negation_lost: float = -3.0
    order: float = 1.22
    move: float = 0.13


WEIGHTS = Weights()

"""How much each kind of evidence counts. One set serves every corpus; `python -m fitting marker` refits it."""

from harness_plugins.systems.weights import Weights

GUARDS = {
    "negation_invented": -10.0,
    "negation_lost": -3.0,
    "stutter": -2.0,  # A fragment begins with the word that the one before it ends with.
    "marked_label": -3.0,  # A label opens with a marker that its source lacks: "La cellule" for "Cell".
    "doubled_marker": -4.0,  # Such a marker follows a determiner: "le les fichiers".
}
"""Against faults that BLEU hardly sees. These are set by judgement, and fitting leaves them."""

WEIGHTS = Weights(
    {
        # How well train supports a fragment.
        "forward": 0.7,  # Log share of the source's examples that have this translation: the paper's probability.
        "backward": 0.41,
        "rarity": -0.89,
        "source_words": 0.2,
        "target_words": 0.13,
        # The log of how much likelier its translation is in train where this word is the same as in the input.
        "word_before": 0.64,
        "word_after": 0.58,
        "chunk_end": 0.28,  # The noun of an English phrase, which decides a French article.
        "clause_end": 0.31,  # A German verb or particle.
        "closing_mark": 0.31,  # It tells an instruction from a heading.
        "met_after_word": 0.81,
        # What it adds.
        "length": 1.65,
        "insertion_forward": 0.71,
        # Where it is from. A template counts only under the category that the input has.
        "fragment": -0.56,
        "sentence": 0.63,
        "chunk": -0.31,
        "template": 0.26,
        # How the fragments fit together.
        "fluency": 0.5,
        "agreement": 0.32,
        "order": 1.23,
        "move": 0.12,
        **GUARDS,
    }
)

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
        "forward": 0.69,  # Log share of the source's examples that have this translation: the paper's probability.
        "backward": 0.42,
        "rarity": -0.62,
        "source_words": 0.2,
        "target_words": 0.11,
        # The log of how much likelier its translation is in train where this word is the same as in the input.
        "word_before": 0.67,
        "word_after": 0.53,
        "chunk_end": 0.27,  # The noun of an English phrase, which decides a French article.
        "clause_end": 0.32,  # A German verb or particle.
        "closing_mark": 0.37,  # It tells an instruction from a heading.
        "met_after_word": 0.77,
        # What it adds or leaves out.
        "length": 1.6,
        "content_lost": -0.78,
        "insertion": -0.11,
        "insertion_forward": 0.72,
        # Where it is from. A template counts only under the category that the input has.
        "fragment": -0.59,
        "sentence": 0.53,
        "chunk": -0.15,
        "template": 0.44,
        # How the fragments fit together.
        "fluency": 0.5,
        "agreement": 0.32,
        "order": 1.22,
        "move": 0.13,
        **GUARDS,
    }
)

"""How much each kind of evidence counts. One set serves every corpus; `python -m fitting edgar` refits it."""

from harness_plugins.systems.weights import Weights

COMPILED = {
    # An entry of the case base. Likelihoods are logarithms.
    "forward": 0.8,
    "backward": 0.34,
    "rarity": -0.72,
    "case": 0.08,
    "template": 0.36,
    "second_variable": -0.41,
    "swap": -0.65,
    "plain": -0.51,
    # Each of its words.
    "lexical_forward": 0.1,
    "lexical_backward": 0.2,
    "content_words": 1.0,
    "other_words": 0.84,
    "dropped": 0.4,
    "dropped_likelihood": 0.2,
    "added_likelihood": 0.16,
}
"""Summed into the score of each entry when the case base is compiled."""

GUARDS = {
    "negation_invented": -10.0,
    "negation_lost": -3.0,
    "placeholders_swapped": -10.0,
    "unbalanced": -2.0,  # For each bracket or quote that is open on one side only.
    "stutter": -1.0,  # A word is written twice running.
}
"""Against faults that BLEU hardly sees. These are set by judgement, and fitting leaves them."""

WEIGHTS = Weights(
    {
        **COMPILED,
        # How it fits the input.
        "other_content_forms": -3.59,
        "other_function_forms": -1.67,
        "needless_abstraction": -0.97,
        "same_context": 0.26,
        "same_boundary": 0.52,
        # A word on its own.
        "word": -3.22,
        "word_likelihood": 2.63,
        "omission": -2.46,
        "omission_likelihood": 2.48,
        "omitted_content": -2.16,
        "copy": -6.93,
        # Refinement.
        "inflection": 0.96,
        "change_of_form": -0.21,
        # The whole.
        "fluency": 0.57,
        "agreement": 0.21,
        **GUARDS,
    }
)

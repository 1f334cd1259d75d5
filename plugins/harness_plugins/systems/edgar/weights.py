"""How much each kind of evidence counts. One set serves every corpus; `python -m fitting edgar` refits it."""

from harness_plugins.systems.weights import Weights

COMPILED = {
    # An entry of the case base. Likelihoods are logarithms.
    "forward": 0.75,
    "backward": 0.36,
    "rarity": -0.65,
    "case": 0.1,
    "template": 0.3,
    "second_variable": -0.7,
    "swap": -0.8,
    "plain": -0.6,
    # Each of its words.
    "lexical_forward": 0.07,
    "lexical_backward": 0.2,
    "content_words": 0.95,
    "other_words": 0.85,
    "dropped": 0.3,
    "dropped_likelihood": 0.2,
    "dropped_content": -0.9,
    "added_likelihood": 0.12,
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
        "other_content_forms": -3.5,
        "other_function_forms": -2.6,
        "needless_abstraction": -1.4,
        "same_context": 0.2,
        "same_boundary": 0.6,
        # A word on its own.
        "word": -2.8,
        "word_likelihood": 2.2,
        "omission": -2.0,
        "omission_likelihood": 2.2,
        "omitted_content": -2.5,
        "copy": -6.8,
        # Refinement.
        "inflection": 1.0,
        "change_of_form": -0.2,
        # The whole.
        "fluency": 0.6,
        "agreement": 0.2,
        **GUARDS,
    }
)

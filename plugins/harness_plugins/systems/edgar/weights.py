"""How much each piece of evidence counts. One set serves every corpus; it was fitted on the dev sets of several."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from harness_plugins.language.arrays import Doubles

Evidence = Mapping[str, ArrayLike]

WEIGHTS = {
    # An entry of the case base. Likelihoods are logarithms.
    "forward": 0.75,
    "backward": 0.36,
    "rarity": -0.65,
    "case": 0.1,
    "template": 0.3,
    "second_variable": -0.7,
    "bare": 0.1,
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
    "dropped_punctuation": -0.4,
    "added": 0.05,
    "added_likelihood": 0.12,
    "added_punctuation": 0.3,
    # How it fits the input.
    "other_content_forms": -3.5,
    "other_function_forms": -2.6,
    "needless_abstraction": -1.4,
    "same_context": 0.2,
    "same_boundary": 0.6,
    "long_filler": -0.1,
    # A word on its own.
    "word": -2.8,
    "word_likelihood": 2.2,
    "omission": -2.0,
    "omission_likelihood": 2.2,
    "omitted_content": -2.5,
    "omitted_punctuation": -1.3,
    "copy": -6.8,
    # Refinement.
    "inflection": 1.0,
    "change_of_form": -1.2,
    "change_of_borrowed_form": -0.2,
    # The whole.
    "fluency": 0.6,
    "agreement": 0.25,
    "unbalanced": -2.0,
    "disorder": -10.0,
}


def weigh(evidence: Evidence) -> Doubles:
    total: Doubles = sum(
        (WEIGHTS[name] * np.asarray(values) for name, values in evidence.items()), np.zeros(1)
    )
    return total

"""How much each piece of evidence counts. One set serves every corpus; it was fitted on the dev sets of several."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from harness_plugins.language.arrays import Doubles

WEIGHTS = {
    "forward": 0.4,
    "backward": 0.4,
    "lexical_forward": 0.3,
    "lexical_backward": 0.3,
    "rarity": -0.5,
    "case": -0.3,
    "template": -0.3,
    "second_variable": -0.2,
    "bare": -0.5,
    "swap": -0.2,
    "content_words": 1.2,
    "other_words": 1.0,
    "dropped_content": -1.0,
    "added_content": -1.0,
    "other_content_forms": -1.5,
    "other_function_forms": -1.5,
    "needless_abstraction": -1.0,
    "same_context": 0.3,
    "word": -2.0,
    "word_likelihood": 1.0,
    "omission": -2.0,
    "omission_likelihood": 1.0,
    "omitted_content": -1.0,
    "inflection": 0.5,
    "change_of_form": -0.5,
    "change_of_borrowed_form": 0.0,
    "copy": -6.0,
    "joint": 0.0,
    "fluency": 0.6,
}


def weigh(evidence: Mapping[str, ArrayLike]) -> Doubles:
    total: Doubles = sum(
        (WEIGHTS[name] * np.asarray(values) for name, values in evidence.items()), np.zeros(1)
    )
    return total

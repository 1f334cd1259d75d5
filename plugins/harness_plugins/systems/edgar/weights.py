"""How much each piece of evidence counts. One set serves every corpus; it was fitted on the dev sets of several."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from harness_plugins.language.arrays import Doubles

Evidence = Mapping[str, ArrayLike]

WEIGHTS = {
    "disorder": -10.0,
    "unbalanced": -2.0,
    "agreement": 0.3,
    "added_likelihood": 0.1,
    "dropped_likelihood": 0.2,
    "dropped": 0.32,
    "dropped_punctuation": -0.61,
    "added": -0.13,
    "added_punctuation": 0.75,
    "plain": -0.31,
    "same_boundary": 0.45,
    "long_filler": -0.13,
    "copy_of_unknown": -0.23,
    "omitted_punctuation": -1.12,
    "forward": 0.72,
    "backward": 0.41,
    "lexical_forward": -0.03,
    "lexical_backward": 0.25,
    "rarity": -0.85,
    "case": -0.05,
    "template": -0.01,
    "second_variable": -0.68,
    "bare": -0.09,
    "swap": -0.39,
    "content_words": 0.97,
    "other_words": 0.93,
    "dropped_content": -1.05,
    "added_content": -0.05,
    "other_content_forms": -2.7,
    "other_function_forms": -2.23,
    "needless_abstraction": -1.57,
    "same_context": 0.31,
    "word": -2.12,
    "word_likelihood": 1.57,
    "omission": -2.31,
    "omission_likelihood": 1.54,
    "omitted_content": -1.2,
    "inflection": 0.5,
    "change_of_form": -0.5,
    "change_of_borrowed_form": 0.0,
    "copy": -6.23,
    "joint": -0.02,
    "fluency": 0.6,
}


def weigh(evidence: Evidence) -> Doubles:
    total: Doubles = sum(
        (WEIGHTS[name] * np.asarray(values) for name, values in evidence.items()), np.zeros(1)
    )
    return total

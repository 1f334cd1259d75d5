"""Classes of target words, for a model of which markers and endings go together.

The model of words knows "les titres" only if train has it. This one also knows that "tous les" goes with a word
that ends in -s and whose singular mostly follows "le".
"""

import numpy as np

from harness.api import Tables
from harness_plugins.language.bitext import END
from harness_plugins.language.ngrams import estimate
from harness_plugins.language.tokens import kind
from harness_plugins.systems.marker.chunks import CONTENT
from harness_plugins.systems.marker.text import Text

_ORDER = 5
_ENDING_LETTERS = 2
_OWN_CLASS = 150
"""So many of the most frequent words are each a class of their own."""


def learn_agreement(target: Text) -> Tables:
    counts = np.bincount(target.tokens, minlength=len(target.words))
    is_own = target.word_roles != CONTENT
    is_own[np.argsort(-counts, kind="stable")[:_OWN_CLASS]] = True
    is_own[: END + 1] = True
    names: dict[object, int] = {}
    traits = [
        word if own else (kind(word), word[-_ENDING_LETTERS:] if word.isalpha() else "")
        for word, own in zip(target.words, is_own.tolist(), strict=True)
    ]
    classes = np.array([names.setdefault(trait, len(names)) for trait in traits], np.int32)
    model = estimate(classes[target.tokens], target.starts, len(names), _ORDER)
    return {"classes": classes, "class_model": model["rows"]}

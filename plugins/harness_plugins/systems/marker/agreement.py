"""Classes of target words, for a model of which markers and endings go together.

The model of words knows "tous les titres" only if train has it. This one knows that "tous les" goes with words
that end like "titres" and whose singular, like "titre", mostly follows "le".
"""

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Ints
from harness_plugins.language.bitext import END
from harness_plugins.language.markers import Category
from harness_plugins.language.ngrams import estimate
from harness_plugins.language.tokens import kind
from harness_plugins.systems.marker.chunks import CATEGORIES, CONTENT, DETERMINER
from harness_plugins.systems.marker.text import Text

_ORDER = 5
_ENDING_LETTERS = 2
_SHORTEST_BASE = 3
_DETERMINERS = 4
_DETERMINING = (DETERMINER, CATEGORIES.index(Category.FUNC))


def learn_agreement(target: Text) -> Tables:
    """A function word or a mark is its own class. Other words go by their ending and their usual determiner."""
    is_own = target.word_roles != CONTENT
    is_own[: END + 1] = True
    traits = [
        word if own else (kind(word), word[-_ENDING_LETTERS:] if word.isalpha() else "", determiner)
        for word, own, determiner in zip(
            target.words, is_own.tolist(), _usual_determiners(target).tolist(), strict=True
        )
    ]
    numbers = {trait: number for number, trait in enumerate(dict.fromkeys(traits))}
    classes = np.array([numbers[trait] for trait in traits], np.int32)
    model = estimate(classes[target.tokens], target.starts, len(numbers), _ORDER)
    return {"classes": classes, "class_model": model["rows"]}


def _usual_determiners(target: Text) -> Ints:
    """Which of the most frequent determiners each word follows most, which in many languages gives its gender.

    A word counts with its base, if that is a word too: "images" with "image".
    """
    numbers = {word: number for number, word in enumerate(target.words)}
    bases = np.array(
        [numbers.get(word[:-1], own) if len(word) > _SHORTEST_BASE else own for word, own in numbers.items()]
    )
    places = np.flatnonzero(np.isin(target.roles[:-1], _DETERMINING) & (target.roles[1:] == CONTENT))
    determiners, words = target.tokens[places], bases[target.tokens[places + 1]]
    frequent = np.argsort(-np.bincount(determiners), kind="stable")[:_DETERMINERS]
    # The first row stands for "none of them".
    counts = [
        np.zeros(len(bases)),
        *(np.bincount(words[determiners == one], minlength=len(bases)) for one in frequent),
    ]
    usual: Ints = np.argmax(counts, axis=0)[bases].astype(np.int32)
    return usual

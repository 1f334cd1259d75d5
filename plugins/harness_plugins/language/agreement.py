"""A model of which function words and endings go together in the target language.

The model of words knows "tous les titres" only if train has it. This one knows that "tous les" goes with words
that end like "titres" and whose singular, like "titre", mostly follows "le".
"""

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Flags, Longs
from harness_plugins.language.bitext import END, Side
from harness_plugins.language.markers import Category, Markers
from harness_plugins.language.ngrams import estimate
from harness_plugins.language.tokens import Kind, kind

_ORDER = 5
_ENDING_LETTERS = 2
_SHORTEST_BASE = 3
_DETERMINERS = 4


def learn_agreement(target: Side, markers: Markers) -> Tables:
    """A function word or a mark is its own class. Other words go by their ending and their usual determiner."""
    is_content = np.array(
        [word not in markers and kind(word) is not Kind.PUNCTUATION for word in target.words]
    )
    is_content[: END + 1] = False
    determiners = _usual_determiners(target, markers, is_content).tolist()
    traits = [
        (kind(word), word[-_ENDING_LETTERS:] if word.isalpha() else "", determiner) if content else word
        for word, content, determiner in zip(target.words, is_content.tolist(), determiners, strict=True)
    ]
    numbers = {trait: number for number, trait in enumerate(dict.fromkeys(traits))}
    classes = np.array([numbers[trait] for trait in traits], np.int32)
    model = estimate(classes[target.tokens], target.starts, len(numbers), _ORDER)
    return {"word_classes": classes, "class_model": model["rows"]}


def _usual_determiners(target: Side, markers: Markers, is_content: Flags) -> Longs:
    """Which of the most frequent determiners each word follows most, which in many languages gives its gender.

    A word counts with its base, if that is a word too: "images" with "image".
    """
    bases = np.array(
        [
            target.ids.get(word[:-1], own) if len(word) > _SHORTEST_BASE else own
            for word, own in target.ids.items()
        ]
    )
    determines = np.array([markers.category(word) in (Category.DET, Category.FUNC) for word in target.words])
    places = np.flatnonzero(determines[target.tokens[:-1]] & is_content[target.tokens[1:]])
    determiners, words = target.tokens[places], bases[target.tokens[places + 1]]
    frequent = np.argsort(-np.bincount(determiners), kind="stable")[:_DETERMINERS]
    # The first row stands for "none of them".
    counts = [
        np.zeros(len(bases)),
        *(np.bincount(words[determiners == one], minlength=len(bases)) for one in frequent),
    ]
    usual: Longs = np.argmax(counts, axis=0)[bases]
    return usual

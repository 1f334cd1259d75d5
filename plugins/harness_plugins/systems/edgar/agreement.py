"""How well the surface features of neighbouring words go together, whatever their lexemes are.

`les` is followed by words in `-s`, and `la` by words that are usually found after `la`. A model of such
classes knows this of pairs of words that train never has side by side.
"""

from collections.abc import Sequence

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Longs
from harness_plugins.language.bitext import END, Side
from harness_plugins.language.ngrams import NgramModel, estimate
from harness_plugins.systems.edgar.analysis import Analysis, Role

_ORDER = 4
_LEAST_SHARE = 0.15
"""Of a word's uses, for the function word before them to tell its class."""


def learn_agreement(target: Side, analysis: Analysis, inflections: Sequence[str]) -> Tables:
    """A function word is a class of its own. A content word goes by its inflection and its usual companion."""
    companions = _companions(target, analysis).tolist()
    features = [
        (inflections[word], companions[word]) if role == Role.CONTENT and word > END else form
        for word, (role, form) in enumerate(
            zip(analysis.roles.tolist(), analysis.forms.tolist(), strict=True)
        )
    ]
    ids = {feature: number for number, feature in enumerate(dict.fromkeys(features))}
    classes = np.array([ids[feature] for feature in features], np.int32)
    sizes = np.bincount(classes, target.counts + 1)
    return {
        "agreement_classes": classes,
        "agreement_chances": np.log(sizes[classes] / sizes.sum()).astype(np.float32),
        "agreement_rows": estimate(classes[target.tokens], target.starts, len(ids), _ORDER)["rows"],
    }


def _companions(target: Side, analysis: Analysis) -> Longs:
    """For each word, the function word that most often comes before it, or -1. Determiners count double."""
    before, words = target.tokens[:-1], target.tokens[1:]
    is_function = np.isin(analysis.roles[before], (Role.DETERMINER, Role.FUNCTION))
    pairs, counts = np.unique(
        words[is_function].astype(np.int64) << 32 | before[is_function], return_counts=True
    )
    word, companion = pairs >> 32, pairs & 0xFFFFFFFF
    counts *= 1 + (analysis.roles[companion] == Role.DETERMINER)
    order = np.argsort(counts, kind="stable")
    order = order[counts[order] >= _LEAST_SHARE * target.counts[word[order]]]
    companions = np.full(len(target.words), -1)
    companions[word[order]] = companion[order]  # The commonest is written last.
    return companions


class Agreement:
    def __init__(self, tables: Tables) -> None:
        self._classes: list[int] = tables["agreement_classes"].tolist()
        self._chances: list[float] = tables["agreement_chances"].tolist()
        self._model = NgramModel({"rows": tables["agreement_rows"]})

    def score(self, words: Sequence[int]) -> float:
        """The log odds of a sentence's classes in this order, against each being drawn by chance."""
        return self._model.score(map(self._classes.__getitem__, words)) - sum(
            map(self._chances.__getitem__, words)
        )

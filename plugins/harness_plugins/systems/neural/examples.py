"""Finding the few examples that together cover an input."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from harness.api import Pair
from harness_plugins.language.tokens import normalise

_MOST_HOLDERS = 2000
"""A word leads to at most this many of the latest examples that have it."""
_PAIR_SHARE = 0.5
_COVERED_SHARE = 0.4
"""What a word is still worth once a chosen example has it."""


class Examples:
    def __init__(self, pairs: Iterable[Pair]) -> None:
        self.pairs: list[Pair] = []
        self._lengths: list[int] = []
        self._holders = defaultdict[str, list[int]](list)
        for pair in pairs:
            keys = normalise(pair.source)
            for term in _terms(keys):
                self._holders[term].append(len(self.pairs))
            self.pairs.append(pair)
            self._lengths.append(len(keys))

    def covering(self, source: str, most: int) -> list[tuple[Pair, float]]:
        """Each with its similarity, from 0 to 1. Rare words count most, and long examples and old ones least."""
        keys = normalise(source)
        found = {term: self._holders[term] for term in _terms(keys) if term in self._holders}
        if not found:
            return []
        worth = np.array(
            [
                math.log1p(len(self.pairs) / len(own)) * _PAIR_SHARE ** (" " in term)
                for term, own in found.items()
            ]
        )
        holders = [own[-_MOST_HOLDERS:] for own in found.values()]
        places, rows = np.unique(-np.concatenate(holders), return_inverse=True)
        has = np.zeros((len(places), len(found)), bool)
        has[rows, np.repeat(np.arange(len(found)), list(map(len, holders)))] = True
        brevity = 1 / (2 * len(keys) + 4 + np.array([self._lengths[-place] for place in places.tolist()]))
        chosen = []
        for _ in range(min(most, len(places))):
            best = int(np.argmax(np.einsum("et,t->e", has, worth) * brevity))
            worth[has[best]] *= _COVERED_SHARE
            brevity[best] = 0
            chosen.append(self.pairs[-places[best]])
        return [(pair, Levenshtein.normalized_similarity(keys, normalise(pair.source))) for pair in chosen]


def _terms(keys: Sequence[str]) -> Iterable[str]:
    """The distinct words, and pairs of words."""
    return dict.fromkeys([*keys, *map(" ".join, pairwise(keys))])

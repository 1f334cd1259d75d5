"""Suffix arrays, which find every occurrence of a run of words."""

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Ints


def sort_suffixes(text: Ints, depth: int) -> Ints:
    """The positions of the text, ordered by at least the `depth` words that start at each."""
    ranks, width = text.astype(np.int64), 1
    while width < depth:
        keys = ranks * (ranks.max() + 2)
        keys[:-width] += ranks[width:] + 1
        ranks = np.unique(keys, return_inverse=True)[1]
        width *= 2
    return np.argsort(ranks, kind="stable").astype(np.int32)


@kernel
def narrow(text: Ints, suffixes: Ints, low: int, high: int, offset: int, word: int) -> tuple[int, int]:
    """Of `suffixes[low:high]`, which agree in their first `offset` words, those with `word` next."""
    end = high
    while low < end:
        middle = (low + end) >> 1
        if text[suffixes[middle] + offset] < word:
            low = middle + 1
        else:
            end = middle
    while end < high:
        middle = (end + high) >> 1
        if text[suffixes[middle] + offset] <= word:
            end = middle + 1
        else:
            high = middle
    return low, end


def locate(text: Ints, suffixes: Ints, words: Ints) -> Ints:
    """`ranges[start, length]` bounds the suffixes that begin with those of the words; (0, 0) if none does."""
    ranges = np.zeros((len(words), len(words) + 1, 2), np.int32)
    _locate(text, suffixes, words, ranges)
    return ranges


@kernel
def _locate(text: Ints, suffixes: Ints, words: Ints, ranges: Ints) -> None:
    for start in range(len(words)):
        low, high = 0, len(suffixes)
        for offset in range(len(words) - start):
            low, high = narrow(text, suffixes, low, high, offset, words[start + offset])
            if low == high:
                break
            ranges[start, offset + 1, 0], ranges[start, offset + 1, 1] = low, high

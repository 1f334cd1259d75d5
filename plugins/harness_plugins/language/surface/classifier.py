"""A small logistic classifier over hashed features, which corrects a rule's guess as far as train warrants."""

from collections.abc import Mapping, Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Weights = NDArray[np.float32]
"""Shape (slots, classes)."""

_GUESS_BONUS = 2.5
"""The head start of the rule's guess, in log odds. It decides whatever a small corpus leaves open."""
_MOST_SLOT_BITS = 19
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Features:
    """Each template names the columns that one feature combines: `"key previous"`."""

    def __init__(self, *templates: str) -> None:
        self._columns = sorted({name for template in templates for name in template.split()})
        # Shape (columns, templates): a product with it sums a different multiple of each column used.
        self._multipliers = np.array(
            [[_multiplier(name, template) for template in templates] for name in self._columns], np.uint64
        )
        self._offsets = np.array([crc32(template.encode()) for template in templates], np.uint64)

    def learn(
        self, columns: Mapping[str, Integers], guesses: Integers, labels: Integers, classes: int
    ) -> Weights:
        from harness_plugins.language.surface.descent import descend

        bits = min(_MOST_SLOT_BITS, len(labels).bit_length() + 4)
        weights = np.zeros((1 << bits, classes), np.float32)
        order = np.random.default_rng(0).permutation(len(labels))
        descend(weights, self._slots(columns, len(weights)), guesses, labels, order, _GUESS_BONUS)
        return weights

    def scores(self, weights: Weights, columns: Mapping[str, Integers], guesses: Integers) -> Weights:
        """Shape (rows, classes); the highest in a row is the likeliest class."""
        scores: Weights = weights[self._slots(columns, len(weights))].sum(axis=1)
        scores[np.arange(len(guesses)), guesses] += _GUESS_BONUS
        return scores

    def _slots(self, columns: Mapping[str, Integers], count: int) -> NDArray[np.int32]:
        """Shape (rows, templates)."""
        values = np.array([columns[name] for name in self._columns], np.int64).view(np.uint64)
        hashes = values.T @ self._multipliers
        hashes += self._offsets
        hashes ^= hashes >> np.uint64(29)
        hashes *= _SCRAMBLE
        hashes >>= np.uint64(65 - count.bit_length())
        slots: NDArray[np.int32] = hashes.astype(np.int32)
        return slots


def select(columns: Mapping[str, Integers], rows: Sequence[int] | Integers) -> dict[str, Integers]:
    return {name: column[rows] for name, column in columns.items()}


def _multiplier(column: str, template: str) -> int:
    if column not in template.split():
        return 0
    return (crc32(f"{column}/{template}".encode()) * int(_SCRAMBLE) | 1) % (1 << 64)

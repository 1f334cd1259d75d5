"""A small logistic classifier over hashed features, which corrects a rule's guess as far as train warrants."""

from collections.abc import Mapping, Sequence

import numpy as np

from harness.api import lean_kernel
from harness_plugins.language.arrays import Doubles, Floats, Ints, Longs, as_int
from harness_plugins.language.hashing import Digests, code

Columns = Mapping[str, np.ndarray]
"""What is known of each row, by name."""

_GUESS_BONUS = 2.5
"""The head start of the rule's guess, in log odds. It decides whatever a small corpus leaves open."""
_MOST_SLOT_BITS = 19
_EPOCHS = 3
_RATE = 0.1
_DAMPING = 0.2
"""Added to the squared gradients, so that one example does not settle a feature."""
_NEGLIGIBLE = 0.002
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Classifier:
    """Each template names the columns that one feature combines: `"key previous"`."""

    def __init__(self, *templates: str) -> None:
        self._columns = sorted({name for template in templates for name in template.split()})
        # A feature is its template's offset plus a multiple of each of its columns. Each such *term* has a row.
        terms = [
            (number, self._columns.index(name), _multiplier(name, template))
            for number, template in enumerate(templates)
            for name in template.split()
        ]
        self._terms = np.array(terms, np.uint64)
        self._offsets = np.array([code(template) for template in templates], np.uint64)

    def learn(self, columns: Columns, guesses: Longs, labels: Longs, classes: int) -> Floats:
        """Weights of shape (slots, classes)."""
        bits = min(_MOST_SLOT_BITS, len(labels).bit_length() + 4)
        weights = np.zeros((1 << bits, classes), np.float32)
        order = np.random.default_rng(0).permutation(len(labels))
        slots = self._slots(columns, len(weights)).take(order, axis=0)
        _descend(weights, np.zeros_like(weights), slots, guesses[order], labels[order], np.zeros(classes))
        return weights

    def scores(self, weights: Floats, columns: Columns, guesses: Longs) -> Floats:
        """Shape (rows, classes); the highest in a row is the likeliest class."""
        scores: Floats = weights.take(self._slots(columns, len(weights)).T, axis=0).sum(axis=0)
        scores[np.arange(len(guesses)), guesses] += _GUESS_BONUS
        return scores

    def _slots(self, columns: Columns, count: int) -> Ints:
        """Shape (rows, templates)."""
        values = np.array([columns[name] for name in self._columns], np.int64).view(np.uint64)
        slots = np.empty((values.shape[1], len(self._offsets)), np.int32)
        _hash(values, self._terms, self._offsets, np.uint64(65 - count.bit_length()), slots)
        return slots


def select(columns: Columns, rows: Sequence[int] | Longs) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def _multiplier(column: str, template: str) -> int:
    return (code(f"{column}/{template}") * int(_SCRAMBLE) | 1) % (1 << 64)


@lean_kernel
def _hash(values: Digests, terms: Digests, offsets: Digests, shift: np.uint64, slots: Ints) -> None:
    for row in range(len(slots)):
        term = 0
        for template in range(len(offsets)):
            total = offsets[template]
            while term < len(terms) and as_int(terms[term, 0]) == template:
                total += values[terms[term, 1], row] * terms[term, 2]
                term += 1
            slots[row, template] = (total ^ total >> np.uint64(29)) * _SCRAMBLE >> shift


@lean_kernel
def _descend(
    weights: Floats, squares: Floats, slots: Ints, guesses: Longs, labels: Longs, odds: Doubles
) -> None:
    """AdaGrad: fit `weights` (slots, classes) in place to the rows of `slots` (examples, features), in order."""
    classes = weights.shape[1]
    for _ in range(_EPOCHS):
        for row in range(len(slots)):
            total = 0.0
            for label in range(classes):
                score = _GUESS_BONUS if label == guesses[row] else 0.0
                for feature in range(slots.shape[1]):
                    score += weights[slots[row, feature], label]
                odds[label] = np.exp(score)
                total += odds[label]
            for label in range(classes):
                gradient = (1.0 if label == labels[row] else 0.0) - odds[label] / total
                if abs(gradient) < _NEGLIGIBLE:
                    continue
                for feature in range(slots.shape[1]):
                    slot = slots[row, feature]
                    squares[slot, label] += gradient * gradient
                    weights[slot, label] += _RATE * gradient / np.sqrt(squares[slot, label] + _DAMPING)

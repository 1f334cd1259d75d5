"""A network with one hidden layer, which says how well an outcome suits a context.

A context is a sum of rows of one table, with its negative parts cut off. An outcome is a sum of two rows. Their
dot product is the log odds that they belong together. Row 0 stays zero, and stands for nothing.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Flags, Floats, Ints, Places

WIDTH = 64
SCALE = np.float32(2**16)
"""Dot products are summed as whole multiples of its inverse, as only sums of integers are vectorised."""
_RATE = 0.1
_INITIAL_SPREAD = np.float32(0.05)
_INITIAL_SQUARES = 0.03
_DROPOUT = 0.1
_BATCH = 50_000
_LEAST_BATCHES = 10


Slots = Sequence[tuple[int, int]]
"""What a network sees around a position: each slot is an offset, and a view of the word there."""
Batch = tuple[Ints, Ints, Flags]
"""Contexts (cases, rows), outcomes (cases, candidates, 2), and which candidates are right."""


class Layout:
    """Hands out the rows of a table."""

    def __init__(self) -> None:
        self.size = 1

    def reserve(self, count: int) -> int:
        self.size += count
        return self.size - count

    def rows(self, views: Ints, slots: Slots) -> Ints:
        """The row of each word in each slot, with shape (words, slots)."""
        return np.column_stack(
            [self.reserve(int(views[:, view].max()) + 1) + views[:, view] for _, view in slots]
        )


def window(
    rows: Ints, slots: Slots, words: Ints, centres: Places, low: Places | int, high: Places | int
) -> Ints:
    """The rows for the slots around each centre. Positions beyond `low` and `high` count as those."""
    at = {offset: words[np.minimum(np.maximum(centres + offset, low), high)] for offset in dict(slots)}
    return np.column_stack([rows[at[offset], slot] for slot, (offset, _) in enumerate(slots)])


def train(
    size: int, cases: int, updates: int, batch: Callable[[Places], Batch], random: np.random.Generator
) -> Floats:
    """A table of `size` rows, after so many updates, each from one of the cases, which come in random order."""
    table = random.standard_normal((size, WIDTH), np.float32) * _INITIAL_SPREAD
    squares = np.full(size, _INITIAL_SQUARES, np.float32)
    table[0], squares[0] = 0, np.inf
    if updates == 0:
        return table
    order = np.concatenate([random.permutation(cases) for _ in range(math.ceil(updates / cases))])[:updates]
    batches = np.array_split(order, max(_LEAST_BATCHES, updates // _BATCH))
    for done, chosen in enumerate(batches):
        contexts, outcomes, truths = batch(chosen)
        contexts *= random.random(contexts.shape, np.float32) > _DROPOUT
        rate = _RATE * min(1, 2 * (1 - done / len(batches)))
        _descend(table, squares, np.ascontiguousarray(contexts), np.ascontiguousarray(outcomes), truths, rate)
    return table


@kernel
def _descend(
    table: Floats, squares: Floats, contexts: Ints, outcomes: Ints, truths: Flags, rate: float
) -> None:
    """AdaGrad on the logistic loss, with one sum of squared gradients for each row."""
    hidden, gradient = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    outcome = np.empty(WIDTH, np.float32)
    for case in range(len(contexts)):
        hidden.fill(0)
        gradient.fill(0)
        for slot in range(contexts.shape[1]):
            _add(hidden, np.float32(1), table[contexts[case, slot]])
        for unit in range(WIDTH):
            hidden[unit] = max(hidden[unit], np.float32(0))
        power = _dot(hidden, hidden) / WIDTH
        for candidate in range(outcomes.shape[1]):
            first, second = outcomes[case, candidate, 0], outcomes[case, candidate, 1]
            for unit in range(WIDTH):
                outcome[unit] = table[first, unit] + table[second, unit]
            error = np.float32(truths[case, candidate] - 1 / (1 + math.exp(-_dot(hidden, outcome))))
            _add(gradient, error, outcome)
            for row in (first, second):
                squares[row] += error * error * power
                _add(table[row], np.float32(rate * error / math.sqrt(squares[row])), hidden)
        for unit in range(WIDTH):
            gradient[unit] = gradient[unit] if hidden[unit] > 0 else np.float32(0)
        power = _dot(gradient, gradient) / WIDTH
        for slot in range(contexts.shape[1]):
            row = contexts[case, slot]
            squares[row] += power
            _add(table[row], np.float32(rate / math.sqrt(squares[row])), gradient)


@kernel
def _add(total: Floats, factor: np.float32, vector: Floats) -> None:
    for unit in range(WIDTH):
        total[unit] += factor * vector[unit]


@kernel
def _dot(one: Floats, other: Floats) -> float:
    total = 0
    for unit in range(WIDTH):
        total += int(one[unit] * other[unit] * SCALE)
    return total / float(SCALE)

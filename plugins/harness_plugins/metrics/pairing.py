"""A batch of hypotheses laid out against their references, so that a metric can work on whole arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.api import CodedTexts, Hypothesis, TokenCoder
from harness_plugins.language.arrays import Doubles, Longs
from harness_plugins.metrics.tokenisers import Tokeniser


def real_references(references: tuple[str, ...]) -> tuple[str, ...]:
    """Those that have text, or one empty one if none has."""
    return tuple(filter(str.strip, references)) or references[:1]


class Pairing:
    """Each hypothesis beside each of its references. Hypotheses with the same references form a group.

    An empty reference beside a real one is left out, unless `as_sacrebleu`, which counts it like any other.
    """

    def __init__(self, hypotheses: Sequence[Hypothesis], *, as_sacrebleu: bool = False) -> None:
        groups: dict[tuple[str, ...], int] = {}
        self.hypotheses = [hypothesis.text for hypothesis in hypotheses]
        self.hypothesis_groups = np.array(
            [groups.setdefault(hypothesis.references, len(groups)) for hypothesis in hypotheses], np.int64
        )
        counted = list(groups if as_sacrebleu else map(real_references, groups))
        self.references = [reference for group in counted for reference in group]
        sizes = np.array([len(group) for group in counted], np.int64)
        self.reference_groups = np.repeat(np.arange(len(groups)), sizes)

        # Groups of 2 and 1 references with a hypothesis each give the pairs (0, 0), (0, 1), (1, 2).
        self._counts = sizes[self.hypothesis_groups]
        self._firsts = np.cumsum(self._counts) - self._counts
        self.pair_hypotheses = np.repeat(np.arange(len(hypotheses)), self._counts)
        moves = (np.cumsum(sizes) - sizes)[self.hypothesis_groups] - self._firsts
        self.pair_references = np.repeat(moves, self._counts) + np.arange(self._counts.sum())

    def encode(self, tokeniser: Tokeniser) -> tuple[CodedTexts, CodedTexts]:
        """The hypotheses and the references, with the same numbers for the same tokens."""
        coder = TokenCoder(tokeniser.split)
        return (
            coder.encode(map(tokeniser.pieces, self.hypotheses)),
            coder.encode(map(tokeniser.pieces, self.references)),
        )

    def least(self, *costs: NDArray[np.number]) -> Longs:
        """For each hypothesis, its pair of least cost. Ties go by further costs, then to the first."""
        least: Longs = np.lexsort((*reversed(costs), self.pair_hypotheses))[self._firsts]
        return least

    def mean(self, values: NDArray[np.number]) -> Doubles:
        """For each hypothesis, the mean over its pairs."""
        means: Doubles = np.add.reduceat(values, self._firsts) / self._counts
        return means


def ratio(part: NDArray[np.number], whole: NDArray[np.number], *, empty: float | Doubles = 0.0) -> Doubles:
    """`part / whole`, and `empty` where the whole is 0."""
    quotients = np.full(whole.shape, empty, np.float64)
    np.divide(part, whole, out=quotients, where=whole > 0)
    return quotients


def columns(*statistics: NDArray[np.number]) -> Doubles:
    """Statistics side by side, a row for each hypothesis."""
    return np.column_stack(statistics).astype(np.float64)

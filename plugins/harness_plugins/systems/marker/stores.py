"""The four stores, kept as one table: a row for each source and translation, with a count for each store."""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Self

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Floats, Ints, Longs, ranges
from harness_plugins.language.hashing import Digests

LONGEST_FRAGMENT = 12
"""In source tokens. Whole sentences of any length are looked up by their text."""


class Store(IntEnum):
    SENTENCE = 0
    CHUNK = 1
    TEMPLATE = 2
    WORD = 3


@dataclass(frozen=True)
class Stores:
    """Rows are sorted by `sources`, then best first. Row `i` gives `tokens[starts[i]:starts[i + 1]]`."""

    sources: Digests
    starts: Ints
    tokens: Ints
    counts: Ints
    """Shape (rows, stores)."""
    totals: Ints
    """Shape (rows, 3): how often this pair, its source and its translation were met, in any store."""
    fit: Floats
    """Shape (rows, 2): word-by-word log probability of the source given the translation, and the reverse."""
    source_categories: Ints
    """A bit for each category that the template was met with."""
    target_categories: Ints
    contexts: Longs
    """The `context_keys` that were met, sorted."""
    context_counts: Ints

    def tables(self) -> Tables:
        return {f"stores_{name}": array for name, array in vars(self).items()}

    @classmethod
    def from_tables(cls, tables: Tables) -> Self:
        return cls(*(tables[f"stores_{field.name}"] for field in fields(cls)))

    def translation(self, row: int) -> list[int]:
        tokens: list[int] = self.tokens[self.starts[row] : self.starts[row + 1]].tolist()
        return tokens

    def find(self, sources: Digests) -> tuple[Ints, Ints]:
        """Every row for these sources, and which of them it is for."""
        firsts = np.searchsorted(self.sources, sources)
        return ranges(firsts, np.searchsorted(self.sources, sources, "right"))

    def count_in_context(self, rows: Ints, side: int, words: Ints) -> Ints:
        """How often each row was met with this word at this one of `Text.surroundings`."""
        wanted = context_keys(rows, side, words)
        places = np.minimum(np.searchsorted(self.contexts, wanted), len(self.contexts) - 1)
        return np.where(self.contexts[places] == wanted, self.context_counts[places], 0)


def context_keys(rows: Ints, side: int, words: Ints) -> Longs:
    """Exact, and in the order of `side`, then `rows`: 4 bits, 31 bits, and 28 for the word."""
    return (side << 59) | (rows.astype(np.int64) << 28) | words

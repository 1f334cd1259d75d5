"""What is kept of each row of the stores beside its counts: how well its words match, and its neighbours."""

import numpy as np

from harness.api import Tables
from harness_plugins.language.alignment import Alignment, Lexicon, Links
from harness_plugins.language.arrays import (
    Doubles,
    Floats,
    Ints,
    Longs,
    running_total,
)
from harness_plugins.language.bitext import UNKNOWN
from harness_plugins.systems.marker.chunks import ChunkedText
from harness_plugins.systems.marker.stores import Sightings

_LEAST_PROBABILITY = 1e-6


def learn_evidence(source: ChunkedText, target: ChunkedText, seen: Sightings, alignment: Alignment) -> Tables:
    rows, (start, end, target_start, target_end) = seen.rows, seen.spans.T
    of_source = _lexical_weights(source, target, alignment.links.reversed(), alignment.backward)
    of_target = _lexical_weights(target, source, alignment.links, alignment.forward)
    weights = of_source[end] - of_source[start], of_target[target_end] - of_target[target_start]
    fit = np.column_stack([np.bincount(rows, side) / np.bincount(rows) for side in weights])
    surroundings = enumerate(source.surroundings(source.tokens, start, end))
    met = [
        np.unique(_context_keys(rows, side, words), return_counts=True) for side, (_, words) in surroundings
    ]
    return {
        "row_fit": fit.astype(np.float32),
        "row_contexts": np.concatenate([keys for keys, _ in met]),
        "row_context_counts": np.concatenate([times for _, times in met], dtype=np.int32),
    }


class Evidence:
    def __init__(self, tables: Tables) -> None:
        self.fit: Floats = tables["row_fit"]
        """Shape (rows, 2): word-by-word log probability of the source given the translation, and the reverse."""
        self._contexts: Longs = tables["row_contexts"]
        self._context_counts: Ints = tables["row_context_counts"]

    def count_in_context(self, rows: Ints, side: int, words: Ints) -> Ints:
        """How often each row was seen with this word at this one of `ChunkedText.surroundings`."""
        wanted = _context_keys(rows, side, words)
        places = np.minimum(np.searchsorted(self._contexts, wanted), len(self._contexts) - 1)
        return np.where(self._contexts[places] == wanted, self._context_counts[places], 0)


def _context_keys(rows: Ints, side: int, words: Ints) -> Longs:
    """Exact, and in the order of `side`, then `rows`: 4 bits, 31 bits, and 28 for the word."""
    return (side << 59) | (rows.astype(np.int64) << 28) | words


def _lexical_weights(text: ChunkedText, other: ChunkedText, links: Links, lexicon: Lexicon) -> Doubles:
    """A running sum of each token's log probability, given the tokens of `other` that it is linked to.

    `links.sources` are places in `other`.
    """
    is_unlinked = np.bincount(links.targets, minlength=len(text)) == 0
    places = np.concatenate([links.targets, np.flatnonzero(is_unlinked)])
    givens = np.concatenate([other.tokens[links.sources], np.full(len(places) - len(links.targets), UNKNOWN)])
    probabilities = lexicon.lookup(givens, text.tokens[places])
    means = np.bincount(places, probabilities, len(text)) / np.bincount(places, minlength=len(text))
    return running_total(np.log(np.maximum(means, _LEAST_PROBABILITY)))

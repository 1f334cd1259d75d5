"""Keeping a translation from saying the opposite of its source.

Where train mostly has "kann ... nicht" for "cannot", the stores hold "kann" as "cannot" and "nicht" as nothing.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from harness_plugins.language.arrays import Flags, Ints, Places, starts_of
from harness_plugins.language.markers import Markers
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.stores import Stores


class Negations:
    """Finds nothing unless the lists of both languages name their negations."""

    def __init__(self, source: Markers, target_negations: Ints, stores: Stores) -> None:
        """`target_negations` is 1 for each target word that negates."""
        self._source = source.negations if target_negations.any() else frozenset()
        self._target = frozenset(np.flatnonzero(target_negations).tolist())
        self._rows = np.diff(starts_of(target_negations[stores.tokens])[stores.starts]) > 0

    def invented(self, text: Text, starts: Places, rows: Ints) -> Flags:
        """Whether each row negates, though the sentence in which it was found at `starts` does not."""
        negates = np.array([word in self._source for word in text.words])[text.tokens]
        is_affirmative = np.bincount(text.sentences, negates) == 0
        invented: Flags = self._rows[rows] & is_affirmative[text.sentences[starts]] & bool(self._source)
        return invented

    def lost(self, keys: Sequence[str], tokens: Iterable[int]) -> bool:
        """Whether the source negates and its translation does not."""
        return not self._source.isdisjoint(keys) and self._target.isdisjoint(tokens)

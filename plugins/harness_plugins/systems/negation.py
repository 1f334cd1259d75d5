"""Keeping a translation from saying the opposite of its source.

Where train mostly has "kann ... nicht" for "cannot", a system learns "kann" as "cannot" and "nicht" as nothing.
Only function words count as inventing a negation: a content word may hold one of its own, as "unsaved" does.
"""

from collections.abc import Iterable

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Ints, starts_of
from harness_plugins.systems.common_tables import markers_in


class Negations:
    """Finds nothing unless the lists of both languages name their negations."""

    def __init__(self, tables: Tables) -> None:
        source, target = (markers.negations for markers in markers_in(tables))
        words = enumerate(tables["target_words"] if source else ())
        self._target = frozenset(number for number, word in words if word in target)
        self._source = source if self._target else frozenset()

    def in_source(self, keys: Iterable[str]) -> bool:
        return not self._source.isdisjoint(keys)

    def before_each(self, tokens: Ints) -> Ints:
        """How many of these target tokens negate, before each place."""
        return starts_of(np.isin(tokens, list(self._target)))

    def lost(self, keys: Iterable[str], tokens: Iterable[int]) -> bool:
        """Whether the source negates and its translation does not."""
        return self.in_source(keys) and self._target.isdisjoint(tokens)

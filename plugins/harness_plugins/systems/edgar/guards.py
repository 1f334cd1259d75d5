"""Faults that only a whole row of words shows, and that matter more to a reader than to BLEU."""

from collections.abc import Sequence
from itertools import pairwise

from harness.api import Tables
from harness_plugins.language.markers import Markers
from harness_plugins.language.surface.protected import PAIRED_MARKS, is_positional, unpaired
from harness_plugins.systems.edgar.aligned_examples import UNLINKED
from harness_plugins.systems.edgar.morphology import Role
from harness_plugins.systems.edgar.specification import Word
from harness_plugins.systems.edgar.vocabulary import Phrase
from harness_plugins.systems.edgar.weights import WEIGHTS


class Guards:
    def __init__(self, tables: Tables) -> None:
        self._source_negations, self._target_negations = (
            Markers.from_tables(tables[name]).negations for name in ("source_markers", "target_markers")
        )

    def score(self, phrase: Phrase, words: Sequence[Word]) -> float:
        keys = [word.key for word in words]
        imbalance = sum(abs(unpaired(phrase.keys, *marks) - unpaired(keys, *marks)) for marks in PAIRED_MARKS)
        origins = [word.origin for word in words if word.is_copy and is_positional(word.key)]
        return (
            WEIGHTS["unbalanced"] * imbalance
            + WEIGHTS["placeholders_swapped"] * any(first > second for first, second in pairwise(origins))
            + WEIGHTS["negation_changed"] * self._changes_negation(phrase, words)
        )

    def _changes_negation(self, phrase: Phrase, words: Sequence[Word]) -> bool:
        """Known only if the lists of both languages name their negations."""
        if not self._source_negations or not self._target_negations:
            return False
        origins = [word.origin for word in words if word.key in self._target_negations]
        if not self._source_negations.isdisjoint(phrase.keys):
            return not origins
        # A content word may hold a negation of its own, as "unsaved" does.
        return any(origin != UNLINKED and phrase.analysis.roles[origin] != Role.CONTENT for origin in origins)

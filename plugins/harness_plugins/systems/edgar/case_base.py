"""Looking patterns up in the compiled cases and templates."""

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Doubles, Ints, ranges, starts_of
from harness_plugins.language.hashing import Digests
from harness_plugins.systems.edgar.layouts import count_variables, is_swapped


class CaseBase:
    """Each entry is a layout over the examples' source and one over their target, with a score."""

    def __init__(self, tables: Tables) -> None:
        self.forms: Digests = tables["base_forms"]
        self.scores: Doubles = tables["base_scores"]
        self.counts: Doubles = tables["base_counts"]
        self._forms_index, self._lexemes_index = _Index(self.forms), _Index(tables["base_lexemes"])
        self._by_lexeme = tables["base_by_lexeme"]
        self._starts, self._offsets = tables["base_starts"], tables["base_offsets"]

    def with_forms(self, hashes: Digests) -> tuple[Ints, Ints]:
        """Which of the hashes match, and the entry that each matches; a hash may match several."""
        return self._forms_index.find(hashes)

    def with_lexemes(self, hashes: Digests) -> tuple[Ints, Ints]:
        patterns, rows = self._lexemes_index.find(hashes)
        return patterns, self._by_lexeme[rows]

    def bounds(self, entries: Ints | slice) -> Ints:
        """Shape (2, 6, entries): the source layouts, then the target ones."""
        bounds: Ints = self._starts[:, None, entries] + self._offsets[:, :, entries]
        return bounds

    def sizes(self) -> dict[str, int]:
        source, target = self._offsets
        templates = int(np.count_nonzero(count_variables(source)))
        swaps = int(is_swapped(target).sum())
        return {"cases": len(self.scores) - templates, "templates": templates, "swapping_templates": swaps}


class _Index:
    """Sorted hashes, found by their leading bits: a binary search would wait for memory at every step."""

    def __init__(self, ordered: Digests) -> None:
        bits = max(1, len(ordered).bit_length())
        self._ordered, self._shift = ordered, np.uint64(64 - bits)
        self._starts = starts_of(np.bincount((ordered >> self._shift).view(np.int64), minlength=1 << bits))

    def find(self, hashes: Digests) -> tuple[Ints, Ints]:
        """Which of the hashes are here, and at which rows; a hash may be at several."""
        buckets = (hashes >> self._shift).view(np.int64)
        rows, wanted = ranges(self._starts[buckets], self._starts[buckets + 1])
        found = self._ordered[rows] == hashes[wanted]
        return wanted[found], rows[found]

"""The translation options that the stores have for an input."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness_plugins.language.arrays import Doubles, Ints, best_within
from harness_plugins.language.hashing import SpanHasher
from harness_plugins.systems.marker.chunks import CONTENT, NO_CATEGORY, ChunkedText
from harness_plugins.systems.marker.stores import LONGEST_FRAGMENT, StoreKind, Stores

_MOST_OPTIONS = 6
"""For a chunk, a template or a stored sentence."""

COPIED, SUPPLIED, CORRECTED = "unmatched", "dictionary", "correction"
"""The origins of a fragment that is not from the stores."""


class Fragment(NamedTuple):
    """One way to translate input tokens `start` to `end`."""

    start: int
    end: int
    score: float
    tokens: Sequence[int]
    """What the target model sees."""
    row: int = -1
    """In the stores. A fragment from elsewhere has `keys` and `origin` instead."""
    match: int = -1
    """In the `StoreMatches` that gave it."""
    keys: Sequence[str] = ()
    origin: str = ""

    @property
    def is_insertion(self) -> bool:
        """Whether it stands for markers that only the target has, if any."""
        return self.start == self.end


Span = tuple[int, int]
Fragments = dict[Span, list[Fragment]]


class Recombination(NamedTuple):
    score: float
    fragments: list[Fragment]
    """In the order of the translation."""


class StoreMatches:
    """Every row of the stores whose source is a span of `text`, whose tokens are `ids` in train."""

    def __init__(self, stores: Stores, text: ChunkedText, ids: Ints) -> None:
        self._stores = stores
        self._text = text
        starts, lengths = np.indices((len(ids), LONGEST_FRAGMENT + 1)).reshape(2, -1)
        ends = starts + lengths
        wanted = ends <= text.starts[text.sentences[starts] + 1]
        # An empty span before a content word finds the markers that the target may need there.
        wanted &= (lengths > 0) | (text.roles[starts] == CONTENT)
        starts, ends = starts[wanted], ends[wanted]
        self._rows, self._spans = stores.find(SpanHasher(ids).digests(starts, ends))
        self._starts, self._ends = starts[self._spans], ends[self._spans]
        self._content = text.content_before[self._ends] - text.content_before[self._starts]
        categories = np.full(len(text), NO_CATEGORY)
        categories[text.chunks.bodies] = text.chunks.categories
        self._fits_template = (stores.source_categories[self._rows] >> categories[self._starts]) & 1
        """A template counts only under the category that the input has."""

    def _scores(self) -> tuple[Doubles, Doubles]:
        """Each match's score, and the merit by which the best few are kept.

        Both are the logarithm of the paper's weight: the share of the source's examples that have this translation.
        """
        in_store = self._stores.counts[self._rows] > 0
        in_store[:, StoreKind.TEMPLATE] = self._fits_template
        counts = self._stores.totals[self._rows, 0] * in_store.any(axis=1)
        scores = np.full(len(counts), -np.inf)
        np.log(counts / np.bincount(self._spans, counts).clip(1)[self._spans], where=counts > 0, out=scores)
        return scores, scores

    def best(self, word_translations: int) -> list[Fragments]:
        """For each sentence, the best few fragments of each span."""
        scores, merits = self._scores()
        sizes = self._ends - self._starts
        is_word = (sizes == 1) | ((sizes > 1) & (self._content == 0))
        kept = best_within(self._spans, merits, np.where(is_word, word_translations, _MOST_OPTIONS))
        kept = kept[np.isfinite(scores[kept])]

        starts, ends = self._starts[kept], self._ends[kept]
        sentences = self._text.sentences[starts]
        offsets = self._text.starts[sentences]
        columns = sentences, starts - offsets, ends - offsets, scores[kept], self._rows[kept], kept
        found: list[Fragments] = [{} for _ in self._text.starts[1:]]
        for sentence, start, end, score, row, match in zip(*(part.tolist() for part in columns), strict=True):
            fragment = Fragment(start, end, score, self._stores.translation(row), row, match)
            found[sentence].setdefault((start, end), []).append(fragment)
        return found

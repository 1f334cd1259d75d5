"""Translations still in keys, laid end to end beside their sources, as columns for the classifiers."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np

from harness_plugins.language.arrays import Longs
from harness_plugins.language.hashing import codes
from harness_plugins.language.surface.partners import UNLINKED, Partners, link
from harness_plugins.language.tokens import Kind, Tokens, kind


def column(function: Callable[[str], int], tokens: Iterable[str]) -> Longs:
    return np.fromiter(map(function, tokens), np.int64)


class Row:
    """One side of many segments: every array has an entry per token."""

    def __init__(self, segments: Sequence[Sequence[str]]) -> None:
        self.keys = list(chain.from_iterable(segments))
        self.lengths = np.array([len(keys) for keys in segments], np.int64)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.segment = np.repeat(np.arange(len(segments)), self.lengths)
        self.place = np.arange(len(self.keys)) - self.starts[self.segment]
        self.remaining = self.lengths[self.segment] - self.place - 1
        self.codes = codes(self.keys)
        self.kinds = column(kind, self.keys)

    def shifted(self, values: Longs, offset: int) -> Longs:
        """The value of the token `offset` places on, or -1 beyond the segment."""
        inside = self.remaining >= offset if offset > 0 else self.place >= -offset
        return np.where(inside, values.take(np.arange(offset, len(values) + offset), mode="clip"), -1)

    def count_before(self, flags: Longs) -> Longs:
        """How many earlier tokens of the same segment are flagged."""
        before = np.cumsum(flags) - flags
        counts: Longs = before - before[self.starts[self.segment]]
        return counts

    def totals(self, flags: Longs) -> Longs:
        """How many tokens are flagged, per segment."""
        return np.bincount(self.segment, flags, len(self.lengths)).astype(np.int64)

    def is_first(self) -> Longs:
        """Whether only punctuation comes before the token."""
        return np.where(self.count_before(np.where(self.kinds == Kind.PUNCTUATION, 0, 1)), 0, 1)


class Drafts:
    def __init__(
        self, sources: Sequence[Tokens], targets: Sequence[Sequence[str]], partners: Partners
    ) -> None:
        self.source = Row([source.keys for source in sources])
        self.target = Row(targets)
        self.source_words = list(chain.from_iterable(source.words for source in sources))
        self.source_gaps = list(chain.from_iterable(source.gaps[:-1] for source in sources))
        places = (link(source.keys, keys, partners) for source, keys in zip(sources, targets, strict=True))
        local = np.fromiter(chain.from_iterable(places), np.int64)
        self.links = np.where(local == UNLINKED, UNLINKED, local + self.source.starts[self.target.segment])
        self.copied = (self.linked(self.source.codes) == self.target.codes).astype(np.int64)

    def linked(self, source_values: Longs) -> Longs:
        """For each target token, the value of the source token that it stands for, or -1."""
        return np.append(source_values, -1)[self.links]

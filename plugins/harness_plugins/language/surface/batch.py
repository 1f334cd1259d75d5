"""A batch of translations, still in keys, with each token linked to the source token that it stands for.

The links come from the lexicon, so that no system has to give its own.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from harness_plugins.language.alignment import Alignment
from harness_plugins.language.arrays import Flags, Longs, running_total
from harness_plugins.language.bitext import Bitext
from harness_plugins.language.hashing import codes
from harness_plugins.language.tokens import Kind, Tokens, kind

Partners = Mapping[str, Mapping[str, float]]
"""For a target key, the source keys that it translates, with the strength of each from 0 to 1."""

UNLINKED = -1
_MOST_PARTNERS = 8
_NEAREST = 4
_WEAKEST = 0.02
_DISTANCE_COST = 0.15
_REUSE_SHARE = 0.3
"""What is left of a link's strength when its source token is taken already."""


def learn_partners(bitext: Bitext, alignment: Alignment) -> Partners:
    partners = {}
    for target, key in enumerate(bitext.target.words):
        strengths = [
            (bitext.source.words[source], (backward * alignment.forward.probability(source, target)) ** 0.5)
            for source, backward in alignment.backward.translations(target)[:_MOST_PARTNERS]
            if source and backward >= _WEAKEST
        ]
        if strong := {
            word: round(float(strength), 3) for word, strength in strengths if strength >= _WEAKEST
        }:
            partners[key] = strong
    return partners


def _near(places: list[int], expected: int) -> list[int]:
    """Only the nearest few uses of a word, or a long and repetitive segment would take quadratic time."""
    if len(places) <= _NEAREST:
        return places
    middle = bisect_left(places, expected)
    return places[max(0, middle - _NEAREST) : middle + _NEAREST]


def link(source: Sequence[str], target: Sequence[str], partners: Partners) -> list[int]:
    """For each target key, the place of the same key or its strongest partner, near where the last link led."""
    places = defaultdict(list)
    for place, key in enumerate(source):
        places[key].append(place)
    present = places.keys()
    links = []
    taken = set()
    expected = 0
    for key in target:
        strengths = partners.get(key, {})
        best, best_strength = UNLINKED, 0.0
        for partner in (key,) if key in places else filter(present.__contains__, strengths):
            for place in _near(places[partner], expected):
                strength = strengths[partner] if partner != key else 1.0
                strength /= 1 + _DISTANCE_COST * abs(place - expected)
                if place in taken:
                    strength *= _REUSE_SHARE
                if strength > best_strength:
                    best, best_strength = place, strength
        links.append(best)
        if best != UNLINKED:
            taken.add(best)
            expected = best + 1
    return links


# Translations still in keys, laid end to end beside their sources, as columns for the classifiers.


def column(function: Callable[[str], int], tokens: Iterable[str]) -> Longs:
    return np.fromiter(map(function, tokens), np.int64)


class BatchSide:
    """One side of many segments: every array has an entry per token."""

    def __init__(self, segments: Sequence[Sequence[str]]) -> None:
        self.keys = list(chain.from_iterable(segments))
        self.lengths = np.array([len(keys) for keys in segments], np.int64)
        self.starts = running_total(self.lengths)[:-1]
        self.segment = np.repeat(np.arange(len(segments)), self.lengths)
        self.place = np.arange(len(self.keys)) - self.starts[self.segment]
        self.remaining = self.lengths[self.segment] - self.place - 1
        self.codes = codes(self.keys)
        self.kinds = column(kind, self.keys)

    def shifted(self, values: Longs | Flags, offset: int) -> Longs:
        """The value of the token `offset` places on, or -1 beyond the segment."""
        inside = self.remaining >= offset if offset > 0 else self.place >= -offset
        return np.where(inside, np.concatenate([values[offset:], values[:offset]]), -1)

    def count_before(self, flags: Flags) -> Longs:
        """How many earlier tokens of the same segment are flagged."""
        before = np.cumsum(flags) - flags
        return before - before[self.starts[self.segment]]

    def totals(self, values: Longs | Flags) -> Longs:
        """The sum for each segment."""
        return np.bincount(self.segment, values, len(self.lengths)).astype(np.int64)

    def is_first(self) -> Flags:
        """Whether only punctuation comes before the token."""
        return self.count_before(self.kinds != Kind.PUNCTUATION) < 1


class AlignedBatch:
    def __init__(
        self, sources: Sequence[Tokens], targets: Sequence[Sequence[str]], partners: Partners
    ) -> None:
        self.source = BatchSide([source.keys for source in sources])
        self.target = BatchSide(targets)
        self.source_words = list(chain.from_iterable(source.words for source in sources))
        self.source_gaps = list(chain.from_iterable(source.gaps[:-1] for source in sources))
        places = (link(source.keys, keys, partners) for source, keys in zip(sources, targets, strict=True))
        local = np.fromiter(chain.from_iterable(places), np.int64)
        self.links = np.where(local == UNLINKED, UNLINKED, local + self.source.starts[self.target.segment])
        self.copied: Flags = self.linked(self.source.codes) == self.target.codes

    def first_source_key(self) -> Longs:
        """For each target token, the code of the key that opens its source."""
        return self.source.totals((self.source.place == 0) * self.source.codes)[self.target.segment]

    def linked(self, source_values: Longs | Flags) -> Longs:
        """For each target token, the value of the source token that it stands for, or -1."""
        return np.append(source_values, -1)[self.links]

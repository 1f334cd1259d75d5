"""The aligned examples, indexed so that fragments can be cut from them for each input."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.api import Tables
from harness_plugins.language.alignment import Alignment
from harness_plugins.language.arrays import Flags, Floats, Ints, Places, in_threads, starts_of
from harness_plugins.language.bitext import END, UNKNOWN, Bitext, Side
from harness_plugins.language.tokens import Kind, kind
from harness_plugins.systems.hybrid.blanks import BLANKS, put_blanks
from harness_plugins.systems.hybrid.suffix_array import sort_suffixes

LONGEST = 62
"""The most tokens translated at a time, since the search marks them in the bits of one integer."""
TARGET_DEPTH = 8
"""Runs of target words are told apart by this many words."""
HASH_BASE = 1_000_003
"""Runs of words are told apart by a 64-bit polynomial hash with this base."""
FIRST, LAST = 0, 1
UNLINKED = np.iinfo(np.int32).max
_DISCOUNT = 0.5
"""Taken from the count of each link, as rare ones are often wrong."""


class Text(NamedTuple):
    """One language of the memory. END stands before and after each sentence, linked to the other side's."""

    words: Ints
    starts: Ints
    suffixes: Ints
    firsts: Ints
    """Per word, where the suffixes that begin with it start."""
    links: Ints
    """Per position, the FIRST and LAST position that it is linked to; UNLINKED and -1 if there is none."""
    costs: Floats
    """Per position, the word's log probability given the words that it is linked to."""
    content: Floats
    """Per word, from 0 for one that is seldom linked to 1 for one that always is."""
    marks: Ints
    """Per word, 1 for punctuation."""

    def sentence(self, index: int) -> Ints:
        return self.words[self.starts[index] : self.starts[index + 1] - 1]

    def counts(self) -> Ints:
        return np.diff(self.firsts)

    def sentences_at(self, positions: Places) -> Ints:
        """END counts with the sentence before it, and the very first with the first."""
        return np.maximum(np.searchsorted(self.starts, positions, "right") - 1, 0).astype(np.int32)


class Memory:
    """Each distinct aligned pair once; then each blank as a pair of its own, so that any token has an example."""

    def __init__(self, tables: Tables) -> None:
        self.source = Text(*(tables[f"memory_source_{field}"] for field in Text._fields))
        self.target = Text(*(tables[f"memory_target_{field}"] for field in Text._fields))
        self.source_keys: Sequence[str] = tables["source_words"]
        self.target_keys: Sequence[str] = tables["target_words"]
        self.suffix_sentences: Ints = tables["memory_suffix_sentences"]
        """The sentence of each of the source's suffixes."""
        self.passes: NDArray[np.uint8] = tables["memory_passes"]
        """Per source word, 1 if it was blanked."""

    @cached_property
    def source_ids(self) -> dict[str, int]:
        return {key: number for number, key in enumerate(self.source_keys)}

    @cached_property
    def target_ids(self) -> dict[str, int]:
        return {key: number for number, key in enumerate(self.target_keys)}


def learn_memory(bitext: Bitext, alignment: Alignment, pairs: Ints, threads: int) -> Tables:
    """Of the pairs at these places in train, which ascend."""
    blanked = put_blanks(bitext, alignment)
    kept = np.zeros(len(bitext), bool)
    kept[pairs] = True
    links = kept[blanked.link_pairs]
    source = _join(bitext.source, blanked.sources, kept, blanked.link_sources[links])
    target = _join(bitext.target, blanked.targets, kept, blanked.link_targets[links])
    sides = [(source, target, LONGEST), (target, source, TARGET_DEPTH)]
    source_text, target_text = in_threads(lambda side: _index(*side), sides, threads)
    return {
        **{f"memory_source_{field}": array for field, array in source_text._asdict().items()},
        **{f"memory_target_{field}": array for field, array in target_text._asdict().items()},
        "source_words": bitext.source.words,
        "target_words": bitext.target.words,
        "memory_suffix_sentences": source_text.sentences_at(source_text.suffixes),
        "memory_passes": blanked.passes.astype(np.uint8),
    }


def distinct_pairs(bitext: Bitext, alignment: Alignment) -> Ints:
    """The places of the pairs that have links. Of those with the same keys, only the latest."""
    latest = {
        (bitext.source.sentence(pair).tobytes(), bitext.target.sentence(pair).tobytes()): pair
        for pair in np.flatnonzero(np.diff(alignment.link_starts)).tolist()
    }
    return np.array(sorted(latest.values()), np.int32)


class _Joined(NamedTuple):
    keys: Sequence[str]
    words: Ints
    starts: Ints
    link_ends: Ints


def _join(side: Side, tokens: Ints, kept: Flags, link_ends: Ints) -> _Joined:
    """The kept sentences and then the blanks, with END around each, and this side's end of every link."""
    lengths = np.diff(side.starts)
    starts = starts_of(np.append(lengths[kept], [1] * BLANKS) + 1) + np.int32(1)
    inside, blanks = np.repeat(kept, lengths), starts[-BLANKS - 1 : -1]
    positions = np.cumsum(inside) + np.repeat(np.cumsum(kept) - 1, lengths)
    words = np.full(starts[-1], END, np.int32)
    words[positions[inside]] = tokens[inside]
    words[blanks] = len(side.words) + np.arange(BLANKS)
    ends = np.concatenate([positions[link_ends], starts - 1, blanks]).astype(np.int32)
    return _Joined(side.words, words, starts, ends)


def _index(own: _Joined, other: _Joined, depth: int) -> Text:
    words, size = own.words, len(own.keys) + BLANKS
    links = np.tile(np.array([UNLINKED, -1], np.int32), (len(words), 1))
    np.minimum.at(links[:, FIRST], own.link_ends, other.link_ends)
    np.maximum.at(links[:, LAST], own.link_ends, other.link_ends)
    unlinked = np.flatnonzero(links[:, LAST] < 0)
    counts = np.bincount(words, minlength=size)
    linked_share = 1 - np.bincount(words[unlinked], minlength=size) / (counts + 1)
    marks = [kind(key) is Kind.PUNCTUATION for key in own.keys] + [each is Kind.PUNCTUATION for each in Kind]
    return Text(
        words,
        own.starts,
        sort_suffixes(words, depth),
        starts_of(counts),
        links,
        _lexical_costs(own, other, unlinked),
        np.square(linked_share, dtype=np.float32),
        np.array(marks, np.int32),
    )


def _lexical_costs(own: _Joined, other: _Joined, unlinked: Places) -> Floats:
    """Relative frequencies of links, averaged over a position's links. An unlinked word is given UNKNOWN."""
    positions = np.concatenate([own.link_ends, unlinked])
    given = np.concatenate([other.words[other.link_ends], np.full(len(unlinked), UNKNOWN)])
    couples = given.astype(np.int64) * (len(own.keys) + BLANKS) + own.words[positions]
    _, numbers, counts = np.unique(couples, return_inverse=True, return_counts=True)
    totals = np.bincount(np.concatenate([given, np.delete(other.words, other.link_ends)]))
    probabilities = (counts[numbers] - _DISCOUNT) / totals[given]
    costs: Floats = np.log(np.bincount(positions, probabilities) / np.bincount(positions), dtype=np.float32)
    return costs

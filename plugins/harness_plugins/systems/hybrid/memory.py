"""The aligned examples, with rare tokens as wildcards: their suffix arrays, and retrieval of the most similar."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core.cgutils import get_or_insert_function, int32_t, ir, unpack_tuple, voidptr_t
from numba.extending import intrinsic
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from harness.api import Tables, lean_kernel
from harness_plugins.language.alignment import Links
from harness_plugins.language.arrays import (
    Flags,
    Floats,
    Ints,
    Longs,
    Places,
    as_int,
    ids_of,
    in_threads,
    pair_counts,
    starts_of,
)
from harness_plugins.language.bitext import END, UNKNOWN, Bitext, BitextSide
from harness_plugins.language.tokens import Kind, kind


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: object, array: Any, place: Any) -> Any:
    """In a kernel, `prefetch(array, place)` has that item brought into the processor's cache. Any place is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        own, index = (
            context.make_array(array)(context, builder, values[0]),
            context.cast(builder, values[1], place, types.intp),
        )
        offset = builder.mul(index, unpack_tuple(builder, own.strides)[0])
        address = builder.gep(builder.bitcast(own.data, voidptr_t), [offset])
        declared = ir.FunctionType(ir.VoidType(), [voidptr_t, *[int32_t] * 3])
        hints = map(int32_t, (0, 3, 1))  # To be read, kept near, and data.
        builder.call(get_or_insert_function(builder.module, declared, "llvm.prefetch.p0"), [address, *hints])

    return types.void(array, place), emit


def sort_suffixes(text: Ints, depth: int) -> Ints:
    """The positions of the text, ordered by at least the `depth` words that start at each."""
    ranks, width = text.astype(np.int64), 1
    while width < depth:
        keys = ranks * (ranks.max() + 2)
        keys[:-width] += ranks[width:] + 1
        ranks = np.unique(keys, return_inverse=True)[1]
        width *= 2
    return np.argsort(ranks, kind="stable").astype(np.int32)


@lean_kernel
def narrow(text: Ints, suffixes: Ints, low: int, high: int, offset: int, word: int) -> tuple[int, int]:
    """Of `suffixes[low:high]`, which agree in their first `offset` words, those with `word` next."""
    end = high
    while low < end:
        middle = (low + end) >> 1
        if text[suffixes[middle] + offset] < word:
            low = middle + 1
        else:
            end = middle
    while end < high:
        middle = (end + high) >> 1
        if text[suffixes[middle] + offset] <= word:
            end = middle + 1
        else:
            high = middle
    return low, end


def locate(side: IndexedSide, words: Ints) -> Ints:
    """`ranges[start, length]` bounds the suffixes that begin with those of the words; (0, 0) if none does."""
    ranges = np.zeros((len(words), len(words) + 1, 2), np.int32)
    _locate(side.words, side.suffixes, side.firsts, words, ranges)
    return ranges


@lean_kernel
def _locate(text: Ints, suffixes: Ints, firsts: Ints, words: Ints, ranges: Ints) -> None:
    for start in range(len(words)):
        low, high = as_int(firsts[words[start]]), as_int(firsts[words[start] + 1])
        for offset in range(len(words) - start):
            if offset:
                low, high = narrow(text, suffixes, low, high, offset, words[start + offset])
            if low == high:
                break
            ranges[start, offset + 1, 0], ranges[start, offset + 1, 1] = low, high


# Wildcards, which stand for rare tokens that pass through translation unchanged.
#
# With a wildcard for `IMLOG2`, an example of `the IMLOG2 function` serves for any function's name. There
# is a wildcard for each kind of token, and their ids follow those of the vocabulary.

WILDCARDS = len(Kind)
_RARE = {Kind.WORD: 3, Kind.PUNCTUATION: 0}
"""The most occurrences of a token that becomes a wildcard."""
_RARE_PROTECTED = 30
_USUALLY = 0.6


def _generalise(bitext: Bitext, links: Links) -> tuple[Ints, Ints, Links, Flags]:
    """Each side's tokens with wildcards put in, the links that are left, and which source words gave way."""
    source, target, origins, places = bitext.source, bitext.target, links.sources, links.targets
    words = source.tokens[origins]
    copied = target.encode(source.words)[words] == target.tokens[places]
    copies = np.bincount(source.tokens[np.unique(origins[copied])], minlength=len(source.words))
    kinds = np.array([kind(word) for word in source.words])
    limits = np.array([_RARE.get(each, _RARE_PROTECTED) for each in Kind])
    passes = (copies > _USUALLY * source.counts) & (source.counts <= limits[kinds])
    copied &= passes[words]
    for ends in (origins, places):
        # A wildcard with two copies on the other side would lose or repeat a token of the input.
        copied[copied] = np.bincount(ends[copied])[ends[copied]] == 1
    sources, targets = source.tokens.copy(), target.tokens.copy()
    sources[origins[copied]] = len(source.words) + kinds[words[copied]]
    targets[places[copied]] = len(target.words) + kinds[words[copied]]
    # A wildcard is filled from the token it is linked to, so it keeps no other link.
    kept = copied | ((sources[origins] < len(source.words)) & (targets[places] < len(target.words)))
    return sources, targets, links.where(kept), passes


# The aligned examples, indexed so that fragments can be cut from them for each input.

LONGEST = 62
"""The most tokens translated at a time, since the search marks them in the bits of one integer."""
TARGET_DEPTH = 8
"""Runs of target words are told apart by this many words."""
HASH_BASE = 1_000_003
"""Runs of words are told apart by a 64-bit polynomial hash with this base."""
FIRST, LAST = 0, 1
UNLINKED = np.iinfo(np.int32).max
_COUNTS_KEPT = 1 << 17
_DISCOUNT = 0.5
"""Taken from the count of each link, as rare ones are often wrong."""


class IndexedSide(NamedTuple):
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
    """Each distinct aligned pair once; then each wildcard as a pair of its own, so that any token has an example."""

    def __init__(self, tables: Tables) -> None:
        self.source = IndexedSide(*(tables[f"memory_source_{field}"] for field in IndexedSide._fields))
        self.target = IndexedSide(*(tables[f"memory_target_{field}"] for field in IndexedSide._fields))
        self.source_keys: Sequence[str] = tables["source_words"]
        self.target_keys: Sequence[str] = tables["target_words"]
        self.source_ids, self.target_ids = ids_of(self.source_keys), ids_of(self.target_keys)
        self.suffix_sentences: Ints = tables["memory_suffix_sentences"]
        """The sentence of each of the source's suffixes."""
        self.passes: NDArray[np.uint8] = tables["memory_passes"]
        """Per source word, 1 if it became a wildcard."""
        self.target_counts = np.zeros((_COUNTS_KEPT, 2), np.int64)
        """The hashes of runs of target words that have been counted lately, each with its count."""


def learn_memory(bitext: Bitext, links: Links, pairs: Longs, threads: int) -> Tables:
    """Of the pairs at these places in train, which ascend."""
    sources, targets, links, passes = _generalise(bitext, links)
    kept = np.isin(np.arange(len(bitext)), pairs)
    links = links.where(kept[bitext.source.sentences[links.sources]])
    source = _join(bitext.source, sources, kept, links.sources)
    target = _join(bitext.target, targets, kept, links.targets)
    indexers = partial(_index, source, target, LONGEST), partial(_index, target, source, TARGET_DEPTH)
    source_text, target_text = in_threads(indexers, threads)
    return {
        **{f"memory_source_{field}": array for field, array in source_text._asdict().items()},
        **{f"memory_target_{field}": array for field, array in target_text._asdict().items()},
        "source_words": bitext.source.words,
        "target_words": bitext.target.words,
        "memory_suffix_sentences": source_text.sentences_at(source_text.suffixes),
        "memory_passes": passes.astype(np.uint8),
    }


class _Joined(NamedTuple):
    keys: Sequence[str]
    words: Ints
    starts: Ints
    link_ends: Ints


def _join(side: BitextSide, tokens: Ints, kept: Flags, link_ends: Ints) -> _Joined:
    """The kept sentences and then the wildcards, with END around each, and this side's end of every link."""
    lengths = side.lengths
    starts = starts_of(np.append(lengths[kept], [1] * WILDCARDS) + 1) + np.int32(1)
    inside, wildcards = np.repeat(kept, lengths), starts[-WILDCARDS - 1 : -1]
    positions = np.cumsum(inside) + np.repeat(np.cumsum(kept) - 1, lengths)
    words = np.full(starts[-1], END, np.int32)
    words[positions[inside]] = tokens[inside]
    words[wildcards] = len(side.words) + np.arange(WILDCARDS)
    ends = np.concatenate([positions[link_ends], starts - 1, wildcards]).astype(np.int32)
    return _Joined(side.words, words, starts, ends)


def _index(own: _Joined, other: _Joined, depth: int) -> IndexedSide:
    words, size = own.words, len(own.keys) + WILDCARDS
    links = np.tile(np.array([UNLINKED, -1], np.int32), (len(words), 1))
    np.minimum.at(links[:, FIRST], own.link_ends, other.link_ends)
    np.maximum.at(links[:, LAST], own.link_ends, other.link_ends)
    unlinked = np.flatnonzero(links[:, LAST] < 0)
    counts = np.bincount(words, minlength=size)
    linked_share = 1 - np.bincount(words[unlinked], minlength=size) / (counts + 1)
    marks = [kind(key) is Kind.PUNCTUATION for key in own.keys] + [each is Kind.PUNCTUATION for each in Kind]
    return IndexedSide(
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
    totals = np.bincount(np.concatenate([given, np.delete(other.words, other.link_ends)]))
    probabilities = (pair_counts(given, own.words[positions]) - _DISCOUNT) / totals[given]
    return np.log(np.bincount(positions, probabilities) / np.bincount(positions), dtype=np.float32)


# How similar each example's source is to the input.

_NEIGHBOURS = 40
_SAMPLE_STEP = 32
_MOST_OCCURRENCES = 20_000
"""A word found more often than this says too little about an example to be worth the visits."""
_PAIR_SHARE = 0.5
"""What two words in a row add, as a share of their mean information."""


class Similarity(NamedTuple):
    overlap: Floats
    """Per sentence, the information in the words and word pairs that it shares, from 0 to 1."""
    neighbours: Ints
    """The sentences that overlap most, closest first."""
    closeness: Floats
    """Per sentence, the mean of overlap and similarity by edit distance; 0 for all but the neighbours."""


class Retriever:
    def __init__(self, memory: Memory) -> None:
        self._source, self._holders = memory.source, memory.suffix_sentences
        information = np.log1p(len(memory.source.starts) / (memory.source.counts() + 1), dtype=np.float32)
        information[END] = 0
        self._of_words = information
        self._of_sentences = np.add.reduceat(information[memory.source.words], memory.source.starts[:-1])

    def compare(self, words: Ints, ranges: Ints) -> Similarity:
        """`ranges` are those that `locate` gives for the words."""
        overlap = np.zeros_like(self._of_sentences)
        _share(self._of_words[words], ranges, self._holders, overlap, np.zeros(len(overlap), np.int32))
        overlap /= (self._of_sentences + self._of_words[words].sum()) * np.float32((1 + _PAIR_SHARE) / 2)
        # No neighbour is below the best few of a sample.
        floor = np.sort(overlap[::_SAMPLE_STEP])[:-_NEIGHBOURS].max(initial=0)
        likely, best = np.flatnonzero(overlap >= floor).astype(np.int32), np.zeros(_NEIGHBOURS, np.int32)
        neighbours = likely[best[: best_few(overlap[likely], best)]]
        listed, text, starts = words.tolist(), self._source.words, self._source.starts
        similarities = [
            Levenshtein.normalized_similarity(listed, text[start : end - 1].tolist())
            for start, end in zip(starts[neighbours].tolist(), starts[neighbours + 1].tolist(), strict=True)
        ]
        closeness = np.zeros(len(overlap), np.float32)
        closeness[neighbours] = (overlap[neighbours] + similarities) / 2
        return Similarity(overlap, neighbours[np.argsort(-closeness[neighbours], kind="stable")], closeness)


@lean_kernel
def _share(
    information: Floats, ranges: Ints, suffix_sentences: Ints, shared: Floats, last_visit: Ints
) -> None:
    """Credit each sentence, once, with each distinct word and word pair of the input that it holds."""
    visit = 0
    for start in range(len(information)):
        for length in range(1, min(2, len(information) - start) + 1):
            low, high = ranges[start, length, 0], ranges[start, length, 1]
            skip = high - low > _MOST_OCCURRENCES
            for earlier in range(start):
                skip |= ranges[earlier, length, 0] == low and ranges[earlier, length, 1] == high
            gain = information[start]
            if length == 2:
                gain = _PAIR_SHARE * (gain + information[start + 1]) / 2
            visit += 1
            # Unsigned, to spare the test for a negative index.
            for sentence in suffix_sentences[low : low if skip else high]:
                shared[np.uint32(sentence)] += gain * (last_visit[np.uint32(sentence)] != visit)
                last_visit[np.uint32(sentence)] = visit


@lean_kernel
def best_few(values: Floats, best: Ints) -> int:
    """Fill `best` with the places of the highest positive values, highest and then last first. Says how many."""
    count, floor = 0, np.float32(0)
    for place in range(len(values) - 1, -1, -1):
        if values[place] > floor:
            slot = min(count, len(best) - 1)
            while slot > 0 and values[best[slot - 1]] < values[place]:
                best[slot] = best[slot - 1]
                slot -= 1
            best[slot] = place
            count = min(count + 1, len(best))
            if count == len(best):
                floor = values[best[-1]]
    return count

"""The training pairs, analysed and aligned, and which of their spans translate each other."""

from dataclasses import dataclass

import numpy as np

from harness_plugins.language.alignment import Alignment, Lexicon
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Ints,
    owners,
    running_total,
)
from harness_plugins.language.bitext import UNKNOWN, Bitext, Side
from harness_plugins.language.hashing import Spans, combine
from harness_plugins.language.links import BEYOND, Links
from harness_plugins.systems.edgar.layouts import LONGEST_SPAN
from harness_plugins.systems.edgar.morphology import Analysis, Role

UNLINKED = -1
_LEAST_PROBABILITY = 1e-5
_LONGEST_TARGET = 16


@dataclass(frozen=True)
class AlignedSide:
    """One side of all the examples, end to end. Every array has an entry per token."""

    words: Ints
    analysis: Analysis
    pairs: Ints
    partners: Ints
    """The place of the token on the other side that is most likely to give this one, or UNLINKED."""
    lexical_scores: Doubles
    """The logarithm of that likelihood."""
    link_counts: Ints
    loose_scores: Doubles
    """For a token with no link, the logarithm of how often its word has none; else 0."""


class Examples:
    def __init__(self, bitext: Bitext, alignment: Alignment, source: Analysis, target: Analysis) -> None:
        """`source` and `target` analyse the vocabularies."""
        links, forward, backward = Links.of(bitext, alignment), alignment.forward, alignment.backward
        self.source = _aligned(bitext.source, source, bitext.target, links, backward, forward)
        self.target = _aligned(bitext.target, target, bitext.source, links.reversed(), forward, backward)
        self._is_distinct = _first_of_their_kind(bitext) & (np.diff(alignment.link_starts) > 0)
        self._align_spans(links)

    def _align_spans(self, links: Links) -> None:
        """Tables of shape (length, place), for the source span of that length that starts there."""
        size = len(self.source.words)
        lowest, highest = links.reach(size + LONGEST_SPAN)
        source_links, target_links = (running_total(text.link_counts) for text in (self.source, self.target))
        pairs = np.append(self.source.pairs, np.full(LONGEST_SPAN, -1))
        is_linked = lowest != BEYOND
        shape = (LONGEST_SPAN + 1, size + 1)
        self.target_starts, self.target_ends = np.full(shape, BEYOND, np.int32), np.zeros(shape, np.int32)
        self.is_inside = np.zeros(shape, bool)
        """The span lies within one example."""
        self.is_consistent = np.zeros(shape, bool)
        """Its words, and those between its first and last translations, are linked only to each other."""
        self.is_tight = np.zeros(shape, bool)
        """It is consistent, and starts and ends with linked words."""
        for length in range(1, LONGEST_SPAN + 1):
            last = slice(length - 1, size + length - 1)
            starts = np.minimum(self.target_starts[length - 1, :size], lowest[last])
            ends = np.maximum(self.target_ends[length - 1, :size], highest[last])
            count = source_links.take(np.arange(length, size + length), mode="clip") - source_links[:size]
            inside = (pairs[last] == self.source.pairs) & self._is_distinct[self.source.pairs]
            consistent = inside & (count > 0) & (ends - starts <= _LONGEST_TARGET)
            consistent &= target_links[ends] - target_links[np.minimum(starts, ends)] == count
            self.target_starts[length, :size], self.target_ends[length, :size] = starts, ends
            self.is_inside[length, :size], self.is_consistent[length, :size] = inside, consistent
            self.is_tight[length, :size] = consistent & is_linked[:size] & is_linked[last]


def _aligned(
    side: Side, vocabulary: Analysis, other: Side, links: Links, lexicon: Lexicon, reverse: Lexicon
) -> AlignedSide:
    """`links` start on this side. `lexicon` gives its words from the other's, and `reverse` the other's from these."""
    likelihoods = _likelihoods(lexicon, other.tokens[links.targets], side.tokens[links.sources])
    words = np.arange(len(side.words), dtype=np.int32)
    nothing = np.full_like(words, UNKNOWN)
    best = _likelihoods(lexicon, nothing, words)[side.tokens]
    partners = np.full(len(side.tokens), UNLINKED, np.int32)
    # Where a token has several links, the last one written wins.
    order = np.argsort(likelihoods, kind="stable")
    partners[links.sources[order]], best[links.sources[order]] = links.targets[order], likelihoods[order]
    counts = np.bincount(links.sources, minlength=len(side.tokens)).astype(np.int32)
    loose = (counts == 0) * np.log(_likelihoods(reverse, words, nothing))[side.tokens]
    return AlignedSide(
        side.tokens, vocabulary.take(side.tokens), owners(side.starts), partners, np.log(best), counts, loose
    )


def _likelihoods(lexicon: Lexicon, givens: Ints, words: Ints) -> Doubles:
    return np.maximum(lexicon.lookup(givens, words), _LEAST_PROBABILITY)


def _first_of_their_kind(bitext: Bitext) -> Flags:
    """A pair that train repeats is one example: a repeated heading says no more about its words."""
    sources, targets = (
        Spans(side.tokens).digests(side.starts[:-1], side.starts[1:])
        for side in (bitext.source, bitext.target)
    )
    is_first = np.zeros(len(bitext), bool)
    is_first[np.unique(combine(sources, targets), return_index=True)[1]] = True
    return is_first


def is_stray(text: AlignedSide, other: AlignedSide) -> Flags:
    """Protected tokens that were not copied from or to the other side. No case may hold one."""
    partner_lexemes = np.append(other.analysis.lexemes, np.uint64(0))[text.partners]
    strays: Flags = (text.analysis.roles == Role.PROTECTED) & (partner_lexemes != text.analysis.lexemes)
    return strays

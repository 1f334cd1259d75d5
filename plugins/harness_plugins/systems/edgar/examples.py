"""The training pairs, analysed and aligned, and which of their spans translate each other."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness_plugins.language.alignment import Alignment, Lexicon
from harness_plugins.language.arrays import Doubles, Ints, owners
from harness_plugins.language.bitext import UNKNOWN, Bitext, Side
from harness_plugins.systems.edgar.analysis import Analysis, Role
from harness_plugins.systems.edgar.patterns import LONGEST_SPAN, running_total

UNLINKED = -1
_LEAST_PROBABILITY = 1e-5
_LONGEST_TARGET = 16
_FAR = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Text:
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
        pairs = owners(alignment.link_starts)
        sources = bitext.source.starts[pairs] + alignment.link_sources
        targets = bitext.target.starts[pairs] + alignment.link_targets
        self.source = _text(
            bitext.source, source, sources, bitext.target, targets, alignment.backward, alignment.forward
        )
        self.target = _text(
            bitext.target, target, targets, bitext.source, sources, alignment.forward, alignment.backward
        )
        self.is_distinct = _first_of_their_kind(bitext) & (np.diff(alignment.link_starts) > 0)
        self._align_spans(sources, targets)

    def _align_spans(self, sources: Ints, targets: Ints) -> None:
        """Tables of shape (length, place), for the source span of that length that starts there."""
        size = len(self.source.words)
        lowest, highest = (
            np.full(size + LONGEST_SPAN, _FAR, np.int32),
            np.zeros(size + LONGEST_SPAN, np.int32),
        )
        np.minimum.at(lowest, sources, targets)
        np.maximum.at(highest, sources, targets + 1)
        source_links, target_links = (running_total(text.link_counts) for text in (self.source, self.target))
        pairs = np.append(self.source.pairs, np.full(LONGEST_SPAN, -1))
        is_linked = lowest != _FAR
        shape = (LONGEST_SPAN + 1, size + 1)
        self.target_starts, self.target_ends = np.full(shape, _FAR, np.int32), np.zeros(shape, np.int32)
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
            links = source_links.take(np.arange(length, size + length), mode="clip") - source_links[:size]
            inside = (pairs[last] == self.source.pairs) & self.is_distinct[self.source.pairs]
            consistent = inside & (links > 0) & (ends - starts <= _LONGEST_TARGET)
            consistent &= target_links[ends] - target_links[np.minimum(starts, ends)] == links
            self.target_starts[length, :size], self.target_ends[length, :size] = starts, ends
            self.is_inside[length, :size], self.is_consistent[length, :size] = inside, consistent
            self.is_tight[length, :size] = consistent & is_linked[:size] & is_linked[last]


def _text(
    side: Side,
    vocabulary: Analysis,
    places: Ints,
    other: Side,
    other_places: Ints,
    lexicon: Lexicon,
    reverse: Lexicon,
) -> Text:
    """`lexicon` gives this side's words from the other's, and `reverse` the other's from these."""
    likelihoods = probabilities(lexicon, other.tokens[other_places], side.tokens[places])
    order = np.argsort(
        likelihoods, kind="stable"
    )  # Where a token has several links, the last one written wins.
    partners = np.full(len(side.tokens), UNLINKED, np.int32)
    partners[places[order]] = other_places[order]
    best = probabilities(lexicon, np.full_like(side.tokens, UNKNOWN), side.tokens)
    best[places[order]] = likelihoods[order]
    counts = np.bincount(places, minlength=len(side.tokens)).astype(np.int32)
    loose = (counts == 0) * np.log(probabilities(reverse, side.tokens, np.full_like(side.tokens, UNKNOWN)))
    return Text(
        side.tokens, vocabulary.take(side.tokens), owners(side.starts), partners, np.log(best), counts, loose
    )


def probabilities(lexicon: Lexicon, given: Ints, words: Ints) -> Doubles:
    """Many look-ups at once."""
    keys = np.append(owners(lexicon.starts).astype(np.int64) << 32 | lexicon.words, np.iinfo(np.int64).max)
    wanted = given.astype(np.int64) << 32 | words
    rows = np.searchsorted(keys, wanted)
    found = np.where(keys[rows] == wanted, np.append(lexicon.probabilities, 0.0)[rows], 0.0)
    return np.maximum(found, _LEAST_PROBABILITY)


def _first_of_their_kind(bitext: Bitext) -> NDArray[np.bool_]:
    """A pair that train repeats is one example: a repeated heading says no more about its words."""
    firsts: dict[tuple[bytes, bytes], int] = {}
    for pair in range(len(bitext)):
        firsts.setdefault(
            (bitext.source.sentence(pair).tobytes(), bitext.target.sentence(pair).tobytes()), pair
        )
    is_first = np.zeros(len(bitext), bool)
    is_first[list(firsts.values())] = True
    return is_first


def is_stray(text: Text, other: Text) -> NDArray[np.bool_]:
    """Protected tokens that were not copied from or to the other side. No case may hold one."""
    partner_lexemes = np.append(other.analysis.lexemes, np.uint64(0))[text.partners]
    strays: NDArray[np.bool_] = (text.analysis.roles == Role.PROTECTED) & (
        partner_lexemes != text.analysis.lexemes
    )
    return strays

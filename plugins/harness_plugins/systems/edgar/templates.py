"""Cases and templates: their layouts, the hash that identifies each, and their induction from the examples.

A layout is a span with up to two variables, as six offsets: start, end, and the start and end of each
variable. A variable that is not there is empty, and lies at the span's end.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from harness_plugins.language.alignment import BEYOND, Alignment, Lexicon, Links
from harness_plugins.language.arrays import Doubles, Flags, Ints, Longs, Places, running_total
from harness_plugins.language.bitext import UNKNOWN, Bitext, BitextSide
from harness_plugins.language.hashing import Digests, SpanHasher
from harness_plugins.systems.edgar.morphology import CoarseTag, Morphology

START, END, FIRST_START, FIRST_END, SECOND_START, SECOND_END = range(6)

LONGEST_SPAN = 10
LONGEST_CASE = 7
_MOST_WORDS = (LONGEST_CASE, 4, 2)
"""In a pattern with no variable, with one, and with two."""
_MOST_WORDS_ON_ONE_SIDE = 2
"""In a template whose only variable is at one end. With more, the words do as well as a case of their own."""
_LONGEST_BARE = 6
"""The longest span of a template that is two variables and nothing else."""
LONG_FILLER = 3
"""Variables do not tell longer spans apart, so templates are induced only from fillers up to this length."""
_PIECE_FACTORS = np.array([0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93], np.uint64)
_LABEL_FACTORS = np.array([0xA0761D6478BD642F, 0xE7037ED1A0B428DB], np.uint64)


@cache
def layouts() -> Ints:
    """Shape (layouts, 6), each starting at 0, the shortest first."""
    found = [
        (0, length, *variables)
        for length in range(1, LONGEST_SPAN + 1)
        for variables in combinations_with_replacement(range(length + 1), 4)
        if _is_useful(length, *variables)
    ]
    return np.array(found, np.int32)


def _is_useful(length: int, first: int, first_end: int, second: int, second_end: int) -> bool:
    if first == first_end < length or second == second_end < length:
        return False
    variables = (first < first_end) + (second < second_end)
    words = length - (first_end - first) - (second_end - second)
    if variables == 2 and first_end == second:
        return words == 0 and length <= _LONGEST_BARE
    is_one_sided = variables == 1 and (first == 0 or first_end == length)
    return 0 < words <= (_MOST_WORDS_ON_ONE_SIDE if is_one_sided else _MOST_WORDS[variables])


def case_layouts(starts: Places, ends: Places) -> Ints:
    """Spans without variables."""
    return np.array([starts, *[ends] * 5], np.int32)


def over_words[Number: np.number](prefix_sums: NDArray[Number], bounds: Ints) -> NDArray[Number]:
    """The sum of a value over the words of each layout, given its running total from 0."""
    spans = prefix_sums[bounds[END::2]] - prefix_sums[bounds[START::2]]
    total: NDArray[Number] = spans[0] - spans[1] - spans[2]
    return total


def count_variables(bounds: Ints) -> Longs:
    return (bounds[[FIRST_START, SECOND_START]] < bounds[[FIRST_END, SECOND_END]]).sum(axis=0)


def is_swapped(target: Ints) -> Flags:
    swapped: Flags = target[SECOND_START] < target[FIRST_START]
    return swapped


def _is_bare(source: Ints) -> Flags:
    """Two variables and no word: all that such a template knows is what its variables ask for."""
    bare: Flags = (source[FIRST_END] == source[SECOND_START]) & (source[SECOND_START] < source[SECOND_END])
    return bare


def is_plain(source: Ints, target: Ints) -> Flags:
    """Templates with a variable at the same end of both sides, which could as well stand beside them."""
    leads = (source[FIRST_START] == source[START]) & (target[FIRST_START] == target[START])
    last = np.where(count_variables(source) > 1, SECOND_END, FIRST_END), np.arange(source.shape[1])
    trails = (source[last] == source[END]) & (target[last] == target[END]) & (count_variables(source) > 0)
    plain: Flags = (leads | trails) & ~_is_bare(source)
    return plain


def walk(layout: Sequence[int]) -> Iterator[tuple[int, int | None]]:
    """The place of each word with None, and of each variable with its number, in text order."""
    variables = {layout[FIRST_START]: (0, layout[FIRST_END]), layout[SECOND_START]: (1, layout[SECOND_END])}
    place = layout[START]
    while place < layout[END]:
        variable, following = variables.get(place, (None, place + 1))
        yield place, variable
        place = following


def word_places(bounds: Ints) -> tuple[Ints, Flags]:
    """Shape (LONGEST_CASE, layouts): the places of a source layout's words in turn, and which of them exist."""
    places = bounds[START] + np.arange(LONGEST_CASE, dtype=np.int32)[:, None]
    places += (places >= bounds[FIRST_START]) * (bounds[FIRST_END] - bounds[FIRST_START])
    places += (places >= bounds[SECOND_START]) * (bounds[SECOND_END] - bounds[SECOND_START])
    return places, places < bounds[END]


class Hasher:
    """Digests of patterns over one text, from those of the words before, between and after the variables."""

    def __init__(self, tokens: Digests) -> None:
        self._spans = SpanHasher(tokens)

    def hash(self, bounds: Ints, labels: Digests) -> Digests:
        """`bounds` has shape (6, patterns), with the variables in text order; `labels` (2, patterns)."""
        total: Digests = labels[0] * _LABEL_FACTORS[0] + labels[1] * _LABEL_FACTORS[1]
        pieces = ((START, FIRST_START), (FIRST_END, SECOND_START), (SECOND_END, END))
        for (start, end), factor in zip(pieces, _PIECE_FACTORS, strict=True):
            total += self._spans.digests(bounds[start], bounds[end]) * factor
        return total


def variable_labels(roles: Longs, bounds: Ints) -> Digests:
    """What each variable asks of a span: how it starts and ends, and whether it is long. 0 for no variable."""
    starts, ends = bounds[[FIRST_START, SECOND_START]], bounds[[FIRST_END, SECOND_END]]
    edges = roles.take(starts, mode="clip") * len(CoarseTag) + roles[ends - 1]
    return np.where(starts < ends, 1 + 2 * edges + (ends - starts >= LONG_FILLER), 0).astype(np.uint64)


# The training pairs, analysed and aligned, and which of their spans translate each other.

UNLINKED = -1
_LEAST_PROBABILITY = 1e-5
_LONGEST_TARGET = 16


@dataclass(frozen=True)
class AlignedSide:
    """One side of all the examples, end to end. Every array has an entry per token."""

    words: Ints
    analysis: Morphology
    pairs: Ints
    partners: Ints
    """The place of the token on the other side that is most likely to give this one, or UNLINKED."""
    lexical_scores: Doubles
    """The logarithm of that likelihood."""
    link_counts: Ints
    loose_scores: Doubles
    """For a token with no link, the logarithm of how often its word has none; else 0."""


class Examples:
    def __init__(
        self, bitext: Bitext, links: Links, alignment: Alignment, source: Morphology, target: Morphology
    ) -> None:
        """`alignment` gives the lexicons. `source` and `target` analyse the vocabularies."""
        forward, backward = alignment.forward, alignment.backward
        self.source = _aligned(bitext.source, source, bitext.target, links, backward, forward)
        self.target = _aligned(bitext.target, target, bitext.source, links.reversed(), forward, backward)
        # A pair that train repeats is one example: a repeated heading says no more about its words.
        self._is_distinct = np.isin(np.arange(len(bitext)), bitext.distinct(alignment.pairs))
        pairs, starts, target_starts = alignment.pairs, bitext.source.starts, bitext.target.starts
        self.whole = Occurrences.of_spans(
            starts[pairs], starts[pairs + 1], target_starts[pairs], target_starts[pairs + 1]
        )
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
    side: BitextSide,
    vocabulary: Morphology,
    other: BitextSide,
    links: Links,
    lexicon: Lexicon,
    reverse: Lexicon,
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
        side.tokens, vocabulary.take(side.tokens), side.sentences, partners, np.log(best), counts, loose
    )


def _likelihoods(lexicon: Lexicon, givens: Ints, words: Ints) -> Doubles:
    return np.maximum(lexicon.lookup(givens, words), _LEAST_PROBABILITY)


def is_stray(text: AlignedSide, other: AlignedSide) -> Flags:
    """Protected tokens that were not copied from or to the other side. No case may hold one."""
    partner_lexemes = np.append(other.analysis.lexemes, np.uint64(0))[text.partners]
    strays: Flags = (text.analysis.roles == CoarseTag.PROTECTED) & (partner_lexemes != text.analysis.lexemes)
    return strays


# Cases and templates as they occur in the examples.
#
# A case is a source span and the target span that translates it. A template is a case in which one or two
# smaller cases have become variables, each linked to its place on the other side.

MOST_LOOSE_WORDS = 2
"""How many unlinked target words a case of the modern system may take in at each end."""
_MOST_TOKENS_FOR_TEMPLATES = 800_000
"""A larger train is sampled evenly. Its cases already hold most of what further templates would."""
WHOLE = math.factorial(MOST_LOOSE_WORDS + 1) ** 2
"""Shares are whole numbers, so that their sums do not depend on the order of adding."""


@dataclass(frozen=True)
class Occurrences:
    """Layouts of shape (6, occurrences), as places in the examples. Variables are in source order in both."""

    source: Ints
    target: Ints
    shares: Longs
    """`WHOLE`, or a part of it where one source span gives several occurrences."""

    @staticmethod
    def of_spans(starts: Places, ends: Places, target_starts: Places, target_ends: Places) -> Occurrences:
        return Occurrences(
            case_layouts(starts, ends), case_layouts(target_starts, target_ends), np.full(len(starts), WHOLE)
        )

    def take(self, rows: Longs) -> Occurrences:
        return Occurrences(self.source.take(rows, axis=1), self.target.take(rows, axis=1), self.shares[rows])

    @staticmethod
    def join(parts: list[Occurrences]) -> Occurrences:
        return Occurrences(
            np.hstack([part.source for part in parts]),
            np.hstack([part.target for part in parts]),
            np.concatenate([part.shares for part in parts]),
        )


def generalise_examples(examples: Examples, length: int) -> Occurrences:
    """Whole examples, in which one case of this length, from a content word to a content word, is a variable."""
    is_content = examples.source.analysis.roles == CoarseTag.CONTENT
    places = np.flatnonzero(examples.is_tight[length])
    places = places[is_content[places] & is_content[places + length - 1]]
    found = examples.whole.take(np.searchsorted(examples.whole.source[START], places, "right") - 1)
    found.source[FIRST_START], found.source[FIRST_END] = places, places + length
    found.target[FIRST_START] = examples.target_starts[length, places]
    found.target[FIRST_END] = examples.target_ends[length, places]
    return found.take(np.flatnonzero(found.source[END] - found.source[START] > length))


def find_templates(examples: Examples, chosen: Ints) -> Occurrences:
    """The occurrences of the `chosen` layouts."""
    step = 1 + examples.is_inside[1].sum() // _MOST_TOKENS_FOR_TEMPLATES
    is_sampled = np.append(examples.source.pairs % step == 0, False)
    parts = []
    for layout in chosen:
        places = np.flatnonzero(examples.is_tight[layout[END]] & is_sampled).astype(np.int32)
        variables = [(start, end) for start, end in layout[END + 1 :].reshape(2, 2).tolist() if start < end]
        for start, end in variables:
            places = places[examples.is_tight[end - start, places + start]]
        target = []
        for start, end in [(layout[START], layout[END]), *variables]:
            target += [
                bounds[end - start, places + start]
                for bounds in (examples.target_starts, examples.target_ends)
            ]
        target += [target[END]] * (len(layout) - len(target))
        parts.append(Occurrences(places + layout[:, None], np.stack(target), np.full(len(places), WHOLE)))
    return Occurrences.join(parts)


def template_layouts() -> list[Ints]:
    """The layouts with variables, in groups such that equal patterns always fall in the same group."""
    groups: dict[tuple[int, int, int, bool], list[Ints]] = {}
    for layout in layouts():
        _, end, first, first_end, second, second_end = layout.tolist()
        if first < end and max(first_end - first, second_end - second) <= LONG_FILLER:
            groups.setdefault((first, second - first_end, end - second_end, second < end), []).append(layout)
    return [np.array(group) for group in groups.values()]

"""The source sides of cases and templates: which layouts there are, and the hash that identifies each.

A layout is a span with up to two variables, as six offsets: start, end, and the start and end of each
variable. A variable that is not there is empty, and lies at the span's end.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from harness_plugins.language.arrays import Flags, Ints, Longs
from harness_plugins.language.hashing import Digests, Spans
from harness_plugins.systems.edgar.morphology import Role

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


def over_words[Number: (np.int32, np.int64, np.float64)](
    prefix_sums: NDArray[Number], bounds: Ints
) -> NDArray[Number]:
    """The sum of a value over the words of each layout, given its running total from 0."""
    spans = prefix_sums[bounds[END::2]] - prefix_sums[bounds[START::2]]
    total: NDArray[Number] = spans[0] - spans[1] - spans[2]
    return total


def count_variables(bounds: Ints) -> Longs:
    counts: Longs = (bounds[[FIRST_START, SECOND_START]] < bounds[[FIRST_END, SECOND_END]]).sum(axis=0)
    return counts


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
        self._spans = Spans(tokens)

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
    edges = roles.take(starts, mode="clip") * len(Role) + roles[ends - 1]
    labels: Digests = np.where(starts < ends, 1 + 2 * edges + (ends - starts >= LONG_FILLER), 0).astype(
        np.uint64
    )
    return labels

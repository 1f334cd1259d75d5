"""Cutting sentences into chunks at their marker words."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from harness_plugins.language.arrays import Flags, Ints, owners
from harness_plugins.language.markers import Category, Markers
from harness_plugins.language.tokens import HYPHEN, QUOTE, Kind, kind

# A token's role is one of these, or the number of its category in CATEGORIES.
CATEGORIES = (None, *Category)
CONTENT = NO_CATEGORY = 0
DETERMINER = CATEGORIES.index(Category.DET)
AUXILIARY = CATEGORIES.index(Category.AUX)
INNER_MARK = len(CATEGORIES)
"""A quote or a hyphen, which stays inside its chunk."""
PUNCTUATION = INNER_MARK + 1


def roles_of(keys: Iterable[str], markers: Markers) -> Ints:
    return np.array([_role(key, markers) for key in keys], np.int32)


def _role(key: str, markers: Markers) -> int:
    if kind(key) is Kind.PUNCTUATION:
        return INNER_MARK if key in (HYPHEN, QUOTE) else PUNCTUATION
    return CATEGORIES.index(markers.category(key))


def is_function(roles: Ints) -> Flags:
    return (roles > CONTENT) & (roles < INNER_MARK)


@dataclass(frozen=True)
class Chunks:
    """Chunk `i` is tokens `starts[i]` to `ends[i]`: its markers, then from `bodies[i]` on, the rest.

    "of the first part" has the markers "of the", and the category of the first of them.
    """

    starts: Ints
    bodies: Ints
    ends: Ints
    categories: Ints
    firsts: Ints
    """Sentence `s` has chunks `firsts[s]` to `firsts[s + 1]`."""


def chunk(roles: Ints, sentence_starts: Ints) -> Chunks:
    """A chunk runs from a marker to the next marker that has a content word both before and after it.

    An auxiliary starts no chunk. The paper is silent on punctuation; here it ends a chunk and is in none.
    """
    places = np.arange(len(roles), dtype=np.int32)
    sentences = owners(sentence_starts)
    clause_starts = np.maximum(_last(roles == PUNCTUATION) + 1, sentence_starts[sentences])
    next_marker = _next(is_function(roles) & (roles != AUXILIARY))

    words = places[roles == CONTENT]
    after_previous = np.concatenate([[0], words[:-1] + 1])[: len(words)]
    opens_clause = after_previous <= clause_starts[words]
    markers = next_marker[np.maximum(after_previous, clause_starts[words])]
    is_marked = markers < words
    opens = opens_clause | is_marked
    words, markers, is_marked = words[opens], markers[opens], is_marked[opens]

    starts = np.where(opens_clause[opens], clause_starts[words], markers)
    return Chunks(
        starts=starts,
        bodies=np.where(is_marked, _last(is_function(roles))[words] + 1, starts),
        ends=np.minimum(np.append(starts[1:], len(roles)), clause_ends(roles, sentence_starts)[words]).astype(
            np.int32
        ),
        categories=np.where(is_marked, roles[np.minimum(markers, words)], NO_CATEGORY),
        firsts=np.searchsorted(starts, sentence_starts).astype(np.int32),
    )


def clause_ends(roles: Ints, sentence_starts: Ints) -> Ints:
    """For each token, the place of the next punctuation mark or the end of its sentence."""
    return np.minimum(_next(roles == PUNCTUATION), sentence_starts[owners(sentence_starts) + 1])


def _last(flags: Flags) -> Ints:
    """For each place, the nearest flagged one at or before it; -1 if none."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags), dtype=np.int32), -1))


def _next(flags: Flags) -> Ints:
    """For each place, the nearest flagged one at or after it; past the end if none."""
    return len(flags) - 1 - _last(flags[::-1])[::-1]

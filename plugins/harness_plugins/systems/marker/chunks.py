"""Cutting sentences into chunks at their marker words (the Marker Hypothesis)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import (
    Flags,
    Ints,
    Longs,
    Places,
    last_flagged,
    next_flagged,
    owners,
    running_total,
    starts_of,
)
from harness_plugins.language.bitext import END, BitextSide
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
    clause_starts = np.maximum(last_flagged(roles == PUNCTUATION) + 1, sentence_starts[sentences])
    next_marker = next_flagged(is_function(roles) & (roles != AUXILIARY))

    words = places[roles == CONTENT]
    after_previous = np.concatenate([[0], words[:-1] + 1])[: len(words)]
    opens_clause = after_previous <= clause_starts[words]
    markers = next_marker[np.maximum(after_previous, clause_starts[words])]
    is_marked = markers < words
    opens = opens_clause | is_marked
    words, markers, is_marked = words[opens], markers[opens], is_marked[opens]

    starts = np.where(opens_clause[opens], clause_starts[words], markers)
    ends = np.minimum(np.append(starts[1:], len(roles)), clause_ends(roles, sentence_starts)[words])
    return Chunks(
        starts=starts,
        bodies=np.where(is_marked, last_flagged(is_function(roles))[words] + 1, starts),
        ends=ends.astype(np.int32),
        categories=np.where(is_marked, roles[np.minimum(markers, words)], NO_CATEGORY),
        firsts=np.searchsorted(starts, sentence_starts).astype(np.int32),
    )


def clause_ends(roles: Ints, sentence_starts: Ints) -> Ints:
    """For each token, the place of the next punctuation mark or the end of its sentence."""
    return np.minimum(next_flagged(roles == PUNCTUATION), sentence_starts[owners(sentence_starts) + 1])


_BRACKETS = {"(": 1, ")": -1, "（": 1, "）": -1, "[": 1 << 8, "]": -(1 << 8)}


class ChunkedText(BitextSide):
    """One language's sentences, with the role of each token and their chunks."""

    def __init__(self, tables: Tables, name: str, markers: Markers) -> None:
        super().__init__(tables, name)
        words, tokens = self.words, self.tokens
        self.word_roles = np.array([_role(key, markers) for key in words], np.int32)
        self.roles = self.word_roles[tokens]
        self.negates = np.array([word in markers.negations for word in words], np.bool_)[tokens]
        # The "on" of "add-on" marks nothing.
        hyphens = np.flatnonzero(tokens == self.ids.get(HYPHEN, -1))
        joined = np.concatenate([hyphens - 1, hyphens + 1])
        self.roles[joined[is_function(self.roles[joined])]] = CONTENT
        self.chunks = chunk(self.roles, self.starts)

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def content_before(self) -> Ints:
        """How many content words come before each place."""
        return starts_of(self.roles == CONTENT)

    def left_open(self, starts: Places, ends: Places) -> Longs:
        """A number for the brackets and quotes that have no mate within each span: 0 if there are none."""
        brackets = running_total(np.array([_BRACKETS.get(word, 0) for word in self.words])[self.tokens])
        quotes = starts_of(np.array([word == QUOTE for word in self.words])[self.tokens])
        left: Longs = 2 * (brackets[ends] - brackets[starts]) + (quotes[ends] - quotes[starts]) % 2
        return left

    def near(self, values: Ints, origins: Places, places: Places, missing: int = END) -> Ints:
        """The values at `places`, or `missing` where one is not in the sentence of its origin."""
        sentences = self.sentences[origins]
        inside = (self.starts[sentences] <= places) & (places < self.starts[sentences + 1])
        return np.where(inside, values[np.where(inside, places, origins)], missing)

    def surroundings(self, ids: Ints, starts: Places, ends: Places) -> Iterator[tuple[str, Ints]]:
        """The words around each span that bear on its translation, each under the name of its weight."""
        yield "word_before", self.near(ids, starts, starts - 1)
        yield "word_after", self.near(ids, starts, ends)
        # The noun of an English phrase, which decides a French article.
        chunk_ends = np.append(0, self.chunks.ends)[np.searchsorted(self.chunks.starts, starts, "right")]
        yield "chunk_end", self.near(ids, starts, chunk_ends - 1)
        # A German verb or particle.
        yield "clause_end", self.near(ids, starts, clause_ends(self.roles, self.starts)[starts] - 1)
        # It tells an instruction from a heading.
        last = self.starts[self.sentences[starts] + 1] - 1
        yield "closing_mark", np.where(self.roles[last] == PUNCTUATION, ids[last], END)

"""Cutting sentences into chunks at their marker words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness_plugins.language.arrays import Flags, Ints, Longs, Places, owners, running_total, starts_of
from harness_plugins.language.bitext import END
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


# Sentences as flat arrays of tokens, with their chunks.

_BRACKETS = {"(": 1, ")": -1, "（": 1, "）": -1, "[": 1 << 8, "]": -(1 << 8)}


class ChunkedText:
    """Sentence `i` is `tokens[starts[i]:starts[i + 1]]`. `words` spells the tokens."""

    def __init__(self, words: Sequence[str], markers: Markers, tokens: Ints, starts: Ints) -> None:
        self.words = words
        self.tokens = tokens
        self.starts = starts
        self.word_roles = roles_of(words, markers)
        self.roles = self.word_roles[tokens]
        self.negates = np.array([word in markers.negations for word in words], np.bool_)[tokens]
        # The "on" of "add-on" marks nothing.
        hyphens = np.flatnonzero(np.isin(tokens, [i for i, word in enumerate(words) if word == HYPHEN]))
        joined = np.concatenate([hyphens - 1, hyphens + 1])
        self.roles[joined[is_function(self.roles[joined])]] = CONTENT
        self.chunks = chunk(self.roles, starts)

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def sentences(self) -> Ints:
        """The sentence that each token is in."""
        return owners(self.starts)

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

"""Sentences as flat arrays of tokens, with their chunks."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from harness_plugins.language.arrays import Ints, Longs, Places, owners, running_total, starts_of
from harness_plugins.language.bitext import END
from harness_plugins.language.markers import Markers
from harness_plugins.language.tokens import HYPHEN, QUOTE
from harness_plugins.systems.marker.chunks import (
    CONTENT,
    PUNCTUATION,
    chunk,
    clause_ends,
    is_function,
    roles_of,
)

_BRACKETS = {"(": 1, ")": -1, "（": 1, "）": -1, "[": 1 << 8, "]": -(1 << 8)}


class Text:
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
        chunk_ends = np.append(0, self.chunks.ends)[np.searchsorted(self.chunks.starts, starts, "right")]
        yield "chunk_end", self.near(ids, starts, chunk_ends - 1)
        yield "clause_end", self.near(ids, starts, clause_ends(self.roles, self.starts)[starts] - 1)
        last = self.starts[self.sentences[starts] + 1] - 1
        yield "closing_mark", np.where(self.roles[last] == PUNCTUATION, ids[last], END)

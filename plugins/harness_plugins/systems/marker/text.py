"""Sentences as flat arrays of tokens, with their chunks, and a number to look any span up by."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness_plugins.language.arrays import Ints, owners, starts_of
from harness_plugins.language.bitext import END, START
from harness_plugins.language.tokens import HYPHEN
from harness_plugins.systems.marker.chunks import CONTENT, chunk, is_function

Digests = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_SCRAMBLERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)


def scramble(numbers: NDArray[np.integer]) -> Digests:
    """SplitMix64: different numbers give different, unrelated ones."""
    mixed = numbers.astype(np.uint64) + np.uint64(_BASE)
    for multiplier in _SCRAMBLERS:
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(multiplier)
    return mixed ^ (mixed >> np.uint64(31))


def combine(digests: NDArray[np.integer], numbers: NDArray[np.integer]) -> Digests:
    """One digest for each ordered pair."""
    return scramble(scramble(digests) + numbers.astype(np.uint64))


class Text:
    """Sentence `i` is `tokens[starts[i]:starts[i + 1]]`. `words` spells the tokens; `roles` is per word."""

    def __init__(self, words: Sequence[str], roles: Ints, tokens: Ints, starts: Ints) -> None:
        self.words = words
        self.tokens = tokens
        self.starts = starts
        self.word_roles = roles
        self.roles = roles[tokens]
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


class Spans:
    """Digests and neighbours of spans. Equal runs of tokens have equal digests, wherever they stand.

    A digest has 64 bits, so among ten million spans, two that differ share one less than once in 100,000.
    """

    def __init__(self, tokens: Ints, starts: Ints) -> None:
        # The sum of each token times a power of the base. The base is odd, so the powers can be divided out.
        powers = np.cumprod(np.full(len(tokens), _BASE, np.uint64))
        self._sums = np.append(np.uint64(0), np.cumsum(scramble(tokens) * powers))
        self._inverses = np.cumprod(np.full(len(tokens) + 1, _INVERSE, np.uint64))
        self.before: Ints = np.append(np.int32(START), tokens)
        """The token before a span that starts at this place."""
        self.before[starts] = START
        self._tokens = np.append(tokens, np.int32(END))
        self._closes = np.zeros(len(tokens) + 1, np.bool_)
        self._closes[starts] = True

    def digests(self, starts: NDArray[np.integer], ends: NDArray[np.integer]) -> Digests:
        digests: Digests = (self._sums[ends] - self._sums[starts]) * self._inverses[starts]
        return digests

    def after(self, starts: NDArray[np.integer], ends: NDArray[np.integer]) -> Ints:
        """The token after each span."""
        return np.where(self._closes[ends] & (ends > starts), END, self._tokens[ends])

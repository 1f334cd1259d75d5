"""Numbers that stand for strings, pairs and runs of tokens, and are the same in every process."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from harness_plugins.language.arrays import Longs, Places, running_total

Digests = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_SCRAMBLERS = (0xBF58476D1CE4E5B9, 0x94D049BB133111EB)


@lru_cache(maxsize=1 << 17)
def code(string: str) -> int:
    """32 bits: enough to compare two strings, but not to tell a whole vocabulary apart."""
    return crc32(string.encode(errors="replace"))


def codes(strings: Iterable[str]) -> Longs:
    return np.fromiter(map(code, strings), np.int64)


def digests_of(strings: Iterable[str]) -> Digests:
    """64 bits for each, which do tell a vocabulary apart."""
    digests = (blake2b(string.encode(errors="replace"), digest_size=8).digest() for string in strings)
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def combine(firsts: Places, seconds: Places) -> Digests:
    """One digest for each ordered pair."""
    return _scramble(_scramble(firsts) + seconds.astype(np.uint64))


class SpanHasher:
    """Digests of spans. Equal runs of tokens have equal digests, wherever they stand.

    A digest has 64 bits, so among ten million spans, two that differ share one less than once in 100,000.
    """

    def __init__(self, tokens: Places) -> None:
        # The sum of each token times a power of the base. The base is odd, so the powers can be divided out.
        powers = np.cumprod(np.full(len(tokens), _BASE, np.uint64))
        self._sums = running_total(_scramble(tokens) * powers)
        self._inverses = np.cumprod(np.full(len(tokens) + 1, _INVERSE, np.uint64))

    def digests(self, starts: Places, ends: Places) -> Digests:
        return (self._sums.take(ends) - self._sums.take(starts)) * self._inverses.take(starts)


def _scramble(numbers: Places) -> Digests:
    """After SplitMix64: different numbers give different, unrelated ones."""
    mixed: Digests = numbers.astype(np.uint64) + np.uint64(_BASE)
    for multiplier in _SCRAMBLERS:
        mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(multiplier)
    mixed ^= mixed >> np.uint64(31)
    return mixed

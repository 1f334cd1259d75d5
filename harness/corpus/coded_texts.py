"""Many texts as one flat array of token numbers, the form that NumPy and compiled loops work on."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

_TOKEN_BYTES = np.dtype(np.int32).itemsize


@dataclass(frozen=True)
class CodedTexts:
    """The tokens of all texts end to end, and how many each text has."""

    tokens: NDArray[np.int32]
    lengths: NDArray[np.int64]

    @classmethod
    def from_bytes(cls, texts: Sequence[bytes]) -> Self:
        """From texts that each hold their tokens as 32-bit integers."""
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        return cls(np.frombuffer(b"".join(texts), np.int32), sizes // _TOKEN_BYTES)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.lengths) - self.lengths

    def owners(self) -> NDArray[np.int64]:
        """For each token, the number of its text."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def take(self, texts: NDArray[np.int64]) -> Self:
        """The texts with these numbers, in this order."""
        lengths = self.lengths[texts]
        moves = self.starts[texts] - (np.cumsum(lengths) - lengths)
        return type(self)(self.tokens[np.repeat(moves, lengths) + np.arange(lengths.sum())], lengths)

    def rows(self, texts: NDArray[np.int64]) -> list[array[int]]:
        """The texts with these numbers, each as an array that rapidfuzz reads directly."""
        starts, tokens = self.starts[texts], self._array
        ends = starts + self.lengths[texts]
        return [tokens[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    @cached_property
    def _array(self) -> array[int]:
        return array("i", self.tokens.tobytes())


class TokenCoder(dict[str, bytes]):
    """Numbers tokens as it meets them, and remembers each piece of text so as to call `split` on it once.

    Running text repeats its space-separated pieces, so this is much faster than splitting whole texts.
    """

    def __init__(self, split: Callable[[str], Iterable[str]]) -> None:
        self._split = split
        self.numbers: defaultdict[str, int] = defaultdict(count().__next__)

    def __missing__(self, piece: str) -> bytes:
        coded = self[piece] = array("i", map(self.numbers.__getitem__, self._split(piece))).tobytes()
        return coded

    def encode(self, texts: Iterable[Iterable[str]]) -> CodedTexts:
        """Each text comes cut into pieces that no token crosses."""
        look_up = self.__getitem__
        return CodedTexts.from_bytes([b"".join(map(look_up, pieces)) for pieces in texts])

"""An exact search by Carl and Hansen's match score M: the share of a query's trigrams in a stored string."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import Self

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from harness.api import Tables

LONGEST_MATCH = 2
"""A stored string may be at most this many times as long as the query, in characters."""
_TABLES = ("strings", "trigrams", "by_length", "starts", "postings")


def _trigrams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + 3] for start in range(len(word))]


class TrigramIndex:
    """For each trigram, the strings that hold it, shortest first, so that the length limit cuts a list off."""

    def __init__(self, tables: Tables) -> None:
        self.tables = {name: tables[name] for name in _TABLES}
        self._strings: list[str] = tables["strings"]
        self._ids = {trigram: number for number, trigram in enumerate(tables["trigrams"])}
        self._by_length = tables["by_length"]  # place by length -> entry
        self._starts = tables["starts"]  # trigram -> its stretch of postings
        self._postings = tables["postings"]  # places by length
        self._lengths = sorted(map(len, self._strings))

    @classmethod
    def build(cls, strings: Sequence[str], words: Iterable[Sequence[str]]) -> Self:
        ids: dict[str, int] = {}

        @cache
        def encode(word: str) -> list[int]:
            return [ids.setdefault(trigram, len(ids)) for trigram in _trigrams(word)]

        held = [tuple(set(chain.from_iterable(map(encode, each)))) for each in words]
        by_length = np.argsort([len(string) for string in strings], kind="stable").astype(np.int32)
        places = np.repeat(np.argsort(by_length), [len(trigrams) for trigrams in held])
        # One sort of (trigram, place), packed into an integer, lays out every list.
        packed = np.sort(np.fromiter(chain.from_iterable(held), np.int64, len(places)) << 32 | places)
        starts = np.searchsorted(packed, np.arange(len(ids) + 1) << 32)
        parts = (list(strings), list(ids), by_length, starts, (packed & 0xFFFFFFFF).astype(np.int32))
        return cls(dict(zip(_TABLES, parts, strict=True)))

    def best(self, query: str, words: Sequence[str]) -> tuple[int, float] | None:
        """The best entry and its M, from 0 to 1. A tie goes to the nearest string, then the earliest entry."""
        trigrams = set(chain.from_iterable(map(_trigrams, words)))
        short_enough = np.int32(bisect_right(self._lengths, LONGEST_MATCH * len(query)))
        lists = []
        for number in map(self._ids.__getitem__, trigrams & self._ids.keys()):
            places = self._postings[self._starts[number] : self._starts[number + 1]]
            lists.append(places[: places.searchsorted(short_enough)])
        if not any(map(len, lists)):
            return None
        shared = np.bincount(np.concatenate(lists))
        most = shared.max()
        tied = np.sort(self._by_length[np.flatnonzero(shared == most)]).tolist()
        distances = cdist([query], [self._strings[entry] for entry in tied], scorer=Levenshtein.distance)
        return tied[distances.argmin()], int(most) / len(trigrams)

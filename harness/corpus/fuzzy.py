"""The stored texts nearest to a query by word-level edit distance, as an exhaustive search finds them.

Two texts that share `n` tokens, in any order, are at most `n / longer length` alike. An inverted index counts
the shared tokens of every stored text at once, and only those that could equal the best are measured.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from harness.corpus.coded_texts import CodedTexts, TokenCoder
from harness.text import split_words

_FIRST_ROUND = 32
"""How many texts are measured before the bound is applied again. Each next round takes four times as many."""
_DENSE_SHARE = 1 / 100
"""A token in more than this share of the texts is counted faster as a whole row than text by text."""


@dataclass(frozen=True, slots=True)
class Match:
    """A stored text, by its place among the sources; the last place, if it was given more than once."""

    index: int
    similarity: float
    """1 - edit distance / longer length, over case-folded tokens."""
    percent: int
    """The similarity rounded down. Only the identical string has 100."""


def _folded_words(text: str) -> list[str]:
    """The tokens that matching compares."""
    if text.isascii() and text.isalpha():
        return [text.lower()]
    return [word.casefold() for word in split_words(text)]


def _pieces(text: str) -> list[str]:
    """The text cut where no token crosses: only placeholders, such as `{ name }`, hold or look past a space."""
    return [text] if "{" in text or "$" in text or "[" in text else text.split(" ")


class _Postings:
    """Which texts hold each token, and how often."""

    def __init__(self, texts: CodedTexts) -> None:
        self._size = len(texts.lengths)
        keys, self._repeats = np.unique(
            texts.tokens.astype(np.int64) * self._size + texts.owners(), return_counts=True
        )
        tokens, self._holders = np.divmod(keys, max(self._size, 1))
        self._starts: list[int] = [0, *np.cumsum(np.bincount(tokens)).tolist()]
        self._rows: dict[tuple[int, int], NDArray[np.unsignedinteger]] = {}

    def shared_with(self, query: Sequence[int]) -> NDArray[np.unsignedinteger]:
        """For each text, how many tokens it has in common with the query, as multisets."""
        shared = np.zeros(self._size, np.min_scalar_type(len(query)))
        for token, wanted in Counter(query).items():
            if token + 1 >= len(self._starts):
                continue
            span = slice(self._starts[token], self._starts[token + 1])
            if span.stop - span.start <= _DENSE_SHARE * self._size:
                self._add(shared, span, wanted)
                continue
            if (token, wanted) not in self._rows:
                row = np.zeros(self._size, np.min_scalar_type(wanted))
                self._add(row, span, wanted)
                self._rows[token, wanted] = row
            shared += self._rows[token, wanted]
        return shared

    def _add(self, shared: NDArray[np.unsignedinteger], span: slice, wanted: int) -> None:
        shared[self._holders[span]] += np.minimum(self._repeats[span], wanted).astype(shared.dtype)


class FuzzyIndex:
    """Finds the sources most like a query. A source with similarity 0 is no match.

    Among equally similar sources, the nearest by character edit distance comes first, so the identical string
    always does; then the latest.
    """

    def __init__(self, sources: Sequence[str]) -> None:
        self._places = {source: place for place, source in enumerate(sources)}
        self._sources = list(self._places)
        self._coder = TokenCoder(_folded_words)
        self._texts = self._coder.encode(map(_pieces, self._sources))
        self._postings = _Postings(self._texts)
        self._known = len(self._coder.numbers)

    def best(self, queries: Iterable[str]) -> list[Match | None]:
        return [matches[0] if matches else None for matches in self.nearest(queries, 1)]

    def nearest(self, queries: Iterable[str], count: int) -> list[list[Match]]:
        """For each query up to `count` different sources, best first."""
        return [self._search(query, count) if count > 0 else [] for query in queries]

    def unknown_words(self, query: str) -> tuple[str, ...]:
        """The query's words that no source has in any letter case, in order, but for numbers and marks."""
        numbers = self._coder.numbers
        return tuple(
            word
            for word in split_words(query)
            if numbers.get(word.casefold(), self._known) >= self._known
            and word[0].isalpha()
            and "://" not in word
        )

    def _search(self, query: str, count: int) -> list[Match]:
        if count == 1 and query in self._places:
            return [Match(self._places[query], 1.0, 100)]
        coded = self._coder.encode([_pieces(query)])
        texts, kept, longer = self._contenders(coded, count)
        sources = [self._sources[text] for text in texts.tolist()]
        places = np.array([self._places[source] for source in sources], np.int64)
        spelling = cdist([query], sources, scorer=Levenshtein.distance, dtype=np.int64)[0]
        similarity = kept / longer
        percent = np.minimum(100 * kept // longer, np.where(spelling == 0, 100, 99))
        ranking = np.lexsort((-places, spelling, -similarity))[:count]
        return [Match(int(places[rank]), float(similarity[rank]), int(percent[rank])) for rank in ranking]

    def _contenders(self, query: CodedTexts, count: int) -> NDArray[np.int64]:
        """The best `count` texts and their ties, as rows of text, similarity's numerator, denominator."""
        size, lengths = len(query.tokens), self._texts.lengths
        if size == 0:
            blank = np.flatnonzero(lengths == 0)
            return np.stack([blank, np.ones_like(blank), np.ones_like(blank)])
        (tokens,) = query.rows(np.zeros(1, np.int64))
        shared = self._postings.shared_with(tokens)
        found, floor = np.empty((3, 0), np.int64), 0.0
        for level in range(int(shared.max(initial=0)), 0, -1):
            if level / size < floor:
                break
            waiting, step = np.flatnonzero(shared == level), _FIRST_ROUND
            while len(waiting := waiting[level / np.maximum(lengths[waiting], size) >= floor]):
                texts, waiting, step = waiting[:step], waiting[step:], 4 * step
                longer = np.maximum(lengths[texts], size)
                edits = cdist([tokens], self._texts.rows(texts), scorer=Levenshtein.distance, dtype=np.int64)
                found = np.hstack([found, [texts, longer - edits[0], longer]])
                similarity = found[1] / found[2]
                if len(similarity) >= count:
                    floor = float(np.partition(similarity, -count)[-count])
                found = found[:, (similarity >= floor) & (similarity > 0)]
        return found

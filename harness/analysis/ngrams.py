"""Which n-grams of the references one system gets right and another misses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from harness.analysis.resampling import Indices
from harness.text import nfc, split_words

LONGEST = 3
_LEAST_LEAD = 2
_PER_ORDER = 4


@dataclass(frozen=True)
class Lead:
    ngram: str
    right: int
    """How often the one system has it where a reference does."""
    other_right: int


@dataclass(frozen=True)
class _Texts:
    """Texts as one array of word numbers."""

    words: Indices
    """Twice the word's place in the vocabulary, plus 1 if a space precedes it."""
    segments: Indices
    """For each word, the segment that it is in."""


@dataclass(frozen=True)
class _Ngrams:
    """Every n-gram of one length in some texts."""

    words: Indices
    """Shape (length, n-grams)."""
    codes: Indices
    """Each as one number, in the base of the vocabulary's size."""
    segments: Indices


class NgramMatches:
    """For each system and n-gram, its matches with the references, clipped within each segment as in BLEU."""

    def __init__(self, references: Sequence[Sequence[str]], outputs: Mapping[str, Sequence[str]]) -> None:
        self._vocabulary: dict[str, int] = {}
        # Splitting what lies between spaces, each distinct piece once, is several times quicker than by line.
        self._encode_piece = cache(self._number_words)
        most = max(map(len, references))
        ideals = [
            self._encode([texts[min(place, len(texts) - 1)] for texts in references]) for place in range(most)
        ]
        encoded = {system: self._encode(texts) for system, texts in outputs.items()}
        self._words = list(self._vocabulary)
        # An n-gram that starts with a punctuation mark tells a reader little.
        self._can_start = np.array([len(word) > 1 or word.isalnum() for word in self._words], bool)
        self._orders = [self._match(ideals, encoded, order) for order in range(1, LONGEST + 1)]

    def leads(self, system: str, other: str) -> list[Lead]:
        """The n-grams in which `system` is most clearly ahead of `other`, a few of each length."""
        found = []
        for ngrams, matches in self._orders:
            ahead = np.flatnonzero(matches[system] - matches[other] >= _LEAST_LEAD)
            right, other_right = matches[system][ahead], matches[other][ahead]
            # In standard deviations, or the commonest words would win: 9 to 0 says more than 409 to 390.
            strengths = (right - other_right) / np.sqrt(right + other_right)
            for place in np.argsort(-strengths, kind="stable")[:_PER_ORDER]:
                words = ngrams[ahead[place]].tolist()
                text = "".join(" " * (word % 2) + self._words[word // 2] for word in words).lstrip()
                found.append((strengths[place], Lead(text, int(right[place]), int(other_right[place]))))
        return [lead for _, lead in sorted(found, key=lambda pair: -pair[0])]

    def _number_words(self, piece: str) -> list[int]:
        places = [
            self._vocabulary.setdefault(word, len(self._vocabulary)) for word in split_words(nfc(piece))
        ]
        return [2 * place + (position == 0) for position, place in enumerate(places)]

    def _encode(self, texts: Sequence[str]) -> _Texts:
        lines = [list(chain.from_iterable(map(self._encode_piece, text.split()))) for text in texts]
        segments = np.repeat(np.arange(len(lines)), list(map(len, lines)))
        return _Texts(np.fromiter(chain.from_iterable(lines), np.intp), segments)

    def _ngrams(self, texts: _Texts, order: int) -> _Ngrams:
        count = max(0, len(texts.words) - order + 1)
        within = texts.segments[:count] == texts.segments[order - 1 :]
        starts = np.flatnonzero(within & self._can_start[texts.words[:count] // 2])
        words = texts.words[starts + np.arange(order)[:, None]]
        codes = np.ravel_multi_index(tuple(words // 2), (max(1, len(self._words)),) * order)
        return _Ngrams(words, np.asarray(codes), texts.segments[starts])

    def _match(
        self, references: Sequence[_Texts], outputs: Mapping[str, _Texts], order: int
    ) -> tuple[Indices, dict[str, Indices]]:
        """The references' distinct n-grams, of shape (n-grams, order), and each system's matches of each."""
        ideals = [self._ngrams(texts, order) for texts in references]
        codes, firsts = np.unique(np.concatenate([ideal.codes for ideal in ideals]), return_index=True)

        def slots_of(ngrams: _Ngrams) -> Indices:
            """A slot is one of the references' n-grams in one segment."""
            places, known = _look_up(codes, ngrams.codes)
            return np.asarray(ngrams.segments[known] * len(codes) + places[known])

        slots = _distinct(np.concatenate([slots_of(ideal) for ideal in ideals]))

        def counts(ngrams: _Ngrams) -> Indices:
            places, known = _look_up(slots, slots_of(ngrams))
            return np.bincount(places[known], minlength=len(slots))

        allowed = np.max([counts(ideal) for ideal in ideals], axis=0)
        matches = {}
        for system, texts in outputs.items():
            clipped = np.minimum(counts(self._ngrams(texts, order)), allowed)
            matches[system] = np.bincount(slots % max(1, len(codes)), clipped, len(codes)).astype(np.intp)
        return np.hstack([ideal.words for ideal in ideals]).T[firsts], matches


def _distinct(values: Indices) -> Indices:
    ordered = np.sort(values)
    return np.asarray(ordered[np.diff(ordered, prepend=-1) != 0])


def _look_up(ordered: Indices, values: Indices) -> tuple[Indices, np.ndarray]:
    """The place of each value in `ordered`, and whether it is really there."""
    places = np.searchsorted(ordered, values)
    return places, np.append(ordered, -1)[places] == values

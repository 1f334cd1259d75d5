"""Training the two alignment models to agree, with stems and cognates to help where words are rare."""

from dataclasses import dataclass
from functools import reduce
from unicodedata import combining, normalize

import numpy as np
from numpy.typing import NDArray

from harness.api import UNSPACED, pattern
from harness_plugins.language import alignment_hmm as hmm
from harness_plugins.language.arrays import Doubles, Floats, Ints, Longs, in_threads, owners, starts_of
from harness_plugins.language.bitext import Side

_LOOSE_ROUNDS = 3
"""Rounds in which position does not count, as in IBM model 1. An early bias to it locks in wrong links."""
_ROUNDS = 7
_JUMP_SMOOTHING = 0.01
"""The share of all jumps that is added to the count of each."""
_FAR_POSITIONS = 16
"""Over about how many positions the long jumps spread."""
_STEM_LETTERS = 4
_STEM_WEIGHT = 2.0
"""How many sightings of a word its stem's translations are worth."""
_COGNATE_COUNT = 1.0
_UNSEEN_COUNT = 1.0
"""Kept back from each stem, so that a rare one does not collect all the words around it."""
_SPREAD = 0.5
"""How much a link to a character vouches for those beside it."""
_FLOOR = 1e-9
_LEAST_BELIEF = 0.4
_MOST_THREADS = 4
"""Each holds its own counts, so more would cost memory for little gain."""


@dataclass(frozen=True)
class _Text:
    """One side, with the pairs that are not to be aligned left empty."""

    tokens: Ints
    starts: Ints
    stems: Ints
    unspaced: float
    """The share of its tokens that are characters of a script without spaces."""


@dataclass(frozen=True)
class _Parameters:
    probabilities: Floats
    unaligned: Doubles
    jumps: Doubles


def align(source: Side, target: Side, threads: int) -> tuple[Ints, Ints, Ints]:
    """Where each pair's links start, and their source and target positions."""
    lengths = np.diff(source.starts), np.diff(target.starts)
    usable = (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= hmm.LONGEST)
    stems: dict[str, int] = {}
    grid = _Grid(_usable_text(source, usable, stems), _usable_text(target, usable, stems))
    estimator = _Estimator(grid)
    pairs = np.flatnonzero(usable).astype(np.int32)
    shares = np.array_split(pairs, min(threads, _MOST_THREADS))
    parameters = estimator.initial()
    for done in range(1, _ROUNDS + 1):
        counts = grid.expect(parameters, shares)
        if done < _ROUNDS:
            parameters = estimator.maximise(*counts, loose=done < _LOOSE_ROUNDS)
    return grid.links()


def _usable_text(side: Side, usable: NDArray[np.bool_], stems: dict[str, int]) -> _Text:
    lengths = np.diff(side.starts)
    ids = np.array([stems.setdefault(_stem(word), len(stems)) for word in side.words], np.int32)
    characters = side.counts[[pattern(UNSPACED).match(word) is not None for word in side.words]].sum()
    unspaced = characters / max(len(side.tokens), 1)
    return _Text(side.tokens[np.repeat(usable, lengths)], starts_of(lengths * usable), ids, unspaced)


def _stem(word: str) -> str:
    """The first letters, without case or accents: it needs no dictionary, and cognates share it."""
    if not word[:_STEM_LETTERS].isalpha():
        return word
    letters = normalize("NFD", word.casefold())
    return normalize("NFC", "".join(letter for letter in letters if not combining(letter)))[:_STEM_LETTERS]


class _Grid:
    """Every cell of every pair: its couple of words, and the latest belief that it is a link."""

    def __init__(self, source: _Text, target: _Text) -> None:
        self.source, self.target = source, target
        self.vocabulary = max(len(source.stems), len(target.stems))
        areas = np.diff(source.starts).astype(np.int64) * np.diff(target.starts)
        self._starts = np.concatenate([[0], np.cumsum(areas)])
        self._cells = np.empty(self._starts[-1], np.int32)
        self._beliefs = np.zeros(len(self._cells), np.uint8)
        couples = np.empty((len(self._cells), 2), np.int32)
        count = hmm.index_couples(
            np.argsort(source.tokens, kind="stable").astype(np.int32),
            source.tokens,
            owners(source.starts),
            source.starts,
            target.tokens,
            target.starts,
            self._starts,
            np.full(self.vocabulary, -1, np.int32),
            self._cells,
            couples,
        )
        self.couples = couples[:count].T.copy()

    def expect(self, parameters: _Parameters, shares: list[Ints]) -> list[Doubles]:
        """Expected counts of couples, of unaligned words and of jumps."""

        def count(pairs: Ints) -> list[Longs]:
            shapes = (self.couples.shape[1], parameters.unaligned.shape, parameters.jumps.shape)
            couples, unaligned, jumps = (np.zeros(shape, np.int64) for shape in shapes)
            hmm.expect(
                pairs,
                self.source.tokens,
                self.source.starts,
                self.target.tokens,
                self.target.starts,
                self._cells,
                self._starts,
                parameters.probabilities,
                parameters.unaligned,
                parameters.jumps,
                np.array([self.target.unspaced, self.source.unspaced]) * _SPREAD,
                couples,
                unaligned,
                jumps,
                self._beliefs,
                (hmm.lattice(), hmm.lattice()),
            )
            return [couples, unaligned, jumps]

        return [
            reduce(np.add, parts) / hmm.ONE
            for parts in zip(*in_threads(count, shares, len(shares)), strict=True)
        ]

    def links(self) -> tuple[Ints, Ints, Ints]:
        cells = np.flatnonzero(self._beliefs > _LEAST_BELIEF * 255)
        starts = np.searchsorted(cells, self._starts).astype(np.int32)
        pairs = owners(starts)
        sources, targets = np.divmod(cells - self._starts[pairs], np.diff(self.target.starts)[pairs])
        return starts, sources.astype(np.int32), targets.astype(np.int32)


class _Estimator:
    """Probabilities from counts. A word's translations are smoothed by those of its stem."""

    def __init__(self, grid: _Grid) -> None:
        self._grid = grid
        texts = (grid.source, grid.target)
        stems = max(text.stems.max() for text in texts) + 1
        keys = (
            grid.source.stems[grid.couples[0]].astype(np.int64) * stems + grid.target.stems[grid.couples[1]]
        )
        distinct, self._stem_couple = np.unique(keys, return_inverse=True)
        self._stem_couples = np.stack(np.divmod(distinct, stems))
        self._cognates = _COGNATE_COUNT * (self._stem_couples[0] == self._stem_couples[1])
        self._shares = [_share_of_stem(text)[words] for text, words in zip(texts, grid.couples, strict=True)]

    def initial(self) -> _Parameters:
        size = self._grid.vocabulary
        probabilities = np.full((self._grid.couples.shape[1], 2), 1 / size, np.float32)
        return _Parameters(probabilities, np.full((2, size), 1 / size), np.ones((2, hmm.JUMPS)))

    def maximise(self, couples: Doubles, unaligned: Doubles, jumps: Doubles, *, loose: bool) -> _Parameters:
        by_stem = np.bincount(self._stem_couple, couples) + self._cognates
        probabilities = np.empty((len(couples), 2), np.float32)
        for given in (0, 1):
            stems, words = self._stem_couples[given], self._grid.couples[given]
            of_stem = by_stem / (np.bincount(stems, by_stem) + _UNSEEN_COUNT)[stems]
            prior = _STEM_WEIGHT * of_stem[self._stem_couple] * self._shares[1 - given]
            totals = np.bincount(words, couples) + _STEM_WEIGHT
            probabilities[:, given] = (couples + prior) / totals[words] + _FLOOR
        unaligned = unaligned / (unaligned.sum(axis=1, keepdims=True) + 1) + _FLOOR
        jumps[:, -1] /= _FAR_POSITIONS
        jumps += 1 + _JUMP_SMOOTHING * jumps.sum(axis=1, keepdims=True)
        return _Parameters(probabilities, unaligned, np.ones_like(jumps) if loose else jumps)


def _share_of_stem(text: _Text) -> Floats:
    """For each word, its share of the tokens that have its stem."""
    counts = np.bincount(text.tokens, minlength=len(text.stems))
    shares: Floats = (counts / np.maximum(np.bincount(text.stems, counts), 1)[text.stems]).astype(np.float32)
    return shares

"""Training the two alignment models to agree, with stems and cognates to help where words are rare."""

from dataclasses import dataclass
from functools import reduce
from unicodedata import combining, normalize

import numpy as np

from harness.api import UNSPACED, pattern
from harness_plugins.language import alignment_hmm as hmm
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Floats,
    Ints,
    in_threads,
    owners,
    running_total,
    starts_of,
)
from harness_plugins.language.bitext import Side

_LOOSE_ROUNDS = 3
"""Rounds in which position does not count, as in IBM model 1. An early bias to it locks in wrong links."""
_ROUNDS = 7
_JUMP_SMOOTHING = 0.01
"""The share of all jumps that is added to the count of each."""
_FAR_POSITIONS = 16
"""Over about how many positions the long jumps spread."""
_STEM_LETTERS = 4
_STEM_WEIGHT = 8.0
"""How many sightings of a word its stem's translations are worth."""
_STEM_DISCOUNT = 0.5
"""Roughly what the count of a couple of stems loses, so that chance meetings fade instead of spreading."""
_COGNATE_COUNT = 1.0
_UNSEEN_COUNT = 1.0
"""Kept back from each stem, so that a rare one does not collect all the words around it."""
_SPREAD = 0.5
"""How much a link to a target token in a script without spaces vouches for those beside it."""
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


def align(source: Side, target: Side, threads: int) -> tuple[Ints, Ints, Ints]:
    """Where each pair's links start, and their source and target positions."""
    lengths = np.diff(source.starts), np.diff(target.starts)
    usable = (np.minimum(*lengths) > 0) & (np.maximum(*lengths) <= hmm.LONGEST)
    stems: dict[str, int] = {}
    texts = _usable_text(source, usable, stems), _usable_text(target, usable, stems)
    grid, couples = _lay_out(*texts)
    estimator = _Estimator(texts, couples)
    shares = np.array_split(np.flatnonzero(usable).astype(np.int32), min(threads, _MOST_THREADS))
    spread = _SPREAD * _unspaced_share(target)
    parameters = estimator.initial()
    for done in range(1, _ROUNDS):
        parameters = estimator.maximise(
            *_expect(grid, shares, parameters, spread), loose=done < _LOOSE_ROUNDS
        )
    _expect(grid, shares, parameters, spread)
    return _links(grid)


def _usable_text(side: Side, usable: Flags, stems: dict[str, int]) -> _Text:
    lengths = np.diff(side.starts)
    ids = np.array([stems.setdefault(_stem(word), len(stems)) for word in side.words], np.int32)
    return _Text(side.tokens[np.repeat(usable, lengths)], starts_of(lengths * usable), ids)


def _unspaced_share(side: Side) -> float:
    unspaced = side.counts[[pattern(UNSPACED).match(word) is not None for word in side.words]].sum()
    return float(unspaced / max(len(side.tokens), 1))


def _stem(word: str) -> str:
    """The first letters, without case or accents: it needs no dictionary, and cognates share it."""
    if not word[:_STEM_LETTERS].isalpha():
        return word
    letters = normalize("NFD", word.casefold())
    return normalize("NFC", "".join(letter for letter in letters if not combining(letter)))[:_STEM_LETTERS]


def _lay_out(source: _Text, target: _Text) -> tuple[hmm.Grid, Ints]:
    """The grid, and the words of each couple, with the shape (2, couples)."""
    starts = running_total(np.diff(source.starts).astype(np.int64) * np.diff(target.starts))
    cells, beliefs = np.empty(starts[-1], np.int32), np.zeros(starts[-1], np.uint8)
    grid = hmm.Grid(source.tokens, source.starts, target.tokens, target.starts, starts, cells, beliefs)
    by_word = np.argsort(source.tokens, kind="stable").astype(np.int32)
    latest, couples = np.full(len(target.stems), -1, np.int32), np.empty((len(cells), 2), np.int32)
    count = hmm.index_couples(grid, by_word, owners(source.starts), latest, couples)
    return grid, couples[:count].T.copy()


def _expect(grid: hmm.Grid, shares: list[Ints], parameters: hmm.Parameters, spread: float) -> list[Doubles]:
    """The E step, with a thread for each share of the pairs: counts of couples, unaligned words and jumps."""

    def count(pairs: Ints) -> hmm.Counts:
        shapes = len(parameters.translations), parameters.unaligned.shape, parameters.jumps.shape
        counts = hmm.Counts(*(np.zeros(shape, np.int64) for shape in shapes))
        hmm.expect(grid, pairs, parameters, spread, counts, (hmm.trellis(), hmm.trellis()))
        return counts

    return [
        reduce(np.add, parts) / hmm.ONE for parts in zip(*in_threads(count, shares, len(shares)), strict=True)
    ]


def _links(grid: hmm.Grid) -> tuple[Ints, Ints, Ints]:
    cells = np.flatnonzero(grid.beliefs > _LEAST_BELIEF * hmm.CERTAIN)
    starts = np.searchsorted(cells, grid.cell_starts).astype(np.int32)
    pairs = owners(starts)
    sources, targets = np.divmod(cells - grid.cell_starts[pairs], np.diff(grid.target_starts)[pairs])
    return starts, sources.astype(np.int32), targets.astype(np.int32)


class _Estimator:
    """The M step. A word's translations are smoothed by those of its stem."""

    def __init__(self, texts: tuple[_Text, _Text], couples: Ints) -> None:
        self._couples, self._vocabulary = couples, max(len(text.stems) for text in texts)
        stems = max(text.stems.max() for text in texts) + 1
        keys = texts[0].stems[couples[0]].astype(np.int64) * stems + texts[1].stems[couples[1]]
        distinct, self._stem_couple = np.unique(keys, return_inverse=True)
        self._stem_couples = np.stack(np.divmod(distinct, stems))
        self._cognates = _COGNATE_COUNT * (self._stem_couples[0] == self._stem_couples[1])
        self._shares = [_share_of_stem(text)[words] for text, words in zip(texts, couples, strict=True)]

    def initial(self) -> hmm.Parameters:
        size = self._vocabulary
        translations = np.full((self._couples.shape[1], 2), 1 / size, np.float32)
        return hmm.Parameters(translations, np.full((2, size), 1 / size), np.ones((2, hmm.JUMPS)))

    def maximise(
        self, couples: Doubles, unaligned: Doubles, jumps: Doubles, *, loose: bool
    ) -> hmm.Parameters:
        by_stem = np.bincount(self._stem_couple, couples)
        by_stem = by_stem**2 / (by_stem + _STEM_DISCOUNT) + self._cognates
        translations = np.empty((len(couples), 2), np.float32)
        for given in (0, 1):
            stems, words = self._stem_couples[given], self._couples[given]
            of_stem = by_stem / (np.bincount(stems, by_stem) + _UNSEEN_COUNT)[stems]
            prior = _STEM_WEIGHT * of_stem[self._stem_couple] * self._shares[1 - given]
            totals = np.bincount(words, couples) + _STEM_WEIGHT
            translations[:, given] = (couples + prior) / totals[words] + _FLOOR
        unaligned = unaligned / (unaligned.sum(axis=1, keepdims=True) + 1) + _FLOOR
        jumps[:, -1] /= _FAR_POSITIONS
        jumps += 1 + _JUMP_SMOOTHING * jumps.sum(axis=1, keepdims=True)
        return hmm.Parameters(translations, unaligned, np.ones_like(jumps) if loose else jumps)


def _share_of_stem(text: _Text) -> Floats:
    """For each word, its share of the tokens that have its stem."""
    counts = np.bincount(text.tokens, minlength=len(text.stems))
    shares: Floats = (counts / np.maximum(np.bincount(text.stems, counts), 1)[text.stems]).astype(np.float32)
    return shares

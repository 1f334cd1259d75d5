"""Word alignment by a hidden Markov model in each direction (Vogel, Ney and Tillmann), trained by EM.

A *cell* is one source position and one target position of a sentence pair. A *word pair* is a source word and a
target word that share a cell. `expect` is the E step, by the forward-backward algorithm on a `Trellis`;
`_Estimator` is the M step; and `align` runs them in turn.

Counts are integers, so their sums do not depend on how threads share the work.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from harness.api import UNSPACED, lean_kernel, pattern
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Floats,
    Ints,
    Longs,
    in_threads,
    owners,
    pack,
    running_total,
    starts_of,
    unpack,
)
from harness_plugins.language.bitext import BitextSide
from harness_plugins.language.tokens import without_accents

LONGEST = 200
"""Pairs with more tokens than this on a side are not aligned."""
REACH = 4
"""Jumps of up to this many positions have weights of their own; all longer ones share the last."""
JUMPS = 2 * REACH + 2
ONE = 2.0**24
"""A count of one."""
CERTAIN = 255
_NULL_PRIOR = 0.1
"""The prior probability that a word translates nothing."""
_WORD_REACH = 2
"""How far apart two characters of one word are taken to be, in a script without spaces."""
_WIDTH = LONGEST + 2 * REACH + 2
_LINES = 6
_NEAR, _EXITS, _HERE, _ONWARD, _LANDING, _USED = range(_LINES)
"""The lines of a trellis. By jump: its weight beyond that of a far one (NEAR) and its expected use (USED).
By state: what normalises the jumps from it (EXITS), its forward (HERE) and backward (ONWARD) probability,
and the latter times its emission (LANDING)."""


class Grid(NamedTuple):
    """Every cell of every pair. A pair's cells start at `cell_starts[pair]`, with a row per source position."""

    sources: Ints
    source_starts: Ints
    targets: Ints
    target_starts: Ints
    cell_starts: Longs
    cells: Ints
    """The word pair in each."""
    posteriors: NDArray[np.uint8]
    """For each, the latest mean of its two posteriors, out of CERTAIN."""


class Parameters(NamedTuple):
    """Direction 0 is target given source, and 1 the reverse."""

    translations: Floats
    """By word pair and direction."""
    unaligned: Doubles
    """By direction and word."""
    jumps: Doubles
    """By direction and distance."""


class Counts(NamedTuple):
    """Shaped like the parameters, but the directions share their count of a word pair."""

    word_pairs: Longs
    unaligned: Longs
    jumps: Longs


@lean_kernel
def index_word_pairs(grid: Grid, by_word: Ints, source_pairs: Ints, latest: Ints, word_pairs: Ints) -> int:
    """Number the word pairs, given the source positions sorted by word. Fills `word_pairs` and the grid's cells.

    `latest` has -1 for each target word, and comes to hold the last word pair that it was in.
    """
    sources, source_starts, targets, target_starts, cell_starts, cells, _ = grid
    count = 0
    for position in by_word:
        word, pair = sources[position], source_pairs[position]
        first, width = target_starts[pair], target_starts[pair + 1] - target_starts[pair]
        row = cell_starts[pair] + (position - source_starts[pair]) * width
        for column in range(width):
            target = targets[first + column]
            if latest[target] < 0 or word_pairs[latest[target], 0] != word:
                latest[target] = count
                word_pairs[count, 0], word_pairs[count, 1] = word, target
                count += 1
            cells[row + column] = latest[target]
    return count


class Trellis(NamedTuple):
    """Room to align one pair in one direction. Each *step* explains a word, by a *state*: a word of the other side.

    In `leaving` and `lines`, state 0 is at column REACH + 1, with the start of the sentence just before it, the
    end just after the last state, and zeros beyond.
    """

    emissions: Doubles
    """Per step and state, the word's probability; at last, the posterior of that link."""
    empty: Doubles
    """The same, per step, for translating nothing. That leaves the position as it was."""
    arrived: Doubles
    """Per step and state, the forward probability of jumping there and emitting the word."""
    leaving: Doubles
    """Per step and state, the forward probability before the jump, times EXITS."""
    lines: Doubles


def trellis() -> Trellis:
    shapes = (LONGEST, LONGEST), (LONGEST,), (LONGEST, LONGEST), (LONGEST + 1, _WIDTH), (_LINES, _WIDTH)
    return Trellis(*(np.zeros(shape) for shape in shapes))


@lean_kernel
def _forward(trellis: Trellis, states: int, steps: int, jumps: Doubles) -> float:
    """Scales each step to a total of 1, and returns the probability of then jumping to the end.

    Every jump has the weight of a far one, plus `near` if it is short, so a step takes time linear in the states.
    """
    emissions, empty, arrived, leaving, lines = trellis
    near, exits, here, far = lines[_NEAR], lines[_EXITS], lines[_HERE], jumps[-1]
    for column in range(states + 2 * REACH + 2):
        here[column] = lines[_ONWARD, column] = lines[_LANDING, column] = 0.0
    for jump in range(JUMPS - 1):
        near[jump], lines[_USED, jump] = jumps[jump] - far, 0.0
    for origin in range(states + 1):
        total = far * (states + 1)
        for jump in range(max(0, REACH + 1 - origin), min(JUMPS - 1, REACH + states + 2 - origin)):
            total += near[jump]
        exits[REACH + origin] = (1 - _NULL_PRIOR) / total
    here[REACH] = 1.0
    for step in range(steps + 1):
        mass = 0.0
        for column in range(states + 2 * REACH + 2):
            leaving[step, column] = here[column] * exits[column]
            mass += leaving[step, column]
        if step == steps:
            break
        total = stay = _NULL_PRIOR * empty[step]
        for state in range(states):
            inflow = far * mass
            for jump in range(JUMPS - 1):
                inflow += near[jump] * leaving[step, state + 2 * REACH + 1 - jump]
            arrived[step, state] = inflow * emissions[step, state]
            total += arrived[step, state]
        scale = 1 / total
        empty[step] = stay = stay * scale
        here[REACH] *= stay
        for state in range(states):
            arrived[step, state] *= scale
            emissions[step, state] *= scale
            here[REACH + 1 + state] = here[REACH + 1 + state] * stay + arrived[step, state]
    ending: float = far * mass
    for jump in range(JUMPS - 1):
        ending += near[jump] * leaving[steps, states + 2 * REACH + 1 - jump]
    return ending


@lean_kernel
def _backward(trellis: Trellis, states: int, steps: int, jumps: Doubles, ending: float, taken: Longs) -> None:
    """Finishes the posteriors, and adds the expected jumps to `taken`."""
    emissions, empty, arrived, leaving, lines = trellis
    near, exits, used = lines[_NEAR], lines[_EXITS], lines[_USED]
    onward, landing = lines[_ONWARD], lines[_LANDING]
    mass = landing[REACH + 1 + states] = 1 / ending
    far, stay, all_jumps = jumps[-1], 0.0, 0.0
    for step in range(steps, -1, -1):
        if step < steps:
            landing[REACH + 1 + states] = mass = explained = 0.0
            for state in range(states):
                landing[REACH + 1 + state] = emissions[step, state] * onward[REACH + 1 + state]
                mass += landing[REACH + 1 + state]
                emissions[step, state] = arrived[step, state] * onward[REACH + 1 + state]
                explained += emissions[step, state]
            stay, empty[step] = empty[step], max(0.0, 1 - explained)
        for origin in range(states + 1):
            outflow, departure = far * mass, leaving[step, REACH + origin]
            for jump in range(JUMPS - 1):
                outflow += near[jump] * landing[origin + jump]
                used[jump] += departure * landing[origin + jump]
            all_jumps += departure * mass
            onward[REACH + origin] = outflow * exits[REACH + origin] + stay * onward[REACH + origin]
    for jump in range(JUMPS - 1):
        taken[jump] += int(used[jump] * jumps[jump] * ONE)
        all_jumps -= used[jump]
    taken[-1] += int(all_jumps * far * ONE)


@lean_kernel
def _beside(posteriors: Doubles, step: int, state: int, states: int) -> float:
    total = -posteriors[step, state]
    for other in range(max(0, state - _WORD_REACH), min(states, state + _WORD_REACH + 1)):
        total += posteriors[step, other]
    return float(total)


@lean_kernel
def expect(
    grid: Grid,
    pairs: Ints,
    parameters: Parameters,
    spread: float,
    counts: Counts,
    trellises: tuple[Trellis, Trellis],
) -> None:
    """Add these pairs' expected counts, and renew their posteriors.

    A word pair is counted by the product of the two directions' posteriors (Liang, Taskar and Klein).
    Where the target has no spaces, one word often gives several tokens, but the backward direction can pick
    only one. Its pick then also counts, times `spread`, as agreement for the tokens beside it.
    """
    sources, source_starts, targets, target_starts, cell_starts, cells, posteriors = grid
    probabilities, unaligned, jumps = parameters
    word_pair_counts, unaligned_counts, jump_counts = counts
    forward, backward = trellises[0].emissions, trellises[1].emissions
    empty_target, empty_source = trellises[0].empty, trellises[1].empty
    for pair in pairs:
        source = sources[source_starts[pair] : source_starts[pair + 1]]
        target = targets[target_starts[pair] : target_starts[pair + 1]]
        height, width, first = len(source), len(target), cell_starts[pair]
        for row in range(height):
            empty_source[row] = unaligned[1, source[row]]
            for column in range(width):
                word_pair = cells[first + row * width + column]
                forward[column, row] = probabilities[word_pair, 0]
                backward[row, column] = probabilities[word_pair, 1]
        for column in range(width):
            empty_target[column] = unaligned[0, target[column]]
        for direction, (states, steps) in enumerate(((height, width), (width, height))):
            ending = _forward(trellises[direction], states, steps, jumps[direction])
            _backward(trellises[direction], states, steps, jumps[direction], ending, jump_counts[direction])
        for row in range(height):
            unaligned_counts[1, source[row]] += int(empty_source[row] * ONE)
            for column in range(width):
                cell = first + row * width + column
                agreed = forward[column, row] * backward[row, column]
                if spread:
                    agreed += spread * forward[column, row] * _beside(backward, row, column, width)
                if agreed * ONE >= 1:
                    word_pair_counts[cells[cell]] += int(agreed * ONE)
                posteriors[cell] = int((forward[column, row] + backward[row, column]) * (CERTAIN / 2))
        for column in range(width):
            unaligned_counts[0, target[column]] += int(empty_target[column] * ONE)


# Training the two alignment models to agree, with stems and cognates to help where words are rare.

_MODEL_1_ROUNDS = 3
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
"""Roughly what the count of a word pair of stems loses, so that chance meetings fade instead of spreading."""
_COGNATE_COUNT = 1.0
_UNSEEN_COUNT = 1.0
"""Kept back from each stem, so that a rare one does not collect all the words around it."""
_SPREAD = 0.5
"""How much a link to a target token in a script without spaces vouches for those beside it."""
_FLOOR = 1e-9
_LEAST_POSTERIOR = 0.4
_MOST_THREADS = 4
"""Each holds its own counts, so more would cost memory for little gain."""


@dataclass(frozen=True)
class _AlignedText:
    """One side, with the pairs that are not to be aligned left empty."""

    tokens: Ints
    starts: Ints
    stems: Ints


def short_pairs(source: BitextSide, target: BitextSide) -> Flags:
    return np.maximum(source.lengths, target.lengths) <= LONGEST


def align(source: BitextSide, target: BitextSide, threads: int) -> tuple[Ints, Ints]:
    """The places of the tokens that each link joins, in order."""
    usable = (np.minimum(source.lengths, target.lengths) > 0) & short_pairs(source, target)
    stems: dict[str, int] = {}
    texts = _usable_text(source, usable, stems), _usable_text(target, usable, stems)
    grid, word_pairs = _lay_out(*texts)
    estimator = _Estimator(texts, word_pairs)
    shares = np.array_split(np.flatnonzero(usable).astype(np.int32), min(threads, _MOST_THREADS))
    spread = _SPREAD * _unspaced_share(target)
    parameters = estimator.initial()
    for done in range(1, _ROUNDS):
        parameters = estimator.maximise(
            *_expect(grid, shares, parameters, spread), is_model_1=done < _MODEL_1_ROUNDS
        )
    _expect(grid, shares, parameters, spread)
    cells = np.flatnonzero(grid.posteriors > _LEAST_POSTERIOR * CERTAIN)
    pairs = owners(np.searchsorted(cells, grid.cell_starts).astype(np.int32))
    rows, columns = np.divmod(cells - grid.cell_starts[pairs], target.lengths[pairs])
    return (source.starts[pairs] + rows).astype(np.int32), (target.starts[pairs] + columns).astype(np.int32)


def align_one(emissions: Doubles, unlinked: Sequence[Doubles], jumps: Doubles) -> Flags:
    """The links of one pair. `emissions` serves both directions, and `unlinked` has each side's words."""
    height, width = emissions.shape
    sides = [array for size in (height, width) for array in (np.arange(size), [0, size])]
    cells, posteriors = np.arange(emissions.size, dtype=np.int32), np.zeros(emissions.size, np.uint8)
    sources, source_starts, targets, target_starts = (np.array(side, np.int32) for side in sides)
    grid = Grid(sources, source_starts, targets, target_starts, np.array([0, len(cells)]), cells, posteriors)
    unaligned = np.zeros((2, max(height, width)))
    unaligned[1, :height], unaligned[0, :width] = unlinked
    translations = np.repeat(emissions.reshape(-1, 1), 2, axis=1).astype(np.float32)
    _expect(grid, [np.zeros(1, np.int32)], Parameters(translations, unaligned, jumps), 0.0)
    return posteriors.reshape(height, width) > _LEAST_POSTERIOR * CERTAIN


def _usable_text(side: BitextSide, usable: Flags, stems: dict[str, int]) -> _AlignedText:
    ids = np.array([stems.setdefault(_stem(word), len(stems)) for word in side.words], np.int32)
    return _AlignedText(side.tokens[usable[side.sentences]], starts_of(side.lengths * usable), ids)


def _unspaced_share(side: BitextSide) -> float:
    unspaced = side.counts[[pattern(UNSPACED).match(word) is not None for word in side.words]].sum()
    return float(unspaced / max(len(side.tokens), 1))


def _stem(word: str) -> str:
    """The first letters, without case or accents: it needs no dictionary, and cognates share it."""
    if not word[:_STEM_LETTERS].isalpha():
        return word
    return normalize("NFC", without_accents(word.casefold()))[:_STEM_LETTERS]


def _lay_out(source: _AlignedText, target: _AlignedText) -> tuple[Grid, Ints]:
    """The grid, and the words of each word pair, with the shape (2, word pairs)."""
    starts = running_total(np.diff(source.starts).astype(np.int64) * np.diff(target.starts))
    cells, posteriors = np.empty(starts[-1], np.int32), np.zeros(starts[-1], np.uint8)
    grid = Grid(source.tokens, source.starts, target.tokens, target.starts, starts, cells, posteriors)
    by_word = np.argsort(source.tokens, kind="stable").astype(np.int32)
    latest, word_pairs = np.full(len(target.stems), -1, np.int32), np.empty((len(cells), 2), np.int32)
    count = index_word_pairs(grid, by_word, owners(source.starts), latest, word_pairs)
    return grid, word_pairs[:count].T.copy()


def _expect(grid: Grid, shares: list[Ints], parameters: Parameters, spread: float) -> list[Doubles]:
    """The E step, with a thread for each share of the pairs: counts of word pairs, unaligned words and jumps."""

    def count(pairs: Ints) -> Counts:
        shapes = len(parameters.translations), parameters.unaligned.shape, parameters.jumps.shape
        counts = Counts(*(np.zeros(shape, np.int64) for shape in shapes))
        expect(grid, pairs, parameters, spread, counts, (trellis(), trellis()))
        return counts

    counted = in_threads((partial(count, pairs) for pairs in shares), len(shares))
    return [reduce(np.add, parts) / ONE for parts in zip(*counted, strict=True)]


class _Estimator:
    """The M step. A word's translations are smoothed by those of its stem."""

    def __init__(self, texts: tuple[_AlignedText, _AlignedText], word_pairs: Ints) -> None:
        self._word_pairs, self._vocabulary = word_pairs, max(len(text.stems) for text in texts)
        stems = pack(texts[0].stems[word_pairs[0]], texts[1].stems[word_pairs[1]])
        distinct, self._stem_pair = np.unique(stems, return_inverse=True)
        self._stem_pairs = unpack(distinct)
        self._cognates = _COGNATE_COUNT * (self._stem_pairs[0] == self._stem_pairs[1])
        self._shares = [_share_of_stem(text)[words] for text, words in zip(texts, word_pairs, strict=True)]

    def initial(self) -> Parameters:
        size = self._vocabulary
        translations = np.full((self._word_pairs.shape[1], 2), 1 / size, np.float32)
        return Parameters(translations, np.full((2, size), 1 / size), np.ones((2, JUMPS)))

    def maximise(
        self, word_pairs: Doubles, unaligned: Doubles, jumps: Doubles, *, is_model_1: bool
    ) -> Parameters:
        by_stem = np.bincount(self._stem_pair, word_pairs)
        by_stem = by_stem**2 / (by_stem + _STEM_DISCOUNT) + self._cognates
        translations = np.empty((len(word_pairs), 2), np.float32)
        for given in (0, 1):
            stems, words = self._stem_pairs[given], self._word_pairs[given]
            of_stem = by_stem / (np.bincount(stems, by_stem) + _UNSEEN_COUNT)[stems]
            prior = _STEM_WEIGHT * of_stem[self._stem_pair] * self._shares[1 - given]
            totals = np.bincount(words, word_pairs) + _STEM_WEIGHT
            translations[:, given] = (word_pairs + prior) / totals[words] + _FLOOR
        unaligned = unaligned / (unaligned.sum(axis=1, keepdims=True) + 1) + _FLOOR
        jumps[:, -1] /= _FAR_POSITIONS
        jumps += 1 + _JUMP_SMOOTHING * jumps.sum(axis=1, keepdims=True)
        return Parameters(translations, unaligned, np.ones_like(jumps) if is_model_1 else jumps)


def _share_of_stem(text: _AlignedText) -> Floats:
    """For each word, its share of the tokens that have its stem."""
    counts = np.bincount(text.tokens, minlength=len(text.stems))
    return (counts / np.maximum(np.bincount(text.stems, counts), 1)[text.stems]).astype(np.float32)

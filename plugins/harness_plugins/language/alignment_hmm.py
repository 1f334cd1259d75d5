"""The inner loops of word alignment: a hidden Markov model in each direction (Vogel, Ney and Tillmann).

A *cell* is one source position and one target position of a pair. A *couple* is a source word and a target
word that share a pair. `expect` is the E step, by the forward-backward algorithm on a `Trellis`.

Counts are integers, so their sums do not depend on how threads share the work.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.api import kernel
from harness_plugins.language.arrays import Doubles, Floats, Ints, Longs

LONGEST = 200
"""Pairs with more tokens than this on a side are not aligned."""
REACH = 4
"""Jumps of up to this many positions have weights of their own; all longer ones share the last."""
JUMPS = 2 * REACH + 2
ONE = 2.0**24
"""A count of one."""
CERTAIN = 255
_EMPTY = 0.1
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
    """The couple in each."""
    beliefs: NDArray[np.uint8]
    """For each, the latest mean of its two posteriors, out of CERTAIN."""


class Parameters(NamedTuple):
    """Direction 0 is target given source, and 1 the reverse."""

    translations: Floats
    """By couple and direction."""
    unaligned: Doubles
    """By direction and word."""
    jumps: Doubles
    """By direction and distance."""


class Counts(NamedTuple):
    """Shaped like the parameters, but the directions share their count of a couple."""

    couples: Longs
    unaligned: Longs
    jumps: Longs


@kernel
def index_couples(grid: Grid, by_word: Ints, source_pairs: Ints, latest: Ints, couples: Ints) -> int:
    """Number the couples, given the source positions sorted by word. Fills `couples` and the grid's cells.

    `latest` has -1 for each target word, and comes to hold the last couple that it was in.
    """
    sources, source_starts, targets, target_starts, cell_starts, cells, _ = grid
    count = 0
    for position in by_word:
        word, pair = sources[position], source_pairs[position]
        first, width = target_starts[pair], target_starts[pair + 1] - target_starts[pair]
        row = cell_starts[pair] + (position - source_starts[pair]) * width
        for column in range(width):
            target = targets[first + column]
            if latest[target] < 0 or couples[latest[target], 0] != word:
                latest[target] = count
                couples[count, 0], couples[count, 1] = word, target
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


@kernel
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
        exits[REACH + origin] = (1 - _EMPTY) / total
    here[REACH] = 1.0
    for step in range(steps + 1):
        mass = 0.0
        for column in range(states + 2 * REACH + 2):
            leaving[step, column] = here[column] * exits[column]
            mass += leaving[step, column]
        if step == steps:
            break
        total = stay = _EMPTY * empty[step]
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


@kernel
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


@kernel
def _beside(posteriors: Doubles, step: int, state: int, states: int) -> float:
    total = -posteriors[step, state]
    for other in range(max(0, state - _WORD_REACH), min(states, state + _WORD_REACH + 1)):
        total += posteriors[step, other]
    return float(total)


@kernel
def expect(
    grid: Grid,
    pairs: Ints,
    parameters: Parameters,
    spread: float,
    counts: Counts,
    trellises: tuple[Trellis, Trellis],
) -> None:
    """Add these pairs' expected counts, and renew their beliefs.

    A couple is counted by the product of the two directions' posteriors (Liang, Taskar and Klein).
    Where the target has no spaces, one word often gives several tokens, but the backward direction can pick
    only one. Its pick then also counts, times `spread`, as agreement for the tokens beside it.
    """
    sources, source_starts, targets, target_starts, cell_starts, cells, beliefs = grid
    probabilities, unaligned, jumps = parameters
    couple_counts, unaligned_counts, jump_counts = counts
    forward, backward = trellises[0].emissions, trellises[1].emissions
    empty_target, empty_source = trellises[0].empty, trellises[1].empty
    for pair in pairs:
        source = sources[source_starts[pair] : source_starts[pair + 1]]
        target = targets[target_starts[pair] : target_starts[pair + 1]]
        height, width, first = len(source), len(target), cell_starts[pair]
        for row in range(height):
            empty_source[row] = unaligned[1, source[row]]
            for column in range(width):
                couple = cells[first + row * width + column]
                forward[column, row] = probabilities[couple, 0]
                backward[row, column] = probabilities[couple, 1]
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
                    couple_counts[cells[cell]] += int(agreed * ONE)
                beliefs[cell] = int((forward[column, row] + backward[row, column]) * (CERTAIN / 2))
        for column in range(width):
            unaligned_counts[0, target[column]] += int(empty_target[column] * ONE)

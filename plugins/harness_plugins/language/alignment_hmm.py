"""The inner loops of word alignment: a hidden Markov model in each direction (Vogel, Ney and Tillmann).

A *cell* is one source position and one target position of a pair. A *couple* is a source word and a target
word that share a pair. Counts are integers, so their sums do not depend on how threads share the work.
"""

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
_EMPTY = 0.1
"""The prior probability that a word translates nothing."""
_WIDTH = LONGEST + 2 * REACH + 2


@kernel
def index_couples(
    occurrences: Ints,
    sources: Ints,
    source_pairs: Ints,
    source_starts: Ints,
    targets: Ints,
    target_starts: Ints,
    cell_starts: Longs,
    latest: Ints,
    cells: Ints,
    couples: Ints,
) -> int:
    """Number the couples, given source positions sorted by word. Fills `cells` and `couples`.

    `latest` has -1 for each target word, and comes to hold the last couple that it was in.
    """
    count = 0
    for position in occurrences:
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


@kernel
def _posteriors(
    emissions: Doubles, empty: Doubles, states: int, steps: int, jumps: Doubles, work: Doubles, taken: Longs
) -> None:
    """Forward-backward. Turns `emissions[step, state]` and `empty[step]` into posteriors; counts jumps.

    A word that translates nothing leaves the position as it was. In `work`, state 0 is at column
    REACH + 1, the start of the sentence just before it and the end just after the last state.
    """
    leaving, arrived = work[: LONGEST + 1], work[LONGEST + 1 :]
    near, exits, here, onward, landing, used = work[-1], work[-2], work[-3], work[-4], work[-5], work[-6]
    far = jumps[-1]
    for jump in range(JUMPS - 1):
        near[jump], used[jump] = jumps[jump] - far, 0.0
    for column in range(states + 2 * REACH + 2):
        here[column] = onward[column] = landing[column] = 0.0
    for origin in range(states + 1):
        total = far * (states + 1)
        for jump in range(max(0, REACH + 1 - origin), min(JUMPS - 1, REACH + states + 2 - origin)):
            total += near[jump]
        exits[REACH + origin] = (1 - _EMPTY) / total
    here[REACH] = 1.0
    for step in range(steps + 1):
        mass = 0.0
        for column in range(states + 2 * REACH + 2):
            leaving[step, column] = here[column] * exits[column] if here[column] > 0 else 0.0
            mass += leaving[step, column]
        if step == steps:
            break
        stay = _EMPTY * empty[step]
        total = stay
        for state in range(states):
            inflow = far * mass
            for jump in range(JUMPS - 1):
                inflow += near[jump] * leaving[step, state + 2 * REACH + 1 - jump]
            arrived[step, state] = inflow * emissions[step, state]
            total += arrived[step, state]
        scale = 1 / total
        here[REACH] *= stay * scale
        for state in range(states):
            arrived[step, state] *= scale
            emissions[step, state] *= scale
            here[REACH + 1 + state] = here[REACH + 1 + state] * stay * scale + arrived[step, state]
        empty[step] = stay * scale
    ending = far * mass
    for jump in range(JUMPS - 1):
        ending += near[jump] * leaving[steps, states + 2 * REACH + 1 - jump]
    mass = landing[REACH + 1 + states] = 1 / ending
    stay = all_jumps = 0.0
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
def expect(
    pairs: Ints,
    sources: Ints,
    source_starts: Ints,
    targets: Ints,
    target_starts: Ints,
    cells: Ints,
    cell_starts: Longs,
    probabilities: Floats,
    unaligned: Doubles,
    jumps: Doubles,
    couple_counts: Longs,
    unaligned_counts: Longs,
    jump_counts: Longs,
    beliefs: NDArray[np.uint8],
    work: Doubles,
) -> None:
    """Add these pairs' expected counts, and give each cell the mean of its two posteriors, out of 255.

    A couple is counted by the product of the two directions' posteriors (Liang, Taskar and Klein).
    Index 0 of a direction is target given source: `probabilities[couple, 0]`, `unaligned[0, target]`.
    """
    forward, backward, lattice = work[:LONGEST], work[LONGEST : 2 * LONGEST], work[2 * LONGEST + 2 :]
    empty_target, empty_source = work[2 * LONGEST], work[2 * LONGEST + 1]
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
        _posteriors(forward, empty_target, height, width, jumps[0], lattice, jump_counts[0])
        _posteriors(backward, empty_source, width, height, jumps[1], lattice, jump_counts[1])
        for row in range(height):
            unaligned_counts[1, source[row]] += int(empty_source[row] * ONE)
            for column in range(width):
                cell = first + row * width + column
                agreed = int(forward[column, row] * backward[row, column] * ONE)
                if agreed:
                    couple_counts[cells[cell]] += agreed
                beliefs[cell] = int((forward[column, row] + backward[row, column]) * 127.5)
        for column in range(width):
            unaligned_counts[0, target[column]] += int(empty_target[column] * ONE)


def workspace() -> Doubles:
    """For one thread's calls of `expect`."""
    return np.zeros((4 * LONGEST + 10, _WIDTH))

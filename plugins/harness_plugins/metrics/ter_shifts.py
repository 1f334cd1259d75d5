"""TER's greedy search for phrase shifts, compiled, with every limit and tie-break that sacrebleu has.

sacrebleu measures edit distance only in a beam around the diagonal, so it can exceed the true distance. The
table here holds that beam alone: cell (row, column) is `table[origins[row] + column]`, a row for each
hypothesis word and a column for each reference word, and the cells that border the beam stay unreachable.
"""

import math

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Ints, Longs

_LONGEST_PHRASE = 10
_FARTHEST_SHIFT = 50
_MOST_CANDIDATES = 1000
_BEAM = 25
_UNREACHABLE = 1 << 40
_LOW, _HIGH, _ORIGIN = range(3)


@kernel
def _lay_out_beam(rows: int, columns: int) -> tuple[Longs, int]:
    """For each row its first column, its end and its origin in the table; and the table's size."""
    slope = columns / rows
    width = math.ceil(slope / 2 + _BEAM) if slope / 2 > _BEAM else _BEAM
    beam = np.empty((rows + 1, 3), np.int64)
    size, reach = 0, columns + 1
    for row in range(rows, -1, -1):
        diagonal = math.floor(row * slope)
        low = max(0, diagonal - width)
        high = columns + 1 if row == 0 or row == rows else min(columns + 1, diagonal + width)
        beam[row, _LOW], beam[row, _HIGH], beam[row, _ORIGIN] = low, high, size + 1 - low
        # A row has room for what the next one reads: from one cell before its beam to the end of the next's.
        size += max(high, reach) - low + 1
        reach = high
    return beam, size


@kernel
def _fill(words: Ints, reference: Ints, beam: Longs, settled: int, known: Longs, table: Longs) -> int:
    """The edit distance. The rows for the first `settled` words are in `known`; the rest go to `table`."""
    above = known
    for row in range(settled + 1, len(words) + 1):
        here, up, low = beam[row, _ORIGIN], beam[row - 1, _ORIGIN], beam[row, _LOW]
        word, cost = words[row - 1], _UNREACHABLE
        if low == 0:
            cost = table[here] = row
            low = 1
        for column in range(low, beam[row, _HIGH]):
            replace = above[up + column - 1] + (word != reference[column - 1])
            cost = table[here + column] = min(replace, min(above[up + column], cost) + 1)
        above = table
    return int(above[beam[len(words), _ORIGIN] + len(reference)])


@kernel
def _align(words: Ints, reference: Ints, beam: Longs, table: Longs, aligned: Longs, errors: Longs) -> None:
    """Trace the cheapest path back, preferring to pair words, then to drop a hypothesis word.

    `aligned[n]` becomes how many hypothesis words come up to the first n reference words, and `errors`
    counts, for each side, the wrong words from each position to the end.
    """
    row, column = len(words), len(reference)
    errors[0, row] = errors[1, column] = aligned[0] = 0
    while row > 0 or column > 0:
        cost, up = table[beam[row, _ORIGIN] + column], beam[max(row - 1, 0), _ORIGIN] + column
        wrong = row == 0 or column == 0 or words[row - 1] != reference[column - 1]
        paired = row > 0 and column > 0 and table[up - 1] + wrong == cost
        dropped = not paired and row > 0 and table[up] + 1 == cost
        if not dropped:
            aligned[column] = row
            column -= 1
            errors[1, column] = errors[1, column + 1] + (wrong or not paired)
        if paired or dropped:
            row -= 1
            errors[0, row] = errors[0, row + 1] + (wrong or not paired)


@kernel
def _shift(words: Ints, start: int, length: int, target: int, shifted: Ints) -> int:
    """Move a phrase to stand before word `target`, and return how many words at the front are untouched."""
    # A target inside the phrase, or just after it, is where sacrebleu makes the phrase begin.
    place = min(target - length if target > start + length else target, len(words) - length)
    for position in range(len(words)):
        rest = position if position < place else position - length
        if place <= position < place + length:
            shifted[position] = words[start + position - place]
        else:
            shifted[position] = words[rest if rest < start else rest + length]
    return min(start, place)


@kernel
def _edits(words: Ints, reference: Ints) -> int:
    """Shifts plus the edit distance that is left. `words` is overwritten."""
    rows, columns = len(words), len(reference)
    if rows == 0 or columns == 0:
        return rows + columns
    beam, size = _lay_out_beam(rows, columns)
    table, trial = np.empty(size, np.int64), np.empty(size, np.int64)
    for cell in range(size):
        table[cell] = trial[cell] = _UNREACHABLE
    for column in range(columns + 1):
        table[beam[0, _ORIGIN] + column] = column
    aligned, errors = np.empty(columns + 1, np.int64), np.empty((2, max(rows, columns) + 1), np.int64)
    shifted = np.empty(rows, np.int32)
    # Given a bare constant, Numba would compile the functions below once more, for that very value.
    shifts, settled, budget = 0, int(np.int64(0)), int(np.int64(_MOST_CANDIDATES))
    while True:
        distance = _fill(words, reference, beam, settled, table, table)
        _align(words, reference, beam, table, aligned, errors)
        best, start, length, target, budget = _best_shift(
            words, reference, beam, table, trial, shifted, aligned, errors, budget
        )
        if best >= distance or budget <= 0:
            return shifts + distance
        settled = _shift(words, start, length, target, shifted)
        words, shifted = shifted, words
        shifts += 1


@kernel
def _best_shift(
    words: Ints,
    reference: Ints,
    beam: Longs,
    table: Longs,
    trial: Longs,
    shifted: Ints,
    aligned: Longs,
    errors: Longs,
    budget: int,
) -> tuple[int, int, int, int, int]:
    """The least distance after one shift, that shift's start, length and target, and the candidates left."""
    best = (_UNREACHABLE, 0, 0, 0)
    for start in range(len(words)):
        for match in range(max(0, start - _FARTHEST_SHIFT), min(len(reference), start + _FARTHEST_SHIFT + 1)):
            for length in range(1, min(_LONGEST_PHRASE, len(words) - start, len(reference) - match) + 1):
                if words[start + length - 1] != reference[match + length - 1] or budget <= 0:
                    break
                if (
                    errors[0, start] == errors[0, start + length]
                    or errors[1, match] == errors[1, match + length]
                    or start < aligned[match + 1] <= start + length
                ):
                    continue
                for column in range(match, match + length + 1):
                    target = aligned[column]
                    if column > match and target == aligned[column - 1]:
                        continue
                    settled = _shift(words, start, length, target, shifted)
                    candidate = (
                        _fill(shifted, reference, beam, settled, table, trial),
                        -length,
                        start,
                        target,
                    )
                    budget -= 1
                    if candidate < best:
                        best = candidate
    return best[0], best[2], -best[1], best[3], budget


@kernel
def count_edits(hypotheses: Ints, references: Ints, ends: Longs) -> Longs:
    """TER's edits for texts laid end to end, where row n of `ends` has the ends of the nth on each side.

    `hypotheses` is overwritten.
    """
    edits = np.empty(len(ends), np.int64)
    start = reference_start = 0
    for pair in range(len(ends)):
        end, reference_end = ends[pair, 0], ends[pair, 1]
        edits[pair] = _edits(hypotheses[start:end], references[reference_start:reference_end])
        start, reference_start = end, reference_end
    return edits

"""Texts that should match line for line: bringing them to one length, and finding where they stop matching."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist, cpdist

from harness.errors import HarnessError
from harness.text import counted

_OFFSETS = (1, -1, 2, -2, 3, -3)
_SAMPLED_LINES = 10_000
_COMPARED_CHARACTERS = 64
"""The start of a line tells enough, and this much fits rapidfuzz's quickest path."""
_SMOOTHING_CHARACTERS = 8
_MARGIN = 0.12
"""How much better a line must match a neighbour than its own partner to count for a shift."""
_MOST_PER_LINE = 0.5
_EVIDENCE_PER_LOG_LINE = 0.35
"""The longest chance run grows with the logarithm of the number of lines. Real aligned text stays under 0.15."""
_FEWEST_LINES = 5
_REORDERED_SAMPLE = 24
_CLOSE = 0.6
"""The likeness that two translations of one sentence mostly reach, and unrelated sentences seldom."""


@dataclass(frozen=True, slots=True)
class Shift:
    line: int
    """From 1: about where it starts."""
    offset: int
    """From there, line i of the first text goes with line i + offset of the second."""


def find_shift(first: Sequence[str], second: Sequence[str]) -> Shift | None:
    """The earliest run of lines that match a neighbour of their partner clearly better than the partner."""
    count = min(len(first), len(second))
    if count < _FEWEST_LINES:
        return None
    step = -(-count // _SAMPLED_LINES)
    shifts = []
    for offset, gains in zip(_OFFSETS, _gains(first, second, _OFFSETS, step, _MARGIN), strict=True):
        totals = np.concatenate(([0], gains.cumsum()))
        rises = totals - np.minimum.accumulate(totals)
        end = int(rises.argmax())
        if rises[end] > _EVIDENCE_PER_LOG_LINE * log(len(gains)):
            start = end - int(totals[end::-1].argmin())
            shifts.append(Shift(start * step + 1, offset))
    return min(shifts, key=lambda shift: shift.line, default=None)


def is_reordered(references: Sequence[str], outputs: Sequence[str]) -> bool:
    """Whether most of a sample of outputs are close to some reference, and far closer than to their own."""
    places = range(0, len(outputs), len(outputs) // _REORDERED_SAMPLE + 1)
    if len(places) < _FEWEST_LINES:
        return False
    starts = _Lines(references, range(len(references))).starts
    likeness = cdist(_Lines(outputs, places).starts, starts, scorer=Indel.normalized_similarity)
    best, own = likeness.max(axis=1), likeness[range(len(places)), places]
    return bool(np.mean((best >= _CLOSE) & (best - own > 2 * _MARGIN)) > 0.5)


def closeness(first: Sequence[str], second: Sequence[str]) -> float:
    """From 0 to 1, the mean share of characters that lines have in common with their partners."""
    return float(cpdist(first, second, scorer=Indel.normalized_similarity).mean())


def unequal_lengths(name: str, lines: Sequence[str], other_name: str, other: Sequence[str]) -> HarnessError:
    """The refusal for two texts of different lengths."""
    counts = f"{name} has {len(lines)} lines, but {other_name} has {len(other)}"
    if not lines or not other:
        return HarnessError(f"{counts}; check that it is the right file")
    # If they drift apart only once, then from there to the end the whole difference is the best offset.
    [gains] = _gains(other, lines, [len(lines) - len(other)], step=1, margin=0)
    line = len(gains) + 1 - int(np.concatenate(([0], gains[::-1].cumsum())).argmax())
    earlier = find_shift(other[:line], lines[:line])
    longer = lines if len(lines) > len(other) else other
    blanks = [number for number, text in enumerate(longer, 1) if not text.strip()]
    if blanks:
        counts += f" (the longer has {counted(len(blanks), 'blank line')}, the first at line {blanks[0]})"
    return HarnessError(
        f"{counts}; they drift apart near line {earlier.line if earlier else line}. "
        "Give each segment exactly one line"
    )


def align(sides: Sequence[tuple[str, list[str]]]) -> list[list[str]]:
    """The lines of each named side at one length, or a refusal that says where they drift apart."""
    count = max(_length_of_text(lines) for _, lines in sides)
    if any(len(lines) < count for _, lines in sides):
        raise unequal_lengths(*next(side for side in sides if len(side[1]) != len(sides[0][1])), *sides[0])
    for side in sides[1:]:
        refuse_hidden_shift(*side, *sides[0])
    return [lines[:count] for _, lines in sides]


def fit(lines: Sequence[str], count: int) -> list[str]:
    """The lines less blank ones at the end, if that leaves `count`. One further up may stand for a segment."""
    return list(lines[:count] if _length_of_text(lines) <= count else lines)


def refuse_hidden_shift(name: str, lines: Sequence[str], other_name: str, other: Sequence[str]) -> None:
    """A blank line at the end is an editor's, unless an extra line further up has pushed it there."""
    if len(lines) != len(other) and find_shift(other, lines):
        raise unequal_lengths(name, lines, other_name, other)


def _length_of_text(lines: Sequence[str]) -> int:
    """Without the blank lines at the end."""
    return next((number for number in range(len(lines), 0, -1) if lines[number - 1].strip()), 0)


class _Lines:
    def __init__(self, lines: Sequence[str], places: range, ahead: int = 0) -> None:
        taken = list(lines[ahead : places.stop + ahead : places.step])
        taken += [""] * (len(places) - len(taken))
        self.starts = [line[:_COMPARED_CHARACTERS] for line in taken]
        self.lengths = np.fromiter(map(len, taken), float, len(taken))


def _gains(
    first: Sequence[str], second: Sequence[str], offsets: Sequence[int], step: int, margin: float
) -> Iterator[NDArray[np.float64]]:
    """For each offset, how much each sampled line gains by it."""
    places = range(0, min(len(first), len(second)), step)
    left, right = _Lines(first, places), _Lines(second, places)
    ratio = (right.lengths.sum() + 1) / (left.lengths.sum() + 1)
    unshifted = _likeness(left, right, ratio)
    for offset in offsets:
        # Always by skipping lines on one side, so that a run starts at the line that has no partner.
        ahead = _Lines(second if offset > 0 else first, places, abs(offset))
        shifted = _likeness(left, ahead, ratio) if offset > 0 else _likeness(ahead, right, ratio)
        gains = np.clip(shifted - unshifted - margin, -_MOST_PER_LINE, _MOST_PER_LINE)
        # An empty line is like no other, wherever it stands.
        gains[left.lengths * right.lengths * ahead.lengths == 0] = 0
        yield gains


def _likeness(left: _Lines, right: _Lines, ratio: float) -> NDArray[np.float64]:
    """Line by line, from 0 to 2: shared characters, and lengths in proportion, which works across scripts."""
    shared = cpdist(left.starts, right.starts, scorer=Indel.normalized_similarity)
    expected, actual = left.lengths * ratio + _SMOOTHING_CHARACTERS, right.lengths + _SMOOTHING_CHARACTERS
    return np.asarray(shared + np.minimum(expected, actual) / np.maximum(expected, actual))

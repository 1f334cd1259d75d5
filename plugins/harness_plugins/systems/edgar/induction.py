"""Cases and templates as they occur in the examples.

A case is a source span and the target span that translates it. A template is a case in which one or two
smaller cases have become variables, each linked to its place on the other side.
"""

import math
from dataclasses import dataclass

import numpy as np

from harness_plugins.language.arrays import Ints, Longs
from harness_plugins.systems.edgar.aligned_examples import Examples
from harness_plugins.systems.edgar.layouts import END, LONG_FILLER, START, layouts

_MOST_LOOSE_WORDS = 2
"""How many unlinked target words a case may take in at each end."""
_MOST_TOKENS_FOR_TEMPLATES = 800_000
"""A larger train is sampled evenly. Its cases already hold most of what further templates would."""
_WHOLE = math.factorial(_MOST_LOOSE_WORDS + 1) ** 2
"""Shares are whole numbers, so that their sums do not depend on the order of adding."""


@dataclass(frozen=True)
class Occurrences:
    """Layouts of shape (6, occurrences), as places in the examples. Variables are in source order in both."""

    source: Ints
    target: Ints
    shares: Longs
    """`_WHOLE`, or a part of it where one source span gives several occurrences."""

    def take(self, rows: Longs) -> Occurrences:
        return Occurrences(self.source.take(rows, axis=1), self.target.take(rows, axis=1), self.shares[rows])

    @staticmethod
    def join(parts: list[Occurrences]) -> Occurrences:
        return Occurrences(
            np.hstack([part.source for part in parts]),
            np.hstack([part.target for part in parts]),
            np.concatenate([part.shares for part in parts]),
        )


def cases(examples: Examples, length: int) -> Occurrences:
    """The consistent spans of one length, each also with the unlinked target words beside it."""
    places = np.flatnonzero(examples.is_consistent[length]).astype(np.int32)
    starts, ends = examples.target_starts[length, places], examples.target_ends[length, places]
    before, after = _loose_words(examples, starts, -1), _loose_words(examples, ends - 1, 1)
    shares = _WHOLE // ((1 + before) * (1 + after))
    parts = []
    for left in range(_MOST_LOOSE_WORDS + 1):
        for right in range(_MOST_LOOSE_WORDS + 1):
            rows = (before >= left) & (after >= right)
            source = np.stack([places[rows], *[places[rows] + length] * 5])
            target = np.stack([starts[rows] - left, *[ends[rows] + right] * 5])
            parts.append(Occurrences(source, target, shares[rows]))
    return Occurrences.join(parts)


def _loose_words(examples: Examples, places: Ints, step: int) -> Longs:
    """How many unlinked words of the same example lie next to each place, in one direction."""
    target = examples.target
    counts = np.zeros(len(places), np.int64)
    for distance in range(1, _MOST_LOOSE_WORDS + 1):
        neighbours = np.clip(places + step * distance, 0, len(target.words) - 1)
        is_loose = (target.link_counts[neighbours] == 0) & (target.pairs[neighbours] == target.pairs[places])
        counts += (counts == distance - 1) & is_loose & (neighbours == places + step * distance)
    return counts


def templates(examples: Examples, chosen: Ints) -> Occurrences:
    """The occurrences of the `chosen` layouts."""
    step = 1 + examples.is_inside[1].sum() // _MOST_TOKENS_FOR_TEMPLATES
    is_sampled = np.append(examples.source.pairs % step == 0, False)
    parts = []
    for layout in chosen:
        places = np.flatnonzero(examples.is_tight[layout[END]] & is_sampled).astype(np.int32)
        variables = [(start, end) for start, end in layout[END + 1 :].reshape(2, 2).tolist() if start < end]
        for start, end in variables:
            places = places[examples.is_tight[end - start, places + start]]
        target = []
        for start, end in [(layout[START], layout[END]), *variables]:
            target += [
                bounds[end - start, places + start]
                for bounds in (examples.target_starts, examples.target_ends)
            ]
        target += [target[END]] * (len(layout) - len(target))
        parts.append(Occurrences(places + layout[:, None], np.stack(target), np.full(len(places), _WHOLE)))
    return Occurrences.join(parts)


def template_layouts() -> list[Ints]:
    """The layouts with variables, in groups such that equal patterns always fall in the same group."""
    groups: dict[tuple[int, int, int, bool], list[Ints]] = {}
    for layout in layouts():
        _, end, first, first_end, second, second_end = layout.tolist()
        if first < end and max(first_end - first, second_end - second) <= LONG_FILLER:
            groups.setdefault((first, second - first_end, end - second_end, second < end), []).append(layout)
    return [np.array(group) for group in groups.values()]

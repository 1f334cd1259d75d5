"""Reducing the input bottom-up: a matched span becomes a variable, which a template of the next level can take."""

from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np

from harness_plugins.language import bitext
from harness_plugins.language.arrays import Ints
from harness_plugins.systems.edgar.matching import Matches
from harness_plugins.systems.edgar.patterns import LONGEST_SPAN
from harness_plugins.systems.edgar.search import NO_FILLER, Search, Tree, after_variable, alone

_Places = TypeVar("_Places", int, Ints)
_WIDTH = 8
"""How many reductions of each span are kept."""


@dataclass(frozen=True)
class Decomposition:
    """The input as a row of reduced spans. Each rule in the trees is the number of a match."""

    score: float
    spans: list[Tree]


def decompose(length: int, matches: Matches, search: Search, count: int) -> list[Decomposition]:
    """At most `count`, best first."""
    starts, ends = matches.source[::2], matches.source[1::2]
    goals = np.where(starts < ends, _goal(starts, ends, length), NO_FILLER)
    row_targets, row_goals = _row_rules(length, search.first_word)
    scores = np.append(matches.scores, np.zeros(row_goals.shape[1]))
    filled = search.fill(
        np.hstack([matches.target, row_targets]), np.hstack([goals, row_goals]), scores, _WIDTH
    )
    return [
        Decomposition(total, [filled.tree(*filled.filler(*step, 1)) for step in filled.chain(rank)])
        for rank, total in enumerate(filled.totals[:count])
    ]


def _goal(starts: _Places, ends: _Places, length: int) -> _Places:
    """Spans are numbered shortest first, so that a variable's filler is ready before its template."""
    goals: _Places = (ends - starts - 1) * length + starts
    return goals


@cache
def _row_rules(length: int, first_word: int) -> tuple[Ints, Ints]:
    """Rules that set reduced spans side by side, between the sentence's start and end, in the source's order."""
    start_mark, end_mark = first_word + bitext.START, first_word + bitext.END
    row = min(length, LONGEST_SPAN) * length  # The goal of the first n tokens is row + n.
    rules = [(*alone(start_mark), row, NO_FILLER, NO_FILLER)]
    for end in range(1, length + 1):
        for start in range(max(0, end - LONGEST_SPAN), end):
            rules.append((0, 2, 0, 1, 1, 2, row + end, row + start, _goal(start, end, length)))
    rules.append((*after_variable(end_mark), row + length + 1, row + length, NO_FILLER))
    columns = np.array(rules, np.int32).T
    return columns[:6], columns[6:]

"""Reducing the input bottom-up: a matched span becomes a variable, which a template of the next level can take."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from harness_plugins.language.arrays import Doubles, Ints, Longs
from harness_plugins.language.bitext import END, START
from harness_plugins.language.ngrams import NgramModel
from harness_plugins.systems.edgar import chart
from harness_plugins.systems.edgar.chart import NO_FILLER
from harness_plugins.systems.edgar.layouts import LONGEST_SPAN
from harness_plugins.systems.edgar.matching import Matches
from harness_plugins.systems.edgar.vocabulary import Vocabulary
from harness_plugins.systems.edgar.weights import WEIGHTS

_WIDTH = 8
"""How many reductions of each span are kept."""


class Tree(NamedTuple):
    """A match, what fills each of its variables, and the sum of the scores of them all."""

    match: int
    fillers: tuple[Tree, ...]
    score: float


Decomposition = list[Tree]
"""The input as a row of reduced spans."""


class Decomposer:
    def __init__(self, vocabulary: Vocabulary, model: NgramModel) -> None:
        self._symbols, self._first_word = vocabulary.symbols, vocabulary.first_word
        self._model = model

    def decompose(self, length: int, matches: Matches, most: int) -> list[Decomposition]:
        """Of an input of this many tokens, best first."""
        starts, ends = matches.source[::2], matches.source[1::2]
        goals = np.where(starts < ends, _goal(starts, ends, length), NO_FILLER)
        rules = np.vstack([np.vstack([matches.target, goals]).T, _row_rules(length, self._first_word)])
        rule_scores = np.append(matches.scores, np.zeros(len(rules) - len(matches.scores)))
        order = np.lexsort((-rule_scores, rules[:, chart.GOAL]))
        rules = np.ascontiguousarray(rules[order], np.int32)
        items = np.zeros((rules[-1, chart.GOAL] + 1, _WIDTH + 1, chart.ITEM_COLUMNS), np.int64)
        scores = np.full((*items.shape[:2], chart.SCORE_COLUMNS), -np.inf)
        chart.fill(
            rules, rule_scores[order], self._symbols, self._model.arrays, WEIGHTS["fluency"], items, scores
        )
        trees = _Trees(items, rules, order, matches.scores)
        ranks = np.flatnonzero(np.isfinite(scores[-1, :_WIDTH, chart.SCORE]))[:most]
        return [trees.row(rank) for rank in ranks.tolist()]


class _Trees:
    """Reads a filled chart, in which an item is a goal and a rank. `matches` gives each rule's match."""

    def __init__(self, items: Longs, rules: Ints, matches: Longs, match_scores: Doubles) -> None:
        self._items, self._rules = items, rules
        self._matches, self._match_scores = matches, match_scores
        self._made: dict[tuple[int, int], Tree] = {}

    def row(self, rank: int) -> Decomposition:
        spans = []
        [item] = self._fillers(len(self._items) - 1, rank)
        while fillers := list(self._fillers(*item)):
            item, span = fillers
            spans.append(self._tree(*span))
        return spans[::-1]

    def _tree(self, goal: int, rank: int) -> Tree:
        if (goal, rank) not in self._made:
            match = self._matches.item(self._items.item(goal, rank, chart.RULE))
            fillers = tuple(self._tree(*filler) for filler in self._fillers(goal, rank))
            score = self._match_scores.item(match) + sum(filler.score for filler in fillers)
            self._made[goal, rank] = Tree(match, fillers, score)
        return self._made[goal, rank]

    def _fillers(self, goal: int, rank: int) -> Iterator[tuple[int, int]]:
        rule, *ranks = self._items[goal, rank, : chart.SECOND_RANK + 1].tolist()
        for filler, its_rank in zip(self._rules[rule, chart.FIRST_FILLER :].tolist(), ranks, strict=True):
            if filler != NO_FILLER:
                yield filler, its_rank


def _goal[Places: (int, Ints)](starts: Places, ends: Places, length: int) -> Places:
    """Spans are numbered shortest first, so that a variable's filler is ready before its template."""
    goals: Places = (ends - starts - 1) * length + starts
    return goals


@cache
def _row_rules(length: int, first_word: int) -> Ints:
    """Rules that set reduced spans side by side, between the sentence's start and end, in the source's order."""
    opening, closing = first_word + START, first_word + END
    row = min(length, LONGEST_SPAN) * length  # The goal of the first n tokens is row + n.
    # Target layouts. A variable hides the symbols at its places, so they can be any.
    start_alone = (opening, *[opening + 1] * 5)
    two_variables = (0, 2, 0, 1, 1, 2)
    variable_then_end = (closing - 1, closing + 1, closing - 1, closing, closing + 1, closing + 1)
    rules = [(*start_alone, row, NO_FILLER, NO_FILLER)]
    for end in range(1, length + 1):
        for start in range(max(0, end - LONGEST_SPAN), end):
            rules.append((*two_variables, row + end, row + start, _goal(start, end, length)))
    rules.append((*variable_then_end, row + length + 1, row + length, NO_FILLER))
    return np.array(rules, np.int32)

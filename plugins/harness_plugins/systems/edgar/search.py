"""The chart kernel, with its results as trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness_plugins.language import bitext
from harness_plugins.language.arrays import Doubles, Ints, Longs
from harness_plugins.language.bitext import Side
from harness_plugins.language.ngrams import NgramModel
from harness_plugins.systems.edgar import chart
from harness_plugins.systems.edgar.weights import WEIGHTS

NO_FILLER = -1


@dataclass(frozen=True, slots=True)
class Tree:
    """A rule, and what fills each of its variables."""

    rule: int
    fillers: "tuple[Tree, ...]"


@dataclass(frozen=True)
class Chart:
    """The result of a search. An item is a goal and a rank."""

    totals: list[float]
    """The scores of the last goal's items, best first."""
    _items: Longs
    _rules: Ints
    _numbers: Longs

    def rule(self, goal: int, rank: int) -> int:
        return self._numbers.item(self._items.item(goal, rank, chart.RULE))

    def filler(self, goal: int, rank: int, variable: int) -> tuple[int, int]:
        """The item that fills a variable, 0 or 1, of this one."""
        rule = self._items.item(goal, rank, chart.RULE)
        return self._rules.item(rule, chart.FIRST_FILLER + variable), self._items.item(
            goal, rank, chart.FIRST_RANK + variable
        )

    def tree(self, goal: int, rank: int) -> Tree:
        fillers = (self.filler(goal, rank, variable) for variable in range(2))
        return Tree(
            self.rule(goal, rank), tuple(self.tree(*item) for item in fillers if item[0] != NO_FILLER)
        )

    def chain(self, rank: int) -> list[tuple[int, int]]:
        """The items between a sentence's start and end, where each one's first filler is all before it."""
        items = [(len(self._items) - 1, rank)]
        while (before := self.filler(*items[-1], 0))[0] != NO_FILLER:
            items.append(before)
        return items[-2:0:-1]


class Search:
    def __init__(self, target: Side, model: NgramModel) -> None:
        self.symbols = np.append(target.tokens, np.arange(len(target.words), dtype=np.int32))
        """The examples' target, then the vocabulary, so that any single word is a stretch of it."""
        self.first_word = len(target.tokens)
        self._model = model

    def fill(self, targets: Ints, goals: Longs, scores: Doubles, width: int) -> Chart:
        """Find the `width` best ways to fill each goal.

        `targets` (6, rules) are layouts over `symbols`. `goals` (3, rules) are the goal that a rule fills and
        the earlier ones that fill its variables.
        """
        order = np.lexsort((-scores, goals[0]))
        rules = np.ascontiguousarray(np.vstack([targets, goals]).T[order], np.int32)
        items = np.zeros((rules[-1, chart.GOAL] + 1, width + 1, chart.ITEM_COLUMNS), np.int64)
        found = np.full((len(items), width + 1, 2), -np.inf)
        chart.fill(rules, scores[order], self.symbols, self._model.arrays, WEIGHTS["fluency"], items, found)
        totals = [total for total in found[-1, :width, chart.SCORE].tolist() if total > -np.inf]
        return Chart(totals, items, rules, order)

    def best_rows(
        self, choices: Sequence[Sequence[tuple[int, float]]], width: int
    ) -> list[tuple[float, list[int]]]:
        """The best sentences with one (word, score) from each list, and their lead over that of the first words."""
        marked = [[(bitext.START, 0.0)], *choices, [(bitext.END, 0.0)]]
        options = [(place, word, score) for place, each in enumerate(marked) for word, score in each]
        places, words, scores = (np.array(values) for values in zip(*options, strict=True))
        targets = np.array(after_variable(self.first_word + words))
        targets[:, 0] = alone(self.first_word + bitext.START)
        goals = np.stack([places, places - 1, np.full_like(places, NO_FILLER)])
        first = WEIGHTS["fluency"] * self._model.extend(0, [each[0][0] for each in marked])[0]
        filled = self.fill(targets, goals, scores, width)
        return [
            (total - first, [options[filled.rule(*step)][1] for step in filled.chain(rank)])
            for rank, total in enumerate(filled.totals)
        ]


def alone(symbol: int) -> tuple[int, ...]:
    """The layout of one symbol."""
    return (symbol, *[symbol + 1] * 5)


def after_variable(symbol: int) -> tuple[int, ...]:
    """The layout of a variable followed by one symbol. The variable hides the symbol before that one."""
    return (symbol - 1, symbol + 1, symbol - 1, symbol, symbol + 1, symbol + 1)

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


class Search:
    def __init__(self, target: Side, model: NgramModel) -> None:
        self.symbols = np.append(target.tokens, np.arange(len(target.words), dtype=np.int32))
        """The examples' target, then the vocabulary, so that any single word is a stretch of it."""
        self.first_word = len(target.tokens)
        self._model = model

    def best(self, targets: Ints, goals: Longs, scores: Doubles, width: int) -> list[tuple[float, Tree]]:
        """The best ways to fill the last goal, keeping `width` of them for each goal.

        `targets` (6, rules) are layouts over `symbols`. `goals` (3, rules) are the goal that a rule fills and
        the earlier ones that fill its variables.
        """
        order = np.lexsort((-scores, goals[0]))
        rules = np.ascontiguousarray(np.vstack([targets, goals]).T[order], np.int32)
        last = int(rules[-1, chart.GOAL])
        items = np.zeros((last + 1, width + 1, chart.ITEM_COLUMNS), np.int64)
        found = np.full((last + 1, width + 1, 2), -np.inf)
        chart.fill(rules, scores[order], self.symbols, self._model.arrays, WEIGHTS["fluency"], items, found)
        trees: dict[tuple[int, int], Tree] = {}

        def tree(goal: int, rank: int) -> Tree:
            if (goal, rank) not in trees:
                rule, *ranks = items[goal, rank, : chart.SECOND_RANK + 1].tolist()
                fillers = zip(rules[rule, chart.FIRST_FILLER :].tolist(), ranks, strict=True)
                trees[goal, rank] = Tree(
                    int(order[rule]), tuple(tree(*each) for each in fillers if each[0] >= 0)
                )
            return trees[goal, rank]

        totals = found[last, :width, chart.SCORE].tolist()
        return [(total, tree(last, rank)) for rank, total in enumerate(totals) if total > -np.inf]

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
        return [
            (score - first, [options[step.rule][1] for step in chain(tree)[1:-1]])
            for score, tree in self.best(targets, goals, scores, width)
        ]


def chain(tree: Tree) -> list[Tree]:
    """The steps of a tree in which each rule's first filler is all that came before it, in order."""
    steps = [tree]
    while steps[-1].fillers:
        steps.append(steps[-1].fillers[0])
    return steps[::-1]


def alone(symbol: int) -> tuple[int, ...]:
    """The layout of one symbol."""
    return (symbol, *[symbol + 1] * 5)


def after_variable(symbol: int) -> tuple[int, ...]:
    """The layout of a variable followed by one symbol. The variable hides the symbol before that one."""
    return (symbol - 1, symbol + 1, symbol - 1, symbol, symbol + 1, symbol + 1)

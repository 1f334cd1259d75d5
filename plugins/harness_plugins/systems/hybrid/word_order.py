"""Which of two source words is translated first, given the words around each (after Tromble and Eisner)."""

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Doubles, Floats, Ints, Places
from harness_plugins.language.bitext import END
from harness_plugins.systems.hybrid import network
from harness_plugins.systems.hybrid.memory import LAST, Memory, Text
from harness_plugins.systems.hybrid.word_classes import CLASS, ENDING, WORD

REACH = 8
"""The network judges words up to this far apart."""
_FAR_COST = -2.5
_MOST_COST = -5.0
_PASSES = 3
_MOST_UPDATES = 2_000_000
_AROUND = (
    *((offset, WORD) for offset in (-1, 0, 1)),
    *((offset, CLASS) for offset in (-2, -1, 0, 1, 2)),
    (0, ENDING),
)
_MOST_MARKS = 2
_SEEN_BETWEEN = 3
"""Up to this distance, the slots around two words take in all that is between them."""


class _Rows:
    def __init__(self, views: Ints) -> None:
        layout = network.Layout()
        self._left, self._right = layout.rows(views, _AROUND), layout.rows(views, _AROUND)
        self._middle = layout.rows(views, [(0, CLASS)])[:, 0]
        self._distance, self._marks = layout.reserve(REACH + 1), layout.reserve(_MOST_MARKS + 1)
        self._outcome = layout.reserve(REACH + 1)
        self.size = layout.size

    def of_pairs(
        self,
        words: Ints,
        marks_so_far: Places,
        lefts: Places,
        rights: Places,
        low: Places | int,
        high: Places | int,
    ) -> tuple[Ints, Ints]:
        """Their contexts, and the outcome that they keep their order."""
        distances = rights - lefts
        contexts = (
            network.window(self._left, _AROUND, words, lefts, low, high),
            network.window(self._right, _AROUND, words, rights, low, high),
            self._middle[words[(lefts + rights) // 2]] * (distances > _SEEN_BETWEEN),
            self._distance + distances,
            self._marks + np.minimum(marks_so_far[rights - 1] - marks_so_far[lefts], _MOST_MARKS),
        )
        outcomes = self._outcome + distances[:, None] * np.array([0, 1])
        return np.column_stack(contexts).astype(np.int32), outcomes[:, None].astype(np.int32)


def learn_word_order(memory: Memory, views: Ints, seed: int) -> Tables:
    source, rows = memory.source, _Rows(views)
    sentences = source.sentences_at(np.arange(len(source.words)))
    marks_so_far, middles = np.cumsum(source.marks[source.words]), source.links.sum(axis=1)
    lefts, rights = _ordered_pairs(source, sentences, middles)

    def batch(chosen: Places) -> network.Batch:
        left, right, sentence = lefts[chosen], rights[chosen], sentences[lefts[chosen]]
        bounds = source.starts[sentence] - 1, source.starts[sentence + 1] - 1
        in_order = middles[left] < middles[right]
        return *rows.of_pairs(source.words, marks_so_far, left, right, *bounds), in_order[:, None]

    updates = min(_PASSES * len(lefts), _MOST_UPDATES)
    return {"order_table": network.train(rows.size, len(lefts), updates, batch, np.random.default_rng(seed))}


def _ordered_pairs(source: Text, sentences: Ints, middles: Places) -> tuple[Ints, Ints]:
    """Positions within reach of each other whose translations have an order."""
    linked = np.flatnonzero((source.links[:, LAST] >= 0) & (source.words != END)).astype(np.int32)
    pairs = []
    for step in range(1, REACH + 1):
        left, right = linked[:-step], linked[step:]
        usable = (
            (right - left <= REACH)
            & (sentences[left] == sentences[right])
            & (middles[left] != middles[right])
        )
        pairs.append(np.stack([left[usable], right[usable]]))
    lefts, rights = np.hstack(pairs)
    return lefts, rights


class WordOrder:
    def __init__(self, tables: Tables, marks: Ints) -> None:
        self._table: Floats = tables["order_table"]
        self._rows = _Rows(tables["source_views"])
        self._marks = marks

    def costs(self, words: Ints) -> Doubles:
        """`costs[i, j]` of translating i before j: 0 for the likelier order, and the log odds for the other.

        The input has END before and after it; positions count from its first real word.
        """
        size = len(words) - 2
        distances = np.arange(size) - np.arange(size)[:, None]
        lefts, rights = np.nonzero((distances > 0) & (distances <= REACH))
        marks_so_far = np.cumsum(self._marks[words])
        contexts, outcomes = self._rows.of_pairs(words, marks_so_far, lefts + 1, rights + 1, 0, size + 1)
        hidden = np.maximum(self._table[contexts].sum(axis=1), 0)
        odds = (hidden * self._table[outcomes[:, 0]].sum(axis=1)).sum(axis=1)
        costs = np.where(distances < 0, _FAR_COST, 0.0)
        costs[lefts, rights], costs[rights, lefts] = np.clip([odds, -odds], _MOST_COST, 0)
        return costs

"""How much likelier a translation of a word is here than elsewhere, given the words around on both sides.

This is a joint model (Devlin and others), trained to tell the word that the translator wrote from other
translations of the same source word (Zhang and others). It learns word senses, articles and agreement.
"""

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Flags, Floats, Ints, Places, starts_of
from harness_plugins.language.bitext import END, UNKNOWN
from harness_plugins.systems.hybrid import network
from harness_plugins.systems.hybrid.memory import LAST, Memory
from harness_plugins.systems.hybrid.word_classes import CLASS, ENDING, WORD

HISTORY = 3
NEGATIVES = 3
_PASSES = 4
_MOST_UPDATES = 5_000_000
_SOURCE = (
    *((offset, WORD) for offset in (-2, -1, 0, 1, 2)),
    *((offset, CLASS) for offset in (-3, -2, -1, 1, 2, 3)),
    *((offset, ENDING) for offset in (-1, 0, 1)),
)
_TARGET = ((-1, WORD), (-2, WORD), (-3, WORD), (-1, CLASS), (-2, CLASS), (-1, ENDING), (-2, ENDING))
_OUTCOME = ((0, WORD), (0, ENDING))
_LANDMARKS = ((0, WORD),) * 3


class _Rows:
    def __init__(self, source_views: Ints, target_views: Ints) -> None:
        layout = network.Layout()
        self._source = layout.rows(source_views, _SOURCE)
        self._landmarks = layout.rows(source_views, _LANDMARKS)
        self.target = layout.rows(target_views, _TARGET)
        self.outcome = layout.rows(target_views, _OUTCOME)
        self.linked = layout.reserve(2)
        self.size = layout.size

    def of_source(self, words: Ints, clause_ends: Places, centres: Places, low: Places, high: Places) -> Ints:
        """The words around each centre, and three landmarks, in a sentence between the ENDs at `low` and `high`.

        The first and last tokens tell a heading from an order. A clause's last word is often its verb.
        """
        landmarks = words[np.column_stack([low + 1, high - 1, clause_ends[centres]])]
        around = network.window(self._source, _SOURCE, words, centres, low, high)
        return np.column_stack([around, self._landmarks[landmarks, np.arange(len(_LANDMARKS))]])


def _next_where(flags: Flags) -> Places:
    """For each position, the first flagged one from there on. The last must be flagged."""
    return np.minimum.accumulate(np.where(flags, np.arange(len(flags)), len(flags))[::-1])[::-1]


def _clause_ends(words: Ints, marks: Ints) -> Places:
    return _next_where((marks[words] == 1) | (words == END)) - 1


def learn_word_choice(memory: Memory, source_views: Ints, target_views: Ints, seed: int) -> Tables:
    source, target, rows = memory.source, memory.target, _Rows(source_views, target_views)
    random = np.random.default_rng(seed)
    linked, sentences = target.links[:, LAST] >= 0, target.sentences_at(np.arange(len(target.words)))
    clause_ends = _clause_ends(source.words, source.marks)
    # An unlinked word, such as an article, goes with the next linked one.
    partners = target.links[_next_where(linked), LAST]
    translated = np.where(linked, source.words[partners], UNKNOWN)
    translations = target.words[np.argsort(translated, kind="stable")]
    starts = starts_of(np.bincount(translated))
    cases = np.flatnonzero(target.words != END)

    def batch(chosen: Places) -> network.Batch:
        places = cases[chosen]
        sentence, word = sentences[places], translated[places, None]
        negatives = translations[random.integers(starts[word], starts[word + 1], (len(places), NEGATIVES))]
        candidates = np.column_stack([target.words[places], negatives])
        bounds = source.starts[sentence] - 1, source.starts[sentence + 1] - 1
        contexts = (
            rows.of_source(source.words, clause_ends, partners[places], *bounds),
            network.window(rows.target, _TARGET, target.words, places, target.starts[sentence] - 1, places),
            rows.linked + linked[places].astype(np.int32),
        )
        truths = np.tile(np.arange(1 + NEGATIVES) == 0, (len(places), 1))
        return np.column_stack(contexts), rows.outcome[candidates], truths

    updates = min(_PASSES * len(cases), _MOST_UPDATES)
    return {"choice_table": network.train(rows.size, len(cases), updates, batch, random)}


class WordChoice:
    """The network, with all that does not depend on the hypothesis summed beforehand."""

    def __init__(self, tables: Tables, marks: Ints) -> None:
        self._marks = marks
        self._table: Floats = tables["choice_table"]
        self._rows = rows = _Rows(tables["source_views"], tables["target_views"])
        self.vectors = np.zeros((len(rows.target), 1 + HISTORY, network.WIDTH), np.float32)
        """`vectors[word, 0]` is the word as an outcome, and `vectors[word, n]` as seen from n words later."""
        for (offset, _), slot in zip((*_TARGET, *_OUTCOME), (*rows.target.T, *rows.outcome.T), strict=True):
            self.vectors[:, -offset] += self._table[slot]

    def contexts(self, words: Ints) -> Floats:
        """Shape (positions, unlinked or linked, width), for input that has END before and after it."""
        centres = np.arange(1, len(words) - 1)
        bounds = np.zeros_like(centres), np.full_like(centres, len(words) - 1)
        rows = self._rows.of_source(words, _clause_ends(words, self._marks), centres, *bounds)
        contexts: Floats = self._table[rows].sum(axis=1)[:, None] + self._table[self._rows.linked :][:2]
        return contexts

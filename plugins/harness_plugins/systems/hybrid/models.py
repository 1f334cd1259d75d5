"""The neural models of word choice and word order, and the scoring of target words by all the models.

Each is a network with one hidden layer, which says how well an outcome suits a context. A context is a sum of
embeddings, which are rows of one table, through a ReLU. An outcome is a sum of two rows. Their dot product is the
log odds that they belong together. Row 0 stays zero, and stands for nothing.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from harness.api import Tables, lean_kernel
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Floats,
    Ints,
    Longs,
    Places,
    as_int,
    next_flagged,
    starts_of,
)
from harness_plugins.language.bitext import END, UNKNOWN
from harness_plugins.language.ngrams import advance
from harness_plugins.systems.hybrid.features import (
    FEATURES,
    IS_LINKED,
    OWN_FEATURES,
    PARTNER,
    WORD,
    Feature,
    FragmentTable,
    Records,
)
from harness_plugins.systems.hybrid.memory import HASH_BASE, LAST, IndexedSide, Memory, Similarity, prefetch
from harness_plugins.systems.hybrid.word_classes import CLASS, ENDING, FORM

WIDTH = 64
SCALE = np.float32(2**16)
"""Dot products are summed as whole multiples of its inverse, as only sums of integers are vectorised. Each term
has 32 bits, since most processors convert to 64 only one number at a time."""
_LINE = 16
"""The weights in a line of the processor's cache. Rows are trained sooner if they start where lines do."""
_RATE = 0.1
_INITIAL_SPREAD = np.float32(0.05)
_INITIAL_SQUARES = 0.03
_DROPOUT = 0.1
_BATCH = 50_000
_LEAST_BATCHES = 10


Slots = Sequence[tuple[int, int]]
"""What a network sees around a position: each slot is an offset, and a factor of the word there."""
Batch = tuple[Ints, Ints, Flags]
"""Contexts (cases, rows), outcomes (cases, candidates, 2), and which candidates are right."""


class EmbeddingIndex:
    """Hands out the rows of a table."""

    def __init__(self) -> None:
        self.size = 1

    def reserve(self, count: int) -> int:
        self.size += count
        return self.size - count

    def rows(self, factors: Ints, slots: Slots) -> Ints:
        """The row of each word in each slot, with shape (words, slots)."""
        return np.column_stack(
            [self.reserve(int(factors[:, factor].max()) + 1) + factors[:, factor] for _, factor in slots]
        )


def _window(
    rows: Ints, slots: Slots, words: Ints, centres: Places, low: Places | int, high: Places | int
) -> Ints:
    """The rows for the slots around each centre. Positions beyond `low` and `high` count as those."""
    places = np.array([[offset] for offset, _ in slots]) + centres
    at = words.take(np.minimum(np.maximum(places, low, out=places), high, out=places))
    found: Ints = rows.take(at * len(slots) + np.arange(len(slots), dtype=np.int32)[:, None])
    return found.T


def _summed(table: Floats, rows: Ints) -> Floats:
    """For each case, the sum of its rows."""
    total: Floats = table.take(rows.T, axis=0).sum(axis=0)
    return total


def _train(
    size: int, cases: int, updates: int, batch: Callable[[Places], Batch], random: np.random.Generator
) -> Floats:
    """A table of `size` rows, after so many updates, each from one of the cases, which come in random order."""
    room = np.empty(size * WIDTH + _LINE, np.float32)
    table = room[-room.ctypes.data // room.itemsize % _LINE :][: size * WIDTH].reshape(size, WIDTH)
    np.multiply(random.standard_normal((size, WIDTH), np.float32), _INITIAL_SPREAD, out=table)
    squares = np.full(size, _INITIAL_SQUARES, np.float32)
    table[0], squares[0] = 0, np.inf
    if updates == 0:
        return table
    order = np.concatenate([random.permutation(cases) for _ in range(math.ceil(updates / cases))])[:updates]
    batches = np.array_split(order, max(_LEAST_BATCHES, updates // _BATCH))
    for done, chosen in enumerate(batches):
        contexts, outcomes, truths = batch(chosen)
        contexts *= random.random(contexts.shape, np.float32) > _DROPOUT
        rate = _RATE * min(1, 2 * (1 - done / len(batches)))
        contexts, outcomes = np.ascontiguousarray(contexts), np.ascontiguousarray(outcomes)
        _descend(table, squares, contexts, outcomes, truths, rate, np.empty((3, WIDTH), np.float32))
    return table


@lean_kernel
def _descend(
    table: Floats,
    squares: Floats,
    contexts: Ints,
    outcomes: Ints,
    truths: Flags,
    rate: float,
    scratch: Floats,
) -> None:
    """AdaGrad on the logistic loss, with one sum of squared gradients for each row."""
    hidden, gradient, outcome = scratch[0], scratch[1], scratch[2]
    for case in range(len(contexts)):
        for unit in range(WIDTH):
            hidden[unit] = gradient[unit] = 0
        for slot in range(contexts.shape[1]):
            _add(hidden, np.float32(1), table[contexts[case, slot]])
        for unit in range(WIDTH):
            hidden[unit] = max(hidden[unit], np.float32(0))
        power = _dot(hidden, hidden) / WIDTH
        for candidate in range(outcomes.shape[1]):
            first, second = outcomes[case, candidate, 0], outcomes[case, candidate, 1]
            for unit in range(WIDTH):
                outcome[unit] = table[first, unit] + table[second, unit]
            error = np.float32(truths[case, candidate] - 1 / (1 + math.exp(-_dot(hidden, outcome))))
            _add(gradient, error, outcome)
            for row in (first, second):
                squares[row] += error * error * power
                _add(table[row], np.float32(rate * error / math.sqrt(squares[row])), hidden)
        for unit in range(WIDTH):
            gradient[unit] = gradient[unit] if hidden[unit] > 0 else np.float32(0)
        power = _dot(gradient, gradient) / WIDTH
        for slot in range(contexts.shape[1]):
            row, coming = contexts[case, slot], contexts[min(case + 1, len(contexts) - 1), slot]
            prefetch(squares, coming)
            for unit in range(0, WIDTH, _LINE):
                prefetch(table[coming], unit)
            squares[row] += power
            _add(table[row], np.float32(rate / math.sqrt(squares[row])), gradient)


@lean_kernel
def _add(total: Floats, factor: np.float32, vector: Floats) -> None:
    for unit in range(WIDTH):
        total[unit] += factor * vector[unit]


@lean_kernel
def _dot(one: Floats, other: Floats) -> float:
    total = 0
    for unit in range(WIDTH):
        total += int(np.int32(one[unit] * other[unit] * SCALE))
    return total / float(SCALE)


# How much likelier a translation of a word is here than elsewhere, given the words around on both sides.
#
# This is a joint model (Devlin and others), trained to tell the word that the translator wrote from other
# translations of the same source word (Zhang and others). It learns word senses, articles and agreement.

HISTORY = 3
NEGATIVES = 3
_CHOICE_EPOCHS = 4
_MOST_CHOICE_UPDATES = 5_000_000
_SOURCE = (
    *((offset, FORM) for offset in (-2, -1, 0, 1, 2)),
    *((offset, CLASS) for offset in (-3, -2, -1, 1, 2, 3)),
    *((offset, ENDING) for offset in (-1, 0, 1)),
)
_TARGET = ((-1, FORM), (-2, FORM), (-3, FORM), (-1, CLASS), (-2, CLASS), (-1, ENDING), (-2, ENDING))
_OUTCOME = ((0, FORM), (0, ENDING))
_LANDMARKS = ((0, FORM),) * 3


class _ChoiceRows:
    def __init__(self, source_factors: Ints, target_factors: Ints) -> None:
        index = EmbeddingIndex()
        self._source = index.rows(source_factors, _SOURCE)
        self._landmarks = index.rows(source_factors, _LANDMARKS)
        self.target = index.rows(target_factors, _TARGET)
        self.outcome = index.rows(target_factors, _OUTCOME)
        self.linked = index.reserve(2)
        self.size = index.size

    def of_source(self, words: Ints, clause_ends: Places, centres: Places, low: Places, high: Places) -> Ints:
        """The words around each centre, and three landmarks, in a sentence between the ENDs at `low` and `high`.

        The first and last tokens tell a heading from an order. A clause's last word is often its verb.
        """
        landmarks = words[np.column_stack([low + 1, high - 1, clause_ends[centres]])]
        around = _window(self._source, _SOURCE, words, centres, low, high)
        return np.column_stack([around, self._landmarks[landmarks, np.arange(len(_LANDMARKS))]])


def _clause_ends(words: Ints, marks: Ints) -> Places:
    return next_flagged((marks[words] == 1) | (words == END)) - 1


def learn_word_choice(memory: Memory, source_factors: Ints, target_factors: Ints, seed: int) -> Tables:
    source, target, rows = memory.source, memory.target, _ChoiceRows(source_factors, target_factors)
    random = np.random.default_rng(seed)
    linked, sentences = target.links[:, LAST] >= 0, target.sentences_at(np.arange(len(target.words)))
    clause_ends = _clause_ends(source.words, source.marks)
    # An unlinked word, such as an article, goes with the next linked one.
    partners = target.links[next_flagged(linked), LAST]
    translated = np.where(linked, source.words[partners], UNKNOWN)
    translations = target.words[np.argsort(translated, kind="stable")]
    starts = starts_of(np.bincount(translated))
    cases = np.flatnonzero(target.words != END)

    def batch(chosen: Places) -> Batch:
        places = cases[chosen]
        sentence, word = sentences[places], translated[places, None]
        negatives = translations[random.integers(starts[word], starts[word + 1], (len(places), NEGATIVES))]
        candidates = np.column_stack([target.words[places], negatives])
        bounds = source.starts[sentence] - 1, source.starts[sentence + 1] - 1
        contexts = (
            rows.of_source(source.words, clause_ends, partners[places], *bounds),
            _window(rows.target, _TARGET, target.words, places, target.starts[sentence] - 1, places),
            rows.linked + linked[places].astype(np.int32),
        )
        truths = np.tile(np.arange(1 + NEGATIVES) == 0, (len(places), 1))
        return np.column_stack(contexts), rows.outcome.take(candidates, axis=0), truths

    updates = min(_CHOICE_EPOCHS * len(cases), _MOST_CHOICE_UPDATES)
    return {"choice_table": _train(rows.size, len(cases), updates, batch, random)}


class WordChoice:
    """The network, with all that does not depend on the hypothesis summed beforehand."""

    def __init__(self, tables: Tables, marks: Ints) -> None:
        self._marks = marks
        self._table: Floats = tables["choice_table"]
        self._rows = rows = _ChoiceRows(tables["source_factors"], tables["target_factors"])
        self.vectors = np.zeros((len(rows.target), 1 + HISTORY, WIDTH), np.float32)
        """`vectors[word, 0]` is the word as an outcome, and `vectors[word, n]` as seen from n words later."""
        for (offset, _), slot in zip((*_TARGET, *_OUTCOME), (*rows.target.T, *rows.outcome.T), strict=True):
            self.vectors[:, -offset] += self._table[slot]

    def contexts(self, words: Ints) -> Floats:
        """Shape (positions, unlinked or linked, width), for input that has END before and after it."""
        centres = np.arange(1, len(words) - 1)
        bounds = np.zeros_like(centres), np.full_like(centres, len(words) - 1)
        rows = self._rows.of_source(words, _clause_ends(words, self._marks), centres, *bounds)
        return _summed(self._table, rows)[:, None] + self._table[self._rows.linked :][:2]


# Which of two source words is translated first, given the words around each (after Tromble and Eisner).

REACH = 8
"""The network judges words up to this far apart."""
_FAR_COST = -2.5
_MOST_COST = -5.0
_ORDER_EPOCHS = 3
_MOST_ORDER_UPDATES = 2_000_000
_AROUND = (
    *((offset, FORM) for offset in (-1, 0, 1)),
    *((offset, CLASS) for offset in (-2, -1, 0, 1, 2)),
    (0, ENDING),
)
_MOST_MARKS = 2
_SEEN_BETWEEN = 3
"""Up to this distance, the slots around two words take in all that is between them."""


class _OrderRows:
    def __init__(self, factors: Ints) -> None:
        index = EmbeddingIndex()
        self._left, self._right = index.rows(factors, _AROUND), index.rows(factors, _AROUND)
        self._middle = index.rows(factors, [(0, CLASS)])[:, 0]
        self._distance, self._marks = index.reserve(REACH + 1), index.reserve(_MOST_MARKS + 1)
        self._outcome = index.reserve(REACH + 1)
        self.size = index.size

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
            _window(self._left, _AROUND, words, lefts, low, high),
            _window(self._right, _AROUND, words, rights, low, high),
            self._middle[words[(lefts + rights) // 2]] * (distances > _SEEN_BETWEEN),
            self._distance + distances,
            self._marks + np.minimum(marks_so_far[rights - 1] - marks_so_far[lefts], _MOST_MARKS),
        )
        outcomes = self._outcome + distances[:, None] * np.array([0, 1])
        return np.column_stack(contexts).astype(np.int32), outcomes[:, None].astype(np.int32)


def learn_word_order(memory: Memory, factors: Ints, seed: int) -> Tables:
    source, rows = memory.source, _OrderRows(factors)
    sentences = source.sentences_at(np.arange(len(source.words)))
    marks_so_far, middles = np.cumsum(source.marks[source.words]), source.links.sum(axis=1)
    lefts, rights = _ordered_pairs(source, sentences, middles)

    def batch(chosen: Places) -> Batch:
        left, right, sentence = lefts[chosen], rights[chosen], sentences[lefts[chosen]]
        bounds = source.starts[sentence] - 1, source.starts[sentence + 1] - 1
        in_order = middles[left] < middles[right]
        return *rows.of_pairs(source.words, marks_so_far, left, right, *bounds), in_order[:, None]

    updates = min(_ORDER_EPOCHS * len(lefts), _MOST_ORDER_UPDATES)
    return {"order_table": _train(rows.size, len(lefts), updates, batch, np.random.default_rng(seed))}


def _ordered_pairs(source: IndexedSide, sentences: Ints, middles: Places) -> tuple[Ints, Ints]:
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
        self._rows = _OrderRows(tables["source_factors"])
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
        hidden = np.maximum(_summed(self._table, contexts), 0)
        odds = (hidden * _summed(self._table, outcomes[:, 0])).sum(axis=1)
        costs = np.where(distances < 0, _FAR_COST, 0.0)
        costs[lefts, rights], costs[rights, lefts] = np.clip([odds, -odds], _MOST_COST, 0)
        return costs


# Scoring target words as they are written, each after those before it.

_SLOTS = 2048
_NEIGHBOURS = 10
_EVEN_ODDS = -math.log(NEGATIVES)
"""What the network gives a word that is just as likely here as elsewhere."""
_MOST_CHOICE_GAIN = 3.0

CONTEXT = np.dtype(
    [
        ("word_state", "i4"),
        ("class_state", "i4"),
        ("history", "i4", HISTORY),  # the last words, latest first
        ("features", "f4", FEATURES - OWN_FEATURES),  # what the latest fragment added, beyond its own
    ],
    align=True,
)
"""What the models remember of the words so far. All zeros is no context at all."""


class TargetModels(NamedTuple):
    """Made ready for one input."""

    word_model: Ints
    class_model: Ints
    classes: Ints
    choice_vectors: Floats
    choice_contexts: Floats
    ngram_keys: Longs
    ngram_closeness: Floats
    agreed_keys: Longs
    """Those of `agreed_ngrams`, or none."""


def neighbour_ngrams(memory: Memory, similarity: Similarity, words: Ints) -> tuple[Longs, Floats]:
    """A hash table of the words and bigrams of the neighbours' translations, each with its best closeness.

    Those that translate words which the input lacks are left out.
    """
    keys, closeness = np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS, np.float32)
    _gather_ngrams(memory.source, memory.target, similarity, words, keys, closeness)
    return keys, closeness


def agreed_ngrams(words: Sequence[int]) -> Longs:
    """A hash table of the bigrams and trigrams of an engine's translation. It is empty if there is none."""
    keys = np.zeros(_SLOTS if words else 0, np.int64)
    if words:
        _gather_agreed(np.array([END, END, *words[: _SLOTS // 4], END], np.int64), keys)
    return keys


@lean_kernel
def _gather_agreed(words: Longs, keys: Longs) -> None:
    for place in range(2, len(words)):
        bigram = (HASH_BASE + words[place]) * HASH_BASE + words[place - 1]
        for key in (bigram, bigram * HASH_BASE + words[place - 2]):
            keys[_slot(keys, key)] = key


@lean_kernel
def _gather_ngrams(
    source: IndexedSide,
    target: IndexedSide,
    similarity: Similarity,
    words: Ints,
    keys: Longs,
    closeness: Floats,
) -> None:
    used = 0
    for sentence in similarity.neighbours[:_NEIGHBOURS]:
        run = 1  # How many words in a row belong. The END before the sentence does.
        for place in range(target.starts[sentence], target.starts[sentence + 1]):
            partner = target.links[place, LAST]
            belongs = partner < 0
            for word in words:
                belongs |= word == source.words[partner]
            run, key = run + 1 if belongs else 0, 1
            for back in range(min(run, 2) if used < _SLOTS // 2 else 0):
                key = key * HASH_BASE + target.words[place - back]
                slot = _slot(keys, key)
                used += keys[slot] == 0
                keys[slot], closeness[slot] = key, max(closeness[slot], similarity.closeness[sentence])


@lean_kernel
def _slot(keys: Longs, key: int) -> int:
    slot = key & (_SLOTS - 1)
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) & (_SLOTS - 1)
    return slot


@lean_kernel
def score_words(
    context: np.void, rows: Ints, first: int, end: int, closes: bool, models: TargetModels
) -> None:
    """Add `rows[first:end]` to a record with the fields of CONTEXT, and then END if they close the sentence."""
    word_model, class_model, classes, vectors, choice_contexts, ngram_keys, closeness, agreed = models
    features, history = context["features"], context["history"]
    for row in range(first, end + closes):
        word = as_int(rows[row, WORD] if row < end else END)
        score, context["word_state"] = advance(word_model, as_int(context["word_state"]), word)
        features[Feature.WORD_MODEL - OWN_FEATURES] += score
        score, context["class_state"] = advance(
            class_model, as_int(context["class_state"]), as_int(classes[word])
        )
        features[Feature.CLASS_MODEL - OWN_FEATURES] += score
        last, earlier, earliest = history[0], history[1], history[2]
        key = HASH_BASE + word
        bigram = key * HASH_BASE + last
        features[Feature.NEIGHBOUR_WORDS - OWN_FEATURES] += closeness[_slot(ngram_keys, key)]
        features[Feature.NEIGHBOUR_BIGRAMS - OWN_FEATURES] += closeness[_slot(ngram_keys, bigram)]
        if len(agreed) and agreed[_slot(agreed, bigram)]:
            features[Feature.AGREED_BIGRAMS - OWN_FEATURES] += 1
            features[Feature.AGREED_TRIGRAMS - OWN_FEATURES] += (
                agreed[_slot(agreed, bigram * HASH_BASE + earlier)] != 0
            )
        if row < end:
            partner, is_linked, odds = rows[row, PARTNER], rows[row, IS_LINKED], 0
            for unit in range(WIDTH):
                past = vectors[last, 1, unit] + vectors[earlier, 2, unit] + vectors[earliest, 3, unit]
                hidden = max(choice_contexts[partner, is_linked, unit] + past, np.float32(0))
                odds += int(np.int32(hidden * vectors[word, 0, unit] * SCALE))
            gain = min(odds * (1 / SCALE) - _EVEN_ODDS, _MOST_CHOICE_GAIN)
            features[Feature.WORD_CHOICE - OWN_FEATURES] += gain
        history[0], history[1], history[2] = word, last, earlier


def score_alone(table: FragmentTable, models: TargetModels) -> Floats:
    """Each fragment's features with no words before it: an estimate of how it will score in place."""
    contexts = np.zeros(len(table.fragments), CONTEXT)
    _score_each(table.fragments, table.rows, models, contexts)
    return contexts["features"]


@lean_kernel
def _score_each(fragments: Records, rows: Ints, models: TargetModels, contexts: Records) -> None:
    for index in range(len(fragments)):
        first = as_int(fragments[index]["first"])
        score_words(contexts[index], rows, first, first + fragments[index]["length"], False, models)

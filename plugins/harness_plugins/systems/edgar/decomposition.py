"""Decomposition: matching the input against the case base, and reducing it bottom-up on a chart.

A matched span becomes a variable, which a template of the next level can take.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from harness_plugins.language.arrays import Doubles, Flags, Ints, running_total
from harness_plugins.language.surface.repair import is_positional
from harness_plugins.language.tokens import is_word
from harness_plugins.systems.decoding import FeatureValues
from harness_plugins.systems.edgar.case_base import CaseBase
from harness_plugins.systems.edgar.morphology import Phrase, Vocabulary
from harness_plugins.systems.edgar.templates import (
    END,
    FIRST_END,
    FIRST_START,
    LONGEST_CASE,
    LONGEST_SPAN,
    SECOND_END,
    SECOND_START,
    START,
    Hasher,
    case_layouts,
    is_swapped,
    layouts,
    over_words,
    variable_labels,
)

_CACHED_LENGTHS = 64
WORD, COPY = -1, -2
"""In place of an entry of the case base: a word from the lexicon (or none), or the source word itself."""


@dataclass(frozen=True)
class CaseMatches:
    """The last axis of each array has an entry per match."""

    source: Ints
    """Layouts over the input."""
    target: Ints
    """Layouts over `Vocabulary.symbols`."""
    entries: Ints
    scores: Doubles
    features: Sequence[tuple[range, FeatureValues]] = ()
    """What the scores add to those of the entries, each for some of the matches."""


class Candidates(NamedTuple):
    """Entries that fit spans of the input. The last axis of each array has one."""

    source: Ints
    example: Ints
    """The layout of its source in the examples."""
    target: Ints
    entries: Ints
    is_needless: Flags
    """It fits by its lexemes alone, where another has the very forms."""


def find_entries(base: CaseBase, phrase: Phrase, spans: Ints) -> Candidates:
    """Entries with the lexemes of these layouts: the best with their very forms, and the commonest with others."""
    labels = variable_labels(phrase.analysis.roles, spans)
    similar_patterns, similar = base.with_lexemes(Hasher(phrase.analysis.lexemes).hash(spans, labels))
    known, patterns = np.unique(similar_patterns, return_inverse=True)
    spans = spans[:, known]
    forms = Hasher(phrase.analysis.forms).hash(spans, labels[:, known])
    exact_patterns, exact = base.with_forms(forms)
    differs = base.forms[similar] != forms[patterns]
    patterns, entries = np.append(exact_patterns, patterns[differs]), np.append(exact, similar[differs])
    source = spans[:, patterns]
    example, target = base.bounds(entries)
    is_needless = np.bincount(exact_patterns, minlength=len(known))[patterns] > 0
    is_needless[: len(exact)] = False
    allowed = np.flatnonzero(~_swaps_arguments(phrase, source, target))
    return Candidates(
        source[:, allowed], example[:, allowed], target[:, allowed], entries[allowed], is_needless[allowed]
    )


def match(base: CaseBase, vocabulary: Vocabulary, phrase: Phrase) -> CaseMatches:
    """The entries that fit, by lexeme only where none has the forms; and each token as its own translation."""
    length = len(phrase.keys)
    found = find_entries(base, phrase, np.hstack([short_spans(length), _example_spans(length)]))
    kept, places = ~found.is_needless, np.arange(length)
    copies = vocabulary.first_word + vocabulary.target.encode(phrase.keys)
    return CaseMatches(
        np.hstack([found.source[:, kept], case_layouts(places, places + 1)]),
        np.hstack([found.target[:, kept], case_layouts(copies, copies + 1)]),
        np.append(found.entries[kept], np.full(length, COPY, np.int32)),
        np.append(base.scores[found.entries[kept]], np.zeros(length)),
    )


@lru_cache(_CACHED_LENGTHS)
def _example_spans(length: int) -> Ints:
    """Where whole examples may fit: on any long span, or on all of the input but for one variable."""
    starts, ends = np.triu_indices(length + 1, 1)
    long, short = ends - starts > LONGEST_CASE, (ends - starts < length) & (ends - starts <= LONGEST_SPAN)
    generalised = case_layouts(np.zeros_like(starts[short]), np.full_like(starts[short], length))
    generalised[FIRST_START], generalised[FIRST_END] = starts[short], ends[short]
    return np.hstack([case_layouts(starts[long], ends[long]), generalised])


@cache
def short_spans(length: int) -> Ints:
    """Every layout at every place of an input of this length; shape (6, patterns)."""
    placed = (layouts()[:, None, :] + np.arange(length, dtype=np.int32)[:, None]).reshape(
        -1, layouts().shape[1]
    )
    return np.ascontiguousarray(placed[placed[:, END] <= length].T)


def _swaps_arguments(phrase: Phrase, source: Ints, target: Ints) -> Flags:
    """Whether a template would move one `%s` past another, which would change the value that each is given."""
    positional = running_total(np.array([is_positional(key) for key in phrase.keys], np.int64))
    first, second = (
        positional[source[[FIRST_END, SECOND_END]]] > positional[source[[FIRST_START, SECOND_START]]]
    )
    swaps: Flags = first & second & is_swapped(target)
    return swaps


class Tree(NamedTuple):
    """A match, what fills each of its variables, and the sum of the scores of them all."""

    match: int
    fillers: tuple[Tree, ...]
    score: float


Decomposition = list[Tree]
"""The input as a row of reduced spans."""


_UNMATCHED, _STEP, _WEIGHT = 1 << 50, 1 << 38, 1 << 24
"""A cost holds three counts in one number, so that each decides only where those before it tie."""


def decompose(phrase: Phrase, matches: CaseMatches) -> Decomposition:
    """The reduction with the fewest words unmatched, then the fewest steps, then the highest product of weights.

    A step is to use an entry that has words, or to set a span beside the others.
    """
    length, source = len(phrase.keys), matches.source
    is_unmatched = (matches.entries == COPY) & np.array([*map(is_word, phrase.keys)])[source[START]]
    has_words = over_words(np.arange(length + 1), source) > 0
    costs = _UNMATCHED * is_unmatched + _STEP * has_words - (_WEIGHT * matches.scores).astype(np.int64)
    # Each match's span and variables, as numbers. A variable that is not there is 0, and costs nothing.
    spans = np.where(source[::2] < source[1::2], source[::2] * length + source[1::2], 0)
    chart, made = {0: 0}, dict[int, int]()
    # Shortest first, so that a variable's filler is ready before its template.
    order = np.argsort(source[END] - source[START], kind="stable")
    for number, own, span, first, second in np.vstack([order, costs[order], spans[:, order]]).T.tolist():
        if first in chart and second in chart:
            cost = own + chart[first] + chart[second]
            if span not in chart or cost < chart[span]:
                chart[span], made[span] = cost, number

    def tree(number: int) -> Tree:
        fillers = tuple(tree(made[span]) for span in spans[1:, number].tolist() if span)
        return Tree(number, fillers, matches.scores.item(number) + sum(filler.score for filler in fillers))

    rows: dict[int, tuple[int, list[int]]] = {0: (0, [])}
    for span, number in sorted(made.items()):
        start, end = source[: END + 1, number].tolist()
        cost = rows[start][0] + chart[span] + _STEP
        if end not in rows or cost < rows[end][0]:
            rows[end] = cost, [*rows[start][1], number]
    return list(map(tree, rows[length][1]))

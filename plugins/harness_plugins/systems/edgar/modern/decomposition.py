"""Decomposition with a log-linear model: matches scored by their context, and a chart parser with a language model."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from harness.api import lean_kernel
from harness_plugins.language.arrays import Doubles, Ints, Longs
from harness_plugins.language.bitext import END as SENTENCE_END
from harness_plugins.language.bitext import START as SENTENCE_START
from harness_plugins.language.bitext import UNKNOWN
from harness_plugins.language.ngrams import NgramModel, advance
from harness_plugins.language.tokens import is_protected
from harness_plugins.systems.decoding import Features, FeatureValues, Weights
from harness_plugins.systems.edgar.case_base import CaseBase
from harness_plugins.systems.edgar.decomposition import (
    COPY,
    WORD,
    CaseMatches,
    Decomposition,
    Tree,
    find_entries,
    short_spans,
)
from harness_plugins.systems.edgar.morphology import CoarseTag, Phrase, Vocabulary
from harness_plugins.systems.edgar.templates import (
    END,
    FIRST_END,
    FIRST_START,
    LONGEST_SPAN,
    SECOND_END,
    SECOND_START,
    START,
    case_layouts,
    word_places,
)

_MOST_TRANSLATIONS = 3
_LEAST_COUNT_TO_OMIT = 8


class Matcher:
    def __init__(self, base: CaseBase, vocabulary: Vocabulary, weights: Weights) -> None:
        self._weights = weights
        self._base = base
        self._vocabulary = vocabulary
        self._translations = cache(self._likeliest)
        self._is_boundary = np.zeros(len(vocabulary.source.tokens) + 1, bool)
        self._is_boundary[vocabulary.source.starts] = True

    def match(self, phrase: Phrase) -> CaseMatches:
        stored, words = self._stored(phrase), self._words(phrase)
        source, target = np.hstack([stored.source, words.source]), np.hstack([stored.target, words.target])
        scores = np.append(stored.scores, words.scores)
        [(first, of_stored)], [(_, of_words)] = stored.features, words.features
        features = [(first, of_stored), (range(first.stop, len(scores)), of_words)]
        return CaseMatches(source, target, np.append(stored.entries, words.entries), scores, features)

    def features(self, matches: CaseMatches, match: int) -> Features:
        entry = matches.entries.item(match)
        found = dict(self._base.features(entry)) if entry >= 0 else {}
        for covered, features in matches.features:
            if match in covered:
                found |= {
                    name: np.asarray(values).item(match - covered.start) for name, values in features.items()
                }
        return found

    def _stored(self, phrase: Phrase) -> CaseMatches:
        found = find_entries(self._base, phrase, short_spans(len(phrase.keys)))
        source, example, target, entries, is_needless = found
        features: FeatureValues = {
            "needless_abstraction": is_needless,
            **self._likeness(phrase, source, example),
        }
        scores = self._base.scores[entries] + self._weights.scores(features)
        return CaseMatches(source, target, entries, scores, [(range(len(scores)), features)])

    def _likeness(self, phrase: Phrase, source: Ints, example: Ints) -> dict[str, Longs]:
        """How the matched words, and their neighbours, compare with those of the example."""
        analysis, words = self._vocabulary.analysis, self._vocabulary.source.tokens
        places, is_word = word_places(source)
        forms = analysis.forms[words.take(word_places(example)[0], mode="clip")]
        differs = is_word & (forms != phrase.analysis.forms.take(places, mode="clip"))
        is_content = phrase.analysis.roles.take(places, mode="clip") == CoarseTag.CONTENT
        padded = np.append(phrase.words, -1)
        neighbours = words.take([example[START] - 1, example[END]], mode="clip")
        return {
            "other_content_forms": (differs & is_content).sum(axis=0),
            "other_function_forms": (differs & ~is_content).sum(axis=0),
            "same_context": (neighbours == padded[[source[START] - 1, source[END]]]).sum(axis=0),
            "same_boundary": (
                self._is_boundary[example[: END + 1]] & (source[: END + 1] == [[0], [len(phrase.keys)]])
            ).sum(axis=0),
        }

    def _words(self, phrase: Phrase) -> CaseMatches:
        """For each token: itself, and what the lexicon offers, which may be to leave it out."""
        vocabulary = self._vocabulary
        rows = []
        for place, (key, word) in enumerate(zip(phrase.keys, phrase.words.tolist(), strict=True)):
            rows.append((place, vocabulary.target.ids.get(key, UNKNOWN), COPY, 1.0))
            if word != UNKNOWN and phrase.analysis.roles[place] != CoarseTag.PROTECTED:
                rows += [(place, target, WORD, share) for target, share in self._translations(word)]
        places, targets, entries, shares = (np.array(values) for values in zip(*rows, strict=True))
        is_omitted = (entries == WORD) & (targets == UNKNOWN)
        is_translated = (entries == WORD) & ~is_omitted
        roles = phrase.analysis.roles[places]
        features = {
            "copy": (entries == COPY) & (roles != CoarseTag.PROTECTED),
            "word": is_translated,
            "word_likelihood": is_translated * np.log(shares),
            "omission": is_omitted,
            "omission_likelihood": is_omitted * np.log(shares),
            "omitted_content": is_omitted & (roles == CoarseTag.CONTENT),
        }
        scores = self._weights.scores(features)
        starts = vocabulary.first_word + targets
        source, target = case_layouts(places, places + 1), case_layouts(starts, starts + ~is_omitted)
        return CaseMatches(source, target, entries.astype(np.int32), scores, [(range(len(scores)), features)])

    def _likeliest(self, word: int) -> list[tuple[int, float]]:
        """A word's translations and their probabilities, best first. UNKNOWN is none at all."""
        # A rare word that found no link says more about the alignment than about the word.
        may_vanish = self._vocabulary.source.counts[word] >= _LEAST_COUNT_TO_OMIT
        return [
            (target, share)
            for target, share in self._vocabulary.lexicon.translations(word)[:_MOST_TRANSLATIONS]
            if (may_vanish if target == UNKNOWN else not is_protected(self._vocabulary.target.words[target]))
        ]


# Chart parsing: the best ways to reduce the input, given its matches.

_WIDTH = 8
"""How many reductions of each span are kept."""


class Decomposer:
    def __init__(self, vocabulary: Vocabulary, model: NgramModel, fluency_weight: float) -> None:
        self._symbols, self._first_word = vocabulary.symbols, vocabulary.first_word
        self._model, self._fluency_weight = model, fluency_weight

    def decompose(self, length: int, matches: CaseMatches, most: int) -> list[Decomposition]:
        """Of an input of this many tokens, best first."""
        starts, ends = matches.source[::2], matches.source[1::2]
        goals = np.where(starts < ends, _goal(starts, ends, length), NO_FILLER)
        rules = np.vstack([np.vstack([matches.target, goals]).T, _row_rules(length, self._first_word)])
        rule_scores = np.append(matches.scores, np.zeros(len(rules) - len(matches.scores)))
        order = np.lexsort((-rule_scores, rules[:, GOAL]))
        rules = np.ascontiguousarray(rules[order], np.int32)
        items = np.zeros((rules[-1, GOAL] + 1, _WIDTH + 1, ITEM_COLUMNS), np.int64)
        scores = np.full((*items.shape[:2], SCORE_COLUMNS), -np.inf)
        _fill_chart(
            rules, rule_scores[order], self._symbols, self._model.rows, self._fluency_weight, items, scores
        )
        trees = _Trees(items, rules, order, matches.scores)
        ranks = np.flatnonzero(np.isfinite(scores[-1, :_WIDTH, SCORE]))[:most]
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
            match = self._matches.item(self._items.item(goal, rank, RULE))
            fillers = tuple(self._tree(*filler) for filler in self._fillers(goal, rank))
            score = self._match_scores.item(match) + sum(filler.score for filler in fillers)
            self._made[goal, rank] = Tree(match, fillers, score)
        return self._made[goal, rank]

    def _fillers(self, goal: int, rank: int) -> Iterator[tuple[int, int]]:
        rule, *ranks = self._items[goal, rank, : SECOND_RANK + 1].tolist()
        for filler, its_rank in zip(self._rules[rule, FIRST_FILLER:].tolist(), ranks, strict=True):
            if filler != NO_FILLER:
                yield filler, its_rank


def _goal[Places: (int, Ints)](starts: Places, ends: Places, length: int) -> Places:
    """Spans are numbered shortest first, so that a variable's filler is ready before its template."""
    goals: Places = (ends - starts - 1) * length + starts
    return goals


@cache
def _row_rules(length: int, first_word: int) -> Ints:
    """Rules that set reduced spans side by side, between the sentence's start and end, in the source's order."""
    opening, closing = first_word + SENTENCE_START, first_word + SENTENCE_END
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


# Finding the best few ways to fill a goal, given rules whose variables are filled by earlier goals.
#
# A rule's words are a stretch of `symbols`, with a gap for each variable. Where two pieces meet, the first
# words of the second are scored again after the first: that is their boundary friction.

NO_FILLER = -1
GOAL, FIRST_FILLER, SECOND_FILLER = 6, 7, 8
"""A rule's columns after its target layout: the goal that it fills, and those that fill its variables."""

RULE, FIRST_RANK, SECOND_RANK, _LENGTH, _STATE, _DIGEST, _LEADING = range(7)
"""An item's columns: how it was made, then what a join needs. Its first words start at `_LEADING`."""
_BOUNDARY_WORDS = 2
ITEM_COLUMNS = _LEADING + _BOUNDARY_WORDS
SCORE_COLUMNS = 2
SCORE, _LEADING_FLUENCY = range(SCORE_COLUMNS)
_MARGIN = 1.0
"""How much better a lesser filler may be expected to join than the best one."""
_SCATTER = 2654435761


@lean_kernel
def _fill_chart(
    rules: Ints,
    rule_scores: Doubles,
    symbols: Ints,
    model: Ints,
    fluency_weight: float,
    items: Longs,
    scores: Doubles,
) -> None:
    """Write each goal's best items, best first. Rules come in the order of their goals.

    `items` has shape (goals, width + 1, ITEM_COLUMNS), and `scores` (goals, width + 1, SCORE_COLUMNS), which
    starts at minus infinity. The last place of a goal holds the item on trial.
    """
    width = items.shape[1] - 1
    for number in range(len(rules)):
        goal, first, second = rules[number, GOAL], rules[number, FIRST_FILLER], rules[number, SECOND_FILLER]
        gain = np.inf
        for first_rank in range(width if first >= 0 else 1):
            for second_rank in range(width // (first_rank + 1) if second >= 0 else 1):
                parts = rule_scores[number]
                parts += scores[first, first_rank, SCORE] if first >= 0 else 0.0
                parts += scores[second, second_rank, SCORE] if second >= 0 else 0.0
                if parts == -np.inf or parts + gain + _MARGIN < scores[goal, width - 1, SCORE]:
                    break
                items[goal, width, RULE] = number
                items[goal, width, FIRST_RANK], items[goal, width, SECOND_RANK] = first_rank, second_rank
                fluency = fluency_weight * _join(rules, symbols, model, items, scores, goal)
                if gain == np.inf:
                    gain = fluency
                scores[goal, width, SCORE] = parts + fluency
                _admit(items, scores, goal)


@lean_kernel
def _join(rules: Ints, symbols: Ints, model: Ints, items: Longs, scores: Doubles, goal: int) -> float:
    """Complete the item on trial, and return the log probability that it adds to that of its fillers."""
    trial = items.shape[1] - 1
    rule = items[goal, trial, RULE]
    place, state, length, digest = rules[rule, START], 0, 0, 0
    fluency = leading_fluency = 0.0
    while place < rules[rule, END]:
        filler, rank, size, following = NO_FILLER, 0, 1, place + 1
        if place == rules[rule, FIRST_START]:
            filler, following = rules[rule, FIRST_FILLER], rules[rule, FIRST_END]
            rank = items[goal, trial, FIRST_RANK]
        elif place == rules[rule, SECOND_START]:
            filler, following = rules[rule, SECOND_FILLER], rules[rule, SECOND_END]
            rank = items[goal, trial, SECOND_RANK]
        if filler >= 0:
            size = items[filler, rank, _LENGTH]
            fluency -= scores[filler, rank, _LEADING_FLUENCY]
            digest += items[filler, rank, _DIGEST]
        else:
            digest += (symbols[place] + 1) ** 2 * _SCATTER % 1_000_000_007
        for offset in range(min(size, _BOUNDARY_WORDS)):
            word = items[filler, rank, _LEADING + offset] if filler >= 0 else symbols[place]
            probability, state = advance(model, state, word)
            fluency += probability
            if length + offset < _BOUNDARY_WORDS:
                items[goal, trial, _LEADING + length + offset] = word
                leading_fluency += probability
        if size > _BOUNDARY_WORDS:
            state = items[filler, rank, _STATE]
        length += size
        place = following
    items[goal, trial, _LENGTH] = length
    items[goal, trial, _STATE] = state
    items[goal, trial, _DIGEST] = digest
    scores[goal, trial, _LEADING_FLUENCY] = leading_fluency
    return fluency


@lean_kernel
def _admit(items: Longs, scores: Doubles, goal: int) -> None:
    """Give the item on trial its rank, in place of a worse one with the same words, or else of the worst."""
    trial = items.shape[1] - 1
    score = scores[goal, trial, SCORE]
    rank = 0
    while rank < trial - 1 and scores[goal, rank, SCORE] > -np.inf:
        is_alike = items[goal, rank, _DIGEST] == items[goal, trial, _DIGEST]
        if (
            is_alike
            and items[goal, rank, _LEADING] == items[goal, trial, _LEADING]
            and items[goal, rank, _STATE] == items[goal, trial, _STATE]
        ):
            break
        rank += 1
    if score <= scores[goal, rank, SCORE]:
        return
    while True:
        moves_up = rank > 0 and scores[goal, rank - 1, SCORE] < score
        origin = rank - 1 if moves_up else trial
        for column in range(ITEM_COLUMNS):
            items[goal, rank, column] = items[goal, origin, column]
        for column in range(SCORE_COLUMNS):
            scores[goal, rank, column] = scores[goal, origin, column]
        if not moves_up:
            return
        rank -= 1

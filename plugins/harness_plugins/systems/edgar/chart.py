"""Finding the best few ways to fill a goal, given rules whose variables are filled by earlier goals.

A rule's words are a stretch of `symbols`, with a gap for each variable. Where two pieces meet, the first
words of the second are scored again after the first: that is the friction of the joint.
"""

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Doubles, Ints, Longs
from harness_plugins.language.ngrams import advance
from harness_plugins.systems.edgar.layouts import (
    END,
    FIRST_END,
    FIRST_START,
    SECOND_END,
    SECOND_START,
    START,
)

NO_FILLER = -1
GOAL, FIRST_FILLER, SECOND_FILLER = 6, 7, 8
"""A rule's columns after its target layout: the goal that it fills, and those that fill its variables."""

RULE, FIRST_RANK, SECOND_RANK, _LENGTH, _STATE, _DIGEST, _LEADING = range(7)
"""An item's columns: how it was made, then what a joint needs. Its first words start at `_LEADING`."""
_JOINT_WORDS = 2
ITEM_COLUMNS = _LEADING + _JOINT_WORDS
SCORE_COLUMNS = 2
SCORE, _LEADING_FLUENCY = range(SCORE_COLUMNS)
_MARGIN = 1.0
"""How much better a lesser filler may be expected to join than the best one."""
_SCATTER = 2654435761


@kernel
def fill(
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


@kernel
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
        for offset in range(min(size, _JOINT_WORDS)):
            word = items[filler, rank, _LEADING + offset] if filler >= 0 else symbols[place]
            probability, state = advance(model, state, word)
            fluency += probability
            if length + offset < _JOINT_WORDS:
                items[goal, trial, _LEADING + length + offset] = word
                leading_fluency += probability
        if size > _JOINT_WORDS:
            state = items[filler, rank, _STATE]
        length += size
        place = following
    items[goal, trial, _LENGTH] = length
    items[goal, trial, _STATE] = state
    items[goal, trial, _DIGEST] = digest
    scores[goal, trial, _LEADING_FLUENCY] = leading_fluency
    return fluency


@kernel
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

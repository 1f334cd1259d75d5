"""An n-gram model with interpolated, modified Kneser-Ney smoothing (Chen and Goodman).

The model is one integer array of three columns. Each context has a row (number of followers, row of the
next shorter context, back-off weight), and below it a row per word seen to follow it, in order (word, row
of the context that results, log probability). A state is the row of a context. Row 0 is the empty context,
which every word follows. Paths with equal states have equal futures, so a search can merge them.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from harness.api import Host, Tables, Training, lean_kernel
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Floats,
    Ints,
    Longs,
    as_int,
    factorise,
    owners,
    pack,
    starts_of,
    unpack,
)
from harness_plugins.language.bitext import END, START, Bitext, BitextSide, learn_bitext
from harness_plugins.language.markers import Category, Markers
from harness_plugins.language.tokens import Kind, kind

ORDER = 5
_UNIT = 2.0**-20
"""Natural logarithms are stored as whole multiples of this."""
_USUAL_DISCOUNTS = (0.0, 0.6, 1.1, 1.5)
"""For counts of 0, 1, 2 and more, when there is too little text to estimate them."""


def learn_target_model(training: Training, host: Host) -> Tables:
    target = Bitext(host.shared(learn_bitext)).target
    return {"word_model": estimate(target.tokens, target.starts, len(target.words), ORDER)}


@lean_kernel
def advance(rows: Ints, state: int, word: int) -> tuple[float, int]:
    """The natural logarithm of the word's probability in this state, and the state after it."""
    backoff = 0
    while state != 0:
        row, remaining = state + 1, rows[state, 0]
        while remaining > 1:
            half = remaining >> 1
            row += half * (rows[row + half, 0] <= word)
            remaining -= half
        if rows[row, 0] == word:
            return (backoff + rows[row, 2]) * _UNIT, as_int(rows[row, 1])
        backoff += rows[state, 2]
        state = rows[state, 1]
    return (backoff + rows[word + 1, 2]) * _UNIT, as_int(rows[word + 1, 1])


class NgramModel:
    """The rows that `advance` reads, and the state at the start of a sentence."""

    def __init__(self, rows: Ints) -> None:
        self.rows: Ints = np.require(rows, np.int32, ["C", "W"])
        self.start = int(self.rows[START + 1, 1])

    def log_probability(self, sentence: Iterable[int]) -> float:
        total, state = 0.0, self.start
        for word in (*sentence, END):
            score, state = advance(self.rows, state, word)
            total += score
        return total


@dataclass(frozen=True)
class _Level:
    """The n-grams of one length, sorted. `prefixes` and `suffixes` index the level below."""

    prefixes: Ints
    suffixes: Ints
    words: Ints
    counts: Ints
    opens_sentence: Flags


def estimate(tokens: Ints, starts: Ints, vocabulary_size: int, order: int) -> Ints:
    """A model of the sentences `tokens[starts[i]:starts[i + 1]]`, whose ids leave START and END free."""
    levels = _count(_with_boundaries(tokens, starts), vocabulary_size, order)
    return _lay_out(levels, *_smooth(levels))


def _with_boundaries(tokens: Ints, starts: Ints) -> Ints:
    sentences = np.arange(len(starts) - 1)
    text = np.full(len(tokens) + 2 * len(sentences), END, np.int32)
    text[starts[:-1] + 2 * sentences] = START
    text[np.arange(len(tokens)) + 2 * owners(starts) + 1] = tokens
    return text


def _count(text: Ints, size: int, order: int) -> list[_Level]:
    words, nothing = np.arange(size, dtype=np.int32), np.zeros(size, np.int32)
    counts = np.bincount(text[text != START], minlength=size).astype(np.int32)
    levels = [_Level(nothing, nothing, words, counts, words == START)]
    ending_at = text
    for _ in range(1, order):
        places = np.flatnonzero((ending_at[:-1] >= 0) & (text[1:] != START)) + 1
        distinct, ngrams = np.unique(pack(ending_at[places - 1], text[places]), return_inverse=True)
        prefixes, words = unpack(distinct)
        suffixes = np.empty(len(distinct), np.int32)
        suffixes[ngrams] = ending_at[places]
        counts = np.bincount(ngrams).astype(np.int32)
        levels.append(_Level(prefixes, suffixes, words, counts, levels[-1].opens_sentence[prefixes]))
        ending_at = np.full(len(text), -1, np.int32)
        ending_at[places] = ngrams
    return levels


def _smooth(levels: list[_Level]) -> tuple[list[Floats], list[Floats]]:
    """Per level, each n-gram's probability, and the back-off weight of each context in the level below."""
    probabilities, backoffs = [], []
    shorter = np.array([1 / len(levels[0].words)], np.float32)
    for level, longer in zip(levels, [*levels[1:], None], strict=True):
        counts = level.counts
        if longer is not None:
            left_neighbours = np.bincount(longer.suffixes, minlength=len(counts))
            counts = np.where(level.opens_sentence, counts, left_neighbours)
        discounts = _discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(level.prefixes, counts, len(shorter))
        freed = np.bincount(level.prefixes, discounts, len(shorter))
        backoff = np.divide(freed, totals, out=np.ones(len(shorter)), where=totals > 0)
        own = (counts - discounts) / np.maximum(totals, 1)[level.prefixes]
        shorter = (own + backoff[level.prefixes] * shorter[level.suffixes]).astype(np.float32)
        probabilities.append(shorter)
        backoffs.append(backoff.astype(np.float32))
    return probabilities, backoffs


def _discounts(counts: Ints) -> Doubles:
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if seen.all():
        times = np.arange(1, 4)
        discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
        if (discounts > 0).all():
            return np.concatenate([[0.0], discounts])
    return np.array(_USUAL_DISCOUNTS)


def _lay_out(levels: list[_Level], probabilities: list[Floats], backoffs: list[Floats]) -> Ints:
    blocks = []
    # The state that each n-gram of the level below leads to, and the state of its suffix.
    states = suffix_states = np.zeros(1, np.int32)
    end = 0
    for depth, level in enumerate(levels):
        followers = np.bincount(level.prefixes, minlength=len(states))
        contexts = np.flatnonzero(followers)
        block = np.empty((len(contexts) + len(level.words), 3), np.int32)
        block[states[contexts] - end] = np.column_stack(
            [followers[contexts], suffix_states[contexts], _stored(backoffs[depth][contexts])]
        )
        rows = np.arange(len(level.words)) + np.cumsum(followers > 0)[level.prefixes]
        end += len(block)
        suffix_states = states[level.suffixes]
        states = suffix_states
        if depth + 1 < len(levels):
            onward = np.bincount(levels[depth + 1].prefixes, minlength=len(level.words))
            states = np.where(onward > 0, end + starts_of(onward + (onward > 0))[:-1], suffix_states)
        block[rows] = np.column_stack([level.words, states, _stored(probabilities[depth])])
        blocks.append(block)
    return np.concatenate(blocks)


def _stored(probabilities: Floats) -> Ints:
    return np.rint(np.log(probabilities) / _UNIT).astype(np.int32)


# A model of which function words and endings go together in the target language.
#
# The model of words knows "tous les titres" only if train has it. This one knows that "tous les" goes with words
# that end like "titres" and whose singular, like "titre", mostly follows "le".

_ENDING_LETTERS = 2
_SHORTEST_BASE = 3
_DETERMINERS = 4


def learn_agreement(target: BitextSide, markers: Markers) -> Tables:
    """A function word or a mark is its own class. Other words go by their ending and their usual determiner."""
    is_content = np.array(
        [word not in markers and kind(word) is not Kind.PUNCTUATION for word in target.words]
    )
    is_content[: END + 1] = False
    determiners = _usual_determiners(target, markers, is_content).tolist()
    traits = [
        (kind(word), word[-_ENDING_LETTERS:] if word.isalpha() else "", determiner) if content else word
        for word, content, determiner in zip(target.words, is_content.tolist(), determiners, strict=True)
    ]
    distinct, classes = factorise(traits)
    model = estimate(classes[target.tokens], target.starts, len(distinct), ORDER)
    return {"word_classes": classes, "class_model": model}


def _usual_determiners(target: BitextSide, markers: Markers, is_content: Flags) -> Longs:
    """Which of the most frequent determiners each word follows most, which in many languages gives its gender.

    A word counts with its base, if that is a word too: "images" with "image".
    """
    bases = np.array(
        [
            target.ids.get(word[:-1], own) if len(word) > _SHORTEST_BASE else own
            for word, own in target.ids.items()
        ]
    )
    determines = np.array([markers.category(word) in (Category.DET, Category.FUNC) for word in target.words])
    places = np.flatnonzero(determines[target.tokens[:-1]] & is_content[target.tokens[1:]])
    determiners, words = target.tokens[places], bases[target.tokens[places + 1]]
    frequent = np.argsort(-np.bincount(determiners), kind="stable")[:_DETERMINERS]
    # The first row stands for "none of them".
    counts = [
        np.zeros(len(bases)),
        *(np.bincount(words[determiners == one], minlength=len(bases)) for one in frequent),
    ]
    usual: Longs = np.argmax(counts, axis=0)[bases]
    return usual

import math
import random
from collections import Counter

import numpy as np
import pytest

from harness_plugins.language.arrays import starts_of
from harness_plugins.language.bitext import END, START, UNKNOWN
from harness_plugins.language.ngrams import NgramModel, advance, estimate


def model_of(sentences, size, order):
    tokens = np.array([word for sentence in sentences for word in sentence], np.int32)
    return NgramModel(estimate(tokens, starts_of([len(sentence) for sentence in sentences]), size, order))


def walk(model, words):
    """Their score from the start of a sentence, and the state after them."""
    total, state = 0.0, model.start
    for word in words:
        score, state = advance(model.rows, state, word)
        total += score
    return total, state


def text(count, size, seed):
    draw = random.Random(seed)
    words = range(END + 1, size)
    return [draw.choices(words, [word**-1.5 for word in words], k=draw.randint(0, 8)) for _ in range(count)]


class Textbook:
    """Interpolated, modified Kneser-Ney, straight from its definition."""

    def __init__(self, sentences, size, order):
        self.size, self.order = size, order
        padded = [(START, *sentence, END) for sentence in sentences]
        seen = Counter(
            line[end - length : end]
            for line in padded
            for end in range(2, len(line) + 1)
            for length in range(1, min(order, end) + 1)
        )
        extended = Counter(gram[1:] for gram in seen)
        self.counts = {
            gram: count if len(gram) == order or gram[0] == START else extended[gram]
            for gram, count in seen.items()
        }

    def probability(self, context, word):
        shorter = self.probability(context[1:], word) if context else 1 / self.size
        followers = {gram[-1]: count for gram, count in self.counts.items() if gram[:-1] == context}
        if not followers:
            return shorter
        times = Counter(count for gram, count in self.counts.items() if len(gram) == len(context) + 1)
        base = times[1] / (times[1] + 2 * times[2])
        discounts = [0, *(k - (k + 1) * base * times[k + 1] / times[k] for k in (1, 2, 3))]
        count, freed = followers.get(word, 0), sum(discounts[min(each, 3)] for each in followers.values())
        return (count - discounts[min(count, 3)] + freed * shorter) / sum(followers.values())

    def score(self, sentence):
        line = (START, *sentence, END)
        return sum(
            math.log(self.probability(line[max(0, at - self.order + 1) : at], line[at]))
            for at in range(1, len(line))
        )


def test_scores_equal_the_definition():
    sentences = text(400, 300, 1)
    model, textbook = model_of(sentences, 300, 3), Textbook(sentences, 300, 3)
    for sentence in [*sentences[:5], *text(15, 300, 2), [UNKNOWN, 3]]:
        assert walk(model, [*sentence, END])[0] == pytest.approx(textbook.score(sentence), abs=1e-4)


@pytest.mark.parametrize("count", [0, 1, 5, 300])
@pytest.mark.parametrize("order", [1, 2, 5])
def test_every_state_gives_a_distribution(count, order):
    sentences = text(count, 20, 3)
    model = model_of(sentences, 20, order)
    for sentence in [*sentences[:3], *text(3, 20, 4)]:
        for length in range(len(sentence) + 1):
            _, state = walk(model, sentence[:length])
            assert sum(math.exp(advance(model.rows, state, word)[0]) for word in range(20)) == pytest.approx(
                1, abs=1e-4
            )

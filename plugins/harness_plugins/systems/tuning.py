"""Fitting the weights of a log-linear model to dev, by minimum risk training on its n-best lists.

The objective, *quality*, is the logarithm of BLEU plus that of an F-score on the stems of longer words.
BLEU alone is as content with a likely article as with the noun, and learns to leave hard words out.
Sums here avoid matrix products, whose order may vary with the number of threads.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from harness.api import CodedTexts
from harness_plugins.language.arrays import Doubles, Floats, Longs, factorise, starts_of
from harness_plugins.metrics.ngrams import ngram_counts, pooled_matches
from harness_plugins.systems.decoding import NBest

_STEPS = 40
_RATE = 0.03
_BETA_1, _BETA_2 = 0.8, 0.98
_REGULARISATION = 800.0
"""Towards the starting weights, divided by the number of words in dev: a small dev moves them little."""
_LEAST_SPREAD = 0.05
_SPREAD_SAMPLE = 10_000
_ORDERS = 4
_STEM_LETTERS = 4
_RECALL_WEIGHT = 4
_BREVITY_SHARPNESS = 100
"""BLEU's brevity penalty has a corner, which is rounded off over about the inverse of this length ratio."""

# The columns of a candidate's statistics. Its length is its number of 1-grams.
_MATCHES, _NGRAMS = slice(0, _ORDERS), slice(_ORDERS, 2 * _ORDERS)
_LENGTH = _NGRAMS.start
_REFERENCE_LENGTH, _STEM_MATCHES, _STEM_TOTAL = range(_NGRAMS.stop, _NGRAMS.stop + 3)


class NBestPool:
    """The n-best lists of one dev set, compared with the keys of its references."""

    def __init__(self, lists: Sequence[NBest], references: Sequence[Sequence[str]]) -> None:
        self._sizes = [len(each.keys) for each in lists]
        self._starts = starts_of(self._sizes)[:-1]
        self.features = np.concatenate([each.features - each.features[0] for each in lists], dtype=np.float32)
        self.words = sum(map(len, references))
        candidates = [keys for each in lists for keys in each.keys]
        self._statistics = _statistics(candidates, np.repeat(np.arange(len(lists)), self._sizes), references)

    def bleu(self) -> float:
        """Of the first candidates, on keys, from 0 to 100."""
        sums = self._statistics[self._starts].sum(axis=0) + 1
        brevity = min(0, 1 - sums[_REFERENCE_LENGTH] / sums[_LENGTH])
        return float(100 * np.exp(np.log(sums[_MATCHES] / sums[_NGRAMS]).mean() + brevity))

    def gradient(self, weights: Doubles) -> Doubles:
        """Of the quality of the expected statistics, if candidates are drawn in proportion to exp(score)."""
        scores = np.einsum("cf,f->c", self.features, weights.astype(np.float32))
        shares = np.exp(scores - self._per_segment(np.maximum, scores))
        shares /= self._per_segment(np.add, shares)
        derivatives = _derivatives(np.einsum("c,cs->s", shares, self._statistics) + 1)
        gains = np.einsum("cs,s->c", self._statistics, derivatives)
        gains -= self._per_segment(np.add, shares * gains)
        gradient: Doubles = np.einsum("c,cf->f", shares * gains, self.features).astype(np.float64)
        return gradient

    def _per_segment(self, combine: np.ufunc, values: Floats) -> Floats:
        return np.repeat(combine.reduceat(values, self._starts), self._sizes)


def optimise(pools: Sequence[NBestPool], start: Doubles, held: Sequence[int] = ()) -> Doubles:
    """Weights near `start` that raise the pools' mean quality. Those at the places in `held` do not move.

    This is Adam, in units of each feature's spread. The scores keep their variance: it sets the probabilities,
    and would otherwise grow without end.
    """
    pull = _REGULARISATION / (1 + sum(pool.words for pool in pools))
    stride = 1 + sum(len(pool.features) for pool in pools) // _SPREAD_SAMPLE
    sample = np.concatenate([pool.features[::stride] for pool in pools], dtype=np.float64)
    moments = np.einsum("cf,cg->fg", sample, sample) / len(sample) + _LEAST_SPREAD**2 * np.eye(len(start))
    spreads, variance = np.sqrt(moments.diagonal()), np.einsum("f,fg,g", start, moments, start)
    weights, velocity, power = start, np.zeros_like(start), np.zeros_like(start)
    for step in range(1, _STEPS + 1):
        gradient = np.mean([pool.gradient(weights) for pool in pools], axis=0)
        gradient -= np.einsum("fg,g", moments, weights) * (gradient * weights).sum() / variance
        gradient = gradient / spreads - pull * (weights - start) * spreads
        velocity += (1 - _BETA_1) * (gradient - velocity)
        power += (1 - _BETA_2) * (gradient**2 - power)
        direction = velocity / (1 - _BETA_1**step) / (np.sqrt(power / (1 - _BETA_2**step)) + 1e-9)
        weights = weights + _RATE * (1 - step / (_STEPS + 1)) * direction / spreads
        weights *= np.sqrt(variance / np.einsum("f,fg,g", weights, moments, weights))
        weights[list(held)] = start[list(held)]
    return weights


def _derivatives(sums: Floats) -> Floats:
    """The derivative of quality by each of the summed statistics."""
    derivatives = np.zeros_like(sums)
    derivatives[_MATCHES], derivatives[_NGRAMS] = (
        1 / (_ORDERS * sums[_MATCHES]),
        -1 / (_ORDERS * sums[_NGRAMS]),
    )
    derivatives[_STEM_MATCHES], derivatives[_STEM_TOTAL] = 1 / sums[_STEM_MATCHES], -1 / sums[_STEM_TOTAL]
    shortness = sums[_REFERENCE_LENGTH] / sums[_LENGTH]
    is_short = (1 + np.tanh((shortness - 1) * _BREVITY_SHARPNESS)) / 2
    derivatives[_LENGTH] += is_short * shortness / sums[_LENGTH]
    return derivatives


def _statistics(
    candidates: Sequence[Sequence[str]], segments: Longs, references: Sequence[Sequence[str]]
) -> Floats:
    """A row for each candidate, against the reference of its segment."""
    keys, tokens = factorise(chain.from_iterable([*candidates, *references]))
    lengths = np.array([len(text) for text in (*candidates, *references)], np.int64)
    made, wanted = map(
        CodedTexts,
        np.split(tokens, [lengths[: len(candidates)].sum()]),
        np.split(lengths, [len(candidates)]),
        strict=True,
    )
    made_stems, wanted_stems = _stems(made, keys), _stems(wanted, keys)
    alone = np.arange(len(references))
    columns = (
        pooled_matches(made, segments, wanted, alone, _ORDERS),
        ngram_counts(made.lengths, _ORDERS),
        wanted.lengths[segments],
        pooled_matches(made_stems, segments, wanted_stems, alone, 1),
        made_stems.lengths + _RECALL_WEIGHT * wanted_stems.lengths[segments],
    )
    return np.column_stack(columns).astype(np.float32)


def _stems(texts: CodedTexts, keys: Sequence[str]) -> CodedTexts:
    """The texts with only their longer words, numbered by their first letters."""
    stems = np.unique([key[:_STEM_LETTERS] for key in keys], return_inverse=True)[1].astype(np.int32)
    kept = np.array([_is_long(key) for key in keys], bool)[texts.tokens]
    lengths = np.bincount(texts.owners()[kept], minlength=len(texts.lengths))
    return CodedTexts(stems[texts.tokens[kept]], lengths)


def _is_long(key: str) -> bool:
    """A Chinese, Japanese or Korean character, which is three bytes, says as much as several letters."""
    return len(key) >= _STEM_LETTERS or (key[0].isalpha() and len(key[0].encode()) > 2)

"""Fitting the weights to dev, by raising the expected quality of each segment's best candidates.

Quality is the logarithm of BLEU plus that of an F-score on the stems of longer words. BLEU alone is as content
with a likely article as with the noun, and learns to leave hard words out. Dev is translated only once,
which is enough because the weights stay near the defaults.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.api import CodedTexts, Pair
from harness_plugins.language.arrays import Doubles, Floats, Ints, Longs, starts_of
from harness_plugins.language.tokens import normalise
from harness_plugins.metrics.ngrams import ngram_counts, pooled_matches
from harness_plugins.systems.hybrid.decoding import decode
from harness_plugins.systems.hybrid.problems import Poser
from harness_plugins.systems.hybrid.search import Effort

_MOST_SEGMENTS = 1500
_CANDIDATES = 100
_STEPS = 40
_RATE = 0.03
_MOMENTUM, _MEMORY = 0.8, 0.98
_PULL = 800.0
"""Towards the default weights, divided by the number of words in dev: a small dev moves them little."""
_LEAST_SPREAD = 0.05
_ORDERS = 4
_STEM_LETTERS = 4
_RECALL_WEIGHT = 4
_BREVITY_SHARPNESS = 200
"""BLEU's brevity penalty has a corner, which is rounded off over about the inverse of this length ratio."""
_MATCHES, _NGRAMS = slice(0, _ORDERS), slice(_ORDERS, 2 * _ORDERS)
_LENGTH = _ORDERS
_REFERENCE_LENGTH, _STEM_MATCHES, _STEM_TOTAL = range(2 * _ORDERS, 2 * _ORDERS + 3)


@dataclass(frozen=True)
class _Trial:
    """The candidates for one segment: shapes (candidates, features) and (candidates, statistics)."""

    features: Floats
    statistics: Floats


def tune(poser: Poser, dev: Sequence[Pair], defaults: Doubles, effort: Effort) -> Doubles:
    """The weights that suit dev, of which a large one is sampled evenly. Long segments are passed over."""

    def attempt(pair: Pair) -> _Trial | None:
        problems = poser.pose(pair.source)
        if len(problems) != 1:
            return None
        candidates = decode(problems[0], defaults, effort, _CANDIDATES)
        ids, places = np.unique(candidates.words[candidates.words > 0], return_inverse=True)
        keys, lengths = poser.keys(problems[0], ids), np.count_nonzero(candidates.words, axis=1)
        return _Trial(candidates.features, _statistics(keys, places, lengths, normalise(pair.target)))

    trials = list(filter(None, map(attempt, dev[:: 1 + len(dev) // (_MOST_SEGMENTS + 1)])))
    words = sum(int(trial.statistics[0, _REFERENCE_LENGTH]) for trial in trials)
    return _climb(_Pool(trials), defaults, _PULL / words) if words else defaults


def _statistics(keys: list[str], places: Longs, lengths: Longs, reference: list[str]) -> Floats:
    """For candidates that are `keys[place]` for each of `places`, cut into these lengths."""
    everything = keys + reference
    words, stems = _numbered(everything), _numbered([key[:_STEM_LETTERS] for key in everything])
    is_long = np.array([_is_long(key) for key in everything], bool)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    stem_counts = np.bincount(owners[is_long[places]], minlength=len(lengths))
    wanted_stems = stems[len(keys) :][is_long[len(keys) :]]
    columns = (
        _matches(CodedTexts(words[places], lengths), words[len(keys) :], _ORDERS),
        ngram_counts(lengths, _ORDERS),
        np.full(len(lengths), len(reference)),
        _matches(CodedTexts(stems[places[is_long[places]]], stem_counts), wanted_stems, 1),
        stem_counts + _RECALL_WEIGHT * len(wanted_stems),
    )
    return np.column_stack(columns).astype(np.float32)


def _is_long(key: str) -> bool:
    """A Chinese, Japanese or Korean character, which is three bytes, says as much as several letters."""
    return len(key) >= _STEM_LETTERS or (key[0].isalpha() and len(key[0].encode()) > 2)


def _numbered(keys: list[str]) -> Ints:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)


def _matches(candidates: CodedTexts, reference: Ints, order: int) -> Longs:
    only = np.zeros(len(candidates.lengths), np.int64)
    return pooled_matches(
        candidates, only, CodedTexts(reference, np.array([len(reference)])), only[:1], order
    )


class _Pool:
    """The candidates for all segments. Sums avoid matrix products, whose order may vary with the threads."""

    def __init__(self, trials: Sequence[_Trial]) -> None:
        self.features = np.concatenate([trial.features - trial.features[0] for trial in trials])
        self._statistics = np.concatenate([trial.statistics for trial in trials])
        self._sizes = [len(trial.features) for trial in trials]
        self._starts = starts_of(self._sizes)[:-1]

    def gradient(self, weights: Doubles) -> Doubles:
        """Of the quality of the expected statistics, if candidates are drawn in proportion to exp(score)."""
        scores = np.einsum("cf,f->c", self.features, weights.astype(np.float32))
        shares = np.exp(scores - self._per_segment(np.maximum, scores))
        shares /= self._per_segment(np.add, shares)
        sums = np.einsum("c,cs->s", shares, self._statistics) + 1
        slopes = np.zeros_like(sums)
        slopes[_MATCHES], slopes[_NGRAMS] = 1 / (_ORDERS * sums[_MATCHES]), -1 / (_ORDERS * sums[_NGRAMS])
        slopes[_STEM_MATCHES], slopes[_STEM_TOTAL] = 1 / sums[_STEM_MATCHES], -1 / sums[_STEM_TOTAL]
        shortness = sums[_REFERENCE_LENGTH] / sums[_LENGTH]
        slopes[_LENGTH] += (
            (1 + np.tanh((shortness - 1) * _BREVITY_SHARPNESS / 2)) / 2 * shortness / sums[_LENGTH]
        )
        gains = np.einsum("cs,s->c", self._statistics, slopes)
        gains -= self._per_segment(np.add, shares * gains)
        gradient: Doubles = np.einsum("c,cf->f", shares * gains, self.features).astype(np.float64)
        return gradient

    def _per_segment(self, combine: np.ufunc, values: Floats) -> Floats:
        return np.repeat(combine.reduceat(values, self._starts), self._sizes)


def _climb(pool: _Pool, defaults: Doubles, pull: float) -> Doubles:
    """Adam, in units of each feature's spread. The scores keep their spread, as it sets the probabilities."""
    sample = pool.features[:: 1 + len(pool.features) // 10_000].astype(np.float64)
    moments = np.einsum("cf,cg->fg", sample, sample) / len(sample) + _LEAST_SPREAD**2 * np.eye(len(defaults))
    spreads = np.sqrt(moments.diagonal())
    variance = np.einsum("f,fg,g", defaults, moments, defaults)
    weights, velocity, power = defaults, np.zeros_like(defaults), np.zeros_like(defaults)
    for step in range(1, _STEPS + 1):
        gradient, outwards = pool.gradient(weights), np.einsum("fg,g", moments, weights)
        gradient -= outwards * (gradient * weights).sum() / variance
        gradient = gradient / spreads - pull * (weights - defaults) * spreads
        velocity += (1 - _MOMENTUM) * (gradient - velocity)
        power += (1 - _MEMORY) * (gradient**2 - power)
        direction = velocity / (1 - _MOMENTUM**step) / (np.sqrt(power / (1 - _MEMORY**step)) + 1e-9)
        weights = weights + _RATE * (1 - step / (_STEPS + 1)) * direction / spreads
        weights *= np.sqrt(variance / np.einsum("f,fg,g", weights, moments, weights))
    return weights

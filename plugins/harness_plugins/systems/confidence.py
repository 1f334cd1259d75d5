"""Confidence: a linear estimate of a new translation's chrF, from signals that need no reference.

Each system has built-in coefficients, which `python -m fitting SYSTEM --confidence` prints anew. Dev moves them.
"""

import json
import math
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from harness.api import Host, Hypothesis, Languages, Tables, Training
from harness_plugins.language.arrays import Doubles, Ints, distinct, ids_of, pack, starts_of, unpack
from harness_plugins.language.bitext import Bitext, BitextSide, learn_bitext
from harness_plugins.language.surface import learn_surface
from harness_plugins.language.tokens import Tokens, is_word
from harness_plugins.metrics.chrf import Chrf

_MOST_HOLDERS = 200
"""A word leads to at most this many of the latest examples that have it."""
_SCORE_RANGE = 15.0
_PRIOR_SEGMENTS = 100.0
"""How many segments of dev it takes to weigh as much as the built-in coefficients."""
_PRIOR_SEGMENTS_FOR_LEVEL = 10.0
"""The general level differs most between corpora, and is the quickest to learn."""
_LOWEST, _HIGHEST = 0.01, 0.99
"""Only a stored translation is sure."""
_KEPT_PER_FAULT = 0.6
_PRIOR_COPIES = 5


class Signals(NamedTuple):
    """Shares and means go by characters, as chrF does."""

    constant: float
    score: float
    """The system's own, per source token."""
    consensus: float
    """The expected likeness to a candidate that is drawn from the n-best list."""
    precedent: float
    """The likeness to the translation of the nearest example."""
    rarity: float
    """The mean of 1 / (1 + the examples that have the source word)."""
    certainty: float
    """The mean strength of a source word's strongest partner in the lexicon."""
    dropped: float
    """The share of the source that has no partner in the translation."""
    unfounded: float
    """The share of the translation that has none in the source."""
    copied_marks: float
    """The share of the translation that is the source's codes, numbers and punctuation."""
    copied_names: float
    length: float
    """The logarithm of the number of source tokens."""
    expansion: float
    """The logarithm of the translation's length over what is usual for its source."""


SPREADS = np.array(Signals(1, 2.5, 0.06, 0.22, 0.23, 0.19, 0.16, 0.16, 0.13, 0.14, 0.8, 0.2))
"""About each one's standard deviation. In these units, all coefficients are held equally to the built-in ones."""


class ConfidenceSignals(NamedTuple):
    """What a search found for one source. Candidates are best first."""

    source: Tokens
    candidates: Sequence[Sequence[str]]
    odds: Sequence[float]
    score: float


def learn_confidence(training: Training, host: Host) -> Tables:
    """A shared learner, for `SignalReader`: chiefly an index of the examples by their source words."""
    text = host.shared(learn_bitext)
    source, target = Bitext(text).source, Bitext(text).target
    words, holders = unpack(distinct(pack(source.tokens, source.sentences)))
    counts = np.bincount(words, minlength=len(source.words))
    certainty = np.zeros(len(source.words))
    for strengths in host.shared(learn_surface)["surface_partners"].values():
        for word, strength in strengths.items():
            certainty[source.ids[word]] = max(certainty[source.ids[word]], strength)
    sizes = [1 + np.array([len(word) for word in side.words])[side.tokens].sum() for side in (source, target)]
    return {
        **{f"confidence_{name}": text[name] for name in ("source_words", "target_words", "target_starts")},
        "confidence_target_tokens": target.tokens,
        "confidence_holders": holders,
        "confidence_starts": starts_of(counts),
        "confidence_weights": np.bincount(holders, _weight(counts, len(source.lengths))[words]),
        "confidence_certainty": certainty,
        "confidence_expansion": float(sizes[1] / sizes[0]),
        "confidence_copied": _copied_shares(source, target, words, holders),
    }


def _copied_shares(source: BitextSide, target: BitextSide, words: Ints, holders: Ints) -> list[float]:
    """How often translators leave a source as it is, of those that a system would: with one word, and with more.

    A system copies a word that the rest of train lacks, or mostly keeps. `words` are those of the `holders`.
    """
    in_target, examples = target.encode(source.words), len(source.lengths)
    held, sought = distinct(pack(target.tokens, target.sentences)), pack(in_target[words], holders)
    is_kept = np.append(held, -1)[held.searchsorted(sought)] == sought
    uses, kept = (np.bincount(words, weights)[words] for weights in (None, is_kept))
    are_words = np.array([is_word(word) for word in source.words])
    translated = np.bincount(holders, are_words[words] & (2 * (kept - is_kept) < uses - 1), examples)
    sizes = np.bincount(source.sentences, are_words[source.tokens], examples)
    is_copy = (np.bincount(holders, ~is_kept, examples) == 0) & (source.lengths == target.lengths)
    groups = ((translated == 0) & has_size for has_size in (sizes == 1, sizes > 1))
    return [float(is_copy[group].sum() / (group.sum() + _PRIOR_COPIES)) for group in groups]


def _weight(counts: np.ndarray, examples: int) -> Doubles:
    """A word's inverse document frequency."""
    weights: Doubles = np.log((examples + 2) / (counts + 1))
    return weights


class SignalReader:
    """`tables` holds those of `learn_confidence` and `learn_surface`."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._partners = tables, tables["surface_partners"]
        self._ids = ids_of(tables["confidence_source_words"])
        self._starts: list[int] = tables["confidence_starts"].tolist()
        counts = np.diff(tables["confidence_starts"])
        self._rarity: list[float] = (1 / (1 + counts)).tolist()
        self._weights: list[float] = _weight(counts, len(tables["confidence_target_starts"]) - 1).tolist()
        self._certainty: list[float] = tables["confidence_certainty"].tolist()

    def read(self, evidence: ConfidenceSignals) -> Signals:
        source, best = evidence.source.keys, evidence.candidates[0]
        texts = ["".join(keys) for keys in evidence.candidates]
        likeness = [Indel.normalized_similarity(texts[0], text) for text in texts]
        source_size, size = max(1, sum(map(len, source))), max(1, len(texts[0]))
        ids = [self._ids.get(key, 0) for key in source]
        words = [(len(key), word) for key, word in zip(source, ids, strict=True) if is_word(key)]
        present = set(source)
        copied = present.intersection(best)
        partners = {key: present.intersection(self._partners.get(key, ())) for key in best}
        served = copied.union(*partners.values())
        names = (word for word in evidence.source.words if word[1:] != word[1:].lower() and is_word(word))
        return Signals(
            constant=1.0,
            score=min(max(evidence.score / max(1, len(source)), -_SCORE_RANGE), _SCORE_RANGE),
            consensus=math.sumprod(likeness, evidence.odds) / sum(evidence.odds),
            precedent=Indel.normalized_similarity(texts[0], self._nearest_translation(ids)),
            rarity=sum(length * self._rarity[word] for length, word in words) / source_size,
            certainty=sum(length * self._certainty[word] for length, word in words) / source_size,
            dropped=sum(len(key) for key in source if key not in served) / source_size,
            unfounded=sum(len(key) for key in best if key not in copied and not partners[key]) / size,
            copied_marks=sum(len(key) for key in best if key in copied and not is_word(key)) / size,
            copied_names=min(1, sum(len(name) for name in names if name.lower() in copied) / size),
            length=math.log(max(1, len(source))),
            expansion=math.log((size + 2) / (source_size * self._tables["confidence_expansion"] + 2)),
        )

    def chance_of_copy(self, source: Sequence[str]) -> float:
        """That a translator too would leave it as it is."""
        return float(self._tables["confidence_copied"][sum(map(is_word, source)) > 1])

    def _nearest_translation(self, ids: Sequence[int]) -> str:
        """Of the example with the highest Dice coefficient, in which rare words count most."""
        tables, starts, words = self._tables, self._starts, sorted(set(ids))
        runs = [
            tables["confidence_holders"][starts[word] : starts[word + 1]][-_MOST_HOLDERS:] for word in words
        ]
        if not any(sizes := [len(run) for run in runs]):
            return ""
        examples = np.concatenate(runs)
        weights = [self._weights[word] for word in words]
        shared = np.bincount(examples, np.repeat(weights, sizes))[examples]
        nearest = examples[np.argmax(shared / (sum(weights) + tables["confidence_weights"][examples]))]
        start, end = tables["confidence_target_starts"][nearest : nearest + 2]
        tokens = tables["confidence_target_tokens"][start:end].tolist()
        return "".join([tables["confidence_target_words"][token] for token in tokens])


def built_in_coefficients(system: str) -> list[float]:
    stored = json.loads((files(__package__) / system / "confidence.json").read_text(encoding="utf-8"))
    return [stored[name] for name in Signals._fields]


def estimate(coefficients: Sequence[float], signals: Signals, faults: int, certain: float = 0.0) -> float:
    """A fault costs chrF little and the reader much, so it lowers the estimate by a rule and not by a fit.

    `certain` is the chance that the translation is right whatever the signals say.
    """
    expected = min(max(math.sumprod(coefficients, signals), _LOWEST), _HIGHEST)
    return certain * _HIGHEST + (1 - certain) * expected * _KEPT_PER_FAULT**faults


def chrf_scores(texts: Sequence[str], references: Sequence[Sequence[str]], languages: Languages) -> Doubles:
    """From 0 to 1."""
    metric = Chrf(Chrf.Options(), languages)
    hypotheses = [Hypothesis(text, tuple(own)) for text, own in zip(texts, references, strict=True)]
    return metric.score(metric.statistics(hypotheses)) / 100


def calibrate(coefficients: Sequence[float], signals: Sequence[Signals], scores: Doubles) -> list[float]:
    """Ridge regression of what the estimates miss. Sums avoid matrix products, as in `tuning`."""
    rows = np.array(signals)
    errors = scores - np.einsum("sf,f->s", rows, coefficients)
    means = np.append(0, rows.mean(axis=0)[1:])
    scaled = (rows - means) / SPREADS
    pull = np.diag([_PRIOR_SEGMENTS_FOR_LEVEL, *[_PRIOR_SEGMENTS] * (len(SPREADS) - 1)])
    moments = np.einsum("sf,sg->fg", scaled, scaled) + pull
    change = np.linalg.solve(moments, np.einsum("sf,s->f", scaled, errors)) / SPREADS
    change[0] -= (change * means).sum()
    return [float(value) for value in coefficients + change]

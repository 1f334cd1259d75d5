"""The engine's *lead* over `hybrid`, and the weights that follow from it.

Quality is the mean of BLEU and chrF on keys, so that typography does not count. There is a built-in set of weights
for a weak engine, an even one and a strong one, and a lead in between gets a blend. Each set has a factor for all of
`hybrid`'s own weights, and what to add to some of them.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from harness.api import Hypothesis, Languages
from harness_plugins.language.arrays import Doubles, Floats
from harness_plugins.metrics.bleu import Bleu
from harness_plugins.metrics.chrf import Chrf
from harness_plugins.systems.hybrid.features import FEATURES, Feature, weighted

type Texts = Sequence[Sequence[str]]
"""The keys of each."""

SETS = {"weak": -15, "even": 0, "strong": 14}
"""The lead at which each applies alone."""
USELESS, SUPREME = -30.0, 30.0
"""At these, the memory translates alone, or the engine does."""
_UNCHALLENGED, _MOST_CAUTION = 18, 8.0
"""From that lead, any departure from the engine's whole translation costs more and more."""
_ADJUSTED = (
    *(
        "WORDS",
        "FRAGMENTS",
        "SIMILARITY",
        "RARITY",
        "RELATED_FORM",
        "UNCHANGED",
        "UNCHANGED_UNKNOWN",
        "INSERTED",
    ),
    *("MARKS_LOST", "WORD_MODEL", "CLASS_MODEL", "WORD_CHOICE", "NEIGHBOUR_WORDS", "ORDER", "INNER_ORDER"),
    *("DISTANCE", "JUMPS"),
)
FITTED = [
    each
    for each in Feature
    if each.name.startswith(("ENGINE", "AGREED", "NEW", "RIVAL")) or each.name in _ADJUSTED
]
NAMES = [f"{name}.{part}" for name in SETS for part in ("hybrid", *(feature.name for feature in FITTED))]

_FLUENT_QUALITY, _FLUENT_LEADS = 48, (-4, 5)
_USUAL_LEADS = {500: 18, 3_600: 5, 50_000: -8}
_QUALITY_AT_NO_SCORE, _QUALITY_PER_SCORE = 62.0, 9.0
"""`hybrid`'s quality, as a line through its score per source word."""
_LEAST_AGREEMENT = 0.45
"""As a share of `hybrid`'s quality. Below it are copies, other languages, and translations of something else."""
_FAIR_JUDGE, _UNDERRATING = 64.0, 0.4
"""A `hybrid` that is worse than this underrates an engine by a share of the difference, and a better one overrates."""
_AT_HOME, _AT_HOME_GAIN = 60.0, 1.5
"""An engine that agrees more than this knows the memory's wording already, and has little to learn from it."""


def quality(texts: Texts, references: Texts, languages: Languages) -> float:
    pairs = zip(texts, references, strict=True)
    hypotheses = [Hypothesis(" ".join(keys), (" ".join(reference),)) for keys, reference in pairs]
    metrics = Bleu(Bleu.Options(tokenize="none"), languages), Chrf(Chrf.Options(), languages)
    scores = [metric.score(metric.statistics(hypotheses).sum(axis=0, keepdims=True)) for metric in metrics]
    return float(np.nan_to_num(scores).mean())


def expected_quality(score: float) -> float:
    return _QUALITY_AT_NO_SCORE + _QUALITY_PER_SCORE * score


def usual_lead(examples: int) -> float:
    """Of a general engine over a memory of this size, for when nothing else is known."""
    return float(np.interp(np.log1p(examples), np.log(list(_USUAL_LEADS)), list(_USUAL_LEADS.values())))


def estimated_lead(agreement: float, hybrid: float) -> float:
    """Without references: `agreement` is the engine's quality with `hybrid`'s translations in their place."""
    if agreement < _LEAST_AGREEMENT * hybrid:
        return USELESS
    at_home = _AT_HOME_GAIN * max(0.0, agreement - _AT_HOME)
    return agreement + _UNDERRATING * (_FAIR_JUDGE - hybrid) + at_home - hybrid


def is_fluent(lead: float, hybrid: float) -> bool:
    """Whether the engine's sentences are worth repairing. A poor engine's are better taken apart, even if it leads."""
    return bool(lead >= np.clip(_FLUENT_QUALITY - hybrid, *_FLUENT_LEADS))


def blend(fitted: Mapping[str, float], hybrid: Doubles, lead: float) -> Doubles:
    """A weight for each feature of the search."""
    sets = np.reshape([fitted[name] for name in NAMES], (len(SETS), -1))
    factor, *added = np.einsum("s,sf", _shares(lead), sets)
    weights: Doubles = factor * hybrid + np.bincount(FITTED, added, FEATURES)
    caution = np.interp(lead, [_UNCHALLENGED, SUPREME], [0, _MOST_CAUTION])
    weights[[Feature.ENGINE_SOURCE, Feature.AGREED_WORDS, Feature.ENGINE_FRAGMENTS]] += caution * np.array(
        [2, 1, -3]
    )
    return weights


def by_set(features: Floats, hybrid: Doubles, lead: float) -> Floats:
    """Candidates' features with a column for each of `NAMES`, for fitting those."""
    own = np.column_stack([weighted(features, hybrid), features[:, FITTED]])
    return np.kron(_shares(lead), own).astype(np.float32)


def _shares(lead: float) -> Doubles:
    return np.array([np.interp(lead, list(SETS.values()), own) for own in np.eye(len(SETS))])

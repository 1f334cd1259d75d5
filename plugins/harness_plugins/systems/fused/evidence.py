"""The features of an engine's translation: how train bears it out, and how far each fragment departs from it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from harness.api import Pair
from harness_plugins.language.tokens import tokenise
from harness_plugins.systems.hybrid.features import (
    IS_LINKED,
    OWN_FEATURES,
    PARTNER,
    WRITTEN,
    Feature,
    FragmentKind,
)
from harness_plugins.systems.hybrid.guides import Guide, SubwordPair
from harness_plugins.systems.hybrid.memory import Memory
from harness_plugins.systems.hybrid.options import TranslationOptions

_LEAST_STRENGTH = 0.02
_HALF_KNOWN = 3
"""The number of sightings at which train's word on a translation counts half."""
_USUAL_LETTERS = 5
_ENDING_LETTERS = 2


@dataclass(frozen=True)
class EngineGuide(Guide):
    support: Mapping[str, float]
    """For each source word, how strongly train bears out the engine's translation of it."""


def engine_guide(
    pair: Pair, read: SubwordPair, memory: Memory, source_counts: Mapping[str, int]
) -> EngineGuide:
    words, target, links, strengths = read
    keys, ids = [word.key for word in words], np.array([word.id for word in words])
    counts = np.array([source_counts.get(word.whole, 0) for word in words])
    content = memory.source.content[ids] * (1 - memory.source.marks[ids])
    known = content * (ids < len(memory.source_keys)) * counts / (counts + _HALF_KNOWN)
    support = (strengths * links).max(axis=1)
    of_words, of_fragment = np.zeros((len(words), OWN_FEATURES)), np.zeros(OWN_FEATURES)
    of_fragment[Feature.ENGINE_FRAGMENTS] = of_words[:, Feature.ENGINE_SOURCE] = 1
    of_words[:, Feature.ENGINE_RARE] = 1 / (1 + counts)
    of_words[:, Feature.ENGINE_LEXICAL] = known * np.log(support + _LEAST_STRENGTH)
    of_words[:, Feature.ENGINE_AGAINST] = known * (strengths.max(axis=1) < _LEAST_STRENGTH)
    of_words[:, Feature.ENGINE_DROPPED] = content * ~links.any(axis=1)
    supports = dict(zip(keys, np.sqrt(support).tolist(), strict=True))
    return EngineGuide(FragmentKind.ENGINE, pair, keys, target, links, of_words, of_fragment, supports)


def compare_with_engine(options: TranslationOptions, engine: EngineGuide) -> None:
    """Set the features of every fragment that depend on the engine's words."""
    fragments, rows = options.table
    ids, which = np.unique(rows[:, WRITTEN], return_inverse=True)
    keys, stems = options.keys(ids.tolist()), {*_stems(key) for key in engine.target}
    unseen = set(options.new_keys).difference(word.key for word in options.words)
    described = [
        (key in engine.target, not stems.isdisjoint(_stems(key)), key in unseen, len(key)) for key in keys
    ]
    agrees, is_akin, is_new, letters = np.array(described)[which].T
    support = np.array([engine.support.get(word.key, 0.0) for word in options.words])[rows[:, PARTNER]]
    whose = np.repeat(np.arange(len(fragments)), fragments["length"])
    features, is_linked = fragments["features"], rows[:, IS_LINKED]
    for feature, values in {
        Feature.ENGINE_INSERTED: (fragments["role"] == FragmentKind.ENGINE)[whose] * (1 - is_linked),
        Feature.NEW_WORDS: is_new,
        Feature.AGREED_WORDS: agrees,
        Feature.AGREED_LETTERS: agrees * letters / _USUAL_LETTERS,
        Feature.RIVAL_FORMS: (1 - agrees) * is_akin,
        Feature.RIVAL_WORDS: (1 - agrees) * is_linked * support,
    }.items():
        features[:, feature] = np.bincount(whose, values, len(fragments))
    features[:, Feature.ENGINE_NEAR] = features[:, Feature.ENGINE_SOURCE] * options.closeness
    # `hybrid` takes a new word with a capital for a name. If the engine has translated it, as `Germany`, it is none.
    capitalised = {word.lower() for word in tokenise(engine.pair.source).words if word.istitle()}
    no_name = np.array(
        [word.is_name and word.is_unknown and word.key in capitalised for word in options.words]
    )
    is_copy = rows[:, WRITTEN] == options.source.copies[rows[:, PARTNER]]
    left = np.bincount(whose, is_copy * is_linked * (1 - agrees) * no_name[rows[:, PARTNER]], len(fragments))
    features[:, Feature.UNCHANGED_NAME] -= left
    features[:, Feature.UNCHANGED_UNKNOWN] += left


def _stems(key: str) -> set[str]:
    """Two forms of a word have one of these in common: `einem` and `einer`, `le` and `les`."""
    return {key[: len(key) - cut] for cut in range(_ENDING_LETTERS + 1) if len(key) - cut > max(1, cut)}

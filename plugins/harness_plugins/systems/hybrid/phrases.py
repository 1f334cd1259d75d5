"""Phrases: the most promising translations that extraction finds for a span, and the evidence for each."""

import math
from typing import NamedTuple

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Floats, Ints, as_int
from harness_plugins.systems.hybrid.extraction import (
    MOST_TALLIES,
    NEAREST,
    OCCURRENCE,
    PLAIN,
    SAMPLE,
    SLOTS,
    TALLY,
    WEIGHINGS,
    count_translations,
    sample,
)
from harness_plugins.systems.hybrid.features import Feature
from harness_plugins.systems.hybrid.fragments import (
    COLUMNS,
    ENTRY,
    EXIT,
    FRAGMENT,
    IS_LINKED,
    ORIENTATIONS,
    PARTNER,
    USUAL_ORIENTATIONS,
    WORD,
    WRITTEN,
    FragmentTable,
    Records,
)
from harness_plugins.systems.hybrid.memory import LAST, TARGET_DEPTH, Memory, Text
from harness_plugins.systems.hybrid.retrieval import Similarity, best_few
from harness_plugins.systems.hybrid.suffix_array import narrow

_CANDIDATES = 24
"""The most translations of one span that are scored in full."""
_LEAST_PROMISE = 0.002
"""As a share of the best translation's."""
_LEXICAL_PROMISE = 0.1
"""Promise is a translation's share of the counts, times its lexical probability to this power."""
_DISCOUNT = 0.6
"""Taken from the number of times that a translation was seen."""
_USUAL_ORIENTATIONS_WEIGHT = 2

QUERY = np.dtype([(name, "i4") for name in ("start", "end", "low", "high")])
"""Input positions `start` to `end`, to be translated as the suffixes `low` to `high` of the memory are."""


def extract_phrases(memory: Memory, similarity: Similarity, words: Ints, queries: Records) -> FragmentTable:
    """The best few translations for each query about `words`, which have END around. Blanks are not filled."""
    fragments = np.zeros(len(queries) * _CANDIDATES, FRAGMENT)
    scratch = _Scratch(
        np.empty(2 * SAMPLE, OCCURRENCE),
        np.full(SLOTS, -1, np.int32),
        np.zeros(MOST_TALLIES + 1, TALLY),
        np.empty(WEIGHINGS, np.float32),
        np.empty(MOST_TALLIES, np.float32),
        np.empty(_CANDIDATES, np.int32),
    )
    count = _extract(
        memory.source, memory.target, memory.suffix_sentences, similarity, words, queries, scratch, fragments
    )
    fragments = fragments[:count]
    fragments["first"] = np.cumsum(fragments["length"]) - fragments["length"]
    rows = np.empty((fragments["length"].sum(), COLUMNS), np.int32)
    _copy_words(memory.target.words, memory.target.links, fragments, rows)
    return FragmentTable(fragments, rows)


class _Scratch(NamedTuple):
    found: Records
    slots: Ints
    tallies: Records
    totals: Floats
    promises: Floats
    best: Ints


@kernel
def _extract(
    source: Text,
    target: Text,
    suffix_sentences: Ints,
    similarity: Similarity,
    words: Ints,
    queries: Records,
    scratch: _Scratch,
    fragments: Records,
) -> int:
    found, slots, tallies, totals, promises, best = scratch
    made = 0
    for number in range(len(queries)):
        query = queries[number]
        count = sample(source, suffix_sentences, similarity, words, query, found)
        size, distinct = query["end"] - query["start"], 0
        # A second try is forced, if the first finds nothing for a single word.
        for forced in (False, True):
            distinct = count_translations(source, target, found[:count], size, forced, slots, tallies, totals)
            if distinct or size > 1:
                break
        for index in range(distinct):
            share = 0.0
            for weighing in range(NEAREST + 1):
                share += tallies[index]["weights"][weighing] / (totals[weighing] + 1)
            promises[index] = share * math.exp(_LEXICAL_PROMISE * tallies[index]["cost"])
        for index in best[: best_few(promises[:distinct], best)]:
            if promises[index] < _LEAST_PROMISE * promises[best[0]]:
                break
            fragments[made]["query"] = number
            fragments[made]["features"][Feature.FORCED.value] = forced
            _score_evidence(source, target, query, tallies[index], totals, fragments[made])
            made += 1
    return made


@kernel
def _score_evidence(
    source: Text, target: Text, query: np.void, tally: np.void, totals: Floats, fragment: np.void
) -> None:
    features, weights, ways = fragment["features"], tally["weights"], tally["orientations"]
    origin, place, length = tally["origin"], tally["place"], tally["length"]
    size = query["end"] - query["start"]
    fragment["start"], fragment["end"], fragment["example"] = query["start"], query["end"], tally["example"]
    fragment["origin"], fragment["place"], fragment["length"] = origin, place, length
    # How often the target has these words, whatever they translate.
    words, suffixes = target.words, target.suffixes
    low, high = as_int(target.firsts[words[place]]), as_int(target.firsts[words[place] + 1])
    for offset in range(1, min(length, TARGET_DEPTH)):
        if high - low > 1:
            low, high = narrow(words, suffixes, low, high, offset, words[place + offset])
    trust = 1 - _DISCOUNT / tally["seen"]
    forward = trust * weights[PLAIN] / totals[PLAIN]
    features[Feature.FORWARD.value] = math.log(forward)
    features[Feature.BACKWARD.value] = (
        math.log(trust * min(1.0, weights[PLAIN] / (high - low))) if length else 0
    )
    for weighing in range(1, WEIGHINGS):
        # How much likelier the translation is under this weighing, smoothed towards no difference.
        gain = (weights[weighing] / forward + 1) / (totals[weighing] + 1)
        features[Feature.IN_SIMILAR_EXAMPLES + weighing - 1] = math.log(gain)
    features[Feature.LEXICAL_FORWARD.value] = tally["cost"]
    features[Feature.SIMILARITY.value] = tally["overlap"] * size
    features[Feature.RARITY.value] = 1 / tally["seen"]
    features[Feature.SOURCE_RARITY.value] = 1 / totals[PLAIN]
    features[Feature.SEPARABILITY.value] = math.log(totals[PLAIN] / (query["high"] - query["low"]))
    for position in range(origin, origin + size):
        features[Feature.LEXICAL_BACKWARD.value] += source.costs[position]
        if source.links[position, LAST] < 0:
            features[Feature.DROPPED.value] += 1
            features[Feature.DROPPED_AT_EDGE.value] += position == origin or position == origin + size - 1
            features[Feature.DROPPED_CONTENT.value] += source.content[source.words[position]]
    total = ways[ENTRY:EXIT].sum() + _USUAL_ORIENTATIONS_WEIGHT
    for way in range(ORIENTATIONS):
        usual = _USUAL_ORIENTATIONS_WEIGHT * USUAL_ORIENTATIONS[way]
        fragment["orientations"][way] = math.log((ways[way] + usual) / total)


@kernel
def _copy_words(words: Ints, links: Ints, fragments: Records, rows: Ints) -> None:
    for fragment in fragments:
        first, place, shift = fragment["first"], fragment["place"], fragment["start"] - fragment["origin"]
        # An unlinked word goes with the next linked one, or with the last if none follows.
        partner = 0
        for offset in range(fragment["length"]):
            if links[place + offset, LAST] >= 0:
                partner = links[place + offset, LAST] + shift
        for offset in range(fragment["length"] - 1, -1, -1):
            is_linked = links[place + offset, LAST] >= 0
            if is_linked:
                partner = links[place + offset, LAST] + shift
            rows[first + offset, WORD] = rows[first + offset, WRITTEN] = words[place + offset]
            # A forced word's translation may be linked beyond its span.
            rows[first + offset, PARTNER] = min(max(partner, fragment["start"]), fragment["end"] - 1)
            rows[first + offset, IS_LINKED] = is_linked

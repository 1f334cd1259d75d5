"""Phrase extraction: counting how the examples translate a run of source words.

It works from a sample of the run's occurrences in the suffix array (Callison-Burch and others; Lopez). Each
is counted under several *weightings*, most of which favour the examples that are like the input.
"""

import math

import numpy as np

from harness.api import lean_kernel
from harness_plugins.language.arrays import Floats, Ints, Longs, as_int
from harness_plugins.systems.hybrid.features import (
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
    Feature,
    FragmentTable,
    Records,
    orientation,
)
from harness_plugins.systems.hybrid.memory import (
    FIRST,
    HASH_BASE,
    LAST,
    TARGET_DEPTH,
    UNLINKED,
    IndexedSide,
    Memory,
    Similarity,
    best_few,
    narrow,
    prefetch,
)

SAMPLE = 150
"""Of a run that occurs more often, this many occurrences are looked at, besides those in the neighbours."""
SLOTS = 4096
WEIGHTINGS = 5
PLAIN, SIMILAR, NEAREST, SAME_BEFORE, SAME_AFTER = range(WEIGHTINGS)
"""All alike; by overlap with the input; by closeness, among the neighbours; and with the input's word beside it."""
_MOST_UNLINKED = 2
"""Unlinked words that a translation may take in at either end, and source words that may go untranslated."""
MOST_TRANSLATIONS = 2 * SAMPLE * (1 + _MOST_UNLINKED) ** 2
_OVERLAP_SHARPNESS, _NEUTRAL_OVERLAP = 10, 0.3
_CLOSENESS_SHARPNESS, _NEUTRAL_CLOSENESS = 8, 0.5
_SAME_CONTEXT_PULL = 2

OCCURRENCE = np.dtype(
    [("origin", "i4"), ("sentence", "i4"), ("overlap", "f4"), ("weights", "f4", WEIGHTINGS)], align=True
)
TRANSLATION_COUNTS = np.dtype(
    [
        ("key", "i8"),  # the hash of a translation's words
        ("slot", "i4"),
        # The occurrence with the likeliest links, which stands for all.
        ("origin", "i4"),
        ("place", "i4"),
        ("length", "i4"),
        ("cost", "f4"),
        # The sentence most like the input.
        ("example", "i4"),
        ("overlap", "f4"),
        ("seen", "i4"),
        ("weights", "f4", WEIGHTINGS),
        ("orientations", "f4", ORIENTATIONS),
    ],
    align=True,
)


@lean_kernel
def sample(
    source: IndexedSide,
    suffix_sentences: Ints,
    similarity: Similarity,
    words: Ints,
    query: np.void,
    found: Records,
) -> int:
    """Fill `found` with weighted occurrences of the query's span of `words`, which have END around. Says how many."""
    text, starts, suffixes = source.words, source.starts, source.suffixes
    overlaps, neighbours, closenesses = similarity
    low, total, size = query["low"], query["high"] - query["low"], query["end"] - query["start"]
    count, pattern = 0, suffixes[low]
    for sentence in neighbours[: len(neighbours) if total > SAMPLE else 0]:
        for origin in range(starts[sentence], starts[sentence + 1] - size):
            same = 0
            while same < size and text[origin + same] == text[pattern + same]:
                same += 1
            if same == size and count < SAMPLE:
                found[count]["origin"], found[count]["sentence"] = origin, sentence
                count += 1
    certain, draws = count, min(SAMPLE, total)
    for draw in range(draws):
        rank = low + (2 * draw + 1) * total // (2 * draws)
        if total <= SAMPLE or closenesses[suffix_sentences[rank]] == 0:
            found[count]["origin"], found[count]["sentence"] = suffixes[rank], suffix_sentences[rank]
            prefetch(text, suffixes[rank])
            prefetch(source.links, suffixes[rank])
            count += 1
    stride = max(1.0, (total - certain) / max(1, count - certain))
    for index in range(count):
        occurrence = found[index]
        origin, weights = occurrence["origin"], occurrence["weights"]
        overlap, closeness = overlaps[occurrence["sentence"]], closenesses[occurrence["sentence"]]
        occurrence["overlap"] = overlap
        weights[PLAIN] = 1.0 if index < certain else stride
        weights[SIMILAR] = weights[PLAIN] * math.exp(_OVERLAP_SHARPNESS * (overlap - _NEUTRAL_OVERLAP))
        weights[NEAREST] = (
            math.exp(_CLOSENESS_SHARPNESS * (closeness - _NEUTRAL_CLOSENESS)) if closeness else 0
        )
        weights[SAME_BEFORE] = text[origin - 1] == words[query["start"]]
        weights[SAME_AFTER] = text[origin + size] == words[query["end"] + 1]
    return count


@lean_kernel
def counterpart(source_links: Ints, target_links: Ints, origin: int, size: int) -> tuple[int, int]:
    """The run of target positions linked to these source ones: (0, 0) if none, (-1, -1) if others' intrude."""
    low, high = UNLINKED, -1
    for position in range(origin, origin + size):
        low, high = min(low, source_links[position, FIRST]), max(high, source_links[position, LAST])
    if high < 0:
        return 0, 0
    for place in range(low, high + 1):
        if target_links[place, FIRST] < origin or target_links[place, LAST] >= origin + size:
            return -1, -1
    return low, high + 1


@lean_kernel
def _linked_around(links: Ints, start: int, end: int) -> tuple[int, int]:
    """The nearest linked positions before and after a run."""
    before, after = start - 1, end
    while links[before, LAST] < 0:
        before -= 1
    while links[after, LAST] < 0:
        after += 1
    return before, after


@lean_kernel
def count_translations(
    source: IndexedSide,
    target: IndexedSide,
    found: Records,
    size: int,
    is_forced: bool,
    slots: Ints,
    counted: Records,
    totals: Floats,
) -> int:
    """Fill `counted`, whose last stays empty, and `totals` with the weights of the usable occurrences.

    `is_forced` is for a word that is never translated apart from others: it gets its first run of links.
    `slots` is a hash table of -1, and is left so. Says how many distinct translations there are.
    """
    source_links, links, words, costs = source.links, target.links, target.words, target.costs
    distinct = 0
    totals.fill(0)
    # The examples are scattered, so that waiting for each in turn would take longer than counting them.
    for occurrence in found:
        place = source_links[occurrence["origin"], LAST]
        prefetch(links, place)
        prefetch(words, place)
        prefetch(costs, place)
    for occurrence in found:
        origin, weights = as_int(occurrence["origin"]), occurrence["weights"]
        low, high = counterpart(source_links, links, origin, size)
        if is_forced:
            low = as_int(source_links[origin, FIRST])
            high = low + 1
            while high <= source_links[origin, LAST] and links[high, FIRST] <= origin <= links[high, LAST]:
                high += 1
        if low < 0 or (low == high and size > _MOST_UNLINKED):
            continue
        for weighting in range(WEIGHTINGS):
            totals[weighting] += weights[weighting]
        earliest = latest = entry = leaving = 0
        if low < high:
            left, right = _linked_around(source_links, origin, origin + size)
            before, after = _linked_around(links, low, high)
            earliest, latest = max(before + 1, low - _MOST_UNLINKED), min(after, high + _MOST_UNLINKED)
            entry, leaving = orientation(left - links[before, LAST]), orientation(links[after, FIRST] - right)
        # Every run from `first` to `end` that holds the linked words, and perhaps unlinked ones beside them.
        for first in range(earliest, low + 1):
            key, cost = 1, 0.0
            for end in range(first, latest + 1):
                if end >= high:
                    slot = key & (SLOTS - 1)
                    while slots[slot] >= 0 and counted[slots[slot]]["key"] != key:
                        slot = (slot + 1) & (SLOTS - 1)
                    if slots[slot] < 0:
                        slots[slot], counted[distinct] = distinct, counted[-1]
                        counted[distinct]["key"], counted[distinct]["slot"] = key, slot
                        distinct += 1
                    _add(counted[slots[slot]], occurrence, first, end, cost, entry, leaving)
                key, cost = key * HASH_BASE + words[end], cost + costs[end]
    for index in range(distinct):
        slots[counted[index]["slot"]] = -1
    return distinct


@lean_kernel
def _add(
    counts: np.void, occurrence: np.void, first: int, end: int, cost: float, entry: int, leaving: int
) -> None:
    weights, overlap = occurrence["weights"], occurrence["overlap"]
    if counts["seen"] == 0 or cost > counts["cost"]:
        counts["origin"], counts["place"], counts["length"] = occurrence["origin"], first, end - first
        counts["cost"] = cost
    if overlap >= counts["overlap"]:
        counts["example"], counts["overlap"] = occurrence["sentence"], overlap
    counts["seen"] += 1
    for weighting in range(WEIGHTINGS):
        counts["weights"][weighting] += weights[weighting]
    if first < end:
        pull = (
            1
            + _OVERLAP_SHARPNESS * overlap**2
            + _SAME_CONTEXT_PULL * (weights[SAME_BEFORE] + weights[SAME_AFTER])
        )
        counts["orientations"][ENTRY + entry] += pull
        counts["orientations"][EXIT + leaving] += pull


# Phrases: the most promising translations that extraction finds for a span, and the evidence for each.

_CANDIDATES = 24
"""The most translations of one span that are scored in full."""
_LEAST_PRESCORE = 0.002
"""As a share of the best translation's."""
_LEXICAL_POWER = 0.1
"""A prescore is a translation's share of the counts, times its lexical probability to this power."""
_DISCOUNT = 0.6
"""Taken from the number of times that a translation was seen."""
_USUAL_ORIENTATIONS_WEIGHT = 2

QUERY = np.dtype([(name, "i4") for name in ("start", "end", "low", "high")])
"""Input positions `start` to `end`, to be translated as the suffixes `low` to `high` of the memory are."""


def extract_phrases(memory: Memory, similarity: Similarity, words: Ints, queries: Records) -> FragmentTable:
    """The best few translations for each query about `words`, which have END around. Wildcards are not filled."""
    fragments = np.zeros(len(queries) * _CANDIDATES, FRAGMENT)
    counted = np.empty(MOST_TRANSLATIONS + 1, TRANSLATION_COUNTS)
    counted[-1] = 0
    scratch = (
        np.empty(2 * SAMPLE, OCCURRENCE),
        np.full(SLOTS, -1, np.int32),
        counted,
        np.empty(WEIGHTINGS, np.float32),
        np.empty(MOST_TRANSLATIONS, np.float32),
        np.empty(_CANDIDATES, np.int32),
        memory.target_counts,
    )
    count = _extract(
        memory.source, memory.target, memory.suffix_sentences, similarity, words, queries, scratch, fragments
    )
    fragments = fragments[:count]
    fragments["first"] = np.cumsum(fragments["length"]) - fragments["length"]
    rows = np.empty((fragments["length"].sum(), COLUMNS), np.int32)
    _copy_words(memory.target.words, memory.target.links, fragments, rows)
    return FragmentTable(fragments, rows)


@lean_kernel
def _extract(
    source: IndexedSide,
    target: IndexedSide,
    suffix_sentences: Ints,
    similarity: Similarity,
    words: Ints,
    queries: Records,
    scratch: tuple[Records, Ints, Records, Floats, Floats, Ints, Longs],
    fragments: Records,
) -> int:
    found, slots, counted, totals, prescores, best, target_counts = scratch
    made = 0
    for number in range(len(queries)):
        query = queries[number]
        count = sample(source, suffix_sentences, similarity, words, query, found)
        size, distinct = query["end"] - query["start"], 0
        # A second try is forced, if the first finds nothing for a single word.
        for forced in (False, True):
            distinct = count_translations(source, target, found[:count], size, forced, slots, counted, totals)
            if distinct or size > 1:
                break
        for index in range(distinct):
            share = 0.0
            for weighting in range(NEAREST + 1):
                share += counted[index]["weights"][weighting] / (totals[weighting] + 1)
            prescores[index] = share * math.exp(_LEXICAL_POWER * counted[index]["cost"])
        for index in best[: best_few(prescores[:distinct], best)]:
            if prescores[index] < _LEAST_PRESCORE * prescores[best[0]]:
                break
            fragments[made]["query"] = number
            fragments[made]["features"][Feature.FORCED.value] = forced
            in_target = _count_in_target(target, counted[index], target_counts)
            _set_features(source, query, counted[index], totals, in_target, fragments[made])
            made += 1
    return made


@lean_kernel
def _count_in_target(target: IndexedSide, counts: np.void, known: Longs) -> int:
    """How often the target has a translation's words, whatever they translate."""
    slot, words, place = counts["key"] & (len(known) - 1), target.words, counts["place"]
    if known[slot, 0] != counts["key"]:
        low, high = as_int(target.firsts[words[place]]), as_int(target.firsts[words[place] + 1])
        for offset in range(1, min(counts["length"], TARGET_DEPTH)):
            if high - low > 1:
                low, high = narrow(words, target.suffixes, low, high, offset, words[place + offset])
        known[slot, 0], known[slot, 1] = counts["key"], high - low
    return as_int(known[slot, 1])


@lean_kernel
def _set_features(
    source: IndexedSide, query: np.void, counts: np.void, totals: Floats, in_target: int, fragment: np.void
) -> None:
    features, weights, ways = fragment["features"], counts["weights"], counts["orientations"]
    origin, place, length = counts["origin"], counts["place"], counts["length"]
    size = query["end"] - query["start"]
    fragment["start"], fragment["end"], fragment["example"] = query["start"], query["end"], counts["example"]
    fragment["origin"], fragment["place"], fragment["length"] = origin, place, length
    trust = 1 - _DISCOUNT / counts["seen"]
    forward = trust * weights[PLAIN] / totals[PLAIN]
    features[Feature.FORWARD.value] = math.log(forward)
    features[Feature.BACKWARD.value] = math.log(trust * min(1.0, weights[PLAIN] / in_target)) if length else 0
    for weighting in range(1, WEIGHTINGS):
        # How much likelier the translation is under this weighting, smoothed towards no difference.
        gain = (weights[weighting] / forward + 1) / (totals[weighting] + 1)
        features[Feature.IN_SIMILAR_EXAMPLES + weighting - 1] = math.log(gain)
    features[Feature.LEXICAL_FORWARD.value] = counts["cost"]
    features[Feature.SIMILARITY.value] = counts["overlap"] * size
    features[Feature.RARITY.value] = 1 / counts["seen"]
    features[Feature.SOURCE_RARITY.value] = 1 / totals[PLAIN]
    features[Feature.SEPARABILITY.value] = math.log(totals[PLAIN] / (query["high"] - query["low"]))
    for position in range(origin, origin + size):
        features[Feature.LEXICAL_BACKWARD.value] += source.costs[position]
        if source.links[position, LAST] < 0:
            features[Feature.DROPPED.value] += 1
            features[Feature.DROPPED_AT_EDGE.value] += position == origin or position == origin + size - 1
            features[Feature.DROPPED_CONTENT.value] += source.content[source.words[position]]
    total = ways[ENTRY] + ways[ENTRY + 1] + ways[ENTRY + 2] + _USUAL_ORIENTATIONS_WEIGHT
    for way in range(ORIENTATIONS):
        usual = _USUAL_ORIENTATIONS_WEIGHT * USUAL_ORIENTATIONS[way]
        fragment["orientations"][way] = math.log((ways[way] + usual) / total)


@lean_kernel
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

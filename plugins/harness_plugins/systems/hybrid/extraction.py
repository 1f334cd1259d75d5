"""Phrase extraction: counting how the examples translate a run of source words.

It works from a sample of the run's occurrences in the suffix array (Callison-Burch and others; Lopez). Each
is counted under several *weighings*, most of which favour the examples that are like the input.
"""

import math

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Floats, Ints, as_int
from harness_plugins.systems.hybrid.fragments import ENTRY, EXIT, ORIENTATIONS, Records, orientation
from harness_plugins.systems.hybrid.memory import FIRST, HASH_BASE, LAST, UNLINKED, Text
from harness_plugins.systems.hybrid.retrieval import Similarity

SAMPLE = 150
"""Of a run that occurs more often, this many occurrences are looked at, besides those in the neighbours."""
SLOTS = 4096
WEIGHINGS = 5
PLAIN, SIMILAR, NEAREST, SAME_BEFORE, SAME_AFTER = range(WEIGHINGS)
"""All alike; by overlap with the input; by closeness, among the neighbours; and with the input's word beside it."""
_MOST_UNLINKED = 2
"""Unlinked words that a translation may take in at either end, and source words that may go untranslated."""
MOST_TALLIES = 2 * SAMPLE * (1 + _MOST_UNLINKED) ** 2
_OVERLAP_SHARPNESS, _NEUTRAL_OVERLAP = 10, 0.3
_CLOSENESS_SHARPNESS, _NEUTRAL_CLOSENESS = 8, 0.5
_SAME_CONTEXT_PULL = 2

OCCURRENCE = np.dtype(
    [("origin", "i4"), ("sentence", "i4"), ("overlap", "f4"), ("weights", "f4", WEIGHINGS)], align=True
)
TALLY = np.dtype(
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
        ("weights", "f4", WEIGHINGS),
        ("orientations", "f4", ORIENTATIONS),
    ],
    align=True,
)


@kernel
def sample(
    source: Text, suffix_sentences: Ints, similarity: Similarity, words: Ints, query: np.void, found: Records
) -> int:
    """Fill `found` with weighed occurrences of the query's span of `words`, which have END around. Says how many."""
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


@kernel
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


@kernel
def _linked_around(links: Ints, start: int, end: int) -> tuple[int, int]:
    """The nearest linked positions before and after a run."""
    before, after = start - 1, end
    while links[before, LAST] < 0:
        before -= 1
    while links[after, LAST] < 0:
        after += 1
    return before, after


@kernel
def count_translations(
    source: Text,
    target: Text,
    found: Records,
    size: int,
    is_forced: bool,
    slots: Ints,
    tallies: Records,
    totals: Floats,
) -> int:
    """Fill `tallies`, whose last stays empty, and `totals` with the weights of the usable occurrences.

    `is_forced` is for a word that is never translated apart from others: it gets its first run of links.
    `slots` is a hash table of -1, and is left so. Says how many distinct translations there are.
    """
    source_links, links, words, costs = source.links, target.links, target.words, target.costs
    distinct = 0
    totals.fill(0)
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
        for weighing in range(WEIGHINGS):
            totals[weighing] += weights[weighing]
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
                    while slots[slot] >= 0 and tallies[slots[slot]]["key"] != key:
                        slot = (slot + 1) & (SLOTS - 1)
                    if slots[slot] < 0:
                        slots[slot], tallies[distinct] = distinct, tallies[-1]
                        tallies[distinct]["key"], tallies[distinct]["slot"] = key, slot
                        distinct += 1
                    _add(tallies[slots[slot]], occurrence, first, end, cost, entry, leaving)
                key, cost = key * HASH_BASE + words[end], cost + costs[end]
    for index in range(distinct):
        slots[tallies[index]["slot"]] = -1
    return distinct


@kernel
def _add(
    tally: np.void, occurrence: np.void, first: int, end: int, cost: float, entry: int, leaving: int
) -> None:
    weights, overlap = occurrence["weights"], occurrence["overlap"]
    if tally["seen"] == 0 or cost > tally["cost"]:
        tally["origin"], tally["place"], tally["length"] = occurrence["origin"], first, end - first
        tally["cost"] = cost
    if overlap >= tally["overlap"]:
        tally["example"], tally["overlap"] = occurrence["sentence"], overlap
    tally["seen"] += 1
    for weighing in range(WEIGHINGS):
        tally["weights"][weighing] += weights[weighing]
    if first < end:
        pull = (
            1
            + _OVERLAP_SHARPNESS * overlap**2
            + _SAME_CONTEXT_PULL * (weights[SAME_BEFORE] + weights[SAME_AFTER])
        )
        tally["orientations"][ENTRY + entry] += pull
        tally["orientations"][EXIT + leaving] += pull

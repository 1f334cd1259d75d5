"""Fragments: the translations on offer for each run of input words, and their own features."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Doubles, Floats, Ints, as_int
from harness_plugins.systems.hybrid.features import OWN_FEATURES, Feature
from harness_plugins.systems.hybrid.likeness import Likeness, best_few
from harness_plugins.systems.hybrid.memory import LAST, TARGET_DEPTH, Memory, Text
from harness_plugins.systems.hybrid.suffixes import narrow
from harness_plugins.systems.hybrid.tallies import (
    MOST_TALLIES,
    NEAREST,
    OCCURRENCE,
    PLAIN,
    SAMPLE,
    SLOTS,
    TALLY,
    TURNS,
    WEIGHINGS,
    Records,
    count_translations,
    sample,
)

_CANDIDATES = 24
"""The most translations of one span that are scored in full."""
_LEAST_PROMISE = 0.002
"""As a share of the best translation's."""
_DISCOUNT = 0.6
_LEXICAL_PROMISE = 0.1
USUAL_TURNS = np.array([0.7, 0.15, 0.15] * 2)
_USUAL_TURNS_WEIGHT = 2
MOST_HOLES = 2


class Role(IntEnum):
    PHRASE = 0
    STAND_IN = 1
    COPY = 2
    COGNATE = 3
    FRAME = 4


SPAN = np.dtype([(name, "i4") for name in ("start", "end", "low", "high")])
"""Input positions `start` to `end`, to be translated as the suffixes `low` to `high` of the memory are."""
FRAGMENT = np.dtype(
    [
        ("start", "i4"),
        ("end", "i4"),
        # Its words are `rows[first : first + length]`.
        ("first", "i4"),
        ("length", "i4"),
        ("role", "i4"),
        ("span", "i4"),
        # It is cut from the memory at these source and target positions.
        ("origin", "i4"),
        ("place", "i4"),
        ("example", "i4"),
        ("fillers", "i4", MOST_HOLES),
        ("turns", "f4", TURNS),
        ("features", "f4", OWN_FEATURES),
    ],
    align=True,
)
WORD, PARTNER, IS_LINKED, WRITTEN = range(4)
"""A word's row: its id for the models; the input position it goes with; whether it translates that; and its id
with any blank filled."""


class Offer(NamedTuple):
    fragments: Records
    rows: Ints

    def joined(self, more: "Offer") -> "Offer":
        fragments = np.concatenate([self.fragments, more.fragments], dtype=FRAGMENT)
        fragments["first"][len(self.fragments) :] += len(self.rows)
        return Offer(fragments, np.concatenate([self.rows, more.rows]))


def cut(memory: Memory, likeness: Likeness, words: Ints, spans: Records) -> Offer:
    """The most promising translations of each span of `words`, which have END around. Blanks are not filled."""
    fragments = np.zeros(len(spans) * _CANDIDATES, FRAGMENT)
    scratch = _Scratch(
        np.empty(2 * SAMPLE, OCCURRENCE),
        np.full(SLOTS, -1, np.int32),
        np.zeros(MOST_TALLIES + 1, TALLY),
        np.empty(WEIGHINGS, np.float32),
        np.empty(MOST_TALLIES, np.float32),
        np.empty(_CANDIDATES, np.int32),
    )
    count = _cut(memory.source, memory.target, memory.holders, likeness, words, spans, scratch, fragments)
    fragments = fragments[:count]
    fragments["first"] = np.cumsum(fragments["length"]) - fragments["length"]
    rows = np.empty((fragments["length"].sum(), WRITTEN + 1), np.int32)
    _copy_words(memory.target.words, memory.target.links, fragments, rows)
    return Offer(fragments, rows)


class _Scratch(NamedTuple):
    found: Records
    slots: Ints
    tallies: Records
    totals: Floats
    promises: Floats
    best: Ints


@kernel
def _cut(
    source: Text,
    target: Text,
    holders: Ints,
    likeness: Likeness,
    words: Ints,
    spans: Records,
    scratch: _Scratch,
    fragments: Records,
) -> int:
    found, slots, tallies, totals, promises, best = scratch
    made = 0
    for number in range(len(spans)):
        span = spans[number]
        count = sample(source, holders, likeness, words, span, found)
        distinct = count_translations(
            source, target, found[:count], span["end"] - span["start"], slots, tallies, totals
        )
        for index in range(distinct):
            share = 0.0
            for weighing in range(NEAREST + 1):
                share += tallies[index]["weights"][weighing] / (totals[weighing] + 1)
            promises[index] = share * math.exp(_LEXICAL_PROMISE * tallies[index]["cost"])
        for index in best[: best_few(promises[:distinct], best)]:
            if promises[index] < _LEAST_PROMISE * promises[best[0]]:
                break
            fragments[made]["span"] = number
            _weigh_evidence(source, target, span, tallies[index], totals, fragments[made])
            made += 1
    return made


@kernel
def _weigh_evidence(
    source: Text, target: Text, span: np.void, tally: np.void, totals: Floats, fragment: np.void
) -> None:
    features, weights, turns = fragment["features"], tally["weights"], tally["turns"]
    origin, place, length = tally["origin"], tally["place"], tally["length"]
    size = span["end"] - span["start"]
    fragment["start"], fragment["end"], fragment["example"] = span["start"], span["end"], tally["example"]
    fragment["origin"], fragment["place"], fragment["length"] = origin, place, length
    words, suffixes = target.words, target.suffixes
    low, high = as_int(target.firsts[words[place]]), as_int(target.firsts[words[place] + 1])
    for offset in range(1, min(length, TARGET_DEPTH)):
        if high - low > 1:
            low, high = narrow(words, suffixes, low, high, offset, words[place + offset])
    trust = 1 - _DISCOUNT / tally["seen"]
    forward = trust * weights[PLAIN] / totals[PLAIN]
    features[Feature.FORWARD] = math.log(forward)
    features[Feature.BACKWARD] = math.log(trust * min(1.0, weights[PLAIN] / (high - low))) if length else 0
    for weighing in range(1, WEIGHINGS):
        # How much likelier the translation is under this weighing, smoothed towards no difference.
        gain = (weights[weighing] / forward + 1) / (totals[weighing] + 1)
        features[Feature.IN_LIKE_EXAMPLES + weighing - 1] = math.log(gain)
    features[Feature.LEXICAL_FORWARD] = tally["cost"]
    features[Feature.LIKENESS] = tally["overlap"] * size
    features[Feature.RARITY] = 1 / tally["seen"]
    features[Feature.SOURCE_RARITY] = 1 / totals[PLAIN]
    features[Feature.SEPARABILITY] = math.log(totals[PLAIN] / (span["high"] - span["low"]))
    for position in range(origin, origin + size):
        features[Feature.LEXICAL_BACKWARD] += source.costs[position]
        if source.links[position, LAST] < 0:
            features[Feature.DROPPED] += 1
            features[Feature.DROPPED_AT_EDGE] += position == origin or position == origin + size - 1
            features[Feature.DROPPED_CONTENT] += source.content[source.words[position]]
    total = turns[0] + turns[1] + turns[2] + _USUAL_TURNS_WEIGHT
    for turn in range(TURNS):
        fragment["turns"][turn] = math.log((turns[turn] + _USUAL_TURNS_WEIGHT * USUAL_TURNS[turn]) / total)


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
            rows[first + offset, PARTNER], rows[first + offset, IS_LINKED] = partner, is_linked


class Input(NamedTuple):
    """What `weigh_wording` needs to know of the input, by position."""

    marks_before: Ints
    copies: Ints
    """The target id that leaves the word as it is."""
    are_names: Ints
    are_unknown: Ints
    order_costs: Doubles


@kernel
def weigh_wording(offer: Offer, given: Input, content: Floats, marks: Ints) -> None:
    """Set the features that follow from a fragment's words alone."""
    fragments, rows = offer
    marks_before, copies, are_names, are_unknown, order_costs = given
    for fragment in fragments:
        features, first, end = fragment["features"], fragment["first"], fragment["first"] + fragment["length"]
        lost_marks = marks_before[fragment["end"]] - marks_before[fragment["start"]]
        for row in range(first, end):
            word, partner = rows[row, WORD], rows[row, PARTNER]
            lost_marks -= marks[word]
            if not rows[row, IS_LINKED]:
                features[Feature.INSERTED] += 1
                features[Feature.INSERTED_CONTENT] += content[word]
                features[Feature.INSERTED_FIRST] += row == first
                features[Feature.INSERTED_LAST] += row == end - 1
                continue
            if rows[row, WRITTEN] == copies[partner] and not marks[word]:
                features[Feature.UNCHANGED] += 1
                features[Feature.UNCHANGED_NAME] += are_names[partner]
                features[Feature.UNCHANGED_UNKNOWN] += are_unknown[partner] > are_names[partner]
            for later in range(row + 1, end):
                features[Feature.INNER_ORDER] += (
                    rows[later, IS_LINKED] * order_costs[partner, rows[later, PARTNER]]
                )
        features[Feature.FRAGMENTS] = 1
        features[Feature.WORDS] = end - first
        features[Feature.EMPTY] = end == first
        features[Feature.MARK_CHANGE] = abs(lost_marks)

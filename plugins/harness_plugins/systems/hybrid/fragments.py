"""Fragments: the possible translations of a span of the input, held as records that kernels can read."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.api import kernel
from harness_plugins.language.arrays import Doubles, Floats, Ints
from harness_plugins.systems.hybrid.features import OWN_FEATURES, Feature

Records = NDArray[np.void]

MOST_HOLES = 2
STRAIGHT, BACK, AHEAD = range(3)
ENTRY, EXIT = 0, 3
ORIENTATIONS = 6
"""Which way the translation moves in the source to come to a fragment, `ENTRY + way`, and to leave it."""
USUAL_ORIENTATIONS = np.array([0.7, 0.15, 0.15] * 2)


class Role(IntEnum):
    PHRASE = 0
    STAND_IN = 1
    COPY = 2
    FRAME = 3


FRAGMENT = np.dtype(
    [
        ("start", "i4"),  # its span of the input
        ("end", "i4"),
        ("first", "i4"),  # its words are `rows[first : first + length]`
        ("length", "i4"),
        ("role", "i4"),
        ("query", "i4"),  # that found a phrase
        ("origin", "i4"),  # a phrase's position in the memory's source
        ("place", "i4"),  # and in its target
        ("example", "i4"),  # of the sentences that have it, the one most like the input
        ("fillers", "i4", MOST_HOLES),  # the fragments in a frame's holes, or -1
        ("orientations", "f4", ORIENTATIONS),  # log probabilities
        ("features", "f4", OWN_FEATURES),
    ],
    align=True,
)
COLUMNS = 4
WORD, PARTNER, IS_LINKED, WRITTEN = range(COLUMNS)
"""A word's row: its id for the models; the input position it goes with; whether it translates that; and its id
with any blank filled."""


class FragmentTable(NamedTuple):
    fragments: Records
    rows: Ints


def join_tables(*tables: FragmentTable) -> FragmentTable:
    """Each table's rows must be in the order of its fragments."""
    # As bytes, which saves NumPy from comparing the fields of every part.
    parts = [table.fragments.view(np.uint8) for table in tables]
    fragments = np.concatenate(parts).view(FRAGMENT)
    fragments["first"] = np.cumsum(fragments["length"]) - fragments["length"]
    return FragmentTable(fragments, np.concatenate([table.rows for table in tables]))


@kernel
def orientation(jump: int) -> int:
    return STRAIGHT if jump == 0 else BACK if jump < 0 else AHEAD


class SourceFacts(NamedTuple):
    """What `score_wording` needs to know of the input, by position."""

    marks_before: Ints
    """How many punctuation marks there are before it."""
    copies: Ints
    """The target id that leaves the word as it is."""
    are_names: Ints
    are_unknown: Ints
    order_costs: Doubles
    """`order_costs[i, j]` of translating i before j."""


@kernel
def score_wording(table: FragmentTable, source: SourceFacts, content: Floats, marks: Ints) -> None:
    """Set the features that follow from a fragment's words alone."""
    fragments, rows = table
    marks_before, copies, are_names, are_unknown, order_costs = source
    for fragment in fragments:
        features, first, end = fragment["features"], fragment["first"], fragment["first"] + fragment["length"]
        lost_marks = marks_before[fragment["end"]] - marks_before[fragment["start"]]
        for row in range(first, end):
            word, partner = rows[row, WORD], rows[row, PARTNER]
            lost_marks -= marks[word]
            if not rows[row, IS_LINKED]:
                features[Feature.INSERTED.value] += 1
                features[Feature.INSERTED_CONTENT.value] += content[word]
                continue
            if rows[row, WRITTEN] == copies[partner] and not marks[word]:
                features[Feature.UNCHANGED.value] += 1
                features[Feature.UNCHANGED_NAME.value] += are_names[partner]
                features[Feature.UNCHANGED_UNKNOWN.value] += are_unknown[partner] > are_names[partner]
            for later in range(row + 1, end):
                features[Feature.INNER_ORDER.value] += (
                    rows[later, IS_LINKED] * order_costs[partner, rows[later, PARTNER]]
                )
        features[Feature.FRAGMENTS.value] = 1
        features[Feature.WORDS.value] = end - first
        features[Feature.EMPTY.value] = end == first
        features[Feature.MARKS_LOST.value] = max(lost_marks, 0)
        features[Feature.MARKS_ADDED.value] = max(-lost_marks, 0)

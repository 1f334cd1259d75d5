"""The white space between tokens: the target language's, but the source's own inside what is copied."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np

from harness.api import UNSPACED, Tables, pattern
from harness_plugins.language.arrays import Longs
from harness_plugins.language.classifier import Features, select
from harness_plugins.language.hashing import codes
from harness_plugins.language.surface.drafts import Drafts, column
from harness_plugins.language.surface.marks import Role, roles
from harness_plugins.language.tokens import APOSTROPHE, HYPHEN, Kind, kind

_GAPS = ("", " ", "\u00a0", "\u202f")
_NONE, _SPACE = 0, 1
_FEATURES = Features(
    "guess",
    "left right",
    "left_sort right",
    "left right_sort",
    "left_sort right_sort",
    "left_sort right_sort original",
    "left_sort right_sort gap_before",
    "left_sort right_sort gap_after",
    "left_sort right_sort gap_before gap_after",
    "right_sort gap_before gap_beyond",
    "left_sort gap_after gap_behind",
    "earlier_sort left_sort right_sort",
    "left_sort right_sort later_sort",
    "earlier left right_sort",
    "left_sort right later",
    "left_sort right_sort source_first",
    "left_sort right_sort length",
)
_LAYOUT_REACH = 20
"""How many tokens either way to look for the place of a line break."""
_SPACE_BONUS = 1.5
"""Replacing a space is worth more than one word on the right side of a break, and less than two."""
_LENGTH_STEPS = (3, 6, 12)


class Edge(IntEnum):
    """How a token meets its neighbours, unless train says otherwise."""

    WORD = 0
    JOINS_LEFT = 1
    JOINS_RIGHT = 2
    JOINS_BOTH = 3
    UNSPACED = 4
    FREE = 5


@lru_cache(maxsize=1 << 17)
def _edge(key: str) -> Edge:
    if key in (HYPHEN, "/") or pattern(r"[\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]").match(key):
        return Edge.JOINS_BOTH
    if key in (*".,:;!?)]}…%", "...") or (key[0] == APOSTROPHE and len(key) > 1):
        return Edge.JOINS_LEFT
    if key in (*"([{¿¡",) or (key[-1] == APOSTROPHE and len(key) > 1):
        return Edge.JOINS_RIGHT
    if pattern(UNSPACED).match(key):
        return Edge.UNSPACED
    return Edge.WORD if kind(key) in (Kind.WORD, Kind.NUMBER) else Edge.FREE


def _gap_class(gap: str) -> int:
    return _GAPS.index(gap) if gap in _GAPS else _SPACE


def learn_spacing(drafts: Drafts, written: Sequence[str], gaps: Sequence[str]) -> Tables:
    columns = _columns(drafts, written)
    labels = column(_gap_class, gaps)
    rows = np.flatnonzero((drafts.target.place > 0) & (columns["between_words"] == 0))
    chosen = select(columns, rows)
    return {"surface_spacing": _FEATURES.learn(chosen, chosen["guess"], labels[rows], len(_GAPS))}


class Spacing:
    def __init__(self, tables: Tables) -> None:
        self._weights = tables["surface_spacing"]

    def apply(self, drafts: Drafts, words: Sequence[str]) -> list[str]:
        """The gap before each word."""
        columns = _columns(drafts, words)
        odds = np.exp(_FEATURES.scores(self._weights, columns, columns["guess"]))
        # Whether there is a space comes first, or a corpus that mixes its spaces would get none.
        classes = np.where(
            odds[:, _NONE] > odds[:, _SPACE:].sum(1), _NONE, _SPACE + odds[:, _SPACE:].argmax(1)
        )
        classes[columns["between_words"] == 1] = _SPACE
        classes[_inside_copy(drafts, columns["original"]) | (drafts.target.place == 0)] = _NONE
        gaps = [_GAPS[number] for number in classes.tolist()]
        _keep_layout(drafts, gaps)
        return gaps


def _columns(drafts: Drafts, written: Sequence[str]) -> dict[str, Longs]:
    """Each row describes the gap before a token."""
    source, target = drafts.source, drafts.target
    role = roles(target)
    edges = column(_edge, target.keys)
    edges[role == Role.OPENS] = Edge.JOINS_RIGHT
    edges[role > Role.OPENS] = Edge.JOINS_LEFT
    left_edges = target.shifted(edges, -1)
    # Marks go by how they are written, as `«` takes a space and `"` none; other tokens go by their sort.
    is_mark = target.kinds == Kind.PUNCTUATION
    tokens = np.where(role > 0, codes(written) + role, target.codes)
    sorts = np.where(is_mark, tokens, 10 * target.kinds + edges)
    spaced = np.where(source.place > 0, column(bool, drafts.source_gaps), 2)
    spaced_after = source.shifted(spaced, 1)
    gap_before, gap_beyond = (
        np.where(drafts.copied, drafts.linked(gaps), -2) for gaps in (spaced, spaced_after)
    )
    follows_copy = (target.shifted(drafts.copied, -1) == 1) & (
        target.shifted(drafts.links, -1) + 1 == drafts.links
    )
    # A mark that ends a word is the sentence's, and is spaced as the target language has it.
    is_prose = (edges == Edge.JOINS_LEFT) & (gap_beyond != 0)
    original = np.where(follows_copy & ~is_prose, gap_before, -2)
    return {
        "left": target.shifted(tokens, -1),
        "right": tokens,
        "earlier": target.shifted(tokens, -2),
        "later": target.shifted(tokens, 1),
        "left_sort": target.shifted(sorts, -1),
        "right_sort": sorts,
        "earlier_sort": target.shifted(sorts, -2),
        "later_sort": target.shifted(sorts, 1),
        "original": original,
        "gap_before": gap_before,
        "gap_beyond": gap_beyond,
        "gap_after": target.shifted(gap_beyond, -1),
        "gap_behind": target.shifted(gap_before, -1),
        "source_first": source.totals((source.place == 0) * source.codes)[target.segment],
        "length": np.searchsorted(_LENGTH_STEPS, target.lengths)[target.segment],
        "between_words": ((left_edges == Edge.WORD) & (edges == Edge.WORD)).astype(np.int64),
        "guess": _guess(
            left_edges,
            edges,
            original,
            np.where(is_mark, gap_before, -2),
            target.shifted(np.where(is_mark, gap_beyond, -2), -1),
        ),
    }


def _guess(left: Longs, right: Longs, original: Longs, before: Longs, after: Longs) -> Longs:
    """The usual spacing of marks, and the source's for copied symbols, which have no usual spacing."""
    joined = (
        (left == Edge.JOINS_RIGHT)
        | (left == Edge.JOINS_BOTH)
        | (right == Edge.JOINS_LEFT)
        | (right == Edge.JOINS_BOTH)
        | ((left == Edge.UNSPACED) & (right == Edge.UNSPACED))
        | (original == 0)
        | ((right == Edge.FREE) & (before == 0))
        | ((left == Edge.FREE) & (after == 0))
    )
    return np.where(joined, _NONE, _SPACE)


def _inside_copy(drafts: Drafts, original: Longs) -> Longs:
    """Gaps inside a stretch such as `A1:B2` that has no space in the source, less the marks at its ends."""
    stretch = np.cumsum(original != 0)
    solid = (drafts.target.kinds != Kind.PUNCTUATION).astype(np.int64)
    before = np.cumsum(solid) - solid
    solid_before = before - before[np.searchsorted(stretch, stretch)]
    solid_in_all = np.bincount(stretch, solid)[stretch]
    inside: Longs = (solid_before > 0) & (solid_before < solid_in_all)
    return inside


def _keep_layout(drafts: Drafts, gaps: list[str]) -> None:
    """Put each line break, tab or run of spaces of the source where it parts the same words."""
    source, target = drafts.source, drafts.target
    reached = np.maximum.accumulate(drafts.links)
    for row, gap in enumerate(drafts.source_gaps):
        if gap in _GAPS or source.place[row] == 0:
            continue
        first, length = target.starts[source.segment[row]], target.lengths[source.segment[row]]
        middle = min(int(reached.searchsorted(row)), first + length)
        start, end = max(first, middle - _LAYOUT_REACH), min(first + length, middle + _LAYOUT_REACH)
        if end - start > 1:
            links = drafts.links[start:end]
            rightly_before = np.cumsum(np.where(links < 0, 0, np.where(links < row, 1, -1)))[:-1]
            is_spaced = column(_GAPS[_SPACE:].__contains__, gaps[start + 1 : end])
            gaps[start + 1 + int((rightly_before + _SPACE_BONUS * is_spaced).argmax())] = gap

"""Capitals: each word's habit in train, set against the capitalisation of the source."""

from collections.abc import Sequence

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Doubles, Flags, Floats, Longs
from harness_plugins.language.classifier import select
from harness_plugins.language.surface.case_evidence import (
    FEATURES,
    OPENS_SEGMENT,
    Shape,
    evidence,
    opening,
    shape,
    shapes_of,
)
from harness_plugins.language.surface.drafts import Drafts, Row, column
from harness_plugins.language.tokens import Kind

_SHAPES = Shape.UNCASED
_SLIP_SHARE = 0.1
_HEADING_PULL = 2.0
_LONGEST_MINOR_WORD = 3
"""Title Case leaves such short words in lower case."""


def learn_casing(drafts: Drafts, written: Sequence[str]) -> Tables:
    source, target = drafts.source, drafts.target
    shapes = shapes_of(target, written)
    rows = np.flatnonzero(shapes != Shape.UNCASED)
    words, counts, others = _count_shapes(target, shapes)
    source_words, source_counts, source_others = _count_shapes(source, shapes_of(source, drafts.source_words))
    columns = select(evidence(drafts, others, source_others), rows)
    # Shape: (the case that opens the source, whether the target opens with a capital).
    openings = np.zeros((len(Shape), 2), np.int64)
    first = columns["opening"] == OPENS_SEGMENT
    np.add.at(openings, (columns["source_opening"][first], np.minimum(shapes[rows][first], 1)), 1)
    return {
        "surface_words": words,
        "surface_shapes": counts,
        "surface_source_words": source_words,
        "surface_source_shapes": source_counts,
        "surface_openings": openings,
        "surface_mixed": {
            target.keys[row]: written[row] for row in np.flatnonzero(shapes == Shape.MIXED).tolist()
        },
        "surface_casing": FEATURES.learn(columns, columns["guess"], shapes[rows], _SHAPES),
    }


def _count_shapes(row: Row, shapes: Longs) -> tuple[list[str], Longs, Longs]:
    """The keys; each key's shapes inside sentences, then zeros for any other key; the same for each token."""
    ids = {key: number for number, key in enumerate(dict.fromkeys(row.keys))}
    words = column(ids.__getitem__, row.keys)
    inside = np.flatnonzero((shapes != Shape.UNCASED) & (opening(row) == 0))
    counts = np.zeros((len(ids) + 1, _SHAPES), np.int64)
    np.add.at(counts, (words[inside], shapes[inside]), 1)
    # A token must not count towards its own habit, or the classifier would trust rare words' habits blindly.
    others = counts[words]
    others[inside, shapes[inside]] -= 1
    return list(ids), counts, others


class Casing:
    def __init__(self, tables: Tables) -> None:
        self._ids = {key: number for number, key in enumerate(tables["surface_words"])}
        self._counts = tables["surface_shapes"]
        self._source_ids = {key: number for number, key in enumerate(tables["surface_source_words"])}
        self._source_counts = tables["surface_source_shapes"]
        self._mixed: dict[str, str] = tables["surface_mixed"]
        self._weights = tables["surface_casing"]
        # Where train nearly always opens as the source does, the exceptions are slips, not to be learnt.
        lower, capital = tables["surface_openings"].T
        self._opens_in_capital = lower <= _SLIP_SHARE * capital
        self._opens_in_capital[[Shape.LOWER, Shape.UNCASED]] = False
        self._opens_in_lower = capital[Shape.LOWER] <= _SLIP_SHARE * lower[Shape.LOWER]

    def apply(self, drafts: Drafts) -> list[str]:
        """Every target token, in its case."""
        target = drafts.target
        words = column(lambda key: self._ids.get(key, -1), target.keys)
        source_words = column(lambda key: self._source_ids.get(key, -1), drafts.source.keys)
        columns = evidence(drafts, self._counts[words], self._source_counts[source_words])
        scores = FEATURES.scores(self._weights, columns, columns["guess"])
        scores[:, Shape.TITLE] += _pull_of_heading(target, columns, scores)
        first = columns["opening"] == OPENS_SEGMENT
        is_lower = columns["guess"] == Shape.LOWER
        scores[first & ~is_lower & self._opens_in_capital[columns["source_opening"]], Shape.LOWER] = -np.inf
        # Train has nothing to say on a word that it lacks, nor against a source that is all in capitals.
        is_settled = (
            ((words < 0) & (drafts.copied == 1))
            | (columns["shouts"] == 1)
            | (first & is_lower & self._opens_in_lower)
        )
        shapes = np.where(is_settled, columns["guess"], scores.argmax(axis=1))
        shapes[_opens_line(drafts) & (columns["linked_shape"] == Shape.TITLE) & (shapes == Shape.LOWER)] = (
            Shape.TITLE
        )
        shapes = np.where(_is_symbol(drafts), columns["linked_shape"], shapes)
        originals = np.where(drafts.copied, drafts.links, -1).tolist()
        return [
            self._write(key, wanted, drafts.source_words[original] if original >= 0 else None, key_kind)
            for key, wanted, original, key_kind in zip(
                target.keys, shapes.tolist(), originals, target.kinds.tolist(), strict=True
            )
        ]

    def _write(self, key: str, wanted: int, original: str | None, key_kind: int) -> str:
        if key_kind == Kind.PUNCTUATION:
            return key
        if key_kind != Kind.WORD:
            return original or key
        if original is not None and shape(original) in (wanted, Shape.MIXED):
            return original
        if wanted == Shape.MIXED:
            return self._mixed.get(key, key)
        return key.upper() if wanted == Shape.UPPER else key.capitalize() if wanted == Shape.TITLE else key


def _pull_of_heading(target: Row, columns: dict[str, Longs], scores: Floats) -> Doubles:
    """Log odds that draw the words of a heading the same way, so that it is in Title Case or is not."""
    is_free = (
        (columns["is_heading"] == 1)
        & (columns["opening"] == 0)
        & (column(len, target.keys) > _LONGEST_MINOR_WORD)
    )
    is_free &= (target.kinds == Kind.WORD) & (columns["guess"] == Shape.LOWER)
    leaning = is_free * np.tanh((scores[:, Shape.TITLE] - scores[:, Shape.LOWER]) / 2)
    means = np.bincount(target.segment, leaning) / np.maximum(np.bincount(target.segment, is_free), 1)
    pull: Doubles = _HEADING_PULL * is_free * means[target.segment]
    return pull


def _opens_line(drafts: Drafts) -> Flags:
    """Whether a token is the first to translate a word that follows a line break."""
    follows_break = drafts.linked(column(lambda gap: "\n" in gap, drafts.source_gaps)) == 1
    opens: Flags = follows_break & (drafts.target.shifted(drafts.links, -1) < drafts.links)
    return opens


def _is_symbol(drafts: Drafts) -> Flags:
    """Whether a token copies a single letter that follows a mark with no space, as in `Ctrl+S` and `[S+]`."""
    is_joined = (column(len, drafts.source_gaps) == 0) & (drafts.source.place > 0)
    is_letter = column(len, drafts.source_words) == 1
    symbols: Flags = (drafts.copied == 1) & (drafts.linked(is_joined & is_letter) == 1)
    return symbols

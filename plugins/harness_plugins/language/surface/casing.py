"""Recasing: a classifier gives each word its case, from its neighbours, the source's capitals and its *habit*,
which is how train writes it inside a sentence.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import repeat

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Doubles, Flags, Floats, Longs, factorise, ids_of
from harness_plugins.language.classifier import Classifier, Columns, select
from harness_plugins.language.hashing import code, codes
from harness_plugins.language.surface.batch import AlignedBatch, BatchSide, column
from harness_plugins.language.tokens import HYPHEN, Kind


class Shape(IntEnum):
    LOWER = 0
    TITLE = 1
    UPPER = 2
    MIXED = 3
    UNCASED = 4


_SENTENCE_ENDS = codes(".!?…。")
_FREQUENCY_STEPS = (1, 2, 5, 20)
_SHARE_STEPS = (0.02, 0.1, 0.3, 0.6, 0.9)
_LENGTH_STEPS = (2, 3, 5, 8, 14)
_SUFFIX = 3
OPENS_SEGMENT, _OPENS_SENTENCE = 1, 2
_LONGEST_HEADING = 10
_CLASSIFIER = Classifier(
    "guess opening style",
    "habit opening linked",
    "habit linked linked_before linked_after",
    "habit linked leads_name style",
    "habit linked before",
    "habit linked after",
    "habit copied linked opening",
    "habit style length",
    "habit linked linked_before linked_earlier",
    "habit linked linked_habit",
    "key is_heading opening",
    "before is_heading",
    "key opening",
    "key linked",
    "key style opening",
    "key before",
    "key after",
    "key before after",
    "key before earlier",
    "key after later",
    "key linked_key linked",
    "key linked_before linked_after",
    "before earlier",
    "before style",
    "before linked leads_name",
    "before linked_after linked",
    "after later",
    "linked linked_key",
    "linked linked_previous_key",
    "linked linked_next_key",
    "suffix opening",
    "source_opening opening style",
    "source_first opening style",
)


@lru_cache(maxsize=1 << 17)
def shape(word: str) -> Shape:
    if word.islower():
        return Shape.LOWER
    if word.lower() == word:
        return Shape.UNCASED
    if word[0].isupper() and word[1:] == word[1:].lower():
        return Shape.TITLE
    return Shape.UPPER if word.isupper() else Shape.MIXED


def shapes_of(row: BatchSide, written: Sequence[str]) -> Longs:
    return np.where(row.kinds == Kind.WORD, column(shape, written), Shape.UNCASED)


def opening(row: BatchSide) -> Longs:
    """Whether a token opens the segment, a later sentence, or (0) neither."""
    follows_stop = (row.shifted(row.codes, -1)[:, None] == _SENTENCE_ENDS).any(axis=1)
    return np.where(row.is_first(), OPENS_SEGMENT, _OPENS_SENTENCE * follows_stop)


def _case_profiles(counts: Longs) -> Longs:
    """How often a word was seen, how often with a capital, and its usual shape, as the digits of a number."""
    seen = counts.sum(axis=1)
    capital_share = np.searchsorted(_SHARE_STEPS, 1 - counts[:, Shape.LOWER] / np.maximum(seen, 1))
    profiles: Longs = 100 * np.searchsorted(_FREQUENCY_STEPS, seen, side="right") + 10 * capital_share
    profiles += counts.argmax(axis=1)
    return profiles


def _case_columns(batch: AlignedBatch, counts: Longs, source_counts: Longs) -> Columns:
    """The counts have shape (tokens, shapes): how train writes each token inside a sentence."""
    source, target = batch.source, batch.target
    source_shapes = shapes_of(source, batch.source_words)
    source_first = np.minimum(opening(source), 1)
    # A capital says more on a word that seldom has one than on a German noun or an acronym.
    is_marked = (source_counts.argmax(axis=1) != source_shapes) & source_counts.any(axis=1)
    linked = batch.linked(4 * source_shapes + 2 * is_marked + source_first)
    columns = {
        "key": target.codes,
        "suffix": codes([key[-_SUFFIX:] for key in target.keys]),
        "before": target.shifted(target.codes, -1),
        "earlier": target.shifted(target.codes, -2),
        "after": target.shifted(target.codes, 1),
        "later": target.shifted(target.codes, 2),
        "opening": opening(target),
        "habit": _case_profiles(counts),
        "linked_shape": batch.linked(source_shapes),
        "linked_is_marked": batch.linked(is_marked),
        "linked_habit": batch.linked(_case_profiles(source_counts)),
        "length": np.searchsorted(_LENGTH_STEPS, target.lengths)[target.segment],
        "copied": batch.copied,
        "linked": linked,
        "linked_before": target.shifted(linked, -1),
        "linked_earlier": target.shifted(linked, -2),
        "linked_after": target.shifted(linked, 1),
        "linked_key": batch.linked(source.codes),
        "linked_previous_key": batch.linked(source.shifted(source.codes, -1)),
        "linked_next_key": batch.linked(source.shifted(source.codes, 1)),
        "leads_name": _leads_name(
            batch, source_shapes, source_first | ~is_marked & source_counts.any(axis=1)
        ),
        **_source_style(batch, source_shapes, source_first),
    }
    return columns | {"guess": _guess(columns, counts)}


def _source_style(batch: AlignedBatch, shapes: Longs, is_first: Longs) -> Columns:
    """What the source as a whole looks like: how it opens, whether it is in Title Case, how it ends."""
    source, segment = batch.source, batch.target.segment
    is_cased = shapes != Shape.UNCASED
    first_cased = is_cased * (source.count_before(is_cased) == 0)
    cased = source.totals(is_cased)
    first_shape = np.where(cased > 0, source.totals(first_cased * shapes), Shape.UNCASED)
    lower = source.totals(shapes == Shape.LOWER)
    capital_share = np.where(cased > 1, 1 + 3 * (cased - lower) // np.maximum(cased, 1), 0)
    ends_in_stop = source.totals((source.remaining == 0) * (source.codes == _SENTENCE_ENDS[0]))
    shouts = (lower == 0) & (2 * source.totals(shapes == Shape.UPPER) > np.maximum(cased, 4))
    return {
        "source_opening": first_shape[segment],
        "source_first": source.totals(first_cased * is_first * source.codes)[segment],
        "style": (100 * first_shape + 10 * capital_share + ends_in_stop)[segment],
        "is_heading": ((ends_in_stop == 0) & (source.lengths <= _LONGEST_HEADING))[segment],
        "shouts": shouts[segment],
    }


def _leads_name(batch: AlignedBatch, shapes: Longs, is_first: Longs) -> Longs:
    """1 for the first token to translate a run of capitalised words, as `Style` in `Style de page`; 2 for others."""
    source = batch.source
    in_name = ((shapes == Shape.TITLE) & (is_first == 0)).astype(np.int64)
    in_name |= (source.codes == code(HYPHEN)) & (source.shifted(in_name, -1) == 1)
    names = batch.linked(np.where(in_name, np.cumsum(in_name * (source.shifted(in_name, -1) != 1)), -1))
    leads = np.where(names < 0, 0, 2)
    leads[np.unique(names, return_index=True)[1]] //= 2
    return leads


def _guess(columns: Columns, counts: Longs) -> Longs:
    """A word's habit, or the source's way with it; then a capital to open a sentence if the source has one."""
    linked, is_copied = columns["linked_shape"], columns["copied"]
    is_own_way = (
        (linked == Shape.UPPER) | (linked == Shape.MIXED) | ((linked == Shape.TITLE) & ~counts.any(axis=1))
    )
    is_stressed = (linked == Shape.UPPER) & (columns["linked_is_marked"] == 1)
    guess = np.where((is_copied & is_own_way) | is_stressed, linked, counts.argmax(axis=1))
    opens = (columns["opening"] > 0) & (columns["source_opening"] != Shape.LOWER)
    keeps_lower = is_copied & (columns["opening"] == _OPENS_SENTENCE) & (linked == Shape.LOWER)
    guess = np.where(opens & (guess == Shape.LOWER) & ~keeps_lower, Shape.TITLE, guess)
    return np.where(columns["shouts"], Shape.UPPER, guess)


# Training the classifier, and applying it.

_SHAPES = Shape.UNCASED
_SLIP_SHARE = 0.1
_HEADING_PULL = 2.0
_LONGEST_MINOR_WORD = 3
"""Title Case leaves such short words in lower case."""


def learn_casing(batch: AlignedBatch, written: Sequence[str]) -> Tables:
    source, target = batch.source, batch.target
    shapes = shapes_of(target, written)
    rows = np.flatnonzero(shapes != Shape.UNCASED)
    words, counts, others = _count_shapes(target, shapes)
    source_words, source_counts, source_others = _count_shapes(source, shapes_of(source, batch.source_words))
    columns = select(_case_columns(batch, others, source_others), rows)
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
        "surface_casing": _CLASSIFIER.learn(columns, columns["guess"], shapes[rows], _SHAPES),
    }


def _count_shapes(row: BatchSide, shapes: Longs) -> tuple[list[str], Longs, Longs]:
    """The keys; each key's shapes inside sentences, then zeros for any other key; the same for each token."""
    keys, words = factorise(row.keys)
    inside = np.flatnonzero((shapes != Shape.UNCASED) & (opening(row) == 0))
    counts = np.zeros((len(keys) + 1, _SHAPES), np.int64)
    np.add.at(counts, (words[inside], shapes[inside]), 1)
    # A token must not count towards its own habit, or the classifier would trust rare words' habits blindly.
    others = counts[words]
    others[inside, shapes[inside]] -= 1
    return keys, counts, others


class Casing:
    def __init__(self, tables: Tables) -> None:
        self._ids = ids_of(tables["surface_words"])
        self._counts = tables["surface_shapes"]
        self._source_ids = ids_of(tables["surface_source_words"])
        self._source_counts = tables["surface_source_shapes"]
        self._mixed: dict[str, str] = tables["surface_mixed"]
        self._weights = tables["surface_casing"]
        # Where train nearly always opens as the source does, the exceptions are slips, not to be learnt.
        lower, capital = tables["surface_openings"].T
        self._opens_in_capital = lower <= _SLIP_SHARE * capital
        self._opens_in_capital[[Shape.LOWER, Shape.UNCASED]] = False
        self._opens_in_lower = capital[Shape.LOWER] <= _SLIP_SHARE * lower[Shape.LOWER]

    def apply(self, batch: AlignedBatch) -> list[str]:
        """Every target token, in its case."""
        target = batch.target
        words = np.fromiter(map(self._ids.get, target.keys, repeat(-1)), np.int64)
        source_words = np.fromiter(map(self._source_ids.get, batch.source.keys, repeat(-1)), np.int64)
        columns = _case_columns(batch, self._counts[words], self._source_counts[source_words])
        scores = _CLASSIFIER.scores(self._weights, columns, columns["guess"])
        scores[:, Shape.TITLE] += _pull_of_heading(target, columns, scores)
        first = columns["opening"] == OPENS_SEGMENT
        is_lower = columns["guess"] == Shape.LOWER
        scores[first & ~is_lower & self._opens_in_capital[columns["source_opening"]], Shape.LOWER] = -np.inf
        # Train has nothing to say on a word that it lacks, nor against a source that is all in capitals.
        is_settled = (
            ((words < 0) & batch.copied) | columns["shouts"] | (first & is_lower & self._opens_in_lower)
        )
        shapes = np.where(is_settled, columns["guess"], scores.argmax(axis=1))
        shapes[_opens_line(batch) & (columns["linked_shape"] == Shape.TITLE) & (shapes == Shape.LOWER)] = (
            Shape.TITLE
        )
        shapes = np.where(_is_symbol(batch), columns["linked_shape"], shapes)
        originals = np.where(batch.copied, batch.links, -1).tolist()
        return [
            self._write(key, wanted, batch.source_words[original] if original >= 0 else None, key_kind)
            for key, wanted, original, key_kind in zip(
                target.keys, shapes.tolist(), originals, target.kinds.tolist(), strict=True
            )
        ]

    def _write(self, key: str, wanted: int, original: str | None, key_kind: int) -> str:
        if key_kind == Kind.PUNCTUATION:
            return key
        # A word's key has capitals only if a person typed them, in a glossary or a correction.
        if key_kind != Kind.WORD or key != key.lower():
            return original or key
        if original is not None and shape(original) in (wanted, Shape.MIXED):
            return original
        if wanted == Shape.MIXED:
            return self._mixed.get(key, key)
        return key.upper() if wanted == Shape.UPPER else key.capitalize() if wanted == Shape.TITLE else key


def _pull_of_heading(target: BatchSide, columns: Columns, scores: Floats) -> Doubles:
    """Log odds that draw the words of a heading the same way, so that it is in Title Case or is not."""
    is_free = (
        columns["is_heading"] & (columns["opening"] == 0) & (column(len, target.keys) > _LONGEST_MINOR_WORD)
    )
    is_free &= (target.kinds == Kind.WORD) & (columns["guess"] == Shape.LOWER)
    leaning = is_free * np.tanh((scores[:, Shape.TITLE] - scores[:, Shape.LOWER]) / 2)
    means = np.bincount(target.segment, leaning) / np.maximum(np.bincount(target.segment, is_free), 1)
    pull: Doubles = _HEADING_PULL * is_free * means[target.segment]
    return pull


def _opens_line(batch: AlignedBatch) -> Flags:
    """Whether a token is the first to translate a word that follows a line break."""
    follows_break = batch.linked(column(lambda gap: "\n" in gap, batch.source_gaps)) == 1
    opens: Flags = follows_break & (batch.target.shifted(batch.links, -1) < batch.links)
    return opens


def _is_symbol(batch: AlignedBatch) -> Flags:
    """Whether a token copies a single letter that follows a mark with no space, as in `Ctrl+S` and `[S+]`."""
    is_joined = (column(len, batch.source_gaps) == 0) & (batch.source.place > 0)
    is_letter = column(len, batch.source_words) == 1
    symbols: Flags = batch.copied & (batch.linked(is_joined & is_letter) == 1)
    return symbols

"""What the case of a word is judged by: its habit, its neighbours, and the source's capitals."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np

from harness_plugins.language.arrays import Longs
from harness_plugins.language.classifier import Features
from harness_plugins.language.hashing import code, codes
from harness_plugins.language.surface.drafts import Drafts, Row, column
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
FEATURES = Features(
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


def shapes_of(row: Row, written: Sequence[str]) -> Longs:
    return np.where(row.kinds == Kind.WORD, column(shape, written), Shape.UNCASED)


def opening(row: Row) -> Longs:
    """Whether a token opens the segment, a later sentence, or (0) neither."""
    follows_stop = (row.shifted(row.codes, -1)[:, None] == _SENTENCE_ENDS).any(axis=1)
    return np.where(row.is_first(), OPENS_SEGMENT, _OPENS_SENTENCE * follows_stop)


def _habits(counts: Longs) -> Longs:
    """How often a word was seen, how often with a capital, and its usual shape, as the digits of a number."""
    seen = counts.sum(axis=1)
    capital_share = np.searchsorted(_SHARE_STEPS, 1 - counts[:, Shape.LOWER] / np.maximum(seen, 1))
    habits: Longs = 100 * np.searchsorted(_FREQUENCY_STEPS, seen, side="right") + 10 * capital_share
    habits += counts.argmax(axis=1)
    return habits


def evidence(drafts: Drafts, counts: Longs, source_counts: Longs) -> dict[str, Longs]:
    """The counts have shape (tokens, shapes): how train writes each token inside a sentence."""
    source, target = drafts.source, drafts.target
    source_shapes = shapes_of(source, drafts.source_words)
    source_first = np.minimum(opening(source), 1)
    # A capital says more on a word that seldom has one than on a German noun or an acronym.
    is_marked = (source_counts.argmax(axis=1) != source_shapes) & source_counts.any(axis=1)
    linked = drafts.linked(4 * source_shapes + 2 * is_marked + source_first)
    columns = {
        "key": target.codes,
        "suffix": codes(key[-_SUFFIX:] for key in target.keys),
        "before": target.shifted(target.codes, -1),
        "earlier": target.shifted(target.codes, -2),
        "after": target.shifted(target.codes, 1),
        "later": target.shifted(target.codes, 2),
        "opening": opening(target),
        "habit": _habits(counts),
        "linked_shape": drafts.linked(source_shapes),
        "linked_is_marked": drafts.linked(is_marked),
        "linked_habit": drafts.linked(_habits(source_counts)),
        "length": np.searchsorted(_LENGTH_STEPS, target.lengths)[target.segment],
        "copied": drafts.copied,
        "linked": linked,
        "linked_before": target.shifted(linked, -1),
        "linked_earlier": target.shifted(linked, -2),
        "linked_after": target.shifted(linked, 1),
        "linked_key": drafts.linked(source.codes),
        "linked_previous_key": drafts.linked(source.shifted(source.codes, -1)),
        "linked_next_key": drafts.linked(source.shifted(source.codes, 1)),
        "leads_name": _leads_name(
            drafts, source_shapes, source_first | ~is_marked & source_counts.any(axis=1)
        ),
        **_source_style(drafts, source_shapes, source_first),
    }
    return columns | {"guess": _guess(columns, counts)}


def _source_style(drafts: Drafts, shapes: Longs, is_first: Longs) -> dict[str, Longs]:
    """What the source as a whole looks like: how it opens, whether it is in Title Case, how it ends."""
    source, segment = drafts.source, drafts.target.segment
    is_cased = (shapes != Shape.UNCASED).astype(np.int64)
    first_cased = is_cased * (source.count_before(is_cased) == 0)
    cased = source.totals(is_cased)
    first_shape = np.where(cased > 0, source.totals(first_cased * shapes), Shape.UNCASED)
    lower = source.totals((shapes == Shape.LOWER).astype(np.int64))
    capital_share = np.where(cased > 1, 1 + 3 * (cased - lower) // np.maximum(cased, 1), 0)
    ends_in_stop = source.totals((source.remaining == 0) * (source.codes == _SENTENCE_ENDS[0]))
    shouts = (lower == 0) & (
        2 * source.totals((shapes == Shape.UPPER).astype(np.int64)) > np.maximum(cased, 4)
    )
    return {
        "source_opening": first_shape[segment],
        "source_first": source.totals(first_cased * is_first * source.codes)[segment],
        "style": (100 * first_shape + 10 * capital_share + ends_in_stop)[segment],
        "is_heading": ((ends_in_stop == 0) & (source.lengths <= _LONGEST_HEADING))[segment].astype(np.int64),
        "shouts": shouts[segment].astype(np.int64),
    }


def _leads_name(drafts: Drafts, shapes: Longs, is_first: Longs) -> Longs:
    """1 for the first token to translate a run of capitalised words, as `Style` in `Style de page`; 2 for others."""
    source = drafts.source
    in_name = ((shapes == Shape.TITLE) & (is_first == 0)).astype(np.int64)
    in_name |= (source.codes == code(HYPHEN)) & (source.shifted(in_name, -1) == 1)
    names = drafts.linked(np.where(in_name, np.cumsum(in_name * (source.shifted(in_name, -1) != 1)), -1))
    leads = np.where(names < 0, 0, 2)
    leads[np.unique(names, return_index=True)[1]] //= 2
    return leads


def _guess(columns: dict[str, Longs], counts: Longs) -> Longs:
    """A word's habit, or the source's way with it; then a capital to open a sentence if the source has one."""
    linked, is_copied = columns["linked_shape"], columns["copied"] == 1
    is_own_way = (
        (linked == Shape.UPPER) | (linked == Shape.MIXED) | ((linked == Shape.TITLE) & ~counts.any(axis=1))
    )
    is_stressed = (linked == Shape.UPPER) & (columns["linked_is_marked"] == 1)
    guess = np.where((is_copied & is_own_way) | is_stressed, linked, counts.argmax(axis=1))
    opens = (columns["opening"] > 0) & (columns["source_opening"] != Shape.LOWER)
    keeps_lower = is_copied & (columns["opening"] == _OPENS_SENTENCE) & (linked == Shape.LOWER)
    guess = np.where(opens & (guess == Shape.LOWER) & ~keeps_lower, Shape.TITLE, guess)
    return np.where(columns["shouts"], Shape.UPPER, guess)

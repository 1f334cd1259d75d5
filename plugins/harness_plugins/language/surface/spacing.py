"""Detokenising: the shapes of quotation marks and apostrophes, and the white space between tokens, as in train."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np

from harness.api import UNSPACED, Tables, pattern
from harness_plugins.language.arrays import Flags, Longs
from harness_plugins.language.classifier import Classifier, Columns, select
from harness_plugins.language.hashing import code, codes
from harness_plugins.language.surface.batch import AlignedBatch, BatchSide, column
from harness_plugins.language.tokens import APOSTROPHE, HYPHEN, QUOTE, Kind, kind

_CURLY_APOSTROPHE = "’"
_MOST_STYLES = 4
_QUOTE_KEYS = (QUOTE, APOSTROPHE)
_QUOTE_CLASSIFIER = Classifier(
    "original",
    "original before",
    "before_kind after_kind copied_after",
    "before earlier",
    "after",
    "source_first",
)


class QuoteRole(IntEnum):
    NONE = 0
    OPENS = 1
    CLOSES = 2
    ALONE = 3


def quote_roles(target: BatchSide) -> Longs:
    """Quotes of one key open and close in turn; an odd one out, such as an inch mark, stands alone."""
    found = np.zeros(len(target.keys), np.int64)
    for key in _QUOTE_KEYS:
        is_quote = target.codes == code(key)
        if is_quote.any():
            rank = target.count_before(is_quote)
            is_last = rank == target.totals(is_quote)[target.segment] - 1
            found += is_quote * np.where(
                rank % 2, QuoteRole.CLOSES, np.where(is_last, QuoteRole.ALONE, QuoteRole.OPENS)
            )
    return found


def learn_quotes(batch: AlignedBatch, written: Sequence[str]) -> Tables:
    columns = _quote_columns(batch)
    quotes: dict[str, object] = {}
    for key in _QUOTE_KEYS:
        opening, closing = _quotations(batch.target, key)
        used = [written[start] + written[end] for start, end in zip(opening, closing, strict=True)]
        styles = [style for style, _ in Counter(used).most_common(_MOST_STYLES)]
        rows = [row for row, style in zip(opening, used, strict=True) if style in styles]
        labels = np.array([styles.index(style) for style in used if style in styles], np.int64)
        weights = _QUOTE_CLASSIFIER.learn(select(columns, rows), np.zeros_like(labels), labels, _MOST_STYLES)
        quotes |= {f"surface_quote_styles_{ord(key)}": styles, f"surface_quotes_{ord(key)}": weights}
    inside_words = "".join(word for word in written if len(word) > 1)
    return quotes | {"surface_apostrophe": max((APOSTROPHE, _CURLY_APOSTROPHE), key=inside_words.count)}


def write_quotes(tables: Tables, batch: AlignedBatch, words: Sequence[str]) -> list[str]:
    """The words with their marks. A quote of a sort that train never shows stays as the source has it."""
    kinds, apostrophe = batch.target.kinds.tolist(), tables["surface_apostrophe"]
    marked = [_spell(word, key_kind, apostrophe) for word, key_kind in zip(words, kinds, strict=True)]
    for key in filter(words.__contains__, _QUOTE_KEYS):
        styles, weights = tables[f"surface_quote_styles_{ord(key)}"], tables[f"surface_quotes_{ord(key)}"]
        for row in np.flatnonzero((batch.target.codes == code(key)) & batch.copied).tolist():
            marked[row] = batch.source_words[batch.links[row]]
        opening, closing = _quotations(batch.target, key)
        if styles and opening:
            guesses = np.zeros(len(opening), np.int64)
            scores = _QUOTE_CLASSIFIER.scores(weights, select(_quote_columns(batch), opening), guesses)
            for start, end, style in zip(opening, closing, scores[:, : len(styles)].argmax(1), strict=True):
                marked[start], marked[end] = styles[style]
    return marked


def _spell(word: str, key_kind: int, apostrophe: str) -> str:
    if key_kind == Kind.WORD:
        return word.replace(_CURLY_APOSTROPHE, APOSTROPHE).replace(APOSTROPHE, apostrophe)
    return "-" if word == HYPHEN else word


def _quotations(target: BatchSide, key: str) -> tuple[list[int], list[int]]:
    """The rows where the quotations made with `key` open, and where they close."""
    role = quote_roles(target) * (target.codes == code(key))
    return np.flatnonzero(role == QuoteRole.OPENS).tolist(), np.flatnonzero(role == QuoteRole.CLOSES).tolist()


def _quote_columns(batch: AlignedBatch) -> Columns:
    target = batch.target
    return {
        "original": batch.linked(codes(batch.source_words)),
        "source_first": batch.first_source_key(),
        "before": target.shifted(target.codes, -1),
        "earlier": target.shifted(target.codes, -2),
        "after": target.shifted(target.codes, 1),
        "before_kind": target.shifted(target.kinds, -1),
        "after_kind": target.shifted(target.kinds, 1),
        "copied_after": target.shifted(batch.copied, 1),
    }


# The white space between tokens: the target language's, but the source's own inside what is copied.

_GAPS = ("", " ", "\u00a0", "\u202f")
_NONE, _SPACE = 0, 1
_GAP_CLASSIFIER = Classifier(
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


class Attachment(IntEnum):
    """How a token meets its neighbours, unless train says otherwise."""

    WORD = 0
    JOINS_LEFT = 1
    JOINS_RIGHT = 2
    JOINS_BOTH = 3
    UNSPACED = 4
    FREE = 5


@lru_cache(maxsize=1 << 17)
def _attachment(key: str) -> Attachment:
    if key in (HYPHEN, "/") or pattern(r"[\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]").match(key):
        return Attachment.JOINS_BOTH
    if key in (*".,:;!?)]}…%", "...") or (key[0] == APOSTROPHE and len(key) > 1):
        return Attachment.JOINS_LEFT
    if key in (*"([{¿¡",) or (key[-1] == APOSTROPHE and len(key) > 1):
        return Attachment.JOINS_RIGHT
    if pattern(UNSPACED).match(key):
        return Attachment.UNSPACED
    return Attachment.WORD if kind(key) in (Kind.WORD, Kind.NUMBER) else Attachment.FREE


def _gap_class(gap: str) -> int:
    return _GAPS.index(gap) if gap in _GAPS else _SPACE


def learn_spacing(batch: AlignedBatch, written: Sequence[str], gaps: Sequence[str]) -> Tables:
    columns = _gap_columns(batch, written)
    labels = column(_gap_class, gaps)
    rows = np.flatnonzero((batch.target.place > 0) & ~columns["between_words"])
    chosen = select(columns, rows)
    return {"surface_spacing": _GAP_CLASSIFIER.learn(chosen, chosen["guess"], labels[rows], len(_GAPS))}


def choose_gaps(tables: Tables, batch: AlignedBatch, words: Sequence[str]) -> list[str]:
    """The gap before each word."""
    columns = _gap_columns(batch, words)
    odds = np.exp(_GAP_CLASSIFIER.scores(tables["surface_spacing"], columns, columns["guess"]))
    # Whether there is a space comes first, or a corpus that mixes its spaces would get none.
    classes = np.where(odds[:, _NONE] > odds[:, _SPACE:].sum(1), _NONE, _SPACE + odds[:, _SPACE:].argmax(1))
    classes[columns["between_words"]] = _SPACE
    classes[_inside_copy(batch, columns["original"]) | (batch.target.place == 0)] = _NONE
    gaps = [_GAPS[number] for number in classes.tolist()]
    _keep_layout(batch, gaps)
    return gaps


def _gap_columns(batch: AlignedBatch, written: Sequence[str]) -> Columns:
    """Each row describes the gap before a token."""
    source, target = batch.source, batch.target
    role = quote_roles(target)
    attachments = column(_attachment, target.keys)
    attachments[role == QuoteRole.OPENS] = Attachment.JOINS_RIGHT
    attachments[role > QuoteRole.OPENS] = Attachment.JOINS_LEFT
    left_attachments = target.shifted(attachments, -1)
    # Marks go by how they are written, as `«` takes a space and `"` none; other tokens go by their sort.
    is_mark = target.kinds == Kind.PUNCTUATION
    tokens = np.where(role > 0, codes(written) + role, target.codes)
    sorts = np.where(is_mark, tokens, 10 * target.kinds + attachments)
    spaced = np.where(source.place > 0, column(bool, batch.source_gaps), 2)
    spaced_after = source.shifted(spaced, 1)
    gap_before, gap_beyond = (
        np.where(batch.copied, batch.linked(gaps), -2) for gaps in (spaced, spaced_after)
    )
    follows_copy = (target.shifted(batch.copied, -1) == 1) & (
        target.shifted(batch.links, -1) + 1 == batch.links
    )
    # A mark that ends a word is the sentence's, and is spaced as the target language has it.
    is_prose = (attachments == Attachment.JOINS_LEFT) & (gap_beyond != 0)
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
        "source_first": batch.first_source_key(),
        "length": np.searchsorted(_LENGTH_STEPS, target.lengths)[target.segment],
        "between_words": (left_attachments == Attachment.WORD) & (attachments == Attachment.WORD),
        "guess": _guess(
            left_attachments,
            attachments,
            original,
            np.where(is_mark, gap_before, -2),
            target.shifted(np.where(is_mark, gap_beyond, -2), -1),
        ),
    }


def _guess(left: Longs, right: Longs, original: Longs, before: Longs, after: Longs) -> Longs:
    """The usual spacing of marks, and the source's for copied symbols, which have no usual spacing."""
    joined = (
        (left == Attachment.JOINS_RIGHT)
        | (left == Attachment.JOINS_BOTH)
        | (right == Attachment.JOINS_LEFT)
        | (right == Attachment.JOINS_BOTH)
        | ((left == Attachment.UNSPACED) & (right == Attachment.UNSPACED))
        | (original == 0)
        | ((right == Attachment.FREE) & (before == 0))
        | ((left == Attachment.FREE) & (after == 0))
    )
    return np.where(joined, _NONE, _SPACE)


def _inside_copy(batch: AlignedBatch, original: Longs) -> Flags:
    """Gaps inside a stretch such as `A1:B2` that has no space in the source, less the marks at its ends."""
    stretch = np.cumsum(original != 0)
    solid = batch.target.kinds != Kind.PUNCTUATION
    before = np.cumsum(solid) - solid
    solid_before = before - before[np.searchsorted(stretch, stretch)]
    solid_in_all = np.bincount(stretch, solid)[stretch]
    inside: Flags = (solid_before > 0) & (solid_before < solid_in_all)
    return inside


def _keep_layout(batch: AlignedBatch, gaps: list[str]) -> None:
    """Put each line break, tab or run of spaces of the source where it parts the same words."""
    source, target = batch.source, batch.target
    reached = np.maximum.accumulate(batch.links)
    for row, gap in enumerate(batch.source_gaps):
        if gap in _GAPS or source.place[row] == 0:
            continue
        first, length = target.starts[source.segment[row]], target.lengths[source.segment[row]]
        middle = min(int(reached.searchsorted(row)), first + length)
        start, end = max(first, middle - _LAYOUT_REACH), min(first + length, middle + _LAYOUT_REACH)
        if end - start > 1:
            links = batch.links[start:end]
            rightly_before = np.cumsum(np.where(links < 0, 0, np.where(links < row, 1, -1)))[:-1]
            is_spaced = column(_GAPS[_SPACE:].__contains__, gaps[start + 1 : end])
            gaps[start + 1 + int((rightly_before + _SPACE_BONUS * is_spaced).argmax())] = gap

"""Quotation marks and apostrophes, in the shapes that train uses."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import Longs
from harness_plugins.language.classifier import Features, select
from harness_plugins.language.hashing import code, codes
from harness_plugins.language.surface.drafts import Drafts, Row
from harness_plugins.language.tokens import APOSTROPHE, HYPHEN, QUOTE, Kind

_CURLY_APOSTROPHE = "’"
_MOST_STYLES = 4
_QUOTE_KEYS = (QUOTE, APOSTROPHE)
_FEATURES = Features(
    "original",
    "original before",
    "before_kind after_kind copied_after",
    "before earlier",
    "after",
    "source_first",
)


class Role(IntEnum):
    NONE = 0
    OPENS = 1
    CLOSES = 2
    ALONE = 3


def roles(target: Row) -> Longs:
    """Quotes of one key open and close in turn; an odd one out, such as an inch mark, stands alone."""
    found = np.zeros(len(target.keys), np.int64)
    for key in _QUOTE_KEYS:
        is_quote = (target.codes == code(key)).astype(np.int64)
        if is_quote.any():
            rank = target.count_before(is_quote)
            is_last = rank == target.totals(is_quote)[target.segment] - 1
            found += is_quote * np.where(rank % 2, Role.CLOSES, np.where(is_last, Role.ALONE, Role.OPENS))
    return found


def learn_marks(drafts: Drafts, written: Sequence[str]) -> Tables:
    columns = _columns(drafts)
    tables: dict[str, object] = {}
    for number, key in enumerate(_QUOTE_KEYS):
        opening, closing = _quotations(drafts.target, key)
        used = [written[start] + written[end] for start, end in zip(opening, closing, strict=True)]
        styles = [style for style, _ in Counter(used).most_common(_MOST_STYLES)]
        rows = [row for row, style in zip(opening, used, strict=True) if style in styles]
        labels = np.array([styles.index(style) for style in used if style in styles], np.int64)
        tables[f"surface_quote_styles_{number}"] = styles
        tables[f"surface_quotes_{number}"] = _FEATURES.learn(
            select(columns, rows), np.zeros_like(labels), labels, _MOST_STYLES
        )
    inside_words = "".join(word for word in written if len(word) > 1)
    return tables | {"surface_apostrophe": max((APOSTROPHE, _CURLY_APOSTROPHE), key=inside_words.count)}


class Marks:
    def __init__(self, tables: Tables) -> None:
        self._apostrophe: str = tables["surface_apostrophe"]
        self._quotes = [
            (key, tables[f"surface_quote_styles_{number}"], tables[f"surface_quotes_{number}"])
            for number, key in enumerate(_QUOTE_KEYS)
        ]

    def apply(self, drafts: Drafts, words: Sequence[str]) -> list[str]:
        """The words with their marks. A quote of a sort that train never shows stays as the source has it."""
        marked = [
            self._spell(word, key_kind)
            for word, key_kind in zip(words, drafts.target.kinds.tolist(), strict=True)
        ]
        for key, styles, weights in self._quotes:
            if key not in words:
                continue
            for row in np.flatnonzero((drafts.target.codes == code(key)) & (drafts.copied == 1)).tolist():
                marked[row] = drafts.source_words[drafts.links[row]]
            opening, closing = _quotations(drafts.target, key)
            if styles and opening:
                guesses = np.zeros(len(opening), np.int64)
                scores = _FEATURES.scores(weights, select(_columns(drafts), opening), guesses)
                for start, end, style in zip(
                    opening, closing, scores[:, : len(styles)].argmax(1), strict=True
                ):
                    marked[start], marked[end] = styles[style]
        return marked

    def _spell(self, word: str, key_kind: int) -> str:
        if key_kind == Kind.WORD:
            return word.replace(_CURLY_APOSTROPHE, APOSTROPHE).replace(APOSTROPHE, self._apostrophe)
        return "-" if word == HYPHEN else word


def _quotations(target: Row, key: str) -> tuple[list[int], list[int]]:
    """The rows where the quotations made with `key` open, and where they close."""
    role = roles(target) * (target.codes == code(key))
    return np.flatnonzero(role == Role.OPENS).tolist(), np.flatnonzero(role == Role.CLOSES).tolist()


def _columns(drafts: Drafts) -> dict[str, Longs]:
    source, target = drafts.source, drafts.target
    return {
        "original": drafts.linked(codes(drafts.source_words)),
        "source_first": source.totals((source.place == 0) * source.codes)[target.segment],
        "before": target.shifted(target.codes, -1),
        "earlier": target.shifted(target.codes, -2),
        "after": target.shifted(target.codes, 1),
        "before_kind": target.shifted(target.kinds, -1),
        "after_kind": target.shifted(target.kinds, 1),
        "copied_after": target.shifted(drafts.copied, 1),
    }

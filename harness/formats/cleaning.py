"""Segments in the one form that a corpus holds: NFC, trimmed, singly spaced, and of a bounded length."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, islice
from operator import attrgetter, is_not
from typing import Any

from harness.errors import HarnessError
from harness.formats.limits import MAX_SEGMENT_CHARACTERS
from harness.records import Pair
from harness.text import nfc

_JOINER = "\0"
_CLEANED_AT_ONCE = 1000


def clean_pairs(pairs: Sequence[Pair], where: object) -> list[Pair]:
    """The pairs with clean text. Line breaks and spacing that this removes are kept in their markup."""
    changes: dict[int, dict[str, Any]] = {}
    for side in ("source", "target"):
        texts = list(map(attrgetter(side), pairs))
        tidied = clean(texts, where)
        for place in compress(range(len(pairs)), map(is_not, texts, tidied, strict=True)):
            changed = changes.setdefault(place, {})
            changed[side], written = tidied[place], nfc(texts[place])
            if written != tidied[place] and getattr(pairs[place], f"{side}_markup") is None:
                changed[f"{side}_markup"] = as_markup(written)
    further = [place for place, pair in enumerate(pairs) if pair.other_targets]
    others = iter(clean([text for place in further for text in pairs[place].other_targets], where))
    for place in further:
        changes.setdefault(place, {})["other_targets"] = tuple(
            islice(others, len(pairs[place].other_targets))
        )
    cleaned = list(pairs)
    for place, changed in changes.items():
        cleaned[place] = replace(pairs[place], **changed)
    return cleaned


def as_markup(text: str) -> str:
    """Text as XML has it, on one line."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return escaped.replace("\n", "&#10;").replace("\r", "&#13;").replace("\t", "&#9;")


def clean(texts: Sequence[str], where: object) -> list[str]:
    """Each text in NFC, trimmed, with one space for each run of ASCII white space."""
    refuse_long_segments(texts, where)
    cleaned: list[str] = []
    # Most text is clean already, and looking at many segments as one string is ten times quicker.
    for start in range(0, len(texts), _CLEANED_AT_ONCE):
        batch = texts[start : start + _CLEANED_AT_ONCE]
        joined = _JOINER.join(batch)
        if joined.count(_JOINER) >= len(batch):
            raise HarnessError(f"{where} holds NUL characters; if it is UTF-16, give --encoding utf-16-le")
        tidied = tidy(joined)
        if tidied == joined:
            cleaned += batch
        else:  # Keeping the strings that did not change saves holding the corpus twice.
            cleaned += (
                old if old == new else new for old, new in zip(batch, tidied.split(_JOINER), strict=True)
            )
    return cleaned


def refuse_long_segments(texts: Sequence[str], where: object) -> None:
    if max(map(len, texts), default=0) > MAX_SEGMENT_CHARACTERS:
        number, text = next(item for item in enumerate(texts, 1) if len(item[1]) > MAX_SEGMENT_CHARACTERS)
        raise HarnessError(
            f"{where}, segment {number} ({text[:30]!r}...) has {len(text):,} characters, and the limit is "
            f"{MAX_SEGMENT_CHARACTERS:,}; divide it into sentences or remove it"
        )


def tidy(text: str) -> str:
    """The text as a corpus holds it, which is how an output must be put to compare it with a reference."""
    for space in "\t\n\r\f\v":
        text = text.replace(space, " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return nfc(text.replace(f" {_JOINER}", _JOINER).replace(f"{_JOINER} ", _JOINER).strip(" "))

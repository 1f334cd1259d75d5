"""The scores that Appraise exports, which have no header row."""

from collections.abc import Sequence

from harness.human.importing.scores import parse_number
from harness.human.importing.vocabulary import squashed

CONTROL_TYPES = frozenset({"bad", "ref", "chk", "src"})
ITEM_TYPES = CONTROL_TYPES | {"tgt"}

_HEADINGS = ["username", "system", "itemId", "itemType", "srcLang", "trgLang", "score (0-100)"]
_DOCUMENT_HEADINGS = ["documentId", "isDocScore"]


def appraise_headings(row: Sequence[str]) -> list[str] | None:
    """Headings for an export that has this row; None if it is no such row."""
    if len(row) < len(_HEADINGS):
        return None
    _, _, item, item_type, _, _, score, *more = row
    if squashed(item_type) not in ITEM_TYPES or None in (parse_number(item), parse_number(score)):
        return None
    by_document = len(more) >= len(_DOCUMENT_HEADINGS) and more[1].lower() in ("true", "false")
    headings = _HEADINGS + _DOCUMENT_HEADINGS * by_document
    return headings + [""] * (len(row) - len(headings))


def with_appraise_scale(headings: list[str]) -> list[str]:
    """The same export with a header row added, which does not state the scale."""
    lowered = [heading.lower() for heading in headings[: len(_HEADINGS)]]
    is_appraise = lowered == [heading.lower().partition(" ")[0] for heading in _HEADINGS]
    return _HEADINGS + headings[len(_HEADINGS) :] if is_appraise else headings

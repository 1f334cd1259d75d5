"""The text of a TMX or XLIFF segment, without its inline tags or with placeholders for them."""

from collections import Counter
from collections.abc import Sequence

from harness.corpus.formats.xml_stream import Element, attribute, children, local_name
from harness.errors import HarnessError

_OPENING = frozenset({"bpt", "bx", "sc"})
_CLOSING = frozenset({"ept", "ex", "ec"})
_CODES = _OPENING | _CLOSING | {"ph", "it", "ut", "x"}
"""What these hold is the original format's markup, not text."""
_SPANS = frozenset({"g", "hi", "pc"})
_MAX_NESTING = 100


def segment_texts(source: Element | None, target: Element | None, keep_tags: bool) -> tuple[str, str, bool]:
    """Both sides as text, and whether either had inline tags."""
    source_text, source_is_tagged = _without_tags(source)
    target_text, target_is_tagged = _without_tags(target)
    is_tagged = source_is_tagged or target_is_tagged
    # A side with nothing but tags is skipped either way, so that the option does not move the split.
    if keep_tags and is_tagged and source_text.strip() and target_text.strip():
        assert source is not None and target is not None
        numbers: dict[object, int] = {}
        source_text, target_text = (_with_placeholders(_pieces(side), numbers) for side in (source, target))
    return source_text, target_text, is_tagged


def _without_tags(segment: Element | None) -> tuple[str, bool]:
    if segment is None:
        return "", False
    text = segment.text or ""
    if not len(segment):
        return text, False
    # Codes alone, as nearly all tags of a TMX are, need no walk of the tree.
    for child in children(segment):
        if child.tag not in _CODES:
            pieces = _pieces(segment)
            texts = [piece for piece in pieces if isinstance(piece, str)]
            return "".join(texts), len(texts) < len(pieces)
        text += child.tail or ""
    return text, True


def _pieces(element: Element, depth: int = 0) -> list[str | Element]:
    """Text and tags in reading order. A tag that spans text comes twice: as it opens and as it closes."""
    if depth > _MAX_NESTING:
        raise HarnessError(
            f"{element.base}, line {element.sourceline}: inline tags nest more than {_MAX_NESTING} deep, "
            "the limit; mend that segment"
        )
    pieces: list[str | Element] = [element.text or ""]
    for child in children(element):
        name = local_name(child)
        if name in _CODES:
            pieces.append(child)
        elif name in _SPANS:
            pieces += (child, *_pieces(child, depth + 1), child)
        elif name == "cp":
            pieces.append(" ")  # XLIFF 2's stand-in for a control character.
        elif child.get("mtype") != "x-sdl-deleted" and attribute(child, "tctype") != "del":
            pieces += _pieces(child, depth + 1)
        pieces.append(child.tail or "")
    return pieces


def _with_placeholders(pieces: Sequence[str | Element], numbers: dict[object, int]) -> str:
    """Tags as {1}, and {/1} where a pair closes. Through `numbers` a tag has one number on both sides."""
    seen: Counter[object] = Counter()
    opened: dict[object, int] = {}
    text = []
    for piece in pieces:
        if isinstance(piece, str):
            text.append(piece)
            continue
        name = local_name(piece)
        link = piece.get("i") or piece.get("rid") or piece.get("startRef") or piece.get("id")
        pairing = piece if name in _SPANS else link
        if pairing in opened and (name in _CLOSING or name in _SPANS):
            text.append(f"{{/{opened.pop(pairing)}}}")
            continue
        identity = (name, piece.get("id") or piece.get("x") or (None if name in _SPANS else piece.text))
        seen[identity] += 1
        number = numbers.setdefault((identity, seen[identity]), len(numbers) + 1)
        if name in _OPENING or name in _SPANS:
            opened[pairing] = number
        text.append(f"{{{number}}}")
    return "".join(text)

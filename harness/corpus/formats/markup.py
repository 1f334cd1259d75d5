"""Streaming XML safely, and the text of a segment with inline tags. TMX and XLIFF share both."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import cast

from lxml import etree

from harness.corpus.files import InputFile, decode
from harness.corpus.units import ReadOptions
from harness.errors import HarnessError

Element = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

_OPENING = frozenset({"bpt", "bx", "sc"})
_CLOSING = frozenset({"ept", "ex", "ec"})
_CODES = _OPENING | _CLOSING | {"ph", "it", "ut", "x"}
"""What these hold is the original format's markup, not text."""
_SPANS = frozenset({"g", "hi", "pc"})
_MAX_NESTING = 100
_FALSELY_UTF_16 = re.compile(rb"<\?xml[^>]*utf-16", re.IGNORECASE)
"""An editor that saves an export as UTF-8 leaves its declaration alone. In real UTF-16 this cannot match."""


def stream(file: InputFile, options: ReadOptions, root: str, tags: Sequence[str]) -> Iterator[list[Element]]:
    """The elements with these local names, in batches as they end. Each is then dropped from the tree."""
    blocks = file.blocks()
    if options.encoding:
        blocks = iter([decode(b"".join(blocks), options.encoding, str(file)).encode(errors="replace")])
    head = next(blocks, b"").lstrip()
    parser = etree.XMLPullParser(
        events=("end",),
        tag=[f"{{*}}{tag}" for tag in tags],
        encoding="utf-8" if options.encoding or _FALSELY_UTF_16.match(head) else None,
        base_url=ascii(str(file))[1:-1],
        resolve_entities="internal",  # type: ignore[arg-type]  # The stubs predate this value.
        load_dtd=False,  # Do not add collect_ids=False: with it, libxml2 loads the DTD after all.
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        huge_tree=True,  # Trados embeds the whole original document in one text node.
    )
    try:
        for block in chain([head], blocks):
            parser.feed(block)
            batch = _ended(parser)
            yield batch
            if batch:
                last = batch[-1]
                batch.clear()  # lxml frees an element at once only if Python holds no reference to it.
                _drop_all_before(last)
        found = local_name(parser.close())
    except etree.XMLSyntaxError as error:
        raise HarnessError(_explain(file, error)) from None
    if found != root:
        raise HarnessError(f"{file} is not {root.upper()}: its outermost element is <{found}>")
    yield _ended(parser)


def _ended(parser: etree.XMLPullParser) -> list[Element]:
    return cast(list[Element], [element for _, element in parser.read_events()])


def _drop_all_before(element: Element) -> None:
    for parent in element.iterancestors():
        del parent[: parent.index(element)]
        element = parent


def _explain(file: InputFile, error: etree.XMLSyntaxError) -> str:
    reason = " ".join(str(error.msg).split())
    if "entity" in reason.lower():
        advice = "entities from outside the file are never loaded, so write the text itself, and & as &amp;"
    elif "encoding" in reason.lower():
        advice = "it is not in the encoding that it declares, so give --encoding"
    else:
        advice = "mend that place or export it again"
    return f"{file} is not well-formed XML ({reason}); {advice}"


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    """An attribute's value, in whichever namespace a tool put it."""
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), "")


def segment_texts(source: Element | None, target: Element | None, keep_tags: bool) -> tuple[str, str, bool]:
    """Both sides as text, and whether either had inline tags."""
    if source is not None and target is not None and not len(source) and not len(target):
        return source.text or "", target.text or "", False
    source_pieces, target_pieces = ([] if side is None else _pieces(side) for side in (source, target))
    source_texts = [piece for piece in source_pieces if isinstance(piece, str)]
    target_texts = [piece for piece in target_pieces if isinstance(piece, str)]
    plain_source, plain_target = "".join(source_texts), "".join(target_texts)
    tagged = len(source_texts) + len(target_texts) < len(source_pieces) + len(target_pieces)
    # A side with nothing but tags is skipped either way, so that the option does not move the split.
    if tagged and keep_tags and plain_source.strip() and plain_target.strip():
        numbers: dict[object, int] = {}
        return _with_placeholders(source_pieces, numbers), _with_placeholders(target_pieces, numbers), tagged
    return plain_source, plain_target, tagged


def _pieces(element: Element, depth: int = 0) -> list[str | Element]:
    """Text and tags in reading order. A tag that spans text comes twice: as it opens and as it closes."""
    if depth > _MAX_NESTING:
        raise HarnessError(
            f"{element.base}, line {element.sourceline}: inline tags nest more than {_MAX_NESTING} deep, "
            "the limit; mend that segment"
        )
    pieces: list[str | Element] = [element.text or ""]
    for child in element:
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

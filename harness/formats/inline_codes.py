"""The inline codes of TMX and XLIFF. A Pair keeps them as XLIFF 1.2 markup, whichever format they came from."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from html import escape, unescape
from itertools import count
from operator import add
from typing import Any, NamedTuple

from lxml import etree

from harness.errors import HarnessError
from harness.formats.cleaning import as_markup, tidy
from harness.formats.xml_stream import Element, all_text, attribute, attributes, children, local_name
from harness.records import Pair

_NAMES = {name: name for name in ("x", "bx", "ex", "ph", "bpt", "ept", "it")} | {
    "ut": "ph",
    "sc": "bx",
    "ec": "ex",
}
"""XLIFF 1.2's name for each element that holds the original format's markup, if anything, and no text."""
_SPANS = frozenset({"g", "hi", "pc"})
_OPENING = frozenset({"bpt", "bx", "g"})
_CLOSING = frozenset({"ept", "ex", "/g"})
_BREAK_TYPE = re.compile(r"(?:x-|xlf:)?(?:html-)?(?:[lpc]b|br|(?:line|soft)-?break|newline)", re.IGNORECASE)
_BREAK_CODE = re.compile(
    r"^(?:\s+|(?:\\[nr])+|LINE_BREAK(?:_\d+)?)$|\\(?:line|par)\b|<(?:\w+:)?(?:br|cr|lb|line-break)\b|</(?:p|li|div|td|h\d)>"
    r"|<mq:\w+ [^>]*(?:val|displaytext)=.(?:\s|\\[nr])",
    re.IGNORECASE,
)
_START_TAG = re.compile(r"<([\w:.-]+)")
NUMBERED_CODE = re.compile(r"\{/?(\d{1,9})\}")
_ENTITY = re.compile(r"&(?:amp|lt|gt|#9|#10|#13|#32);")
_MAX_NESTING = 100


class InlineCode(NamedTuple):
    name: str
    """That of its XLIFF 1.2 element, or `/g` where a `g` ends."""
    id: str
    """The same in source and target, and at both ends of a pair."""
    type: str = ""
    content: str = ""
    """The original format's markup, if the file has it."""
    position: str = ""
    """Of an `it`: `open` or `close`."""


def read_segments(
    source: Element | None, target: Element | None, originals: Mapping[str, str]
) -> tuple[str, str, str | None, str | None]:
    """Both sides as text, then as markup if they have codes. `originals` has the contents that lie elsewhere."""
    if source is not None and target is not None and not len(source) and not len(target):
        return source.text or "", target.text or "", None, None
    tags: list[_Tag] = []
    first = _texts(source, tags, originals)
    split = len(tags)
    second = _texts(target, tags, originals)
    if not tags:
        return first[0], second[0], None, None
    codes = _codes(tuple(tags), split)
    return (
        _joined(first, codes.gaps[:split]),
        _joined(second, codes.gaps[split:]),
        _joined(list(map(as_markup, first)), codes.elements[:split]) if split else None,
        _joined(list(map(as_markup, second)), codes.elements[split:]) if tags[split:] else None,
    )


_Tag = tuple[str, tuple[tuple[Any, Any], ...], str | None]
"""A code as its file has it: its XLIFF 1.2 name, its attributes, and its content."""


def _texts(
    element: Element | None, tags: list[_Tag], originals: Mapping[str, str], depth: int = 0
) -> list[str]:
    """The text before, between and after the element's codes, which are added to `tags`."""
    if element is None:
        return [""]
    if depth > _MAX_NESTING:
        raise HarnessError(
            f"{element.base}, line {element.sourceline}: inline tags nest more than {_MAX_NESTING} deep, "
            "the limit; mend that segment"
        )
    texts = [element.text or ""]
    for child in children(element):
        name = local_name(child)
        if name in _NAMES or name in _SPANS:
            content = None if name in _SPANS else all_text(child)
            if originals and not content:
                content = originals.get(
                    child.get("dataRef") or child.get("dataRefStart") or child.get("id", "")
                )
            tags.append((_NAMES.get(name, "g"), tuple(child.items()), content))
            if name in _SPANS:
                texts += _texts(child, tags, originals, depth + 1)
                tags.append(("/g", (), None))
            texts.append(child.tail or "")
            continue
        if name == "cp":
            texts[-1] += " "  # XLIFF 2's stand-in for a control character.
        elif not _is_deleted(child):
            first, *others = _texts(child, tags, originals, depth + 1)
            texts[-1:] = [texts[-1] + first, *others]
        texts[-1] += child.tail or ""
    return texts


def _is_deleted(element: Element) -> bool:
    return element.get("mtype") == "x-sdl-deleted" or attribute(element, "tctype") == "del"


def elements_of_codes(element: Element) -> Iterator[tuple[Element, str]]:
    """For each code in the order of the text: its element, and if it is the `whole` of that, its `start` or `end`."""
    for child in children(element):
        if (name := local_name(child)) in _NAMES:
            yield child, "whole"
        elif name in _SPANS:
            yield from [(child, "start"), *elements_of_codes(child), (child, "end")]
        elif not _is_deleted(child):
            yield from elements_of_codes(child)


class _InlineCodes(NamedTuple):
    codes: list[InlineCode]
    gaps: list[str]
    """What each leaves in the text: a space for a line break, which parts the words around it."""
    elements: list[str]


@lru_cache(maxsize=1024)
def _codes(tags: tuple[_Tag, ...], in_source: int) -> _InlineCodes:
    """Of both sides. Most units of a memory have the same few, so this is seldom worked out."""
    numbers: dict[object, str] = {}
    codes = list(_identified(tags[:in_source], numbers))
    codes += _as_in_source(list(_identified(tags[in_source:], numbers)), codes)
    return _InlineCodes(codes, [" " * _is_break(code) for code in codes], list(map(_element, codes)))


def _as_in_source(target: list[InlineCode], source: Sequence[InlineCode]) -> list[InlineCode]:
    """A code that was cut and pasted may have a new id. It is the source's missing one with the same markup."""
    known, present = ({(code.name, code.id) for code in side} for side in (source, target))
    missing = [code for code in source if code.content and (code.name, code.id) not in present]
    moved: dict[str, str] = {}
    for code in target:
        if (code.name, code.id) not in known and code.name not in _CLOSING and code.id not in moved:
            same = next(
                (own for own in missing if (own.name, own.content) == (code.name, code.content)), None
            )
            if same:
                missing.remove(same)
                moved[code.id] = same.id
    return [code._replace(id=moved.get(code.id, code.id)) for code in target]


def _is_break(code: InlineCode) -> bool:
    # Each filter that a file has passed through escapes its markup once more.
    original = unescape(unescape(code.content))
    return bool(_BREAK_TYPE.fullmatch(code.type) or _BREAK_CODE.search(original))


def _identified(tags: Sequence[_Tag], numbers: dict[object, str]) -> Iterator[InlineCode]:
    """The codes of one side. Those with no id, as in TMX, get the same one on both sides through `numbers`."""
    seen: Counter[object] = Counter()
    opened: dict[str | None, str] = {}
    spans: list[str] = []
    elements: dict[str, str | None] = {}
    for name, given, content in tags:
        get = dict(given).get
        content = content or get("equiv-text") or get("disp") or get("equiv") or ""
        link = get("i") or get("rid") or get("startRef") or get("id")
        if name in _CLOSING and link not in opened:
            # Under tracked changes, memoQ gives the two ends of a pair different links.
            link = elements.get(content, link)
        if name == "/g" or (name in _CLOSING and link in opened):
            yield InlineCode(name, spans.pop() if name == "/g" else opened.pop(link), "", content)
            continue
        identity = (name, get("x") or content)
        seen[identity] += 1
        own_id = (
            get("id")
            or get("startRef")
            or numbers.setdefault((identity, seen[identity]), str(len(numbers) + 1))
        )
        if name == "g":
            spans.append(own_id)
        elif name in _OPENING:
            opened[link] = own_id
            if element := _START_TAG.match(content):
                elements[f"</{element[1]}>"] = link
        position = "" if name != "it" else "close" if get("pos") in ("end", "close") else "open"
        yield InlineCode(name, own_id, get("ctype") or get("subType") or get("type") or "", content, position)


def _joined(texts: list[str], between: list[str]) -> str:
    return "".join(map(add, texts, between, strict=False)) + texts[-1]


def _element(code: InlineCode) -> str:
    if code.name == "/g":
        return "</g>"
    kind = code.type.removeprefix("xlf:")
    # XLIFF 1.2 has few types of its own, and any other must start with x-.
    standard = ("bold", "italic", "underlined", "link") if code.name in _OPENING else ("lb", "pb", "image")
    kind = kind if not kind or kind in standard or kind.startswith("x-") else f"x-{kind}"
    start = f"<{code.name}{attributes({'id': code.id, 'ctype': kind, 'pos': code.position})}"
    if code.name in ("ph", "bpt", "ept", "it"):
        return f"{start}>{as_markup(code.content)}</{code.name}>"
    return f"{start}{attributes({'equiv-text': code.content})}{'>' if code.name == 'g' else '/>'}"


def _parsed(markup: str | None, text: str) -> tuple[list[str], _InlineCodes]:
    """The texts around the codes, and the codes."""
    tags: list[_Tag] = []
    if markup is None or "<" not in markup:  # It may then hold control characters, which XML cannot.
        return [as_written(markup, text)], _codes((), 0)
    texts = _texts(etree.fromstring(f"<seg>{markup}</seg>"), tags, {})
    return texts, _codes(tuple(tags), len(tags))


def checked_markup(markup: str, text: str) -> str | None:
    """The markup in its usual form, if it is sound and is that of the text."""
    try:
        texts, codes = _parsed(markup, text)
    except etree.XMLSyntaxError, ValueError:
        return None
    is_its = tidy(_joined(texts, codes.gaps)) == tidy(text)
    return _joined(list(map(as_markup, texts)), codes.elements) if is_its else None


def as_written(markup: str | None, text: str) -> str:
    """For a format that has no codes: the text with its own line breaks and spacing, if it has no codes either."""
    if markup is None or "<" in markup:
        return text
    return _ENTITY.sub(lambda found: unescape(found[0]), markup)


def as_tmx(pair: Pair) -> list[str]:
    """The contents of both `seg` elements."""
    if pair.source_markup is None and pair.target_markup is None:
        return [as_markup(pair.source), as_markup(pair.target)]
    return ["".join(_tmx_elements(side)) for side in _numbered(pair, count(1))]


def _tmx_elements(side: Sequence[tuple[str | InlineCode, int, bool]]) -> Iterator[str]:
    closed = {number for _, number, closes in side if closes}
    for piece, number, closes in side:
        if isinstance(piece, str):
            yield as_markup(piece)
            continue
        given = {"x": str(number), "type": piece.type}
        if closes:
            name, given = "ept", {"i": str(number)}
        elif number in closed:
            name, given = "bpt", {"i": str(number), **given}
        elif piece.name in ("x", "ph"):
            name = "ph"
        else:
            name, given["pos"] = (
                "it",
                "end" if piece.name in _CLOSING or piece.position == "close" else "begin",
            )
        yield f"<{name}{attributes(given)}>{escape(piece.content, quote=False)}</{name}>"


def with_placeholders(pair: Pair) -> Pair:
    """With its codes turned into text: {1}, and {/1} where a pair closes. A number that the text has is not used."""
    taken = set(map(int, NUMBERED_CODE.findall(pair.source + pair.target)))
    source, target = (
        "".join(
            piece if isinstance(piece, str) else f"{{{'/' * closes}{number}}}"
            for piece, number, closes in side
        )
        for side in _numbered(pair, (number for number in count(1) if number not in taken))
    )
    return replace(pair, source=source, target=target, source_markup=None, target_markup=None)


def _numbered(pair: Pair, unused: Iterator[int]) -> Iterator[list[tuple[str | InlineCode, int, bool]]]:
    """For each side, each piece with its number, the same on both sides, and whether it closes a pair."""
    numbers: dict[object, int] = {}
    for markup, text in ((pair.source_markup, pair.source), (pair.target_markup, pair.target)):
        side: list[tuple[str | InlineCode, int, bool]] = []
        seen: Counter[object] = Counter()
        opened: dict[str, list[int]] = {}
        texts, codes = _parsed(markup, text)
        pieces: list[str | InlineCode] = [texts[0]]
        for code, after in zip(codes.codes, texts[1:], strict=True):
            pieces += (code, after)
        for piece in pieces:
            if isinstance(piece, str):
                side.append((piece, 0, False))
            elif piece.name in _CLOSING and opened.get(piece.id):
                side.append((piece, opened[piece.id].pop(), True))
            else:
                seen[piece.name, piece.id] += 1
                identity = (piece.name, piece.id, seen[piece.name, piece.id])
                number = numbers[identity] = numbers.get(identity) or next(unused)
                if piece.name in _OPENING:
                    opened.setdefault(piece.id, []).append(number)
                side.append((piece, number, False))
        yield side

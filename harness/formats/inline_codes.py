"""The inline codes of TMX and XLIFF. A Pair keeps them as XLIFF 1.2 markup, whichever format they came from."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from html import escape, unescape
from itertools import count
from typing import Any, NamedTuple

from lxml import etree

from harness.errors import HarnessError
from harness.formats.cleaning import as_markup, tidy
from harness.formats.xml_stream import Element, attribute, attributes, children, local_name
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
_BREAK_TYPE = re.compile(r"(?:x-|xlf:)?(?:html-)?(?:[lpc]b|br|line-?break)", re.IGNORECASE)
_BREAK_CODE = re.compile(
    r"\s+|(?:\\[nr])+|\{?\\(?:line|par)\b.*|<(?:\w+:)?(?:br|lb|line-break)\b.*|<mq:ch val=.\s.*",
    re.IGNORECASE | re.DOTALL,
)
_PLACEHOLDER = re.compile(r"\{/?(\d{1,9})\}")
_ENTITY = re.compile(r"&(?:amp|lt|gt|#9|#10|#13|#32);")
_MAX_NESTING = 100


class Code(NamedTuple):
    name: str
    """That of its XLIFF 1.2 element, or `/g` where a `g` ends."""
    id: str
    """The same in source and target, and at both ends of a pair."""
    type: str = ""
    content: str = ""
    """The original format's markup, if the file has it."""
    position: str = ""
    """Of an `it`: `open` or `close`."""


Pieces = Sequence[str | Code]


def read_segments(
    source: Element | None, target: Element | None, originals: Mapping[str, str]
) -> tuple[str, str, str | None, str | None]:
    """Both sides as text, then as markup if they have codes. `originals` has the contents that lie elsewhere."""
    if source is not None and target is not None and not len(source) and not len(target):
        return source.text or "", target.text or "", None, None
    numbers: dict[object, str] = {}
    first, second = (_Segment(numbers, originals).read(side) for side in (source, target))
    return _text(first), _text(second), _markup_if_coded(first), _markup_if_coded(second)


class _Segment:
    """Reads one side. Codes with no id, as in TMX, get the same one on both sides through `numbers`."""

    def __init__(self, numbers: dict[object, str], originals: Mapping[str, str]) -> None:
        self.numbers, self.originals = numbers, originals
        self.seen: dict[object, int] = {}
        self.opened: dict[str | None, str] = {}

    def read(self, element: Element | None, depth: int = 0) -> list[str | Code]:
        if element is None:
            return []
        if depth > _MAX_NESTING:
            raise HarnessError(
                f"{element.base}, line {element.sourceline}: inline tags nest more than {_MAX_NESTING} deep, "
                "the limit; mend that segment"
            )
        pieces: list[str | Code] = [element.text or ""]
        for child in children(element):
            name = local_name(child)
            if name in _NAMES:
                content = "".join(map(str, child.itertext())) if len(child) else child.text
                pieces.append(self._code(_NAMES[name], dict(child.items()), content))
            elif name in _SPANS:
                code = self._code("g", dict(child.items()), None)
                pieces += (code, *self.read(child, depth + 1), Code("/g", code.id))
            elif name == "cp":
                pieces.append(" ")  # XLIFF 2's stand-in for a control character.
            elif child.get("mtype") != "x-sdl-deleted" and attribute(child, "tctype") != "del":
                pieces += self.read(child, depth + 1)
            pieces.append(child.tail or "")
        return pieces

    def _code(self, name: str, given: dict[Any, Any], content: str | None) -> Code:
        get = given.get
        original = self.originals.get(get("dataRef") or get("dataRefStart") or get("id", ""))
        content = content or get("equiv-text") or original or get("equiv") or get("disp", "")
        link = get("i") or get("rid") or get("startRef") or get("id")
        if name in _CLOSING and link in self.opened:
            return Code(name, self.opened.pop(link), "", content)
        own_id = get("id") or get("startRef")
        if not own_id:
            identity = (name, get("x") or content)
            self.seen[identity] = times = self.seen.get(identity, 0) + 1
            own_id = self.numbers.setdefault((identity, times), str(len(self.numbers) + 1))
        if name in _OPENING:
            self.opened[link] = own_id
        position = "" if name != "it" else "close" if get("pos") in ("end", "close") else "open"
        return Code(name, own_id, get("ctype") or get("subType") or get("type", ""), content, position)


def _text(pieces: Pieces) -> str:
    return "".join([piece if isinstance(piece, str) else _in_place_of(piece) for piece in pieces])


@lru_cache(maxsize=1024)
def _in_place_of(code: Code) -> str:
    """A space for a line break, which parts the words around it."""
    return " " if _BREAK_TYPE.fullmatch(code.type) or _BREAK_CODE.fullmatch(code.content) else ""


def _markup_if_coded(pieces: Pieces) -> str | None:
    return None if Code not in map(type, pieces) else _markup(pieces)


def _markup(pieces: Pieces) -> str:
    return "".join([as_markup(piece) if isinstance(piece, str) else _element(piece) for piece in pieces])


@lru_cache(maxsize=1024)
def _element(code: Code) -> str:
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


def _pieces_of(markup: str | None, text: str) -> Pieces:
    if markup is None:
        return [text]
    if "<" not in markup:  # It may then hold control characters, which XML cannot.
        return [_unescaped(markup)]
    return _Segment({}, {}).read(etree.fromstring(f"<seg>{markup}</seg>"))


def _unescaped(markup: str) -> str:
    return _ENTITY.sub(lambda found: unescape(found[0]), markup)


def checked_markup(markup: str, text: str) -> str | None:
    """The markup in its usual form, if it is sound and is that of the text."""
    try:
        pieces = _pieces_of(markup, text)
    except (etree.XMLSyntaxError, ValueError):
        return None
    return _markup(pieces) if tidy(_text(pieces)) == tidy(text) else None


def as_written(markup: str | None, text: str) -> str:
    """For a format that has no codes: the text with its own line breaks and spacing, if it has no codes either."""
    return text if markup is None or "<" in markup else _unescaped(markup)


def as_xliff(markup: str | None, text: str) -> str:
    return as_markup(text) if markup is None else _markup(_pieces_of(markup, text))


def as_tmx(pair: Pair) -> list[str]:
    """The contents of both `seg` elements."""
    if pair.source_markup is None and pair.target_markup is None:
        return [as_markup(pair.source), as_markup(pair.target)]
    return ["".join(_tmx_elements(side)) for side in _numbered(pair, count(1))]


def _tmx_elements(side: Sequence[tuple[str | Code, int, bool]]) -> Iterator[str]:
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
    taken = set(map(int, _PLACEHOLDER.findall(pair.source + pair.target)))
    source, target = (
        "".join(
            piece if isinstance(piece, str) else f"{{{'/' * closes}{number}}}"
            for piece, number, closes in side
        )
        for side in _numbered(pair, (number for number in count(1) if number not in taken))
    )
    return replace(pair, source=source, target=target, source_markup=None, target_markup=None)


def _numbered(pair: Pair, unused: Iterator[int]) -> Iterator[list[tuple[str | Code, int, bool]]]:
    """For each side, each piece with its number, the same on both sides, and whether it closes a pair."""
    numbers: dict[object, int] = {}
    for markup, text in ((pair.source_markup, pair.source), (pair.target_markup, pair.target)):
        side: list[tuple[str | Code, int, bool]] = []
        seen: Counter[object] = Counter()
        opened: dict[str, list[int]] = {}
        for piece in _pieces_of(markup, text):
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

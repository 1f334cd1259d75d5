"""Text without its markup, which is what systems learn from and translate.

A pair of inline tags is taken off, and what it enclosed is noted. A block tag or a break is a *wall*: the text on
either side is translated apart. Any other code stays in the text as one token, if need be by way of a stand-in.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

from harness.api import (
    Code,
    Host,
    Message,
    Pair,
    Tables,
    Training,
    find_codes,
    without_access_key,
    without_codes,
)

COUNT = Message.COUNT

_BLOCK = re.compile(r"<(?:[bh]r|p|div|li|[dou]l|d[dt]|t[dhr]|table|h[1-6]|title|option|para)\b|\\[nrt]", re.I)
_WORDLIKE_TAG = re.compile(r"<(?:img|input)\b.*|.*/>", re.I | re.S)
VERBATIM = re.compile(r"<(?:code|samp|xliff:g)\b", re.I)
"""What these enclose is not for translating."""
_MAY_HAVE_MARKUP = re.compile(r"[<`\[\\]|\{(?:/|[^{}\s]*\s)|\$t?\(")
_MAY_HAVE_KEY = re.compile(r"[&_~]")
_WORD = re.compile(r"(?<![\w&~])[^\W\d]\w*")
QUOTES = frozenset('"«»“”„「」')
STOPS = tuple(".!?。！？")
_SHORTEST_WORD = 3


@dataclass(frozen=True, slots=True)
class Enclosure:
    """A pair of tags, and the characters of the plain text that were between them."""

    opening: str
    closing: str
    start: int
    end: int
    parent: int | None
    """Which of the part's enclosures it is directly in."""


@dataclass(frozen=True, slots=True)
class MarkupPart:
    text: str
    enclosures: Sequence[Enclosure] = ()
    """In the order in which they open."""


class Layout:
    """The parts between a text's walls. With `cut`, every code and line break is a wall."""

    def __init__(self, text: str, *, cut: bool = False) -> None:
        self.parts: list[MarkupPart] = []
        self._between = [""]
        self._stand_ins: dict[str, str] = {}
        if not cut and not _MAY_HAVE_MARKUP.search(text):
            self.parts, self._between = [MarkupPart(text)], ["", ""]
            return
        codes = _with_walls(text, cut)
        if not any(is_wall for _, is_wall in codes):
            self.parts, self._between = (
                [self._part(text, 0, len(text), (code for code, _ in codes))],
                ["", ""],
            )
            return
        place, inline = 0, list[Code]()
        for code, is_wall in [*codes, (Code("", "", len(text)), True)]:
            if is_wall:
                self._add(text, place, code.start, inline)
                self._between[-1] += code.text
                place, inline = code.end, []
            else:
                inline.append(code)

    def _add(self, text: str, start: int, end: int, codes: Sequence[Code]) -> None:
        run = text[start:end]
        if not any(map(str.isalpha, without_codes(run))):
            self._between[-1] += run
            return
        first, last = end - len(run.lstrip()), start + len(run.rstrip())
        self._between[-1] += text[start:first]
        self.parts.append(self._part(text, first, last, codes))
        self._between.append(text[last:end])

    def _part(self, text: str, place: int, end: int, codes: Iterable[Code]) -> MarkupPart:
        plain, enclosures, opened = "", list[Enclosure](), list[int]()
        for code in codes:
            plain = _extended(plain, text[place : code.start])
            place = code.end
            if code.role == "open":
                enclosures.append(Enclosure(code.text, "", len(plain), 0, opened[-1] if opened else None))
                opened.append(len(enclosures) - 1)
            elif code.role == "close":
                last = opened.pop()
                enclosures[last] = replace(enclosures[last], closing=code.text, end=len(plain.rstrip()))
            else:
                plain += self._token(code.text)
        return MarkupPart(_extended(plain, text[place:end]).rstrip(), enclosures)

    def _token(self, code: str) -> str:
        """The code if the tokeniser will know it for one. A stand-in is the same in source and target."""
        if code.split() == [code] and [found.text for found in find_codes(code)] == [code]:
            return code
        stand_in = f"{{code{crc32(code.encode(errors='replace')) % 100_000}}}"
        self._stand_ins[stand_in] = code
        return stand_in

    def join(self, translations: Sequence[str]) -> str:
        """Given those of the parts, with their tags in place."""
        return self.restore("".join(map(str.__add__, self._between, [*translations, ""], strict=True)))

    def restore(self, text: str) -> str:
        if not self._stand_ins:
            return text
        return re.sub(r"\{code\d+\}", lambda found: self._stand_ins.get(found[0], found[0]), text)


def _extended(plain: str, more: str) -> str:
    """The spaces on the two sides of a tag become one."""
    return plain + (more.lstrip(" ") if plain[-1:] in ("", " ") else more)


def _with_walls(text: str, cut: bool) -> list[tuple[Code, bool]]:
    """The codes, and whether each is a wall. So is a pair that is empty, holds one, or has whole sentences."""
    codes = find_codes(text)
    found: list[tuple[Code, bool]] = []
    opened: list[int] = []
    place, last_wall = 0, -1
    for code in codes:
        if code.start < place:
            continue
        if cut:
            found += (
                (Code("", "\n", place + at.start()), True)
                for at in re.finditer("\n", text[place : code.start])
            )
        if code.role == "open" and code.partner is not None and VERBATIM.match(code.text):
            code = Code("span", text[code.start : codes[code.partner].end], code.start)
        is_stray = code.role == "alone" and (code.kind in ("tag", "link") or code.text.startswith("{/"))
        is_wall = cut or bool(_BLOCK.match(code.text)) or (is_stray and not _WORDLIKE_TAG.match(code.text))
        if code.role == "open":
            opened.append(len(found))
        elif code.role == "close":
            start = opened.pop()
            opening = found[start][0]
            inside = text[opening.end : code.start].strip()
            is_sentence = inside.endswith(STOPS) and text[: opening.start].rstrip()[-1:] in ("", *STOPS)
            is_wall = (
                last_wall >= start
                or not inside
                or (is_sentence and not text[code.end :].lstrip()[:1].islower())
            )
            found[start] = opening, is_wall
        last_wall = len(found) if is_wall else last_wall
        found.append((code, is_wall))
        place = code.end
    if cut:
        found += ((Code("", "\n", place + at.start()), True) for at in re.finditer("\n", text[place:]))
    return found


def word_test(words: Iterable[str]) -> Callable[[str, str], bool]:
    """Whether a mark between two runs of letters is an access key, given the words of train in lower case."""
    known = frozenset(words)

    def is_key(before: str, after: str) -> bool:
        before, after = before.lower(), after.lower()
        is_name = all(len(half) >= _SHORTEST_WORD and half in known for half in (before, after))  # file_name
        return before + after in known and not is_name

    return is_key


def source_words(pairs: Iterable[Pair]) -> list[str]:
    """In lower case. An access key that needs no vocabulary to find is left out of its word."""
    chunks = {chunk for pair in pairs for chunk in pair.source.split()}
    return sorted({word.lower() for chunk in chunks for word in _WORD.findall(without_access_key(chunk)[0])})


class Stripper:
    """Takes the markup off pairs. `words` are `source_words`."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = words

    @cached_property
    def is_key(self) -> Callable[[str, str], bool]:
        return word_test(self._words)

    def without_keys(self, source: str, target: str) -> tuple[str, str]:
        """A key in the source is what tells that a mark in the target is one."""
        if _MAY_HAVE_KEY.search(source):
            source, key = without_access_key(source, self.is_key)
            if key:
                return source, without_access_key(target, lambda before, after: True, marks=key[0])[0]
        return source, target

    def plain(self, pair: Pair) -> Pair:
        """The same object if it has no markup. Of an ICU message, only the general branch is left."""
        source, target = self.without_keys(*map(_general_branch, (pair.source, pair.target)))
        source, target = (
            " ".join(part.text for part in Layout(side).parts)
            for side in (source, unquoted(source, target)[0])
        )
        is_same = (source, target) == (pair.source, pair.target)
        return pair if is_same else replace(pair, source=source, target=target)


def unquoted(source: str, target: str) -> tuple[str, dict[int, str]]:
    """The target without the quotes that its translator put around pairs, and those by which code each pair is.

    They go with the tags. Left in, they would be learnt as part of whatever words stood beside them.
    """
    quoted = list(_quoted_pairs(target))
    if not quoted or any(_quoted_pairs(source)):
        return target, {}
    dropped = {place for _, *places in quoted for place in places}
    text = "".join(character for place, character in enumerate(target) if place not in dropped)
    return text, {number: target[before] + target[after] for number, before, after in quoted}


def _quoted_pairs(text: str) -> Iterator[tuple[int, int, int]]:
    """Which code opens each, and the places of its quotes."""
    codes = find_codes(text)
    for number, code in enumerate(codes):
        if code.role == "open" and code.partner is not None:
            before, after = code.start - 1, codes[code.partner].end
            if text[before : code.start] in QUOTES and text[after : after + 1] in QUOTES:
                yield number, before, after


def _general_branch(text: str, in_plural: bool = False) -> str:
    if "{" not in text and not in_plural:
        return text
    for code in reversed(find_codes(text, in_plural=in_plural)):
        if code.branches:
            _, start, end = next((each for each in code.branches if each[0] == "other"), code.branches[-1])
            branch = _general_branch(code.text[start:end], in_plural or code.is_plural)
            text = text[: code.start] + branch + text[code.end :]
        elif code.text == "#":
            text = text[: code.start] + COUNT + text[code.end :]
    return text


def learn_plain(training: Training, host: Host) -> Tables:
    """A shared learner: the words of train's sources, and the place and plain sides of each pair with markup."""
    words = source_words(training.train)
    stripper = Stripper(words)
    marked = re.compile(rf"{_MAY_HAVE_MARKUP.pattern}|{_MAY_HAVE_KEY.pattern}|\{{[^{{}}]*,")
    changed = [
        (place, plain.source, plain.target)
        for place, pair in enumerate(training.train)
        if marked.search(pair.source + pair.target) and (plain := stripper.plain(pair)) is not pair
    ]
    return {"words": words, "changed": changed}


def plain_pairs(training: Training, host: Host) -> list[Pair]:
    """One for each of train's."""
    pairs = list(training.train)
    for place, source, target in host.shared(learn_plain)["changed"]:
        pairs[place] = replace(pairs[place], source=source, target=target)
    return pairs

"""The one tokeniser of the trained systems.

Systems learn from and generate *keys*: tokens without their case, spacing or style of quotes. `Tokens` keeps
what the keys leave out, so that tokenising is reversible, and `surface` puts it back into a translation.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from unicodedata import combining, normalize

from harness.api import NUMBER, UNSPACED, URL, WORD, Code, find_codes, pattern

HYPHEN = "\u2010"
"""The key of a hyphen inside a word. A dash between words keeps its own character."""
QUOTE = '"'
APOSTROPHE = "'"

_CACHED_CHUNKS = 1 << 17
_ASCII_WORD = "[A-Za-z0-9_]"
# One hyphen before a longer word is German shorthand, as in "Dateiname und -pfad".
_OPTION = rf"(?:--[A-Za-z]{_ASCII_WORD}*+(?:-{_ASCII_WORD}++)*+|-[A-Za-z]{{1,2}}(?!\w))"  # --dry-run, -x
# Not codes, since a translator may change them; but one who does not know them had better not.
_LITERAL = "|".join(
    (
        rf"(?<![^\[(|=,'\"«»“„‘`]){_OPTION}(?!\p{{Latin}})",
        rf"\\[A-Za-z]{_ASCII_WORD}*+",  # \watch
        rf"(?<![\w.])(?:[A-Za-z_]{_ASCII_WORD}++)?(?:\.[a-z]{_ASCII_WORD}++)++(?!\p{{Latin}})",  # notes.txt
        rf"(?<![\w.])[A-Za-z_]{_ASCII_WORD}{{2,}}+\.[a-z](?!\.?\p{{Latin}}|\d)",  # main.c, but not e.g
    )
)
# l'objet, jusqu'à, dell'anno; but not the 'd' in quotes, nor the first half of I'm.
_ELISION = r"(?<![\w'‘’])(?i:[cdjlmnst]|un|\p{Latin}{0,6}qu|\p{Latin}{1,4}ll)['’](?!s\b)(?=[\w%{«\"“<])"
_WHOLE_WITH_APOSTROPHE = r"(?i:\p{Latin}{1,8}n['’]t\b|aujourd['’]hui)|\p{Cyrillic}++['’]\p{Cyrillic}++"
_CLITIC = r"(?<=\p{Latin})['’]\p{Latin}++"
_TOKEN = "|".join(
    (
        _LITERAL,
        rf"{NUMBER}(?![\w--{UNSPACED}])",
        _ELISION,
        _WHOLE_WITH_APOSTROPHE,
        _CLITIC,
        WORD,
        r"\.\.\.",
        r"(?s:.)",
    )
)
# No token holds a space, so text is cut at spaces first and each chunk is analysed once.
_CHUNK = re.compile(r"(\S+)")
_PLAIN_MARKS = str.maketrans(dict.fromkeys("«»“”„「」", QUOTE) | dict.fromkeys("‘’‚", APOSTROPHE))


class Kind(IntEnum):
    WORD = 0
    PUNCTUATION = 1
    NUMBER = 2
    PLACEHOLDER = 3
    URL = 4
    CODE = 5


@dataclass(frozen=True, slots=True)
class Tokens:
    """A text, taken apart. `gaps[i]` is the white space before `words[i]`; the last gap ends the text."""

    words: tuple[str, ...]
    keys: tuple[str, ...]
    gaps: tuple[str, ...]


def tokenise(text: str) -> Tokens:
    pieces = _CHUNK.split(text)  # gap, chunk, gap, ..., gap
    words: list[str] = []
    keys: list[str] = []
    gaps = pieces[:1]
    for (chunk_words, chunk_keys), gap in zip(map(_analyse, pieces[1::2]), pieces[2::2], strict=True):
        words += chunk_words
        keys += chunk_keys
        if len(chunk_words) > 1:
            gaps += [""] * (len(chunk_words) - 1)
        gaps.append(gap)
    return Tokens(tuple(words), tuple(keys), tuple(gaps))


def normalise(text: str) -> list[str]:
    """The keys of `tokenise(text)`, several times faster."""
    return [key for chunk in text.split() for key in _analyse(chunk)[1]]


@lru_cache(maxsize=_CACHED_CHUNKS)
def kind(key: str) -> Kind:
    if key.isalpha():
        return Kind.WORD
    if (codes := find_codes(key)) and codes[0].text == key:
        return (
            Kind.PLACEHOLDER
            if codes[0].kind == "placeholder"
            else Kind.URL
            if re.match(URL, key)
            else Kind.CODE
        )
    if found := pattern(rf"(?P<CODE>{_LITERAL})|(?P<NUMBER>{NUMBER})").fullmatch(key):
        return Kind[str(found.lastgroup)]
    return Kind.WORD if any(map(str.isalnum, key)) else Kind.PUNCTUATION


def is_code(key: str) -> bool:
    return is_protected(key) and bool(find_codes(key))


@lru_cache(maxsize=_CACHED_CHUNKS)
def is_word(key: str) -> bool:
    return kind(key) is Kind.WORD


@lru_cache(maxsize=_CACHED_CHUNKS)
def is_protected(key: str) -> bool:
    """Whether the token passes through translation whole: a number, a placeholder, a URL or code."""
    return kind(key) >= Kind.NUMBER


def without_accents(letters: str) -> str:
    return "".join(part for part in normalize("NFD", letters) if not combining(part))


def spell(keys: Iterable[str]) -> str:
    """Keys as readable text, for showing a stored fragment. Translations go through `surface` instead."""
    return _closed_up(" ".join(keys))


@lru_cache(maxsize=1 << 12)
def _closed_up(text: str) -> str:
    joints = rf" ?({HYPHEN}) ?|(?<=\w') | (?=[,.)\]](?: |$)|'\w)|(?<=[(\[]) |(?<={UNSPACED}) (?={UNSPACED})"
    return pattern(joints).sub(lambda joint: "-" if joint[1] else "", text)


@lru_cache(maxsize=_CACHED_CHUNKS)
def _analyse(chunk: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words and keys of a run of text without spaces."""
    if chunk.isascii() and chunk.isalpha():
        return (chunk,), (chunk.lower(),)
    words: list[str] = []
    place = 0
    for code in find_codes(chunk):
        words += [*_words_before(code, chunk, place), code.text]
        place = code.end
    words += pattern(_TOKEN).findall(chunk, place)
    keys = [_key(word) for word in words]
    for place in range(1, len(words) - 1):
        if words[place] in "-\u2011" and _joins(keys[place - 1]) and _joins(keys[place + 1]):
            keys[place] = HYPHEN
    return tuple(words), tuple(keys)


def _words_before(code: Code, chunk: str, start: int) -> list[str]:
    """The brace lets `l'` be seen to elide before the code."""
    words: list[str] = pattern(_TOKEN).findall(chunk[: code.start] + "{", start)
    return words[:-1]


def _key(word: str) -> str:
    return word if is_protected(word) else word.lower().translate(_PLAIN_MARKS)


def _joins(key: str) -> bool:
    return kind(key) is not Kind.PUNCTUATION or key == QUOTE

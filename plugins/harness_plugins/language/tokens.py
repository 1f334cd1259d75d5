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

from harness.api import NUMBER, PLACEHOLDER, UNSPACED, URL, WORD, pattern

HYPHEN = "\u2010"
"""The key of a hyphen inside a word. A dash between words keeps its own character."""
QUOTE = '"'
APOSTROPHE = "'"

_CACHED_CHUNKS = 1 << 17
_ASCII_WORD = "[A-Za-z0-9_]"
_FOLDER = rf"/\.?{_ASCII_WORD}++(?:[.-]{_ASCII_WORD}++)*+"
# One hyphen before a longer word is German shorthand, as in "Dateiname und -pfad".
_OPTION = rf"(?:--[A-Za-z]{_ASCII_WORD}*+(?:-{_ASCII_WORD}++)*+|-[A-Za-z]{{1,2}}(?!\w))"  # --dry-run, -x
_CODE = "|".join(
    (
        r"(?<![\w.+-])[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",  # name@host.org
        rf"(?<![^\[(|=,'\"«»“„‘`]){_OPTION}(?!\p{{Latin}})",
        rf"\\[A-Za-z]{_ASCII_WORD}*+",  # \watch
        r"[$%][A-Z][A-Z0-9_]{2,}+(?![a-z])%?",  # $HOME
        r"&(?:[a-z]{2,8}|#\d{1,6}|#x[0-9A-Fa-f]{1,5});",  # &amp;
        r"</[A-Za-z][A-Za-z0-9]*>|<(?:[biup]|[A-Za-z]+/|br|em|tt|code|strong)>",  # <b>, but not <file>
        rf"(?<![\w/>\]])(?:{_FOLDER}|~)(?:{_FOLDER})++/?",  # /usr/bin, ~/notes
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
        URL,
        _CODE,
        PLACEHOLDER,
        rf"{NUMBER}(?![\w--{UNSPACED}])",
        _ELISION,
        _WHOLE_WITH_APOSTROPHE,
        _CLITIC,
        WORD,
        r"\.\.\.",
        r"(?s:.)",
    )
)
# No token but `{{ name }}` holds a space, so text is cut at spaces first and each chunk is analysed once.
_SPACED_PLACEHOLDER = r"\{\{ ?[A-Za-z0-9_.]{1,60} ?\}\}"
_CHUNK = re.compile(rf"({_SPACED_PLACEHOLDER}|(?:[^\s{{]++|(?!{_SPACED_PLACEHOLDER})\{{)++)")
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
    chunks = _CHUNK.findall(text) if "{{" in text else text.split()
    return [key for chunk in chunks for key in _analyse(chunk)[1]]


@lru_cache(maxsize=_CACHED_CHUNKS)
def kind(key: str) -> Kind:
    if key.isalpha():
        return Kind.WORD
    shapes = rf"(?P<URL>{URL})|(?P<CODE>{_CODE})|(?P<PLACEHOLDER>{PLACEHOLDER})|(?P<NUMBER>{NUMBER})"
    if found := pattern(shapes).fullmatch(key):
        return Kind[str(found.lastgroup)]
    return Kind.WORD if any(map(str.isalnum, key)) else Kind.PUNCTUATION


def is_word(key: str) -> bool:
    return kind(key) is Kind.WORD


def is_protected(key: str) -> bool:
    """Whether the token passes through translation whole: a number, a placeholder, a URL or code."""
    return kind(key) >= Kind.NUMBER


def without_accents(letters: str) -> str:
    return "".join(part for part in normalize("NFD", letters) if not combining(part))


def spell(keys: Iterable[str]) -> str:
    """Keys as readable text, for showing a stored fragment. Translations go through `surface` instead."""
    joints = rf" ?({HYPHEN}) ?|(?<=\w') | (?=[,.)\]](?: |$)|'\w)|(?<=[(\[]) |(?<={UNSPACED}) (?={UNSPACED})"
    return pattern(joints).sub(lambda joint: "-" if joint[1] else "", " ".join(keys))


@lru_cache(maxsize=_CACHED_CHUNKS)
def _analyse(chunk: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The words and keys of a run of text without spaces."""
    if chunk.isascii() and chunk.isalpha():
        return (chunk,), (chunk.lower(),)
    words: list[str] = pattern(_TOKEN).findall(chunk)
    keys = [_key(word) for word in words]
    for place in range(1, len(words) - 1):
        if words[place] in "-\u2011" and _joins(keys[place - 1]) and _joins(keys[place + 1]):
            keys[place] = HYPHEN
    return tuple(words), tuple(keys)


def _key(word: str) -> str:
    whole = word.replace(" ", "")
    return whole if is_protected(whole) else word.lower().translate(_PLAIN_MARKS)


def _joins(key: str) -> bool:
    return kind(key) is not Kind.PUNCTUATION or key == QUOTE

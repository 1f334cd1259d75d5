"""Text as the host and every plugin see it: words and numbers, safe printing, and counts and lists in sentences."""

import os
import re
from collections.abc import Sequence
from functools import cache
from unicodedata import normalize
lazy import shlex
lazy import subprocess

lazy import regex

from harness.codes import PLACEHOLDER, URL

# Pattern fragments for the `regex` module. None has a capturing group, so they compose under `findall`.
NUMBER = r"\d+(?:[.,]\d+)*"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
"""A character of a script that puts no spaces between words."""
WORD = rf"(?:{UNSPACED}\p{{M}}*|[\w--{UNSPACED}]+)"

_LINE_BREAKS = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@cache
def pattern(source: str) -> regex.Pattern[str]:
    """A pattern made of the fragments above, compiled on first use."""
    return regex.compile(source, regex.VERSION1)


def split_words(text: str) -> list[str]:
    """Words, punctuation marks, and whole numbers, placeholders and URLs; characters in unspaced scripts."""
    tokens: list[str] = pattern(rf"{URL}|{PLACEHOLDER}|{NUMBER}(?!\w)|{WORD}|\S").findall(text)
    return tokens


def nfc(text: str) -> str:
    return normalize("NFC", text)


def one_line(text: str) -> str:
    """The text with a space for each run of anything that some program takes for a line end."""
    return _LINE_BREAKS.sub(" ", text)


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot steer a terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shell_word(text: str) -> str:
    """The text as one argument of a command that the user can paste into this system's shell."""
    return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6, last: str = "and") -> str:
    """Such as `a, b and c`, or `a, b and 7 others`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))

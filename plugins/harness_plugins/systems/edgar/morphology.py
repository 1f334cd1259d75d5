"""Morphological analysis: each token as a lexeme, the form that it has, and a coarse category."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from hashlib import blake2b
from typing import Self

import numpy as np

from harness_plugins.language.arrays import Ints, Longs
from harness_plugins.language.hashing import Digests
from harness_plugins.language.lexemes import lexeme
from harness_plugins.language.markers import Category, Markers
from harness_plugins.language.tokens import HYPHEN, Kind, is_protected, kind


class Role(IntEnum):
    """What a variable knows of the words at the ends of the span that it stands for."""

    CONTENT = 0
    DETERMINER = 1
    FUNCTION = 2
    PUNCTUATION = 3
    PROTECTED = 4


@dataclass(frozen=True)
class Analysis:
    """One entry per token, or per word of a vocabulary. Forms and lexemes are held as digests."""

    forms: Digests
    lexemes: Digests
    roles: Longs

    @classmethod
    def of(cls, keys: Sequence[str], language: str, markers: Markers) -> Self:
        forms = [_form(key) for key in keys]
        lexemes = [_lexeme(key, language) for key in keys]
        return cls(
            _digests(forms), _digests(lexemes), np.array([_role(key, markers) for key in keys], np.int64)
        )

    def take(self, rows: Ints | Longs) -> Self:
        return type(self)(self.forms[rows], self.lexemes[rows], self.roles[rows])


def _form(key: str) -> str:
    """The key itself, but all numbers are alike, as are all URLs and all `%s`, since they are only copied."""
    if not is_protected(key):
        return key
    return f"{kind(key).name} {key[-1] if kind(key) is Kind.PLACEHOLDER and key[-1].isalpha() else ''}"


def _digests(strings: Sequence[str]) -> Digests:
    digests = (blake2b(string.encode(errors="replace"), digest_size=8).digest() for string in strings)
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def _lexeme(key: str, language: str) -> str:
    if is_protected(key):
        return f"{kind(key).name} "
    return lexeme(key, language)


def _role(key: str, markers: Markers) -> Role:
    if is_protected(key):
        return Role.PROTECTED
    if key in markers:
        return Role.DETERMINER if markers.category(key) is Category.DET else Role.FUNCTION
    if kind(key) is Kind.PUNCTUATION:
        return Role.FUNCTION if key == HYPHEN else Role.PUNCTUATION
    return Role.CONTENT

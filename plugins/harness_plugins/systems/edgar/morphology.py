"""Morphological analysis: each token as a lexeme, the form that it has, and a coarse category."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Self

import numpy as np

from harness.api import Languages, Tables
from harness_plugins.language.alignment import Lexicon
from harness_plugins.language.arrays import Ints, Longs
from harness_plugins.language.bitext import UNKNOWN, BitextSide
from harness_plugins.language.hashing import Digests, digests_of
from harness_plugins.language.lexemes import lexeme
from harness_plugins.language.markers import Category, Markers
from harness_plugins.language.subwords import source_splitter
from harness_plugins.language.tokens import HYPHEN, Kind, is_protected, kind
from harness_plugins.systems.groundwork import markers_in


class CoarseTag(IntEnum):
    """What a variable knows of the words at the ends of the span that it stands for."""

    CONTENT = 0
    DETERMINER = 1
    FUNCTION = 2
    PUNCTUATION = 3
    PROTECTED = 4


@dataclass(frozen=True)
class Morphology:
    """One entry per token, or per word of a vocabulary. Forms and lexemes are held as digests."""

    forms: Digests
    lexemes: Digests
    roles: Longs

    @classmethod
    def of(cls, keys: Sequence[str], language: str, markers: Markers) -> Self:
        forms = [_form(key) for key in keys]
        lexemes = [_lexeme(key, language) for key in keys]
        roles = np.array([_role(key, markers) for key in keys], np.int64)
        return cls(digests_of(forms), digests_of(lexemes), roles)

    def take(self, rows: Ints | Longs) -> Self:
        return type(self)(self.forms[rows], self.lexemes[rows], self.roles[rows])


def _form(key: str) -> str:
    """The key itself, but all numbers are alike, as are all URLs and all `%s`, since they are only copied."""
    if not is_protected(key):
        return key
    return f"{kind(key).name} {key[-1] if kind(key) is Kind.PLACEHOLDER and key[-1].isalpha() else ''}"


def _lexeme(key: str, language: str) -> str:
    if is_protected(key):
        return f"{kind(key).name} "
    return lexeme(key, language)


def _role(key: str, markers: Markers) -> CoarseTag:
    if is_protected(key):
        return CoarseTag.PROTECTED
    if key in markers:
        return CoarseTag.DETERMINER if markers.category(key) is Category.DET else CoarseTag.FUNCTION
    if kind(key) is Kind.PUNCTUATION:
        return CoarseTag.FUNCTION if key == HYPHEN else CoarseTag.PUNCTUATION
    return CoarseTag.CONTENT


# What is known of single words: their analysis, and how to take new ones apart.

_CACHED_WORDS = 1 << 16


@dataclass(frozen=True)
class Phrase:
    """Input, analysed, with its compounds in parts. Every field has an entry per token."""

    keys: Sequence[str]
    words: Ints
    """Ids in train's source, or UNKNOWN."""
    analysis: Morphology


class Vocabulary:
    def __init__(self, tables: Tables, languages: Languages) -> None:
        self.source, self.target = BitextSide(tables, "source"), BitextSide(tables, "target")
        self.symbols = np.append(self.target.tokens, np.arange(len(self.target.words), dtype=np.int32))
        """The examples' target, then its vocabulary from `first_word` on, so that any word is a stretch of it."""
        self.first_word = len(self.target.tokens)
        self.lexicon = Lexicon(tables, "forward")
        self.analysis = Morphology(tables["source_forms"], tables["source_lexemes"], tables["source_roles"])
        self._language = languages.source
        self._markers, _ = markers_in(tables)
        self._lexemes = set(self.analysis.lexemes.tolist())
        self._splitter = source_splitter(tables, self._language)
        self._analyse_new = lru_cache(_CACHED_WORDS)(self._analyse)

    def parts(self, key: str, written: str, *, however_new: bool) -> tuple[str, ...]:
        """A new compound is split if train has one of its parts; with `however_new`, even if it has none."""
        return self._splitter.split_input(
            key, written, lambda word: (however_new and word != key) or self._is_known(word)
        )

    def analyse(self, keys: Sequence[str]) -> Phrase:
        words = self.source.encode(keys)
        analysis = self.analysis.take(words)
        for place in np.flatnonzero(words == UNKNOWN).tolist():
            new = self._analyse_new(keys[place])
            analysis.forms[place], analysis.lexemes[place], analysis.roles[place] = new
        return Phrase(keys, words, analysis)

    def _is_known(self, key: str) -> bool:
        return key in self.source.ids or self._analyse_new(key)[1] in self._lexemes

    def _analyse(self, key: str) -> tuple[int, int, int]:
        analysis = Morphology.of([key], self._language, self._markers)
        return int(analysis.forms[0]), int(analysis.lexemes[0]), int(analysis.roles[0])

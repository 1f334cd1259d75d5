"""What is known of single words: their analysis, their translations, and how to take new ones apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from harness.api import Languages, Tables
from harness_plugins.language.alignment import Lexicon
from harness_plugins.language.arrays import Ints
from harness_plugins.language.bitext import UNKNOWN, Side
from harness_plugins.language.split_bitext import source_splitter
from harness_plugins.language.tokens import is_protected
from harness_plugins.systems.common_tables import markers_in
from harness_plugins.systems.edgar.morphology import Analysis

_CACHED_WORDS = 1 << 16
_MOST_TRANSLATIONS = 3
_LEAST_SIGHTINGS_TO_OMIT = 8


@dataclass(frozen=True)
class Phrase:
    """Input, analysed, with its compounds in parts. Every field has an entry per token."""

    keys: Sequence[str]
    words: Ints
    """Ids in train's source, or UNKNOWN."""
    analysis: Analysis


class Vocabulary:
    def __init__(self, tables: Tables, languages: Languages) -> None:
        self.source, self.target = Side(tables, "source"), Side(tables, "target")
        self.symbols = np.append(self.target.tokens, np.arange(len(self.target.words), dtype=np.int32))
        """The examples' target, then its vocabulary from `first_word` on, so that any word is a stretch of it."""
        self.first_word = len(self.target.tokens)
        self.lexicon = Lexicon(tables, "forward")
        self.analysis = Analysis(tables["source_forms"], tables["source_lexemes"], tables["source_roles"])
        self._language = languages.source
        self._markers, _ = markers_in(tables)
        self._lexemes = set(self.analysis.lexemes.tolist())
        self._splitter = source_splitter(tables, self._language)
        self._analyse_new = lru_cache(_CACHED_WORDS)(self._analyse)
        self.translations = cache(self._likeliest)

    def parts(self, key: str, written: str) -> tuple[str, ...]:
        return self._splitter.split_input(key, written, self._is_known)

    def analyse(self, keys: Sequence[str]) -> Phrase:
        words = self.source.encode(keys)
        analysis = self.analysis.take(words)
        for place in np.flatnonzero(words == UNKNOWN).tolist():
            new = self._analyse_new(keys[place])
            analysis.forms[place], analysis.lexemes[place], analysis.roles[place] = new
        return Phrase(keys, words, analysis)

    def _likeliest(self, word: int) -> list[tuple[int, float]]:
        """A word's translations and their probabilities, best first. UNKNOWN is none at all."""
        # A rare word that found no link says more about the alignment than about the word.
        may_vanish = self.source.counts[word] >= _LEAST_SIGHTINGS_TO_OMIT
        return [
            (target, share)
            for target, share in self.lexicon.translations(word)[:_MOST_TRANSLATIONS]
            if (may_vanish if target == UNKNOWN else not is_protected(self.target.words[target]))
        ]

    def _is_known(self, key: str) -> bool:
        return key in self.source.ids or self._analyse_new(key)[1] in self._lexemes

    def _analyse(self, key: str) -> tuple[int, int, int]:
        analysis = Analysis.of([key], self._language, self._markers)
        return int(analysis.forms[0]), int(analysis.lexemes[0]), int(analysis.roles[0])

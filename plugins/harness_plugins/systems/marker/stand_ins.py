"""Finding, for a word that train lacks, words that it has: another form, or the parts of a compound."""

from functools import cached_property

import numpy as np
from rapidfuzz.distance import Levenshtein

from harness.api import Tables
from harness_plugins.language.hashing import Spans
from harness_plugins.language.lexemes import lemma, lexeme
from harness_plugins.language.markers import Markers
from harness_plugins.language.split_bitext import source_splitter
from harness_plugins.systems.marker.stores import Stores

_SHARED_LETTERS = 4
"""Only words that begin alike are compared, which spares lemmatising the whole vocabulary."""

Reading = list[tuple[str, tuple[str, ...]]]
"""Each key of an input, and the keys to look up in its place."""


class StandIns:
    def __init__(self, tables: Tables, stores: Stores, language: str, markers: Markers) -> None:
        words, counts = tables["source_words"], tables["source_counts"].tolist()
        ids = np.arange(len(words))
        _, stored = stores.find(Spans(ids).digests(ids, ids + 1))
        self._counts: dict[str, int] = {words[word]: counts[word] for word in np.unique(stored).tolist()}
        """Of the words that the stores can translate on their own."""
        self._language = language
        self._markers = markers
        self._splitter = source_splitter(tables, language)

    def find(self, key: str, written: str) -> tuple[str, ...]:
        """The keys to look up for a token. A name like `getText` or `RGB` is no form of another word."""
        may_inflect = written.isalpha() and written[1:].islower()

        def stored_form(word: str) -> str | None:
            return word if word in self._counts else self._other_form(word) if may_inflect else None

        parts = self._splitter.split_input(key, written, lambda word: stored_form(word) is not None)
        return tuple(stored_form(part) or part for part in parts)

    def _other_form(self, word: str) -> str | None:
        """The known word of the same lexeme, if possible of the same lemma, that is nearest in spelling."""
        own_lemma, own_lexeme = lemma(word, self._language), lexeme(word, self._language)
        beginnings = dict.fromkeys((word[:_SHARED_LETTERS], own_lemma[:_SHARED_LETTERS]))
        forms = [
            (
                lemma(form, self._language) != own_lemma,
                Levenshtein.distance(word, form),
                -self._counts[form],
                form,
            )
            for beginning in beginnings
            for form in self._by_beginning.get(beginning, ())
            if lexeme(form, self._language) == own_lexeme
        ]
        return min(forms)[-1] if forms else None

    @cached_property
    def _by_beginning(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for word in self._counts:
            if word not in self._markers:
                groups.setdefault(word[:_SHARED_LETTERS], []).append(word)
        return groups

"""Finding, for a word that train lacks, words that it has: another form, or the parts of a compound."""

from collections.abc import Mapping
from functools import cached_property

from harness_plugins.language.compounds import CompoundSplitter
from harness_plugins.language.lexemes import lemma, lexeme
from harness_plugins.language.markers import Markers
from harness_plugins.language.tokens import Tokens

_SHARED_LETTERS = 4
"""Only words that begin alike are compared, which spares lemmatising the whole vocabulary."""


class StandIns:
    def __init__(self, counts: Mapping[str, int], language: str, markers: Markers) -> None:
        self._counts = counts
        self._language = language
        self._markers = markers
        self._splitter = CompoundSplitter(counts, language, markers)

    def replace(self, tokens: Tokens) -> list[tuple[str, ...]]:
        """The keys to look up in place of each token. A name like `getText` or `RGB` stays as it is."""
        return [
            (key,) if key in self._counts or not (word.isalpha() and word[1:].islower()) else self._find(key)
            for word, key in zip(tokens.words, tokens.keys, strict=True)
        ]

    def _find(self, word: str) -> tuple[str, ...]:
        if form := self._other_form(word):
            return (form,)
        parts = self._splitter.split(word)
        known = [part if part in self._counts else self._other_form(part) for part in parts]
        return tuple(form or part for form, part in zip(known, parts, strict=True)) if any(known) else (word,)

    def _other_form(self, word: str) -> str | None:
        """The known word of the same lexeme, if possible of the same lemma, that is nearest in spelling."""
        from rapidfuzz.distance import Levenshtein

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

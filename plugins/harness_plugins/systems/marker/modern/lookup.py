"""Scoring the stores' matches by a log-linear model, and looking up other words in place of unknown ones."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from harness.api import Tables
from harness_plugins.language.arrays import Doubles, Ints
from harness_plugins.language.hashing import SpanHasher
from harness_plugins.language.lexemes import lemma, lexeme
from harness_plugins.language.markers import Markers
from harness_plugins.language.subwords import source_splitter
from harness_plugins.systems.decoding import Features, Weights
from harness_plugins.systems.marker.chunks import ChunkedText
from harness_plugins.systems.marker.lookup import Fragment, StoreMatches
from harness_plugins.systems.marker.modern.stores import Evidence
from harness_plugins.systems.marker.stores import StoreKind, Stores

_CONTEXT_DOUBT = 2.0
"""How many examples with the same neighbour it takes to weigh as much as all the others."""


class ScoredMatches(StoreMatches):
    def __init__(
        self,
        stores: Stores,
        text: ChunkedText,
        ids: Ints,
        evidence: Evidence,
        weights: Weights,
    ) -> None:
        super().__init__(stores, text, ids)
        self._ids = ids
        self._evidence = evidence
        self._weights = weights
        self._lengths = stores.starts[self._rows + 1] - stores.starts[self._rows]
        self._values = dict(self._features())

    def _scores(self) -> tuple[Doubles, Doubles]:
        scores = self._weights.scores(self._values)
        # Until the target model has had its say, a longer translation is no better than a shorter one.
        return scores, scores - self._weights["length"] * self._lengths

    def features(self, fragment: Fragment) -> Features:
        if fragment.match < 0:
            return {"length": len(fragment.keys)}
        return {name: values.item(fragment.match) for name, values in self._values.items()}

    def _features(self) -> Iterator[tuple[str, NDArray[np.generic]]]:
        """A value for each match, under the name of its weight."""
        stores, rows, text = self._stores, self._rows, self._text
        count, source_count, target_count = stores.totals[rows].T
        forward = count / source_count
        is_insertion = self._starts == self._ends
        # The paper's probability: the share of the source's examples that have this translation.
        yield "forward", np.log(forward) * ~is_insertion
        yield "backward", np.log(count / target_count) * ~is_insertion
        yield "rarity", 1 / count
        yield "source_words", self._evidence.fit[rows, 0]
        yield "target_words", self._evidence.fit[rows, 1]

        # How much likelier the translation is in train where each context word is the input's.
        for side, (name, words) in enumerate(text.surroundings(self._ids, self._starts, self._ends)):
            met = self._evidence.count_in_context(rows, side, words)
            source_met = np.bincount(self._spans, met)[self._spans]
            yield name, np.log((met / forward + _CONTEXT_DOUBT) / (source_met + _CONTEXT_DOUBT))
            if name == "word_before":
                yield "met_after_word", (met > 0) & ~is_insertion

        yield "length", self._lengths
        yield "insertion_forward", np.log(forward) * is_insertion

        yield "fragment", ~is_insertion
        yield "sentence", stores.counts[rows, StoreKind.SENTENCE] > 0
        yield "chunk", stores.counts[rows, StoreKind.CHUNK] > 0
        yield "template", self._fits_template


# Finding, for a word that train lacks, words that it has: another form, or the parts of a compound.

_SHARED_LETTERS = 4
"""Only words that begin alike are compared, which spares lemmatising the whole vocabulary."""


class UnknownWords:
    def __init__(self, tables: Tables, stores: Stores, language: str, markers: Markers) -> None:
        words, counts = tables["source_words"], tables["source_counts"].tolist()
        ids = np.arange(len(words))
        _, stored = stores.find(SpanHasher(ids).digests(ids, ids + 1))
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

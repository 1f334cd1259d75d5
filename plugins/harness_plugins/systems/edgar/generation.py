"""Generation. Specification writes each match's target side with its variables filled; refinement inflects it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Prefix

from harness.api import Languages, Tables
from harness_plugins.language.arrays import Ints, pack, unpack
from harness_plugins.language.bitext import UNKNOWN, Bitext
from harness_plugins.language.lexemes import lemma
from harness_plugins.language.tokens import is_protected
from harness_plugins.systems.edgar.case_base import CaseBase
from harness_plugins.systems.edgar.decomposition import COPY, CaseMatches, Tree
from harness_plugins.systems.edgar.morphology import CoarseTag, Phrase, Vocabulary
from harness_plugins.systems.edgar.templates import END, START, UNLINKED, Examples, walk


class TargetWord(NamedTuple):
    key: str
    number: int
    """Its id in train's target; for a copied number or placeholder, that of the example's."""
    origin: int
    """The place in the input of the token that it translates, or UNLINKED."""
    is_copy: bool = False
    is_borrowed: bool = False
    """The example had another form of the source word, so this form may not be the one that is needed."""


class Specifier:
    """For one phrase. `partners` gives the source token that each target token of the examples translates."""

    def __init__(
        self, phrase: Phrase, matches: CaseMatches, base: CaseBase, vocabulary: Vocabulary, partners: Ints
    ) -> None:
        self.phrase, self.matches = phrase, matches
        self._base, self._vocabulary, self._partners = base, vocabulary, partners
        self._sides: dict[int, list[TargetWord | int]] = {}

    def specify(self, trees: Sequence[Tree]) -> list[TargetWord]:
        words = []
        for tree in trees:
            for part in self.target_side(tree.match):
                words += self.specify([tree.fillers[part]]) if isinstance(part, int) else [part]
        return words

    def target_side(self, match: int) -> list[TargetWord | int]:
        """Words, and the numbers of variables."""
        if match not in self._sides:
            is_stored = self.matches.entries[match] >= 0
            self._sides[match] = self._stored_side(match) if is_stored else self._single_word(match)
        return self._sides[match]

    def _stored_side(self, match: int) -> list[TargetWord | int]:
        entry = int(self.matches.entries[match])
        example, target = self._base.bounds(slice(entry, entry + 1))[:, :, 0].tolist()
        in_example, in_input = (
            [place for place, variable in walk(layout) if variable is None]
            for layout in (example, self.matches.source[:, match].tolist())
        )
        origins = dict(zip(in_example, in_input, strict=True))
        return [
            self._word(place, origins) if variable is None else variable for place, variable in walk(target)
        ]

    def _word(self, place: int, origins: dict[int, int]) -> TargetWord:
        vocabulary, phrase = self._vocabulary, self.phrase
        number, partner = int(vocabulary.target.tokens[place]), int(self._partners[place])
        origin = origins.get(partner, UNLINKED)
        if origin == UNLINKED:
            return TargetWord(vocabulary.target.words[number], number, origin)
        if phrase.analysis.roles[origin] == CoarseTag.PROTECTED and is_protected(
            vocabulary.target.words[number]
        ):
            return TargetWord(phrase.keys[origin], number, origin, is_copy=True)
        is_borrowed = bool(vocabulary.source.tokens[partner] != phrase.words[origin])
        return TargetWord(vocabulary.target.words[number], number, origin, is_borrowed=is_borrowed)

    def _single_word(self, match: int) -> list[TargetWord | int]:
        origin = int(self.matches.source[START, match])
        start, end = self.matches.target[: END + 1, match].tolist()
        number = start - self._vocabulary.first_word
        if self.matches.entries[match] == COPY:
            return [TargetWord(self.phrase.keys[origin], number, origin, is_copy=True)]
        return [TargetWord(self._vocabulary.target.words[number], number, origin)] if start < end else []


# Choosing the form of each target lexeme that fits its source word.

_MOST_FORMS = 4
_ENDING = 3
_ENDING_PRIOR = 3.0
"""How many sightings of a source word its ending's translations are worth."""
_LEAST_ODDS = 0.002
_SMOOTHING = 0.1
_CACHED_CHOICES = 1 << 16


def _inflection(key: str, language: str) -> str:
    """A word's surface feature: how it ends where it departs from its lemma. `s` for `cells`."""
    return key[Prefix.similarity(key, lemma(key, language)) :][-_ENDING:]


def learn_inflections(text: Bitext, examples: Examples, languages: Languages) -> Tables:
    """How often each source inflection is translated by each target one."""
    sources = [_inflection(key, languages.source) for key in text.source.words]
    targets = [_inflection(key, languages.target) for key in text.target.words]
    linked = np.flatnonzero(examples.target.partners != UNLINKED)
    partners = examples.target.partners[linked]
    pairs, frequencies = np.unique(
        pack(text.source.tokens[partners], text.target.tokens[linked]), return_counts=True
    )
    counts: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for word, translation, frequency in np.column_stack([*unpack(pairs), frequencies]).tolist():
        # The logarithm keeps a few frequent words from speaking for all.
        by_ending, target = counts[sources[word]], targets[translation]
        by_ending[target] = by_ending.get(target, 0.0) + math.log1p(frequency)
    return {"source_inflections": sources, "target_inflections": targets, "inflection_counts": dict(counts)}


class Inflector:
    def __init__(self, tables: Tables, vocabulary: Vocabulary, language: str) -> None:
        self._vocabulary, self._language = vocabulary, language
        self._source_inflections = tables["source_inflections"]
        self._inflections = tables["target_inflections"]
        self._counts = tables["inflection_counts"]
        self._lexemes = tables["target_lexemes"].tolist()
        self._forms = defaultdict(list)
        for number, lexeme in enumerate(self._lexemes):
            self._forms[lexeme].append(number)
        self.other_forms = lru_cache(_CACHED_CHOICES)(self._other_forms)

    def inflect(self, phrase: Phrase, word: TargetWord) -> TargetWord:
        """A borrowed word in the form that its source word most often has. Any other was seen with that very word."""
        others = self.other_forms(word.number, phrase.keys[word.origin]) if word.is_borrowed else []
        number = next((number for number, odds in others if odds > 0), None)
        return (
            word
            if number is None
            else word._replace(key=self._vocabulary.target.words[number], number=number)
        )

    def _other_forms(self, number: int, source: str) -> list[tuple[int, float]]:
        """The likeliest other forms of a word's lexeme for this source word, with their log odds against it."""
        forms = self._forms[self._lexemes[number]]
        if len(forms) == 1:
            return []
        vocabulary = self._vocabulary
        word = vocabulary.source.ids.get(source, UNKNOWN)
        ending = self._source_inflections[word] if word != UNKNOWN else _inflection(source, self._language)
        counts = self._counts.get(ending, {})
        likelihoods = {
            form: math.sqrt(
                vocabulary.target.counts[form] * (counts.get(self._inflections[form], 0) + _SMOOTHING)
            )
            for form in forms
        }
        if word != UNKNOWN:
            prior = _ENDING_PRIOR / sum(likelihoods.values())
            for form in forms:
                frequency = vocabulary.source.counts[word] * vocabulary.lexicon.probability(word, form)
                likelihoods[form] = frequency + prior * likelihoods[form]
        own = likelihoods.pop(number)
        best = sorted(likelihoods, key=likelihoods.__getitem__, reverse=True)[:_MOST_FORMS]
        return [
            (form, math.log(likelihoods[form] / own))
            for form in best
            if likelihoods[form] > _LEAST_ODDS * own
        ]

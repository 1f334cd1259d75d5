"""Translating one segment: analysis, decomposition, specification and refinement."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from harness.api import Alternative, Example, Languages, Tables, Translation
from harness_plugins.language.ngrams import NgramModel
from harness_plugins.language.surface import Surface
from harness_plugins.language.surface.protected import PAIRED_MARKS, is_positional, unpaired
from harness_plugins.language.tokens import is_word, tokenise
from harness_plugins.systems.edgar.casebase import CaseBase
from harness_plugins.systems.edgar.decomposition import decompose
from harness_plugins.systems.edgar.explanation import explain, explain_refinement
from harness_plugins.systems.edgar.matching import Matcher
from harness_plugins.systems.edgar.refinement import Refiner
from harness_plugins.systems.edgar.search import Search
from harness_plugins.systems.edgar.specification import Specifier, Word
from harness_plugins.systems.edgar.vocabulary import Vocabulary
from harness_plugins.systems.edgar.weights import WEIGHTS

_MOST_ALTERNATIVES = 5
_LONGEST_STRETCH = 120
"""More tokens than this are translated a stretch at a time, so that time and memory grow only with length."""
_STOPS = frozenset(".!?;:。！？；")
_PAUSES = frozenset(",、，")


@dataclass(frozen=True)
class _Candidate:
    score: float
    keys: list[str]


@dataclass(frozen=True)
class _Stretch:
    candidates: list[_Candidate]
    """Best first. The other fields describe the best."""
    examples: list[Example]
    pieces: int


@dataclass(frozen=True)
class _Draft:
    """A segment's translation, still in keys."""

    candidates: list[_Candidate]
    examples: list[Example]
    coverage: float
    confidence: float

    def finish(self, texts: Sequence[str]) -> Translation:
        odds: dict[str, float] = {}
        for text, candidate in zip(texts, self.candidates, strict=True):
            odds.setdefault(text, math.exp(candidate.score))
        alternatives = tuple(Alternative(text, share / sum(odds.values())) for text, share in odds.items())
        return Translation(texts[0], self.confidence, self.coverage, alternatives, tuple(self.examples))


class Translator:
    def __init__(self, tables: Tables, languages: Languages) -> None:
        self._sentences = tables["sentences"]
        self._partners = tables["partners"]
        self._vocabulary = Vocabulary(tables, languages)
        self.base = CaseBase(tables)
        self._matcher = Matcher(self.base, self._vocabulary)
        self._search = Search(self._vocabulary.target, NgramModel(tables))
        self._refiner = Refiner(tables, self._vocabulary, self._search, languages.source)
        self._surface = Surface(tables)

    def translate(self, sources: Sequence[str]) -> list[Translation]:
        drafts = {
            source: self._draft(source) for source in dict.fromkeys(sources) if source not in self._sentences
        }
        texts = self._surface.render_all(
            list(drafts), [[each.keys for each in draft.candidates] for draft in drafts.values()]
        )
        made = {
            source: draft.finish(written)
            for (source, draft), written in zip(drafts.items(), texts, strict=True)
        }
        return [made[source] if source in made else self._recall(source) for source in sources]

    def _recall(self, source: str) -> Translation:
        target = self._sentences[source]
        return Translation(
            target, 1.0, 1.0, (Alternative(target, 1.0),), (Example("sentence", source, target),)
        )

    def _draft(self, source: str) -> _Draft:
        tokens = tokenise(source)
        split = [
            (key, self._vocabulary.parts(key, word))
            for key, word in zip(tokens.keys, tokens.words, strict=True)
        ]
        keys = [part for _, parts in split for part in parts]
        if not keys:
            return _Draft([_Candidate(0.0, [])], [], 1.0, 1.0)
        stretches = [self._translate_stretch(stretch) for stretch in _stretches(keys)]
        examples = [Example("compound", key, " + ".join(parts)) for key, parts in split if len(parts) > 1]
        examples += [example for stretch in stretches for example in stretch.examples]
        coverage = 1 - sum(example.kind == "unmatched" for example in examples) / max(
            1, sum(map(is_word, keys))
        )
        cohesion = max(0.0, 1 - sum(stretch.pieces for stretch in stretches) / (len(keys) + 1))
        return _Draft(_combine(stretches), examples, coverage, coverage * cohesion)

    def _translate_stretch(self, keys: Sequence[str]) -> _Stretch:
        phrase = self._vocabulary.analyse(keys)
        matches = self._matcher.match(phrase)
        specifier = Specifier(phrase, matches, self.base, self._vocabulary, self._partners)
        finished = []
        for decomposition in decompose(len(keys), matches, self._search, _MOST_ALTERNATIVES):
            words = specifier.specify(decomposition)
            gain, refined = self._refiner.refine(phrase, words)
            score = decomposition.score + gain + WEIGHTS["disorder"] * _is_disordered(words)
            score += WEIGHTS["unbalanced"] * _imbalance(keys, [word.key for word in words])
            finished.append((score, decomposition, words, refined))
        finished.sort(key=lambda each: -each[0])
        _, decomposition, words, refined = finished[0]
        examples = [
            example
            for span in decomposition.spans
            for example in explain(span, keys, matches, self.base, specifier)
        ]
        candidates = [
            _Candidate(score, [word.key for word in words] or list(keys)) for score, *_, words in finished
        ]
        return _Stretch(candidates, [*examples, *explain_refinement(words, refined)], len(examples))


def _stretches(keys: Sequence[str]) -> Iterator[Sequence[str]]:
    """Cut after the last full stop that is within reach, or else the last comma."""
    start = 0
    while len(keys) - start > _LONGEST_STRETCH:
        ends = range(start + _LONGEST_STRETCH, start + _LONGEST_STRETCH // 4, -1)
        end = max(ends, key=lambda end: (keys[end - 1] in _STOPS, keys[end - 1] in _PAUSES))
        yield keys[start:end]
        start = end
    yield keys[start:]


def _combine(stretches: Sequence[_Stretch]) -> list[_Candidate]:
    """The best of every stretch, at a score of 0, then the changes to one stretch that cost least."""
    changes = [
        (candidate.score - stretch.candidates[0].score, stretch, candidate)
        for stretch in stretches
        for candidate in stretch.candidates[stretch is not stretches[0] :]
    ]
    changes.sort(key=lambda change: -change[0])
    return [
        _Candidate(
            loss, [key for each in stretches for key in (new if each is changed else each.candidates[0]).keys]
        )
        for loss, changed, new in changes[:_MOST_ALTERNATIVES]
    ]


def _imbalance(source: Sequence[str], target: Sequence[str]) -> int:
    """How many brackets and quotes are left open in one and not in the other."""
    return sum(abs(unpaired(source, *marks) - unpaired(target, *marks)) for marks in PAIRED_MARKS)


def _is_disordered(words: Sequence[Word]) -> bool:
    """Whether placeholders that take their values in turn have changed places."""
    origins = [word.origin for word in words if word.is_copy and is_positional(word.key)]
    return any(first > second for first, second in pairwise(origins))

"""Translating one segment: analysis, decomposition, specification and refinement."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from harness.api import Example, Languages, Tables, Translation
from harness_plugins.language.ngrams import NgramModel
from harness_plugins.language.surface import Surface
from harness_plugins.language.surface.protected import PAIRED_MARKS, is_positional, unpaired
from harness_plugins.language.tokens import is_word, tokenise
from harness_plugins.systems.drafts import (
    BLANK,
    MOST_ALTERNATIVES,
    Candidate,
    Draft,
    join_stretches,
    probability_of_best,
    recall,
    stretches,
    translate_all,
)
from harness_plugins.systems.edgar.case_base import CaseBase
from harness_plugins.systems.edgar.decomposition import Decomposer
from harness_plugins.systems.edgar.explanation import UNMATCHED, explain, explain_refinement
from harness_plugins.systems.edgar.matching import Matcher
from harness_plugins.systems.edgar.refinement import Refiner
from harness_plugins.systems.edgar.specification import Specifier, Word
from harness_plugins.systems.edgar.vocabulary import Vocabulary
from harness_plugins.systems.edgar.weights import WEIGHTS
from harness_plugins.systems.negation import Negations

_LONGEST_STRETCH = 120
"""More tokens than this are translated a stretch at a time, so that time and memory grow only with length."""


@dataclass(frozen=True)
class _Stretch:
    candidates: list[Candidate]
    """Best first. The other fields describe the best."""
    pieces: list[Example]
    refinements: list[Example]


class Translator:
    def __init__(self, tables: Tables, languages: Languages) -> None:
        self._sentences = tables["sentences"]
        self._partners = tables["partners"]
        self._vocabulary = Vocabulary(tables, languages)
        self.base = CaseBase(tables)
        self._negations = Negations(tables)
        self._matcher = Matcher(self.base, self._vocabulary, self._negations)
        self._decomposer = Decomposer(self._vocabulary, NgramModel(tables))
        self._refiner = Refiner(tables, self._vocabulary, languages.source)
        self._surface = Surface(tables)

    def translate(self, sources: Sequence[str]) -> list[Translation]:
        stored = self._sentences
        recalled = {source: recall(source, stored[source]) for source in stored.keys() & sources}
        return translate_all(sources, recalled, self.draft, self._surface)

    def draft(self, sources: Sequence[str], most: int = MOST_ALTERNATIVES) -> list[Draft]:
        return [self._draft(source, most) if source.strip() else BLANK for source in sources]

    def _draft(self, source: str, most: int) -> Draft:
        tokens = tokenise(source)
        split = list(
            zip(tokens.keys, map(self._vocabulary.parts, tokens.keys, tokens.words, strict=True), strict=True)
        )
        keys = [part for _, parts in split for part in parts]
        done = [self._translate_stretch(keys[stretch], most) for stretch in stretches(keys, _LONGEST_STRETCH)]
        pieces = [piece for stretch in done for piece in stretch.pieces]
        coverage = 1 - sum(piece.kind == UNMATCHED for piece in pieces) / max(1, sum(map(is_word, keys)))
        cohesion = max(0.0, 1 - len(pieces) / (len(keys) + 1))
        examples = [
            *(Example("compound", key, " + ".join(parts)) for key, parts in split if len(parts) > 1),
            *pieces,
            *(change for stretch in done for change in stretch.refinements),
        ]
        candidates = join_stretches([stretch.candidates for stretch in done], most)
        confidence = coverage * (cohesion + probability_of_best(candidates)) / 2
        return Draft(candidates, confidence, coverage, examples)

    def _translate_stretch(self, keys: Sequence[str], most: int) -> _Stretch:
        phrase = self._vocabulary.analyse(keys)
        matches = self._matcher.match(phrase)
        decompositions = self._decomposer.decompose(len(keys), matches, most)
        specifier = Specifier(phrase, matches, self.base, self._vocabulary, self._partners)
        rows = [[word for span in spans for word in specifier.specify(span)] for spans in decompositions]
        scored = [
            (sum(span.score for span in spans) + self._as_a_whole(keys, words), words)
            for spans, words in zip(decompositions, rows, strict=True)
        ]
        refined = sorted(self._refiner.refine(phrase, scored), key=lambda each: -each.score)
        best = refined[0]
        return _Stretch(
            [Candidate([word.key for word in each.words] or keys, each.score) for each in refined],
            [
                piece
                for span in decompositions[best.row]
                for piece in explain(span, keys, matches, self.base, specifier)
            ],
            list(explain_refinement(rows[best.row], best.words)),
        )

    def _as_a_whole(self, source: Sequence[str], words: Sequence[Word]) -> float:
        """What only a finished row of words shows."""
        keys = [word.key for word in words]
        imbalance = sum(abs(unpaired(source, *marks) - unpaired(keys, *marks)) for marks in PAIRED_MARKS)
        origins = [word.origin for word in words if word.is_copy and is_positional(word.key)]
        return (
            WEIGHTS["unbalanced"] * imbalance
            + WEIGHTS["placeholders_swapped"] * any(first > second for first, second in pairwise(origins))
            + WEIGHTS["negation_lost"] * self._negations.lost(source, (word.number for word in words))
        )

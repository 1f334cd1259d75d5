"""Translating one segment: analysis, decomposition, specification and refinement."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from harness.api import Example, Languages, Tables
from harness_plugins.language.ngrams import NgramModel
from harness_plugins.language.surface.repair import PAIRED_MARKS, is_positional, unpaired
from harness_plugins.language.tokens import is_word, spell, tokenise
from harness_plugins.systems.decoding import (
    Candidate,
    Decoded,
    Decoder,
    Features,
    NBest,
    Substitutions,
    Weights,
    explain_substitutions,
    join_parts,
    probability_of_best,
    split_long,
)
from harness_plugins.systems.edgar.case_base import CaseBase
from harness_plugins.systems.edgar.decomposition import (
    COPY,
    CaseMatches,
    Decomposer,
    Decomposition,
    Matcher,
    Tree,
)
from harness_plugins.systems.edgar.generation import Refinement, Refiner, Specifier, TargetWord
from harness_plugins.systems.edgar.morphology import Phrase, Vocabulary
from harness_plugins.systems.edgar.templates import walk
from harness_plugins.systems.lattice_search import Negations

_LONGEST_PART = 120
"""More tokens than this are translated in parts, so that time and memory grow only with length."""
_UNMATCHED = "unmatched"
_VARIABLES = ("X1", "X2")


@dataclass(frozen=True)
class _DerivedPart:
    """What the steps made of one part of the input. A refinement's `row` indexes the decompositions and rows."""

    phrase: Phrase
    matches: CaseMatches
    specifier: Specifier
    decompositions: list[Decomposition]
    rows: list[list[TargetWord]]
    refined: list[Refinement]
    """Best first."""

    def candidates(self) -> list[Candidate]:
        return [
            Candidate([word.key for word in each.words] or self.phrase.keys, each.score)
            for each in self.refined
        ]


class EdgarDecoder(Decoder):
    def __init__(self, tables: Tables, languages: Languages) -> None:
        super().__init__(tables)
        self._weights = weights = Weights(tables["weights"])
        self._partners = tables["partners"]
        self._vocabulary = Vocabulary(tables, languages)
        self.base = CaseBase(tables)
        self._negations = Negations(tables)
        self._matcher = Matcher(self.base, self._vocabulary, self._negations, weights)
        self._decomposer = Decomposer(self._vocabulary, NgramModel(tables["word_model"]), weights["fluency"])
        self._refiner = Refiner(tables, self._vocabulary, languages.source, weights)

    def decode(self, sources: Sequence[str]) -> Iterator[Decoded]:
        return map(self._decode, sources)

    def n_best(self, source: str, count: int) -> NBest | None:
        keys = [part for _, parts in self._split(source) for part in parts]
        if not 0 < len(keys) <= _LONGEST_PART:
            return None
        found = self._derive(keys, count)
        features = [self._weights.vector(self._features(found, each)) for each in found.refined[:count]]
        return NBest([each.keys for each in found.candidates()[:count]], np.array(features))

    def _split(self, source: str) -> Substitutions:
        """Each key, with its parts if it is a compound."""
        tokens = tokenise(source)
        written = zip(tokens.keys, tokens.words, strict=True)
        return [(key, self._vocabulary.parts(key, word)) for key, word in written]

    def _decode(self, source: str) -> Decoded:
        split = self._split(source)
        keys = [part for _, parts in split for part in parts]
        ranked: list[list[Candidate]] = []
        pieces: list[Example] = []
        refinements: list[Example] = []
        for part in split_long(keys, _LONGEST_PART):
            found = self._derive(keys[part], self._alternatives)
            best = found.refined[0]
            ranked.append(found.candidates())
            for tree in found.decompositions[best.row]:
                pieces += _explain(tree, found, self.base)
            refinements += [
                Example("refinement", old.key, new.key)
                for old, new in zip(found.rows[best.row], best.words, strict=True)
                if old.key != new.key
            ]
        coverage = 1 - sum(piece.kind == _UNMATCHED for piece in pieces) / max(1, sum(map(is_word, keys)))
        cohesion = max(0.0, 1 - len(pieces) / (len(keys) + 1))
        candidates = join_parts(ranked, self._alternatives)
        confidence = coverage * (cohesion + probability_of_best(candidates)) / 2
        return Decoded(
            candidates, confidence, coverage, [*explain_substitutions(split), *pieces, *refinements]
        )

    def _derive(self, keys: Sequence[str], most: int) -> _DerivedPart:
        phrase = self._vocabulary.analyse(keys)
        matches = self._matcher.match(phrase)
        decompositions = self._decomposer.decompose(len(keys), matches, most)
        specifier = Specifier(phrase, matches, self.base, self._vocabulary, self._partners)
        rows = [[word for tree in trees for word in specifier.specify(tree)] for trees in decompositions]
        scored = [
            (sum(tree.score for tree in trees) + self._weights.score(self._guards(keys, words)), words)
            for trees, words in zip(decompositions, rows, strict=True)
        ]
        refined = sorted(self._refiner.refine(phrase, scored), key=lambda each: -each.score)
        return _DerivedPart(phrase, matches, specifier, decompositions, rows, refined)

    def _features(self, found: _DerivedPart, refinement: Refinement) -> Iterator[Features]:
        yield self._guards(found.phrase.keys, found.rows[refinement.row])
        yield from self._refiner.features(refinement)
        trees = list(found.decompositions[refinement.row])
        while trees:
            match, fillers, _ = trees.pop()
            yield self._matcher.features(found.matches, match)
            trees += fillers

    def _guards(self, source: Sequence[str], words: Sequence[TargetWord]) -> Features:
        """Faults that only a complete row of words shows."""
        keys = [word.key for word in words]
        origins = [word.origin for word in words if word.is_copy and is_positional(word.key)]
        return {
            # Each bracket or quote that is open on one side only.
            "unbalanced": sum(
                abs(unpaired(source, *marks) - unpaired(keys, *marks)) for marks in PAIRED_MARKS
            ),
            "placeholders_swapped": any(first > second for first, second in pairwise(origins)),
            "negation_lost": self._negations.lost(source, (word.number for word in words)),
        }


def _explain(tree: Tree, found: _DerivedPart, base: CaseBase) -> Iterator[Example]:
    """What fills the variables comes first, as it was reduced first."""
    for filler in tree.fillers:
        yield from _explain(filler, found, base)
    keys, matches = found.phrase.keys, found.matches
    layout = matches.source[:, tree.match].tolist()
    source = [keys[place] if variable is None else _VARIABLES[variable] for place, variable in walk(layout)]
    side = found.specifier.target_side(tree.match)
    target = spell(part.key if isinstance(part, TargetWord) else _VARIABLES[part] for part in side)
    entry = matches.entries[tree.match]
    if entry == COPY:
        yield Example(_UNMATCHED if is_word(source[0]) else "copy", source[0], target)
    elif entry < 0:
        yield Example("word", source[0], target, "" if side else "left out")
    else:
        notes = [f"level {_level(tree)}"] if tree.fillers else []
        notes.append("seen once" if base.counts[entry] == 1 else f"seen {base.counts[entry]:.0f} times")
        if any(isinstance(part, TargetWord) and part.is_borrowed for part in side):
            notes.append("matched by lexeme")
        yield Example("template" if tree.fillers else "case", spell(source), target, ", ".join(notes))


def _level(tree: Tree) -> int:
    """0 for a case; for a template, one more than the highest of its fillers."""
    return max((_level(filler) + 1 for filler in tree.fillers), default=0)

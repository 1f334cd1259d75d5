"""Translating one segment: analysis, decomposition, specification and refinement."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.api import Example, Languages, Tables
from harness_plugins.language.tokens import is_word, spell, tokenise
from harness_plugins.systems.decoding import (
    Candidate,
    Decoded,
    Decoder,
    Substitutions,
    explain_substitutions,
    join_parts,
    probability_of_best,
    split_long,
)
from harness_plugins.systems.edgar.case_base import CaseBase
from harness_plugins.systems.edgar.decomposition import (
    COPY,
    CaseMatches,
    Decomposition,
    Tree,
    decompose,
    match,
)
from harness_plugins.systems.edgar.generation import Inflector, Specifier, TargetWord
from harness_plugins.systems.edgar.morphology import Phrase, Vocabulary
from harness_plugins.systems.edgar.templates import walk

LONGEST_PART = 120
"""More tokens than this are translated in parts, so that time and memory grow only with length."""
_UNMATCHED = "unmatched"
_VARIABLES = ("X1", "X2")


class Derivation(NamedTuple):
    """What the steps made of one part of the input. The last three fields are of the best candidate."""

    candidates: list[Candidate]
    specifier: Specifier
    trees: Decomposition
    specified: list[TargetWord]
    refined: list[TargetWord]


class EdgarDecoder(Decoder):
    _splits_any_compound = True

    def __init__(self, tables: Tables, languages: Languages) -> None:
        super().__init__(tables)
        self.base = CaseBase(tables)
        self._vocabulary = Vocabulary(tables, languages)
        self._inflector = Inflector(tables, self._vocabulary, languages.source)

    def is_exact_match(self, source: str) -> bool:
        """As published it recalls nothing: its own training text is analysed and decomposed like any other."""
        return self.tables.get("recalls", False) and super().is_exact_match(source)

    def decode(self, sources: Sequence[str]) -> Iterator[Decoded]:
        return map(self._decode, sources)

    def _split(self, source: str) -> Substitutions:
        """Each key, with its parts if it is a compound."""
        tokens = tokenise(source)
        written = zip(tokens.keys, tokens.words, strict=True)
        return [
            (key, self._vocabulary.parts(key, word, however_new=self._splits_any_compound))
            for key, word in written
        ]

    def _decode(self, source: str) -> Decoded:
        split = self._split(source)
        keys = [part for _, parts in split for part in parts]
        ranked: list[list[Candidate]] = []
        pieces: list[Example] = []
        refinements: list[Example] = []
        for part in split_long(keys, LONGEST_PART):
            found = self._derive(self._vocabulary.analyse(keys[part]))
            ranked.append(found.candidates)
            for tree in found.trees:
                pieces += _explain(tree, found.specifier, self.base)
            refinements += [
                Example("refinement", old.key, new.key)
                for old, new in zip(found.specified, found.refined, strict=True)
                if old.key != new.key
            ]
        coverage = 1 - sum(piece.kind == _UNMATCHED for piece in pieces) / max(1, sum(map(is_word, keys)))
        cohesion = max(0.0, 1 - len(pieces) / (len(keys) + 1))
        candidates = join_parts(ranked, self._alternatives)
        confidence = coverage * (cohesion + probability_of_best(candidates)) / 2
        return Decoded(
            candidates, confidence, coverage, [*explain_substitutions(split), *pieces, *refinements]
        )

    def _derive(self, phrase: Phrase) -> Derivation:
        matches = match(self.base, self._vocabulary, phrase)
        trees, specifier = decompose(phrase, matches), self._specifier(phrase, matches)
        specified = specifier.specify(trees)
        refined = [self._inflector.inflect(phrase, word) for word in specified]
        candidate = Candidate(
            [word.key for word in refined] or phrase.keys, sum(tree.score for tree in trees)
        )
        return Derivation([candidate], specifier, trees, specified, refined)

    def _specifier(self, phrase: Phrase, matches: CaseMatches) -> Specifier:
        return Specifier(phrase, matches, self.base, self._vocabulary, self.tables["partners"])


def _explain(tree: Tree, specifier: Specifier, base: CaseBase) -> Iterator[Example]:
    """What fills the variables comes first, as it was reduced first."""
    for filler in tree.fillers:
        yield from _explain(filler, specifier, base)
    keys, matches = specifier.phrase.keys, specifier.matches
    layout = matches.source[:, tree.match].tolist()
    source = [keys[place] if variable is None else _VARIABLES[variable] for place, variable in walk(layout)]
    side = specifier.target_side(tree.match)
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

"""From a decomposition to target words: each match's target side, with its variables filled in."""

from typing import NamedTuple

from harness_plugins.language.arrays import Ints
from harness_plugins.language.tokens import is_protected
from harness_plugins.systems.edgar.aligned_examples import UNLINKED
from harness_plugins.systems.edgar.case_base import CaseBase
from harness_plugins.systems.edgar.decomposition import Tree
from harness_plugins.systems.edgar.layouts import END, START, walk
from harness_plugins.systems.edgar.matching import COPY, Matches
from harness_plugins.systems.edgar.morphology import Role
from harness_plugins.systems.edgar.vocabulary import Phrase, Vocabulary


class Word(NamedTuple):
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
        self, phrase: Phrase, matches: Matches, base: CaseBase, vocabulary: Vocabulary, partners: Ints
    ) -> None:
        self._phrase, self._matches = phrase, matches
        self._base, self._vocabulary, self._partners = base, vocabulary, partners
        self._sides: dict[int, list[Word | int]] = {}

    def specify(self, tree: Tree) -> list[Word]:
        words = []
        for part in self.target_side(tree.match):
            words += self.specify(tree.fillers[part]) if isinstance(part, int) else [part]
        return words

    def target_side(self, match: int) -> list[Word | int]:
        """Words, and the numbers of variables."""
        if match not in self._sides:
            is_stored = self._matches.entries[match] >= 0
            self._sides[match] = self._stored_side(match) if is_stored else self._single_word(match)
        return self._sides[match]

    def _stored_side(self, match: int) -> list[Word | int]:
        entry = int(self._matches.entries[match])
        example, target = self._base.bounds(slice(entry, entry + 1))[:, :, 0].tolist()
        in_example, in_input = (
            [place for place, variable in walk(layout) if variable is None]
            for layout in (example, self._matches.source[:, match].tolist())
        )
        origins = dict(zip(in_example, in_input, strict=True))
        return [
            self._word(place, origins) if variable is None else variable for place, variable in walk(target)
        ]

    def _word(self, place: int, origins: dict[int, int]) -> Word:
        vocabulary, phrase = self._vocabulary, self._phrase
        number, partner = int(vocabulary.target.tokens[place]), int(self._partners[place])
        origin = origins.get(partner, UNLINKED)
        if origin == UNLINKED:
            return Word(vocabulary.target.words[number], number, origin)
        if phrase.analysis.roles[origin] == Role.PROTECTED and is_protected(vocabulary.target.words[number]):
            return Word(phrase.keys[origin], number, origin, is_copy=True)
        is_borrowed = bool(vocabulary.source.tokens[partner] != phrase.words[origin])
        return Word(vocabulary.target.words[number], number, origin, is_borrowed=is_borrowed)

    def _single_word(self, match: int) -> list[Word | int]:
        origin = int(self._matches.source[START, match])
        start, end = self._matches.target[: END + 1, match].tolist()
        number = start - self._vocabulary.first_word
        if self._matches.entries[match] == COPY:
            return [Word(self._phrase.keys[origin], number, origin, is_copy=True)]
        return [Word(self._vocabulary.target.words[number], number, origin)] if start < end else []

"""From a decomposition to target words: each match's target side, with its variables filled in."""

from dataclasses import dataclass

from harness_plugins.language.arrays import Ints
from harness_plugins.language.tokens import is_protected
from harness_plugins.systems.edgar.analysis import Role
from harness_plugins.systems.edgar.casebase import CaseBase
from harness_plugins.systems.edgar.decomposition import Decomposition
from harness_plugins.systems.edgar.examples import UNLINKED
from harness_plugins.systems.edgar.matching import COPY, Matches
from harness_plugins.systems.edgar.patterns import END, START, walk
from harness_plugins.systems.edgar.search import Tree
from harness_plugins.systems.edgar.vocabulary import Phrase, Vocabulary


@dataclass(frozen=True, slots=True)
class Word:
    key: str
    number: int
    """Its id in train's target; for a copied number or placeholder, that of the example's."""
    origin: int
    """The place in the input of the token that it translates, or UNLINKED."""
    match: int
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

    def specify(self, decomposition: Decomposition) -> list[Word]:
        return [word for span in decomposition.spans for word in self.words(span)]

    def words(self, tree: Tree) -> list[Word]:
        words = []
        for part in self.target_side(tree.rule):
            words += self.words(tree.fillers[part]) if isinstance(part, int) else [part]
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
            self._word(place, origins, match) if variable is None else variable
            for place, variable in walk(target)
        ]

    def _word(self, place: int, origins: dict[int, int], match: int) -> Word:
        vocabulary, phrase = self._vocabulary, self._phrase
        number, partner = int(vocabulary.target.tokens[place]), int(self._partners[place])
        origin = origins.get(partner, UNLINKED)
        if origin == UNLINKED:
            return Word(vocabulary.target.words[number], number, origin, match)
        if phrase.analysis.roles[origin] == Role.PROTECTED and is_protected(vocabulary.target.words[number]):
            return Word(phrase.keys[origin], number, origin, match, is_copy=True)
        is_borrowed = bool(vocabulary.source.tokens[partner] != phrase.words[origin])
        return Word(vocabulary.target.words[number], number, origin, match, is_borrowed=is_borrowed)

    def _single_word(self, match: int) -> list[Word | int]:
        origin = int(self._matches.source[START, match])
        start, end = self._matches.target[: END + 1, match].tolist()
        number = start - len(self._vocabulary.target.tokens)
        if self._matches.entries[match] == COPY:
            return [Word(self._phrase.keys[origin], number, origin, match, is_copy=True)]
        return [Word(self._vocabulary.target.words[number], number, origin, match)] if start < end else []

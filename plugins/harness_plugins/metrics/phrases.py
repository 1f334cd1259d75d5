"""Finding listed words and phrases in a text, in any letter case and, if wanted, any inflected form."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from harness_plugins.language.lexemes import lemma, lexeme
from harness_plugins.language.tokens import normalise
from harness_plugins.metrics.tokenisers import needs_segmenting
lazy from harness_plugins.language.subwords import CompoundSplitter, writes_compounds

Phrase = tuple[str, ...]

_CACHED_WORDS = 1 << 16


def phrase_of(text: str, language: str) -> Phrase:
    return tuple(unit for _, unit in units_of(normalise(text), language))


def units_of(keys: Sequence[str], language: str) -> list[tuple[int, str]]:
    """Each token after its place. Korean joins particles to their noun, so there each syllable is a unit."""
    if not needs_segmenting(language):
        return list(enumerate(keys))
    return [
        (place, unit)
        for place, key in enumerate(keys)
        for unit in (key if "가" <= key[-1] <= "힣" else [key])
    ]


class PhraseFinder:
    def __init__(
        self, phrases: Iterable[Phrase], language: str, *, inflected: bool, in_compounds: bool = False
    ) -> None:
        self._language, self._inflected = language, inflected
        self._phrases = set(phrases)
        self._prefixes = {phrase[:end] for phrase in self._phrases for end in range(1, len(phrase) + 1)}
        self._listed_as: defaultdict[str, set[str]] = defaultdict(set)
        for word in {word for phrase in self._phrases for word in phrase}:
            for form in self._forms(word):
                self._listed_as[form].add(word)
        is_compounding = in_compounds and writes_compounds(language)
        self._splitter = (
            CompoundSplitter(dict.fromkeys(self._listed_as, 1), language) if is_compounding else None
        )
        self._readings = lru_cache(_CACHED_WORDS)(self._listed_for)

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, Phrase]]:
        """Every listed phrase in the text with where it starts, in order of start and then of length."""
        readings = list(map(self._readings, words))
        for start in range(len(words)):
            begun: list[Phrase] = [()]
            for position in range(start, len(words)):
                longer = ((*prefix, word) for prefix in begun for word in readings[position])
                begun = [prefix for prefix in longer if prefix in self._prefixes]
                if not begun:
                    break
                yield from ((start, phrase) for phrase in begun if phrase in self._phrases)

    def is_form(self, word: str, listed: str) -> bool:
        return not self._forms(word).isdisjoint(self._forms(listed))

    def _listed_for(self, word: str) -> list[str]:
        parts = {word, *(self._splitter.split(word) if self._splitter else ())}
        forms = {form for part in parts for form in self._forms(part)}
        return sorted({listed for form in forms for listed in self._listed_as.get(form, ())})

    def _forms(self, word: str) -> set[str]:
        """Two words match if they share one. A lexeme is too wide: `adjust` is not the term `adjustment`."""
        if not self._inflected:
            return {word}
        forms, singular = {word, lemma(word, self._language)}, word.removesuffix("s")
        # Dictionaries have gaps: the lemma of `latérales` is `latéral`, but that of `latérale` is itself.
        if lexeme(singular, self._language) == lexeme(word, self._language):
            forms.add(singular)
        return forms

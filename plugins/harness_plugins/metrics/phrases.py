"""Finding listed words and phrases in a text, in any letter case and, if wanted, any inflected form."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from harness_plugins.language.lexemes import lemma, lexeme
from harness_plugins.language.tokens import normalise
from harness_plugins.metrics.tokenisers import needs_segmenting

Phrase = tuple[str, ...]


def phrase_of(text: str, language: str) -> Phrase:
    """The text's tokens. Korean joins particles to their noun, so there each syllable is one."""
    tokens = normalise(text)
    if not needs_segmenting(language):
        return tuple(tokens)
    return tuple(part for token in tokens for part in (token if "가" <= token[-1] <= "힣" else [token]))


class PhraseFinder:
    def __init__(self, phrases: Iterable[Phrase], language: str, *, inflected: bool) -> None:
        self._language, self._inflected = language, inflected
        self._phrases = set(phrases)
        self._prefixes = {phrase[:end] for phrase in self._phrases for end in range(1, len(phrase) + 1)}
        self._listed_as: defaultdict[str, set[str]] = defaultdict(set)
        for word in {word for phrase in self._phrases for word in phrase}:
            for form in self._forms(word):
                self._listed_as[form].add(word)

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, Phrase]]:
        """Every listed phrase in the text with where it starts, in order of start and then of length."""
        readings = [
            sorted({listed for form in self._forms(word) for listed in self._listed_as.get(form, ())})
            for word in words
        ]
        for start in range(len(words)):
            begun: list[Phrase] = [()]
            for position in range(start, len(words)):
                longer = ((*prefix, word) for prefix in begun for word in readings[position])
                begun = [prefix for prefix in longer if prefix in self._prefixes]
                if not begun:
                    break
                yield from ((start, phrase) for phrase in begun if phrase in self._phrases)

    def _forms(self, word: str) -> set[str]:
        """Two words match if they share one. A lexeme is too wide: `adjust` is not the term `adjustment`."""
        if not self._inflected:
            return {word}
        forms, singular = {word, lemma(word, self._language)}, word.removesuffix("s")
        # Dictionaries have gaps: the lemma of `latérales` is `latéral`, but that of `latérale` is itself.
        if lexeme(singular, self._language) == lexeme(word, self._language):
            forms.add(singular)
        return forms

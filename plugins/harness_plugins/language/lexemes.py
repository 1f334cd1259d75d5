"""Words without their case, inflection and derivation: a lemma, then a stem."""

from collections.abc import Callable
from functools import cache, lru_cache

lazy import simplemma
lazy import Stemmer
lazy from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from harness.api import NUMBER, PLACEHOLDER, URL, WORD, base_language, pattern
from harness_plugins.language.markers import Markers, fold

_CACHED_WORDS = 1 << 18
_LONGEST_WORD = 100
"""Longer strings are no words, and the lemmatiser's searches grow with the square of their length."""
_LEMMATISER_NAMES = {"bs": "hbs", "fil": "tl", "hr": "hbs", "no": "nb", "sr": "hbs"}
_STEMMER_NAMES = {"nb": "no", "nn": "no"}


@lru_cache(maxsize=_CACHED_WORDS)
def lemma(word: str, language: str) -> str:
    """The dictionary form in lower case. With no dictionary for the language, just the word in lower case."""
    folded = fold(word)
    dictionary = _dictionary(language)
    if dictionary is None or not folded[:1].isalpha() or len(folded) > _LONGEST_WORD:
        return folded
    return simplemma.lemmatize(folded, dictionary).lower()


@lru_cache(maxsize=_CACHED_WORDS)
def lexeme(word: str, language: str) -> str:
    """`Adjustment` and `adjusted` both give `adjust`. Numbers and placeholders stay as they are."""
    if not word[:1].isalpha():
        return word
    return _stemmer(language)(lemma(word, language)).casefold()


def is_known(word: str, language: str) -> bool:
    """Whether the language's dictionary has this form. With no dictionary, no word is known."""
    dictionary = _dictionary(language)
    if dictionary is None or not word:
        return False
    return simplemma.is_known(word, dictionary)


def words_of(text: str, markers: Markers | None) -> list[str]:
    """The words, numbers and placeholders of a text. Listed elisions stand apart: `l'`, `image`."""
    words: list[str] = []
    for word in pattern(rf"{URL}|{PLACEHOLDER}|{NUMBER}(?!\w)|{WORD}(?:['’]{WORD}){{0,3}}").findall(text):
        has_apostrophe = "'" in word or "’" in word
        words.extend(_split_elisions(word, markers) if has_apostrophe and markers is not None else [word])
    return words


def content_lexemes(text: str, language: str, markers: Markers | None) -> list[str]:
    """The lexemes of all but the function words, in order. With no list, of every word."""
    return [lexeme(word, language) for word in words_of(text, markers) if not markers or word not in markers]


def _split_elisions(word: str, markers: Markers) -> list[str]:
    straight = word.replace("’", "'")
    if word in markers or "'" not in straight:
        return [word]
    head, tail = straight.index("'") + 1, straight.rindex("'")
    if word[:head] in markers:
        return [word[:head], *_split_elisions(word[head:], markers)]
    if word[tail:] in markers:
        return [word[:tail], word[tail:]]
    return [word]


@cache
def _dictionary(language: str) -> str | None:
    base = base_language(language)
    name = _LEMMATISER_NAMES.get(base, base)
    return name if name in SUPPORTED_LANGUAGES else None


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    base = base_language(language)
    try:
        # Its own cache is off: `lexeme` has one.
        stem: Callable[[str], str] = Stemmer.Stemmer(_STEMMER_NAMES.get(base, base), 0).stemWord
    except KeyError:
        return str
    return stem

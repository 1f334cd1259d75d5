"""A system's translations of the commonest words of a test set, for someone to correct."""

from collections import Counter
from collections.abc import Sequence

from harness.hosting.translator import Translator
from harness.records import Pair
from harness.text import WORD, pattern, split_words

_LEAST_FREE_SHARE = 0.1
"""A string that so seldom stands clear of an apostrophe is no word: the `l` of `l'onglet`, the `don` of `don't`."""


def lexicon_entries(translator: Translator, test: Sequence[Pair], count: int) -> list[Pair]:
    words = _frequent_words(" ".join(pair.source for pair in test).lower())[:count]
    return [
        Pair(word, found.text or word) for word, found in zip(words, translator.translate(words), strict=True)
    ]


def _frequent_words(text: str) -> list[str]:
    counts = Counter(word for word in split_words(text) if pattern(r"\p{L}[\p{L}\p{M}]*").fullmatch(word))
    joined = pattern(rf"{WORD}(?:['’]{WORD})+").findall(text)
    bound = Counter(split_words(" ".join(joined)))
    return [word for word, total in counts.most_common() if total - bound[word] >= _LEAST_FREE_SHARE * total]

"""Words for scripts without spaces, whose tokens are characters, learnt from train alone.

Neighbours that seldom occur apart are merged, in rounds, much as in byte-pair encoding. Text is then cut by
always taking the longest word that fits.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from harness.api import UNSPACED, Tables, pattern
from harness_plugins.language.arrays import Doubles, Ints, Places
from harness_plugins.language.bitext import END, Side, code_sentences
from harness_plugins.language.tokens import is_word, normalise

_ROUNDS = 6
_LEAST_COUNT = 3
_LEAST_COHESION = 0.5
"""The count of two neighbours together, over the geometric mean of their own counts."""
_LEAST_COHESION_OF_LETTERS = 0.15
"""The letters of an alphabet occur in many more words than Chinese characters or kana do."""
_LETTER = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_CACHED_WORDS = 1 << 16


def join_characters(tables: Tables, name: str) -> Tables:
    """For a side from `divide_words`: the words for a `CharacterJoiner`, and the tables that they change."""
    side = Side(tables, name)
    words = _learn_words(side)
    if not words:
        return {f"{name}_character_words": words}
    joiner, keys = CharacterJoiner(words), [side.words[word] for word in side.tokens.tolist()]
    firsts, sentences = [], []
    for start, end in pairwise(side.starts.tolist()):
        joined = dict(joiner.join(keys[start:end]))
        firsts += [start + place for place in joined]
        sentences.append(list(joined.values()))
    return {
        f"{name}_character_words": words,
        f"{name}_origins": tables[f"{name}_origins"][[*firsts, len(keys)]],
        **code_sentences(name, sentences),
    }


class CharacterJoiner:
    def __init__(self, words: Iterable[str]) -> None:
        self._words = frozenset(words)
        self._beginnings = {word[:end] for word in self._words for end in range(1, len(word) + 1)}

    def join(self, keys: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Each word, after the place of its first key. Any other key is a word by itself."""
        start = 0
        while start < len(keys):
            word = longer = keys[start]
            end = start + 1
            for place in range(start + 1, len(keys)):
                longer += keys[place]
                if longer not in self._beginnings:
                    break
                if longer in self._words:
                    word, end = longer, place + 1
            yield start, word
            start = end


@lru_cache(maxsize=_CACHED_WORDS)
def characters(word: str) -> Sequence[str]:
    """The keys that were joined to make it; for any other key, just itself."""
    return normalise(word) if pattern(UNSPACED).match(word) else (word,)


def _learn_words(side: Side) -> list[str]:
    spellings, text = list(side.words), np.insert(side.tokens, side.starts[1:], END)
    thresholds = np.array([_least_cohesion(word) for word in spellings])
    if np.isinf(thresholds).all():
        return []
    for _ in range(_ROUNDS):
        places = _most_cohesive(text, thresholds)
        couples, numbers = np.unique(
            np.column_stack([text[places], text[places + 1]]), axis=0, return_inverse=True
        )
        text[places] = len(spellings) + numbers
        text = np.delete(text, places + 1)
        spellings += [spellings[left] + spellings[right] for left, right in couples.tolist()]
        thresholds = np.append(thresholds, thresholds[couples[:, 0]])
    return sorted({spellings[word] for word in np.unique(text[text >= len(side.words)]).tolist()})


def _least_cohesion(key: str) -> float:
    if not (pattern(UNSPACED).match(key) and is_word(key)):
        return np.inf
    return _LEAST_COHESION_OF_LETTERS if pattern(_LETTER).match(key) else _LEAST_COHESION


def _most_cohesive(text: Ints, thresholds: Doubles) -> Places:
    """The places whose word holds to the next one enough, and more than the couples on either side do."""
    left, right, counts = text[:-1], text[1:], np.bincount(text)
    couples = left.astype(np.int64) * len(counts) + right
    _, numbers, together = np.unique(couples, return_inverse=True, return_counts=True)
    cohesion = together[numbers] / np.sqrt(counts[left] * counts[right])
    cohesion *= (together[numbers] >= _LEAST_COUNT) & (
        cohesion > np.maximum(thresholds[left], thresholds[right])
    )
    around = np.pad(cohesion, 1)
    return np.flatnonzero((cohesion > around[:-2]) & (cohesion >= around[2:]))

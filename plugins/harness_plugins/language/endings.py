"""Endings apart from their stems, learnt from train alone.

An agglutinative language says with an ending what English says with a word, and most of its word forms are too
rare to learn from. `파일을` becomes `파일` and `+을`. In Russian, whose endings only agree, this does harm.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from unicodedata import normalize

from harness.api import Tables, base_language
from harness_plugins.language.bitext import Side
from harness_plugins.language.tokens import is_word

_AGGLUTINATIVE = ("az", "et", "eu", "fi", "hu", "ka", "kk", "kn", "ko", "ml", "mn", "ta", "te", "tr", "uz")
_MARK = "+"
"""Starts an ending. No token has letters after it."""
_SHORTEST_STEM = 4
_LONGEST_ENDING = 10
_LEAST_STEMS = 4
"""An ending is what follows at least this many words of train in other words of train."""


def learn_endings(side: Side, language: str) -> Tables:
    """Tables for an `EndingSplitter`. A stem's count is that of all the words that have it."""
    counts: dict[str, int] = {}
    if base_language(language) in _AGGLUTINATIVE:
        counts = {word: int(side.counts[place]) for place, word in enumerate(side.words) if word.isalpha()}
    following = Counter(ending for word in counts for stem, ending in _cuts(word) if stem in counts)
    endings = {ending for ending, stems in following.items() if stems >= _LEAST_STEMS}
    stems = Counter(counts)
    for word, count in counts.items():
        stems.update({stem: count for stem, ending in _cuts(word) if ending in endings})
    return {"endings": sorted(endings), "stems": dict(stems), "words": counts}


def _cuts(word: str) -> Iterator[tuple[str, str]]:
    """Each stem, shortest first, and its ending. A Korean syllable counts as the letters that it is made of."""
    for cut in range(max(1, len(word) - _LONGEST_ENDING), len(word)):
        if len(normalize("NFD", word[:cut])) >= _SHORTEST_STEM:
            yield word[:cut], word[cut:]


class EndingSplitter:
    """Cuts a word after its most frequent stem, if other words of train have that stem too."""

    def __init__(self, tables: Tables) -> None:
        self._endings = frozenset(tables["endings"])
        self._stems: Mapping[str, int] = tables["stems"]
        self._words: Mapping[str, int] = tables["words"]

    def split(self, word: str) -> tuple[str, ...]:
        best: tuple[str, ...] = (word,)
        most = self._words.get(word, 0)
        for stem, ending in _cuts(word) if self._endings and word.isalpha() else ():
            if ending in self._endings and self._stems.get(stem, 0) > most:
                best, most = (stem, _MARK + ending), self._stems[stem]
        return best


def attach_endings(pieces: Iterable[str]) -> list[str]:
    """Whole words again. After a placeholder or a quote, an ending is a token of its own, as in train.

    An ending that opens the text or follows another would make no word, and is dropped unless it is all there is.
    """
    words: list[str] = []
    strays: list[str] = []
    is_open = False
    for piece in pieces:
        is_ending = piece[0] == _MARK and piece[1:].isalpha()
        if not is_ending:
            words.append(piece)
        elif not is_open:
            strays.append(piece[1:])
        elif is_word(words[-1]):
            words[-1] += piece[1:]
        else:
            words.append(piece[1:])
        is_open = not is_ending
    return words or strays

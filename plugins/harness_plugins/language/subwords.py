"""Subwords: the pieces that align and translate best, whatever the spaces say.

Compounds are split into parts, endings are cut from their stems in agglutinative
languages, and characters are joined into words in scripts without spaces.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from unicodedata import normalize

import numpy as np

from harness.api import UNSPACED, Host, Tables, Training, base_language, pattern
from harness_plugins.language.arrays import Doubles, Ints, Places, pack, pair_counts, unpack
from harness_plugins.language.bitext import END, BitextSide, code_sentences, divide_words, learn_bitext
from harness_plugins.language.lexemes import is_known
from harness_plugins.language.markers import Markers, load_markers
from harness_plugins.language.tokens import is_word, normalise

_JOINTS = {
    "af": ("", "s", "e"),
    "da": ("", "s", "e"),
    "de": ("", "s", "n", "es", "en"),
    "et": ("",),
    "fi": ("", "n"),
    "hu": ("",),
    "is": ("", "s", "ar"),
    "lb": ("", "s", "en"),
    "nb": ("", "s", "e"),
    "nl": ("", "s", "en", "e"),
    "nn": ("", "s", "e"),
    "no": ("", "s", "e"),
    "sv": ("", "s"),
}
"""What may stand between two parts, in the languages that write their compounds as one word."""
_DROPPED_ENDINGS = {"de": ("e", "en"), "nl": ("en",), "sv": ("a", "e")}
"""What a part may lose before the next: `Farbe` in `Farbwert`, `suchen` in `Suchpfad`."""
_SHORTEST_PART = 3
_SHORTEST_UNSEEN_PART = 4
_MOST_PARTS = 4
_LONGEST_WORD = 60
_UNSEEN_COUNT = 0.5
"""What a part that only the dictionary knows counts as."""

_Parts = tuple[str, ...]


def writes_compounds(language: str) -> bool:
    return base_language(language) in _JOINTS


class CompoundSplitter:
    """Splits a word when its parts are, by the geometric mean, more frequent in train than the word itself.

    Of several splits, those with the fewest parts unseen in train win, then those with the fewest parts.
    """

    def __init__(self, counts: Mapping[str, int], language: str, markers: Markers | None = None) -> None:
        """`counts` are of train's words in lower case. No part is one of `markers`."""
        self._counts = counts
        self._language = language
        self._markers = markers
        self._compounding = writes_compounds(language)
        self._joints = _JOINTS.get(base_language(language), ("",))
        self._endings = _DROPPED_ENDINGS.get(base_language(language), ())
        self._splits: dict[str, _Parts] = {}

    def split(self, word: str) -> _Parts:
        """The parts in lower case; just the word if it is no compound."""
        word = word.lower()
        if word not in self._splits:
            self._splits[word] = self._best_split(word)
        return self._splits[word]

    def split_input(self, key: str, written: str, is_translatable: Callable[[str], bool]) -> _Parts:
        """As train was split. A new word is split only if that helps, and never a name such as `LaserWriter`."""
        if key in self._counts:
            return self.split(key) if key.isalpha() else (key,)
        is_name = not written.isupper() and not written[1:].islower()
        if not key.isalpha() or is_name or is_translatable(key):
            return (key,)
        parts = self.split(key)
        return parts if any(map(is_translatable, parts)) else (key,)

    def _best_split(self, word: str) -> _Parts:
        if not word.isalpha() or not 2 * _SHORTEST_PART <= len(word) <= _LONGEST_WORD:
            return (word,)
        count = self._counts.get(word, 0)
        # Elsewhere a real word that looks like a compound seldom is one: `format` is not `for` + `mat`.
        if not self._compounding and (count or is_known(word, self._language)):
            return (word,)
        splits = [
            parts for parts in self._divide(word, _MOST_PARTS) if len(parts) > 1 and self._mean(parts) > count
        ]
        if not splits:
            return (word,)
        # A part may be a compound too, which train then has only in its own parts.
        return tuple(piece for part in min(splits, key=self._rank) for piece in self.split(part))

    def _divide(self, rest: str, most: int) -> Iterator[_Parts]:
        if self._count(rest):
            yield (rest,)
        if most == 1:
            return
        for cut in range(_SHORTEST_PART, len(rest) - _SHORTEST_PART + 1):
            head = self._head(rest[:cut])
            if head is not None:
                yield from ((head, *tail) for tail in self._divide(rest[cut:], most - 1))

    def _head(self, written: str) -> str | None:
        """The word that a part before the last stands for: `stellung` for `stellungs`."""
        forms = [written.removesuffix(joint) for joint in self._joints if written.endswith(joint)]
        # Dropped endings need train's support, or most strings would pass for a part.
        forms += [written + ending for ending in self._endings if written + ending in self._counts]
        best = max(forms, key=self._count)
        return best if self._count(best) else None

    def _count(self, part: str) -> float:
        if len(part) < _SHORTEST_PART or (self._markers is not None and part in self._markers):
            return 0
        if part in self._counts:
            return self._counts[part]
        known = self._compounding and len(part) >= _SHORTEST_UNSEEN_PART and is_known(part, self._language)
        return _UNSEEN_COUNT if known else 0

    def _mean(self, parts: _Parts) -> float:
        return float(math.prod(map(self._count, parts)) ** (1 / len(parts)))

    def _rank(self, parts: _Parts) -> tuple[int, int, float]:
        return sum(part not in self._counts for part in parts), len(parts), -self._mean(parts)


# The training pairs with the source's compounds in parts.
#
# In a language that does not write its compounds as one word, this is the plain bitext.


def source_splitter(tables: Tables, language: str) -> CompoundSplitter:
    """Splits input as `learn_split_bitext`, whose tables these are, split train. Give it only words."""
    return CompoundSplitter(tables["unsplit_counts"], language, load_markers(language))


def learn_split_bitext(training: Training, host: Host) -> Tables:
    """Tables for `Bitext` and `source_splitter`. The target side is that of `learn_bitext`."""
    plain = host.shared(learn_bitext)
    source = BitextSide(plain, "source")
    tables = {**plain, "unsplit_counts": dict(zip(source.words, source.counts.tolist(), strict=True))}
    splitter = source_splitter(tables, training.languages.source)
    return {
        **tables,
        **divide_words(source, "source", lambda word: splitter.split(word) if word.isalpha() else (word,)),
        **divide_words(BitextSide(plain, "target"), "target", lambda word: (word,)),
    }


# Endings apart from their stems, learnt from train alone.
#
# An agglutinative language says with an ending what English says with a word, and most of its word forms are too
# rare to learn from. `파일을` becomes `파일` and `+을`. In Russian, whose endings only agree, this does harm.

_AGGLUTINATIVE = ("az", "et", "eu", "fi", "hu", "ka", "kk", "kn", "ko", "ml", "mn", "ta", "te", "tr", "uz")
_MARK = "+"
"""Starts an ending. No token has letters after it."""
_SHORTEST_STEM = 4
_LONGEST_ENDING = 10
_LEAST_STEMS = 4
"""An ending is what follows at least this many words of train in other words of train."""


def learn_endings(side: BitextSide, language: str) -> Tables:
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


# Words for scripts without spaces, whose tokens are characters, learnt from train alone.
#
# Neighbours that seldom occur apart are merged, in rounds, much as in byte-pair encoding. Text is then cut by
# always taking the longest word that fits.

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
    side = BitextSide(tables, name)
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
        return enumerate(keys) if self._beginnings.isdisjoint(keys) else self._join(keys)

    def _join(self, keys: Sequence[str]) -> Iterator[tuple[int, str]]:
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


def _learn_words(side: BitextSide) -> list[str]:
    spellings, text = list(side.words), np.insert(side.tokens, side.starts[1:], END)
    thresholds = np.array([_least_cohesion(word) for word in spellings])
    may_join = np.isfinite(thresholds)[text]
    if not may_join.any():
        return []
    text = text[may_join | np.roll(may_join, 1)]  # One token is enough to part two runs.
    for _ in range(_ROUNDS):
        places = _most_cohesive(text, thresholds)
        bigrams, numbers = np.unique(pack(text[places], text[places + 1]), return_inverse=True)
        lefts, rights = unpack(bigrams)
        text[places] = len(spellings) + numbers
        text = np.delete(text, places + 1)
        spellings += [spellings[left] + spellings[right] for left, right in zip(lefts, rights, strict=True)]
        thresholds = np.append(thresholds, thresholds[lefts])
    return sorted({spellings[word] for word in np.unique(text[text >= len(side.words)]).tolist()})


def _least_cohesion(key: str) -> float:
    if not (pattern(UNSPACED).match(key) and is_word(key)):
        return np.inf
    return _LEAST_COHESION_OF_LETTERS if pattern(_LETTER).match(key) else _LEAST_COHESION


def _most_cohesive(text: Ints, thresholds: Doubles) -> Places:
    """The places whose word holds to the next one enough, and more than the bigrams on either side do."""
    left, right, counts = text[:-1], text[1:], np.bincount(text)
    together = pair_counts(left, right)
    cohesion = together / np.sqrt(counts[left] * counts[right])
    cohesion *= (together >= _LEAST_COUNT) & (cohesion > np.maximum(thresholds[left], thresholds[right]))
    around = np.pad(cohesion, 1)
    return np.flatnonzero((cohesion > around[:-2]) & (cohesion >= around[2:]))


# The training pairs in subwords of all three sorts, and the way back.


def learn_subword_bitext(training: Training, host: Host) -> Tables:
    """Tables for `Bitext` and `source_splitter`; and `source_endings` and `source_character_words`."""
    tables = {**host.shared(learn_split_bitext)}
    for name, language in (("source", training.languages.source), ("target", training.languages.target)):
        side = BitextSide(tables, name)
        tables[f"{name}_endings"] = endings = learn_endings(side, language)
        tables |= divide_words(side, name, EndingSplitter(endings).split)
        tables |= join_characters(tables, name)
    return tables


def to_keys(subwords: Iterable[str]) -> list[str]:
    """The keys that the tokeniser would give."""
    pieces = list(subwords)
    if all(map(_is_key, pieces)):
        return pieces
    return [key for word in attach_endings(pieces) for key in characters(word)]


@lru_cache(maxsize=_CACHED_WORDS)
def _is_key(piece: str) -> bool:
    return piece[0] != _MARK and not pattern(UNSPACED).match(piece)

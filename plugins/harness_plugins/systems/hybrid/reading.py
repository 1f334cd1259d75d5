"""From the input to words of the memory, with what may stand in for those that it lacks."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Indel, Prefix
from rapidfuzz.process import extract

from harness.api import Tables, base_language
from harness_plugins.language.lexemes import lemma
from harness_plugins.language.split_bitext import source_splitter
from harness_plugins.language.tokens import is_protected, is_word, kind, tokenise
from harness_plugins.systems.hybrid.memory import LONGEST, Memory

_FEW = 5
"""A word seen at most this often borrows the translations of its other forms."""
_STAND_INS = 3
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_MOST_WITH_STEM = 200
_COGNATES = 2
_SHORTEST_COGNATE = 7
"""Shorter words, names among them, look like others by chance: `Martin`, `margin`."""
_LEAST_COGNATE_SIMILARITY = 0.75
_CAPITALISE_NOUNS = ("de", "lb")
_CUTS = (frozenset(".!?。！？"), frozenset(";:；："), frozenset(",，、)"))
"""After what a long input is cut, best first."""


@dataclass(frozen=True)
class Word:
    key: str
    whole: str
    """The key of the compound that it is a part of, or else its own."""
    id: int
    """In the memory: the word's own, or a blank's."""
    is_name: bool
    """Written like a name, an identifier or an acronym."""
    is_unknown: bool
    """Train has no translation for it, nor shows that it needs none."""
    stand_ins: Sequence[str]
    """Other forms of it that the memory has."""
    cognates: Sequence[str]
    """Target words that are spelt much like it."""


class Reader:
    def __init__(self, tables: Tables, memory: Memory, language: str) -> None:
        self._memory, self._language = memory, language
        self._capitals_mark_names = base_language(language) not in _CAPITALISE_NOUNS
        self._splitter = source_splitter(tables, language)
        self._in_train = tables["unsplit_counts"]
        self.ids = {key: number for number, key in enumerate(memory.source_keys)}
        self._counts: list[int] = (memory.source.counts()[: len(self.ids)] * (memory.passes == 0)).tolist()

    def read(self, text: str) -> list[list[Word]]:
        """The text in pieces short enough to translate."""
        tokens = tokenise(text)
        words = []
        for before, written, key in zip(("", *tokens.words), tokens.words, tokens.keys, strict=False):
            telling = written if before.islower() and self._capitals_mark_names else written[1:]
            is_name = not key.isalpha() or telling != telling.lower()
            words += [self._word(part, key, is_name) for part in self._parts(key, is_name)]
        return list(_pieces(words))

    def _count(self, key: str) -> int:
        return self._counts[self.ids[key]] if key in self.ids else 0

    def _parts(self, key: str, is_name: bool) -> Sequence[str]:
        if not key.isalpha() or (is_name and key not in self._in_train):
            return (key,)
        parts = self._splitter.split(key)
        if key in self._in_train or all(map(self._count, parts)):
            return parts
        # Parts that train lacks may be no words at all, so such a split is a last resort.
        is_helpful = len(parts) == 2 and any(
            self._count(part) and len(part) > _SHORTEST_STEM for part in parts
        )
        is_whole = all(self._count(part) or self._stand_ins(part) for part in parts)
        return parts if (is_helpful or is_whole) and not self._stand_ins(key) else (key,)

    def _word(self, key: str, whole: str, is_name: bool) -> Word:
        count = self._count(key)
        passes = is_protected(key) or (key in self.ids and self._memory.passes[self.ids[key]] == 1)
        is_unknown = count == 0 and is_word(key) and not passes
        inflects = key.isalpha() and len(key) >= _SHORTEST_STEM
        return Word(
            key,
            whole,
            self.ids[key] if count else len(self.ids) + kind(key),
            is_name,
            is_unknown,
            self._stand_ins(key) if inflects and count <= _FEW else (),
            self._cognates(key) if len(key) >= _SHORTEST_COGNATE and is_unknown and not is_name else (),
        )

    def _stand_ins(self, key: str) -> list[str]:
        stem = key[: max(_SHORTEST_STEM, len(key) - _LONGEST_ENDING)]
        first = bisect_left(self._known, stem)
        last = bisect_left(self._known, stem + chr(0x10FFFF), first)
        forms = [
            form
            for form in self._known[first : min(last, first + _MOST_WITH_STEM)]
            if len(form) - Prefix.similarity(form, key) <= _LONGEST_ENDING
        ]
        forms.sort(key=lambda form: (Indel.distance(form, key), -self._count(form)))
        if not self._count(key):
            forms.insert(0, lemma(key, self._language))
        return [form for form in dict.fromkeys(forms) if form != key and self._count(form)][:_STAND_INS]

    def _cognates(self, key: str) -> list[str]:
        found = extract(
            key,
            self._target_words,
            scorer=Indel.normalized_similarity,
            score_cutoff=_LEAST_COGNATE_SIMILARITY,
            limit=_COGNATES,
        )
        return [word for word, _, _ in found if word != key]

    @cached_property
    def _known(self) -> list[str]:
        return sorted(key for key in self.ids if key.isalpha() and self._count(key))

    @cached_property
    def _target_words(self) -> list[str]:
        keys = self._memory.target_keys
        written = np.flatnonzero(self._memory.target.counts()[: len(keys)]).tolist()
        return [keys[word] for word in written if keys[word].isalpha()]


def _pieces(words: list[Word]) -> Iterator[list[Word]]:
    start = 0
    while len(words) - start > LONGEST:
        ends = range(start + LONGEST, start + LONGEST // 4, -1)
        end = next((end for marks in _CUTS for end in ends if words[end - 1].key in marks), ends[0])
        yield words[start:end]
        start = end
    if words:
        yield words[start:]


def rejoin(keys: Sequence[str], words: Sequence[Word], target_words: dict[str, int]) -> list[str]:
    """A translation's keys, with each compound that came through in untranslated parts made whole again."""
    joined = f" {' '.join(keys)} "
    for whole in dict.fromkeys(word.whole for word in words if word.key != word.whole):
        parts = dict.fromkeys(word.key for word in words if word.whole == whole)
        if not all(part in target_words for part in parts):
            joined = joined.replace(f" {' '.join(parts)} ", f" {whole} ")
    return joined.split()

"""From the input to words of the memory, with related forms for those that it lacks."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from rapidfuzz.distance import Indel, Prefix

from harness.api import Tables, base_language
from harness_plugins.language.lexemes import lemma
from harness_plugins.language.subwords import CharacterJoiner, EndingSplitter, source_splitter, to_keys
from harness_plugins.language.tokens import Tokens, is_protected, is_word, kind, tokenise
from harness_plugins.systems.hybrid.memory import Memory

_FEW = 5
"""A word seen at most this often borrows the translations of its other forms."""
_RELATED_FORMS = 3
_CACHED_WORDS = 1 << 13
_SHORTEST_STEM = 4
_LONGEST_ENDING = 3
_MOST_WITH_STEM = 200
_STOPS, _UNSPACED_STOPS = frozenset(".!?"), frozenset("。！？")
_CAPITALISE_NOUNS = ("de", "lb")


@dataclass(frozen=True)
class InputWord:
    key: str
    whole: str
    """The key of the word that it is a part of, or else its own."""
    id: int
    """In the memory: the word's own, or a wildcard's."""
    is_name: bool
    """Written like a name, an identifier or an acronym."""
    is_unknown: bool
    """Train has no translation for it, nor shows that it needs none."""
    related_forms: Sequence[str]
    """Other forms of it that the memory has."""
    place: int
    """Of its first key among the input's."""
    ends_sentence: bool = False


class InputReader:
    def __init__(self, tables: Tables, memory: Memory, language: str) -> None:
        self._memory, self._language = memory, language
        self._capitals_mark_names = base_language(language) not in _CAPITALISE_NOUNS
        self._splitter = source_splitter(tables, language)
        self._endings = EndingSplitter(tables["source_endings"])
        self._joiner = CharacterJoiner(tables["source_character_words"])
        self._ids = memory.source_ids
        self._word = lru_cache(_CACHED_WORDS)(self._look_up)
        self._counts: list[int] = (memory.source.counts()[: len(self._ids)] * (memory.passes == 0)).tolist()

    def read(self, text: str) -> list[InputWord]:
        tokens = tokenise(text)
        words = []
        for place, key in self._joiner.join(tokens.keys):
            written, is_inside = tokens.words[place], place > 0 and tokens.words[place - 1].islower()
            telling = written if is_inside and self._capitals_mark_names else written[1:]
            is_name = not key.isalpha() or telling != telling.lower()
            for part in self._splitter.split_input(key, written, self._is_translatable):
                words += [self._word(piece, key, is_name, place) for piece in self._endings.split(part)]
            if _ends_sentence(tokens, place):
                words[-1] = replace(words[-1], ends_sentence=True)
        return words

    def _count(self, key: str) -> int:
        return self._counts[self._ids[key]] if key in self._ids else 0

    def _is_translatable(self, key: str) -> bool:
        stem = self._endings.split(key)[0]
        return bool(self._count(stem) or self._related_forms(stem))

    def _look_up(self, key: str, whole: str, is_name: bool, place: int) -> InputWord:
        count = self._count(key)
        passes = is_protected(key) or (key in self._ids and self._memory.passes[self._ids[key]] == 1)
        is_unknown = count == 0 and is_word(key) and not passes
        return InputWord(
            key,
            whole,
            self._ids[key] if count else len(self._ids) + kind(key),
            is_name,
            is_unknown,
            self._related_forms(key) if count <= _FEW else (),
            place,
        )

    def _related_forms(self, key: str) -> list[str]:
        """Known words that differ only in their endings, nearest first, after the lemma of an unknown word."""
        if not key.isalpha() or len(key) < _SHORTEST_STEM:
            return []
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
        return [form for form in dict.fromkeys(forms) if form != key and self._count(form)][:_RELATED_FORMS]

    @cached_property
    def _known(self) -> list[str]:
        return sorted(key for key in self._ids if key.isalpha() and self._count(key))


def _ends_sentence(tokens: Tokens, place: int) -> bool:
    """Whether it is a stop with another sentence after it. That of `z. B.` or `3. Mai` is not."""
    if not 0 < place < len(tokens.words) - 1:
        return False
    before, mark, after = tokens.words[place - 1 : place + 2]
    if mark in _UNSPACED_STOPS:
        return is_word(after)
    is_short = before.isdigit() or (len(before) == 1 and before.isalpha())
    return mark in _STOPS and tokens.gaps[place + 1] != "" and not is_short and not after.islower()


def whole_words(candidates: list[list[str]], words: Sequence[InputWord], memory: Memory) -> list[list[str]]:
    """The candidates as keys, not subwords. A compound whose parts were only copied is made whole again."""
    for whole in dict.fromkeys(word.whole for word in words if word.key != word.whole):
        parts = dict.fromkeys(word.key for word in words if word.whole == whole)
        if not all(part in memory.target_ids for part in parts):
            apart = f" {' '.join(parts)} "
            candidates = [f" {' '.join(keys)} ".replace(apart, f" {whole} ").split() for keys in candidates]
    return [to_keys(keys) for keys in candidates]

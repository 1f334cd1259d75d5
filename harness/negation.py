"""Whether a text negates, and whether its translation still does.

Languages differ in where they put a negation: "failed" is "nie udało się", and "isn't valid" is "jest
nieprawidłowa". So only an explicit negator with nothing at all on the other side is a fault.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Literal, Self
lazy import tomllib

from harness.languages import base_language, is_unspaced
from harness.records import Languages, Pair

type NegatorLists = Mapping[str, Sequence[str]]
"""Entries as in negation.toml, under `explicit`, `implicit` and `none`."""

# `\w` would break words at the vowel signs of Indic scripts and Thai.
_LETTER = r"[^\s\d\x00-@\[-`{-¿×÷،؛؟।\u2000-\u200b\u200e-\u2bff\u3000-\u3004\u3008-\u303f・\ufe30-\uff65]"
WORD = re.compile(rf"{_LETTER}+(?:['’_&]{_LETTER}+)*")
"""With its apostrophes and access key. In a script without spaces, all that stands between punctuation."""
_OPTIONAL_MARKS = re.compile("[_&\u064b-\u0652\u0640\u05b0-\u05bc\u0307]")
_NEGATING_NOTHING = re.compile(
    r"(?i)(?<!\w)(?:(?:or not|oder nicht|ou pas|ou non|ou não|o no|of niet|czy nie|или нет|чи ні|یا نه|أم لا|"
    r"או לא|(?:या|कि|अथवा) नहीं)(?! ?\w)|whether or not|not (?:only|just|long|until)\b|no matter|no\.|nicht nur|"
    r"nie tylko|не только|не лише|n(?:e |['’])(?=.{1,40}\b(?:pas|aucune?|jamais|rien)\b))"
)
_MOST_REMEMBERED = 200_000
_MOST_PAIRS = 10_000
"""Negators are frequent words, so a sample of this size shows them."""
_LEAST_EVIDENCE = 4


class Polarity(IntEnum):
    NONE = 0
    IMPLICIT = 1
    """A prefix, or a word such as "invalid", "unable" or "missing"."""
    EXPLICIT = 2


_PRECISION = {Polarity.EXPLICIT: 0.9, Polarity.IMPLICIT: 0.8}
"""How often a learned negator must have one on the other side."""


def polarity_change(source: Polarity, output: Polarity) -> Literal["lost", "added"] | None:
    if abs(source - output) < Polarity.EXPLICIT:
        return None
    return "lost" if source else "added"


def _padded(token: str) -> str:
    """Spaces mark a word's ends, so that any entry is a substring: `d'aucun` holds ` aucun `."""
    return f" {_OPTIONAL_MARKS.sub('', token.lower())} ".replace("’", "'").replace("'", "' ")


def _substring(entry: str) -> str:
    return _padded(entry).replace(" *", "").replace("* ", "").replace("'  ", "' ")


def _entry(substring: str) -> str:
    return f"*{substring}*".replace("* ", "").replace("' ", "'").replace(" *", "")


@cache
def _listed() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


class Negators:
    """One language's negating words and affixes. `lists` is plain data, from which it can be made again."""

    def __init__(self, lists: NegatorLists) -> None:
        self.lists = {level.name.lower(): list(lists.get(level.name.lower(), ())) for level in Polarity}
        self._levels = {
            _substring(entry): level for level in Polarity for entry in self.lists[level.name.lower()]
        }
        longest_first = sorted(self._levels, key=len, reverse=True)
        self._finder = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        self._known: dict[str, Polarity] = {}

    @classmethod
    def listed(cls, language: str) -> Self:
        """Empty for a language with no list."""
        base = base_language(language)
        lists = _listed().get({"no": "nb", "bs": "hr", "ms": "id"}.get(base, base), {})
        return cls({level: entries.split() for level, entries in lists.items()})

    def __bool__(self) -> bool:
        return bool(self.lists["explicit"])

    def of_token(self, token: str) -> Polarity:
        """In any case. In a script without spaces give a whole run, as a negator may be several characters."""
        level = self._known.get(token)
        if level is None:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            found = self._finder.findall(_padded(token))
            level = self._known[token] = max(map(self._levels.__getitem__, found), default=Polarity.NONE)
        return level

    def of_tokens(self, tokens: Iterable[str]) -> Polarity:
        known = self._known
        levels = {known[token] if token in known else self.of_token(token) for token in tokens}
        return max(levels) if levels else Polarity.NONE

    def count(self, tokens: Iterable[str]) -> tuple[int, int]:
        """How many explicit negators they hold, and how many implicit."""
        negating = (self._finder.findall(_padded(token)) for token in tokens if self.of_token(token))
        levels = [self._levels[found] for each in negating for found in each]
        return levels.count(Polarity.EXPLICIT), levels.count(Polarity.IMPLICIT)

    @staticmethod
    def without_idioms(text: str) -> str:
        """Without the negators that negate nothing, as in "whether or not" and "not only"."""
        return _NEGATING_NOTHING.sub("", text)

    def of_text(self, text: str) -> Polarity:
        return self.of_tokens(WORD.findall(text))

    def extended(self, language: str, texts: Iterable[tuple[str, str]], teacher: Negators) -> Self:
        """With what stands in these texts where their translations negate, and seldom elsewhere."""
        unexplained: dict[Polarity, list[str]] = {level: [] for level in Polarity}
        for text, translation in texts:
            if not self.of_tokens(words := WORD.findall(text)):
                others = WORD.findall(translation)
                # A negator that is only quoted, as in `--no-cache`, teaches nothing.
                if not teacher.of_tokens(set(others).intersection(words)):
                    unexplained[teacher.of_tokens(others)].append(_padded("  ".join(dict.fromkeys(words))))
        is_dense = is_unspaced(language) or base_language(language) == "ko"
        lists = {name: list(entries) for name, entries in self.lists.items()}
        for level, substring in _learn(unexplained, is_dense):
            # What a list leaves out is not the language's plain negator, but a way to do without it.
            lists["implicit" if self else level.name.lower()].append(_entry(substring))
        return type(self)(lists)


def _learn(texts: dict[Polarity, list[str]], is_dense: bool) -> Iterator[tuple[Polarity, str]]:
    """A greedy cover: "nie" goes first and takes its texts along, so that "można" has no evidence left."""
    negated = texts[Polarity.EXPLICIT]
    if len(negated) < _LEAST_EVIDENCE:
        return
    counts, plain = _substring_counts(negated, is_dense), _substring_counts(texts[Polarity.NONE], is_dense)
    candidates = [part for part, count in counts.items() if count >= max(_LEAST_EVIDENCE, 2 * plain[part])]
    candidates.sort(key=lambda part: ((plain[part] - counts[part]) * _preference(part), part))
    implicit = "\n".join(texts[Polarity.IMPLICIT])
    for level, precision in _PRECISION.items():
        # An explicit negator must explain a fair share, or any word of a frequent message would be one.
        least = max(_LEAST_EVIDENCE, len(negated) // 100 if level is Polarity.EXPLICIT else 0)
        rest = "\n".join(negated)
        for part in candidates:
            if counts[part] < least or (gain := rest.count(part)) < least:
                continue
            support = gain + implicit.count(part)
            if support >= precision * (support + plain[part]) and 4 * gain >= counts[part]:
                if level is Polarity.EXPLICIT and 2 * gain < support:
                    continue
                yield level, part
                negated = [text for text in negated if part not in text]
                rest = "\n".join(negated)


def _preference(substring: str) -> float:
    """A whole word before its own prefix, unless that explains clearly more."""
    return 1.2 if substring[0] == substring[-1] == " " else 1 + 0.01 * len(substring)


def _substring_counts(texts: Iterable[str], is_dense: bool) -> Counter[str]:
    """Of words, prefixes, suffixes and infixes. In a dense script a single character can be a morpheme."""
    words = " ".join(texts).replace("' ", "'").split()
    counts: Counter[str] = Counter()
    if is_dense:
        text = " ".join(word for word in words if not word.isascii())
        for size in (1, 2, 3):
            counts.update([text[start : start + size] for start in range(len(text) - size + 1)])
        return Counter(
            {part: count for part, count in counts.items() if " " not in part and not part.isascii()}
        )
    for word, count in Counter(words).items():
        word = f" {word} "
        ends = chain.from_iterable((word[:size], word[-size:]) for size in range(3, min(len(word) - 1, 6)))
        for part in {word, *ends, *(word[start : start + 4] for start in range(2, len(word) - 4))}:
            counts[part.replace("'", "' ")] += count
    return counts


@dataclass(frozen=True)
class NegationCheck:
    """Finds nothing unless it knows negators of both languages."""

    source: Negators
    target: Negators

    @classmethod
    def learn(cls, languages: Languages, pairs: Sequence[Pair] = ()) -> Self:
        """The lists, extended from the pairs. One of the languages needs a list, to teach the other."""
        listed = cls(Negators.listed(languages.source), Negators.listed(languages.target))
        return listed.extended(languages, pairs)

    def extended(self, languages: Languages, pairs: Sequence[Pair]) -> Self:
        sample = pairs[:: 1 + len(pairs) // _MOST_PAIRS]
        texts = [(pair.source, pair.target) for pair in sample]
        source, target = self.source, self.target
        if texts and self.source:
            target = target.extended(languages.target, [text[::-1] for text in texts], self.source)
        if texts and self.target:
            source = source.extended(languages.source, texts, self.target)
        return type(self)(source, target)

    def as_data(self) -> list[NegatorLists]:
        return [self.source.lists, self.target.lists]

    @classmethod
    def from_data(cls, data: Sequence[NegatorLists]) -> Self:
        return cls(*map(Negators, data))

    def __bool__(self) -> bool:
        return bool(self.source and self.target)

    def change(self, source: str, output: str) -> Literal["lost", "added"] | None:
        return polarity_change(self.source.of_text(source), self.target.of_text(output)) if self else None

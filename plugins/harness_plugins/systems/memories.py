"""Translation memories: the fuzzy match that translators use today, and Carl and Hansen's two."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Self

lazy import numpy as np
lazy from rapidfuzz.distance import Levenshtein
lazy from rapidfuzz.process import cdist

from harness.api import Alternative, Example, Pair, Segment, System, Tables, Training, Translation
from harness_plugins.language.lexemes import content_lexemes, lexeme
from harness_plugins.language.markers import Markers, function_words, markers_option
from harness_plugins.language.tokens import Kind, kind, normalise
lazy from harness.api import FuzzyIndex, preferred_translations, ranked_translations


class Memory(System):
    """Corrections go into a small memory of the same kind, which spares indexing the large one again."""

    needs_train = True
    is_memory = True
    family = "memory"
    _corrected: Memory | None = None

    def store(self, pairs: Sequence[Pair]) -> None:
        raise NotImplementedError

    def recall(self, sources: Sequence[str]) -> list[Translation]:
        raise NotImplementedError

    def train(self, training: Training) -> None:
        self.store(training.train)

    def learn(self, corrections: Sequence[Pair]) -> None:
        self._corrected = None
        self._corrected = copy(self)
        # The order in which they were given counts, not the dates in their files.
        self._corrected.store([replace(pair, date=f"{place:012}") for place, pair in enumerate(corrections)])

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        sources = [segment.source for segment in segments]
        found = self.recall(sources)
        if self._corrected:
            return list(map(_nearer, sources, self._corrected.recall(sources), found, strict=True))
        return found


def _nearer(source: str, *matches: Translation) -> Translation:
    """Of equals, the first."""

    def nearness(match: Translation) -> tuple[float, int]:
        stored = match.examples[0].source if match.examples else ""
        return match.confidence or 0.0, -Levenshtein.distance(source, stored)

    return max(matches, key=nearness)


class FuzzyMemory(Memory):
    """Fuzzy-match memory: the stored sentence nearest by word-level edit distance."""

    name = "fuzzy"
    batch_size = 5000

    def store(self, pairs: Sequence[Pair]) -> None:
        memory = preferred_translations(pairs)
        self.load({"sources": list(memory), "targets": list(memory.values())})

    def recall(self, sources: Sequence[str]) -> list[Translation]:
        translations = []
        for query, match in zip(sources, self._index.best(sources), strict=True):
            if match is None:
                translations.append(Translation(query, confidence=0.0))
                continue
            source, target = self._sources[match.index], self._targets[match.index]
            example = Example("sentence", source, target, f"{match.percent}% match")
            translations.append(Translation(target, confidence=match.percent / 100, examples=(example,)))
        return translations

    def facts(self) -> dict[str, float]:
        return {"sentences": len(self._sources)}

    def save(self) -> Tables:
        return {"sources": self._sources, "targets": self._targets}

    def load(self, tables: Tables) -> None:
        self._sources: list[str] = tables["sources"]
        self._targets: list[str] = tables["targets"]
        self._index = FuzzyIndex(self._sources)


# Carl and Hansen's two translation memories, which differ only in what they see of a source.

MOST_ALTERNATIVES = 10


class TrigramMemory(Memory):
    """Returns the translation of the stored source that holds most of the query's character trigrams."""

    batch_size = 500

    def match_string(self, source: str) -> str:
        """All that this memory sees of a source."""
        raise NotImplementedError

    def words(self, match_string: str) -> Sequence[str]:
        """The words of a match string, inside which trigrams are taken."""
        raise NotImplementedError

    def store(self, pairs: Sequence[Pair]) -> None:
        seen = {source: self.match_string(source) for source in {pair.source for pair in pairs}}
        oldest_first = sorted(pairs, key=lambda pair: pair.date or "")
        ranked = ranked_translations(
            [Pair(seen[pair.source], pair.target, date=pair.date) for pair in oldest_first]
        )
        origins = {(seen[pair.source], pair.target): pair for pair in oldest_first}
        winners = {string: origins[string, own[0][0]] for string, own in ranked.items()}
        # The index gives a tie to the earlier entry: the newest, then the most frequent, then the last seen.
        strings = sorted(ranked, key=lambda string: (winners[string].date or "", ranked[string][0][1]))[::-1]
        self._index = TrigramIndex.build(strings, map(self.words, strings))
        self._sources = [winners[string].source for string in strings]
        self._translations = [_shares(ranked[string]) for string in strings]

    def recall(self, sources: Sequence[str]) -> list[Translation]:
        return list(map(self._recall, sources))

    def _recall(self, source: str) -> Translation:
        query = self.match_string(source)
        match = self._index.best(query, self.words(query))
        if match is None:
            return Translation(source, confidence=0.0)
        entry, score = match
        translations = self._translations[entry]
        text = translations[0][0]
        return Translation(
            text,
            confidence=score,
            alternatives=tuple(Alternative(target, share) for target, share in translations),
            examples=(Example("sentence", self._sources[entry], text, f"M = {score:.1%}"),),
        )

    def facts(self) -> dict[str, float]:
        return {"sentences": len(self._sources)}

    def save(self) -> Tables:
        return {**self._index.tables, "sources": self._sources, "translations": self._translations}

    def load(self, tables: Tables) -> None:
        self._index = TrigramIndex(tables)
        self._sources = tables["sources"]
        self._translations = tables["translations"]


class StringMemory(TrigramMemory):
    """String-based memory: the stored sentence with most of the query's character trigrams."""

    name = "stm"

    def match_string(self, source: str) -> str:
        return source

    def words(self, match_string: str) -> Sequence[str]:
        return _words(match_string)


class LexemeMemory(TrigramMemory):
    """Lexeme-based memory: stm over the lexemes of content words."""

    name = "ltm"

    @dataclass(frozen=True)
    class Options:
        markers: Path | None = markers_option()

    def train(self, training: Training) -> None:
        sources = [pair.source for pair in training.train]
        self._markers = function_words(training.languages.source, sources, self.host, self.options.markers)
        super().train(training)

    def match_string(self, source: str) -> str:
        language = self.host.languages.source
        lexemes = content_lexemes(source, language, self._markers)
        # A source such as "Off" has no content word, and could otherwise never be found.
        return " ".join(lexemes or [lexeme(word, language) for word in _words(source)])

    def words(self, match_string: str) -> Sequence[str]:
        return match_string.split()

    def save(self) -> Tables:
        return {**super().save(), "markers": self._markers.tables()}

    def load(self, tables: Tables) -> None:
        super().load(tables)
        self._markers = Markers.from_tables(tables["markers"])


def _shares(ranked: Sequence[tuple[str, int]]) -> list[tuple[str, float]]:
    """The first few of a source's translations, each with its share of all the source's uses."""
    total = sum(count for _, count in ranked)
    return [(target, count / total) for target, count in ranked[:MOST_ALTERNATIVES]]


def _words(text: str) -> list[str]:
    """The case-folded words; in a text that has none, its punctuation marks."""
    keys = normalise(text)
    return [key.casefold() for key in keys if kind(key) is not Kind.PUNCTUATION] or keys


# An exact search by the match score M: the share of a query's trigrams in a stored string.

_LONGEST_MATCH = 2
"""A stored string may be at most this many times as long as the query, in characters."""
_TABLES = ("strings", "trigrams", "by_length", "starts", "postings")


def _trigrams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + 3] for start in range(len(word))]


class TrigramIndex:
    """For each trigram, the strings that hold it, shortest first, so that the length limit cuts a list off."""

    def __init__(self, tables: Tables) -> None:
        self.tables = {name: tables[name] for name in _TABLES}
        self._strings: list[str] = tables["strings"]
        self._ids = {trigram: number for number, trigram in enumerate(tables["trigrams"])}
        self._by_length = tables["by_length"]  # place by length -> entry
        self._starts = tables["starts"]  # trigram -> its stretch of postings
        self._postings = tables["postings"]  # places by length
        self._lengths = sorted(map(len, self._strings))

    @classmethod
    def build(cls, strings: Sequence[str], words: Iterable[Sequence[str]]) -> Self:
        ids: dict[str, int] = {}

        @cache
        def encode(word: str) -> list[int]:
            return [ids.setdefault(trigram, len(ids)) for trigram in _trigrams(word)]

        held = [tuple(set(chain.from_iterable(map(encode, each)))) for each in words]
        by_length = np.argsort([len(string) for string in strings], kind="stable").astype(np.int32)
        places = np.repeat(np.argsort(by_length), [len(trigrams) for trigrams in held])
        # One sort of (trigram, place), packed into an integer, lays out every list.
        packed = np.sort(np.fromiter(chain.from_iterable(held), np.int64, len(places)) << 32 | places)
        starts = np.searchsorted(packed, np.arange(len(ids) + 1) << 32)
        parts = (list(strings), list(ids), by_length, starts, (packed & 0xFFFFFFFF).astype(np.int32))
        return cls(dict(zip(_TABLES, parts, strict=True)))

    def best(self, query: str, words: Sequence[str]) -> tuple[int, float] | None:
        """The best entry and its M, from 0 to 1. A tie goes to the nearest string, then the earliest entry."""
        trigrams = set(chain.from_iterable(map(_trigrams, words)))
        short_enough = np.int32(bisect_right(self._lengths, _LONGEST_MATCH * len(query)))
        lists = []
        for number in map(self._ids.__getitem__, trigrams & self._ids.keys()):
            places = self._postings[self._starts[number] : self._starts[number + 1]]
            lists.append(places[: places.searchsorted(short_enough)])
        if not any(map(len, lists)):
            return None
        shared = np.bincount(np.concatenate(lists))
        most = shared.max()
        tied = np.sort(self._by_length[np.flatnonzero(shared == most)]).tolist()
        distances = cdist([query], [self._strings[entry] for entry in tied], scorer=Levenshtein.distance)
        return tied[distances.argmin()], int(most) / len(trigrams)

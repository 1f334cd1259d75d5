"""The translation memory that translators use today."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api import Alternative, Example, Pair, Segment, System, Tables, Training, Translation
from harness_plugins.language.lexemes import content_lexemes, lexeme
from harness_plugins.language.markers import Markers, function_words, markers_option
from harness_plugins.language.tokens import Kind, kind, normalise
lazy from harness.api import FuzzyIndex, preferred_translations, ranked_translations
lazy from harness_plugins.systems.trigrams import TrigramIndex


class FuzzyMemory(System):
    """Fuzzy-match memory: the stored sentence nearest by word-level edit distance."""

    name = "fuzzy"
    needs_train = True
    is_memory = True
    batch_size = 5000

    def train(self, training: Training) -> None:
        memory = preferred_translations(training.train)
        self.load({"sources": list(memory), "targets": list(memory.values())})

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        queries = [segment.source for segment in segments]
        translations = []
        for query, match in zip(queries, self._index.best(queries), strict=True):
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


class TrigramMemory(System):
    """Returns the translation of the stored source that holds most of the query's character trigrams."""

    needs_train = True
    is_memory = True
    batch_size = 500

    def match_string(self, source: str) -> str:
        """All that this memory sees of a source."""
        raise NotImplementedError

    def words(self, match_string: str) -> Sequence[str]:
        """The words of a match string, inside which trigrams are taken."""
        raise NotImplementedError

    def train(self, training: Training) -> None:
        seen = {source: self.match_string(source) for source in {pair.source for pair in training.train}}
        oldest_first = sorted(training.train, key=lambda pair: pair.date or "")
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

    def translate(self, segment: Segment) -> Translation:
        query = self.match_string(segment.source)
        match = self._index.best(query, self.words(query))
        if match is None:
            return Translation(segment.source, confidence=0.0)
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

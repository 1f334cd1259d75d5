"""From a source segment to its ranked, explained translation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harness.api import Example, Pair, Tables
from harness_plugins.language.arrays import Doubles, Ints
from harness_plugins.language.tokens import is_word, normalise, spell
from harness_plugins.systems.decoding import Candidate, Decoded, Decoder, NBest, join_parts, split_long
from harness_plugins.systems.hybrid.features import WRITTEN, FragmentKind, weighted
from harness_plugins.systems.hybrid.input_words import InputReader, InputWord, whole_words
from harness_plugins.systems.hybrid.memory import LONGEST, Memory
from harness_plugins.systems.hybrid.options import OptionBuilder, TranslationOptions
from harness_plugins.systems.hybrid.search import Derivations, Limits, search
from harness_plugins.systems.tuning import NBestPool, optimise

_CONFIDENCE_CANDIDATES = 50
"""How many candidates' agreement goes into the confidence."""
_CONFIDENCE = (-0.78, 0.96, 0.31, 0.5)
"""A constant, then the weights of agreement, closeness and coverage: a linear fit to TS1 on dev sets."""
_TUNING_CANDIDATES = 100
_MOST_TUNING_SEGMENTS = 1500


@dataclass(frozen=True)
class _SearchedPart:
    """As much of the input as is searched at a time, and its best translations."""

    options: TranslationOptions
    best: Derivations
    scores: Doubles

    def agreement(self) -> float:
        """The mean probability, over the best candidate's words, that a candidate has the word."""
        words, odds = self.best.words, np.exp(self.scores - self.scores[0])
        first = words[0, : self.best.lengths[0]]
        shared = (words[:, :, None] == first).any(axis=1).sum(axis=1)
        return float(np.average(shared, weights=odds) / max(len(first), 1))


class HybridDecoder(Decoder):
    def __init__(self, tables: Tables, language: str, limits: Limits, alternatives: int) -> None:
        super().__init__(tables, alternatives)
        self._limits = limits
        self._memory = memory = Memory(tables)
        self._reader = InputReader(tables, memory, language)
        self._builder = OptionBuilder(tables, memory)

    def decode(self, sources: Sequence[str]) -> Iterator[Decoded]:
        return map(self._decode, sources)

    def tune(self, dev: Sequence[Pair]) -> None:
        """Fit the weights to dev, or an even sample of it. One pass is enough, since they move little."""
        new = [pair for pair in self.plain(dev) if not self.is_exact_match(pair.source)]
        lists, references = [], []
        for pair in new[:: 1 + len(new) // (_MOST_TUNING_SEGMENTS + 1)]:
            if found := self.n_best(pair.source, _TUNING_CANDIDATES):
                lists.append(found)
                references.append(normalise(pair.target))
        if lists:
            weights = optimise([NBestPool(lists, references)], self.tables["weights"])
            self.tables = {**self.tables, "weights": weights}

    def n_best(self, source: str, count: int) -> NBest | None:
        words = self._reader.read(source)
        if not 0 < len(words) <= LONGEST:
            return None
        part = self._search(words, count)
        return NBest(self._keys(part, count), part.best.features)

    def _search(self, words: Sequence[InputWord], count: int) -> _SearchedPart:
        options, weights = self._builder.build(words), self.tables["weights"]
        best = search(options, weights, self._limits, count)
        # The search's order stands, though rounding can make these differ.
        return _SearchedPart(options, best, np.minimum.accumulate(weighted(best.features, weights)))

    def _decode(self, source: str) -> Decoded:
        words = self._reader.read(source)
        parts = [
            self._search(words[span], max(_CONFIDENCE_CANDIDATES, self._alternatives))
            for span in split_long([word.key for word in words], LONGEST)
        ]
        most = self._alternatives
        ranked = [
            list(map(Candidate, self._keys(part, most), part.scores[:most].tolist(), strict=True))
            for part in parts
        ]
        chosen = [(part.options, part.best.fragments[0]) for part in parts]
        untranslated = sum(_count_untranslated(*choice) for choice in chosen)
        coverage = 1 - untranslated / max(1, sum(is_word(word.key) for word in words))
        examples = [example for choice in chosen for example in self._examples(*choice)]
        return Decoded(
            join_parts(ranked, self._alternatives), _confidence(parts, coverage), coverage, examples
        )

    def _keys(self, part: _SearchedPart, count: int) -> list[list[str]]:
        """Of the best few translations."""
        options, best = part.options, part.best
        candidates = [
            options.keys(ids[:length])
            for ids, length in zip(best.words[:count].tolist(), best.lengths[:count].tolist(), strict=True)
        ]
        return whole_words(candidates, options.words, self._memory)

    def _examples(self, options: TranslationOptions, chosen: Ints) -> Iterator[Example]:
        """In the order of the translation, with a frame before what fills it."""
        for role, fragment in _used(options, chosen):
            words = options.words[fragment["start"] : fragment["end"]]
            rows = options.table.rows[fragment["first"] :][: fragment["length"]]
            source = spell(word.key for word in words)
            target = spell(options.keys(rows[:, WRITTEN].tolist()))
            if role is FragmentKind.COPY:
                yield Example("unknown" if words[0].is_unknown else "copy", source, target)
            else:
                yield self._from_memory(role, fragment, source, target)

    def _from_memory(self, role: FragmentKind, fragment: np.void, source: str, target: str) -> Example:
        pair = [self.tables[side][fragment["example"]] for side in ("example_sources", "example_targets")]
        if role is FragmentKind.FRAME:
            return Example("frame", pair[0], pair[1], "kept, apart from what differs")
        note = f"as in: {' → '.join(pair)}"
        if role is FragmentKind.RELATED_FORM:
            form = self._memory.source_keys[self._memory.source.words[fragment["origin"]]]
            return Example("related word", source, target, f"like “{form}”, {note}")
        return Example("phrase", source, target, note)


def _confidence(parts: Sequence[_SearchedPart], coverage: float) -> float:
    agreement, closeness = np.mean([(part.agreement(), part.options.closeness) for part in parts], axis=0)
    return float(np.clip(np.multiply(_CONFIDENCE, (1, agreement, closeness, coverage)).sum(), 0, 1))


def _count_untranslated(options: TranslationOptions, chosen: Ints) -> int:
    """How many words are unknown, and were not given a related word's translation."""
    helped = {
        int(part["start"]) for role, part in _used(options, chosen) if role is FragmentKind.RELATED_FORM
    }
    return sum(word.is_unknown and place not in helped for place, word in enumerate(options.words))


def _used(options: TranslationOptions, chosen: Ints) -> Iterator[tuple[FragmentKind, np.void]]:
    for fragment in options.table.fragments[chosen[chosen >= 0]]:
        role = FragmentKind(int(fragment["role"]))
        yield role, fragment
        if role is FragmentKind.FRAME:
            yield from _used(options, fragment["fillers"])

"""From a source segment to its ranked, explained translation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from harness.api import Example, Pair, Tables
from harness_plugins.language.arrays import Doubles, Ints
from harness_plugins.language.subwords import to_keys
from harness_plugins.language.tokens import is_word, normalise, spell
from harness_plugins.systems.checking import CheckedDecoder, Constraint
from harness_plugins.systems.decoding import (
    MOST_ALTERNATIVES,
    Candidate,
    Decoded,
    NBest,
    join_parts,
    split_long,
)
from harness_plugins.systems.hybrid.features import WRITTEN, FragmentKind, weighted
from harness_plugins.systems.hybrid.guides import Guide, GuideReader
from harness_plugins.systems.hybrid.input_words import InputReader, InputWord, whole_words
from harness_plugins.systems.hybrid.memory import LONGEST, Memory
from harness_plugins.systems.hybrid.options import OptionBuilder, TranslationOptions
from harness_plugins.systems.hybrid.search import Derivations, Limits, search
from harness_plugins.systems.tuning import NBestPool, optimise

_TUNING_CANDIDATES = 100
_MOST_TUNING_SEGMENTS = 1500
_CONSTRAINED_CANDIDATES = 50


@dataclass(frozen=True)
class _SearchedPart:
    """As much of the input as is searched at a time, and its best translations."""

    options: TranslationOptions
    best: Derivations
    scores: Doubles


class HybridDecoder(CheckedDecoder):
    def __init__(self, tables: Tables, language: str, limits: Limits, alternatives: int) -> None:
        super().__init__(tables, alternatives)
        self._limits = limits
        self._memory = memory = Memory(tables)
        self._reader = InputReader(tables, memory, language)
        self._builder = OptionBuilder(tables, memory)

    def decode(self, sources: Sequence[str]) -> Iterator[Decoded]:
        return map(self._decode, sources)

    def tune(self, dev: Sequence[Pair]) -> None:
        """Fit the weights and the confidence to dev, or an even sample of it.

        One pass is enough for both, since the weights move little.
        """
        found = [(pair, self._listed(pair.source)) for pair in self.new_pairs(dev, _MOST_TUNING_SEGMENTS)]
        self._fit([(pair, *own) for pair, own in found if own])

    def _listed(self, source: str, count: int = _TUNING_CANDIDATES) -> tuple[NBest, Decoded] | None:
        """What tuning needs of a source, and what calibrating does. None if it takes more than one search."""
        words = self._reader.read(source)
        if not 0 < len(words) <= LONGEST:
            return None
        part = self._search(words, count)
        keys = self._keys(part.options, part.best, count)
        best = map(Candidate, keys, part.scores[:MOST_ALTERNATIVES].tolist(), strict=False)
        return NBest(keys, part.best.features), Decoded(list(best))

    def _fit(self, found: Sequence[tuple[Pair, NBest, Decoded]]) -> None:
        if found:
            pairs, lists, decoded = zip(*found, strict=True)
            pool = NBestPool(lists, [normalise(pair.target) for pair in pairs])
            self.tables = {**self.tables, "weights": optimise([pool], self.tables["weights"])}
            self._calibrate(pairs, decoded)

    def n_best(self, source: str, count: int) -> NBest | None:
        found = self._listed(source, count)
        return found[0] if found else None

    @cached_property
    def _guide_reader(self) -> GuideReader:
        return GuideReader(self.tables, self._reader, self.aligner)

    def _guides(self, words: Sequence[InputWord]) -> list[Guide]:
        if not self._lessons:
            return []
        keys = to_keys({word.place: word.whole for word in words}.values())
        lessons = self._lessons.similar(keys)
        return list(filter(None, map(self._guide_reader.of_lesson, lessons)))

    def _taught(self, sources: Sequence[str]) -> Iterator[Decoded]:
        """The search has heard the corrections already."""
        return self.decode(sources)

    def _options(self, words: Sequence[InputWord]) -> TranslationOptions:
        return self._builder.build(words, self._guides(words))

    def _search(self, words: Sequence[InputWord], count: int) -> _SearchedPart:
        options, weights = self._options(words), self.tables["weights"]
        if constraint := self._constraint:
            penalties = _penalties(constraint, options) if constraint.of_fragment else 0.0
            best = search(options, weights, self._limits, max(count, _CONSTRAINED_CANDIDATES), penalties)
            candidates = self._keys(options, best, len(best.words))
            best = best.take(constraint.passed(to_keys(word.key for word in words), candidates))
        else:
            best = search(options, weights, self._limits, count)
        # The search's order stands, though rounding and penalties can make these differ.
        return _SearchedPart(options, best, np.minimum.accumulate(weighted(best.features, weights)))

    def _decode(self, source: str) -> Decoded:
        words = self._reader.read(source)
        parts = [
            self._search(words[span], self._alternatives)
            for span in split_long([word.key for word in words], LONGEST)
        ]
        most = self._alternatives
        ranked = [
            list(
                map(
                    Candidate,
                    self._keys(part.options, part.best, most),
                    part.scores[:most].tolist(),
                    strict=True,
                )
            )
            for part in parts
        ]
        examples = [each for part in parts for each in self._examples(part.options, part.best.fragments[0])]
        return Decoded(join_parts(ranked, most), coverage=_coverage(parts), examples=examples)

    def _keys(self, options: TranslationOptions, best: Derivations, count: int) -> list[list[str]]:
        """Of the best few translations."""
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
            source = spell([word.key for word in words])
            target = spell(options.keys(rows[:, WRITTEN].tolist()))
            if role is FragmentKind.COPY:
                example = Example("unknown" if words[0].is_unknown else "copy", source, target)
            elif role in (FragmentKind.ENGINE, FragmentKind.CORRECTION):
                pair = options.guides[fragment["example"]].pair
                example = Example(role.name.lower(), source, target, f"as in: {pair.source} → {pair.target}")
            else:
                example = self._from_memory(role, fragment, source, target)
            yield from self._explained(example, words)

    def _explained(self, example: Example, words: Sequence[InputWord]) -> Iterator[Example]:
        """What is worth saying of the fragment that translates these words."""
        yield example

    def _from_memory(self, role: FragmentKind, fragment: np.void, source: str, target: str) -> Example:
        pair = [self.tables[side][fragment["example"]] for side in ("example_sources", "example_targets")]
        if role is FragmentKind.FRAME:
            return Example("frame", pair[0], pair[1], "kept, apart from what differs")
        note = f"as in: {' → '.join(pair)}"
        if role is FragmentKind.RELATED_FORM:
            form = self._memory.source_keys[self._memory.source.words[fragment["origin"]]]
            return Example("related word", source, target, f"like “{form}”, {note}")
        return Example("phrase", source, target, note)


def _penalties(constraint: Constraint, options: TranslationOptions) -> Doubles:
    fragments, rows = options.table
    source, target = [word.key for word in options.words], options.keys(rows[:, WRITTEN].tolist())
    spans = fragments[["start", "end", "first", "length"]].tolist()
    return np.array(
        [
            constraint.penalty(to_keys(source[start:end]), to_keys(target[first : first + length]))
            for start, end, first, length in spans
        ]
    )


def _coverage(parts: Sequence[_SearchedPart]) -> float:
    untranslated = sum(_count_untranslated(part.options, part.best.fragments[0]) for part in parts)
    return 1 - untranslated / max(1, sum(is_word(word.key) for part in parts for word in part.options.words))


def _count_untranslated(options: TranslationOptions, chosen: Ints) -> int:
    """How many words are unknown, and were not given a related word's translation or a guide's."""
    if not any(word.is_unknown for word in options.words):
        return 0
    helpful = FragmentKind.RELATED_FORM, FragmentKind.ENGINE, FragmentKind.CORRECTION
    helped = {*range(part["start"], part["end"]) for role, part in _used(options, chosen) if role in helpful}
    return sum(word.is_unknown and place not in helped for place, word in enumerate(options.words))


def _used(options: TranslationOptions, chosen: Ints) -> Iterator[tuple[FragmentKind, np.void]]:
    for index in chosen[chosen >= 0]:
        fragment = cast(np.void, options.table.fragments[index])
        role = FragmentKind(int(fragment["role"]))
        yield role, fragment
        if role is FragmentKind.FRAME:
            yield from _used(options, fragment["fillers"])

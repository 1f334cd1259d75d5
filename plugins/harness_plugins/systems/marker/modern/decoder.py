"""Translation: the paper's lookup, scored by a log-linear model and recombined by a beam search."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from harness.api import Languages, Tables
from harness_plugins.language.arrays import Doubles, Ints
from harness_plugins.language.tokens import tokenise
from harness_plugins.systems.checking import CheckedDecoder, Constraint
from harness_plugins.systems.decoding import (
    NBest,
    Substitutions,
    Weights,
)
from harness_plugins.systems.marker.chunks import ChunkedText
from harness_plugins.systems.marker.decoder import Engine, Lookup, MarkerDecoder
from harness_plugins.systems.marker.lookup import (
    COPIED,
    Fragment,
    Fragments,
    Recombination,
    StoreMatches,
)
from harness_plugins.systems.marker.modern.lookup import ScoredMatches, UnknownWords
from harness_plugins.systems.marker.modern.recombination import Recombiner, move_odds
from harness_plugins.systems.marker.modern.stores import Evidence

_COPY_SCORE = -10.0
"""Of leaving a word as it is, when a constraint is against all its translations."""


class ModernMarkerDecoder(MarkerDecoder, CheckedDecoder):
    def __init__(
        self, tables: Tables, languages: Languages, word_translations: int, engine: Engine | None
    ) -> None:
        super().__init__(tables, languages, word_translations, engine)
        self._weights = Weights(tables["weights"])
        self._evidence = Evidence(tables)
        self._recombiner = Recombiner(tables, self._weights)
        self._unknown_words = (
            None if engine else UnknownWords(tables, self._stores, languages.source, self._markers)
        )

    def n_best(self, source: str, count: int) -> NBest | None:
        if not source.strip():
            return None
        found = self._look_up([source], self._match)
        [(keys, fragments, odds)] = self._with_odds(found)
        ranked = self._recombiner.recombine(keys, fragments, odds)[:count]
        features = [
            self._weights.vector(
                [*map(found.matches.features, used), *self._recombiner.features(keys, used, odds)]
            )
            for _, used in ranked
        ]
        return NBest([self._keys(used) for _, used in ranked], np.array(features)) if ranked else None

    def _match(self, text: ChunkedText, ids: Ints) -> ScoredMatches:
        return ScoredMatches(self._stores, text, ids, self._evidence, self._weights)

    def _recombine(self, found: Lookup[StoreMatches]) -> Iterator[list[Recombination]]:
        search = (
            partial(self._recombine_under, self._constraint)
            if self._constraint
            else self._recombiner.recombine
        )
        return (search(*each)[: self._alternatives] for each in self._with_odds(found))

    def _recombine_under(
        self, constraint: Constraint, keys: list[str], fragments: Fragments, odds: Doubles
    ) -> list[Recombination]:
        penalised: Fragments = {}
        for (start, end), choices in fragments.items():
            penalties = [constraint.penalty(keys[start:end], self._spell(each)) for each in choices]
            own = [
                each._replace(score=each.score + cost) for each, cost in zip(choices, penalties, strict=True)
            ]
            if end == start + 1 and all(penalties):
                copied = self._fragment(start, end, keys[start:end], COPIED)
                own.append(copied._replace(score=constraint.penalty(copied.keys, copied.keys) + _COPY_SCORE))
            penalised[start, end] = own
        ranked = self._recombiner.recombine(keys, penalised, odds)
        return [ranked[rank] for rank in constraint.passed(keys, (self._keys(used) for _, used in ranked))]

    def _with_odds(self, found: Lookup[StoreMatches]) -> Iterator[tuple[list[str], Fragments, Doubles]]:
        odds = np.split(move_odds(self.tables["order"], found.text, found.ids), found.text.starts[1:-1])
        return zip(found.keys, found.fragments, odds, strict=True)

    def _read(self, source: str) -> Substitutions:
        """A word is looked up as it stands if it is corrected, or if the engine can be asked for it."""
        if not self._unknown_words:
            return super()._read(source)
        tokens = tokenise(source)
        corrected = {place for span in self._corrections.find(tokens.keys) for place in range(*span)}
        return [
            (key, (key,) if place in corrected else self._unknown_words.find(key, written))
            for place, (key, written) in enumerate(zip(tokens.keys, tokens.words, strict=True))
        ]

    def _fragment(self, start: int, end: int, keys: Sequence[str], origin: str) -> Fragment:
        return super()._fragment(start, end, keys, origin)._replace(score=self._weights["length"] * len(keys))

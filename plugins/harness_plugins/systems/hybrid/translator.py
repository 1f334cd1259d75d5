"""From a source segment to its ranked, explained translation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.api import Pair, Tables, Translation
from harness_plugins.language.arrays import Doubles
from harness_plugins.language.surface import Surface
from harness_plugins.language.tokens import is_word, normalise
from harness_plugins.systems.drafts import (
    BLANK,
    Candidate,
    Draft,
    join_stretches,
    recall,
    stretches,
    translate_all,
)
from harness_plugins.systems.hybrid.explanation import Explainer, count_untranslated
from harness_plugins.systems.hybrid.features import weighted
from harness_plugins.systems.hybrid.input_words import InputReader, InputWord, whole_words
from harness_plugins.systems.hybrid.lattice import Lattice, LatticeBuilder
from harness_plugins.systems.hybrid.memory import LONGEST, Memory
from harness_plugins.systems.hybrid.n_best import Derivations, best_derivations
from harness_plugins.systems.hybrid.search import Limits, search
from harness_plugins.systems.tuning import NBest, Pool, optimise

_VOTERS = 50
"""How many candidates' agreement goes into the confidence."""
_CONFIDENCE = (-0.78, 0.96, 0.31, 0.5)
"""A constant, then the weights of agreement, closeness and coverage: a linear fit to TS1 on dev sets."""
_TUNING_CANDIDATES = 100
_MOST_TUNING_SEGMENTS = 1500


@dataclass(frozen=True)
class _Stretch:
    """As much of the input as is searched at a time, and its best translations."""

    lattice: Lattice
    best: Derivations
    scores: Doubles

    def agreement(self) -> float:
        """The mean probability, over the best candidate's words, that a candidate has the word."""
        words, odds = self.best.words, np.exp(self.scores - self.scores[0])
        first = words[0, : self.best.lengths[0]]
        shared = (words[:, :, None] == first).any(axis=1).sum(axis=1)
        return float(np.average(shared, weights=odds) / max(len(first), 1))


class Translator:
    def __init__(self, tables: Tables, language: str, limits: Limits, alternatives: int) -> None:
        self.weights: Doubles = tables["weights"]
        self._limits, self._alternatives = limits, alternatives
        self._sentences = tables["sentences"]
        self._memory = memory = Memory(tables)
        self._reader = InputReader(tables, memory, language)
        self._builder = LatticeBuilder(tables, memory)
        self._explainer = Explainer(tables, memory)
        self._surface = Surface(tables)

    def translate(self, sources: Sequence[str]) -> list[Translation]:
        recalled = {
            source: recall(source, self._sentences[source], self._alternatives)
            for source in set(sources)
            if source in self._sentences
        }
        return translate_all(sources, recalled, lambda new: list(map(self._draft, new)), self._surface)

    def tune(self, dev: Sequence[Pair]) -> None:
        """Fit the weights to dev, or an even sample of it. One pass is enough, since they move little."""
        new = [pair for pair in dev if pair.source not in self._sentences]
        lists, references = [], []
        for pair in new[:: 1 + len(new) // (_MOST_TUNING_SEGMENTS + 1)]:
            if found := self.n_best(pair.source, self.weights):
                lists.append(found)
                references.append(normalise(pair.target))
        if lists:
            self.weights = optimise([Pool(lists, references)], self.weights)

    def n_best(self, source: str, weights: Doubles) -> NBest | None:
        """None for a source that is empty, or too long to search at once."""
        words = self._reader.read(source)
        if not 0 < len(words) <= LONGEST:
            return None
        stretch = self._decode(words, weights, _TUNING_CANDIDATES)
        return NBest(self._keys(stretch, _TUNING_CANDIDATES), stretch.best.features)

    def _decode(self, words: Sequence[InputWord], weights: Doubles, count: int) -> _Stretch:
        lattice = self._builder.build(words)
        best = best_derivations(search(lattice, weights, self._limits), count)
        # Rounding must not put a candidate above the one that the search ranked before it.
        return _Stretch(lattice, best, np.minimum.accumulate(weighted(best.features, weights)))

    def _draft(self, source: str) -> Draft:
        words = self._reader.read(source)
        if not words:
            return BLANK
        parts = [
            self._decode(words[span], self.weights, max(_VOTERS, self._alternatives))
            for span in stretches([word.key for word in words], LONGEST)
        ]
        ranked = [
            list(map(Candidate, self._keys(part, self._alternatives), part.scores.tolist(), strict=True))
            for part in parts
        ]
        chosen = [(part.lattice, part.best.fragments[0]) for part in parts]
        untranslated = sum(count_untranslated(*choice) for choice in chosen)
        coverage = 1 - untranslated / max(1, sum(is_word(word.key) for word in words))
        examples = [example for choice in chosen for example in self._explainer.examples(*choice)]
        return Draft(
            join_stretches(ranked, self._alternatives), _confidence(parts, coverage), coverage, examples
        )

    def _keys(self, stretch: _Stretch, count: int) -> list[list[str]]:
        """Of the best few translations."""
        lattice, best = stretch.lattice, stretch.best
        candidates = [
            lattice.keys(ids[:length])
            for ids, length in zip(best.words[:count].tolist(), best.lengths.tolist(), strict=False)
        ]
        return whole_words(candidates, lattice.words, self._memory)


def _confidence(parts: Sequence[_Stretch], coverage: float) -> float:
    agreement, closeness = np.mean([(part.agreement(), part.lattice.closeness) for part in parts], axis=0)
    return float(np.clip(np.multiply(_CONFIDENCE, (1, agreement, closeness, coverage)).sum(), 0, 1))

"""What a translation was built from, and how much of the input that accounts for."""

from collections.abc import Iterator

import numpy as np

from harness.api import Example
from harness_plugins.language.arrays import Ints
from harness_plugins.language.tokens import is_word, spell
from harness_plugins.systems.hybrid.fragments import WRITTEN, Role
from harness_plugins.systems.hybrid.problems import Poser, Problem
from harness_plugins.systems.hybrid.stored import StoredSentences


class Explainer:
    def __init__(self, poser: Poser, stored: StoredSentences) -> None:
        self._poser, self._stored = poser, stored

    def examples(self, problem: Problem, chosen: Ints) -> Iterator[Example]:
        """In the order of the translation, with a frame before what fills it."""
        for fragment in _used(problem, chosen):
            words = problem.words[fragment["start"] : fragment["end"]]
            rows = problem.offer.rows[fragment["first"] :][: fragment["length"]]
            source = spell(word.key for word in words)
            target = spell(self._poser.keys(problem, rows[:, WRITTEN]))
            if _role(fragment) == Role.COGNATE:
                yield Example("cognate", source, target, "not in train, but spelt like this target word")
            elif _role(fragment) == Role.COPY:
                yield Example("unknown" if words[0].is_unknown else "copy", source, target)
            else:
                yield self._from_memory(fragment, source, target)

    def _from_memory(self, fragment: np.void, source: str, target: str) -> Example:
        memory = self._poser.memory
        pair = self._stored.pair(memory.pairs[fragment["example"]])
        if _role(fragment) == Role.FRAME:
            return Example("frame", pair.source, pair.target, "kept, apart from what differs")
        note = f"as in: {pair.source} → {pair.target}"
        if _role(fragment) == Role.STAND_IN:
            form = memory.source_keys[memory.source.words[fragment["origin"]]]
            return Example("related word", source, target, f"like “{form}”, {note}")
        return Example("phrase", source, target, note)


def count_untranslated(problem: Problem, chosen: Ints) -> int:
    """How many words are unknown, and were given neither a related word's translation nor a cognate."""
    helped = {
        int(part["start"]) for part in _used(problem, chosen) if _role(part) in (Role.STAND_IN, Role.COGNATE)
    }
    return sum(word.is_unknown and place not in helped for place, word in enumerate(problem.words))


def count_words(problem: Problem) -> int:
    return sum(is_word(word.key) for word in problem.words)


def _used(problem: Problem, chosen: Ints) -> Iterator[np.void]:
    for fragment in problem.offer.fragments[chosen[chosen >= 0]]:
        yield fragment
        if _role(fragment) == Role.FRAME:
            yield from _used(problem, fragment["fillers"])


def _role(fragment: np.void) -> Role:
    """Comparing a NumPy number with an enumeration's member is slow enough to show in the total."""
    return Role(int(fragment["role"]))

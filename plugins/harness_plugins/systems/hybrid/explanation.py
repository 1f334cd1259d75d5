"""What a translation was built from, and how much of the input that accounts for."""

from collections.abc import Iterator

import numpy as np

from harness.api import Example, Tables
from harness_plugins.language.arrays import Ints
from harness_plugins.language.tokens import spell
from harness_plugins.systems.hybrid.fragments import WRITTEN, Role
from harness_plugins.systems.hybrid.lattice import Lattice
from harness_plugins.systems.hybrid.memory import Memory


class Explainer:
    def __init__(self, tables: Tables, memory: Memory) -> None:
        self._memory = memory
        self._sources, self._targets = tables["example_sources"], tables["example_targets"]

    def examples(self, lattice: Lattice, chosen: Ints) -> Iterator[Example]:
        """In the order of the translation, with a frame before what fills it."""
        for role, fragment in _used(lattice, chosen):
            words = lattice.words[fragment["start"] : fragment["end"]]
            rows = lattice.table.rows[fragment["first"] :][: fragment["length"]]
            source = spell(word.key for word in words)
            target = spell(lattice.keys(rows[:, WRITTEN].tolist()))
            if role is Role.COPY:
                yield Example("unknown" if words[0].is_unknown else "copy", source, target)
            else:
                yield self._from_memory(role, fragment, source, target)

    def _from_memory(self, role: Role, fragment: np.void, source: str, target: str) -> Example:
        pair = self._sources[fragment["example"]], self._targets[fragment["example"]]
        if role is Role.FRAME:
            return Example("frame", *pair, "kept, apart from what differs")
        note = f"as in: {' → '.join(pair)}"
        if role is Role.STAND_IN:
            form = self._memory.source_keys[self._memory.source.words[fragment["origin"]]]
            return Example("related word", source, target, f"like “{form}”, {note}")
        return Example("phrase", source, target, note)


def count_untranslated(lattice: Lattice, chosen: Ints) -> int:
    """How many words are unknown, and were not given a related word's translation."""
    helped = {int(part["start"]) for role, part in _used(lattice, chosen) if role is Role.STAND_IN}
    return sum(word.is_unknown and place not in helped for place, word in enumerate(lattice.words))


def _used(lattice: Lattice, chosen: Ints) -> Iterator[tuple[Role, np.void]]:
    for fragment in lattice.table.fragments[chosen[chosen >= 0]]:
        role = Role(int(fragment["role"]))
        yield role, fragment
        if role is Role.FRAME:
            yield from _used(lattice, fragment["fillers"])

"""Which token of the training source translates which of the target, with each side laid end to end."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from harness_plugins.language.alignment import Alignment
from harness_plugins.language.arrays import Flags, Ints, owners
from harness_plugins.language.bitext import Bitext

BEYOND = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Links:
    """Link `i` joins the tokens at `sources[i]` and `targets[i]`."""

    sources: Ints
    targets: Ints

    @classmethod
    def of(cls, bitext: Bitext, alignment: Alignment) -> Self:
        pairs = owners(alignment.link_starts)
        return cls(
            bitext.source.starts[pairs] + alignment.link_sources,
            bitext.target.starts[pairs] + alignment.link_targets,
        )

    def __add__(self, other: Links) -> Links:
        return Links(np.append(self.sources, other.sources), np.append(self.targets, other.targets))

    def reversed(self) -> Links:
        return Links(self.targets, self.sources)

    def where(self, kept: Flags) -> Links:
        return Links(self.sources[kept], self.targets[kept])

    def reach(self, size: int) -> tuple[Ints, Ints]:
        """For each of `size` source places, the span of those that it is linked to; with none, BEYOND to 0."""
        starts, ends = np.full(size, BEYOND, np.int32), np.zeros(size, np.int32)
        np.minimum.at(starts, self.sources, self.targets)
        np.maximum.at(ends, self.sources, self.targets + 1)
        return starts, ends

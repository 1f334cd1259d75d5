"""A score as a weighted sum of named evidence."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from harness_plugins.language.arrays import Doubles

Evidence = Mapping[str, ArrayLike]
"""Under the name of each weight, a value for each of the things to score."""


class Weights(dict[str, float]):
    def score(self, evidence: Evidence) -> Doubles:
        total: Doubles = sum(
            (self[name] * np.asarray(values) for name, values in evidence.items()), np.zeros(1)
        )
        return total

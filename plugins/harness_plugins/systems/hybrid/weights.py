"""The built-in weights, which `python -m fitting hybrid` prints in the form of `weights.json`.

There is a set for a small memory and one for a large, since any one set writes too little with few examples
or too much with many. A memory in between gets a blend.
"""

import json
from collections.abc import Mapping
from importlib.resources import files

import numpy as np

from harness_plugins.language.arrays import Doubles
from harness_plugins.systems.hybrid.features import Feature

_SETS = {"small": 2_500, "large": 25_000}
"""The number of examples at and beyond which each applies alone."""


def built_in_weights() -> dict[str, float]:
    """Set by set, in the order of the features."""
    stored = json.loads((files(__package__) / "weights.json").read_text(encoding="utf-8"))
    names = [f"{name}.{feature.name}" for name in _SETS for feature in Feature]
    return {name: stored[name] for name in names}


def set_shares(examples: int) -> Doubles:
    large = np.interp(np.log1p(examples), np.log(list(_SETS.values())), [0, 1])
    return np.array([1 - large, large])


def blend(weights: Mapping[str, float], examples: int) -> Doubles:
    """A weight for each feature, from weights in the order of `built_in_weights`."""
    blended: Doubles = np.einsum(
        "s,sf", set_shares(examples), np.reshape(list(weights.values()), (len(_SETS), -1))
    )
    return blended

"""The weights of `hybrid`, which are in `systems/hybrid/features.py`."""

import numpy as np

from fitting.rounds import Decoder, Fittable
from harness.api import Training, train
from harness_plugins.systems.hybrid import Hybrid
from harness_plugins.systems.hybrid.features import WEIGHTS


def _decoder(training: Training) -> Decoder:
    system = train("hybrid", training).system
    assert isinstance(system, Hybrid)
    return lambda sources, weights: [
        system.translator.n_best(source, np.array(list(weights.values()))) for source in sources
    ]


HYBRID = Fittable(WEIGHTS, _decoder)

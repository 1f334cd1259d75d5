"""The weights of `hybrid`, which are in its `weights.json`."""

import numpy as np

from fitting.rounds import Decoder, Fittable, Weights
from harness.api import Training, train
from harness_plugins.systems.hybrid import Hybrid
from harness_plugins.systems.hybrid.weights import blend, built_in_weights, set_shares
from harness_plugins.systems.tuning import NBest


def _decoder(training: Training) -> Decoder:
    system = train("hybrid", training).system
    assert isinstance(system, Hybrid)
    examples = int(system.facts()["aligned"])

    def decode(source: str, weights: Weights) -> NBest | None:
        """A feature counts for each set of weights by that set's share of the blend."""
        found = system.translator.n_best(source, blend(weights, examples))
        return found and NBest(found.keys, np.kron(set_shares(examples).astype(np.float32), found.features))

    return lambda sources, weights: [decode(source, weights) for source in sources]


HYBRID = Fittable(built_in_weights(), _decoder)

"""The weights of `marker` and `edgar`, which are in their `weights.py`.

These systems keep only a candidate's score. It is linear in the weights, so a feature is the score's slope when
one weight is nudged. That asks nothing of the systems, but translates dev once for every weight.
"""

from collections.abc import Sequence
from functools import partial
from unittest.mock import patch

import numpy as np

from fitting.rounds import Decoder, Fittable, Weights
from harness.api import Training, train
from harness_plugins.systems.edgar import Edgar
from harness_plugins.systems.edgar import weights as edgar
from harness_plugins.systems.marker import Marker
from harness_plugins.systems.marker import weights as marker
from harness_plugins.systems.tuning import NBest

_NUDGE = 1e-3
_CANDIDATES = 12
_TOLERANCE = 0.05

_Scores = dict[tuple[str, ...], float]
"""Of one segment's candidates, best first."""


def _decoder(name: str, built_in: Weights, compiled: Weights, training: Training) -> Decoder:
    """The `compiled` weights are part of what is learnt, so a change to one takes a new training."""
    trained_with = dict(compiled)
    system = train(name, training).system
    assert isinstance(system, Marker | Edgar)

    def scores(sources: Sequence[str], weights: Weights) -> list[_Scores]:
        with patch.dict(built_in, weights):
            if not trained_with.items() <= weights.items():
                system.train(training)
                trained_with.update({each: weights[each] for each in compiled})
            drafts = system.translator.draft(sources, _CANDIDATES)
        return [{tuple(each.keys): each.score for each in draft.candidates} for draft in drafts]

    def decode(sources: Sequence[str], weights: Weights) -> list[NBest | None]:
        nudged = [scores(sources, {**weights, each: value + _NUDGE}) for each, value in weights.items()]
        return [_n_best(weights, *each) for each in zip(scores(sources, weights), *nudged, strict=True)]

    return decode


def _n_best(weights: Weights, plain: _Scores, *nudged: _Scores) -> NBest | None:
    """Without the candidates whose slopes do not add up to their score: a nudge changed what the search pruned."""
    scores = np.array([[each.get(keys, np.nan) for each in (plain, *nudged)] for keys in plain])
    scores -= scores[0]
    features = (scores[:, 1:] - scores[:, :1]) / _NUDGE
    sound = np.flatnonzero(abs(features @ list(weights.values()) - scores[:, 0]) < _TOLERANCE)
    candidates = list(plain)
    return NBest([candidates[rank] for rank in sound], features[sound]) if len(sound) else None


MARKER = Fittable(marker.WEIGHTS, partial(_decoder, "marker", marker.WEIGHTS, {}), marker.GUARDS)
EDGAR = Fittable(edgar.WEIGHTS, partial(_decoder, "edgar", edgar.WEIGHTS, edgar.COMPILED), edgar.GUARDS)

"""The log-linear model that weighs the features of each possible next token."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from harness_plugins.systems.neural.search import Array

type Choices = tuple[Array, Array]
"""For each token of a reference: the features of those that it competed with, and a flag on its own place."""

_RIVALS = 20
_PRIOR = 3.0
"""The cost, in log likelihood of all dev, of moving a weight by 1. A small dev moves them little."""
_FEWEST_TOKENS = 400
"""In a smaller dev, one odd reference can halve the weight of the model."""
_ITERATIONS = 60


def log_probabilities(features: Array, weights: Array) -> Array:
    """`features` has the shape (prefixes, tokens, weights)."""
    scores = np.einsum("ptf,f->pt", features, weights)
    scores -= scores.max(1, keepdims=True)
    found: Array = scores - np.log(np.exp(scores).sum(1, keepdims=True))
    return found


def fit(choices: Sequence[Choices], start: Array) -> Array:
    """The weights near `start` that make the references likeliest."""
    rows = [row for each in choices for row in _contests(*each, start)]
    if len(rows) < _FEWEST_TOKENS:
        return start
    features, origin = torch.from_numpy(np.stack(rows)), torch.tensor(start)
    weights, first = origin.clone().requires_grad_(), torch.zeros(len(rows), dtype=torch.long)
    optimiser = torch.optim.LBFGS([weights], max_iter=_ITERATIONS, line_search_fn="strong_wolfe")

    def loss() -> float:
        optimiser.zero_grad()
        cost = cross_entropy(features @ weights, first) + _PRIOR * (weights - origin).square().sum() / len(
            rows
        )
        cost.backward()
        return float(cost.detach())

    optimiser.step(loss)
    fitted: Array = weights.detach().numpy()
    return fitted


def _contests(features: Array, is_right: Array, weights: Array) -> Array:
    """The right token first and then its chief rivals, wherever it was among the choices."""
    scores = np.where(is_right, np.inf, log_probabilities(features, weights))
    ranked = np.argsort(-scores, axis=1, kind="stable").take(range(1 + _RIVALS), axis=1, mode="clip")
    contests: Array = np.take_along_axis(features, ranked[:, :, None], axis=1)[is_right.any(1)]
    return contests

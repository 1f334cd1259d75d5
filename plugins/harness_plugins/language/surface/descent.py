"""Training the surface classifiers: logistic regression by AdaGrad."""

import numpy as np
from numpy.typing import NDArray

from harness.api import kernel

_EPOCHS = 3
_RATE = 0.1
_DAMPING = 0.2
"""Added to the squared gradients, so that one example does not settle a feature."""
_NEGLIGIBLE = 0.002


@kernel
def descend(
    weights: NDArray[np.float32],
    slots: NDArray[np.int32],
    guesses: NDArray[np.int64],
    labels: NDArray[np.int64],
    order: NDArray[np.int64],
    guess_bonus: float,
) -> None:
    """Fit `weights` (slots, classes) in place to the rows of `slots` (examples, features)."""
    classes = weights.shape[1]
    squares = np.zeros(weights.shape, np.float32)
    odds = np.zeros(classes)
    for _ in range(_EPOCHS):
        for row in order:
            total = 0.0
            for label in range(classes):
                score = guess_bonus if label == guesses[row] else 0.0
                for feature in range(slots.shape[1]):
                    score += weights[slots[row, feature], label]
                odds[label] = np.exp(score)
                total += odds[label]
            for label in range(classes):
                gradient = (1.0 if label == labels[row] else 0.0) - odds[label] / total
                if abs(gradient) < _NEGLIGIBLE:
                    continue
                for feature in range(slots.shape[1]):
                    slot = slots[row, feature]
                    squares[slot, label] += gradient * gradient
                    weights[slot, label] += _RATE * gradient / np.sqrt(squares[slot, label] + _DAMPING)

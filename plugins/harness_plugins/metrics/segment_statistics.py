"""Stacking statistics, and the division that most scores end in."""

import numpy as np
from numpy.typing import NDArray

from harness_plugins.language.arrays import Doubles


def ratio(part: NDArray[np.number], whole: NDArray[np.number], *, empty: float | Doubles = 0.0) -> Doubles:
    """`part / whole`, and `empty` where the whole is 0."""
    quotients = np.full(whole.shape, empty, np.float64)
    np.divide(part, whole, out=quotients, where=whole > 0)
    return quotients


def columns(*statistics: NDArray[np.number]) -> Doubles:
    """Statistics side by side, a row for each hypothesis."""
    return np.column_stack(statistics).astype(np.float64)

"""Lists of lists held as flat arrays, where list `i` is `items[starts[i]:starts[i + 1]]`."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

as_int = cast(Callable[[object], int], np.int64)
"""For kernels, where `int` keeps a 32-bit number narrow, and each new type of argument is compiled anew."""

Item = TypeVar("Item")
Result = TypeVar("Result")


def starts_of(lengths: ArrayLike) -> Ints:
    """[2, 0, 1] gives [0, 2, 2, 3]."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def owners(starts: Ints) -> Ints:
    """The list that each item is in: [0, 2, 2, 3] gives [0, 0, 2]."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """The results in order. Threads gain time only where `work` is mostly kernels."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))

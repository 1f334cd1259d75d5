"""Lists of lists held as flat arrays, where list `i` is `items[starts[i]:starts[i + 1]]`."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
Places = NDArray[np.integer]

as_int = cast(Callable[[object], int], np.int64)
"""For kernels, where `int` keeps a 32-bit number narrow, and each new type of argument is compiled anew."""


def starts_of(lengths: ArrayLike) -> Ints:
    """[2, 0, 1] gives [0, 2, 2, 3]."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def owners(starts: Ints) -> Ints:
    """The list that each item is in: [0, 2, 2, 3] gives [0, 0, 2]."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def ranges(starts: Places, ends: Places) -> tuple[Ints, Ints]:
    """All the numbers in these ranges, and the range that each is in."""
    offsets = starts_of(ends - starts)
    which = owners(offsets)
    return (np.arange(len(which)) + (starts - offsets[:-1])[which]).astype(np.int32), which


def running_total[Number: (np.int32, np.int64, np.uint64, np.float64)](
    values: NDArray[Number],
) -> NDArray[Number]:
    """The sum before each place and after the last, in the values' own type."""
    return np.concatenate([np.zeros(1, values.dtype), np.cumsum(values, dtype=values.dtype)])


def ranks_within(groups: NDArray[np.integer]) -> Longs:
    """Each item's place in its run of equals: [7, 7, 7, 9] gives [0, 1, 2, 0]."""
    places = np.arange(len(groups))
    firsts = np.where(groups != np.roll(groups, 1), places, 0)
    ranks: Longs = places - np.maximum.accumulate(firsts)
    return ranks


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> list[Result]:
    """The results in order. Threads gain time only where `work` is mostly kernels."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))

"""Array types and helpers. A list of lists is held flat: list `i` is `items[starts[i]:starts[i + 1]]`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from operator import call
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
    return places - np.maximum.accumulate(firsts)


def best_within(groups: Places, scores: Floats | Doubles, most: int | Longs) -> Longs:
    """The places of the `most` highest scores in each group, by group and then best first."""
    order = np.lexsort((-scores, groups))
    return order[ranks_within(groups[order]) < most]


def last_flagged(flags: Flags) -> Ints:
    """For each place, the nearest flagged one at or before it; -1 if none."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags), dtype=np.int32), -1))


def next_flagged(flags: Flags) -> Ints:
    """For each place, the nearest flagged one at or after it; past the end if none."""
    return len(flags) - 1 - last_flagged(flags[::-1])[::-1]


def pack(firsts: Places, seconds: Places) -> Longs:
    """One number for each pair of ids, which sorts as the pairs do. `unpack` gives them back."""
    return firsts.astype(np.int64) << 32 | seconds


def unpack(pairs: Longs) -> tuple[Ints, Ints]:
    return (pairs >> 32).astype(np.int32), (pairs & 0xFFFFFFFF).astype(np.int32)


def distinct(numbers: Longs) -> Longs:
    """As `np.unique`, which hashes them first and so takes ten times as long."""
    ordered = np.sort(numbers)
    return ordered.compress(np.diff(ordered, prepend=ordered[:1] - 1) != 0)


def pair_counts(firsts: Places, seconds: Places) -> Longs:
    """For each place, how many places have its pair of ids."""
    _, pairs, counts = np.unique(pack(firsts, seconds), return_inverse=True, return_counts=True)
    return counts[pairs]


def ids_of[Value](distinct: Iterable[Value]) -> dict[Value, int]:
    return {value: number for number, value in enumerate(distinct)}


def factorise[Value](values: Iterable[Value]) -> tuple[list[Value], Ints]:
    """The distinct values in the order that they come, and each value's place among them."""
    ids = defaultdict[Value, int](count().__next__)
    numbers = np.fromiter(map(ids.__getitem__, values), np.int32)
    return list(ids), numbers


def in_threads[Result](tasks: Iterable[Callable[[], Result]], threads: int) -> list[Result]:
    """The results in order. Threads gain time only where the tasks are mostly kernels."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(call, tasks))

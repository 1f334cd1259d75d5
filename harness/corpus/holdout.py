"""Holding out test and dev in the way that flatters a translation memory least.

Neighbouring segments, and those of one document or one week, repeat each other. A random split would put
their twins in train, which new work never has.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from zlib import crc32

from harness.phrases import counted
from harness.records import Pair

TEST_SHARE = 10
"""One pair in this many."""
MAX_TEST_SIZE = 2000
_RUN_LENGTH = 100
_LARGEST_DOCUMENT_SHARE = 3
"""A document is held out whole only if it is at most one part in this many."""


@dataclass(frozen=True, slots=True)
class HeldOut:
    pairs: list[Pair]
    rest: list[Pair]
    method: str
    """Such as `the newest units, from 2024-01-31`."""
    blocks: Sequence[int] = ()
    """If they are runs of neighbours, the number of each pair's run."""


def default_test_size(total: int) -> int:
    return min(MAX_TEST_SIZE, max(1, total // TEST_SHARE))


def oldest_first(pairs: list[Pair]) -> list[Pair]:
    """Units with no date count as the oldest; those with the same date keep their order."""
    return sorted(pairs, key=lambda pair: pair.date or "")


def hold_out(pairs: list[Pair], size: int, largest: int) -> HeldOut:
    """About `size` of the pairs, which are oldest first. One whole document may bring up to `largest`."""
    total, blocks = len(pairs), list[int]()
    size = min(size, total)
    if size == 0:
        return HeldOut([], pairs, "")
    # A memory that was imported in one go has one date, or dates that say nothing of most of its units.
    if (day := pairs[-size].date) and pairs[total // 2].date and pairs[0].date != day:
        places: Sequence[int] = range(total - size, total)
        method = f"the newest units, from {day[:4]}-{day[4:6]}-{day[6:8]}"
    elif documents := _documents(pairs, size, min(largest, total // _LARGEST_DOCUMENT_SHARE)):
        places = sorted(place for document in documents for place in document)
        method = counted(len(documents), "whole document")
    else:
        runs, method = list(_runs(total, size)), "runs of neighbouring segments"
        places = [place for run in runs for place in run]
        blocks = [number for number, run in enumerate(runs) for _ in run]
    kept = bytearray([True]) * total
    for place in places:
        kept[place] = False
    return HeldOut([pairs[place] for place in places], list(compress(pairs, kept)), method, blocks)


def _documents(pairs: Sequence[Pair], size: int, largest: int) -> list[list[int]]:
    """Documents that fill at least half of `size`, or else the smallest one that is too large, if any will do."""
    by_name: dict[str, list[int]] = {}
    for place, pair in enumerate(pairs):
        if pair.document is not None:
            by_name.setdefault(pair.document, []).append(place)
    if len(by_name) < 2:
        return []
    # In an order that has nothing to do with the subject, as that of the names would.
    documents = [
        by_name[name] for name in sorted(by_name, key=lambda name: crc32(name.encode(errors="replace")))
    ]
    chosen, room = [], size
    for document in documents:
        if len(document) <= room:
            chosen.append(document)
            room -= len(document)
    if 2 * room <= size:
        return chosen
    return sorted((document for document in documents if size < len(document) <= largest), key=len)[:1]


def _runs(total: int, size: int) -> Iterator[range]:
    """The ends of equal stretches, so that test covers the whole file."""
    count = -(-size // _RUN_LENGTH)
    for run in range(1, count + 1):
        kept = (total - size) * run // count
        yield range(kept + size * (run - 1) // count, kept + size * run // count)

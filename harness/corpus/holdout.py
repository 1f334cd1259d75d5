"""Holding out test and dev in the way that flatters a translation memory least.

Neighbouring segments, and those of one document or one week, repeat each other. A random split would put
their twins in train, which new work never has.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from zlib import crc32

from harness.corpus.part import Part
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
    rest: Part
    method: str
    """Such as `the newest units, from 2024-01-31`."""


def default_test_size(total: int) -> int:
    return min(MAX_TEST_SIZE, max(1, total // TEST_SHARE))


def oldest_first(part: Part) -> Part:
    """Units with no date count as the oldest; those with the same date keep their order."""
    if not any(part.dates):
        return part
    order = sorted(range(len(part.pairs)), key=part.dates.__getitem__)
    return Part([part.pairs[place] for place in order], [part.dates[place] for place in order])


def hold_out(part: Part, size: int, largest: int) -> HeldOut:
    """About `size` pairs of a part that is oldest first. One whole document may bring up to `largest`."""
    total = len(part.pairs)
    size = min(size, total)
    if size == 0:
        return HeldOut([], part, "")
    if _dates_tell(part.dates, size):
        day = part.dates[-size]
        places: Sequence[int] = range(total - size, total)
        method = f"the newest units, from {day[:4]}-{day[4:6]}-{day[6:8]}"
    elif documents := _documents(part.pairs, size, min(largest, total // _LARGEST_DOCUMENT_SHARE)):
        places = sorted(place for document in documents for place in document)
        method = counted(len(documents), "whole document")
    else:
        places, method = _runs(total, size), "runs of neighbouring segments"
    kept = bytearray([True]) * total
    for place in places:
        kept[place] = False
    rest = Part(list(compress(part.pairs, kept)), list(compress(part.dates, kept)))
    return HeldOut([part.pairs[place] for place in places], rest, method)


def _dates_tell(dates: Sequence[str], size: int) -> bool:
    """A memory that was imported in one go has one date, or dates that say nothing of most of its units."""
    return bool(dates[len(dates) // 2]) and dates[0] != dates[-size]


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


def _runs(total: int, size: int) -> list[int]:
    """The ends of equal stretches, so that test covers the whole file."""
    count = -(-size // _RUN_LENGTH)
    places: list[int] = []
    for run in range(1, count + 1):
        held, kept = size * run // count, (total - size) * run // count
        places += range(kept + len(places), kept + held)
    return places

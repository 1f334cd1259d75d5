"""The size of a word matching when runs of adjacent words count for more than their length."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise


def matching_size(hypothesis: Sequence[int], reference: Sequence[int], hits: float, exponent: float) -> float:
    """(Σ run length ^ exponent) ^ (1 / exponent), where `hits` words match in all.

    The best matching is NP-hard to find, so as in GTM the longest run that is still free is taken each time.
    """
    runs = list(_long_runs(hypothesis, reference))
    heapq.heapify(runs)
    used, reference_used = bytearray(len(hypothesis)), bytearray(len(reference))
    total = 0.0
    while runs:
        negated, start, reference_start = heapq.heappop(runs)
        length = -negated
        here, there = slice(start, start + length), slice(reference_start, reference_start + length)
        if 1 not in used[here] and 1 not in reference_used[there]:
            used[here] = reference_used[there] = b"\1" * length
            total += length**exponent
            hits -= length
            continue
        offset = 0
        for is_taken, stretch in groupby(map(max, used[here], reference_used[there], strict=True)):
            size = len(list(stretch))
            if not is_taken and size > 1:
                heapq.heappush(runs, (-size, start + offset, reference_start + offset))
            offset += size
    # Whichever runs were taken, every other hit can still be had as a run of one word.
    return float((total + hits) ** (1 / exponent))


def _long_runs(hypothesis: Sequence[int], reference: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Each maximal run of two words or more: its negated length and its start on each side."""
    places = defaultdict(list)
    for place, bigram in enumerate(pairwise(reference)):
        places[bigram].append(place)
    for start, bigram in enumerate(pairwise(hypothesis)):
        for place in places.get(bigram, ()):
            if start and place and hypothesis[start - 1] == reference[place - 1]:
                continue
            length, room = 2, min(len(hypothesis) - start, len(reference) - place)
            while length < room and hypothesis[start + length] == reference[place + length]:
                length += 1
            yield -length, start, place

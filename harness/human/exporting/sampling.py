"""Choosing the segments, and the outputs of them that need a judge."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from random import Random

from harness.corpus.matching import BANDS, band_named, band_of
from harness.errors import HarnessError
from harness.human.forms import shown
from harness.human.requests import SIZE, ExportRequest
from harness.store.blind_key import Item
from harness.store.criteria import Criterion
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import Judgements


def sample_segments(outputs: JudgedTexts, request: ExportRequest, seed: int, stored: Judgements) -> list[int]:
    """A larger size with the same seed extends the smaller sample."""
    order = list(range(len(outputs)))
    Random(f"sample {seed}").shuffle(order)
    if request.band or request.by_band:
        order = _within_bands(outputs, order, request)
    if not request.unjudged:
        return sorted(order[: request.size or SIZE])
    if not stored.ratings:
        raise HarnessError(f"{outputs.run.paths.folder} has no ratings yet; leave out --unjudged")
    begun = {key.segment for key in stored.ratings}.union(
        *(sample.segments for sample in stored.study.samples)
    )
    return sorted(order if stored.study.whole_test_set else begun.union(order[: request.size or 0]))


def _within_bands(outputs: JudgedTexts, order: Sequence[int], request: ExportRequest) -> list[int]:
    named = list(map(band_named, request.band))
    bands = {
        index: band_of(segment.match)
        for index, segment in enumerate(outputs.run.segments)
        if segment.match is not None
    }
    if not bands:
        raise HarnessError(
            "this run has no training data, and so no match bands; leave out --band and --by-band"
        )
    wanted = [index for index in order if bands.get(index) in (named or BANDS)]
    if not wanted:
        raise HarnessError(f"no test segment is in the band {' or '.join(named)}; choose another")
    if not request.by_band:
        return wanted
    queues = [[index for index in wanted if bands[index] == band] for band in BANDS]
    return [index for turn in zip_longest(*queues) for index in turn if index is not None]


def distinct_items(outputs: JudgedTexts, systems: Sequence[str], segment: int) -> list[Item]:
    """Each different output of the segment once, without those that equal a reference."""
    producers = defaultdict(list)
    for system in systems:
        if not outputs.is_exact(system, segment):
            producers[outputs.texts(system)[segment]].append(system)
    return [
        Item(segment, tuple(names), shown(text), outputs.digest(names[0], segment))
        for text, names in producers.items()
    ]


def unrated_items(
    segments: Sequence[list[Item]], criteria: Sequence[Criterion], stored: Judgements
) -> list[list[Item]]:
    rated = {
        (key.criterion, key.segment, key.system, rating.text)
        for key, rating in stored.ratings.items()
        if not key.control
    }

    def is_rated(item: Item) -> bool:
        return all(
            (c.name, item.segment, system, item.digest) in rated for c in criteria for system in item.systems
        )

    return [[item for item in items if not is_rated(item)] for items in segments]

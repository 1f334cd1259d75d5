"""Choosing the segments, and the outputs of them that need a judge."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from random import Random

from harness import defaults
from harness.corpus.matching import BANDS, band_of
from harness.errors import HarnessError, unknown_name
from harness.human.cell_text import shown
from harness.human.key import Item
from harness.human.outputs import Outputs
from harness.human.requests import SIZE, ExportRequest


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def choose_systems(outputs: Outputs, names: str) -> list[str]:
    usual = [name for name in outputs.systems if name not in defaults.UNJUDGED_SYSTEMS]
    chosen = [
        system for name in split_names(names) or ["all"] for system in (usual if name == "all" else [name])
    ]
    if not chosen:
        raise HarnessError(
            f"{outputs.run.paths.folder} has no finished system to judge; name one with --systems"
        )
    return [outputs.require(system) for system in dict.fromkeys(chosen)]


def sample_segments(outputs: Outputs, request: ExportRequest, seed: int) -> list[int]:
    """A larger size with the same seed extends the smaller sample."""
    order = list(range(len(outputs)))
    Random(f"sample {seed}").shuffle(order)
    if request.band or request.by_band:
        order = _within_bands(outputs, order, request)
    return sorted(order[: request.size or SIZE])


def _within_bands(outputs: Outputs, order: Sequence[int], request: ExportRequest) -> list[int]:
    for band in request.band:
        if band not in BANDS:
            raise unknown_name("band", band, BANDS)
    bands = {
        index: band_of(segment.match)
        for index, segment in enumerate(outputs.run.segments)
        if segment.match is not None
    }
    if not bands:
        raise HarnessError(
            "this run has no training data, and so no match bands; leave out --band and --by-band"
        )
    wanted = [index for index in order if bands.get(index) in (request.band or BANDS)]
    if not wanted:
        raise HarnessError(f"no test segment is in the band {' or '.join(request.band)}; choose another")
    if not request.by_band:
        return wanted
    queues = [[index for index in wanted if bands[index] == band] for band in BANDS]
    return [index for turn in zip_longest(*queues) for index in turn if index is not None]


def distinct_items(outputs: Outputs, systems: Sequence[str], segment: int) -> list[Item]:
    """Each different output of the segment once, without those that equal a reference."""
    producers = defaultdict(list)
    for system in systems:
        if not outputs.is_exact(system, segment):
            producers[outputs.texts(system)[segment]].append(system)
    return [
        Item(segment, tuple(names), shown(text), outputs.digest(names[0], segment))
        for text, names in producers.items()
    ]

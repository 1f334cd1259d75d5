"""What an export asks about: the judges, systems and criteria, the segments, and the outputs that need a judge."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from random import Random

from harness import defaults
from harness.corpus.matching import BANDS, band_named, band_of
from harness.errors import HarnessError
from harness.human.forms import WITHOUT_SOURCE, shown
from harness.human.request import SIZE, ExportRequest
from harness.plugins.options import split_list
from harness.store.blind_key import Item
from harness.store.criteria import (
    STANDARD,
    Criterion,
    folded_name,
    name_key,
    on_scale,
    parse_scales,
    scale_flag,
    scale_text,
)
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import Judgements


def choose_judges(names: str, stored: Judgements) -> list[str]:
    judges = split_list(names)
    if not judges:
        raise HarnessError("name the judges, as in --judges anna,ben")
    if len(set(map(name_key, judges))) < len(judges):
        raise HarnessError(f"--judges {names} names someone twice; give each judge a name of their own")
    return [stored.judges.get(name_key(judge), judge) for judge in judges]


def choose_systems(names: str, outputs: JudgedTexts) -> list[str]:
    usual = [name for name in outputs.systems if name not in defaults.UNJUDGED_SYSTEMS]
    chosen = [
        system for name in split_list(names) or ["all"] for system in (usual if name == "all" else [name])
    ]
    if not chosen:
        raise HarnessError(
            f"{outputs.run.paths.folder} has no finished system to judge; name one with --systems"
        )
    return [outputs.require(system) for system in dict.fromkeys(chosen)]


def choose_criteria(request: ExportRequest, stored: Mapping[str, Criterion]) -> list[Criterion]:
    """Those judged without the source come first, before the judge has seen it."""
    scales = parse_scales(request.scale)
    usual = stored if request.unjudged and stored else STANDARD
    names = dict.fromkeys([*map(folded_name, split_list(request.criteria) or usual), *filter(None, scales)])
    criteria = []
    for name in sorted(names, key=lambda name: name not in WITHOUT_SOURCE):
        known = stored.get(name) or STANDARD.get(name)
        scale = scales.get(name) or scales.get("") or (known and known.scale)
        if not scale:
            raise HarnessError(f"{name} has no scale; add one with {scale_flag(name)}")
        if name in stored and stored[name].scale != scale:
            raise HarnessError(
                f"this run has {name} ratings on {scale_text(stored[name].scale)}; keep that scale"
            )
        criteria.append(stored.get(name) or on_scale(name, scale))
    return criteria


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

"""What an export asks about: the judges, systems and criteria, the segments, and the outputs that need a judge."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import batched, product, zip_longest
from random import Random

from harness import defaults
from harness.corpus.matching import BANDS, band_named, band_of
from harness.errors import HarnessError
from harness.human.forms import WITHOUT_SOURCE, documents_of, shown
from harness.human.importing.labels import SystemNames
from harness.human.request import SIZE, ExportRequest
from harness.plugins.options import split_list
from harness.store.blind_key import Item
from harness.store.criteria import (
    ESA,
    MQM,
    PREFERENCE,
    STANDARD,
    Criterion,
    Protocol,
    folded_name,
    name_key,
    on_scale,
    parse_scales,
    scale_flag,
    scale_text,
)
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import Judgements
from harness.text import listed

LONGEST_DOCUMENT = 25
PASSAGE = 10
"""A longer document is sampled in passages of about so many segments, or a few would fill the sample."""
_USUAL = {criterion.protocol: criterion for criterion in (ESA, MQM, PREFERENCE)}

type Passage = Sequence[int]
"""Segments that are drawn together: a document, a part of a long one, or one segment."""


def choose_judges(names: str, stored: Judgements) -> list[str]:
    judges = split_list(names)
    if not judges:
        raise HarnessError("name the judges, as in --judges anna,ben")
    if len(set(map(name_key, judges))) < len(judges):
        raise HarnessError(f"--judges {names} names someone twice; give each judge a name of their own")
    return [stored.judges.get(name_key(judge), judge) for judge in judges]


def choose_systems(request: ExportRequest, outputs: JudgedTexts) -> list[str]:
    """A reference among them is added to `outputs`, under the name that it was first rated by."""
    rated = {place: name for name, place in outputs.references.items()}
    usual = [name for name in outputs.systems if name not in defaults.UNJUDGED_SYSTEMS]
    usual += rated.values() if request.unjudged or request.settle else ()
    known = SystemNames(outputs, ())

    def find(name: str) -> str:
        if (place := outputs.references.get(found := known.exactly(name))) is None:
            return outputs.require(name)
        if not outputs.has_source and place == 0:
            raise HarnessError(f"{name} cannot be judged in a run with no source; score with --source FILE")
        return rated.setdefault(place, found)

    names = split_list(request.systems) or ["all"]
    if not (chosen := [system for name in names for system in (usual if name == "all" else [find(name)])]):
        raise HarnessError(
            f"{outputs.run.paths.folder} has no finished system to judge; name one with --systems"
        )
    return list(dict.fromkeys(chosen))


def choose_criteria(request: ExportRequest, stored: Mapping[str, Criterion]) -> list[Criterion]:
    """Those judged without the source come first, before the judge has seen it."""
    scales, names = parse_scales(request.scale), list(map(folded_name, split_list(request.criteria)))
    if not names and (request.unjudged or request.settle):
        names = [name for name, criterion in stored.items() if request.protocol in (None, criterion.protocol)]
    earlier = {stored[name].protocol for name in names if name in stored}
    protocol: Protocol = request.protocol or min(earlier, default="scales")
    if earlier - {protocol}:
        raise HarnessError(
            f"this run has {listed([f'{name} by {stored[name].protocol}' for name in names if name in stored])}, "
            "and an export has one protocol; choose with --protocol or --criteria"
        )
    if protocol != "scales" and scales:
        raise HarnessError(f"--protocol {protocol} has a scale of its own; leave out --scale")
    if protocol in ("esa", "mqm") and (names[1:] or WITHOUT_SOURCE.intersection(names)):
        raise HarnessError(f"--protocol {protocol} asks about all errors at once; leave out --criteria")
    usual = _USUAL.get(protocol)
    names = list(dict.fromkeys([*(names or ([usual.name] if usual else STANDARD)), *filter(None, scales)]))
    criteria = []
    for name in sorted(names, key=lambda name: name not in WITHOUT_SOURCE):
        known = stored.get(name) or (replace(usual, name=name) if usual else STANDARD.get(name))
        scale = scales.get(name) or scales.get("") or (known and known.scale)
        if not scale:
            raise HarnessError(f"{name} has no scale; add one with {scale_flag(name)}")
        if name in stored and (stored[name].scale, stored[name].protocol) != (scale, protocol):
            raise HarnessError(
                f"this run has {name} ratings on {scale_text(stored[name].scale)}; keep that scale, or give the "
                "new ones another name with --criteria NAME"
            )
        criteria.append(known if known and (usual or name in stored) else on_scale(name, scale))
    return criteria


def passages_in_order(outputs: JudgedTexts, request: ExportRequest, seed: int) -> list[Passage]:
    """The same seed gives the same order, so a larger sample extends a smaller."""
    by_band = request.band or request.by_band
    documents = defaultdict(list)
    for index, document in enumerate(documents_of(outputs.run)):
        documents[(index,) if document is None or by_band else document].append(index)
    passages: list[Passage] = []
    for own in documents.values():
        parts = round(len(own) / PASSAGE) if len(own) > LONGEST_DOCUMENT else 1
        passages += batched(own, math.ceil(len(own) / parts), strict=False)
    Random(f"sample {seed}").shuffle(passages)
    if by_band:
        return [[index] for index in _within_bands(outputs, [index for (index,) in passages], request)]
    return passages


def sample_passages(
    order: Sequence[Passage], request: ExportRequest, size: int | None, begun: set[int]
) -> list[Passage]:
    """Whole ones, until they hold `size` segments. `--settle` takes only new ones, and `--unjudged` adds the old."""
    wanted = size or (0 if request.unjudged else SIZE)
    passages: list[Passage] = []
    elsewhere = begun.difference(*order)
    for passage in [*order, *([index] for index in sorted(elsewhere) if request.unjudged)]:
        own = [index for index in passage if not request.settle or index not in begun]
        passages.append(
            own if wanted > 0 else [index for index in own if request.unjudged and index in begun]
        )
        wanted -= len(own)
    return sorted(filter(None, passages), key=min)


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


def distinct_items(
    outputs: JudgedTexts, systems: Sequence[str], segment: int, *, with_exact: bool
) -> list[Item]:
    """Each different output of the segment once."""
    producers = defaultdict(list)
    for system in systems:
        text = outputs.texts(system)[segment]
        is_absent = (not text and system in outputs.references) or outputs.lacks(system, segment)
        if not is_absent and (with_exact or not outputs.is_exact(system, segment)):
            producers[text].append(system)
    return [
        Item(segment, tuple(names), shown(text), outputs.digest(names[0], segment))
        for text, names in producers.items()
    ]


def paired_items(items: Sequence[Item], pairs: Iterable[tuple[str, str]]) -> Iterator[Item]:
    """Of one segment, each two different texts that some pair of systems made, with that pair named first."""
    item_of, seen = {system: item for item in items for system in item.systems}, set()
    for pair in pairs:
        sides = [item_of[system] for system in pair if system in item_of]
        if len(both := frozenset(sides)) == 2 and both not in seen:
            seen.add(both)
            first, second = (
                replace(side, systems=tuple(dict.fromkeys((system, *side.systems))))
                for system, side in zip(pair, sides, strict=True)
            )
            yield replace(first, against=second)


def unrated_items(
    passages: Sequence[list[Item]], criteria: Sequence[Criterion], stored: Judgements, outputs: JudgedTexts
) -> list[list[Item]]:
    rated = {
        (key.criterion, key.segment, frozenset(filter(None, (key.system, key.against))))
        for key, rating in stored.ratings.items()
        if not key.control and rating.text == outputs.digest_of(key)
    }

    def is_rated(item: Item) -> bool:
        credited = product(*(side.systems for side in item.sides))
        return all((c.name, item.segment, frozenset(names)) in rated for names in credited for c in criteria)

    return [[item for item in items if not is_rated(item)] for items in passages]

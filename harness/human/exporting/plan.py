"""Who judges what, in which order."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from random import Random

from harness.digests import digest
from harness.errors import HarnessError
from harness.human.exporting.controls import degraded, repeated, share_of
from harness.human.requests import ExportRequest
from harness.languages import is_unspaced
from harness.store.blind_key import ID_DIGITS, Item, Key, Task
from harness.store.criteria import Criterion
from harness.store.judgements import Sample
from harness.store.manifest import Manifest


def assign(
    segments: Sequence[Sequence[Item]],
    judges: Sequence[str],
    request: ExportRequest,
    seed: int,
    language: str,
) -> dict[str, list[Item]]:
    """Each judge's items, controls included.

    All outputs of a segment go to the same judges, so a harsh judge weighs on every system alike.
    """
    random = Random(f"assign {seed}")
    order = random.sample(segments, len(segments))
    common = share_of(len(order), request.overlap)
    work = {judge: [item for items in order[:common] for item in items] for judge in judges}
    for items in sorted(order[common:], key=len, reverse=True):
        min(work.values(), key=len).extend(items)
    if not all(work.values()):
        raise HarnessError("there are more judges than segments to judge; raise --size or --overlap")
    separator = "" if is_unspaced(language) else " "
    return {
        judge: items
        + repeated(items, request.repeats, random)
        + degraded(items, request.degraded, random, separator)
        for judge, items in work.items()
    }


def make_key(
    manifest: Manifest,
    systems: Sequence[str],
    segments: Sequence[int],
    work: dict[str, list[Item]],
    criteria: Sequence[Criterion],
    seed: int,
) -> Key:
    """The same plan for the same run has the same ids, so exporting it again gives the same sheets."""
    export = "hj" + digest([manifest.id, repr((systems, segments, work, criteria, seed))])[:ID_DIGITS]
    items = list(dict.fromkeys(item for own in work.values() for item in own))
    places = {item: place for place, item in enumerate(items)}
    random = Random(f"order {seed}")
    numbers = iter(random.sample(range(16**ID_DIGITS), len(criteria) * sum(map(len, work.values()))))
    tasks = [
        Task(
            judge,
            criterion,
            tuple(
                (f"{export}-{next(numbers):0{ID_DIGITS}x}", places[item]) for item in _shuffled(own, random)
            ),
        )
        for judge, own in work.items()
        for criterion in criteria
    ]
    sample = Sample(export, tuple(systems), tuple(segments))
    return Key(sample, datetime.now(UTC).isoformat(), tuple(items), tuple(tasks))


def _shuffled(items: Sequence[Item], random: Random) -> Iterator[Item]:
    """In random order, with each control item about half a sheet away from its original."""
    positions = {(item.segment, item.digest): random.random() for item in items if not item.control}
    offsets = {"": 0.0, "repeat": 0.5, "degraded": 0.35}
    yield from sorted(
        items, key=lambda item: (positions[item.segment, item.digest] + offsets[item.control]) % 1
    )

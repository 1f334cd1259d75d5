"""Who judges what and in which order, with the control items that test a judge's consistency and attention."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from random import Random

from harness.digests import digest
from harness.errors import HarnessError
from harness.human.request import ExportRequest
from harness.languages import is_unspaced
from harness.store.blind_key import ID_DIGITS, Item, Key, Task
from harness.store.criteria import Criterion
from harness.store.judgements import Sample
from harness.store.manifest import Manifest

_FEWEST_WORDS = 3
_SPOILT_SHARE = 0.5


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
    common = _share_of(len(order), request.overlap)
    work = {judge: [item for items in order[:common] for item in items] for judge in judges}
    for items in sorted(order[common:], key=len, reverse=True):
        min(work.values(), key=len).extend(items)
    if not all(work.values()):
        raise HarnessError("there are more judges than segments to judge; raise --size or --overlap")
    separator = "" if is_unspaced(language) else " "
    return {
        judge: items
        + _repeated(items, request.repeats, random)
        + _degraded(items, request.degraded, random, separator)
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


def _repeated(items: Sequence[Item], percent: float, random: Random) -> list[Item]:
    return [replace(item, control="repeat") for item in random.sample(items, _share_of(len(items), percent))]


def _degraded(items: Sequence[Item], percent: float, random: Random, separator: str) -> list[Item]:
    """Copies in which half of the words give way to unrelated ones, which harms both sense and grammar.

    `separator` stands between words, and is empty for a language that has no spaces.
    """

    def words(item: Item) -> list[str]:
        return item.text.split() if separator else list(item.text)

    vocabulary = sorted({word for item in items for word in words(item)})
    long_enough = [item for item in items if len(words(item)) >= _FEWEST_WORDS]
    copies = []
    for item in random.sample(long_enough, min(len(long_enough), _share_of(len(items), percent))):
        spoilt = words(item)
        own = set(spoilt)
        if strangers := [word for word in random.choices(vocabulary, k=4 * len(spoilt)) if word not in own]:
            length = math.ceil(len(spoilt) * _SPOILT_SHARE)
            # The first word stays, so that a missing capital does not give the copy away.
            start = random.randint(1, len(spoilt) - length)
            spoilt[start : start + length] = strangers[:length]
            copies.append(replace(item, text=separator.join(spoilt), control="degraded"))
    return copies


def _share_of(count: int, percent: float) -> int:
    return math.ceil(count * percent / 100)

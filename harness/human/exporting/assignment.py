"""Who judges what and in which order, with the control items that test a judge's consistency and attention."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from random import Random

from harness.digests import digest
from harness.errors import HarnessError
from harness.human.forms import documents_of
from harness.human.request import ExportRequest
from harness.languages import is_unspaced
from harness.store.blind_key import ID_DIGITS, Item, Key, Task
from harness.store.criteria import Criterion
from harness.store.judgements import Sample
from harness.store.run import Run

_APART = 0.0, 0.5, 0.25
"""Where an item and its copies stand, as shares of a sheet."""
_FEWEST_WORDS = 3
_SPOILT_SHARE = 0.5


def assign(
    passages: Sequence[Sequence[Item]],
    judges: Sequence[str],
    request: ExportRequest,
    seed: int,
    language: str,
) -> dict[str, list[Item]]:
    """Each judge's items, controls included.

    All outputs of a passage go to the same judges, so a harsh judge weighs on every system alike.
    """
    random = Random(f"assign {seed}")
    order = random.sample(passages, len(passages))
    common = _share_of(len(order), request.overlap)
    work = {judge: [item for items in order[:common] for item in items] for judge in judges}
    for items in sorted(order[common:], key=len, reverse=True):
        min(work.values(), key=len).extend(items)
    if not all(work.values()):
        raise HarnessError(
            "there are more judges than segments or documents to judge; raise --size or --overlap"
        )
    separator = "" if is_unspaced(language) else " "
    for items in work.values():
        items += _repeated(items, request.repeats, random) + _degraded(
            items, request.degraded, random, separator
        )
        items[:] = [
            _turned(item, item.against) if item.against and random.random() < 0.5 else item for item in items
        ]
    return work


def _turned(first: Item, second: Item) -> Item:
    return replace(second, control=first.control, against=replace(first, control="", against=None))


def make_key(
    run: Run,
    sample: Sample,
    references: Mapping[str, int],
    work: dict[str, list[Item]],
    criteria: Sequence[Criterion],
    seed: int,
) -> Key:
    """The same plan for the same run has the same ids, so exporting it again gives the same sheets."""
    export = "hj" + digest([run.manifest.id, repr((sample, work, criteria, seed))])[:ID_DIGITS]
    items = list(dict.fromkeys(item for own in work.values() for item in own))
    places = {item: place for place, item in enumerate(items)}
    random, documents = Random(f"order {seed}"), documents_of(run)
    numbers = iter(random.sample(range(16**ID_DIGITS), len(criteria) * sum(map(len, work.values()))))
    tasks = [
        Task(
            judge,
            criterion,
            tuple(
                (f"{export}-{next(numbers):0{ID_DIGITS}x}", places[item])
                for item in _shuffled(own, documents, criterion, random)
            ),
        )
        for judge, own in work.items()
        for criterion in criteria
    ]
    created = datetime.now(UTC).isoformat()
    return Key(replace(sample, export=export), created, tuple(items), tuple(tasks), references)


def _shuffled(
    items: Sequence[Item], documents: Sequence[Hashable], criterion: Criterion, random: Random
) -> Iterator[Item]:
    """In random order, but for what is quicker to judge together.

    That is one system's translation of a document, in its order; or else, where errors are marked or texts
    compared, the translations of one source. A control stands far from its original, and chance decides which
    of the two is the one out of place.
    """
    copies = defaultdict(list)
    for item in items:
        copies[item.segment, frozenset(side.systems[0] for side in item.sides)].append(item)
    starts: dict[Hashable, float] = defaultdict(random.random)
    positions = {}
    for (segment, systems), own in copies.items():
        if documents[segment] is not None:
            start = starts["document", documents[segment], systems]
        else:
            start = random.random() if criterion.protocol == "scales" else starts[segment]
        for item, offset in zip(random.sample(own, len(own)), _APART, strict=False):
            positions[item] = (start + offset) % 1, segment, random.random()
    yield from sorted(items, key=positions.__getitem__)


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

"""How much of a test set its training data already holds: best matches, match bands and unknown words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from harness.errors import unknown_name
from harness.records import Pair
lazy from harness.corpus.fuzzy import FuzzyIndex

BAND_FLOORS = {"100": 100, "95-99": 95, "85-94": 85, "75-84": 75, "50-74": 50, "below 50": 0}
BANDS = tuple(BAND_FLOORS)
"""The names of the match bands, best first."""


@dataclass(frozen=True, slots=True)
class Overlap:
    """A test source's best fuzzy match in train, and the words of it that train lacks."""

    percent: int | None
    """None with no training data; 0, with no source or target, when nothing in train is at all alike."""
    source: str | None
    target: str | None
    unknown: tuple[str, ...]


def band_of(percent: int) -> str:
    return next(band for band, floor in BAND_FLOORS.items() if percent >= floor)


def band_named(name: str) -> str:
    """A band by its name, or by any percentage within it."""
    bare = name.casefold().replace("%", "").replace("<", "below").replace("below-", "below").replace(" ", "")
    if bare.isdecimal() and int(bare) <= 100:
        return band_of(int(bare))
    for band in BANDS:
        if band.replace(" ", "") == bare:
            return band
    raise unknown_name("band", name, BANDS)


def ranked_translations(pairs: Iterable[Pair]) -> dict[str, list[tuple[str, int]]]:
    """Each source's translations with their counts: by date, newest first; then by count; then last seen first.

    The source last seen comes last.
    """
    return {source: _ranked(own) for source, own in _by_source(pairs).items()}


def preferred_translations(pairs: Iterable[Pair]) -> dict[str, str]:
    """The first of each source's `ranked_translations`, in the same order."""
    return {source: _ranked(own)[0][0] for source, own in _by_source(pairs).items()}


def match_test_set(train: Sequence[Pair], sources: Sequence[str]) -> list[Overlap]:
    """One overlap per source. The match is the one that the `fuzzy` system translates with."""
    if not train:
        return [Overlap(None, None, None, ())] * len(sources)
    memory = preferred_translations(train)
    stored = list(memory)
    index = FuzzyIndex(stored)
    overlaps = []
    for source, match in zip(sources, index.best(sources), strict=True):
        unknown = index.unknown_words(source)
        if match is None:
            overlaps.append(Overlap(0, None, None, unknown))
        else:
            overlaps.append(Overlap(match.percent, stored[match.index], memory[stored[match.index]], unknown))
    return overlaps


def unknown_words(train: Sequence[Pair], sources: Sequence[str]) -> list[tuple[str, ...]]:
    """For each source, its words that no training source has."""
    index = FuzzyIndex([pair.source for pair in train])
    return [index.unknown_words(source) for source in sources]


def same_units(old: Sequence[Pair], new: Sequence[Pair], *, retranslated: bool = False) -> dict[int, int]:
    """For each place in `old`, where `new` has that unit, if it has. With `retranslated`, its target may differ.

    Labels tell repeats apart where they can, but a unit that has only moved is still the same.
    """
    labels = ("document", "context", "plural_form")
    keys = [
        (*labels, "id", "references"),
        (*labels, "references"),
        *([labels] * retranslated),
        ("references",),
    ]
    found: dict[int, int] = {}
    for key in (attrgetter("source", *names) for names in keys):
        taken, free = set(found.values()), dict[object, list[int]]()
        for place in reversed(range(len(new))):
            if place not in taken:
                free.setdefault(key(new[place]), []).append(place)
        for place, pair in enumerate(old):
            if place not in found and (candidates := free.get(key(pair))):
                found[place] = candidates.pop()
        if len(found) == len(old):
            break
    return dict(sorted(found.items()))


def _by_source(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    grouped: dict[str, list[Pair]] = {}
    for pair in pairs:
        # Taking an entry out and putting it back keeps the order of last appearance.
        own = grouped[pair.source] = grouped.pop(pair.source, [])
        own.append(pair)
    return grouped


def _ranked(pairs: Sequence[Pair]) -> list[tuple[str, int]]:
    if len(pairs) == 1:
        return [(pairs[0].target, 1)]
    dates: dict[str, str] = {}
    for pair in pairs:
        dates[pair.target] = max(dates.get(pair.target, ""), pair.date or "")
    by_count = Counter(pair.target for pair in reversed(pairs)).most_common()
    return sorted(by_count, key=lambda entry: dates[entry[0]], reverse=True)

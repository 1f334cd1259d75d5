"""Which source token each token of a translation stands for, so that no system has to say."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence

from harness_plugins.language.alignment import Alignment
from harness_plugins.language.bitext import Bitext

Partners = Mapping[str, Mapping[str, float]]
"""For a target key, the source keys that it translates, with the strength of each from 0 to 1."""

UNLINKED = -1
_MOST_PARTNERS = 8
_NEAREST = 4
_WEAKEST = 0.02
_DISTANCE_COST = 0.15
_REUSE_SHARE = 0.3
"""What is left of a link's strength when its source token is taken already."""


def learn_partners(bitext: Bitext, alignment: Alignment) -> Partners:
    partners = {}
    for target, key in enumerate(bitext.target.words):
        strengths = [
            (bitext.source.words[source], (backward * alignment.forward.probability(source, target)) ** 0.5)
            for source, backward in alignment.backward.translations(target)[:_MOST_PARTNERS]
            if source and backward >= _WEAKEST
        ]
        if strong := {
            word: round(float(strength), 3) for word, strength in strengths if strength >= _WEAKEST
        }:
            partners[key] = strong
    return partners


def _near(places: list[int], expected: int) -> list[int]:
    """Only the nearest few uses of a word, or a long and repetitive segment would take quadratic time."""
    if len(places) <= _NEAREST:
        return places
    middle = bisect_left(places, expected)
    return places[max(0, middle - _NEAREST) : middle + _NEAREST]


def link(source: Sequence[str], target: Sequence[str], partners: Partners) -> list[int]:
    """For each target key, the place of the same key or its strongest partner, near where the last link led."""
    places = defaultdict(list)
    for place, key in enumerate(source):
        places[key].append(place)
    present = places.keys()
    links = []
    taken = set()
    expected = 0
    for key in target:
        strengths = partners.get(key, {})
        best, best_strength = UNLINKED, 0.0
        for partner in (key,) if key in places else filter(present.__contains__, strengths):
            for place in _near(places[partner], expected):
                strength = strengths[partner] if partner != key else 1.0
                strength /= 1 + _DISTANCE_COST * abs(place - expected)
                if place in taken:
                    strength *= _REUSE_SHARE
                if strength > best_strength:
                    best, best_strength = place, strength
        links.append(best)
        if best != UNLINKED:
            taken.add(best)
            expected = best + 1
    return links

"""Recombination, as published: the longest fragments first, joined in the source's order."""

from collections.abc import Iterator, Sequence
from heapq import nlargest

from harness_plugins.systems.marker.chunks import NO_CATEGORY
from harness_plugins.systems.marker.lookup import Fragment, Fragments, Recombination, Span
from harness_plugins.systems.marker.stores import Stores

type Openings = dict[int, tuple[int, int]]
"""For each chunk of the input that has markers, by the start of its body: its own start, and its category."""


def recombine(
    fragments: Fragments, openings: Openings, stores: Stores, roles: Sequence[int], most: int
) -> list[Recombination]:
    """The best candidates by the product of their fragments' weights. `roles` are those of the target's words."""
    ranked = [Recombination(0.0, [])]
    for options in sorted(
        _longest_first(fragments, openings, stores, roles), key=lambda options: options[0].start
    ):
        longer = ((score + option.score, used, option) for score, used in ranked for option in options)
        best = nlargest(most, longer, key=lambda candidate: candidate[0])
        ranked = [Recombination(score, [*used, option]) for score, used, option in best]
    # Markers that train mostly leaves out must not add up to an empty translation.
    return [each for each in ranked if any(part.tokens for part in each.fragments)]


def _longest_first(
    fragments: Fragments, openings: Openings, stores: Stores, roles: Sequence[int]
) -> Iterator[list[Fragment]]:
    """The options for each span of a cover of the input. Every single token has some, so a cover is found."""
    choices = [{span: options} for span, options in fragments.items()]
    for (body, end), options in fragments.items():
        start, category = openings.get(body, (body, NO_CATEGORY))
        templates = [
            each for each in options if each.row >= 0 and stores.source_categories[each.row] >> category & 1
        ]
        if templates and (start, body) in fragments:
            markers = _of_category(fragments[start, body], stores.target_categories[templates[0].row], roles)
            choices.append({(start, body): markers, (body, end): templates})

    def precedence(choice: dict[Span, list[Fragment]]) -> tuple[int, int, float]:
        """Of equally long ones, a chunk goes before a template, and then the one that train has more often."""
        *_, (best, *_) = choice.values()
        count = stores.totals[best.row, 0] if best.row >= 0 else 0
        return sum(start - end for start, end in choice), len(choice), -count

    covered: set[int] = set()
    for choice in sorted(choices, key=precedence):
        places = [place for span in choice for place in range(*span)]
        if covered.isdisjoint(places):
            covered.update(places)
            yield from choice.values()


def _of_category(markers: list[Fragment], category: int, roles: Sequence[int]) -> list[Fragment]:
    """The translations of a marker that can fill a template's slot; all of them, if none can."""
    fitting = [
        each for each in markers if (roles[each.tokens[0]] if each.tokens else NO_CATEGORY) == category
    ]
    return fitting or markers

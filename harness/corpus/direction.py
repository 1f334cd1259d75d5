"""Which way the units of some files translate, and turning them the way that is wanted."""

from collections.abc import Sequence
from dataclasses import replace

from harness.corpus.translation_units import Units
from harness.formats.language_tags import OtherLanguagesError, find_tag, undecided_languages
from harness.records import Languages


def declared_languages(found: Sequence[Units], where: object) -> Languages:
    """The one direction that the files give."""
    declared = dict.fromkeys(units.languages for units in found if all(units.languages))
    directions = [Languages(source, target) for source, target in declared if source and target]
    if not directions or not set(directions) <= {directions[0], directions[0].reversed()}:
        raise undecided_languages(where, {tag for units in found for tag in units.languages if tag})
    return directions[0]


def orient(found: Sequence[Units], wanted: Languages, where: object) -> tuple[list[Units], list[Units]]:
    """The units that are in the wanted languages, turned to that direction, and the others."""
    present = {tag for units in found for tag in units.languages if tag}
    source, target = (find_tag(tag, present, where) for tag in (wanted.source, wanted.target))
    kept, others = [], []
    for units in found:
        first, second = units.languages
        if first in (None, source) and second in (None, target):
            kept.append(units)
        elif first in (None, target) and second in (None, source):
            kept.append(replace(units, sources=units.targets, targets=units.sources, other_targets=[]))
        else:
            others.append(units)
    if others and not kept:
        raise OtherLanguagesError(where, wanted, present)
    return kept, others

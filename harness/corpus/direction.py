"""Which way the units of some files translate, and turning them the way that is wanted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from harness.formats import FORMATS
from harness.formats.language_tags import (
    OtherLanguagesError,
    find_tag,
    matching_tags,
    remark_on_varieties,
    undecided_languages,
    varieties,
)
from harness.formats.units import Units
from harness.records import Languages


def declared_languages(found: Sequence[Units], where: object) -> Languages:
    """The one direction that the files give."""
    declared = dict.fromkeys(units.languages for units in found if all(units.languages))
    directions = [Languages(source, target) for source, target in declared if source and target]
    # A project's catalogue of its own language translates nothing.
    directions = [languages for languages in directions if languages.source != languages.target] or directions
    if not directions or not set(directions) <= {directions[0], directions[0].reversed()}:
        raise undecided_languages(where, {tag for units in found for tag in units.languages if tag})
    return directions[0]


def orient(found: Sequence[Units], wanted: Languages, where: object) -> tuple[list[Units], list[Units]]:
    """The units that are in the wanted languages, turned to that direction, and the others."""
    found = _with_source_language(found, wanted)
    present = {tag for units in found for tag in units.languages if tag}
    source, target = (find_tag(tag, present, where) for tag in (wanted.source, wanted.target))
    sources, targets = (
        {None, tag, *_same_language(tag, other, found)} for tag, other in ((source, target), (target, source))
    )
    kept, others = [], []
    for units in found:
        first, second = units.languages
        if first in sources and second in targets:
            kept.append(units)
        elif first in targets and second in sources:
            kept.append(replace(units, pairs=[pair.reversed() for pair in units.pairs]))
        else:
            others.append(units)
    if others and not kept:
        raise OtherLanguagesError(where, wanted, present)
    for place, units in enumerate(
        kept
    ):  # What one file has in other languages is counted with the rest of it.
        if count := sum(len(other.pairs) for other in others if other.file == units.file):
            kept[place] = replace(units, skipped=units.skipped + Counter({"in other languages": count}))
            others = [other for other in others if other.file != units.file]
    for tag, kin in ((source, sources), (target, targets)):
        remark_on_varieties(
            where, tag or "", {own for units in kept for own in units.languages if own and own in kin}
        )
    return kept, others


def _with_source_language(found: Sequence[Units], wanted: Languages) -> Sequence[Units]:
    """A catalogue names only its own language. Its messages are in the one that has none, or else in English."""

    def is_catalogue(units: Units) -> bool:
        return FORMATS.get(units.file.suffix) == "catalogues" and units.languages[0] is None

    translated = {tag for units in found if is_catalogue(units) and (tag := units.languages[1])}
    if not all(matching_tags(tag, translated) for tag in (wanted.source, wanted.target)):
        return found
    return [
        replace(units, languages=("en", units.languages[1])) if is_catalogue(units) else units
        for units in found
    ]


def _same_language(tag: str | None, other: str | None, found: Sequence[Units]) -> list[str]:
    """`en-US` goes with `en`, unless both are translations of the same text, as `pt` and `pt-BR` often are."""

    def translated_into(language: str) -> set[str]:
        return {pair.source for units in found if units.languages[1] == language for pair in units.pairs}

    present = {own for units in found for own in units.languages if own and own != other}
    kin = varieties(tag, present) if tag else []
    own = translated_into(tag) if tag and kin else set()
    # gettext's locales are languages in their own right.
    locales = {units.languages[1] for units in found if FORMATS.get(units.file.suffix) == "catalogues"}
    texts = {variety: translated_into(variety) for variety in kin if variety not in locales}
    return [variety for variety, its in texts.items() if 2 * len(own & its) <= min(len(own), len(its))]

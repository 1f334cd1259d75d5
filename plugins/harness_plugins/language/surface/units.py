"""A unit stays its unit. Keys have no case, so a system that has learnt `Mo` for `MB` would give it for `Mb` too."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from harness.api import Pair, Tables
from harness_plugins.language.surface.batch import Partners

_UNIT = r"[kKMGTP]i?(?:[bB](?:it|ps)?|o)|[kmMG]?(?:W|Wh|V|Hz|Pa)|mAh?|[mck]m|[mk]g|[mµn]s|p[xt]"
_QUANTITY = re.compile(rf"(%[\w.$()]*[a-z\d]|\{{\w*\}}|\d+)\s?({_UNIT})(?![A-Za-z\d])")
_LETTERS = r"[A-Za-zÀ-ԯ]+"


def learn_units(pairs: Iterable[Pair], partners: Partners) -> Tables:
    """What train has for each unit as it is written, most often first."""
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    whole = re.compile(rf"(?<![A-Za-z])(?:{_UNIT})(?![A-Za-z\d])")
    for pair in pairs:
        units = whole.findall(pair.source)
        for unit in units:
            words = re.findall(_LETTERS, pair.target)
            # `MB or GB` says nothing on which is which.
            if unit in words or len(set(units)) == 1:
                own = [word for word in words if unit.lower() in partners.get(word.lower(), ())]
                found[unit].update([unit] if unit in words else own)
    return {"surface_units": {unit: [word for word, _ in own.most_common()] for unit, own in found.items()}}


def keep_units(source: str, text: str, units: Mapping[str, Sequence[str]], partners: Partners) -> str:
    """After each number that had a unit, a unit is one that train has for it, or else the source's."""
    place = 0
    for number, unit in _QUANTITY.findall(source):
        written = re.compile(rf"(?<!\d){re.escape(number)}\s?({_LETTERS})").search(text, place)
        if not written:
            continue
        word, place = written[1], written.end()
        is_unit = re.fullmatch(_UNIT, word, re.IGNORECASE) or unit.lower() in partners.get(word.lower(), ())
        if is_unit and word != unit and word not in units.get(unit, ()):
            right = next((own for own in units.get(unit, ()) if len(own) <= len(unit) + 1), unit)
            text, place = text[: written.start(1)] + right + text[place:], written.start(1)
    return text

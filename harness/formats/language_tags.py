"""Finding the languages that the user asked for among those that files and their names give."""

import re
from collections.abc import Collection, Iterable
from functools import cache

lazy import langcodes

from harness.errors import HarnessError
from harness.formats.remarks import remark
from harness.languages import standard_tag
from harness.records import Languages

_TAG = r"[a-z]{2,3}(?:[-_](?:han[st]|latn|cyrl|arab))?(?:[-_](?:[a-z]{2}|\d{3}))?"
_WHOLE_TAG = re.compile(rf"{_TAG}(?:@\w+)?", re.IGNORECASE)
_REGION = re.compile(r"-(?:[A-Z]{2}|\d{3})(?=-|$)")
_REGIONAL = r"[a-z]{2,3}(?:[-_][A-Z][a-z]{3})?(?:[-_][A-Z]{2})?"
_DIRECTIONS = (
    re.compile(rf"(?<![^\W_])(?=({_REGIONAL})(?:[-_]to[-_]|[-_2])({_REGIONAL})(?![^\W_]))"),
    re.compile(r"(?<![^\W_])(?=([a-z]{2}_[a-z]{2})-([a-z]{2}_[a-z]{2})(?![^\W_]))", re.IGNORECASE),
    re.compile(r"(?<![^\W_])(?=([a-z]{2}-[a-z]{2})_([a-z]{2}-[a-z]{2})(?![^\W_]))", re.IGNORECASE),
    re.compile(r"(?<![^\W_])(?=([A-Z]{2})[-_2]([A-Z]{2})(?![^\W_]))"),
)


class OtherLanguagesError(HarnessError):
    """A file is sound, but lacks the languages asked for. In a folder it is passed over."""

    def __init__(self, where: object, wanted: Languages, present: Iterable[str]) -> None:
        self.present = sorted(present)
        super().__init__(
            f"{where} has no {wanted.source} text with {wanted.target} translations; its languages are "
            f"{_listed(self.present)}. Choose two with --langs"
        )


@cache
def declared_tag(text: str) -> str:
    """What a file declares to be a language tag, in standard spelling if it has one."""
    try:
        return standard_tag(text)
    except HarnessError:
        return text.strip().lower()


def guessed_tag(word: str, wanted: Languages | None = None) -> str | None:
    """The language that a word from a heading or a file name is the code of, if any."""
    if not _WHOLE_TAG.fullmatch(word):
        return None
    return likely_language(declared_tag(word), wanted)


def likely_language(tag: str, wanted: Languages | None) -> str | None:
    """Nearly any three letters name some language (`src`, `ref`, `key`), so those count only if asked for."""
    if wanted and is_wanted(tag, wanted):
        return tag
    return tag if len(_base(tag)) == 2 and langcodes.tag_is_valid(tag) else None


def is_wanted(tag: str, wanted: Languages) -> bool:
    """Whether the tag is of either language, in any region or script."""
    return _base(tag) in (_base(wanted.source), _base(wanted.target))


def languages_in_name(name: str) -> Languages | None:
    """The direction in a name such as `office-en-fr`, `tm_en-US_fr-CA.tmx` or `EN-DE`."""
    candidates = [found.groups() for pattern in _DIRECTIONS for found in pattern.finditer(name)]
    # The longest first, as `en_us-fr_ca` also holds `fr_ca`; of equals the last, as in `my-en-fr`.
    for sides in sorted(candidates, key=lambda sides: len("".join(sides)))[::-1]:
        source, target = map(guessed_tag, sides)
        if source and target and source != target:
            return Languages(source, target)
    return None


def find_tag(wanted: str, present: Collection[str], where: object) -> str | None:
    """The tag among `present` that `wanted` means: `en` finds `en-US` when that is the only English."""
    found = matching_tags(wanted, present)
    if len(found) > 1:
        raise HarnessError(
            f"{where} has more than one kind of '{wanted}'; its languages are {_listed(present)}. "
            "Name the one you mean with --langs, as in en_US-fr_CA"
        )
    return found[0] if found else None


def matching_tags(wanted: str, present: Collection[str]) -> list[str]:
    if wanted in present:
        return [wanted]
    subtags = set(wanted.split("-"))
    kin = sorted({tag for tag in present if _base(tag) == _base(wanted)})
    return (
        [tag for tag in kin if subtags <= set(tag.split("-"))]
        or [tag for tag in kin if _in_full(tag) == _in_full(wanted)]
        or [tag for tag in kin if subtags >= set(tag.split("-"))]
    )


def varieties(tag: str, present: Iterable[str]) -> list[str]:
    """The other tags present that are this one with a region, or without its region, in the same script."""

    def is_regional(longer: str, shorter: str) -> bool:
        return _REGION.sub("", longer) == shorter != longer and _script(longer) == _script(shorter)

    return sorted(other for other in present if is_regional(other, tag) or is_regional(tag, other))


def remark_on_varieties(where: object, tag: str, taken: Collection[str]) -> None:
    if others := set(taken) - {tag}:
        remark(f"{where} mixes {tag} with {_listed(others)}, and all were read as one language.")


def choose_languages(
    present: Collection[str], wanted: Languages | None, source: str | None, where: object
) -> Languages:
    """Two of the tags present: those wanted, or else the only two, with `source` first."""
    if wanted:
        first, second = (find_tag(tag, present, where) for tag in (wanted.source, wanted.target))
        if first is None or second is None or first == second:
            raise OtherLanguagesError(where, wanted, present)
        return Languages(first, second)
    # Of `en` and `en-US`, the first stands for both.
    distinct = [tag for tag in present if not any(len(kin) < len(tag) for kin in varieties(tag, present))]
    distinct = distinct if len(present) > 2 else list(present)
    first = find_tag(source, distinct, where) if source and len(distinct) == 2 else None
    if first is None:
        raise undecided_languages(where, present)
    return Languages(first, next(tag for tag in distinct if tag != first))


def undecided_languages(where: object, present: Collection[str]) -> HarnessError:
    found = f" (it has {_listed(present)})" if present else ""
    return HarnessError(
        f"{where} does not say which language to translate from and which into{found}; "
        "give them as in --langs en-fr"
    )


def _base(tag: str) -> str:
    return tag.partition("-")[0]


def _in_full(tag: str) -> str:
    """With its usual script and region, so that `zh-Hans` is `zh-CN`."""
    return str(langcodes.get(tag).maximize()) if langcodes.tag_is_valid(tag) else tag


def _script(tag: str) -> list[str]:
    return _in_full(tag).split("-")[1:2]


def _listed(tags: Iterable[str]) -> str:
    return ", ".join(sorted(set(tags))) or "not named"

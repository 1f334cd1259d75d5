"""Language tags, in any of the ways that people and tools spell them."""

import re
from functools import cache

lazy import langcodes

from harness.errors import HarnessError
from harness.records import Languages

_UNSPACED = frozenset({"zh", "yue", "lzh", "wuu", "ja", "th", "lo", "km", "my", "bo", "dz"})
_COUNTRY_FOR_LANGUAGE = {"jp": "ja", "cn": "zh"}
"""Common slips that are no language's code, and that would get these languages the wrong tokeniser."""
_SCRIPTS = {"latin": "Latn", "latn": "Latn", "cyrillic": "Cyrl", "cyrl": "Cyrl", "devanagari": "Deva"}
"""The modifiers of a POSIX locale that name one. Any other still makes a variety of its own."""


@cache
def standard_tag(tag: str) -> str:
    """`fr_ca.UTF-8` gives `fr-CA`, `sr@latin` gives `sr-Latn`, and `deu` gives `de`. Any well-formed tag will do."""
    locale, _, modifier = tag.strip().partition("@")
    language, *subtags = re.split("[-_]", locale.partition(".")[0])
    modifier = modifier.partition(".")[0].lower()
    if modifier in _SCRIPTS:
        subtags.insert(0, _SCRIPTS[modifier])
    elif modifier not in ("", "euro"):
        subtags += [modifier] if modifier == "valencia" else ["x", modifier[:8]]
    bare = "-".join([_COUNTRY_FOR_LANGUAGE.get(language.lower(), language), *subtags])
    # Loading the tag tables takes longer than a small scoring job, and a plain `fr` needs none of them.
    if re.fullmatch("[a-z]{2}", bare) and bare not in {"in", "iw", "ji", "jw", "mo", "sh", "tl"}:
        return bare
    try:
        return langcodes.standardize_tag(bare, macro=True)
    except ValueError:
        raise HarnessError(f"'{tag}' is not a language tag; write one like en, fr_CA or zh_Hant") from None


def base_language(tag: str) -> str:
    """The language without its script or region: `pt` for `pt-BR`."""
    return standard_tag(tag).partition("-")[0]


def is_unspaced(tag: str) -> bool:
    """Whether the language is written without spaces between words."""
    return base_language(tag) in _UNSPACED and "-Latn" not in standard_tag(tag)


def parse_languages(text: str) -> Languages:
    """Read `en-fr` or `en_US-fr_CA`."""
    sides = text.strip().split("-")
    if len(sides) > 2:
        # In `en-US-zh-Hant`, only a language is in lower case.
        sides = re.split(r"-(?=[a-z]{2,3}(?:[-_]|$))", text.strip())
    if len(sides) != 2 or not all(sides):
        raise HarnessError(
            f"--langs {text}: give source and target around one hyphen, as in en-fr or en_US-fr_CA"
        )
    return Languages(standard_tag(sides[0]), standard_tag(sides[1]))

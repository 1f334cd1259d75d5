"""Reading language tags for engines that have codes and names of their own."""

from collections.abc import Iterable

from harness.api import base_language, standard_tag

_SERVICE_SPELLINGS = {"no": "nb", "fil": "tl"}


def service_code(tag: str) -> str:
    """The language without its region, as translation services spell it."""
    language = base_language(tag)
    return _SERVICE_SPELLINGS.get(language, language)


def is_traditional_chinese(tag: str) -> bool:
    """True of `zh-TW` and `zh-HK` as well as `zh-Hant`."""
    import langcodes

    return langcodes.get(tag).maximize().script == "Hant"


def english_name(tag: str) -> str:
    """`French (Canada)` for `fr-CA`."""
    import langcodes

    return langcodes.get(tag).display_name("en")


def nearest_code(tag: str, codes: Iterable[str]) -> str | None:
    """The engine's code for the same language and script: `zho_Hant` for `zh-TW`, `fr_XX` for `fr`."""
    import langcodes

    language = langcodes.get(tag).language
    by_tag = {standard_tag(code): code for code in sorted(codes, reverse=True)}
    same = sorted(known for known in by_tag if langcodes.get(known).language == language)
    nearest = langcodes.closest_supported_match(tag, same)
    return by_tag[nearest] if nearest else None

"""Reading language tags for engines that have codes and names of their own.

A region may be dropped when an engine has no code for it. A target's language and script never are.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from harness.api import HarnessError, NotApplicableError, standard_tag

if TYPE_CHECKING:
    from langcodes import Language

Side = Literal["source", "target"]

_ALIASES = {
    "no": "nb",
    # Members of a macrolanguage that engines offer in its place, where CLDR prefers another or none.
    "azb": "az-Arab",
    "fuv": "ff",
    "gom": "kok",
    "pbt": "ps",
    "quy": "qu",
    "tw": "ak",
    "zlm": "ms",
    # The makers' own codes: OPUS's, and M2M100's for Northern Sotho.
    "pob": "pt-BR",
    "jap": "ja",
    "ns": "nso",
}
_SERVICE_SPELLINGS = {"fil": "tl"}


def parse_tag(tag: str) -> Language:
    """One form for all the spellings of a language: `nor`, `no` and `nob` give `nb`."""
    import langcodes

    language, hyphen, rest = standard_tag(tag).partition("-")
    alias = langcodes.get(_ALIASES.get(language, language))
    return alias.update(langcodes.get(f"{alias.language}{hyphen}{rest}"))


def script_of(language: Language) -> str | None:
    """The script that a tag names or implies: `Hant` for `zh-TW`. None if CLDR knows of none."""
    from langcodes.data_dicts import LIKELY_SUBTAGS

    script = language.maximize().script if language.language in LIKELY_SUBTAGS else language.script
    return "Kore" if script == "Hang" else script


def service_code(side: Side, tag: str) -> str:
    """The bare language, as translation services spell it. That gets a target in its usual script."""
    language = parse_tag(tag)
    code = str(language.language)
    if side == "target" and not nearest_code(side, tag, [code]):
        raise NotApplicableError(
            f"the service cannot be asked for the script of {tag}; "
            f"if it has a code for it, or writes {code} in that script, set target_code"
        )
    return _SERVICE_SPELLINGS.get(code, code)


def english_name(tag: str) -> str:
    """`French (Canada)` for `fr-CA`."""
    import langcodes

    language = langcodes.get(tag)
    return language.display_name("en") + "".join(f" ({variant})" for variant in language.variants or ())


def nearest_code(side: Side, tag: str, codes: Iterable[str]) -> str | None:
    """The engine's code for the same language and script: `zho_Hant` for `zh-TW`, `fr_XX` for `fr`."""
    import langcodes

    wanted, ranks = parse_tag(tag), {}
    for code in sorted(codes):
        try:
            known = parse_tag(code)
        except HarnessError:
            continue
        scripts = {script_of(wanted), script_of(known)} - {None}
        if known.language == wanted.language and (len(scripts) < 2 or side == "source"):
            ranks[code] = (
                len(scripts) < 2,
                _agreement(wanted.territory, known.territory),
                _agreement(wanted.variants, known.variants),
                known.script is not None or "_" in code,
                # Twi and Akan are one language to CLDR, and two to NLLB.
                langcodes.get(code).language == langcodes.get(tag).language,
            )
    return max(ranks, key=ranks.__getitem__, default=None)


def _agreement(wanted: object, known: object) -> int:
    """The wanted variety is best, and no particular variety is better than another one."""
    return 0 if not known else 1 if known == wanted else -1

"""Reading language tags for engines that have codes and names of their own.

A region may be dropped when an engine has no code for it. A target's language and script never are.
"""

from collections.abc import Iterable, Mapping
from typing import Literal

lazy import langcodes
lazy from langcodes.data_dicts import LIKELY_SUBTAGS

from harness.api import HarnessError, NotApplicableError, standard_tag

type Side = Literal["source", "target"]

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


def parse_tag(tag: str) -> langcodes.Language:
    """One form for all the spellings of a language: `nor`, `no` and `nob` give `nb`."""
    language, hyphen, rest = standard_tag(tag).partition("-")
    alias = langcodes.get(_ALIASES.get(language, language))
    return alias.update(langcodes.get(f"{alias.language}{hyphen}{rest}"))


def _script(language: langcodes.Language) -> str | None:
    """The script that a tag names or implies: `Hant` for `zh-TW`. None if CLDR knows of none."""
    script = language.maximize().script if language.language in LIKELY_SUBTAGS else language.script
    return "Kore" if script == "Hang" else script


def service_code(side: Side, tag: str, variants: Mapping[str, str]) -> str:
    """The service's own code among `variants`, or else the bare language, which gets its usual script."""
    if variant := nearest_code(side, tag, variants):
        return variants[variant]
    code = str(parse_tag(tag).language)
    if side == "target" and not nearest_code(side, tag, [code]):
        raise NotApplicableError(
            f"the service cannot be asked for the script of {tag}; "
            f"if it has a code for it, or writes {code} in that script, set target_code"
        )
    return _SERVICE_SPELLINGS.get(code, code)


def english_name(tag: str) -> str:
    """`French (Canada)` for `fr-CA`."""
    language = langcodes.get(tag)
    return language.display_name("en") + "".join(f" ({variant})" for variant in language.variants or ())


def nearest_code(side: Side, tag: str, codes: Iterable[str]) -> str | None:
    """The engine's code for the same language and script: `zho_Hant` for `zh-TW`, `fr_XX` for `fr`."""
    wanted, ranks = parse_tag(tag), {}
    for code in sorted(codes):
        try:
            known = parse_tag(code)
        except HarnessError:
            continue
        scripts = {_script(wanted), _script(known)} - {None}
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

"""What the corpora made of translated software share."""

from collections.abc import Iterable
from contextlib import suppress

from harness import api
from harness.api import HarnessError, Languages, base_language, standard_tag


def find_locale(language: str, names: Iterable[str], where: object) -> str | None:
    """Which of the names, such as `fr_FR` or `en-US`, is for the language. Names that are no tag are ignored."""
    by_tag: dict[str, str] = {}
    for name in sorted(names):
        with suppress(HarnessError):
            by_tag.setdefault(standard_tag(name), name)
    tag = api.find_tag(language, by_tag, where)
    return by_tag[tag] if tag else None


def translated_language(languages: Languages, corpus: str) -> str:
    """The side that is not the English original."""
    if base_language(languages.source) == "en":
        return languages.target
    if base_language(languages.target) == "en":
        return languages.source
    raise HarnessError(f"the {corpus} corpus has English on one side, so it has no {languages}")

"""gettext's plural forms: which form goes with which source, by a catalogue's own rule."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from gettext import c2py
from typing import NamedTuple

lazy from babel import Locale, UnknownLocaleError
lazy from babel.messages.plurals import PLURALS
lazy from babel.plural import to_gettext

from harness.languages import base_language
from harness.records import Pair

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
DEFAULT_RULE = "nplurals=2; plural=(n != 1);"
"""What gettext applies to a catalogue that states none."""

_RULE = re.compile(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;\n]+);?")


class Forms(NamedTuple):
    total: int
    singular: int
    """The one for n = 1, which in Arabic is the second."""


def rule_in(header: str) -> str | None:
    """None also for a rule that gettext could not use, such as a template's `nplurals=INTEGER`."""
    found = _RULE.search(header)
    return found[0].strip() if found and forms_of(found[0]) else None


@lru_cache(maxsize=64)
def forms_of(rule: str) -> Forms | None:
    found = _RULE.search(rule)
    try:
        forms = Forms(int(found[1]), int(c2py(found[2])(1))) if found else None
    except ValueError, ArithmeticError:
        return None
    return forms if forms and 0 <= forms.singular < forms.total else None


@lru_cache(maxsize=64)
def cldr_rule(language: str) -> str | None:
    """One with a form for each of the language's CLDR categories, in their order."""
    try:
        return to_gettext(Locale.parse(base_language(language)).plural_form)
    except UnknownLocaleError, ValueError:
        return None


def gettext_rule(language: str) -> str | None:
    """The one that the language's catalogues usually have."""
    usual = PLURALS.get(language.replace("-", "_")) or PLURALS.get(base_language(language))
    rule = "nplurals={}; plural={};".format(*usual) if usual else cldr_rule(language)
    # Few catalogues have the form for millions that CLDR gives the Romance languages.
    if rule and "1000000" in rule and forms_of(rule) == (3, 0):
        return "nplurals=2; plural=(n > 1);" if 0 in numbers_taking(0, rule) else DEFAULT_RULE
    return rule


@lru_cache(maxsize=256)
def numbers_taking(form: int, rule: str) -> set[int]:
    """Those below 200."""
    found = _RULE.search(rule)
    try:
        form_of = c2py(found[2] if found else "")
        return {number for number in range(200) if form_of(number) == form}
    except ValueError, ArithmeticError:
        return set()


def by_message(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    """Each pair alone, or with the other plural forms of its message."""
    message: list[Pair] = []
    for pair in pairs:
        if message and not _continues(message, pair):
            yield message
            message = []
        message.append(pair)
    if message:
        yield message


def _continues(message: list[Pair], pair: Pair) -> bool:
    first = message[0]
    if pair.plural_form is None or first.plural_form is None:
        return False
    if (pair.context, pair.plural_rule, pair.document) != (first.context, first.plural_rule, first.document):
        return False
    forms = forms_of(pair.plural_rule or DEFAULT_RULE)
    if forms and forms.total == 1:  # Singular and plural then share the one form.
        return len(message) == 1 and pair.target == first.target
    is_singular = forms and pair.plural_form == forms.singular
    return not is_singular and all(pair.plural_form != earlier.plural_form for earlier in message)

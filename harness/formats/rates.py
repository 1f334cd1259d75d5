"""The file of `--rates`: what the user pays translators and engines."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
lazy import tomllib

from harness.errors import HarnessError, unknown_name
from harness.formats.files import one_file
from harness.formats.language_tags import matching_tags
from harness.languages import base_language, standard_tag

REPETITIONS = "repetitions"
PRICED_BANDS = ("100", REPETITIONS, "95-99", "85-94", "75-84", "50-74", "below 50")
"""The match bands, and repetitions. A segment counts in the first that it belongs to."""


@dataclass(frozen=True)
class Rates:
    """The fields are the file's keys. A share is of the price per word, from 0 to 1."""

    currency: str = ""
    per_word: float | None = None
    """None in a file that prices engines only."""
    languages: Mapping[str, float] = field(default_factory=dict)
    """The price per word into these languages, in place of `per_word`."""
    bands: Mapping[str, float] = field(default_factory=dict)
    """The share paid for a word in each of PRICED_BANDS. One that is not listed is paid in full."""
    effort: tuple[tuple[float, float], ...] = ()
    """In rising order: up to this percentage of edits, this share is paid for a system's output. Beyond, all."""
    engines: Mapping[str, float] = field(default_factory=dict)
    """The price per million source characters, by a system's name or its kind, in lower case."""

    @property
    def prices_words(self) -> bool:
        return self.per_word is not None or bool(self.languages)

    def word_price(self, target: str) -> float:
        price = self.languages.get(target, self.languages.get(base_language(target), self.per_word))
        if price is None:
            raise HarnessError(
                f"the rates have no price for {target}; give per_word, or add it to [languages]"
            )
        return price

    def check(self, target: str, has_source: bool) -> None:
        """Refuse a job that these rates cannot price."""
        if not self.prices_words:
            raise HarnessError(
                "--rates: the file prices engines only; add per_word and [effort] to cost the job"
            )
        if not has_source:
            raise HarnessError("--rates prices source words, and this run has none; score with --source FILE")
        is_listed = {target, base_language(target)} & self.languages.keys()
        if not is_listed and (alike := matching_tags(target, self.languages)):
            raise HarnessError(
                f"--rates has a price for {alike[0]}, which may or may not be meant for {target}; "
                f"add {target} to [languages]"
            )
        self.word_price(target)

    def engine_price(self, name: str, kind: str = "") -> float | None:
        """Per million characters. None if neither the system's name nor its kind is listed."""
        # A sweep's variant is named after its system.
        keys = map(str.casefold, (name, name.partition(" ")[0], kind))
        return next((self.engines[key] for key in keys if key in self.engines), None)

    def money(self, amount: float) -> str:
        return f"{amount:,.2f} {self.currency}".strip()


def read_rates(path: str | Path) -> Rates:
    try:
        return _rates(tomllib.loads(one_file(path).read_text()))
    except tomllib.TOMLDecodeError as error:
        raise HarnessError(
            f'{path} is not valid TOML: {error}; write lines like per_word = 0.15 and 85-94 = "60%"'
        ) from None
    except HarnessError as error:
        raise (error if str(error).startswith(str(path)) else HarnessError(f"{path}: {error}")) from None


def _rates(content: Mapping[str, Any]) -> Rates:
    given = {key.casefold(): value for key, value in content.items()}
    known = [own.name for own in fields(Rates)]
    if unknown := [key for key in given if key not in known]:
        raise unknown_name("key", unknown[0], known)

    def table(name: str) -> list[tuple[str, Any, str]]:
        entries = given.get(name, {})
        if not isinstance(entries, dict):
            raise HarnessError(f"write [{name}] as a heading, with its lines under it")
        if misplaced := [key for key in entries if key.casefold() in known]:
            raise HarnessError(f"{misplaced[0]} stands under [{name}]; move it above the first heading")
        return [(key, value, f"[{name}] {key}") for key, value in entries.items()]

    rates = Rates(
        str(given.get("currency", "")),
        _price(given["per_word"], "per_word") if "per_word" in given else None,
        {standard_tag(key): _price(value, where) for key, value, where in table("languages")},
        {_band(key): _share(value, where) for key, value, where in table("bands")},
        tuple(sorted((_edits(key, where), _share(value, where)) for key, value, where in table("effort"))),
        {key.casefold(): _price(value, where) for key, value, where in table("engines")},
    )
    if not rates.prices_words and (rates.bands or rates.effort or not rates.engines):
        raise HarnessError("there is no price per word; give one above the first heading, as per_word = 0.15")
    if rates.prices_words and not rates.effort:
        raise HarnessError(
            "it does not say what post-editing costs; under [effort], give the share of the price that is paid "
            'up to each percentage of edits, as in 20 = "60%"'
        )
    return rates


def _price(value: object, where: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise HarnessError(f"{where} is {value!r}; write a price as a bare number, such as 0.15")
    return float(value)


def _share(value: object, where: str) -> float:
    """A bare 30 is refused: beside it, a bare 1 could be all of the price or a hundredth."""
    percent = _percent(value) if isinstance(value, str) and "%" in value else None
    share = value if percent is None else percent / 100
    if isinstance(share, bool) or not isinstance(share, int | float) or not 0 <= share <= 1:
        raise HarnessError(
            f'{where} is {value!r}; write a share of the price, up to all of it, as 0.3 or "30%"'
        )
    return float(share)


def _edits(key: str, where: str) -> float:
    percent = _percent(key)
    if percent is None or percent > 100 or (0 < percent < 1 and "%" not in key):
        raise HarnessError(f'{where}: name each line by its most edits, from 0 to 100 percent: 20 = "60%"')
    return percent


def _percent(text: str) -> float | None:
    found = re.fullmatch(r"\s*(\d{1,3}(?:\.\d{1,6})?)\s*%?\s*", text)
    return float(found[1]) if found else None


def _band(key: str) -> str:
    band = re.sub(r"^(?:below|<)[ _-]?", "below ", key.casefold().replace("%", "").replace("–", "-").strip())
    if band not in PRICED_BANDS:
        raise unknown_name("band", key, PRICED_BANDS)
    return band

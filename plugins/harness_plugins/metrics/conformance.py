"""Whether outputs, and sources, obey a controlled language (as in Gough and Way 2004)."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

lazy import regex

from harness.api import (
    UNSPACED,
    HarnessError,
    Hypothesis,
    Metric,
    base_language,
    nfc,
    option,
    pattern,
    standard_tag,
    unknown_name,
)
from harness_plugins.language.tokens import is_word
from harness_plugins.metrics.phrases import PhraseFinder, phrase_of
from harness_plugins.metrics.signatures import fingerprint
lazy from harness.api import read_lines


class Conformance(Metric):
    """Share of outputs that obey a controlled language; its rules also slice the test set by source."""

    name = "conformance"
    by_default = False
    when_configured = True
    needs_reference = False

    @dataclass(frozen=True)
    class Options:
        rules: Path = option(help="A TOML file of approved and banned words, patterns and a length limit.")

    options: Options

    def check(self) -> None:
        source, target = self.languages.source, self.languages.target
        if not (self._rules(source) or self._rules(target)):
            raise HarnessError(
                f"{self.options.rules} has no rules for {source} or {target}; "
                "add some, such as longest_sentence = 20"
            )

    def signature(self, references: int | None) -> str:
        return f"lang:{self.languages.target}|rules:{fingerprint(self._rules(self.languages.target))}"

    def measure(self, hypothesis: Hypothesis) -> tuple[float, float]:
        """With rules for the source language only, no output counts, and there is no score."""
        return (100.0 * self._target.allows(hypothesis.text), 1.0) if self._target else (0.0, 0.0)

    def source_slices(self, sources: Sequence[str]) -> dict[str, Sequence[bool]]:
        language = self._language(self.languages.source)
        if language is None:
            return {}
        obeys = [language.allows(source) for source in sources]
        return {"source conforms": obeys, "source does not conform": [not flag for flag in obeys]}

    @cached_property
    def _target(self) -> ControlledLanguage | None:
        return self._language(self.languages.target)

    def _language(self, tag: str) -> ControlledLanguage | None:
        rules = self._rules(tag)
        return ControlledLanguage(rules, tag) if rules else None

    def _rules(self, tag: str) -> Rules:
        return read_rules(self.options.rules, tag)


Rules = Mapping[str, Any]

_LISTS = ("approved", "banned", "banned_patterns")
_RULES = (*_LISTS, "longest_sentence", "inflected")
_PATTERN_SECONDS = 5
_SENTENCE_END = r"(?<=[.!?…؟।][\"'”’»)]?)\s+(?=\P{Ll})|(?<=[。！？])|\n"
_COUNTED_WORD = rf"{UNSPACED}\p{{M}}*|[\w--{UNSPACED}][\S--{UNSPACED}]*"


class ControlledLanguage:
    def __init__(self, rules: Rules, language: str) -> None:
        self._language = language
        self._longest: int | None = rules.get("longest_sentence")
        self._patterns = [regex.compile(source) for source in rules.get("banned_patterns", ())]
        self._approved, self._banned = (
            PhraseFinder(
                (phrase_of(entry, language) for entry in rules[name]),
                language,
                inflected=rules.get("inflected", True),
            )
            if rules.get(name)
            else None
            for name in ("approved", "banned")
        )

    def allows(self, text: str) -> bool:
        return not (self._is_too_long(text) or self._has_banned_pattern(text) or self._has_wrong_word(text))

    def _is_too_long(self, text: str) -> bool:
        return self._longest is not None and any(
            len(pattern(_COUNTED_WORD).findall(sentence)) > self._longest
            for sentence in pattern(_SENTENCE_END).split(text)
        )

    def _has_banned_pattern(self, text: str) -> bool:
        for banned in self._patterns:
            try:
                if banned.search(text, timeout=_PATTERN_SECONDS):
                    return True
            except TimeoutError:
                raise HarnessError(
                    f"the banned pattern '{banned.pattern}' took over {_PATTERN_SECONDS} seconds on one "
                    "segment; write it without a repeat inside a repeat"
                ) from None
        return False

    def _has_wrong_word(self, text: str) -> bool:
        words = phrase_of(text, self._language)
        if self._banned and any(self._banned.find(words)):
            return True
        if not self._approved:
            return False
        found = self._approved.find(words)
        covered = {position for start, phrase in found for position in range(start, start + len(phrase))}
        return any(is_word(word) and position not in covered for position, word in enumerate(words))


def read_rules(path: Path, language: str) -> Rules:
    """The file's rules for every language, overridden by those in the table for this one."""
    text = nfc("\n".join(read_lines(path)))
    try:
        document = tomllib.loads(text)
        tables = {key: value for key, value in document.items() if isinstance(value, dict)}
        rules = _checked({key: value for key, value in document.items() if key not in tables})
        by_tag = {standard_tag(tag): _checked(table) for tag, table in tables.items()}
    except tomllib.TOMLDecodeError as error:
        raise HarnessError(
            f"{path}: not valid TOML ({error}); put words in quotes, and patterns in single quotes"
        ) from None
    except HarnessError as error:
        raise HarnessError(f"{path}: {error}") from None
    # Rules for `en-GB` alone also serve a corpus that only says `en`.
    regional = [table for tag, table in by_tag.items() if base_language(tag) == language]
    own = regional[0] if len(regional) == 1 else by_tag.get(standard_tag(language), {})
    return {**rules, **by_tag.get(base_language(language), {}), **own}


def _checked(table: Rules) -> Rules:
    rules = {key.lower().replace("-", "_"): value for key, value in table.items()}
    for name, value in rules.items():
        if name not in _RULES:
            raise unknown_name("rule", name, _RULES)
        if name in _LISTS and not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise HarnessError(f'{name} must be a list of texts, as in {name} = ["one", "two words"]')
        if name == "longest_sentence" and not (type(value) is int and value > 0):
            raise HarnessError(f"{name} must be a number of words, as in {name} = 20")
        if name == "inflected" and not isinstance(value, bool):
            raise HarnessError(f"{name} must be true or false")
    for source in rules.get("banned_patterns", ()):
        if "\b" in source:
            raise HarnessError(r"in double quotes \b is a backspace; put each pattern in single quotes")
        try:
            regex.compile(source)
        except regex.error as error:
            raise HarnessError(f"'{source}' is not a regular expression ({error}); correct it") from None
    return rules

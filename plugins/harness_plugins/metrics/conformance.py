"""Whether outputs, and sources, obey a controlled language (as in Gough and Way 2004)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from harness.api import HarnessError, Hypothesis, Metric, option
from harness_plugins.metrics.signatures import fingerprint

if TYPE_CHECKING:
    from harness_plugins.metrics.controlled_language import ControlledLanguage, Rules


class Conformance(Metric):
    """Share of outputs that obey a controlled language; its rules also slice the test set by source."""

    name = "conformance"
    by_default = False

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
        from harness_plugins.metrics.controlled_language import ControlledLanguage

        rules = self._rules(tag)
        return ControlledLanguage(rules, tag) if rules else None

    def _rules(self, tag: str) -> Rules:
        from harness_plugins.metrics.controlled_language import read_rules

        return read_rules(self.options.rules, tag)

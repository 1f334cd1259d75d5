"""Whether a translation uses a glossary's approved terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.api import Fault, Hypothesis, Metric, option
from harness_plugins.metrics.glossary import Glossary


class Terms(Metric):
    """Share of the glossary terms in the source whose approved translation is in the output."""

    name = "terms"
    by_default = False
    when_configured = True
    needs_reference = False
    needs_source = True

    @dataclass(frozen=True)
    class Options:
        glossary: Path = option(help="Terms and their translations, in TBX or any corpus format.")
        inflected: bool = option(True, help="Accept any inflected form of a term.")

    options: Options

    def check(self) -> None:
        _ = self._glossary

    def signature(self, references: int | None) -> str:
        return self._glossary.signature

    def faults(self, hypothesis: Hypothesis) -> Sequence[Fault]:
        return self._glossary.faults(hypothesis)

    def measure(self, hypothesis: Hypothesis) -> tuple[float, float]:
        """100 for each term that is translated as approved, and how many terms the source has."""
        uses = self._glossary.uses(hypothesis.source or "", hypothesis.text)
        return 100.0 * sum(use.is_right for _, use in uses), len(uses)

    @cached_property
    def _glossary(self) -> Glossary:
        return Glossary.read(self.options.glossary, self.languages, inflected=self.options.inflected)

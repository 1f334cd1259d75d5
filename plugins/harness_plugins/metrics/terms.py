"""Whether a translation uses a glossary's approved terms."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.api import HarnessError, Hypothesis, Metric, option
from harness_plugins.metrics.glossary import Glossary
from harness_plugins.metrics.phrases import phrase_of
from harness_plugins.metrics.signatures import fingerprint
lazy from harness.api import read_glossary


class Terms(Metric):
    """Share of the glossary terms in the source whose approved translation is in the output."""

    name = "terms"
    by_default = False
    needs_source = True

    @dataclass(frozen=True)
    class Options:
        glossary: Path = option(help="Terms and their translations, in TBX or any corpus format.")
        inflected: bool = option(True, help="Accept any inflected form of a term.")

    options: Options

    def check(self) -> None:
        if not self._glossary.entries:
            raise HarnessError(f"{self.options.glossary} has no terms; give a term and its translation a row")

    def signature(self, references: int | None) -> str:
        entries = [(term, sorted(entry.approved)) for term, entry in sorted(self._glossary.entries.items())]
        entries += [
            (term, sorted(entry.forbidden))
            for term, entry in sorted(self._glossary.entries.items())
            if entry.forbidden
        ]
        return f"glossary:{fingerprint(entries)}|inflected:{'yes' if self.options.inflected else 'no'}"

    def measure(self, hypothesis: Hypothesis) -> tuple[float, float]:
        """100 for each term that is translated as approved, and how many terms the source has."""
        terms = self._glossary.terms_in(phrase_of(hypothesis.source or "", self.languages.source))
        if not terms:
            return 0.0, 0.0
        uses = list(self._glossary.usage(terms.values(), phrase_of(hypothesis.text, self.languages.target)))
        return 100.0 * sum(use.is_right for use in uses), len(uses)

    @cached_property
    def _glossary(self) -> Glossary:
        pairs = read_glossary(self.options.glossary, self.languages)
        return Glossary(pairs, self.languages, inflected=self.options.inflected)

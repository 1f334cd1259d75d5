"""Whether a translation uses a glossary's approved terms."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.api import HarnessError, Hypothesis, Metric, option
from harness_plugins.metrics.phrases import Phrase, PhraseFinder, phrase_of
from harness_plugins.metrics.signatures import fingerprint


class Terms(Metric):
    """Share of the glossary terms in the source whose approved translation is in the output."""

    name = "terms"
    by_default = False
    needs_source = True

    @dataclass(frozen=True)
    class Options:
        glossary: Path = option(help="Terms and their approved translations, in any corpus format.")
        inflected: bool = option(True, help="Accept any inflected form of a term.")

    options: Options

    def check(self) -> None:
        if not self._approved:
            raise HarnessError(f"{self.options.glossary} has no terms; give a term and its translation a row")

    def signature(self, references: int | None) -> str:
        entries = sorted((term, sorted(approved)) for term, approved in self._approved.items())
        return f"glossary:{fingerprint(entries)}|inflected:{'yes' if self.options.inflected else 'no'}"

    def measure(self, hypothesis: Hypothesis) -> tuple[float, float]:
        """100 for each term that is translated as approved, and how many terms the source has."""
        wanted = self._terms_in(phrase_of(hypothesis.source or "", self.languages.source))
        if not wanted:
            return 0.0, 0.0
        words = phrase_of(hypothesis.text, self.languages.target)
        used = {phrase for _, phrase in self._translations.find(words)}
        return 100.0 * sum(not used.isdisjoint(approved) for approved in wanted), len(wanted)

    def _terms_in(self, words: Phrase) -> set[frozenset[Phrase]]:
        """The approved translations of each different term. A term inside a longer one does not count."""
        at_span: defaultdict[tuple[int, int], list[Phrase]] = defaultdict(list)
        for start, term in self._terms.find(words):
            at_span[start, start + len(term)].append(term)
        wanted, reached = set(), 0
        for start, end in sorted(at_span, key=lambda span: (span[0], -span[1])):
            if end > reached:
                # An entry for the very form, such as `settings`, overrides those for related forms.
                terms = [words[start:end]] if words[start:end] in self._approved else at_span[start, end]
                wanted.add(frozenset(phrase for term in terms for phrase in self._approved[term]))
                reached = end
        return wanted

    @cached_property
    def _approved(self) -> dict[Phrase, set[Phrase]]:
        from harness.api import read_pairs

        approved: defaultdict[Phrase, set[Phrase]] = defaultdict(set)
        for pair in read_pairs(self.options.glossary, self.languages):
            translations = (phrase_of(target, self.languages.target) for target in pair.references)
            approved[phrase_of(pair.source, self.languages.source)].update(translations)
        return dict(approved)

    @cached_property
    def _terms(self) -> PhraseFinder:
        return PhraseFinder(self._approved, self.languages.source, inflected=self.options.inflected)

    @cached_property
    def _translations(self) -> PhraseFinder:
        phrases = (phrase for approved in self._approved.values() for phrase in approved)
        return PhraseFinder(phrases, self.languages.target, inflected=self.options.inflected)

"""Whether a translation uses a glossary's approved terms."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path
from typing import NamedTuple

from harness.api import HarnessError, Hypothesis, Metric, option
from harness_plugins.metrics.phrases import Phrase, PhraseFinder, phrase_of
from harness_plugins.metrics.signatures import fingerprint
lazy from harness.api import read_glossary


class _Translations(NamedTuple):
    """A term's translations."""

    approved: frozenset[Phrase] = frozenset()
    forbidden: frozenset[Phrase] = frozenset()

    def joined(self, other: _Translations) -> _Translations:
        return _Translations(self.approved | other.approved, self.forbidden | other.forbidden)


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
        if not self._entries:
            raise HarnessError(f"{self.options.glossary} has no terms; give a term and its translation a row")

    def signature(self, references: int | None) -> str:
        entries = [(term, sorted(entry.approved)) for term, entry in sorted(self._entries.items())]
        entries += [
            (term, sorted(entry.forbidden))
            for term, entry in sorted(self._entries.items())
            if entry.forbidden
        ]
        return f"glossary:{fingerprint(entries)}|inflected:{'yes' if self.options.inflected else 'no'}"

    def measure(self, hypothesis: Hypothesis) -> tuple[float, float]:
        """100 for each term that is translated as approved, and how many terms the source has."""
        wanted = self._terms_in(phrase_of(hypothesis.source or "", self.languages.source))
        if not wanted:
            return 0.0, 0.0
        found = list(self._translations.find(phrase_of(hypothesis.text, self.languages.target)))
        used = {phrase for _, phrase in found}
        # A word that is forbidden for one term may be approved for another, or be part of what is.
        approved = {phrase for entry in wanted for phrase in entry.approved}
        allowed = {
            place
            for start, phrase in found
            if phrase in approved
            for place in range(start, start + len(phrase))
        }
        misused = {
            phrase for start, phrase in found if not allowed.issuperset(range(start, start + len(phrase)))
        }
        is_right = (
            misused.isdisjoint(entry.forbidden) and not (entry.approved and used.isdisjoint(entry.approved))
            for entry in wanted
        )
        return 100.0 * sum(is_right), len(wanted)

    def _terms_in(self, words: Phrase) -> set[_Translations]:
        """The entry of each different term. A term inside a longer one does not count."""
        at_span: defaultdict[tuple[int, int], list[Phrase]] = defaultdict(list)
        for start, term in self._terms.find(words):
            at_span[start, start + len(term)].append(term)
        wanted, reached = set(), 0
        for start, end in sorted(at_span, key=lambda span: (span[0], -span[1])):
            if end > reached:
                # An entry for the very form, such as `settings`, overrides those for related forms.
                terms = [words[start:end]] if words[start:end] in self._entries else at_span[start, end]
                wanted.add(reduce(_Translations.joined, map(self._entries.__getitem__, terms)))
                reached = end
        return wanted

    @cached_property
    def _entries(self) -> dict[Phrase, _Translations]:
        entries: defaultdict[Phrase, _Translations] = defaultdict(_Translations)
        for pair in read_glossary(self.options.glossary, self.languages):
            term = phrase_of(pair.source, self.languages.source)
            phrases = frozenset(phrase_of(target, self.languages.target) for target in pair.references)
            entry = (
                _Translations(forbidden=phrases)
                if pair.state == "forbidden"
                else _Translations(approved=phrases)
            )
            entries[term] = entries[term].joined(entry)
        return dict(entries)

    @cached_property
    def _terms(self) -> PhraseFinder:
        return PhraseFinder(self._entries, self.languages.source, inflected=self.options.inflected)

    @cached_property
    def _translations(self) -> PhraseFinder:
        phrases = (phrase for entry in self._entries.values() for phrase in entry.approved | entry.forbidden)
        return PhraseFinder(phrases, self.languages.target, inflected=self.options.inflected)

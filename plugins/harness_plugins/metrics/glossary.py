"""A glossary's terms in a source, and their translations in an output. `terms` checks what systems enforce."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from pathlib import Path
from typing import NamedTuple, Self

from harness.api import Fault, HarnessError, Hypothesis, Languages, Pair
from harness_plugins.metrics.phrases import Phrase, PhraseFinder, phrase_of
from harness_plugins.metrics.signatures import fingerprint
lazy from harness.api import read_glossary
lazy from harness_plugins.language.tokens import is_word


class Entry(NamedTuple):
    """A term's translations."""

    approved: frozenset[Phrase] = frozenset()
    forbidden: frozenset[Phrase] = frozenset()

    def joined(self, other: Entry) -> Entry:
        return Entry(self.approved | other.approved, self.forbidden | other.forbidden)


class Usage(NamedTuple):
    """Where an output has an entry's translations."""

    entry: Entry
    approved: list[range]
    forbidden: list[range]

    @property
    def is_right(self) -> bool:
        return not self.forbidden and bool(self.approved or not self.entry.approved)


class Glossary:
    """Texts are given as `phrase_of` makes them, and places are in those."""

    def __init__(self, pairs: Iterable[Pair], languages: Languages, *, inflected: bool = True) -> None:
        self.entries: dict[Phrase, Entry] = {}
        self.written: dict[Phrase, str] = {}
        """Each translation as it was typed, in the order of the file."""
        self._typed: dict[Phrase, str] = {}
        self._languages, self._inflected = languages, inflected
        # Each system's output has the same source.
        self._named_terms = lru_cache(maxsize=4096)(self._name_terms)
        for pair in pairs:
            term = phrase_of(pair.source, languages.source)
            self._typed.setdefault(term, pair.source)
            targets = {phrase_of(target, languages.target): target for target in pair.references}
            phrases = frozenset(targets)
            entry = Entry(forbidden=phrases) if pair.state == "forbidden" else Entry(approved=phrases)
            self.entries[term] = self.entries.get(term, Entry()).joined(entry)
            for phrase, target in targets.items():
                self.written.setdefault(phrase, target)
        self._terms = PhraseFinder(self.entries, languages.source, inflected=inflected)
        self.translations = PhraseFinder(
            self.written, languages.target, inflected=inflected, in_compounds=inflected
        )

    @classmethod
    def read(cls, path: Path, languages: Languages, *, inflected: bool = True) -> Self:
        glossary = cls(read_glossary(path, languages), languages, inflected=inflected)
        if not glossary.entries:
            raise HarnessError(f"{path} has no terms; give a term and its translation a row")
        return glossary

    @property
    def signature(self) -> str:
        entries = sorted(self.entries.items())
        listed = [(term, sorted(entry.approved)) for term, entry in entries]
        listed += [(term, sorted(entry.forbidden)) for term, entry in entries if entry.forbidden]
        return f"glossary:{fingerprint(listed)}|inflected:{'yes' if self._inflected else 'no'}"

    def uses(self, source: str, output: str) -> list[tuple[str, Usage]]:
        """With its term, of each different entry that the source calls for. These two are given as text."""
        terms = self._named_terms(source)
        found = self.usage(terms, phrase_of(output, self._languages.target)) if terms else ()
        return [(terms[use.entry], use) for use in found]

    def faults(self, hypothesis: Hypothesis) -> list[Fault]:
        """Forbidden and missed terms, unless a reference does the same."""
        source = hypothesis.source or ""
        faults = list(self._faults(source, hypothesis.text))
        for reference in filter(None, hypothesis.references if faults else ()):
            shared = {fault.description for fault in self._faults(source, reference)}
            faults = [fault for fault in faults if fault.description not in shared]
        return faults

    def stays_whole(self, source: str) -> bool:
        """Whether all its words are terms that are not to be translated."""
        words = phrase_of(source, self._languages.source)
        terms = self.terms_in(words).items()
        kept = {at for span, entry in terms if words[span.start : span.stop] in entry.approved for at in span}
        return bool(kept) and all(at in kept or not is_word(word) for at, word in enumerate(words))

    def _faults(self, source: str, output: str) -> Iterator[Fault]:
        for term, use in self.uses(source, output) if output.strip() else ():
            if use.forbidden:
                words = phrase_of(output, self._languages.target)[
                    use.forbidden[0].start : use.forbidden[0].stop
                ]
                found = re.search(rf"(?<![a-z]){r'\W*'.join(map(re.escape, words))}", output, re.IGNORECASE)
                forbidden = " or ".join(f"'{self.written[phrase]}'" for phrase in sorted(use.entry.forbidden))
                yield Fault(
                    "forbidden_term", f"has the forbidden {forbidden} for '{term}'", found and found.span()
                )
            elif not use.is_right:
                approved = [self.written[phrase] for phrase in sorted(use.entry.approved)]
                wanted = " or ".join(f"'{text}'" for text in approved)
                why = ", which is not to be translated" if approved == [term] else f" for '{term}'"
                yield Fault("missed_term", f"lacks {wanted}{why}", None, "minor")

    def _name_terms(self, source: str) -> dict[Entry, str]:
        words = phrase_of(source, self._languages.source)
        named: dict[Entry, str] = {}
        for span, entry in self.terms_in(words).items():
            own = words[span.start : span.stop]
            term = own if own in self._typed else max((term for _, term in self._terms.find(own)), key=len)
            named.setdefault(entry, self._typed[term])
        return named

    def terms_in(self, source: Phrase) -> dict[range, Entry]:
        """In order. A term inside a longer one does not count."""
        at_span: defaultdict[tuple[int, int], list[Phrase]] = defaultdict(list)
        for start, term in self._terms.find(source):
            at_span[start, start + len(term)].append(term)
        found, reached = {}, 0
        for start, end in sorted(at_span, key=lambda span: (span[0], -span[1])):
            if end > reached:
                # An entry for the very form, such as `settings`, overrides those for related forms.
                terms = [source[start:end]] if source[start:end] in self.entries else at_span[start, end]
                found[range(start, end)] = reduce(Entry.joined, map(self.entries.__getitem__, terms))
                reached = end
        return found

    def usage(self, entries: Iterable[Entry], output: Sequence[str]) -> Iterator[Usage]:
        """Of each different one of a source's entries."""
        wanted = dict.fromkeys(entries)
        found = [(range(at, at + len(phrase)), phrase) for at, phrase in self.translations.find(output)]
        # A word that is forbidden for one term may be approved for another, or be part of what is.
        approved = {phrase for entry in wanted for phrase in entry.approved}
        allowed = {place for span, phrase in found if phrase in approved for place in span}
        for entry in wanted:
            yield Usage(
                entry,
                [span for span, phrase in found if phrase in entry.approved],
                [
                    span
                    for span, phrase in found
                    if phrase in entry.forbidden and not allowed.issuperset(span)
                ],
            )

"""A glossary's terms in a source, and their translations in an output. `terms` checks what systems enforce."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from harness.api import Languages, Pair
from harness_plugins.metrics.phrases import Phrase, PhraseFinder, phrase_of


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
        for pair in pairs:
            term = phrase_of(pair.source, languages.source)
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

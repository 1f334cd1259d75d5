"""The four stores, kept as one table: a row for each source and translation, with its count in each store."""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from harness.api import Tables
from harness_plugins.language.alignment import Lexicon
from harness_plugins.language.arrays import Doubles, Floats, Ints, owners, starts_of
from harness_plugins.language.bitext import UNKNOWN
from harness_plugins.language.tokens import Kind, kind
from harness_plugins.systems.marker.links import Links
from harness_plugins.systems.marker.text import Digests, Spans, Text, combine

LONGEST_FRAGMENT = 12
"""In source tokens. Whole sentences of any length are looked up by their text."""
_LONGEST_TRANSLATION = 24
_MOST_TRANSLATIONS = 30
_LEAST_PROBABILITY = 1e-6


class Store(IntEnum):
    SENTENCE = 0
    CHUNK = 1
    TEMPLATE = 2
    WORD = 3


@dataclass(frozen=True)
class Occurrences:
    """Where a store's fragments stand in train. Templates also have categories: source, target."""

    store: Store
    spans: Ints
    categories: Ints | None = None


@dataclass(frozen=True)
class Stores:
    """Rows are sorted by `sources`, then best first. Row `i` gives `tokens[starts[i]:starts[i + 1]]`."""

    sources: Digests
    starts: Ints
    tokens: Ints
    counts: Ints
    """Shape (rows, stores)."""
    totals: Ints
    """Shape (rows, 3): how often this pair, its source and its translation were met, in any store."""
    fit: Floats
    """Shape (rows, 2): log probability, word by word, of the translation given the source, and the reverse."""
    source_categories: Ints
    """A bit for each category that the template was met with."""
    target_categories: Ints
    contexts: Digests
    """Sorted digests of a row and a word that stood beside its source."""
    context_counts: Ints

    def tables(self) -> Tables:
        return {f"stores_{name}": array for name, array in vars(self).items()}

    @classmethod
    def from_tables(cls, tables: Tables) -> Self:
        return cls(*(tables[f"stores_{field.name}"] for field in fields(cls)))

    def translation(self, row: int) -> list[int]:
        tokens: list[int] = self.tokens[self.starts[row] : self.starts[row + 1]].tolist()
        return tokens

    def find(self, sources: Digests) -> tuple[Ints, Ints]:
        """Every row for these sources, and which of them it is for."""
        firsts = np.searchsorted(self.sources, sources)
        return _ranges(firsts, np.searchsorted(self.sources, sources, "right"))

    def count_in_context(self, rows: Ints, before: Ints, after: Ints) -> Ints:
        """Shape (2, rows): how often each was met after the word `before`, and before the word `after`."""
        wanted = _contexts(rows, before, after)
        places = np.minimum(np.searchsorted(self.contexts, wanted), len(self.contexts) - 1)
        return np.where(self.contexts[places] == wanted, self.context_counts[places], 0)


def _contexts(rows: Ints, before: Ints, after: Ints) -> Digests:
    return combine(rows, np.stack([2 * before, 2 * after + 1]))


def _ranges(starts: NDArray[np.integer], ends: NDArray[np.integer]) -> tuple[Ints, Ints]:
    """All the numbers in these ranges, and the range that each is in."""
    offsets = starts_of(ends - starts)
    ranges = owners(offsets)
    return (np.arange(len(ranges)) + (starts - offsets[:-1])[ranges]).astype(np.int32), ranges


def fill_stores(
    source: Text, target: Text, found: list[Occurrences], fits: tuple[Doubles, Doubles]
) -> Stores:
    """Count what was found. `fits` holds `word_fit` of the source and of the target."""
    spans = np.concatenate([part.spans for part in found], dtype=np.int32)
    stores = np.concatenate([np.full(len(part.spans), part.store, np.int8) for part in found])
    categories = np.concatenate(
        [np.zeros((len(part.spans), 2)) if part.categories is None else part.categories for part in found],
        dtype=np.int8,
        casting="unsafe",
    )
    usable = _is_usable(source, target, spans)
    spans, stores, categories = spans[usable], stores[usable], categories[usable]

    # A fragment that two stores took from the same place was met once.
    source_spans, target_spans = Spans(source.tokens, source.starts), Spans(target.tokens, target.starts)
    translations = target_spans.digests(spans[:, 2], spans[:, 3])
    places = combine(combine(spans[:, 0], spans[:, 1]), translations)
    _, firsts, meetings = np.unique(places, return_index=True, return_inverse=True)
    met, translations = spans[firsts], translations[firsts]
    sources = source_spans.digests(met[:, 0], met[:, 1])
    rows, examples, totals = _rank(sources, translations, met[:, 0])

    size = len(examples)
    kept = rows >= 0
    met_rows, met = rows[kept], met[kept]
    example = spans[firsts[examples]]
    rows = rows[meetings]
    counted = np.unique(meetings[rows >= 0] * len(Store) + stores[rows >= 0])
    row_of_meeting = np.zeros(len(firsts), np.int64)
    row_of_meeting[meetings] = rows
    counts = np.bincount(
        row_of_meeting[counted // len(Store)] * len(Store) + counted % len(Store), minlength=size * len(Store)
    )
    is_template = (stores == Store.TEMPLATE) & (rows >= 0)
    source_categories, target_categories = np.zeros((2, size), np.int32)
    np.bitwise_or.at(source_categories, rows[is_template], 1 << categories[is_template, 0].astype(np.int32))
    target_categories[rows[is_template]] = categories[is_template, 1]
    fit = [
        np.bincount(met_rows, sums[met[:, end]] - sums[met[:, end - 1]], size) / totals[:, 0]
        for sums, end in ((fits[1], 3), (fits[0], 1))
    ]
    neighbours = source_spans.before[met[:, 0]], source_spans.after(met[:, 0], met[:, 1])
    contexts, context_counts = np.unique(_contexts(met_rows, *neighbours), return_counts=True)
    return Stores(
        sources=sources[examples],
        starts=starts_of(example[:, 3] - example[:, 2]),
        tokens=target.tokens[_ranges(example[:, 2], example[:, 3])[0]],
        counts=counts.reshape(size, len(Store)).astype(np.int32),
        totals=totals,
        fit=np.column_stack(fit).astype(np.float32),
        source_categories=source_categories,
        target_categories=target_categories,
        contexts=contexts,
        context_counts=context_counts.astype(np.int32),
    )


def _rank(sources: Digests, translations: Digests, places: Ints) -> tuple[Ints, Ints, Ints]:
    """The row of each meeting, or -1 if it is too rare to keep; one meeting of each row; and the row's totals."""
    _, examples, pairs, counts = np.unique(combine(sources, translations), True, True, True)
    latest = np.zeros(len(examples), np.int32)
    np.maximum.at(latest, pairs, places)
    totals = [counts]
    for side in (sources, translations):
        _, groups = np.unique(side[examples], return_inverse=True)
        totals.append(np.bincount(groups, counts)[groups])
    order = np.lexsort((-latest, -counts, sources[examples]))
    ordered = sources[examples[order]]
    order = order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < _MOST_TRANSLATIONS]
    rows = np.full(len(examples), -1, np.int32)
    rows[order] = np.arange(len(order))
    return rows[pairs], examples[order], np.column_stack(totals)[order].astype(np.int32)


def _is_usable(source: Text, target: Text, spans: Ints) -> NDArray[np.bool_]:
    """Whether each is short enough, and has the same numbers and placeholders on both sides."""
    start, end, target_start, target_end = spans.T
    before, target_before = _protected_before(source), _protected_before(target)
    usable: NDArray[np.bool_] = (
        (end - start <= LONGEST_FRAGMENT)
        & (target_end - target_start <= _LONGEST_TRANSLATION)
        & (before[end] - before[start] == target_before[target_end] - target_before[target_start])
    )
    return usable


def _protected_before(text: Text) -> NDArray[np.int64]:
    """A running checksum of the tokens that must pass through. It takes 1.5 and 1,5 for the same."""
    checksums = np.zeros(len(text.words), np.int64)
    for number, word in enumerate(text.words):
        if kind(word) >= Kind.NUMBER:
            same = word.replace(",", ".") if kind(word) is Kind.NUMBER else word
            checksums[number] = crc32(same.encode(errors="replace"))
    return np.append(0, np.cumsum(checksums[text.tokens]))


def word_fit(text: Text, other: Text, links: Links, lexicon: Lexicon) -> Doubles:
    """A running sum of each token's log probability, given the tokens of `other` that it is linked to.

    `links.sources` are places in `other`.
    """
    is_linked = np.bincount(links.targets, minlength=len(text)) > 0
    places = np.concatenate([links.targets, np.flatnonzero(~is_linked)])
    givens = np.concatenate([other.tokens[links.sources], np.full(len(places) - len(links.targets), UNKNOWN)])
    listed = owners(lexicon.starts).astype(np.int64) * len(text.words) + lexicon.words
    wanted = givens.astype(np.int64) * len(text.words) + text.tokens[places]
    probabilities = np.append(lexicon.probabilities, 0)[np.searchsorted(listed, wanted)]
    means = np.bincount(places, probabilities, len(text)) / np.bincount(places, minlength=len(text))
    return np.append(0.0, np.cumsum(np.log(np.maximum(means, _LEAST_PROBABILITY))))

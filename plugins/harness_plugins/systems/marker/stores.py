"""The four stores, kept as one table: a row for each source and translation, with a count for each store."""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import (
    Flags,
    Ints,
    Longs,
    Places,
    ranges,
    ranks_within,
    running_total,
    starts_of,
)
from harness_plugins.language.hashing import Digests, SpanHasher, code, combine
from harness_plugins.language.tokens import Kind, is_protected, kind
from harness_plugins.systems.marker.chunks import ChunkedText

LONGEST_FRAGMENT = 12
"""In source tokens. Whole sentences of any length are looked up by their text."""


class StoreKind(IntEnum):
    SENTENCE = 0
    CHUNK = 1
    TEMPLATE = 2
    WORD = 3


@dataclass(frozen=True)
class Stores:
    """Rows are sorted by `sources`, then best first. Row `i` gives `tokens[starts[i]:starts[i + 1]]`."""

    sources: Digests
    starts: Ints
    tokens: Ints
    counts: Ints
    """Shape (rows, stores)."""
    totals: Ints
    """Shape (rows, 3): how often this pair, its source and its translation occur, in any store."""
    source_categories: Ints
    """A bit for each category that the template was seen with."""
    target_categories: Ints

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
        return ranges(firsts, np.searchsorted(self.sources, sources, "right"))


# Counting what was found in train into the stores.

_LONGEST_TRANSLATION = 24
_MOST_TRANSLATIONS = 30


@dataclass(frozen=True)
class FragmentSpans:
    """Where a store's fragments stand in train. Templates also have categories: source, target."""

    store: StoreKind
    spans: Ints
    categories: Ints | None = None


@dataclass(frozen=True)
class _Instances:
    """The fragments of train, each once, even where several stores took it from the same place."""

    spans: Ints
    translations: Digests
    in_store: Flags
    """Shape (instances, stores)."""
    categories: Ints


class Sightings(NamedTuple):
    """Each place in train where a row of the stores was seen."""

    rows: Ints
    spans: Ints


def fill_stores(
    source: ChunkedText, target: ChunkedText, found: list[FragmentSpans]
) -> tuple[Stores, Sightings]:
    instances = _instances(source, target, found)
    sources = SpanHasher(source.tokens).digests(instances.spans[:, 0], instances.spans[:, 1])
    rows, examples, totals = _rank(sources, instances.translations, instances.spans[:, 0])
    kept, size = rows >= 0, len(examples)
    rows, in_store = rows[kept], instances.in_store[kept]

    is_template = in_store[:, StoreKind.TEMPLATE]
    categories = instances.categories[kept][is_template]
    source_categories, target_categories = np.zeros((2, size), np.int32)
    np.bitwise_or.at(source_categories, rows[is_template], 1 << categories[:, 0])
    target_categories[rows[is_template]] = categories[:, 1]
    counts = np.column_stack([np.bincount(rows[flags], minlength=size) for flags in in_store.T])
    translation_starts, translation_ends = instances.spans[examples, 2:].T
    stores = Stores(
        sources=sources[examples],
        starts=starts_of(translation_ends - translation_starts),
        tokens=target.tokens[ranges(translation_starts, translation_ends)[0]],
        counts=counts.astype(np.int32),
        totals=totals,
        source_categories=source_categories,
        target_categories=target_categories,
    )
    return stores, Sightings(rows, instances.spans[kept])


def _instances(source: ChunkedText, target: ChunkedText, found: list[FragmentSpans]) -> _Instances:
    spans = np.concatenate([part.spans for part in found], dtype=np.int32)
    translations = SpanHasher(target.tokens).digests(spans[:, 2], spans[:, 3])
    _, firsts, instances = np.unique(
        combine(combine(spans[:, 0], spans[:, 1]), translations), return_index=True, return_inverse=True
    )
    in_store = np.zeros((len(firsts), len(StoreKind)), np.bool_)
    categories = np.zeros((len(firsts), 2), np.int32)
    for part, own in zip(
        found, np.split(instances, starts_of([len(part.spans) for part in found])[1:-1]), strict=True
    ):
        in_store[own, part.store] = True
        if part.categories is not None:
            categories[own] = part.categories
    usable = _is_usable(source, target, spans[firsts])
    return _Instances(
        spans[firsts[usable]], translations[firsts[usable]], in_store[usable], categories[usable]
    )


def _rank(sources: Digests, translations: Digests, places: Ints) -> tuple[Ints, Places, Ints]:
    """Each instance's row, or -1 if it is too rare to keep; an instance of each row; and the rows' totals."""
    _, examples, pairs, counts = np.unique(
        combine(sources, translations), return_index=True, return_inverse=True, return_counts=True
    )
    latest = np.zeros(len(examples), np.int32)
    np.maximum.at(latest, pairs, places)
    totals = [counts.astype(np.float64)]
    for side in (sources, translations):
        _, groups = np.unique(side[examples], return_inverse=True)
        totals.append(np.bincount(groups, counts)[groups])
    order = np.lexsort((-latest, -counts, sources[examples]))
    order = order[ranks_within(sources[examples[order]]) < _MOST_TRANSLATIONS]
    rows = np.full(len(examples), -1, np.int32)
    rows[order] = np.arange(len(order))
    return rows[pairs], examples[order], np.column_stack(totals)[order].astype(np.int32)


def _is_usable(source: ChunkedText, target: ChunkedText, spans: Ints) -> Flags:
    """Whether each is short enough, has the same numbers and placeholders on both sides, and leaves the same
    brackets and quotes open."""
    start, end, target_start, target_end = spans.T
    kept, target_kept = _checksums(source), _checksums(target)
    usable: Flags = (
        (end - start <= LONGEST_FRAGMENT)
        & (target_end - target_start <= _LONGEST_TRANSLATION)
        & (kept[end] - kept[start] == target_kept[target_end] - target_kept[target_start])
        & (source.left_open(start, end) == target.left_open(target_start, target_end))
    )
    return usable


def _checksums(text: ChunkedText) -> Longs:
    """Before each place, a checksum of the protected tokens."""
    return running_total(np.array([_checksum(word) for word in text.words])[text.tokens])


def _checksum(word: str) -> int:
    if not is_protected(word):
        return 0
    # 1.5 and 1,5 are the same number.
    return code(word.replace(",", ".") if kind(word) is Kind.NUMBER else word)

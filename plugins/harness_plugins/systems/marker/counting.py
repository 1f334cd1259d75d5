"""Counting what was found in train into the stores."""

from dataclasses import dataclass

import numpy as np

from harness_plugins.language.alignment import Lexicon
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Ints,
    Longs,
    Places,
    ranges,
    ranks_within,
    running_total,
    starts_of,
)
from harness_plugins.language.bitext import UNKNOWN
from harness_plugins.language.hashing import Digests, Spans, code, combine
from harness_plugins.language.links import Links
from harness_plugins.language.tokens import Kind, is_protected, kind
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.stores import LONGEST_FRAGMENT, Store, Stores, context_keys

_LONGEST_TRANSLATION = 24
_MOST_TRANSLATIONS = 30
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Occurrences:
    """Where a store's fragments stand in train. Templates also have categories: source, target."""

    store: Store
    spans: Ints
    categories: Ints | None = None


@dataclass(frozen=True)
class _Meetings:
    """The fragments of train, each once, even where several stores took it from the same place."""

    spans: Ints
    translations: Digests
    in_store: Flags
    """Shape (meetings, stores)."""
    categories: Ints


def fill_stores(
    source: Text, target: Text, found: list[Occurrences], fits: tuple[Doubles, Doubles]
) -> Stores:
    """`fits` holds `word_fit` of the source and of the target."""
    met = _meetings(source, target, found)
    sources = Spans(source.tokens).digests(met.spans[:, 0], met.spans[:, 1])
    rows, examples, totals = _rank(sources, met.translations, met.spans[:, 0])
    kept = rows >= 0
    rows, size = rows[kept], len(examples)
    (start, end, target_start, target_end), in_store = met.spans[kept].T, met.in_store[kept]

    is_template = in_store[:, Store.TEMPLATE]
    categories = met.categories[kept][is_template]
    source_categories, target_categories = np.zeros((2, size), np.int32)
    np.bitwise_or.at(source_categories, rows[is_template], 1 << categories[:, 0])
    target_categories[rows[is_template]] = categories[:, 1]
    source_fit = np.bincount(rows, fits[0][end] - fits[0][start], size)
    target_fit = np.bincount(rows, fits[1][target_end] - fits[1][target_start], size)
    contexts, context_counts = zip(
        *(
            np.unique(context_keys(rows, side, words), return_counts=True)
            for side, (_, words) in enumerate(source.surroundings(source.tokens, start, end))
        ),
        strict=True,
    )
    translation_starts, translation_ends = met.spans[examples, 2:].T
    return Stores(
        sources=sources[examples],
        starts=starts_of(translation_ends - translation_starts),
        tokens=target.tokens[ranges(translation_starts, translation_ends)[0]],
        counts=np.column_stack([np.bincount(rows[flags], minlength=size) for flags in in_store.T]).astype(
            np.int32
        ),
        totals=totals,
        fit=(np.column_stack([source_fit, target_fit]) / totals[:, :1]).astype(np.float32),
        source_categories=source_categories,
        target_categories=target_categories,
        contexts=np.concatenate(contexts),
        context_counts=np.concatenate(context_counts, dtype=np.int32),
    )


def _meetings(source: Text, target: Text, found: list[Occurrences]) -> _Meetings:
    spans = np.concatenate([part.spans for part in found], dtype=np.int32)
    translations = Spans(target.tokens).digests(spans[:, 2], spans[:, 3])
    _, firsts, meetings = np.unique(
        combine(combine(spans[:, 0], spans[:, 1]), translations), return_index=True, return_inverse=True
    )
    in_store = np.zeros((len(firsts), len(Store)), np.bool_)
    categories = np.zeros((len(firsts), 2), np.int32)
    for part, own in zip(
        found, np.split(meetings, starts_of([len(part.spans) for part in found])[1:-1]), strict=True
    ):
        in_store[own, part.store] = True
        if part.categories is not None:
            categories[own] = part.categories
    usable = _is_usable(source, target, spans[firsts])
    return _Meetings(
        spans[firsts[usable]], translations[firsts[usable]], in_store[usable], categories[usable]
    )


def _rank(sources: Digests, translations: Digests, places: Ints) -> tuple[Ints, Places, Ints]:
    """Each meeting's row, or -1 if it is too rare to keep; a meeting of each row; and the rows' totals."""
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


def _is_usable(source: Text, target: Text, spans: Ints) -> Flags:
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


def _checksums(text: Text) -> Longs:
    """Before each place, a checksum of the protected tokens."""
    return running_total(np.array([_checksum(word) for word in text.words])[text.tokens])


def _checksum(word: str) -> int:
    if not is_protected(word):
        return 0
    # 1.5 and 1,5 are the same number.
    return code(word.replace(",", ".") if kind(word) is Kind.NUMBER else word)


def word_fit(text: Text, other: Text, links: Links, lexicon: Lexicon) -> Doubles:
    """A running sum of each token's log probability, given the tokens of `other` that it is linked to.

    `links.sources` are places in `other`.
    """
    is_unlinked = np.bincount(links.targets, minlength=len(text)) == 0
    places = np.concatenate([links.targets, np.flatnonzero(is_unlinked)])
    givens = np.concatenate([other.tokens[links.sources], np.full(len(places) - len(links.targets), UNKNOWN)])
    probabilities = lexicon.lookup(givens, text.tokens[places])
    means = np.bincount(places, probabilities, len(text)) / np.bincount(places, minlength=len(text))
    return running_total(np.log(np.maximum(means, _LEAST_PROBABILITY)))

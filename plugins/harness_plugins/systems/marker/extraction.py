"""Finding, in the training pairs, what each store keeps.

Each function gives rows of four places: source start, source end, target start, target end.
"""

from dataclasses import dataclass

import numpy as np

from harness_plugins.language.arrays import Flags, Ints, starts_of
from harness_plugins.language.links import Links
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.chunks import CONTENT, PUNCTUATION, is_function
from harness_plugins.systems.marker.equivalences import Equivalences

_LONGEST_ENTRY = 3
_LONGEST_ENTRY_TRANSLATION = 5
_LONGEST_INSERTION = 2
_LEAST_OMISSIONS = 5
_LEAST_OMITTED = 0.25


@dataclass(frozen=True)
class Templates:
    """Chunk pairs taken apart: what follows the markers, the markers, and their categories."""

    bodies: Ints
    markers: Ints
    categories: Ints


def sentence_spans(source: Text, target: Text) -> Ints:
    """Whole pairs, less a closing mark that both sides have, so that they can match inside a longer input."""
    spans: Ints = np.column_stack(
        [source.starts[:-1], source.starts[1:], target.starts[:-1], target.starts[1:]]
    )
    spans = spans[(spans[:, 0] < spans[:, 1]) & (spans[:, 2] < spans[:, 3])]
    source_closed = source.roles[spans[:, 1] - 1] == PUNCTUATION
    target_closed = target.roles[spans[:, 3] - 1] == PUNCTUATION
    spans[:, 1::2] -= (source_closed & target_closed)[:, None]
    kept: Flags = (source_closed == target_closed) & (spans[:, 0] < spans[:, 1]) & (spans[:, 2] < spans[:, 3])
    return spans[kept]


def chunk_spans(source: Text, target: Text, pairs: Ints) -> Ints:
    first, end, target_first, target_end = pairs.T
    return np.column_stack(
        [
            source.chunks.starts[first],
            source.chunks.ends[end - 1],
            target.chunks.starts[target_first],
            target.chunks.ends[target_end - 1],
        ]
    )


def templates(source: Text, target: Text, pairs: Ints, equivalences: Equivalences) -> Templates:
    """Each chunk pair without its leading markers, unless one of them is linked into the other body."""
    start, end, target_start, target_end = chunk_spans(source, target, pairs).T
    body, target_body = source.chunks.bodies[pairs[:, 0]], target.chunks.bodies[pairs[:, 2]]
    links = equivalences.links.where(equivalences.trust > 0)
    crossed = _linked(links, start, body, target_body, target_end, len(source))
    crossed |= _linked(links.reversed(), target_start, target_body, body, end, len(target))
    return Templates(
        np.column_stack([body, end, target_body, target_end])[~crossed],
        np.column_stack([start, body, target_start, target_body])[~crossed & (start < body)],
        np.column_stack([source.chunks.categories[pairs[:, 0]], target.chunks.categories[pairs[:, 2]]])[
            ~crossed
        ],
    )


def _linked(links: Links, starts: Ints, ends: Ints, other_starts: Ints, other_ends: Ints, size: int) -> Flags:
    """Whether a token of each span has its first equivalent in the matching other span."""
    partners, _ = links.reach(size)
    linked = np.zeros(len(starts), np.bool_)
    rows, offset = np.flatnonzero(starts < ends), 0
    while len(rows):
        partner = partners[starts[rows] + offset]
        linked[rows] |= (other_starts[rows] <= partner) & (partner < other_ends[rows])
        offset += 1
        rows = rows[starts[rows] + offset < ends[rows]]
    return linked


def lone_content_words(source: Text, target: Text, chunks: Ints) -> Ints:
    """The content words of the chunk pairs that have one on each side: the paper's <LEX> entries."""
    start, end, target_start, target_end = chunks.T
    before, target_before = source.content_before[start], target.content_before[target_start]
    lone = (source.content_before[end] == before + 1) & (
        target.content_before[target_end] == target_before + 1
    )
    words = np.flatnonzero(source.roles == CONTENT)[before[lone]]
    target_words = np.flatnonzero(target.roles == CONTENT)[target_before[lone]]
    return np.column_stack([words, words + 1, target_words, target_words + 1])


def dictionary_entries(source: Text, target: Text, equivalences: Equivalences) -> Ints:
    """The base dictionary: each word with what it is linked to, or with nothing.

    Words that share their translation ("check box") make one entry.
    """
    links = equivalences.links
    forward = links.reach(len(source))
    backward = links.reversed().reach(len(target))
    is_linked = forward[1] > 0
    unlinked = np.flatnonzero(~is_linked & equivalences.is_informed[source.sentences])
    # A content word with no link is mostly a gap in the alignment; few are really left out.
    words = source.tokens[unlinked]
    least = np.maximum(_LEAST_OMISSIONS, _LEAST_OMITTED * np.bincount(source.tokens)[words])
    unlinked = unlinked[(source.roles[unlinked] != CONTENT) | (np.bincount(words)[words] >= least)]
    entries = [np.column_stack([unlinked, unlinked + 1, np.zeros((len(unlinked), 2), np.int32)])]
    waiting = is_linked.copy()
    for length in range(1, _LONGEST_ENTRY + 1):
        window = np.arange(max(len(source) - length + 1, 0))[:, None] + np.arange(length)
        window = window[waiting[window].any(axis=1) & is_linked[window[:, 0]] & is_linked[window[:, -1]]]
        window = window[source.sentences[window[:, 0]] == source.sentences[window[:, -1]]]
        spans = np.column_stack(
            [window[:, 0], window[:, -1] + 1, forward[0][window].min(axis=1), forward[1][window].max(axis=1)]
        )
        closed = _is_closed(spans, *backward)
        entries.append(spans[closed])
        waiting[window[closed]] = False
    # A word that was never met on its own makes do with its first equivalent.
    has_entry = np.isin(source.tokens, source.tokens[entries[1][:, 0]])
    rest = np.flatnonzero(is_linked & ~has_entry)
    entries.append(np.column_stack([rest, rest + 1, forward[0][rest], forward[0][rest] + 1]))
    return np.concatenate(entries)


def _is_closed(spans: Ints, reach_starts: Ints, reach_ends: Ints) -> Flags:
    """Whether the target side is short, and linked to nothing outside the source side."""
    start, end, target_start, target_end = spans.T
    closed: Flags = target_end - target_start <= _LONGEST_ENTRY_TRANSLATION
    for offset in range(_LONGEST_ENTRY_TRANSLATION):
        places = np.minimum(target_start + offset, target_end - 1)
        closed &= (reach_starts[places] >= start) & (reach_ends[places] <= end)
    return closed


def inserted_markers(source: Text, target: Text, equivalences: Equivalences) -> Ints:
    """The markers, most often none, that the target puts before a content word's translation unprompted."""
    links = equivalences.links
    partners, partner_ends = links.reach(len(source))
    words = np.flatnonzero(
        (source.roles == CONTENT) & (partner_ends > 0) & equivalences.is_informed[source.sentences]
    )
    is_spare = is_function(target.roles)
    is_spare[links.targets] = False
    spare_before = starts_of(is_spare)
    ends = starts = partners[words]
    for length in range(1, _LONGEST_INSERTION + 1):
        earlier = np.maximum(ends - length, target.starts[target.sentences[ends]])
        starts = np.where(spare_before[ends] - spare_before[earlier] == length, earlier, starts)
    return np.column_stack([words, words, starts, ends])

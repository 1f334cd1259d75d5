"""Pairing the chunks of a sentence with those of its translation, in both of the paper's ways.

The result has a row for each pair: first source chunk, the one after its last, and the same of the target.
"""

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Ints,
    Longs,
    owners,
    running_total,
    starts_of,
)
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.chunks import Chunks
from harness_plugins.systems.marker.equivalences import Equivalences, are_content, short_pairs

_MOST_SOURCE_CHUNKS = 3
_MOST_TARGET_CHUNKS = 4

# What a pairing gains or loses. An equivalence of two content words gains 1.
_FUNCTION_WORD = 0.3
_SAME_CATEGORY = 0.6
_DISTANCE = 1.0
"""For a start or an end that is a whole sentence away from its counterpart."""
_MERGE = 0.2
_STRAY = 3.0
"""Scales each equivalence that leads out of the pairing."""
_MOST_STRAY = 0.55

_Outline = tuple[Ints, Ints, Doubles, Doubles]
"""Each sentence's first chunk; each chunk's category, and its start and end as shares of its sentence."""


def align_in_sequence(source: Chunks, target: Chunks) -> Ints:
    """First chunk with first, and so on, in the pairs whose categories all match."""
    sentences = owners(source.firsts)
    alike = np.diff(source.firsts) == np.diff(target.firsts)
    chunks = np.flatnonzero(alike[sentences])
    partners = chunks + (target.firsts - source.firsts)[sentences[chunks]]
    alike[sentences[chunks[source.categories[chunks] != target.categories[partners]]]] = False
    pairs = np.column_stack([chunks, chunks + 1, partners, partners + 1])
    return np.compress(alike[sentences[chunks]], pairs, axis=0).astype(np.int32)


def align_by_score(source: Text, target: Text, equivalences: Equivalences) -> Ints:
    """Give each run of source chunks the run of target chunks that scores best, if that is good enough.

    The score weighs equivalent words, cognates, category and position. A run of two or more is a merge.
    """
    links = equivalences.links
    weights = np.where(are_content(links, source, target), 1.0, _FUNCTION_WORD) * equivalences.trust
    rows, columns = _chunk_of(source)[links.sources], _chunk_of(target)[links.targets]
    in_chunks = (rows >= 0) & (columns >= 0)
    rows, columns, weights = rows[in_chunks], columns[in_chunks], weights[in_chunks]
    order = np.argsort(rows, kind="stable")
    sentences = owners(source.chunks.firsts)
    runs = np.zeros((len(sentences), _MOST_SOURCE_CHUNKS, 2), np.int32)
    _best_runs(
        np.flatnonzero(short_pairs(source, target)[sentences]),
        sentences,
        _outline(source),
        _outline(target),
        (starts_of(np.bincount(rows, minlength=len(sentences))), columns[order], weights[order]),
        running_total(np.bincount(columns, weights, len(target.chunks.starts)).astype(np.float64)),
        runs,
    )
    chunks, merges = np.nonzero(runs[:, :, 1])
    pairs = np.column_stack([chunks, chunks + merges + 1, runs[chunks, merges]]).astype(np.int32)
    return pairs[_is_smallest(pairs)]


def _is_smallest(pairs: Ints) -> Flags:
    """Whether each pair holds no other: chunks merge only where they have no counterpart on their own."""
    starts, ends = pairs[:, 0], pairs[:, 1]
    nearest_end = np.full(ends.max(initial=0) + _MOST_SOURCE_CHUNKS, np.iinfo(np.int32).max)
    np.minimum.at(nearest_end, starts, ends)
    holds_other = nearest_end[starts] < ends
    for later in range(1, _MOST_SOURCE_CHUNKS):
        holds_other |= nearest_end[starts + later] <= ends
    return ~holds_other


def _outline(text: Text) -> _Outline:
    chunks, sentences = text.chunks, owners(text.chunks.firsts)
    start, length = text.starts[sentences], np.diff(text.starts)[sentences]
    return (
        chunks.firsts,
        chunks.categories.astype(np.int32),
        (chunks.starts - start) / length,
        (chunks.ends - start) / length,
    )


def _chunk_of(text: Text) -> Ints:
    """The chunk that each token is in; -1 if none."""
    places = np.arange(len(text))
    chunks = np.searchsorted(text.chunks.starts, places, "right") - 1
    return np.where(places < np.append(text.chunks.ends, 0)[chunks], chunks, -1).astype(np.int32)


@kernel
def _best_runs(
    chunks: Longs,
    sentences: Ints,
    source: _Outline,
    target: _Outline,
    equivalences: tuple[Ints, Ints, Doubles],
    target_weight_before: Doubles,
    runs: Ints,
) -> None:
    """Fill `runs[chunk, merges]` with the target run for the `merges + 1` source chunks from `chunk` on."""
    source_firsts, source_categories, source_starts, source_ends = source
    target_firsts, target_categories, target_starts, target_ends = target
    row_starts, columns, weights = equivalences
    for chunk in chunks:
        source_end = source_firsts[sentences[chunk] + 1]
        target_first, target_end = target_firsts[sentences[chunk]], target_firsts[sentences[chunk] + 1]
        for merges in range(min(_MOST_SOURCE_CHUNKS, source_end - chunk)):
            best = 0.0
            for start in range(target_first, target_end):
                for end in range(start + 1, min(start + _MOST_TARGET_CHUNKS, target_end) + 1):
                    shared = stray = 0.0
                    for link in range(row_starts[chunk], row_starts[chunk + merges + 1]):
                        if start <= columns[link] < end:
                            shared += weights[link]
                        else:
                            stray += weights[link]
                    stray += target_weight_before[end] - target_weight_before[start] - shared
                    distance = abs(source_starts[chunk] - target_starts[start])
                    distance += abs(source_ends[chunk + merges] - target_ends[end - 1])
                    score = shared - _STRAY * stray - _DISTANCE * distance
                    score -= _MERGE * abs(end - start - 1 - merges)
                    score += _SAME_CATEGORY * (source_categories[chunk] == target_categories[start])
                    if score > best and stray <= _MOST_STRAY:
                        best = score
                        runs[chunk, merges, 0] = start
                        runs[chunk, merges, 1] = end

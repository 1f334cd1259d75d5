"""Pairing the chunks of a sentence with those of its translation, in both of the paper's ways.

The result has a row for each pair: first source chunk, the one after its last, and the same of the target.
"""

import unicodedata
from zlib import crc32

import numpy as np

from harness.api import kernel
from harness_plugins.language.arrays import Doubles, Ints, owners, starts_of
from harness_plugins.systems.marker.chunks import CONTENT, Chunks
from harness_plugins.systems.marker.links import Links, short_pairs
from harness_plugins.systems.marker.text import Text, combine

_MOST_SOURCE_CHUNKS = 3
_MOST_TARGET_CHUNKS = 4
_COGNATE_LETTERS = 4

# What a pairing gains or loses. An equivalence of two content words gains 1.
_FUNCTION_WORD = 0.3
_COGNATE = 1.0
_SEEN_ONCE = 0.5
"""Scales an equivalence that no other pair confirms."""
_SAME_CATEGORY = 0.6
_DISTANCE = 1.0
"""For chunks at opposite ends of their sentences."""
_MERGE = 0.2
_STRAY = 3.0
"""Scales each equivalence that leads out of the pairing."""
_MOST_STRAY = 0.55


def align_in_sequence(source: Chunks, target: Chunks) -> Ints:
    """First chunk with first, and so on, in the pairs whose categories all match."""
    sentences = owners(source.firsts)
    alike = np.diff(source.firsts) == np.diff(target.firsts)
    chunks = np.flatnonzero(alike[sentences])
    partners = chunks + (target.firsts - source.firsts)[sentences[chunks]]
    alike[sentences[chunks[source.categories[chunks] != target.categories[partners]]]] = False
    pairs = np.column_stack([chunks, chunks + 1, partners, partners + 1])
    return pairs[alike[sentences[chunks]]].astype(np.int32)


def align_by_score(source: Text, target: Text, links: Links) -> Ints:
    """Give each run of source chunks the run of target chunks that scores best, if that is good enough.

    The score weighs equivalent words, cognates, category and position. A run of two or more is a merge.
    """
    cognates = _cognates(source, target, links)
    weights = np.concatenate([_weights(source, target, links), np.full(len(cognates.sources), _COGNATE)])
    rows = _chunk_of(source)[np.concatenate([links.sources, cognates.sources])]
    columns = _chunk_of(target)[np.concatenate([links.targets, cognates.targets])]
    in_chunks = (rows >= 0) & (columns >= 0)
    rows, columns, weights = rows[in_chunks], columns[in_chunks], weights[in_chunks]
    order = np.argsort(rows, kind="stable")
    sentences = owners(source.chunks.firsts)
    runs = np.zeros((len(sentences), _MOST_SOURCE_CHUNKS, 2), np.int32)
    _best_runs(
        np.flatnonzero(short_pairs(source, target)[sentences]),
        sentences,
        (source.chunks.firsts, source.chunks.categories.astype(np.int32)),
        (target.chunks.firsts, target.chunks.categories.astype(np.int32)),
        (starts_of(np.bincount(rows, minlength=len(sentences))), columns[order], weights[order]),
        np.append(0.0, np.cumsum(np.bincount(columns, weights, len(target.chunks.starts)))),
        runs,
    )
    chunks, merges = np.nonzero(runs[:, :, 1])
    return np.column_stack([chunks, chunks + merges + 1, runs[chunks, merges]]).astype(np.int32)


def smallest(pairs: Ints) -> np.typing.NDArray[np.bool_]:
    """Which pairs hold no other. The rest are neighbouring pairs, merged."""
    starts, ends = pairs[:, 0], pairs[:, 1]
    nearest_end = np.full(ends.max(initial=0) + _MOST_SOURCE_CHUNKS, np.iinfo(np.int32).max)
    np.minimum.at(nearest_end, starts, ends)
    holds_other = nearest_end[starts] < ends
    for later in range(1, _MOST_SOURCE_CHUNKS):
        holds_other |= nearest_end[starts + later] <= ends
    return ~holds_other


def _weights(source: Text, target: Text, links: Links) -> Doubles:
    content = (source.roles[links.sources] == CONTENT) & (target.roles[links.targets] == CONTENT)
    couples = combine(source.tokens[links.sources], target.tokens[links.targets])
    _, couple, counts = np.unique(couples, return_inverse=True, return_counts=True)
    return np.where(content, 1.0, _FUNCTION_WORD) * np.where(counts[couple] > 1, 1.0, _SEEN_ONCE)


def _cognates(source: Text, target: Text, links: Links) -> Links:
    """Content words that begin alike, where neither has an equivalent and no other such word competes."""
    found = []
    for text, linked in ((source, links.sources), (target, links.targets)):
        is_free = text.roles == CONTENT
        is_free[linked] = False
        places = np.flatnonzero(is_free).astype(np.int32)
        beginnings = np.array([crc32(_beginning(word)) for word in text.words])
        digests = combine(text.sentences[places], beginnings[text.tokens[places]])
        digests, firsts, counts = np.unique(digests, return_index=True, return_counts=True)
        found.append((digests[counts == 1], places[firsts[counts == 1]]))
    (source_digests, sources), (target_digests, targets) = found
    _, in_source, in_target = np.intersect1d(source_digests, target_digests, True, return_indices=True)
    return Links(sources[in_source], targets[in_target])


def _beginning(word: str) -> bytes:
    letters = [letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter)]
    return "".join(letters[:_COGNATE_LETTERS]).encode(errors="replace")


def _chunk_of(text: Text) -> Ints:
    """The chunk that each token is in; -1 if none."""
    places = np.arange(len(text))
    chunks = np.searchsorted(text.chunks.starts, places, "right") - 1
    return np.where(places < np.append(text.chunks.ends, 0)[chunks], chunks, -1).astype(np.int32)


@kernel
def _best_runs(
    chunks: np.typing.NDArray[np.intp],
    sentences: Ints,
    source: tuple[Ints, Ints],
    target: tuple[Ints, Ints],
    equivalences: tuple[Ints, Ints, Doubles],
    target_weight_before: Doubles,
    runs: Ints,
) -> None:
    """Fill `runs[chunk, merges]` with the target run for the source run of `merges + 1` chunks from `chunk`."""
    source_firsts, source_categories = source
    target_firsts, target_categories = target
    row_starts, columns, weights = equivalences
    for chunk in chunks:
        source_first, source_end = source_firsts[sentences[chunk]], source_firsts[sentences[chunk] + 1]
        target_first, target_end = target_firsts[sentences[chunk]], target_firsts[sentences[chunk] + 1]
        for merges in range(min(_MOST_SOURCE_CHUNKS, source_end - chunk)):
            position = (chunk - source_first + (merges + 1) / 2) / (source_end - source_first)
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
                    distance = abs(
                        position - ((start + end) / 2 - target_first) / (target_end - target_first)
                    )
                    score = shared - _STRAY * stray - _DISTANCE * distance
                    score -= _MERGE * abs(end - start - 1 - merges)
                    score += _SAME_CATEGORY * (source_categories[chunk] == target_categories[start])
                    if score > best and stray <= _MOST_STRAY:
                        best = score
                        runs[chunk, merges, 0] = start
                        runs[chunk, merges, 1] = end

"""Sub-sentential alignment: which chunks of a sentence translate which chunks of its translation.

First come the lexical equivalences that it goes by, from the word alignment or from a dictionary.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from harness.api import lean_kernel
from harness_plugins.language.alignment import Links
from harness_plugins.language.alignment_hmm import short_pairs
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Ints,
    Longs,
    owners,
    pair_counts,
    ranges,
    running_total,
    starts_of,
)
from harness_plugins.language.hashing import code, combine
from harness_plugins.language.tokens import without_accents
from harness_plugins.systems.marker.chunks import CONTENT, ChunkedText, Chunks

_COGNATE_LETTERS = 4
_SEEN_ONCE = 0.5
_LEAST_DICE = 0.25
_LEAST_SHARE = 0.4
_MOST_EXTENSIONS = 2
_LEAST_SURE = 0.3


@dataclass(frozen=True)
class Equivalences:
    links: Links
    trust: Doubles
    """From 0 to 1, for each link."""
    is_informed: Flags
    """Whether a pair has enough sure links for its other links, and its gaps, to mean something."""


def find_equivalences(links: Links, source: ChunkedText, target: ChunkedText, *, guess: bool) -> Equivalences:
    """A link is sure if its words are cognates, or are linked in another sentence too.

    Any other was found by elimination, which is worth nothing in a pair where little is sure, as in a corpus
    of a few lines. There only the links between content words are kept, as a last resort for the dictionary.
    """
    links = _completed(_without_stray_markers(links, source, target), source, target, guess)
    for _ in range(_MOST_EXTENSIONS * guess):
        links = _extended(_extended(links, source, target).reversed(), target, source).reversed()
    words, target_words = source.tokens[links.sources], target.tokens[links.targets]
    pairs, size = source.sentences[links.sources], len(source.starts) - 1
    sentences = source.digests()[pairs]
    _, firsts, word_pairs = np.unique(combine(words, target_words), return_index=True, return_inverse=True)
    is_sure = np.bincount(word_pairs, sentences != sentences[firsts[word_pairs]])[word_pairs] > 0
    is_sure |= _are_cognates(links, source, target)
    is_informed = np.bincount(pairs, is_sure, size) > _LEAST_SURE * source.lengths
    trust = np.where(is_sure, 1.0, _SEEN_ONCE * is_informed[pairs])
    kept = (trust > 0) | are_content(links, source, target)
    return Equivalences(links.where(kept), trust[kept], is_informed)


def are_content(links: Links, source: ChunkedText, target: ChunkedText) -> Flags:
    both: Flags = (source.roles[links.sources] == CONTENT) & (target.roles[links.targets] == CONTENT)
    return both


def _without_stray_markers(links: Links, source: ChunkedText, target: ChunkedText) -> Links:
    """Drop the link between a function word and a content word that has a content word to stand for it.

    The "de" of "zone de texte" is then a marker that the source lacks, not part of the translation of "text".
    A negation is never stray: "invalid" is "non valide".
    """
    both = are_content(links, source, target)
    source_served = np.bincount(links.sources[both], minlength=len(source)) > 0
    target_served = np.bincount(links.targets[both], minlength=len(target)) > 0
    negates = source.negates[links.sources] | target.negates[links.targets]
    return links.where(both | negates | ~(source_served[links.sources] | target_served[links.targets]))


def _completed(links: Links, source: ChunkedText, target: ChunkedText, guess: bool) -> Links:
    """Link the content words left over: cognates and, with `guess`, those often left over together."""
    free = []
    for text, linked in ((source, links.sources), (target, links.targets)):
        is_free = (text.roles == CONTENT) & short_pairs(source, target)[text.sentences]
        is_free[linked] = False
        free.append(np.flatnonzero(is_free).astype(np.int32))
    bounds = np.searchsorted(free[1], target.starts)
    pairs = source.sentences[free[0]]
    others, owns = ranges(bounds[pairs], bounds[pairs + 1])
    possible = Links(free[0][owns], free[1][others])
    words, target_words = source.tokens[possible.sources], target.tokens[possible.targets]
    apart = np.bincount(source.tokens[free[0]])[words] + np.bincount(target.tokens[free[1]])[target_words]
    scores = guess * 2 * pair_counts(words, target_words) / apart + _are_cognates(possible, source, target)
    best = _is_sole_best(owns, scores) & _is_sole_best(others, scores) & (scores >= _LEAST_DICE)
    return links + possible.where(best)


def _extended(links: Links, source: ChunkedText, target: ChunkedText) -> Links:
    """Give a content word or negation that is left over to its neighbour's partner, if that mostly has it there.

    So "invalid", linked to "valide", also gets "non".
    """
    is_free = (target.roles == CONTENT) | target.negates
    is_free[links.targets] = False
    anchors = links.where(are_content(links, source, target))
    places = np.concatenate([anchors.targets - 1, anchors.targets + 1])
    beside = Links(np.tile(anchors.sources, 2), places)
    beside = beside.where(target.near(is_free.astype(np.int32), np.tile(anchors.targets, 2), places, 0) == 1)
    words = source.tokens[beside.sources]
    shares = pair_counts(words, target.tokens[beside.targets]) / source.counts[words]
    return links + beside.where(_is_sole_best(beside.targets, shares) & (shares >= _LEAST_SHARE))


def _is_sole_best(groups: Ints, scores: Doubles) -> Flags:
    highest = np.zeros(groups.max(initial=0) + 1)
    np.maximum.at(highest, groups, scores)
    is_best = scores == highest[groups]
    sole: Flags = is_best & (np.bincount(groups, is_best)[groups] == 1)
    return sole


def _are_cognates(links: Links, source: ChunkedText, target: ChunkedText) -> Flags:
    beginnings = _beginnings(source)[source.tokens[links.sources]]
    alike: Flags = beginnings == _beginnings(target)[target.tokens[links.targets]]
    return alike & are_content(links, source, target)


def _beginnings(text: ChunkedText) -> Longs:
    """A number for the first letters of each word, without their accents."""
    return np.array([_beginning(word[:_COGNATE_LETTERS]) for word in text.words])


@lru_cache(maxsize=1 << 16)
def _beginning(letters: str) -> int:
    return code(without_accents(letters))


# Pairing the chunks of a sentence with those of its translation, in both of the paper's ways.
#
# The result has a row for each pair: first source chunk, the one after its last, and the same of the target.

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


def align_by_score(source: ChunkedText, target: ChunkedText, equivalences: Equivalences) -> Ints:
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


def _outline(text: ChunkedText) -> _Outline:
    chunks, sentences = text.chunks, owners(text.chunks.firsts)
    start, length = text.starts[sentences], text.lengths[sentences]
    return (
        chunks.firsts,
        chunks.categories.astype(np.int32),
        (chunks.starts - start) / length,
        (chunks.ends - start) / length,
    )


def _chunk_of(text: ChunkedText) -> Ints:
    """The chunk that each token is in; -1 if none."""
    places = np.arange(len(text))
    chunks = np.searchsorted(text.chunks.starts, places, "right") - 1
    return np.where(places < np.append(text.chunks.ends, 0)[chunks], chunks, -1).astype(np.int32)


@lean_kernel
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

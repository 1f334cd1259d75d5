"""What editors changed in a system's outputs: HTER, the share left unchanged, and the frequent corrections."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from harness.analysis.sampling import Sampling, Subset, gather, slice_scores
from harness.blocks import Number
from harness.languages import is_unspaced
from harness.store.run import PostEdit, Run
from harness.text import split_words

MOST_CORRECTIONS = 30
_TERM_WORDS, _TERM_CHARACTERS = 3, 8
"""A longer replacement is a rewrite, and no term. Characters count in scripts without spaces."""


@dataclass(frozen=True)
class Edit:
    """The reference's words `lacking`, where the output has its characters from `start` to `end`."""

    lacking: str
    start: int
    end: int


def _words(text: str) -> tuple[list[str], list[int]]:
    """The words, and where each starts."""
    words, starts, position = split_words(text), [], 0
    for word in words:
        starts.append(position := text.index(word, position))
        position += len(word)
    return words, starts


def edits(reference: str, output: str) -> tuple[list[Edit], float]:
    """What turns the reference into the output, and the share of words that they have in common."""

    def span(words: list[str], starts: list[int], first: int, after: int) -> tuple[int, int]:
        return (starts[first], starts[after - 1] + len(words[after - 1])) if after > first else (0, 0)

    wanted, given = _words(reference), _words(output)
    found, wanted_at, given_at = [], 0, 0
    for block in Indel.opcodes(wanted[0], given[0]).as_matching_blocks():
        if (block.a, block.b) != (wanted_at, given_at):
            lacking = reference[slice(*span(*wanted, wanted_at, block.a))]
            found.append(Edit(lacking, *span(*given, given_at, block.b)))
        wanted_at, given_at = block.a + block.size, block.b + block.size
    return found, Indel.normalized_similarity(wanted[0], given[0])


@dataclass(frozen=True)
class Correction:
    output: str
    edited: str
    segments: int
    source: str | None
    """The source term that goes best with it, by Dice's coefficient over the post-edited segments."""
    first_segment: int
    """From 1."""


@dataclass(frozen=True)
class Editing:
    """Of one system. The figures are percentages."""

    segments: int
    hter: Number | None
    character_edits: Number | None
    """The edit distance by characters, over the longer text."""
    unchanged: Number | None
    corrections: tuple[Correction, ...]


def summarise_editing(run: Run, post_edits: Mapping[int, PostEdit]) -> Editing:
    rows = post_edits.values()
    parts_and_wholes = [
        [(row.edits, row.length) for row in rows],
        [(Levenshtein.distance(row.output, row.text), max(len(row.output), len(row.text))) for row in rows],
        [(row.output == row.text, 1) for row in rows],
    ]
    members = np.isin(np.arange(len(run.segments)), list(post_edits))
    sampling = Sampling.of_run(run, run.manifest.resample).among(members)
    part = Subset.of(sampling)
    scored = gather(np.array(parts_and_wholes, float), lambda sums: 100 * sums[:, 0] / sums[:, 1], [part])
    hter, by_characters, unchanged = slice_scores(scored, part, sampling.seed)[0]
    return Editing(len(rows), hter, by_characters, unchanged, _corrections(run, post_edits))


def _corrections(run: Run, post_edits: Mapping[int, PostEdit]) -> tuple[Correction, ...]:
    """The replacements of a few words that editors made in two or more different sources."""
    languages, places = run.manifest.corpus.languages, dict[tuple[str, str], dict[str, int]]()
    longest = _TERM_CHARACTERS if is_unspaced(languages.target) else _TERM_WORDS
    sources = {index: run.segments[index].source or row.output for index, row in post_edits.items()}
    for index, row in post_edits.items():
        for edit in edits(row.text, row.output)[0]:
            sides = (row.output[edit.start : edit.end], edit.lacking)
            if all(any(map(str.isalpha, side)) and len(split_words(side)) <= longest for side in sides):
                places.setdefault(sides, {}).setdefault(sources[index], index)
    frequent = sorted(
        (sides for sides in places if len(places[sides]) > 1), key=lambda own: -len(places[own])
    )
    has_terms = frequent and run.segments[0].source is not None
    terms = {text: _terms(text, is_unspaced(languages.source)) for text in sources.values() if has_terms}
    overall = Counter(term for own in terms.values() for term in own)

    def correction(sides: tuple[str, str]) -> Correction:
        own = places[sides]
        within = Counter(term for source in own for term in terms.get(source, ()))
        size = len(sides[1].split())
        best = max(
            (term for term, count in within.items() if 2 * count > len(own)),
            key=lambda term: (
                within[term] / (len(own) + overall[term]),
                -abs(len(term.split()) - size),
                len(term),
            ),
            default=None,
        )
        return Correction(*sides, len(own), best, min(own.values()) + 1)

    return tuple(map(correction, frequent[:MOST_CORRECTIONS]))


def _terms(source: str, unspaced: bool) -> list[str]:
    """Each run of a few words, once, in lower case."""
    words, longest = split_words(source.lower()), _TERM_CHARACTERS if unspaced else _TERM_WORDS
    runs = (words[start : start + size] for size in range(1, longest + 1) for start in range(len(words)))
    joiner = "" if unspaced else " "
    return list(dict.fromkeys(joiner.join(run) for run in runs if all(word[0].isalpha() for word in run)))

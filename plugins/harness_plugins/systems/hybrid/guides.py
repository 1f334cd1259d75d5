"""Guides: pairs that train lacks, whose phrases compete in the search with the memory's.

An engine's translation of the input is one, and so is a correction that is like the input.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.api import Pair, Tables
from harness_plugins.language.arrays import Doubles, Flags, Ints, Longs, ranges
from harness_plugins.language.new_pairs import AlignedPair, PairAligner
from harness_plugins.language.subwords import CharacterJoiner, EndingSplitter
from harness_plugins.language.tokens import normalise
from harness_plugins.systems.hybrid.features import (
    FRAGMENT,
    OWN_FEATURES,
    USUAL_ORIENTATIONS,
    Feature,
    FragmentKind,
    FragmentTable,
)
from harness_plugins.systems.hybrid.input_words import InputReader, InputWord
from harness_plugins.systems.lessons import Lesson

_LONGEST_PHRASE = 8
"""A longer one must reach the start or the end of its pair."""
_PRIORITY = 4.0
"""How many times an example's likeness to the input counts, if the example is a correction."""
_DOUBT = 0.5
"""A correction that is unlike the input is one of train's examples of a word, to this power."""
_DROP = 8.0
"""A rare word with no link is far more often misaligned than left out."""

type Encode = Callable[[Sequence[str]], Ints]
"""For each target word, its WORD and its WRITTEN."""


class SubwordPair(NamedTuple):
    """An aligned pair. `links` has the shape (source, target), and so has train's `strengths` of each cell."""

    source: Sequence[InputWord]
    target: Sequence[str]
    links: Flags
    strengths: Doubles


class GuideReader:
    """Cuts an aligned pair into subwords, as train was."""

    def __init__(self, tables: Tables, reader: InputReader, aligner: PairAligner) -> None:
        self._reader, self._aligner = reader, aligner
        self._endings = EndingSplitter(tables["target_endings"])
        self._joiner = CharacterJoiner(tables["target_character_words"])

    def read(self, source: str, target: Sequence[str], aligned: AlignedPair) -> SubwordPair | None:
        """`target` is in keys. None if nothing in it is linked."""
        if not aligned.links.any():
            return None
        words, joined = self._reader.read(source), self._joiner.join(target)
        cut = [(place, piece) for place, key in joined for piece in self._endings.split(key)]
        places, pieces = zip(*cut, strict=True)

        def by_subwords[Cell: np.generic](cells: NDArray[Cell]) -> NDArray[Cell]:
            rows = np.maximum.reduceat(cells, [word.place for word in words], axis=0)
            return np.maximum.reduceat(rows, places, axis=1)

        strengths = self._aligner.strengths(normalise(source), target)
        return SubwordPair(words, pieces, by_subwords(aligned.links), by_subwords(strengths))

    def of_lesson(self, lesson: Lesson) -> Guide | None:
        """It is scored like an example of train, but one that outweighs the others the more it is like the input."""
        if not (read := self.read(lesson.pair.source, lesson.target, lesson.aligned)):
            return None
        words, target, links, _ = read
        counts = np.array([self._aligner.source_counts.get(word.whole, 0) for word in words])
        of_words, of_fragment = np.zeros((len(words), OWN_FEATURES)), np.zeros(OWN_FEATURES)
        of_words[:, Feature.SIMILARITY] = _PRIORITY * lesson.similarity**2
        of_words[:, Feature.FORWARD] = -_DOUBT * (1 - lesson.similarity) * np.log1p(counts)
        of_words[:, Feature.DROPPED_CONTENT] = _DROP * ~links.any(axis=1) / np.sqrt(1 + counts)
        of_fragment[[Feature.RARITY, Feature.FORWARD]] = 1, -1
        keys = [word.key for word in words]
        return Guide(FragmentKind.CORRECTION, lesson.pair, keys, target, links, of_words, of_fragment)


@dataclass(frozen=True)
class Guide:
    kind: FragmentKind
    pair: Pair
    source: Sequence[str]
    target: Sequence[str]
    links: Flags
    """These three are those of its `SubwordPair`."""
    of_words: Doubles
    """Shape (source, own features): what each source word adds to a fragment that covers it."""
    of_fragment: Doubles
    """The own features that each fragment has besides."""

    def fragments(self, words: Sequence[str], encode: Encode, number: int) -> FragmentTable:
        """Its phrases for the runs of words that it shares with the input. `number` becomes their `example`."""
        shared = np.concatenate([np.zeros((5, 0), np.int64), *self._shared(words)], axis=1)
        starts, ends, lows, highs, shifts = shared
        fragments = np.zeros(len(starts), FRAGMENT)
        fragments["start"], fragments["end"], fragments["length"] = (
            starts + shifts,
            ends + shifts,
            highs - lows,
        )
        fragments["role"], fragments["example"], fragments["place"] = self.kind, number, lows
        fragments["orientations"] = np.log(USUAL_ORIENTATIONS)
        totals = np.cumulative_sum(self.of_words, axis=0, include_initial=True)
        fragments["features"] = totals[ends] - totals[starts] + self.of_fragment
        places, whose = ranges(lows, highs)
        partners = np.clip(self._partners()[places], starts[whose], ends[whose] - 1) + shifts[whose]
        modelled, written = encode(self.target)[places].T
        rows = np.column_stack([modelled, partners, self.links.any(axis=0)[places], written])
        return FragmentTable(fragments, rows.astype(np.int32))

    def counterpart(self, words: Sequence[str]) -> Sequence[str]:
        """Its translation of a part of its source, such as one sentence. Empty if the words are no such part."""
        origin, _, size = SequenceMatcher(None, self.source, words, False).find_longest_match()
        return self.target[self._cut(origin) : self._cut(origin + size)] if size == len(words) else ()

    def translation_of(self, words: Sequence[str]) -> Sequence[str]:
        """What it has for the longest run of these words that it shares."""
        origin, _, size = SequenceMatcher(None, self.source, words, False).find_longest_match()
        places = np.flatnonzero(self.links[origin : origin + size].any(axis=0))
        return self.target[places[0] : places[-1] + 1] if len(places) else ()

    def _shared(self, words: Sequence[str]) -> Iterator[Longs]:
        """Columns of a phrase's source span, its target span, and how much later it is in the input."""
        phrases = self._phrases()
        for origin, start, size in SequenceMatcher(None, self.source, words, False).get_matching_blocks():
            own = phrases[:, (origin <= phrases[0]) & (phrases[1] <= origin + size)]
            if size == len(words) and (low := self._cut(origin)) < (high := self._cut(origin + size)):
                # The input as a whole has its counterpart, whatever stray links may say.
                own = np.unique(np.column_stack([own, [origin, origin + size, low, high]]), axis=1)
            yield np.vstack([own, np.full(own.shape[1], start - origin)])

    def _phrases(self) -> Longs:
        """The spans that are linked only to each other, with and without the unlinked words beside them."""
        height, width = self.links.shape
        places, is_later = np.arange(width), np.triu(np.ones((height, height), bool))
        firsts = np.where(self.links, places, width).min(axis=1)
        ends = np.where(self.links, places + 1, 0).max(axis=1)
        # Both have a row for the first word of a span, and a column for its last.
        lows = np.minimum.accumulate(np.where(is_later, firsts, width), axis=1)
        highs = np.maximum.accumulate(np.where(is_later, ends, 0), axis=1)
        down, across = (np.cumulative_sum(self.links.sum(axis), include_initial=True) for axis in (1, 0))
        start, last = np.nonzero(
            (lows < highs) & (down[1:] - down[:-1, None] == across[highs] - across[lows])
        )
        kept = (last - start < _LONGEST_PHRASE) | (start == 0) | (last == height - 1)
        start, last = start[kept], last[kept]
        low, high = lows[start, last], highs[start, last]
        wider = np.searchsorted(across, across[low]), np.searchsorted(across, across[high], "right") - 1
        spans = [(start, last + 1, left, right) for left in (low, wider[0]) for right in (high, wider[1])]
        phrases: Longs = np.unique(np.hstack(spans), axis=1)
        return phrases

    def _cut(self, place: int) -> int:
        """Where in the target the fewest links cross this place of the source."""
        if place == len(self.source):
            return len(self.target)
        balance = self.links[:place].sum(axis=0) - self.links[place:].sum(axis=0)
        return int(np.cumulative_sum(balance, include_initial=True).argmax())

    def _partners(self) -> Longs:
        """The source position that each target word goes with. An unlinked one goes with the next linked one."""
        linked = np.flatnonzero(self.links.any(axis=0))
        following = linked[np.minimum(linked.searchsorted(np.arange(len(self.target))), len(linked) - 1)]
        partners: Longs = self.links.argmax(axis=0)[following]
        return partners

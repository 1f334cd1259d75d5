"""How corrections serve similar sentences, whichever system translates them.

Where an input shares a run of words with a correction, the correction's translation of that run takes the place of
the system's. In `hybrid` they compete in the search instead. Nothing is trained:
a correction is aligned when an input first needs it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from harness.api import Example, Pair
from harness_plugins.language.new_pairs import AlignedPair, PairAligner
from harness_plugins.language.tokens import is_word, normalise, spell, tokenise

_MOST_HOLDERS = 100
"""A word leads to at most this many of the latest corrections that have it."""
_MOST_LESSONS = 4
_FEW = 3
_HINT_STRENGTH = 1.0
_LEAST_TRUST = 0.5
_RARE = 1.0
"""How much a run's rarest word adds to the trust in it, if train lacks that word."""


class Lesson(NamedTuple):
    """A correction that is like an input."""

    pair: Pair
    source: Sequence[str]
    target: Sequence[str]
    aligned: AlignedPair
    similarity: float


class Lessons:
    """`corrections` are without their markup, oldest first."""

    def __init__(self, corrections: Sequence[Pair], aligner: PairAligner) -> None:
        self._pairs, self._aligner = corrections, aligner
        self._total = 1 + aligner.totals[0]
        self._sources = [normalise(pair.source) for pair in corrections]
        self._sizes = list(map(self._information, self._sources))
        self._holders = _holders(self._sources)
        self._target_holders = _holders(normalise(pair.target) for pair in corrections)
        self._aligned: dict[int, tuple[list[str], AlignedPair]] = {}

    def similar(self, source: Sequence[str]) -> Iterator[Lesson]:
        """The few most like it, and then the best for each rare word that those lack. Of equals, the latest.

        Likeness is the Dice coefficient of their words, in which rare ones count most.
        """
        shared = defaultdict[int, float](float)
        for key in dict.fromkeys(source):
            information = self._information([key])
            for number in islice(reversed(self._holders.get(key, {})), _MOST_HOLDERS):
                shared[number] += information
        size = self._information(source)
        ranked = sorted((2 * own / (size + self._sizes[number]), number) for number, own in shared.items())
        rare = {key for key in source if self._aligner.source_counts.get(key, 0) <= _FEW}
        for rank, (similarity, number) in enumerate(reversed(ranked)):
            if rank < _MOST_LESSONS or not rare.isdisjoint(self._sources[number]):
                rare.difference_update(self._sources[number])
                yield Lesson(self._pairs[number], self._sources[number], *self._align(number), similarity)

    def _align(self, number: int) -> tuple[list[str], AlignedPair]:
        """Words that train lacks are told apart by the other corrections that have them together."""
        if number not in self._aligned:
            source, target = self._sources[number], tokenise(self._pairs[number].target)
            sides = product(
                map(self._holders.__getitem__, source), map(self._target_holders.__getitem__, target.keys)
            )
            dice = [
                2 * (len(one.keys() & other.keys()) - 1) / (len(one) + len(other)) for one, other in sides
            ]
            hints = _HINT_STRENGTH * np.reshape(dice, (len(source), len(target.keys))) ** 3
            aligned = self._aligner.align(source, target.keys, hints)
            self._aligned[number] = self._aligner.as_written(source, target), aligned
        return self._aligned[number]

    def apply(self, source: Sequence[str], keys: Sequence[str]) -> tuple[list[str], list[Example]]:
        """A translation with the corrections' phrases, and a note of each change."""
        own, taken, changes = None, set[int](), []
        for lesson in self.similar(source):
            for span, origin in _shared_runs(lesson.source, source):
                if not taken.isdisjoint(span) or not self._trusts(
                    source[span.start : span.stop], lesson.similarity
                ):
                    continue
                own = own or self._aligner.align(source, keys)
                old = own.counterpart(span.start, span.stop)
                new = lesson.aligned.counterpart(origin, origin + len(span))
                if old and new:
                    taken.update(span)
                    # An article that opens both, or a particle that closes both, goes with the run.
                    opens = span.start == origin == 0
                    closes = span.stop == len(source) and origin + len(span) == len(lesson.source)
                    old, new = _widened(own, old, opens, closes), _widened(lesson.aligned, new, opens, closes)
                    changes.append((old, lesson.target[new.start : new.stop], span, lesson.pair))
        made, notes, edge = list(keys), list[Example](), len(keys)
        for old, words, span, pair in sorted(changes, key=lambda change: -change[0].start):
            if old.stop <= edge and (before := made[old.start : old.stop]) != words:
                made[old.start : old.stop], edge = words, old.start
                note = f"in place of “{spell(before)}”, as in: {pair.source} → {pair.target}"
                notes.insert(
                    0, Example("correction", spell(source[span.start : span.stop]), spell(words), note)
                )
        return made, notes

    def _information(self, keys: Sequence[str]) -> float:
        counts = self._aligner.source_counts
        return sum(math.log(self._total / (1 + counts.get(key, 0))) for key in dict.fromkeys(keys))

    def _trusts(self, run: Sequence[str], similarity: float) -> bool:
        """One example outweighs all of train only if it is like the input, or train hardly knows the words."""
        counts = [self._aligner.source_counts.get(key, 0) for key in run if is_word(key)]
        return bool(counts) and similarity + _RARE / (1 + min(counts)) >= _LEAST_TRUST


def _holders(texts: Iterable[Sequence[str]]) -> dict[str, dict[int, None]]:
    """For each key, the numbers of the texts that have it, in order."""
    holders = defaultdict[str, dict[int, None]](dict)
    for number, keys in enumerate(texts):
        for key in keys:
            holders[key][number] = None
    return holders


def _shared_runs(example: Sequence[str], source: Sequence[str]) -> Iterator[tuple[range, int]]:
    """Each span of the source that the example has too, and where it starts there. Longest first."""
    blocks = SequenceMatcher(None, example, source, autojunk=False).get_matching_blocks()
    for origin, start, size in sorted(blocks, key=lambda block: -block.size):
        for length in range(size, 0, -1):
            for shift in range(size - length + 1):
                yield range(start + shift, start + shift + length), origin + shift


def _widened(pair: AlignedPair, span: range, opens: bool, closes: bool) -> range:
    widest = pair.widest(span)
    return range((widest if opens else span).start, (widest if closes else span).stop)

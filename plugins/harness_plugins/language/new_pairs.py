"""Aligning one pair that train lacks, such as a correction or an engine's output, by what train has taught.

It is one pass of the hidden Markov models that aligned train, with the lexicon in place of their parameters.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from harness.api import Tables
from harness_plugins.language import alignment_hmm as hmm
from harness_plugins.language.arrays import Doubles, Flags, Longs
from harness_plugins.language.subwords import writes_compounds
from harness_plugins.language.tokens import Tokens, is_word, kind, without_accents

_JUMPS = np.array([[0.01, 0.015, 0.03, 0.05, 0.08, 0.6, 0.12, 0.04, 0.02, 0.005]] * 2)
"""From four words back to four ahead, and then any further."""
_STEM_LETTERS = 5
_SHORTEST_PART = 4
_STEM_SHARE = 0.3
"""What a word has of the strength of another form."""
_LEAST_LIKENESS = 0.5
_NEW_WORDS = 0.03
"""The strength between two words that train has never seen. It falls as they become known."""
_RARE = 3
_FLOOR = 2e-4
_UNLINKED = 0.3
"""Times the root of a word's frequency, how likely it is to translate nothing."""


class AlignedPair:
    """`links` has the shape (source keys, target keys)."""

    def __init__(self, links: Flags) -> None:
        self.links = links
        self.targets = [np.flatnonzero(row).tolist() for row in links]
        """For each source key, the places that it is linked to."""
        self.sources = [np.flatnonzero(column).tolist() for column in links.T]

    def counterpart(self, start: int, end: int) -> range:
        """The places of the translation of these source keys. Empty if there is none, or other words' is in it."""
        places = [place for own in self.targets[start:end] for place in own]
        span = range(min(places, default=0), max(places, default=-1) + 1)
        is_clean = all(start <= origin < end for place in span for origin in self.sources[place])
        return span if is_clean else range(0)

    def widest(self, span: range) -> range:
        """With the unlinked words on either side."""
        start, stop = span.start, span.stop
        while start and not self.sources[start - 1]:
            start -= 1
        while stop < len(self.sources) and not self.sources[stop]:
            stop += 1
        return range(start, stop)


class PairAligner:
    """`tables` holds those of `learn_surface`."""

    def __init__(self, tables: Tables) -> None:
        self._partners = tables["surface_partners"]
        self.source_counts, self.target_counts = tables["surface_source_counts"], tables["surface_counts"]
        """How often train has each key."""
        self.totals = [1 + sum(counts.values()) for counts in (self.source_counts, self.target_counts)]
        self._has_compounds = writes_compounds(tables["surface_language"])
        self._stems = defaultdict[str, dict[str, float]](dict)
        for key, strengths in self._partners.items():
            own = self._stems[_stem(key)]
            for partner, strength in strengths.items():
                own[_stem(partner)] = max(own.get(_stem(partner), 0.0), _STEM_SHARE * strength)

    def strengths(self, source: Sequence[str], target: Sequence[str]) -> Doubles:
        """How surely train says that two keys, or forms of them, translate each other: (source, target)."""
        stems = list(map(_stem, source))
        columns = [(self._partners.get(key, {}), self._akin(key)) for key in target]
        cells = [
            by_key.get(key) or by_stem.get(stem, 0.0)
            for key, stem in zip(source, stems, strict=True)
            for by_key, by_stem in columns
        ]
        return np.reshape(cells, (len(source), len(target)))

    def _akin(self, key: str) -> dict[str, float]:
        """The stems of the source words that its other forms translate, and its parts if it may be a compound."""
        akin = self._stems.get(_stem(key), {})
        for cut in range(_SHORTEST_PART, len(key) - _SHORTEST_PART + 1) if self._has_compounds else ():
            for part in filter(self._partners.__contains__, (key[:cut], key[cut:])):
                akin = {_stem(word): _STEM_SHARE * own for word, own in self._partners[part].items()} | akin
        return akin

    def align(
        self, source: Sequence[str], target: Sequence[str], hints: Doubles | float = 0.0
    ) -> AlignedPair:
        """`hints` are added to train's strengths. A pair that is too long to align has no links."""
        if not source or not target or max(len(source), len(target)) > hmm.LONGEST:
            return AlignedPair(np.zeros((len(source), len(target)), bool))
        sides = (source, self.source_counts), (target, self.target_counts)
        counts = [np.array([known.get(key, 0) for key in keys]) for keys, known in sides]
        kinds = [np.array([kind(key) for key in keys]) for keys in (source, target)]
        likeness = cdist(
            list(map(_bare, source)), list(map(_bare, target)), scorer=Indel.normalized_similarity
        )
        novelty = np.outer(*((1 + each) ** -0.5 for each in counts))
        cognates = (likeness > _LEAST_LIKENESS) * likeness**4 * np.maximum(novelty**0.25, likeness == 1)
        guesses = (_NEW_WORDS * novelty + _FLOOR) * np.where(np.equal.outer(*kinds), 1, 0.1)
        unlinked = [
            _UNLINKED * np.sqrt((each + 0.1) / total) for each, total in zip(counts, self.totals, strict=True)
        ]
        emissions = self.strengths(source, target) + cognates + guesses + hints
        links = hmm.align_one(emissions, unlinked, _JUMPS)
        _link_leftovers(links, source, target, *counts)
        return AlignedPair(links)

    def as_written(self, source: Sequence[str], target: Tokens) -> list[str]:
        """The target's keys, but with their capitals where train cannot know them."""
        return [
            word
            if is_word(key)
            and key not in self.target_counts
            and key not in source
            and (place or not word.istitle())
            else key
            for place, (word, key) in enumerate(zip(target.words, target.keys, strict=True))
        ]


def _link_leftovers(
    links: Flags, source: Sequence[str], target: Sequence[str], source_counts: Longs, target_counts: Longs
) -> None:
    """A rare target word translates something: the rarest free word beside those that its neighbours translate."""
    for place in np.flatnonzero(~links.any(axis=0) & (target_counts <= _RARE)).tolist():
        near = np.flatnonzero(links[:, max(0, place - 1) : place + 2].any(axis=1)).tolist()
        beside = sorted({*(origin - 1, origin + 1) for origin in near}.intersection(range(len(source))))
        free = [origin for origin in beside if is_word(source[origin]) and not links[origin].any()]
        if free and is_word(target[place]):
            links[min(free, key=source_counts.__getitem__), place] = True


@lru_cache(maxsize=1 << 16)
def _bare(key: str) -> str:
    return without_accents(key.lower())


def _stem(key: str) -> str:
    return key[:_STEM_LETTERS].lower()

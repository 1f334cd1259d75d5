"""How similar each example's source is to the input."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from harness.api import kernel
from harness_plugins.language.arrays import Floats, Ints
from harness_plugins.language.bitext import END
from harness_plugins.systems.hybrid.memory import Memory

_NEIGHBOURS = 40
_MOST_OCCURRENCES = 20_000
"""A word found more often than this says too little about an example to be worth the visits."""
_PAIR_SHARE = 0.5
"""What two words in a row add, as a share of their mean information."""


class Similarity(NamedTuple):
    overlap: Floats
    """Per sentence, the information in the words and word pairs that it shares, from 0 to 1."""
    neighbours: Ints
    """The sentences that overlap most, closest first."""
    closeness: Floats
    """Per sentence, the mean of overlap and similarity by edit distance; 0 for all but the neighbours."""


class Retriever:
    def __init__(self, memory: Memory) -> None:
        self._source, self._holders = memory.source, memory.suffix_sentences
        information = np.log1p(len(memory.source.starts) / (memory.source.counts() + 1), dtype=np.float32)
        information[END] = 0
        self._of_words = information
        self._of_sentences = np.add.reduceat(information[memory.source.words], memory.source.starts[:-1])

    def compare(self, words: Ints, ranges: Ints) -> Similarity:
        """`ranges` are those that `locate` gives for the words."""
        overlap = np.zeros_like(self._of_sentences)
        _share(self._of_words[words], ranges, self._holders, overlap, np.zeros(len(overlap), np.int32))
        overlap /= (self._of_sentences + self._of_words[words].sum()) * np.float32((1 + _PAIR_SHARE) / 2)
        neighbours = np.zeros(_NEIGHBOURS, np.int32)
        neighbours = neighbours[: best_few(overlap, neighbours)]
        listed = words.tolist()
        similarities = [
            Levenshtein.normalized_similarity(listed, self._source.sentence(sentence).tolist())
            for sentence in neighbours.tolist()
        ]
        closeness = np.zeros(len(overlap), np.float32)
        closeness[neighbours] = (overlap[neighbours] + similarities) / 2
        return Similarity(overlap, neighbours[np.argsort(-closeness[neighbours], kind="stable")], closeness)


@kernel
def _share(
    information: Floats, ranges: Ints, suffix_sentences: Ints, shared: Floats, last_visit: Ints
) -> None:
    """Credit each sentence, once, with each distinct word and word pair of the input that it holds."""
    visit = 0
    for start in range(len(information)):
        for length in range(1, min(2, len(information) - start) + 1):
            low, high = ranges[start, length, 0], ranges[start, length, 1]
            skip = high - low > _MOST_OCCURRENCES
            for earlier in range(start):
                skip |= ranges[earlier, length, 0] == low and ranges[earlier, length, 1] == high
            gain = information[start]
            if length == 2:
                gain = _PAIR_SHARE * (gain + information[start + 1]) / 2
            visit += 1
            for rank in range(low, low if skip else high):
                if last_visit[suffix_sentences[rank]] != visit:
                    last_visit[suffix_sentences[rank]] = visit
                    shared[suffix_sentences[rank]] += gain


@kernel
def best_few(values: Floats, best: Ints) -> int:
    """Fill `best` with the places of the highest positive values, highest and then last first. Says how many."""
    count, floor = 0, 0.0
    for place in range(len(values) - 1, -1, -1):
        if values[place] > floor:
            slot = min(count, len(best) - 1)
            while slot > 0 and values[best[slot - 1]] < values[place]:
                best[slot] = best[slot - 1]
                slot -= 1
            best[slot] = place
            count = min(count + 1, len(best))
            if count == len(best):
                floor = values[best[-1]]
    return count

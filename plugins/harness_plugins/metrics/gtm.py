"""Precision, recall and F-measure of the General Text Matcher (Turian, Shen and Melamed 2003)."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

from harness.api import Hypothesis, option
from harness_plugins.metrics.tokenisers import Tokeniser, WordMetric, WordOptions
lazy from harness_plugins.language.arrays import Doubles
lazy from harness_plugins.metrics.ngrams import word_overlap
lazy from harness_plugins.metrics.pairing import Pairing, ratio

_MATCHED, _HYPOTHESIS, _REFERENCE = range(3)


@dataclass(frozen=True)
class MatchingOptions(WordOptions):
    exponent: float = option(1.0, help="Above 1, runs of matching words count for more.", low=1, high=10)


class MatchingMetric(WordMetric):
    Options = MatchingOptions
    options: MatchingOptions

    def signature(self, references: int | None) -> str:
        return f"{super().signature(references)}|exp:{self.options.exponent:g}"

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        """The size of the matching, hypothesis length and reference length, for the reference of best F."""
        return _match(tuple(hypotheses), self.tokeniser, self.options.exponent).copy()


class Precision(MatchingMetric):
    """GTM precision: share of the output's words that the reference has."""

    name = "precision"

    def score(self, sums: Doubles) -> Doubles:
        return _share(sums, sums[:, _HYPOTHESIS])


class Recall(MatchingMetric):
    """GTM recall: share of the reference's words that the output has."""

    name = "recall"

    def score(self, sums: Doubles) -> Doubles:
        return _share(sums, sums[:, _REFERENCE])


class FMeasure(MatchingMetric):
    """GTM F-measure: the harmonic mean of precision and recall."""

    name = "f"

    def score(self, sums: Doubles) -> Doubles:
        return _f_measure(sums)


def _f_measure(sums: Doubles) -> Doubles:
    return _share(sums, (sums[:, _HYPOTHESIS] + sums[:, _REFERENCE]) / 2)


def _share(sums: Doubles, length: Doubles) -> Doubles:
    both_empty = sums[:, _HYPOTHESIS] + sums[:, _REFERENCE] == 0
    return 100 * ratio(sums[:, _MATCHED], length, empty=both_empty.astype(float))


# The three measures are asked about the same batch in turn.
@lru_cache(maxsize=1)
def _match(hypotheses: tuple[Hypothesis, ...], tokeniser: Tokeniser, exponent: float) -> Doubles:
    pairing = Pairing(hypotheses)
    outputs, references = pairing.encode(tokeniser)
    statistics = word_overlap(pairing, outputs, references)
    if exponent != 1:
        sides = outputs.rows(pairing.pair_hypotheses), references.rows(pairing.pair_references)
        pairs = zip(*sides, statistics[:, _MATCHED], strict=True)
        statistics[:, _MATCHED] = [matching_size(*pair, exponent) for pair in pairs]
    return statistics[pairing.least(-_f_measure(statistics), statistics[:, _REFERENCE])]


def matching_size(hypothesis: Sequence[int], reference: Sequence[int], hits: float, exponent: float) -> float:
    """(Σ run length ^ exponent) ^ (1 / exponent), where `hits` words match in all.

    The best matching is NP-hard to find, so as in GTM the longest run that is still free is taken each time.
    """
    runs = list(_long_runs(hypothesis, reference))
    heapq.heapify(runs)
    used, reference_used = bytearray(len(hypothesis)), bytearray(len(reference))
    total = 0.0
    while runs:
        negated, start, reference_start = heapq.heappop(runs)
        length = -negated
        here, there = slice(start, start + length), slice(reference_start, reference_start + length)
        if 1 not in used[here] and 1 not in reference_used[there]:
            used[here] = reference_used[there] = b"\1" * length
            total += length**exponent
            hits -= length
            continue
        offset = 0
        for is_taken, stretch in groupby(map(max, used[here], reference_used[there], strict=True)):
            size = len(list(stretch))
            if not is_taken and size > 1:
                heapq.heappush(runs, (-size, start + offset, reference_start + offset))
            offset += size
    # Whichever runs were taken, every other hit can still be had as a run of one word.
    return float((total + hits) ** (1 / exponent))


def _long_runs(hypothesis: Sequence[int], reference: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Each maximal run of two words or more: its negated length and its start on each side."""
    places = defaultdict(list)
    for place, bigram in enumerate(pairwise(reference)):
        places[bigram].append(place)
    for start, bigram in enumerate(pairwise(hypothesis)):
        for place in places.get(bigram, ()):
            if start and place and hypothesis[start - 1] == reference[place - 1]:
                continue
            length, room = 2, min(len(hypothesis) - start, len(reference) - place)
            while length < room and hypothesis[start + length] == reference[place + length]:
                length += 1
            yield -length, start, place

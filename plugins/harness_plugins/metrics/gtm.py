"""Precision, recall and F-measure of the General Text Matcher (Turian, Shen and Melamed 2003)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from harness.api import Hypothesis, option
from harness_plugins.metrics.tokenisers import Tokeniser
from harness_plugins.metrics.word_metric import WordMetric, WordOptions

if TYPE_CHECKING:
    from harness_plugins.language.arrays import Doubles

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
    from harness_plugins.metrics.segment_statistics import ratio

    both_empty = sums[:, _HYPOTHESIS] + sums[:, _REFERENCE] == 0
    return 100 * ratio(sums[:, _MATCHED], length, empty=both_empty.astype(float))


# The three measures are asked about the same batch in turn.
@lru_cache(maxsize=1)
def _match(hypotheses: tuple[Hypothesis, ...], tokeniser: Tokeniser, exponent: float) -> Doubles:
    import numpy as np

    from harness_plugins.metrics.gtm_runs import matching_size
    from harness_plugins.metrics.ngrams import pair_matches
    from harness_plugins.metrics.pairing import Pairing
    from harness_plugins.metrics.segment_statistics import columns

    pairing = Pairing(hypotheses)
    outputs, references = pairing.encode(tokeniser)
    sizes = pair_matches(pairing, outputs, references, 1)[:, 0].astype(float)
    if exponent != 1:
        sides = outputs.rows(pairing.pair_hypotheses), references.rows(pairing.pair_references)
        sizes = np.array([matching_size(*pair, exponent) for pair in zip(*sides, sizes, strict=True)])
    statistics = columns(
        sizes, outputs.lengths[pairing.pair_hypotheses], references.lengths[pairing.pair_references]
    )
    return statistics[pairing.least(-_f_measure(statistics), statistics[:, _REFERENCE])]

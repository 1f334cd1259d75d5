"""BLEU (Papineni et al. 2002), equal to sacrebleu's."""

from collections.abc import Sequence

lazy import numpy as np
lazy from sacrebleu.metrics.bleu import BLEU

from harness.api import Hypothesis
from harness_plugins.metrics.signatures import sacrebleu_signature
from harness_plugins.metrics.tokenisers import WordMetric
lazy from harness_plugins.language.arrays import Doubles
lazy from harness_plugins.metrics.ngrams import ngram_counts, pooled_matches
lazy from harness_plugins.metrics.pairing import Pairing, columns

ORDER = 4


class Bleu(WordMetric):
    """BLEU: precision of word n-grams up to 4, with a penalty for brevity."""

    name = "bleu"

    def signature(self, references: int | None) -> str:
        metric = BLEU(tokenize=self.tokeniser_name, lowercase=self.options.lowercase)
        return sacrebleu_signature(metric, references)

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        """Hypothesis length, the closest reference's length, matches by order, n-grams by order."""
        pairing = Pairing(hypotheses, as_sacrebleu=True)
        outputs, references = pairing.encode(self.tokeniser)
        lengths = references.lengths[pairing.pair_references]
        closest = pairing.least(abs(lengths - outputs.lengths[pairing.pair_hypotheses]), lengths)
        matches = pooled_matches(
            outputs, pairing.hypothesis_groups, references, pairing.reference_groups, ORDER
        )
        return columns(outputs.lengths, lengths[closest], matches, ngram_counts(outputs.lengths, ORDER))

    def score(self, sums: Doubles) -> Doubles:
        return _bleu(sums, fewest_orders=ORDER)

    def segment_scores(self, statistics: Doubles) -> Doubles:
        """As sacrebleu's sentence BLEU: a short segment is scored on the orders that it has."""
        return _bleu(statistics, fewest_orders=1)


def _bleu(sums: Doubles, *, fewest_orders: int) -> Doubles:
    """sacrebleu's `compute_bleu` for many rows at once: a significance test scores 20,000 for each pair."""
    length, reference_length, *counts = np.ascontiguousarray(sums.T)
    matches, totals = counts[:ORDER], counts[ORDER:]
    logarithm, orders, smoothed = np.zeros(len(sums)), np.zeros(len(sums)), np.ones(len(sums))
    with np.errstate(divide="ignore", invalid="ignore"):
        for matched, total in zip(matches, totals, strict=True):
            # The first order with no match counts half of one, the next a quarter: mteval's smoothing.
            smoothed[matched == 0] /= 2
            logarithm += np.where(total > 0, np.log(np.where(matched > 0, matched, smoothed) / total), 0.0)
            orders += total > 0
        scores = 100 * np.exp(logarithm / orders + np.minimum(1 - reference_length / length, 0))
    return np.where((matches[0] > 0) & (orders >= fewest_orders), scores, 0.0)

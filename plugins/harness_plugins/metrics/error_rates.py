"""Word and sentence error rates."""

from collections.abc import Sequence

lazy import numpy as np
lazy from rapidfuzz.distance import Levenshtein
lazy from rapidfuzz.process import cpdist

from harness.api import Hypothesis, Metric
from harness_plugins.metrics.tokenisers import WordMetric
lazy from harness_plugins.language.arrays import Doubles
lazy from harness_plugins.metrics.pairing import Pairing, columns, ratio


class Wer(WordMetric):
    """WER: words inserted, deleted or replaced, per word of the nearest reference."""

    name = "wer"
    higher_is_better = False
    spaced_tokeniser = "none"

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        """Edits to the nearest reference, the longest of those that tie, and its length."""
        pairing = Pairing(hypotheses)
        outputs, references = pairing.encode(self.tokeniser)
        sides = outputs.rows(pairing.pair_hypotheses), references.rows(pairing.pair_references)
        edits = cpdist(*sides, scorer=Levenshtein.distance, dtype=np.int64)
        lengths = references.lengths[pairing.pair_references]
        return columns(edits, lengths)[pairing.least(edits, -lengths)]

    def score(self, sums: Doubles) -> Doubles:
        # As in jiwer, when there is no reference word at all, each inserted word counts in full.
        return 100 * ratio(sums[:, 0], sums[:, 1], empty=sums[:, 0])


class Ser(Metric):
    """SER: share of segments that equal no reference."""

    name = "ser"
    higher_is_better = False

    def measure(self, hypothesis: Hypothesis) -> float:
        output, references = _pieces(hypothesis.text), list(map(_pieces, hypothesis.references))
        # An empty output is right only if every reference is empty.
        return 0.0 if output in references and (output or not any(references)) else 100.0


def _pieces(text: str) -> list[bytes]:
    """References are read with one space for each run of ASCII white space, so such runs cannot count."""
    return text.strip().encode(errors="replace").split()

"""Word and sentence error rates."""

from collections.abc import Sequence

lazy import jiwer
lazy import numpy as np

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
        pairing, tokenise, split = Pairing(hypotheses), self.tokeniser, jiwer.ReduceToListOfListOfWords()
        outputs, references = (
            [" ".join(tokenise(text)) for text in side] for side in (pairing.hypotheses, pairing.references)
        )
        aligned = jiwer.process_words(
            [references[place] for place in pairing.pair_references.tolist()],
            [outputs[place] for place in pairing.pair_hypotheses.tolist()],
            reference_transform=split,
            hypothesis_transform=split,
        )
        edits = np.array([sum(map(_edits, chunks)) for chunks in aligned.alignments])
        lengths = np.array(list(map(len, aligned.references)))
        return columns(edits, lengths)[pairing.least(edits, -lengths)]

    def score(self, sums: Doubles) -> Doubles:
        # As in jiwer, when there is no reference word at all, each inserted word counts in full.
        return 100 * ratio(sums[:, 0], sums[:, 1], empty=sums[:, 0])


def _edits(chunk: jiwer.AlignmentChunk) -> int:
    """jiwer counts edits only for a whole corpus; for one segment it gives the alignment."""
    if chunk.type == "equal":
        return 0
    return max(chunk.ref_end_idx - chunk.ref_start_idx, chunk.hyp_end_idx - chunk.hyp_start_idx)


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

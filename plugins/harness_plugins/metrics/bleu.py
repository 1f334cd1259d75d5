"""BLEU (Papineni et al. 2002), equal to sacrebleu's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

lazy import numpy as np
lazy from sacrebleu.metrics.bleu import BLEU
lazy from sentencepiece import SentencePieceProcessor

from harness.api import HarnessError, Hypothesis, option
from harness_plugins.metrics.signatures import fingerprint, sacrebleu_signature
from harness_plugins.metrics.tokenisers import Tokeniser, WordMetric, WordOptions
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


class SpBleu(Bleu):
    """spBLEU: BLEU on SentencePiece tokens, which are the same for every language."""

    name = "spbleu"
    by_default = False

    @dataclass(frozen=True)
    class Options(WordOptions):
        tokenize: Literal["flores200", "flores101"] = option("flores200", help="The model, downloaded once.")  # type: ignore[assignment]
        pieces: Path | None = option(None, help="A SentencePiece model of your own, in place of that.")

    options: Options

    def check(self) -> None:
        self.tokeniser("")

    def signature(self, references: int | None) -> str:
        plain = sacrebleu_signature(BLEU(tokenize="none", lowercase=self.options.lowercase), references)
        return plain.replace("tok:none", f"tok:{self.tokeniser.signature}")

    @cached_property
    def tokeniser(self) -> Tokeniser:
        path, name = self.options.pieces, str(self.options.tokenize)
        try:
            if path:
                model, name = SentencePieceProcessor(str(path)), f"spm-{fingerprint(path.read_bytes().hex())}"
            else:
                model = BLEU(tokenize=name).tokenizer.sp
        # sacrebleu exits when a download fails.
        except (OSError, RuntimeError, SystemExit) as error:
            raise HarnessError(
                f"cannot load the SentencePiece model {path or name} ({error}); "
                "check the network, or give a model's file in the option pieces"
            ) from None
        fold = str.lower if self.options.lowercase else str
        return Tokeniser(
            lambda text: " ".join(model.EncodeAsPieces(fold(text).rstrip())).split(), signature=name
        )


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

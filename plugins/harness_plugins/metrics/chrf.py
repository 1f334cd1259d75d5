"""chrF and chrF++ (Popović 2015, 2017), equal to sacrebleu's."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import punctuation

lazy import numpy as np
lazy from sacrebleu.metrics.chrf import CHRF

from harness.api import Hypothesis, Metric, option
from harness_plugins.metrics.signatures import sacrebleu_signature
from harness_plugins.metrics.tokenisers import Tokeniser
lazy from harness.api import CodedTexts
lazy from harness_plugins.language.arrays import Doubles, Longs
lazy from harness_plugins.metrics.ngrams import characters, ngram_counts, pair_matches
lazy from harness_plugins.metrics.pairing import Pairing, columns, ratio

_CHARACTERS_AT_ONCE = 50_000
"""Few enough that the arrays stay in the processor's cache."""


class Chrf(Metric):
    """chrF: F-score of character n-grams up to 6, with recall weighted twice."""

    name = "chrf"

    @dataclass(frozen=True)
    class Options:
        char_order: int = option(6, help="The longest character n-gram.", low=1, high=20)
        word_order: int = option(0, help="The longest word n-gram; 2 gives chrF++.", low=0, high=20)
        beta: int = option(2, help="How many times as much recall counts as precision.", low=0, high=100)
        lowercase: bool = option(False, help="Ignore letter case.")

    def signature(self, references: int | None) -> str:
        signature = sacrebleu_signature(CHRF(**vars(self.options)), references)
        # sacrebleu puts beta in the score's name, which here is always chrf.
        return signature if self.options.beta == CHRF.BETA else f"beta:{self.options.beta}|{signature}"

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        """For each order: n-grams of the hypothesis, of its best reference, and matches."""
        ends = np.cumsum([len(hypothesis.text) + len(hypothesis.references[0]) for hypothesis in hypotheses])
        _, starts = np.unique(ends // (2 * _CHARACTERS_AT_ONCE), return_index=True)
        spans = zip(starts, [*starts[1:], len(hypotheses)], strict=True)
        return np.vstack([self._best_statistics(hypotheses[start:end]) for start, end in spans])

    def score(self, sums: Doubles) -> Doubles:
        """sacrebleu's formula for many rows at once, in its order, so that references tie where they do there."""
        precision, recall, orders = np.zeros((3, len(sums)))
        for produced, expected, matched in np.ascontiguousarray(sums.T).reshape(sums.shape[1] // 3, 3, -1):
            precision += matched / np.maximum(produced, 1)
            recall += matched / np.maximum(expected, 1)
            orders += (produced > 0) & (expected > 0)
        precision, recall, factor = ratio(precision, orders), ratio(recall, orders), self.options.beta**2
        return 100 * ratio((1 + factor) * precision * recall, factor * precision + recall)

    def _best_statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        pairing = Pairing(hypotheses, as_sacrebleu=True)
        case = str.lower if self.options.lowercase else str
        outputs, references = (
            characters(map(case, side)) for side in (pairing.hypotheses, pairing.references)
        )
        parts = [_counts(pairing, outputs, references, self.options.char_order)]
        if self.options.word_order:
            outputs, references = pairing.encode(Tokeniser(lambda text: case(text).split(), _detach_mark))
            parts.append(_counts(pairing, outputs, references, self.options.word_order))
        statistics = columns(*parts)
        return statistics[pairing.least(-self.score(statistics))]


def _counts(pairing: Pairing, outputs: CodedTexts, references: CodedTexts, order: int) -> Longs:
    expected = ngram_counts(references.lengths[pairing.pair_references], order)
    # sacrebleu does not hold an n-gram against a hypothesis when the reference is too short to have any.
    produced = ngram_counts(outputs.lengths[pairing.pair_hypotheses], order) * (expected > 0)
    matched = pair_matches(pairing, outputs, references, order)
    return np.stack([produced, expected, matched], axis=2).reshape(len(matched), -1)


def _detach_mark(word: str) -> list[str]:
    """chrF++ takes one ASCII punctuation mark off a word: the last character, or else the first."""
    if len(word) > 1 and word[-1] in punctuation:
        return [word[:-1], word[-1]]
    if len(word) > 1 and word[0] in punctuation:
        return [word[0], word[1:]]
    return [word]

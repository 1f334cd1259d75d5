"""Translation edit rate (Snover et al. 2006), equal to sacrebleu's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

lazy import numpy as np
lazy from sacrebleu.metrics.ter import TER

from harness.api import Hypothesis, Metric, base_language, is_unspaced, option
from harness_plugins.metrics.signatures import sacrebleu_signature
from harness_plugins.metrics.tokenisers import CHINESE, needs_segmenting
lazy from harness.api import TokenCoder
lazy from harness_plugins.language.arrays import Doubles
lazy from harness_plugins.metrics.pairing import Pairing, columns, ratio
lazy from harness_plugins.metrics.ter_shifts import count_edits


class Ter(Metric):
    """TER: word edits and phrase shifts needed, per reference word."""

    name = "ter"
    higher_is_better = False

    @dataclass(frozen=True)
    class Options:
        case_sensitive: bool = option(False, help="Count a difference in letter case as an edit.")
        no_punct: bool = option(False, help="Remove punctuation.")
        normalized: bool | None = option(None, help="Split off punctuation; by default the language decides.")
        asian_support: bool | None = option(
            None, help="Split Han characters; by default the language decides."
        )

    @cached_property
    def _sacrebleu(self) -> TER:
        options, default = self.options, needs_segmenting(self.languages.target)
        return TER(
            case_sensitive=options.case_sensitive,
            no_punct=options.no_punct,
            normalized=default if options.normalized is None else options.normalized,
            asian_support=default if options.asian_support is None else options.asian_support,
        )

    def signature(self, references: int | None) -> str:
        return sacrebleu_signature(self._sacrebleu, references) + "|unit:char" * self._by_character

    @cached_property
    def _by_character(self) -> bool:
        """sacrebleu can split off Han characters. In other unspaced scripts a whole clause would be one word."""
        target = self.languages.target
        has_no_words = is_unspaced(target) and base_language(target) not in (*CHINESE, "ja")
        return has_no_words and self.options.asian_support is None

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        """The fewest edits to any reference, and the references' mean length."""
        pairing, coder, prepare = Pairing(hypotheses, as_sacrebleu=True), TokenCoder(str.split), self._prepare
        outputs = coder.encode(prepare(text).split() for text in pairing.hypotheses)
        # sacrebleu prepares a reference twice, and normalising can change it both times: `&amp;amp;`.
        references = coder.encode(prepare(prepare(text)).split() for text in pairing.references)
        outputs, references = outputs.take(pairing.pair_hypotheses), references.take(pairing.pair_references)
        ends = np.column_stack([outputs.lengths.cumsum(), references.lengths.cumsum()])
        edits = count_edits(outputs.tokens, references.tokens, ends)
        return columns(edits[pairing.least(edits)], pairing.mean(references.lengths))

    def score(self, sums: Doubles) -> Doubles:
        return 100 * ratio(sums[:, 0], sums[:, 1], empty=sums[:, 0].clip(max=1))

    def _prepare(self, text: str) -> str:
        prepared: str = self._sacrebleu.tokenizer(" ".join(text) if self._by_character else text.rstrip())
        return prepared

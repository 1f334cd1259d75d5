"""BERTScore (Zhang et al. 2020): words matched by the likeness of their contextual embeddings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from harness.api import Hypothesis, Metric, option
from harness_plugins.metrics.signatures import signature_of

if TYPE_CHECKING:
    from harness_plugins.language.arrays import Doubles
    from harness_plugins.metrics.embeddings import Encoder


class BertScore(Metric):
    """BERTScore F1: a neural metric that credits a paraphrase."""

    name = "bertscore"
    by_default = False
    batch_size = 500

    @dataclass(frozen=True)
    class Options:
        model: str = option("google-bert/bert-base-multilingual-cased", help="Its hub name or folder.")
        layer: int = option(9, help="The layer whose output is compared.", low=1)
        revision: str = option("main", help="The model's branch, tag or commit on the hub.")
        device: str = option("cpu", help="Where PyTorch runs it, such as cuda.")

    options: Options

    def check(self) -> None:
        from harness_plugins.adapters.pretrained import require_extra

        require_extra(self.name)

    def signature(self, references: int | None) -> str:
        from importlib.metadata import version

        return signature_of(
            references,
            model=f"{self.options.model}@{self.options.revision}",
            layer=self.options.layer,
            idf="no",
            rescaled="no",
            transformers=version("transformers"),
        )

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        """F1 against the best reference, and 1."""
        import numpy as np

        from harness_plugins.metrics.embeddings import matching_f1
        from harness_plugins.metrics.segment_statistics import columns

        texts = (text for hypothesis in hypotheses for text in (hypothesis.text, *hypothesis.references))
        embedded = self._encoder.embed(list(dict.fromkeys(texts)))
        scores = [
            max(matching_f1(embedded[hypothesis.text], embedded[text]) for text in hypothesis.references)
            for hypothesis in hypotheses
        ]
        return columns(100 * np.array(scores), np.ones(len(scores)))

    @cached_property
    def _encoder(self) -> Encoder:
        from harness_plugins.metrics.embeddings import Encoder

        return Encoder(**vars(self.options))

"""BERTScore (Zhang et al. 2020): words matched by the likeness of their contextual embeddings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
lazy from importlib.metadata import version

lazy import numpy as np

from harness.api import HarnessError, Hypothesis, Languages, Metric, base_language, option
from harness_plugins.metrics.signatures import signature_of
lazy from harness_plugins.adapters.pretrained import require_extra
lazy from harness_plugins.language.arrays import Doubles
lazy from harness_plugins.metrics.embeddings import Encoder, matching_f1
lazy from harness_plugins.metrics.pairing import columns

# The choices of the authors' bert-score package, which published scores use.
_MODELS = {
    "en": "FacebookAI/roberta-large",
    "zh": "google-bert/bert-base-chinese",
    "tr": "dbmdz/bert-base-turkish-cased",
}
_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
_LAYERS = {
    "albert-base-v2": 9,
    "albert-large-v2": 14,
    "albert-xlarge-v2": 13,
    "albert-xxlarge-v2": 8,
    "bert-base-chinese": 8,
    "bert-base-multilingual-cased": 9,
    "bert-base-turkish-cased": 10,
    "bert-base-uncased": 9,
    "bert-large-uncased": 18,
    "deberta-base": 9,
    "deberta-base-mnli": 9,
    "deberta-large": 16,
    "deberta-large-mnli": 18,
    "deberta-v2-xlarge": 10,
    "deberta-v2-xlarge-mnli": 17,
    "deberta-v2-xxlarge": 21,
    "deberta-v2-xxlarge-mnli": 22,
    "deberta-v3-base": 9,
    "deberta-v3-large": 12,
    "deberta-v3-small": 4,
    "deberta-xlarge": 18,
    "deberta-xlarge-mnli": 40,
    "distilbert-base-multilingual-cased": 5,
    "distilbert-base-turkish-cased": 4,
    "distilbert-base-uncased": 5,
    "distilroberta-base": 5,
    "mdeberta-v3-base": 10,
    "mpnet-base": 8,
    "roberta-base": 10,
    "roberta-large": 17,
    "roberta-large-mnli": 19,
    "scibert_scivocab_uncased": 8,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}


class BertScore(Metric):
    """BERTScore F1: a neural metric that credits a paraphrase."""

    name = "bertscore"
    by_default = False
    batch_size = 500

    @dataclass(frozen=True)
    class Options:
        model: str | None = option(None, help="Its hub name or folder. Default: by the target language.")
        layer: int | None = option(None, help="The layer to compare. Default: by the model.", low=1)
        revision: str = option("main", help="The model's branch, tag or commit on the hub.")
        device: str = option("cpu", help="Where PyTorch runs it, such as cuda.")

    options: Options

    def __init__(self, options: Options, languages: Languages) -> None:
        model = options.model or _MODELS.get(base_language(languages.target), _MULTILINGUAL)
        layer = options.layer or _LAYERS.get(Path(model).name)
        super().__init__(replace(options, model=model, layer=layer), languages)

    def check(self) -> None:
        require_extra(self.name)
        if self.options.layer is None:
            raise HarnessError(
                f"{self.options.model} has {_depth(str(self.options.model))} layers, and the best one for "
                "BERTScore is not known; choose it with the layer option, as in --set bertscore.layer=9"
            )

    def signature(self, references: int | None) -> str:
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
        texts = (text for hypothesis in hypotheses for text in (hypothesis.text, *hypothesis.references))
        embedded = self._encoder.embed(list(dict.fromkeys(texts)))
        scores = [
            max(matching_f1(embedded[hypothesis.text], embedded[text]) for text in hypothesis.references)
            for hypothesis in hypotheses
        ]
        return columns(100 * np.array(scores), np.ones(len(scores)))

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(**vars(self.options))


def _depth(model: str) -> object:
    """The number of layers, where a folder gives it without any download."""
    try:
        return json.loads(Path(model, "config.json").expanduser().read_bytes())["num_hidden_layers"]
    except OSError, ValueError, LookupError:
        return "several"

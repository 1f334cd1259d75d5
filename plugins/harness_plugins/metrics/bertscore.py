"""BERTScore (Zhang et al. 2020): words matched by the likeness of their contextual embeddings."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
lazy from importlib.metadata import version

lazy import numpy as np
lazy import torch
lazy from numpy.typing import NDArray
lazy from transformers import AutoConfig, AutoModel

from harness.api import HarnessError, Hypothesis, Languages, Metric, base_language, option
from harness_plugins.metrics.signatures import signature_of
lazy from harness_plugins.adapters.pretrained import load_model, load_tokenizer, loading, require_extra
lazy from harness_plugins.language.arrays import Doubles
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
_TOKENS_AT_ONCE = 2048
_ROWS_AT_ONCE = 2048
_UNDECLARED_LENGTH = 512
"""How many tokens a model is taken to read at once when it does not say."""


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


# A dataclass evaluates its annotations, which would load NumPy whenever plugins are listed. An alias is lazy.
type Vectors = NDArray[np.float32]
type TokenFlags = NDArray[np.bool]


@dataclass(frozen=True)
class Embedded:
    vectors: Vectors
    """Unit vectors, of shape (tokens, dimensions)."""
    is_text: TokenFlags
    """False for the marks at the start and the end, which can be matched but earn nothing themselves."""


class Encoder:
    def __init__(self, model: str, layer: int, revision: str, device: str) -> None:
        # The host has a worker for each core, and one thread always adds up in the same order.
        torch.set_num_threads(1)
        with loading(model, revision, "an encoder") as source:
            config = AutoConfig.from_pretrained(**source)
            if config.is_encoder_decoder:
                raise HarnessError(f"{model} has a decoder; bertscore needs an encoder such as BERT or XLM-R")
            if layer > config.num_hidden_layers:
                raise HarnessError(f"{model} has {config.num_hidden_layers} layers; set layer to one of them")
            config.num_hidden_layers = layer
            self._model = load_model(AutoModel, source, config=config).to(device).eval()
            self._tokenizer = load_tokenizer(source)
        # As in bert-score, so that the first word is spelt with the same tokens as any other.
        self._lead = " " if type(self._tokenizer).__name__ in ("RobertaTokenizer", "GPT2Tokenizer") else ""
        declared = self._tokenizer.model_max_length
        positions = getattr(config, "max_position_embeddings", _UNDECLARED_LENGTH)
        self._longest = declared if declared <= positions else min(positions, _UNDECLARED_LENGTH)

    def embed(self, texts: Sequence[str]) -> dict[str, Embedded]:
        """A text too long for the model is read in consecutive windows, where bert-score cuts it off."""
        encoded = self._tokenizer(
            [self._lead + text if text else "" for text in map(str.strip, texts)],
            truncation=True,
            max_length=self._longest,
            return_overflowing_tokens=True,
            return_special_tokens_mask=True,
        )
        vectors = dict(self._run(encoded["input_ids"]))
        windows = defaultdict(list)
        for window, owner in enumerate(encoded["overflow_to_sample_mapping"]):
            windows[texts[owner]].append(window)
        return {
            text: Embedded(
                np.vstack([vectors.pop(window) for window in own]),
                np.concatenate([encoded["special_tokens_mask"][window] for window in own]) == 0,
            )
            for text, own in windows.items()
        }

    def _run(self, windows: Sequence[list[int]]) -> Iterator[tuple[int, Vectors]]:
        # Windows of one length need no padding.
        by_length = defaultdict(list)
        for window, tokens in enumerate(windows):
            by_length[len(tokens)].append(window)
        for length, alike in by_length.items():
            size = max(1, _TOKENS_AT_ONCE // length)
            for start in range(0, len(alike), size):
                batch = alike[start : start + size]
                tokens = torch.tensor([windows[window] for window in batch], device=self._model.device)
                with torch.inference_mode():
                    states = self._model(input_ids=tokens).last_hidden_state.float()
                yield from zip(batch, torch.nn.functional.normalize(states, dim=2).cpu().numpy(), strict=True)


def matching_f1(hypothesis: Embedded, reference: Embedded) -> float:
    """Each token takes its most similar token on the other side. An empty text scores 0, as in bert-score."""
    if not (hypothesis.is_text.any() and reference.is_text.any()):
        return 0.0
    precision, recall = _mean_best(hypothesis, reference), _mean_best(reference, hypothesis)
    return min(2 * precision * recall / (precision + recall), 1.0)


def _mean_best(own: Embedded, other: Embedded) -> float:
    tokens, choices = torch.from_numpy(own.vectors[own.is_text]), torch.from_numpy(other.vectors).T
    best = [(rows @ choices).amax(dim=1) for rows in tokens.split(_ROWS_AT_ONCE)]
    return float(torch.cat(best).double().mean())

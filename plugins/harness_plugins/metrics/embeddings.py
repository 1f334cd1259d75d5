"""Contextual embeddings of tokens, and their greedy matching. Importing this takes seconds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoConfig, AutoModel

from harness.api import HarnessError
from harness_plugins.adapters.pretrained import load_tokenizer, loading

_TOKENS_AT_ONCE = 2048
_ROWS_AT_ONCE = 2048
_UNDECLARED_LENGTH = 512
"""How many tokens a model is taken to read at once when it does not say."""


@dataclass(frozen=True)
class Embedded:
    vectors: NDArray[np.float32]
    """Unit vectors, of shape (tokens, dimensions)."""
    is_text: NDArray[np.bool]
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
            self._model = AutoModel.from_pretrained(**source, config=config).to(device).eval()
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

    def _run(self, windows: Sequence[list[int]]) -> Iterator[tuple[int, NDArray[np.float32]]]:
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

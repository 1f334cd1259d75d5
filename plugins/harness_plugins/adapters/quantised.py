"""Running a transformers model with CTranslate2 in 8-bit integers, which is several times quicker on a CPU."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import ctranslate2
import torch
from ctranslate2.converters import TransformersConverter

_FAMILIES = frozenset({"bart", "m2m_100", "marian", "mbart", "mt5", "pegasus", "t5", "umt5"})
_SAME_SETTINGS = ("length_penalty", "repetition_penalty", "no_repeat_ngram_size")
_NO_COUNTERPART = (
    "begin_suppress_tokens",
    "encoder_no_repeat_ngram_size",
    "exponential_decay_length_penalty",
    "min_length",
    "min_new_tokens",
    "sequence_bias",
    "suppress_tokens",
)
_PROBE = "The old house on the hill has 12 windows, and nobody knows who opened them."
_MOST_DRIFT = 0.1
"""In the probe's log probabilities, as a share of 1 plus their size. Rounding moves them by a few hundredths."""


class UnsupportedModelError(Exception):
    """Says why the model has to be left to transformers."""


class _Converter(TransformersConverter):  # type: ignore[misc]
    """Of a model that has been loaded and checked already."""

    def __init__(self, model: Any, tokenizer: Any, revision: str | None) -> None:
        super().__init__(model.name_or_path, revision=revision)
        self._model, size = model, model.config.vocab_size
        self.names = [str(token) for token in range(size)]
        """Tokens go by their numbers, since some tokenizers leave their language codes out of their vocabulary."""
        if model.config.model_type == "marian" and tokenizer.pad_token_id == size - 1:
            self.names[-1] = "<pad>"  # The conversion removes it.
        self._tokenizer = SimpleNamespace(
            get_vocab=lambda: dict(zip(self.names, range(size), strict=True)),
            convert_ids_to_tokens=self.names.__getitem__,
            special_tokens_map={},
            **{
                f"{role}_token": self.names[getattr(tokenizer, f"{role}_token_id", None) or 0]
                for role in ("bos", "eos", "pad", "unk")
            },
        )

    def load_model(self, *arguments: Any, **settings: Any) -> Any:
        return self._model

    def load_tokenizer(self, *arguments: Any, **settings: Any) -> Any:
        return self._tokenizer

    def _load(self) -> Any:
        spec = super()._load()
        # The tokens that start an output are all given with each source, as the languages decide them.
        spec.config.decoder_start_token = None
        return spec


class QuantisedModel:
    """`generation` has arguments of transformers' `generate`, and `start` the tokens that an output follows.

    The conversion changes `model`'s weights, which are of no use afterwards, even if it fails.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        revision: str | None,
        generation: Mapping[str, Any],
        start: Sequence[int],
    ) -> None:
        settings = deepcopy(model.generation_config)
        settings.update(**generation)
        if model.config.model_type not in _FAMILIES:
            raise UnsupportedModelError(f"it lacks {model.config.model_type} models")
        if unknown := [name for name in _NO_COUNTERPART if getattr(settings, name, None)]:
            raise UnsupportedModelError(f"it lacks the model's setting {unknown[0]}")
        converter = _Converter(model, tokenizer, revision)
        self._tokenizer, self._names = tokenizer, converter.names
        source = tokenizer(_PROBE)["input_ids"]
        target = [*start, *tokenizer(_PROBE, add_special_tokens=False)["input_ids"]]
        expected = _balance_output_layer(model, source, target)
        try:
            with TemporaryDirectory() as folder:
                converter.convert(folder, quantization="int8", force=True)
                self._translator = ctranslate2.Translator(folder, intra_threads=torch.get_num_threads())
            self._start = self._spell(start)
            [scored] = self._translator.score_batch([self._spell(source)], [self._spell(target)])
        except (ValueError, RuntimeError, LookupError, AttributeError, OSError) as error:
            raise UnsupportedModelError(f"it cannot convert the model ({error})") from None
        # The conversion assumes things of a checkpoint, such as that Marian starts from a vector of zeros.
        drift = (torch.tensor(scored.log_probs[: len(expected)]) - expected).abs().sum()
        if not drift <= _MOST_DRIFT * (len(expected) - expected.sum()):
            raise UnsupportedModelError("its copy of the model gives other probabilities")
        self._ends = self._spell(torch.tensor(settings.eos_token_id).flatten().tolist())
        # Marian forbids its padding token, which the conversion has removed.
        banned = [words for words in settings.bad_words_ids or () if words != [tokenizer.pad_token_id]]
        self._settings = {
            "beam_size": settings.num_beams,
            "suppress_sequences": list(map(self._spell, banned)) or None,
            **{name: value for name in _SAME_SETTINGS if (value := getattr(settings, name)) is not None},
        }

    def _spell(self, tokens: Sequence[int]) -> list[str]:
        return [self._names[token] for token in tokens]

    def generate(self, sources: Sequence[list[int]], cap: int) -> list[tuple[str, bool]]:
        """Each text, and whether the model ended it."""
        results = self._translator.translate_batch(
            list(map(self._spell, sources)),
            [self._start] * len(sources),
            end_token=self._ends,
            return_end_token=True,
            max_input_length=0,
            max_decoding_length=cap,
            **self._settings,
        )
        outputs = [result.hypotheses[0][len(self._start) - 1 :] for result in results]
        texts = self._tokenizer.decode(
            [list(map(int, tokens)) for tokens in outputs], skip_special_tokens=True
        )
        return [
            (text.strip(), bool(tokens) and tokens[-1] in self._ends)
            for text, tokens in zip(texts, outputs, strict=True)
        ]


@torch.no_grad()  # type: ignore[untyped-decorator]
def _balance_output_layer(model: Any, source: list[int], target: list[int]) -> Any:
    """Gives the log probability of each token of the target after its first, which this does not change.

    A few dimensions of the decoder's last state are far larger than the rest, which rounding then all but erases: in
    T5 that is nine tenths of the error. So their size is shared with the output layer's weights (SmoothQuant; Xiao et
    al., 2023), by way of the normalisation that makes the state.
    """
    calls: list[tuple[Any, Any]] = []
    hooks = [
        module.register_forward_hook(lambda norm, _, states: calls.append((norm, states)))
        for module in model.modules()
        if type(module).__name__.endswith("Norm")
    ]
    logits = model(input_ids=torch.tensor([source]), decoder_input_ids=torch.tensor([target])).logits
    for hook in hooks:
        hook.remove()
    (norm, states), head = calls[-1], model.get_output_embeddings()
    sizes = states[0].square().mean(0).sqrt()
    scales = ((sizes + sizes.mean() / 2) / head.weight.square().mean(0).sqrt()).sqrt()
    # The embeddings may share the old weights.
    head.weight = torch.nn.Parameter(head.weight * scales)
    for parameter in norm.parameters():
        parameter.data = parameter / scales
    return logits[0].log_softmax(-1)[range(len(target) - 1), target[1:]]

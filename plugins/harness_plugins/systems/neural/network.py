"""A pretrained encoder and decoder, with a trainable change of low rank to each matrix (LoRA; Hu et al., 2022).

The pretrained weights stay as they are, which saves a third of the work of training and keeps a saved system small.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from harness_plugins.systems.neural.search import Searcher, Tensor

RANK = 16
_TOKENS_AT_ONCE = 600


class Encoded(NamedTuple):
    """A pair in tokens. The target has the end token."""

    source: list[int]
    target: list[int]

    @property
    def size(self) -> int:
        return len(self.source) + len(self.target)


def like_lengths(pairs: Sequence[Encoded], tokens: int) -> Iterator[list[int]]:
    """The places of the pairs, in batches of about so many tokens that need little padding."""
    batch, size = list[int](), 0
    # Up the sources of one target length and down those of the next, so that neighbours are alike in both.
    bands = [int(6 * np.log(len(pair.target))) for pair in pairs]
    for place in sorted(
        range(len(pairs)), key=lambda at: (bands[at], (-1) ** bands[at] * len(pairs[at].source))
    ):
        batch.append(place)
        if (size := size + pairs[place].size) >= tokens:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Network(Searcher):
    def __init__(self, model: Any, start: Sequence[int]) -> None:
        super().__init__(model, start)
        self._layers = {
            name: each for name, each in model.named_modules() if isinstance(each, torch.nn.Linear)
        }
        self._scales = {name: float(layer.weight.std()) for name, layer in self._layers.items()}
        self.size = sum(layer.weight.numel() for layer in self._layers.values())
        self._hooks: list[Any] = []
        self.fingerprint = list(self._scales.values())
        """Enough to tell the pretrained weights from those of another checkpoint."""

    def attach(self, seed: int) -> dict[str, Tensor]:
        """The two factors of each matrix's change, which is nothing as yet. They count until `merge`."""
        random, factors = torch.Generator().manual_seed(seed), dict[str, Tensor]()
        for name, layer in self._layers.items():
            down = torch.randn(RANK, layer.in_features, generator=random).to(self.device).requires_grad_()
            up = torch.zeros(RANK, layer.out_features, device=self.device, requires_grad=True)
            factors |= {f"{name}.down": down, f"{name}.up": up}
            self._hooks.append(layer.register_forward_hook(partial(_changed, down, up, self._scale(name))))
        return factors

    def _scale(self, name: str) -> float:
        """A change is in units of its matrix's own spread, so that one learning rate suits every model."""
        return self._scales[name] / RANK

    def merge(self, factors: Mapping[str, Any]) -> None:
        while self._hooks:
            self._hooks.pop().remove()
        for name, layer in self._layers.items():
            down, up = (torch.tensor(factors[f"{name}.{part}"]).to(layer.weight) for part in ("down", "up"))
            layer.weight.data = torch.addmm(layer.weight, up.T, down, alpha=self._scale(name))

    def states(self, pairs: Sequence[Encoded]) -> Tensor:
        """The state before each token of each target in turn: (tokens, width)."""
        sources, present = self._padded([pair.source for pair in pairs])
        given, _ = self._padded([self._start + pair.target[:-1] for pair in pairs])
        states = self._model(
            input_ids=sources, attention_mask=present, decoder_input_ids=given, use_cache=False
        ).logits
        return states[:, len(self._start) - 1 :][self._padded([pair.target for pair in pairs])[1].bool()]

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def states_of_each(self, pairs: Sequence[Encoded]) -> list[Tensor]:
        found: dict[int, Tensor] = {}
        for places in like_lengths(pairs, _TOKENS_AT_ONCE):
            batch = [pairs[place] for place in places]
            found |= zip(places, self.states(batch).split([len(pair.target) for pair in batch]), strict=True)
        return [found[place] for place in range(len(pairs))]


def _changed(down: Tensor, up: Tensor, scale: float, _: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    flat = torch.addmm(output.flatten(0, -2), inputs[0].flatten(0, -2) @ down.T, up, alpha=scale)
    return flat.view_as(output)

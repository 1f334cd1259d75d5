"""Fitting a network's low-rank changes to the memory, within a budget of work or of time.

The optimiser is Muon (Jordan et al., 2024), which steps equally far in every direction of a factor. It learns more
than Adam from the few hundred steps that a CPU can afford.
"""

import random
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from itertools import batched, count, islice

import torch
from torch.nn.functional import cross_entropy

from harness.api import Host, Tables
from harness_plugins.systems.neural.network import Encoded, Network, like_lengths
from harness_plugins.systems.neural.search import Tensor

_BATCH_TOKENS = 300
_BATCHES_PER_STEP = 2
"""Each has a thread to itself, so that the sums do not depend on how many threads there are."""
_RATE, _RATE_STEPS = 0.03, 24
"""For a training of so many steps. It falls with the cube root of their number."""
_MOMENTUM = 0.75
_WARM_UP_STEPS = 5
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315), 5
_QUICK_EPOCHS = 0.7
"""The pairs that training misses still serve as examples."""
_QUICK_WORK = 1.0e13
"""Tokens times weights: about seven minutes of one core."""
_QUICK_STEPS = 20
"""A tiny memory is gone through several times, to make up so many."""
_MOST_EPOCHS = 6
_CHECKS = 8
_PATIENCE = 2
_CHECKPOINT_SECONDS = 60
_PROGRESS_STEPS = 1000


@dataclass
class _State:
    """What a checkpoint holds, besides the factors and their momentum."""

    steps: int = 0
    seconds: float = 0.0
    checks: int = 0
    best_check: int = 0
    best_accuracy: float = -1.0


class Trainer:
    """With `minutes`, it goes by the clock and by dev. Without, it takes few steps, the same every time."""

    def __init__(
        self,
        network: Network,
        pairs: Sequence[Encoded],
        dev: Sequence[Encoded],
        host: Host,
        minutes: float | None,
    ) -> None:
        self._network, self._pairs, self._dev, self._host, self._minutes = network, pairs, dev, host, minutes
        self._factors = network.attach(host.seed)
        self._momenta = {name: torch.zeros_like(factor) for name, factor in self._factors.items()}
        self._best: Tables = {}
        self.state = _State()
        # Only the tokens of the memory compete in training, which spares most of the output layer.
        tokens = {
            token for pair in pairs for token in (*pair.source, *pair.target) if token < network.vocabulary
        }
        self._tokens = torch.tensor(sorted(tokens), device=network.device)
        self._output_layer = network.output_layer(self._tokens)
        step_tokens = _BATCH_TOKENS * _BATCHES_PER_STEP
        epoch = self._steps_per_epoch = max(1, len(self._epoch(0)))
        quick = min(
            max(_QUICK_EPOCHS * epoch, min(_QUICK_STEPS, 3 * epoch)), _QUICK_WORK / network.size / step_tokens
        )
        self._most_steps = _MOST_EPOCHS * epoch if minutes else max(1, int(quick))

    def train(self) -> Tables:
        """The factors, for `Network.merge`."""
        self._resume()
        state, kept_at = self.state, self.state.seconds
        peak = _RATE * min(1, _RATE_STEPS / self._most_steps) ** (1 / 3)
        steps = islice((step for number in count() for step in self._epoch(number)), state.steps, None)
        with ThreadPoolExecutor(min(self._host.threads, _BATCHES_PER_STEP)) as threads:
            while (done := self._done()) < 1 and state.checks - state.best_check < _PATIENCE:
                started, step = time.monotonic(), next(steps)
                rate = peak * min((state.steps + 1) / _WARM_UP_STEPS, 1 - done)
                self._update(list(threads.map(self._gradients, step)), rate)
                state.steps += 1
                if self._minutes and self._dev and self._done() * _CHECKS >= state.checks + 1:
                    self._check()
                state.seconds += time.monotonic() - started
                if state.seconds - kept_at >= _CHECKPOINT_SECONDS:
                    self._keep()
                    kept_at = state.seconds
                self._host.progress(int(min(self._done(), 1) * _PROGRESS_STEPS), _PROGRESS_STEPS)
        return self._best or _arrays(self._factors)

    @property
    def epochs(self) -> float:
        return self.state.steps / self._steps_per_epoch

    def _done(self) -> float:
        by_clock = self.state.seconds / (60 * self._minutes) if self._minutes else 0
        return max(self.state.steps / self._most_steps, by_clock)

    def _epoch(self, number: int) -> list[tuple[list[Encoded], ...]]:
        """The batches of each step."""
        chance = random.Random(f"{self._host.seed} {number}")
        pairs = chance.sample(self._pairs, len(self._pairs))
        batches = [[pairs[place] for place in places] for places in like_lengths(pairs, _BATCH_TOKENS)]
        chance.shuffle(batches)
        return list(batched(batches, _BATCHES_PER_STEP, strict=False))

    def _targets(self, batch: Sequence[Encoded]) -> Tensor:
        return torch.tensor([token for pair in batch for token in pair.target], device=self._network.device)

    def _gradients(self, batch: Sequence[Encoded]) -> Sequence[Tensor]:
        wanted = torch.searchsorted(self._tokens, self._targets(batch))
        loss = cross_entropy(self._output_layer(self._network.states(batch)), wanted, reduction="sum")
        gradients: Sequence[Tensor] = torch.autograd.grad(
            loss, [*self._factors.values()], materialize_grads=True
        )
        return gradients

    def _update(self, of_batches: Sequence[Sequence[Tensor]], rate: float) -> None:
        gradients = list(map(sum, zip(*of_batches, strict=True)))
        # Each step counts the same in the momentum, so that one odd batch cannot take it over.
        size = torch.nn.utils.get_total_norm(gradients) + 1e-12
        by_shape = defaultdict[tuple[int, ...], dict[str, Tensor]](dict)
        for (name, momentum), gradient in zip(self._momenta.items(), gradients, strict=True):
            momentum.mul_(_MOMENTUM).add_(gradient := gradient / size)
            by_shape[momentum.shape][name] = gradient + _MOMENTUM * momentum
        for (_, width), directions in by_shape.items():
            for name, step in zip(directions, _orthogonal(torch.stack([*directions.values()])), strict=True):
                self._factors[name].data.sub_(step, alpha=rate * width**0.5)

    def _check(self) -> None:
        """By how many of dev's tokens the model would write. Its loss starts to rise long before BLEU falls."""
        state, right = self.state, 0
        with torch.inference_mode():
            for places in like_lengths(self._dev, _BATCH_TOKENS):
                batch = [self._dev[place] for place in places]
                guesses = self._network.output_layer()(self._network.states(batch)).argmax(1)
                right += int((guesses == self._targets(batch)).sum())
        state.checks += 1
        if (accuracy := right / sum(len(pair.target) for pair in self._dev)) > state.best_accuracy:
            state.best_check, state.best_accuracy, self._best = state.checks, accuracy, _arrays(self._factors)

    def _keep(self) -> None:
        parts = {"factor": _arrays(self._factors), "momentum": _arrays(self._momenta), "best": self._best}
        arrays = {f"{part} {name}": array for part, own in parts.items() for name, array in own.items()}
        self._host.checkpoint({"state": asdict(self.state), **arrays})

    def _resume(self) -> None:
        if kept := self._host.last_checkpoint():
            self.state = _State(**kept["state"])
            self._best = {name: kept[f"best {name}"] for name in self._factors if self.state.best_check}
            for part, tensors in (("factor", self._factors), ("momentum", self._momenta)):
                for name, tensor in tensors.items():
                    tensor.data.copy_(torch.tensor(kept[f"{part} {name}"]))


def _arrays(tensors: dict[str, Tensor]) -> Tables:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def _orthogonal(matrices: Tensor) -> Tensor:
    """Each of these wide matrices, with all its singular values brought near 1."""
    (first, second, third), iterations = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(iterations):
        gram = matrices @ matrices.mT
        matrices = first * matrices + (second * gram + third * gram @ gram) @ matrices
    return matrices

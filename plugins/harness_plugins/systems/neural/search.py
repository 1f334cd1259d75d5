"""Beam search over any transformers encoder and decoder, with scores that the caller decides.

A source is dropped from the batch once it is done, and a hypothesis once it is hopeless.
"""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

type Tensor = Any
type Array = np.ndarray[Any, Any]
type Propose = Callable[[Sequence[list[int]], Tensor, Tensor], tuple[Array, Array]]
"""From one source's prefixes, their states and the model's log probabilities: the tokens that may follow each prefix,
and their scores, both of the shape (prefixes, tokens)."""

MARGIN = 2.5
"""A hypothesis whose log probability is this far below the best is given up."""


class Hypothesis(NamedTuple):
    tokens: list[int]
    score: float

    @property
    def mean(self) -> float:
        return self.score / len(self.tokens)


class Task(NamedTuple):
    source: list[int]
    cap: int
    """The most tokens in an output."""
    propose: Propose


class Searcher:
    """It takes `model` over. `start` has the tokens that the decoder is given before an output."""

    def __init__(self, model: Any, start: Sequence[int]) -> None:
        self._model, self._start, self.device = model.eval().requires_grad_(False), list(start), model.device
        self.ends: list[int] = np.ravel(model.generation_config.eos_token_id).tolist()
        # With its output layer taken off, any family's `logits` are the states from which a token is predicted.
        self._is_fsmt = model.config.model_type == "fsmt"
        head = model.model.decoder.output_projection if self._is_fsmt else model.get_output_embeddings()
        self._vectors, self.vocabulary = head.weight, len(head.weight)
        self._bias = torch.zeros(len(head.weight)).to(head.weight)
        for bias in (getattr(head, "bias", None), getattr(model, "final_logits_bias", None)):
            self._bias += 0 if bias is None else bias.flatten()
        model.final_logits_bias = torch.zeros(1).to(head.weight)
        model.set_submodule(
            next(name for name, each in model.named_modules() if each is head), torch.nn.Identity()
        )

    def output_layer(self, tokens: Tensor = slice(None)) -> Callable[[Tensor], Tensor]:
        """From states to the logits of these tokens alone."""
        return partial(torch.nn.functional.linear, weight=self._vectors[tokens], bias=self._bias[tokens])

    def log_probabilities(self, states: Tensor) -> Tensor:
        return self.output_layer()(states).log_softmax(1).cpu()

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def search(self, tasks: Sequence[Task], width: int) -> list[list[Hypothesis]]:
        """Each task's finished hypotheses, best first. There is none if all reached the cap."""
        beams = {number: [Hypothesis([], 0.0)] for number in range(len(tasks))}
        finished: list[list[Hypothesis]] = [[] for _ in tasks]
        steps = self._steps([task.source for task in tasks])
        states = next(steps)
        while True:
            log_probabilities, states = self.log_probabilities(states), states.cpu()
            first, rows, going = 0, list[int](), dict[int, list[Hypothesis]]()
            for number, beam in beams.items():
                own, task, done = slice(first, first := first + len(beam)), tasks[number], finished[number]
                proposed = task.propose([each.tokens for each in beam], states[own], log_probabilities[own])
                longer = _extended(beam, *proposed, width, done)
                alive = []
                for row, each in longer:
                    if each.tokens[-1] in self.ends:
                        done.append(each)
                    elif len(each.tokens) < task.cap:
                        alive.append((row, each))
                if alive and len(done) < width:
                    going[number] = [each for _, each in alive]
                    rows += [own.start + row for row, _ in alive]
            if not (beams := going):
                return [sorted(done, key=lambda each: -each.mean) for done in finished]
            states = steps.send((rows, [each.tokens[-1] for beam in beams.values() for each in beam]))

    def _steps(self, sources: Sequence[list[int]]) -> Generator[Tensor, tuple[list[int], list[int]]]:
        """The next state of each hypothesis. Send it which of them go on, and with what tokens."""
        ids, present = self._padded(sources)
        encoded = self._model.get_encoder()(input_ids=ids, attention_mask=present)[0]
        given, cache = torch.tensor([self._start] * len(sources), device=self.device), None
        while True:
            output = self._model(
                input_ids=None,
                encoder_outputs=BaseModelOutput(encoded),
                attention_mask=present,
                decoder_input_ids=given,
                cache=cache,
                use_cache=True,
            )
            chosen = yield output.logits[:, -1]
            rows, tokens = torch.tensor(chosen, device=self.device)
            encoded, present, cache = encoded[rows], present[rows], output.cache
            cache.reorder_cache(rows)
            # FSMT counts its position from all the tokens so far, where others ask the cache.
            given = torch.cat([given[rows], tokens[:, None]], 1) if self._is_fsmt else tokens[:, None]

    def _padded(self, rows: Sequence[list[int]]) -> tuple[Tensor, Tensor]:
        """The tokens, and the attention mask."""
        ids = pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=-1).to(self.device)
        return ids.where(ids >= 0, self._model.config.pad_token_id or 0), (ids >= 0).long()


def _extended(
    beam: Sequence[Hypothesis], tokens: Array, scores: Array, width: int, done: Sequence[Hypothesis]
) -> list[tuple[int, Hypothesis]]:
    """The best hypotheses of one token more, each with the place of the one that it continues."""
    scores = scores + np.array([each.score for each in beam])[:, None]
    length = len(beam[0].tokens) + 1
    # A finished one is a rival at the score that it would have at this length.
    floor = max([scores.max(), *(each.mean * length for each in done)]) - MARGIN
    best = np.unravel_index(np.argsort(-scores, axis=None, kind="stable")[:width], scores.shape)
    return [
        (row, Hypothesis([*beam[row].tokens, token], score))
        for row, token, score in zip(
            best[0].tolist(), tokens[best].tolist(), scores[best].tolist(), strict=True
        )
        if score >= floor
    ]

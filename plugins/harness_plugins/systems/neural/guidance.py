"""What the memory says about the next token of a translation, and how much that counts against the model's view.

There are two witnesses. `hybrid`'s candidates vouch for the n-grams that they hold. Similar examples vouch for theirs
too (Zhang et al., 2018), and for the tokens that they had where the decoder's state was like its present one
(Khandelwal et al., 2021; with only a few examples, Dai et al., 2023).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from harness_plugins.systems.neural.search import Array, Tensor

_CONTEXT = 4
_PROPOSED = 12
"""How many of the model's likeliest tokens compete with those that the witnesses name."""
_SHARPNESS = 15.0
_NEVER = 1e4
_SURPRISE = 5.0
"""Among tokens that the model finds less likely than this, in nats, its opinion has a weight of its own."""
_LEAST_SIMILARITY = 0.2
_FLATTENING = 0.5
"""`hybrid` is too sure of its best candidate."""


class Witness(NamedTuple):
    tokens: list[int]
    weight: float
    """A candidate's probability, or an example's similarity."""
    states: Array | None = None


class Guide:
    """For one source. `counts` has how often train's targets have each token, and `trust` is `hybrid`'s confidence."""

    def __init__(
        self,
        source: list[int],
        candidates: Sequence[Witness],
        examples: Sequence[Witness],
        counts: Array,
        trust: float,
    ) -> None:
        witnesses = [*candidates, *examples]
        self.source, self._counts, self._end = source, counts, candidates[0].tokens[-1]
        self._tokens, following = np.unique(
            np.concatenate([each.tokens for each in witnesses]), return_inverse=True
        )
        self._source, self._trust = np.array(source), trust
        lengths = [len(each.tokens) for each in witnesses]
        # A place is a token of a witness. Those with the same token are kept together, for `reduceat`.
        order = np.argsort(following, kind="stable")
        self._starts = np.searchsorted(following[order], np.arange(len(self._tokens)))
        self._contexts = np.concatenate([_contexts_of(each.tokens) for each in witnesses])[order]
        owners = np.repeat(np.arange(len(witnesses)), lengths)[order]
        shares = np.array([each.weight for each in candidates]) ** _FLATTENING
        shares /= shares.sum()
        self._shares = np.append(shares, [0] * len(examples))[owners].astype(np.float32)
        self._similarities = np.array(
            [0] * len(candidates) + [each.weight + _LEAST_SIMILARITY for each in examples], np.float32
        )[owners]
        self._is_example = owners >= len(candidates)
        self._expected = np.add.reduceat(self._shares, self._starts)
        self.length = float(self._expected.sum())
        self._keys = None
        if examples:
            keys = _unit(np.concatenate([each.states for each in examples if each.states is not None]))
            self._keys = torch.from_numpy(keys[order[self._is_example] - sum(lengths[: len(candidates)])])

    def evidence(
        self, prefixes: Sequence[list[int]], states: Array, log_probabilities: Tensor
    ) -> tuple[Array, dict[str, Array]]:
        """The tokens that may follow each prefix, and each of their features: all (prefixes, tokens)."""
        named = torch.from_numpy(self._tokens)
        others = log_probabilities.index_fill(1, named, -_NEVER).topk(
            min(_PROPOSED, log_probabilities.shape[1])
        )
        tokens = np.hstack([np.tile(self._tokens, (len(prefixes), 1)), others.indices.numpy()])
        own = np.hstack([log_probabilities[:, named].numpy(), others.values.numpy()])
        used = np.array([np.equal.outer(prefix, self._tokens).sum(0) for prefix in prefixes])
        owed = np.maximum(self._expected - used, 0)
        witnessed = {"owed": np.minimum(owed, 1), "used": np.minimum(used, 2), **self._by_ngrams(prefixes)}
        witnessed |= self._by_states(states)
        urged = witnessed["owed"] + witnessed["drafts_2"]
        # `hybrid` copies the words that it does not know, and the model may well know them.
        witnessed["copied"] = urged * (self._tokens[:, None] == self._source).any(1)
        witnessed["trusted"] = self._trust * (urged + witnessed["drafts_3"])
        is_end, unnamed = tokens == self._end, np.zeros(others.indices.shape, np.float32)
        lengths = np.array([[len(prefix) + 1] for prefix in prefixes])
        return tokens, {
            "model": own,
            "model_below": np.clip(-own - _SURPRISE, 0, _SURPRISE),
            "model_probability": np.exp(own),
            "count": np.log1p(self._counts[tokens]) / 5,
            "unseen": self._counts[tokens] == 0,
            "in_source": (tokens[:, :, None] == self._source).any(2),
            "end": is_end,
            "end_owed": is_end * owed.sum(1, keepdims=True) / self.length,
            "end_length": is_end * np.log(lengths / self.length),
            **{name: np.hstack([values, unnamed]) for name, values in witnessed.items()},
        }

    def _by_ngrams(self, prefixes: Sequence[list[int]]) -> dict[str, Array]:
        """Whether a witness has the token after the prefix's last 0, 1, 2... tokens."""
        recent = np.array([([-1] * _CONTEXT + prefix)[: -_CONTEXT - 1 : -1] for prefix in prefixes])
        matched = np.logical_and.accumulate(recent.T[:, :, None] == self._contexts.T[:, None, :])
        matched = np.concatenate([np.ones_like(matched[:1]), matched])  # (orders, prefixes, places)
        shares = np.minimum(np.add.reduceat(matched * self._shares, self._starts, axis=2), 1)
        similarities = np.maximum.reduceat(matched * self._similarities, self._starts, axis=2)
        return {
            "drafted": shares[0] > 0,
            "drafted_pair": shares[1] > 0,
            **{f"drafts_{order}": own for order, own in enumerate(shares, 1)},
            **{f"examples_{order}": own for order, own in enumerate(similarities, 1)},
        }

    def _by_states(self, states: Array) -> dict[str, Array]:
        """By the cosines between each state and those of the examples."""
        cosines = np.zeros((len(states), len(self._is_example)), np.float32)
        if self._keys is not None:
            cosines[:, self._is_example] = (torch.from_numpy(_unit(states)) @ self._keys.T).numpy()
        nearest = np.maximum.reduceat(cosines, self._starts, axis=1)
        best = nearest.max(1, keepdims=True)
        votes = np.add.reduceat(
            np.exp(_SHARPNESS * (cosines - best)) * self._is_example, self._starts, axis=1
        )
        votes /= votes.sum(1, keepdims=True) + 1e-9
        return {"nearest": nearest, "very_near": nearest**8, "vote": votes, "close_vote": votes * best**4}


def _contexts_of(tokens: list[int]) -> Array:
    """Before each token, the latest first: [7, 8] gives [[-1, -1...], [7, -1...]]."""
    return np.lib.stride_tricks.sliding_window_view([-1] * _CONTEXT + tokens[:-1], _CONTEXT)[:, ::-1]


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    return unit

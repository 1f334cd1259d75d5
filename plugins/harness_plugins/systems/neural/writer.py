"""The adapted model at work: it writes a translation, guided by `hybrid`'s drafts and by similar examples."""

from collections.abc import Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from harness.api import Example, Host, Pair, Translation
from harness_plugins.systems.decoding import Weights
from harness_plugins.systems.neural import mixing
from harness_plugins.systems.neural.examples import Examples
from harness_plugins.systems.neural.guidance import Guide, Witness
from harness_plugins.systems.neural.network import Encoded, Network
from harness_plugins.systems.neural.search import Array, Hypothesis, Task, Tensor
from harness_plugins.systems.neural.spelling import Spelling

_EXAMPLES = 6
_CORRECTIONS = 2
_EXAMPLES_SHOWN = 3
_MOST_TOKENS = 400
_BEAM = 4
_AGREEMENT = 1.0
_SOURCES_AT_ONCE = 80
_KEPT_STATES = 50_000_000
"""How many numbers of the examples' states are kept for later inputs: 200 MB."""
_GROWTH, _ALLOWANCE = 2, 10
"""An output that is so much longer than the drafts is looping."""


class Written(NamedTuple):
    scores: dict[str, float]
    """The log odds of each text, best first. There may be none."""
    examples: Sequence[Example] = ()


class Writer:
    """`weights` are those of `mixing`, and `counts` has how often train's targets have each token."""

    def __init__(self, network: Network, spelling: Spelling, host: Host, longest: int) -> None:
        self.network, self.spelling, self._host = network, spelling, host
        self.weights, self.counts = Weights.built_in("neural"), np.zeros(network.vocabulary, np.intp)
        self._longest = min(longest, _MOST_TOKENS)
        self._examples = self._corrections = Examples(())
        self._superseded: set[str] = set()
        self._states: dict[Pair, tuple[list[int], Array]] = {}

    def remember(self, memory: Sequence[Pair]) -> None:
        self._examples = Examples(memory)

    def learn(self, corrections: Sequence[Pair]) -> None:
        self._corrections = Examples(corrections)
        self._superseded = {pair.source for pair in corrections}

    def encoded(self, pair: Pair) -> Encoded | None:
        """None if it is too long for the model."""
        masks = self.spelling.masks(pair.source)
        target = [*self.spelling.target(pair.target, masks), self.network.ends[0]]
        encoded = Encoded(self.spelling.source(pair.source, masks), target)
        return encoded if max(map(len, encoded)) <= self._longest else None

    def write(self, sources: Sequence[str], drafts: Sequence[Translation]) -> list[Written]:
        found = list(map(self._similar, sources))
        guides, written = self._guides(sources, drafts, found), [Written({})] * len(sources)
        for chunk in batched(
            sorted(guides, key=lambda at: guides[at].length), _SOURCES_AT_ONCE, strict=False
        ):
            outputs = self.network.search([self._task(guides[place]) for place in chunk], _BEAM)
            for place, hypotheses in zip(chunk, outputs, strict=True):
                written[place] = self._ranked(sources[place], hypotheses, drafts[place], found[place])
        return written

    def _ranked(
        self,
        source: str,
        hypotheses: Sequence[Hypothesis],
        draft: Translation,
        similar: Sequence[tuple[Pair, float]],
    ) -> Written:
        """By their mean log probability, and by how like the drafts they are."""
        known = "".join(
            [source, *(pair.target for pair, _ in similar), *(each.text for each in draft.alternatives)]
        )
        masks, scores = self.spelling.masks(source), dict[str, float]()
        for each in hypotheses:
            if text := self.spelling.text(each.tokens, masks, known):
                agreement = sum(
                    other.probability * Indel.normalized_similarity(text, other.text)
                    for other in draft.alternatives
                )
                scores.setdefault(text, (each.mean + _AGREEMENT * agreement) * len(hypotheses[0].tokens))
        notes = [
            Example("similar", pair.source, pair.target, f"{similarity:.0%} alike")
            for pair, similarity in similar[:_EXAMPLES_SHOWN]
        ]
        return Written(dict(sorted(scores.items(), key=lambda each: -each[1])), notes)

    def tune(self, pairs: Sequence[Pair], drafts: Sequence[Translation]) -> None:
        """Fit the weights so that the references' tokens are likely. That needs no search."""
        sources = [pair.source for pair in pairs]
        guides = self._guides(sources, drafts, list(map(self._similar, sources)))
        wanted = {place: encoded for place in guides if (encoded := self.encoded(pairs[place]))}
        choices = []
        for (place, (_, target)), states in zip(
            wanted.items(), self.network.states_of_each([*wanted.values()]), strict=True
        ):
            prefixes = [target[:length] for length in range(len(target))]
            log_probabilities = self.network.log_probabilities(states)
            tokens, features = self._evidence(guides[place], prefixes, states.cpu(), log_probabilities)
            choices.append((features, tokens == np.array(target)[:, None]))
            self._host.progress(len(choices), len(wanted))
        self.weights = Weights(zip(self.weights, mixing.fit(choices, self._vector()).tolist(), strict=True))

    def _similar(self, source: str) -> list[tuple[Pair, float]]:
        own = self._examples.covering(source, _EXAMPLES)
        return self._corrections.covering(source, _CORRECTIONS) + [
            (pair, similarity) for pair, similarity in own if pair.source not in self._superseded
        ]

    def _guides(
        self, sources: Sequence[str], drafts: Sequence[Translation], found: Sequence[list[tuple[Pair, float]]]
    ) -> dict[int, Guide]:
        """By place. A source that is blank, or too long for the model, has none."""
        self._find_states([pair for own in found for pair, _ in own])
        guides = {}
        for place, (source, draft, similar) in enumerate(zip(sources, drafts, found, strict=True)):
            masks = self.spelling.masks(source)
            if source.strip() and len(tokens := self.spelling.source(source, masks)) <= self._longest:
                candidates = [
                    Witness([*self.spelling.target(each.text, masks), self.network.ends[0]], each.probability)
                    for each in draft.alternatives
                ]
                examples = [
                    Witness(kept[0], similarity, kept[1])
                    for pair, similarity in similar
                    if (kept := self._states.get(pair))
                ]
                guides[place] = Guide(tokens, candidates, examples, self.counts, draft.confidence or 0.0)
        return guides

    def _find_states(self, pairs: Sequence[Pair]) -> None:
        """Only when an input first needs them, so a large memory costs no more, and a correction counts at once."""
        if sum(states.size for _, states in self._states.values()) > _KEPT_STATES:
            self._states = {pair: self._states[pair] for pair in pairs if pair in self._states}
        new = {
            pair: own
            for pair in dict.fromkeys(pairs)
            if pair not in self._states and (own := self.encoded(pair))
        }
        for (pair, own), states in zip(
            new.items(), self.network.states_of_each([*new.values()]), strict=True
        ):
            self._states[pair] = own.target, states.cpu().numpy()

    def _task(self, guide: Guide) -> Task:
        cap = min(int(_GROWTH * guide.length) + _ALLOWANCE, self._longest)
        return Task(guide.source, cap, partial(self._propose, guide))

    def _propose(
        self, guide: Guide, prefixes: Sequence[list[int]], states: Tensor, log_probabilities: Tensor
    ) -> tuple[Array, Array]:
        tokens, features = self._evidence(guide, prefixes, states, log_probabilities)
        return tokens, mixing.log_probabilities(features, self._vector())

    def _evidence(
        self, guide: Guide, prefixes: Sequence[list[int]], states: Tensor, log_probabilities: Tensor
    ) -> tuple[Array, Array]:
        tokens, features = guide.evidence(prefixes, states.numpy(), log_probabilities)
        return tokens, np.stack([features[name] for name in self.weights], axis=2, dtype=np.float32)

    def _vector(self) -> Array:
        return np.fromiter(self.weights.values(), np.float32)

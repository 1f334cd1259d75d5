"""Translating dev and improving the weights, in turn."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harness.api import Corpus, HarnessError, Training
from harness_plugins.language.markup import Stripper, source_words
from harness_plugins.language.tokens import normalise
from harness_plugins.systems.decoding import NBest, Weights
from harness_plugins.systems.tuning import NBestPool, optimise

Decode = Callable[[Sequence[str], Weights], Sequence[NBest | None]]
"""Each source's candidates, with a column of features for each weight in order. None passes the segment over."""


@dataclass(frozen=True)
class Fittable:
    """A system that scores a candidate by the sum of its features, each times its weight."""

    weights: Weights
    decoder: Callable[[Training], Decode]
    held: Collection[str] = ()
    """Weights that must not move, such as guards against faults that BLEU hardly sees."""
    sees_dev: bool = False
    """Its decoder needs dev, whose pairs have an engine's output as their last reference."""


class _DevSet:
    """A corpus's dev segments without an exact match, and a system that was trained without them."""

    def __init__(self, system: Fittable, corpus: Corpus) -> None:
        known = {pair.source for pair in corpus.train}
        self._name = corpus.name
        plain = Stripper(source_words(corpus.train)).plain
        self._pairs = [plain(pair) for pair in corpus.dev if pair.source not in known]
        self._decode = system.decoder(
            Training(corpus.languages, corpus.train, corpus.dev if system.sees_dev else ())
        )
        self._earlier: dict[str, NBest] = {}

    def pool(self, weights: Weights) -> NBestPool:
        """The best candidates under these weights, then those of earlier rounds, which show what to avoid."""
        lists, references = [], []
        decoded = self._decode([pair.source for pair in self._pairs], weights)
        for pair, found in zip(self._pairs, decoded, strict=True):
            if found:
                self._earlier[pair.source] = _merged(found, self._earlier.get(pair.source, found))
                lists.append(self._earlier[pair.source])
                references.append(normalise(pair.target))
        if not lists:
            raise HarnessError(f"{self._name} has no dev segment that its train lacks; leave it out")
        return NBestPool(lists, references)


def fit(system: Fittable, corpora: Sequence[Corpus]) -> Iterator[tuple[Weights, list[float]]]:
    """The built-in weights and then those of each further round, with their BLEU on each dev set."""
    dev_sets = [_DevSet(system, corpus) for corpus in corpora]
    held = [place for place, name in enumerate(system.weights) if name in system.held]
    weights = system.weights
    while True:
        pools = [dev_set.pool(weights) for dev_set in dev_sets]
        yield weights, [pool.bleu() for pool in pools]
        better = optimise(pools, np.array(list(weights.values())), held)
        weights = Weights(zip(weights, better.round(2).tolist(), strict=True))


def _merged(latest: NBest, earlier: NBest) -> NBest:
    seen = set(map(tuple, latest.keys))
    others = [rank for rank, keys in enumerate(earlier.keys) if tuple(keys) not in seen]
    return NBest(
        [*latest.keys, *(earlier.keys[rank] for rank in others)],
        np.concatenate([latest.features, earlier.features[others]]),
    )

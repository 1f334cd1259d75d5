"""How `marker`, `edgar` and `hybrid` give their n-best lists under other weights than their own."""

import os
from collections.abc import Callable, Sequence

import numpy as np

from fitting.rounds import Decode, Fittable
from harness.api import Host, NotApplicableError, Pair, Segment, Tables, Training, Translation
from harness_plugins.language.tokens import normalise
from harness_plugins.systems.decoding import NBest, Weights
from harness_plugins.systems.edgar.modern.decoder import ModernEdgarDecoder
from harness_plugins.systems.edgar.modern.learning import learn as learn_edgar
from harness_plugins.systems.fused.decoder import FusedDecoder
from harness_plugins.systems.fused.lead import by_set
from harness_plugins.systems.hybrid import Hybrid
from harness_plugins.systems.hybrid.features import blend, built_in_weights, set_shares
from harness_plugins.systems.hybrid.learning import learn as learn_hybrid
from harness_plugins.systems.hybrid.search import Limits
from harness_plugins.systems.marker import Marker

_CANDIDATES = 100


class LocalHost:
    """Trains in this process, since the decoders are called directly."""

    seed = 12345
    threads = os.cpu_count() or 1
    timeout = float("inf")
    device = "cpu"

    def __init__(self, training: Training) -> None:
        self.languages = training.languages
        self._training = training
        self._learnt: dict[object, Tables] = {}

    def shared(self, learner: Callable[[Training, Host], Tables]) -> Tables:
        if learner not in self._learnt:
            self._learnt[learner] = learner(self._training, self)
        return self._learnt[learner]

    def translate(self, system: str, segments: Sequence[Segment]) -> Sequence[Translation]:
        raise NotApplicableError(f"fitting does not run {system}")

    def note(self, text: str) -> None:
        """There is no report."""

    def progress(self, done: int, total: int) -> None:
        """The rounds show their own."""

    def checkpoint(self, tables: Tables) -> None:
        """A stopped fit starts again."""

    def last_checkpoint(self) -> None:
        return None


def _marker(training: Training) -> Decode:
    system = Marker(Marker.Options(), LocalHost(training))
    system.train(training)

    def decode(sources: Sequence[str], weights: Weights) -> list[NBest | None]:
        system.load({**system.save(), "weights": weights})
        return [system.decoder.n_best(source, _CANDIDATES) for source in sources]

    return decode


def _edgar(training: Training) -> Decode:
    host = LocalHost(training)

    def decode(sources: Sequence[str], weights: Weights) -> list[NBest | None]:
        """The weights decide which entries the case base keeps, so it is compiled again."""
        decoder = ModernEdgarDecoder(
            learn_edgar(training, host, None, weights, keep_features=True), host.languages
        )
        return [decoder.n_best(source, _CANDIDATES) for source in sources]

    return decode


def _hybrid(training: Training) -> Decode:
    system = Hybrid(Hybrid.Options(tune=False), LocalHost(training))
    system.train(training)
    examples = int(system.facts()["aligned"])
    shares = set_shares(examples).astype(np.float32)

    def decode(sources: Sequence[str], weights: Weights) -> list[NBest | None]:
        """A feature counts for each set of weights by that set's share of the blend."""
        system.load({**system.save(), "weights": blend(weights, examples)})
        lists = (system.decoder.n_best(source, _CANDIDATES) for source in sources)
        return [found and NBest(found.keys, np.kron(shares, found.features)) for found in lists]

    return decode


def _fused(training: Training) -> Decode:
    tables, options = learn_hybrid(training, LocalHost(training)), Hybrid.Options()
    decoder = FusedDecoder(tables, training.languages.source, Limits(options.beam, options.window), 1)
    answers = {
        each.source: each for each in decoder.plain(Pair(p.source, p.references[-1]) for p in training.dev)
    }
    pairs = decoder.new_pairs(training.dev, len(training.dev))
    own = [each.candidates[0].keys for each in decoder.decode([pair.source for pair in pairs])]
    theirs = [normalise(answers[pair.source].target) for pair in pairs]
    lead = decoder.quality(theirs, pairs) - decoder.quality(own, pairs)

    def n_best(source: str) -> NBest | None:
        with decoder.guided(guide := decoder.guide(answers[source]), lead):
            found = decoder.n_best(source, _CANDIDATES) if guide else None
        return found and NBest(found.keys, by_set(found.features, tables["weights"], lead))

    def decode(sources: Sequence[str], weights: Weights) -> list[NBest | None]:
        decoder.built_in = weights
        return list(map(n_best, sources))

    return decode


FUSED = Fittable(Weights.built_in("fused"), _fused, sees_dev=True)
SYSTEMS = {
    "marker": Fittable(Weights.built_in("marker"), _marker, ("stutter", "marked_label", "doubled_marker")),
    "edgar": Fittable(Weights.built_in("edgar"), _edgar, ("stutter", "placeholders_swapped", "unbalanced")),
    "hybrid": Fittable(built_in_weights(), _hybrid),
}

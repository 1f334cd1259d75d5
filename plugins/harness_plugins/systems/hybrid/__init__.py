"""Our own system, which aims only at the best translation that the training data allows.

It is a phrase-based decoder whose phrases are extracted anew for each input, with more weight on the examples
that are like it. docs/dev/systems.md has a tour of its files.
"""

from dataclasses import dataclass

from harness.api import Tables, Training, option
from harness_plugins.systems.base import CheckedSystem
lazy from harness_plugins.systems.hybrid.decoder import HybridDecoder
lazy from harness_plugins.systems.hybrid.learning import learn
lazy from harness_plugins.systems.hybrid.search import Limits


class Hybrid(CheckedSystem):
    """Fragments of the examples most like the input, joined by a beam search with weights tuned on dev."""

    name = "hybrid"
    family = "modern"
    decoder: HybridDecoder

    @dataclass(frozen=True)
    class Options:
        tune: bool = option(True, help="Fit the weights to dev, if there is one.")
        beam: int = option(30, low=1, high=1000, help="Partial translations kept for each number of words.")
        window: int = option(
            12, low=0, high=30, help="How many words ahead of an untranslated one it may go."
        )
        alternatives: int = option(5, low=1, high=100, help="Most candidates to keep with a translation.")

    options: Options

    def train(self, training: Training) -> None:
        self.load(learn(training, self.host))
        if self.options.tune:
            self.decoder.tune(training.dev)
        else:
            self.decoder.calibrate(training.dev)

    @property
    def tunes(self) -> bool:
        return self.options.tune

    def retrain(self, training: Training) -> None:
        tuned = {name: self.save()[name] for name in ("weights", "confidence")}
        del self.decoder  # Two sets of tables need not be in memory at once.
        self.load({**learn(training, self.host), **tuned})

    def facts(self) -> dict[str, float]:
        return {"sentences": len(self.save()["sentences"]), "aligned": len(self.save()["example_sources"])}

    def load(self, tables: Tables) -> None:
        limits = Limits(self.options.beam, self.options.window)
        self.decoder = HybridDecoder(tables, self.host.languages.source, limits, self.options.alternatives)

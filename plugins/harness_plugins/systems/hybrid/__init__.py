"""Our own system, which aims only at the best translation that the training data allows.

It is a phrase-based decoder whose phrases are extracted anew for each input, with more weight on the examples
that are like it. `learning` indexes the examples (`memory`) and fits the models; `weights` scale the
`features`. Then, for each input:

1. `input_words` looks up its words, and `retrieval` finds the most similar examples;
2. `lattice` gathers the `fragments` that might translate each span, from `phrases` and `frames`;
3. `search` joins them left to right, scoring with `target_models`, and `n_best` reads off the best;
4. `translator` writes those out, with an `explanation`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.api import Segment, System, Tables, Training, Translation, option


class Hybrid(System):
    """Fragments of the examples most like the input, joined by a beam search with weights tuned on dev."""

    name = "hybrid"
    needs_train = True
    batch_size = 250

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
        from harness_plugins.systems.hybrid.learning import learn

        self.load(learn(training, self.host))
        if self.options.tune:
            self.translator.tune(training.dev)

    @property
    def tunes(self) -> bool:
        return self.options.tune

    def retrain(self, training: Training) -> None:
        from harness_plugins.systems.hybrid.learning import learn

        weights = self.translator.weights
        del self.translator, self._tables  # Two sets of tables need not be in memory at once.
        self.load({**learn(training, self.host), "weights": weights})

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        # Half of this is Python, so threads would only wait for each other; the host uses processes instead.
        return self.translator.translate([segment.source for segment in segments])

    def facts(self) -> dict[str, float]:
        return {"sentences": len(self._tables["sentences"]), "aligned": len(self._tables["example_sources"])}

    def save(self) -> Tables:
        return {**self._tables, "weights": self.translator.weights}

    def load(self, tables: Tables) -> None:
        from harness_plugins.systems.hybrid.search import Limits
        from harness_plugins.systems.hybrid.translator import Translator

        self._tables = tables
        limits = Limits(self.options.beam, self.options.window)
        self.translator = Translator(tables, self.host.languages.source, limits, self.options.alternatives)

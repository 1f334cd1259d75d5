"""Our own system, which aims only at the best translation that the training data allows.

Training indexes the aligned examples (`memory`) and fits models to them (`learning`). Each input is then
turned into a problem (`problems`), with fragments cut from the examples most like it, and searched (`decoding`).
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
        from harness_plugins.language.alignment import Alignment
        from harness_plugins.language.bitext import Bitext
        from harness_plugins.language.split_bitext import learn_split_alignment, learn_split_bitext
        from harness_plugins.language.surface import learn_surface
        from harness_plugins.systems.hybrid.features import default_weights
        from harness_plugins.systems.hybrid.learning import learn_models
        from harness_plugins.systems.hybrid.stored import store_sentences

        host, options = self.host, self.options
        bitext, alignment = host.shared(learn_split_bitext), host.shared(learn_split_alignment)
        tables = {
            **host.shared(learn_surface),
            **learn_models(Bitext(bitext), Alignment(alignment), host.seed, host.threads),
            **store_sentences(training.train),
            "unsplit_counts": bitext["unsplit_counts"],
        }
        self.load({**tables, "weights": default_weights()})
        if options.tune:
            self.translator.tune(training.dev)

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        # Half of this is Python, so threads would only wait for each other; the host uses processes instead.
        return self.translator.translate([segment.source for segment in segments])

    def facts(self) -> dict[str, float]:
        return {
            "sentences": len(self._tables["stored_sources"]),
            "aligned": len(self._tables["memory_pairs"]),
        }

    def save(self) -> Tables:
        return {**self._tables, "weights": self.translator.weights}

    def load(self, tables: Tables) -> None:
        from harness_plugins.systems.hybrid.problems import Poser
        from harness_plugins.systems.hybrid.search import Effort
        from harness_plugins.systems.hybrid.translator import Translator

        self._tables = tables
        poser = Poser(tables, self.host.languages.source)
        effort = Effort(self.options.beam, self.options.window)
        self.translator = Translator(tables, poser, effort, self.options.alternatives)

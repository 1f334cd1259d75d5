"""An example-based system after Carl and Hansen's EDGAR, of which their paper gives the outline."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api import Segment, System, Tables, Training, Translation
from harness_plugins.language.markers import markers_option


class Edgar(System):
    """Cases and induced templates over lexemes, matched bottom-up and then refined."""

    name = "edgar"
    needs_train = True
    batch_size = 250

    @dataclass(frozen=True)
    class Options:
        markers: Path | None = markers_option()

    def train(self, training: Training) -> None:
        from harness_plugins.systems.edgar.learning import learn

        self.load(learn(training, self.host, self.options.markers))

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        return self.translator.translate([segment.source for segment in segments])

    def facts(self) -> dict[str, float]:
        return {"sentences": len(self._tables["sentences"]), **self.translator.base.sizes()}

    def save(self) -> Tables:
        return self._tables

    def load(self, tables: Tables) -> None:
        from harness_plugins.systems.edgar.translator import Translator

        self._tables = tables
        self.translator = Translator(tables, self.host.languages)

"""An example-based system after Carl and Hansen's EDGAR, of which their paper gives the outline."""

from dataclasses import dataclass
from pathlib import Path

from harness.api import Tables, Training
from harness_plugins.language.markers import markers_option
from harness_plugins.systems.base import DecodingSystem
lazy from harness_plugins.systems.decoding import Weights
lazy from harness_plugins.systems.edgar.decoder import EdgarDecoder
lazy from harness_plugins.systems.edgar.learning import learn


class Edgar(DecodingSystem):
    """Cases and induced templates over lexemes, matched bottom-up and then refined."""

    name = "edgar"
    decoder: EdgarDecoder

    @dataclass(frozen=True)
    class Options:
        markers: Path | None = markers_option()

    def train(self, training: Training) -> None:
        self.load(learn(training, self.host, self.options.markers, Weights.built_in("edgar")))

    def facts(self) -> dict[str, float]:
        return {"sentences": len(self.save()["sentences"]), **self.decoder.base.sizes()}

    def load(self, tables: Tables) -> None:
        self.decoder = EdgarDecoder(tables, self.host.languages)

"""An example-based system after Carl and Hansen's EDGAR, of which their paper gives the outline.

This package keeps to that outline. `modern` extends it.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.api import Tables, Training
from harness_plugins.language.markers import markers_option
from harness_plugins.systems.base import CheckedSystem, DecodingSystem, without_option
lazy from harness_plugins.systems.checking import learn_checks
lazy from harness_plugins.systems.decoding import Weights
lazy from harness_plugins.systems.edgar.case_base import Compiler
lazy from harness_plugins.systems.edgar.decoder import EdgarDecoder
lazy from harness_plugins.systems.edgar.learning import anchors, learn
lazy from harness_plugins.systems.edgar.modern.decoder import CheckedEdgarDecoder, ModernEdgarDecoder
lazy from harness_plugins.systems.edgar.modern.learning import aligned
lazy from harness_plugins.systems.edgar.modern.learning import learn as learn_modern
lazy from harness_plugins.systems.groundwork import learn_basics

_CONTEXT_FEATURES = ("same_context", "same_boundary")


class Edgar1999(DecodingSystem):
    """Carl and Hansen's EDGAR as outlined: cases and templates over lexemes, matched bottom-up and then refined."""

    name = "edgar-1999"
    family = "published"
    decoder: EdgarDecoder

    @dataclass(frozen=True)
    class Options:
        markers: Path | None = markers_option()

    def train(self, training: Training) -> None:
        basics = learn_basics(training, self.host, self.options.markers)
        self.load(learn(training, self.host, basics, anchors, Compiler))

    def facts(self) -> dict[str, float]:
        return {"sentences": len(self.save()["sentences"]), **self.decoder.base.sizes()}

    def load(self, tables: Tables) -> None:
        self.decoder = EdgarDecoder(tables, self.host.languages)


class Edgar(Edgar1999, CheckedSystem):
    """The modernised edgar-1999: with word alignment, language models, fitted weights and stored sentences."""

    name = "edgar"
    family = "modern"
    modernises = "edgar-1999"
    decoder: CheckedEdgarDecoder

    @dataclass(frozen=True)
    class Options(Edgar1999.Options):
        without: tuple[Literal["context", "language-models", "stored-sentences"], ...] = without_option()

    options: Options

    def train(self, training: Training) -> None:
        without, markers = self.options.without, self.options.markers
        if "language-models" in without:
            # The weights mean nothing without them, so entries are counted and chosen as published.
            tables = learn(training, self.host, learn_basics(training, self.host, markers), aligned, Compiler)
        else:
            weights = Weights.built_in("edgar")
            weights.update(dict.fromkeys(_CONTEXT_FEATURES if "context" in without else (), 0.0))
            tables = learn_modern(training, self.host, markers, weights)
        self.load(
            {
                **tables,
                **learn_checks(training, self.host, "edgar"),
                "recalls": "stored-sentences" not in without,
            }
        )
        self.decoder.calibrate(training.dev)

    def load(self, tables: Tables) -> None:
        self.decoder = (ModernEdgarDecoder if "weights" in tables else CheckedEdgarDecoder)(
            tables, self.host.languages
        )

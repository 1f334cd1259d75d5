"""Marker-based translation, after Gough and Way, "Example-Based Controlled Translation" (2004).

This package is the method as published. `modern` extends it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.api import HarnessError, Pair, Segment, Tables, Training, option
from harness_plugins.language.markers import markers_option
from harness_plugins.systems.base import CheckedSystem, DecodingSystem, without_option
lazy from harness.api import read_pairs
lazy from harness_plugins.systems.decoding import Weights
lazy from harness_plugins.systems.marker.corrections import Entries, correction_entries
lazy from harness_plugins.systems.marker.decoder import Engine, MarkerDecoder
lazy from harness_plugins.systems.marker.learning import learn
lazy from harness_plugins.systems.marker.modern.decoder import ModernMarkerDecoder
lazy from harness_plugins.systems.marker.modern.learning import learn as learn_modern

_WORD_TRANSLATIONS = 5
_WEIGHTS_WITHOUT = {
    "context": dict.fromkeys(
        ("word_before", "word_after", "chunk_end", "clause_end", "closing_mark", "met_after_word"), 0.0
    ),
    # The reward for length only makes up for what a language model charges for each word.
    "language-models": dict.fromkeys(("fluency", "agreement", "stutter", "length"), 0.0),
    "reordering": {"move": -1000.0},
}


class Marker2004(DecodingSystem):
    """Gough and Way's EBMT as published: chunks cut at function words, their templates, and words."""

    name = "marker-2004"
    family = "published"
    decoder: MarkerDecoder

    @dataclass(frozen=True)
    class Options:
        alignment: Literal["scored", "sequential"] = option(
            "scored", help="Pair chunks by words, cognates, category and position, or strictly in order."
        )
        word_translations: int = option(
            _WORD_TRANSLATIONS, low=1, high=30, help="Most translations to try for a word."
        )
        dictionary: str | None = option(
            None, help="A system to supply the base dictionary and to translate unknown words."
        )
        corrections: Path | None = option(None, help="A file of words and their corrected translations.")
        markers: Path | None = markers_option()

    options: Options

    def uses(self) -> Sequence[str]:
        return [self.options.dictionary] if self.options.dictionary else []

    def train(self, training: Training) -> None:
        corrections = self._read_corrections()
        tables = self._learn(training)
        self.load({**tables, "corrections": self._changed(tables, corrections) if corrections else {}})

    def _learn(self, training: Training) -> Tables:
        return learn(training, self.host, self.options.alignment, self._engine, self.options.markers)

    def use_glossary(self, terms: Sequence[Pair]) -> None:
        """Its terms correct the lexicon, which is the paper's way. A file of corrections still has the last word."""
        approved = [term for term in terms if term.state != "forbidden"]
        entries = correction_entries(approved, [()] * len(approved))
        self.decoder.correct({**entries, **self.save()["corrections"]})

    def facts(self) -> dict[str, float]:
        tables = self.save()
        return {**tables["facts"], **{name: len(tables[name]) for name in ("sentences", "corrections")}}

    def load(self, tables: Tables) -> None:
        self.decoder = self._build(tables, self.options.word_translations)

    def _build(self, tables: Tables, word_translations: int) -> MarkerDecoder:
        return MarkerDecoder(tables, self.host.languages, word_translations, self._engine)

    def _read_corrections(self) -> Sequence[Pair]:
        if self.options.corrections is None:
            return ()
        return read_pairs(self.options.corrections, self.host.languages)

    def _changed(self, tables: Tables, corrections: Sequence[Pair]) -> Entries:
        # The file may have been exported with these options or with the default ones.
        sources = [pair.source for pair in corrections]
        limits = {self.options.word_translations, _WORD_TRANSLATIONS}
        exports = [
            [found.text for found in self._build(tables, limit).translate(sources)] for limit in limits
        ]
        return correction_entries(corrections, list(zip(*exports, strict=True)))

    @property
    def _engine(self) -> Engine | None:
        return self._ask if self.options.dictionary else None

    def _ask(self, words: Sequence[str]) -> dict[str, str]:
        """What the `dictionary` system makes of each word."""
        name = str(self.options.dictionary)
        answers = self.host.translate(name, [Segment(word) for word in words])
        for word, answer in zip(words, answers, strict=True):
            if answer.error is not None:
                raise HarnessError(f"its dictionary, {name}, failed on the word '{word}': {answer.error}")
        return {word: answer.text for word, answer in zip(words, answers, strict=True) if answer.text.strip()}


class Marker(Marker2004, CheckedSystem):
    """The modernised marker-2004: with word alignment, language models, reordering and fitted weights."""

    name = "marker"
    family = "modern"
    modernises = "marker-2004"
    decoder: ModernMarkerDecoder
    use_glossary = CheckedSystem.use_glossary

    @dataclass(frozen=True)
    class Options(Marker2004.Options):
        without: tuple[Literal["context", "language-models", "reordering"], ...] = without_option()

    options: Options

    def _learn(self, training: Training) -> Tables:
        tables = learn_modern(training, self.host, self.options.alignment, self._engine, self.options.markers)
        weights = dict(Weights.built_in("marker"))
        for addition in self.options.without:
            weights |= _WEIGHTS_WITHOUT[addition]
        return {**tables, "weights": weights}

    def train(self, training: Training) -> None:
        super().train(training)
        self.decoder.calibrate(training.dev)

    def _build(self, tables: Tables, word_translations: int) -> MarkerDecoder:
        return ModernMarkerDecoder(tables, self.host.languages, word_translations, self._engine)

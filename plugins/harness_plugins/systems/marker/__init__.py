"""Marker-based translation, after Gough and Way, "Example-Based Controlled Translation" (2004)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from harness.api import HarnessError, Pair, Segment, System, Tables, Training, Translation, option
from harness_plugins.language.markers import markers_option

if TYPE_CHECKING:
    from harness_plugins.systems.marker.translator import Engine, Translator

_WORD_TRANSLATIONS = 5


class Marker(System):
    """Marker-based EBMT (Gough and Way): chunks cut at function words, their templates, and words."""

    name = "marker"
    needs_train = True
    batch_size = 250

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
        from harness_plugins.systems.marker.learning import learn

        corrections = self._read_corrections()
        sequential = self.options.alignment == "sequential"
        self.load(
            learn(
                training, self.host, sequential=sequential, engine=self._engine, markers=self.options.markers
            )
        )
        if corrections:
            self._correct(corrections)

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        return self.translator.translate([segment.source for segment in segments])

    def facts(self) -> dict[str, float]:
        counted = {name: len(self._tables[name]) for name in ("sentences", "corrections")}
        return {**self._tables["facts"], **counted}

    def save(self) -> Tables:
        return self._tables

    def load(self, tables: Tables) -> None:
        self._tables = tables
        self.translator = self._build(self.options.word_translations)

    def _build(self, word_translations: int) -> Translator:
        from harness_plugins.systems.marker.translator import Translator

        return Translator(self._tables, self.host.languages, word_translations, self._engine)

    def _read_corrections(self) -> Sequence[Pair]:
        if self.options.corrections is None:
            return ()
        from harness.api import read_pairs

        return read_pairs(self.options.corrections, self.host.languages)

    def _correct(self, corrections: Sequence[Pair]) -> None:
        from harness_plugins.systems.marker.corrections import correction_entries

        # The file may have been exported with these options or with the default ones.
        sources = [pair.source for pair in corrections]
        limits = {self.options.word_translations, _WORD_TRANSLATIONS}
        exports = [[found.text for found in self._build(limit).translate(sources)] for limit in limits]
        entries = correction_entries(corrections, list(zip(*exports, strict=True)))
        self.load({**self._tables, "corrections": entries})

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

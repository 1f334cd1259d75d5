"""The plugin's side of a system that has a `Decoder`. Importing this loads neither NumPy nor Numba."""

from collections.abc import Sequence
from typing import Any

from harness.api import Pair, Segment, System, Tables, Translation, option
lazy from harness_plugins.systems.checking import CheckedDecoder
lazy from harness_plugins.systems.decoding import Decoder


def without_option() -> Any:
    """The option of a modernised system by which the experiments measure what it adds to its paper."""
    return option(
        (), help="Additions to the paper to leave out. The weights are not fitted again.", added=True
    )


class DecodingSystem(System):
    """A subclass's `train` learns tables, from which its `load` builds `decoder`."""

    needs_train = True
    handles_codes = True
    batch_size = 250
    decoder: Decoder

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        # Half of this is Python, so threads would only wait for each other; the host uses processes instead.
        return self.decoder.translate(segments)

    def learn(self, corrections: Sequence[Pair]) -> None:
        self.decoder.learn(corrections)

    def save(self) -> Tables:
        return self.decoder.tables


class CheckedSystem(DecodingSystem):
    """One that keeps negation, follows a glossary, and calibrates its confidence on dev."""

    decoder: CheckedDecoder

    def use_glossary(self, terms: Sequence[Pair]) -> None:
        self.decoder.use_glossary(terms)

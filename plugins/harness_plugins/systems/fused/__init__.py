"""Any engine, adapted to the memory: its phrases compete with train's in `hybrid`'s search."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.api import NotApplicableError, Segment, Tables, Training, Translation, option
from harness_plugins.systems.hybrid import Hybrid
lazy from harness_plugins.systems.fused.decoder import FusedDecoder
lazy from harness_plugins.systems.fused.lead import SUPREME, USELESS
lazy from harness_plugins.systems.hybrid.learning import learn
lazy from harness_plugins.systems.hybrid.search import Limits

_MOST_DEV = 500
"""The engine may be paid for each of them."""


class Fused(Hybrid):
    """An engine's translation, with the terms, close matches and typography of the memory."""

    name = "fused"
    batch_size = 2000
    """An engine that cannot translate dev is judged on each batch, which had better be large."""
    decoder: FusedDecoder

    @dataclass(frozen=True)
    class Options(Hybrid.Options):
        engine: str = option(help="The system to adapt: an engine, a --file or a --command.")

    options: Options

    def uses(self) -> Sequence[str]:
        return [self.options.engine]

    def train(self, training: Training) -> None:
        self.load(learn(training, self.host))
        dev = training.dev[:: 1 + len(training.dev) // (_MOST_DEV + 1)]
        try:
            outputs = self._ask([Segment.of(pair) for pair in dev]) if self.options.tune else []
        except NotApplicableError:
            outputs = []
        self.decoder.adapt(dev, outputs, tunes=self.options.tune)
        self.host.note(self._verdict())

    def retrain(self, training: Training) -> None:
        judged = self.save()["engine"]
        super().retrain(training)
        self.load({**self.save(), "engine": judged})

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        asked = [segment for segment in segments if self.decoder.needs_engine(segment)]
        outputs = dict(zip(asked, self._ask(asked), strict=True))
        if None in outputs.values():
            self.host.note(f"Where {self.options.engine} failed, the memory translated alone.")
        return self.decoder.fuse(segments, list(map(outputs.get, segments)), self.host.progress)

    def facts(self) -> dict[str, float]:
        return super().facts() | ({} if self.decoder.lead is None else {"lead": self.decoder.lead})

    def load(self, tables: Tables) -> None:
        limits = Limits(self.options.beam, self.options.window)
        self.decoder = FusedDecoder(tables, self.host.languages.source, limits, self.options.alternatives)

    def _verdict(self) -> str:
        engine, lead = self.options.engine, self.decoder.lead
        if lead is None:
            return f"{engine} was not judged on dev, so built-in weights are used."
        if lead <= USELESS:
            return f"On dev, {engine} did not help the memory, so it is not used."
        if lead >= SUPREME:
            return f"On dev, the memory's phrases did not help {engine}, so they are not used."
        return f"Tuned on dev, where {engine} is {abs(lead):.1f} points {'above' if lead > 0 else 'below'} hybrid."

    def _ask(self, segments: Sequence[Segment]) -> list[str | None]:
        answers = self.host.translate(self.options.engine, segments)
        return [answer.text if answer.error is None else None for answer in answers]

"""Sequence-to-sequence models from the Hugging Face hub or a folder."""

from collections.abc import Sequence
from pathlib import Path

from harness.api import Segment, System, Training, Translation
from harness_plugins.adapters.huggingface_options import HuggingFaceOptions
from harness_plugins.adapters.pretrained import require_extra


class HuggingFace(System):
    """A sequence-to-sequence model (Marian, NLLB, M2M100, mBART, T5...) by hub name or folder."""

    name = "huggingface"
    is_external = True
    # A download or a large model may rightly take hours, and generation always stops at a set length.
    keeps_time = True
    # Enough segments that those of like length fill the model's own batches.
    batch_size = 256

    Options = HuggingFaceOptions
    options: HuggingFaceOptions

    def check(self) -> None:
        require_extra(self.name, "sentencepiece")

    def downloads(self) -> bool:
        return not Path(self.options.model).expanduser().is_dir()

    def train(self, training: Training) -> None:
        from harness_plugins.adapters.seq2seq import Model

        self._model = Model(self.options, self.host)

    def translate_batch(self, segments: Sequence[Segment]) -> Sequence[str | Translation]:
        return self._model.translate(segments)

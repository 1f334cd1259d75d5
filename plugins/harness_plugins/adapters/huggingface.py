"""Sequence-to-sequence models from the Hugging Face hub or a folder."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

lazy import torch

from harness.api import Segment, System, Training, Translation, option
from harness_plugins.adapters.pretrained import ModelOptions, require_extra
from harness_plugins.adapters.tags import as_words, from_words, has_masks
lazy from harness_plugins.adapters.language_control import load_translator
lazy from harness_plugins.adapters.quantised import QuantisedModel, UnsupportedModelError

LENGTH_STEP = 8
"""Sources are padded to a multiple of this, and batched only with others of that length. A segment's padding
and the cap on its output then do not depend on its neighbours."""
# No translation takes this many times the source's tokens, plus the allowance. A model that does is looping.
GROWTH_LIMIT = 4
GROWTH_ALLOWANCE = 32
_ONE_BEST = {
    "do_sample": False,
    "num_return_sequences": 1,
    "return_dict_in_generate": False,
    "max_time": None,
    # transformers runs these two searches only with code from the hub.
    "num_beam_groups": 1,
    "penalty_alpha": None,
}
"""These override a checkpoint's own settings."""


class HuggingFace(System):
    """A sequence-to-sequence model (Marian, NLLB, M2M100, mBART, T5...) by hub name or folder."""

    name = "huggingface"
    is_external = True
    # A download or a large model may rightly take hours, and generation always stops at a set length.
    keeps_time = True
    # Enough segments that those of like length fill the model's own batches.
    batch_size = 256

    @dataclass(frozen=True)
    class Options(ModelOptions):
        beams: int | None = option(None, help="The beam width. Default: the model's own.", low=1)
        max_tokens: int | None = option(
            None, help="The cap on an output. Default: by the source.", low=1, resumable=True
        )
        batch_size: int = option(64, help="Most segments given to the model at once.", low=1, resumable=True)
        device: str = option("cpu", help="A PyTorch device, such as cuda or mps.")
        quantise: bool = option(True, help="On a CPU, run the model in 8-bit integers with CTranslate2.")

    options: Options

    def check(self) -> None:
        require_extra(self.name, "ctranslate2")

    def downloads(self) -> bool:
        return not Path(self.options.model).expanduser().is_dir()

    def train(self, training: Training) -> None:
        options, host = self.options, self.host
        torch.set_num_threads(min(host.threads, torch.get_num_threads()))
        self._model, self._tokenizer, self._control = load_translator(options, host, options.device)
        beams = self._control.generation.get("num_beams") or self._model.generation_config.num_beams or 1
        self._generation = self._control.generation | _ONE_BEST | {"num_beams": options.beams or beams}
        self._positions: int = getattr(self._model.config, "max_position_embeddings", sys.maxsize)
        self._lacks_braces = self._tokenizer.unk_token_id in self._tokenizer("{}")["input_ids"]
        self._quantised: QuantisedModel | None = None
        if options.quantise and options.device == "cpu":
            try:
                self._quantised = QuantisedModel(
                    self._model, self._tokenizer, options.revision, self._generation, self._control.start
                )
                del self._model
            except UnsupportedModelError as reason:
                self._model, _, _ = load_translator(options, host, options.device)
                host.note(f"The model runs in full precision, and not with CTranslate2: {reason}.")
        host.note(self._describe())

    def translate_batch(self, segments: Sequence[Segment]) -> list[str | Translation]:
        results: list[str | Translation] = [""] * len(segments)
        texts = [
            as_words(each.source) if self._lacks_braces and has_masks(each) else each.source
            for each in segments
        ]
        sources = self._tokenizer([self._control.prefix + text for text in texts])["input_ids"]
        longest = min(self._tokenizer.model_max_length, self._positions)
        by_length = defaultdict(list)
        for place, (segment, tokens) in enumerate(zip(segments, sources, strict=True)):
            if len(tokens) > longest:
                results[place] = Translation.failed(
                    f"the source has {len(tokens)} tokens and the model takes {longest}; split it"
                )
            elif segment.source.strip():
                by_length[min(math.ceil(len(tokens) / LENGTH_STEP) * LENGTH_STEP, longest)].append(place)
        looping = []
        for length, places in by_length.items():
            natural_cap = GROWTH_LIMIT * length + GROWTH_ALLOWANCE
            cap = min(self.options.max_tokens or natural_cap, self._positions - 1)
            outputs = (
                output
                for chunk in batched(places, self.options.batch_size, strict=False)
                for output in self._generate([sources[place] for place in chunk], length, cap)
            )
            for place, (text, has_ended) in zip(places, outputs, strict=True):
                results[place] = text if texts[place] == segments[place].source else from_words(text)
                if not has_ended and cap < natural_cap:
                    results[place] = Translation.failed(
                        f"the output reached the cap of {cap} tokens unfinished"
                    )
                elif not has_ended:
                    looping.append(place)
        if looping:
            for place in (place for place in looping if segments[place].is_protected):
                results[place] = Translation.failed("the model ran on without ending")
            numbers = ", ".join(str((segments[place].index or place) + 1) for place in sorted(looping))
            self.host.note(
                f"The model ran on without ending, and is scored as far as it got, in segment {numbers}."
            )
        return results

    def _generate(self, sources: Sequence[list[int]], length: int, cap: int) -> list[tuple[str, bool]]:
        """Each text, and whether the model ended it."""
        if self._quantised:
            return self._quantised.generate(sources, cap)
        batch = self._tokenizer.pad(
            {"input_ids": sources}, padding="max_length", max_length=length, return_tensors="pt"
        ).to(self.options.device)
        tokens = self._model.generate(**batch, **self._generation, max_new_tokens=cap).cpu()
        # Some models also start with the end token, and some force it into the last place.
        has_ended = torch.isin(tokens[:, 1:cap], torch.tensor(self._model.generation_config.eos_token_id))
        texts = self._tokenizer.decode(tokens[:, len(self._control.start) :], skip_special_tokens=True)
        return list(zip(map(str.strip, texts), has_ended.any(dim=1).tolist(), strict=True))

    def _describe(self) -> str:
        settings = {
            "prefix": self._control.prefix and repr(self._control.prefix),
            "source": self._control.source_code,
            "target": self._control.target_code,
            "beams": self._generation["num_beams"],
            "in": self._quantised and "8-bit integers",
        }
        listing = ", ".join(f"{name} {value}" for name, value in settings.items() if value)
        return f"{self.options.model}: {listing}."

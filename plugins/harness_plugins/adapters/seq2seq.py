"""Translating with a transformers model. Importing this takes seconds, so the adapter does it on use."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence

import torch
from transformers import AutoModelForSeq2SeqLM

from harness.api import Host, Segment, Translation
from harness_plugins.adapters.huggingface_options import HuggingFaceOptions
from harness_plugins.adapters.language_control import language_control
from harness_plugins.adapters.pretrained import load_tokenizer, loading

LENGTH_STEP = 8
"""Sources are padded to a multiple of this, and batched only with others of that length. A segment's padding
and the cap on its output then do not depend on its neighbours."""
# No translation takes this many times the source's tokens, plus the allowance. A model that does is looping.
GROWTH_LIMIT = 4
GROWTH_ALLOWANCE = 32


class Model:
    def __init__(self, options: HuggingFaceOptions, host: Host) -> None:
        self._options, self._host = options, host
        torch.set_num_threads(min(host.threads, torch.get_num_threads()))
        with loading(options.model, options.revision, "a sequence-to-sequence model") as source:
            self._model = AutoModelForSeq2SeqLM.from_pretrained(**source).to(options.device).eval()
            self._tokenizer = load_tokenizer(source)
        self._control = language_control(self._tokenizer, self._model, options, host.languages)
        if self._control.source_code:
            self._tokenizer.src_lang = self._control.source_code
        self._generation = {"num_beams": self._model.generation_config.num_beams or 1, "do_sample": False}
        self._generation |= self._control.generation
        self._generation["num_beams"] = options.beams or self._generation["num_beams"]
        self._positions: int = getattr(self._model.config, "max_position_embeddings", sys.maxsize)
        host.note(self._describe())
        if self._control.is_blind:
            host.note(
                f"The model names no languages, so nothing told it to translate {host.languages}. "
                "If it was not trained for that alone, give its instruction in the prefix option."
            )

    def translate(self, segments: Sequence[Segment]) -> list[str | Translation]:
        results: list[str | Translation] = [""] * len(segments)
        # SeamlessM4T's tokenizer pads unless it is told not to.
        encoded = self._tokenizer([self._prefix + segment.source for segment in segments], padding=False)
        sources = encoded["input_ids"]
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
            cap = min(self._options.max_tokens or natural_cap, self._positions - 1)
            outputs = self._generate([sources[place] for place in places], length, cap)
            for place, (text, has_ended) in zip(places, outputs, strict=True):
                results[place] = text
                if not has_ended and cap < natural_cap:
                    results[place] = Translation.failed(
                        f"the output reached the cap of {cap} tokens unfinished"
                    )
                elif not has_ended:
                    looping.append(place)
        if looping:
            numbers = ", ".join(str((segments[place].index or place) + 1) for place in sorted(looping))
            self._host.note(
                f"The model ran on without ending, and is scored as far as it got, in segment {numbers}."
            )
        return results

    @property
    def _prefix(self) -> str:
        """A prefix needs its closing space, which is easily lost on a command line."""
        prefix = self._control.prefix.rstrip()
        return f"{prefix} " if prefix else ""

    def _generate(self, sources: Sequence[list[int]], length: int, cap: int) -> list[tuple[str, bool]]:
        """Each text, and whether the model ended it."""
        end_tokens = torch.tensor(self._model.generation_config.eos_token_id)
        outputs: list[tuple[str, bool]] = []
        for start in range(0, len(sources), self._options.batch_size):
            batch = self._tokenizer.pad(
                {"input_ids": sources[start : start + self._options.batch_size]},
                padding="max_length",
                max_length=length,
                return_tensors="pt",
            ).to(self._options.device)
            tokens = self._model.generate(**batch, **self._generation, max_new_tokens=cap).cpu()
            # Some models also start with the end token, and some force it into the last place.
            has_ended = torch.isin(tokens[:, 1:cap], end_tokens).any(dim=1).tolist()
            tokens = tokens[:, self._control.leading_tokens :]
            texts = self._tokenizer.batch_decode(tokens, skip_special_tokens=True)
            outputs += zip(map(str.strip, texts), has_ended, strict=True)
        return outputs

    def _describe(self) -> str:
        settings = {
            "prefix": self._prefix and repr(self._prefix),
            "source": self._control.source_code,
            "target": self._control.target_code,
            "beams": self._generation["num_beams"],
        }
        listing = ", ".join(f"{name} {value}" for name, value in settings.items() if value)
        return f"{self._options.model}: {listing}."

"""Telling each family of sequence-to-sequence model which way to translate."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM

from harness.api import HarnessError, Host, Languages, NotApplicableError, base_language, unknown_name
from harness_plugins.adapters.language_codes import Side, nearest_code
from harness_plugins.adapters.pretrained import ModelOptions, load_model, load_tokenizer, loading

_CODE = r"[a-z]{2,3}(?:_[A-Za-z0-9]+)*"
_LANGUAGE_TOKEN = re.compile(rf"([a-z]{{2,3}}_[A-Za-z]{{2,4}})|__({_CODE})__")
"""NLLB's `fra_Latn` and mBART's `fr_XX`, or SeamlessM4T's `__fra__`."""
_TARGET_TOKEN = re.compile(rf">>([\w-]+)<<|<2({_CODE})>")
"""Marian's `>>fra<<`, or MADLAD's `<2fr>`."""


@dataclass(frozen=True)
class LanguageControl:
    prefix: str = ""
    source_code: str | None = None
    """For the tokenizer's `src_lang`."""
    target_code: str | None = None
    generation: dict[str, Any] = field(default_factory=dict)
    """Arguments of `generate`."""
    start: tuple[int, ...] = ()
    """The tokens that the decoder is given before an output, which are not text."""
    is_unguided: bool = False
    """The model names no languages, and the user gave no prefix."""


def load_translator(
    options: ModelOptions, host: Host, device: str, dtype: Any = "auto"
) -> tuple[Any, Any, LanguageControl]:
    """The model, its tokenizer, and how to tell them the host's languages."""
    with loading(options.model, options.revision, "a sequence-to-sequence model") as source:
        # A checkpoint in half precision would take three times as long on most CPUs.
        dtype = torch.float32 if device == "cpu" else dtype
        model = load_model(AutoModelForSeq2SeqLM, source, dtype=dtype).to(device)
        tokenizer = load_tokenizer(source)
    control = LanguageChooser(tokenizer, model, options, host.languages).control()
    if control.source_code:
        tokenizer.src_lang = control.source_code
    if control.is_unguided:
        host.note(
            f"The model names no languages, so nothing told it to translate {host.languages}. "
            "If it was not trained for that alone, give its instruction in the prefix option."
        )
    first, forced = (
        control.generation.get(name, getattr(model.generation_config, name))
        for name in ("decoder_start_token_id", "forced_bos_token_id")
    )
    start = (
        model.generation_config.bos_token_id if first is None else first,
        *(control.start or ([] if forced is None else [forced])),
    )
    # A prefix needs its closing space, which is easily lost on a command line.
    prefix = control.prefix.rstrip()
    return model, tokenizer, replace(control, prefix=prefix and f"{prefix} ", start=start)


@dataclass(frozen=True)
class LanguageChooser:
    tokenizer: Any
    model: Any
    options: ModelOptions
    languages: Languages

    def control(self) -> LanguageControl:
        """Raises NotApplicableError if the model is known to lack the languages."""
        tokenizer, prefix = self.tokenizer, self.options.prefix
        if self.model.config.model_type == "fsmt":
            return self._fixed_direction(tokenizer.src_lang, tokenizer.tgt_lang)
        if hasattr(tokenizer, "src_lang"):
            return self._by_language_tokens()
        source, target = getattr(tokenizer, "source_lang", None), getattr(tokenizer, "target_lang", None)
        if tokens := _tokens_by_code(_TARGET_TOKEN, tokenizer.get_vocab()):
            self._check_source(source, target)
            return LanguageControl(tokens[self._code("target", tokens)] if prefix is None else prefix)
        return self._fixed_direction(source, target) if source or target else self._by_task()

    def _by_language_tokens(self) -> LanguageControl:
        """NLLB, M2M100, mBART and SeamlessM4T, which would take any source for English."""
        settings, added = self.model.generation_config, self.tokenizer.get_added_vocab()
        ids = getattr(self.tokenizer, "lang_code_to_id", None) or {
            code: added[token] for code, token in _tokens_by_code(_LANGUAGE_TOKEN, added).items()
        }
        source, prefix = self._code("source", ids), self.options.prefix or ""
        if targets := getattr(settings, "text_decoder_lang_to_code_id", None):
            target = self._code("target", targets)
            return LanguageControl(prefix, source, target, {"tgt_lang": target}, (targets[target],))
        # The first mBART starts with the target's token, which a checkpoint tuned for one target stores.
        tuned_for = [code for code, number in ids.items() if number == settings.decoder_start_token_id]
        if tuned_for or type(self.tokenizer).__name__ == "MBartTokenizer":
            target = self._code("target", ids if self.options.target_code else tuned_for or ids)
            return LanguageControl(prefix, source, target, {"decoder_start_token_id": ids[target]})
        target = self._code("target", ids)
        return LanguageControl(prefix, source, target, {"forced_bos_token_id": ids[target]})

    def _fixed_direction(self, source: str | None, target: str | None) -> LanguageControl:
        """FSMT, and Marian with one target."""
        self._check_source(source, target)
        if target and not self._is_asked_for("target", target):
            raise self._wrong_direction(source, target)
        return LanguageControl(self.options.prefix or "")

    def _check_source(self, source: str | None, target: str | None) -> None:
        """A language with no two-letter code may be a family, which says nothing sure about one member."""
        is_one_language = False
        with suppress(HarnessError):
            is_one_language = len(base_language(source or "")) == 2 and source not in ("sh", "hbs")
        if source and is_one_language and not self._is_asked_for("source", source):
            raise self._wrong_direction(source, target)

    def _is_asked_for(self, side: Side, code: str) -> bool:
        chosen = getattr(self.options, f"{side}_code")
        return chosen == code or bool(nearest_code(side, chosen or getattr(self.languages, side), [code]))

    def _wrong_direction(self, source: str | None, target: str | None) -> NotApplicableError:
        return NotApplicableError(
            f"{self.options.model} translates {source}-{target}, not {self.languages}; "
            "choose another model, or insist with the options source_code and target_code"
        )

    def _by_task(self) -> LanguageControl:
        """T5 keeps the prefix and beam width of each pair in its configuration, but does not apply them."""
        tasks, prefix = getattr(self.model.config, "task_specific_params", None) or {}, self.options.prefix
        pairs = {
            (found[1], found[2]): task
            for name, task in tasks.items()
            if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
        }
        fitting = (
            task
            for (source, target), task in pairs.items()
            if self._is_asked_for("source", source) and self._is_asked_for("target", target)
        )
        task = next(fitting, None)
        if pairs and task is None and prefix is None:
            raise NotApplicableError(
                f"{self.options.model} knows {', '.join(map('-'.join, pairs))}, not {self.languages}; "
                "choose another model, or give the instruction that it expects in the prefix option"
            )
        task = task or {}
        return LanguageControl(
            task.get("prefix", "") if prefix is None else prefix,
            generation={key: task[key] for key in ("num_beams", "early_stopping") if key in task},
            is_unguided=not pairs and prefix is None,
        )

    def _code(self, side: Side, codes: Collection[str]) -> str:
        chosen, tag = getattr(self.options, f"{side}_code"), getattr(self.languages, side)
        if chosen and chosen not in codes:
            raise unknown_name(f"{side}_code", chosen, codes)
        code = chosen or nearest_code(side, tag, codes)
        if not code:
            other_script = nearest_code("source", tag, codes)
            remedy = f"{other_script} is in another script" if other_script else "it may have another name"
            raise NotApplicableError(
                f"the model has no code for {tag} ({remedy}); choose another model, or set {side}_code"
            )
        return code


def _tokens_by_code(pattern: re.Pattern[str], vocabulary: Collection[str]) -> dict[str, str]:
    return {found[1] or found[2]: token for token in vocabulary if (found := pattern.fullmatch(token))}

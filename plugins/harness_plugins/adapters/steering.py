"""Telling each family of sequence-to-sequence model which way to translate."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from harness.api import Languages, NotApplicableError, base_language, unknown_name
from harness_plugins.adapters.huggingface_options import HuggingFaceOptions
from harness_plugins.adapters.language_codes import nearest_code

_LANGUAGE_TOKEN = re.compile(r"[a-z]{2,3}_[A-Za-z]{2,4}")


@dataclass(frozen=True)
class Steering:
    prefix: str = ""
    source_code: str | None = None
    """For the tokenizer's `src_lang`."""
    target_code: str | None = None
    generation: dict[str, Any] = field(default_factory=dict)
    """Arguments of `generate`."""


def steer(tokenizer: Any, config: Any, options: HuggingFaceOptions, languages: Languages) -> Steering:
    if hasattr(tokenizer, "src_lang"):
        return _by_language_tokens(tokenizer, options, languages)
    if hasattr(tokenizer, "supported_language_codes"):
        return _marian(tokenizer, options, languages)
    return _by_task(getattr(config, "task_specific_params", None) or {}, options, languages)


def _by_language_tokens(tokenizer: Any, options: HuggingFaceOptions, languages: Languages) -> Steering:
    """NLLB, M2M100 and mBART, which would take any source for English and any code for a word."""
    ids = getattr(tokenizer, "lang_code_to_id", None) or {
        token: number
        for token, number in tokenizer.get_added_vocab().items()
        if _LANGUAGE_TOKEN.fullmatch(token)
    }
    source = _code("source", options.source_code, languages.source, ids)
    target = _code("target", options.target_code, languages.target, ids)
    return Steering(options.prefix or "", source, target, {"forced_bos_token_id": ids[target]})


def _marian(tokenizer: Any, options: HuggingFaceOptions, languages: Languages) -> Steering:
    """The checkpoint fixes the direction. One with several targets takes a leading `>>code<<`."""
    codes = [token.strip("><") for token in tokenizer.supported_language_codes]
    if options.prefix is not None:
        return Steering(options.prefix)
    if codes:
        target = _code("target", options.target_code, languages.target, codes)
        return Steering(f">>{target}<< ")
    sides = (
        (tokenizer.source_lang, options.source_code or languages.source),
        (tokenizer.target_lang, options.target_code or languages.target),
    )
    # A longer code may name a family of languages, which says nothing sure about one of them.
    if any(code and len(code) == 2 and base_language(code) != base_language(tag) for code, tag in sides):
        raise NotApplicableError(
            f"{options.model} translates {tokenizer.source_lang}-{tokenizer.target_lang}, not {languages}; "
            "choose another model, or insist with the options source_code and target_code"
        )
    return Steering()


def _by_task(tasks: dict[str, dict[str, Any]], options: HuggingFaceOptions, languages: Languages) -> Steering:
    """T5 keeps the prefix and beam width of each pair in its configuration, but does not apply them."""
    source = options.source_code or base_language(languages.source)
    target = options.target_code or base_language(languages.target)
    task = tasks.get(f"translation_{source}_to_{target}", {})
    pairs = [name.removeprefix("translation_").replace("_to_", "-") for name in tasks if "_to_" in name]
    if pairs and not task and options.prefix is None:
        raise NotApplicableError(
            f"{options.model} knows {', '.join(pairs)}, not {source}-{target}; "
            "choose another model, or give the instruction that it expects in the prefix option"
        )
    prefix = task.get("prefix", "") if options.prefix is None else options.prefix
    return Steering(
        prefix, generation={key: task[key] for key in ("num_beams", "early_stopping") if key in task}
    )


def _code(side: str, chosen: str | None, tag: str, codes: Collection[str]) -> str:
    if chosen and chosen not in codes:
        raise unknown_name(f"{side}_code", chosen, codes)
    code = chosen or nearest_code(tag, codes)
    if not code:
        raise NotApplicableError(
            f"the model has no code for {tag}; if it has one by another name, set {side}_code"
        )
    return code

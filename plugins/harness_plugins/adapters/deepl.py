"""DeepL's API, version 2."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from harness.api import HarnessError, option
from harness_plugins.adapters.language_codes import is_traditional_chinese, service_code
from harness_plugins.adapters.service import Service
from harness_plugins.adapters.service_options import ServiceOptions

_QUOTA_SPENT = 456


class DeepL(Service):
    """DeepL, with the key in DEEPL_AUTH_KEY."""

    name = "deepl"
    path = "/v2/translate"
    usual_key_variable = "DEEPL_AUTH_KEY"
    batch_size = 50
    largest_request = 128 * 1024

    @dataclass(frozen=True)
    class Options(ServiceOptions):
        source_code: str | None = option(None, help="DeepL's code for the source language.")
        target_code: str | None = option(None, help="DeepL's code for the target language, such as EN-GB.")
        formality: str | None = option(None, help="more, less, prefer_more or prefer_less.")
        glossary_id: str | None = option(None, help="A glossary in your DeepL account.")
        model_type: str | None = option(None, help="Such as quality_optimized or latency_optimized.")
        split_sentences: Literal["0", "1", "nonewlines"] = option("1", help="Where DeepL splits a segment.")
        preserve_formatting: bool = option(False, help="Stop DeepL from tidying case and punctuation.")

    options: Options

    def check(self) -> None:
        if not self.key:
            raise HarnessError(f"DeepL needs a key; {self.key_advice()}")

    def leaves_machine(self) -> bool:
        """DeepL runs on nobody's own machine, so a local address is a relay."""
        return True

    def address(self) -> str:
        usual = "https://api-free.deepl.com" if self.key.endswith(":fx") else "https://api.deepl.com"
        return (self.options.url or usual).rstrip("/").removesuffix("/v2")

    def headers(self) -> Mapping[str, str]:
        return {"Authorization": f"DeepL-Auth-Key {self.key}"}

    def request(self, texts: Sequence[str]) -> Mapping[str, object]:
        options, languages = self.options, self.host.languages
        return {
            "text": texts,
            "source_lang": options.source_code or service_code(languages.source).upper(),
            "target_lang": options.target_code or _target_code(languages.target),
            "formality": options.formality,
            "glossary_id": options.glossary_id,
            "model_type": options.model_type,
            "split_sentences": options.split_sentences,
            "preserve_formatting": options.preserve_formatting,
        }

    def translations(self, reply: Any) -> list[str]:
        return [translation["text"] for translation in reply["translations"]]

    def is_quota_spent(self, status: int, body: str) -> bool:
        return status == _QUOTA_SPENT


def _target_code(tag: str) -> str:
    """Targets in a few languages name a variant. Any other region would be refused."""
    language, region = service_code(tag).upper(), tag.partition("-")[2]
    match language:
        case "EN":
            return "EN-US" if region in ("", "US", "CA") else "EN-GB"
        case "PT":
            return "PT-BR" if region == "BR" else "PT-PT"
        case "ES" if region not in ("", "ES"):
            return "ES-419"
        case "ZH":
            return "ZH-HANT" if is_traditional_chinese(tag) else "ZH-HANS"
    return language

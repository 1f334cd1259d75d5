"""DeepL's API, version 2."""

import json
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from os import urandom
from typing import Any, Literal
from urllib.parse import quote

from harness.api import HarnessError, Host, Pair, Segment, Translation, option
from harness_plugins.adapters.language_codes import Side, nearest_code, parse_tag, service_code
from harness_plugins.adapters.service import HostedOptions, HostedService, approved_terms
from harness_plugins.adapters.tags import Tagged
lazy from harness_plugins.adapters.client import Client, RequestFailedError

_QUOTA_SPENT = 456
_GLOSSARIES = "/v2/glossaries"
_OWN_CODES = {"fa": "FA", "fa-AF": "PRS", "ku": "KMR", "kok": "GOM"}
_TARGET_VARIANTS = ("de", "de-CH", "fr", "fr-CA", "zh-Hans", "zh-Hant")
_SPANISH_OUTSIDE_AMERICA = ("ES", "EA", "IC", "GQ", "PH", "150")


class DeepL(HostedService):
    """DeepL, with the key in DEEPL_AUTH_KEY."""

    name = "deepl"
    path = "/v2/translate"
    usual_key_variable = "DEEPL_AUTH_KEY"
    batch_size = 50
    largest_request = 128 * 1024
    recorded = ("source_lang", "target_lang", "model_type")

    @dataclass(frozen=True)
    class Options(HostedOptions):
        formality: str | None = option(None, help="more, less, prefer_more or prefer_less.")
        glossary_id: str | None = option(None, help="A glossary in your DeepL account.")
        model_type: str | None = option(
            "prefer_quality_optimized", help="Or latency_optimized, for DeepL's fast model."
        )
        split_sentences: Literal["0", "1", "nonewlines"] = option("1", help="Where DeepL splits a segment.")
        preserve_formatting: bool = option(False, help="Stop DeepL from tidying case and punctuation.")

    options: Options

    def __init__(self, options: Options, host: Host) -> None:
        super().__init__(options, host)
        self._entries: dict[str, str] = {}
        self._glossary_id = options.glossary_id
        self._glossary_name: str | None = None
        """Set from the moment that the account may hold a glossary of ours."""
        self._managing = threading.Lock()

    def use_glossary(self, terms: Sequence[Pair]) -> None:
        if self.options.glossary_id:
            raise HarnessError("deepl takes one glossary; leave out either glossary_id or --glossary")
        self._entries = approved_terms(terms)

    def translate_batch(self, segments: Sequence[Segment]) -> list[str | Translation]:
        # Not before the first batch, as the host has then said what it is going to send.
        with self._managing:
            if self._entries and not self._glossary_id:
                self._glossary_id = self._create_glossary()
        return super().translate_batch(segments)

    def _create_glossary(self) -> str:
        self._glossary_name = self._glossary_name or f"mt-harness, temporary, {urandom(8).hex()}"
        # A glossary is for all the variants of a language.
        languages = {side: code.partition("-")[0].lower() for side, code in self.language_fields().items()}
        entries = "\n".join(map("\t".join, self._entries.items()))
        body = {"name": self._glossary_name, **languages, "entries": entries, "entries_format": "tsv"}
        try:
            return str(Client(self, _GLOSSARIES).send(json.dumps(body).encode())["glossary_id"])
        except (HarnessError, RequestFailedError, LookupError, TypeError) as error:
            raise HarnessError(f"DeepL did not take the glossary: {error}") from None

    def close(self) -> None:
        """It goes by the name too, as a request whose reply was lost may have made a second glossary."""
        with self._managing:
            name, self._glossary_name, self._entries = self._glossary_name, None, {}
            if not name:
                return
            try:
                if self._glossary_id:
                    self._delete_glossary(self._glossary_id)
                for found in Client(self, _GLOSSARIES, "GET").send()["glossaries"]:
                    if found["name"] == name and found["glossary_id"] != self._glossary_id:
                        self._delete_glossary(found["glossary_id"])
            except (HarnessError, RequestFailedError, LookupError, TypeError) as error:
                raise HarnessError(
                    f"delete any glossary called '{name}' from your account ({error})"
                ) from None

    def _delete_glossary(self, glossary_id: str) -> None:
        Client(self, f"{_GLOSSARIES}/{quote(glossary_id, safe='')}", "DELETE").send()

    def language_fields(self) -> Mapping[str, str]:
        return {
            "source_lang": self.options.source_code or _code("source", self.host.languages.source),
            "target_lang": self.options.target_code or _target_code(self.host.languages.target),
        }

    def address(self) -> str:
        usual = "https://api-free.deepl.com" if self.key.endswith(":fx") else "https://api.deepl.com"
        return (self.options.url or usual).rstrip("/").removesuffix("/v2")

    def headers(self) -> Mapping[str, str]:
        return {"Authorization": f"DeepL-Auth-Key {self.key}"}

    def request(self, texts: Sequence[str]) -> Mapping[str, object]:
        options = self.options
        markup = "".join(text for text in texts if isinstance(text, Tagged))
        return {
            "text": texts,
            "tag_handling": "xml" if markup else None,
            # DeepL would otherwise take a tag with text in it for the end of a sentence.
            "non_splitting_tags": sorted(set(re.findall(r"<(\w+)", markup))) or None,
            "formality": options.formality,
            "glossary_id": self._glossary_id,
            "model_type": options.model_type,
            "split_sentences": options.split_sentences,
            "preserve_formatting": options.preserve_formatting,
        }

    def translations(self, reply: Any) -> list[str]:
        for translation in reply["translations"]:
            if model := translation.get("model_type_used"):
                self.host.note(f"Answered by the {self.client.quote(model)} model.")
        return [translation["text"] for translation in reply["translations"]]

    def standard_status(self, status: int, body: str) -> int:
        return HTTPStatus.PAYMENT_REQUIRED if status == _QUOTA_SPENT else status


def _code(side: Side, tag: str) -> str:
    """DeepL's list of languages grows, so any other is sent as it is, for DeepL to take or refuse."""
    return service_code(side, tag, _OWN_CODES).upper()


def _target_code(tag: str) -> str:
    """Targets in a few languages name a variant. Any other region would be refused."""
    if variant := nearest_code("target", tag, _TARGET_VARIANTS):
        return variant.upper()
    language, region = _code("target", tag), parse_tag(tag).territory
    match language:
        case "EN":
            return "EN-US" if region in (None, "US", "CA") else "EN-GB"
        case "PT":
            return "PT-BR" if region == "BR" else "PT-PT"
        case "ES" if region and region not in _SPANISH_OUTSIDE_AMERICA:
            return "ES-419"
    return language

"""Google's Cloud Translation Basic, which is version 2 of its API."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from harness.api import option
from harness_plugins.adapters.service import HostedOptions, HostedService
from harness_plugins.adapters.tags import Tagged


class Google(HostedService):
    """Google Cloud Translation, with the key in GOOGLE_TRANSLATE_API_KEY."""

    name = "google"
    path = "/language/translate/v2"
    usual_key_variable = "GOOGLE_TRANSLATE_API_KEY"
    batch_size = 128
    largest_request = 100_000
    language_keys = ("source", "target")
    own_codes = frozendict(
        {"zh-Hans": "zh-CN", "zh-Hant": "zh-TW", "nb": "no", "pt": "pt-PT", "pt-BR": "pt", "kok": "gom"}
        | {code: code for code in ("fr", "fr-CA", "mni-Mtei", "ms", "ms-Arab", "pa", "pa-Arab")}
    )
    recorded = ("source", "target", "model")

    @dataclass(frozen=True)
    class Options(HostedOptions):
        model: str | None = option(None, help="A model other than Google's usual one.")

    options: Options

    def address(self) -> str:
        return self.options.url or "https://translation.googleapis.com"

    def headers(self) -> Mapping[str, str]:
        return {"X-Goog-Api-Key": self.key}

    def request(self, texts: Sequence[str]) -> Mapping[str, object]:
        # Unless told, Google takes text for HTML, and returns an apostrophe as &#39;.
        has_tags = any(isinstance(text, Tagged) for text in texts)
        return {"q": texts, "format": "html" if has_tags else "text", "model": self.options.model}

    def translations(self, reply: Any) -> list[str]:
        return [translation["translatedText"] for translation in reply["data"]["translations"]]

    def standard_status(self, status: int, body: str) -> int:
        """Only the words tell the minute's limit from the day's, and either from a bad key."""
        if status in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
            if re.search("daily ?limit|per day", body, re.IGNORECASE):
                return HTTPStatus.PAYMENT_REQUIRED
            if re.search("rate[ _]?limit|per minute", body, re.IGNORECASE):
                return HTTPStatus.TOO_MANY_REQUESTS
        is_bad_key = status == HTTPStatus.BAD_REQUEST and re.search("API[ _]key", body, re.IGNORECASE)
        return HTTPStatus.UNAUTHORIZED if is_bad_key else status

"""A LibreTranslate server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.api import Host, option
from harness_plugins.adapters.language_codes import service_code
from harness_plugins.adapters.service import Service, ServiceOptions
from harness_plugins.adapters.tags import Tagged

_VARIANTS = {"pt": "pt", "pt-BR": "pb", "zh-Hans": "zh", "zh-Hant": "zt"}
"""The server refuses a region, and has short codes for the two variants that it knows."""


class LibreTranslate(Service):
    """A LibreTranslate server, with any key in LIBRETRANSLATE_API_KEY."""

    name = "libretranslate"
    path = "/translate"
    usual_key_variable = "LIBRETRANSLATE_API_KEY"
    counts_texts = True
    handles_tags = True
    recorded = ("source", "target")

    @dataclass(frozen=True)
    class Options(ServiceOptions):
        url: str = option(help="The server's address, such as http://localhost:5000.", guarded=True)
        source_code: str | None = option(None, help="The server's code for the source language.")
        target_code: str | None = option(None, help="The server's code for the target language.")
        batch_size: int = option(20, help="Most segments in a request.", low=1, resumable=True)
        # Each request that is under way when the rate limit is reached would count towards a ban.
        concurrency: int = option(1, help="Most requests under way at once.", low=1, high=64, resumable=True)

    options: Options

    def __init__(self, options: Options, host: Host) -> None:
        super().__init__(options, host)
        self.batch_size = options.batch_size

    def language_fields(self) -> Mapping[str, str]:
        options, languages = self.options, self.host.languages
        return {
            "source": options.source_code or service_code("source", languages.source, _VARIANTS),
            "target": options.target_code or service_code("target", languages.target, _VARIANTS),
        }

    def request(self, texts: Sequence[str]) -> Mapping[str, object]:
        has_tags = any(isinstance(text, Tagged) for text in texts)
        return {"q": texts, "format": "html" if has_tags else "text", "api_key": self.key or None}

    def translations(self, reply: Any) -> Sequence[str]:
        texts: Sequence[str] = reply["translatedText"]
        return texts

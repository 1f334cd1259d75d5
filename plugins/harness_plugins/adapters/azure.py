"""Microsoft's Azure Translator, version 3."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from http import HTTPStatus
from typing import Any

from harness.api import HarnessError, Pair, base_language, find_codes, is_unspaced, option
from harness_plugins.adapters.service import HostedOptions, HostedService, approved_terms, encoded
from harness_plugins.adapters.tags import Tagged

_MOST_CHARACTERS = 50_000
_MOST_TOGETHER = 30_000
"""The free tier takes about 33,300 characters a minute, so a larger request would never pass."""
_QUOTA_SPENT = "403001"


class Azure(HostedService):
    """Azure Translator, with the key in AZURE_TRANSLATOR_KEY."""

    name = "azure"
    path = "/translate"
    usual_key_variable = "AZURE_TRANSLATOR_KEY"
    language_keys = ("from", "to")
    own_codes = frozendict(
        {
            "pt": "pt-pt",
            "pt-BR": "pt",
            "fr-CA": "fr-ca",
            "fa-AF": "prs",
            "ku": "kmr",
            "ckb": "ku",
            "kok": "gom",
        }
        | {"lg": "lug", "ny": "nya", "rn": "run", "hmn": "mww", "iu": "iu", "iu-Latn": "iu-Latn"}
        | {
            code: code
            for code in ("fr", "fa", "fil", "zh-Hans", "zh-Hant", "sr-Cyrl", "sr-Latn", "mn-Cyrl", "mn-Mong")
        }
    )
    recorded = ("from", "to", "category")

    @dataclass(frozen=True)
    class Options(HostedOptions):
        region: str | None = option(
            None, help="That of a regional resource. Default: AZURE_TRANSLATOR_REGION.", resumable=True
        )
        category: str | None = option(None, help="The category ID of a Custom Translator model.")

    options: Options
    _entries: Mapping[str, str] = frozendict()

    def address(self) -> str:
        return self.options.url or "https://api.cognitive.microsofttranslator.com"

    def check(self) -> None:
        super().check()
        self.headers()

    def headers(self) -> Mapping[str, str]:
        region = self.options.region or os.environ.get("AZURE_TRANSLATOR_REGION", "").strip()
        if not re.fullmatch("[A-Za-z0-9]*", region):
            raise HarnessError("the region must be one word, such as westeurope; copy it from the key's page")
        return {"Ocp-Apim-Subscription-Key": self.key} | (
            {"Ocp-Apim-Subscription-Region": region} if region else {}
        )

    def key_advice(self) -> str:
        return f"{super().key_advice()}, and for a regional resource set the region option"

    def use_glossary(self, terms: Sequence[Pair]) -> None:
        languages = self.host.languages
        if "en" not in map(base_language, (languages.source, languages.target)):
            raise HarnessError(
                "Azure takes terms only to or from English; give terms.glossary in place of --glossary"
            )
        self._entries = {term.lower(): target for term, target in reversed(approved_terms(terms).items())}
        choices = "|".join(map(re.escape, sorted(self._entries, key=len, reverse=True)))
        self._terms = re.compile(
            choices if is_unspaced(languages.source) else rf"(?<!\w)(?:{choices})(?!\w)", re.I
        )

    def request(self, texts: Sequence[str]) -> Mapping[str, object]:
        has_tags = any(isinstance(text, Tagged) for text in texts)
        return {
            "api-version": "3.0",
            "textType": "html" if has_tags else "plain",
            "category": self.options.category,
        }

    def query(self, texts: Sequence[str]) -> Mapping[str, Any]:
        return self.fields(texts)

    def body(self, texts: Sequence[str]) -> bytes:
        return encoded([{"Text": self._with_terms(text)} for text in texts])

    def length(self, text: str) -> int:
        return len(self._with_terms(text))

    def exceeded_limit(self, texts: Sequence[str]) -> str | None:
        most = _MOST_TOGETHER if texts[1:] else _MOST_CHARACTERS
        return f"{most} characters" if sum(map(self.length, texts)) > most else None

    def translations(self, reply: Any) -> list[str]:
        return [item["translations"][0]["text"] for item in reply]

    def standard_status(self, status: int, body: str) -> int:
        is_spent = status == HTTPStatus.FORBIDDEN and _QUOTA_SPENT in body
        return HTTPStatus.PAYMENT_REQUIRED if is_spent else status

    def _with_terms(self, text: str) -> str:
        """Azure keeps no glossary, but takes the translation of a phrase as markup around it."""
        if not self._entries:
            return text
        in_codes = {place for code in find_codes(text) for place in range(code.start, code.end)}

        def marked(term: re.Match[str]) -> str:
            target = self._entries.get(term[0].lower())
            if not target or in_codes.intersection(range(*term.span())):
                return term[0]
            attribute = escape(target, quote=False).replace('"', "&quot;")
            return f'<mstrans:dictionary translation="{attribute}">{term[0]}</mstrans:dictionary>'

        return self._terms.sub(marked, text)

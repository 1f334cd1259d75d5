"""Amazon Translate. Credentials come from the environment alone: no file or instance metadata is ever read."""

import csv
import hashlib
import hmac
import io
import os
import re
import threading
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import quote, urlsplit

from harness.api import HarnessError, Host, Pair, Segment, Translation, option
from harness_plugins.adapters.service import HostedOptions, HostedService, approved_terms, encoded
from harness_plugins.adapters.tags import Tagged, untranslatable
lazy from harness_plugins.adapters.client import Client, RequestFailedError

_MOST_BYTES = 10_000
_ALGORITHM = "AWS4-HMAC-SHA256"
_STATUSES = {
    "Throttling|TooManyRequests": HTTPStatus.TOO_MANY_REQUESTS,
    "UnrecognizedClient|InvalidSignature|IncompleteSignature|ExpiredToken|AccessDenied": HTTPStatus.UNAUTHORIZED,
}
"""By the name of the exception, since most come as 400."""


class Amazon(HostedService):
    """Amazon Translate, with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."""

    name = "amazon"
    path = "/"
    usual_key_variable = "AWS_SECRET_ACCESS_KEY"
    batch_size = 1
    language_keys = ("SourceLanguageCode", "TargetLanguageCode")
    own_codes = frozendict(
        {"zh-Hans": "zh", "zh-Hant": "zh-TW", "nb": "no", "pt": "pt-PT", "pt-BR": "pt", "es-419": "es-MX"}
        | {code: code for code in ("fr", "fr-CA", "es", "es-MX", "fa", "fa-AF")}
    )
    recorded = language_keys

    @dataclass(frozen=True)
    class Options(HostedOptions):
        region: str | None = option(None, help="Such as eu-west-1. Default: AWS_REGION.", guarded=True)
        formality: Literal["formal", "informal"] | None = option(None, help="How to address the reader.")
        terminology: str | None = option(None, help="A custom terminology in your AWS account.")

    options: Options

    def __init__(self, options: Options, host: Host) -> None:
        super().__init__(options, host)
        self._region = options.region or _variable("AWS_REGION") or _variable("AWS_DEFAULT_REGION")
        self._entries: dict[str, str] = {}
        self._terminology = options.terminology
        self._is_ours = False
        """Set from the moment that the account may hold a terminology of ours."""
        self._managing = threading.Lock()

    def check(self) -> None:
        super().check()
        if not re.fullmatch(r"\w+", _variable("AWS_ACCESS_KEY_ID").replace("-", ""), re.ASCII):
            raise HarnessError(
                "amazon needs the key's ID; put it in the environment variable AWS_ACCESS_KEY_ID"
            )
        if not re.fullmatch("[a-z0-9-]+", self._region):
            raise HarnessError(
                "amazon needs a region, such as eu-west-1; set the region option or AWS_REGION"
            )

    def address(self) -> str:
        return self.options.url or f"https://translate.{self._region or 'REGION'}.amazonaws.com"

    def secrets(self) -> list[str]:
        return [self.key, _variable("AWS_SESSION_TOKEN")]

    def key_advice(self) -> str:
        return f"{super().key_advice()}, with AWS_ACCESS_KEY_ID and any AWS_SESSION_TOKEN"

    def headers(self) -> Mapping[str, str]:
        token = {"X-Amz-Security-Token": found} if (found := _variable("AWS_SESSION_TOKEN")) else {}
        return {"Content-Type": "application/x-amz-json-1.1", **_operation("TranslateText"), **token}

    def signature(self, url: str, headers: Mapping[str, str], body: bytes) -> Mapping[str, str]:
        return sign(
            url, headers, body, self._region, _variable("AWS_ACCESS_KEY_ID"), self.key, datetime.now(UTC)
        )

    def use_glossary(self, terms: Sequence[Pair]) -> None:
        if self.options.terminology:
            raise HarnessError("amazon takes one glossary; leave out either terminology or --glossary")
        self._entries = approved_terms(terms)

    def translate_batch(self, segments: Sequence[Segment]) -> list[str | Translation]:
        # Not before the first batch, as the host has then said what it is going to send.
        with self._managing:
            if self._entries:
                self._import_terminology()
                self._entries = {}
        return super().translate_batch(segments)

    def _import_terminology(self) -> None:
        self._terminology = self._terminology or f"mt-harness-temporary-{os.urandom(8).hex()}"
        self._is_ours = True
        csv.writer(table := io.StringIO()).writerows(
            [self.language_fields().values(), *self._entries.items()]
        )
        data = {
            "File": b64encode(table.getvalue().encode()).decode(),
            "Format": "CSV",
            "Directionality": "UNI",
        }
        try:
            self._call("ImportTerminology", MergeStrategy="OVERWRITE", TerminologyData=data)
        except (HarnessError, RequestFailedError) as error:
            raise HarnessError(f"Amazon did not take the glossary: {error}") from None

    def close(self) -> None:
        with self._managing:
            is_ours, self._is_ours, self._entries = self._is_ours, False, {}
            try:
                if is_ours:
                    self._call("DeleteTerminology")
            except (HarnessError, RequestFailedError) as error:
                if "not found" not in str(error).lower():
                    raise HarnessError(
                        f"delete any terminology called {self._terminology} ({error})"
                    ) from None

    def _call(self, operation: str, **fields: object) -> None:
        Client(self, headers=_operation(operation)).send(encoded({"Name": self._terminology, **fields}))

    def marked_up(self, masked: str) -> Tagged:
        return untranslatable(masked)

    def request(self, texts: Sequence[str]) -> Mapping[str, object]:
        formality = self.options.formality
        return {
            "Text": "".join(texts),
            "TerminologyNames": self._terminology and [self._terminology],
            "Settings": formality and {"Formality": formality.upper()},
        }

    def exceeded_limit(self, texts: Sequence[str]) -> str | None:
        return f"{_MOST_BYTES} bytes" if len(texts[0].encode(errors="replace")) > _MOST_BYTES else None

    def translations(self, reply: Any) -> list[str]:
        if self.options.formality and not (reply.get("AppliedSettings") or {}).get("Formality"):
            self.host.note("Amazon did not apply the formality, which it has for only some languages.")
        return [reply["TranslatedText"]]

    def standard_status(self, status: int, body: str) -> int:
        named = (own for names, own in _STATUSES.items() if re.search(rf'"__type": ?"[^"]*(?:{names})', body))
        return next(named, status)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _operation(name: str) -> dict[str, str]:
    return {"X-Amz-Target": f"AWSShineFrontendService_20170701.{name}"}


def sign(
    url: str, headers: Mapping[str, str], body: bytes, region: str, key_id: str, secret: str, now: datetime
) -> dict[str, str]:
    """The headers that Signature Version 4 adds to a POST with no query. `headers` hold the Host."""
    moment, scope = f"{now:%Y%m%dT%H%M%SZ}", f"{now:%Y%m%d}/{region}/translate/aws4_request"
    given = {name.lower(): value for name, value in headers.items()} | {"x-amz-date": moment}
    names = sorted(name for name in given if name in ("host", "content-type") or name.startswith("x-amz-"))
    lines = [
        "POST",
        quote(urlsplit(url).path),
        "",
        *(f"{name}:{given[name]}" for name in names),
        "",
        ";".join(names),
    ]
    request = "\n".join([*lines, hashlib.sha256(body).hexdigest()])
    statement = "\n".join([_ALGORITHM, moment, scope, hashlib.sha256(request.encode()).hexdigest()])
    key = f"AWS4{secret}".encode()
    for part in (*scope.split("/"), statement):
        key = hmac.digest(key, part.encode(), "sha256")
    proof = f"Credential={key_id}/{scope}, SignedHeaders={';'.join(names)}, Signature={key.hex()}"
    return {"X-Amz-Date": moment, "Authorization": f"{_ALGORITHM} {proof}"}

"""What the adapters for HTTP services share: a batch becomes a request, and every outcome a translation."""

import json
import os
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any, ClassVar
from urllib.parse import urlsplit

from harness.api import HarnessError, Host, Pair, Segment, System, Training, Translation, option
from harness_plugins.adapters.language_codes import service_code
from harness_plugins.adapters.tags import Tagged, has_masks, tagged, untagged
lazy from harness_plugins.adapters.client import Client, RequestFailedError, RequestRefusedError

SHORTEST_KEY = 8
"""A shorter one is a dummy, such as `none`."""
PROBE = "Hello"
"""Sent when the server refuses a text and may be taking none, to learn whether it refuses everything."""


@dataclass(frozen=True)
class ServiceOptions:
    url: str | None = option(None, help="The server's address, if not the usual one.", guarded=True)
    key_variable: str | None = option(
        None,
        help="The environment variable with the key, if not the usual one.",
        resumable=True,
        guarded=True,
    )
    proxy: str | None = option(
        None, help="An HTTP proxy to go through. Proxy variables are ignored.", resumable=True, guarded=True
    )
    concurrency: int = option(4, help="Most requests under way at once.", low=1, high=64, resumable=True)
    retries: int = option(
        5, help="Further tries after a rate limit, server error or timeout.", low=0, high=20, resumable=True
    )
    timeout: float = option(
        120.0, help="Seconds to wait for one reply.", low=0.01, high=86400, resumable=True
    )
    parameters: dict[str, object] = option({}, help="More fields for each request; null leaves one out.")

    def __post_init__(self) -> None:
        """Options are stored with the run, so one that may hold a key is refused, and is not quoted."""
        for name, address in (("url", self.url), ("proxy", self.proxy)):
            if address is not None and not _is_plain_address(address):
                raise HarnessError(
                    f"the {name} option must look like https://host/path or http://host:port, "
                    "with no user, password or query; keys come from the environment"
                )
        if self.key_variable is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", self.key_variable):
            raise HarnessError(
                "key_variable takes the name of an environment variable in capitals, not a key"
            )
        if {"api_key", "auth_key", "key", "Subscription-Key"} & self.parameters.keys():
            raise HarnessError("parameters must not hold a key; put it in the environment")


class Service(System):
    """A subclass says where to post, how to word a request and how to read a reply."""

    is_external = True
    keeps_time = True
    path: ClassVar[str]
    usual_key_variable: ClassVar[str]
    largest_request: ClassVar[int | None] = None
    """In bytes."""
    counts_texts: ClassVar[bool] = False
    """Its rate limit counts texts in a moving minute, and each 429 may count towards a ban."""
    handles_tags: ClassVar[bool] = False
    """It is sent masks as tags. The texts of a request are then all `Tagged`, or none is."""
    recorded: ClassVar[tuple[str, ...]] = ()
    """The fields of a request that the report gives."""
    options: ServiceOptions

    def __init__(self, options: ServiceOptions, host: Host) -> None:
        super().__init__(options, host)
        self.concurrency = options.concurrency
        self._probing = threading.Lock()

    def address(self) -> str:
        """The server's URL, to which `path` is added."""
        return self.options.url or ""

    def headers(self) -> Mapping[str, str]:
        return {}

    def signature(self, url: str, headers: Mapping[str, str], body: bytes) -> Mapping[str, str]:
        """More headers, made afresh for each try."""
        return {}

    def marked_up(self, masked: str) -> Tagged:
        return tagged(masked)

    def language_fields(self) -> Mapping[str, str]:
        """The fields that give the languages. Raises NotApplicableError if the service has no code for one."""
        return {}

    def request(self, texts: Sequence[str]) -> Mapping[str, object]:
        """The other fields of the body. Those that are None are not sent."""
        raise NotImplementedError

    def query(self, texts: Sequence[str]) -> Mapping[str, Any]:
        return {}

    def exceeded_limit(self, texts: Sequence[str]) -> str | None:
        """The limit on a request that these texts would go over, if any."""
        is_over = self.largest_request and len(self.body(texts)) > self.largest_request
        return f"{self.largest_request} bytes" if is_over else None

    def translations(self, reply: Any) -> Sequence[str | Translation]:
        """May raise LookupError, TypeError or AttributeError on a reply of another shape."""
        raise NotImplementedError

    def standard_status(self, status: int, body: str) -> int:
        """The standard status that a reply amounts to, such as 402 for a spent quota."""
        return status

    def adapt_to(self, refusal: str) -> bool:
        """Change later requests to suit a server that refuses every text. False if there is no such change."""
        return False

    def refusal_advice(self, refusal: str) -> str:
        """What the user can do about a server that refuses every text."""
        return f"check the languages and options, and if the server wants one, {self.key_advice()}"

    @property
    def key_variable(self) -> str:
        return self.options.key_variable or self.usual_key_variable

    @property
    def key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip()
        if not re.fullmatch("[ -~]*", key):
            raise HarnessError(
                f"{self.key_variable} holds a line break or a character outside ASCII; copy the key again"
            )
        return key

    def secrets(self) -> list[str]:
        """What no message may repeat."""
        return [self.key]

    def key_advice(self) -> str:
        return f"{'check the' if self.key else 'put a'} key in the environment variable {self.key_variable}"

    def needs_key(self) -> bool:
        return bool(self.options.key_variable)

    def check(self) -> None:
        if self.needs_key() and not self.key:
            raise HarnessError(f"{self.name} needs a key; {self.key_advice()}")
        self.language_fields()

    def destination(self) -> str:
        proxy = f" through {host_of(self.options.proxy)}" if self.options.proxy else ""
        return host_of(self.address()) + proxy

    def leaves_machine(self) -> bool:
        return self.options.proxy is not None or not is_loopback(self.address())

    def depends_on(self) -> Sequence[str]:
        return ()

    def train(self, training: Training) -> None:
        self.client, self._languages = Client(self), self.language_fields()
        if self.recorded:
            sent = [f"{name} {value}" for name, value in self.fields([]).items() if name in self.recorded]
            self.host.note(f"Sent {', '.join(sent)}.")

    def length(self, text: str) -> int:
        """The characters that are billed for a text, with whatever a request adds to it."""
        return len(text)

    def characters_sent(self, segments: Sequence[Segment]) -> list[int]:
        return [self.length(text) if text.strip() else 0 for text in self._texts(segments)]

    def _texts(self, segments: Sequence[Segment]) -> list[str]:
        return [
            self.marked_up(each.source) if self.handles_tags and has_masks(each) else each.source
            for each in segments
        ]

    def translate_batch(self, segments: Sequence[Segment]) -> list[str | Translation]:
        texts = self._texts(segments)
        plain, marked_up = (
            [
                place
                for place, text in enumerate(texts)
                if text.strip() and isinstance(text, Tagged) == has_tags
            ]
            for has_tags in (False, True)
        )
        answers: list[str | Translation] = []
        try:
            for places in filter(None, (plain, marked_up)):
                self._send([texts[place] for place in places], answers)
        except HarnessError as stop:
            if not answers:
                raise
            # What has been paid for must be returned. The client raises again on the next batch.
            answers += [Translation.failed(str(stop))] * (len(plain) + len(marked_up) - len(answers))
        by_place = dict(zip(plain + marked_up, answers, strict=True))
        return [by_place.get(place, "") for place in range(len(texts))]

    def _send(self, texts: Sequence[str], answers: list[str | Translation]) -> None:
        """Add an answer for each text, halving a batch that cannot pass until the text at fault is alone."""
        body = self.body(texts)
        if limit := self.exceeded_limit(texts):
            refusal = f"the segment is over the service's limit of {limit}"
        else:
            try:
                answers += self._read(self.client.send(body, len(texts), self.query(texts)), texts)
                return
            except RequestRefusedError as error:
                refusal = str(error)
            except RequestFailedError as error:
                answers += [Translation.failed(str(error))] * len(texts)
                return
            self._stop_if_all_is_refused()
            if self.body(texts) != body:
                self._send(texts, answers)
                return
        if len(texts) == 1:
            answers.append(Translation.failed(refusal))
        else:
            self._send(texts[: len(texts) // 2], answers)
            self._send(texts[len(texts) // 2 :], answers)

    def fields(self, texts: Sequence[str]) -> dict[str, object]:
        given = {**self._languages, **self.request(texts), **self.options.parameters}
        return {name: value for name, value in given.items() if value is not None}

    def body(self, texts: Sequence[str]) -> bytes:
        return encoded(self.fields(texts))

    def _read(self, reply: Any, texts: Sequence[str]) -> list[str | Translation]:
        try:
            answers = self.translations(reply)
        except LookupError, TypeError, AttributeError:
            answers = []
        if not isinstance(answers, list) or len(answers) != len(texts):
            problem = (
                f"the reply does not hold one translation for each text: {self.client.quote(str(reply))}"
            )
            return [Translation.failed(problem)] * len(texts)
        return [self.validate(text, answer) for text, answer in zip(texts, answers, strict=True)]

    def validate(self, text: str, answer: object) -> str | Translation:
        """The translation in what the server gave for this text, or a failure."""
        if isinstance(answer, Translation):
            return answer
        if not isinstance(answer, str) or not answer.strip():
            return Translation.failed("the server returned no text")
        key = self.key
        if len(key) >= SHORTEST_KEY and key in answer and key not in text:
            return Translation.failed("the server returned the key in place of a translation")
        return untagged(answer) if isinstance(text, Tagged) else answer

    def _stop_if_all_is_refused(self) -> None:
        """One status means both "this text is too long" and "no such language", in words that vary."""
        with self._probing:
            while not self.client.has_succeeded:
                try:
                    self.client.send(self.body([PROBE]), 1, self.query([PROBE]))
                except RequestRefusedError as refusal:
                    if not self.adapt_to(str(refusal)):
                        raise self.client.stop(f"{refusal}; {self.refusal_advice(str(refusal))}") from None
                except RequestFailedError:
                    return


@dataclass(frozen=True)
class HostedOptions(ServiceOptions):
    source_code: str | None = option(None, help="The service's code for the source language.")
    target_code: str | None = option(None, help="The service's code for the target language.")


class HostedService(Service):
    """One that runs on nobody's own machine, so that a local address is a relay."""

    handles_tags = True
    language_keys: ClassVar[tuple[str, str]]
    """The names of the fields for the source and the target."""
    own_codes: ClassVar[Mapping[str, str]]
    """By language tag. Lists of languages grow, so any other is sent as it is, to be taken or refused."""
    options: HostedOptions

    def needs_key(self) -> bool:
        return True

    def leaves_machine(self) -> bool:
        return True

    def language_fields(self) -> Mapping[str, str]:
        options, languages = self.options, self.host.languages
        source = options.source_code or service_code("source", languages.source, self.own_codes)
        target = options.target_code or service_code("target", languages.target, self.own_codes)
        return dict(zip(self.language_keys, (source, target), strict=True))


def approved_terms(terms: Sequence[Pair]) -> dict[str, str]:
    """For a service that takes one translation of a term, and no forbidden ones."""
    entries: dict[str, str] = {}
    for term in terms:
        if term.state != "forbidden":
            entries.setdefault(" ".join(term.source.split()), " ".join(term.target.split()))
    return entries


def encoded(content: object) -> bytes:
    return json.dumps(content, ensure_ascii=False, default=str).encode(errors="replace")


def host_of(url: str) -> str:
    return urlsplit(url).netloc


def is_loopback(url: str) -> bool:
    name = urlsplit(url).hostname or ""
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _is_plain_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        is_complete = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_complete and "@" not in parts.netloc and not re.search(r"[?#\s\x00-\x1f]", address)

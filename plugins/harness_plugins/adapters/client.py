"""Posting JSON to a translation service: patient with its hiccups, and never to another host."""

import json
import random
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

import httpx

from harness.api import HarnessError
from harness_plugins.adapters.keys import hide_keys
from harness_plugins.adapters.rate_limit import FULL_PAUSE, MovingWindow
from harness_plugins.adapters.service_options import ServiceOptions

FIRST_WAIT = 0.5
"""Seconds before the first retry. Each later wait is twice the last, up to LONGEST_WAIT."""
LONGEST_WAIT = 120.0
LARGEST_REPLY = 1 << 24
FAILURES_BEFORE_STOP = 3
"""Requests in a row that may use up their retries before the server is taken to be down."""
PAUSES_BEFORE_STOP = 2
"""Quiet minutes after which a limit that still holds is taken to be the hour's or the day's."""
_CONNECT_SECONDS = 10.0
_MESSAGE_CHARACTERS = 300
_TRANSIENT = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS}
_ABOUT_THE_TEXT = {
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
}


class FailedError(Exception):
    """This request came to nothing, though others may not."""


class RefusedError(FailedError):
    """The server will not take this request as it is. Part of it might pass."""


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str
    key_advice: str
    headers: Mapping[str, str]
    meaning: Callable[[int, str], int]
    """Given the status and the body of a reply, the standard status that it amounts to."""
    counts_texts: bool
    """The server limits texts in a moving minute, and may ban a client that keeps going over."""


@dataclass(frozen=True)
class _Reply:
    status: int
    meaning: int
    text: str
    wait: float | None


class Client:
    """Shared by the threads of one system, so that all of them pause or stop when one is told to."""

    def __init__(self, endpoint: Endpoint, options: ServiceOptions) -> None:
        self._endpoint, self._options = endpoint, options
        self._host = httpx.URL(endpoint.url).netloc.decode()
        self.has_succeeded = False
        self._has_answered = False
        self._failures = 0
        self._quiet_until = 0.0
        self._window = MovingWindow()
        self._turn = threading.Lock()
        self._stopped = threading.Event()
        self._stop_reason = ""
        self._http = httpx.Client(
            headers={
                "Content-Type": "application/json",
                "User-Agent": "mt-harness",
                **endpoint.headers,
            },
            timeout=httpx.Timeout(options.timeout, connect=min(options.timeout, _CONNECT_SECONDS)),
            # Proxy variables and redirects would take the text to a host that the user was not told of.
            trust_env=False,
            follow_redirects=False,
            proxy=options.proxy,
            # Made apart from the client, it still heeds SSL_CERT_FILE and SSL_CERT_DIR.
            verify=httpx.create_ssl_context(),
        )

    def post(self, body: bytes, texts: int) -> Any:
        """The reply's JSON. Raises FailedError, or HarnessError when no further request can succeed."""
        pauses = 0
        for attempt in range(self._options.retries + 1):
            wait = min(FIRST_WAIT * 2**attempt * random.uniform(1, 1.25), LONGEST_WAIT)
            try:
                reply = self._exchange_in_turn(body, texts)
            except httpx.RequestError as error:
                problem = self._describe_error(error)
            else:
                problem = f"{self._host} answered {reply.status}: {self.quote(_message(reply.text))}"
                if not self._is_worth_retrying(reply, problem):
                    return self._accept(reply, problem)
                wait = max(wait, reply.wait or 0)
                if reply.meaning == HTTPStatus.TOO_MANY_REQUESTS:
                    if pauses == PAUSES_BEFORE_STOP:
                        raise self.stop(
                            f"{problem}, even after a quiet minute; "
                            "resume when the limit allows, or with a lower batch_size"
                        )
                    # Most limits are by the minute, so no request is given up before one has passed.
                    is_last_wait = attempt == self._options.retries - 1
                    if reply.wait is None and (self._endpoint.counts_texts or is_last_wait):
                        wait, pauses = max(wait, FULL_PAUSE), pauses + 1
                    self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
            if attempt < self._options.retries:
                self._wait_until(time.monotonic() + wait)
        self._failures += 1
        if self._failures >= FAILURES_BEFORE_STOP:
            raise self.stop(f"{self._failures} requests in a row failed; the last time, {problem}")
        raise FailedError(problem)

    def stop(self, reason: str) -> HarnessError:
        """Send nothing more, from any thread. Returns the error to raise."""
        self._stop_reason = self._stop_reason or reason
        self._stopped.set()
        return HarnessError(self._stop_reason)

    def quote(self, text: str) -> str:
        """A server's words, made fit for a message."""
        return " ".join(hide_keys(text, [self._endpoint.key]).split())[:_MESSAGE_CHARACTERS] or "no message"

    def _wait_until(self, moment: float) -> None:
        if self._stopped.wait(max(moment - time.monotonic(), 0)):
            raise HarnessError(self._stop_reason)

    def _exchange_in_turn(self, body: bytes, texts: int) -> _Reply:
        """Once a limit on texts is known, requests go one at a time, each when it fits."""
        self._wait_until(self._quiet_until)
        if not self._endpoint.counts_texts:
            return self._exchange(body)
        with self._turn if self._window.is_limited(time.monotonic()) else nullcontext():
            self._wait_until(max(self._quiet_until, self._window.opens_at(time.monotonic(), texts)))
            reply = self._exchange(body)
            if reply.meaning == HTTPStatus.TOO_MANY_REQUESTS:
                self._window.refused(time.monotonic())
            else:
                self._window.passed(time.monotonic(), 1 if reply.meaning in _ABOUT_THE_TEXT else texts)
        return reply

    def _exchange(self, body: bytes) -> _Reply:
        deadline = time.monotonic() + self._options.timeout
        content = bytearray()
        with self._http.stream("POST", self._endpoint.url, content=body) as response:
            self._has_answered = True
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > LARGEST_REPLY:
                    raise self.stop(
                        f"{self._host} sent a reply of over {LARGEST_REPLY >> 20} MB; check the url"
                    )
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the reply is trickling in")
        status, text = response.status_code, content.decode(errors="replace")
        return _Reply(status, self._endpoint.meaning(status, text), text, _asked_wait(response.headers))

    def _describe_error(self, error: httpx.RequestError) -> str:
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self._has_answered:
            raise self.stop(
                f"cannot reach {self._host} ({self.quote(str(error))}); "
                "check the url option, that the server is up, and whether you need the proxy option"
            ) from None
        if isinstance(error, httpx.TimeoutException):
            return f"{self._host} timed out after {self._options.timeout:g} seconds"
        return f"the connection to {self._host} broke ({self.quote(str(error))})"

    def _is_worth_retrying(self, reply: _Reply, problem: str) -> bool:
        if reply.meaning == HTTPStatus.PAYMENT_REQUIRED:
            raise self.stop(f"the quota is spent ({problem})")
        if reply.meaning not in _TRANSIENT and not httpx.codes.is_server_error(reply.meaning):
            return False
        if reply.wait and reply.wait > LONGEST_WAIT:
            raise self.stop(f"{problem}, and asks for a pause of {reply.wait:.0f} seconds")
        return True

    def _accept(self, reply: _Reply, problem: str) -> Any:
        if reply.meaning in _ABOUT_THE_TEXT:
            if reply.status == HTTPStatus.FORBIDDEN:
                self.has_succeeded = False  # It may also be that the key has just been revoked.
            raise RefusedError(problem)
        if reply.meaning in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise self.stop(f"{problem}; {self._endpoint.key_advice}")
        if httpx.codes.is_redirect(reply.status):
            raise self.stop(f"{self._host} redirects ({reply.status}); set url to the server's final address")
        if not httpx.codes.is_success(reply.meaning):
            raise self.stop(f"{problem}; check that {self._endpoint.url} is right")
        self.has_succeeded, self._failures = True, 0
        try:
            return json.loads(reply.text)
        except ValueError:
            raise FailedError(f"{self._host} did not answer in JSON: {self.quote(reply.text)}") from None


def _message(body: str) -> str:
    """The words of an error, which services nest under `error`, `message` or both, and Gemini in a list."""
    try:
        found = json.loads(body)
    except ValueError:
        return body
    if isinstance(found, list) and found:
        found = found[0]
    for field in ("error", "message"):
        if isinstance(found, dict):
            found = found.get(field, found)
    return str(found)


def _asked_wait(headers: httpx.Headers) -> float | None:
    """`Retry-After` holds seconds or a date. OpenAI adds a finer header of its own."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None

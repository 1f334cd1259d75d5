"""Posting JSON to a translation service, with retries and rate limiting, and never to another host."""

import json
import random
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

import httpx

from harness.api import HarnessError, hide_keys
lazy from harness_plugins.adapters.service import Service

FIRST_WAIT = 0.5
"""Seconds before the first retry. Each later wait is twice the last, up to LONGEST_WAIT."""
LONGEST_WAIT = 120.0
LARGEST_REPLY = 1 << 24
FAILURES_BEFORE_STOP = 3
"""Requests in a row that may use up their retries before the server is taken to be down."""
PAUSES_BEFORE_STOP = 2
"""Quiet minutes after which a limit that still holds is taken to be the hour's or the day's."""
WINDOW = 60.0
"""Seconds over which services count requests, texts or tokens."""
FULL_PAUSE = WINDOW + 1
"""Long enough for the server to have forgotten every request before it."""
FORGIVEN_AFTER = 600.0
"""LibreTranslate counts each 429 towards a ban, and takes one off the count this often."""
_CONNECT_SECONDS = 10.0
_MESSAGE_CHARACTERS = 300
_TRANSIENT = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS}
_ABOUT_THE_TEXT = {HTTPStatus.BAD_REQUEST, HTTPStatus.CONTENT_TOO_LARGE, HTTPStatus.UNPROCESSABLE_CONTENT}


class RequestFailedError(Exception):
    """This request came to nothing, though others may not."""


class RequestRefusedError(RequestFailedError):
    """The server will not take this request as it is. Part of it might pass."""


@dataclass(frozen=True)
class _Reply:
    raw_status: int
    status: int
    """The standard status that the reply amounts to."""
    text: str
    retry_after: float | None


class RateLimiter:
    """Learns a limit that the server does not state: the texts that passed in the minute before a 429."""

    def __init__(self) -> None:
        self._passed: deque[tuple[float, int]] = deque()
        self._lock = threading.Lock()
        self._limit = 0
        self._forgiven_at = float("-inf")

    def is_limited(self, now: float) -> bool:
        """Another client may have used up part of the limit, so it is learnt again once that is safe."""
        return self._limit > 0 and now < self._forgiven_at

    def opens_at(self, now: float, texts: int) -> float:
        """The first moment at which this many more texts fit."""
        with self._lock:
            for moment, count in reversed(self._passed if self.is_limited(now) else ()):
                texts += count
                if texts > self._limit:
                    return moment + FULL_PAUSE
        return now

    def passed(self, now: float, texts: int) -> None:
        with self._lock:
            self._passed.append((now, texts))
            while self._passed[0][0] < now - FULL_PAUSE:
                self._passed.popleft()

    def refused(self, now: float) -> None:
        with self._lock:
            passed = sum(count for moment, count in self._passed if moment >= now - WINDOW)
            self._limit = passed or self._limit
            self._forgiven_at = max(self._forgiven_at, now) + FORGIVEN_AFTER


class Client:
    """Shared by the threads of one system, so that all of them pause or stop when one is told to."""

    def __init__(
        self,
        service: Service,
        path: str | None = None,
        method: str = "POST",
        headers: Mapping[str, str] = frozendict(),
    ) -> None:
        """By default it posts to the path at which the service translates."""
        self._service, options = service, service.options
        self._url = service.address().rstrip("/").removesuffix(service.path) + (path or service.path)
        self._method = method
        self._host = httpx.URL(self._url).netloc.decode()
        self.has_succeeded = False
        self._has_answered = False
        self._failures = 0
        self._quiet_until = 0.0
        self._limiter = RateLimiter()
        self._turn = threading.Lock()
        self._stopped = threading.Event()
        self._stop_reason = ""
        self._http = httpx.Client(
            headers={
                "Content-Type": "application/json",
                "User-Agent": "mt-harness",
                **service.headers(),
                **headers,
            },
            timeout=httpx.Timeout(options.timeout, connect=min(options.timeout, _CONNECT_SECONDS)),
            # Proxy variables and redirects would take the text to a host that the user was not told of.
            trust_env=False,
            follow_redirects=False,
            proxy=options.proxy,
            # Made apart from the client, it still heeds SSL_CERT_FILE and SSL_CERT_DIR.
            verify=httpx.create_ssl_context(),
        )

    def send(self, body: bytes = b"", texts: int = 0, query: Mapping[str, Any] = frozendict()) -> Any:
        """The reply's JSON. Raises RequestFailedError, or HarnessError when no further request can succeed."""
        pauses, retries = 0, self._service.options.retries
        for attempt in range(retries + 1):
            request = self._http.build_request(
                self._method, self._url, content=body, params={**query} or None
            )
            wait = min(FIRST_WAIT * 2**attempt * random.uniform(1, 1.25), LONGEST_WAIT)
            try:
                reply = self._exchange_in_turn(request, texts)
            except httpx.RequestError as error:
                problem = self._describe_error(error)
            else:
                problem = f"{self._host} answered {reply.raw_status}: {self.quote(_message(reply.text))}"
                if not self._is_worth_retrying(reply, problem):
                    return self._accept(reply, problem)
                wait = max(wait, reply.retry_after or 0)
                if reply.status == HTTPStatus.TOO_MANY_REQUESTS:
                    if pauses == PAUSES_BEFORE_STOP:
                        raise self.stop(
                            f"{problem}, even after a quiet minute; "
                            "resume when the limit allows, or with a lower batch_size"
                        )
                    # Most limits are by the minute, so no request is given up before one has passed.
                    is_last_wait = attempt == retries - 1
                    if reply.retry_after is None and (self._service.counts_texts or is_last_wait):
                        wait, pauses = max(wait, FULL_PAUSE), pauses + 1
                    self._quiet_until = max(self._quiet_until, time.monotonic() + wait)
            if attempt < retries:
                self._wait_until(time.monotonic() + wait)
        self._failures += 1
        if self._failures >= FAILURES_BEFORE_STOP:
            raise self.stop(f"{self._failures} requests in a row failed; the last time, {problem}")
        raise RequestFailedError(problem)

    def stop(self, reason: str) -> HarnessError:
        """Send nothing more, from any thread. Returns the error to raise."""
        self._stop_reason = self._stop_reason or reason
        self._stopped.set()
        return HarnessError(self._stop_reason)

    def quote(self, text: str) -> str:
        """A server's words, made fit for a message."""
        return (
            " ".join(hide_keys(text, self._service.secrets()).split())[:_MESSAGE_CHARACTERS] or "no message"
        )

    def _wait_until(self, moment: float) -> None:
        if self._stopped.wait(max(moment - time.monotonic(), 0)):
            raise HarnessError(self._stop_reason)

    def _exchange_in_turn(self, request: httpx.Request, texts: int) -> _Reply:
        """Once a limit on texts is known, requests go one at a time, each when it fits."""
        self._wait_until(self._quiet_until)
        if not self._service.counts_texts:
            return self._exchange(request)
        with self._turn if self._limiter.is_limited(time.monotonic()) else nullcontext():
            self._wait_until(max(self._quiet_until, self._limiter.opens_at(time.monotonic(), texts)))
            reply = self._exchange(request)
            if reply.status == HTTPStatus.TOO_MANY_REQUESTS:
                self._limiter.refused(time.monotonic())
            else:
                self._limiter.passed(time.monotonic(), 1 if reply.status in _ABOUT_THE_TEXT else texts)
        return reply

    def _exchange(self, request: httpx.Request) -> _Reply:
        deadline = time.monotonic() + self._service.options.timeout
        content = bytearray()
        request.headers.update(self._service.signature(self._url, request.headers, request.content))
        with closing(self._http.send(request, stream=True)) as response:
            self._has_answered = True
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > LARGEST_REPLY:
                    raise self.stop(
                        f"{self._host} sent a reply of over {LARGEST_REPLY >> 20} MB; check the url"
                    )
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the reply is trickling in")
        status, text = response.status_code, content.decode("utf-8-sig", errors="replace")
        return _Reply(
            status, self._service.standard_status(status, text), text, _retry_after(response.headers)
        )

    def _describe_error(self, error: httpx.RequestError) -> str:
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self._has_answered:
            raise self.stop(
                f"cannot reach {self._host} ({self.quote(str(error))}); "
                "check the url option, that the server is up, and whether you need the proxy option"
            ) from None
        if isinstance(error, httpx.TimeoutException):
            return f"{self._host} timed out after {self._service.options.timeout:g} seconds"
        return f"the connection to {self._host} broke ({self.quote(str(error))})"

    def _is_worth_retrying(self, reply: _Reply, problem: str) -> bool:
        if reply.status == HTTPStatus.PAYMENT_REQUIRED:
            raise self.stop(f"the quota is spent ({problem})")
        if reply.status not in _TRANSIENT and not httpx.codes.is_server_error(reply.status):
            return False
        if reply.retry_after and reply.retry_after > LONGEST_WAIT:
            raise self.stop(f"{problem}, and asks for a pause of {reply.retry_after:.0f} seconds")
        return True

    def _accept(self, reply: _Reply, problem: str) -> Any:
        if reply.status in _ABOUT_THE_TEXT:
            if reply.raw_status == HTTPStatus.FORBIDDEN:
                self.has_succeeded = False  # It may also be that the key has just been revoked.
            raise RequestRefusedError(problem)
        if reply.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise self.stop(f"{problem}; {self._service.key_advice()}")
        if httpx.codes.is_redirect(reply.raw_status):
            raise self.stop(
                f"{self._host} redirects ({reply.raw_status}); set url to the server's final address"
            )
        if not httpx.codes.is_success(reply.status):
            raise self.stop(f"{problem}; check that {self._url} is right")
        self.has_succeeded, self._failures = True, 0
        try:
            return json.loads(reply.text) if reply.text else None
        except ValueError:
            raise RequestFailedError(
                f"{self._host} did not answer in JSON: {self.quote(reply.text)}"
            ) from None


def _message(body: str) -> str:
    """The words of an error, which services nest under `error`, `message` or both, and Gemini in a list."""
    try:
        found = json.loads(body)
    except ValueError:
        return body
    if isinstance(found, list) and found:
        found = found[0]
    for field in ("error", "message", "Message"):
        if isinstance(found, dict):
            found = found.get(field, found)
    return str(found)


def _retry_after(headers: httpx.Headers) -> float | None:
    """`Retry-After` holds seconds or a date. OpenAI adds a finer header of its own."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None

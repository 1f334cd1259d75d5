import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.api import Languages, Training, train
from harness_plugins.adapters import client

KEY = "k3y-0123456789-abcdefghij:fx"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    size: int

    @property
    def texts(self):
        return self.body.get("text") or self.body.get("q") or [self.body["messages"][-1]["content"]]


def follow_spec(request):
    """What each service's documentation says it answers. A translation is the text in capitals."""
    upper = [text.upper() for text in request.texts]
    if not all(request.texts):
        return 400, {"message": "empty text"}
    if request.path == "/v2/translate":
        if request.headers.get("Authorization") != f"DeepL-Auth-Key {KEY}":
            return 403, {"message": "Forbidden"}
        if len(upper) > 50 or request.size > 128 * 1024:
            return 413, {"message": "Request too large"}
        return 200, {"translations": [{"detected_source_language": "EN", "text": text} for text in upper]}
    if request.path == "/translate":
        return 200, {"translatedText": upper}
    if request.path == "/v1/chat/completions":
        return 200, {"model": "m-1", "choices": [{"finish_reason": "stop", "message": {"content": upper[0]}}]}
    return 404, "Not Found"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(self.path, dict(self.headers), json.loads(data), len(data))
        reply = self.server.service.answer(request)
        if reply == "hang up":
            return
        status, body, *headers = reply
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@dataclass
class Service:
    """A server on loopback. `fault` sees each request first, and returns a reply or None."""

    url: str
    key: str = KEY
    fault: object = lambda request: None
    requests: list = field(default_factory=list)
    translated: list = field(default_factory=list)

    def answer(self, request):
        self.requests.append(request)
        if reply := self.fault(request):
            return reply
        reply = follow_spec(request)
        self.translated += request.texts if reply[0] == 200 else []
        return reply

    def first(self, *replies):
        """Give these replies, and then behave."""
        waiting = list(replies)
        self.fault = lambda request: waiting.pop(0) if waiting else None

    def options(self, kind):
        return {"url": f"{self.url}/v1", "model": "m"} if kind == "openai" else {"url": self.url}

    def translator(self, kind, languages=("en", "fr"), pairs=(), **options):
        return train(kind, Training(Languages(*languages), pairs), {**self.options(kind), **options})


@pytest.fixture
def make_service(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
    for variable in ("DEEPL_AUTH_KEY", "LIBRETRANSLATE_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    servers = []

    def make():
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.handle_error = lambda *arguments: None
        server.service = Service(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server.service

    yield make
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def service(make_service):
    return make_service()

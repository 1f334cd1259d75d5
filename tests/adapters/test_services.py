"""What the services have in common, against servers that misbehave on purpose."""

import socket
import threading
from email.utils import formatdate
from time import time
from urllib.parse import quote

import pytest

from harness.api import HarnessError, Languages, Training, train

every_kind = pytest.mark.parametrize(
    "kind", ["deepl", "google", "azure", "amazon", "libretranslate", "openai"]
)


def texts(translations):
    return [translation.text for translation in translations]


@every_kind
def test_each_text_is_sent_once_and_comes_back_in_order(service, kind):
    sources = [f"texte n° {number}" for number in range(70)]
    assert texts(service.translator(kind, protect=False).translate(["", *sources, " "])) == [
        "",
        *map(str.upper, sources),
        "",
    ]
    assert sorted(service.translated) == sorted(sources)


def test_no_more_requests_are_under_way_than_allowed(service):
    together, under_way, seen = threading.Barrier(3, timeout=120), set(), []

    def meet(request):
        under_way.add(request.texts[0])
        together.wait()
        seen.append(len(under_way))
        together.wait()
        under_way.remove(request.texts[0])

    service.fault = meet
    service.translator("openai", concurrency=3).translate([f"t{number}" for number in range(12)])
    assert set(seen) == {3}


@pytest.mark.parametrize(
    "hiccup",
    [
        (429, {"message": "Too many requests"}),
        (429, "", {"Retry-After": "0.01"}),
        (429, "", {"Retry-After": "soon"}),
        (429, "", {"Retry-After": "nan"}),
        (500, "<html>oops</html>"),
        (529, {}),
        (408, ""),
        (200, "short", {"Content-Length": 100}),
        "hang up",
    ],
)
def test_hiccups_are_retried(service, hiccup):
    service.first(hiccup, hiccup)
    assert texts(service.translator("deepl").translate(["a", "b"])) == ["A", "B"]
    assert len(service.requests) == 3


@pytest.mark.parametrize(
    "header",
    [
        {"Retry-After": 3600},
        {"retry-after-ms": 3600_000},
        {"Retry-After": formatdate(time() + 9000, usegmt=True)},
    ],
    ids=["seconds", "milliseconds", "date"],
)
def test_a_long_pause_stops_the_system(service, header):
    service.first((429, "", header))
    with pytest.raises(HarnessError, match="asks for a pause"):
        service.translator("openai").translate(["a"])


def test_a_silent_server_times_out(service):
    released = threading.Event()
    service.fault = lambda request: released.wait(120) and "hang up"
    [translation] = service.translator("deepl", timeout=0.05, retries=1).translate(["a"])
    released.set()
    assert "timed out" in translation.error


def test_a_server_that_stays_down_stops_the_system(service):
    service.fault = lambda request: (503, {"error": "queue is full"})
    with pytest.raises(HarnessError, match=r"3 requests in a row.*queue is full"):
        service.translator("openai", retries=2, concurrency=1).translate(list("abcdefgh"))
    assert len(service.requests) == 9


def test_a_server_that_is_not_there_is_named(service):
    with socket.socket() as unopened:
        unopened.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unopened.getsockname()[1]}"
        with pytest.raises(HarnessError, match=f"cannot reach {host}"):
            service.translator("libretranslate", url=f"http://{host}").translate(["a"])


@pytest.mark.parametrize(
    ("kind", "reply", "message"),
    [
        ("deepl", (456, {"message": "Quota exceeded"}), "quota is spent"),
        ("openai", (429, {"error": {"type": "insufficient_quota", "message": "Pay"}}), "quota is spent"),
        ("google", (403, {"error": {"code": 403, "message": "Daily Limit Exceeded"}}), "quota is spent"),
        ("google", (400, {"error": {"message": "API key not valid."}}), "GOOGLE_TRANSLATE_API_KEY"),
        ("azure", (403, {"error": {"code": 403001, "message": "Free quota"}}), "quota is spent"),
        ("azure", (401, {"error": {"code": 401000, "message": "No"}}), "AZURE_TRANSLATOR_KEY.*region"),
        (
            "amazon",
            (400, {"__type": "ExpiredTokenException", "Message": "Old"}),
            "400: Old.*AWS_SESSION_TOKEN",
        ),
        ("openai", (401, {"error": {"message": "Wrong"}}), "OPENAI_API_KEY"),
        ("libretranslate", (403, {"error": "Clé invalide"}), "Clé invalide.*LIBRETRANSLATE_API_KEY"),
        ("openai", (404, {"error": {"message": "No such model"}}), "No such model"),
    ],
)
def test_nothing_is_sent_after_a_final_answer(service, kind, reply, message):
    service.first(reply)
    translator = service.translator(kind)
    for _ in range(2):
        with pytest.raises(HarnessError, match=message):
            translator.translate(["a"])
    assert len(service.requests) == 1


@every_kind
def test_a_refused_text_fails_alone(service, kind):
    service.fault = lambda request: "bad" in request.texts and (400, {"error": "too long"})
    translations = service.translator(kind).translate(["a", "b", "bad", "c", "d"])
    assert texts(translations) == ["A", "B", "", "C", "D"]
    assert "too long" in translations[2].error


def test_a_server_that_refuses_everything_is_not_asked_about_every_text(service):
    service.fault = lambda request: (400, {"error": "fr is not supported"})
    with pytest.raises(HarnessError, match="fr is not supported; check the languages"):
        service.translator("libretranslate").translate(list("abcdefgh"))
    assert len(service.requests) == 2


def test_the_finished_part_of_a_split_batch_is_kept(service):
    service.fault = lambda request: service.translated and (456, {})
    first, second = service.translator("deepl").translate(["a" * 100_000, "b" * 100_000])
    assert first.text == "A" * 100_000
    assert "quota" in second.error


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("deepl", {"translations": [{"text": "A"}]}),
        ("deepl", {"translations": [{"text": None}, {"text": 7}]}),
        ("deepl", "<html>Log in to the network</html>"),
        ("deepl", []),
        ("libretranslate", {"translatedText": "AB"}),
        ("libretranslate", {"translatedText": ["A", "B", "C"]}),
        ("google", {"data": {"translations": [{"translatedText": "A"}]}}),
        ("azure", [{"translations": []}, {"translations": []}]),
        ("amazon", {}),
        ("openai", {"choices": []}),
        ("openai", {"choices": [{"message": None}]}),
    ],
)
def test_a_malformed_success_fails_its_segments_and_is_not_paid_for_again(service, kind, body):
    service.fault = lambda request: (200, body)
    assert all(translation.error for translation in service.translator(kind).translate(["a", "b"]))
    assert sorted(text for request in service.requests for text in request.texts) == ["a", "b"]


@pytest.mark.parametrize("status", [200, 400, 401, 404, 456, 500])
def test_an_echoed_key_is_hidden(service, status):
    key = service.key
    echo = f"you sent {key}, or {quote(key)}, or {key[:12]}***, {'.' * 250}{key}"
    service.fault = lambda request: (status, {"message": echo})
    try:
        said = service.translator("deepl", retries=0).translate(["a"])[0].error
    except HarnessError as error:
        said = str(error)
    assert "you sent [key]" in said
    assert key[:8] not in said


def test_a_key_is_never_taken_for_a_translation(service):
    service.fault = lambda request: (200, {"translatedText": [f"key: {service.key}"]})
    [translation] = service.translator("libretranslate").translate(["a"])
    assert translation.error
    assert service.key not in repr(translation)


@pytest.mark.parametrize(
    "options",
    [
        {"url": "http://me:s3cret@127.0.0.1:1"},
        {"url": "http://127.0.0.1:1/?key=s3cret"},
        {"proxy": "http://me:s3cret@127.0.0.1:1"},
        {"key_variable": "sk-s3cret"},
        {"parameters": {"api_key": "s3cret"}},
    ],
)
def test_a_key_among_the_options_is_refused_without_being_repeated(service, options):
    with pytest.raises(HarnessError) as refusal:
        service.translator("libretranslate", **options)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("value", ["", "s3cret\nmore", "s3crét"])
def test_a_missing_or_mangled_key_names_its_variable(service, monkeypatch, value):
    monkeypatch.setenv("DEEPL_AUTH_KEY", value)
    with pytest.raises(HarnessError, match="DEEPL_AUTH_KEY") as refusal:
        service.translator("deepl")
    assert "s3cr" not in str(refusal.value)


def test_a_redirect_is_not_followed(service, make_service):
    elsewhere = make_service()
    service.first((307, "", {"Location": f"{elsewhere.url}/v2/translate"}))
    with pytest.raises(HarnessError, match="redirects"):
        service.translator("deepl").translate(["a"])
    assert not elsewhere.requests


def test_only_the_proxy_option_sends_text_through_a_proxy(service, make_service, monkeypatch):
    proxy = make_service()
    for variable in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(variable, proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert texts(service.translator("libretranslate").translate(["a"])) == ["A"]
    assert not proxy.requests

    proxy.first((200, {"translatedText": ["relayed"]}))
    translator = service.translator("libretranslate", proxy=proxy.url)
    assert texts(translator.translate(["a"])) == ["relayed"]
    assert proxy.url.removeprefix("http://") in translator.system.profile.destination


def test_the_url_needs_a_scheme():
    with pytest.raises(HarnessError, match="must look like https://"):
        train("libretranslate", Training(Languages("en", "fr")), {"url": "localhost:5000"})

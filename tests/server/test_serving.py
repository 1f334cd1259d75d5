"""`harness serve`, called as each tool calls it."""

import random
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from harness import api

KEY = "a-key-of-some-length"
FRENCH = {
    "Open the file": "Ouvrir le fichier",
    "Delete %s now": "Supprimer %s maintenant",
    "Show %(user)s's %(item)s": "Afficher %(item)s de %(user)s",
    "Send %s the %d pages": "Envoyer les %2$d pages à %1$s",
    "A test of %s": "Un essai de %s",
}
PLUGIN = """
import os
from harness.api import System, hookimpl

class Frail(System):
    '''Fails when told to.'''
    name = "frail"
    terms = ()
    def translate(self, segment):
        if "crash" in segment.source:
            os._exit(3)
        if "raise" in segment.source:
            raise ValueError(segment.source)
        return " ".join([segment.source.upper(), *self.terms])
    def use_glossary(self, terms):
        self.terms = [term.target for term in terms]
    def save(self):
        return {}
    def load(self, tables):
        pass

@hookimpl
def harness_systems():
    return [Frail]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, workers_in_threads):
    folder = tmp_path_factory.mktemp("models")
    (folder / "frail.py").write_text(PLUGIN)
    memories = {
        "main": ("fr-FR", FRENCH),
        "legal": ("fr-FR", {"Open the file": "Ouvrir le dossier"}),
        "chinese": ("zh", {"Open the file": "打开文件"}),
    }
    with workers_in_threads():
        for name, (target, memory) in memories.items():
            training = api.Training(api.Languages("en", target), [api.Pair(*pair) for pair in memory.items()])
            with api.train("fuzzy", training) as translator:
                translator.save(folder / f"{name}.model")
        for target in ("fr", "es"):
            training = api.Training(api.Languages("en", target))
            with api.train("frail", training, plugins=[folder / "frail.py"]) as translator:
                translator.save(folder / f"{target}.model")
    return folder


@pytest.fixture(scope="module")
def client(folder, workers_in_threads):
    with workers_in_threads():
        server = api.serve([folder / f"{name}.model" for name in ("main", "legal", "chinese")], port=0)
    with server, httpx.Client(base_url=server.url, trust_env=False) as client:
        yield client


def libre(client, q, source="en", target="fr", headers=None, **fields):
    return client.post(
        "/translate", json={"q": q, "source": source, "target": target, **fields}, headers=headers
    )


def test_libretranslate_in_each_encoding(client):
    fields = {"q": "Open the file", "source": "auto", "target": "fr"}
    parts = {name: (None, value) for name, value in fields.items()}
    for body in ({"json": fields}, {"data": fields}, {"files": parts}, {"params": fields}):
        assert client.post("/translate", **body).json()["translatedText"] == "Ouvrir le fichier"
    assert client.get("/languages").json()[0]["targets"] == ["fr-FR", "fr", "zh", "zh-Hans"]


def test_weblate_saves_its_settings(client):
    assert libre(client, ["test"], target="de").json() == {"translatedText": [""]}
    assert libre(client, ["Open the file"], target="de").status_code == 400
    first = client.get("/listPairs").json()["responseData"][0]
    assert (
        client.get(f"/translate?q=test&langpair={'|'.join(first.values())}").json()["responseStatus"] == 200
    )


def test_weblates_placeholders_come_back_or_nothing_does(client):
    expected = {
        "Delete [X7X] now": "Supprimer [X7X] maintenant",
        "Show [X5X]'s [X16X]": "Afficher [X16X] de [X5X]",
        "Send [X5X] the [X12X] pages": "",
        "Open the [X9X] file": "",
        " ": " ",
    }
    reply = libre(client, list(expected)).json()
    assert reply["translatedText"] == list(expected.values())
    assert [bool(error) for error in reply["errors"]] == [False, False, True, True, False]
    assert libre(client, "Open the [X9X] file").status_code == 422


def test_no_output_is_unsound_with_clients_at_once(client):
    pick = random.Random(1).choices
    bits = ["Delete", "now", "Open", "the", "file", "%s", "{1}", "[X1X]", "[X22X]", "<b>", "</b>", "\n"]
    lists = [[" ".join(pick(bits, k=3)) for _ in range(30)] for _ in range(8)]
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda texts: libre(client, texts).json()["translatedText"], lists))
    pairs = [pair for both in zip(lists, replies, strict=True) for pair in zip(*both, strict=True) if pair[1]]
    assert len(pairs) > 20
    for source, output in pairs:
        assert not api.code_damage(source, output)
        assert re.findall(r"\[X\d+X]", source) == re.findall(r"\[X\d+X]", output)


def test_omegat(client):
    reply = client.get("/translate?q=Open+the+file&markUnknown=no&langpair=en_US|fr&key=").json()
    assert (reply["responseStatus"], reply["responseData"]) == (200, {"translatedText": "Ouvrir le fichier"})
    reply = client.get("/translate?q=Open+the+<x0/>+file&langpair=en|fr")
    assert (reply.status_code, reply.json()["responseStatus"]) == (200, 422)
    assert "lost <x0/>" in reply.json()["responseDetails"]


def test_memoq_and_trados(client):
    def call(name, **fields):
        fields = {"tokenCode": 0, "srcLangCode": "eng", "trgLangCode": "fre", **fields}
        return client.get(
            f"/MtRestService/{name}", params=fields, headers={"Content-Type": "application/json"}
        )

    for tag, text in {'""': "Ouvrir le fichier", "legal": "Ouvrir le dossier"}.items():
        reply = call("TranslateJson", input="Open the file", modelTag=tag).json()
        assert [reply["translation"]] == reply["SegmentedTranslation"] == [text]
    assert call("TranslateJson", input="Open", modelTag="other").status_code == 400
    assert "en-fr" in call("ListSupportedLanguagePairs").json()
    assert call("GetLanguagePairModelTags").json() == ["main", "legal"]
    assert "ready" in call("CheckModelStatus", modelTag="").json()
    assert client.post("/MTRestService/PreOrderBatch?srcLangCode=en&trgLangCode=fr", json=["a"]).is_success


@pytest.mark.parametrize(
    ("target", "status"),
    [("FR", 200), ("zh-CN", 200), ("zh-Hans", 200), ("zh-TW", 400), ("zt", 400), ("fr-CA", 400), ("?", 400)],
)
def test_language_codes(client, target, status):
    assert libre(client, "Open the file", target=target).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "page.example:8500"},
        {"Host": "localhost.page.example"},
        {"Host": "["},
        {"Origin": "null"},
        {"Origin": "http://localhost:3000"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_a_web_page_gets_nothing(client, headers):
    reply = libre(client, "Open the file", headers=headers)
    assert (reply.status_code, list(reply.json())) == (403, ["error"])
    assert "access-control-allow-origin" not in reply.headers


def test_bad_requests(client):
    ends = b', "source": "en", "target": "fr"}'
    bodies = [
        b"{",
        b"{}",
        b'{"q": [1]' + ends,
        b'{"q": "\\ud800"' + ends,
        b'{"q":' + b"[" * 100_000,
        b"q=%ff",
    ]
    assert {client.post("/translate", content=body).status_code for body in bodies} == {400}
    assert libre(client, "a" * 50_001).status_code == libre(client, ["a"] * 1001).status_code == 413
    assert client.post("/translate", content=iter([b"a" * 600_000] * 2)).status_code == 413


def test_a_key(folder, in_process):
    with (
        api.serve(folder / "main.model", port=0, key=KEY) as server,
        httpx.Client(base_url=server.url, trust_env=False) as client,
    ):
        assert libre(client, "Open").status_code == libre(client, "Open", api_key="é").status_code == 403
        assert client.get("/MtRestService/TranslateJson?tokenCode=0&input=Open").status_code == 403
        assert libre(client, "Open the file", api_key=KEY, headers={"Host": "mt.example"}).is_success
        assert client.get(f"/translate?q=Open+the+file&langpair=en|fr&key={KEY}").is_success
        assert client.get("/languages").is_success


def test_refusals(cli, client, monkeypatch):
    monkeypatch.delenv("HARNESS_SERVER_KEY", raising=False)
    for flags, words in {
        "": "--model",
        "--model absent --host 0.0.0.0": "HARNESS_SERVER_KEY",
        f"--model absent --port {client.base_url.port}": "--port",
        "--model absent --port 0": "absent",
    }.items():
        result = cli("serve", *flags.split())
        assert (result.code, words in result.err) == (2, True)


def test_a_glossary_serves_only_its_own_languages(folder, in_process, tmp_path):
    terms, models = tmp_path / "terms.csv", [folder / "fr.model", folder / "es.model"]
    flags = {"port": 0, "plugin": folder / "frail.py", "glossary": terms}
    terms.write_text("en,fr\ntab,onglet\n")
    with api.serve(models, **flags) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        found = [libre(client, "tab", target=code).json()["translatedText"] for code in ("fr", "es")]
    assert found == ["TAB onglet", "TAB"]
    terms.write_text("source,target\ntab,onglet\n")
    with pytest.raises(api.HarnessError, match="does not name its languages"):
        api.serve(models, **flags)


def test_the_command_replaces_a_crashed_worker_and_logs_no_text(folder):
    flags = ["--model", "fr.model", "es.model", "--plugin", "frail.py", "--port", "0"]
    command = [sys.executable, "-m", "harness", "serve", *flags]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                for text in ("raise secret", "crash secret"):
                    assert libre(client, text).status_code == 500
                    reply = client.get("/translate?q=secret&langpair=en|fr").json()
                    assert reply["responseData"] == {"translatedText": "SECRET"}
        finally:
            process.send_signal(signal.SIGTERM)
        log = process.stderr.read()
    assert (process.returncode, "replaced" in log, "secret" in log.lower()) == (0, True, False)

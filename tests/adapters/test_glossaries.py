"""`--glossary`: which systems and metrics get it, and what is sent and left behind."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from harness import api

TERMS = (
    "en\tfr\tstatus\nfile\tdocument\t\nfile\tfichier\tforbidden\nfile\tpièce\t\n"
    "Jupyter\tJupyter\t\ntab\tonglet\t\n"
)
PLUGIN = """
from harness.api import System, hookimpl

class Termed(System):
    name, batch_size, terms = "termed", 1, ()
    def use_glossary(self, terms):
        self.terms = terms
    def translate(self, segment):
        return " ".join(term.target for term in self.terms[:1]) or "rien"
    def save(self):
        return {}

@hookimpl
def harness_systems():
    return [Termed]
"""
DATA = ["--test", "test.tsv", "--langs", "en-fr"]
RUN = ["run", *DATA, "--out", "run", "--no-html", "--format", "json"]
GLOSSARY = ["--glossary", "terms.tsv"]


@pytest.fixture(autouse=True)
def _files(cli):
    Path("terms.tsv").write_text(TERMS, "utf-8")
    Path("test.tsv").write_text("Open the files in Jupyter\tOuvrir les documents dans Jupyter\nNo\tNon\n")
    Path("in.txt").write_text("Open the files in Jupyter\nNo\n")
    Path("termed.py").write_text(PLUGIN)


class Account:
    """DeepL's glossaries, with one that is the user's own."""

    def __init__(self, service):
        self.held, self.made = {"own": {"name": "Mine"}}, []
        self.loses_replies, self.refuses, self.translating = 0, None, lambda: None
        self.flags = ["--set", f"deepl.url={service.url}", "--set", "deepl.retries=1", *GLOSSARY]
        service.fault = self.answer

    def answer(self, request):
        if request.path == "/v2/translate":
            is_known = request.body["glossary_id"] in self.held
            return self.translating() if is_known else (400, {"message": "no such glossary"})
        if request.method == self.refuses:
            return 400, {"message": "Unsupported"}
        if request.method == "GET":
            return 200, {"glossaries": [{"glossary_id": key, **body} for key, body in self.held.items()]}
        if request.method == "DELETE":
            del self.held[request.path.removeprefix("/v2/glossaries/")]
            return 204, ""
        self.made.append(request.body)
        self.held[key := f"id{len(self.made)}"] = request.body
        return "hang up" if len(self.made) <= self.loses_replies else (201, {"glossary_id": key})


def test_a_run_gives_it_to_systems_and_metrics_and_holds_a_resumed_one_to_it(cli):
    Path("other.tsv").write_text("en\tfr\nOpen\tOuvrir\n")
    flags = ["--plugin", "termed.py", "--systems", "termed,copy", "--set", "qa.glossary=other.tsv"]
    result = cli(*RUN, *flags, *GLOSSARY)
    manifest = api.open_run("run").run.manifest
    assert result.json["systems"]["termed"]["notes"] == ["Used the glossary terms.tsv (3 terms)."]
    assert result.json["systems"]["copy"]["notes"] == ["Takes no glossary."]
    assert Path("run/outputs/termed.txt").read_text() == "document\ndocument\n"
    assert [Path(manifest.metrics[name].options["glossary"]).name for name in ("terms", "qa")] == [
        "terms.tsv",
        "other.tsv",
    ]
    Path("terms.tsv").rename("moved.tsv")
    assert "give it again with --glossary" in cli("run", "--resume", "run").err
    assert cli("run", "--resume", "run", "--no-html", "--glossary", "moved.tsv").code == 0
    Path("moved.tsv").write_text(TERMS.replace("onglet", "tabulation"), "utf-8")
    changed = cli("run", "--resume", "run")
    assert (changed.code, "the glossary that termed relies on" in changed.err) == (2, True)


def test_score_and_sweep_take_it_from_a_flag_or_the_configuration(cli):
    Path("out.txt").write_text("Ouvrir les fichiers dans Jupyter\nNon\n")
    report = api.score(["out.txt"], source="in.txt", langs="en-fr", glossary="terms.tsv", no_html=True)
    assert report.scores["out"]["terms"].value == 50
    Path("harness.toml").write_text('glossary = "terms.tsv"')
    result = cli("sweep", *DATA, "--systems", "copy", "--metrics", "terms", "--no-html", "--format", "json")
    assert (result.code, "without being named, and sets glossary;" in result.err) == (0, True)


def test_translate_takes_it_also_with_a_saved_system(cli, in_process):
    start = ["translate", "in.txt", "--plugin", "termed.py"]
    assert cli(*start, *DATA, "--system", "termed", "--save", "m", *GLOSSARY).out == "document\ndocument\n"
    assert cli(*start, "--model", "m").out == "rien\nrien\n"
    assert cli(*start, "--model", "m", *GLOSSARY).out == "document\ndocument\n"
    with api.Translator.load("m", ["termed.py"], glossary="terms.tsv") as translator:
        assert translator.translate(["a"])[0].text == "document"
    assert "copy takes no glossary" in cli(*start, *DATA, "--system", "copy", *GLOSSARY).err


def test_a_system_of_ours_uses_it_also_under_linked(cli, in_process):
    Path("tm.tsv").write_text("Open the tab\tOuvrir le volet\nClose the file\tFermer le fichier\n")
    training = api.load_corpus(train="tm.tsv", test="test.tsv", langs="en-fr")
    with api.train("linked", training, {"threshold": 100}, glossary="terms.tsv") as translator:
        assert "document" in translator.translate(["Open the file"])[0].text


def test_a_language_model_is_told_only_the_terms_that_occur(cli, service):
    settings = [f"--set=openai.{key}={value}" for key, value in service.options("openai").items()]
    result = cli("translate", "in.txt", *DATA, "--system", "openai", *settings, *GLOSSARY)
    assert "and terms of the glossary terms.tsv (3 terms)" in result.err
    prompts = {request.texts[0]: request.body["messages"][0]["content"] for request in service.requests}
    assert prompts["Open the files in Jupyter"].removeprefix(prompts["No"]).splitlines()[3:] == [
        '- "file": "document" or "pièce"; never "fichier"',
        '- "Jupyter": leave untranslated',
    ]


@pytest.mark.parametrize(("lost", "reply", "code"), [(0, None, 0), (1, None, 0), (0, (456, "spent"), 1)])
def test_deepl_gets_a_glossary_that_does_not_outlast_the_run(cli, service, lost, reply, code):
    account = Account(service)
    account.loses_replies, account.translating = lost, lambda: reply
    result = cli(*RUN, "--systems", "deepl", "--metrics", "ser", *account.flags)
    assert (result.code, list(account.held), len(account.made)) == (code, ["own"], 1 + lost)
    assert account.made[0]["entries"] == "file\tdocument\nJupyter\tJupyter\ntab\tonglet"
    assert (account.made[0]["source_lang"], account.made[0]["target_lang"]) == ("en", "fr")


@pytest.mark.parametrize(
    ("refused", "code", "told", "left"),
    [(None, 0, "", 1), ("POST", 2, "did not take the glossary", 1), ("DELETE", 0, "delete any glossary", 2)],
)
def test_translate_removes_its_glossary_or_says_that_it_could_not(cli, service, refused, code, told, left):
    account = Account(service)
    account.refuses = refused
    result = cli("translate", "in.txt", *DATA, "--system", "deepl", *account.flags)
    assert (result.code, told in result.err, len(account.held)) == (code, True, left)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to handle")
@pytest.mark.parametrize("command", [[*RUN, "--systems"], ["translate", "in.txt", *DATA, "--system"]])
def test_a_stop_in_the_middle_of_a_request_leaves_no_glossary(service, command):
    account, asked, stopped = Account(service), threading.Event(), threading.Event()
    account.translating = lambda: asked.set() or (stopped.wait(120) and "hang up")
    with subprocess.Popen([sys.executable, "-m", "harness", *command, "deepl", *account.flags]) as process:
        asked.wait(120)
        process.send_signal(signal.SIGTERM)
    stopped.set()
    assert (process.returncode, len(account.made), list(account.held)) == (130, 1, ["own"])

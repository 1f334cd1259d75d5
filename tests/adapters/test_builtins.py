"""Every built-in plugin keeps the contract. This stands beside the adapters' tests to use their servers."""

import shlex
import sys
from unittest.mock import patch

import pytest

from harness.api import check_plugin
from harness.execution.worker import Process
from harness.plugins.discovery import DISTRIBUTION, discover

BUILT_IN = [
    offer.plugin.name
    for offer in discover().offers
    if offer.origin.owner == DISTRIBUTION and offer.category in ("system", "metric")
]
SERVICES = ("deepl", "google", "azure", "amazon", "libretranslate", "openai")
PYTHON = shlex.quote(sys.executable)
COUNT_WORDS = "import sys; [print(len(line.split()) % 9) for line in open(sys.argv[1], 'rb')]"
OPTIONS = {
    "file": {"path": "outputs.txt"},
    "command": {"command": f"{PYTHON} -S -c 'import sys; sys.stdout.write(sys.stdin.read())'"},
    "fused": {"engine": "copy"},
    "apertium": {"mode": "eng-spa"},
    "terms": {"glossary": "glossary.tsv"},
    "conformance": {"rules": "rules.toml"},
    "bertscore": {"model": "sentence-transformers/all-MiniLM-L6-v2", "layer": 1},
    "imported": {"files": "scores.txt"},
    "scorer": {"command": f'{PYTHON} -S -c "{COUNT_WORDS}" {{output}}', "best": 9},
}
FILES = {
    "outputs.txt": "un\ndeux\n",
    "glossary.tsv": "en\tfr\nfile\tfichier\nkernel\tnoyau\n",
    "rules.toml": "[fr]\nlongest_sentence = 5\n",
    "scores.txt": "0.5\n0.7\n",
}


def said(content):
    return 200, {"choices": [{"finish_reason": "stop", "message": {"content": content}}]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    for file, content in FILES.items():
        (folder / file).write_text(content, encoding="utf-8")
    return folder


@pytest.mark.parametrize("name", BUILT_IN)
def test_it_keeps_the_contract(name, service, download, folder, monkeypatch, request):
    monkeypatch.chdir(folder)
    options = service.options(name) if name in SERVICES else OPTIONS.get(name)
    if name == "bertscore":
        options = {**options, "model": download(options["model"])}
    if name == "huggingface":
        options = {"model": request.getfixturevalue("untrained") / "brief"}
    if name == "neural":
        options = {"model": request.getfixturevalue("untrained") / "true-nllb", "minutes": 0}
        # In this process, as each worker would import PyTorch again.
        check_plugin(name, options)
        return
    if name == "llm":
        options, service.fault = service.options("openai"), lambda request: said('{"errors": []}')
    if name == "comet":
        options = {"program": request.getfixturevalue("comet_score")}
    if name == "spbleu":
        options = {"pieces": request.getfixturevalue("pieces")}
    if name == "apertium":
        request.getfixturevalue("eng_spa")
    with patch("harness.execution.translator.Process", Process):
        check_plugin(name, options)

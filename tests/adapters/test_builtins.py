"""Every built-in plugin keeps the contract. This stands beside the adapters' tests to use their servers."""

import pickle
import shlex
import sys
from dataclasses import replace

import pytest

from harness.authoring.contract.trial import FirstResult, Outcome, Starting, Trial, advance
from harness.plugins.discovery import DISTRIBUTION, discover
from harness.workers.process import ProcessWorker

BUILT_IN = [
    (offer.plugin.name, offer.category)
    for offer in discover().offers
    if offer.origin.owner == DISTRIBUTION and offer.category in ("system", "metric")
]
PYTHON = shlex.quote(sys.executable)
COUNT_WORDS = "import sys; [print(len(line.split()) % 9) for line in open(sys.argv[1], 'rb')]"
OPTIONS = {
    "file": {"path": "outputs.txt"},
    "command": {"command": f"{PYTHON} -S -c 'import sys; sys.stdout.write(sys.stdin.read())'"},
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


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    for file, content in FILES.items():
        (folder / file).write_text(content, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def advance_elsewhere(folder, keys):
    """One other process serves all the plugins, where `harness check` would start two for each."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for variable, key in keys.items():
            patch.setenv(variable, key)
        worker = ProcessWorker(hash_seed=1)
    yield lambda trial: pickle.loads(worker.submit(pickle.dumps((advance, (trial,)))).result())[1]
    worker.kill()


@pytest.mark.parametrize(("name", "category"), BUILT_IN)
def test_it_keeps_the_contract(
    name, category, service, download, folder, advance_elsewhere, monkeypatch, request
):
    monkeypatch.chdir(folder)
    options = service.options(name) if name in ("deepl", "libretranslate", "openai") else OPTIONS.get(name)
    if name == "bertscore":
        options = {**options, "model": download(options["model"])}
    if name == "huggingface":
        options = {"model": request.getfixturevalue("untrained") / "brief"}
    if name == "apertium":
        request.getfixturevalue("eng_spa")
    trial = Trial(name, category, {name: options} if options else {}, [], None, None, None)
    here = list(iter(lambda: advance(trial), None))
    elsewhere = list(iter(lambda: advance_elsewhere(replace(trial, is_repeat=True)), None))
    passed = [Outcome(step.check) for step in here if isinstance(step, Starting)]
    assert [step for step in here if not isinstance(step, Starting | FirstResult)] == passed
    assert [step for step in here if isinstance(step, FirstResult)] == elsewhere[-1:]

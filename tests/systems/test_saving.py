"""A saved system whose tables are out of date is trained again from what it holds."""

import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import fields
from pathlib import Path

import pytest

import harness_plugins
from harness.api import HarnessError, Languages, Pair, Training, Translator, train

PLUGIN = '''
from dataclasses import dataclass
from pathlib import Path

from harness.api import System, hookimpl, option


class Parrot(System):
    """Says what it was trained on."""

    name = "parrot"

    @dataclass(frozen=True)
    class Options:
        key: Path | None = option(None, help="A file that it reads to train.")

    def train(self, training):
        self.key = self.options.key and self.options.key.read_text()
        self.load({"said": "first " + repr((list(training.train), list(training.dev)))})

    def translate(self, segment):
        return self.key if segment.source == "key" else self.said

    def save(self):
        return {"said": self.said}

    def load(self, tables):
        self.said = tables["said"]


@hookimpl
def harness_systems():
    return [Parrot]
'''
QUERIES = ["Open the red table.", "Move the hedge.", "Close the file."]
EN_FR = Languages("en", "fr")


def outdate(path):
    """As if other code had saved it, with tables that nothing here could load."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if not name[0].isdigit()}
    header = json.loads(members["model.json"])
    for system in header["systems"].values():
        system["code"] = "other"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**members, "model.json": json.dumps(header)}.items():
            archive.writestr(name, content)


@pytest.fixture
def parrot(tmp_path):
    """Saves the plugin's system and then edits the plugin. Gives the answer from before, and a way to load it."""

    def save(training, **options):
        plugin = tmp_path / "parrot.py"
        plugin.write_text(PLUGIN, encoding="utf-8")
        translator = train("parrot", training, options, plugins=[plugin])
        translator.save(tmp_path / "model")
        plugin.write_text(PLUGIN.replace("first", "second"), encoding="utf-8")
        return translator.translate([""])[0].text, lambda: Translator.load(tmp_path / "model", [plugin])

    return save


@pytest.mark.parametrize(
    "name",
    ["copy", "fuzzy", "stm", "ltm", "marker-2004", "edgar-1999", "marker", "edgar", "linked", "hybrid"],
)
def test_trained_again_it_answers_as_before(trained, toy_pairs, name, tmp_path, caplog):
    original = trained(name, toy_pairs[5:], dev=toy_pairs[:5])
    original.save(tmp_path / "model")
    outdate(tmp_path / "model")
    assert Translator.load(tmp_path / "model").translate(QUERIES) == original.translate(QUERIES)
    assert f"trained again from its {len(toy_pairs) - 5} pairs" in caplog.text


def test_the_files_of_its_options_travel_with_it_and_saving_ends_the_training(cli, trained, toy_pairs):
    Path("words.tsv").write_text("en\tfr\nhedge\thaie\n", encoding="utf-8")
    trained("marker", toy_pairs, corrections="words.tsv").save("model")
    Path("words.tsv").write_text("en\tfr\nhedge\tbuisson\n", encoding="utf-8")
    Path("in.txt").write_text("hedge\n", encoding="utf-8")
    for _ in range(2):
        outdate("model")
        assert (
            "harness translate --model model --save model"
            in cli("translate", "--model", "model", "in.txt").err
        )
        assert cli("translate", "--model", "model", "--save", "model").code == 0
        result = cli("translate", "--model", "model", "in.txt")
        assert (result.out, result.err) == ("haie\n", "")


def test_an_edited_plugin_gets_the_pairs_back_with_every_field(parrot):
    samples = {tuple[str, ...]: ("a", "b"), int | None: 0, bool: True}
    full = Pair(**{each.name: samples.get(each.type, "é\n") for each in fields(Pair)})
    before, load = parrot(Training(EN_FR, [Pair("a", "b"), full], [full]))
    assert load().translate([""])[0].text == before.replace("first", "second")


def test_another_plugins_file_stays_out_and_must_be_as_it_was(parrot, tmp_path):
    (tmp_path / "key").write_text("s3cret")
    _, load = parrot(Training(EN_FR), key=tmp_path / "key")
    assert b"s3cret" not in (tmp_path / "model").read_bytes()
    assert load().translate(["key"])[0].text == "s3cret"
    (tmp_path / "key").write_text("changed")
    with pytest.raises(HarnessError, match=r"needs .*key as it was"):
        load()


def test_a_change_to_any_source_file_is_noticed_without_a_new_version(trained, toy_pairs, tmp_path):
    trained("stm", toy_pairs).save(tmp_path / "model")
    copy = tmp_path / "harness_plugins"
    shutil.copytree(harness_plugins.__path__[0], copy, ignore=shutil.ignore_patterns("__pycache__"))

    def notice():
        command = [sys.executable, "-m", "harness", "translate", "--model", "model"]
        return subprocess.run(command, cwd=tmp_path, input=b"Open\n", capture_output=True, check=True).stderr

    assert notice() == b""
    with (copy / "language/tokens.py").open("a", encoding="utf-8") as source:
        source.write("HYPHEN = '-'\n")
    assert b"trained again" in notice()

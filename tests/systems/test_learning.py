"""`--learn`: a correction wins for its source at once, and its phrases serve similar sentences."""

import json
import random
import zipfile

import pytest

from harness.api import Languages, Pair, Segment, Training, Translator, train

pytestmark = pytest.mark.usefixtures("in_process")

EN_FR = Languages("en", "fr")
GENERATING = ["hybrid", "marker", "edgar", "marker-2004", "edgar-1999", "linked"]
MEMORIES = ["fuzzy", "stm", "ltm"]
REVIEWED = """
msgid ""
msgstr "Language: fr\\nContent-Type: text/plain; charset=UTF-8\\n"

msgid "Open the file."
msgstr "Affichez le document."

msgid "Open the red hedge."
msgstr "Ouvrez le buisson rouge."

#, fuzzy
msgid "Close the file."
msgstr "Jamais relu."

msgid "Open %s now"
msgstr "Ouvrez maintenant"

msgid "First line\\nSecond line\\n"
msgstr "Première ligne\\nSeconde ligne\\n"
"""
PLUGIN = '''
from harness.api import System, hookimpl


class Last(System):
    """Says how many pairs it was trained on, and the last."""

    name = "last"

    def train(self, training):
        self.load({"said": f"{len(training.train)} {training.train[-1].target}"})

    def translate(self, segment):
        return self.said

    def save(self):
        return {"said": self.said}

    def load(self, tables):
        self.said = tables["said"]


@hookimpl
def harness_systems():
    return [Last]
'''


def texts(translator, *sources):
    return [translation.text for translation in translator.translate(sources)]


def as_if_upgraded(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if not name[0].isdigit()}
    header = json.loads(members["model.json"])
    for system in header["systems"].values():
        system["code"] = "other"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**members, "model.json": json.dumps(header)}.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("name", [*GENERATING, *MEMORIES, "copy"])
def test_every_system_learns_repeatedly_and_through_an_upgrade(name, trained, toy_pairs, tmp_path):
    model = tmp_path / "m"
    trained(name, toy_pairs * 3).save(model)
    lessons = [
        [Pair("Open the file.", "Affichez."), Pair("Open the red hedge.", "Ouvrez le buisson rouge.")],
        [Pair("Open the file.", "Affichez le document.", date="19990101T000000Z")],
    ]
    for corrections in lessons:
        with Translator.load(model) as translator:
            assert translator.learn(corrections) == len(corrections)
            assert texts(translator, "Open the file.") == [corrections[0].target]
            translator.save(model)
    similar = "Open the red hedge!" if name in MEMORIES else "Close the red hedge."
    sources = ["Open the file.", "Open the red hedge.", similar, "Close the menu."]
    learnt = texts(Translator.load(model), *sources)
    assert learnt[:2] == ["Affichez le document.", "Ouvrez le buisson rouge."]
    if name != "copy":
        assert "buisson rouge" in learnt[2]
        assert learnt[3] == "Fermez le volet."
    as_if_upgraded(model)
    assert texts(Translator.load(model), *sources) == learnt


@pytest.mark.parametrize("name", GENERATING[:3])
def test_a_changed_term_serves_similar_sentences_and_is_explained(name, trained, toy_pairs):
    translator = trained(name, toy_pairs)
    translator.learn(Pair("Open the red table.", "Ouvrez le registre rouge."))
    [similar, other] = translator.translate(["Close the red table.", "Move the green frame 7 of %s"])
    assert similar.text == "Fermez le registre rouge."
    [note] = [each.note for each in similar.examples if each.kind == "correction"]
    assert "Open the red table. → Ouvrez le registre rouge." in note
    assert "registre" not in other.text


def test_what_a_correction_supersedes_is_not_recalled_with_other_codes(trained, toy_pairs):
    translator = trained("hybrid", toy_pairs)
    translator.learn(Pair("Open file 3 of %s", "Voir %s, fiche 3"))
    assert texts(translator, "Open file 3 of {name}") == ["Voir {name}, fiche 3"]


def test_the_command_learns_only_what_was_reviewed(cli, trained, toy_pairs, tmp_path):
    trained("hybrid", toy_pairs).save("old")
    (tmp_path / "fr.po").write_text(REVIEWED, encoding="utf-8")
    (tmp_path / "more.tsv").write_text("en\tfr\torigin\nMove it\tBougez\t\nMove the file.\tMachine\tmt\n")
    result = cli("translate", "--model", "old", "--learn", "fr.po", "more.tsv", "--save", "new")
    assert result.code == 0
    assert "4 reviewed translations" in result.err
    assert all(part in result.err for part in ("1 fuzzy", "1 unconfirmed", "'Ouvrez maintenant'"))
    expected = {
        " Open the file.": " Affichez le document.",
        "Move it": "Bougez",
        "Close the file.": "Fermez le fichier.",
        "Move the file.": "Déplacez le fichier.",
        "First line\nSecond line\n": "Première ligne\nSeconde ligne\n",
    }
    assert texts(Translator.load("new"), *expected) == [*expected.values()]
    assert texts(Translator.load("old"), "Open the file.") == ["Ouvrez le fichier."]
    missing = cli("translate", "--model", "old", "--learn", "none.po", "--save", "other")
    assert missing.code == 2 and "none.po" in missing.err and not (tmp_path / "other").exists()


@pytest.mark.parametrize("name", ["hybrid", "fuzzy"])
def test_a_correction_changes_its_own_context_and_form_and_no_other(name, toy_pairs):
    random_choice = random.Random(5)
    labels = [(context, form) for context in (None, "menu", "state") for form in (0, 1, 2)]
    expected = {each: f"ancien {'abcdefghi'[number]}" for number, each in enumerate(labels)}
    pairs = [Pair("Open", text, context=each[0], plural_form=each[1]) for each, text in expected.items()]
    translator = train(name, Training(EN_FR, [*(Pair(*pair) for pair in toy_pairs), *pairs * 3]))
    for letter in "abcdefghijkl":
        context, form = chosen = random_choice.choice(labels)
        expected[chosen] = f"nouveau {letter}"
        translator.learn(Pair("Open", expected[chosen], context=context, plural_form=form))
        asked = [Segment("Open", context=context, plural_form=form) for context, form in labels]
        assert texts(translator, *asked) == [*expected.values()]


def test_a_correction_serves_a_context_that_nothing_else_has(trained, toy_pairs):
    translator = trained("fuzzy", [*toy_pairs, ("Shut", "Fermer")])
    translator.learn([Pair("Shut", "Fermé", context="state"), Pair("Quit", "Quitter", context="menu")])
    assert texts(translator, "Shut", "Quit", Segment("Quit", context="key")) == [
        "Fermer",
        "Quitter",
        "Quitter",
    ]


def test_an_outside_engine_is_not_trained_again(cli, tmp_path):
    (tmp_path / "fixes.tsv").write_text("en\tfr\nQuit\tQuitter\n", encoding="utf-8")
    (tmp_path / "new.txt").write_text("Quit\nStay\n", encoding="utf-8")
    result = cli("translate", "new.txt", "--command", "same=cat", "--learn", "fixes.tsv")
    assert result.out == "Quitter\nStay\n"
    assert "trained again" not in result.err


def test_a_plugin_without_the_quick_path_is_trained_again(trained, tmp_path):
    plugins, model = [tmp_path / "last.py"], tmp_path / "m"
    plugins[0].write_text(PLUGIN)
    trained("last", [("a", "un"), ("a", "un"), ("b", "deux")], plugins=plugins).save(model)
    for correction, said in ((Pair("a", "une"), "2 une"), (Pair("c", "trois"), "3 trois")):
        with Translator.load(model, plugins) as translator:
            translator.learn(correction)
            translator.save(model)
        assert texts(Translator.load(model, plugins), "a", "z") == ["une", said]
    as_if_upgraded(model)
    assert texts(Translator.load(model, plugins), "a", "z") == ["une", "3 trois"]

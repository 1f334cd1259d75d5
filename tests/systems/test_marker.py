from functools import partial

import pytest

from harness.api import Translator

NOUNS = {
    "file": "le fichier",
    "page": "la page",
    "table": "le tableau",
    "window": "la fenêtre",
    "row": "la ligne",
}
VERBS = {"Open": "Ouvrez", "Close": "Fermez", "Print": "Imprimez", "Move": "Déplacez"}


@pytest.fixture(scope="module")
def marker(trained):
    return partial(trained, "marker")


@pytest.fixture(scope="module")
def pairs():
    """Every verb with every noun, but for "Print the row", and some with an adjective."""
    made = [
        (f"{verb} the {noun}.", f"{VERBS[verb]} {NOUNS[noun]}.")
        for verb in VERBS
        for noun in NOUNS
        if (verb, noun) != ("Print", "row")
    ]
    return made + [
        (f"{verb} the {adjective} {noun}.", f"{VERBS[verb]} {NOUNS[noun]} {french}.")
        for verb in VERBS
        for noun in ("file", "page", "table", "row")
        for adjective, french in (("empty", "vide"), ("red", "rouge"))
    ]


def texts(translator, *sources):
    return [translation.text for translation in translator.translate(sources)]


def test_chunks_are_recombined(marker, pairs):
    (translation,) = marker(pairs).translate(["Print the row."])
    assert (translation.text, translation.coverage) == ("Imprimez la ligne.", 1)
    assert {example.kind for example in translation.examples} <= {"chunk", "template", "word"}


def test_another_form_or_the_parts_of_a_compound_stand_in(marker):
    pairs = [("Fenster", "window"), ("Farbe", "colour"), ("Tabelle", "table")]
    made = marker(pairs, "de-en").translate(["Fensterfarbe", "Tabellen"])
    assert [(each.text.lower(), each.examples[0].kind, each.examples[0].target) for each in made] == [
        ("window colour", "compound", "fenster + farbe"),
        ("table", "other form", "tabelle"),
    ]


def test_word_translations_limits_the_options(marker):
    pairs = [("bank", target) for target in ("rive", "banque", "banque", "talus")]
    counts = [
        len(marker(pairs, word_translations=most).translate(["bank!"])[0].alternatives) for most in (1, 2, 5)
    ]
    assert counts == [1, 2, 3]


def test_sequential_alignment_needs_matching_categories(marker):
    pairs = [("open the door", "ouvrez la porte"), ("click the door", "cliquez sur la porte")]
    shares = [
        marker(pairs, alignment=way).system.facts()["pairs_with_fragments_percent"]
        for way in ("sequential", "scored")
    ]
    assert shares == [50, 100]


def test_corrections_override_words_and_the_chunks_that_hold_them(marker, pairs, tmp_path):
    file = tmp_path / "corrections.tsv"
    file.write_text(
        "row\trangée\nzorble\tZorbleX\nred window\tlucarne\nthe\t" + texts(marker(pairs), "the")[0],
        encoding="utf-8",
    )
    translator = marker(pairs, corrections=file)
    row, unknown, term, other = texts(
        translator,
        "Print the row.",
        "Print the zorble.",
        "Open the red window.",
        "Open the file and the page.",
    )
    assert "rangée" in row
    assert "ZorbleX" in unknown
    assert term.endswith(" lucarne.")
    # The row for "the" came back unchanged, so the word keeps both of its translations.
    assert translator.system.facts()["corrections"] == 3
    assert "le fichier" in other
    assert "la page" in other


def test_another_system_supplies_the_dictionary_and_unknown_words(marker, pairs, tmp_path):
    engine = tmp_path / "engine.py"
    engine.write_text(ENGINE, encoding="utf-8")
    translator = marker(pairs, dictionary="glossary", plugins=[engine])
    (translation,) = translator.translate(["Print the zorble."])
    assert "bidule" in translation.text
    assert translation.coverage == 1
    assert ("dictionary", "zorble") in [(example.kind, example.source) for example in translation.examples]
    assert texts(translator, "red") == ["cramoisi"]


ENGINE = """
from harness.api import System, hookimpl

class Glossary(System):
    name = "glossary"

    def translate(self, segment):
        return {"zorble": "bidule", "red": "cramoisi"}.get(segment.source, segment.source)

@hookimpl
def harness_systems():
    return [Glossary]
"""


def test_a_saved_system_translates_the_same_without_its_files(marker, pairs, tmp_path):
    file = tmp_path / "corrections.tsv"
    file.write_text("row\trangée\n", encoding="utf-8")
    translator = marker(pairs, corrections=file)
    translator.save(tmp_path / "model")
    file.unlink()
    sources = ["Print the row.", "Open the file.", "Move the red windows!"]
    assert Translator.load(tmp_path / "model").translate(sources) == translator.translate(sources)


def test_a_run_says_when_function_words_were_induced(cli, small_corpus, tmp_path):
    (tmp_path / "markers.toml").write_text('[qaa]\ndeterminer = "the a"\n', encoding="utf-8")
    arguments = ["--corpus", small_corpus, "--langs", "qaa-qab", "--set", "marker.markers=markers.toml"]
    report = cli(
        "run", *arguments, "--systems", "fuzzy,marker", "--metrics", "chrf", "--no-html", "--format", "json"
    ).json
    ours, fuzzy = (report["systems"][name] for name in ("marker", "fuzzy"))
    assert ["qab" in note for note in ours["notes"] if "induced" in note] == [True]
    assert ours["scores"]["chrf"]["value"] > fuzzy["scores"]["chrf"]["value"] + 5


def test_a_compound_keeps_all_of_its_translation(marker):
    things = {"Rolle": "role", "Datei": "file", "Sicht": "view"}
    pairs = [
        (f"{state} {thing}", f"{english} {things[thing]}")
        for thing in things
        for state, english in (("neue", "new"), ("alte", "old"))
    ]
    pairs += [("neue Rollenart", "new role type"), ("Sicht ohne Rollenart", "view without role type")]
    assert texts(marker(pairs, "de-en"), "alte Rollenart") == ["old role type"]


def test_a_label_gets_no_article(on_default_corpus):
    assert texts(on_default_corpus("marker"), "cell", "tag") == ["cellule", "étiquette"]


def test_a_correction_holds_for_a_compound_that_would_be_split(marker, tmp_path):
    file = tmp_path / "corrections.tsv"
    file.write_text("neue Fensterfarbe\tfresh tint\n", encoding="utf-8")
    pairs = [("Fenster", "window"), ("Farbe", "colour"), ("neue", "new"), ("alte", "old")]
    made = texts(marker(pairs, "de-en", corrections=file), "neue Fensterfarbe", "alte Fensterfarbe")
    assert made == ["fresh tint", "old window colour"]


def test_a_content_word_keeps_the_negation_that_it_holds(marker):
    nouns = {"file": "fichier", "name": "nom", "type": "genre", "date": "jour"}
    pairs = [(f"invalid {noun}", f"{nom} non valide") for noun, nom in nouns.items()]
    translator = marker([*pairs, *nouns.items(), ("code", "code"), ("invalid", "non valide")])
    assert texts(translator, "invalid code") == ["code non valide"]
    [translation] = translator.translate(["invalid!"])
    assert all("non" in each.text for each in translation.alternatives)


def test_no_word_moves_into_brackets(marker):
    words = {
        "Liste": "list",
        "Datei": "file",
        "Rolle": "role",
        "Sicht": "view",
        "zeigen": "show",
        "öffnen": "open",
    }
    nouns, verbs = list(words)[:4], list(words)[4:]
    pairs = [(f"{noun} {verb}", f"{words[verb]} {words[noun]}") for noun in nouns for verb in verbs]
    [translation] = marker([*words.items(), *pairs] * 5, "de-en").translate(["[Datei] Rolle zeigen"])
    assert all("[file]" in each.text.lower() for each in translation.alternatives)

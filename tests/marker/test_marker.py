import random

import pytest

from harness.api import Translator, load_corpus


def texts(translator, *sources):
    return [translation.text for translation in translator.translate(sources)]


def test_a_stored_sentence_gives_the_most_frequent_then_the_latest(trained):
    translator = trained([("Go", "Va"), ("Go", "Allez"), ("Go", "Va"), ("Up", "Haut"), ("Up", "Monter")])
    go, up = translator.translate(["Go", "Up"])
    assert [(other.text, other.probability) for other in go.alternatives] == [("Va", 2 / 3), ("Allez", 1 / 3)]
    assert (up.text, up.examples[0].kind) == ("Monter", "sentence")


def test_chunks_are_recombined(marker):
    (translation,) = marker.translate(["Print the row."])
    assert (translation.text, translation.coverage) == ("Imprimez la ligne.", 1)
    assert {example.kind for example in translation.examples} <= {"chunk", "template", "word"}


def test_words_take_the_order_that_train_shows(marker):
    assert texts(marker, "Open the red window.") == ["Ouvrez la fenêtre rouge."]


def test_candidates_are_ranked_with_probabilities(marker):
    (translation,) = marker.translate(["Print the red window."])
    probabilities = [other.probability for other in translation.alternatives]
    assert translation.alternatives[0].text == translation.text
    assert len({other.text for other in translation.alternatives}) == len(probabilities) > 1
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1)


def test_an_unknown_word_stays_and_lowers_coverage_and_confidence(marker):
    unknown, known = marker.translate(["Print the zorble.", "Print the row."])
    assert "zorble" in unknown.text
    assert unknown.coverage == pytest.approx(2 / 3)
    assert unknown.confidence < known.confidence
    assert ("untranslated", "zorble") in [(example.kind, example.source) for example in unknown.examples]


def test_another_form_or_the_parts_of_a_compound_stand_in(trained):
    pairs = [("Fenster", "window"), ("Farbe", "colour"), ("Tabelle", "table")]
    assert [text.lower() for text in texts(trained(pairs, "de-en"), "Fensterfarbe", "Tabellen")] == [
        "window colour",
        "table",
    ]


def test_word_translations_limits_the_options(trained):
    pairs = [("bank", target) for target in ("rive", "banque", "banque", "talus")]
    counts = [
        len(trained(pairs, word_translations=most).translate(["bank!"])[0].alternatives) for most in (1, 2, 5)
    ]
    assert counts == [1, 2, 3]


def test_sequential_alignment_needs_matching_categories(trained):
    pairs = [("open the door", "ouvrez la porte"), ("click the door", "cliquez sur la porte")]
    shares = [
        trained(pairs, alignment=way).system.facts()["pairs_with_fragments_percent"]
        for way in ("sequential", "scored")
    ]
    assert shares == [50, 100]


def test_corrections_override_words_and_the_chunks_that_hold_them(trained, pairs, tmp_path):
    file = tmp_path / "corrections.tsv"
    file.write_text(
        "row\trangée\nzorble\tZorbleX\nred window\tlucarne\nthe\t" + texts(trained(pairs), "the")[0],
        encoding="utf-8",
    )
    translator = trained(pairs, corrections=file)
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


def test_another_system_supplies_the_dictionary_and_unknown_words(trained, pairs, tmp_path):
    engine = tmp_path / "engine.py"
    engine.write_text(ENGINE, encoding="utf-8")
    translator = trained(pairs, dictionary="glossary", plugins=[engine])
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


def test_a_saved_system_translates_the_same_without_its_files(trained, pairs, tmp_path):
    file = tmp_path / "corrections.tsv"
    file.write_text("row\trangée\n", encoding="utf-8")
    translator = trained(pairs, corrections=file)
    translator.save(tmp_path / "model")
    file.unlink()
    sources = ["Print the row.", "Open the file.", "Move the red windows!"]
    assert Translator.load(tmp_path / "model").translate(sources) == translator.translate(sources)


@pytest.mark.parametrize("alignment", ["scored", "sequential"])
@pytest.mark.parametrize(
    "pair", [(".", "."), ("the", "le"), ("a", ""), ("", "a"), ("word " * 300, "mot " * 300)]
)
def test_it_trains_on_next_to_nothing(trained, pair, alignment):
    assert texts(trained([pair], alignment=alignment), "", " ", "%s", "other text") == [
        "",
        " ",
        "%s",
        "other text",
    ]


def test_scripts_without_spaces(trained):
    verbs, nouns = (
        {"open": "打开", "close": "关闭", "print": "打印"},
        {"file": "文件", "page": "页面", "table": "表格"},
    )
    pairs = [(f"{verb} {noun}", verbs[verb] + nouns[noun]) for verb in verbs for noun in nouns]
    held_out = pairs.pop(4)
    assert texts(trained(pairs, "en-zh"), held_out[0]) == [held_out[1]]
    assert texts(trained([pair[::-1] for pair in pairs], "zh-en"), held_out[1]) == [held_out[0]]


@pytest.fixture(scope="module")
def real(trained):
    corpus = load_corpus()
    return trained([(pair.source, pair.target) for pair in corpus.train]), [
        pair.source for pair in corpus.dev
    ]


def test_a_result_does_not_depend_on_its_batch(real):
    translator, sources = real
    assert translator.translate(sources[:40]) == [
        translator.translate([source])[0] for source in sources[:40]
    ]


def test_any_jumble_keeps_its_placeholders_and_gives_some_text(real):
    translator, sources = real
    chance = random.Random(1)
    words = [word for source in sources for word in source.split() if "%" not in word]
    jumbles = [
        " ".join(chance.choice([*chance.sample(words, 6), "%s", "%d"]) for _ in range(length))
        for length in [*range(1, 12)] * 8 + [2000]
    ]
    for source, text in zip(jumbles, texts(translator, *jumbles), strict=True):
        assert text.strip()
        assert [part[0] for part in text.split("%")[1:]] == [part[0] for part in source.split("%")[1:]]


def test_a_run_says_when_function_words_were_induced(cli, small_corpus, tmp_path):
    (tmp_path / "markers.toml").write_text('[qaa]\ndeterminer = "the a"\n', encoding="utf-8")
    arguments = ["--corpus", small_corpus, "--langs", "qaa-qab", "--set", "marker.markers=markers.toml"]
    report = cli(
        "run", *arguments, "--systems", "fuzzy,marker", "--metrics", "chrf", "--no-html", "--format", "json"
    ).json
    marker, fuzzy = (report["systems"][name] for name in ("marker", "fuzzy"))
    assert ["qab" in note for note in marker["notes"] if "induced" in note] == [True]
    assert marker["scores"]["chrf"]["value"] > fuzzy["scores"]["chrf"]["value"] + 5


@pytest.mark.parametrize(
    ("source", "usual", "rare", "expected"),
    [
        ("kann", "cannot", "can", "can"),
        ("kein", "a", "no", "no"),
        ("ungültig", "not valid", "valid", "not valid"),
    ],
)
def test_a_negation_is_neither_invented_nor_lost(trained, source, usual, rare, expected):
    translator = trained([(source, usual), (source, usual), (source, rare)], "de-en")
    assert texts(translator, f"{source}!") == [f"{expected}!"]


def test_a_compound_keeps_all_of_its_translation(trained):
    things = {"Rolle": "role", "Datei": "file", "Sicht": "view"}
    pairs = [
        (f"{state} {thing}", f"{english} {things[thing]}")
        for thing in things
        for state, english in (("neue", "new"), ("alte", "old"))
    ]
    pairs += [("neue Rollenart", "new role type"), ("Sicht ohne Rollenart", "view without role type")]
    assert texts(trained(pairs, "de-en"), "alte Rollenart") == ["old role type"]


def test_a_label_gets_no_article(real):
    assert texts(real[0], "cell", "tag") == ["cellule", "étiquette"]

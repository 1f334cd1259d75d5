"""marker-2004 and edgar-1999 do what their papers describe, and no more."""

import json

import pytest

BOTH = pytest.mark.parametrize("name", ["marker-2004", "edgar-1999"])


def one(translator, source):
    [translation] = translator.translate([source])
    return translation


def pieces(translation):
    return [(example.kind, example.source) for example in translation.examples]


@BOTH
def test_it_holds_no_language_model_and_no_weights(on_toy_corpus, name):
    assert not {"weights", "word_model", "class_model", "order"} & on_toy_corpus(name).system.save().keys()


@BOTH
def test_a_word_that_matches_nothing_stays(on_toy_corpus, name):
    translation = one(on_toy_corpus(name), "Open the zorblax.")
    assert translation.text == "Ouvrez le zorblax."
    assert ("unmatched", "zorblax") in pieces(translation)


def test_marker_keeps_the_order_of_the_source(on_toy_corpus):
    assert one(on_toy_corpus("marker-2004"), "Close the green table.").text == "Fermez le vert tableau."


def test_marker_takes_the_longest_fragment_however_rare(trained):
    pairs = [("file", "fichier"), ("red", "rouge")] * 5 + [("Open the red file", "Ouvrez le dossier pourpre")]
    translation = one(trained("marker-2004", [*pairs, ("Close", "Fermez")]), "Close the red file")
    assert translation.text == "Fermez le dossier pourpre"
    assert ("chunk", "the red file") in pieces(translation)


def test_marker_ranks_by_the_product_of_relative_frequencies(trained):
    pairs = [("bank", "banque")] * 3 + [("bank", "rive")] + [("left", "gauche")] * 2 + [("left", "parti")]
    ranked = one(trained("marker-2004", pairs), "bank, left").alternatives
    assert [each.text for each in ranked] == [
        "banque, gauche",
        "banque, parti",
        "rive, gauche",
        "rive, parti",
    ]
    assert [each.probability for each in ranked] == pytest.approx([6 / 12, 3 / 12, 2 / 12, 1 / 12])


def test_marker_takes_a_glossary_as_corrections_and_does_not_save_it(cli, on_toy_corpus, tmp_path):
    on_toy_corpus("marker-2004").save(tmp_path / "model")
    terms = "en\tfr\tstatus\ntable\tgrille\tpreferred\ngreen\tglauque\tforbidden\n"
    (tmp_path / "terms.tsv").write_text(terms, encoding="utf-8")
    (tmp_path / "in.txt").write_text("Close the green table.\n", encoding="utf-8")
    command = "translate", "--model", "model", "in.txt"
    assert cli(*command, "--glossary", "terms.tsv", "--save", "model").out == "Fermez le vert grille.\n"
    assert cli(*command).out == "Fermez le vert tableau.\n"


def test_edgar_reorders_by_a_template_and_matches_by_lexeme(on_toy_corpus):
    translation = one(on_toy_corpus("edgar-1999"), "Closing the green table.")
    assert translation.text == "Fermez le tableau vert."
    assert "template" in dict(pieces(translation))
    assert any("lexeme" in example.note for example in translation.examples)


def test_edgar_generalises_a_long_example(trained, toy_pairs):
    long = "Once all else is done and nothing more remains to do, close the {} at once"
    french = "Quand tout sera fini, fermez aussitôt le {} sans tarder"
    translator = trained("edgar-1999", [*toy_pairs, (long.format("file"), french.format("fichier"))])
    translation = one(translator, long.format("button"))
    assert translation.text == french.format("bouton")
    assert [kind for kind, _ in pieces(translation)] == ["case", "template"]


def test_edgar_generates_the_form_that_the_source_needs(trained):
    nouns = {"file": "fichier", "button": "bouton", "menu": "volet", "frame": "cadre"}
    plurals = [(f"{noun}s", f"{nom}s") for noun, nom in nouns.items() if noun != "frame"]
    translation = one(trained("edgar-1999", [*plurals, *nouns.items(), ("borders", "cadres")]), "frames")
    assert (translation.text, pieces(translation)[-1]) == ("cadres", ("refinement", "cadre"))


def test_edgar_lets_parts_of_other_examples_outvote_its_own(trained):
    others = {"links": "left", "rechts": "right", "oben": "up"}
    pairs = [("Gangwahl", "Shift selection"), *others.items()]
    pairs += [(f"Gangwahl {word}", f"Gears {english}") for word, english in others.items()]
    assert one(trained("edgar", pairs, "de-en"), "Gangwahl").text == "Shift selection"
    translation = one(trained("edgar-1999", pairs, "de-en"), "Gangwahl")
    assert (translation.text, pieces(translation)) == ("Gears", [("case", "gangwahl")])


@pytest.mark.parametrize(
    ("known", "expected"), [(0, "{} {} {}"), (1, "{} {} switch"), (2, "{} position switch")]
)
def test_edgar_half_translates_the_papers_compound(trained, shared, known, expected):
    worked = json.loads((shared / "papers/worked-examples.json").read_text(encoding="utf-8"))["compound"]
    pairs = [
        ("Stecker", "Connector"),
        *zip(worked["parts"][::-1], ["switch", "position"][:known], strict=False),
    ]
    translation = one(trained("edgar-1999", pairs, "de-en"), f"Stecker - {worked['word']}")
    assert translation.text.lower() == "connector - " + expected.format(*worked["parts"])
    assert translation.coverage == (1 + known) / 4


def test_a_run_shows_three_families_and_names_the_modernised_forms(cli, small_corpus):
    systems = "copy,stm,marker-2004,marker"
    result = cli("run", "--corpus", small_corpus, "--systems", systems, "--metrics", "chrf", "--no-html")
    printed = " ".join(result.out.split())
    for row in ("stm memory", "marker-2004 published", "marker modern", "copy -"):
        assert row in printed
    assert "marker is the modernised marker-2004." in printed

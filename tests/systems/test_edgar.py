import json
from functools import partial

import pytest


@pytest.fixture(scope="module")
def edgar(trained):
    return partial(trained, "edgar")


def one(translator, source):
    [translation] = translator.translate([source])
    return translation


def kinds(translation):
    return {example.kind for example in translation.examples}


@pytest.fixture(scope="module")
def toy(on_toy_corpus):
    return on_toy_corpus("edgar")


def test_a_template_reorders_words_that_were_never_seen_together(toy):
    translation = one(toy, "Close the green table.")
    assert translation.text == "Fermez le tableau vert."
    assert {"case", "template"} <= kinds(translation)
    assert translation.coverage == 1


def test_an_unknown_word_stays_fills_a_variable_and_lowers_coverage(toy):
    translation = one(toy, "Open the red Zorblat.")
    assert translation.text == "Ouvrez le Zorblat rouge."
    assert translation.coverage == 0.75
    assert "unmatched" in kinds(translation)


def test_an_unseen_form_is_matched_by_its_lexeme(toy):
    translation = one(toy, "Closing the frame.")
    assert translation.text == "Fermez le cadre."
    assert any("lexeme" in example.note for example in translation.examples)


def test_refinement_gives_a_lexeme_the_form_that_its_source_and_neighbours_need(edgar):
    nouns = {"file": "fichier", "button": "bouton", "menu": "volet", "frame": "cadre", "table": "tableau"}
    pairs = [(f"the {noun}s", f"les {nom}s") for noun, nom in nouns.items() if noun != "frame"]
    pairs += [(f"the {noun}", f"le {nom}") for noun, nom in nouns.items()]
    translation = one(edgar([*pairs, *nouns.items(), ("the borders", "les cadres")]), "the frames")
    assert translation.text == "les cadres"
    assert "refinement" in kinds(translation)


def test_a_name_in_mixed_case_is_not_taken_for_a_compound(toy):
    assert one(toy, "Open the FileButton.").text == "Ouvrez le FileButton."
    assert "compound" in kinds(one(toy, "Open the filebutton."))


@pytest.mark.parametrize("name", ["edgar-1999", "edgar"])
def test_the_papers_compound_is_translated_by_its_parts(trained, name, shared):
    worked = json.loads((shared / "papers/worked-examples.json").read_text(encoding="utf-8"))["compound"]
    pairs = zip(worked["parts"], ("park", "position", "switch"), strict=True)
    translation = one(trained(name, pairs, "de-en"), worked["word"])
    assert translation.text == "Park position switch"
    assert translation.examples[0].target == " + ".join(worked["parts"])


def test_real_text_needs_templates_of_several_levels_and_some_that_swap(on_default_corpus, default_corpus):
    translator = on_default_corpus("edgar")
    translations = translator.translate(pair.source for pair in default_corpus.dev[:100])
    assert any("level 2" in example.note for each in translations for example in each.examples)
    assert translator.system.facts()["swapping_templates"] > 0

import json
from itertools import product

import pytest
from sacrebleu import corpus_bleu

from harness.api import Languages, Pair, Training, Translator, load_corpus, train

NOUNS = {"file": "fichier", "button": "bouton", "menu": "volet", "frame": "cadre", "table": "tableau"}
COLOURS = {"red": "rouge", "green": "vert", "black": "noir", "yellow": "jaune"}
VERBS = {"Open": "Ouvrez", "Close": "Fermez", "Move": "Déplacez"}


def edgar(pairs, source="en", target="fr"):
    return train("edgar", Training(Languages(source, target), [Pair(*pair) for pair in pairs]))


def one(translator, source):
    [translation] = translator.translate([source])
    return translation


def kinds(translation):
    return {example.kind for example in translation.examples}


@pytest.fixture(scope="module")
def toy():
    """`table` is never seen with a colour, nor `frame` in the plural with a verb."""
    pairs = [*NOUNS.items(), *COLOURS.items(), *VERBS.items(), ("the frames", "les cadres")]
    for (verb, verbe), (noun, nom) in product(VERBS.items(), NOUNS.items()):
        pairs += [
            (f"{verb} the {noun}.", f"{verbe} le {nom}."),
            (f"{verb} {noun} 3 of %s", f"{verbe} le {nom} 3 de %s"),
        ]
        if noun != "table":
            pairs += [(f"{verb} the {en} {noun}.", f"{verbe} le {nom} {fr}.") for en, fr in COLOURS.items()]
    pairs += [(f"Open the {noun}s.", f"Ouvrez les {NOUNS[noun]}s.") for noun in ("file", "button", "menu")]
    return edgar(pairs)


@pytest.fixture(scope="module")
def real():
    corpus = load_corpus()
    return corpus, train("edgar", corpus)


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


def test_refinement_gives_a_lexeme_the_form_that_its_source_and_neighbours_need():
    pairs = [(f"the {noun}s", f"les {nom}s") for noun, nom in NOUNS.items() if noun != "frame"]
    pairs += [(f"the {noun}", f"le {nom}") for noun, nom in NOUNS.items()]
    translation = one(edgar([*pairs, *NOUNS.items(), ("the borders", "les cadres")]), "the frames")
    assert translation.text == "les cadres"
    assert "refinement" in kinds(translation)


def test_a_name_in_mixed_case_is_not_taken_for_a_compound(toy):
    assert one(toy, "Open the FileButton.").text == "Ouvrez le FileButton."
    assert "compound" in kinds(one(toy, "Open the filebutton."))


def test_numbers_and_placeholders_are_those_of_the_input(toy):
    assert one(toy, "Move frame 1,250 of {name}").text == "Déplacez le cadre 1,250 de {name}"


def test_the_papers_compound_is_translated_by_its_parts(shared):
    worked = json.loads((shared / "papers/worked-examples.json").read_text(encoding="utf-8"))["compound"]
    pairs = zip(worked["parts"], ("park", "position", "switch"), strict=True)
    translation = one(edgar(pairs, "de", "en"), worked["word"])
    assert translation.text == "Park position switch"
    assert translation.examples[0].target == " + ".join(worked["parts"])


@pytest.mark.parametrize(
    ("source", "target", "pairs", "query", "expected"),
    [
        (
            "en",
            "zh",
            [("open", "打开"), ("file", "文件"), ("close file", "关闭文件")],
            "open file",
            "打开文件",
        ),
        ("ja", "en", [("赤", "red"), ("本", "book"), ("赤車", "red car")], "赤本", "red book"),
        ("en", "th", [("open", "เปิด"), ("file", "แฟ้ม"), ("close file", "ปิดแฟ้ม")], "open file", "เปิดแฟ้ม"),
        ("qaa", "qab", [("ka", "mo"), ("lu", "ni"), ("ka te", "mo ra")], "ka lu", "mo ni"),
        ("en", "fr", [("Yes", "Oui")], "Other words", "Other words"),
        ("en", "fr", [("...", "1")], "Yes", "Yes"),
    ],
)
def test_tiny_corpora_and_other_scripts(source, target, pairs, query, expected):
    assert one(edgar(pairs, source, target), query).text == expected


@pytest.mark.parametrize("source", ["", " \t", "%s", "?", "\u200b"])
def test_text_with_no_words_is_unchanged(toy, source):
    assert one(toy, source).text == source


def test_a_very_long_segment_is_translated_throughout(toy):
    translation = one(toy, " ".join(["Close the green frame."] * 500))
    assert translation.text == " ".join(["Fermez le cadre vert."] * 500)


def test_on_real_text_it_is_far_ahead_of_a_memory(real):
    corpus, translator = real
    sources, references = [pair.source for pair in corpus.dev], [[pair.target for pair in corpus.dev]]
    translations = translator.translate(sources)
    recalled = train("stm", corpus).translate(sources)
    ours, memory = (
        corpus_bleu([each.text for each in part], references).score for part in (translations, recalled)
    )
    assert ours > memory + 8
    notes = " ".join(example.note for each in translations for example in each.examples)
    assert "level 2" in notes
    assert translator.system.facts()["swapping_templates"] > 0
    for translation in translations:
        shares = [alternative.probability for alternative in translation.alternatives]
        assert translation.alternatives[0].text == translation.text
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) == pytest.approx(1)


def test_a_saved_system_gives_the_same_answers_in_any_order(real, tmp_path):
    corpus, translator = real
    sources = [pair.source for pair in corpus.dev[:40]]
    translator.save(tmp_path / "edgar")
    assert Translator.load(tmp_path / "edgar").translate(sources[::-1]) == translator.translate(sources)[::-1]

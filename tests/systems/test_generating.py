"""What holds for every system that builds new translations."""

import random
from itertools import product

import pytest
from sacrebleu import corpus_bleu

from harness.api import Translator


@pytest.fixture(params=["marker-2004", "edgar-1999", "marker", "edgar", "hybrid"])
def name(request):
    return request.param


@pytest.fixture
def toy(on_toy_corpus, name):
    return on_toy_corpus(name)


@pytest.fixture
def real(on_default_corpus, name):
    return on_default_corpus(name)


def texts(translator, *sources):
    return [translation.text for translation in translator.translate(sources)]


@pytest.mark.parametrize("name", ["marker-2004", "marker", "edgar", "hybrid"])
def test_a_stored_sentence_gives_the_most_frequent_translation_then_the_latest(trained, name):
    translator = trained(name, [("Save", target) for target in ("Sauver", "Garder", "Sauver", "Enregistrer")])
    [translation] = translator.translate(["Save"])
    ranked = [(each.text, each.probability) for each in translation.alternatives]
    assert ranked == [("Sauver", 0.5), ("Enregistrer", 0.25), ("Garder", 0.25)]
    assert (translation.text, translation.confidence, translation.examples[0].kind) == (
        "Sauver",
        1,
        "sentence",
    )


@pytest.mark.parametrize("name", ["edgar-1999", "marker", "edgar", "hybrid"])
def test_words_never_seen_together_take_the_order_that_train_shows(toy):
    [translation] = toy.translate(["Close the green table."])
    assert (translation.text, translation.coverage) == ("Fermez le tableau vert.", 1)


def test_an_unknown_word_stays_and_lowers_coverage_and_confidence(toy):
    unknown, known = toy.translate(["Open the green zorblax.", "Open the green table."])
    assert "zorblax" in unknown.text
    assert unknown.coverage == 0.75
    assert unknown.confidence < known.confidence
    assert ("zorblax", "zorblax") in [(example.source, example.target) for example in unknown.examples]


def test_numbers_placeholders_and_urls_are_those_of_the_input(toy, name):
    numbered, linked = texts(toy, "Move frame 1,250 of {name}", "Open https://example.org/a?b=1")
    # As published, marker adds no marker that the source lacks.
    article = "" if name == "marker-2004" else "le "
    assert numbered == f"Déplacez {article}cadre 1,250 de {{name}}"
    assert "https://example.org/a?b=1" in linked


def test_text_with_no_words_is_unchanged(toy):
    sources = ["", " \t", "%s", "?", "\u200b"]
    assert texts(toy, *sources) == sources


def test_a_very_long_segment_is_translated_throughout(toy, name):
    expected = "Fermez le vert tableau." if name == "marker-2004" else "Fermez le tableau vert."
    assert texts(toy, " ".join(["Close the green table."] * 200)) == [" ".join([expected] * 200)]


@pytest.mark.parametrize(
    "pair",
    [(".", "."), ("...", "1"), ("the", "le"), ("a", ""), ("", "a"), ("word " * 300, "mot " * 300)],
    ids=range(6),
)
def test_it_trains_on_next_to_nothing(trained, name, pair):
    sources = [" ", "%s", "other text"]
    assert texts(trained(name, [pair]), *sources) == sources


@pytest.mark.parametrize(
    ("language", "words"),
    [("zh", "打开 关闭 移动 文件 菜单 表格"), ("ja", "開 閉 動 本 窓 表"), ("qaa", "ka_ lu_ te_ mo ni ra")],
)
def test_other_scripts_and_languages_without_a_list(trained, name, language, words):
    known = dict(zip(["open", "close", "move", "file", "menu", "table"], words.split(), strict=True))
    *seen, (english, other) = [
        (f"{verb} {noun}", (known[verb] + known[noun]).replace("_", " "))
        for verb, noun in product(list(known)[:3], list(known)[3:])
    ]
    assert texts(trained(name, seen, f"en-{language}"), english) == [other]
    assert texts(trained(name, [pair[::-1] for pair in seen], f"{language}-en"), other) == [english]


@pytest.mark.parametrize("name", ["marker", "edgar", "hybrid"])
@pytest.mark.parametrize(("source", "usual", "rare"), [("kann", "cannot", "can"), ("kein", "a", "no")])
def test_a_negation_is_neither_invented_nor_lost(trained, name, source, usual, rare):
    translator = trained(name, [(source, rare), (source, usual), (source, usual)], "de-en")
    assert texts(translator, f"{source}!") == [f"{rare}!"]


@pytest.mark.parametrize("name", ["marker", "edgar", "hybrid"])
def test_on_real_text_it_is_far_ahead_of_a_memory(real, on_default_corpus, default_corpus):
    dev = default_corpus.dev[:150]
    ours, memory = (
        corpus_bleu(texts(translator, *(pair.source for pair in dev)), [[pair.target for pair in dev]]).score
        for translator in (real, on_default_corpus("fuzzy"))
    )
    assert ours > memory + 15


def test_any_jumble_keeps_its_placeholders_and_has_ranked_candidates(real, default_corpus):
    chance = random.Random(1)
    words = [word for pair in default_corpus.dev for word in pair.source.split() if "%" not in word]
    words += list("§\\\0'\"-…中😀") * 10
    jumbles = [
        " ".join(chance.choice([*chance.sample(words, 6), "%s", "%d"]) for _ in range(length))
        for length in [*range(1, 12)] * 5 + [500]
    ]
    for source, translation in zip(jumbles, real.translate(jumbles), strict=True):
        ranked = [each.text for each in translation.alternatives]
        probabilities = [each.probability for each in translation.alternatives]
        assert translation.text == ranked[0] != ""
        assert len(set(ranked)) == len(ranked)
        assert probabilities == sorted(probabilities, reverse=True)
        assert 0 < sum(probabilities) <= 1 + 1e-9
        assert [part[0] for part in ranked[0].split("%")[1:]] == [part[0] for part in source.split("%")[1:]]


def test_a_saved_system_gives_the_same_answers_whatever_the_batch(real, default_corpus, tmp_path):
    sources = [pair.source for pair in default_corpus.dev[:40]]
    real.save(tmp_path / "model")
    loaded = Translator.load(tmp_path / "model")
    assert [loaded.translate([source])[0] for source in sources[::-1]] == real.translate(sources)[::-1]

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sacrebleu import corpus_bleu

from harness.api import Languages, Pair, Training, Translator, load_corpus, train

NOUNS = {"file": "fichier", "button": "bouton", "menu": "volet", "frame": "cadre", "table": "tableau"}
COLOURS = {"red": "rouge", "green": "vert", "black": "noir", "yellow": "jaune"}
VERBS = {"Open": "Ouvrez", "Close": "Fermez", "Move": "Déplacez"}


def hybrid(pairs, source="en", target="fr", dev=(), **options):
    parts = ([Pair(*pair) for pair in part] for part in (pairs, dev))
    return train("hybrid", Training(Languages(source, target), *parts), options=options)


def one(translator, source):
    [translation] = translator.translate([source])
    return translation


def toy_pairs():
    """`table` is never seen with a colour."""
    pairs = [*NOUNS.items(), *COLOURS.items(), *VERBS.items(), ("Open the picture.", "Ouvrez le document.")]
    for (verb, verbe), (noun, nom) in product(VERBS.items(), NOUNS.items()):
        pairs += [
            (f"{verb} the {noun}.", f"{verbe} le {nom}."),
            (f"{verb} {noun} 3 of %s", f"{verbe} le {nom} 3 de %s"),
        ]
        if noun != "table":
            pairs += [(f"{verb} the {en} {noun}.", f"{verbe} le {nom} {fr}.") for en, fr in COLOURS.items()]
    return pairs


@pytest.fixture(scope="module")
def toy():
    return hybrid(toy_pairs())


@pytest.fixture(scope="module")
def real():
    corpus = load_corpus()
    corpus = replace(corpus, dev=corpus.dev[:80], test=corpus.test[:150])
    translator = train("hybrid", corpus)
    return corpus, translator, translator.translate(pair.source for pair in corpus.test)


def test_words_never_seen_together_are_put_in_the_target_order(toy):
    translation = one(toy, "Close the green table.")
    assert (translation.text, translation.coverage) == ("Fermez le tableau vert.", 1)


def test_an_exact_match_gives_the_most_frequent_then_the_latest_translation():
    system = hybrid([("Save", "Sauver"), ("Save", "Garder"), ("Save", "Sauver"), ("Save", "Enregistrer")])
    translation = one(system, "Save")
    assert [(each.text, each.probability) for each in translation.alternatives] == [
        ("Sauver", 0.5),
        ("Enregistrer", 0.25),
        ("Garder", 0.25),
    ]
    assert (translation.confidence, translation.examples[0].kind) == (1, "sentence")


def test_a_close_match_is_kept_as_a_frame_even_when_its_order_is_out_of_reach():
    matches = [
        (f"now open my {noun}", f"{nom} : ouvrez vite mon") for noun, nom in NOUNS.items() if noun != "file"
    ]
    words = [*NOUNS.items(), ("now", "vite"), ("open", "ouvrez"), ("my", "mon")]
    translation = one(hybrid([*words, *matches], window=0), "now open my file")
    assert translation.text == "fichier : ouvrez vite mon"
    frame, filler = translation.examples
    assert (frame.kind, filler.source, filler.target) == ("frame", "file", "fichier")
    assert (frame.source, frame.target) in matches


def test_the_examples_most_like_the_input_choose_the_sense():
    fillers = ["now", "here", "again", "today", "first", "twice"]
    pairs = [(word, word.upper()[::-1].lower()) for word in fillers]
    for filler, translated in list(pairs):
        pairs += [
            (f"keyboard shortcut {filler} key", f"clavier raccourci {translated} touche"),
            (f"database index {filler} key", f"base sommaire {translated} clé"),
        ]
    system = hybrid(pairs)
    assert one(system, "keyboard now here again first key").text.endswith("touche")
    assert one(system, "database now here again first key").text.endswith("clé")


def test_numbers_placeholders_and_urls_pass_through(toy):
    assert one(toy, "Move button 17.5 of {name}").text == "Déplacez le bouton 17.5 de {name}"
    assert "https://example.org/a?b=1" in one(toy, "Open https://example.org/a?b=1").text


def test_arguments_that_a_program_fills_in_turn_are_not_swapped():
    pairs = [
        (f"%s {noun} %s {colour}", f"%s {fr} %s {nom}")
        for noun, nom in NOUNS.items()
        for colour, fr in COLOURS.items()
    ]
    translation = one(hybrid(pairs), "%d file %s red")
    assert all(each.text.index("%d") < each.text.index("%s") for each in translation.alternatives)


def test_a_word_that_train_leaves_out_is_still_not_translated_by_nothing():
    system = hybrid([*NOUNS.items(), *((f"please {noun}", nom) for noun, nom in NOUNS.items())] * 3)
    assert all(
        each.text for source in ("please", "please please") for each in one(system, source).alternatives
    )


def test_an_unknown_name_is_not_taken_for_a_word_like_it(toy):
    assert "Pictures" in one(toy, "Close the Pictures.").text
    assert "Volent" in one(toy, "Volent").text


def test_an_unknown_word_stays_and_lowers_coverage(toy):
    translation = one(toy, "Open the green zorblax.")
    assert "zorblax" in translation.text
    assert translation.coverage == 0.75
    assert translation.confidence < one(toy, "Open the green table.").confidence


@pytest.mark.parametrize(
    ("word", "wanted", "kind"),
    [("pictures", "document", "related word"), ("documents", "document", "cognate")],
)
def test_an_unknown_word_borrows_from_a_known_one(toy, word, wanted, kind):
    translation = one(toy, f"Close the {word}.")
    assert translation.text == f"Fermez le {wanted}."
    assert kind in {example.kind for example in translation.examples}


def test_an_unknown_compound_is_translated_in_parts():
    system = hybrid(
        [("Tabelle", "table"), ("Rahmen", "border"), ("der Rahmen", "the border")] * 2, "de", "en"
    )
    assert one(system, "der Tabellenrahmen").text.lower() == "the table border"


def test_a_script_without_spaces():
    verbs, nouns = (
        {"Open": "打开", "Close": "关闭", "Move": "移动"},
        {"file": "文件", "menu": "菜单", "table": "表格"},
    )
    pairs = [(f"{verb} {noun}", verbs[verb] + nouns[noun]) for verb, noun in product(verbs, nouns)]
    *seen, (source, target) = pairs
    assert one(hybrid(seen, "en", "zh"), source).text == target
    assert one(hybrid([pair[::-1] for pair in seen], "zh", "en"), target).text == source


@pytest.mark.parametrize(
    "pairs", [[("a", "b")], [("", "")], [("a", "")], [("a " * 2000, "b " * 2000)]], ids=range(4)
)
def test_any_train_and_dev_will_do(pairs):
    system = hybrid(pairs, dev=[("a a", "b"), ("", ""), ("c", ""), ("a " * 100, "b")])
    assert [each.text for each in system.translate(["", "  ", "zorblax 7"])] == ["", "  ", "zorblax 7"]


def test_a_very_long_segment_is_translated_whole(toy):
    translation = one(toy, " ".join(["Close the green table."] * 100))
    assert translation.text == " ".join(["Fermez le tableau vert."] * 100)


def test_any_input_has_a_ranked_translation(real):
    corpus, translator, _ = real
    draw = random.Random(1)
    words = [word for pair in corpus.train[:300] for word in pair.source.split()] + list("§%\\\0'\"-…中😀")
    sources = [draw.choice([" ", ""]).join(draw.choices(words, k=draw.randint(1, 70))) for _ in range(20)]
    for translation in translator.translate(sources):
        probabilities = [each.probability for each in translation.alternatives]
        assert translation.text == translation.alternatives[0].text != ""
        assert probabilities == sorted(probabilities, reverse=True)
        assert 0 < sum(probabilities) <= 1 + 1e-9


def test_it_is_far_better_than_the_memory_on_real_text(real):
    corpus, _, translations = real
    memory = train("fuzzy", corpus).translate(pair.source for pair in corpus.test)
    references = [[pair.target for pair in corpus.test]]
    ours, theirs = (
        corpus_bleu([each.text for each in made], references).score for made in (translations, memory)
    )
    assert ours > theirs + 15


def test_confidence_is_higher_where_it_is_right(real):
    corpus, _, translations = real
    confidences = {True: [], False: []}
    for pair, translation in zip(corpus.test, translations, strict=True):
        if translation.confidence < 1:
            confidences[translation.text == pair.target].append(translation.confidence)
    assert np.mean(confidences[True]) > np.mean(confidences[False]) + 0.02


def test_every_example_shown_is_a_training_pair(real):
    corpus, _, translations = real
    stored = {f"{pair.source} → {pair.target}" for pair in corpus.train}
    notes = [
        each.note for translation in translations for each in translation.examples if each.kind == "phrase"
    ]
    assert notes
    assert {note.removeprefix("as in: ") for note in notes} <= stored


def test_a_saved_system_translates_alike_in_any_order(real, tmp_path):
    corpus, translator, translations = real
    translator.save(tmp_path / "hybrid.model")
    loaded = Translator.load(tmp_path / "hybrid.model")
    assert loaded.translate(pair.source for pair in corpus.test[:40][::-1]) == translations[:40][::-1]


def test_tuning_follows_dev():
    """Train has both ways of saying it, and dev prefers the rarer."""
    things = [f"item{letter}{other}" for letter in "abcdefghij" for other in "klmnopqrst"]
    pairs = [(thing, f"x{thing}") for thing in things]
    pairs += [
        (f"open {thing}", f"ouvrir {'le ' * (place % 3 == 0)}x{thing}")
        for place, thing in enumerate(things[:30])
    ]
    dev = [(f"open {thing}", f"ouvrir le x{thing}") for thing in things[30:-1]]
    source, wanted = f"open {things[-1]}", f"ouvrir le x{things[-1]}"

    def probability(**options):
        ranked = one(hybrid(pairs, dev=dev, **options), source).alternatives
        return sum(each.probability for each in ranked if each.text == wanted)

    assert probability() > probability(tune=False) + 0.1


def test_threads_change_nothing(monkeypatch):
    learnt = []
    for cores in (1, 3):
        monkeypatch.setattr("harness.hosting.translator.available_cores", lambda cores=cores: cores)
        learnt.append(
            hybrid(toy_pairs(), dev=[("Close the red table.", "Fermez le tableau rouge.")]).system.save()
        )
    assert all(np.array_equal(table, learnt[1][name]) for name, table in learnt[0].items())

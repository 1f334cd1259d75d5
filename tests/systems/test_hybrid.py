"""What is particular to `hybrid`. See also `test_generating`."""

from functools import partial
from itertools import product

import numpy as np
import pytest

NOUNS = {"file": "fichier", "button": "bouton", "menu": "volet", "frame": "cadre", "table": "tableau"}
COLOURS = {"red": "rouge", "green": "vert", "black": "noir", "yellow": "jaune"}


@pytest.fixture
def hybrid(trained):
    return partial(trained, "hybrid")


@pytest.fixture(scope="module")
def real(on_default_corpus, default_corpus):
    return default_corpus, on_default_corpus("hybrid").translate(pair.source for pair in default_corpus.dev)


def one(translator, source):
    [translation] = translator.translate([source])
    return translation


def test_a_close_match_is_kept_as_a_frame_even_when_its_order_is_out_of_reach(hybrid):
    matches = [
        (f"now open my {noun}", f"{nom} : ouvrez vite mon") for noun, nom in NOUNS.items() if noun != "file"
    ]
    words = [*NOUNS.items(), ("now", "vite"), ("open", "ouvrez"), ("my", "mon")]
    translation = one(hybrid([*words, *matches], window=0), "now open my file")
    assert translation.text == "fichier : ouvrez vite mon"
    frame, filler = translation.examples
    assert (frame.kind, filler.source, filler.target) == ("frame", "file", "fichier")
    assert (frame.source, frame.target) in matches


def test_the_examples_most_like_the_input_choose_the_sense(hybrid):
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


def test_arguments_that_a_program_fills_in_turn_are_not_swapped(hybrid):
    pairs = [
        (f"%s {noun} %s {colour}", f"%s {fr} %s {nom}")
        for noun, nom in NOUNS.items()
        for colour, fr in COLOURS.items()
    ]
    translation = one(hybrid(pairs), "%d file %s red")
    assert all(each.text.index("%d") < each.text.index("%s") for each in translation.alternatives)


def test_a_word_that_train_leaves_out_is_still_not_translated_by_nothing(hybrid):
    system = hybrid([*NOUNS.items(), *((f"please {noun}", nom) for noun, nom in NOUNS.items())] * 3)
    assert all(
        each.text for source in ("please", "please please") for each in one(system, source).alternatives
    )


def test_an_unknown_compound_is_translated_in_parts(hybrid):
    system = hybrid([("Tabelle", "table"), ("Rahmen", "border"), ("der Rahmen", "the border")] * 2, "de-en")
    assert one(system, "der Tabellenrahmen").text.lower() == "the table border"


def test_every_example_shown_is_a_training_pair(real):
    corpus, translations = real
    stored = {f"{pair.source} → {pair.target}" for pair in corpus.train}
    notes = [
        each.note for translation in translations for each in translation.examples if each.kind == "phrase"
    ]
    assert notes
    assert {note.removeprefix("as in: ") for note in notes} <= stored


def test_tuning_follows_dev(hybrid):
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

    assert probability() > probability(tune=False) + 0.05


def test_an_unknown_word_borrows_from_a_known_one_unless_it_is_a_name(hybrid, toy_pairs):
    system = hybrid([*toy_pairs, ("Open the picture.", "Ouvrez le document.")])
    translation = one(system, "Close the pictures.")
    assert translation.text == "Fermez le document."
    assert "related word" in {example.kind for example in translation.examples}
    assert "Pictures" in one(system, "Close the Pictures.").text


@pytest.mark.parametrize("stop", [". ", "! ", "。"])
def test_no_word_moves_into_another_sentence(hybrid, stop):
    pairs = [(f"{en} {noun}", f"{nom} {fr}") for noun, nom in NOUNS.items() for en, fr in COLOURS.items()]
    translation = one(hybrid([*NOUNS.items(), *COLOURS.items(), *pairs], alternatives=20), f"Red{stop}File")
    assert all(each.text.lower().startswith(("rouge", "red")) for each in translation.alternatives)


def test_a_word_never_translated_apart_from_others_is_still_translated(hybrid):
    system = hybrid([*NOUNS.items(), *[("screen shot", "capture")] * 3])
    assert one(system, "shot").text == "capture"


def test_a_stem_takes_an_ending_that_it_was_never_seen_with(hybrid):
    nouns = {"file": "파일", "folder": "폴더", "server": "서버", "menu": "메뉴", "table": "테이블"}
    endings = {"from": "에서", "like": "처럼"}
    *seen, (english, korean) = [
        *nouns.items(),
        *((f"{word} {noun}", nouns[noun] + endings[word]) for word, noun in product(endings, nouns)),
    ]
    assert one(hybrid(seen, "en-ko"), english).text == korean
    assert one(hybrid([pair[::-1] for pair in seen], "ko-en"), korean).text == english


@pytest.mark.parametrize("pair", [("a a", "b"), ("", ""), ("c", ""), ("a " * 100, "b")], ids=range(4))
def test_any_dev_will_do(hybrid, pair):
    assert one(hybrid([("a", "b")], dev=[pair]), "a 7").text == "b 7"


def test_threads_change_nothing(hybrid, toy_pairs, monkeypatch):
    learnt = []
    for cores in (1, 3):
        monkeypatch.setattr("harness.execution.translator.available_cores", lambda cores=cores: cores)
        learnt.append(
            hybrid(toy_pairs, dev=[("Close the red table.", "Fermez le tableau rouge.")]).system.save()
        )
    np.testing.assert_equal(*learnt)

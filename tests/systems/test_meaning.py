"""Negation and confidence, in every system that checks its translations."""

from itertools import product

import numpy as np
import pytest
from sacrebleu import sentence_chrf

THINGS = {"file": "plik", "table": "wykaz", "image": "obraz", "folder": "katalog", "button": "przycisk"}
STATES = {"valid": "poprawny", "empty": "pusty", "ready": "gotowy", "open": "otwarty"}


@pytest.fixture(params=["marker", "edgar", "hybrid"])
def name(request):
    return request.param


def one(translator, source):
    [translation] = translator.translate([source])
    return translation


def statements(negator="nie"):
    """No statement is about a button."""
    pairs = [*THINGS.items(), *STATES.items()]
    for (thing, rzecz), (state, stan) in product(list(THINGS.items())[:-1], STATES.items()):
        pairs += [(f"{thing} is {state}", f"{rzecz} jest {stan}")]
        pairs += [(f"{thing} is not {state}", f"{rzecz} {negator} jest {stan}")]
    return pairs


@pytest.mark.parametrize(("language", "negator"), [("pl", "nie"), ("qaa", "mwa")])
def test_a_contraction_that_train_lacks_is_still_a_negation(trained, name, language, negator):
    translation = one(trained(name, statements(negator), f"en-{language}"), "button isn't ready")
    assert translation.text == f"przycisk {negator} jest gotowy"
    assert all(negator in each.text for each in translation.alternatives)


@pytest.mark.parametrize(("language", "negator"), [("pl", "nie"), ("qaa", "mwa")])
def test_a_word_only_ever_seen_negated_does_not_bring_the_negation(trained, name, language, negator):
    pairs = statements(negator) + [
        (f"{en} was not sent", f"{pl} {negator} wysłano") for en, pl in THINGS.items()
    ]
    translation = one(trained(name, pairs, f"en-{language}"), "button was sent")
    assert "wysłano" in translation.text
    assert not any(negator in each.text.split() for each in translation.alternatives)


def test_a_negative_prefix_binds_where_train_always_translates_it(trained, name):
    pairs = [(f"{en} unsigned", f"{pl} nie podpisany") for en, pl in THINGS.items()]
    pairs += [("unsigned", "nie podpisany"), *[("signed", "podpisany")] * 5, *statements()]
    translator = trained(name, pairs, "en-pl")
    assert one(translator, "unsigned!").text == "nie podpisany!"
    assert one(translator, "button signed").text == "przycisk podpisany"


def test_a_negation_is_kept_in_a_script_without_spaces(trained, name):
    pairs = [("can", "不能"), ("can", "不能"), ("can", "能"), ("cannot", "不能"), ("open", "打开")]
    translator = trained(name, pairs, "en-zh")
    assert [one(translator, f"{word} open").text for word in ("can", "cannot")] == ["能打开", "不能打开"]


def test_a_file_of_markers_can_name_more_negators(trained, tmp_path):
    (tmp_path / "markers.toml").write_text('[qaa]\ndeterminer = "la"\nnegation = "zo"\n', encoding="utf-8")
    pairs = [("can", "zo pova"), ("can", "zo pova"), ("can", "pova")]
    assert one(trained("marker", pairs, "en-qaa", markers=tmp_path / "markers.toml"), "can!").text == "pova!"


def test_a_fault_lowers_confidence(trained, name):
    """The two translations are built alike, but one is a copy of its source."""
    words = ["open", "the", "next", "window"]
    copied, translated = (
        one(trained(name, [(word, change(word)) for word in words]), " ".join(words))
        for change in (str, lambda word: f"{word}e")
    )
    assert copied.text == "open the next window"
    assert copied.confidence < 0.7 * translated.confidence < 0.7


def test_a_copy_is_trusted_as_far_as_translators_copy_too(trained, name, toy_pairs):
    names = [
        f"{first}{last}"
        for first in ("Cob", "Fort", "Pasc", "Erl", "Hask")
        for last in ("ol", "an", "al", "yx")
    ]
    kept, changed = (
        one(trained(name, [*toy_pairs, *((word, change(word)) for word in names)]), "Zig")
        for change in (str, lambda word: word[::-1].title())
    )
    assert kept.text == changed.text == "Zig"
    assert kept.confidence > 0.75 > 0.5 > changed.confidence


def test_confidence_ranks_and_estimates_chrf_without_a_dev_set(on_default_corpus, default_corpus, name):
    known = {pair.source for pair in default_corpus.train}
    pairs = [pair for pair in default_corpus.dev if pair.source not in known]
    translations = on_default_corpus(name).translate(pair.source for pair in pairs)
    rows = np.array(
        [
            (translation.confidence, sentence_chrf(translation.text, [pair.target]).score / 100)
            for pair, translation in zip(pairs, translations, strict=True)
        ]
    )
    assert np.corrcoef(rows.argsort(axis=0).argsort(axis=0), rowvar=False)[0, 1] > 0.45
    assert rows[:, 0].mean() == pytest.approx(rows[:, 1].mean(), abs=0.08)


def test_confidence_follows_dev(trained, name):
    sources = [f"{thing} {state} {other}" for thing, state, other in product(THINGS, STATES, STATES)]
    plain = trained(name, statements(), "en-pl")
    agreeing = [(source, one(plain, source).text) for source in sources[1:]]
    high, low = (
        one(trained(name, statements(), "en-pl", dev=dev), sources[0]).confidence
        for dev in (agreeing, [(source, "xxx") for source in sources[1:]])
    )
    assert low < 0.25 < 0.85 < high < 1


@pytest.mark.parametrize("phrase", ["at most", "well short"])
def test_a_negator_that_translates_a_phrase_is_not_taken_out(trained, name, phrase):
    pairs = statements() + [
        (f"{en} {phrase} 5", f"{pl} nie więcej 5") for en, pl in list(THINGS.items())[:-1]
    ]
    assert one(trained(name, pairs, "en-pl"), f"button {phrase} 7").text == "przycisk nie więcej 7"

"""Negators from the lists, and learned from pairs."""

import json
import random

import pytest

from harness.negation import NegationCheck, Negators, Polarity
from harness.records import Languages, Pair


@pytest.mark.parametrize(
    ("language", "explicit", "implicit", "plain"),
    [
        ("en", "Isn’t", "unsaved", "under"),
        ("en", "n't", "invalid", "install"),
        ("fr", "d'aucune", "n'est", "passe"),
        ("pl", "_Nie", "nieprawidłowa", "niebieski"),
        ("cs", "nelze", "chybí", "nebo"),
        ("tr", "açılamıyor", "GEÇERSİZ", "açılıyor"),
        ("hi", "नहीं", "अमान्य", "नया"),
        ("zh-Hant", "無法開啟", "開啟失敗", "是否開啟"),
        ("th", "เปิดไม่ได้", "ล้มเหลว", "ตัวอย่าง"),
    ],
)
def test_a_token_has_one_of_three_polarities(language: str, explicit: str, implicit: str, plain: str) -> None:
    negators = Negators.listed(language)
    for answer in (negators.of_token, negators.of_text):
        assert [answer(token) for token in (plain, implicit, explicit)] == list(Polarity)


def invented_pairs(negated: str) -> list[Pair]:
    """`negated` says what an invented language does to a verb."""
    rng = random.Random(0)
    pairs = []
    for _ in range(400):
        verb, noun = ("".join(rng.choices("bdglprsaeiou", k=6)) for _ in range(2))
        is_negated = rng.random() < 0.3
        source = "do not use it" if is_negated else "use it"
        pairs.append(Pair(source, f"{negated.format(verb) if is_negated else verb} {noun}"))
    return pairs


@pytest.mark.parametrize("negated", ["mwa {}", "kw{}", "{}xy", "m'{}"])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_negators_are_learned_where_there_is_no_list(negated: str, is_reversed: bool) -> None:
    languages, pairs = Languages("en", "sw"), invented_pairs(negated)
    assert not NegationCheck.learn(languages)
    if is_reversed:
        languages, pairs = languages.reversed(), [pair.reversed() for pair in pairs]
    check = NegationCheck.from_data(json.loads(json.dumps(NegationCheck.learn(languages, pairs).as_data())))
    sides = [("never go", "go"), (negated.format("tembea"), "tembea")]
    (denied, affirmed), (denial, affirmation) = sides[::-1] if is_reversed else sides
    assert check.change(denied, affirmation) == "lost"
    assert check.change(affirmed, denial) == "added"
    assert check.change(denied, denial) is check.change(affirmed, affirmation) is None


def test_pairs_extend_a_list() -> None:
    languages = Languages("en", "de")
    assert NegationCheck.learn(languages).change("not now", "ned jetzt") == "lost"
    assert NegationCheck.learn(languages, invented_pairs("ned {}")).change("not now", "ned jetzt") is None

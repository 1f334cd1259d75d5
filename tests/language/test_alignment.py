import random

import numpy as np
import pytest

from harness.api import Languages, Pair, Training
from harness_plugins.language.alignment import Alignment, align_bitext
from harness_plugins.language.bitext import UNKNOWN, Bitext, learn_bitext


def code(pairs):
    return Bitext(learn_bitext(Training(Languages("en", "fr"), [Pair(*pair) for pair in pairs]), None))


def cipher(count, seed=1):
    """Pairs whose words translate one for one, with some neighbours swapped; and their true links."""
    draw = random.Random(seed)
    pairs, links = [], []
    for _ in range(count):
        words = draw.sample(range(60), draw.randint(2, 12))
        order = list(range(len(words)))
        for place in range(0, len(words) - 1, 2):
            if draw.random() < 0.3:
                order[place : place + 2] = place + 1, place
        pairs.append((" ".join(f"s{word}" for word in words), " ".join(f"t{words[at]}" for at in order)))
        links.append(sorted((origin, place) for place, origin in enumerate(order)))
    return pairs, links


def test_bitext_keeps_every_pair_in_order():
    bitext = code([("Open the file.", "Ouvrir le fichier."), ("", "x"), ("the", "")])
    assert [bitext.source.text(pair) for pair in range(len(bitext))] == [
        ["open", "the", "file", "."],
        [],
        ["the"],
    ]
    assert bitext.source.counts[bitext.source.ids["the"]] == 2
    assert bitext.target.encode(["le", "jamais"]).tolist() == [bitext.target.ids["le"], UNKNOWN]


def test_links_of_a_cipher_are_recovered():
    pairs, links = cipher(300)
    bitext = code(pairs)
    alignment = Alignment(align_bitext(bitext, 1))
    assert [alignment.links(pair) for pair in range(len(pairs))] == links
    source, target = bitext.source.ids["s7"], bitext.target.ids["t7"]
    assert alignment.forward.translations(source) == [(target, 1.0)]
    assert alignment.backward.probability(target, source) == 1.0
    assert alignment.backward.probability(target, bitext.source.ids["s8"]) == 0.0


def test_cognates_seen_once_are_linked_across_a_change_of_order():
    pairs, _ = cipher(100)
    alignment = Alignment(align_bitext(code([*pairs, ("electric guitar", "guitare électrique")]), 1))
    assert alignment.links(len(pairs)) == [(0, 1), (1, 0)]


def test_threads_change_nothing():
    bitext = code([(f"{source} x", f"y z {target}") for source, target in cipher(200)[0]])
    one, three = align_bitext(bitext, 1), align_bitext(bitext, 3)
    assert all(np.array_equal(one[name], three[name]) for name in one)


@pytest.mark.parametrize(
    "odd", [("", ""), ("s1", ""), ("s1 " * 2000, "t1 " * 2000)], ids=["empty", "half", "long"]
)
def test_a_pair_that_cannot_be_aligned_has_no_links_and_harms_no_other(odd):
    alignment = Alignment(align_bitext(code([odd, ("file", "fichier")]), 2))
    assert [alignment.links(0), alignment.links(1)] == [[], [(0, 0)]]
    assert Alignment(align_bitext(code([odd]), 2)).links(0) == []

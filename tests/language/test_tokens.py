import random

import pytest

from harness_plugins.language.tokens import HYPHEN, Kind, kind, normalise, spell, tokenise

PIECES = [
    *"aé É İß'’\"«»-.,:%{}\\/<>$&1٣第ですวั\u0301😀\t\n\u00a0\u202f\x1c",
    *(
        "  ",
        "%s",
        "%2$d",
        "{{ name }}",
        "{0}",
        "http://a.org/b?c=1",
        "qu'",
        "n't",
        "--all",
        "...",
        "1,5",
        "a.txt",
    ),
]


def test_any_text_comes_back_whole_and_both_routes_give_the_same_keys():
    chance = random.Random(1)
    for _ in range(3000):
        text = "".join(chance.choices(PIECES, k=chance.randrange(12)))
        tokens = tokenise(text)
        assert "".join(map(str.__add__, tokens.gaps, [*tokens.words, ""], strict=True)) == text
        assert list(tokens.keys) == normalise(text)
        assert all(key.split() == [key] for key in tokens.keys)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("L’objet « Été » jusqu'ici", ["l'", "objet", '"', "été", '"', "jusqu'", "ici"]),
        ("Don't use the user's 'd' key", ["don't", "use", "the", "user", "'s", "'", "d", "'", "key"]),
        ("Kickdown-Schalter - aus", ["kickdown", HYPHEN, "schalter", "-", "aus"]),
        ("Dateiname und -pfad", ["dateiname", "und", "-", "pfad"]),
        ("e.g. a", ["e", ".", "g", ".", "a"]),
        ("第3章です", ["第", "3", "章", "で", "す"]),
        ("об'єкт", ["об'єкт"]),
    ],
)
def test_keys(text, keys):
    assert normalise(text) == keys


@pytest.mark.parametrize(
    ("expected", "tokens"),
    [
        (Kind.NUMBER, "7 1,234.5"),
        (Kind.PLACEHOLDER, "%s %2$d %-5.2f %(Name)s %1 {Name} ${HOME} $HOME {{Name}}"),
        (Kind.URL, "https://example.org/A_b?c=1&d=2"),
        (
            Kind.CODE,
            r"-X --dry-run \watch /usr/Bin/x ~/Notes Notes.txt raw_io.c .csv &amp; </b> Me@example.org",
        ),
    ],
)
def test_protected_tokens_stay_whole_and_keep_their_case(expected, tokens):
    for token in tokens.split():
        assert normalise(f"See ({token}).") == ["see", "(", token, ")", "."]
        assert kind(token) is expected


def test_fragments_are_spelt_readably():
    assert spell(normalise("l'objet (peut-être), 第三")) == "l'objet (peut-être), 第三"

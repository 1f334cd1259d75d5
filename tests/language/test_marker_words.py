from collections import Counter

import pytest

from harness.api import HarnessError, load_corpus, split_words
from harness_plugins.language.lexemes import content_lexemes, lexeme
from harness_plugins.language.markers import Category, induce_markers, load_markers
from harness_plugins.language.subwords import CompoundSplitter

SWEDISH = '[sv]\ndeterminer = "en ett"\npreposition = ["på", "i"]\n'


@pytest.mark.parametrize("language", ["en", "fr", "de", "es", "it", "pt", "nl"])
def test_a_shipped_list_has_every_category(language):
    assert set(load_markers(language).categories.values()) == set(Category) - {Category.FUNC}


@pytest.mark.parametrize(
    ("language", "word", "category"),
    [
        ("fr_CA", "L’", "DET"),
        ("fr", "du", "PREP"),
        ("deu", "Zum", "PREP"),
        ("en", "don't", "AUX"),
        ("en", "open", None),
    ],
)
def test_words_are_found_in_any_case_and_under_any_spelling_of_the_tag(language, word, category):
    assert load_markers(language).category(word) == category


@pytest.mark.parametrize(
    "text",
    [
        SWEDISH,
        "\ufeff" + SWEDISH.replace("\n", "\r\n"),
        '[SV]\nDeterminer = "En, Ett"\npreposition = "pa\u030a i"',
    ],
)
def test_a_file_adds_a_language(tmp_path, text):
    file = tmp_path / "markers.toml"
    file.write_text(text, encoding="utf-8", newline="")
    assert load_markers("sv") is None
    assert load_markers("sv-FI", file).categories == {"en": "DET", "ett": "DET", "på": "PREP", "i": "PREP"}
    assert load_markers("en", file).signature == load_markers("en").signature


def test_the_signature_changes_with_the_words(tmp_path):
    file = tmp_path / "markers.toml"
    signatures = {load_markers("en").signature}
    for words in ("the", "the a"):
        file.write_text(f'[en]\ndeterminer = "{words}"', encoding="utf-8")
        signatures.add(load_markers("en", file).signature)
    assert len(signatures) == 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_in_another_encoding_gives_the_same_words(tmp_path, encoding):
    clean, other = tmp_path / "clean.toml", tmp_path / "other.toml"
    clean.write_text(SWEDISH, encoding="utf-8")
    other.write_text(SWEDISH, encoding=encoding)
    assert load_markers("sv", other).categories == load_markers("sv", clean).categories


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'determiner = "en"', r"\[sv\]"),
        (b'[sv]\ndeterminers = "en"', "Did you mean 'determiner'"),
        (b"[sv]\ndeterminer = 3", "words in quotes"),
        (b"en ett", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, message):
    file = tmp_path / "markers.toml"
    file.write_bytes(content)
    with pytest.raises(HarnessError, match=message):
        load_markers("sv", file)


@pytest.mark.parametrize(
    ("side", "language", "expected"),
    [("source", "en", {"the", "to", "of"}), ("target", "fr", {"de", "le", "l'"})],
)
def test_induced_words_are_mostly_function_words(side, language, expected):
    induced = set(induce_markers([getattr(pair, side) for pair in load_corpus().train]).categories)
    assert expected <= induced
    assert len(induced & load_markers(language).categories.keys()) >= 0.7 * len(induced)


def test_nothing_is_induced_from_no_text():
    assert induce_markers([]).categories == induce_markers(["", "1"]).categories == {}


def test_a_lexeme_drops_case_inflection_and_derivation():
    assert {lexeme(word, "en") for word in ("Adjustment", "adjusted", "ADJUSTS")} == {"adjust"}
    assert lexeme("Häuser", "de") == lexeme("Haus", "de")
    assert lexeme("Qapla", "tlh") == "qapla"


def test_content_lexemes_leave_out_elisions_and_keep_placeholders():
    assert content_lexemes("L’arbre qu'il a : %s", "fr", load_markers("fr")) == [lexeme("arbre", "fr"), "%s"]
    assert content_lexemes("The user's files", "en", load_markers("en")) == ["user", "file"]
    assert content_lexemes("Ett hus", "xx", None) == ["ett", "hus"]


def test_compounds_split_into_known_parts():
    counts = Counter(split_words("farbe wert wert sicherung kopie " * 3 + "fenster " * 9 + "fen ster"))
    splitter = CompoundSplitter(counts, "de", load_markers("de"))
    assert splitter.split("Farbwert") == ("farbe", "wert")
    assert splitter.split("Sicherungskopie") == ("sicherung", "kopie")
    assert splitter.split("Gartenfenster") == ("garten", "fenster")
    assert splitter.split("Fenster") == ("fenster",)
    assert CompoundSplitter({"car": 9, "pet": 9}, "en").split("carpet") == ("carpet",)


def test_a_part_that_is_a_compound_is_split_too():
    splitter = CompoundSplitter({"ausgabe": 9, "format": 9, "ausgabeformat": 2, "optionen": 9}, "de")
    assert splitter.split("Ausgabeformatoptionen") == ("ausgabe", "format", "optionen")

import random
from fractions import Fraction

import pytest
from rapidfuzz.distance import Levenshtein

from harness.api import Corpus, FuzzyIndex, Languages, Match, Pair, Translator, split_words, train
from harness.corpus.matching import BANDS, Overlap, band_of, match_test_set, unknown_words

WORDS = ["the"] * 6 + [
    "The",
    "file",
    "FILE",
    "Straße",
    "STRASSE",
    ".",
    ",",
    "%s",
    "{{ a }}",
    "{ $a }",
    "$(a b)",
    "[name]",
    "3.5",
    "文件",
    "l'",
]


def exhaustive(sources, query, count):
    words = [word.casefold() for word in split_words(query)]
    ranked = []
    for source, place in {source: place for place, source in enumerate(sources)}.items():
        stored = [word.casefold() for word in split_words(source)]
        similarity = 1 - Fraction(Levenshtein.distance(words, stored), max(len(words), len(stored), 1))
        percent = 100 if source == query else min(int(100 * similarity), 99)
        if similarity:
            match = Match(place, float(similarity), percent)
            ranked.append(((-similarity, Levenshtein.distance(query, source), -place), match))
    return [match for _, match in sorted(ranked)[:count]]


@pytest.mark.parametrize(("size", "longest"), [(0, 3), (1, 3), (400, 4), (400, 14), (6, 700)])
def test_the_index_finds_what_an_exhaustive_search_finds(size, longest):
    rng = random.Random(size + longest)
    words = WORDS * 5 + [f"rare{number}" for number in range(60)]

    def text():
        chosen = rng.choices(words, k=rng.randint(0, longest))
        return "".join(word + rng.choice([" ", " ", " ", "", "\xa0"]) for word in chosen)

    sources = [text() for _ in range(size)]
    queries = [text() for _ in range(20)] + sources[:3] + ["", "unseen", "the " * 300]
    index, expected = FuzzyIndex(sources), [exhaustive(sources, query, 4) for query in queries]
    assert index.nearest(queries, 4) == expected
    assert index.best(queries) == [matches[0] if matches else None for matches in expected]


def test_only_the_identical_string_scores_100():
    index = FuzzyIndex(["Save file", "save file", "SAVE FILE"])
    assert index.best(["save file", "Save  file"]) == [Match(1, 1.0, 100), Match(0, 1.0, 99)]


def test_the_percentage_is_rounded_down_exactly():
    stored = [str(number) for number in range(100)]
    queries = [" ".join(stored[:kept]) for kept in (29, 57, 58)]
    assert [match.percent for match in FuzzyIndex([" ".join(stored)]).best(queries)] == [29, 57, 58]


def test_bands():
    edges = [100, 99, 95, 94, 85, 84, 75, 74, 50, 49, 0]
    assert [band_of(percent) for percent in edges] == [BANDS[0], *(band for band in BANDS[1:] for _ in "ab")]


MEMORY = [
    Pair("Open a file", "often"),
    Pair("Close it", "older"),
    Pair("Open a file", "often"),
    Pair("Open a file", "once"),
    Pair("Close it", "newer"),
    Pair("Print page 1", "first"),
    Pair("Print page 2", "second"),
]


def test_the_system_and_the_hosts_best_match_agree(tmp_path):
    sources = ["Open a file", "Close it now", "Print page 3", "Zebra"]
    overlaps = match_test_set(MEMORY, sources)
    assert overlaps == [
        Overlap(100, "Open a file", "often", ()),
        Overlap(66, "Close it", "newer", ("now",)),
        Overlap(66, "Print page 2", "second", ()),
        Overlap(0, None, None, ("Zebra",)),
    ]
    translator = train("fuzzy", Corpus("memory", Languages("en", "fr"), MEMORY, [], []))
    translations = translator.translate(sources)
    assert [translation.text for translation in translations] == ["often", "newer", "second", "Zebra"]
    assert [translation.confidence for translation in translations] == [1, 0.66, 0.66, 0]
    translator.save(tmp_path / "saved")
    assert Translator.load(tmp_path / "saved").translate(sources) == translations


def test_with_no_training_data_there_is_no_percentage():
    assert match_test_set([], ["Open"]) == [Overlap(None, None, None, ())]


def test_unknown_words_leave_out_case_numbers_placeholders_and_addresses():
    assert unknown_words(MEMORY, ["OPEN 77 %d doors, at https://example.org/a"]) == [("doors", "at")]

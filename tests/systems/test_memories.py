import json
import random

import pytest
from rapidfuzz.distance import Levenshtein

from harness.api import Translator


@pytest.fixture
def recall(trained):
    def answer(name, pairs, query, langs="en-fr"):
        [translation] = trained(name, pairs, langs).translate([query])
        return translation.text, translation.confidence

    return answer


@pytest.mark.parametrize("name", ["stm", "ltm"])
def test_the_papers_examples_score_100(recall, shared, name):
    worked = json.loads((shared / "papers/worked-examples.json").read_text(encoding="utf-8"))[
        f"{name}_scores_100"
    ]
    for stored in worked["stored"]:
        assert recall(name, [(stored, "found")], worked["query"], "de-fr") == ("found", 1.0)


def test_stm_finds_what_an_exhaustive_search_finds(trained):
    chance = random.Random(2)
    words = ["a", "an", "and", "band", "Band", "bandana", "nab", "dab"]

    def sentence():
        return " ".join(chance.choices(words, k=chance.randint(1, 5)))

    def trigrams(text):
        return {f" {word} "[start : start + 3] for word in text.lower().split() for start in range(len(word))}

    sources = list(dict.fromkeys(sentence() for _ in range(60)))
    queries = [sentence() for _ in range(200)]
    translations = trained("stm", [(source, source) for source in sources]).translate(queries)
    for query, translation in zip(queries, translations, strict=True):
        shared, _, _, best = max(
            (len(trigrams(query) & trigrams(source)), -Levenshtein.distance(query, source), place, source)
            for place, source in enumerate(sources)
            if len(source) <= 2 * len(query)
        )
        assert translation.confidence == shared / len(trigrams(query))
        assert translation.text == (best if shared else query)


@pytest.mark.parametrize("name", ["stm", "ltm"])
def test_the_most_frequent_translation_wins_and_then_the_latest(recall, name):
    assert recall(name, [("Save", target) for target in "aab"], "Save")[0] == "a"
    assert recall(name, [("Save", target) for target in "abba"], "Save")[0] == "a"
    assert recall(name, [("Save", target) for target in "abc"], "Save")[0] == "c"


@pytest.mark.parametrize("name", ["stm", "ltm"])
@pytest.mark.parametrize("query", ["Cable", "xyz qrs uvw xyz qrs uvw", "", "?!"])
def test_with_no_candidate_the_source_comes_back(recall, name, query):
    assert recall(name, [("Cable adjustment procedure", "Réglage")], query) == (query, 0.0)


def test_only_stm_sees_function_words_and_inflection(recall):
    pairs = [("The adjusted cables", "first"), ("Adjust a cable", "latest")]
    assert recall("stm", pairs, "The adjusted cables") == ("first", 1.0)
    assert recall("ltm", pairs, "The adjusted cables") == ("latest", 1.0)


@pytest.mark.parametrize("name", ["copy", "stm", "ltm"])
def test_a_saved_memory_gives_the_same_answers(trained, name, tmp_path):
    original = trained(name, [("Open the file", "Ouvrir"), ("Open the file", "Ouvrez"), ("Off", "Non")])
    original.save(tmp_path / "memory")
    queries = ["Open files", "Off", "Other"]
    assert Translator.load(tmp_path / "memory").translate(queries) == original.translate(queries)

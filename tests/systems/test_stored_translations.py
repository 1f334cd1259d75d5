"""Which of a source's translations a system gives, and that `translate` knows every one."""

import json
import random
from pathlib import Path

import pytest

from harness.api import Languages, Pair, Training, Translator, load_corpus, ranked_translations, train

SYSTEMS = ["fuzzy", "stm", "ltm", "marker", "edgar", "linked", "hybrid"]
EN_FR = Languages("en", "fr")


def dated(source, target, year):
    return Pair(source, target, date=f"{year}0101T000000Z" if year else None)


def answer(name, pairs, source):
    return train(name, Training(EN_FR, pairs)).translate([source])[0]


@pytest.mark.parametrize("name", SYSTEMS)
def test_the_newest_translation_beats_old_repeats(name):
    old = [dated("Open the folder", "Ouvrir le répertoire", year) for year in (2019, 2020, None)]
    found = answer(name, [*old, dated("Open the folder", "Ouvrir le dossier", 2026)], "Open the folder")
    assert found.text == "Ouvrir le dossier"


@pytest.mark.parametrize("name", ["fuzzy", "stm", "ltm"])
def test_of_equally_good_matches_the_newest_wins(name):
    pairs = [dated("Open door one", "old", 2020), dated("Open door one", "old", 2021)]
    assert answer(name, [*pairs, dated("Open door two", "new", 2026)], "Open door 123").text == "new"


def test_translations_rank_by_date_then_count_then_place():
    chance = random.Random(1)
    for _ in range(300):
        years = chance.choice([[None], [2020], [None, 2020, 2021, 2022]])
        pairs = [dated("s", chance.choice("abc"), chance.choice(years)) for _ in range(chance.randint(1, 8))]

        def merit(target, pairs=pairs):
            own = [(pair.date or "", place) for place, pair in enumerate(pairs) if pair.target == target]
            return max(own)[0], len(own), own[-1][1]

        best_first = sorted({pair.target for pair in pairs}, key=merit, reverse=True)
        assert ranked_translations(pairs)["s"] == [(target, merit(target)[1]) for target in best_first]


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_source_with_many_translations_has_few_alternatives(name):
    pairs = [Pair("Open the file", f"Ouvrir le fichier {number}") for number in range(200)]
    translator = train(name, Training(EN_FR, pairs))
    for found in translator.translate(["Open the file", "Open the files"]):
        assert len(found.alternatives) <= 10
        assert len(found.examples) <= 10
    assert {each.probability for each in translator.translate(["Open the file"])[0].alternatives} <= {1 / 200}


@pytest.fixture
def memory(cli, toy_pairs):
    """One file. Our split draws dev from its end, where alone `hedge` is."""
    pairs = [*toy_pairs, ("hedge", "buisson"), ("Open the hedge.", "Ouvrez le buisson.")]
    lines = [json.dumps({"source": source, "target": target}) + "\n" for source, target in pairs]
    Path("memory.jsonl").write_text("".join(lines), encoding="utf-8")
    Path("in.txt").write_text("".join(f"{source}\n" for source, _ in pairs), encoding="utf-8")
    return ["--corpus", "memory.jsonl", "--langs", "en-fr"], [target for _, target in pairs]


@pytest.mark.parametrize("name", SYSTEMS)
def test_translate_knows_the_pairs_that_it_tunes_on(cli, memory, name):
    flags, targets = memory
    assert cli("translate", "--system", name, *flags, "--save", "model", "in.txt").out.splitlines() == targets
    assert cli("translate", "--model", "model", "in.txt").out.splitlines() == targets
    if name in ("marker", "edgar", "hybrid"):
        assert Translator.load("model").translate(["Move the hedge."])[0].text == "Déplacez le buisson."


def test_tuning_is_what_it_would_be_had_dev_been_withheld(cli, small_corpus):
    memory = [
        "--train",
        small_corpus / "train.jsonl",
        "--test",
        small_corpus / "test.jsonl",
        "--langs",
        "en-fr",
    ]
    flags = ["--dev-size", "60", "--set", "linked.fallback=hybrid", "--save", "model"]
    assert cli("translate", "--system", "linked", *memory, *flags).code == 0
    corpus = load_corpus(train=[memory[1]], test=[memory[3]], langs="en-fr", dev_size=60)
    withheld, knowing = train("linked", corpus, {"fallback": "hybrid"}), Translator.load("model")
    assert knowing.system.facts() == withheld.system.facts()
    tuned, untuned = (
        [translator._systems["hybrid"].save()[key].tolist() for translator in (knowing, withheld)]
        for key in ("weights", "untuned_weights")
    )
    assert tuned[0] == tuned[1] != untuned[1]


def test_a_dev_set_that_the_user_gives_is_for_tuning_only(cli, memory):
    Path("dev.tsv").write_text("en\tfr\nOpen the gate.\tOuvrez le portail.\n", encoding="utf-8")
    Path("in.txt").write_text("Open the gate.\n", encoding="utf-8")
    flags = ["--train", "memory.jsonl", "--dev", "dev.tsv", "--langs", "en-fr", "--format", "json"]
    assert cli("translate", "--system", "fuzzy", *flags, "in.txt").json[0]["confidence"] < 1

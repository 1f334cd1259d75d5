"""Folders, manifests, splitting and the options that limit a corpus."""

import random
import shutil
from calendar import month_name

import pytest

from harness.api import HarnessError, load_corpus
from harness.corpus.request import CorpusRequest
from harness.corpus.resolve import resolve_training
from harness.plugins.setup import Setup


def table(count, start=0, **columns):
    """Pairs `source N`, `cible N`, with a further column for each function of N."""
    rows = [["en", "fr", *columns]]
    for number in range(start, start + count):
        rows.append(
            [f"source {number}", f"cible {number}", *(str(cell(number)) for cell in columns.values())]
        )
    return "".join("\t".join(row) + "\n" for row in rows)


def numbers(pairs):
    return [int(pair.source.split()[1]) for pair in pairs]


def sizes(corpus):
    return len(corpus.train), len(corpus.dev), len(corpus.test)


def test_the_default_corpus_has_a_fixed_split_in_both_directions():
    corpus, reverse = load_corpus(), load_corpus(reverse=True)
    assert (str(corpus.languages), sizes(corpus), corpus.warnings) == ("en-fr", (2954, 196, 294), ())
    assert [pair.source for pair in reverse.test] == [pair.target for pair in corpus.test]
    assert {pair.target for pair in load_corpus(langs="fr-en").train} == {
        pair.source for pair in corpus.train
    }
    assert load_corpus(test_on="train").test == corpus.train


def test_the_shared_corpora_read_whole_and_raise_no_alarm(shared):
    for name, expected in (("office-de-en", (51689, 1009, 2099)), ("postgres-de-en", (6555, 1282, 2103))):
        corpus = load_corpus(shared / "corpora" / name)
        assert (str(corpus.languages), sizes(corpus), corpus.notes, corpus.warnings) == (
            "de-en",
            expected,
            (),
            (),
        )


def test_the_newest_units_are_the_test_set(write):
    years = random.Random(1).sample(range(1920, 2020), 100)
    corpus = load_corpus(
        write("a.tsv", table(100, date=lambda n: f"{years[n]}-05-01", document=lambda n: n % 7))
    )
    assert [years[number] for number in numbers([*corpus.train, *corpus.dev, *corpus.test])] == sorted(years)
    assert sizes(corpus) == (85, 5, 10)
    assert "test is the newest units, from 2010-05-01" in corpus.notes[-1]


@pytest.mark.parametrize("documents", [3, 4, 9, 60])
def test_without_telling_dates_documents_stay_whole(documents, write):
    corpus = load_corpus(write("a.tsv", table(600, date=lambda n: "2020-01-01", doc=lambda n: n % documents)))
    tested = {pair.document for pair in corpus.test}
    assert tested and not tested & {pair.document for pair in [*corpus.train, *corpus.dev]}
    assert sum(sizes(corpus)) == 600
    assert "whole document" in corpus.notes[-1]


@pytest.mark.parametrize(
    ("count", "expected"), [(1, (0, 0, 1)), (1000, (850, 50, 100)), (25000, (22000, 1000, 2000))]
)
def test_otherwise_runs_of_neighbours_are_held_out(count, expected, write):
    corpus = load_corpus(write("a.tsv", table(count)))
    tested = set(numbers(corpus.test))
    assert sizes(corpus) == expected
    assert sorted(numbers([*corpus.train, *corpus.dev, *corpus.test])) == list(range(count))
    assert sum(number - 1 not in tested for number in tested) <= 1 + len(tested) // 100


def test_each_file_of_a_folder_is_a_document(write, tmp_path):
    for number in range(10):
        write(f"jobs/{'test' if number == 0 else number}.tsv", table(10, start=10 * number))
    write("jobs/README.txt", "Read me, please\nand then, go\n")
    corpus = load_corpus(tmp_path / "jobs")
    assert sum(sizes(corpus)) == 100 and len({pair.document for pair in corpus.test}) == 1
    assert "README.txt" in corpus.notes[0]


@pytest.mark.parametrize("pattern", ["{}.tsv", "{}/a.tsv", "tm_{}.tsv", "{}.en-fr.TSV"])
@pytest.mark.parametrize("packed", [False, True])
def test_a_folder_or_archive_may_have_its_own_parts(pattern, packed, write, tmp_path):
    for part, count in (("Train", 5), ("valid", 2), ("test", 3)):
        write(f"data/{pattern.format(part)}", table(count))
    path = shutil.make_archive(tmp_path / "data", "zip", tmp_path, "data") if packed else tmp_path / "data"
    assert sizes(load_corpus(path)) == (5, 2, 3)


def test_the_folder_name_gives_the_languages_and_the_order_of_columns(write):
    folder = write("news-de-en/test.tsv", "Haus\thouse\n").parent
    assert str(load_corpus(folder).languages) == "de-en"
    assert load_corpus(folder, langs="en-de").test[0].source == "house"
    overruled = load_corpus(folder, langs="nl-en")
    assert overruled.test[0].source == "Haus" and "By its name" in overruled.warnings[0]


def test_line_aligned_test_files_keep_their_lines_and_references(write):
    write("a/test.en", "one\ntwo\nthree\n")
    write("a/test.deepl.fr", "x\ny\nz\n")
    write("a/test.ref2.fr", "une\n\nIII\n")
    corpus = load_corpus(write("a/test.fr", "un\n\ntrois\n").parent, langs="en-fr")
    assert [pair.references for pair in corpus.test] == [("un", "une"), ("", ""), ("trois", "III")]
    assert "1 empty reference (first at line 2)" in corpus.warnings[0]


def test_parts_can_be_named_apart(write):
    train, test = write("all/a.tsv", table(50)), write("all/b.tsv", table(7, start=45))
    assert sizes(load_corpus(train=train, test=test)) == (50, 0, 7)
    assert sizes(load_corpus(train.parent, test=test, dev_size=5)) == (45, 5, 7)
    assert sizes(load_corpus(train=[train, test], dev=write("c.tsv", table(2)))) == (50, 2, 7)
    assert numbers(load_corpus(train=train, test=test, drop_seen=True).test) == [50, 51]
    limited = load_corpus(train=train, test=test, train_size=2, test_size=3)
    assert (numbers(limited.train), numbers(limited.test)) == ([48, 49], [45, 46, 47])


def test_known_words_keeps_what_train_has_the_words_for(write):
    train = write("a.tsv", "Open the file\ta\nClose a window\tb\n")
    test = write("b.tsv", "Close the file 3.\tc\nOpen the door\td\n")
    corpus = load_corpus(train=train, test=test, langs="en-fr", known_words=True)
    assert [pair.target for pair in corpus.test] == ["c"]


def test_a_manifest_names_a_corpus_and_flags_override_it(cli, write):
    write("project/data/a.tsv", table(20))
    write("project/data/b.tsv", table(9))
    manifest = '[corpora.mine]\ntrain = ["data/a.tsv"]\ntest = "data/b.tsv"\nlangs = "fr-en"\ntest_size = 4\n'
    config = write("project/harness.toml", manifest + '[corpora.lone]\npath = "data/a.tsv"\n')

    def show(*arguments):
        shown = cli("corpus", "show", *arguments, "--config", config, "--format", "json").json
        return [shown[key] for key in ("name", "source_lang", "train", "test")]

    assert show("mine") == ["mine", "fr", 20, 4]
    assert show("mine", "--test-size", 6, "--reverse") == ["mine", "en", 20, 6]
    assert show("lone") == ["lone", "en", 17, 2]


@pytest.mark.parametrize(
    ("files", "request_fields", "cause"),
    [
        ({"train.tsv": table(3)}, {}, "no test file"),
        ({"train.tsv": table(3), "test.tsv": ""}, {}, "the test set is empty"),
        ({"train.tsv": table(3), "test.en": "a\n"}, {}, "test.en has no partner"),
        ({"test.tsv": table(3), "test.csv": table(3)}, {}, "has test twice"),
        ({"test.en": "a\n", "test.fr": "b\n"}, {}, "give them as in --langs"),
        ({"a.tsv": "en\tfr\nnew\t\n"}, {}, r"no translated segments \(skipped: 1 untranslated\)"),
        ({"a.tsv": table(3)}, {"test_size": 3}, "leaves none"),
        ({"a.tsv": table(3)}, {"dev_size": 2}, "leaves none"),
        ({"test.tsv": table(3), "train.tsv": table(3)}, {"drop_seen": True}, "empty once"),
        ({}, {}, "no such file or folder"),
    ],
)
def test_refusals(files, request_fields, cause, write, tmp_path):
    for name, content in files.items():
        write(f"data/{name}", content)
    with pytest.raises(HarnessError, match=cause):
        load_corpus(tmp_path / "data", **request_fields)


def test_a_misspelt_name_suggests_the_nearest():
    with pytest.raises(HarnessError, match="Did you mean 'office'"):
        load_corpus("ofice")


@pytest.mark.parametrize(
    "form",
    [
        "{day}-{name:.3}-2023",
        "{name} {day}, 2023",
        "{day}/{month}/2023",
        "{month}/{day}/2023 9:05 AM",
        "{day:02}.{month:02}.2023 09:05",
    ],
)
def test_dates_as_a_spreadsheet_saves_them_tell_the_newest(form, write):
    days = [(month, day) for month in (12, 2, 1) for day in (20, 3)]
    rows = (
        f"on {month} {day};le {day} {month};{form.format(month=month, day=day, name=month_name[month])}\n"
        for month, day in days
    )
    corpus = load_corpus(write("tm.csv", "en;fr;date\n" + "".join(rows)), test_size=2)
    assert [pair.source for pair in corpus.test] == ["on 12 3", "on 12 20"]


@pytest.mark.parametrize(
    "form", ["{part}.{tag}", "{part}2019.{tag}", "{role}-{part}.txt", "{tag}/{part}.txt", "{part} {name}.txt"]
)
def test_folders_as_people_lay_them_out(form, write, tmp_path):
    for part in ("train", "val", "test"):
        for tag, role, name in (("en", "src", "English"), ("fr", "tgt", "French")):
            write("data/" + form.format(part=part, tag=tag, role=role, name=name), f"{part} in {tag}\n")
    write("data/more.tsv", "a cat\tun chat\n")
    corpus = load_corpus(tmp_path / "data", langs="en-fr")
    assert [(pair.source, pair.target) for pair in (*corpus.train, *corpus.dev, *corpus.test)] == [
        (f"{part} in en", f"{part} in fr") for part in ("train", "val", "test")
    ]
    assert any("Not read" in note and "more.tsv" in note for note in corpus.notes)


def test_dates_that_could_be_either_way_round_are_said_to_be_unused(write):
    corpus = load_corpus(write("a.tsv", table(9, date=lambda n: f"0{n + 1}/02/2024")))
    assert any("'01/02/2024' are unclear" in note for note in corpus.notes)
    assert "runs of neighbouring segments" in corpus.notes[-1]


@pytest.mark.parametrize(("test_size", "expected"), [(None, (100, 5, 0)), (20, (80, 10, 20))])
def test_a_corpus_only_to_train_on_gives_up_no_test_set_unasked(test_size, expected, write):
    request = CorpusRequest(corpus=str(write("a.tsv", table(100))), test_size=test_size)
    assert sizes(resolve_training(request, Setup.load())[0]) == expected


def test_a_folder_of_runs_is_no_part_of_the_corpus(cli, write):
    write("a.tsv", table(40))
    assert cli("run", "--corpus", ".", "--systems", "copy", "--metrics", "ser", "--no-html").code == 0
    corpus = load_corpus(".")
    assert sum(sizes(corpus)) == 40 and not any("Not read" in note for note in corpus.notes)


def test_runs_of_neighbours_are_numbered_for_resampling(write):
    corpus = load_corpus(write("a.tsv", table(3000)))
    assert corpus.blocks == [0] * 100 + [1] * 100 + [2] * 100 and not corpus.drawn_singly
    assert load_corpus().drawn_singly and not load_corpus(test_on="train").drawn_singly

"""`translate`, saved systems, `lexicon` and `list`."""

import io
import json
import subprocess
import sys
import zipfile

import pytest

from harness import api


def test_a_saved_system_translates_as_it_did_when_trained(cli, small_corpus, tmp_path):
    (tmp_path / "in.txt").write_text("Open the new file\n\nClose all tabs\n", encoding="utf-8")
    trained = cli("translate", "--system", "linked", "--corpus", small_corpus, "--save", "my.model", "in.txt")
    assert [bool(line) for line in trained.out.splitlines()] == [True, False, True]
    assert cli("translate", "--model", "my.model", "in.txt").out == trained.out
    loaded = api.Translator.load(tmp_path / "my.model")
    assert loaded.translate(["Close all tabs"])[0].text == trained.out.splitlines()[2]
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile("my.model").namelist()} <= {"json", "npy"}


def test_explain_alternatives_and_json(cli, small_corpus, tmp_path):
    (tmp_path / "in.txt").write_text("Open the new file in a tab\n", encoding="utf-8")
    command = ["translate", "--system", "marker", "--corpus", small_corpus, "in.txt"]
    (record,) = cli(*command, "--format", "json").json
    shown = cli(*command, "--explain", "--alternatives", "2").out
    assert f"= {record['text']}" in shown
    assert f"{record['examples'][0]['source']} → {record['examples'][0]['target']}" in shown
    assert record["alternatives"][1]["text"] in shown


def test_an_engine_needs_no_corpus_in_its_languages(cli, tmp_path):
    (tmp_path / "in.txt").write_text("Open <b>%s</b> now\n", encoding="utf-8")
    (tmp_path / "shout.py").write_text("import sys; print(sys.stdin.read().upper(), end='')")
    command = f'--command=shout="{sys.executable}" shout.py'
    assert cli("translate", command, "--langs=en-qaa", "in.txt").out == "OPEN <b>%s</b> NOW\n"
    assert cli("translate", command, "--system=copy", "in.txt").code == 2
    result = cli("translate", "--system=fuzzy", "--langs=en-qaa", "in.txt")
    assert (result.code, "name a corpus with --corpus" in result.err) == (2, True)


def test_a_pipe_is_answered_line_by_line(launch, small_corpus):
    process = launch("translate", "--system", "copy", "--corpus", small_corpus, stdin=subprocess.PIPE)
    for line in ("première\n", "second\n"):
        process.stdin.write(line)
        process.stdin.flush()
        assert process.stdout.readline() == line
    assert process.communicate("no end")[0] == "no end\n"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header: header.update(format=99), "upgrade harness"),
        (lambda header: header.pop("languages"), "damaged"),
        (
            lambda header: header["systems"]["fuzzy"].update(kind="command", options={"command": "x"}),
            "outside engine",
        ),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(cli, small_corpus, tmp_path, change, message):
    cli("translate", "--system", "fuzzy", "--corpus", small_corpus, "--save", "good")
    with zipfile.ZipFile("good") as good, zipfile.ZipFile("bad", "w") as bad:
        header = json.loads(good.read("model.json"))
        change(header)
        for name in good.namelist():
            bad.writestr(name, json.dumps(header) if name == "model.json" else good.read(name))
    (tmp_path / "in.txt").write_text("Open\n")
    result = cli("translate", "--model", "bad", "in.txt")
    assert (result.code, message in result.err) == (2, True)


def test_save_does_not_overwrite_another_kind_of_file(cli, small_corpus, tmp_path):
    (tmp_path / "in.txt").write_text("mine")
    assert cli("translate", "--system", "fuzzy", "--corpus", small_corpus, "--save", "in.txt").code == 2
    assert (tmp_path / "in.txt").read_text() == "mine"


def test_an_exported_lexicon_comes_back_as_corrections(cli, small_corpus, tmp_path):
    assert (
        cli("lexicon", "words.tsv", "--system", "marker", "--corpus", small_corpus, "--words", "30").code == 0
    )
    corpus = api.load_corpus(small_corpus)
    entries = api.read_pairs(tmp_path / "words.tsv", corpus.languages)
    assert len(entries) == 30
    word = max(entries, key=lambda entry: len(entry.source))
    text = (tmp_path / "words.tsv").read_text(encoding="utf-8")
    (tmp_path / "words.tsv").write_text(text.replace(f"\t{word.target}\n", "\tcorrigé\n"), encoding="utf-8")
    marker = api.train("marker", corpus, {"corrections": tmp_path / "words.tsv"})
    assert marker.translate([word.source])[0].text.lower() == "corrigé"


def test_list_shows_options_and_loads_no_heavy_library(cli):
    assert "word_translations" in cli("list", "marker").out
    assert "Did you mean 'marker'" in cli("list", "markr").err
    probe = "from harness.cli.main import execute; execute(['list']); import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, encoding="utf-8", check=True)
    assert not {"numpy", "numba", "sacrebleu", "lxml", "httpx", "regex"} & set(
        loaded.stdout.splitlines()[-1].split()
    )


def test_a_lexicon_has_no_pieces_of_elided_words(cli, small_corpus, tmp_path):
    assert cli("lexicon", "words.tsv", "--system", "copy", "--corpus", small_corpus, "--reverse").code == 0
    corpus = api.load_corpus(small_corpus, reverse=True)
    words = {entry.source for entry in api.read_pairs(tmp_path / "words.tsv", corpus.languages)}
    assert any("l'" in pair.source.replace("’", "'") for pair in corpus.test)
    assert {"le", "de"} <= words
    assert not {"l", "d", "qu", "n"} & words


def test_a_memory_in_one_file_gives_up_nothing_for_a_test(cli, small_corpus, tmp_path):
    memory = [
        "--system",
        "fuzzy",
        "--corpus",
        small_corpus / "train.jsonl",
        "--langs",
        "en-fr",
        "--dev-size",
        "0",
    ]
    sources = [pair.source for pair in api.load_corpus(small_corpus).train]
    (tmp_path / "new.txt").write_text("\n".join(sources), encoding="utf-8")
    records = cli("translate", *memory, "new.txt", "--format", "json").json
    # Where the translator damaged a code, the segment fails, but it still says what it matched.
    assert {record["examples"][0]["note"] for record in records} == {"100% match"}
    held_out = cli("translate", *memory, "--test-size", "50", "new.txt", "--format", "json").json
    assert sum(used["note"] != "100% match" for record in held_out for used in record["examples"]) >= 40


@pytest.mark.parametrize("bad", ["café".encode("cp1252"), "plain".encode("utf-16-le")])
def test_standard_input_that_is_not_utf8_is_refused_with_its_line(cli, small_corpus, monkeypatch, bad):
    monkeypatch.setattr("harness.commands.translating.BLOCK_BYTES", 8)
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO("\ufeffété\r\n\nb\n".encode() + bad + b"\n"))
    )
    result = cli("translate", "--system", "copy", "--corpus", small_corpus)
    assert (result.code, result.out) == (2, "été\n\nb\n")
    assert "standard input, line 4: not UTF-8" in result.err


def test_the_default_corpus_is_named_when_none_was(cli, small_corpus, tmp_path):
    (tmp_path / "in.txt").write_text("Close\n")
    assert "gets the default: jupyterlab, en-fr, " in cli("translate", "--system", "copy", "in.txt").err
    assert not cli("translate", "--system", "copy", "--corpus", small_corpus, "in.txt").err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.po", 'msgid "Close"\nmsgstr ""\n'),
        ("a.txt", 'msgid "Close"\nmsgstr ""\n'),
        ("a.json", '{"close": "Close"}'),
        ("a.xlf", "<xliff/>"),
        ("a.tsv", "id\tsource\n1\tClose\n"),
        ("a.html", "<p>Close</p>"),
    ],
)
def test_a_structured_file_is_not_taken_for_lines(cli, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    result = cli("translate", "--system", "copy", name)
    assert (result.code, result.out, f"{name} is not plain text" in result.err) == (2, "", True)


@pytest.mark.parametrize("command", [["translate"], ["lexicon", "words.tsv"]])
def test_a_saved_system_takes_no_other_seed(cli, command):
    result = cli(*command, "--model", "my.model", "--seed", "12345")
    assert (result.code, "its seed" in result.err) == (2, True)

"""`harness corpus` and the named corpora."""

import json
import os
import random
import subprocess
import sys

import pytest

from harness.api import Languages, load_corpus, read_pairs, read_sheets

AWKWARD = [
    ("=1+1", "@SUM(A1)"),
    ("007", "-1e5"),
    ('"Quoted"', '"Cité"'),
    ('""', '"a ""b"" c"'),
    ("a, b; c | d", "<r>&amp; \\n</r>"),
    ("One\u2028line", "_x0041_ 'y' 😀"),
]


def jsonl(rows):
    return "".join(json.dumps({"source": source, "target": target}) + "\n" for source, target in rows)


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx", "jsonl", "tmx", "xlf", "po", "tsv.gz", "tmx.xz"])
@pytest.mark.parametrize("rows", [AWKWARD, AWKWARD[2:4]], ids=["awkward", "only quotes"])
def test_converted_files_read_back_the_same(suffix, rows, cli, write, read):
    write("in.jsonl", jsonl(rows))
    result = cli("corpus", "convert", "in.jsonl", f"out.{suffix}", "--langs", "en-fr_CA", "--format", "json")
    assert result.json["pairs"] == len(rows)
    assert read(f"out.{suffix}") == rows


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx", "jsonl", "tmx"])
def test_converting_keeps_what_decides_the_split(suffix, cli, write):
    days = random.Random(1).sample(range(1, 29), 28)
    rows = (f"a {day}\tb {day}\td{day % 3}\t{day}\t2020-02-{day:02}\n" for day in days)
    write("in.tsv", "en\tfr\tdocument\tid\tdate\n" + "".join(rows))
    cli("corpus", "convert", "in.tsv", f"out.{suffix}")
    before, after = load_corpus("in.tsv"), load_corpus(f"out.{suffix}", langs="en-fr")
    assert (after.train, after.dev, after.test) == (before.train, before.dev, before.test)


def test_csv_holds_no_formula(cli, write):
    write("in.jsonl", jsonl(AWKWARD))
    cli("corpus", "convert", "in.jsonl", "out.csv", "--langs", "en-fr")
    assert not any(cell.startswith(("=", "@", "-")) for row in read_sheets("out.csv")[0].rows for cell in row)


def test_no_file_is_overwritten(cli, write):
    path = write("data/test.en", "mine\n")
    original = write("in.jsonl", jsonl(AWKWARD).replace(": ", ":")).read_bytes()
    for command in (("convert", "in.jsonl", "in.jsonl"), ("split", "in.jsonl", "data")):
        result = cli("corpus", *command, "--langs", "en-fr")
        assert result.code == 2 and "never overwritten" in result.err
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == b"mine\n"
    assert (path.parents[1] / "in.jsonl").read_bytes() == original


def test_split_then_translate_elsewhere_and_return(cli, write, sentences, tmp_path):
    rows = [{"source": en, "target": [fr, fr.upper()], "doc": n // 5} for n, (en, fr) in enumerate(sentences)]
    write("in.jsonl", "\n".join(map(json.dumps, rows)))
    assert cli("corpus", "split", "in.jsonl", "parts", "--langs", "en-fr").code == 0
    before, after = load_corpus("in.jsonl", langs="en-fr"), load_corpus("parts")
    assert (after.languages, after.training, after.test) == (before.languages, before.training, before.test)
    write("mt.txt", (tmp_path / "parts/test.fr").read_bytes())
    for corpus in (("parts",), ("in.jsonl", "--langs", "en-fr")):
        flags = (
            "--systems",
            "copy",
            "--file",
            "mt=mt.txt",
            "--metrics",
            "chrf",
            "--no-html",
            "--format",
            "json",
        )
        assert cli("run", "--corpus", *corpus, *flags).json["systems"]["mt"]["scores"]["chrf"]["value"] == 100


def test_show(cli, write):
    write("c-en-fr/train.tsv", "open the red file\ta\nopen the red file\ta\nclose it\tb c\n")
    write("c-en-fr/test.tsv", "close it\tb c\nopen the blue file\td\nzebra zebra\te\n")
    shown = cli("corpus", "show", "c-en-fr", "--format", "json").json
    assert [shown["parts"]["train"][key] for key in ("segments", "source_words", "longest", "repeats")] == [
        3,
        10,
        4,
        1,
    ]
    overlap = shown["overlap"]
    assert (overlap["seen_pairs"], overlap["unknown_word_rate"]) == (1, 100 * 3 / 8)
    assert (overlap["bands"]["100"], overlap["bands"]["below 50"], sum(overlap["bands"].values())) == (
        1,
        1,
        3,
    )
    assert "37.5% of source words" in cli("corpus", "show", "c-en-fr").out


def test_build_office(cli, write):
    def page(*blocks):
        return f'<html><body><p id="menu">Menu</p><div id="DisplayArea">{"".join(blocks)}</div></body></html>'

    keys = '<span class="switchinline"><span id="MAC1">Cmd</span><span id="default1">Ctrl</span></span>'
    shared = '<p id="par_0">See also</p><p id="code" class="code">Dim x</p><p id="par_9">Not yet translated here.</p>'
    for number in range(10, 70):
        english = page(shared, f'<p id="par_1">Open <b>file</b> {number}. Press {keys}.</p>')
        french = page(f'<p id="par_1">Ouvrez {number}. Tapez {keys}.</p>', shared.replace("See also", "Voir"))
        write(f"lo/usr/share/libreoffice/help/en-US/text/{number:02}.html", english)
        write(f"lo/usr/share/libreoffice/help/fr/text/{number:02}.html", french)
    assert cli("corpus", "build", "office", "--langs", "en-fr", "--from", "lo").code == 0
    corpus = load_corpus("office-en-fr")
    pairs = [(pair.source, pair.target) for pair in [*corpus.train, *corpus.dev, *corpus.test]]
    numbered = {(f"Open file {number}.", f"Ouvrez {number}.") for number in range(10, 70)}
    assert set(pairs) == {("See also", "Voir"), ("Press Ctrl.", "Tapez Ctrl."), *numbered}
    assert pairs.count(("See also", "Voir")) == 1
    assert not {pair.document for pair in corpus.test} & {pair.document for pair in corpus.train}
    assert "there is en-US, fr" in cli("corpus", "build", "office", "--langs", "de-en", "--from", "lo").err


def test_build_gettext(cli, write, tmp_path):
    for name in "abcdefghij":
        messages = [("Cancel", "Abbrechen"), ("translator-credits", "Jo"), (f"Open {name}", f"{name} öffnen")]
        write(
            f"locale/de_DE/LC_MESSAGES/{name}.po",
            "".join(f'msgid "{en}"\nmsgstr "{de}"\n' for en, de in messages),
        )
    built = cli(
        "corpus", "build", "gettext", "--langs", "de-en", "--from", "locale", "--out", "c", "--format", "json"
    )
    assert built.json["train"] + built.json["dev"] + built.json["test"] == 11
    assert read_pairs(tmp_path / "c/test", Languages("de", "en"))[0].source.endswith("öffnen")


def test_wmt22_comes_from_sacrebleus_folder_and_has_no_train(write, tmp_path):
    sides = {"src": ("de", "Ein Haus ."), "ref": ("en", "A house .")}
    document = "".join(
        f'<{side} lang="{tag}" translator="A"><p><seg id="1">{text}</seg></p></{side}>'
        for side, (tag, text) in sides.items()
    )
    write("cache/wmt22/raw/wmt22.v1.1.tar.gz", "already downloaded")
    write(
        "cache/wmt22/raw/wmt22-news-systems-1.1/xml/wmttest2022.de-en.all.xml",
        f'<dataset><doc id="d" origlang="de">{document}</doc></dataset>',
    )
    # In another process, since sacrebleu reads the variable as it is imported.
    command = "run --corpus wmt22 --langs de-en --systems copy,stm --metrics chrf --no-html --format json"
    result = subprocess.run(
        [sys.executable, "-c", "from harness.cli.main import main; main()", *command.split()],
        env={**os.environ, "SACREBLEU": str(tmp_path / "cache")},
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    report = json.loads(result.stdout)
    assert (report["corpus"]["train"], report["corpus"]["test"]) == (0, 1)
    assert [system["status"] for system in report["systems"].values()] == ["ok", "skipped"]


def test_wmt22_lists_its_directions_without_downloading(cli):
    result = cli("corpus", "show", "wmt22", "--langs", "en-fr")
    assert result.code == 2 and "de-en" in result.err


@pytest.mark.parametrize(("pair", "code"), [("Pair('a', 'b')", 0), ("('a', 'b')", 2)])
def test_a_plugin_may_yield_pairs_but_not_tuples(pair, code, cli, write):
    write(
        "mine.py",
        "from harness.api import CorpusSource, Pair, hookimpl\n"
        f"class Mine(CorpusSource):\n name = 'mine'\n def load(self, languages):\n  yield {pair}\n"
        "@hookimpl\ndef harness_corpora():\n return [Mine]\n",
    )
    result = cli("corpus", "show", "mine", "--plugin", "mine.py", "--langs", "en-fr")
    assert result.code == code and ("Pair(source, target)" in result.err) == bool(code)

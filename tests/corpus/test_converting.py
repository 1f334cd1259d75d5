"""`corpus convert` loses nothing that a unit knows, by whatever way it goes."""

import json
import random
import shutil
import subprocess
from dataclasses import replace

import pytest
from lxml import etree

from harness.api import Languages, read_pairs, read_sheets

EN_PL = Languages("en", "pl")
SUFFIXES = ["tsv", "csv", "xlsx", "jsonl", "tmx", "xlf", "po"]
CATALOGUE = r"""
msgid ""
msgstr "Language: pl\nContent-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;\n"

msgctxt "verb"
msgid "Close"
msgstr "Zamknij"

msgctxt "distance"
msgid "Close"
msgstr "Blisko"

msgid "%d page"
msgid_plural "%d pages"
msgstr[0] "%d strona"
msgstr[1] "%d strony"
msgstr[2] "%d stron"

msgid "Options:\n  -q\tquiet <b>\n"
msgstr "Opcje:\n  -q\tcicho <b>\n"

msgid " Title: "
msgstr " Tytuł: "
"""
BOLD = '<bpt id="1" ctype="bold">&lt;b&gt;</bpt>Jo<ept id="1">&lt;/b&gt;</ept>'
BREAK = '<ph id="2" ctype="lb">&lt;br/&gt;</ph>'
JOB = f"""<xliff version="1.2" xmlns:mq="m"><file original="a b.html" source-language="en" target-language="pl"><body>
<trans-unit id="u1" resname="greeting" mq:lastchangedtimestamp="2024-03-05T10:00:00Z">
 <source>Hi {BOLD}{BREAK}x</source><target state="signed-off">{BREAK}Hej {BOLD}</target>
</trans-unit>
<trans-unit id="u2">
 <source>a &amp; b</source><target state="final" state-qualifier="leveraged-mt">a i b</target>
</trans-unit>
</body></file></xliff>"""


@pytest.fixture
def convert(cli):
    def run(source, target, *flags):
        assert cli("corpus", "convert", source, target, "--langs", "en-pl", *flags).code == 0
        return read_pairs(target, EN_PL)

    return run


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_catalogue_comes_back_whole(suffix, convert, write, tmp_path):
    before = read_pairs(write("in.po", CATALOGUE), EN_PL)
    assert [(pair.context, pair.plural_form) for pair in before[1:4]] == [
        ("distance", None),
        (None, 0),
        (None, 1),
    ]
    assert [replace(pair, id=None) for pair in convert("in.po", f"out.{suffix}")] == before
    convert(f"out.{suffix}", "back.po")
    lines = (tmp_path / "back.po").read_text("utf-8").splitlines()
    assert set(CATALOGUE.splitlines()[4:]) <= set(lines)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_job_comes_back_whole(suffix, convert, write):
    first, second = before = read_pairs(write("in.xlf", JOB), EN_PL)
    assert (first.id, first.document, first.context, first.state) == (
        "u1",
        "a b.html",
        "greeting",
        "reviewed",
    )
    assert (first.source, first.date, second.origin) == ("Hi Jo x", "20240305T100000Z", "mt")
    assert convert("in.xlf", f"out.{suffix}") == before
    assert convert(f"out.{suffix}", "back.xlf") == before


def test_codes_and_line_breaks_are_in_each_formats_own_form(convert, write, tmp_path):
    write("in.xlf", JOB), write("in.po", CATALOGUE)
    for source, target in (("in.xlf", "a.tmx"), ("in.po", "a.jsonl"), ("in.po", "a.xlsx")):
        convert(source, target)
    codes = etree.parse(tmp_path / "a.tmx").find(".//seg")
    assert [(code.tag, code.text) for code in codes] == [("bpt", "<b>"), ("ept", "</b>"), ("ph", "<br/>")]
    assert (
        json.loads((tmp_path / "a.jsonl").read_text("utf-8").splitlines()[5])["source"]
        == "Options:\n  -q\tquiet <b>\n"
    )
    assert read_sheets("a.xlsx")[0].rows[6][0] == "Options:\n  -q\tquiet <b>"


def test_text_that_was_edited_in_a_table_beats_its_old_markup(convert, write, tmp_path):
    convert(write("in.xlf", JOB), "a.tsv")
    write("b.tsv", (tmp_path / "a.tsv").read_text("utf-8").replace("\tHej Jo\t", "\tWitaj Jo\t"))
    assert convert("b.tsv", "b.xlf")[0].target == "Witaj Jo"


def test_unconfirmed_units_keep_their_mark(convert, write, tmp_path):
    write("in.po", CATALOGUE.replace('msgctxt "verb"', '#, fuzzy\nmsgctxt "verb"'))
    for name in ("a.xlf", "a.po", "a.tmx", "a.csv"):
        assert len(convert("in.po", name, "--keep-unconfirmed")) == 6
        assert "Zamknij" in (tmp_path / name).read_text("utf-8")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_text_and_labels_come_back(suffix, convert, write):
    chance = random.Random(suffix)

    def text(*spaces):
        bits = [*"a=é\"',;<&\\{😀", "&amp;", "#,", '""', *spaces]
        return "".join(
            [*chance.choices(bits, k=chance.randrange(4)), "w", *chance.choices(bits, k=chance.randrange(4))]
        )

    spaces = (" ", "  ", "\n", "\t", "\r\n")
    rows = [
        {"source": chance.choice([text(*spaces), "same"]), "target": text(*spaces), "id": text()}
        | {name: text() for name in ("context", "document") if chance.random() < 0.5}
        for _ in range(150)
    ]
    before = read_pairs(write("in.jsonl", "\n".join(map(json.dumps, rows))), EN_PL)
    for found, expected in zip(convert("in.jsonl", f"out.{suffix}"), before, strict=True):
        assert found == expected
    if suffix == "po" and shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "-o", "out.mo", "out.po"], check=True)

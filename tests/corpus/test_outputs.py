"""Outputs and references from files that hold more than lines, and matching them to the test set."""

import json
import random

import pytest
from lxml import etree
from sacrebleu import corpus_bleu, corpus_chrf
from xlsxwriter import Workbook

from harness.api import HarnessError, nfc, open_run, parse_languages, read_outputs

OUTPUTS = ["Le chat dort", "", "Il pleut fort"]
SOURCES = ["The cat sleeps", "Open it now", "It rains hard"]
REFERENCES = ["Un chat dort", "Ouvrez-le donc", "Il pleut beaucoup"]


def table(header, *columns, separator=","):
    return "".join(f"{separator.join(row)}\n" for row in [*header, *zip(*columns, strict=True)])


def records(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(f"{json.dumps(dict(zip(columns, row, strict=True)))}\n" for row in rows)


FILES = {
    "comet.csv": table([("src", "mt", "ref")], SOURCES, OUTPUTS, REFERENCES),
    "engine.csv": table([("Source", "Reference", "DeepL")], SOURCES, REFERENCES, OUTPUTS),
    "edited.csv": table([("Source", "Target", "Machine translation")], SOURCES, REFERENCES, OUTPUTS),
    "lone.csv": table([("MT",)], OUTPUTS),
    "unicode.txt": table([], SOURCES, OUTPUTS, separator="\t"),
    "titled.txt": table([("Job 12",), ("English", "French")], SOURCES, OUTPUTS, separator="\t"),
    "comet.jsonl": records(src=SOURCES, mt=OUTPUTS, ref=REFERENCES),
    "any-key.jsonl": records(id="123", answer=OUTPUTS),
    "list.json": json.dumps(OUTPUTS),
}


@pytest.mark.parametrize("name", FILES)
def test_the_output_is_taken_and_never_the_reference(name, write):
    assert read_outputs(write(name, FILES[name]), parse_languages("en-fr")) == OUTPUTS


def test_one_system_cannot_be_read_from_a_file_of_several(write):
    text = table([("Source", "Reference", "DeepL", "Ours")], SOURCES, REFERENCES, OUTPUTS, SOURCES)
    with pytest.raises(HarnessError, match="'DeepL' or 'Ours'"):
        read_outputs(write("both.csv", text), parse_languages("en-fr"))


@pytest.fixture
def score(cli):
    """What each system was scored on, in the order of the test set; or the refusal."""

    def run(*arguments, command="score"):
        result = cli(command, *arguments, "--metrics", "ser", "--no-html", "--format", "json")
        if result.code:
            assert result.code == 2
            return result.err
        stored = open_run("latest").run
        return {name: [found.text for found in stored.translations(name)] for name in stored.ranked_systems}

    return run


def xliff(units):
    body = "".join(
        f'<trans-unit id="{name}"><source>{source}</source><target {"".join(state)}>{target}</target></trans-unit>'
        for name, source, target, *state in units
    )
    return f'<xliff><file original="a" source-language="en" target-language="fr"><body>{body}</body></file></xliff>'


def tmx(units):
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    body = "".join(f"<tu>{variant('en', source)}{variant('fr', target)}</tu>" for _, source, target in units)
    return f'<tmx><header srclang="en"/><body>{body}</body></tmx>'


def rows(header, pick):
    return lambda units: "".join("\t".join(row) + "\n" for row in [*header, *map(pick, units)])


SAVED = {
    "a.xlf": xliff,
    "b.tmx": tmx,
    "c.po": lambda units: "".join(f'#, fuzzy\nmsgid "{s}"\nmsgstr "{t}"\n' for _, s, t in units),
    "d.tsv": rows([("Source", "Output")], lambda unit: unit[1:]),
    "e.tsv": rows([("key", "translation")], lambda unit: unit[::2]),
    "f.tsv": rows([], lambda unit: unit[::2]),
    "g.tsv": rows([("line", "MT")], lambda unit: (unit[0].removeprefix("menu."), unit[2])),
    "h.jsonl": lambda units: "".join(json.dumps({"id": name, "mt": text}) + "\n" for name, _, text in units),
}
UNITS = [(f"menu.{n}", f"Open page {n}", f"Ouvrir la page {n}") for n in range(1, 13)]
DELIVERED = [(name, source, f"Ouvrez {name[5:]}") for name, source, _ in UNITS]
EXPECTED = [text for _, _, text in DELIVERED]


def test_outputs_are_matched_by_id_or_source_in_any_order(score, write):
    write("ref.xlf", xliff(UNITS))
    for name, saved in SAVED.items():
        write(name, saved(random.Random(name).sample(DELIVERED, len(DELIVERED))))
    assert score(*SAVED, "--ref", "ref.xlf") == dict.fromkeys(SAVED, EXPECTED)


@pytest.mark.parametrize("name", SAVED)
def test_what_is_missing_is_named(name, score, write):
    write("ref.xlf", xliff(UNITS))
    refusal = score(write(name, SAVED[name](DELIVERED[:4] + DELIVERED[5:])), "--ref", "ref.xlf")
    assert "lacks 1 of the 12" in refusal and "segment 5 (id menu.5, 'Open page 5')" in refusal


def test_what_is_extra_is_named_in_every_later_report(score, write, cli):
    write("ref.xlf", xliff(UNITS))
    write("mt.xlf", xliff([("new", "One more", "Un de plus"), *DELIVERED]))
    assert score("mt.xlf", "--ref", "ref.xlf") == {"mt": EXPECTED}
    assert "id new, 'One more'" in cli("report", "latest", "--format", "json").out


def test_a_translation_of_another_source_does_not_pass_by_its_id(score, write):
    write("ref.xlf", xliff(UNITS))
    write("mt.xlf", xliff([("menu.1", "An older text", "Un texte"), *DELIVERED[1:]]))
    assert "segment 1 (id menu.1" in score("mt.xlf", "--ref", "ref.xlf")


def test_a_repeated_source_is_told_apart_by_id_or_order_or_refused(score, write):
    repeats = [("a", "Open", "Ouvrir"), ("b", "Open", "Ouvert")]
    delivered = [("a", "Open", "Ouvrez"), ("b", "Open", "Ouverte"), *DELIVERED]
    write("ref.xlf", xliff(repeats + UNITS))
    expected = {"mt": [text for _, _, text in delivered]}
    assert score(write("mt.xlf", xliff(delivered[::-1])), "--ref", "ref.xlf") == expected
    assert score(write("mt.tmx", tmx(delivered)), "--ref", "ref.xlf") == expected
    assert "in more than one way" in score(write("mt.tmx", tmx(delivered[::-1])), "--ref", "ref.xlf")


def test_files_in_different_orders_are_refused_if_the_references_cannot_tell(score, write):
    write("ref.fr", "".join(f"{text}\n" for _, _, text in UNITS))
    files = write("a.tmx", tmx(DELIVERED)), write("b.tmx", tmx(DELIVERED[::-1]))
    assert "give the sources with --source" in score(*files, "--ref", "ref.fr")
    write("src.en", "".join(f"{source}\n" for _, source, _ in UNITS))
    assert score(*files, "--ref", "ref.fr", "--source", "src.en") == {"a": EXPECTED, "b": EXPECTED}


def test_lines_follow_the_source_file_whatever_the_order_of_the_references(score, write):
    write("ref.xlf", xliff(UNITS[::-1]))
    write("src.en", "".join(f"{source}\n" for _, source, _ in UNITS))
    assert score(write("mt.fr", "\n".join(EXPECTED)), "--ref", "ref.xlf", "--source", "src.en") == {
        "mt": EXPECTED
    }
    assert [(s.id, s.source, *s.references) for s in open_run("latest").run.segments] == UNITS


def test_further_references_are_matched_too(score, write):
    write("a.xlf", xliff(UNITS))
    score(write("mt.tmx", tmx(DELIVERED)), "--ref", "a.xlf", "--ref", write("b.tmx", tmx(DELIVERED[::-1])))
    references = [segment.references for segment in open_run("latest").run.segments]
    assert references == [(first[2], second[2]) for first, second in zip(UNITS, DELIVERED, strict=True)]


def test_an_unconfirmed_reference_is_skipped_and_its_output_with_it(score, write):
    write("ref.xlf", xliff([(*UNITS[0], 'state="needs-review-translation"'), *UNITS[1:]]))
    write("a.xlf", xliff([(*unit, 'state="needs-review-translation"') for unit in DELIVERED]))
    files = ("a.xlf", write("b.txt", "\n".join(EXPECTED)), "--ref", "ref.xlf")
    assert score(*files) == {"a.xlf": EXPECTED[1:], "b.txt": EXPECTED[1:]}
    assert "1 unconfirmed" in open_run("latest").run.manifest.corpus.notes[0]
    assert score(*files, "--keep-unconfirmed") == {"a.xlf": EXPECTED, "b.txt": EXPECTED}


def test_a_run_takes_its_test_segments_from_a_whole_delivery_with_their_tags(score, write):
    def tagged(units):
        return xliff([(name, f'<x id="1"/>{source}', f'<x id="1"/>{text}') for name, source, text in units])

    write("tm.xlf", tagged(UNITS))
    flags = ("--systems", "", "--file", f"mt={write('mt.xlf', tagged(DELIVERED[::-1]))}", "--keep-tags")
    assert score("--corpus", "tm.xlf", *flags, command="run") == {"mt": ["{1}Ouvrez 12"]}


A, B = ["Un chat", "Ouvre ça", "Il pleut"], ["Le chat", "Ouvrez vite", "La pluie"]


def workbook(path, **sheets):
    with Workbook(path) as book:
        for name, content in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(content):
                sheet.write_row(number, 0, row)
    return path


def sheet(header, *columns):
    return [*header, *zip(*columns, strict=True)]


def segments(texts):
    return "".join(f'<seg id="{number}">{text}</seg>\n' for number, text in enumerate(texts, 1))


WHOLE = {
    "wide.csv": table(
        [("ID", "Source", "Reference", "DeepL", "Ours", "Comment", "Domain")],
        *("789", SOURCES, REFERENCES, A, B, ["Too short", "Fine by me", "Not sure"], ["Daily life"] * 3),
    ),
    "languages.csv": table([("English", "DeepL", "Ours", "French")], SOURCES, A, B, REFERENCES),
    "wide.jsonl": records(src=SOURCES, ref=REFERENCES, DeepL=A, Ours=B),
    "long.csv": table(
        [("system", "src", "mt", "ref")],
        *(["DeepL"] * 3 + ["Ours"] * 3, SOURCES + SOURCES[::-1], A + B[::-1], REFERENCES + REFERENCES[::-1]),
    ),
    "wmt.xml": "<dataset><doc id='d'>"
    + "".join(
        f"<{side} {about}><p>{segments(texts)}</p></{side}>"
        for side, about, texts in (
            ("src", "lang='en'", SOURCES),
            ("ref", "lang='fr' translator='A'", REFERENCES),
            ("hyp", "system='DeepL'", A),
            ("hyp", "system='Ours'", B),
        )
    )
    + "</doc></dataset>",
}


@pytest.mark.parametrize("name", [*WHOLE, "sheets.xlsx"])
def test_a_file_gives_every_system_that_it_holds_and_its_references(name, score, write, tmp_path):
    header = [("Source", "Reference", "Output")]
    if name in WHOLE:
        write(name, WHOLE[name])
    else:
        sheets = {
            "DeepL": sheet(header, SOURCES, REFERENCES, A),
            "Ours": sheet(header, SOURCES, REFERENCES, B),
        }
        workbook(tmp_path / name, Cover=[["Our comparison"]], **sheets)
    assert score(name, "--langs", "en-fr") == {"DeepL": A, "Ours": B}
    stored = open_run("latest").run.segments
    assert [(segment.source, *segment.references) for segment in stored] == sheet([], SOURCES, REFERENCES)


def test_systems_of_one_name_are_told_apart_and_a_name_picks_one(score, write):
    write("ref.fr", "\n".join(REFERENCES))
    for name in ("may.csv", "june.csv"):
        write(name, table([("Source", "DeepL", "Ours")], SOURCES, A, B))
    flags = ("--ref", "ref.fr", "--langs", "en-fr")
    assert score("may.csv", "june.csv", *flags) == {
        "may.DeepL": A,
        "may.Ours": B,
        "june.DeepL": A,
        "june.Ours": B,
    }
    assert score("--file", "Ours=may.csv", *flags) == {"Ours": B}
    assert score("--resume", "latest", "--file", "all-of=june.csv") == {"Ours": B, "DeepL": A}


def test_sheets_of_different_sources_are_parts_of_one_output(score, write, tmp_path):
    write("ref.csv", table([("en", "fr")], SOURCES, REFERENCES))
    parts = {
        "Menu": sheet([("en", "fr")], SOURCES[1:], A[1:]),
        "Help": sheet([("en", "fr")], SOURCES[:1], A[:1]),
    }
    assert score(workbook(tmp_path / "mt.xlsx", **parts), "--ref", "ref.csv") == {"mt": A}


def test_one_translation_is_not_scored_against_itself(score, write):
    assert "add --ref FILE" in score(write("mt.xlf", xliff(DELIVERED)))


def sgml(kind, *documents):
    body = "".join(f'<DOC sysid=x docid="{name}">\n{segments(texts)}</DOC>\n' for name, texts in documents)
    return f'<{kind} setid="t" srclang="any" trglang="fr">\n{body}</{kind}>\n'


def test_sgml_is_read_by_document_and_id(score, write, read):
    write("news-src.en.sgm", sgml("srcset", ("d", SOURCES[:2]), ("e", SOURCES[2:])))
    write("news-ref.fr.sgm", sgml("refset", ("d", REFERENCES[:2]), ("e", REFERENCES[2:])))
    write("mt.sgm", sgml("tstset", ("e", ["R & D < 3 &amp; 4"]), ("d", A[:2])))
    flags = ("--ref", "news-ref.fr.sgm", "--source", "news-src.en.sgm", "--langs", "en-fr")
    assert score("mt.sgm", *flags) == {"mt": [*A[:2], "R & D < 3 & 4"]}
    assert [(segment.source, segment.document) for segment in open_run("latest").run.segments] == sheet(
        [], SOURCES, "dde"
    )
    assert read("news-src.en.sgm") == sheet([], SOURCES, REFERENCES)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("strings.xml", "<resources>\n<string>a</string>\n</resources>\n", "none of the test set's keys"),
        ("strings.xml", "<root>\n<data>a</data>\n</root>\n", "no format that is known"),
        ("mt.txt", '<?xml version="1.0"?>\n<a>\n</a>\n', "no format that is known"),
        ("mt.docx", b"PK\x03\x04\x14\0\0\0\x08\0\n\n\x91\x02\0\0", "binary data"),
        ("mt.sgm", "<tstset><doc><seg>a\n<seg>b</seg>", "line 1: a <seg> has no </seg>"),
    ],
)
def test_markup_and_binary_data_are_not_scored_as_lines(name, content, cause, score, write):
    assert cause in score(write(name, content), "--ref", write("ref.fr", "a\nb\nc\n"), "--langs", "en-fr")


def test_wmts_xml_gives_the_published_scores(cli, shared):
    flags = ("--metrics", "bleu,chrf", "--no-html", "--format", "json")
    path = shared / "wmt/wmttest2022.en-liv.all.xml"
    systems = cli("score", path, *flags).json["systems"]
    scores = {
        name: [own["scores"][metric]["value"] for metric in ("bleu", "chrf")] for name, own in systems.items()
    }
    assert scores["NiuTrans"] == pytest.approx((12.310, 30.509), abs=0.0005)
    # These two have outputs that are not in NFC, which the organisers scored as they stood.
    tree = etree.parse(path)
    references = [segment.text for segment in tree.iterfind(".//ref//seg")]
    for name, published in (("HuaweiTSC", (12.796, 37.659)), ("TartuNLP", (14.986, 39.218))):
        outputs = [found.text for found in open_run("latest").run.translations(name)]
        for texts, expected in ((outputs, published), (list(map(nfc, outputs)), scores[name])):
            peers = [peer(texts, [references]).score for peer in (corpus_bleu, corpus_chrf)]
            assert peers == pytest.approx(expected, abs=0.0005)
    assert len(systems) == 5


TEXTS = "".join(f"{text}\n" for text in REFERENCES)
MINE = ["Le chat dort", "Ouvre-le vite", "Il pleut fort"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", records(id="123", text=MINE)),
        ("a.jsonl", records(source=SOURCES, text=MINE)),
        ("a.jsonl", records(sentence=SOURCES, generated_text=MINE)),
        ("a.jsonl", records(src=SOURCES, mt=MINE, prompt=[f"Translate this: {text}" for text in SOURCES])),
        ("a.json", json.dumps({"source": SOURCES, "translation": MINE})),
        ("a.tsv", table([("id", "text")], "123", MINE, separator="\t")),
        ("a.csv", table([("Source", "Reference", "Target")], SOURCES, REFERENCES, MINE)),
        ("a.csv", table([("Source", "MT", "Back translation")], SOURCES, MINE, SOURCES)),
    ],
)
def test_the_one_column_of_output_is_found(name, content, score, write):
    assert score(write(name, content), "--ref", write("ref.fr", TEXTS), "--langs", "en-fr") == {"a": MINE}


def test_json_with_no_text_under_a_key_is_refused(score, write):
    write("a.json", json.dumps({"translations": [{"text": text} for text in MINE]}))
    assert "no key with text" in score("a.json", "--ref", write("ref.fr", TEXTS), "--langs", "en-fr")


@pytest.mark.parametrize("heading", ["uid", "Identifier", "string_id", "Row", "name", "Label", "doc_id"])
def test_ids_match_under_any_heading(heading, score, write):
    names = ["cat", "open", "rain"]
    write("ref.csv", table([(heading, "Reference")], names, REFERENCES))
    write("a.csv", table([(heading, "MT")], names[::-1], MINE[::-1]))
    assert score("a.csv", "--ref", "ref.csv", "--langs", "en-fr") == {"a": MINE}


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [("1 2 4", "lacks 1 of the 3"), ("1 2 2", "more than one way"), ("103 102 101", "id 102 after id 103")],
)
def test_row_numbers_that_contradict_the_order_are_refused(numbers, cause, score, write):
    write("a.csv", table([("id", "MT")], numbers.split(), MINE))
    assert cause in score("a.csv", "--ref", write("ref.fr", TEXTS), "--langs", "en-fr")


def test_rising_ids_of_another_origin_leave_the_order_as_it_is(score, write):
    write("a.csv", table([("id", "MT")], ["17", "29", "400"], MINE))
    assert score("a.csv", "--ref", write("ref.fr", TEXTS), "--langs", "en-fr") == {"a": MINE}


def test_systems_may_have_any_name_and_a_column_that_is_not_read_is_named(score, write, cli):
    header = ("Source", "Reference", "System 1", "ms", "Late")
    write("a.csv", table([header], SOURCES, REFERENCES, MINE, OUTPUTS, ["", "", "Il pleut"]))
    assert score("a.csv", "--langs", "en-fr") == {"System 1": MINE, "ms": OUTPUTS}
    assert "not read: Late" in " ".join(cli("report", "latest").out.split())


def test_a_glossary_beside_sheets_of_systems_is_no_part_of_them(score, write, tmp_path):
    sheets = {
        name: sheet([("Source", "MT")], SOURCES, texts) for name, texts in (("A", MINE), ("B", OUTPUTS))
    }
    workbook(tmp_path / "a.xlsx", **sheets, Terms=sheet([("Source", "Target")], ["cat"], ["chat"]))
    write("ref.csv", table([("Source", "Reference")], SOURCES, REFERENCES))
    assert score("a.xlsx", "--ref", "ref.csv", "--langs", "en-fr") == {"A": MINE, "B": OUTPUTS}


def test_a_retyped_source_is_named_beside_the_one_that_is_missing(score, write):
    write("ref.csv", table([("Source", "Reference")], [*SOURCES, "007"], [*REFERENCES, "007"]))
    write("a.csv", table([("Source", "MT")], [*SOURCES, "7"], [*MINE, "7"]))
    refusal = " ".join(score("a.csv", "--ref", "ref.csv", "--langs", "en-fr").split())
    assert "'007'" in refusal and "such as '7'" in refusal

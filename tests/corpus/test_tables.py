"""Tables, JSON Lines and line-aligned text, as people save them."""

import csv
import gzip
import io
import json
import lzma
import random
import zipfile
from unicodedata import normalize

import pytest
from xlsxwriter import Workbook

from harness.api import (
    HarnessError,
    Languages,
    load_corpus,
    read_lines,
    read_outputs,
    read_pairs,
    read_sheets,
)

EN_FR = Languages("en", "fr")
PAIRS = [
    ("Open the window, please.", "Ouvrez la fenêtre, s’il vous plaît."),
    ('Say "yes"; then leave.', "Dites « oui » ; puis partez."),
    ('"Quoted"', '"Cité"'),
    ("NA", "007"),
    ("=1+1", "Un œuf coûte déjà 2 €."),
]
TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS)


def quoted(rows, separator, quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True, "strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return stream.getvalue()


def zipped(**files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


TITLED = [["Export of May"], ["Client:", "Acme"], [], ["English", "French"], *PAIRS[:2], ["", ""], *PAIRS[2:]]
SAVED = {
    "plain.tsv": TSV,
    "bom.tsv": TSV.encode("utf-8-sig"),
    "unicode text.txt": quoted(PAIRS, "\t").encode("utf-16"),
    "no-mark.tsv": TSV.encode("utf-16-le"),
    "windows.tsv": TSV.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.tsv": TSV.replace("\n", "\r"),
    "decomposed.tsv": normalize("NFD", TSV),
    "padded.tsv": "\n" + TSV.replace("\t", " \t ").replace("\n", "\t\t\n\n"),
    "joined.tsv": "\ufeffen\tfr\n" + TSV.replace("\nNA", "\n\ufeffen\tfr\nNA"),
    "all-quoted.tsv": quoted(PAIRS, "\t", csv.QUOTE_ALL),
    "commas.csv": quoted(PAIRS, ","),
    "semicolons.CSV": quoted(TITLED, ";"),
    "declared.csv": "sep=|\r\n" + quoted(PAIRS, "|"),
    "tabs.csv": TSV,
    "text.xls": TSV,
    "numbered.tsv": "".join(f"{number}\t{line}\n" for number, line in enumerate(TSV.splitlines())),
    "keyed.tsv": "".join(f"menu.key{number}\t{line}\n" for number, line in enumerate(TSV.splitlines())),
    "title.tsv": "Our memory\n" + TSV,
    "packed.tsv.gz": gzip.compress(TSV.encode()),
    "unpacked-by-a-browser.tsv.gz": TSV,
    "packed.tsv.xz": lzma.compress(TSV.encode()),
    "packed.zip": zipped(**{"export/a.tsv": TSV, "__MACOSX/export/._a.tsv": "\0"}),
    "titled.xlsx": workbook(Cover=[["Acme"], ["Date", "May"]], Pairs=TITLED),
    "plain.jsonl": "\n\n".join(json.dumps({"Target": target, "Source": source}) for source, target in PAIRS),
    "nested.jsonl": "\n".join(json.dumps({"translation": {"fr": fr, "en": en}}) for en, fr in PAIRS),
    "coded.tsv": "".join(f"eng\t{source}\tfra\t{target}\n" for source, target in PAIRS),
    "indented.json": "\n".join(json.dumps({"en": en, "fr": fr}, indent=1) for en, fr in PAIRS),
    "list.json": json.dumps([{"src": source, "tgt": target} for source, target in PAIRS], indent=1),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_variant_gives_the_clean_result(name, read, write):
    assert read(name, SAVED[name]) == PAIRS


# With no header to mark it off, a title is a source whose output is empty.
@pytest.mark.parametrize("name", sorted(SAVED.keys() - {"title.tsv"}))
def test_outputs_come_through_the_same_reader(name, write):
    outputs = read_outputs(write(name, SAVED[name]), EN_FR)
    assert [normalize("NFC", output).strip() for output in outputs] == [target for _, target in PAIRS]


@pytest.mark.parametrize(
    ("target", "source"),
    [
        ("fr", "en"),
        ("FR-FR", "EN-US"),
        ("fr_CA", "en_GB"),
        ("fra", "eng"),
        ("French", "English"),
        ("Français", "Anglais"),
        ("Französisch", "Englisch"),
        ("French (Canada)", "English (United States)"),
        ("Target", "Source"),
        (" TARGET TEXT ", "source_text"),
        ("targetText", "sourceText"),
        ("Target (fr-FR)", "Source (en-US)"),
        ("Target: French", "Source: English"),
        ("text_fr", "text_en"),
        ("Translation", "English"),
        ("French translation", "Original"),
        ("Source (fr)", "Target (en)"),
    ],
)
def test_headings_put_the_columns_in_order(target, source, read):
    rows = [["ID", target, "Comment", source], *([7, fr, "checked by Jo", en] for en, fr in PAIRS)]
    assert read("a.csv", quoted(rows, ";")) == PAIRS


def test_glossary_entries_are_not_taken_for_a_header(read):
    rows = [("French", "Français"), ("Source", "Source"), ("is", "est"), ("to", "de"), ("No", "Non")]
    assert read("a.tsv", quoted(rows, "\t")) == rows


@pytest.mark.parametrize(
    "rows",
    [
        [('"Hello there.', "« Bonjour."), ('How are you?"', "Ça va ? »")],
        [('"Hello"', '"Bonjour"'), ("Goodbye", "Au revoir")],
        [('"%s" is gone', '"%s" a disparu'), ('5" disk', 'disque 5"')],
        [("One\u2028line", "Une\x85seule\x1cligne"), ("\x1b[2J\x1b]0;title\x07", "+AOk- ~{")],
    ],
)
def test_quotes_and_odd_line_ends_are_plain_text(rows, read):
    assert read("a.tsv", "".join(f"{source}\t{target}\n" for source, target in rows)) == rows


def test_a_quoted_cell_may_hold_a_line_break(read):
    assert read("a.tsv", 'a b\t"c\r\nd"\r\ne f\tg\r\n') == [("a b", "c d"), ("e f", "g")]


def test_further_references_documents_and_ids(write):
    table = "doc_id\tid\tsource\tMT translation\tref A\tref B\nd1\t9\ta\tx\tb\tc\nd2\t10\td\ty\te\t\n"
    pairs = read_pairs(write("a.tsv", table), EN_FR)
    assert [(pair.references, pair.document, pair.id) for pair in pairs] == [
        (("b", "c"), "d1", "9"),
        (("e",), "d2", "10"),
    ]
    [pair] = read_pairs(write("a.jsonl", '{"source": 1.50, "references": ["b", "c"]}'), EN_FR)
    assert (pair.source, pair.references) == ("1.50", ("b", "c"))


def test_id_is_indonesian_only_when_asked_for(read):
    assert read("a.csv", "en,id\nThe house,Rumah itu\n", langs="en-id") == [("The house", "Rumah itu")]
    assert read("a.csv", "ID,id,en\n1,Rumah itu,The house\n", langs="en-id") == [("The house", "Rumah itu")]


@pytest.mark.parametrize("columns", ["Final,Draft", "3, 2"])
def test_columns_can_be_named(columns, write):
    path = write("a.csv", "ID,Draft,Final,File\nx y,a b,c d,a.docx\n")
    [pair] = load_corpus(test=path, langs="en-fr", columns=columns).test[-1:]
    assert (pair.source, pair.target, pair.document) == ("c d", "a b", "a.docx")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tsv", "a b\tc d\te f\n", "3 columns of text"),
        ("a.tsv", "file\tfichier\tmasculine noun\nwindow\tfenêtre\tfeminine noun\n", "3 columns of text"),
        ("a.tsv", "Open it\tOuvrez-le\nFrench\tEnglish\nFermez-le\tClose it\n", "row 2 may be a header"),
        ("a.tsv", "été\tà côté\n".encode() * 3 + b"a\tr\xc3\n" + b"b\tc\n", "line 4: not valid utf-8"),
        ("a.csv", "id,fr\nmenu open,Ouvrir\n", "no source and translation among them"),
        ("a.tsv", TSV * 3 + "a\tb\0\n", "line 16 holds a NUL"),
        ("a.tsv", bytes(range(256)) * 9, "binary data"),
        ("a.csv", "en,fr\na,b\nYes, please,Oui\n", "row 3 has 3 cells where others have 2"),
        ("a.csv", 'en,fr\na,b\n"c,d\ne,f,g\n', "row 3: a cell opens with a quotation mark"),
        ("a.csv", "en,de,es\na,b,c\n", "its languages are de, en, es"),
        ("a.csv", "en-US,en-GB,fr\na,b,c\n", "more than one kind of 'en'"),
        ("a.txt", "just one column\n", "no two columns"),
        ("a.jsonl", '{"source": "a", "target": "b"}\n{"source": \n', "line 2 is not valid JSON"),
        ("a.jsonl", '{"source": "\\ud800", "target": "b"}', "line 1 is not valid JSON"),
        ("a.jsonl", '{"question": "a b", "answer": "c d"}', "has the keys question, answer"),
        ("a.tsv.gz", gzip.compress(TSV.encode())[:-9], "cannot be unpacked"),
        ("a.xlsx", b"PK\x03\x04 broken", "cannot be unpacked"),
        ("a.xlsx", zipped(a="b"), "cannot be read as a workbook"),
        ("a.json", '{\n"data": [{"en": "a", "fr": "b"}]\n}', "no key with text"),
        ("a.tar.gz", gzip.compress(b"a.tsv\0\0" + TSV.encode()), "unpack it first"),
        ("a.sdltm", b"SQLite format 3\0\x04\0\x01\t", "no format that is known"),
        ("a.docx", zipped(a="b"), "no format that is known"),
        ("a.tsv", "a\t" + "word " * 11_000, "the limit is 50,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_doubtful_file_is_refused_with_the_cause(name, content, cause, read):
    with pytest.raises(HarnessError, match=cause):
        read(name, content)


def test_what_unpacks_to_too_much_is_refused(read):
    with pytest.raises(HarnessError, match="unpacks to more than"):
        read("a.tsv.gz", gzip.compress(b"a" * (1 << 20)) * 3000)
    with pytest.raises(HarnessError, match="20,000,000 lines"):
        read("b.tsv.gz", gzip.compress(b"\n" * (1 << 20)) * 20)
    with pytest.raises(HarnessError, match="16,384 cells"):
        read("a.csv", "a," * 20_000)


def test_a_stray_cell_far_from_the_table_is_refused(read):
    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, PAIRS[0])
        sheet.write(9_000, 16_000, "x")
    with pytest.raises(HarnessError, match="50,000,000 cells"):
        read("a.xlsx", stream.getvalue())


def test_the_encoding_is_said_and_can_be_overridden(write):
    path = write("a-en-fr.tsv", TSV.encode("cp1252"))
    assert any("not Unicode" in note for note in load_corpus(path).notes)
    assert read_lines(write("a.txt", b"\xa4\n"), "iso-8859-15") == ["€"]
    with pytest.raises(HarnessError, match="line 1: not valid utf-8"):
        read_lines(path, "utf-8")
    with pytest.raises(HarnessError, match="unknown encoding"):
        read_lines(path, "klingon")


def test_sheets_keep_row_numbers_and_show_numbers_as_typed(write):
    [sheet] = read_sheets(write("a.xlsx", workbook(Scores=[[], ["", "x"], [3, 2.5]])))
    assert (sheet.name, sheet.rows) == ("Scores", [["", ""], ["", "x"], ["3", "2.5"]])
    [sheet] = read_sheets(write("a.csv", "Title\n\nsystem;score\na;3,5\nb;2,5\n"))
    assert sheet.rows == [["Title"], [], ["system", "score"], ["a", "3,5"], ["b", "2,5"]]


@pytest.mark.parametrize(
    ("source", "target", "named"),
    [
        ("news.en", "news.fr", "."),
        ("news.en", "news.fr", "news"),
        ("news.en", "news.fr", "news.fr"),
        ("news.en-fr.en.txt", "news.en-fr.fr.txt", "."),
        ("news_en.txt", "news_fr.txt", "."),
        ("en.txt", "fr.txt", "."),
        ("news.en_US", "news.fr_CA", "."),
        ("news.src", "news.tgt", "."),
        ("eng_Latn.devtest", "fra_Latn.devtest", "."),
        ("news.src.en", "news.ref.A.fr", "."),
    ],
)
def test_line_aligned_files_are_paired_by_name(source, target, named, write, read, tmp_path):
    write(source, "".join(f"{en}\n" for en, _ in PAIRS) + "\n\n")
    write(target, "\r\n".join(fr for _, fr in PAIRS).encode("utf-16"))
    assert read(tmp_path / named) == PAIRS


def test_a_table_named_for_its_language_is_not_paired_with_its_neighbour(write, read):
    write("memory_de.txt", "the house\tdas Haus\n")
    assert read("memory_fr.txt", TSV.encode("utf-16")) == PAIRS


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.txt"])
def test_one_column_of_outputs_keeps_its_commas_and_empty_cells(name, write):
    outputs = ["Oui, merci, bien", "", 'Il dit "non"', "Un, deux"]
    rows = [[output] for output in outputs]
    content = {
        "a.csv": quoted([["Translation"], *rows], ","),
        "a.xlsx": workbook(Sheet=[["French"], *rows]),
        "a.txt": "\n".join(outputs),
    }
    assert read_outputs(write(name, content[name]), EN_FR) == outputs


def test_plain_lines_called_csv_are_not_cut_at_commas(write):
    outputs = ["Oui, merci bien", "Non", "Un, deux fois", "Peut-être, oui"]
    assert read_outputs(write("a.csv", "\n".join(outputs)), EN_FR) == outputs


@pytest.mark.parametrize(
    ("header", "langs"),
    [
        ("output,input", "en-fr"),
        ("translation,text", "en-fr"),
        ("Human translation,Source", "en-fr"),
        ("correction,word", "en-fr"),
        ("mt,en", "en-mt"),
        ("mt-MT,en-GB", "en-mt"),
        ("id-ID,en-US", "en-id"),
    ],
)
def test_headings_that_could_mean_something_else(header, langs, read):
    assert read("tm.csv", f"{header}\nle chat,the cat\n", langs) == [("the cat", "le chat")]


def test_a_reference_to_the_code_is_no_translation(read):
    assert read("tm.csv", "Reference,Source,Target\nmenu.c:3,the cat,le chat\n") == [("the cat", "le chat")]


def test_a_row_like_a_header_is_a_pair_under_other_pairs(read):
    rows = [("Open the file", "Ouvrir le fichier"), ("English", "Français"), ("Quit now", "Quitter")]
    assert read("a.tsv", quoted(rows, "\t")) == rows


def test_quotation_marks_in_a_file_of_segments_are_text(write, read):
    lines = ['"Yes, come in"', '"He said ""no"" to me"']
    path = write("a.fr", "\n".join(lines))
    assert read_outputs(path, EN_FR) == lines
    assert read(write("a.en", "x\ny\n")) == list(zip("xy", lines, strict=True))


@pytest.mark.parametrize("encoding", ["cp1252", "cp1251", "cp932", "gbk"])
def test_damaged_utf8_is_refused_and_a_code_page_is_not(encoding, write):
    line = {
        "cp1252": "La fenêtre a été fermée à côté de l'entrée.",
        "cp1251": "Окно было закрыто, и файл не удалось сохранить.",
        "cp932": "ファイルを保存できませんでした。もう一度お試しください。",
        "gbk": "无法保存这个文件，请稍后再试一次。",
    }[encoding]
    text = f"{line}\n" * 6
    assert read_lines(write("a.txt", text.encode(encoding))) == [line] * 6
    chance = random.Random(encoding)
    for _ in range(10):
        data = bytearray(text.encode())
        del data[place := chance.choice([place for place, byte in enumerate(data) if byte > 127])]
        number = data[:place].count(b"\n") + 1
        with pytest.raises(HarnessError, match=f"line {number}: not valid utf-8"):
            read_lines(write("a.txt", bytes(data)))


@pytest.mark.parametrize(
    "text",
    [
        "source_lang,target_lang,source,target\nen,de,a cat,Katze\nen,fr,a cat,chat\nfr,en,chien,a dog\n",
        "lp,src,ref\nen-de,a cat,Katze\nen-fr,a cat,chat\nfr-en,chien,a dog\n",
        "locale,source,target\nde_DE,a cat,Katze\nfr_FR,a cat,chat\nfr_FR,a dog,chien\nen_GB,a dog,a hound\n",
        "Source,Target,Language\na cat,Katze,German\na cat,chat,French\na dog,chien,French\n",
        "Source language,Target language\na cat,chat\na dog,chien\n",
        "Term,Source,Target\ncat,a cat,chat\ndog,a dog,chien\n",
        "source,target,fuzzy\na cat,chat,False\na cow,chat,True\na dog,chien,False\n",
        "source,target,status\na cat,chat,Done\na cow,chat,Not confirmed\na dog,chien,\n",
        "source,target\na cat,chat\na cow,#N/A\na dog,chien\n",
    ],
)
def test_only_confirmed_rows_in_the_wanted_languages_are_pairs(text, read):
    assert read("a.csv", text) == [("a cat", "chat"), ("a dog", "chien")]


def test_sheets_named_for_languages_are_not_mixed(read):
    sheets = {
        name: [("Source", "Target"), ("a cat", text)] for name, text in (("DE", "Katze"), ("French", "chat"))
    }
    assert read("a.xlsx", workbook(**sheets)) == [("a cat", "chat")]
    with pytest.raises(HarnessError, match="its languages are de, fr"):
        read("a.xlsx", workbook(**sheets), "en-es")


def test_a_state_that_is_not_known_is_named(write):
    path = write("a.csv", "source,target,status\n" + "".join(f"a{n} b,c{n} d,Parked\n" for n in range(30)))
    assert any("taken as confirmed: Parked" in note for note in load_corpus(str(path), langs="en-fr").notes)


@pytest.mark.parametrize(
    ("headings", "cells", "date"),
    [
        ("created,modified", "2020-01-01,2024-03-05", "20240305T000000Z"),
        ("Date created,Last modified", "2020-01-01,2024/3/5 9:05", "20240305T090500Z"),
        ("created_at,updated_at", "2020-01-01,25/03/2024 1:05 PM", "20240325T130500Z"),
        ("created,note", "5 Mar 2024 12:10 AM,x", "20240305T001000Z"),
    ],
)
def test_a_pairs_date_is_that_of_its_last_change(headings, cells, date, write):
    (pair,) = read_pairs(write("a.csv", f"source,target,{headings}\na cat,chat,{cells}\n"), EN_FR)
    assert pair.date == date


def test_a_language_that_is_not_known_is_not_taken_for_the_source(read):
    with pytest.raises(HarnessError, match="row 2: 'Elvish' is not its source language"):
        read("a.csv", "source_lang,source,target\nElvish,a cat,chat\nElvish,a dog,chien\n")

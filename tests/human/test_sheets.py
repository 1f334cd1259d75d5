"""Our own sheets, out to the judges and back."""

import re
import shutil
import subprocess
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from harness.formats.tables import read_sheets
from human.study import (
    OUTPUTS,
    REFERENCES,
    SIZE,
    SOURCES,
    criteria,
    files_in,
    imported,
    make_run,
    read_csv,
    refused,
    write_csv,
    write_workbook,
)

AWKWARD = [
    "=1+1",
    "+33 1 23",
    "-x",
    "@A1",
    "007",
    "1/2",
    "3 May",
    "TRUE",
    "<r>a</r>",
    "a\x01b  c",
    "",
    "'tis",
    "日本語",
]
LEVELS = {"Ouvrez": 3, "Ouvrir": 2, "Ouvert": 0}
SOFFICE = shutil.which("soffice")


def exported(cli, run, *flags, judges="anna"):
    result = cli("human", "export", run, "--judges", judges, "--out", "sheets", *flags, "--format", "json")
    assert result.code == 0, result.err
    return result.json


def filled(rows, score=lambda text: LEVELS.get(text[:6], 1)):
    header, *body = rows
    text = header.index("Translation")
    return [header, *([*row[: text + 1], score(row[text]), ""] for row in body)]


def forms(path):
    return {sheet.name: sheet.rows for sheet in read_sheets(path)}


def means(cli, run):
    return {
        c: {name: s["mean"] for name, s in found["systems"].items()}
        for c, found in criteria(cli, run).items()
    }


EXPECTED = {criterion: {"north": 3, "south": 2, "west": 0} for criterion in ("intelligibility", "accuracy")}


def test_a_workbook_is_blind_and_asks_intelligibility_first(cli, run):
    exported(cli, run)
    sheets = forms("sheets/anna.xlsx")
    assert list(sheets) == ["Instructions", "Intelligibility", "Accuracy"]
    assert sheets["Intelligibility"][0] == ["ID", "Translation", "Intelligibility", "Comment"]
    assert sheets["Accuracy"][0] == ["ID", "Source", "Translation", "Accuracy", "Comment"]
    first, second = (
        [row[1] for row in sheets["Intelligibility"][1:]],
        [row[2] for row in sheets["Accuracy"][1:]],
    )
    assert sorted(first) == sorted(second) == sorted(text for texts in OUTPUTS.values() for text in texts)
    assert first != second
    with zipfile.ZipFile("sheets/anna.xlsx") as book:
        parts = [book.read(name).decode() for name in book.namelist()]
        assert not any(re.search(rf"\b{system}\b", part) for part in parts for system in OUTPUTS)
        sheet = book.read("xl/worksheets/sheet3.xml").decode()
    assert '"0,1,2,3,4"' in sheet and "<sheetProtection" in sheet


def test_the_same_export_gives_the_same_bytes_and_never_overwrites_work(cli, run, tmp_path):
    exported(cli, run, "--size=10", "--degraded=20")
    before = files_in(tmp_path)
    exported(cli, run, "--size=10", "--degraded=20")
    result = cli("human", "export", run, "--judges=anna", "--out=sheets", "--seed=2")
    assert result.code == 2 and "may hold ratings" in result.err
    assert files_in(tmp_path) == before


def test_overlap_and_workload(cli, run):
    export = exported(cli, run, "--as=csv", "--overlap=50", judges="anna,ben,carl")
    texts = Counter(row[1] for path in Path("sheets").glob("*-1-*.csv") for row in read_csv(path)[1:])
    assert Counter(texts.values()) == {3: 36, 1: 36}
    assert [(judge["rows"], judge["ratings"]) for judge in export["judges"]] == [(48, 96)] * 3


def test_exact_matches_duplicates_and_copy_are_not_sent(cli, tmp_path):
    north = REFERENCES[:4] + OUTPUTS["north"][4:]
    run = make_run(
        tmp_path / "run", {"copy": SOURCES, "north": north, "twin": north[:20] + OUTPUTS["west"][20:]}
    )
    export = exported(cli, run, "--as=csv", "--overlap=100", judges="anna,ben")
    assert [export[field] for field in ("systems", "outputs", "exact", "duplicates", "sent")] == [
        ["north", "twin"],
        48,
        8,
        16,
        24,
    ]
    imported(
        cli, run, *(write_csv(path, filled(read_csv(path))) for path in Path("sheets").glob("*accuracy.csv"))
    )
    accuracy = criteria(cli, run)["accuracy"]
    assert (accuracy["ratings"], accuracy["alpha_count"]) == (48, 24)
    twin = accuracy["systems"]["twin"]
    assert (twin["exact"], twin["count"], twin["mean"], twin["judged_mean"]) == (
        4,
        SIZE,
        pytest.approx(64 / 24),
        2.4,
    )
    assert cli("human", "export", run, "--judges=x", "--systems=copy", "--format=json").json["sent"] == SIZE


def test_sampling_by_band(cli, small_run):
    flags = ["human", "export", small_run, "--judges=anna", "--format=json"]
    assert cli(*flags, "--by-band", "--size=12", "--out=a").json["segments"] == 12
    assert 0 < cli(*flags, "--band=75-84", "--size=80", "--out=b").json["segments"] < 40
    assert cli(*flags, "--band=80%", "--size=80", "--out=b").code == 0
    assert "75-84" in cli(*flags, "--band=70-80", "--out=c").err


def test_a_run_with_no_source_shows_the_reference(cli, tmp_path):
    run = make_run(tmp_path / "run", sources=None)
    exported(cli, run)
    sheets = forms("sheets/anna.xlsx")
    assert sheets["Accuracy"][0][1] == "Reference"
    assert (
        imported(cli, run, write_workbook("back.xlsx", {"A": filled(sheets["Accuracy"])}))["added"]
        == 3 * SIZE
    )


def test_other_criteria_come_back_with_their_scale(cli, run):
    exported(cli, run, "--as=csv", "--criteria=brand voice", "--scale=0-100")
    imported(
        cli, run, write_csv("back.csv", filled(read_csv("sheets/anna-1-brand voice.csv"), lambda text: 77))
    )
    assert criteria(cli, run)["brand voice"]["scale"] == [0, 100]


def test_sorted_renamed_and_annotated_sheets(cli, run):
    exported(cli, run)
    sheets = forms("sheets/anna.xlsx")
    first = sorted(filled(sheets["Intelligibility"]), key=lambda row: row[1], reverse=True)
    _, *rows = filled(sheets["Accuracy"])
    second = [["Anna's scores"], [], ["Done", "Note", "Comment", "Text", "English", "Ref no"]]
    second += [
        ["x", score, "about 2", text, source, row_id.upper()] for row_id, source, text, score, _ in rows
    ]
    second[2][1] = "Meine Wertung"
    imported(cli, run, write_workbook("final (2).xlsx", {"Mine": [*second, ["", 1.67]], "Tabelle1": first}))
    assert means(cli, run) == EXPECTED
    assert list(criteria(cli, run)["accuracy"]["judges"]) == ["anna"]


def test_half_filled_sheets_show_what_is_unjudged(cli, run):
    exported(cli, run, "--as=csv")
    path = "sheets/anna-2-accuracy.csv"
    imported(cli, run, write_csv(path, filled(read_csv(path), lambda text: "" if "Ouvert" in text else 4)))
    assert criteria(cli, run)["accuracy"]["systems"]["west"]["unjudged"] == SIZE
    sheets = cli("human", "status", run, "--format=json").json["sheets"]
    assert [(sheet["sent"], sheet["returned"]) for sheet in sheets] == [(72, 0), (72, 48)]
    rest = exported(cli, run, "--as=csv", "--unjudged", judges="ben")
    assert (rest["sent"], rest["criteria"]) == (SIZE, ["accuracy"])


def test_a_study_can_be_enlarged(cli, run):
    exported(cli, run, "--as=csv", "--size=10", "--criteria=accuracy")
    imported(cli, run, write_csv("back.csv", filled(read_csv("sheets/anna-1-accuracy.csv"))))
    more = exported(cli, run, "--size=15", "--unjudged")
    assert (more["segments"], more["already_rated"], more["sent"]) == (15, 30, 15)


def test_long_text_gets_a_row_tall_enough_to_show_it(cli, tmp_path):
    exported(cli, make_run(tmp_path / "run", {"north": ["mot " * 100]}, sources=["word"], references=["mot"]))
    with zipfile.ZipFile("sheets/anna.xlsx") as book:
        height = re.search(rb'<row r="2"[^>]* ht="(\d+)"', book.read("xl/worksheets/sheet3.xml"))[1]
    assert int(height) >= 400 / 50 * 15


def test_text_that_no_longer_matches_its_id_is_noticed(cli, run):
    exported(cli, run, "--as=csv")
    rows = filled(read_csv("sheets/anna-2-accuracy.csv"))
    rows[1][0], rows[2][0] = rows[2][0], rows[1][0]
    rows[4][2] += " edited"
    rows[6][0] = ""
    message = refused(cli, run, write_csv("back.csv", rows))
    assert [line.split(":")[0] for line in message.splitlines()[1:]] == [
        f"  back.csv, row {n}" for n in (2, 3, 5, 7)
    ]


def test_a_sheet_from_another_run_is_noticed(cli, run, tmp_path):
    exported(cli, make_run(tmp_path / "other"), "--as=csv")
    assert "another run" in refused(
        cli, run, write_csv("a.csv", filled(read_csv("sheets/anna-2-accuracy.csv")))
    )


def test_a_stand_in_claims_one_judges_sheets_and_never_two(cli, run):
    exported(cli, run, "--as=csv", "--overlap=0", judges="anna,ben")
    back = [write_csv(f"{j}.csv", filled(read_csv(f"sheets/{j}-2-accuracy.csv"))) for j in ("anna", "ben")]
    assert "sheets of anna and ben" in refused(cli, run, *back, "--judge=carl")
    imported(cli, run, back[0], "--judge=carl")
    assert list(criteria(cli, run)["accuracy"]["judges"]) == ["carl"]


def test_any_name_makes_a_file_that_windows_accepts(cli, run):
    names = ["con", "a/b", "Dr. X: <lead>?", "..", "Zoë"]
    exported(cli, run, "--size=5", judges=",".join(names))
    files = list(Path("sheets").iterdir())
    assert len(files) == len(names)
    assert not any(re.search(r'[<>:"\\|?*]|^(con)?\.', file.name) for file in files)


def test_controls_judge_the_judge_and_not_the_systems(cli, run):
    exported(cli, run, "--as=csv", "--repeats=20", "--degraded=30", "--overlap=100", judges="anna,ben")
    real = {text for texts in OUTPUTS.values() for text in texts}
    anna = filled(read_csv("sheets/anna-2-accuracy.csv"), lambda text: 3 if text in real else 1)
    ben = filled(read_csv("sheets/ben-2-accuracy.csv"), lambda text: 3 if text in real else 4)
    imported(cli, run, write_csv("a.csv", anna), write_csv("b.csv", ben))
    accuracy = criteria(cli, run)["accuracy"]
    assert {(system["mean"], system["ratings"]) for system in accuracy["systems"].values()} == {(3, 2 * SIZE)}
    anna, ben = accuracy["judges"].values()
    assert (anna["repeats"], anna["repeat_gap"], anna["caught"], ben["caught"]) == (15, 0, 100, 0)
    assert "fails the degraded controls" in set(ben["concerns"]) - set(anna["concerns"])


@pytest.fixture
def awkward_run(tmp_path):
    lines = [f"line {n} of it" for n in range(len(AWKWARD))]
    return make_run(
        tmp_path / "awkward", {"north": AWKWARD}, sources=lines, references=[f"{line} !" for line in lines]
    )


def test_formulas_stay_text_and_a_legacy_encoding_loses_nothing(cli, awkward_run):
    exported(cli, awkward_run, "--as=csv")
    rows = filled(read_csv("sheets/anna-2-accuracy.csv"))
    assert not any(row[2].startswith(("=", "+", "-", "@")) for row in rows)
    back = write_csv("back.csv", rows, separator=";", encoding="cp1252")
    assert imported(cli, awkward_run, back)["added"] == len(AWKWARD)


def convert(path, kind, profile):
    command = [SOFFICE, f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", kind]
    subprocess.run([*command, "--outdir", "saved", *path], check=True, capture_output=True, timeout=300)


@pytest.mark.skipif(not SOFFICE, reason="LibreOffice is absent")
@pytest.mark.parametrize(
    "kind",
    ["xlsx", "xls", "ods", "csv:Text - txt - csv (StarCalc):59,34,76,1,,0,false,true,false,false,false,-1"],
)
def test_round_trip_through_libreoffice(cli, awkward_run, tmp_path_factory, kind):
    exported(cli, awkward_run)
    # Type a 2 into each score cell of the real workbook: they are the empty cells that another empty one follows.
    with zipfile.ZipFile("sheets/anna.xlsx") as book, zipfile.ZipFile("anna.xlsx", "w") as typed:
        for name in book.namelist():
            typed.writestr(
                name, re.sub(rb'(<c r="\w+" s="\d+")/>(?=<c )', rb"\1><v>2</v></c>", book.read(name))
            )
    convert(["anna.xlsx"], kind, tmp_path_factory.getbasetemp() / "libreoffice")
    saved = [path for path in Path("saved").iterdir() if "Instructions" not in path.name]
    assert imported(cli, awkward_run, *saved)["added"] == 2 * len(AWKWARD)
    assert means(cli, awkward_run) == {"intelligibility": {"north": 2}, "accuracy": {"north": 2}}


@pytest.mark.skipif(not SOFFICE, reason="LibreOffice is absent")
def test_a_csv_sheet_opened_in_libreoffice_keeps_its_text(cli, awkward_run, tmp_path_factory):
    exported(cli, awkward_run, "--as=csv")
    write_csv("anna.csv", filled(read_csv("sheets/anna-2-accuracy.csv")), encoding="utf-8-sig")
    convert(["anna.csv"], "ods", tmp_path_factory.getbasetemp() / "libreoffice")
    assert imported(cli, awkward_run, "saved/anna.ods")["added"] == len(AWKWARD)


def test_sheets_pasted_one_under_another(cli, run):
    exported(cli, run)
    _, *sheets = forms("sheets/anna.xlsx").values()
    imported(cli, run, write_csv("both.csv", [row for rows in sheets for row in filled(rows)]))
    assert means(cli, run) == EXPECTED


def test_a_score_typed_as_a_comment_is_pointed_out(cli, run):
    exported(cli, run)
    rows = filled(forms("sheets/anna.xlsx")["Accuracy"])
    rows[2][-2:] = ["", 3]
    [warning] = imported(cli, run, write_csv("anna.csv", rows))["warnings"]
    assert "a number as the comment in row 3" in warning


def test_the_brief_report_keeps_the_counts_and_leaves_details_to_the_full_one(cli, run):
    exported(cli, run)
    imported(cli, run, write_csv("anna.csv", filled(forms("sheets/anna.xlsx")["Accuracy"])))
    brief, full = cli("report", run).out, cli("report", run, "--full").out
    assert "count per score" in brief and "Agreement" in brief
    for table in ("paired tests", ": each judge", "which metric to trust", "differ most"):
        assert (table in brief, table in full) == (False, True)


def test_scores_beside_an_empty_score_column_raise_a_question(cli, run):
    exported(cli, run)
    header, *rows = forms("sheets/anna.xlsx")["Accuracy"]
    path = write_csv("anna.csv", [[*header, "Mine"], *([*row, 2] for row in rows)])
    assert "Accuracy or Mine" in refused(cli, run, path)
    assert imported(cli, run, path, "--column=ignore=Mine")["added"] == 0
    assert imported(cli, run, path, "--column=score=Mine")["added"] == 3 * SIZE


@pytest.mark.parametrize("heading", ["Accuracy (1-5)", "Fluency", "3"])
def test_a_heading_may_not_contradict_what_was_sent(cli, run, heading):
    exported(cli, run)
    rows = filled(forms("sheets/anna.xlsx")["Accuracy"])
    rows[0][3] = heading
    assert "sent out for accuracy on 0-4" in refused(cli, run, write_csv("a.csv", rows), "--skip-bad-rows")


def test_a_sheet_pasted_without_its_header_is_not_lost(cli, run):
    exported(cli, run)
    _, first, second = forms("sheets/anna.xlsx").values()
    message = refused(cli, run, write_csv("both.csv", filled(second) + filled(first)[1:]))
    assert "rows 74-145: a number stands in place of the translation" in message

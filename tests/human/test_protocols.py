"""Error spans, preferences, documents and references, out in workbooks and back."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from harness import api
from harness.formats.tables import read_sheets
from harness.human import forms
from harness.store.criteria import Span
from harness.store.judgements import JudgementStore
from harness.store.run import Run
from human.study import (
    OUTPUTS,
    REFERENCES,
    SIZE,
    criteria,
    imported,
    make_run,
    refused,
    write_csv,
    write_workbook,
)

LENGTHS = [4, 6, 5, 3, 42]


@pytest.fixture(scope="module")
def _documents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    rows = [
        (f"d{d}", f"Sentence {n} of text {d}.", f"Phrase {n} du texte {d}.")
        for d, length in enumerate(LENGTHS)
        for n in range(length)
    ]
    with (folder / "test.tsv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t").writerows([("document", "source", "target"), *rows])
    for name, word in (("north", "Ligne"), ("south", "Mot")):
        (folder / f"{name}.fr").write_text("".join(row[2].replace("Phrase", word) + "\n" for row in rows))
    outputs = [folder / "north.fr", folder / "south.fr"]
    api.score(outputs, ref=folder / "test.tsv", langs="en-fr", metrics="chrf", out=folder / "run", jobs=1)
    return folder / "run"


@pytest.fixture
def documents(_documents, tmp_path):
    return shutil.copytree(_documents, tmp_path / "documents")


def sent(run, judges="anna", **flags):
    """The summary, and the rows of anna's last sheet by heading."""
    summary = api.export_sheets(run, judges=judges, **flags)
    header, *rows = read_sheets(Path(summary["folder"], "anna.xlsx"))[-1].rows
    return summary, [dict(zip(header, row, strict=True)) for row in rows]


def back(rows, name="back.xlsx"):
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    return write_csv(name, table) if name.endswith(".csv") else write_workbook(name, {"Sheet": table})


def stored(run):
    return JudgementStore(Run.find_finished(run)).read().ratings


def row_of(rows, text):
    return next(row for row in rows if row["Translation"] == text)


def error(number, words, category, severity):
    return {f"Words {number}": words, f"Category {number}": category, f"Severity {number}": severity}


def test_mqm_in_a_workbook(cli, run):
    _, rows = sent(run, protocol="mqm")
    for row in rows:
        row["No errors"] = "x" * (row["Translation"] in OUTPUTS["north"])
    row_of(rows, 'Ouvert; le folder "projet" 1').update(
        error(1, "ouvert", "Accuracy/Mistranslation", "Major")
        | error(2, ";", "punctuation", "minor")
        | error(4, "please", "Omission", "minor")
        | error(5, "“projet”", "Other", "minor")
    )
    imported(cli, run, back(rows))
    (rating,) = (rating for key, rating in stored(run).items() if key.system == "west")
    assert rating.spans == (
        Span("major", "Accuracy/Mistranslation", 0, 6),
        Span("minor", "Fluency/Punctuation", 6, 7),
        Span("minor", "Accuracy/Omission", 30, 36, "source", omission=True),
        Span("minor", "Other", 18, 26),
    )
    means = {name: system["mean"] for name, system in criteria(cli, run)["mqm"]["systems"].items()}
    assert (means["north"], means["west"]) == (0, pytest.approx(7.1))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (error(1, "absent", "Other", "minor"), "in neither the translation nor the source"),
        (error(1, "", "Vibes", "minor"), "one of the categories"),
        (error(1, "", "Other", ""), "minor or major"),
        (error(1, "", "Other", "minor") | {"No errors": "x"}, "only in a row that lists none"),
        ({"No errors": "no"}, "takes an x"),
    ],
)
def test_a_faulty_mqm_row_is_named(cli, run, cells, cause):
    _, rows = sent(run, protocol="mqm", size=2)
    rows[1].update(cells)
    message = refused(cli, run, back(rows))
    assert "row 3" in message and cause in message


def test_errors_under_a_changed_heading_are_not_lost(cli, run):
    _, rows = sent(run, protocol="mqm", size=2)
    rows[0].update(error(1, "", "Other", "minor") | error(2, "", "Other", "major"))
    renamed = [
        {heading.replace("Severity 2", "Schwere"): cell for heading, cell in row.items()} for row in rows
    ]
    assert "severities under Schwere" in refused(cli, run, back(renamed))


def test_esa_in_csv_with_words_that_occur_twice(cli, tmp_path):
    text = "😀 le chat\x01 et le chien"
    run = make_run(
        tmp_path / "run", {"north": [text]}, sources=["the cat and a big dog"], references=["chat"]
    )
    _, rows = sent(run, protocol="esa")
    rows[0].update({"Major errors": "et [le] chien | big", "Minor errors": "le\n[missing]", "Score": "62,5"})
    (warning,) = imported(cli, run, back(rows, "back.csv"), "--judge=carl")["warnings"]
    assert "more than once in row 2" in warning
    ((key, rating),) = stored(run).items()
    assert (key.judge, rating.score) == ("carl", 62.5)
    assert rating.spans == (
        Span("major", "", text.rindex("le"), text.rindex("le") + 2),
        Span("major", "", 14, 17, "source", omission=True),
        Span("minor", comment="le"),
        Span("minor", omission=True),
    )
    rows[0]["Score"] = ""
    assert "errors but no score" in refused(cli, run, back(rows))


def test_preferences_reach_every_system_that_made_the_text(cli, tmp_path):
    run = make_run(tmp_path / "run", {"north": REFERENCES, "twin": REFERENCES, "south": OUTPUTS["south"]})
    summary, rows = sent(run, protocol="pairwise", repeats=25)
    assert (summary["outputs"], summary["sent"], len(rows)) == (3 * SIZE, SIZE, SIZE + 6)
    for row in rows:
        row["Better"] = "a" if row["Translation A"] in REFERENCES else "B"
    assert {row["Better"] for row in rows} == {"a", "B"}
    assert imported(cli, run, back(rows))["added"] == len(rows)
    assert [one["count"] for one in api.study_status(run)["ratings"]] == [len(rows)]
    found = Counter(
        (key.system, key.against, one.score) for key, one in stored(run).items() if not key.control
    )
    assert found == {("north", "south", 1): SIZE, ("south", "twin", -1): SIZE}
    (sheet,) = api.study_status(run)["sheets"]
    assert sheet["returned"] == sheet["sent"]
    assert "nothing needs a judge" in cli("human", "export", run, "--judges=ben", "--unjudged").err
    rows[0]["Translation A"], rows[0]["Translation B"] = rows[0]["Translation B"], rows[0]["Translation A"]
    rows[1]["Better"] = "1"
    message = refused(cli, run, back(rows))
    assert "row 2: the text does not match" in message and "row 3: '1' is no preference" in message


def test_unasked_ties_count_as_far_as_the_other_items_are_back(cli, tmp_path):
    half = REFERENCES[:12] + OUTPUTS["south"][12:]
    run = make_run(tmp_path / "run", {"north": REFERENCES, "twin": REFERENCES, "south": half})
    _, rows = sent(run, protocol="pairwise")
    for row in rows:
        row["Better"] = "A" if row["Translation A"] in REFERENCES else "B"
    for count in (3, 12):
        imported(cli, run, back(rows[:count]))
        tests = {(test["a"], test["b"]): test for test in criteria(cli, run)["preference"]["comparisons"]}
        assert [tests["north", "south"][field] for field in ("wins", "ties", "delta")] == [count, count, 0.5]
        assert (tests["north", "twin"]["ties"], tests["north", "twin"]["p"]) == (SIZE, 1)


@pytest.mark.parametrize(
    ("protocol", "answer"),
    [
        ("scales", {"Accuracy": 2}),
        ("esa", {"Score": 50}),
        ("mqm", {"No errors": "x"}),
        ("pairwise", {"Better": "tie"}),
    ],
)
def test_comments_are_kept_and_rows_may_end_in_cr(cli, documents, protocol, answer):
    _, rows = sent(documents, protocol=protocol)
    rows[0].update(answer, Comment="too <b>formal</b>")
    rows[1].update(Comment="the source is broken")
    with Path("back.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\r", quoting=csv.QUOTE_ALL)
        writer.writerows([list(rows[0]), *(row.values() for row in rows)])
    imported(cli, documents, "back.csv")
    assert [rating.comment for rating in stored(documents).values()] == ["too <b>formal</b>"]
    assert "<b>formal</b>" in cli("report", documents, "--segments", "--rated").out
    (warning,) = cli("report", documents, "--format=json").json["human"]["warnings"]
    assert "row 3" in warning and warning.endswith("the source is broken")


def test_a_judged_reference_shares_its_rating_with_outputs_that_equal_it(cli, tmp_path):
    run = make_run(tmp_path / "run", {"north": REFERENCES[:12] + OUTPUTS["north"][12:]})
    summary, rows = sent(run, systems="all,reference", criteria="accuracy")
    assert (summary["systems"], summary["sent"]) == (["north", "reference"], 36)
    imported(
        cli, run, back([row | {"Accuracy": 3 if row["Translation"] in REFERENCES else 1} for row in rows])
    )
    systems = criteria(cli, run)["accuracy"]["systems"]
    assert (systems["reference"]["mean"], systems["north"]["mean"]) == (3, 2)


def test_documents_are_sampled_whole_and_long_ones_in_passages(documents):
    for seed in range(6):
        summary, rows = sent(documents, protocol="esa", size=12, seed=seed)
        counts = Counter(int(row["Source"][-2]) for row in rows)
        assert 12 <= summary["segments"] == len(rows) / 2 < 12 + 11
        assert all(count == 2 * LENGTHS[d] for d, count in counts.items() if d < 4)
        assert counts[4] <= 2 * 22


def test_a_segment_stands_among_its_neighbours_in_order(cli, documents):
    summary, rows = sent(documents)
    first, second = (row_of(rows, f"Mot {n} du texte 1.") for n in (0, 1))
    assert rows.index(second) == rows.index(first) + 1
    assert first["Context"] == "[…]\nSentence 1 of text 1.\nMot 1 du texte 1."
    assert second["Context"].startswith("Sentence 0 of text 1.\nMot 0 du texte 1.\n[…]")
    assert "Sentence" not in json.dumps(read_sheets(Path(summary["folder"], "anna.xlsx"))[1].rows)
    done = imported(cli, documents, back([row | {"Accuracy": 2} for row in rows]))
    assert (done["added"], done["warnings"]) == (120, [])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--protocol=pairwise", "--systems=north"], "pairs of outputs"),
        (["--protocol=mqm", "--scale=1-5"], "leave out --scale"),
        (["--protocol=esa", "--criteria=fluency"], "leave out --criteria"),
        (["--settle=all"], "no ratings yet"),
    ],
)
def test_an_export_that_makes_no_sense_is_refused(cli, run, flags, cause):
    result = cli("human", "export", run, "--judges=anna", *flags)
    assert result.code == 2 and cause in result.err


def test_shown_characters_are_found_again_in_the_text():
    random = Random(0)
    for _ in range(500):
        text = "".join(random.choices([" ", "\x01", "\ufeff", "_x000D_", "\n", "a", "😀", "ש"], k=8))
        assert ("".join(text[at] for at in forms.shown_places(text)) or forms.EMPTY_OUTPUT) == forms.shown(
            text
        )

"""An import that exits 0 has read every score, the right way up and under the right judge, or says what it left."""

import random
from itertools import product
from pathlib import Path

import pytest

from harness.store.judgements import JudgementStore
from harness.store.run import Run
from human.study import (
    OUTPUTS,
    SIZE,
    SOURCES,
    SYSTEMS,
    criteria,
    imported,
    refused,
    write_csv,
    write_workbook,
)

ITEMS = list(product(range(1, SIZE + 1), SYSTEMS))


def sheet(*headings, cells=lambda n, place: [1 + (n + place) % 5], name="anna.csv", title=(), items=ITEMS):
    """Each item's `cells` are repeated to fill the headings."""
    Path(name).parent.mkdir(exist_ok=True)
    rows = ([n, s, *(cells(n, SYSTEMS.index(s)) * len(headings))[: len(headings)]] for n, s in items)
    return write_csv(name, [title, ["segment", "system", *headings], *rows])


def stored(run):
    return JudgementStore(Run.find_finished(run)).read()


def names(run, field):
    return {getattr(key, field) for key in stored(run).ratings}


@pytest.mark.parametrize(
    "heading",
    ["Post-edit effort", "Meaning match", "Word order", "Use of terms", "Length of sentences", "Flair"],
)
def test_a_criterion_is_read_whatever_its_words(cli, run, heading):
    assert imported(cli, run, sheet("Fluency", heading), "--scale=1-5")["added"] == 2 * len(ITEMS)
    assert names(run, "criterion") == {"fluency", heading.lower()}


@pytest.mark.parametrize(
    "heading",
    [
        "Confidence",
        "Agreement",
        "Total",
        "Batch",
        "Notes",
        "Date format",
        "Accuracy mean",
        "Rater confidence",
    ],
)
def test_numbers_that_may_be_scores_raise_a_question_with_two_answers(cli, run, heading):
    path = sheet("Fluency", heading)
    assert f"ignore={heading}" in refused(cli, run, path, "--scale=1-5")
    imported(cli, run, path, "--scale=1-5", f"--column=ignore={heading}")
    assert names(run, "criterion") == {"fluency"}
    imported(cli, run, path, "--scale=1-5", f"--scale={heading}=1-5")
    assert names(run, "criterion") == {"fluency", heading.lower()}


def test_scores_on_another_scale_are_not_passed_over(cli, run):
    path = sheet(
        "Fluency",
        "Effort",
        "Words",
        "Time (s)",
        "Comment",
        cells=lambda n, _: [3, 50 + n, 200 + n, n, "2 slips" * (n == 1)],
    )
    assert "--scale effort=LOW-HIGH" in refused(cli, run, path, "--scale=1-5")
    imported(cli, run, path, "--scale=1-5", "--scale=effort=0-100", "--lower-is-better=effort")
    assert names(run, "criterion") == {"fluency", "effort"}
    assert stored(run).study.warnings == ("anna.csv: left out column Words, Time (s)",)


@pytest.mark.parametrize(
    ("heading", "criterion", "more"),
    [
        ("Rank", "rank", {}),
        ("Number of errors", "number of errors", {}),
        ("Accuracy errors", "accuracy errors", {}),
        ("Fehler", "fehler", {}),
        ("Fluency (1 = best)", "fluency", {}),
        ("Fluency", "fluency", {"title": ["Lower is better"]}),
        ("Score", "score", {"name": "ranking.csv"}),
        ("Score", "score", {}),
    ],
)
@pytest.mark.parametrize("way", ["lower", "higher"])
def test_ranks_and_errors_need_a_direction(cli, run, heading, criterion, more, way):
    path = sheet(heading, cells=lambda n, place: [place + 1], **more)
    assert "--higher-is-better" in refused(cli, run, path, "--scale=1-3")
    imported(cli, run, path, "--scale=1-3", f"--{way}-is-better={criterion}")
    assert stored(run).study.criteria[criterion].lower_is_better == (way == "lower")
    assert imported(cli, run, path)["revision"] is None


def test_a_direction_outlasts_a_change_of_scale_and_cannot_be_both(cli, run):
    imported(cli, run, sheet("Errors"), "--scale=0-5", "--lower-is-better=errors")
    imported(cli, run, "anna.csv", "--scale=0-10")
    assert criteria(cli, run)["errors"]["lower_is_better"]
    assert "give one" in refused(
        cli, run, "anna.csv", "--lower-is-better=errors", "--higher-is-better=errors"
    )


def test_an_unknown_criterion_is_read_as_higher_is_better_only_with_a_warning(cli, run):
    [warning] = imported(cli, run, sheet("Effort"), "--scale=1-5")["warnings"]
    assert "--lower-is-better effort" in warning
    assert imported(cli, run, "anna.csv")["revision"] is None
    imported(cli, run, "anna.csv", "--higher-is-better=effort")
    assert stored(run).study.warnings == ()


def test_a_role_is_a_criterion_only_if_it_is_known_or_declared(cli, run):
    path = sheet("doc", "doc_id", "Q1", cells=lambda n, place: [f"talk {n // 9}", n // 9, 10 * place])
    assert "--scale domain=LOW-HIGH" in refused(cli, run, path, "--scale=0-100", "--column=domain=doc_id")
    assert "'judge'" in refused(cli, run, path, "--scale=0-100", "--column=juge1=doc")
    imported(cli, run, path, "--scale=0-100", "--column=document=doc_id", "--column=fluency=Q1")
    imported(cli, run, path, "--scale=flair=0-100", "--column=flair=Q1")
    assert {name: found["systems"]["west"]["mean"] for name, found in criteria(cli, run).items()} == {
        "fluency": 20,
        "flair": 20,
    }


def fluency(name, score, items=ITEMS):
    return sheet("Fluency (1-5)", cells=score, name=name, items=items)


@pytest.mark.parametrize(
    ("second", "changed", "items"),
    [
        ("ben/ratings.csv", 1, ITEMS[:6]),
        ("ben/ratings.csv", 0, ITEMS[6:]),
        ("anna/ratings.tsv", 1, ITEMS[:6]),
        ("anna/ratings.csv", SIZE, ITEMS[:6]),
    ],
)
def test_a_second_file_of_one_name_does_not_pass_for_the_same_judge(cli, run, second, changed, items):
    imported(cli, run, fluency("anna/ratings.csv", lambda *_: [3], ITEMS[:6]), "--first-segment=1")
    flags = [
        fluency(second, lambda n, place: [3 + (3 * n + place - 3 < changed)], items),
        "--first-segment=1",
    ]
    assert "--judge ratings or --judge NAME" in refused(cli, run, *flags)
    assert imported(cli, run, *flags, "--judge=ben")["replaced"] == 0
    assert names(run, "judge") == {"ratings", "ben"}


def test_two_files_of_one_name_in_one_import(cli, run):
    files = [fluency(f"{judge}/ratings.csv", lambda *_: [3]) for judge in ("anna", "ben")]
    assert "judge=@folder" in refused(cli, run, *files, "--keep-last")


def test_a_file_may_be_corrected_in_place_but_keeps_its_judge(cli, run):
    imported(cli, run, fluency("anna.csv", lambda *_: [3]))
    assert imported(cli, run, fluency("anna.csv", lambda n, _: [3 + (n == 1)]))["replaced"] == 3
    imported(cli, run, fluency("back.csv", lambda *_: [1]), "--judge=ben")
    assert "--judge ben or" in refused(cli, run, "back.csv")


@pytest.mark.parametrize(
    ("header", "cells", "flags", "cause"),
    [
        ("category,score", ["Omission", 5], ["--lower-is-better=score", "--keep-last"], "as MQM does"),
        ("severity of it,category", ["Major", "Omission"], [], "as MQM does"),
        ("category,severity", ["Omission", 5], [], "'5' has no weight"),
        ("errors", [2], ["--lower-is-better=errors"], "one row with their sum"),
    ],
)
def test_rows_of_errors_never_replace_each_other(cli, run, header, cells, flags, cause):
    path = sheet(*header.split(","), cells=lambda *_: cells, items=[*ITEMS, ITEMS[0]])
    assert cause in refused(cli, run, path, "--scale=0-25", *flags)


def test_two_columns_of_systems_with_a_score_are_refused_with_their_cause(cli, run):
    rows = [["segment", "System A", "System B", "score"], [SIZE, "north", "south", 2]]
    assert "each name a system" in refused(cli, run, write_csv("pairs.csv", rows), "--scale=1-2")


def test_equal_scores_by_two_unnamed_judges_are_not_one_rating(cli, run):
    rows = [["segment", "system", "Kdo", "accuracy"], *([SIZE, "north", who, 0] for who in ("Ina", "Ove"))]
    assert "differ in Kdo" in refused(cli, run, write_csv("a.csv", rows))


def test_rows_that_were_sorted_above_the_header_are_not_a_title(cli, run):
    assert "row 1 is above the header" in refused(
        cli, run, sheet("accuracy", title=[1, "north", 0], items=ITEMS[1:])
    )
    imported(cli, run, sheet("Fluency (1-5)", title=["Study", "of spring", 2026]))


def test_criteria_beside_translations_lose_their_marks(cli, run):
    header = ["Source", *(f"{what} {mark}" for mark in "AB" for what in ("Translation", "Flair", "Pace"))]
    row = [SOURCES[0], OUTPUTS["north"][0], 1, 2, OUTPUTS["south"][0], 3, 4]
    imported(cli, run, write_csv("a.csv", [header, row]), "--scale=1-5", "--judge=anna")
    assert {(key.criterion, key.system): rating.score for key, rating in stored(run).ratings.items()} == {
        ("flair", "north"): 1,
        ("pace", "north"): 2,
        ("flair", "south"): 3,
        ("pace", "south"): 4,
    }


def test_warnings_stay_with_the_ratings_that_they_are_about(cli, run):
    def warnings():
        return [text.split(",")[0] for text in stored(run).study.warnings]

    imported(cli, run, fluency("anna.csv", lambda n, _: [9 if n == 2 else 3]), "--skip-bad-rows")
    imported(cli, run, fluency("ben.csv", lambda n, _: [9 if n == 2 else 1]), "--skip-bad-rows")
    assert warnings() == ["skipped anna.csv"] * 3 + ["skipped ben.csv"] * 3
    imported(cli, run, fluency("anna.csv", lambda *_: [3]))
    assert set(warnings()) == {"skipped ben.csv"}
    cli("human", "restore", run)
    cli("human", "remove", run, "--judge=ben")
    assert set(warnings()) == {"skipped anna.csv"}
    imported(cli, run, fluency("final.csv", lambda *_: [4]), "--judge=anna")
    assert warnings() == []


def test_sheets_that_were_not_read_are_in_the_stored_warnings(cli, run):
    rows = [["segment", "system", "accuracy"], [SIZE, "north", 0]]
    imported(cli, run, write_workbook("a.xlsx", {"One": [*rows, ["Total", "", 0]], "Example": rows}))
    unread, totals = stored(run).study.warnings
    assert "sheet Example" in unread and totals.endswith("rows of totals or remarks: 1")


@pytest.mark.parametrize("seed", range(8))
def test_the_order_of_rows_and_columns_changes_no_rating(cli, run, seed):
    draw = random.Random(seed)
    truth = {
        (j, c, n - 1, s): draw.randint(1, 5) for n, s in ITEMS for j in "xy" for c in ("fluency", "flair")
    }
    header = ["Seg ID", "Engine", "Rater", "Fluency", "Flair", "Comment", "Seconds"]
    rows = [
        [
            n,
            s,
            j,
            truth[j, "fluency", n - 1, s],
            truth[j, "flair", n - 1, s],
            "see above" * (n % 2),
            draw.randint(1, 9),
        ]
        for n, s in ITEMS
        for j in "xy"
    ]
    order, rows = draw.sample(range(7), 7), draw.sample(rows, len(rows))
    imported(
        cli, run, write_csv("a.csv", ([row[at] for at in order] for row in [header, *rows])), "--scale=1-5"
    )
    assert {key[:4]: rating.score for key, rating in stored(run).ratings.items()} == truth


def test_a_file_that_comes_again_under_another_name_is_pointed_out_however_short(cli, run):
    path = fluency("back.csv", lambda *_: [3], ITEMS[-3:])
    imported(cli, run, path)
    [warning] = imported(cli, run, path, "--judge=anna")["warnings"]
    assert "anna gives the scores that back gave" in warning


def test_blind_labels_on_one_text_do_not_replace_each_other(cli, run):
    text = OUTPUTS["north"][0]
    rows = [["system", "translation", "accuracy"], ["A", text, 0], ["B", text, 4]]
    assert "--system NAME=SYSTEM" in refused(cli, run, write_csv("a.csv", rows))


def test_ranks_do_not_join_stored_scores_unasked(cli, run):
    imported(cli, run, sheet("Score"), "--scale=1-5")
    assert "--lower-is-better score" in refused(cli, run, sheet("Score", name="ben ranking.csv"))


@pytest.mark.parametrize(
    ("heading", "name"),
    [("Effort (how much effort did it take?)", "effort"), ("Ide\u0301es", "idées"), ("Flair (1-5)", "flair")],
)
def test_a_criterion_is_named_without_its_guidance(cli, run, heading, name):
    imported(cli, run, sheet("Fluency", heading), "--scale=1-5")
    assert names(run, "criterion") == {"fluency", name}


HEADER = ["segment", "system", "fluency"]
ROWS = [[n, s, 1 + (n + len(s)) % 5] for n, s in ITEMS]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["north"], ["segment", "fluency"], [1, 2], ["south"], [SIZE, 3]], "row 4 is the title of another"),
        (
            [["Fluency"], [*HEADER[:2], "score"], ROWS[0], ["Style"], ROWS[-1]],
            "row 4 is the title of another",
        ),
        ([HEADER, ROWS[0], ["Rater:", "Ben"], ROWS[-1]], "row 3 is the title of another"),
        ([HEADER, ROWS[0], ["Segment", "System", "Style"], ROWS[-1]], "row 3 is the header of another"),
        (
            [["Source", "north", "Source", "south"], [SOURCES[0], 1, SOURCES[1], 2]],
            "each name a source",
        ),
        (
            [
                ["Source", "Translation A", "Score B", "Translation B", "Score A"],
                [SOURCES[0], OUTPUTS["north"][0], 1, OUTPUTS["south"][0], 5],
            ],
            "cannot tell which translation",
        ),
        (
            [[*HEADER[:2], "Ina", "Ove", "Schnitt"], *([*row, 3, (row[2] + 3) / 2] for row in ROWS[:9])],
            "--column ignore=Schnitt",
        ),
        ([[*HEADER, "lp"], [*ROWS[-1], "en-de"]], "rates en-de, but this run is en-fr"),
    ],
)
def test_what_would_mislabel_scores_cannot_be_skipped(cli, run, rows, cause):
    flags = ["--scale=1-5", "--skip-bad-rows", *["--criterion=fluency"] * ("Ina" in rows[0])]
    assert cause in refused(cli, run, write_csv("anna.csv", rows), *flags)


@pytest.mark.parametrize(
    "sheets",
    [
        {"Data": [HEADER, *ROWS, [], ["1 = best"]]},
        {"Data": [["Scale: 5 = worst"], HEADER, *ROWS]},
        {"Data": [HEADER, [SIZE, "north", "1 - excellent"]]},
        {"Key": [["Score", "Meaning"], [1, "Perfect"], [5, "Useless"]], "Data": [HEADER, *ROWS]},
    ],
)
def test_a_reversed_scale_is_noticed_wherever_the_file_explains_it(cli, run, sheets):
    assert "--lower-is-better fluency" in refused(cli, run, write_workbook("a.xlsx", sheets), "--scale=1-5")


@pytest.mark.parametrize(
    ("heading", "own", "other"), [("lp", "en-fr", "en-de"), ("Target language", "French", "German")]
)
def test_rows_of_another_language_pair_are_left_out(cli, run, heading, own, other):
    path = write_csv("a.csv", [[*HEADER, heading], [SIZE, "north", 2, own], [1, "north", 5, other]])
    assert imported(cli, run, path, "--scale=1-5")["sheets"][0]["left_out"] == {
        "rows of other language pairs": 1
    }
    assert [rating.score for rating in stored(run).ratings.values()] == [2]


def test_rows_that_lack_a_judge_do_not_go_to_the_one_above(cli, run):
    path = write_csv("a.csv", [[*HEADER, "judge"], *([*row, "anna" * (row[0] < 9)] for row in ROWS)])
    assert "names no judge" in refused(cli, run, path, "--scale=1-5")
    imported(cli, run, path, "--scale=1-5", "--judge=ben")
    assert {(key.judge, key.segment < 8) for key in stored(run).ratings} == {("anna", True), ("ben", False)}


@pytest.mark.parametrize(
    ("row", "cause"),
    [([1, "north", 2, 3], "a cell is missing"), ([1, "north", "x", "3 or more", 1], "not a score")],
)
def test_a_cell_that_only_looks_right_is_bad(cli, run, row, cause):
    rows = [["segment", "system", "judge", "fluency", "style"], [SIZE, "north", "x", 1, 2], row]
    assert cause in refused(cli, run, write_csv("a.csv", rows), "--scale=1-5")


def test_a_copy_in_the_same_import_is_no_second_judge(cli, run):
    files = [fluency(name, lambda *_: [3]) for name in ("anna.csv", "anna - Copy.csv")]
    assert "--judge NAME" in refused(cli, run, *files)


@pytest.mark.parametrize(
    ("sheets", "flags", "warning"),
    [
        ({"S": [HEADER, *([*row, 3] for row in ROWS)]}, [], "a number to the right of the table"),
        ({"S": [HEADER, *ROWS]}, ["--scale=fluency=0-100"], "no fluency score is above 5"),
        ({"Draft": [HEADER, *ROWS], "Again": [HEADER, *ROWS]}, [], "were taken for judges"),
        (
            {"S": [SYSTEMS, *[[1, 1, 2]] * 23]},
            ["--column=segment=@row"],
            "23 rows were taken for the test set's 24",
        ),
    ],
)
def test_what_cannot_be_known_is_a_stored_warning(cli, run, sheets, flags, warning):
    imported(cli, run, write_workbook("a.xlsx", sheets), "--scale=1-5", *flags)
    [text] = stored(run).study.warnings
    assert warning in text


def test_row_numbers_are_not_taken_for_segments(cli, run):
    rows = [[number, system, 3] for number, (_, system) in enumerate(ITEMS[:12], 1)]
    path = write_csv("anna.csv", [["ID", "system", "fluency"], *rows])
    flags = ["--scale=1-5", "--first-segment=1"]
    assert "ID numbers the rows" in refused(cli, run, path, *flags)
    assert "@row numbers the rows" in refused(cli, run, path, *flags, "--column=segment=@row")
    assert imported(cli, run, path, *flags, "--column=segment=ID")["added"] == 12


def test_an_agreed_score_is_no_judge(cli, run):
    path = sheet("Anna", "Ben", "Final", cells=lambda n, place: [1 + n % 5, 1 + place, 1 + n % 5])
    assert "Final may be what the judges agreed on" in refused(
        cli, run, path, "--scale=1-5", "--criterion=fluency"
    )


def test_counts_of_votes_are_no_ratings(cli, run):
    path = sheet("1", "2", "3", cells=lambda n, place: [n % 3, place, 4 - n % 3 - place])
    assert "counts of votes" in refused(cli, run, path, "--scale=0-4", "--criterion=fluency")


def test_sheets_that_may_be_judges_are_not_joined_without_a_word(cli, run):
    halves = {"Quentin": ITEMS[:36], "Rosa": ITEMS[36:]}
    header = ["segment", "system", "fluency"]
    write_workbook(
        "all.xlsx", {name: [header, *([n, s, 1 + n % 5] for n, s in own)] for name, own in halves.items()}
    )
    imported(cli, run, "all.xlsx", "--scale=1-5")
    assert "Quentin and Rosa were taken for the work of one judge" in " ".join(stored(run).study.warnings)

"""Where a wrong guess would change the result, the import names the doubt and the flag that settles it."""

import pytest

from human.study import (
    OUTPUTS,
    SIZE,
    SOURCES,
    criteria,
    imported,
    make_run,
    refused,
    write_csv,
    write_workbook,
)

HEADER = ["segment", "system", "accuracy"]


def sheet(*rows, header=HEADER, name="anna.csv"):
    return write_csv(name, [header, *rows])


def ticked(tick, no_tick):
    rows = ([n, "north", *(tick if n % 5 == point else no_tick for point in range(5))] for n in range(SIZE))
    return [["segment", "system", *range(5)], *rows]


@pytest.mark.parametrize("first", [0, 1])
def test_numbering_that_nothing_settles(cli, run, first):
    path = sheet([3, "north", 0], [4, "north", 4])
    assert "--first-segment" in refused(cli, run, path)
    imported(cli, run, path, "--first-segment", first)
    again = sheet([OUTPUTS["north"][3 - first], 0], header=["translation", "accuracy"])
    assert imported(cli, run, again)["added"] == 0


def test_text_settles_the_numbering(cli, run):
    path = sheet([3, SOURCES[3], "north", 0], header=["segment", "source", "system", "accuracy"])
    assert "from 0" in imported(cli, run, path)["sheets"][0]["understood"]["segment"]


def test_numbers_that_contradict_both_numberings(cli, run):
    assert "--first-segment" in refused(cli, run, sheet([0, "north", 0], [SIZE, "north", 4]))


def test_a_1_to_5_sheet_cannot_be_skipped_into_0_to_4(cli, run):
    path = sheet(*([n, "north", n % 5 + 1] for n in range(1, SIZE + 1)))
    assert "--scale accuracy=1-5" in refused(cli, run, path, "--skip-bad-rows")
    imported(cli, run, path, "--scale", "1-5")
    assert criteria(cli, run)["accuracy"]["scale"] == [1, 5]


def test_a_title_that_states_another_scale(cli, run):
    write_csv("anna.csv", [["Scores on a scale of 1-5"], HEADER, [SIZE, "north", 3]])
    assert "--scale accuracy=1-5" in refused(cli, run, "anna.csv")


def test_one_criterion_never_has_two_scales(cli, run):
    anna = sheet([SIZE, "north", 3])
    imported(cli, run, anna)
    assert "both 0-4 and 1-5" in refused(cli, run, sheet([SIZE, "north", 5], name="ben.csv"), "--scale=1-5")
    imported(cli, run, anna, "ben.csv", "--scale=1-5")
    assert criteria(cli, run)["accuracy"]["systems"]["north"]["mean"] == 4


@pytest.mark.parametrize(
    ("rows", "flags", "expected"),
    [
        ([["segment", "system", "fluency"], [SIZE, "north", 3]], [], "--scale"),
        ([["segment", "system", "Ina", "Ove"], [SIZE, "north", 3, 4]], ["--scale=1-5"], "judges or criteria"),
        ([["segment", "accuracy"], [SIZE, 3]], [], "--system"),
        ([["segment", "north", "east"], [SIZE, 3, 2]], ["--criterion=accuracy"], "rated in east"),
        ([["segment", "north-v2 accuracy", "south accuracy"], [SIZE, 3, 2]], [], "rated in north-v2"),
        ([HEADER, [SIZE, "north.1", 3]], [], "'north.1' is not a system"),
        ([HEADER, [SIZE, "a.north", 3], [1, "b.north", 3]], [], "could each be north"),
        ([["system", "accuracy"], ["north", 3]], [], "--column segment="),
        ([["segment", "system", "comment"], [1, "north", "fine"]], [], "--column score="),
        ([[*HEADER, "accuracy"], [SIZE, "north", 3, 2]], [], "the same ratings"),
        ([["segment", "line", "system", "accuracy"], [SIZE, 2, "north", 3]], [], "--column segment="),
        ([[*HEADER, "Kdo"], [SIZE, "north", 3, "Ina"], [SIZE, "north", 1, "Ove"]], [], "--column judge="),
        ([HEADER, [SIZE, "north", "good"]], [], "--label"),
        ([HEADER, [SIZE, "north", 3, 5]], [], "more cells than the header"),
        ([HEADER, [SIZE, "north", 3]], ["--column=judge=who"], "no sheet has that column"),
        ([HEADER, [SIZE, "north", 3]], ["--scale=5-1"], "lowest and highest"),
        (
            [["doc", *HEADER], ["a", 1, "north", 3], ["b", 1, "north", 2]],
            ["--first-segment=1"],
            "each document",
        ),
        ([["u", "north", 1, "TGT", "eng", "deu", 50, 1.5, 2.5]], [], "eng-deu"),
        ([["segment", "system", "Accuracy (0-4)"], [SIZE, "north", 3]], ["--scale=1-5"], "is on 0-4, but"),
        ([], [], "empty"),
        ([["system", *range(1, 9)], ["north", *[3] * 8]], [], "run across the sheet"),
        ([["Segment", *range(1, 9)], ["System", *["north"] * 8], ["Accuracy", *[3] * 8]], [], "run across"),
        ([["Judge", *SOURCES[:3]], ["anna", 3, 2, 1]], [], "run across the sheet"),
        ([["ID", "System", *(f"Seg {n}" for n in range(1, 9))], [SIZE, "north", *[3] * 8]], [], "run across"),
        (ticked("x", ""), [], "hold ticks"),
        (ticked("1", ""), ["--scale=0-4"], "hold ticks"),
        (ticked("1", "0"), ["--criterion=accuracy"], "hold ticks"),
        (ticked("TRUE", "FALSE"), [], "hold ticks"),
        (
            [["segment", "System 1", "Score 1", "System 2", "Score 2"], [SIZE, "north", 0, "south", 4]],
            ["--criterion=accuracy"],
            "each name a system",
        ),
        (
            [HEADER, [SIZE, "north", 0], ["segment", "system", "intelligibility"], [SIZE, "south", 3]],
            ["--skip-bad-rows"],
            "row 3 is the header of another table",
        ),
        (
            [
                ["segment", "system", "Ina", "Ove", "Uta"],
                *([n, "north", 0, 1, "tbd"] for n in range(3)),
                [3, "north", 0, 1, 2],
            ],
            ["--criterion=accuracy"],
            "'tbd' is not a score",
        ),
    ],
)
def test_doubts_are_named(cli, run, rows, flags, expected):
    assert expected in refused(cli, run, write_csv("anna.csv", rows), *flags)


def test_every_bad_cell_is_listed_and_skipping_is_a_choice(cli, run):
    cells = [7, "3-4", "2026-04-03", "3/5", "2 or 3", "inf", "TRUE", "3-Apr", "03. Mai"]
    bad = [[n, "north", cell] for n, cell in enumerate(cells, 1)] + [
        [99, "north", 1],
        [10, "east", 1],
        ["", "west", 2],
    ]
    path = write_workbook("anna.xlsx", {"Week 1": [["Title"], [], HEADER, [SIZE, "north", 0], *bad]})
    message = refused(cli, run, path)
    assert [line.split(", ")[:2] for line in message.splitlines()[1:]] == [
        ["  anna.xlsx", "sheet Week 1"]
    ] * len(bad)
    assert all(f"row {number}" in message for number in range(5, 5 + len(bad)))
    done = imported(cli, run, path, "--skip-bad-rows")
    assert (done["added"], len(done["skipped"])) == (1, len(bad))


def test_scores_of_0_and_1_are_not_taken_for_ticks(cli, run):
    rows = [[n, "north", n % 2, n % 2, int(n % 3 == 0)] for n in range(SIZE)]
    path = sheet(*rows, header=["segment", "system", "Ina", "Ove", "Uta"])
    assert imported(cli, run, path, "--scale=usable=0-1")["added"] == 3 * SIZE


def test_one_bad_file_stops_the_good_one(cli, run):
    assert "ben.csv, row 2" in refused(
        cli, run, sheet([SIZE, "north", 0]), sheet([SIZE, "north", 9], name="ben.csv")
    )


def test_a_rating_never_attaches_to_other_text(cli, run):
    rows = [[n, "north", OUTPUTS["north"][n - 1] + "!" * (n == 2), 0] for n in (1, 2, 3)]
    message = refused(cli, run, sheet(*rows, header=["segment", "system", "translation", "accuracy"]))
    assert "row 3" in message and "not the output of north" in message


def test_a_post_edited_sheet_cannot_be_skipped_down_to_its_good_outputs(cli, run):
    rows = [[n, text + " !" * (n % 2), 4 - 4 * (n % 2)] for n, text in enumerate(OUTPUTS["north"], 1)]
    path = sheet(*rows, header=["segment", "translation", "accuracy"])
    assert "12 of 24 rated rows" in refused(cli, run, path, "--skip-bad-rows")
    assert imported(cli, run, path, "--system=north", "--column=ignore=translation")["added"] == SIZE


def test_a_later_row_replaces_an_earlier_one_and_says_so(cli, run):
    done = imported(cli, run, sheet([SIZE, "north", 0], [SIZE, "north", 4]))
    assert "the later one counts" in done["warnings"][0]
    assert criteria(cli, run)["accuracy"]["systems"]["north"]["mean"] == 4


@pytest.mark.parametrize("stem", ["anna", "anna_north"])
def test_a_renamed_copy_is_not_taken_for_a_new_judge(cli, run, stem):
    header = ["segment", "north accuracy" if stem == "anna" else "accuracy"]
    imported(cli, run, sheet([SIZE, 0], header=header, name=f"{stem}.csv"))
    assert "--judge anna or" in refused(cli, run, sheet([SIZE, 1], header=header, name=f"{stem} (1).csv"))


def test_the_same_ratings_under_a_new_name_are_pointed_out(cli, run):
    rows = [[n, "north", n % 5] for n in range(1, SIZE + 1)]
    imported(cli, run, sheet(*rows))
    [warning] = imported(cli, run, sheet(*rows, name="monday.csv"))["warnings"]
    assert "monday gives the scores that anna gave" in warning
    assert not imported(cli, run, sheet(*([n, s, 4 - v] for n, s, v in rows), name="ben.csv"))["warnings"]


def test_a_score_beside_the_table_is_pointed_out(cli, run):
    path = write_workbook("anna.xlsx", {"One": [HEADER, [SIZE, "north", 0], [1, "north", "", 3]]})
    [warning] = imported(cli, run, path)["warnings"]
    assert "a number to the right of the table in row 3" in warning


def test_a_sheet_that_may_hold_ratings_is_not_passed_over_in_silence(cli, run):
    good, headless = [HEADER, [SIZE, "north", 0]], [[n, "north", 3] for n in range(1, 6)]
    assert "sheet Two" in refused(cli, run, write_workbook("a.xlsx", {"One": good, "Two": headless}))
    words = [["segment", "system", "Urteil"], [1, "north", "gut"]]
    [warning] = imported(cli, run, write_workbook("a.xlsx", {"One": good, "Two": words}))["warnings"]
    assert "sheet Two: no column holds scores" in warning


def test_an_output_that_differs_only_in_spacing_is_exact(cli, tmp_path):
    run = make_run(tmp_path / "run", {"north": ["a  b"]}, sources=["x"], references=["a  b"])
    imported(cli, run, sheet([1, "north", 0]))
    assert criteria(cli, run)["accuracy"]["systems"]["north"]["exact"] == 1


def test_names_are_mapped_to_systems_and_references(cli, run):
    imported(cli, run, sheet([SIZE, "gold", 4]))
    assert "--system NAME=SYSTEM" in refused(cli, run, sheet([SIZE, "Engine 1", 0]))
    path = sheet([SIZE, "Engine 1", 0], [1, "Pro", 2])
    imported(cli, run, path, "--system=engine 1=north", "--system=Pro=reference")
    systems = criteria(cli, run)["accuracy"]["systems"]
    assert {name: system["mean"] for name, system in systems.items()} == {"gold": 3, "north": 0}


def test_a_repeated_source_is_told_apart_by_its_output(cli, tmp_path):
    run = make_run(
        tmp_path / "run", {"north": ["un", "deux", "un"]}, sources=["one"] * 3, references=["x", "y", "z"]
    )
    assert "several segments" in refused(cli, run, sheet(["one", 0], header=["source", "accuracy"]))
    imported(
        cli,
        run,
        sheet(["one", "deux", 0], ["one", "un", 4], ["one", "un", 2], header=["source", "mt", "accuracy"]),
    )
    assert criteria(cli, run)["accuracy"]["systems"]["north"]["count"] == 3

"""The same ratings, however they are laid out, give the same result."""

from itertools import product
from statistics import fmean

import pytest

from human.study import (
    OUTPUTS,
    REFERENCES,
    SIZE,
    SOURCES,
    SYSTEMS,
    criteria,
    imported,
    write_csv,
    write_workbook,
)

JUDGES = ("anna", "ben")
CRITERIA = ("intelligibility", "accuracy")
SEGMENTS = range(1, SIZE + 1)
ITEMS = list(product(SEGMENTS, SYSTEMS))
LABELS = ("awful", "poor", "fair", "good", "very good")


def score(n, system, judge="anna", criterion="accuracy"):
    top = 3 + CRITERIA.index(criterion)
    return min(top, (n * n + n // 3 * JUDGES.index(judge)) % 7 // (1 + SYSTEMS.index(system)))


def both(n, system, judge="anna"):
    return [score(n, system, judge, criterion) for criterion in CRITERIA]


def source(n):
    return SOURCES[n - 1]


def output(n, system):
    return OUTPUTS[system][n - 1]


def shuffled(n):
    return SYSTEMS[n % 3 :] + SYSTEMS[: n % 3]


LONG = [[n, s, j, c, score(n, s, j, c)] for n, s in ITEMS for j in JUDGES for c in CRITERIA]
BY_CRITERION = [[n, s, j, *both(n, s, j)] for n, s in ITEMS for j in JUDGES]
PAIRS = list(product(SYSTEMS, CRITERIA))

WHOLE = {
    "one rating per row": [["segment", "system", "rater", "criterion", "score"], *LONG],
    "other words and cases": [
        ["Seg. No", "MT ENGINE", "Annotator ID", "Dimension", "RATING"],
        *([n, s.upper(), j.title(), c.upper(), v] for n, s, j, c, v in LONG),
    ],
    "headings in German": [["Satz", "Maschine", "Bewerter", "Frage", "Note"], *LONG],
    "numbered from 0": [
        ["line", "system", "judge", "criterion", "score"],
        *([n - 1, *rest] for n, *rest in LONG),
    ],
    "criteria as columns": [
        ["id", "system", "judge", "Intelligibility (0-3)", "Accuracy score"],
        *BY_CRITERION,
    ],
    "misspelt criteria": [["id", "system", "judge", "Inteligibility", "Acuracy"], *BY_CRITERION],
    "judges as columns": [
        ["segment", "system", "criterion", "Anna", "Ben"],
        *([n, s, c, *(score(n, s, j, c) for j in JUDGES)] for n, s in ITEMS for c in CRITERIA),
    ],
    "systems as columns": [
        ["segment", "judge", "criterion", *SYSTEMS, "Average", "Preferred"],
        *(
            [n, j, c, *(score(n, s, j, c) for s in SYSTEMS), 2.5, "north"]
            for n, j, c in product(SEGMENTS, JUDGES, CRITERIA)
        ),
    ],
    "criterion and rater pairs": [
        ["segment", "system", *(f"{c}_rater{k}" for k in (1, 2) for c in CRITERIA)],
        *([n, s, *both(n, s, "anna"), *both(n, s, "ben")] for n, s in ITEMS),
    ],
    "criterion and name pairs": [
        ["segment", "system", *(f"{j.title()} - {c}" for j in JUDGES for c in CRITERIA)],
        *([n, s, *both(n, s, "anna"), *both(n, s, "ben")] for n, s in ITEMS),
    ],
    "all three in the headings": [
        ["segment", *(f"{s}.{c}.{j}" for s, c in PAIRS for j in JUDGES)],
        *([n, *(score(n, s, j, c) for s, c in PAIRS for j in JUDGES)] for n in SEGMENTS),
    ],
    "one judge spelt in several ways": [
        [
            "segment",
            "system",
            "intelligibility_rater_1",
            "Accuracy Rater 1",
            "Intelligibility (rater2)",
            "accuracyRater2",
        ],
        *([n, s, *both(n, s, "anna"), *both(n, s, "ben")] for n, s in ITEMS),
    ],
    "systems over judges": [
        ["", "", *(s for s in SYSTEMS for _ in JUDGES)],
        ["segment", "criterion", *JUDGES * 3],
        *(
            [n, c, *(f"{score(n, s, j, c)} - as good as one could hope for" for s in SYSTEMS for j in JUDGES)]
            for n, c in product(SEGMENTS, CRITERIA)
        ),
    ],
    "the reference headed as a translation": [
        ["Translation", "MT", "judge", *CRITERIA],
        *([REFERENCES[n - 1], output(n, s), *rest] for n, s, *rest in BY_CRITERION),
    ],
    "two header rows": [
        ["Segment", "Judge", "north", "", "south", "", "west", ""],
        ["", "", *CRITERIA * 3],
        *([n, j, *(score(n, s, j, c) for s, c in PAIRS)] for n in SEGMENTS for j in JUDGES),
    ],
    "judges over criteria": [
        ["", "", "Anna", "", "Ben"],
        ["Segment", "System", *CRITERIA * 2],
        *([n, s, *both(n, s, "anna"), *both(n, s, "ben")] for n, s in ITEMS),
    ],
    "titles, gaps, totals and remarks": [
        ["Human evaluation, spring"],
        ["Judges:", "Anna, Ben", "Date:", "2026-03-01"],
        [],
        ["", "Segment", "System", "Judge", *CRITERIA, "Comment", "Time (s)"],
        *(["", *row, "see 3", 2] for row in BY_CRITERION[:50]),
        [],
        ["", "Segment", "System", "Judge", *CRITERIA, "Comment", "Time (s)"],
        *(["", *row] for row in BY_CRITERION[50:]),
        ["", "Average", "", "", 2, 3],
        ["", "", "", "", 1.75, 2.25],
        ["Checked by Anna"],
    ],
    "by source": [
        ["English", "system", "judge", *CRITERIA],
        *([source(n), *rest] for n, *rest in BY_CRITERION),
    ],
    "by output alone": [
        ["Text", "judge", *CRITERIA],
        *([output(n, s), *rest] for n, s, *rest in BY_CRITERION),
    ],
    "own serial numbers beside the text": [
        ["#", "Source", "Reference", "MT output", "judge", *CRITERIA],
        *(
            [k, source(n), REFERENCES[n - 1], output(n, s), *rest]
            for k, (n, s, *rest) in enumerate(BY_CRITERION[::-1])
        ),
    ],
    "blind labels": [
        ["segment", "system", "translation", "judge", *CRITERIA],
        *([n, "ABC"[SYSTEMS.index(s)], output(n, s), *rest] for n, s, *rest in BY_CRITERION),
    ],
    "shuffled translations side by side": [
        ["Source", "Judge", *(h for k in "123" for h in (f"Translation {k}", *CRITERIA))],
        *(
            [source(n), j, *(cell for s in shuffled(n) for cell in (output(n, s), *both(n, s, j)))]
            for n, j in product(SEGMENTS, JUDGES)
        ),
    ],
    "translations, then their scores": [
        [
            "Source",
            "Judge",
            *(f"Translation {k}" for k in "ABC"),
            *(f"{c} {k}" for k in "ABC" for c in CRITERIA),
        ],
        *(
            [
                source(n),
                j,
                *(output(n, s) for s in shuffled(n)),
                *(v for s in shuffled(n) for v in both(n, s, j)),
            ]
            for n, j in product(SEGMENTS, JUDGES)
        ),
    ],
    "each system's text, then its scores": [
        ["No", "Reference", "Judge", *(h for s in SYSTEMS for h in (s, *CRITERIA))],
        *(
            [n, REFERENCES[n - 1], j, *(cell for s in SYSTEMS for cell in (output(n, s), *both(n, s, j)))]
            for n, j in product(SEGMENTS, JUDGES)
        ),
    ],
    "segment given once for its rows": [
        ["segment", "system", "judge", *CRITERIA],
        *(["" if k % 6 else n, *rest] for k, (n, *rest) in enumerate(BY_CRITERION)),
    ],
    "file names for systems": [
        ["segment", "system", "judge", *CRITERIA],
        *([n, f"out/news.en-fr.hyp.{s}.fr.txt", *rest] for n, s, *rest in BY_CRITERION),
    ],
    "scores as people type them": [
        ["segment", "system", "rater", "criterion", "score"],
        *(
            [*row, ("{},0", " {} - good", "{}.00", "fine ({})", "{}: ok", "{}E+00")[k % 6].format(v)]
            for k, (*row, v) in enumerate(LONG)
        ),
        *([1, "north", "carl", "accuracy", blank] for blank in ("", "n/a", "N/A", "-")),
    ],
    "guidance in the headings": [
        [
            "segment",
            "system",
            "Email address",
            "A1. Intelligibility\n0 = no meaning, 3 = clear",
            "A2. Accuracy (does it match the reference?)",
        ],
        *BY_CRITERION,
    ],
    "remarks and error counts under a criterion's name": [
        ["segment", "system", "judge", *CRITERIA, "Accuracy: comments on what you saw", "Accuracy errors"],
        *([*row, "fine", 1] for row in BY_CRITERION),
    ],
    "totals for each system": [
        ["segment", "system", "judge", *CRITERIA],
        *BY_CRITERION,
        ["Average", "north", "", 1.5, 2.5],
        ["", "south", "", 1, 2],
    ],
    "averages as a judge and as a criterion": [
        ["segment", "system", "rater", "criterion", "score"],
        *LONG,
        *([n, s, *who, 1.5] for n, s in ITEMS for who in (("Average", "accuracy"), ("anna", "Total"))),
    ],
    "a block for each judge": [
        row
        for j in JUDGES
        for row in [[j], ["segment", "system", *CRITERIA], *([n, s, *both(n, s, j)] for n, s in ITEMS), []]
    ],
    "a block for each system": [
        row
        for s in SYSTEMS
        for row in [
            ["System:", s],
            ["Spring study"],
            ["segment", "judge", *CRITERIA],
            *([n, j, *both(n, s, j)] for n in SEGMENTS for j in JUDGES),
        ]
    ],
    "whole rows in single cells": [
        ["segment", "system", "rater", "criterion", "score"],
        *([",".join(map(str, row))] if k % 3 else row for k, row in enumerate(LONG)),
    ],
}


def assert_whole_study(cli, run):
    found = criteria(cli, run)
    assert set(found) == set(CRITERIA)
    for criterion, result in found.items():
        assert {name: (system["ratings"], system["mean"]) for name, system in result["systems"].items()} == {
            s: (2 * SIZE, pytest.approx(fmean(score(n, s, j, criterion) for n in SEGMENTS for j in JUDGES)))
            for s in SYSTEMS
        }
        assert [judge["mean"] for judge in result["judges"].values()] == pytest.approx(
            [fmean(score(n, s, j, criterion) for n, s in ITEMS) for j in JUDGES]
        )
        assert result["alpha_count"] == len(ITEMS)


@pytest.mark.parametrize("layout", WHOLE)
def test_every_layout_gives_the_same_study(cli, run, layout):
    imported(cli, run, write_csv("ratings.csv", WHOLE[layout], separator=",;\t"[len(layout) % 3]))
    assert_whole_study(cli, run)


def per_judge(judge):
    return [["segment", "system", *CRITERIA], *([n, s, *both(n, s, judge)] for n, s in ITEMS)]


def test_a_sheet_per_judge_among_instructions_and_a_summary(cli, run):
    sheets = {
        "Read me": [["Score", "Meaning"], [4, "perfect"], [0, "useless"]],
        "Example": [["segment", "system", *CRITERIA], [1, "north", 3, 4]],
        "Anna": per_judge("anna"),
        "Ben": per_judge("ben"),
        "Summary": [["segment", "system", "accuracy"], *([*item, 1.5] for item in ITEMS)],
        "Overview": [["System", "Accuracy"], ["north", 2.5], ["south", 1.5]],
    }
    imported(cli, run, write_workbook("study.xlsx", sheets))
    assert_whole_study(cli, run)


def test_sheets_whose_titles_name_their_judges(cli, run):
    sheets = {f"Sheet{k}": [["Spring study"], ["Rater:", j], *per_judge(j)] for k, j in enumerate(JUDGES)}
    imported(cli, run, write_workbook("study.xlsx", sheets))
    assert_whole_study(cli, run)


@pytest.mark.parametrize(("first", "second"), [([], ["Page 2"]), (["News"], ["Law"])])
def test_the_title_of_a_sheet_holds_for_all_its_blocks(cli, run, first, second):
    header = ["segment", "system", "score"]
    rows = [["Accuracy ratings"], first, header, [1, "north", 0], second, header, [SIZE, "north", 4]]
    imported(cli, run, write_csv("anna.csv", rows))
    found = criteria(cli, run)["accuracy"]
    assert (list(found["judges"]), found["systems"]["north"]["mean"]) == (["anna"], 2)


def test_a_folder_per_judge(cli, run, tmp_path):
    for judge in JUDGES:
        (tmp_path / judge).mkdir()
        write_csv(f"{judge}/ratings.csv", per_judge(judge))
    imported(cli, run, *JUDGES, "--column=judge=@folder")
    assert_whole_study(cli, run)


def test_a_judges_column_stays_theirs_when_it_stands_alone(cli, run):
    rows = [[n, s, *both(n, s), score(n, s, "ben")] for n, s in ITEMS]
    header = ["segment", "system", "Intelligibility anna", "Accuracy anna", "Accuracy ben"]
    imported(cli, run, write_csv("first.csv", [header, *rows]))
    rest = [[n, s, c, v] for n, s, j, c, v in LONG if j == "ben"]
    imported(cli, run, write_csv("second.csv", [["segment", "system", "criterion", "Ben"], *rest]))
    assert_whole_study(cli, run)


def test_a_judge_called_human_is_no_reference(cli, run):
    rows = [["segment", "judge", "system", "accuracy"], [SIZE, "human", "north", 0]]
    imported(cli, run, write_csv("a.csv", rows))
    found = criteria(cli, run)["accuracy"]
    assert (list(found["judges"]), list(found["systems"])) == (["human"], ["north"])


def test_a_file_per_judge(cli, run):
    imported(cli, run, *(write_csv(f"{judge}.csv", per_judge(judge), encoding="utf-16") for judge in JUDGES))
    assert_whole_study(cli, run)


def test_a_workbook_per_judge_with_a_sheet_per_system(cli, run):
    for judge in JUDGES:
        sheets = {s: [["segment", *CRITERIA], *([n, *both(n, s, judge)] for n in SEGMENTS)] for s in SYSTEMS}
        imported(cli, run, write_workbook(f"{judge}.xlsx", sheets))
    assert_whole_study(cli, run)


def test_a_title_may_name_the_system_and_criterion(cli, run):
    rows = [["Accuracy ratings"], ["System", "south"], [], ["segment", "score"], [SIZE, 0]]
    imported(cli, run, write_csv("anna.csv", rows))
    assert list(criteria(cli, run)["accuracy"]["systems"]) == ["south"]


def test_a_workbook_per_judge_with_a_sheet_per_topic(cli, run):
    for judge in JUDGES:
        header, *rows = per_judge(judge)
        imported(
            cli,
            run,
            write_workbook(f"{judge}.xlsx", {"News": [header, *rows[:30]], "Law": [header, *rows[30:]]}),
        )
    assert_whole_study(cli, run)


def test_a_folder_with_a_file_per_judge_system_and_criterion(cli, run, tmp_path):
    (tmp_path / "back").mkdir()
    for j, s, c in product(JUDGES, SYSTEMS, CRITERIA):
        write_csv(
            f"back/{j}_{s}_{c}.csv", [["segment", "score"], *([n, score(n, s, j, c)] for n in SEGMENTS)]
        )
    imported(cli, run, "back")
    assert_whole_study(cli, run)


def test_columns_named_by_flags(cli, run):
    write_csv("a.csv", [["句", "機械", "人", "読み", "正確"], *BY_CRITERION])
    flags = ["segment=句", "judge=人", "intelligibility=読み", "accuracy=正確"]
    imported(cli, run, "a.csv", *(f"--column={flag}" for flag in flags))
    assert_whole_study(cli, run)


def test_columns_named_by_letter_when_there_is_no_header(cli, run):
    flags = ["segment=A", "system=B", "judge=3", "criterion=D", "score=E"]
    imported(cli, run, write_csv("a.csv", LONG), *(f"--column={flag}" for flag in flags))
    assert_whole_study(cli, run)


def test_word_labels_with_a_mapping(cli, run):
    write_csv(
        "a.csv",
        [
            ["segment", "system", "judge", *CRITERIA],
            *([*row, LABELS[i], LABELS[a].upper()] for *row, i, a in BY_CRITERION),
        ],
    )
    imported(cli, run, "a.csv", "--label", ",".join(f"{label}={k}" for k, label in enumerate(LABELS)))
    assert_whole_study(cli, run)


def test_other_criteria_and_scales(cli, run):
    rows = [[n, s, score(n, s) + 1, 10 * n / SIZE, 14] for n, s in ITEMS]
    write_csv("anna.csv", [["segment", "system", "Brand voice", "Errors", "Words"], *rows])
    imported(
        cli,
        run,
        "anna.csv",
        "--scale=1-5",
        "--scale=errors=0-10",
        "--lower-is-better=errors",
        "--acceptable=errors=5",
    )
    found = criteria(cli, run)
    assert {name: result["scale"] for name, result in found.items()} == {
        "brand voice": [1, 5],
        "errors": [0, 10],
    }
    assert found["errors"]["systems"]["west"]["acceptable"] == 50
    assert found["brand voice"]["systems"]["west"]["acceptable"] is None


def test_a_scale_in_the_heading_is_used(cli, run):
    imported(cli, run, write_csv("anna.csv", [["segment", "north Accuracy (1-5)"], [SIZE, 5], [1, 1]]))
    assert criteria(cli, run)["accuracy"]["systems"]["north"]["counts"] == {
        "1": 1,
        "2": 0,
        "3": 0,
        "4": 0,
        "5": 1,
    }


APPRAISE = "username,system,itemId,itemType,srcLang,trgLang,score,documentId,isDocScore,timeStart,timeEnd"


@pytest.mark.parametrize("header", [[], APPRAISE.split(",")])
def test_appraise_without_controls_other_pairs_or_document_scores(cli, run, header):
    def row(system, n, value, kind="TGT", target="fra", whole="False"):
        return [
            "engfra01",
            system,
            n,
            kind,
            "eng",
            target,
            value,
            f"doc{n}",
            whole,
            1665513497.7,
            1665513564.4,
        ]

    rows = [row("x.hyp.north.fr.txt", n, 80) for n in SEGMENTS] + [
        row("x.ref.A.fr.txt", 3, 90),
        row("south+west", 2, 40),
    ]
    rows += [
        row("south", 1, 5, kind="BAD"),
        row("south", 1, 5, target="deu"),
        row("south", 1, 5, whole="True"),
    ]
    left_out = imported(cli, run, write_csv("appraise.csv", [header, *rows]))["sheets"][0]["left_out"]
    assert list(left_out.values()) == [1, 1, 1]
    systems = criteria(cli, run)["score"]["systems"]
    assert {name: (system["mean"], system["count"]) for name, system in systems.items()} == {
        "ref.A": (90, 1),
        "north": (80, SIZE),
        "south": (40, 1),
        "west": (40, 1),
    }


def test_the_import_says_how_it_understood_the_sheet(cli, run):
    printed = cli("human", "import", run, write_csv("a.csv", WHOLE["numbered from 0"])).out
    assert "column line, numbered from 0" in printed
    assert "intelligibility 0-3, accuracy 0-4" in printed

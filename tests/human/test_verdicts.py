"""What the judges' ratings may be said to show."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest

from harness import api
from harness.store.judgements import ImportedFile, JudgementStore
from harness.store.run import Run
from human.study import SIZE, imported, make_run, write_csv

SEGMENTS = range(1, SIZE + 1)


def rate(cli, run, rows, scale="0-100"):
    """The findings about the judges, and the figures."""
    header = ["segment", "system", "judge", "accuracy"]
    imported(cli, run, write_csv("ratings.csv", [header, *rows]), "--first-segment=1", f"--scale={scale}")
    report = api.open_run(run)
    return " ".join(report.human.findings()), report.as_dict()["human"]["criteria"]["accuracy"]


def test_systems_that_no_judge_saw_both_of_are_not_compared(cli, run):
    rows = [
        [n, *who, base + n % 3]
        for n in SEGMENTS
        for *who, base in (("north", "harsh", 50), ("south", "mild", 70))
    ]
    findings, result = rate(cli, run, rows)
    assert (
        findings
        == "For accuracy, south cannot be compared with north: no judge rated both on segments that they share."
    )
    assert result["comparisons"] == []
    assert not any(mean.best for mean in api.open_run(run).human.means["accuracy"].values())


@pytest.mark.parametrize(("crossed", "lead"), [(1, 0), (8, 0), (8, 10)])
def test_a_judge_s_severity_is_no_difference_between_systems(cli, run, crossed, lead):
    """The mild judge adds 20, and rates south on all but the crossed segments."""
    draw = random.Random(crossed)
    rows = [
        [n, system, judge, 40 + 20 * (judge == "mild") + 4 * lead * (system == "north") + draw.randint(-2, 2)]
        for n in SEGMENTS
        for system, judge in zip(
            ("north", "south"), ("harsh", "mild")[:: 1 if n > crossed else -1], strict=True
        )
    ]
    (test,) = rate(cli, run, rows, "0-200")[1]["comparisons"]
    assert abs(test["delta"]) == pytest.approx(4 * lead, abs=2.5)
    assert (test["p"] <= 0.05) == bool(lead)


def test_a_judge_who_rated_one_system_only_is_left_out_of_its_comparisons(cli, run):
    habits = (("north", "anna", 60), ("south", "anna", 50), ("south", "mild", 95))
    (test,) = rate(cli, run, [[n, *who, base + n % 3] for n in SEGMENTS for *who, base in habits])[1][
        "comparisons"
    ]
    assert (test["a"], test["delta"]) == ("south", -10)
    assert "like for like the judges rate north significantly better" in api.open_run(run).human.findings()[0]


def test_import_warnings_are_in_every_later_report(cli, run):
    rate(cli, run, [[1, "north", "anna", 3]])
    warnings = tuple(f"Row {n} was skipped." for n in range(7))
    files = (ImportedFile("odd.csv", (), ("anna",), warnings),)
    JudgementStore(Run(run)).change(
        "", lambda old: replace(old, study=replace(old.study, files=files)), dry_run=False
    )
    report = cli("report", run, "--format=json").json
    assert report["warnings"] == report["human"]["warnings"] == list(warnings)
    for form in ("html", "markdown", "latex", "csv"):
        assert warnings[-1] in cli("report", run, f"--format={form}").out
    assert f"{warnings[4]}\n2 more warnings" in cli("report", run).out


def test_the_difference_is_that_of_least_squares_with_a_term_for_each_judge(cli, run):
    generator = np.random.default_rng(0)
    judges, scores = generator.integers(6, size=(2, SIZE)), generator.integers(101, size=(2, SIZE))
    rows = [
        [n, system, f"judge{judges[place, n - 1]}", scores[place, n - 1]]
        for n in SEGMENTS
        for place, system in enumerate(("north", "south"))
    ]
    (test,) = rate(cli, run, rows)[1]["comparisons"]
    terms = np.column_stack([np.ones(SIZE), np.eye(6)[judges[0]] - np.eye(6)[judges[1]]])
    expected = np.linalg.lstsq(terms, scores[0] - scores[1])[0][0]
    assert test["delta"] == pytest.approx(expected if test["a"] == "north" else -expected)


@pytest.mark.parametrize(
    ("judges", "segments_each", "has_verdict"),
    [
        ("abr", SIZE, True),
        ("abcdr", SIZE, True),
        ("ra", SIZE, False),
        ("ar", SIZE, False),
        ("ar", SIZE // 2, False),
    ],
)
def test_the_judge_who_reversed_the_scale_is_named(cli, run, judges, segments_each, has_verdict):
    draw = random.Random(1)
    rows = []
    for place, judge in enumerate(judges):
        for n in SEGMENTS if segments_each == SIZE else SEGMENTS[place::2]:
            for system, quality in (("north", 4), ("west", 1)):
                score = quality + draw.randrange(2)
                rows.append([n, system, judge, 6 - score if judge == "r" else score])
    findings, result = rate(cli, run, rows, "1-5")
    assert "The judge r seems to have reversed the scale of accuracy." in findings
    assert [name for name, judge in result["judges"].items() if judge["concerns"]] == ["r"]
    assert "trust the means" not in findings
    assert ("put north first" in findings) == has_verdict


def test_both_judges_are_named_where_nothing_tells_which_reversed_it(cli, run):
    rows = [
        [n, system, judge, 3 + way * (n % 5 - 2)]
        for n in SEGMENTS
        for system in ("north", "south")
        for judge, way in (("ann", 1), ("bob", -1))
    ]
    findings, _ = rate(cli, run, rows, "1-5")
    assert findings.startswith("The judges ann and bob rate accuracy in opposite directions")
    assert "trust the means" not in findings


def test_judges_who_agree_only_by_chance_do_not_vouch_for_the_means(cli, run):
    draw = random.Random(3)
    findings, _ = rate(
        cli, run, [[n, "north", judge, draw.randint(1, 5)] for n in SEGMENTS for judge in "ab"], "1-5"
    )
    assert "no better than chance" in findings and "trust the means" not in findings


def test_a_tie_is_not_a_lead(cli, run):
    rows = [
        [n, system, "anna", 50 + way * (-1) ** n]
        for n in SEGMENTS
        for system, way in (("north", 1), ("south", -1))
    ]
    findings, _ = rate(cli, run, rows)
    assert findings.startswith("The judges rate north and south the same for accuracy (50.00 on 0-100).")
    assert not any(mean.best for mean in api.open_run(run).human.means["accuracy"].values())


def test_a_small_sure_difference_shows_and_its_p_is_not_0(cli, tmp_path):
    outputs = {name: [f"{name} {n}" for n in range(2000)] for name in "ab"}
    run = make_run(tmp_path / "run", outputs, sources=None, references=[f"ref {n}" for n in range(2000)])
    rows = [[n, name, "anna", score] for n in range(1, 2001) for name, score in (("a", 50.002), ("b", 50))]
    findings, result = rate(cli, run, rows)
    assert "(50.002 on 0-100), significantly ahead" in findings
    assert result["comparisons"][0]["p"] == 1 / 10_001
    text = cli("report", run, "--table=paired tests", "--format=markdown").out
    assert re.search(r"\| 0\.002 .*\| 0\.0001 \| yes", text)


@pytest.mark.parametrize(
    ("documents", "rated", "unit", "verdict"),
    [
        (16, 16, "documents", "but cannot tell it from b."),
        (
            16,
            2,
            "segments",
            "significantly ahead of the rest in these 2 documents; that holds in 1 of the 2.",
        ),
    ],
)
def test_the_judges_tests_respect_documents(cli, documents, rated, unit, verdict):
    test = [api.Pair(f"source {n}", f"reference {n}", document=f"d{n // 12}") for n in range(12 * documents)]
    outputs = {name: [f"{name} {n}" for n in range(len(test))] for name in "ab"}
    corpus = api.Corpus("made-up", api.Languages("de", "en"), (), (), test)
    api.run(corpus, systems="", outputs=outputs, metrics="chrf", jobs=1, no_html=True, out="run")
    rows = [
        [n + 1, name, "anna", 50 + 30 * (name == "a" and n < 12)] for n in range(12 * rated) for name in "ab"
    ]
    findings, result = rate(cli, "run", rows)
    assert result["resampling"]["unit"] == unit and verdict in findings

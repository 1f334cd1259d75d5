"""Judging in rounds: what is open, what is asked next, and error rates across the looks."""

import json
import shutil
from itertools import combinations
from pathlib import Path
from random import Random

import numpy as np
import pytest

from harness import api
from harness.analysis.human.rounds import detectable, least_total, sequential_p
from harness.analysis.significance import holm
from harness.store.blind_key import read_keys
from harness.store.criteria import ESA, MQM
from harness.store.run import Run
from human.study import criteria, make_run

SIZE = 160
QUALITY = {"good": 72, "fair": 62, "poor": 20}


@pytest.fixture(scope="module")
def _study(tmp_path_factory):
    lines = [f"line {n}" for n in range(SIZE)]
    outputs = {name: [f"{name} {n}" for n in range(SIZE)] for name in QUALITY}
    return make_run(tmp_path_factory.mktemp("rounds") / "run", outputs, sources=lines, references=lines)


@pytest.fixture
def study(_study, tmp_path):
    return shutil.copytree(_study, tmp_path / "run")


def score(item):
    own = QUALITY[item.systems[0]] + Random(item.text).randint(-20, 20)
    return int(np.sign(own - score(item.against))) if item.against else own


def judged(run, **flags):
    """The summaries of an export, and of importing what a made-up judge answers."""
    export = api.export_sheets(run, judges="anna", kind="html", **flags)
    key = read_keys(Run.find_finished(run))[-1]
    answers = {id_: {"at": 1, "done": True, "score": score(key.items[at])} for id_, at in key.tasks[0].rows}
    Path("anna.json").write_text(json.dumps({"harness": "answers", "format": 1, "answers": answers}))
    return export, api.import_ratings(run, "anna.json")


def p_values(cli, run, criterion):
    return {(test["a"], test["b"]): test for test in criteria(cli, run)[criterion]["comparisons"]}


@pytest.mark.parametrize(("protocol", "criterion"), [("esa", "esa"), ("pairwise", "preference")])
def test_further_rounds_ask_only_about_open_pairs_until_they_are_settled(cli, study, protocol, criterion):
    _, done = judged(study, protocol=protocol, size=20)
    (pair,) = done["open_pairs"]
    assert (pair["a"], pair["b"], pair["count"]) == ("good", "fair", 20) and pair["more"] > 0
    assert "More to settle it" in cli("human", "status", study).out
    first, segments = p_values(cli, study, criterion)["good", "poor"], 20
    while done["open_pairs"]:
        export, done = judged(study, settle="all")
        assert (export["systems"], export["protocol"]) == (["good", "fair"], protocol)
        assert export["detectable"][criterion]["is_measured"]
        segments += export["segments"]
    tests = p_values(cli, study, criterion)
    assert (tests["good", "fair"]["count"], tests["good", "poor"]["count"]) == (segments, 20)
    assert segments < SIZE and all(test["p_adjusted"] <= 0.05 for test in tests.values())
    assert tests["good", "poor"]["p"] != first["p"]
    assert "no pair of systems is open" in cli("human", "export", study, "--judges=anna", "--settle=all").err


def test_the_best_is_settled_while_others_are_still_open(cli, study, monkeypatch):
    monkeypatch.setitem(QUALITY, "fair", 24)
    _, done = judged(study, protocol="esa", size=20)
    assert [{pair["a"], pair["b"]} for pair in done["open_pairs"]] == [{"fair", "poor"}]
    assert "contenders for best" in cli("human", "export", study, "--judges=anna", "--settle=best").err


def test_enlarging_a_study_by_hand_is_a_round_too_and_finishing_it_is_not(cli, study):
    judged(study, protocol="esa", size=12, systems="good,fair")
    judged(study, unjudged=True)
    test = p_values(cli, study, "esa")["good", "fair"]
    assert test["p"] < sequential_p(test["delta"] * 12, test["squares"], ESA)
    judged(study, unjudged=True, size=24)
    test = p_values(cli, study, "esa")["good", "fair"]
    assert test["p"] == pytest.approx(sequential_p(test["delta"] * 24, test["squares"], ESA))


def test_a_pair_that_is_judged_to_the_end_of_the_test_set_gets_nearly_the_fixed_test(
    cli, study, tmp_path, monkeypatch
):
    monkeypatch.setitem(QUALITY, "fair", 69)
    at_once = shutil.copytree(study, tmp_path / "at-once")
    judged(at_once, protocol="esa", size=SIZE, systems="good,fair")
    judged(study, protocol="esa", size=40, systems="good,fair")
    judged(study, unjudged=True, size=SIZE, systems="good,fair")
    fixed, in_rounds = (p_values(cli, run, "esa")["good", "fair"]["p"] for run in (at_once, study))
    assert in_rounds == pytest.approx(2 * fixed)


def test_a_dry_run_says_what_a_sample_can_detect_and_writes_nothing(study):
    small, large = (
        api.export_sheets(study, judges="a", protocol="esa", size=n, dry_run=True) for n in (25, 100)
    )
    assert (small["words"], small["folder"]) == (25 * 3 * 4, None)
    assert small["detectable"]["esa"]["difference"] == pytest.approx(
        2 * large["detectable"]["esa"]["difference"]
    )
    assert not (study / "human").exists() and not (study / "sheets").exists()


def penalties(generator, *shape):
    return generator.choice([0, 0.1, 1, 5, 10, 25], shape, p=[0.6, 0.03, 0.17, 0.16, 0.035, 0.005])


@pytest.mark.parametrize("systems", [2, 4])
def test_equal_systems_are_seldom_told_apart_however_often_one_looks(systems):
    """The fixed-sample test, looked at as often, is the control."""
    scores = penalties(np.random.default_rng(0), 400, systems, 1000)
    differences = np.stack([scores[:, a] - scores[:, b] for a, b in combinations(range(systems), 2)], axis=1)
    totals, squares = (values.cumsum(axis=2)[:, :, 19::20] for values in (differences, differences**2))
    least = np.vectorize(sequential_p)(totals, squares, MQM).min(axis=2)
    assert np.mean([holm(p).min() <= 0.05 for p in least]) <= 0.05
    assert (np.abs(totals) > {2: 1.96, 4: 2.64}[systems] * np.sqrt(squares)).any(axis=(1, 2)).mean() > 0.2


def test_the_detectable_difference_is_found_four_times_in_five():
    lead = detectable(20, 300, ESA, 3, is_sequential=True)
    differences = np.random.default_rng(0).normal(lead, 20, (1000, 300))
    found = [abs(own.sum()) >= least_total((own**2).sum(), ESA, 3) for own in differences]
    assert np.mean(found) == pytest.approx(0.8, abs=0.06)
    assert sequential_p(least_total(900, ESA, 3), 900, ESA) == pytest.approx(0.05 / 3)

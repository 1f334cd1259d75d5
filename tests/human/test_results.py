"""The figures, against their definitions and against independently computed ones."""

import json
import random
from itertools import combinations, permutations
from math import comb
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from harness.analysis.correlation import tau_b
from human.study import OUTPUTS, REFERENCES, SIZE, SYSTEMS, criteria, imported, make_run, refused, write_csv

HEADER = ["segment", "system", "judge", "accuracy"]


def rate(cli, run, rows, *flags):
    imported(cli, run, write_csv("ratings.csv", [HEADER, *rows]), "--first-segment=1", *flags)
    return criteria(cli, run)["accuracy"]


def test_exact_matches_count_only_where_the_others_are_judged(cli, tmp_path):
    outputs = {
        "memory": REFERENCES[:10] + OUTPUTS["north"][10:],
        "engine": REFERENCES[:2] + OUTPUTS["south"][2:],
    }
    run = make_run(tmp_path / "run", outputs)
    rows = [
        [3, "engine", "anna", 1],
        [4, "memory", "anna", 2],
        [11, "memory", "anna", 0],
        [11, "memory", "ben", 3],
    ]
    memory = rate(cli, run, rows)["systems"]["memory"]
    assert (memory["exact"], memory["count"], memory["mean"], memory["judged_mean"]) == (2, 3, 2.5, 1.75)
    assert memory["acceptable"] == pytest.approx(250 / 3)
    whole = rate(cli, run, rows, "--sample=all")
    assert [whole["systems"][name]["exact"] for name in ("memory", "engine")] == [4, 2]
    assert whole["comparisons"][0]["count"] == 3


def test_paired_tests_use_common_segments_and_count_ties(cli, run):
    rows = [[n, system, "anna", n % 4] for n in range(1, 21) for system in ("north", "south")]
    rows += [[n, "west", "anna", n % 4 + (n < 20)] for n in range(16, SIZE + 1)]
    apart, _, same = rate(cli, run, rows)["comparisons"]
    assert (same["delta"], same["p"], same["count"]) == (0, 1, 20)
    assert (apart["a"], apart["delta"], apart["count"]) == ("west", pytest.approx(0.8), 5)
    assert apart["p"] == pytest.approx(2 / 2**4, abs=0.01)
    assert apart["p_adjusted"] == pytest.approx(3 * apart["p"])


@pytest.mark.parametrize(("wins", "losses"), [(70, 50), (75, 45)])
def test_the_normal_limit_of_the_paired_test_is_near_the_exact_p(cli, tmp_path, wins, losses):
    size = wins + losses
    outputs = {name: [f"{name} {n}" for n in range(size)] for name in ("a", "b")}
    run = make_run(tmp_path / "run", outputs, sources=None, references=[f"ref {n}" for n in range(size)])
    rows = [[n + 1, name, "anna", int((n < wins) == (name == "a"))] for n in range(size) for name in outputs]
    exact = min(1, 2 * sum(comb(size, k) for k in range(losses + 1)) / 2**size)
    assert rate(cli, run, rows)["comparisons"][0]["p"] == pytest.approx(exact, rel=0.05)


def test_alpha_follows_its_definition(cli, run):
    draw = random.Random(1)
    units = {
        (n, s): {j: min(4, n % 3 + draw.randrange(3)) for j in draw.sample("wxyz", draw.randint(1, 4))}
        for n in range(1, SIZE + 1)
        for s in SYSTEMS
    }
    found = rate(
        cli, run, [[*unit, judge, score] for unit, scores in units.items() for judge, score in scores.items()]
    )
    groups = [list(scores.values()) for scores in units.values() if len(scores) > 1]
    values = [value for group in groups for value in group]

    def ordinal(a, b):
        between = sum(values.count(value) for value in range(min(a, b), max(a, b) + 1))
        return (between - (values.count(a) + values.count(b)) / 2) ** 2

    for field, distance in (("alpha", ordinal), ("alpha_interval", lambda a, b: (a - b) ** 2)):
        table = {(a, b): distance(a, b) for a in range(5) for b in range(5)}
        observed = sum(table[pair] / (len(group) - 1) for group in groups for pair in permutations(group, 2))
        assert found[field] == pytest.approx(
            1 - observed / len(values) / fmean(map(table.get, permutations(values, 2)))
        )
        assert found[f"{field}_low"] < found[field] < found[f"{field}_high"]


def brute_tau(x, y):
    dx, dy = np.sign(x[:, None] - x), np.sign(y[:, None] - y)
    return (dx * dy).sum() / np.sqrt((dx**2).sum() * (dy**2).sum())


@pytest.mark.parametrize("levels", [2, 5, 37, 1000])
def test_tau_follows_its_definition_and_its_error_the_jackknife(levels):
    draw = np.random.default_rng(levels)
    x = draw.integers(levels, size=120).astype(float)
    y = np.round(x / levels * 30 + draw.normal(size=120) * 10)
    tau, influences = tau_b(x, y)
    assert tau == pytest.approx(brute_tau(x, y))
    left_out = np.array([brute_tau(np.delete(x, k), np.delete(y, k)) for k in range(120)])
    assert np.sqrt((influences**2).sum()) == pytest.approx(np.sqrt(119 * left_out.var()), rel=0.05)


def test_metrics_that_follow_the_judges_score_well_whichever_way_they_point(cli, run):
    rows = [
        [n, system, "anna", 4 - 2 * place] for n in range(1, SIZE + 1) for place, system in enumerate(SYSTEMS)
    ]
    rows[0][3], rows[2][3] = 0, 4
    found = rate(cli, run, rows)
    scores = [np.load(run / f"statistics/chrf/{system}.npz")["scores"] for system in SYSTEMS]
    gaps = [
        (rows[3 * n + a][3] - rows[3 * n + b][3], scores[a][n] - scores[b][n])
        for n in range(SIZE)
        for a, b in combinations(range(3), 2)
    ]
    assert found["metrics"]["chrf"]["pairwise_accuracy"] == pytest.approx(
        100 * fmean(h * m > 0 for h, m in gaps)
    )
    assert found["metrics"]["chrf"]["soft_pairwise_accuracy"] > 99
    assert all(metric["tau_low"] > 0 for metric in found["metrics"].values())
    firsts = {item["favoured_by"]: (item["segment"], item["system"]) for item in found["differences"][::-1]}
    assert firsts == {"judges": (1, "west"), "metric": (1, "north")}


def test_judges_who_stand_out_are_named(cli, run):
    draw = random.Random(2)
    habits = {name: lambda truth: truth for name in ("a", "b", "c", "d")}
    habits |= {"harsh": lambda truth: max(0, truth - 2), "random": lambda truth: draw.randrange(5)}
    rows = [
        [n, s, judge, habit(n % 5)]
        for n in range(1, SIZE + 1)
        for s in SYSTEMS
        for judge, habit in habits.items()
    ]
    concerns = {
        name: judge["concerns"] for name, judge in rate(cli, run, rows)["judges"].items() if judge["concerns"]
    }
    assert concerns == {"harsh": ["is harsher than the others"], "random": ["disagrees with the others"]}


@pytest.mark.parametrize("form", ["terminal", "markdown", "latex", "csv"])
def test_every_format_shows_even_a_single_rating(cli, run, form):
    rate(cli, run, [[1, "north", "anna", 3]])
    assert "3.0" in cli("report", run, "--format", form).out


def test_the_paper_tables(cli, shared, tmp_path):
    tables = json.loads((shared / "papers/worked-examples.json").read_bytes())["human"]
    del tables["note"]
    references = [f"reference {n}" for n in range(200)]
    exact = {name: row["exact"] for name, row in tables["accuracy"].items()}
    outputs = {
        name: references[:count] + [f"{name} {n}" for n in range(count, 200)] for name, count in exact.items()
    }
    run = make_run(tmp_path / "run", outputs, sources=None, references=references)
    rows = [
        [n, name, criterion, score]
        for criterion, table in tables.items()
        for name, row in table.items()
        for n, score in enumerate(np.repeat(range(len(row["counts"])), row["counts"]), row["exact"] + 1)
    ]
    imported(
        cli, run, write_csv("a.csv", [["segment", "system", "criterion", "score"], *rows]), "--sample=all"
    )
    assert tables == {
        criterion: {
            name: {"counts": list(s["counts"].values()), "exact": s["exact"], "acceptable": s["acceptable"]}
            for name, s in found["systems"].items()
        }
        for criterion, found in criteria(cli, run).items()
    }


def scored(cli, outputs, reference, source, languages):
    flags = [
        "--ref",
        reference,
        "--source",
        source,
        "--langs",
        languages,
        "--metrics=bleu,chrf",
        "--no-html",
        "--jobs=1",
    ]
    assert cli("score", *outputs, *flags, "--out=run").code == 0
    return Path("run")


def assert_expected(shared, found, *path, metric_tolerance=1e-6):
    expected = json.loads((shared / "judgements/expected.json").read_bytes())
    for step in path:
        expected = expected[step]
    assert found
    for name, result in found.items():
        (figures,) = (
            figures for criterion, figures in expected["criteria"].items() if criterion.lower() == name
        )
        assert result["ratings"] == figures["ratings"]
        assert [result["alpha"], result["alpha_interval"]] == pytest.approx(
            list(figures["alpha"].values()), abs=1e-6
        )
        for field, key in (("judged_mean", "system_mean"), ("z_mean", "system_mean_z")):
            for long_name, mean in figures.get(key, {}).items():
                (system,) = (s for short, s in result["systems"].items() if f".{short}." in f".{long_name}.")
                assert system[field] == pytest.approx(mean, abs=1e-6)
        kappas = {f"{kappa['a']}|{kappa['b']}": kappa | {"n": kappa["count"]} for kappa in result["kappa"]}
        for pair, kappa in figures.get("kappa", {}).items():
            assert {kind: kappas[pair][kind] for kind in kappa} == pytest.approx(kappa, abs=1e-6)
        for metric, key in (("bleu", "BLEU"), ("chrf", "chrF2")):
            tau = figures["segment_kendall_tau_b"][key]
            assert result["metrics"][metric]["tau"] == pytest.approx(tau, abs=metric_tolerance)


@pytest.mark.parametrize(("languages", "tolerance"), [("liv-en", 1e-6), ("en-liv", 0.01)])
def test_the_appraise_export(cli, shared, languages, tolerance):
    folder = shared / "judgements/wmt22-livonian-appraise"
    outputs, (reference,), (source,) = (
        sorted((folder / languages).glob(f"*.{part}.*")) for part in ("hyp", "ref", "src")
    )
    run = scored(cli, outputs, reference, source, languages)
    imported(cli, run, *folder.glob("WMT22*.csv"))
    assert_expected(shared, criteria(cli, run), folder.name, languages, metric_tolerance=tolerance)


@pytest.mark.parametrize("original", [False, True])
def test_the_indonesian_ratings(cli, shared, original):
    folder = shared / "judgements/en-id-likert/derived"
    run = scored(cli, sorted(folder.glob("*b.id")), folder / "reference.id", folder / "source.en", "en-id")
    damaged = [folder.parent / "human_evaluation_result.csv", "--scale=1-5"]
    if original:
        assert "--skip-bad-rows" in refused(cli, run, *damaged)
    imported(cli, run, *([*damaged, "--skip-bad-rows"] if original else [folder / "long.csv", "--scale=1-5"]))
    assert_expected(shared, criteria(cli, run), "en-id-likert")


def test_the_czech_ratings(cli, shared):
    folder = shared / "judgements/en-cs-workbooks/derived"
    run = scored(cli, sorted(folder.glob("P?.cs")), folder / "N1.cs", folder / "source.en", "en-cs")
    workbook = folder.parent / "translations_ankara.xlsx"
    assert "post-edited" in refused(cli, run, workbook, "--scale=0-6", "--skip-bad-rows")
    imported(cli, run, folder / "long.csv", "--scale=0-6")
    assert_expected(shared, criteria(cli, run), "en-cs-workbooks")

from statistics import fmean

import pytest

from harness import api


@pytest.fixture
def sweep(odd):
    return ["sweep", *odd[1:], "--out", "sweep"]


def test_a_sweep_covers_its_grid_and_agrees_with_single_runs(cli, sweep, small_corpus, tmp_path):
    flags = ["--systems", "fuzzy,upper", "--metrics", "chrf", "--vary", "upper.ending=!,?"]
    results = cli(*sweep, *flags, "--both-directions", "--train-sizes", "100,all,9999").json["results"]
    found = {(row["corpus"], row["train"], row["system"]): row["scores"]["chrf"]["value"] for row in results}
    assert set(found) == {
        (corpus, size, system)
        for corpus in ("small-en-fr", "small-en-fr fr-en")
        for size in (100, 600)
        for system in ("fuzzy", "upper ending=!", "upper ending=?")
    }
    single = api.run(
        small_corpus, systems="fuzzy", metrics="chrf", reverse=True, train_size=100, no_html=True
    )
    assert found["small-en-fr fr-en", 100, "fuzzy"] == single.scores["fuzzy"]["chrf"].value
    assert (tmp_path / "sweep/summary.html").read_text(encoding="utf-8").count('role="img"') == 2


def test_folds_test_every_pair_once_and_never_train_on_it(cli, sweep, small_corpus, tmp_path):
    bare = sweep
    shown = cli(*bare, "--systems", "fuzzy", "--metrics", "chrf", "--folds", "3", "--format", "markdown").out
    reports = [api.open_run(folder) for folder in tmp_path.glob("sweep/*fold*")]
    corpus = api.load_corpus(small_corpus)
    tested = [segment.source for report in reports for segment in report.run.segments]
    assert sorted(tested) == sorted(pair.source for pair in [*corpus.train, *corpus.dev, *corpus.test])
    sizes = [report.run.manifest.corpus for report in reports]
    assert [size.train + size.dev + size.test for size in sizes] == [740] * 3
    assert f"{fmean(report.scores['fuzzy']['chrf'].value for report in reports):.1f}" in shown


def test_a_sweep_resumes_with_no_other_flag(cli, sweep, work_log, monkeypatch):
    monkeypatch.setenv("FAULT", "segments")
    assert cli(*sweep, "--systems", "flaky", "--train-sizes", "50,all").code == 1
    monkeypatch.delenv("FAULT")
    work_log()
    assert "--folds is not as it was" in cli("sweep", "--resume", "sweep", "--folds", "2").err
    assert cli("sweep", "--resume", "sweep").code == 0
    assert len(work_log()) == 2 * 8


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--train-sizes", "ten"], "numbers of pairs"),
        (["--vary", "upper.pause=1,soon"], "must be a number"),
        (["--systems", "copy", "--vary", "upper.ending=a,b"], "not in --systems"),
        (["--systems", "cpy"], "Did you mean 'copy'"),
        (["--corpus", "nowhere"], "nowhere"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(cli, sweep, tmp_path, flags, message):
    result = cli(*sweep, *flags)
    assert (result.code, message in result.err) == (2, True)
    assert not (tmp_path / "sweep").exists()


def test_a_sweep_from_python_equals_the_command(cli, small_corpus):
    grid = ["--systems", "linked", "--set", "linked.fallback=copy", "--vary", "linked.threshold=50,90"]
    shown = cli(
        "sweep",
        "--corpus",
        small_corpus,
        *grid,
        "--metrics",
        "ser",
        "--train-sizes",
        "50,all",
        "--format",
        "json",
    )
    summary = api.sweep(
        small_corpus,
        systems="linked",
        set=["linked.fallback=copy"],
        vary={"linked.threshold": [50, 90]},
        metrics=["ser"],
        train_sizes=[50, "all"],
        out="from-python",
    )
    assert [(row.system, row.train, row.scores["ser"].value) for row in summary.results] == [
        (row["system"], row["train"], row["scores"]["ser"]["value"]) for row in shown.json["results"]
    ]
    assert len(summary.results) == 4
    assert (summary.folder / "summary.html").exists()

"""What a release stored still opens, whole. `make.py` says how the archive was made."""

import csv
import json
import shutil
import tarfile
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from human.study import imported, read_csv, write_csv, write_workbook
from released.make import HOME, MODELS

RUNS = ("study", "from-memory", "scored")


@pytest.fixture(scope="module")
def _unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def _stored(_unpacked, tmp_path):
    """The current folder, as if the release had worked in it."""
    shutil.copytree(_unpacked, tmp_path, dirs_exist_ok=True)
    for path in [*tmp_path.rglob("run.json"), tmp_path / "sweep/sweep.json"]:
        path.write_text(path.read_text("utf-8").replace(HOME.as_posix(), tmp_path.as_posix()), "utf-8")


@pytest.fixture
def ok(cli):
    def run(*arguments):
        result = cli(*arguments)
        assert result.code == 0, result.err
        return result

    return run


def answer(name):
    return json.loads(Path("answers", f"{name}.json").read_bytes())


def workbook(path):
    book = CalamineWorkbook.from_path(path)
    return {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names
    }


def figures(report):
    """By system and metric or criterion."""
    found = {
        (system, metric): score["value"]
        for system, entry in report["systems"].items()
        for metric, score in entry["scores"].items()
    }
    for criterion, results in report["human"]["criteria"].items():
        found |= {(system, criterion): entry["mean"] for system, entry in results["systems"].items()}
    return found


def assert_holds(now, then):
    """Fields may have been added; none has gone or changed."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == pytest.approx(then)


@pytest.mark.parametrize("run", RUNS)
def test_the_scores_and_ratings_are_those_stored(ok, run):
    assert_holds(figures(ok("report", run, "--format", "json").json), figures(answer(run)))


def test_the_segments_and_the_state_of_the_sheets_are_those_stored(ok):
    assert_holds(ok("report", "study", "--segments", "--format", "json").json, answer("segments"))
    assert_holds(ok("human", "status", "study", "--format", "json").json, answer("status"))


@pytest.mark.parametrize("extension", ["txt", "md", "tex", "html"])
def test_each_format_for_reading_shows_the_stored_figures(ok, extension):
    ok("report", "study", "--full", "--out", f"again.{extension}")
    text = Path(f"again.{extension}").read_text(encoding="utf-8")
    for (_, name), value in figures(answer("study")).items():
        assert f"{value:.{2 if name in ('accuracy', 'intelligibility') else 1}f}" in text


def test_each_format_for_spreadsheets_has_the_stored_figures(ok):
    ok("report", "study", "--out", "again.csv")
    ok("report", "study", "--out", "again.xlsx")
    with Path("again.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = {row["system"]: row for row in csv.DictReader(stream)}
    sheet = {row[0]: row for row in workbook("again.xlsx")["Scores"]}
    for (system, name), value in figures(answer("study")).items():
        assert float(rows[system].get(name) or rows[system][f"human_{name}"]) == pytest.approx(value)
        assert pytest.approx(value) in sheet[system]


def filled(rows):
    """With a 2 for every score, which is in the column before `Comment`."""
    return [[*row[:-2], 2, ""] if str(row[0]).startswith("hj") else row for row in rows]


def returned(ok, judge):
    sheets = ok("human", "status", "study", "--format", "json").json["sheets"]
    return [(sheet["returned"], sheet["sent"]) for sheet in sheets if sheet["judge"] == judge]


def test_the_sheets_that_were_still_out_come_back(cli, ok):
    for sheet in Path("study/sheets").glob("carl-*.csv"):
        imported(cli, "study", write_csv(sheet.name, filled(read_csv(sheet))))
    sheets = {name: filled(rows) for name, rows in workbook("study/sheets/dora.xlsx").items()}
    imported(cli, "study", write_workbook("dora.xlsx", sheets))
    for judge in ("anna", "ben", "carl", "dora"):
        assert [back == sent > 0 for back, sent in returned(ok, judge)] == [True, True]
    for results in ok("report", "study", "--format", "json").json["human"]["criteria"].values():
        assert {judge: results["judges"][judge]["mean"] for judge in ("carl", "dora")} == {
            "carl": 2,
            "dora": 2,
        }


def test_a_stored_import_can_be_undone(ok):
    ok("human", "restore", "study")
    assert sorted(back for back, _ in returned(ok, "ben")) == [0, 15]


@pytest.mark.parametrize("run", ["study", "from-memory"])
def test_a_run_takes_a_new_system_and_a_new_metric(ok, run):
    added = ["--systems", "again", "--set", "again.kind=fuzzy", "--metrics", "terms"]
    now = figures(
        ok("run", "--resume", run, *added, "--set", "terms.glossary=corrections.tsv", "--format", "json").json
    )
    then = figures(answer(run))
    assert_holds(now, then)
    assert now["again", "chrf"] == then["fuzzy", "chrf"]
    assert ("fuzzy", "terms") in now


def test_a_run_whose_corpus_has_gone_takes_another_file(ok):
    shutil.rmtree("garden-en-fr")
    now = figures(ok("run", "--resume", "study", "--file", "gold=test.fr", "--format", "json").json)
    assert_holds(now, {**figures(answer("study")), ("gold", "chrf"): 100})


def scores(sweep):
    return {
        (result["folder"], result["system"], metric): score["value"]
        for result in sweep["results"]
        for metric, score in result["scores"].items()
    }


def test_a_sweep_does_the_run_that_it_lacks_and_its_runs_take_more(ok):
    shutil.rmtree("sweep/garden-en-fr-train-all")
    then = scores(answer("sweep"))
    assert scores(ok("sweep", "--resume", "sweep", "--format", "json").json) == pytest.approx(then)
    added = ["--file", "gold=test.fr", "--metrics", "ter", "--format", "json"]
    now = figures(ok("run", "--resume", "sweep/garden-en-fr-train-30", *added).json)
    assert (now["gold", "ter"], now["fuzzy", "chrf"]) == (0, then["garden-en-fr-train-30", "fuzzy", "chrf"])


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_system_translates_as_it_did_without_the_files_that_it_was_made_from(ok, name):
    shutil.rmtree("garden-en-fr")
    Path("corrections.tsv").unlink()
    Path("markers.toml").unlink()
    plugin = ["--plugin", "lookup.py"] if name == "lookup" else []
    now = ok("translate", "--model", f"models/{name}", *plugin, "new.en", "--format", "json").json
    assert [each["text"] for each in now] == [each["text"] for each in answer(f"model-{name}")]

"""A study through `harness.api`."""

import shutil

import pytest

from harness import api
from human.study import SIZE, SYSTEMS, criteria, write_csv


def test_sheets_go_out_as_from_the_command_line(cli, run, tmp_path):
    flags = ["--judges", "anna,ben", "--size", "10", "--as", "csv", "--out", "typed"]
    assert cli("human", "export", run, *flags).code == 0
    api.export_sheets(run, judges=["anna", "ben"], size=10, as_csv=True, out="called")
    typed, called = (
        {path.name: path.read_bytes() for path in (tmp_path / name).rglob("*.csv")}
        for name in ("typed", "called")
    )
    assert typed == called != {}


def test_ratings_come_back_into_the_report(cli, run):
    rows = [(system, number, score) for score, system in enumerate(SYSTEMS) for number in range(1, SIZE + 1)]
    sheet = write_csv("anna.csv", [("system", "segment", "accuracy"), *rows])
    assert api.import_ratings(run, sheet, dry_run=True)["ratings"] == len(rows)
    assert api.open_run(run).as_dict()["human"]["criteria"] == {}
    api.import_ratings(run, [sheet])
    systems = api.open_run(run).as_dict()["human"]["criteria"]["accuracy"]["systems"]
    assert {name: figures["mean"] for name, figures in systems.items()} == {"north": 0, "south": 1, "west": 2}
    with pytest.raises(api.HarnessError, match="Did you mean 'judge'"):
        api.import_ratings(run, sheet, juge="anna")


def test_ratings_are_removed_restored_and_carried(cli, run, tmp_path):
    later = shutil.copytree(run, tmp_path / "later")
    rows = [("segment", "system", "judge", "accuracy"), (SIZE, "north", "anna", 0), (SIZE, "north", "ben", 4)]
    api.import_ratings(run, write_csv("both.csv", rows))
    assert api.remove_ratings(run, judge="ben")["removed"] == 1
    assert api.study_status(run) == cli("human", "status", run, "--format=json").json
    assert [row["judge"] for row in api.study_status(run)["ratings"]] == ["anna"]
    assert api.restore_ratings(run)["added"] == 1
    assert api.carry_ratings(run, later)["added"] == 2
    assert criteria(cli, later)["accuracy"]["systems"]["north"]["mean"] == 2

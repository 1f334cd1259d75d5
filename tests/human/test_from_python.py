"""A study through `harness.api`."""

import pytest

from harness import api
from human.study import SIZE, SYSTEMS, write_csv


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

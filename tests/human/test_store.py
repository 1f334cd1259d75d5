"""No rating is lost, and none attaches to text that was not judged."""

import json
import shutil
import subprocess
import sys

import pytest

from human.study import OUTPUTS, REFERENCES, SIZE, SOURCES, criteria, files_in, imported, make_run, write_csv


def sheet(name, scores, system="north"):
    """`scores` are by segment number."""
    rows = [[n, system, scores.get(n, "")] for n in range(1, SIZE + 1)]
    return write_csv(name, [["segment", "system", "accuracy"], *rows])


def counts(cli, run, system="north"):
    found = criteria(cli, run)["accuracy"]["systems"][system]["counts"]
    return {int(score): count for score, count in found.items() if count}


def test_importing_twice_and_a_dry_run_change_nothing(cli, run):
    before = files_in(run)
    assert imported(cli, run, sheet("anna.csv", {1: 0, 2: 3}), "--dry-run")["added"] == 2
    assert files_in(run) == before
    imported(cli, run, "anna.csv")
    after = files_in(run)
    assert imported(cli, run, "anna.csv")["revision"] is None
    assert files_in(run) == after


def test_a_correction_replaces_only_what_it_gives_and_can_be_undone(cli, run):
    imported(cli, run, sheet("anna.csv", {1: 0, 2: 3, 3: 3}))
    changes = imported(cli, run, sheet("b.csv", {2: 4, 3: 3, 4: 1}), "--judge=ANNA")["changes"]
    assert [(c["judge"], c["segment"], c["before"], c["after"]) for c in changes] == [("anna", 2, 3, 4)]
    imported(cli, run, sheet("ben.csv", {1: 2}))
    assert counts(cli, run) == {0: 1, 1: 1, 2: 1, 3: 1, 4: 1}
    assert cli("human", "restore", run, 2).code == 0
    assert counts(cli, run) == {0: 1, 2: 1, 3: 2}
    assert cli("human", "restore", run).code == 0
    assert counts(cli, run) == {0: 1, 1: 1, 2: 1, 3: 1, 4: 1}
    assert len(cli("human", "status", run, "--format=json").json["revisions"]) == 5
    assert cli("human", "restore", run, 9).code == 2


def test_a_judge_can_be_removed_and_restored(cli, run):
    imported(cli, run, sheet("anna.csv", {1: 0}), sheet("ben.csv", {1: 2}))
    assert cli("human", "remove", run, "--judge=Ben", "--format=json").json["removed"] == 1
    assert counts(cli, run) == {0: 1}
    cli("human", "remove", run, "--criterion=accuracy")
    assert criteria(cli, run) == {}
    cli("human", "restore", run, 2)
    assert counts(cli, run) == {2: 1}


def command(*arguments, before=""):
    program = f"import os, pathlib, sys\n{before}\nfrom harness.cli.main import main\nmain()"
    return subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)], stdout=subprocess.DEVNULL)


def test_imports_at_once_all_arrive(cli, run):
    slow_disk = "import time; os.fsync = lambda _: time.sleep(0.3)"
    imports = [
        command("human", "import", run, sheet(f"judge{n}.csv", {1: n}), before=slow_disk) for n in range(3)
    ]
    assert [process.wait() for process in imports] == [0] * 3
    assert counts(cli, run) == {0: 1, 1: 1, 2: 1}


def test_an_import_killed_while_writing_leaves_a_whole_store(cli, run):
    imported(cli, run, sheet("anna.csv", {1: 0}))
    killed = command(
        "human", "import", run, sheet("ben.csv", {1: 2}), before="os.fsync = lambda _: os._exit(9)"
    )
    assert killed.wait() == 9
    assert counts(cli, run) == {0: 1}
    imported(cli, run, "ben.csv")
    assert counts(cli, run) == {0: 1, 2: 1}


@pytest.mark.parametrize(
    ("text", "expected"), [('{"format": 99}', "upgrade"), ("{", "damaged"), (None, "missing")]
)
def test_a_store_that_cannot_be_read_is_never_taken_for_empty(cli, run, text, expected):
    imported(cli, run, sheet("anna.csv", {1: 0}))
    imported(cli, run, sheet("ben.csv", {1: 0}))
    first = run / "human/revisions/0001.json"
    first.unlink() if text is None else first.write_text(text)
    result = cli("human", "import", run, "anna.csv")
    assert result.code == 2 and expected in result.err


def test_the_kept_summary_is_only_a_shortcut(cli, run):
    imported(
        cli, run, sheet("anna.csv", {n: n % 5 for n in range(1, 9)}), sheet("ben.csv", {1: 2, 2: 2, 3: 4})
    )
    kept = criteria(cli, run)
    (run / "human/summary.json").write_text("{")
    assert criteria(cli, run) == kept


def test_format_1_can_still_be_opened(cli, run):
    revision = {
        "format": 1,
        "time": "2027-01-04T12:00:00+00:00",
        "description": "import anna.csv",
        "study": {"criteria": {"accuracy": {"name": "accuracy", "low": 0, "high": 4}}},
        "given": [["anna", "accuracy", 0, "north", "", 3, "150134c4a2f92f76", False]],
        "removed": [],
    }
    (run / "human/revisions").mkdir(parents=True)
    (run / "human/revisions/0001.json").write_text(json.dumps(revision))
    assert counts(cli, run) == {3: 1}
    imported(cli, run, sheet("anna.csv", {1: 2}), "--judge=anna")
    assert json.loads((run / "human/revisions/0002.json").read_text())["format"] == 2
    assert counts(cli, run) == {2: 1}
    assert cli("human", "restore", run).code == 0
    assert counts(cli, run) == {3: 1}


def test_ratings_are_carried_only_to_unchanged_outputs(cli, run, tmp_path):
    imported(cli, run, sheet("anna.csv", {1: 0, 2: 1, 3: 2}), sheet("ben.csv", {1: 4}, "south"))
    outputs = {"north": ["Changé.", *OUTPUTS["north"][1:]][::-1], "renamed": OUTPUTS["south"][::-1]}
    later = make_run(
        tmp_path / "later", outputs, sources=SOURCES[::-1], references=REFERENCES[::-1], html=True
    )
    imported(cli, later, sheet("anna.csv", {SIZE - 2: 3}))
    carried = cli("human", "carry", run, later, "--system=south=renamed", "--format=json").json
    assert (carried["added"], carried["replaced"], carried["left_behind"]) == (2, 0, 1)
    assert (counts(cli, later), counts(cli, later, "renamed")) == ({1: 1, 3: 1}, {4: 1})
    assert "count per score" in (later / "report.html").read_text(encoding="utf-8")


def test_ratings_of_changed_outputs_count_nowhere(cli, run, tmp_path):
    imported(cli, run, sheet("anna.csv", {1: 0, 2: 1}))
    later = make_run(tmp_path / "later", {"north": ["Changé.", *OUTPUTS["north"][1:]]})
    shutil.copytree(run / "human", later / "human")
    assert counts(cli, later) == {1: 1}
    assert "1 rating of outputs that have changed" in cli("report", later, "--format=markdown").out

"""`report --out` replaces a report, and nothing else."""

import os
from pathlib import Path

import pytest

from harness import api

SUFFIXES = ("txt", "json", "html", "md", "tex", "csv", "xlsx")


def test_nothing_but_a_report_is_replaced(cli, small_run):
    for kind in ("xlsx", "csv"):
        assert cli("human", "export", small_run, "--judges=anna", f"--as={kind}", f"--out={kind}").code == 0
    for suffix in SUFFIXES:
        Path(f"notes.{suffix}").write_text("my own notes")
    cli("report", small_run, "--segments", "-o", "rated.csv")
    with Path("rated.csv").open("a") as stream:
        stream.write("a judge's remark\n")
    files = [path for path in Path().rglob("*") if path.is_file() and path.stat().st_size]
    before = {path: path.read_bytes() for path in files}
    assert {"run.json", "analysis.json", "anna.xlsx", "rated.csv"} <= {path.name for path in files}
    report = api.open_run(small_run)
    for path in [*files, Path("csv")]:
        with pytest.raises(api.HarnessError, match="choose another name"):
            report.save(path, "csv")
    assert cli("report", small_run, "-o", small_run / "run.json").code == 2
    assert {path: path.read_bytes() for path in files} == before


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_report_replaces_a_report(cli, small_run, linked_run, suffix):
    path = Path(f"report.{suffix}")
    path.touch()
    written = []
    for run in (small_run, small_run, linked_run):
        assert cli("report", run, "-o", path).code == 0
        written.append(path.read_bytes())
    assert written[0] == written[1] != written[2]


def test_a_page_or_json_report_from_another_machine_is_known(
    cli, small_run, linked_run, monkeypatch, tmp_path
):
    for run, machine in ((small_run, "there"), (linked_run, "here")):
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / machine))
        assert [cli("report", run, "-o", name).code for name in ("a.html", "a.json")] == [0, 0]


def test_a_page_that_quotes_a_report_is_not_one(cli, small_run):
    body = cli("report", small_run, "--format=html").out.partition("<body>")[2]
    Path("talk.html").write_text(f"<!doctype html><title>My talk</title>{body}", encoding="utf-8")
    assert cli("report", small_run, "-o", "talk.html").code == 2


@pytest.mark.skipif(os.name == "nt", reason="links and permissions are POSIX's")
def test_a_link_is_not_replaced_and_a_private_file_stays_private(cli, small_run):
    Path("private.md").touch(0o600)
    assert cli("report", small_run, "-o", "private.md").code == 0
    assert Path("private.md").stat().st_mode & 0o777 == 0o600
    for target in ("private.md", "absent.md"):
        (link := Path(f"to-{target}")).symlink_to(target)
        assert cli("report", small_run, "-o", link).code == 2 and link.is_symlink()

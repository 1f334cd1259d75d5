"""A plugin that misbehaves costs its own row."""

import pytest

from host_checks import is_gone, statuses, wait_until

GOOD = """
from harness.api import System, hookimpl
class Mine(System):
    name = "{name}"
    def translate(self, segment):
        return segment.source
@hookimpl
def harness_systems():
    return [Mine]
"""


def test_each_kind_of_failure_costs_one_row_and_gives_its_reason(cli, odd, tmp_path):
    result = cli(*odd, "--systems", "raises,exits,dies,miscounts,chatters,copy", "--out", "run")
    systems = result.json["systems"]
    assert result.code == 1
    assert [name for name, status in statuses(result.json).items() if status == "ok"] in (
        ["chatters", "copy"],
        ["copy", "chatters"],
    )
    assert "ZeroDivisionError" in systems["raises"]["reason"]
    assert "odd_plugins.py" in systems["raises"]["reason"]
    assert "SystemExit: 3" in systems["exits"]["reason"]
    assert "status 7" in systems["dies"]["reason"]
    assert "1 translations for 80 segments" in systems["miscounts"]["reason"]
    assert "1 / 0" in (tmp_path / "run/tracebacks/raises.txt").read_text(encoding="utf-8")
    assert "stray" in result.err
    assert len((tmp_path / "run/outputs/chatters.txt").read_text(encoding="utf-8").splitlines()) == 80


def test_a_hang_is_ended_with_its_children(cli, odd, work_log):
    result = cli(*odd, "--systems", "hangs,copy", "--timeout", "6")
    assert statuses(result.json) == {"copy": "ok", "hangs": "failed"}
    assert "--timeout" in result.json["systems"]["hangs"]["reason"]
    wait_until(lambda: is_gone(int(work_log.path.read_text().split()[1])))


def test_a_metric_that_crashes_spares_the_others(cli, odd):
    result = cli(*odd, "--systems", "copy", "--metrics", "crashes,length,ser")
    assert result.code == 1
    assert set(result.json["systems"]["copy"]["scores"]) == {"length", "ser"}


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("def broken(:", "SyntaxError"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import os; os._exit(0)", "ended Python"),
        ("import time; time.sleep(600)", "took over"),
        ("x = 1", "offers nothing"),
        (GOOD.replace("(System)", ""), "subclasses of harness.api.System"),
        (GOOD.replace("harness_systems", "harness_system"), "harness_system"),
    ],
)
def test_a_plugin_that_does_not_load_is_a_failed_row(cli, odd, tmp_path, code, reason):
    (tmp_path / "bad.py").write_text(code, encoding="utf-8")
    result = cli(*odd, "--plugin", "bad.py", "--systems", "bad,copy", "--timeout", "6")
    assert statuses(result.json) == {"copy": "ok", "bad": "failed"}
    assert reason in result.json["systems"]["bad"]["reason"]
    assert "bad.py" in result.json["systems"]["bad"]["reason"]


def test_a_name_claimed_twice_is_reported_with_both_owners(cli, odd, tmp_path):
    (tmp_path / "rival.py").write_text(GOOD.format(name="copy"), encoding="utf-8")
    result = cli(*odd, "--plugin", "rival.py", "--systems", "copy,upper")
    assert statuses(result.json) == {"upper": "ok", "copy": "failed"}
    assert all(owner in result.json["systems"]["copy"]["reason"] for owner in ("mt-harness", "rival.py"))


def test_installed_plugins_are_found_through_entry_points(cli, tmp_path, monkeypatch):
    site = tmp_path / "site"
    (site / "theirs-1.0.dist-info").mkdir(parents=True)
    (site / "theirs-1.0.dist-info/METADATA").write_text("Name: theirs\nVersion: 1.0\n")
    (site / "theirs-1.0.dist-info/entry_points.txt").write_text(
        "[harness]\ngood = their_good\nbad = their_bad\n"
    )
    (site / "their_good.py").write_text(GOOD.format(name="theirs"))
    monkeypatch.syspath_prepend(site)
    listed = cli("list", "--format", "json").json
    assert listed["systems"]["theirs"]["owner"] == "theirs"
    assert "'bad' of theirs did not load" in listed["problems"][0]
    result = cli("run", "--systems", "theirs", "--metrics", "ser", "--no-html", "--format", "json")
    assert (result.code, statuses(result.json)) == (0, {"theirs": "ok"})

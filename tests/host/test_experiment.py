"""`harness experiment`, on a made-up experiment."""

import pytest

from harness import api

PLUGIN = """
import os
from harness.api import Experiment, Section, hookimpl

class Twice(Experiment):
    name = "twice"

    def conduct(self, corpus, run):
        flags = {"systems": "upper", "metrics": "ser", "no_html": True}
        first = run("first", corpus, **flags)
        if os.environ.get("STOP"):
            raise KeyboardInterrupt
        second = run("second", corpus, settings={"upper": {"ending": "!"}}, **flags)
        return [Section("Twice", tuple(report.findings[0] for report in (first, second)))]

@hookimpl
def harness_experiments():
    return [Twice]
"""


@pytest.fixture
def plugins(odd, tmp_path):
    (tmp_path / "twice.py").write_text(PLUGIN, encoding="utf-8")
    return ["twice.py", odd[odd.index("--plugin") + 1]]


def test_a_stopped_experiment_resumes_without_redoing_a_run(
    cli, plugins, small_corpus, work_log, monkeypatch
):
    command = ["experiment", "twice", "--corpus", small_corpus, *(f"--plugin={file}" for file in plugins)]
    monkeypatch.setenv("STOP", "1")
    stopped = cli(*command, "--out", "my runs")
    assert stopped.code == 130
    assert "the same command with --resume" in stopped.err
    monkeypatch.delenv("STOP")
    work_log()
    resumed = cli(*command, "--resume", "my runs", "--format", "json")
    assert sum(line[-1].isdigit() for line in work_log()) == 80
    whole = api.experiment("twice", small_corpus, plugin=plugins)
    assert resumed.json["sections"][0]["blocks"] == list(whole.sections[0].blocks)
    assert not whole.has_failures

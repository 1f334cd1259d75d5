"""The tutorial and `harness new`, followed as a user would, with what they install kept in a folder."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
PROGRAMS = {
    "harness": [sys.executable, "-c", "from harness.cli.main import main; main()"],
    "pytest": [sys.executable, "-m", "pytest", "-q"],
    "python": [sys.executable],
}


@pytest.fixture
def shell(tmp_path):
    """Runs a line in `tmp_path`, and returns its stdout. A line that must exit with 1 ends in `# fails`."""
    pytest.importorskip("hatchling")
    site = tmp_path / "site"

    def run(line):
        program, *arguments = shlex.split(line, comments=True)
        if program == "cp":
            return shutil.copy(*(tmp_path / name for name in arguments))
        if program == "pip":
            folders = [argument for argument in arguments if argument.startswith("./")]
            offline = [
                "--no-index",
                "--no-compile",
                "--no-deps",
                "--no-build-isolation",
                "--target",
                str(site),
            ]
            program, arguments = "python", ["-m", "pip", "install", *offline, *folders]
        done = subprocess.run(
            [*PROGRAMS[program], *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(site)},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == line.endswith("# fails"), f"{line}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    return run


def test_the_tutorial_does_what_it_says(shell, tmp_path):
    runs, faults = [], []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL):
        if language == "python":
            (tmp_path / block.splitlines()[0].removeprefix("# ")).write_text(block, encoding="utf-8")
            continue
        for line in block.splitlines():
            if line.startswith("harness run"):
                quick = "--no-html" if "--metrics" in line else "--no-html --metrics chrf"
                runs.append(json.loads(shell(f"{line} {quick} --format json"))["systems"])
            elif line.endswith("# fails"):
                faults += re.findall("FAILED +(.*?):", shell(line))
            else:
                shell(line)
    first, second, third = (
        {name: system["scores"]["chrf"]["value"] for name, system in run.items()} for run in runs
    )
    assert first["copy"] < first["wordwise"] < second["wordwise"]
    assert second["strict"] != second["wordwise"]
    assert third["copy"] < third["wordwise"]
    assert runs[2]["copy"]["scores"]["fits"]["value"] > 50
    assert faults == ["gives the same answers in a new process"]


def test_new_packages_install_run_and_pass_their_tests(shell, cli):
    names = {category: f"my-{category}" for category in ("system", "metric", "corpus")}
    steps = {
        name: cli("new", category, name, "--format=json").json["next"] for category, name in names.items()
    }
    shell("pip " + " ".join(install.removeprefix("pip ") for install, _, _ in steps.values()))
    for name, (_, _, trial) in steps.items():
        assert name in shell(f"{trial} --no-html" + " --metrics chrf" * ("--metrics" not in trial))
    assert "6 passed" in shell("pytest " + " ".join(f"harness-{name}" for name in steps))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("My Engine", "cannot name a plugin"),
        ("../up", "cannot name a plugin"),
        ("all", "cannot name a plugin"),
        ("fuzzy", "is a system of mt-harness"),
        ("plugins", "harness_plugins exists already"),
    ],
)
def test_a_name_that_would_not_work_is_refused(cli, tmp_path, name, message):
    result = cli("new", "system", name)
    assert (result.code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.err


def test_nothing_is_overwritten(cli, tmp_path):
    assert cli("new", "system", "mine").code == 0
    module = tmp_path / "harness-mine" / "harness_mine.py"
    module.write_text("my work", encoding="utf-8")
    assert cli("new", "metric", "mine").code == 2
    assert module.read_text(encoding="utf-8") == "my work"

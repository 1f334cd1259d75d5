import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ODD_PLUGINS = Path(__file__).with_name("odd_plugins.py")


@pytest.fixture
def odd(small_corpus):
    """The start of a quick run with the odd plugins."""
    flags = [
        "--corpus",
        small_corpus,
        "--plugin",
        ODD_PLUGINS,
        "--metrics",
        "ser",
        "--no-html",
        "--format",
        "json",
    ]
    return ["run", *map(str, flags)]


@pytest.fixture
def work_log(tmp_path, monkeypatch):
    """Returns the lines that the odd plugins have logged since the last call."""
    path = tmp_path / "work.log"
    monkeypatch.setenv("WORK_LOG", str(path))

    def take():
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return lines

    take.path = path
    return take


@pytest.fixture
def launch(tmp_path):
    """Starts the command as a process of its own."""
    started = []
    # A shell's background job ignores Ctrl-C, and would pass that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def start(*arguments, env=None, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        command = [sys.executable, "-m", "harness", *map(str, arguments)]
        environment = {**os.environ, "PYTHONUNBUFFERED": "", **(env or {})}
        started.append(
            subprocess.Popen(command, cwd=tmp_path, env=environment, encoding="utf-8", **pipes | options)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()

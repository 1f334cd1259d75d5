import json
import os
import pickle
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest

from browser import chromium_session
from harness.cli.main import execute
from harness.execution.messages import WorkerLostError
from harness.execution.serve import Server

SHARED = Path(__file__).parents[2] / "shared"
NO_SHARED = "the folder ../shared is absent"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    """CI installs all that it can, so it expects a skip only for data that is not ours to install."""
    if os.environ.get("HARNESS_FAIL_ON_SKIP") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[-1].removeprefix("Skipped: ")
        if not ((reason == NO_SHARED and not SHARED.is_dir()) or reason.endswith(" cannot be downloaded")):
            report.outcome, report.longrepr = "failed", f"CI does not expect this skip: {reason}"
    return report


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(scope="module")
def browser():
    with chromium_session() as session:
        yield session


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """Runs and sweeps leave records in the user's state folder."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        for variable in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            monkeypatch.setenv(variable, str(tmp_path_factory.mktemp("state")))
        monkeypatch.setenv("HARNESS_PAID_FOLDER", str(tmp_path_factory.mktemp("paid")))
        yield


@pytest.fixture(autouse=True)
def _own_paid_answers(_own_state_folder, tmp_path_factory, monkeypatch):
    """No test finds what another has paid for, though their servers may get the same port."""
    monkeypatch.setenv(
        "HARNESS_PAID_FOLDER", str(tmp_path_factory.getbasetemp() / "paid" / os.urandom(8).hex())
    )


@pytest.fixture(scope="session")
def shared():
    """Third-party corpora and scores, in a folder beside the repository."""
    if not SHARED.is_dir():
        pytest.skip(NO_SHARED)
    return SHARED


class ThreadPipe:
    """A worker in a thread of this process, which speaks the same protocol."""

    def __init__(self, warm_up, hash_seed):
        (calls, self._calls), (self._results, results) = (
            (os.fdopen(read, "rb"), os.fdopen(write, "wb")) for read, write in (os.pipe(), os.pipe())
        )
        self._writing = threading.RLock()
        threading.Thread(target=self._serve, args=(calls, results), daemon=True).start()

    @staticmethod
    def _serve(calls, results):
        with calls, results, suppress(EOFError):
            Server(calls, results).serve()

    def send(self, message):
        with self._writing, suppress(OSError, ValueError):
            pickle.dump(message, self._calls)
            self._calls.flush()

    def receive(self):
        try:
            return pickle.load(self._results)
        except EOFError:
            self._results.close()
            raise WorkerLostError("its thread ended") from None

    def kill(self, search=True):
        with self._writing:
            self._calls.close()


@pytest.fixture(scope="session")
def workers_in_threads():
    """Within it, a new translator's plugins see what a test has patched, and import nothing again."""
    return lambda: patch("harness.execution.translator.Process", ThreadPipe)


@pytest.fixture
def in_process(workers_in_threads):
    with workers_in_threads():
        yield


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        capfd.readouterr()
        code = execute([str(argument) for argument in arguments])
        return Result(code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def small_corpus(tmp_path_factory):
    """A folder with 600, 60 and 80 pairs of the default corpus."""
    from harness.api import load_corpus

    corpus = load_corpus()
    folder = tmp_path_factory.mktemp("corpus") / "small-en-fr"
    folder.mkdir()
    for part, size in (("train", 600), ("dev", 60), ("test", 80)):
        pairs = getattr(corpus, part)
        spread = pairs[:: len(pairs) // size][:size]
        lines = [json.dumps({"source": pair.source, "target": pair.target}) + "\n" for pair in spread]
        (folder / f"{part}.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def _finished_run(small_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "run"
    arguments = ["--corpus", str(small_corpus), "--systems", "copy,fuzzy,stm,ltm", "--out", str(folder)]
    assert execute(["run", *arguments, "--no-html"]) == 0
    return folder


@pytest.fixture
def small_run(_finished_run, tmp_path):
    """A copy of a finished run of copy, fuzzy, stm and ltm on the small corpus."""
    return shutil.copytree(_finished_run, tmp_path / "small-run")

"""CI fails on a skip that it does not expect."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

TESTS = """
import pytest

def test_data(shared): ...
def test_model(): pytest.skip("some/model cannot be downloaded")
def test_program(): pytest.skip("msgfmt is absent")
@pytest.mark.skipif(True, reason="the extra is absent")
def test_extra(): ...
"""


def test_only_absent_data_may_skip_a_test(tmp_path):
    folder = tmp_path / "repository/tests"
    folder.mkdir(parents=True)
    for name in ("conftest.py", "browser.py"):
        shutil.copy(Path(__file__).parents[1] / name, folder)
    (folder / "test_some.py").write_text(TESTS)
    (folder / "test_whole.py").write_text("import pytest\npytest.importorskip('no_such_package')\n")

    def summary(strict):
        command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
        environment = {**os.environ, "HARNESS_FAIL_ON_SKIP": strict}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout.splitlines()[-1].partition(" in ")[0]

    assert summary("") == (0, "5 skipped")
    assert summary("1") == (1, "1 failed, 2 skipped, 2 errors")

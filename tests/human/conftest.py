import shutil

import pytest

from human.study import make_run


@pytest.fixture(scope="session")
def _scored(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("human") / "run")


@pytest.fixture
def run(_scored, tmp_path):
    """A fresh run of three systems on 24 segments, with no output equal to another or to the reference."""
    return shutil.copytree(_scored, tmp_path / "run")

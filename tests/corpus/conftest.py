from pathlib import Path

import pytest

from harness.api import load_corpus, parse_languages, read_pairs


@pytest.fixture
def write(tmp_path):
    """Writes text as UTF-8, or bytes, under tmp_path."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def read(write):
    """The (source, target) of each pair in a file, which is written first if content is given."""

    def read_file(name, content=None, langs="en-fr"):
        path = Path(name) if content is None else write(name, content)
        return [(pair.source, pair.target) for pair in read_pairs(path, parse_languages(langs))]

    return read_file


@pytest.fixture(scope="session")
def sentences():
    """200 real English and French sentences, with no source twice."""
    rows = {pair.source: pair.target for pair in load_corpus().train if len(pair.source.split()) > 6}
    return list(rows.items())[::3][:200]

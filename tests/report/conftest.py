import json
import random

import pytest

from harness.cli.main import execute

WORDS = [
    consonant + vowel + end for consonant in "bdfgklmnprst" for vowel in "aeiou" for end in ("lo", "ni", "ra")
]

PLUGIN = '''
from harness.api import System, Translation, hookimpl

class Archive(System):
    """Right on the sentences that it has seen, and wrong on all others."""
    name = "archive"
    is_memory = True

    def train(self, training):
        self.known = {pair.source: pair.target for pair in training.train}

    def translate(self, segment):
        known = float(segment.source in self.known)
        return Translation(self.known.get(segment.source, "zzz"), confidence=known, coverage=known)

class Engine(System):
    """Drops the last word of everything."""
    name = "engine"

    def translate(self, segment):
        return " ".join(segment.source.upper().split()[:-1])

@hookimpl
def harness_systems():
    return [Archive, Engine]
'''


def make_sentences(count, seed=0):
    generator = random.Random(seed)
    return [" ".join(generator.sample(WORDS, generator.randint(6, 12))) for _ in range(count)]


@pytest.fixture
def sentences():
    return make_sentences(60)


@pytest.fixture
def score(cli, tmp_path):
    """Scores the given outputs, by system name, into the folder `out`, and returns the command's result."""

    def write(name, lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name

    def run(references, outputs, *flags, source=None, out="run", metrics="chrf,bleu", langs="en-fr"):
        files = [
            f"--file={name}={write(f'{place}.txt', lines)}"
            for place, (name, lines) in enumerate(outputs.items())
        ]
        given = [
            "--ref",
            write("ref.txt", references),
            *(["--source", write("src.txt", source)] if source else []),
        ]
        return cli(
            "score", *files, *given, "--langs", langs, "--metrics", metrics, "--out", out, "--jobs=1", *flags
        )

    return run


@pytest.fixture(scope="session")
def linked_run(tmp_path_factory):
    """A memory that has seen 30 of 90 test segments, the document "old", and an engine. Read only."""
    folder = tmp_path_factory.mktemp("linked")
    seen, unseen = make_sentences(30, 1), make_sentences(60, 2)
    parts = {
        "train": [(source, None) for source in seen],
        "test": [(source, "old") for source in seen] + [(source, "new") for source in unseen],
    }
    (corpus := folder / "toy-en-fr").mkdir()
    for part, pairs in parts.items():
        rows = [
            {"source": source, "target": source.upper(), "document": document} for source, document in pairs
        ]
        (corpus / f"{part}.jsonl").write_text(
            "".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8"
        )
    (plugin := folder / "toys.py").write_text(PLUGIN, encoding="utf-8")
    flags = [
        "--corpus",
        corpus,
        "--plugin",
        plugin,
        "--systems",
        "archive,engine",
        "--metrics",
        "chrf,wer,ts1",
    ]
    assert execute(["run", *map(str, flags), "--out", str(folder / "run")]) == 0
    plugin.unlink()
    return folder / "run"

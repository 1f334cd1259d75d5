"""The manual's walks, command by command. Each line shown under a command must be in what it prints."""

import io
import json
import re
import shlex
from pathlib import Path

import pytest

from harness.store.blind_key import read_keys
from harness.store.run import Run

WALKS = sorted((Path(__file__).parents[2] / "docs" / "walks").glob("*.md"))
COMMAND = re.compile(r'(?:echo "(.*)" \| )?harness (.*?)(?: > (\S+))?(?:  # exit (\d))?')


def steps(page):
    blocks = re.findall(r"```console\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [step.splitlines() for step in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]]


def as_pattern(shown):
    """The lines in their order, with anything between them and in place of each `...`."""
    parts = [" ".join(part.split()) for line in shown for part in line.split("...")]
    return ".*?".join(re.escape(part) for part in parts if part)


def return_sheets():
    """Plays the judges of the last export, with scores that mean nothing."""
    Path("returned").mkdir(exist_ok=True)
    key = read_keys(Run.find_finished("study"))[-1]
    for task in key.tasks:
        rows = ((row_id, key.items[place]) for row_id, place in task.rows)
        answers = {row_id: {"at": 1, "done": True, "score": len(item.text) % 100} for row_id, item in rows}
        saved = json.dumps({"harness": "answers", "format": 1, "answers": answers})
        Path("returned", f"{task.judge}-{key.sample.export}.json").write_text(saved)


def test_each_user_has_a_walk():
    assert [page.stem for page in WALKS if steps(page)] == ["human-evaluation", "localisation", "research"]


@pytest.mark.parametrize("page", WALKS, ids=lambda page: page.stem)
def test_a_walk_gives_what_it_shows(cli, monkeypatch, page):
    monkeypatch.setenv("COLUMNS", "120")
    for line, *shown in steps(page):
        piped, arguments, redirected, code = COMMAND.fullmatch(line).groups()
        if piped:
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{piped}\n".encode())))
        if arguments.startswith("human import"):
            return_sheets()
        result = cli(*shlex.split(arguments))
        assert result.code == int(code or 0), f"{line}\n{result.err}"
        assert re.search(as_pattern(shown), " ".join(result.out.split())), f"{line}\n{result.out}"
        if redirected:
            Path(redirected).write_text(result.out, encoding="utf-8")

"""The manual's walks, command by command. Each line shown under a command must be in what it prints."""

import io
import re
import shlex
from pathlib import Path

import pytest

from harness.api import read_sheets
from human.study import write_workbook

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
    """Plays the judges, with scores that mean nothing."""
    Path("returned").mkdir()
    for file in Path("study/sheets").glob("*.xlsx"):
        forms = {}
        for sheet in read_sheets(file)[1:]:
            header, *rows = sheet.rows
            text = header.index("Translation")
            forms[sheet.name] = [header, *([*row[: text + 1], len(row[text]) % 4] for row in rows)]
        write_workbook(Path("returned", file.name), forms)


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

"""A small made-up run, and helpers to write and read sheets."""

import csv
from pathlib import Path

from xlsxwriter import Workbook

from harness.cli.main import execute

SIZE = 24
SYSTEMS = ("north", "south", "west")
NOUNS = ("file", "folder", "window", "table", "image", "page")
SOURCES = [f"Open the {NOUNS[n % 6]} of project {n}, please." for n in range(1, SIZE + 1)]
REFERENCES = [f"Veuillez ouvrir l'élément {NOUNS[n % 6]} du projet {n}." for n in range(1, SIZE + 1)]
OUTPUTS = {
    "north": [
        f"Ouvrez l'élément {NOUNS[n % 6]} du projet {n}{', merci' * (n % 3)}." for n in range(1, SIZE + 1)
    ],
    "south": [f"Ouvrir « {NOUNS[n % 6]} » de projet {n}{' là' * (n % 4)}" for n in range(1, SIZE + 1)],
    "west": [f'Ouvert; le {NOUNS[n % 5]} "projet" {n}' for n in range(1, SIZE + 1)],
}


def make_run(folder, outputs=OUTPUTS, *, sources=SOURCES, references=REFERENCES, html=False):
    texts = folder.with_name(f"{folder.name}-texts")
    texts.mkdir()

    def written(name, lines):
        (texts / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return str(texts / name)

    arguments = [
        "--ref",
        written("gold.fr", references),
        "--langs",
        "en-fr",
        "--metrics",
        "chrf,ter",
        "--jobs",
        "1",
    ]
    arguments += ["--source", written("source.en", sources)] if sources else []
    arguments += [f"--file={name}={written(f'{name}.fr', lines)}" for name, lines in outputs.items()]
    assert execute(["score", *arguments, "--out", str(folder), *([] if html else ["--no-html"])]) == 0
    return folder


def write_csv(path, rows, *, separator=",", encoding="utf-8"):
    with Path(path).open("w", encoding=encoding, errors="replace", newline="") as stream:
        csv.writer(stream, delimiter=separator).writerows(rows)
    return path


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def write_workbook(path, sheets):
    with Workbook(path, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def imported(cli, run, *arguments):
    result = cli("human", "import", run, *arguments, "--format", "json")
    assert result.code == 0, result.err
    return result.json


def refused(cli, run, *arguments):
    """The message of an import that is refused and stores nothing."""
    before = files_in(run)
    result = cli("human", "import", run, *arguments)
    assert (result.code, result.out) == (2, "")
    assert files_in(run) == before
    return result.err


def criteria(cli, run):
    result = cli("report", run, "--format", "json")
    assert result.code == 0, result.err
    return result.json["human"]["criteria"]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

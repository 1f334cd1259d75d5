"""The manual keeps up with the product."""

import re
from pathlib import Path

import pytest

from harness import api

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_command_and_flag_is_in_the_manual(cli):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    pending, missing = [[]], []
    while pending:
        command = pending.pop()
        options, _, commands = cli(*command, "--help").out.partition("Commands:")
        pending += [[*command, name] for name in re.findall(r"^  (\w+)", commands, re.MULTILINE)]
        words = [" ".join(command), *re.findall(r"^  (?:-\w, )?(--[\w-]+)", options, re.MULTILINE)]
        missing += [(command, word) for word in words if word not in manual and word != "--help"]
    assert missing == []


def test_the_python_page_runs(cli, capfd):
    (code,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL
    )
    exec(code, {})
    assert "onglets" in capfd.readouterr().out


def test_the_example_run_opens_whole():
    report = api.open_run(ROOT / "reports/example")
    assert len(report.scores) == 10
    assert len(report.segments()) == report.run.manifest.corpus.test == 100
    assert any(translation.examples for translation in report.run.translations("marker"))
    assert "<svg" in report.render("html")


def test_every_name_of_the_api_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    code = " ".join(re.findall(r"`([^`\n]+)`", manual))
    assert [name for name in api.__all__ if not re.search(rf"\b{name}\b", code)] == []

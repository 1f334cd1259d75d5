"""How a table is fitted to the width of a terminal, and the report to its height."""

from pathlib import Path

from rich.console import Console

from harness.blocks import table_of
from harness.report.terminal import print_blocks


def drawn(headings, width):
    console = Console(width=width)
    with console.capture() as capture:
        print_blocks(
            console, [table_of("", [("System", ["a"]), *((heading, [1.5]) for heading in headings)])]
        )
    return [line.split() for line in capture.get().splitlines() if line.strip("─-")]


def test_headings_wrap_only_if_that_keeps_the_table_whole():
    headings = ["Lost words", "Added words"]
    assert drawn(headings, 80)[0] == ["System", "Lost", "words", "Added", "words"]
    assert drawn(headings, 24) == [["Lost", "Added"], ["System", "words", "words"], ["a", "1.5", "1.5"]]


def test_a_sign_stays_with_its_word():
    assert drawn(["Coverage %", "precision ↑"], 27)[::2] == [
        ["System", "Coverage", "%"],
        ["System", "precision", "↑"],
    ]


def test_a_wide_table_is_set_closer_or_else_continued_evenly():
    assert [len(line) - 1 for line in drawn("abcdefghij", 46)[::2]] == [10]
    assert [len(line) - 1 for line in drawn("abcdefghij", 45)[::2]] == [5, 5]


def test_ten_systems_take_a_screen_and_a_half(cli):
    out = cli("report", Path(__file__).parents[2] / "reports/example").out
    assert len(out.splitlines()) <= 66
    assert all(words in out for words in ("chrF ↑", "BLEU ↑", "TER ↓", "the first 3 of 10", "a typical one"))

"""Whatever a report holds, pdfLaTeX sets it."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

import harness
from harness.api import Column, Number, Section, Table
from harness.report.latex import latex

DOCUMENT = r"""\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}
\begin{document}\input{report}\end{document}"""


@pytest.fixture
def typeset(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def compile_(text):
        (tmp_path / "report.tex").write_text(text, encoding="utf-8")
        (tmp_path / "paper.tex").write_text(DOCUMENT, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", timeout=300)
        assert done.returncode == 0, done.stdout[-1500:]

    return compile_


def holding(texts):
    rows = tuple((text, Number(-1.5, -2.0, 1.0)) for text in texts)
    return latex([Section(texts[0], (*texts, Table(texts[0], (Column(texts[0]), Column("b")), rows)))])


def test_signs_and_thin_spaces_become_commands():
    assert r"$-$3 $\approx$ 1\,000\,000" in holding(["−3 ≈ 1\u2009000\u202f000"])


def test_what_pdflatex_lacks_has_a_stand_in_and_stays_in_the_text():
    text = holding(["ế α 日 ⁴"])
    assert "ế α 日 ⁴" in text
    assert all(part in text for part in (r"{\'{\^{e}}}", r"\alpha", "[U+65E5]", "[U+2074]"))


def test_a_whole_report_is_set(cli, linked_run, typeset):
    parts = [cli("report", linked_run, "--format=latex", *flags).out for flags in ([], ["--segments"])]
    typeset("\n".join([*parts, cli("compare", linked_run, linked_run, "--format=latex").out]))


def test_any_text_is_set(typeset):
    own = {char for file in Path(harness.__file__).parent.rglob("*.py") for char in file.read_text("utf-8")}
    chance = random.Random(3)
    codes = [*range(0x500), *range(0x1E00, 0x2200), *chance.sample(range(0xE000, 0x1FB00), 300)]
    characters = sorted({*own, *map(chr, codes)})
    chance.shuffle(characters)
    typeset(holding(["".join(characters[start : start + 20]) for start in range(0, len(characters), 20)]))


def test_a_long_list_of_long_segments_is_set(typeset):
    typeset(holding(["short"] * 2500 + ["many words " * 400] * 40))

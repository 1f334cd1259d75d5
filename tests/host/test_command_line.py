"""What holds for every command: flags given twice, the encoding of streams, and pages that stay current."""

import shlex
import sys
from pathlib import Path

import pytest

from harness import api
from harness.report import publish


@pytest.fixture
def scored(cli):
    """A run of two files, and ratings to import."""
    lines = [f"le mot {number} est là" for number in range(6)]
    for name, text in {"ref": lines, "a": lines, "b": ["rien ≈ 日本"] * 6}.items():
        Path(f"{name}.txt").write_text("\n".join(text) + "\n", encoding="utf-8")
    flags = ["--ref=ref.txt", "--langs=en-fr", "--metrics=chrf", "--out=run"]
    assert cli("score", "a.txt", "b.txt", *flags).code == 0
    rows = [f"{n},{system},ana,{score}\n" for n in range(1, 7) for system, score in (("a", 5), ("b", 2))]
    Path("ana.csv").write_text("segment,system,judge,fluency\n" + "".join(rows))
    return ["human", "import", "run", "ana.csv", "--first-segment=1", "--scale=1-5"]


@pytest.mark.parametrize(
    "words",
    [
        "run --langs en-fr --langs=en-de",
        "score --source a.en --source b.en",
        "corpus show --encoding utf-8 --encoding cp1252",
        "human import latest a.csv --judge ana --judge ben",
        "translate --system stm --system ltm",
    ],
)
def test_a_flag_with_two_values_is_refused(cli, words):
    result = cli(*words.split())
    assert (result.code, "takes one value" in result.err, result.err.count("\n")) == (2, True, 1)


def test_a_flag_that_overrides_an_earlier_value_says_so(cli):
    result = cli("list", "--format", "terminal", "--format", "json")
    assert result.json and "the last counts" in result.err


def test_a_flag_may_repeat_its_value(cli):
    assert (
        cli("list", "--format", "json", "--format=json", "--set=stm.kind=stm", "--set=x.kind=stm").code == 0
    )


@pytest.mark.parametrize("environment", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}])
def test_streams_are_utf_8_whatever_the_locale(launch, scored, environment):
    environment = {**environment, "PYTHONCOERCECLOCALE": "0"}
    assert "rien ≈ 日本" in launch("report", "run", "--segments", env=environment).communicate()[0]
    Path("harness.toml").write_text('["日本"]', encoding="utf-8")
    assert "日本" in launch("list", env=environment).communicate()[1]
    Path("harness.toml").unlink()
    Path("test.tsv").write_text("a word ≈ 日本\tun mot ≈ 日本\n", encoding="utf-8")
    Path("noisy.py").write_text(
        "from harness.api import System, hookimpl\n"
        "class Noisy(System):\n"
        "    name = 'noisy'\n"
        "    def translate(self, segment):\n"
        "        print(segment.source)\n"
        "        return segment.source\n"
        "harness_systems = hookimpl(lambda: [Noisy])\n"
    )
    echo = shlex.join([sys.executable, "-c", "print(input()[::-1])"])
    flags = ["--test=test.tsv", "--langs=en-fr", "--metrics=ser", "--plugin=noisy.py", "--systems=noisy"]
    errors = launch("run", *flags, f"--command=echo={echo}", "--out=second", env=environment).communicate()[1]
    assert "a word ≈ 日本" in errors
    assert Path("second/outputs/echo.txt").read_text(encoding="utf-8") == "本日 ≈ drow a\n"


def test_a_byte_that_is_not_utf_8_fails_the_program_with_its_line(cli):
    Path("test.tsv").write_text("one word\tun mot\ntwo words\tdeux mots\n")
    Path("latin.py").write_text("import sys; sys.stdout.buffer.write(b'un\\nd\\xe9j\\xe0\\n')")
    command = f"--command=latin={shlex.quote(sys.executable)} latin.py"
    result = cli("run", "--test=test.tsv", "--langs=en-fr", "--systems=", command, "--format=json")
    assert (result.code, "not UTF-8 on line 2" in result.json["systems"]["latin"]["reason"]) == (1, True)


@pytest.mark.parametrize("afterwards", ["repeat", "report", "status", "python"])
def test_a_page_that_a_killed_command_left_stale_is_drawn_again(cli, scored, monkeypatch, afterwards):
    def killed(*_):
        raise KeyboardInterrupt

    def shows_ratings():
        return "fluency" in Path("run/report.html").read_text(encoding="utf-8")

    for command, has_ratings in ((scored, True), (["human", "remove", "run", "--judge=ana"], False)):
        with monkeypatch.context() as patch:
            patch.setattr(publish, "write_text", killed)
            assert cli(*command).code == 130
        assert shows_ratings() != has_ratings
        if afterwards == "python":
            api.open_run("run")
        else:
            cli(
                *{"repeat": command, "report": ["report", "run"], "status": ["human", "status", "run"]}[
                    afterwards
                ]
            )
        assert shows_ratings() == has_ratings


def test_a_folder_may_be_called_none(cli, tmp_path):
    (tmp_path / "a.fr").write_text("un chat\n", encoding="utf-8")
    flags = ["--ref=a.fr", "--langs=en-fr", "--metrics=chrf", "--jobs=1", "--no-html"]
    assert cli("score", "a.fr", *flags, "--out=none").code == 0
    assert (tmp_path / "none/run.json").exists()

"""Every format of the same report, the segment filters, and runs at the edges."""

import csv
import io
import json
import re
import shutil
from itertools import chain

import pytest
from lxml import html
from markdown_it import MarkdownIt
from rich.cells import cell_len

from harness.api import open_run, read_sheets
from harness.defaults import METRIC_NAMES

TEXT_FORMATS = ("terminal", "json", "html", "markdown", "latex", "csv")
AWKWARD = [
    "</script><script>document.title='x'</script><img src=x>",
    "[bold red]loud[/] :smile: [link=x]y[/link]",
    "\x1b[2J\x1b]0;title\x07 cleared",
    "=HYPERLINK(A1)+1",
    "a | b *c* _d_ `e` [f](g) # h ~~i~~ &amp; \\",
    r"\input{x} 100% $5 & a_b ^ ~ #",
]
AWKWARD_NAME = "<b>[red]a_b|&%"


def sheets(path):
    return {sheet.name: sheet.rows for sheet in read_sheets(path)}


def test_every_format_gives_the_same_scores_and_signatures(cli, linked_run, tmp_path):
    out = {format: cli("report", linked_run, "--format", format, "--full").out for format in TEXT_FORMATS}
    chrf = json.loads(out["json"])["systems"]["engine"]["scores"]["chrf"]
    for format in ("terminal", "html", "markdown", "latex"):
        assert f"{chrf['value']:.1f}" in out[format]
        assert f"[{chrf['low']:.1f}, {chrf['high']:.1f}]" in out[format]
        assert chrf["signature"].split("|")[-1] in out[format]
        assert "Hand-over advice" in out[format]
    assert f"Scores,engine,chrF ↑,{chrf['value']},{chrf['low']}" in out["csv"]
    row = next(csv.DictReader(io.StringIO(cli("report", linked_run, "--format=csv").out)))
    assert (row["system"], float(row["chrf_low"]), row["chrf_signature"]) == (
        "engine",
        chrf["low"],
        chrf["signature"],
    )
    assert cli("report", linked_run, "-o", "report.xlsx").code == 0
    book = sheets(tmp_path / "report.xlsx")
    assert float(dict(zip(*book["Scores"][:2], strict=False))["chrF ↑ high"]) == pytest.approx(chrf["high"])
    assert len(book["Segments"]) > 90


@pytest.mark.parametrize("flags", [[], ["--full"], ["--segments"]])
def test_the_terminal_report_fits_80_columns_and_is_plain_in_a_pipe(cli, small_run, flags):
    out = cli("report", small_run, *flags).out
    assert max(cell_len(line) for line in out.splitlines() if str(small_run) not in line) <= 80
    assert "\x1b" not in out


def test_the_brief_report_shows_every_score_with_the_best_marked(cli, small_run):
    report, out = cli("report", small_run, "--format=json").json, cli("report", small_run).out
    for metric, entry in report["metrics"].items():
        values = [system["scores"][metric]["value"] for system in report["systems"].values()]
        assert f"{METRIC_NAMES.get(metric, metric)} {'↑' if entry['higher_is_better'] else '↓'}" in out
        assert all(f"{value:.1f}" in out for value in values)
        assert f"{(max if entry['higher_is_better'] else min)(values):.1f}*" in out
    assert "by match band" in out


def test_awkward_text_stays_text(cli, score, tmp_path):
    assert score(AWKWARD, {AWKWARD_NAME: AWKWARD[::-1], "@sum": AWKWARD}, source=AWKWARD).code == 0
    shown = {line.replace("\x1b", r"\x1b").replace("\x07", r"\x07") for line in AWKWARD}

    def report(*flags):
        return cli("report", "run", *flags).out

    terminal = report("--segments")
    assert all(line in terminal for line in shown) and AWKWARD_NAME in report()
    assert not any("\x1b" in report("--format", format) for format in TEXT_FORMATS)

    rendered = (
        MarkdownIt("commonmark")
        .enable(["table", "strikethrough"])
        .render(report("--segments", "--format=markdown"))
    )
    table = html.fromstring(rendered)
    assert shown <= set(table.xpath("//td/text()")) and not table.xpath("//td/* | //th/*")

    page = html.fromstring(report("--format=html"))
    assert not page.xpath("//img | //td//b | //th//b") and len(page.xpath("//script")) == 4
    assert set(AWKWARD) <= set(json.loads(page.get_element_by_id("data").text)["texts"])

    latex = report("--segments", "--format=latex")
    assert r"\textbackslash{}input\{x\} 100\% \$5 \& a\_b" in latex and r"\input" not in latex

    for flags in ([], ["--full"], ["--segments"]):
        cells = set(chain.from_iterable(csv.reader(io.StringIO(report("--format=csv", *flags)))))
        assert "'@sum" in cells and not any(cell.startswith(("=", "@")) for cell in cells)

    report("--format=xlsx")
    assert {AWKWARD[3], "@sum"} <= set(chain.from_iterable(sheets(tmp_path / "run/report.xlsx")["Segments"]))


def test_segment_filters_and_order(cli, linked_run):
    def numbers(*flags):
        return [row["segment"] for row in cli("report", linked_run, "--format=json", *flags).json["segments"]]

    assert numbers("--segments") == list(range(1, 91))
    assert numbers("--band=100%") == numbers("--document=old") == list(range(1, 31))
    assert numbers("--search=ZZZ") == list(range(31, 91))
    assert numbers("--band=100", "--search=zzz") == []
    assert open_run(linked_run).segments(search="none") == []
    rows = cli("report", linked_run, "--format=json", "--systems=archive,engine").json["segments"]
    leads = [
        row["systems"]["archive"]["scores"]["chrf"] - row["systems"]["engine"]["scores"]["chrf"]
        for row in rows
    ]
    assert leads == sorted(leads, reverse=True)
    assert max(numbers("--systems=archive,engine", "--metric=wer", "--limit=30")) == 30
    assert min(numbers("--systems=engine,archive", "--limit=60")) == 31


def test_differences_are_spelled_out(cli, score):
    score(["Ouvrir le fichier récent maintenant."], {"a": ["Ouvrir un fichier récent."]})
    assert "[-le-]{+un+} [-maintenant-]" in cli("report", "run").out


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--systems=engin", "Did you mean 'engine'"),
        ("--metric=chrff", "Did you mean 'chrf'"),
        ("--band=high", "95-99"),
        ("--document=olde", "Did you mean 'old'"),
        ("--table=nonsense", "Hand-over advice"),
        ("--out=report.pdf", ".xlsx"),
    ],
)
def test_a_wrong_flag_is_refused_with_the_choices(cli, linked_run, flag, message):
    result = cli("report", linked_run, flag)
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize("outputs", [{"a": ["un mot"]}, {"a": ["x"], "b": ["un mot"]}])
def test_one_segment(cli, score, outputs):
    assert score(["un mot"], outputs).code == 0
    for flags in ([], ["--segments"]):
        assert {
            cli("report", "run", "-o", f"r.{suffix}", *flags).code for suffix in ("md", "tex", "csv", "xlsx")
        } == {0}
    assert "With only 1 segment" in cli("report", "run", "--full").out


def test_a_run_with_no_working_system_says_why_in_every_format(cli, small_corpus):
    assert cli("run", "--corpus", small_corpus, "--systems=", "--command=gone=exit 3", "--out=run").code == 1
    for format in TEXT_FORMATS:
        out = cli("report", "run", "--format", format).out
        assert "gone" in out and "failed" in out
    assert cli("report", "run", "--format=xlsx").code == 0


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"primary": "chrf", "calibrating": "chrf"}', None])
def test_a_damaged_analysis_gets_one_message(cli, linked_run, tmp_path, content):
    path = shutil.copytree(linked_run, tmp_path / "run") / "analysis.json"
    path.write_text(
        content or path.read_text("utf-8").replace('"engine"', '"other"' if content is None else "!"), "utf-8"
    )
    result = cli("report", "run")
    assert result.code == 2 and "analysis.json is damaged" in result.err


def test_the_page_is_self_contained_and_redraws_to_the_same_bytes(cli, linked_run):
    page = (linked_run / "report.html").read_text(encoding="utf-8")
    assert cli("report", linked_run, "--format=html").out == page
    assert all(link.startswith(("#", "data:")) for link in html.fromstring(page).xpath("//@href | //@src"))
    assert not re.search(r"https?://|@import|url\(", page)


def test_judgements_reach_every_format_and_the_page(cli, score, sentences, tmp_path):
    score(sentences, {"a": [f"{line} x" for line in sentences], "b": [f"y {line}" for line in sentences]})
    rows = [
        f"{number},{system},{rating}"
        for number in range(1, 21)
        for system, rating in (("a", 4), ("b", number % 2))
    ]
    (tmp_path / "ana.csv").write_text("\n".join(["segment,system,accuracy", *rows]), encoding="utf-8")
    assert cli("human", "import", "run", "ana.csv", "--first-segment=1").code == 0
    refreshed = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert refreshed == cli("report", "run", "--format=html").out
    for format in ("terminal", "html", "markdown", "latex"):
        assert (
            "0.50"
            in cli(
                "report", "run", "--table=Scores" if format != "html" else "--full", "--format", format
            ).out
        )
        assert "count per score" in cli("report", "run", "--format", format).out
    by_system = {
        row["system"]: row for row in csv.DictReader(io.StringIO(cli("report", "run", "--format=csv").out))
    }
    assert (by_system["b"]["human_accuracy"], by_system["b"]["human_accuracy_rated_1"]) == ("0.5", "10")
    cli("report", "run", "--format=xlsx")
    assert "accuracy ↑ low" in sheets(tmp_path / "run/report.xlsx")["Scores"][0]


def test_the_report_in_a_notebook(cli, linked_run, tmp_path):
    report = open_run(linked_run)
    assert report.as_dict() == cli("report", linked_run, "--format=json").json
    assert list(report.scores) == ["engine", "archive"]
    assert report.scores["engine"]["chrf"].low < report.scores["engine"]["chrf"].value
    assert len(report.segments(band=100, systems=["archive", "engine"])) == 30
    assert report.tables()["Hand-over advice"].rows[0][:3] == ("archive", "engine", "100%")
    assert "<table>" in report._repr_html_() and "Scores" in str(report)
    assert report.save(tmp_path / "a.md").read_text("utf-8") == report.render("markdown")


def test_no_matching_segment_still_gives_a_header(cli, small_run):
    result = cli("report", small_run, "--search", "zzzz", "--format", "csv")
    assert result.code == 0 and result.out.startswith("Segment,") and result.out.count("\n") == 1

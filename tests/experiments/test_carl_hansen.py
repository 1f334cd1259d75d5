import pytest

from harness.api import open_run


def titled(section, start):
    return next(
        block for block in section["blocks"] if isinstance(block, dict) and block["title"].startswith(start)
    )


@pytest.mark.usefixtures("in_process")
def test_each_size_gets_the_papers_tables_figures_and_tested_findings(cli, small_corpus, tmp_path):
    result = cli(
        *("experiment", "carl-hansen", "--corpus", small_corpus, "--out", "runs", "--format", "json"),
        *("--set", "carl-hansen.own_text=50"),
    )
    assert result.code == 0, result.err
    small, small_sample, full, _ = result.json["sections"]
    assert "303 pairs" in small["title"]
    assert "600 pairs" in full["title"]
    own, test, _, hard, linkage, *_ = full["blocks"]
    assert own["rows"][0][:2] == ["stm", 50]
    report = open_run(tmp_path / "runs/600-test")
    assert [row[0] for row in test["rows"]] == ["stm", "ltm", "edgar-1999"]
    for system, *_, mean_ts1, _ in test["rows"]:
        assert abs(mean_ts1 - report.scores[system]["ts1"].value) < 1e-4
    unsure = sum(translation.confidence <= 0.8 for translation in report.run.translations("stm"))
    assert hard["title"].startswith(f"The {unsure} test segments")
    assert linkage["rows"][2][:2] == ["linked-80", 80]
    assert report.run.manifest.systems["linked-80"].uses == ("stm", "edgar-1999")

    findings = {claim: rest for claim, *rest in titled(full, "Findings")["rows"]}
    assert findings["M ≤ 80: edgar-1999 has a better TS1 than stm"][-1] == "holds"
    assert findings["stm is ideal more often than edgar-1999"][-1] == "does not hold"
    assert findings["stm is ideal more often than ltm"][-1] == "cannot be told"
    for figure, against, difference, p, verdict in findings.values():
        assert difference["value"] == pytest.approx(figure - against)
        assert verdict == ("cannot be told" if p > 0.05 else "holds" if figure > against else "does not hold")

    first, *_, last = steps = titled(full, "What each modern addition")["rows"]
    assert [first[1], last[1]] == [report.scores[system]["ts1"].value for system in ("edgar-1999", "edgar")]
    assert len({row[3] for row in steps[:4]}) == 4

    sample = open_run(tmp_path / "runs/303-profile").run
    near = [translation.confidence > 0.8 for translation in sample.translations("stm")]
    assert sum(near) / len(near) == pytest.approx(137 / 265, abs=0.03)
    assert titled(small_sample, "Findings")["rows"]

    charts = {chart["title"]: chart["lines"] for chart in full["charts"]}
    curve = [score for _, score in charts["Figure 2: TS1 on the test text"]["stm"]]
    assert curve == pytest.approx(sorted(report.run.measures("ts1", "stm").scores, reverse=True))
    page = (tmp_path / "runs/summary.html").read_text(encoding="utf-8")
    assert (
        page.count('role="img"') == sum(len(section["charts"]) for section in result.json["sections"]) >= 16
    )

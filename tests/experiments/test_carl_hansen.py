from harness.api import open_run


def test_each_size_gets_the_papers_tables_with_figures_that_match_its_runs(cli, small_corpus, tmp_path):
    result = cli(
        *("experiment", "carl-hansen", "--corpus", small_corpus, "--out", "runs", "--format", "json"),
        *("--set", "carl-hansen.own_text=50"),
    )
    assert result.code == 0, result.err
    small, full = result.json["sections"]
    assert "303 pairs" in small["title"]
    assert "600 pairs" in full["title"]
    own, test, _, hard, linkage, findings = full["blocks"]
    assert own["rows"][0][:2] == ["stm", 50]
    report = open_run(tmp_path / "runs/600-test")
    for system, *_, mean_ts1, _ in test["rows"]:
        assert abs(mean_ts1 - report.scores[system]["ts1"].value) < 1e-4
    unsure = sum(translation.confidence <= 0.8 for translation in report.run.translations("stm"))
    assert hard["title"].startswith(f"The {unsure} test segments")
    assert linkage["rows"][2][:2] == ["linked-80", 80]
    assert findings["rows"][4][0].startswith("edgar has the best TS1")
    assert findings["rows"][4][-1] == "yes"

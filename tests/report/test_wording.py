"""What a report must say, and must not: typography, figures that read as equal, and warnings."""

import io
import re
import zipfile

import pytest

from harness import api
from harness.analysis.resampling import digits_apart


def quoted(sentences, apostrophe, opening, closing):
    return [f"l{apostrophe}{line} {opening}{line[:4]}{closing} d{apostrophe}eau" for line in sentences]


@pytest.mark.parametrize("metric", ["chrf", "wer"])
def test_a_lead_that_is_only_typography_is_said_to_be(cli, score, sentences, metric):
    curly, plain = quoted(sentences, "’", "«", "»"), quoted(sentences, "'", '"', '"')
    report = score(curly, {"engine": plain, "trained": curly}, "--format=json", metrics=metric).json
    assert report["findings"][0].startswith("trained is significantly better than engine")
    assert re.match(
        r"Typography .* trained over engine .* it is 0\.0, which is not significant", report["findings"][1]
    )
    (effect,) = report["typography"]
    assert (effect["lead"], effect["folded_lead"]) == (abs(report["comparisons"][0]["delta"]), 0)
    assert cli("report", "run", "--format=json").json["findings"] == report["findings"]
    assert "Typography" in cli("compare", "run", "run", "--pair=trained=engine").out


def test_folding_can_turn_a_lead_round_and_changes_no_score(score, sentences):
    from sacrebleu import corpus_chrf

    curly, plain = quoted(sentences, "’", "“", "”"), quoted(sentences, "'", '"', '"')
    outputs = {"trained": [line[:-1] for line in curly], "engine": plain}
    report = score(curly, outputs, "--format=json").json
    assert report["systems"]["engine"]["scores"]["chrf"]["value"] == pytest.approx(
        corpus_chrf(plain, [curly]).score
    )
    folded = corpus_chrf([line[:-1] for line in plain], [plain]).score
    assert report["typography"][0]["folded_lead"] == pytest.approx(folded - 100)
    assert f"engine leads by {100 - folded:.1f}, which is significant" in report["findings"][1]


def test_typography_that_changes_nothing_is_not_mentioned(score, sentences):
    references = quoted(sentences, "’", "«", "»")
    poor = [line[:20] for line in quoted(sentences, "'", '"', '"')]
    report = score(references, {"good": references, "poor": poor}, "--format=json").json
    assert report["typography"] == [] and "Typography" not in str(report["findings"])


def test_scores_that_differ_significantly_never_read_as_equal(cli, score, sentences):
    long = [" ".join(sentences[place:] + sentences[:place]) for place in range(60)]
    outputs = {"a": long, "b": [line[:-1] for line in long[:12]] + long[12:]}
    report = score(long, outputs, "--format=json", metrics="chrf").json
    lead = report["comparisons"][0]["delta"]
    assert report["comparisons"][0]["significant"] and lead < 0.01
    digits = digits_apart([(100, 100 - lead)])
    assert f"which is {lead:.{digits}f} ahead" in report["findings"][0] and round(lead, digits)
    shown = [
        cli("report", "run", f"--format={form}").out for form in ("terminal", "markdown", "latex", "html")
    ]
    for text in [*shown, cli("compare", "run", "run", "--pair=a=b").out]:
        assert f"{100:.{digits}f}" in text and f"{100 - lead:.{digits}f}" in text


@pytest.mark.parametrize(
    ("pair", "digits"),
    [((50.0, 40.0), 1), ((50.04, 50.01), 2), ((50.051, 50.049), 3), ((1 / 3, 1 - 2 / 3), 1)],
)
def test_digits_are_added_only_until_the_difference_shows(pair, digits):
    assert digits_apart([pair]) == digits


def test_equal_scores_have_no_best(cli, score, sentences):
    report = score(sentences, {"a": sentences, "b": sentences})
    assert "*" not in report.out and "better than" not in report.out.partition("Scores")[0]


def test_what_is_stored_about_the_input_is_in_every_format(cli):
    test = [api.Pair("eins", "one"), api.Pair("zwei", "two")]
    corpus = api.Corpus("c", api.Languages("de", "en"), (), (), test, ("A plain note.",), ("An odd input.",))
    api.run(corpus, systems="", outputs={"a": ["one", "too"]}, metrics="chrf", jobs=1, out="run")
    texts = [
        cli("report", "run", f"--format={form}").out
        for form in ("terminal", "json", "html", "markdown", "latex")
    ]
    with zipfile.ZipFile(io.BytesIO(api.open_run("run").render("xlsx"))) as book:
        texts.append(book.read("xl/sharedStrings.xml").decode())
    assert all("An odd input." in text and "A plain note." in text for text in texts)
    assert "An odd input." in cli("report", "run", "--format=csv").out
    assert "An odd input." in cli("compare", "run", "run").out

import json
from collections import Counter
from pathlib import Path

import pytest

from harness.api import load_corpus, open_run, split_words
from harness_plugins.experiments import controlled_language
from harness_plugins.metrics.conformance import ControlledLanguage, read_rules


def tables(section):
    return [
        {row[0]: row[1:] for row in block["rows"]} for block in section["blocks"] if isinstance(block, dict)
    ]


@pytest.mark.usefixtures("in_process")
def test_the_experiment_gives_the_papers_tables_in_both_directions(cli, small_corpus, tmp_path):
    words = Counter(
        word for pair in load_corpus(small_corpus).test for word in split_words(pair.source.lower())
    )
    frequent = next(word for word, count in words.items() if count > 10 and word.isalpha())
    repeated = next(word for word, count in words.items() if count == 2 and word.isalpha())
    corrections = [{"source": word, "target": "zorble"} for word in (frequent, repeated, "absentword")]
    (tmp_path / "words.jsonl").write_text("\n".join(map(json.dumps, corrections)), encoding="utf-8")
    settings = [
        "--set",
        "gough-way.engine=copy",
        "--set",
        "gough-way.reverse_engine=none",
        "--set",
        "gough-way.corrections=words.jsonl",
    ]

    result = cli(
        "experiment", "gough-way", "--corpus", small_corpus, *settings, "--out", "out", "--format", "json"
    )

    assert result.code == 0
    forward, backward, control = result.json["sections"]
    assert (forward["title"], backward["title"]) == ("small-en-fr, en to fr", "small-en-fr, fr to en")
    whole, known, fragments, findings, gains = tables(forward)
    alignments, last = ["Sequential alignment", "Scored alignment"], ["Five translations per word", "copy"]
    assert (
        list(whole)
        == list(known)
        == [*alignments, "Frequent words corrected", "Repeated words corrected", *last]
    )
    assert list(tables(backward)[0]) == [*alignments, "Five translations per word"]

    report = open_run(tmp_path / "out" / "en-fr")
    systems = report.as_dict()["systems"]
    assert [
        systems[name]["facts"]["corrections"] for name in ("scored", "corrected-frequent", "corrected")
    ] == [0, 1, 2]
    expected = [report.scores["scored"][name].value for name in ("precision", "recall", "bleu", "wer", "ser")]
    assert whole["Scored alignment"][:5] == pytest.approx(expected)
    assert known["Scored alignment"][2] > whole["Scored alignment"][2]
    assert all(more > fewer for fewer, more in zip(*fragments.values(), strict=True))
    assert systems["scored"]["kind"] == "marker-2004"

    assert (
        findings["It beats copy in BLEU"][-1]
        == findings["It finds fragments in over 85% of the pairs"][-1]
        == "holds"
    )
    assert findings["Scored alignment gives over 6 times the fragments, per 100 pairs"][-1] == "does not hold"
    assert (
        findings["Five translations per word gives a better BLEU than the step before"][-1]
        == "cannot be told"
    )
    ladder = [row[0] for row in gains.values()]
    assert [ladder[0], ladder[-1]] == [
        report.scores[name]["bleu"].value for name in ("marker-2004", "marker")
    ]
    assert len(set(ladder)) == 5

    scores, as_they_do, against_controls = tables(control)
    source, source_control, target, target_control = (row[2] for row in scores.values())
    figure, against, *_ = against_controls["Controlling the source does more for BLEU"]
    assert (figure, against) == pytest.approx((source - source_control, target - target_control))
    assert len(as_they_do) == 5
    assert 300 < open_run(tmp_path / "out/controlled-fr-en").run.manifest.corpus.train < 600


@pytest.mark.parametrize(
    ("text", "obeys"),
    [
        ("Click the Save button.", True),
        ("Settings for the heading", True),
        ("The file was not saved.", False),
        ("You shouldn't close the tab.", False),
        ("Save the file before closing the tab.", False),
        ("Open the file and close it.", False),
        ("Open " * 21, False),
    ],
)
def test_the_default_controlled_language(text, obeys):
    rules = read_rules(Path(controlled_language.__file__).with_name("plain_english.toml"), "en")
    assert ControlledLanguage(rules, "en").allows(text) == obeys


def test_rules_for_neither_language_are_refused_before_any_run(cli, small_corpus, tmp_path):
    (tmp_path / "rules.toml").write_text("[de]\nlongest_sentence = 5\n", encoding="utf-8")
    result = cli(
        "experiment",
        "gough-way",
        "--corpus",
        small_corpus,
        "--set",
        "gough-way.rules=rules.toml",
        "--out",
        "out",
    )
    assert result.code == 2
    assert "has no rules for en or fr" in result.err
    assert not (tmp_path / "out").exists()

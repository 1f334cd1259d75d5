import json
from collections import Counter

import pytest

from harness.api import load_corpus, open_run, split_words


def tables(section):
    return [
        {row[0]: row[1:] for row in block["rows"]} for block in section["blocks"] if isinstance(block, dict)
    ]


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
    forward, backward = result.json["sections"]
    assert (forward["title"], backward["title"]) == ("small-en-fr, en to fr", "small-en-fr, fr to en")
    whole, known, fragments = tables(forward)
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

"""`harness compare`."""

import pytest

from harness import api


@pytest.fixture
def worse(sentences):
    return [sentence.rsplit(" ", 2)[0] for sentence in sentences]


@pytest.mark.parametrize("metric", ["chrf", "wer"])
def test_the_gate_fails_only_on_a_significant_loss(cli, score, sentences, worse, metric):
    score(sentences, {"mine": sentences, "steady": worse}, out="good", metrics=metric)
    score(sentences, {"mine": worse, "steady": worse}, out="bad", metrics=metric)
    score(sentences, {"mine": worse[:3] + sentences[3:], "steady": worse}, out="unsure", metrics=metric)

    result = cli("compare", "good", "bad", "--fail-on-regression", "--format=json")
    assert (result.code, result.json["regressed"]) == (1, ["mine"])
    mine, steady = result.json["comparisons"]
    assert mine["low"] < mine["delta"] == pytest.approx(mine["new"] - mine["old"])
    assert (steady["delta"], steady["p"]) == (0, 1)
    assert result.json["changed_segments"] == {"mine": 60, "steady": 0}

    assert cli("compare", "good", "bad").code == 0
    assert cli("compare", "good", "unsure", "--fail-on-regression").code == 0
    improved = cli("compare", "bad", "good", "--fail-on-regression", "--format=markdown")
    name = {"chrf": "chrF", "wer": "WER"}[metric]
    assert improved.code == 0 and f"mine is significantly better by {name}" in improved.out


@pytest.mark.parametrize(("size", "code"), [(5, 0), (8, 1)])
def test_a_test_set_too_small_to_show_a_regression_is_called_so(cli, score, sentences, size, code):
    score(sentences[:size], {"a": sentences[:size]}, out="old")
    score(sentences[:size], {"a": ["zzz"] * size}, out="new")
    result = cli("compare", "old", "new", "--fail-on-regression", "--format=json")
    assert result.code == code
    assert (
        f"With only {size} segments, no change can be significant" in str(result.json["findings"])
    ) != code


def test_test_sets_with_nothing_in_common_are_refused(cli, score, sentences, worse):
    score(sentences, {"a": worse}, out="old")
    score([f"autre {sentence}" for sentence in sentences], {"a": worse}, out="new")
    result = cli("compare", "old", "new")
    assert result.code == 2 and "different test sets" in result.err


def test_systems_with_other_names_can_be_paired(cli, score, sentences, worse):
    score(sentences, {"v1": sentences, "x": worse}, out="old")
    score(sentences, {"v2": worse}, out="new")
    assert "--pair OLD=NEW" in cli("compare", "old", "new").err
    assert cli("compare", "old", "new", "--pair=v1=v2", "--format=json").json["regressed"] == ["v2"]


def test_a_metric_whose_signature_changed_is_not_compared(cli, score, sentences, worse):
    score(sentences, {"a": worse}, out="old", metrics="chrf,f")
    score(sentences, {"a": worse}, "--set=f.exponent=2", out="new", metrics="chrf,f")
    result = cli("compare", "old", "new", "--format=json").json
    assert [row["metric"] for row in result["comparisons"]] == ["chrf"]
    assert "signature changed" in result["notes"][0]
    assert "no f in common" in cli("compare", "--metrics", "f", "old", "new").err


def test_a_system_that_stopped_working_is_a_regression(cli, small_corpus, small_run):
    cli(
        "run",
        "--corpus",
        small_corpus,
        "--systems=fuzzy",
        "--command=copy=exit 3",
        "--metrics=chrf",
        "--out=new",
    )
    result = cli("compare", small_run, "new", "--fail-on-regression")
    assert result.code == 1 and "copy has no scores any more" in result.out


def test_comparing_from_python_equals_the_command(cli, score, sentences, worse):
    score(sentences, {"v1": sentences, "x": worse}, out="old")
    score(sentences, {"v2": worse}, out="new")
    comparison = api.compare("old", "new", pair={"v1": "v2"})
    assert comparison.regressed == ["v2"]
    assert comparison.as_dict() == cli("compare", "old", "new", "--pair", "v1=v2", "--format=json").json

import json
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest

PERFECT = {"bleu": 100, "chrf": 100, "ter": 0, "wer": 0, "ser": 0}
PERFECT |= {"precision": 100, "recall": 100, "f": 100, "ts1": 100, "ts2": 0}


@pytest.mark.parametrize(("name", "perfect"), PERFECT.items())
def test_the_ends_of_the_scale(scoring, name, perfect):
    metric, text = scoring(name), "Save the open file now."
    assert metric.metric.higher_is_better == (perfect == 100)
    assert metric.one(text, "Something else entirely", text) == pytest.approx(perfect)
    assert metric.one("", text) == metric.one("word", "") == 100 - perfect
    assert metric.one("", "") == (0 if name in ("bleu", "chrf") else perfect)


@pytest.mark.parametrize("name", PERFECT)
def test_statistics_do_not_depend_on_the_batch(scoring, name):
    rng, words = random.Random(name), ["the", "of", "file", "files", "open", "saved", ".", "3"]

    def text():
        return " ".join(rng.choices(words, k=rng.randint(0, 8)))

    cases = [[text() for _ in range(rng.randint(2, 4))] for _ in range(30)]
    alone = np.vstack([scoring(name).statistics([case]) for case in cases])
    assert np.array_equal(scoring(name).statistics(cases), alone)


@pytest.mark.parametrize(("name", "perfect"), PERFECT.items())
def test_a_segment_of_two_thousand_words(scoring, name, perfect):
    rng = random.Random(0)
    text, reference = (" ".join(rng.choices(["red", "green", "blue"], k=2000)) for _ in range(2))
    assert 0 < abs(scoring(name).one(text, reference) - perfect) <= 100


def test_wer_takes_the_nearest_reference_in_any_order(scoring):
    assert scoring("wer").one("a b c", "x y z", "a b c d") == 25
    assert (
        scoring("wer").one("a b c", "a b", "a b c d") == scoring("wer").one("a b c", "a b c d", "a b") == 25
    )


def test_ser_forgives_only_the_amount_of_space(scoring):
    cases = [("Save ", "Save"), ("a  b", "a b"), ("save", "Save"), ("ab", "a b"), ("a\u00a0b", "a b")]
    assert scoring("ser").segments(cases) == [0, 0, 100, 100, 100]


def test_gtm_sums_matches_over_the_corpus(scoring):
    cases = [("the the the cat.", "the cat sat."), ("dog", "a big dog barks")]
    assert scoring("precision").corpus(cases) == pytest.approx(100 * 4 / 6)
    assert scoring("recall").corpus(cases) == pytest.approx(100 * 4 / 8)
    assert scoring("f").corpus(cases) == pytest.approx(100 * 8 / 14)


def greedy_size(text, reference, exponent):
    text, reference, total = list(text), list(reference), 0
    while Counter(text) & Counter(reference):
        runs = product(range(len(text), 0, -1), range(len(text)), range(len(reference)))
        length, start, place = next(
            (length, start, place)
            for length, start, place in runs
            if start + length <= len(text)
            and text[start : start + length] == reference[place : place + length]
        )
        text[start : start + length], reference[place : place + length] = "<" * length, ">" * length
        total += length**exponent
    return total ** (1 / exponent)


def test_gtm_exponent_rewards_runs(scoring):
    metric = scoring("precision", exponent=2.0)
    assert metric.one("a b c x d e f g", "d e f g a b c") == pytest.approx(100 * 5 / 8)
    rng = random.Random(0)
    pairs = [[rng.choices("abc", k=rng.randint(1, 12)) for _ in range(2)] for _ in range(200)]
    expected = [100 * greedy_size(text, reference, 2) / len(text) for text, reference in pairs]
    assert metric.segments([list(map(" ".join, pair)) for pair in pairs]) == pytest.approx(expected)


def test_translation_scores_compare_content_lexemes(scoring):
    case = ("She adjusted the cables and the cable.", "Adjustment of a cable")
    assert scoring("ts1").one(*case) == pytest.approx(100 * 2 * 2 / (3 * 3))
    assert scoring("ts2").one(*case) == pytest.approx(100 * 1 / 5)


def test_translation_scores_count_all_tokens_only_when_neither_side_has_content(scoring):
    cases = [("of the", "of a"), ("of the", "of the file"), ("...", "?"), ("?", "?")]
    assert scoring("ts1").segments(cases) == [50, 0, 0, 100]


def test_translation_scores_without_a_marker_list_and_with_the_users(scoring, tmp_path):
    assert scoring("ts1", "en-qaa").one("ko zuba", "mi zuba") == 50
    assert "markers:none" in scoring("ts1", "en-qaa").metric.signature(1)
    markers = tmp_path / "markers.toml"
    markers.write_text('[qaa]\ndeterminer = "ko mi"\n', encoding="utf-8")
    assert scoring("ts1", "en-qaa", markers=markers).one("ko zuba", "mi zuba") == 100


def test_ts1_of_the_paper(scoring, shared):
    examples = json.loads((shared / "papers" / "worked-examples.json").read_text(encoding="utf-8"))
    for example in examples["ts1_english"]:
        score = scoring("ts1").one(example["hypothesis"], example["reference"])
        assert score == pytest.approx(example["score"], abs=0.005)


@pytest.mark.parametrize(
    ("tags", "tokeniser", "text", "reference"),
    [
        ("zh zh_CN ZH zh_Hant_TW zho chi cmn yue", "zh", "请保存这个文件。", "请保存那个文件。"),
        (
            "ja ja_JP.UTF8 jpn",
            "char",
            "設定を保存します。",
            "文書を保存します。",
        ),
        (
            "ko ko_KR kor",
            "char",
            "파일을 저장합니다",
            "파일이 저장됩니다",
        ),
        ("th th_TH tha lo km", "char", "บันทึกแฟ้มนี้", "บันทึกแฟ้มนั้น"),
    ],
)
def test_languages_that_need_segmenting(scoring, tags, tokeniser, text, reference):
    for tag in tags.split():
        assert "norm:yes|punct:yes|asian:yes" in scoring("ter", f"en-{tag}").metric.signature(1)
        for name in ("bleu", "wer", "f", "ts1", "ts2"):
            metric = scoring(name, f"en-{tag}")
            assert f"tok:{tokeniser}" in metric.metric.signature(1)
            assert 0 < metric.one(text, reference) < 100


@pytest.mark.parametrize(
    ("language", "reference", "output"),
    [
        ("th", "ฉันชอบกินข้าวผัด", "ฉันชอบกินข้าวผก"),
        ("lo", "ບັນທຶກເອກະສານນີ້", "ບັນທຶກເອກະສານນກ"),
        ("km", "រក្សាទុកឯកសារនេះ", "រក្សាទុកឯកសារនក"),
        ("my", "ဒီဖိုင်ကိုသိမ်းပါ", "ဒီဖိုင်ကိုသိမ်းက"),
    ],
)
def test_ter_edits_characters_where_it_would_find_no_words(scoring, language, reference, output):
    ter = scoring("ter", f"en-{language}")
    assert ter.one(output, reference) == pytest.approx(100 * 2 / len(reference))
    assert ter.metric.signature(1).endswith("|unit:char")
    assert scoring("ter", f"en-{language}", asian_support=True).one(output, reference) == 100

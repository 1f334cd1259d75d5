import subprocess

import pytest
import sacrebleu

from harness.api import HarnessError, Languages, NotApplicableError, Training, load_corpus, train

needs_pair = pytest.mark.usefixtures("eng_spa")


def translate(sources, languages=("en", "es"), **options):
    translator = train("apertium", Training(Languages(*languages)), options)
    return [translation.text for translation in translator.translate(sources)]


@needs_pair
def test_each_segment_comes_out_as_if_alone():
    sources = [
        "I saw the red",
        "car is fast, Mr",
        # The tagger was not trained on this word's set of tags, which sways the unknown words after it.
        "Nothing is included",
        "Adds a sign with one frobnicator.",
        "",
        r"Type [a], ^b$, <c>, {d}, e/f, g\h, i@j, ~k or *l. Then wait.[]",
    ]
    alone = [
        subprocess.run(
            ["apertium", "-u", "eng-spa"], input=source, capture_output=True, encoding="utf-8"
        ).stdout
        for source in sources
    ]
    assert [text.split() for text in translate(sources)] == [text.split() for text in alone]


@needs_pair
def test_it_scores_as_the_baseline_in_any_order(shared):
    test = load_corpus(shared / "corpora" / "office-en-es").test
    sources, references = [pair.source for pair in test], [[pair.target for pair in test]]
    baseline = (
        (shared / "baselines" / "office-en-es" / "apertium.txt").read_text(encoding="utf-8").splitlines()
    )
    outputs = translate(sources)
    assert sacrebleu.corpus_bleu(outputs, references).score == pytest.approx(
        sacrebleu.corpus_bleu(baseline, references).score, abs=0.2
    )
    assert translate(sources[::-7]) == outputs[::-7]


@needs_pair
def test_the_mode_follows_the_region_and_marks_are_optional():
    assert translate(["el color"], ("es", "en")) == ["The colour"]
    assert translate(["el color"], ("es-MX", "en-US")) == ["The color"]
    assert translate(["zorp"], mark_unknown=True) == ["*zorp"]


@needs_pair
@pytest.mark.parametrize(
    ("languages", "mode"),
    [
        (("hr", "en"), "hbs-eng"),
        (("en", "hr"), "eng-hbs_HR"),
        (("en", "bs-BA"), "eng-hbs_BS"),
        (("en", "sr-Latn"), "eng-hbs_SR"),
        (("en", "sr"), None),
        (("sv", "no"), "swe-nob"),
        (("sv", "nn"), "swe-nno"),
        (("id", "ms"), "ind-zlm"),
        (("en", "ca"), "eng-cat"),
        (("en", "ca-valencia"), "eng-cat_valencia"),
    ],
)
def test_the_mode_is_found_by_apertium_s_own_codes(tmp_path, notes, languages, mode):
    (tmp_path / "modes").mkdir()
    names = "hbs-eng eng-hbs eng-hbs_BS eng-hbs_HR eng-hbs_SR swe-nno swe-nob ind-zlm eng-cat Cyrl-Latn"
    for name in (*names.split(), "eng-cat_iec2017", "eng-cat_valencia", "eng-cat_valencia_uni"):
        (tmp_path / "modes" / f"{name}.mode").write_text("cat\n", encoding="utf-8")
    training = Training(Languages(*languages))
    if mode:
        assert notes(train("apertium", training, {"data": tmp_path})) == f"Mode {mode}."
    else:
        with pytest.raises(NotApplicableError, match="no mode"):
            train("apertium", training, {"data": tmp_path})


@needs_pair
def test_a_missing_pair_or_mode_lists_what_there_is():
    with pytest.raises(NotApplicableError, match=r"no mode for en-tlh.*eng-spa"):
        translate(["a"], ("en", "tlh"))
    with pytest.raises(HarnessError, match="Did you mean 'eng-spa'"):
        translate(["a"], mode="en-spa")


@needs_pair
def test_a_stage_that_gives_up_quietly_is_a_failure(tmp_path):
    (tmp_path / "modes").mkdir()
    (tmp_path / "modes" / "eng-spa.mode").write_text("head -n 1\n", encoding="utf-8")
    with pytest.raises(HarnessError, match="did not return one for each"):
        translate(["a", "b"], data=tmp_path)


def test_a_missing_program_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NotApplicableError, match="apt install apertium"):
        translate(["a"])

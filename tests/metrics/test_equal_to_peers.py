"""BLEU, chrF, TER and WER are whatever sacrebleu and jiwer say they are."""

import json
import random
from itertools import zip_longest

import jiwer
import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from harness.api import read_lines

WESTERN = "the The cat cats sat on a mat don't it's İ ΟΔΟΣ é 3 3.5 1,000 5- -5 a.b x,y ( ) . , ... - -- ?! $"
ODD = '" &amp; &amp;amp; &quot; &lt;b&gt; <skipped> (hi) 猫 が ねこ 。 ， แมว 고양이 😀 ٣'
PIECES = f"{WESTERN} {ODD}".split()
GAPS = [" "] * 12 + ["", "", "  ", "\t", "\n", "-\n", "\n-", "\xa0", "\u2009", "\u3000", "\x1f"]


def awkward_cases(seed, count=120):
    """Hypotheses with one to three references that overlap them, some empty and some shared."""
    rng = random.Random(seed)

    def variant(words):
        kept = [word if rng.random() < 0.8 else rng.choice(PIECES) for word in words if rng.random() < 0.9]
        cut = rng.randint(0, len(kept))
        kept = kept[cut:] + kept[:cut] if rng.random() < 0.3 else kept
        return rng.choice(["", "", " "]) + "".join(word + rng.choice(GAPS) for word in kept)

    cases = []
    while len(cases) < count:
        words = rng.choices(PIECES, k=rng.choice([0, 1, 2, 3, 5, 8, 14]))
        references = [variant(words) for _ in range(rng.randint(1, 3))]
        cases += [(variant(words), *references) for _ in range(rng.randint(1, 3))]
    return cases


def assert_equal(ours, peer, sentence_peer, cases):
    hypotheses, *references = zip_longest(*cases)
    assert ours.corpus(cases) == pytest.approx(peer.corpus_score(hypotheses, references).score, abs=1e-9)
    assert ours.metric.signature(None) == str(peer.get_signature())
    expected = [sentence_peer.sentence_score(text, references).score for text, *references in cases]
    assert ours.segments(cases) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("tokenize", ["13a", "intl", "zh", "char", "none"])
@pytest.mark.parametrize("lowercase", [False, True])
def test_bleu(scoring, tokenize, lowercase):
    ours = scoring("bleu", tokenize=tokenize, lowercase=lowercase)
    settings = {"tokenize": tokenize, "lowercase": lowercase}
    cases = awkward_cases(f"{tokenize}{lowercase}")
    assert_equal(ours, BLEU(**settings), BLEU(**settings, effective_order=True), cases)


def test_bleu_of_a_corpus_that_lacks_an_order(scoring):
    for text, *references in awkward_cases(1):
        expected = BLEU().corpus_score([text], [[reference] for reference in references]).score
        assert scoring("bleu").one(text, *references) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("options", [{}, {"word_order": 2}, {"char_order": 3, "lowercase": True}])
def test_chrf(scoring, options):
    assert_equal(
        scoring("chrf", **options), CHRF(**options), CHRF(**options), awkward_cases(str(options), 300)
    )


def test_chrf_signs_a_beta_that_sacrebleu_puts_in_the_name(scoring):
    ours = scoring("chrf", beta=1)
    assert ours.one("a cat", "the cats") == CHRF(beta=1).sentence_score("a cat", ["the cats"]).score
    assert ours.metric.signature(1).startswith("beta:1|nrefs:1|")


@pytest.mark.parametrize(
    "options",
    [{}, {"case_sensitive": True, "no_punct": True}, {"normalized": True, "asian_support": True}],
)
def test_ter(scoring, options):
    assert_equal(scoring("ter", **options), TER(**options), TER(**options), awkward_cases(str(options), 60))


@pytest.mark.parametrize(
    ("length", "reference_length", "vocabulary"),
    [
        (1, 60, 8),
        (2, 170, 30),
        (3, 151, 9),
        (7, 120, 40),
        (120, 2, 5),
        (90, 30, 60),
        (30, 90, 60),
        (70, 70, 150),
        (22, 25, 2),
        (14, 12, 3),
    ],
)
def test_ter_where_the_beam_and_the_limits_decide(scoring, length, reference_length, vocabulary):
    rng = random.Random(length)
    text, reference = (
        " ".join(map(str, rng.choices(range(vocabulary), k=size))) for size in (length, reference_length)
    )
    assert scoring("ter").one(text, reference) == TER().sentence_score(text, [reference]).score


@pytest.mark.parametrize(("moved", "distance"), [(10, 20), (11, 20), (2, 50), (2, 51), (12, 45)])
def test_ter_at_the_longest_and_farthest_shift(scoring, moved, distance):
    words = [str(number) for number in range(moved + distance)]
    text, reference = " ".join(words[moved:] + words[:moved]), " ".join(words)
    assert scoring("ter").one(text, reference) == TER().sentence_score(text, [reference]).score


def test_wer(scoring):
    cases = [case[:2] for case in awkward_cases(2, 300)]
    hypotheses, references = ([" ".join(text.split()) for text in side] for side in zip(*cases, strict=True))
    assert scoring("wer").corpus(cases) == pytest.approx(100 * jiwer.wer(references, hypotheses))
    expected = [100 * jiwer.wer([ideal], [text]) for text, ideal in zip(hypotheses, references, strict=True)]
    assert scoring("wer").segments(cases) == pytest.approx(expected)


@pytest.mark.parametrize("names", ["ref.A", "ref.B", "ref.A+ref.B"])
def test_published_wmt_scores(scoring, shared, names):
    folder = shared / "wmt"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    references = [read_lines(folder / f"{name}.en") for name in names.split("+")]
    for system in ("JDExploreAcademy", "LT22"):
        cases = list(zip(read_lines(folder / "systems" / f"{system}.en"), *references, strict=True))
        scores = expected["systems"][system][names]
        for name, key in (("bleu", "BLEU"), ("chrf", "chrF2"), ("ter", "TER")):
            assert scoring(name).corpus(cases) == pytest.approx(scores[key], abs=1e-6)
            assert scoring(name).metric.signature(len(references)) == expected["signatures"][names][key]
        if len(references) == 1:
            assert scoring("wer").corpus(cases) == pytest.approx(100 * scores["WER"], abs=1e-6)

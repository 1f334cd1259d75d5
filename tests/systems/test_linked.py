import pytest

from harness.api import Corpus, HarnessError, Languages, Pair, Translator, code_damage, run, train

STORED = [Pair("open the red door now", "ouvrez la porte rouge maintenant")]
NEAR, FAR = "open the red door", "open the green window"


def corpus(dev=()):
    return Corpus("doors", Languages("en", "fr"), STORED, dev, [Pair(NEAR, "x"), Pair(FAR, "y")])


def linked(dev=(), **options):
    return train("linked", corpus(dev), {"fallback": "copy", **options})


def texts(translator):
    return [translation.text for translation in translator.translate([NEAR, FAR])]


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [(0, [STORED[0].target] * 2), (100, [STORED[0].target, FAR]), (101, [NEAR, FAR])],
)
def test_the_memory_answers_at_or_above_the_threshold(threshold, expected):
    assert texts(linked(threshold=threshold)) == expected


def test_with_no_dev_the_threshold_is_80():
    assert linked().system.facts() == {"threshold": 80}


@pytest.mark.parametrize("references", [[STORED[0].target] * 2, [STORED[0].target, FAR], [NEAR, FAR]])
def test_the_tuned_threshold_suits_dev_and_is_saved(references, tmp_path):
    linked([Pair(*pair) for pair in zip((NEAR, FAR), references, strict=True)]).save(tmp_path / "linked")
    assert texts(Translator.load(tmp_path / "linked")) == references


def test_a_memory_with_no_confidence_goes_by_the_fuzzy_match():
    assert texts(linked(memory="copy", fallback="stm", threshold=80)) == [NEAR, STORED[0].target]


def test_a_part_that_cannot_translate_dev_leaves_the_threshold_at_80(tmp_path):
    report = run(
        corpus(dev=[Pair(FAR, "z")]),
        systems=["linked"],
        outputs={"engine": ["one", "two"]},
        settings={"linked": {"fallback": "engine"}},
        metrics=["chrf"],
        out=tmp_path / "run",
        no_html=True,
    )
    assert report.run.manifest.systems["linked"].facts == {"threshold": 80}
    assert [each.text for each in report.run.translations("linked")] == [STORED[0].target, "two"]


def test_match_goes_by_the_fuzzy_match_whatever_the_confidence_and_is_saved(tmp_path):
    # NEAR has four of the five stored words, and stm finds all of its trigrams.
    assert texts(linked(match=80)) == [STORED[0].target, FAR]
    linked(match=81).save(tmp_path / "linked")
    assert texts(Translator.load(tmp_path / "linked")) == [NEAR, FAR]


def test_threshold_and_match_are_refused_together():
    with pytest.raises(HarnessError, match="only one"):
        linked(threshold=80, match=80)


def test_the_advised_threshold_given_as_match_gives_the_advised_routing_and_score(tmp_path):
    common = {"metrics": ["chrf"], "test_size": 300, "no_html": True}
    advising = run(systems=["stm", "copy"], out=tmp_path / "advice", **common)
    [advice] = advising.analysis.handovers
    assert 0 < advice.memory_share < 100
    settings = {"linked": {"fallback": "copy", "match": advice.threshold}}
    followed = run(systems=["linked"], settings=settings, out=tmp_path / "linked", **common)
    by_memory = [each.examples[0].note.startswith("by stm") for each in followed.run.translations("linked")]
    assert by_memory == [
        segment.match >= advice.threshold
        and not code_damage(segment.source, recalled.text, is_plural_form=segment.plural_form is not None)
        for segment, recalled in zip(advising.run.segments, advising.run.translations("stm"), strict=True)
    ]
    assert 100 * sum(by_memory) / len(by_memory) == pytest.approx(advice.memory_share)
    assert followed.scores["linked"]["chrf"].value == pytest.approx(advice.curve[advice.threshold])

"""Refusals and warnings that come before any score."""

import re

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

from harness.api import HarnessError, load_corpus
from harness.corpus.scoring_set import scoring_set_of_lists


@pytest.fixture
def sides(sentences):
    """Sources, references, and outputs that differ from the references by a word."""
    sources, references = map(list, zip(*sentences, strict=True))
    return sources, references, [reference.partition(" ")[2] for reference in references]


@pytest.fixture
def score(cli, write):
    def run(sources, references, outputs):
        for name, lines in (("source.txt", sources), ("reference.txt", references), ("mt.txt", outputs)):
            write(name, "".join(f"{line}\n" for line in lines))
        files = ("mt.txt", "--ref", "reference.txt", *(("--source", "source.txt") if sources else ()))
        return cli("score", *files, "--langs", "en-fr", "--metrics", "chrf", "--no-html", "--format", "json")

    return run


def line_in(message):
    return int(re.search(r"near line (\d+)", message)[1])


def test_clean_files_raise_no_alarm(score, sides):
    result = score(*sides)
    assert result.code == 0 and "warning" not in result.err


def test_the_wmt_outputs_raise_no_alarm(cli, shared):
    wmt = shared / "wmt"
    references = ("--ref", wmt / "ref.A.en", "--ref", wmt / "ref.B.en", "--source", wmt / "source.de")
    result = cli(
        "score", *wmt.glob("systems/*"), *references, "--langs", "de-en", "--metrics", "ser", "--no-html"
    )
    assert result.code == 0 and "warning" not in result.err


@pytest.mark.parametrize("side", [0, 2])
@pytest.mark.parametrize("lost", [(1,), (77,), (200,), (40, 150), range(120, 130)])
def test_unequal_lengths_are_refused_with_the_line(side, lost, score, sides):
    for number in reversed(lost):
        del sides[side][number - 1]
    result = score(*sides)
    assert result.code == 2 and f"has {200 - len(lost)} lines" in result.err and "has 200" in result.err
    assert abs(line_in(result.err) - lost[0]) <= 2


def test_corpus_files_of_unequal_length_are_refused(cli, write, sides):
    write("c/train.en", "\n".join(sides[0]))
    write("c/train.fr", "\n".join([*sides[1][:50], "Une ligne en trop.", *sides[1][50:]]))
    result = cli("corpus", "show", "c/train", "--langs", "en-fr")
    assert result.code == 2 and "201 lines" in result.err and abs(line_in(result.err) - 51) <= 2


def test_shifted_lines_of_equal_length_are_noticed(score, sides):
    sources, references, outputs = sides
    result = score(sources, references, [*outputs[:60], *outputs[61:90], "Autre chose.", *outputs[90:]])
    assert result.code == 0 and "shifted by 1" in result.err and abs(line_in(result.err) - 61) <= 2


@pytest.mark.parametrize(
    ("spoil", "warning"),
    [
        (lambda s, r, o: (s, r, ["", *o[1:]]), "1 empty line (first at line 1)"),
        (lambda s, r, o: (s, [*r[:-1], ""], o), "1 empty reference (first at line 200)"),
        (lambda s, r, o: (s, r, s), "same as the source"),
        (lambda s, r, o: (s, r, r), "identical to a reference"),
        (lambda s, r, o: (s, r, [re.sub(r"([.,])", r" \1", line) for line in o]), "looks tokenised"),
        (lambda s, r, o: (r, s, o), "look swapped"),
        (lambda s, r, o: ([], s, o), "look swapped"),
    ],
)
def test_warnings(spoil, warning, score, sides):
    result = score(*spoil(*sides))
    assert result.code == 0 and warning in result.err


@pytest.mark.parametrize("side", [0, 1, 2])
def test_blank_lines_at_the_end_change_nothing(side, score, sides):
    padded = [[*lines, "", ""] if place == side else lines for place, lines in enumerate(sides)]
    clean, other = (score(*files).json["systems"]["mt"]["scores"] for files in (sides, padded))
    assert clean == other


@pytest.mark.parametrize("side", [0, 1, 2])
@pytest.mark.parametrize("blank", [2, 201])
def test_a_blank_line_that_could_hide_an_extra_one_is_refused(side, blank, score, sides):
    sides[side][blank - 2] = ""
    sides[side].insert(0, "Loading model...")
    result = score(*sides)
    assert result.code == 2 and f"1 blank line, the first at line {blank}" in result.err


def test_a_corpus_with_swapped_or_slipped_columns_is_warned_of(cli, write, sides):
    sources, references, _ = sides
    write("a.tsv", "".join(f"{fr}\t{en}\n" for en, fr in zip(sources, references, strict=True)))
    write("b.tsv", "".join(f"{en}\t{fr}\n" for en, fr in zip(sources, references[1:], strict=False)))
    assert "look swapped" in cli("corpus", "show", "a.tsv", "--langs", "en-fr").err
    assert "shifted by 1" in cli("corpus", "show", "b.tsv", "--langs", "en-fr").err


def test_sorted_outputs_get_a_warning(score, sides):
    sources, references, outputs = sides
    assert "in another order" in score(sources, references, sorted(outputs)).err


def test_references_without_spaces_under_another_tag_get_a_warning(score):
    lines = ["我们今天去学校。", "他喜欢吃苹果和香蕉。"]
    assert "script without spaces" in score([], lines, lines[::-1]).err


def test_a_copy_of_the_reference_is_right_whatever_its_spacing(cli, write):
    for name in ("ref.fr", "same.fr"):
        write(name, "Deux  espaces ici\nUne\ttabulation\nRien\n")
    result = cli(
        "score", "same.fr", "--ref", "ref.fr", "--langs", "en-fr", "--metrics", "ser", "--format", "json"
    )
    system = result.json["systems"]["same"]
    assert (system["scores"]["ser"]["value"], system["exact"]) == (0, 3)


def test_a_source_that_is_the_reference_gets_a_warning(score, sides):
    _, references, outputs = sides
    assert "the two sides are the same" in score(references, references, outputs).err


@pytest.mark.parametrize("order", [1, -1])
def test_an_empty_line_beside_a_real_reference_counts_as_in_sacrebleu(order, cli, write):
    sparse = ["", "six sept huit neuf", "", "dix"]
    references = [["un deux trois quatre", "six sept huit", "a b c d", "onze"], sparse][::order]
    outputs = ["un deux trois cinq", "six sept huit neuf", "", "dix"]
    files = {"test.en": "wxyz", "test.fr": references[0], "test.ref2.fr": references[1], "mt.fr": outputs}
    for name, lines in files.items():
        write(name, "".join(f"{line}\n" for line in lines))
    for command in (
        "score mt.fr --ref test.fr --ref test.ref2.fr",
        "run --test test --systems copy --file mt=mt.fr",
    ):
        flags = "--langs en-fr --metrics bleu,chrf,ter,wer,ser --no-html --format json"
        result = cli(*command.split(), *flags.split())
        scores = result.json["systems"]["mt"]["scores"]
        for name, peer in (("bleu", BLEU()), ("chrf", CHRF()), ("ter", TER())):
            assert scores[name]["value"] == pytest.approx(peer.corpus_score(outputs, references).score)
            assert scores[name]["signature"] == str(peer.get_signature())
        # To the other metrics, an empty output does not match the empty reference.
        assert (scores["wer"]["value"], scores["ser"]["value"]) == (pytest.approx(100 * 5 / 13), 50)
        assert "2 empty references (first at line 1), beside a real one" in result.err


def test_a_missing_reference_does_not_become_an_empty_line(cli, write):
    write("a.jsonl", '{"source": "a", "target": ["b", "c"]}\n{"source": "d", "target": ["e"]}\n')
    assert [pair.references for pair in load_corpus(test="a.jsonl", langs="en-fr").test] == [
        ("b", "c"),
        ("e",),
    ]
    cli("corpus", "split", "a.jsonl", "parts", "--test", "a.jsonl", "--langs", "en-fr")
    assert [pair.references for pair in load_corpus("parts").test] == [("b", "c"), ("e", "e")]


def test_outputs_in_the_source_language_get_a_warning(score, sides):
    sources, references, _ = sides
    outputs = [source.partition(" ")[2] for source in sources]
    assert "reads more like the source" in score(sources, references, outputs).err


def test_lists_are_cleaned_and_checked_like_files():
    corpus = scoring_set_of_lists([[" un  deux", ""]], ["one two", "three"], "en-fr")
    assert [pair.target for pair in corpus.test] == ["un deux", ""]
    assert "1 empty reference" in corpus.warnings[0]
    with pytest.raises(HarnessError, match="reference 2 has 1 lines, but reference 1 has 2"):
        scoring_set_of_lists([["un", "deux"], ["un"]], None, "en-fr")


def test_the_warning_on_empty_references_is_true_of_chrf(score):
    sources, references = ["one two", "three", "four"], ["un deux", "trois", ""]
    results = [score(sources, references, ["un deux", "tre", last]) for last in ("", "quatre")]
    assert (
        results[0].json["systems"]["mt"]["scores"]["chrf"]
        == results[1].json["systems"]["mt"]["scores"]["chrf"]
    )
    assert "chrF leaves out" in results[1].err

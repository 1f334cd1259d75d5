import shlex
import sys

import pytest

from harness.api import HarnessError, Hypothesis

COMET = "".join(
    f"out/x.{system}.en\tSegment {segment}\tscore: {score}\n"
    for system, segment, score in [("big", 0, 0.5), ("big.v2", 0, 1), ("big", 1, 0.25), ("big.v2", 1, -0.1)]
)


@pytest.fixture
def imported(scoring, tmp_path):
    """The scores of two segments of the systems big and big.v2, given files by name."""

    def read(files, **options):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        metric = scoring("imported", files=(tmp_path,), **options).metric
        same = [
            Hypothesis("a", ("a",), None, system, index) for system in ("big", "big.v2") for index in (0, 1)
        ]
        return metric.segment_scores(metric.statistics(same)).tolist()

    return read


@pytest.mark.parametrize(
    "files",
    [
        {"big.txt": "0.5\n0.25\n", "big.v2.txt": "1\n-1e-1", "other.txt": "1\n"},
        {"comet.BIG.csv": "0,5\r\n\r\n0,25\r\n", "big.v2.en.comet": "COMET\n1\n-0.1\n\n".encode("utf-16")},
        {"all.txt": f"Loading\n{COMET}out/x.big.en\tscore: 0.375\n"},
        {"all.csv": "Seg_ID,big,big.v2\n2,0.25,−0.1\n1,0.5,1\n"},
        {"all.csv": "Scores;;\n\nSource;Big;Big.v2\nOne;0,5;1\nTwo;0,25;-0,1\n"},
        {"all.tsv": "System\tSegment\tScore\nbig\t0\t.5\nbig.v2\t1\t-.1\nBIG\t1\t.25\nbig.v2\t0\t1\n"},
        {"big.csv": "id,score\na,0.5\nb,0.25\n", "x.csv": "big.v2\n1\n-0.1\n"},
    ],
)
def test_every_layout_gives_the_same_scores(imported, files):
    assert imported(files) == pytest.approx([50, 25, 100, -10])


def test_a_scale_on_which_lower_is_better(imported):
    assert imported({"big.txt": "0\n5", "big.v2.txt": "25\n20"}, worst=25.0, best=0.0) == [100, 80, 0, 20]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no scores for big;"),
        ({"big.txt": "1\n"}, "big.txt has 1 scores for 2 segments"),
        ({"big.txt": "1\n1\n1\n"}, "big.txt has 3 scores for 2 segments"),
        ({"big.txt": "1\n\nnan\n"}, "big.txt, row 3: 'nan' is not a number"),
        ({"big.txt": "85\n90\n"}, "set the options worst and best"),
        ({"big.txt": "1\n1\n", "big.csv": "1\n1\n"}, "both .* are for big"),
        ({"big.csv": "segment,score\n1,1\n1,0\n"}, "number each segment once"),
        ({"all.csv": "big,big\n1,0\n1,0\n"}, "two columns have one heading"),
    ],
)
def test_scores_that_do_not_fit_are_refused(imported, files, message):
    with pytest.raises(HarnessError, match=message):
        imported({"big.v2.txt": "1\n1\n", **files})


def python(script, *arguments):
    return shlex.join([sys.executable, "-c", script, *arguments])


EQUAL_LINES = """
import sys
for number, (output, reference) in enumerate(zip(*(open(path, encoding="utf-8") for path in sys.argv[1:]))):
    print(f"{sys.argv[1]}\\tSegment {number}\\tscore: {0.9 if output == reference else 0.1}")
print(f"{sys.argv[1]}\\tscore: 0.5")
"""


def test_a_program_scores_against_each_reference(scoring):
    metric = scoring("scorer", command=python(EQUAL_LINES, "{output}", "{reference}"))
    assert not metric.metric.needs_source
    assert metric.segments([("é\nb", "x", "é b"), ("", "x"), ("", "")]) == pytest.approx([90, 10, 90])


def test_a_program_that_reads_sources_and_no_references(scoring):
    metric = scoring("scorer", command=python(EQUAL_LINES, "{output}", "{source}")).metric
    assert metric.needs_source
    statistics = metric.statistics([Hypothesis("a", ("x", "y"), "a"), Hypothesis("a", ("x", "y"), "b")])
    assert metric.segment_scores(statistics).tolist() == pytest.approx([90, 10])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (python("print(1)"), "must say where its files go"),
        ("no-such-scorer {output}", "not on PATH"),
        (python("print(1)", "{output}"), "has 1 scores for 2 segments"),
        (python("", "{output}"), "must print one score for each line"),
        (python("raise SystemExit('no model')", "{output}"), "(?s)status 1.*no model"),
    ],
)
def test_a_program_that_fails(scoring, command, message):
    with pytest.raises(HarnessError, match=message):
        scoring("scorer", command=command).corpus([("a", "b"), ("c", "d")])


@pytest.mark.parametrize("table", ["src,score\nTwo,0.25\nOne,0.5\n", "id,score\n2,0.25\n1,0.5\n"])
def test_sorted_scores_find_their_segments(table, scoring, tmp_path):
    (path := tmp_path / "big.csv").write_text(table)
    metric = scoring("imported", files=(path,)).metric
    outputs = [Hypothesis("a", ("a",), source, "big", index) for index, source in enumerate(["One", "Two"])]
    assert metric.segment_scores(metric.statistics(outputs)).tolist() == [50, 25]

"""Words by band, costs at the user's rates, and real post-edits."""

import json
import random
from pathlib import Path

import pytest
from sacrebleu.metrics import TER

from harness import api

EXAMPLE = Path(__file__).parents[2] / "docs/rates-example.toml"
RATES = """currency = "EUR"
per_word = 0.5
[bands]
100 = "10%"
repetitions = 0.2
85-94 = "30%"
[effort]
0 = "40%"
20 = "50%"
[engines]
Engine = 1000
"""


def write(name, text):
    Path(name).write_text(text if isinstance(text, str) else "\n".join(text) + "\n", encoding="utf-8")
    return name


def words(number, count=10):
    return " ".join(f"w{number}x{place}" for place in range(count))


def job(exact, near, new, repeated=0):
    """A corpus whose test set has so many sources of ten words with a match of 100%, of 90%, and of none."""
    train = [api.Pair(words(n), words(n).upper()) for n in range(exact + near)]
    sources = [words(n) for n in range(exact)] + [f"{words(n, 9)} other" for n in range(exact, exact + near)]
    sources += [words(n) for n in range(1000, 1000 + new)]
    test = [api.Pair(source, source.upper()) for source in sources + sources[::-1][:repeated]]
    return api.Corpus("job", api.Languages("en", "fr"), train, (), test)


def run(corpus, outputs, **flags):
    return api.run(corpus, systems="", outputs=outputs, metrics="ser", jobs=1, **{"no_html": True} | flags)


def test_a_job_is_costed_as_by_hand(cli):
    corpus = job(10, 10, 20, repeated=5)
    perfect = [pair.target for pair in corpus.test]
    report = run(
        corpus, {"engine": perfect, "useless": ["zzz"] * 45}, out="run", rates=write("r.toml", RATES)
    )
    data = cli("report", "run", "--format=json").json
    assert {band: own["words"] for band, own in data["words"]["bands"].items() if own["words"]} == {
        "100": 100,
        "repetitions": 50,
        "85-94": 100,
        "below 50": 200,
    }
    costs, (engine, useless) = data["costs"], data["costs"]["plans"]
    memory, sent = 0.5 * (10 + 10 + 30 + 200), sum(len(pair.source) for pair in corpus.test[20:40]) / 1000
    assert (costs["scratch"], costs["memory"]["value"]) == pytest.approx((225, memory))
    assert (engine["threshold"], engine["cost"]["value"]) == (85, pytest.approx(memory - 0.5 * 120 + sent))
    assert engine["saving"]["low"] < engine["saving"]["value"] < engine["saving"]["high"]
    assert (useless["saving"]["value"], costs["cheapest"]) == (pytest.approx(0), "engine")
    assert report.findings[1].startswith("Use the memory from 85% and engine below: 47% cheaper (")
    assert "against references, which overstates it" in report.findings[1]
    assert "no price under [engines] for useless" in report.tables()["Cost of the job"].note
    assert cli("report", "run", "--rates", EXAMPLE, "--format=json").json["costs"]["scratch"] == 450 * 0.15
    assert all("Cost of the job" in report.render(format) for format in ("terminal", "html", "latex"))


def test_a_threshold_is_not_judged_on_the_segments_that_chose_it(cli):
    """The system is dearer as often as it is cheaper. The best threshold in hindsight never loses; ours can."""
    rates = write(
        "r.toml", 'per_word = 1\n[bands]\n100 = 0.5\n85-94 = 0.5\n"below 50" = 0.5\n[effort]\n0 = 0'
    )
    corpus, generator = job(14, 14, 14), random.Random(1)
    outputs = {f"s{n}": [generator.choice([pair.target, "zzz"]) for pair in corpus.test] for n in range(12)}
    costs = run(corpus, outputs, rates=rates).as_dict()["costs"]
    assert min(plan["saving"]["value"] for plan in costs["plans"]) < 0
    assert costs["cheapest"] is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RATES.replace('"30%"', "30"), "[bands] 85-94 is 30; write a share of the price, up to all of it"),
        (RATES.replace("85-94", "85-95"), "Did you mean '85-94'"),
        (RATES.replace("0.5", "0,5", 1), "line 2"),
        (RATES.replace("per_word", "per_wrod"), "Did you mean 'per_word'"),
        ("per_word = 1", "what post-editing costs"),
        ("[engines]\ndeepl = 20", "prices engines only"),
        ("[languages]\nja = 1\n[effort]\n0 = 0", "no price for fr"),
    ],
)
def test_rates_that_are_unclear_are_refused(cli, linked_run, text, message):
    result = cli("report", linked_run, "--rates", write("r.toml", text))
    assert result.code == 2 and message in result.err


def test_words_leave_out_codes_and_are_characters_without_spaces(cli):
    rates = write("r.toml", RATES)
    for langs, source, count in (
        ("en-fr", "Open <b>%(name)s</b> - don't wait", 3),
        ("ja-en", "PDFを開く。", 4),
    ):
        report = api.score({"a": ["x"]}, [["x"]], source=[source], langs=langs, metrics="ser", rates=rates)
        assert report.as_dict()["words"]["total"] == count


def test_a_tiny_test_set_names_no_winner(cli):
    corpus = job(0, 1, 11)
    outputs = {"good": [pair.target for pair in corpus.test], "bad": ["zzz"] * 12}
    report = run(corpus, outputs, rates=write("r.toml", RATES))
    assert report.findings[0] == "With only 12 segments, there is no winner; that takes at least 20."
    assert "significantly" not in str(report.findings) and report.as_dict()["costs"]["cheapest"] is None


@pytest.fixture
def editing():
    """Sources, outputs, and post-edits in which a third have a term corrected and one has a phrase moved."""
    sources = [f"{words(n, 3)} {'the folder' if n % 3 == 0 else 'the rest'}" for n in range(30)]
    outputs = [f"{words(n, 3).upper()} {'le répertoire' if n % 3 == 0 else 'le reste'}" for n in range(30)]
    edited = [text.replace("répertoire", "dossier") for text in outputs]
    edited[1] = "le reste " + words(1, 3).upper()
    return sources, outputs, edited


def test_post_edits_are_paired_by_source_on_resuming(cli, score, editing):
    sources, outputs, edited = editing
    score([text[::-1] for text in outputs], {"mt": outputs}, source=sources, metrics="ser")
    rows = [json.dumps({"source": s, "target": t}) for s, t in zip(sources, edited, strict=True)]
    write("pe.jsonl", [*rows[:24][::-1], json.dumps({"source": "other", "target": "autre"})])
    flags = ["--post-edit", "mt=pe.jsonl", "--rates", write("r.toml", RATES), "--format=json"]
    data = cli("run", "--resume", "run", *flags).json
    own = data["post_edits"]["mt"]
    assert own["hter"]["value"] == pytest.approx(TER().corpus_score(outputs[:24], [edited[:24]]).score)
    assert (own["segments"], own["unchanged"]["value"]) == (24, 100 * 15 / 24)
    assert own["corrections"] == [
        {"output": "répertoire", "edited": "dossier", "segments": 8, "source": "folder", "first_segment": 1}
    ]
    assert data["costs"]["plans"][0]["post_edited"] == 24 and "1 not in the test set" in str(data["warnings"])
    assert cli("run", "--resume", "run", "--format=json").json["post_edits"] == data["post_edits"]
    assert "Did you mean 'mt'" in cli("run", "--resume", "run", "--post-edit", "mtt=pe.jsonl").err
    short = cli("run", "--resume", "run", "--post-edit", f"mt={write('pe.txt', edited[1:])}")
    assert short.code == 2 and "29" in short.err


XLIFF_1 = (
    '<xliff xmlns:mq="MQXliff"><file source-language="en" target-language="fr"><body>{}</body></file></xliff>'
)
UNIT_1 = '<trans-unit id="{0}"><source>{1}</source><target state="{4}">{3}</target>%s</trans-unit>'
PROPOSALS = {
    "alt-trans": (
        XLIFF_1,
        UNIT_1 % '<alt-trans origin="tm"><target>non</target></alt-trans>'
        '<alt-trans origin="machine-trans"><target>{2}</target></alt-trans>',
    ),
    "memoQ": (
        XLIFF_1,
        UNIT_1
        % '<mq:insertedmatch matchtype="1"><source>{1}</source><target>{2}</target></mq:insertedmatch>',
    ),
    "2.0": (
        '<xliff xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0" srcLang="en" trgLang="fr"><file>{}</file></xliff>',
        '<unit id="{0}"><mtc:matches><mtc:match ref="#s" type="mt"><source>{1}</source><target>{2}</target>'
        '</mtc:match></mtc:matches><segment id="s" state="{4}"><source>{1}</source><target>{3}</target>'
        "</segment></unit>",
    ),
}


@pytest.mark.parametrize("kind", PROPOSALS)
def test_an_xliff_file_with_proposals_needs_nothing_else(cli, editing, kind):
    (frame, unit), states = PROPOSALS[kind], ["final"] * 28 + ["initial"] * 2
    write("job.xlf", frame.format("".join(map(unit.format, range(30), *editing, states, strict=True))))
    named = kind == "memoQ"
    data = cli("score", *(["--post-edit", "deepl=job.xlf"] if named else ["job.xlf"]), "--format=json").json
    own = data["post_edits"]["deepl" if named else "job.mt"]
    assert (own["segments"], own["unchanged"]["value"]) == (28, pytest.approx(100 * 17 / 28))
    assert list(data["systems"]) == ["job"] and "2 unconfirmed" in str(data["warnings"])


def test_post_edits_of_other_text_are_left_out(cli, score, editing):
    sources, outputs, edited = editing
    frame, unit = PROPOSALS["alt-trans"]
    write(
        "job.xlf", frame.format("".join(map(unit.format, range(30), *editing, ["final"] * 30, strict=True)))
    )
    flags = ["--post-edit=mt=job.xlf", "--format=json"]
    data = score(edited, {"mt": ["zzz"] * 4 + outputs[4:]}, *flags, source=sources, metrics="ser").json
    assert data["post_edits"]["mt"]["segments"] == 26 and "Left out 4 post-edits" in str(data["warnings"])


def test_at_a_flat_rate_an_empty_output_saves_nothing_and_quality_decides_a_tie(cli):
    corpus = job(0, 0, 20)
    perfect = [pair.target for pair in corpus.test]
    outputs = {"poor": ["zzz"] * 20, "half": perfect[:10] + [""] * 10, "perfect": perfect}
    report = run(corpus, outputs, rates=write("r.toml", 'per_word = 1\n[effort]\n100 = "60%"'))
    costs = [(plan.system, round(plan.cost.value)) for plan in report.costs.plans]
    assert costs == [("perfect", 120), ("poor", 120), ("half", 160)]


def test_a_price_for_another_spelling_of_the_language_is_not_passed_over(cli):
    with pytest.raises(api.HarnessError, match="price for fr-FR"):
        run(job(0, 0, 1), {"mt": ["a"]}, rates=write("r.toml", f"{RATES}[languages]\nfr_FR = 9"))

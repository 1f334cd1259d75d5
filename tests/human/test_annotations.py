"""Error spans, preferences and rankings in other people's files, from import to report."""

import json
import math
import random
from itertools import combinations
from pathlib import Path
from unicodedata import normalize

import pytest

from human.study import (
    OUTPUTS,
    REFERENCES,
    SIZE,
    SOURCES,
    SYSTEMS,
    criteria,
    imported,
    make_run,
    refused,
    write_csv,
    write_workbook,
)

GOOGLE = ["system", "doc", "doc_id", "seg_id", "rater", "source", "target", "category", "severity"]
SCORECARD = ["Segment", "System", "Reviewer", "Category", "Severity"]
QUICK = ["--metrics=chrf", "--jobs=1", "--no-html"]


def tsv(path, rows):
    Path(path).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def google(system, n, category="No-error", severity="No-error", mark="", judge="ana", texts=OUTPUTS):
    text = texts[system][n - 1].replace(mark, f"<v>{mark}</v>", 1) if mark else texts[system][n - 1]
    return [system, f"talk{n // 13}", n % 13, 100 + n, judge, SOURCES[n - 1], text, category, severity]


def appraise(system, n, score, spans=(), *, kind="TGT", document="d", judge="engfra01", end=12.5):
    marks = [{"start_i": start, "end_i": last, "severity": severity} for start, last, severity in spans]
    return [judge, system, n, kind, "eng", "fra", score, document, False, json.dumps(marks), 10.0, end]


def means(cli, run, criterion="mqm"):
    return {name: own["mean"] for name, own in criteria(cli, run)[criterion]["systems"].items()}


def segments(cli, run, *flags):
    result = cli("report", run, "--segments", "--format=json", *flags)
    assert result.code == 0, result.err
    return result.json["segments"]


def marked(cli, run, system, n):
    ratings = segments(cli, run)[n - 1]["systems"][system]["ratings"]
    return [span["text"] for rating in ratings for span in rating["spans"]]


def test_a_skipped_row_of_the_wrong_shape_does_not_flatter_its_output(cli, run):
    rows = [
        [*SCORECARD, "Comment"],
        [1, "north", "ana", "Style", "Minor"],
        [1, "north", "ana", "Accuracy", "Major", "wrong", " and badly so"],
        [2, "north", "ana", "Style", "Minor"],
        [2, "north", "", "Accuracy", "Major"],
        [3, "north", "ana", "No-error", "No-error", "a fine one"],
    ]
    imported(cli, run, write_csv("card.csv", rows), "--first-segment=1", "--skip-bad-rows")
    assert means(cli, run) == {"north": 0}
    assert segments(cli, run)[2]["systems"]["north"]["ratings"][0]["comment"] == "a fine one"


def test_a_document_may_be_called_a_tutorial(cli, run):
    imported(cli, run, write_csv("esa.csv", [appraise("north", 0, 80, document="git-tutorial")]))
    assert means(cli, run, "esa") == {"north": 80}


def test_errors_add_up_then_judges_and_segments_are_averaged(cli, run):
    rows = [
        google("north", 1, "Accuracy/Mistranslation", "Major", "Ouvrez"),
        google("north", 1, "Fluency/Punctuation", "Minor", ","),
        google("north", 1, "Fluency/Punctuation", "Major", "."),
        google("north", 1, "Style/Awkward", "Minor", "merci", judge="ben"),
        google("north", 2),
        google("south", 1, "Non-translation!", "Major"),
        google("south", 2, "Style/Awkward", "Neutral", judge="ANA"),
        google("south", 2, "Found", "HOTW-test"),
    ]
    assert imported(cli, run, tsv("mqm.tsv", [GOOGLE, *rows]))["added"] == 5
    result = criteria(cli, run)["mqm"]
    north = result["systems"]["north"]
    assert result["lower_is_better"] and means(cli, run) == pytest.approx({"north": 11.1 / 4, "south": 12.5})
    assert sum(error["penalty"] for error in north["errors"]) == pytest.approx(north["mean"])
    assert north["penalty_per_1000_words"] == pytest.approx(1000 * 5.55 / 14)
    assert marked(cli, run, "north", 1) == ["Ouvrez", ",", ".", "merci"]

    assert "majr" in imported(cli, run, "mqm.tsv", "--weight=majr=10", "--dry-run")["warnings"][0]
    imported(cli, run, "mqm.tsv", "--weight=major=10,style=2", "--weight=major/punctuation=3")
    assert means(cli, run) == pytest.approx({"north": (13.1 + 2) / 4, "south": 13.5})
    imported(cli, run, tsv("more.tsv", [GOOGLE, google("west", 1, "Other", "Major"), google("west", 2)]))
    assert means(cli, run)["west"] == 5
    assert cli("human", "restore", run, 2).code == 0
    assert means(cli, run) == pytest.approx({"north": 11.1 / 4, "west": 2.5, "south": 12.5})


def test_penalties_are_the_sum_in_any_order_of_rows(cli, run):
    draw, weights = random.Random(5), {"Minor": 1, "Major": 5, "Neutral": 0}
    items = [(system, n, judge) for system in SYSTEMS for n in range(1, SIZE + 1) for judge in ("ana", "ben")]
    errors = {item: draw.choices(list(weights), k=draw.randrange(4)) for item in items}
    rows = [
        [n, system, judge, "Other" if severity else "No error", severity]
        for (system, n, judge), own in errors.items()
        for severity in own or [""]
    ]
    imported(cli, run, write_csv("review.csv", [SCORECARD, *draw.sample(rows, len(rows))], separator=";"))
    totals = {
        name: sum(weights[severity] for item in items if item[0] == name for severity in errors[item])
        for name in SYSTEMS
    }
    assert means(cli, run) == pytest.approx({name: total / 2 / SIZE for name, total in totals.items()})


def test_a_list_of_errors_alone_must_say_what_was_reviewed(cli, run):
    rows = [
        ["Review of the delivery"],
        ["Reviewer: Dana"],
        ["No.", "Source", "Target", "Category", "Subcategory", "Severity", "Error text", "Count"],
        [1, SOURCES[4], OUTPUTS["north"][4], "Accuracy", "Omission", "major", "please", ""],
        [2, SOURCES[7], OUTPUTS["north"][7], "Fluency", "Punctuation", "minor", "merci", 2],
        ["Total", "", "", "", "", "", "", 3],
    ]
    card = write_workbook("card.xlsx", {"Errors": rows})
    assert "--sample all" in refused(cli, run, card)
    imported(cli, run, card, "--sample=listed")
    assert means(cli, run) == pytest.approx({"north": 2.6})
    assert "--system" in refused(cli, run, card, "--sample=all")
    assert imported(cli, run, card, "--sample=all", "--system=north")["sheets"][0]["judges"] == ["Dana"]
    assert means(cli, run) == pytest.approx({"north": 5.2 / SIZE})
    (span,) = segments(cli, run)[4]["systems"]["north"]["ratings"][0]["spans"]
    assert (span["side"], span["text"], span["omission"]) == ("source", "please", True)
    assert marked(cli, run, "north", 8) == [None, None]


@pytest.mark.parametrize(
    ("headings", "row", "cause"),
    [
        ([], [SIZE, "north", "ana", "Other", "Critical"], "--weight critical=NUMBER"),
        ([], [SIZE, "north", "ana", "Other", ""], "no severity"),
        ([], [SIZE, "north", "ana", "No-error", "Major"], "both an error and No-error"),
        ([], [SIZE, "nord", "ana", "Other", "Major"], "--system NAME=SYSTEM"),
        ([], [2, "north", "ana", "Other", "Major"], "--first-segment"),
        (["Penalty"], [SIZE, "north", "ana", "Other", "Major", 10], "--weight major/Other=10"),
        (["Severity 2"], [SIZE, "north", "ana", "Other", "Major", "Minor"], "a row of its own"),
        (["Target"], [SIZE, "north", "ana", "Other", "Major", "Retouché."], "it was edited"),
    ],
)
def test_doubtful_errors_are_refused(cli, run, headings, row, cause):
    card = write_csv("card.csv", [SCORECARD + headings, row, [3, "north", "ana", "No-error", ""]])
    assert cause in refused(cli, run, card)


def test_a_skipped_row_takes_its_whole_item_with_it(cli, run):
    rows = [[SIZE, "north", "ana", "Other", severity] for severity in ("Minor", "Mjaor")]
    card = write_csv("card.csv", [SCORECARD, *rows, [1, "north", "ana", "No-error", ""]])
    assert imported(cli, run, card, "--skip-bad-rows")["added"] == 1
    assert means(cli, run) == {"north": 0}


def test_a_scorecard_may_have_a_summary_and_systems_that_the_run_lacks(cli, run):
    rows = [[SIZE, name, "ana", "Other", "Major"] for name in ("north", "east")]
    sheets = {
        "Overview": [["Category", "Severity", "Count"], ["Other", "Major", 2]],
        "Errors": [SCORECARD, *rows, [1, "north", "ana", "No-error", ""]],
    }
    imported(cli, run, write_workbook("card.xlsx", sheets), "--skip-bad-rows")
    assert means(cli, run) == {"north": 2.5}


def test_points_by_category_are_not_taken_for_penalties(cli, run):
    rows = [["segment", "system", "judge", "category", "points"], [SIZE, "north", "ana", "fluency", 4]]
    imported(cli, run, write_csv("points.csv", rows), "--scale=1-5")
    assert not criteria(cli, run)["fluency"]["lower_is_better"]


def test_penalties_without_severities_add_up(cli, run):
    rows = [[n, "north", "ana", "Omission", 2.5] for n in [*range(1, SIZE + 1), 1, 1]]
    card = write_csv("card.csv", [[*SCORECARD[:4], "penalty"], *rows])
    imported(
        cli, run, card, "--column=score=penalty", "--criterion=mqm", "--scale=0-25", "--lower-is-better=mqm"
    )
    assert means(cli, run) == pytest.approx({"north": 2.5 * (SIZE + 2) / SIZE})


def test_a_file_of_errors_makes_its_run_though_systems_cover_different_segments(cli):
    texts = OUTPUTS | {
        "ref.A": REFERENCES,
        "ref.B": [f"Bis {text}" for text in REFERENCES],
        "twin": OUTPUTS["north"],
    }
    rows = [
        google(name, n, texts=texts) for name in texts for n in range(SIZE, 0, -1) if name != "twin" or n > 4
    ]
    rows += [google("ref.B", 2, "Other", "Major", "Bis", texts=texts)]
    made = cli(
        "score", tsv("mqm.tsv", [GOOGLE, *rows]), "--langs=en-fr", "--out=made", *QUICK, "--format=json"
    )
    scores = {name: own["scores"]["chrf"]["value"] for name, own in made.json["systems"].items()}
    assert list(scores) == [*SYSTEMS, "twin"] and scores["twin"] == scores["north"]
    assert any("on the 20 of 24 that all have" in note for note in made.json["notes"])
    assert not any("empty" in warning for warning in made.json["warnings"])
    imported(cli, "made", "mqm.tsv")
    systems = criteria(cli, "made")["mqm"]["systems"]
    assert (systems["twin"]["count"], systems["twin"]["unjudged"], systems["ref.B"]["mean"]) == (
        20,
        0,
        5 / SIZE,
    )
    second = segments(cli, "made")[1]
    assert (second["id"], second["systems"]["twin"]["scores"]["chrf"]) == ("102", None)
    assert second["reference_ratings"]["ref.B"][0]["spans"][0]["text"] == "Bis"


def test_spans_keep_their_words_beyond_the_basic_plane_and_outside_nfc(cli, tmp_path):
    text = normalize("NFD", "😀 été  𠮷野家 là")
    run = make_run(tmp_path / "wide", {"north": [f" {text}"] * SIZE})
    start = len(text[: text.index("𠮷")].encode("utf-16-le")) // 2
    imported(
        cli,
        run,
        write_csv("esa.csv", [appraise("north", 0, 50, [(start, start + 3, "major"), (0, 1, "minor")])]),
    )
    row = google("north", 2, "Other", "Minor", "𠮷野", texts={"north": [text.replace("  ", " ")] * 2})
    imported(cli, run, tsv("mqm.tsv", [GOOGLE, row]), "--sample=listed")
    assert (marked(cli, run, "north", 1), marked(cli, run, "north", 2)) == (["𠮷野家", "😀"], ["𠮷野"])


def test_appraise_counts_the_last_answer_and_its_controls_vet_the_judges(cli, run):
    rows = [
        appraise("ende-tutorial1", 1000001, 0, document="ende-tutorial1"),
        appraise("north", 0, 80, [("missing", "missing", "major"), (900, 901, "minor")], end=99.0),
        appraise("north", 0, 10),
        appraise("north", 1, 0, document="d#incomplete"),
        appraise("north", 0, 70, document="d#dup"),
    ]
    for judge, spoilt in (("engfra01", 5), ("engfra02", 95)):
        rows += [appraise("south", n, 90, judge=judge) for n in range(3)]
        rows += [appraise("south", n, spoilt, kind="BAD", document="d#bad", judge=judge) for n in range(3)]
    assert "1 span" in imported(cli, run, write_csv("esa.csv", rows))["warnings"][0]
    result = criteria(cli, run)["esa"]
    assert means(cli, run, "esa") == {"south": 90, "north": 80} and result["ratings"] == 7
    careful, careless = result["judges"].values()
    assert (careful["caught"], careful["repeat_gap"], careful["concerns"]) == (100, 10, [])
    assert careless["concerns"] == ["fails the degraded controls"]
    (rating,) = segments(cli, run)[0]["systems"]["north"]["ratings"]
    assert rating["seconds"] == 89 and [span["omission"] for span in rating["spans"]] == [True, False]
    rows[1][9] = '[{"start_i": 1}]'
    assert "row 2: its spans" in refused(cli, run, write_csv("esa.csv", rows))


def test_agreement_on_spans_is_by_characters(cli, run):
    rows = [appraise("north", n, 50, [(0, 3, "major")], judge="a") for n in range(SIZE)]
    rows += [
        appraise("north", n, 50, [(2, 5, "major" if n % 4 else "minor")], judge="b") for n in range(SIZE)
    ]
    imported(cli, run, write_csv("esa.csv", rows))
    found = criteria(cli, run)["esa"]["span_agreement"]
    share = 4 * SIZE / sum(len(text) + 1 for text in OUTPUTS["north"])
    assert (found["count"], found["any_error"], found["f1"], found["severity"]) == (SIZE, 100, 50, 75)
    assert found["kappa"] == pytest.approx(1 - share / (2 * share * (1 - share)))


def test_judges_lead_the_report_and_segments_can_be_picked_by_their_errors(cli, run):
    severities = {"north": "Major", "south": "Minor", "west": "No-error"}
    rows = [
        google(name, n, "No-error" if name == "west" else "Fluency/Grammar", severity)
        for name, severity in severities.items()
        for n in range(1, SIZE - 1)
    ]
    rows += [google("north", 7, "Accuracy/Omission", "Major", "projet")]
    assert "no ratings" in cli("report", run, "--rated").err
    imported(cli, run, tsv("mqm.tsv", [GOOGLE, *rows]))
    report = cli("report", run, "--format=json").json
    standings = [
        (name, *own["rank"], own["cluster"]) for name, own in criteria(cli, run)["mqm"]["systems"].items()
    ]
    assert standings == [("west", 1, 1, 1), ("south", 2, 2, 2), ("north", 3, 3, 3)]
    assert (
        report["findings"][0].startswith("The judges put west first") and report["human"]["leading"] == "mqm"
    )
    header, first, *_ = cli("report", run, "--table=scores", "--format=csv").out.splitlines()
    assert header.index("MQM") < header.index("chrF") and first.startswith("west,1,1,")
    assert "Accuracy/Omission" in cli("report", run, "--table=kind of error").out

    assert len(segments(cli, run, "--rated")) == SIZE - 2
    assert [one["segment"] for one in segments(cli, run, "--errors=major/omission")] == [7]
    assert segments(cli, run, "--errors=any", "--systems=west") == []
    assert segments(cli, run, "--sort=judges", "--systems=north")[0]["segment"] == 7
    assert "omission" in cli("report", run, "--errors=omision").err
    assert "major Accuracy/Omission “projet”" in " ".join(cli("report", run, "--errors=omission").out.split())


RANKS = [{"north": 1, "south": 2, "west": 3}] * 15 + [{"north": 2, "south": 1, "west": 1}] * (SIZE - 15)


def _winners(word):
    rows = [["segment", "System A", "System B", "judge", "winner"]]
    for n, ranks in enumerate(RANKS, 1):
        for a, b in combinations(SYSTEMS[:: 1 if n % 2 else -1], 2):
            rows.append([n, a, b, "ana", word(a, b, (ranks[a] < ranks[b]) - (ranks[a] > ranks[b]))])
    return rows


LAYOUTS = {
    "names": _winners(lambda a, b, lead: ["tie", a.upper(), b][lead]),
    "sides": _winners(lambda a, b, lead: ["=", "A", "System B"][lead]),
    "labels": _winners(lambda a, b, lead: lead),
    "rows": [
        ["segment", "system", "judge", "rank"],
        *([n, name, "ana", rank] for n, ranks in enumerate(RANKS, 1) for name, rank in ranks.items()),
    ],
    "wmt": [
        ["srclang", "trglang", "srcIndex", "judgeId"]
        + [f"system{n}{part}" for part in ("Number", "Id", "rank") for n in (1, 2, 3)],
        *(["eng", "fra", n, "ana", -1, -1, -1, *ranks, *ranks.values()] for n, ranks in enumerate(RANKS, 1)),
    ],
    "cell": [
        ["source", "judge", "ranking"],
        *(
            [text, "ana", "north > south > west" if n < 15 else "west=south>north"]
            for n, text in enumerate(SOURCES)
        ),
    ],
    "blind": [
        ["source", "Translation 1", "Translation 2", "judge", "better"],
        *(
            [SOURCES[n - 1], OUTPUTS[a][n - 1], OUTPUTS[b][n - 1], judge, word]
            for n, a, b, judge, word in _winners(lambda a, b, lead: ["same", 1, 2][lead])[1:]
        ),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_preferences_and_rankings_give_the_same_wins_in_any_layout(cli, run, layout):
    path = write_csv("pairs.csv", LAYOUTS[layout])
    if layout == "labels":
        assert "--label" in refused(cli, run, path)
    imported(cli, run, path, *(["--label=1=1,0=0,-1=-1"] if layout == "labels" else []))
    result = criteria(cli, run)["preference"]
    wins = {(c["a"], c["b"]): (c["wins"], c["ties"], c["losses"]) for c in result["comparisons"]}
    assert wins == {
        ("north", "south"): (15, 0, 9),
        ("south", "west"): (15, 9, 0),
        ("north", "west"): (15, 0, 9),
    }
    # At the Bradley-Terry maximum, each system's expected points are those it won, with one more tie for each pair.
    strength = means(cli, run, "preference")
    for name, points in {"north": 30, "south": 28.5, "west": 13.5}.items():
        chances = (1 / (1 + math.exp(strength[other] - strength[name])) for other in SYSTEMS if other != name)
        assert (SIZE + 1) * sum(chances) == pytest.approx(points + 1, abs=1e-3)
    assert all(own["low"] < own["mean"] < own["high"] for own in result["systems"].values())
    assert result["metrics"]["chrf"]["count"] == 3 * SIZE


def test_preferences_are_carried_whichever_way_the_names_sort(cli, run, tmp_path):
    imported(cli, run, write_csv("pairs.csv", LAYOUTS["names"]))
    later = make_run(tmp_path / "later", {"zenith": OUTPUTS["north"], "south": OUTPUTS["south"]})
    assert cli("human", "carry", run, later, "--system=north=zenith").code == 0
    (pair,) = criteria(cli, later)["preference"]["comparisons"]
    assert (pair["a"], pair["wins"], pair["losses"]) == ("zenith", 15, 9)
    (rating,) = segments(cli, later)[0]["systems"]["south"]["ratings"]
    assert (rating["score"], rating["against"]) == (-1, "zenith")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ([SIZE, "north", "south", "ana", "west"], "neither of the row's systems"),
        ([SIZE, "north", "north", "ana", "A"], "against itself"),
        ([SIZE, "north", "south", "ana", "north"], "--keep-last"),
    ],
)
def test_doubtful_preferences_are_refused(cli, run, row, cause):
    assert cause in refused(cli, run, write_csv("pairs.csv", [*LAYOUTS["names"], row]))


@pytest.fixture
def published(shared):
    folder = shared / "judgements"
    return folder, json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def test_the_published_mqm_table(cli, published):
    folder, expected = published
    path = folder / "ted-en-de-mqm/mqm_ted_ende.tsv"
    assert cli("score", path, "--langs=en-de", "--out=ted", *QUICK).code == 0
    assert imported(cli, "ted", path)["warnings"] == []
    assert means(cli, "ted") == pytest.approx(expected["ted-en-de-mqm"]["mean_penalty"], abs=1e-6)


def test_the_published_esa_wave(cli, published, tmp_path):
    folder, expected = published[0], published[1]["wmt24-en-ja-esa"]
    texts = {name: [f"{name} {n}" for n in range(998)] for name in expected["system_mean"]}
    for name, lines in texts.items():
        Path(f"{name}.ja").write_text("\n".join(lines), encoding="utf-8")
    outputs = [f"{name}.ja" for name in texts if name != "refA"]
    assert cli("score", *outputs, "--ref=refA.ja", "--langs=en-ja", "--out=wmt", *QUICK).code == 0
    imported(cli, "wmt", folder / "wmt24-en-ja-esa/derived/wave2.en-ja.csv")
    assert criteria(cli, "wmt")["esa"]["ratings"] == expected["ratings"]
    assert means(cli, "wmt", "esa") == pytest.approx(expected["system_mean"], abs=1e-6)


def test_the_published_preferences_in_a_run_with_no_reference(cli, published):
    folder, expected = published
    path = folder / "zh-en-pairwise/derived/sentences.csv"
    assert cli("score", path, "--langs=zh-en", "--out=parity", *QUICK[1:]).code == 0
    imported(cli, "parity", path)
    found = {
        f"{name}: {' against '.join(sorted([c['a'], c['b']]))}": {
            c["a"]: c["wins"],
            "tie": c["ties"],
            c["b"]: c["losses"],
        }
        for name, result in criteria(cli, "parity").items()
        for c in result["comparisons"]
    }
    assert found == expected["zh-en-pairwise"]["wins"]

"""What a report says: which system, where, and how sure."""

import pytest

SOMETIMES = '''
import numpy as np
from harness.api import Metric, hookimpl

class Questions(Metric):
    """Applies only to references that are questions."""
    name = "questions"

    def measure(self, hypothesis):
        applies = hypothesis.references[0].endswith("?")
        return (100 * (applies and hypothesis.text.endswith("?")), applies)

    def source_slices(self, sources):
        return {"asks": [source.endswith("?") for source in sources]}

class Broken(Metric):
    """Always fails."""
    name = "broken"

    def measure(self, hypothesis):
        raise RuntimeError("out of order")

@hookimpl
def harness_metrics():
    return [Questions, Broken]
'''


def shortened(sentences, words=2):
    return [" ".join(sentence.split()[:-words]) for sentence in sentences]


def test_a_clear_winner_is_named_with_its_lead(score, sentences):
    report = score(
        sentences, {"poor": shortened(sentences, 3), "good": shortened(sentences, 1)}, "--format=json"
    ).json
    assert report["findings"][0].startswith("good is significantly better than poor by chrF")
    chrf = {name: system["scores"]["chrf"] for name, system in report["systems"].items()}
    assert (chrf["good"]["rank"], chrf["poor"]["rank"]) == ([1, 1], [2, 2])
    pair = next(pair for pair in report["comparisons"] if pair["metric"] == "chrf")
    assert (pair["a"], pair["wins"], pair["losses"]) == ("poor", 0, 60)
    assert pair["delta"] == pytest.approx(chrf["poor"]["value"] - chrf["good"]["value"])
    assert pair["low"] < pair["delta"] < pair["high"] < 0


@pytest.mark.parametrize("differing", [0, 4])
def test_no_winner_is_claimed_on_too_little_evidence(score, sentences, differing):
    worse = shortened(sentences)
    report = score(
        sentences, {"a": sentences[:differing] + worse[differing:], "b": worse}, "--format=json"
    ).json
    assert report["findings"][0].startswith("This test set cannot tell a")
    assert "better" not in " ".join(report["findings"])
    assert min(pair["p"] for pair in report["comparisons"]) > (0.1 if differing else 0.999)


def test_metrics_that_disagree_are_reported(score, sentences):
    outputs = {
        "jumbled": [" ".join(reversed(line.split())) for line in sentences],
        "short": shortened(sentences),
    }
    report = score(sentences, outputs, "--format=json", metrics="wer,f").json
    (found,) = report["disagreements"]
    assert (found["a"], found["sure_of_a"], found["sure_of_b"]) == ("short", ["wer"], ["f"])
    assert any("significantly worse by F" in sentence for sentence in report["findings"])


def test_handover_advice(cli, linked_run):
    report = cli("report", linked_run, "--format=json").json
    (advice,) = report["handover"]
    engine = report["systems"]["engine"]["scores"]["chrf"]["value"]
    assert (advice["memory"], advice["fallback"], advice["threshold"]) == ("archive", "engine", 100)
    assert advice["memory_share"] == pytest.approx(100 / 3)
    assert advice["value"] == pytest.approx(advice["oracle"])
    assert 0 < advice["gain"]["low"] < advice["gain"]["value"] == pytest.approx(advice["value"] - engine)
    assert advice["hindsight"][101] == pytest.approx(engine)
    assert "Use archive for exact matches (33% of segments) and engine otherwise" in str(report["findings"])
    assert (
        "(cross-validated; 95% interval 2.3 to 4.3) in these 2 documents; that holds in 1 of the 2."
        in str(report["findings"])
    )
    assert (
        "On matches of 100%, archive is significantly better than engine in these 2 documents; "
        "that holds in 1 of the 1 concerned."
    ) in report["findings"]


def test_slices_coverage_and_calibration(cli, linked_run):
    report = cli("report", linked_run, "--format=json").json
    assert {
        kind: sum(part["segments"] for part in cut) for kind, cut in report["slices"].items()
    } == dict.fromkeys(("band", "length", "unknown", "document"), 90)
    exact = report["slices"]["band"][0]
    assert (exact["label"], exact["segments"], exact["scores"]["wer"]["archive"]["value"]) == ("100", 30, 0)
    assert (report["documents"]["best"]["archive"], report["documents"]["worst"]["archive"]) == ("old", "new")
    archive, engine = report["systems"].values()
    assert archive["coverage"]["mean"]["value"] == pytest.approx(100 / 3)
    assert archive["coverage"]["full"]["score"]["value"] == pytest.approx(100)
    assert [archive["calibration"][key] for key in ("metric", "confident", "good", "perfect")] == [
        "ts1",
        30,
        30,
        30,
    ]
    assert archive["calibration"]["correlation"] == pytest.approx(1)
    assert engine["coverage"] is engine["calibration"] is None


def test_ngrams_are_clipped_and_keep_their_spacing(cli, score):
    score(["ouvre l'objet ici"] * 3, {"a": ["l'objet l'objet"] * 3, "b": ["ouvre le truc ici"] * 3})
    first, second = cli("report", "run", "--format=json", "--full").json["ngrams"]
    leads = {pair["a"]: {lead["ngram"]: lead["right"] for lead in pair["leads"]} for pair in (first, second)}
    assert leads["a"]["l'objet"] == leads["a"]["objet"] == 3
    assert leads["b"] == {"ouvre": 3, "ici": 3}


CARRIED = [
    ("Pay 1,000.50 now", "Payez 1 000,50", "Payez 1000,50", None),
    ("%s of %s", "%2$s de %1$s", "%2$s de %1$s", None),
    ("Um 14.30", "À 14 h 30", "À 14:30", None),
    ("At 8:05", "À 8:05", "À 08:05", None),
    ("3 files", "trois fichiers", "des fichiers", None),
    ("Page 12", "صفحة ١٢", "صفحة 12", None),
    ("50% done", "50 % fait", "50% fait", None),
    ("Open {name}", "Ouvrir {name}", "Ouvrir {nom}", "lost {name}; added {nom}"),
    ("%d of %d", "%d sur %d", "%d sur", "lost %d"),
    ("Close", "Fermer", "Fermer %s", "added %s"),
    ("Version 1.5", "Version 1,5", "Version 15", "changed 1.5 to 15"),
    ("By 0.125", "De 0,125", "De 125", "changed 0.125 to 125"),
    ("Wait 30 s", "Attendez 30 s", "Attendez", "lost 30"),
]


def test_numbers_and_placeholders(cli, score):
    sources, references, outputs, faults = zip(*CARRIED, strict=True)
    report = score(references, {"a": outputs}, "--format=json", source=sources, metrics="qa").json
    assert report["systems"]["a"]["faults"] == {"critical": 6, "kinds": {"codes": 3, "number": 3}}
    lines = cli("report", "run", "--faults", "--sort=number").out.splitlines()
    assert [line.strip()[2:] for line in lines if line.strip().startswith("! ")] == list(filter(None, faults))


@pytest.mark.parametrize("questions", [0, 12])
def test_metrics_that_fail_or_apply_only_sometimes(cli, score, sentences, tmp_path, questions):
    (tmp_path / "sometimes.py").write_text(SOMETIMES, encoding="utf-8")
    lines = [f"{line}?" for line in sentences[:questions]] + sentences[questions:]
    outputs = {"asks": lines, "tells": sentences}
    result = score(
        lines, outputs, "--plugin=sometimes.py", "--format=json", source=lines, metrics="questions,broken"
    )
    assert result.code == 1
    scores = [
        system["scores"].get("questions", {}).get("value") for system in result.json["systems"].values()
    ]
    assert scores == ([100, 0] if questions else [None, None])
    if questions:
        assert result.json["slices"]["source questions"][0]["segments"] == questions
    for flags in ([], ["--full"], ["--format=html"], ["--format=markdown"], ["--format=latex"]):
        assert "out of order" in cli("report", "run", *flags).out
    rows = cli("report", "run", "--segments", "--format=json").json["segments"]
    assert rows[-1]["systems"]["asks"]["scores"] == {"questions": None}

"""`qa` in a run: its faults in every report, scoring with no reference, and the two gates."""

import csv
import json
from pathlib import Path

import pytest

from harness import api

UNITS = [
    ('Click <g id="1">Save</g> to keep it.', 'Kliknij <g id="1">Zapisz</g>, aby to zachować.'),
    ("Name: ", "Nazwa: "),
    ('Wait 15 minutes<x id="1"/>', 'Poczekaj 15 minut<x id="1"/>'),
    ("Close the window", "Zamknij to okno"),
    ("First line\nSecond line", "Pierwszy wiersz\nDrugi wiersz"),
    ('Open a <g id="1">page</g>', 'Otwórz <g id="1">stronę</g>'),
    ("Delete %s now", "Usuń teraz %s"),
]
DAMAGED = {
    0: ("Kliknij Zapisz, aby to zachować.", ["lost {1}", "lost {/1}"]),
    1: ("Nazwa:", ["changed the white space at its ends"]),
    2: ('Poczekaj 50 minut<x id="1"/>', ["changed 15 to 50"]),
    3: ("", ["has no text"]),
    4: ("Pierwszy wiersz Drugi wiersz", ["changed the number of line breaks"]),
    5: ('Otwórz <g id="1"></g>stronę', ["emptied {1}"]),
}


def write(name, *lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def xliff(name, damaged=(), units=UNITS):
    targets = [DAMAGED[place][0] if place in damaged else target for place, (_, target) in enumerate(units)]
    body = "".join(
        f'<trans-unit id="u{place}"><source>{source}</source><target>{target}</target></trans-unit>'
        for place, ((source, _), target) in enumerate(zip(units, targets, strict=True))
    )
    head = '<xliff version="1.2"><file original="app" source-language="en" target-language="pl"><body>'
    return write(name, f"{head}{body}</body></file></xliff>")


@pytest.fixture
def score(cli):
    return lambda *arguments, out="run": cli("score", *arguments, "--out", out, "--jobs=1")


@pytest.fixture
def faults(cli):
    def of(system, run="run", *flags):
        rows = cli("report", run, "--segments", "--format=json", *flags).json["segments"]
        found = {row["segment"] - 1: row["systems"][system]["faults"] for row in rows}
        return {place: [fault["description"] for fault in own] for place, own in found.items() if own}

    return of


def test_a_delivery_is_checked_with_no_reference(cli, score, faults):
    result = score(xliff("job.xlf", DAMAGED), "--fail-on-faults", "--format=json")
    assert result.code == 1
    assert "critical faults in 6 outputs of job" in result.err
    report = result.json
    assert (list(report["metrics"]), report["primary_metric"]) == (["qa"], "qa")
    assert report["systems"]["job"]["scores"]["qa"]["value"] == pytest.approx(100 / 7)
    assert report["systems"]["job"]["faults"] == {
        "critical": 6,
        "kinds": {"codes": 4, "number": 1, "empty": 1},
    }
    assert faults("job") == {place: expected for place, (_, expected) in DAMAGED.items()}
    rows = cli("report", "run", "--faults", "--format=json").json["segments"]
    assert [row["references"] for row in rows] == [[]] * 6
    assert rows[2]["systems"]["job"]["faults"] == [
        {"kind": "number", "description": "changed 15 to 50", "span": [9, 11], "severity": "critical"}
    ]
    assert rows[5]["systems"]["job"]["written"]["text"] == "Otwórz {1}{/1}stronę"
    for flags in (
        ["--faults"],
        ["--faults", "--format=csv"],
        ["--faults", "--format=markdown"],
        ["--format=html"],
    ):
        assert "changed 15 to 50" in cli("report", "run", *flags).out
    for flags in (["--full"], ["--format=latex"], ["--format=json", "--full"], ["--format=xlsx"]):
        assert cli("report", "run", *flags).code == 0


def test_a_sound_delivery_passes_the_gate(score):
    result = score(xliff("job.xlf"), "--fail-on-faults")
    assert result.code == 0
    assert "No output of job has a critical fault" in result.out
    assert score(xliff("bad.xlf", DAMAGED), out="ungated").code == 0


def test_keys_in_place_of_sources_are_pointed_out(score):
    units = [("shop.cart.pay", "Zapłać"), ("shop.cart.empty", "Pusty koszyk")]
    assert "the sources are keys such as 'shop.cart.pay'" in score(xliff("job.xlf", units=units)).err


def test_indented_xml_is_no_fault(score):
    units = [("\n    Close the window\n  ", "\n\tZamknij to okno\n\t")]
    assert score(xliff("job.xlf", units=units), "--fail-on-faults").code == 0


def po(*entries, header=""):
    lines = ['msgid ""', f'msgstr "Language: de\\n{header}"']
    return write("job.po", *lines, *entries)


def test_wrapping_and_padding_are_the_translators_own(score, faults):
    long, first, second = (
        "The patch applies to a file that has changed since it was made",
        "Der Patch gilt für eine Datei, die sich seit seiner Erstellung",
        "geändert hat",
    )
    units = [
        (f"{long}.", f"{first}\n{second}."),
        ("  Size:     ", "  Größe:   "),
        ("Password: ", "Passwort："),
        (f"{long}!", f"{first} {second}!\nAnmerkung"),
        (f"{long}\n\nStop", f"{first} {second}\nHalt"),
        ("Done\n", "Fertig"),
        ("Open", "Öffnen\n"),
    ]
    score(po(*(f"msgid {json.dumps(a)}\nmsgstr {json.dumps(b, ensure_ascii=False)}" for a, b in units)))
    breaks, ends = ["changed the number of line breaks"], ["changed the white space at its ends"]
    assert faults("job") == {3: breaks, 4: breaks, 5: ends, 6: ends}


def test_the_gate_passes_nothing_unread_in_silence(score):
    plural = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] "a"\nmsgstr[1] "b"\nmsgstr[2] ""'
    fuzzy = '#, fuzzy\nmsgid "Open"\nmsgstr "Öffnen"'
    result = score(po(fuzzy, plural), "--fail-on-faults")
    assert (result.code, "no Plural-Forms rule" in result.err) == (2, True)
    result = score(po(fuzzy, '#~ msgid "Old"\n#~ msgstr "Alt"'), "--fail-on-faults")
    assert result.code == 0
    assert "Not checked: 1 obsolete." in result.out
    assert "Fuzzy or unconfirmed in job.po: 1 translation." in result.out


def test_codes_that_were_edited_under_tracked_changes_are_the_same_codes(score, faults):
    def bold(start, end, text, element="b"):
        opening = '<bpt id="{}" rid="{}">&lt;{}&gt;</bpt>'.format(*start, element)
        return opening + text + '<ept id="{}" rid="{}">&lt;/{}&gt;</ept>'.format(*end, element)

    source = bold((1, 1), (2, 1), "Save") + " the file"
    ends = [((1, 3), (2, 9), "b"), ((5, 14), (6, 17), "b"), ((5, 14), (6, 14), "i")]
    units = [(source, bold(start, end, "Zapisz", element) + " plik") for start, end, element in ends]
    score(xliff("job.xlf", units=units))
    assert list(faults("job")) == [2]


def test_plain_text_does_not_answer_for_codes_that_it_was_never_given(score, faults):
    lines = ["Kliknij Zapisz, aby to zachować. ", "Nazwa:", "Poczekaj 15 minut", "Zamknij okno"]
    plain = write("plain.pl", *lines, "Pierwszy wiersz Drugi wiersz", "Otwórz stronę", "Usuń teraz")
    score(plain, xliff("tagged.xlf", [0]), "--ref", xliff("ref.xlf"), "--metrics=qa")
    assert faults("plain.pl") == {6: ["lost %s"]}
    assert faults("tagged.xlf") == {0: DAMAGED[0][1]}


def test_markup_that_the_reference_also_drops_is_no_fault(score, faults):
    score(xliff("job.xlf", [0, 1]), "--ref", xliff("ref.xlf", [0]), "--metrics=qa")
    assert faults("job") == {1: DAMAGED[1][1]}


def test_tmx_codes_and_missing_variants_are_faults(score, faults):
    unit = '<tu><tuv xml:lang="en"><seg>Save <ph x="1">%s</ph> now</seg></tuv>'
    unit += '<tuv xml:lang="pl"><seg>Zapisz to teraz</seg></tuv></tu>'
    unit += '<tu><tuv xml:lang="en"><seg>Close the file</seg></tuv></tu>'
    score(write("job.tmx", f'<tmx version="1.4"><header srclang="en"/><body>{unit}</body></tmx>'))
    assert faults("job") == {0: ["lost {1}"], 1: ["has no text"]}


def test_faults_are_found_on_request_in_a_run_without_qa(cli, score, faults):
    flags = xliff("job.xlf", [0, 2]), "--ref", xliff("ref.xlf"), "--metrics=chrf"
    assert score(*flags, "--format=json").json["systems"]["job"]["faults"] is None
    assert (
        cli("report", "run", "--segments", "--format=json").json["segments"][0]["systems"]["job"]["faults"]
        is None
    )
    assert faults("job", "run", "--faults") == {0: DAMAGED[0][1], 2: DAMAGED[2][1]}
    assert score(*flags, "--fail-on-faults", out="gated").code == 1
    assert cli("score", "--resume", "run", "--metrics=qa").code == 0
    assert list(faults("job")) == [0, 2]


def test_one_newly_unsound_output_is_a_regression(cli, score):
    for name, damaged in (("old", [1]), ("new", [0, 1]), ("number", [1, 2])):
        score(xliff(f"{name}.xlf", damaged), "--ref", xliff("ref.xlf"), "--metrics=chrf", out=name)
    result = cli("compare", "old", "new", "--fail-on-regression", "--format=json")
    assert (result.code, result.json["regressed"]) == (1, ["new"])
    assert [row["segment"] for row in result.json["newly_unsound"]["new"]] == [1]
    assert "newly damaged codes in 1 output, first in segment 1" in cli("compare", "old", "new").out
    assert cli("compare", "new", "old", "--fail-on-regression").code == 0
    assert cli("compare", "old", "number", "--fail-on-regression").code == 0


def test_the_findings_warn_of_a_leader_with_more_faults():
    sources = [f"Copy all of the {n} pages to the printer" for n in range(20, 50)]
    references = [f"Skopiuj wszystkie {n} stron do drukarki" for n in range(20, 50)]
    outputs = {
        "close": [f"Skopiuj wszystkie {n}0 stron do drukarki" for n in range(20, 50)],
        "safe": [f"Wyślij każdą z {n} kartek na urządzenie" for n in range(20, 50)],
    }
    report = api.score(outputs, [references], source=sources, langs="en-pl", metrics="chrf,qa", jobs=1)
    assert report.findings[1:3] == [
        "close has a critical fault in 30 of 30 outputs (number 30).",
        "Though it leads by chrF, close has significantly more outputs with a critical fault than safe (0).",
    ]
    assert report.tables()["Faults"].rows == (("close", 30, 30), ("safe", 0, 0))
    assert not any("disagree" in finding for finding in report.findings)


def test_lists_need_no_reference_and_repeats_must_agree():
    outputs = {"a": ["Otwórz plik", "Otwórz plik", "Otwórz zbiór"]}
    report = api.score(outputs, source=["Open the file"] * 3, langs="en-pl", jobs=1)
    assert (report.scores["a"]["qa"].value, report.critical_faults) == (100, {})
    (fault,) = report.segments()[2]["systems"]["a"]["faults"]
    assert (fault["kind"], fault["severity"]) == ("inconsistent", "minor")


def test_what_needs_a_reference_is_refused_without_one(score):
    assert "chrf needs a reference; add --ref" in score(xliff("job.xlf"), "--metrics=chrf").err
    assert "add --ref FILE, or --source FILE" in score(write("a.txt", "Plik"), "--langs=en-pl").err
    result = score(write("a.txt", "Plik"), "--source", write("src.txt", "File", "Page"), "--langs=en-pl")
    assert (result.code, "a.txt has 1 lines" in result.err) == (2, True)


def test_judges_rate_a_run_with_no_reference(cli, score):
    score(xliff("a.xlf"), xliff("b.xlf", [2, 3]))
    assert cli("score", "--resume", "run", "--file", f"c={xliff('c.xlf', [2])}").code == 0
    exported = cli(
        "human",
        "export",
        "run",
        "--as=csv",
        "--judges=anna",
        "--criteria=adequacy",
        "--scale=adequacy=1-4",
        "--format=json",
    )
    assert exported.code == 0, exported.err
    sheets = sorted(Path("run").rglob("*.csv"))
    for sheet in sheets:
        with sheet.open(encoding="utf-8-sig", newline="") as stream:
            head, *rows = csv.reader(stream)
        rated = [[*row[:-2], "1" if "50" in row[-3] else "4", ""] for row in rows]
        with sheet.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([head, *rated])
    assert cli("human", "import", "run", *sheets).code == 0
    means = cli("report", "run", "--format=json").json["human"]["criteria"]["adequacy"]["systems"]
    assert (means["a"]["mean"], means["c"]["mean"]) == (4, pytest.approx(25 / 7))


TBX = """<martif type="TBX" xml:lang="en"><text><body>
<termEntry><langSet xml:lang="en"><tig><term>folder</term></tig></langSet><langSet xml:lang="pl">
<tig><term>katalog</term></tig>
<tig><term>teczka</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
</langSet></termEntry>
<termEntry><descrip type="translatable">no</descrip>
<langSet xml:lang="en"><tig><term>Smart Search</term></tig></langSet></termEntry>
</body></text></martif>"""
CSV = "en,pl,status\nfolder,katalog,preferred\nfolder,teczka,forbidden\nSmart Search,,do not translate"


@pytest.mark.parametrize(("name", "content"), [("g.tbx", TBX), ("g.csv", CSV)], ids=["tbx", "csv"])
def test_a_glossary_adds_forbidden_and_missed_terms(cli, score, name, content):
    source = write(
        "src.en", "Open the folders", "Close the folder", "Use Smart Search", "Smart Search", "A folder"
    )
    output = write(
        "a.pl", "Otwórz katalogi", "Zamknij teczkę", "Użyj mądrego szukania", "Smart Search", "Ten zbiór"
    )
    write("rules.toml", "[pl]", "longest_sentence = 2")
    settings = [f"--set={metric}.glossary={write(name, content)}" for metric in ("qa", "terms")]
    flags = "--source", source, "--langs=en-pl", "--set=conformance.rules=rules.toml", "--format=json"
    scores = score(output, *settings, *flags).json["systems"]["a"]["scores"]
    assert {metric: own["value"] for metric, own in scores.items()} == {
        "qa": 80,
        "terms": 40,
        "conformance": 80,
    }
    assert api.open_run("run").tables()["Terms missed"].rows == (
        ("a", "has the forbidden 'teczka' for 'folder'", 1, 2),
        ("a", "lacks 'Smart Search', which is not to be translated", 1, 3),
        ("a", "lacks 'katalog' for 'folder'", 1, 5),
    )
    (fault,) = api.open_run("run").segments()[1]["systems"]["a"]["faults"]
    assert (fault["span"], fault["severity"]) == ([8, 14], "critical")


PLUGIN = '''
from collections import Counter
import numpy as np
from harness.api import Fault, Metric, hookimpl

class Sizes(Metric):
    """How many outputs of its system and document came in the same call."""
    name = "sizes"
    needs_reference = False
    needs_documents = uses_training = True
    batch_size = 4

    def learn(self, training):
        self.one = 1 + len(training.train)

    def statistics(self, hypotheses):
        sizes = Counter((h.system, h.document) for h in hypotheses)
        return np.array([(sizes[h.system, h.document], self.one) for h in hypotheses], float)

    def faults(self, hypothesis):
        return [Fault("shouting", "is in capitals", severity="minor")] * hypothesis.text.isupper()

@hookimpl
def harness_metrics():
    return [Sizes]
'''


def test_a_metric_gets_whole_documents_and_may_list_faults(cli, score, faults):
    rows = [
        {"source": f"Go {n}", "target": "IDŹ" if n == 1 else "Idź", "document": d}
        for n, d in enumerate("aaabcbbdd")
    ]
    files = [write(f"{name}.jsonl", *map(json.dumps, rows)) for name in "xy"]
    score(*files, "--langs=en-pl", "--plugin", write("sizes.py", PLUGIN), "--metrics=sizes")
    sizes = [row["systems"]["y"]["scores"]["sizes"] for row in api.open_run("run").segments()]
    assert sizes == [3, 3, 3, 3, 1, 3, 3, 2, 2]
    assert faults("y") == {1: ["is in capitals"]}
    refusal = cli("compare", "run", "run")
    assert (refusal.code, f"--plugin {Path('sizes.py').absolute()}" in refusal.err) == (2, True)
    assert cli("compare", "run", "run", "--plugin=sizes.py").code == 0


def test_a_metric_that_now_measures_otherwise_is_measured_again(cli, score):
    flags = "--ref", write("ref.th", "ฉันชอบกินข้าวผัด"), "--langs=en-th", "--metrics=ter"
    score(write("a.th", "ฉันชอบกินข้าวผก"), *flags)
    score("a.th", *flags, "--set=ter.asian_support=true", out="by-word")
    # As the release stored it.
    Path("by-word/statistics/ter/a.npz").replace("run/statistics/ter/a.npz")
    manifest = Path("run/run.json")
    manifest.write_text(manifest.read_text("utf-8").replace("|unit:char", ""), "utf-8")
    systems = cli("score", "--resume", "run", "--file=b=a.th", "--format=json").json["systems"]
    assert [own["scores"]["ter"]["value"] for own in systems.values()] == [12.5, 12.5]

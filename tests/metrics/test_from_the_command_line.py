import shlex
import sys
from pathlib import Path

import pytest

FILES = {
    "source.txt": "Open the toolbar\nYou should close every window now\nSave\n",
    "reference.txt": "Ouvrir la barre d'outils\nFermez toutes les fenêtres\nEnregistrer\n",
    "a.fr": "Ouvrez la barre d’outils\nVous devriez fermer chaque fenêtre\nSauver\n",
    "b.fr": "Ouvrir les outils\nFermez les fenêtres\nSauver\n",
    "glossary.csv": "French;English\nbarre d'outils;toolbar\nfenêtre;window\n",
    "rules.toml": "longest_sentence = 4\n",
    "comet/a.txt": "0.9\n0.6\n0.3\n",
    "comet/b.txt": "0.1\n0.2\n0.6\n",
    "words.py": "import sys\nfor line in open(sys.argv[1], 'rb'): print(len(line.split()))\n",
    "harness.toml": '[metrics.comet]\nkind = "imported"\nfiles = "comet"\n',
}
SCORE = shlex.split("score a.fr b.fr --ref reference.txt --langs en-fr --no-html --format json")


@pytest.fixture
def score(cli):
    Path("comet").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")

    def run(metrics, settings, *more):
        return cli(*SCORE, "--metrics", metrics, *(f"--set={setting}" for setting in settings), *more)

    return run


def test_metrics_on_request_get_intervals_and_tests(score):
    settings = ["terms.glossary=glossary.csv", "conformance.rules=rules.toml", "scorer.best=10"]
    settings.append(f"scorer.command={shlex.quote(sys.executable)} words.py {{output}}")
    result = score("terms,conformance,comet,scorer", settings, "--source", "source.txt")
    assert result.code == 0, result.err
    expected = {
        "terms": (100, 50),
        "conformance": (200 / 3, 100),
        "comet": (60, 30),
        "scorer": (100 / 3, 70 / 3),
    }
    for metric, values in expected.items():
        for system, value in zip("ab", values, strict=True):
            found = result.json["systems"][system]["scores"][metric]
            assert found["value"] == pytest.approx(value)
            assert found["low"] <= found["value"] <= found["high"]
    assert {comparison["metric"] for comparison in result.json["comparisons"]} == set(expected)
    assert "source does not conform" in result.out


def test_none_is_sacrebleus_tokeniser_of_that_name(score):
    assert (
        "|tok:none|"
        in score("bleu", ["bleu.tokenize=none"]).json["systems"]["a"]["scores"]["bleu"]["signature"]
    )


@pytest.mark.parametrize(
    ("metric", "setting", "message"),
    [
        ("terms", "terms.glossary=glossary.csv", "--source"),
        ("conformance", "conformance.rules=absent.toml", "absent.toml"),
        ("scorer", "scorer.best=10", "needs the option command"),
    ],
)
def test_a_metric_that_cannot_run_is_refused(score, metric, setting, message):
    result = score(metric, [setting])
    assert result.code == 2
    assert message in result.err


def test_a_metric_that_applies_to_no_segment_says_so(cli, tmp_path):
    for name, text in {"s.de": "Ein Hund\n", "r.en": "A dog\n", "terms.csv": "de,en\nHaus,house\n"}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    files = ("r.en", "--ref", "r.en", "--source", "s.de", "--set", "terms.glossary=terms.csv")
    result = cli("score", *files, "--langs", "de-en", "--metrics", "terms", "--no-html")
    assert "terms applies to none of these segments" in result.out

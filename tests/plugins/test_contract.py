"""The contract suite finds each fault that it is meant to, and explains it."""

from textwrap import dedent, indent

import pytest

from harness.api import HarnessError, check, check_plugin

MODULE = '''
import os, sys, time
from dataclasses import dataclass
from harness.api import *

class Subject({base}):
    """A plugin to check."""
    name = "subject"
{body}

@hookimpl
def {hook}():
    return [Subject]
'''
HOOKS = {"System": "harness_systems", "Metric": "harness_metrics", "CorpusSource": "harness_corpora"}


@pytest.fixture
def write(tmp_path):
    def write_plugin(base, body):
        path = tmp_path / "subject.py"
        path.write_text(
            MODULE.format(base=base, body=indent(dedent(body), "    "), hook=HOOKS[base]), "utf-8"
        )
        return path

    return write_plugin


def failures(cli, path, *flags):
    result = cli("check", path, "--format", "json", *flags)
    assert result.code == 1
    return {check["check"]: check["failure"] for check in result.json["checks"] if check["failure"]}


def failures_from_python(path):
    return {
        each["check"]: each["failure"] for each in check("subject", plugin=path)["checks"] if each["failure"]
    }


def test_a_sound_plugin_passes_whatever_it_prints(cli, write):
    path = write("System", "def translate(self, segment): print('[noise'); return segment.source")
    result = cli("check", "subject", "--plugin", path)
    assert result.code == 0
    assert "0 failed" in result.out
    assert "noise" not in result.out


def test_faults_of_a_system_are_each_explained(write):
    path = write(
        "System",
        """
        @dataclass(frozen=True)
        class Options:
            size: int = 3
        def train(self, training): self.first = training.train[0].target
        def save(self): return {"words": {"a set"}}
        def translate_batch(self, segments):
            texts = [segment.source.split()[0].encode("latin-1").decode("latin-1") for segment in segments]
            return [Translation(text, alternatives=(Alternative("", 1),)) for text in reversed(texts)]
        """,
    )
    found = failures_from_python(path)
    assert "size has no help" in found.pop("declares its options")
    assert "keep the order" in found.pop("keeps order, whatever the batch")
    assert "on '': IndexError: list index out of range (subject.py, line" in found.pop("takes empty text")
    assert "UnicodeEncodeError" in found.pop("takes odd text")
    assert "must start with" in found.pop("ranks its own text first")
    assert "needs_train" in found.pop("does without training pairs, or says it needs them")
    assert "what JSON can hold" in found.pop("is the same after save and load, if it has them")
    assert not found


@pytest.mark.parametrize(
    ("body", "check", "explanation"),
    [
        (
            "def translate_batch(self, segments): return segments[1:]",
            "one output per",
            "9 translations for 10",
        ),
        ("def translate(self, segment): pass", "one output per", "returned NoneType"),
        ("def translate(self, segment): return os.urandom(4).hex()", "twice", "the second time"),
        ("def translate(self, segment): return segment.source or sys.exit(0)", "empty text", "SystemExit: 0"),
    ],
)
def test_a_system_with_wrong_answers_fails(write, body, check, explanation):
    found = failures_from_python(write("System", body))
    assert any(check in title and explanation in failure for title, failure in found.items()), found


@pytest.mark.parametrize(
    ("body", "check", "explanation"),
    [
        ("def translate(self, segment): return str(hash(segment.source))", "new process", "avoid hash()"),
        ("def translate(self, segment): os._exit(7)", "one output per", "status 7"),
        ("def translate(self, segment): return segment.source or time.sleep(999)", "empty", "no answer in 4"),
        ("not Python", "loads", "did not load: NameError"),
    ],
)
def test_a_system_that_misbehaves_fails(cli, write, body, check, explanation):
    found = failures(cli, write("System", body), *(["--timeout", 4] if "sleep" in body else []))
    assert any(check in title and explanation in failure for title, failure in found.items()), found


def test_faults_of_a_metric_are_each_explained(cli, write):
    path = write(
        "Metric",
        """
        def measure(self, hypothesis):
            [reference] = hypothesis.references
            return 1 - 0.5 * (hypothesis.text == reference) / len(hypothesis.text.strip())
        """,
    )
    found = failures(cli, path)
    assert "multiply by 100" in found.pop("scores from 0 to 100")
    assert "higher_is_better = False" in found.pop("prefers the right translation")
    assert "ZeroDivisionError" in found.pop("takes empty text")
    assert "ValueError" in found.pop("takes several references")
    assert not found


def test_a_metric_that_looks_across_rows_fails(write):
    path = write(
        "Metric",
        """
        def statistics(self, hypotheses): return [[len(hypotheses), 1] for _ in hypotheses]
        def score(self, sums): return 50 * sums[:, 0] / sums[:, 0].max()
        """,
    )
    assert set(failures_from_python(path)) == {
        "keeps order, whatever the batch",
        "scores many sums at once",
    }


def test_a_corpus_in_the_order_of_a_set_fails(cli, write):
    body = "def load(self, languages): return list({Pair(f'word {n}', f'mot {n}') for n in range(99)})"
    assert list(failures(cli, write("CorpusSource", body), "--langs", "en-fr")) == [
        "gives the same answers in a new process"
    ]


def test_pytest_gets_the_explanations_and_gives_the_options(write):
    path = write(
        "System",
        """
        @dataclass(frozen=True)
        class Options:
            sure: float = option(help="The confidence.")
        def translate(self, segment): return Translation("", confidence=self.options.sure)
        """,
    )
    with pytest.raises(AssertionError, match=r"confidence of 80\.0, which must be from 0 to 1"):
        check_plugin("subject", {"sure": 80}, plugins=[path])
    with pytest.raises(HarnessError, match="needs the option sure"):
        check_plugin("subject", plugins=[path])


def test_an_unknown_name_is_refused(cli):
    result = cli("check", "fuzy")
    assert result.code == 2
    assert "Did you mean 'fuzzy'" in result.err

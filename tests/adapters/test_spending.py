"""Paying once, `--dry-run` and `--budget`."""

import os
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path
from random import Random

import pytest

from harness import api

DATA = ["--test", "test.tsv", "--langs", "en-fr"]


@pytest.fixture(autouse=True)
def _files(cli):
    Path("test.tsv").write_text("Open it\tOuvrir\nClose\tFermer\n")
    Path("in.txt").write_text("Open it\nSave\nSave\n")
    Path("terms.tsv").write_text("en\tfr\nOpen\tOuvrir\n")
    Path("rates.toml").write_text('currency = "EUR"\n[engines]\ndeepl = 100000\n')


@pytest.fixture
def paying(cli, service):
    def command(name, *flags):
        own = (
            ["in.txt", "--system"] if name == "translate" else ["--metrics", "ser", "--no-html", "--systems"]
        )
        return cli(name, *own, "deepl", *DATA, f"--set=deepl.url={service.url}", "--format", "json", *flags)

    return command


def store():
    return Path(os.environ["HARNESS_PAID_FOLDER"], "answers.sqlite")


def test_what_one_command_paid_for_serves_the_next_and_the_report_gives_its_age(paying, service):
    assert paying("translate").code == 0
    with closing(sqlite3.connect(store())) as database, database:
        database.execute("UPDATE answers SET received = received - 40 * 86400")
    second = paying("run")
    assert service.translated == ["Open it", "Save", "Close"]
    assert "sending 5 characters in 1 segment" in second.err
    [note] = [note for note in second.json["notes"] if "Reused 1 stored answer" in note]
    assert "(40 days old)" in note
    assert os.name == "nt" or stat.S_IMODE(store().stat().st_mode) == 0o600
    assert "Reused" not in paying("run", "--fresh").out
    assert service.translated[3:] == ["Open it", "Close"]


def test_an_answer_serves_only_the_same_question(service):
    def sent(languages=("en", "fr"), options=(), **settings):
        before, training = len(service.translated), api.Training(api.Languages(*languages))
        with api.train("openai", training, service.options("openai") | dict(options), **settings) as engine:
            assert engine.translate(["Open"])[0].text == "OPEN"
        return len(service.translated) - before

    assert [sent(), sent(), sent(options={"retries": 1})] == [1, 0, 0]
    others = [
        {"options": {"model": "n"}},
        {"languages": ("en", "de")},
        {"glossary": "terms.tsv"},
        {"seed": 1},
    ]
    assert [sent(**other) for other in others] == [1] * 4


def test_over_many_commands_with_failures_each_text_is_paid_for_once(service):
    random, words = Random(1), [f"word {number}" for number in range(30)]
    service.fault = lambda request: random.random() < 0.3 and (200, {"translatedText": []})
    for _ in range(8):
        asked = random.choices(words, k=12)
        with service.translator("libretranslate", batch_size=3) as engine:
            for word, found in zip(asked, engine.translate(asked), strict=True):
                assert found.error or found.text == word.upper()
    assert len(service.translated) == len(set(service.translated)) > 20


def test_a_store_that_cannot_be_used_is_named_and_stops_nothing(paying):
    store().parent.mkdir(parents=True)
    store().write_text("not a database, and long enough to show that")
    result = paying("translate")
    assert (result.code, result.err.count("answers.sqlite")) == (0, 1)


@pytest.mark.parametrize(("command", "characters"), [("run", 12), ("sweep", 12), ("translate", 11)])
def test_a_dry_run_or_a_small_budget_sends_and_writes_nothing(paying, service, command, characters):
    before = set(Path().iterdir())
    flags = ["--out", "out.txt"] if command == "translate" else []
    found = paying(command, *flags, "--dry-run", "--rates", "rates.toml").json
    assert (found["characters"], found["price"]) == (characters, pytest.approx(characters / 10))
    refused = paying(command, *flags, "--budget", "1", "--rates", "rates.toml")
    assert (refused.code, "--budget is 1.00 EUR" in refused.err) == (2, True)
    assert (service.requests, set(Path().iterdir())) == ([], before)


def test_only_what_is_not_stored_counts_and_the_price_needs_no_key(paying, service, monkeypatch):
    assert paying("translate", "--budget", "10").code == 2
    assert paying("translate", "--budget", "11").code == 0
    monkeypatch.delenv("DEEPL_AUTH_KEY")
    found = api.estimate(
        api.run, test="test.tsv", langs="en-fr", systems="deepl", settings={"deepl": {"url": service.url}}
    )
    assert (found.characters, found.charges[0].stored, found.price) == (5, 1, None)
    assert "DEEPL_AUTH_KEY" in found.notes[0]


def test_a_budget_in_money_needs_every_price(paying):
    Path("rates.toml").write_text("[engines]\ngoogle = 20\n")
    assert "needs the price of deepl" in paying("translate", "--budget", "9", "--rates", "rates.toml").err


def test_a_file_that_was_stopped_is_finished_without_paying_again(cli, service):
    words = [f"word {number}" for number in range(6)]
    Path("a.pot").write_text("".join(f'msgid "{word}"\nmsgstr ""\n\n' for word in words))
    engine = ["--system=libretranslate", f"--set=libretranslate.url={service.url}"]
    command = ["translate", *engine, "--set=libretranslate.batch_size=2", *DATA, "a.pot", "--out=a.po"]
    service.fault = lambda request: len(service.translated) >= 4 and (403, {"error": "Invalid API key"})
    assert (cli(*command).code > 0, service.translated) == (True, words[:4])
    service.fault = lambda request: None
    assert (cli(*command).code, service.translated) == (0, words)
    assert api.read_outputs("a.po", api.Languages("en", "fr")) == [word.upper() for word in words]


@pytest.mark.parametrize("kind", ["openai", "azure"])
def test_the_budget_counts_prompts_tags_and_terms(cli, service, kind):
    Path("in.txt").write_text("Open <b>%s</b>\n")
    options = [f"--set={kind}.{name}={value}" for name, value in service.options(kind).items()]
    command = ["translate", "in.txt", "--system", kind, *options, *DATA, "--glossary=terms.tsv"]
    characters = cli(*command, "--dry-run", "--format=json").json["characters"]
    assert (cli(*command, "--budget", characters - 1).code, service.requests) == (2, [])
    cli(*command, "--budget", characters)
    [body] = [request.body for request in service.requests]
    sent = [turn["content"] for turn in body["messages"]] if kind == "openai" else [body[0]["Text"]]
    assert characters == len("".join(sent)) > 60


def test_a_dry_run_starts_no_program(cli):
    Path("engine.py").write_text("open('started', 'w')")
    result = cli("translate", "in.txt", f"--command=mine='{sys.executable}' engine.py", *DATA, "--dry-run")
    assert (result.code, "sends_to" in result.out, Path("started").exists()) == (0, True, False)

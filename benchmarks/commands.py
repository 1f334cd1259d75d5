"""The commands that no other group times."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import calls
from benchmarks.targets import Row, within
from benchmarks.timing import COMMAND, Clock, Timing

DEFAULT = "jupyterlab"
_LANGUAGES = "ar cs de es fr it ja ko nl pl ru zh_Hans"


def start_up(clock: Clock) -> Iterator[Row]:
    for word in ("--help", "list"):
        yield within(word, clock.time(calls.command(word)), 0.3)


def authoring(clock: Clock) -> Iterator[Row]:
    yield Row("new system", {COMMAND: clock.do(calls.command("new", "system", "mine"))})
    for plugin in ("chrf", "hybrid"):
        yield Row(f"check {plugin}", clock.time(calls.check(plugin)))


def series(clock: Clock) -> Iterator[Row]:
    for name, corpus in (
        ("default corpus", DEFAULT),
        ("postgres-de-en", clock.data / "corpora/postgres-de-en"),
    ):
        grid = calls.sweep(
            corpus, systems="fuzzy,marker,hybrid", train_sizes="1000,all", both_directions=True
        )
        yield Row(f"sweep: {name}, 4 runs of 3 systems", clock.time(grid))
        for experiment in ("carl-hansen", "gough-way"):
            yield Row(f"experiment {experiment}: {name}", clock.time(calls.experiment(experiment, corpus)))
        lexicon = calls.command("lexicon", clock.new_path(".xlsx"), system="marker", corpus=corpus)
        yield Row(f"lexicon: {name}", {COMMAND: clock.do(lexicon)})


def decision(clock: Clock) -> Iterator[Row]:
    """The three commands of the manual. The first, which downloads Wagtail, is not timed."""
    project, out = clock.new_path(), clock.new_path()
    install = ["-m", "pip", "install", "--no-deps", "--target", project, "wagtail==8.1.1"]
    clock.program(Path(sys.executable).name, *install, once=True)
    rates = Path(__file__).parents[1] / "docs/rates-example.toml"
    languages = [f"--langs=en-{language}" for language in _LANGUAGES.split()]
    flags = {"corpus": project / "wagtail", "systems": "edgar,hybrid", "rates": rates, "out": out}
    swept = clock.do(calls.command("sweep", *languages, **flags))
    drawn = clock.do(calls.command("report", out, out=clock.new_path(".xlsx")))
    both = Timing(swept.seconds + drawn.seconds, max(swept.megabytes, drawn.megabytes))
    yield within(
        "sweep and report: Wagtail in 12 languages, edgar and hybrid, with rates", {COMMAND: both}, 120
    )

"""The commands that no other group times."""

from collections.abc import Iterator

from benchmarks import calls
from benchmarks.targets import Row, within
from benchmarks.timing import COMMAND, Clock

DEFAULT = "jupyterlab"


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

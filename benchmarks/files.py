"""Readers, report formats and judging sheets."""

import csv
import random
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from benchmarks.timing import Clock, Row, Timing, faster, tenfold, within

_READ = (
    "import sys; from harness import api; print(len(api.read_pairs(sys.argv[1], api.Languages('en', 'fr'))))"
)
_TOOLKIT = """
import sys
from translate.storage.tmx import tmxfile
print(len([(unit.source, unit.target) for unit in tmxfile(open(sys.argv[1], "rb"), "en", "fr").units]))
"""


def readers(clock: Clock) -> Iterator[Row]:
    pairs = clock.data / "corpora/large-en-fr/train.tsv.gz"
    for suffix in (".tsv", ".csv", ".jsonl", ".xlsx", ".po", ".xlf", ".tmx"):
        path = clock.new_path(suffix)
        yield Row(
            f"corpus convert: 318,072 pairs to {suffix}",
            clock.harness("corpus", "convert", pairs, path, "--langs", "en-fr", once=True),
        )
        ours = clock.python(_READ, path)
        if suffix == ".tmx" and find_spec("translate"):
            peer = clock.python(_TOOLKIT, path)
            yield faster("read_pairs: .tmx", ours, "translate-toolkit", peer, 2)
            share = ours.megabytes / peer.megabytes
            yield Row(
                "read_pairs: .tmx, memory",
                ours,
                f"{share:.0%} of translate-toolkit's; at most 25%",
                share / 0.25,
            )
        else:
            yield Row(f"read_pairs: {suffix}", ours)
    for command in (["show"], ["split"]):
        place = [clock.new_path()] if command == ["split"] else []
        timing = clock.harness("corpus", *command, pairs.parent, *place, once=True)
        yield Row(f"corpus {command[0]}: large-en-fr", timing)


def _ten_systems(clock: Clock) -> Path:
    wmt, run = clock.data / "wmt", clock.new_path()
    outputs = [*sorted((wmt / "systems").iterdir()), wmt / "ref.B.en"]
    test = ["--ref", wmt / "ref.A.en", "--source", wmt / "source.de", "--langs", "de-en"]
    clock.harness("score", *outputs, *test, "--out", run, once=True)
    return run


def reports(clock: Clock) -> Iterator[Row]:
    run = _ten_systems(clock)
    for format in ("terminal", "json", "html", "markdown", "latex", "csv", "xlsx"):
        yield within(
            f"report: 10 systems, 1,984 segments, {format}",
            clock.harness("report", run, "--format", format),
            2,
        )
    yield within("report --segments", clock.harness("report", run, "--segments"), 2)
    yield within(
        "api.open_run",
        clock.python("import sys; from harness import api; str(api.open_run(sys.argv[1]))", run),
        2,
    )
    yield Row("compare", clock.harness("compare", run, run))


def judgements(clock: Clock) -> Iterator[Row]:
    def import_and_report(ratings: int) -> Timing:
        """Random scores: only the time that they take is of interest."""
        run, sheet, draw = _ten_systems(clock), clock.new_path(".csv"), random.Random(0)
        systems = [path.stem for path in (run / "outputs").iterdir()]
        items = [
            (judge, system, segment)
            for judge in "ABC"
            for system in sorted(systems)
            for segment in range(1, 1985)
        ]
        with sheet.open("w", newline="", encoding="utf-8") as stream:
            rows = [(*item, draw.randrange(5)) for item in draw.sample(items, ratings)]
            csv.writer(stream).writerows([("judge", "system", "segment", "accuracy"), *rows])
        steps = [
            clock.harness("human", "import", run, sheet, "--first-segment", 1, once=True),
            clock.harness("report", run, once=True),
        ]
        return Timing(sum(step.seconds for step in steps), max(step.megabytes for step in steps), "")

    yield Row(
        "human export", clock.harness("human", "export", _ten_systems(clock), "--judges", "a,b,c", once=True)
    )
    small, large = import_and_report(5_000), import_and_report(50_000)
    yield within("human import and report: 50,000 ratings", large, 5)
    yield tenfold("human import and report: 10× the ratings", small, large)

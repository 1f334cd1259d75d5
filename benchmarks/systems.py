"""The time and memory of training and translating."""

import json
from collections.abc import Iterator

from benchmarks import calls
from benchmarks.quality import MEMORIES, score_rows
from benchmarks.targets import Row, tenfold, within
from benchmarks.timing import COMMAND, Clock, Timings
from harness import api

_LIMITS_ALONE: dict[str, tuple[float, ...]] = {"marker": (40,), "edgar": (40,), "hybrid": (30, 2)}
"""Seconds and gigabytes on office-en-fr, where Moses takes 60 s."""
_PAPERS = ("copy", *MEMORIES, "marker-2004", "edgar-1999", "marker", "edgar", "linked")


def default_run(clock: Clock) -> Iterator[Row]:
    uncompiled = clock.time(calls.command("run"), once=True, NUMBA_CACHE_DIR=str(clock.new_path()))
    yield within("run, the first time", uncompiled, 60)
    clock.do(calls.run())
    yield within("run", clock.time(calls.run()), 8)
    yield within("run, without hybrid", clock.time(calls.run(systems=",".join(_PAPERS))), 10)


def each_system(clock: Clock) -> Iterator[Row]:
    clock.do(calls.run())
    for name in (*_PAPERS, "hybrid"):
        flags = {"systems": name, "metrics": "bleu,chrf", "no_html": True}
        yield Row(f"default corpus: {name} alone", clock.time(calls.run(**flags), once=True))
        timings = clock.time(calls.run(corpus=clock.data / "corpora/office-en-fr", **flags), once=True)
        yield within(f"office-en-fr: {name} alone", timings, *_LIMITS_ALONE.get(name, ()))


def saved_systems(clock: Clock) -> Iterator[Row]:
    corpus, line = clock.data / "corpora/office-en-fr", clock.new_path(".txt")
    line.write_text("Click the button to open the selected file.\n", encoding="utf-8")
    parts = clock.new_path()
    clock.do(calls.command("corpus", "split", corpus, parts))
    for name in _LIMITS_ALONE:
        model = clock.new_path(".model")
        saving = clock.do(calls.command("translate", corpus=corpus, system=name, save=model))
        yield Row(f"translate --save: {name}, office-en-fr", {COMMAND: saving})
        for size, text in (("one line", line), ("2,104 lines", parts / "test.en")):
            yield Row(f"translate --model: {name}, {size}", clock.time(calls.translate(model, text)))


def files(clock: Clock) -> Iterator[Row]:
    """Test and dev, made up to 10,000 units with training sentences: as they are, or with one word changed."""
    folder, model = clock.data / "corpora/office-en-fr", clock.new_path(".model")
    clock.do(calls.command("translate", corpus=folder, system="hybrid", save=model))
    corpus = api.load_corpus(folder)
    known, held_out = (
        {pair.source for pair in corpus.train},
        [pair.source for pair in (*corpus.test, *corpus.dev)],
    )
    changed = [source.replace(" the ", " this ", 1) for source in sorted(known)]
    for name, sources in {
        "a quarter new": [*held_out, *sorted(known)[::5]],
        "all new": [source for source in (*held_out, *changed) if source not in known],
    }.items():
        strings = [json.dumps(source, ensure_ascii=False) for source in dict.fromkeys(sources)][:10_000]
        template = clock.new_path(".pot")
        template.write_text("".join(f'msgid {string}\nmsgstr ""\n\n' for string in strings), encoding="utf-8")
        call = calls.command("translate", template, model=model, out=clock.new_path(".po"))
        yield within(
            f"translate --out: hybrid, {len(strings):,} units, {name}", clock.time(call, once=True), 30
        )


def growth(clock: Clock) -> Iterator[Row]:
    def of(train: int, test: int) -> Timings:
        corpus = clock.data / "corpora/office-en-fr"
        return clock.time(calls.run(corpus=corpus, train_size=train, test_size=test), once=True)

    small = of(5_000, 200)
    yield tenfold("run: 10× the training data (5,000 to 50,000)", small, of(50_000, 200))
    yield tenfold("run: 10× the test set (200 to 2,000)", small, of(5_000, 2_000))


def large_corpus(clock: Clock) -> Iterator[Row]:
    timings = clock.time(calls.run(corpus=clock.data / "corpora/large-en-fr"))
    yield within("large-en-fr: all systems", timings, 360, 6)
    yield from score_rows("large-en-fr", timings[COMMAND].json["systems"])

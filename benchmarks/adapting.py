"""Learning corrections, and adapting engines with `fused`."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import calls
from benchmarks.targets import Row, within
from benchmarks.timing import COMMAND, Clock
from harness import api

_WMT_TEST = 4
"""Every fourth segment of WMT is for testing, and the others are the memory."""


def learning(clock: Clock) -> Iterator[Row]:
    corpus, edited = clock.data / "corpora/office-en-fr", clock.new_path(".tsv")
    _write_pairs(
        edited, [("en", "fr"), *((pair.source, pair.target) for pair in api.load_corpus(corpus).test[:100])]
    )
    for name in ("hybrid", "marker", "edgar", "linked", "fuzzy"):
        model = clock.new_path(".model")
        clock.do(calls.command("translate", corpus=corpus, system=name, save=model))
        timings = clock.time(calls.learn(model, edited, clock.new_path(".model")))
        yield within(f"translate --learn: 100 pairs, {name} on office-en-fr", timings, 2)


def fused(clock: Clock) -> Iterator[Row]:
    corpora, baselines = clock.data / "corpora", clock.data / "baselines"
    t5 = baselines / "small-en-fr/t5-small.txt"
    yield from _beside_its_parts(clock, "small-en-fr, t5-small", t5, 3, corpus=corpora / "small-en-fr")
    for engine in (
        *(baselines / "office-en-fr").glob("t5*"),
        *(baselines / "office-en-es").glob("apertium*"),
    ):
        name = engine.parent.name
        yield from _beside_its_parts(clock, f"{name}, {engine.stem}", engine, -0.3, corpus=corpora / name)
    wmt, train, test = clock.data / "wmt", clock.new_path(".tsv"), clock.new_path(".tsv")
    pairs = list(zip(api.read_lines(wmt / "source.de"), api.read_lines(wmt / "ref.A.en"), strict=True))
    _write_pairs(train, [pair for place, pair in enumerate(pairs) if place % _WMT_TEST])
    _write_pairs(test, pairs[::_WMT_TEST])
    for name in ("Online-W", "LT22"):
        engine = clock.new_path(".txt")
        engine.write_text(
            "\n".join(api.read_lines(wmt / f"systems/{name}.en")[::_WMT_TEST]), encoding="utf-8"
        )
        yield from _beside_its_parts(
            clock, f"WMT, {name}", engine, -0.3, train=train, test=test, langs="de-en"
        )


def _beside_its_parts(clock: Clock, work: str, engine: Path, gain: float, **corpus: object) -> Iterator[Row]:
    """The engine is a file, so its own time does not count."""
    flags = {**corpus, "file": f"engine={engine}", "metrics": "bleu", "no_html": True, "format": "json"}
    alone = clock.do(calls.command("run", systems="hybrid", **flags))
    timing = clock.do(calls.command("run", systems="fused", set="fused.engine=engine", **flags))
    systems = alone.json["systems"] | timing.json["systems"]
    bleu = {name: entry["scores"]["bleu"]["value"] for name, entry in systems.items()}
    target, scores = (
        max(bleu["hybrid"], bleu["engine"]) + gain,
        ", ".join(f"{n} {s:.1f}" for n, s in bleu.items()),
    )
    yield Row(f"fused: {work}", {}, f"BLEU: {scores}; target {target:.1f}", target / bleu["fused"])
    if gain > 0:
        ratio = timing.seconds / alone.seconds
        yield Row(f"fused: {work}, time", {COMMAND: timing}, f"{ratio:.1f}× hybrid's; at most 2×", ratio / 2)


def _write_pairs(path: Path, pairs: list[tuple[str, str]]) -> None:
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")

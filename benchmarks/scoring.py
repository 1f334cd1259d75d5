"""Metrics beside sacrebleu and jiwer. A peer that gives another number stops the benchmark."""

import re
from collections.abc import Iterator
from math import isclose
from pathlib import Path

from benchmarks.timing import Clock, Row, Timing, faster, tenfold, within

MOST_OVERHEAD = 0.4
_API = """
import sys
from harness import api
api.score(sys.argv[3:], [sys.argv[1]], langs="de-en", metrics=sys.argv[2], no_html=True)
"""


def _files(clock: Clock) -> tuple[Path, list[Path]]:
    return clock.data / "wmt/ref.A.en", sorted((clock.data / "wmt/systems").iterdir())


def _score(
    clock: Clock, reference: Path, outputs: list[Path], metrics: str, *flags: str, once: bool = False
) -> Timing:
    common = ["--ref", reference, "--langs", "de-en", "--metrics", metrics, "--format", "json"]
    return clock.harness("score", *outputs, *common, *(flags or ["--no-html"]), once=once)


def _agree(ours: Timing, system: Path, metric: str, theirs: float) -> None:
    value = ours.json["systems"][system.stem]["scores"][metric]["value"]
    if not isclose(value, theirs, abs_tol=1e-4):
        raise AssertionError(f"{metric} of {system.stem}: ours is {value}, the peer's {theirs}")


def against_peers(clock: Clock) -> Iterator[Row]:
    reference, outputs = _files(clock)
    for metrics, target in (("bleu,chrf", 2), ("bleu,chrf,ter", 10)):
        ours = _score(clock, reference, outputs, metrics)
        paired = [reference, "-i", *outputs, "-m", *metrics.split(","), "--paired-bs", "-f", "text", "-w", 6]
        peers = [clock.program("sacrebleu", *paired, "--paired-jobs", jobs, once=True) for jobs in (1, 2)]
        for output in outputs:
            # A cell reads `33.699111 (33.677 ± 1.03)`. With --paired-bs, sacrebleu 2.6 cannot print JSON.
            line = next(line for line in peers[0].out.splitlines() if str(output) in line)
            for metric, theirs in zip(metrics.split(","), re.findall(r"([\d.]+) \(", line), strict=True):
                _agree(ours, output, metric, float(theirs))
        peer = min(peers, key=lambda timing: timing.seconds)
        yield faster(f"score: 9 systems, {metrics}", ours, "sacrebleu", peer, target)
        yield faster(
            f"api.score: 9 systems, {metrics}",
            clock.python(_API, reference, metrics, *outputs),
            "sacrebleu",
            peer,
            target,
        )
    one = outputs[0]
    for metric, name, scale, peer in (
        ("bleu", "sacrebleu", 1, clock.program("sacrebleu", reference, "-i", one, "-b", "-w", 6)),
        ("wer", "jiwer", 100, clock.program("jiwer", "-r", reference, "-h", one)),
    ):
        ours = _score(clock, reference, [one], metric)
        _agree(ours, one, metric, scale * float(peer.out))
        extra = ours.seconds - peer.seconds
        remark = f"{extra:+.2f} s over {name} ({peer.seconds:.2f} s); at most {MOST_OVERHEAD} s"
        yield Row(f"score: 1 system, {metric}", ours, remark, extra / MOST_OVERHEAD)


def each_metric(clock: Clock) -> Iterator[Row]:
    reference, outputs = _files(clock)
    everything = _score(clock, reference, outputs, "all")
    yield Row("score: 9 systems, all metrics", everything)
    for metric in everything.json["systems"][outputs[0].stem]["scores"]:
        yield Row(f"score: 9 systems, {metric}", _score(clock, reference, outputs, metric, once=True))


def _repeated(clock: Clock, path: Path, segments: int, mark: str = "") -> Path:
    """The file's lines over and over, each made distinct so that nothing is saved by their being equal."""
    lines = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    copy = clock.new_path(".en")
    with copy.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{lines[n % len(lines)]} {n}{mark}\n" for n in range(segments))
    return copy


def growth(clock: Clock) -> Iterator[Row]:
    reference, outputs = _files(clock)

    def sized(segments: int, systems: int) -> Timing:
        files = [
            _repeated(clock, outputs[n % len(outputs)], segments, "." * (n // len(outputs)))
            for n in range(systems)
        ]
        return _score(clock, _repeated(clock, reference, segments), files, "bleu,chrf,ter", once=True)

    yield tenfold("score: 10× the segments (5,000 to 50,000)", sized(5_000, 2), sized(50_000, 2))
    yield tenfold("score: 10× the systems (3 to 30)", sized(2_000, 3), sized(2_000, 30))


def a_million(clock: Clock) -> Iterator[Row]:
    reference, outputs = _files(clock)
    files = [_repeated(clock, path, 1_000_000) for path in (reference, outputs[0])]
    timing = _score(clock, files[0], files[1:], "all", "--seed", "1", once=True)
    yield within("score: 1,000,000 segments, all metrics, with the page", timing, gigabytes=4)

"""Metrics beside sacrebleu and jiwer. A peer that gives another number stops the benchmark."""

import re
from collections.abc import Iterator
from math import isclose
from pathlib import Path
from typing import Any

from benchmarks import calls
from benchmarks.outputs import SEGMENTS, sized, wmt
from benchmarks.targets import Row, faster, little_over, tenfold, within
from benchmarks.timing import Clock, Timing, Timings

MOST_OVERHEAD = 0.4
LARGE = 20_000


def _score(clock: Clock, outputs: list[Path], reference: Path, metrics: str) -> Timings:
    return clock.time(calls.score(outputs, reference, metrics=metrics, no_html=True))


def _latest_scores(clock: Clock) -> dict[str, Any]:
    systems = clock.do(calls.command("report", "latest", format="json")).json["systems"]
    return {name: system["scores"] for name, system in systems.items()}


def _agree(scores: dict[str, Any], output: Path, metric: str, theirs: float) -> None:
    ours = scores[output.stem][metric]["value"]
    if not isclose(ours, theirs, abs_tol=1e-4):
        raise AssertionError(f"{metric} of {output.stem}: ours is {ours}, the peer's {theirs}")


def nine_systems(clock: Clock) -> Iterator[Row]:
    outputs, reference = wmt(clock)
    for metrics, target in (("bleu,chrf", 2), ("bleu,chrf,ter", 10)):
        ours, scores = _score(clock, outputs, reference, metrics), _latest_scores(clock)
        paired = [reference, "-i", *outputs, "-m", *metrics.split(","), "--paired-bs", "-f", "text", "-w", 6]
        peers = [clock.program("sacrebleu", *paired, "--paired-jobs", jobs, once=True) for jobs in (1, 2)]
        for output in outputs:
            # A cell reads `33.699111 (33.677 ± 1.03)`. With --paired-bs, sacrebleu 2.6 cannot print JSON.
            line = next(line for line in peers[0].out.splitlines() if str(output) in line)
            for metric, theirs in zip(metrics.split(","), re.findall(r"([\d.]+) \(", line), strict=True):
                _agree(scores, output, metric, float(theirs))
        peer = min(peers, key=lambda timing: timing.seconds)
        yield faster(f"score: 9 systems, {metrics}", ours, "sacrebleu", peer, target)


def _peer(clock: Clock, metric: str, output: Path, reference: Path) -> tuple[str, Timing] | None:
    """Its name and time, once it has agreed with the latest run."""
    if metric == "wer":
        name, scale, timing = "jiwer", 100, clock.program("jiwer", "-r", reference, "-h", output)
    elif metric in ("bleu", "chrf", "ter"):
        flags = ["-i", output, "-m", metric, "-b", "-w", 6]
        name, scale, timing = "sacrebleu", 1, clock.program("sacrebleu", reference, *flags)
    else:
        return None
    _agree(_latest_scores(clock), output, metric, scale * float(timing.out))
    return name, timing


def one_system(clock: Clock) -> Iterator[Row]:
    (output, *_), reference = wmt(clock)
    for metric in ("bleu", "wer"):
        ours, peer = _score(clock, [output], reference, metric), _peer(clock, metric, output, reference)
        assert peer is not None
        yield little_over(f"score: 1 system, {metric}", ours, *peer, MOST_OVERHEAD)


def each_metric(clock: Clock) -> Iterator[Row]:
    yield Row("score: 9 systems, all metrics", _score(clock, *wmt(clock), "all"))
    metrics = next(iter(_latest_scores(clock).values()))
    for segments in (SEGMENTS, LARGE):
        outputs, reference = sized(clock, 1, segments)
        for metric in metrics:
            work, ours = f"score: {segments:,} segments, {metric}", _score(clock, outputs, reference, metric)
            peer = _peer(clock, metric, outputs[0], reference)
            yield faster(work, ours, *peer) if peer else Row(work, ours)


def growth(clock: Clock) -> Iterator[Row]:
    def of(systems: int, segments: int) -> Timings:
        return _score(clock, *sized(clock, systems, segments), "bleu,chrf,ter")

    yield tenfold("score: 10× the segments (5,000 to 50,000)", of(2, 5_000), of(2, 50_000))
    yield tenfold("score: 10× the systems (3 to 30)", of(3, 2_000), of(30, 2_000))


def a_million(clock: Clock) -> Iterator[Row]:
    timings = clock.time(calls.score(*sized(clock, 1, 1_000_000)))
    yield within("score: 1,000,000 segments, all metrics, with the page", timings, gigabytes=4)

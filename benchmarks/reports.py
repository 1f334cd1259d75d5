"""Report formats."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import calls
from benchmarks.outputs import SEGMENTS, repeated, sized
from benchmarks.targets import Row, within
from benchmarks.timing import Clock

_FORMATS = ("terminal", "json", "html", "markdown", "latex", "csv", "xlsx")
LARGE = 20_000


def scored_run(clock: Clock, systems: int, segments: int) -> Path:
    outputs, reference = sized(clock, systems, segments)
    source, folder = repeated(clock, clock.data / "wmt/source.de", segments), clock.new_path()
    clock.do(calls.score(outputs, reference, source=source, out=folder))
    return folder


def formats(clock: Clock) -> Iterator[Row]:
    for segments, limit in ((SEGMENTS, 2), (LARGE, None)):
        folder, size = scored_run(clock, 10, segments), f"10 systems, {segments:,} segments"
        for format in _FORMATS:
            yield within(f"report: {size}, {format}", clock.time(calls.report(folder, format)), limit)
        listing = calls.report(folder, "terminal", segments=True)
        yield within(f"report --segments: {size}", clock.time(listing), limit)
        yield Row(f"compare: {size}", clock.time(calls.compare(folder, folder)))

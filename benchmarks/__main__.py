"""Run the benchmarks, print a Markdown table, and end with the worst gaps."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    adapting,
    commands,
    judging,
    matching,
    neural,
    quality,
    readers,
    reports,
    rounds,
    scoring,
    serving,
    systems,
)
from benchmarks.targets import Row
from benchmarks.timing import COMMAND, PYTHON, Clock

GROUPS = {
    "default": [commands.start_up, systems.default_run, commands.authoring],
    "peers": [scoring.nine_systems, scoring.one_system, matching.fuzzy_matching, readers.tmx_against_toolkit],
    "metrics": [scoring.each_metric],
    "quality": [quality.against_moses],
    "systems": [systems.each_system, systems.saved_systems],
    "files": [systems.files],
    "adapting": [adapting.learning, adapting.fused],
    "neural": [neural.against_generate, neural.against_fine_tuning, neural.against_hybrid],
    "series": [commands.series],
    "decision": [commands.decision],
    "readers": [readers.formats, readers.corpus_commands],
    "reports": [reports.formats],
    "human": [judging.judgements, judging.judges_page],
    "rounds": [rounds.replay],
    "server": [serving.hybrid],
    "growth": [scoring.growth, systems.growth],
    "large": [systems.large_corpus],
    "million": [scoring.a_million],
}
WORST_SHOWN = 5


def _line(row: Row) -> str:
    timings = [row.timings.get(way) for way in (COMMAND, PYTHON)]
    figures = [f"{timing.seconds:.2f} | {timing.megabytes:,.0f}" if timing else "|" for timing in timings]
    missed = " **Missed.**" if row.gap and row.gap > 1 else ""
    return f"| {row.work} | {' | '.join(figures)} | {row.remark}{missed} |"


def _print_worst(title: str, gaps: list[tuple[float, str]]) -> None:
    print(f"\n{title}:")
    for gap, work in sorted(gaps, reverse=True)[:WORST_SHOWN]:
        print(f"- {gap:.2f}: {work}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; default: all"
    )
    parser.add_argument(
        "--data", type=Path, default=Path("../shared"), help="the folder of corpora and baselines"
    )
    parser.add_argument("--repeats", type=int, default=3, help="how often to time each short command")
    arguments = parser.parse_args()
    groups = arguments.groups or list(GROUPS)
    if unknown := set(groups) - GROUPS.keys():
        parser.error(f"unknown group {unknown.pop()}; choose from {', '.join(GROUPS)}")
    if groups != ["default"] and not arguments.data.is_dir():
        parser.error(
            f"{arguments.data} is absent, and only the group 'default' can do without it; give --data"
        )
    print("| Work | Command, s | MB | Python, s | MB | Against |\n| --- | ---: | ---: | ---: | ---: | --- |")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        clock = Clock(Path(scratch), arguments.data.absolute(), arguments.repeats)
        for benchmark in (benchmark for group in groups for benchmark in GROUPS[group]):
            for row in benchmark(clock):
                print(_line(row), flush=True)
                rows.append(row)
    gaps = [(row.gap, row.work) for row in rows if row.gap is not None]
    _print_worst("Nearest to, or furthest past, their targets (above 1 is a miss)", gaps)
    both = [row for row in rows if len(row.timings) == 2]
    ratios = [(row.timings[PYTHON].seconds / row.timings[COMMAND].seconds, row.work) for row in both]
    _print_worst("Slowest from Python, as a multiple of the command's time", ratios)
    return int(any(gap > 1 for gap, _ in gaps))


raise SystemExit(main())

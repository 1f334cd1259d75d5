"""Run the benchmarks, print a Markdown table, and end with the worst gaps."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import files, scoring, systems
from benchmarks.timing import Clock, Row

GROUPS = {
    "default": [systems.default_run],
    "peers": [scoring.against_peers, systems.fuzzy_matching],
    "metrics": [scoring.each_metric],
    "quality": [systems.quality],
    "systems": [systems.each_system],
    "readers": [files.readers],
    "reports": [files.reports, files.judgements],
    "growth": [scoring.growth, systems.growth],
    "large": [systems.large_corpus],
    "million": [scoring.a_million],
}
WORST_SHOWN = 5


def _line(row: Row) -> str:
    seconds = f"{row.timing.seconds:.2f}" if row.timing else ""
    megabytes = f"{row.timing.megabytes:,.0f}" if row.timing and row.timing.megabytes else ""
    missed = " **Missed.**" if row.gap and row.gap > 1 else ""
    return f"| {row.work} | {seconds} | {megabytes} | {row.remark}{missed} |"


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
    print("| Work | Seconds | Peak MB | Against |\n| --- | ---: | ---: | --- |")
    targeted = []
    with tempfile.TemporaryDirectory() as scratch:
        clock = Clock(Path(scratch), arguments.data.absolute(), arguments.repeats)
        for benchmark in (benchmark for group in groups for benchmark in GROUPS[group]):
            for row in benchmark(clock):
                print(_line(row), flush=True)
                targeted += [(row.gap, row.work)] if row.gap is not None else []
    targeted.sort(reverse=True)
    print("\nNearest to, or furthest past, their targets (above 1 is a miss):")
    for gap, work in targeted[:WORST_SHOWN]:
        print(f"- {gap:.2f}: {work}")
    return int(any(gap > 1 for gap, _ in targeted))


raise SystemExit(main())

"""`report` and `compare`."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from harness.collector import collecting_rarely
from harness.commands import Names
from harness.defaults import Resample
from harness.errors import HarnessError
from harness.formats.rates import read_rates
from harness.plugins.request import PluginRequest, build_request
from harness.report.comparison import RunComparison, SweepComparison, compare_runs, compare_sweeps
from harness.report.publish import load_report
from harness.report.report import Report
from harness.report.request import CompareRequest
from harness.store.files import write_text
from harness.store.run import Run, find_sweep
lazy from harness.report.sweep_summary import SweepSummary


@collecting_rarely()
def open_run(folder: str | Path = "latest", *, rates: str | Path | None = None) -> Report:
    """The report of a saved run, with any judgements that it has by now, and its costs at these `rates`."""
    return load_report(Run.find_finished(folder), read_rates(rates) if rates else None)


@collecting_rarely()
def open_sweep(folder: str | Path = "latest", *, rates: str | Path | None = None) -> SweepSummary:
    """The summary of a saved sweep, and its savings at these `rates`."""
    if not (found := find_sweep(folder)):
        raise HarnessError(f"{folder} is not a sweep; name the folder that the sweep printed")
    return SweepSummary.open(found, read_rates(rates) if rates else None)


def is_sweep(folder: str | Path) -> bool:
    return find_sweep(folder) is not None


def redraw_page(report: Report, *, may_be_read_only: bool = False, **flags: Any) -> str:
    """Draw `report.html` in the run folder again, and return it."""
    page = str(report.render(**flags | {"format": "html"}))
    with suppress(OSError) if may_be_read_only else nullcontext():
        write_text(report.run.paths.html, page)
    return page


@collecting_rarely()
def compare(
    old: str | Path,
    new: str | Path,
    *later: str | Path,
    metrics: Names = None,
    pair: Mapping[str, str] | Sequence[str] | None = None,
    resample: Resample | None = None,
    **flags: Any,
) -> RunComparison | SweepComparison:
    """Test what changed between two runs or sweeps. `pair` maps a system's old name to its new one.

    Given more, oldest first, the last two are tested, and the trend is of all.
    """
    renamed = list(map("=".join, pair.items())) if isinstance(pair, Mapping) else pair or ()
    request = build_request(
        CompareRequest, "compare", {"metrics": metrics, "pair": renamed, "resample": resample}
    )
    catalog = build_request(PluginRequest, "compare", flags).setup().catalog
    names = [old, new, *later]
    sweeps = [folder for name in names if (folder := find_sweep(name))]
    if not sweeps:
        return compare_runs(list(map(Run.find_finished, names)), request, catalog)
    if len(sweeps) < len(names):
        raise HarnessError(
            f"{sweeps[0]} is a sweep, and not all of these are; name sweeps only, or runs within it"
        )
    return compare_sweeps(sweeps, request, catalog)

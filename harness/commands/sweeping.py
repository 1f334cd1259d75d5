"""`sweep`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.collector import collecting_rarely
from harness.commands import Names
from harness.corpus.request import CorpusRequest
from harness.plugins.request import PluginRequest, build_request, take_request
from harness.progress import Progress, no_progress
from harness.report.sweep_summary import SweepSummary
from harness.runs import sweep as sweeping
from harness.runs.request import RunRequest, SweepRequest, SystemsRequest
from harness.runs.sweep_plan import SweepPlan


@collecting_rarely()
def sweep(
    *corpora: str | Path,
    systems: Names = None,
    metrics: Names = None,
    train_sizes: str | Sequence[int | str] | None = None,
    vary: Mapping[str, list[Any]] | Sequence[str] | None = None,
    progress: Progress = no_progress,
    **flags: Any,
) -> SweepSummary:
    """Make a run for every point of a grid. `vary` is as {"marker.alignment": ["sequential", "scored"]}."""
    if isinstance(vary, Mapping):
        vary = [f"{option}={','.join(map(str, values))}" for option, values in vary.items()]
    flags |= {
        "corpus": corpora,
        "systems": systems,
        "metrics": metrics,
        "train_sizes": train_sizes,
        "vary": vary,
    }
    grid, chosen = take_request(SweepRequest, flags), take_request(SystemsRequest, flags)
    selection, plugins = take_request(CorpusRequest, flags), take_request(PluginRequest, flags)
    plan = SweepPlan(grid, chosen, selection, build_request(RunRequest, "sweep", flags), plugins)
    return sweeping.sweep(plan, progress)

"""`sweep`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.commands.flags import Names, joined, rest, take
from harness.corpus.request import CorpusRequest
from harness.plugins.request import PluginRequest
from harness.progress import no_progress
from harness.runs.request import RunRequest, SystemsRequest
from harness.sweeps import sweep as sweeping
from harness.sweeps.request import SweepRequest
from harness.sweeps.summary import Summary


def sweep(
    *corpora: str | Path,
    systems: Names = None,
    metrics: Names = None,
    train_sizes: Sequence[int | str] = (),
    vary: Mapping[str, Sequence[object]] | None = None,
    **flags: Any,
) -> Summary:
    """Make a run for every point of a grid. `vary` is as {"marker.alignment": ["sequential", "scored"]}."""
    flags |= {
        "corpus": corpora,
        "systems": joined(systems),
        "metrics": joined(metrics),
        "train_sizes": _listed(train_sizes),
        "vary": [f"{option}={_listed(values)}" for option, values in (vary or {}).items()],
    }
    grid, chosen = take(SweepRequest, flags), take(SystemsRequest, flags)
    selection, plugins = take(CorpusRequest, flags), take(PluginRequest, flags)
    plan = sweeping.Plan(grid, chosen, selection, rest(RunRequest, "sweep", flags), plugins)
    return sweeping.sweep(plan, no_progress)


def _listed(values: Sequence[object]) -> str:
    return values if isinstance(values, str) else ",".join(map(str, values))

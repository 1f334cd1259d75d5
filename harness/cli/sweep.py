"""`harness sweep`."""

import typer

from harness.cli.common import SOME_FAILED, TableFormat, grouped, print_json, print_sections, say
from harness.corpus.request import CorpusRequest
from harness.plugins.request import PluginRequest
from harness.runs.request import RunRequest, SweepRequest, SystemsRequest


@grouped
def sweep(
    grid: SweepRequest,
    systems: SystemsRequest,
    selection: CorpusRequest,
    request: RunRequest,
    plugins: PluginRequest,
    format: TableFormat = "terminal",
) -> None:
    """Make many runs: over corpora, directions, option values, sizes and folds."""
    from harness.cli.progress import progress_bars
    from harness.runs import sweep as sweeping
    from harness.runs.sweep_plan import SweepPlan

    with progress_bars() as progress:
        summary = sweeping.sweep(SweepPlan(grid, systems, selection, request, plugins), progress)
    if format == "json":
        print_json(summary.as_dict())
    else:
        print_sections(summary.sections(every_metric=format != "terminal"), format)
    say(f"The runs are in {summary.folder}; the table and curves are in {sweeping.PAGE} there.")
    if summary.has_failures:
        raise typer.Exit(SOME_FAILED)

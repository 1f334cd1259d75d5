"""Carrying out a sweep: its runs share one pool of workers, and each is an ordinary run folder."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.plugins.setup import ALL
from harness.progress import Progress, log
from harness.runs.planning.inputs import read_inputs, split_names
from harness.runs.planning.metrics import choose_metrics
from harness.runs.request import Supplied, SystemsRequest
from harness.runs.runner import conduct
from harness.runs.stopping import advice_on_stop, start_or_resume
from harness.store.files import file_name, write_json, write_text
from harness.store.writer import locked, new_folder, refuse_occupied
from harness.sweeps.grid import Point, points, variants
from harness.sweeps.plan import Plan, resumed
from harness.sweeps.summary import Result, Summary, results_of
from harness.workers.opening import open_pool
from harness.workers.threads import together

SUMMARY, PAGE = "summary.json", "summary.html"


def sweep(plan: Plan, progress: Progress) -> Summary:
    if not plan.request.resume:
        if plan.request.out:
            refuse_occupied(plan.request.out)
        return _carry_out(plan, lambda: plan.request.out or new_folder("sweep"), progress)
    folder = Path(plan.request.resume).absolute()
    with resumed(plan, folder) as stored:
        summary = _carry_out(stored, lambda: folder, progress)
        # Its runs have now accepted what this command line allowed, so it need not be allowed again.
        if plan.allows_anything:
            stored.write(folder)
    return summary


def _carry_out(plan: Plan, choose_folder: Callable[[], Path], progress: Progress) -> Summary:
    setup = plan.plugins.setup()
    setup.allow(*plan.named)
    systems, settings = _with_variants(plan.systems, variants(plan.grid.vary, setup))
    grid = points(plan.grid, plan.selection, setup)
    supplied = Supplied(settings)
    # Whatever is wrong with the names or options is wrong for every run, so find it before making a folder.
    first = read_inputs(grid[0].corpus, systems, plan.plugins, replace(plan.request, resume=None), supplied)
    metrics = choose_metrics(first, plan.request)
    for name in set(first.systems) - {ALL}:
        first.setup.spec("system", name)
    folder = choose_folder()
    results: dict[str, list[Result]] = {}

    def run(point: Point) -> None:
        place = folder / file_name(point.name)
        request = replace(plan.request, **start_or_resume(place))
        inputs = read_inputs(point.corpus, systems, plan.plugins, request, supplied)
        report = conduct(
            inputs, request, pool, lambda name, *state: progress(f"{point.name}: {name}", *state)
        )
        results[point.name] = results_of(point, report)
        log.info(f"{point.name}: finished ({len(results)} of {len(grid)} runs)")

    with (
        locked(folder),
        advice_on_stop("harness sweep", folder),
        open_pool(plan.request.jobs, plan.request.scheduler) as pool,
    ):
        if not plan.request.resume:
            plan.write(folder)
        # Two runs at a time already fill the gaps that one leaves; with more cores than systems, more are needed.
        together([partial(run, point) for point in grid], pool.close, most=max(2, pool.cores.number // 2))
        summary = Summary([result for point in grid for result in results[point.name]], metrics, folder)
        write_json(folder / SUMMARY, summary.as_dict())
        write_text(folder / PAGE, summary.page())
    return summary


def _with_variants(
    systems: SystemsRequest, varied: Mapping[str, dict[str, dict[str, Any]]]
) -> tuple[SystemsRequest, dict[str, dict[str, Any]]]:
    """A varied system that was named gives way to its variants. Under `all` they join it."""
    named = split_names(systems.systems, "--systems") or list(varied) or [ALL]
    for system in varied.keys() - named if ALL not in named else ():
        raise HarnessError(f"--vary names {system}, which is not in --systems; add it there")
    names = [name for system in named for name in varied.get(system, [system])]
    settings = {name: table for tables in varied.values() for name, table in tables.items()}
    return replace(systems, systems=",".join(names)), settings

"""A sweep: an ordinary run for each point of a grid, all on one pool of workers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from harness.corpus.part import Part
from harness.corpus.raw_corpus import RawCorpus
from harness.corpus.request import CorpusRequest
from harness.corpus.resolve import read_raw
from harness.corpus.splitting import MAX_TEST_SIZE, hold_out, partition
from harness.errors import HarnessError
from harness.execution.pool import open_pool, together
from harness.execution.spending import Spending
from harness.plugins.options import build_options, plain_options
from harness.plugins.secrets import COMMAND
from harness.plugins.setup import ALL, KIND, HeldBackError, Setup, parse_settings
from harness.progress import Progress, log
from harness.records import Corpus
from harness.report.report import Report
from harness.report.sweep_summary import SweepResult, SweepSummary
from harness.report.tables.overview import input_warnings
from harness.runs.inputs import read_inputs, split_names
from harness.runs.request import Supplied, SweepRequest, SystemsRequest
from harness.runs.runner import advice_on_stop, foresee, run, start_or_resume
from harness.runs.selection import select_metrics
from harness.runs.sweep_plan import SweepPlan, resumed
from harness.store.files import file_name, write_json, write_text
from harness.store.writer import locked, new_folder, refuse_occupied

SUMMARY, PAGE = "summary.json", "summary.html"
MOST_VARIANTS = 64


@dataclass(frozen=True)
class GridPoint:
    label: str
    """The corpus and direction."""
    size: int | None
    """The training size asked for; None is all."""
    fold: int | None
    corpus: Corpus

    @property
    def name(self) -> str:
        size, fold = f"train-{self.size or ALL}", f"fold-{self.fold}" if self.fold else ""
        return "-".join(filter(None, [self.label.replace(" ", "-"), size, fold]))


def sweep(plan: SweepPlan, progress: Progress) -> SweepSummary:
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


def _carry_out(plan: SweepPlan, choose_folder: Callable[[], Path], progress: Progress) -> SweepSummary:
    setup = plan.plugins.setup()
    setup.allow(*plan.named)
    systems, settings = _with_variants(plan.systems, variants(plan.grid.vary, setup))
    grid = points(plan.grid, plan.selection, setup)
    supplied = Supplied(settings)
    # Whatever is wrong with the names or options is wrong for every run, so find it before making a folder.
    first = read_inputs(grid[0].corpus, systems, plan.plugins, replace(plan.request, resume=None), supplied)
    metrics = select_metrics(first, plan.request)
    for name in set(first.systems) - {ALL}:
        first.setup.spec("system", name)
    spending = Spending(plan.request)
    if spending.looks_ahead:
        with open_pool(1) as pool:
            for point in grid:
                earlier = (
                    start_or_resume(choose_folder() / file_name(point.name)) if plan.request.resume else {}
                )
                request = replace(plan.request, **earlier)
                foresee(
                    read_inputs(point.corpus, systems, plan.plugins, request, supplied),
                    request,
                    pool,
                    spending,
                )
        spending.settle()
    folder = choose_folder()
    results: dict[str, list[SweepResult]] = {}

    def run_point(point: GridPoint) -> None:
        place = folder / file_name(point.name)
        request = replace(plan.request, **start_or_resume(place))
        inputs = read_inputs(point.corpus, systems, plan.plugins, request, supplied)
        report = run(
            inputs, request, pool, lambda name, *state: progress(f"{point.name}: {name}", *state), spending
        )
        results[point.name] = _results(point, report)
        log.info(f"{point.name}: finished ({len(results)} of {len(grid)} runs)")

    with (
        locked(folder),
        advice_on_stop("harness sweep", folder),
        open_pool(plan.request.jobs, plan.request.scheduler) as pool,
    ):
        if not plan.request.resume:
            plan.write(folder)
        # Two runs at a time already fill the gaps that one leaves; with more cores than systems, more are needed.
        together(
            [partial(run_point, point) for point in grid], pool.close, most=max(2, pool.cores.number // 2)
        )
        in_order = [*results[point.name] for point in grid]
        summary = SweepSummary(in_order, metrics.entries, metrics.primary, folder)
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


def points(sweep: SweepRequest, selection: CorpusRequest, setup: Setup) -> list[GridPoint]:
    """Every corpus is read, and so checked, before any run starts."""
    sizes = _sizes(sweep.train_sizes)
    found: list[GridPoint] = []
    for name in dict.fromkeys(sweep.corpus) or [None]:
        material, request = read_raw(replace(selection, corpus=name), setup)
        for reverse in [request.reverse, not request.reverse][: 1 + sweep.both_directions]:
            folds = list(_folds(material, replace(request, reverse=reverse), sweep.folds))
            label = _label(folds[0], {point.label for point in found})
            # A size that takes in all of train is the same run as `all`.
            fitting = dict.fromkeys(size if size and size < len(folds[0].train) else None for size in sizes)
            for size, (number, corpus) in product(fitting, enumerate(folds, 1)):
                cut = replace(corpus, train=corpus.train[-size:]) if size else corpus
                found.append(GridPoint(label, size, number if sweep.folds else None, cut))
    return found


def variants(vary: Sequence[str], setup: Setup) -> dict[str, dict[str, dict[str, Any]]]:
    """For each varied system, the settings of its variants by name.

    Variants run side by side in each run, so they share word alignment and are tested against each other.
    """
    found = {}
    for system, table in parse_settings(vary, "--vary").items():
        plugin, base = setup.offer("system", system).plugin, plain_options(setup.options("system", system))
        choices = [
            [(key.replace("-", "_"), value.strip()) for value in values.split(",")]
            for key, values in table.items()
        ]
        # The variants' options will pass for the user's own, so those from a file must not name what is held back.
        for key in base.keys() - {choice[0][0] for choice in choices}:
            if isinstance(base[key], str) and (reason := setup.held_back("system", base[key])):
                raise HeldBackError(reason)
        commands = [value for choice in choices for key, value in choice if key == COMMAND]
        named = {}
        for combination in product(*choices):
            # A command may hold a key, and names are everywhere in the folder, so it goes by its number.
            labels = [
                f"{key}={commands.index(value) + 1 if key == COMMAND else value}"
                for key, value in combination
            ]
            name = " ".join([system, *labels])
            options = build_options(plugin.Options, system, {**base, **dict(combination)})
            named[name] = {**plain_options(options), KIND: plugin.name}
            if len(named) > MOST_VARIANTS:
                raise HarnessError(
                    f"--vary gives over {MOST_VARIANTS} variants of {system}; vary less at a time"
                )
        found[system] = named
    return found


def _sizes(text: str | None) -> list[int | None]:
    words = [word.strip().lower() for word in (text or ALL).split(",")]
    if not all(word == ALL or (word.isdecimal() and int(word)) for word in words):
        raise HarnessError(f"--train-sizes {text}: give numbers of pairs, as in 1000,10000,all")
    return [*sorted(int(word) for word in words if word != ALL), *([None] if ALL in words else [])]


def _label(corpus: Corpus, taken: set[str]) -> str:
    direction = str(corpus.languages)
    label = corpus.name if corpus.name.endswith(direction) else f"{corpus.name} {direction}"
    return f"{label} {len(taken) + 1}" if label in taken else label


def _folds(material: RawCorpus, request: CorpusRequest, count: int | None) -> Iterator[Corpus]:
    """Like any split, folds are whole documents where there are some, and else runs of neighbours."""
    if count is None:
        yield partition(material, request)
        return
    pairs = [pair for part in material.parts.values() for pair in part.pairs]
    if len(pairs) < 2 * count:
        raise HarnessError(f"{material.name} has {len(pairs)} pairs, too few for --folds {count}")
    untested, marked = pairs, sum(part.machine_translated for part in material.parts.values())
    for remaining in range(count, 0, -1):
        held = hold_out(untested, len(untested) // remaining, largest=0)
        untested, tested = held.rest, set(map(id, held.pairs))
        train = [pair for pair in pairs if id(pair) not in tested]
        parts = {"train": Part(train, machine_translated=marked), "test": Part(held.pairs)}
        dev_size = min(len(train) // 20, MAX_TEST_SIZE // 2) if request.dev_size is None else request.dev_size
        yield partition(
            replace(material, parts=parts, blocks=held.blocks, drawn_singly=False),
            replace(request, dev_size=dev_size),
        )


def _results(point: GridPoint, report: Report) -> list[SweepResult]:
    scores, warnings = report.scores, tuple(input_warnings(report.run))
    return [
        SweepResult(
            point.label,
            point.size,
            point.fold,
            len(point.corpus.train),
            name,
            entry.status,
            entry.reason,
            scores.get(name, {}),
            entry.seconds,
            report.folder.name,
            warnings,
        )
        for name, entry in report.run.manifest.systems.items()
    ]

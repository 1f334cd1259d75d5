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
from harness.formats.rates import read_rates
from harness.plugins.options import build_options, plain_options
from harness.plugins.secrets import COMMAND
from harness.plugins.setup import ALL, KIND, HeldBackError, Setup, parse_settings
from harness.progress import Progress, log
from harness.records import Corpus
from harness.report.sweep_summary import SWEEP_PAGE, SweepRun, SweepSummary
from harness.runs.inputs import Inputs, partition_like, read_inputs, split_names
from harness.runs.request import RunRequest, Supplied, SystemsRequest
from harness.runs.runner import advice_on_stop, foresee, run, start_or_resume
from harness.runs.selection import select_metrics
from harness.runs.sweep_languages import LANG, directions, for_language
from harness.runs.sweep_plan import SweepPlan, resumed
from harness.store.files import file_name, write_json, write_text
from harness.store.run import SWEEP_SUMMARY, SweepPoint
from harness.store.writer import locked, new_folder, refuse_occupied
from harness.text import listed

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
    # What depends on the language is checked in each language's run.
    general = tuple(text for text in plan.plugins.set if LANG not in text)
    setup = replace(plan.plugins, set=general).setup()
    setup.allow(*plan.named)
    systems, settings = _with_variants(plan.systems, variants(plan.grid.vary, setup))
    grid, left_out = points(plan, setup)
    plans = _plans_by_language(replace(plan, systems=systems), grid)

    def inputs_of(point: GridPoint, place: Path | None) -> tuple[Inputs, RunRequest]:
        own = plans[point.corpus.languages.target][0]
        flags = start_or_resume(place / file_name(point.name)) if place else {"resume": None}
        request = replace(own.request, test_from=None, **flags)
        lacks = [
            f"{pattern} has no file for this language." for pattern in plans[point.corpus.languages.target][1]
        ]
        corpus = replace(point.corpus, warnings=(*point.corpus.warnings, *lacks))
        return read_inputs(corpus, own.systems, own.plugins, request, Supplied(settings)), request

    # Whatever is wrong with the names or options is wrong for every run, so find it before making a folder.
    first, _ = inputs_of(grid[0], None)
    select_metrics(first, plan.request)
    for name in set(first.systems) - {ALL}:
        first.setup.spec("system", name)
    spending = Spending(plan.request)
    spending.notes |= {f"{label} is left out: {why}": None for label, why in left_out.items()}
    if spending.looks_ahead:
        with open_pool(1) as pool:
            for point in grid:
                try:
                    foresee(
                        *inputs_of(point, choose_folder() if plan.request.resume else None), pool, spending
                    )
                except HarnessError as error:
                    if len(plans) == 1:
                        raise
                    spending.notes[f"{point.name} would be refused, and is not counted: {error}"] = None
        spending.settle()
    folder = choose_folder()
    finished: dict[str, SweepRun] = {}
    refusals: dict[str, HarnessError] = {}
    decides = len({point.label for point in grid}) == len(grid)

    def run_point(point: GridPoint) -> None:
        try:
            report = run(
                *inputs_of(point, folder),
                pool,
                lambda name, *state: progress(f"{point.name}: {name}", *state),
                spending,
            )
        except HarnessError as error:
            # One vendor's faulty file should not cost the other languages their results.
            if len(plans) == 1:
                raise
            refusals[point.label] = error
            log.warning(f"{point.name}: {error}")
            return
        stored = SweepPoint(point.label, point.size, point.fold, report.folder.name)
        finished[point.name] = SweepRun.of(stored, report, decides=decides)
        log.info(f"{point.name}: finished ({len(finished)} of {len(grid)} runs)")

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
        if not finished:
            raise refusals[grid[0].label]
        left_out |= {point.label: str(refusals[point.label]) for point in grid if point.label in refusals}
        runs = [finished[point.name] for point in grid if point.name in finished]
        summary = SweepSummary(folder, runs, left_out, was_refused=bool(refusals))
        write_json(folder / SWEEP_SUMMARY, summary.as_dict())
        write_text(folder / SWEEP_PAGE, summary.page())
    return summary


def _plans_by_language(plan: SweepPlan, grid: Sequence[GridPoint]) -> dict[str, tuple[SweepPlan, list[str]]]:
    """With the patterns that have no file for each. One that has none at all is a slip."""
    targets = dict.fromkeys(point.corpus.languages.target for point in grid)
    plans = {target: for_language(plan, target, targets) for target in targets}
    if nowhere := set.intersection(*({*missing} for _, missing in plans.values())):
        raise HarnessError(
            f"{min(nowhere)} finds no file for {listed([*targets], last='or')}; check the pattern"
        )
    if plan.request.rates and (rates := read_rates(plan.request.rates)).prices_words:
        for target in targets:
            rates.check(target, has_source=True)
    return plans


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


def points(plan: SweepPlan, setup: Setup) -> tuple[list[GridPoint], dict[str, str]]:
    """Every corpus is read, and so checked, before any run starts. Also why a language of `en-all` has no run."""
    sweep, earlier = plan.grid, plan.request.test_from
    if earlier and sweep.folds:
        raise HarnessError("--folds and --test-from each choose the test set; leave out one")
    sizes, left_out = _sizes(sweep.train_sizes), dict[str, str]()
    found: list[GridPoint] = []

    def add(selection: CorpusRequest) -> None:
        material, request = read_raw(selection, setup)
        for reverse in [request.reverse, not request.reverse][: 1 + sweep.both_directions]:
            own = replace(request, reverse=reverse)
            folds = (
                [partition_like(material, own, earlier, needed=False)]
                if earlier
                else list(_folds(material, own, sweep.folds))
            )
            label = _label(folds[0], {point.label for point in found})
            # A size that takes in all of train is the same run as `all`.
            fitting = dict.fromkeys(size if size and size < len(folds[0].train) else None for size in sizes)
            for size, (number, corpus) in product(fitting, enumerate(folds, 1)):
                cut = replace(corpus, train=corpus.train[-size:]) if size else corpus
                found.append(GridPoint(label, size, number if sweep.folds else None, cut))

    for name in dict.fromkeys(sweep.corpus) or [None]:
        selection = replace(plan.selection, corpus=name)
        wanted, missed = directions(sweep.langs, selection, setup)
        for langs, is_named in wanted.items():
            try:
                add(replace(selection, langs=langs))
            except HarnessError as error:
                if is_named:
                    raise
                missed[str(langs)] = str(error)
        left_out |= {f"{name or ''} {langs}".strip(): why for langs, why in missed.items()}
    if not found:
        raise HarnessError(next(iter(left_out.values())))
    return found, left_out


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

"""A run from start to finish: plan, translate, score, report.

The stages are imported lazily, so that the workers start up in the meantime.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread
from time import perf_counter
from typing import Any

from harness import defaults
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.execution.pool import Pool, open_pool, together
from harness.execution.resources import default_jobs
from harness.plugins.request import PluginRequest
from harness.progress import Progress, log, no_progress
from harness.records import PARTIAL, Corpus, Segment
from harness.runs.request import RunRequest, ScoringFiles, Supplied, SystemsRequest
from harness.text import shell_word
lazy from harness.corpus.matching import match_test_set
lazy from harness.execution.messages import TaskError
lazy from harness.execution.session import Lease, Session, Termbase, remove_checkpoints
lazy from harness.execution.spending import Spending
lazy from harness.execution.tasks import match_against_train
lazy from harness.formats.rates import read_rates
lazy from harness.formats.remarks import gathering_remarks
lazy from harness.plugins.loading import prints_to_stderr
lazy from harness.plugins.setup import ALL
lazy from harness.report.publish import publish
lazy from harness.report.report import Report
lazy from harness.runs.inputs import Inputs, Recipe, read_inputs
lazy from harness.runs.planning import blocks_of, plan
lazy from harness.runs.post_edits import read_post_edits
lazy from harness.runs.scoring import Scoring, foresee_measures
lazy from harness.runs.selection import MetricSelection, SystemSelection, select_metrics
lazy from harness.runs.translating import Translating, foresee_translations
lazy from harness.store.run import Run, RunPaths, ScoredSegment
lazy from harness.store.writer import RunWriter, locked, new_folder, refuse_occupied

CHECKPOINTS = "checkpoints"
ADD_AN_ENGINE = (
    "To compare an outside engine too, add --file NAME=PATH or --command NAME=CMD, or see 'harness list'."
)


def start(
    source: CorpusRequest | Corpus | ScoringFiles,
    systems: SystemsRequest,
    plugins: PluginRequest,
    request: RunRequest,
    supplied: Supplied,
    progress: Progress = no_progress,
) -> Report:
    """The way into a run, for the command line and for programs alike."""
    with open_pool(request.jobs, request.scheduler) as pool:
        is_lone_file = systems.systems == "" and len(systems.file) + len(supplied.outputs) == 1
        pool.warm(1 if is_lone_file else 2, "harness.execution.tasks:warm_up_for_run")
        inputs, spending = read_inputs(source, systems, plugins, request, supplied), Spending(request)
        if spending.looks_ahead:
            foresee(inputs, request, pool, spending)
            spending.settle()
        return run(inputs, request, pool, progress, spending)


def foresee(inputs: Inputs, request: RunRequest, pool: Pool, spending: Spending) -> None:
    """Add to the estimate what the run would send. It trains nothing, and writes nothing."""
    _check_destination(previous := inputs.previous, request)
    session = _open_session(inputs, request, pool, spending)
    with gathering_remarks():
        session.glossary = Termbase.read(inputs.setup.glossary, inputs.corpus.languages)
        selection = SystemSelection(inputs, session)
        metrics = select_metrics(inputs, request)
    foresee_translations(session, selection, inputs.corpus.test, previous)
    planned = map(selection.systems.__getitem__, selection.listed)
    outputs = {system.name: system.outputs for system in planned if not system.obstacle}
    if previous:
        outputs |= {
            name: [own.text for own in previous.translations(name)] for name in previous.ranked_systems
        }
    foresee_measures(session, metrics.scorers, inputs.corpus.test, outputs)


def run(inputs: Inputs, request: RunRequest, pool: Pool, progress: Progress, spending: Spending) -> Report:
    """Everything that can be refused is refused before the folder is touched."""
    began = perf_counter()
    previous = inputs.previous
    _check_destination(previous, request)
    session = _open_session(inputs, request, pool, spending)
    with ExitStack() as holding:
        if previous:
            holding.enter_context(_resuming(previous))
        # Glossaries and outputs are read here.
        with gathering_remarks() as remarks:
            session.glossary = Termbase.read(inputs.setup.glossary, inputs.corpus.languages)
            metrics = select_metrics(inputs, request)
            selection = SystemSelection(inputs, session)
            post_editing = read_post_edits(request.post_edit, inputs, selection)
        rates = read_rates(request.rates) if request.rates else None
        if rates and rates.prices_words:
            rates.check(inputs.corpus.languages.target, inputs.recipe.has_source)
        manifest = plan(inputs, selection, metrics, session.conditions.seed, request.resample, remarks)
        folder = previous.paths.folder if previous else request.out or new_folder(inputs.corpus.name)
        if not previous:
            holding.enter_context(locked(folder))
            refuse_occupied(folder)
        writer = RunWriter(folder, manifest)
        session.checkpoints = folder / CHECKPOINTS
        with advice_on_stop("harness run", folder):
            for warning in (*manifest.corpus.warnings, *manifest.warnings):
                log.warning(warning)
            if ALL in inputs.systems and not any(entry.is_external for entry in manifest.systems.values()):
                log.info(ADD_AN_ENGINE)
            writer.forget_conclusions()
            writer.write_rates(rates)
            texts = _translate(inputs, session, writer, selection, progress)
            # While the workers score, this process has time to load what draws the report.
            Thread(target=import_module, args=("harness.report.publish",)).start()
            scoring = Scoring(session, writer, metrics.scorers, inputs.corpus.test, inputs.recipe, progress)
            scoring.complete(texts)
            scoring.measure_folded(texts)
            post_editing.store(writer, texts)
            writer.update(finished=True, seconds=manifest.seconds + perf_counter() - began)
            return _report(writer, metrics, html=not request.no_html)


def _check_destination(previous: Run | None, request: RunRequest) -> None:
    if request.out and not previous:
        refuse_occupied(request.out)
    if request.out and previous and request.out.resolve() != previous.paths.folder.resolve():
        raise HarnessError(
            "--resume works in the run's own folder; leave out --out, or copy the folder first"
        )


def _open_session(inputs: Inputs, request: RunRequest, pool: Pool, spending: Spending) -> Session:
    corpus, previous = inputs.corpus, inputs.previous
    if not request.jobs and not request.scheduler and corpus.train:
        characters = sum(len(pair.source) + len(pair.target) for pair in corpus.train)
        pool.cores.number = min(pool.cores.number, default_jobs(characters))
    seed = request.seed if request.seed is not None else previous.manifest.seed if previous else defaults.SEED
    session = Session(pool, corpus.training, seed, inputs.recipe.timeout)
    session.spending = spending
    return session


@contextmanager
def _resuming(previous: Run) -> Iterator[None]:
    with locked(previous.paths.folder):
        if Run(previous.paths.folder).manifest != previous.manifest:
            raise HarnessError(f"another run has just changed {previous.paths.folder}; try again")
        yield


def _translate(
    inputs: Inputs, session: Session, writer: RunWriter, selection: SystemSelection, progress: Progress
) -> dict[str, list[str]]:
    """The outputs of every complete system. The test set is matched against train in the meantime."""
    test = inputs.corpus.test
    segments = [Segment.of(pair, index) for index, pair in enumerate(test)]
    stage = Translating(session, writer, selection, segments, progress)
    works = stage.works()
    if not writer.paths.segments.exists():
        works.append(partial(_store_segments, session, writer, inputs.corpus, inputs.recipe))
    together(works, session.pool.close)
    session.shared.clear()
    if not any(entry.status in ("failed", "partial") for entry in writer.manifest.systems.values()):
        remove_checkpoints(writer.paths.folder / CHECKPOINTS)
    stored = Run(writer.paths.folder)
    return {
        name: stage.texts.get(name) or [translation.text for translation in stored.translations(name)]
        for name in stored.ranked_systems
    }


def _report(writer: RunWriter, metrics: MetricSelection, html: bool) -> Report:
    entries = writer.manifest.metrics
    working = {
        name: scorer.metric for name, scorer in metrics.scorers.items() if entries[name].status == "ok"
    }
    with prints_to_stderr():
        return publish(Run(writer.paths.folder), working, html=html)


def _store_segments(session: Session, writer: RunWriter, corpus: Corpus, recipe: Recipe) -> None:
    """Each test segment, with its best fuzzy match and its unknown words."""
    sources = [pair.source for pair in corpus.test]
    if not session.training.train:
        overlaps = match_test_set((), sources)
    else:
        with session.pool.cores.held(), Lease(session) as lease:
            try:
                overlaps = lease.run(match_against_train, sources, timed=False)
            except TaskError as error:
                advice = resume_advice("harness run", writer.paths.folder)
                raise HarnessError(
                    f"matching the test set against train failed: {error.reason}. {advice}"
                ) from None
    writer.write_segments(
        ScoredSegment(
            pair.source if recipe.has_source else None,
            pair.references if recipe.has_reference else (),
            pair.document,
            pair.id,
            overlap.percent,
            overlap.source,
            overlap.target,
            overlap.unknown,
            block,
            pair.context,
            pair.plural_form,
            pair.source_markup,
            pair.target_markup,
            pair.state == PARTIAL or None,
        )
        for pair, overlap, block in zip(corpus.test, overlaps, blocks_of(corpus), strict=True)
    )


def resume_advice(command: str, folder: Path) -> str:
    return f"To carry on where it stopped: {command} --resume {shell_word(str(folder))}"


@contextmanager
def advice_on_stop(command: str, folder: Path) -> Iterator[None]:
    """Put a note on Ctrl-C or a failed write. Of a run within a sweep or experiment, the outer note stands."""
    try:
        yield
    except (KeyboardInterrupt, OSError) as error:
        error.__notes__ = [resume_advice(command, folder)]
        raise


def start_or_resume(folder: Path) -> dict[str, Any]:
    """The flags with which one run of a series starts, or carries on."""
    return {"out": folder, "resume": str(folder) if RunPaths(folder).manifest.exists() else None}

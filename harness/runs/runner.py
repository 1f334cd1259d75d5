"""A run from start to finish: plan, translate, score, report."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from threading import Thread
from time import perf_counter
from typing import TYPE_CHECKING

from harness import defaults
from harness.errors import HarnessError
from harness.execution.pool import Pool, together
from harness.execution.resources import default_jobs
from harness.execution.session import Session, remove_checkpoints
from harness.formats.remarks import gathering_remarks
from harness.plugins.origins import prints_to_stderr
from harness.plugins.setup import ALL
from harness.progress import Progress, log
from harness.records import Segment
from harness.runs.inputs import Inputs
from harness.runs.matching import store_segments
from harness.runs.planning import plan
from harness.runs.request import RunRequest
from harness.runs.scoring import Scoring
from harness.runs.selection import MetricSelection, SystemSelection, select_metrics
from harness.runs.stopping import advice_on_stop
from harness.runs.translating import Translating
from harness.store.run import Run
from harness.store.writer import RunWriter, locked, new_folder, refuse_occupied

if TYPE_CHECKING:
    from harness.report.report import Report

CHECKPOINTS = "checkpoints"
ADD_AN_ENGINE = (
    "To compare an outside engine too, add --file NAME=PATH or --command NAME=CMD, or see 'harness list'."
)


def run(inputs: Inputs, request: RunRequest, pool: Pool, progress: Progress) -> Report:
    """Everything that can be refused is refused before the folder is touched."""
    start = perf_counter()
    previous = inputs.previous
    _check_destination(previous, request)
    session = _open_session(inputs, request, pool)
    with ExitStack() as holding:
        if previous:
            holding.enter_context(_resuming(previous))
        # Glossaries and outputs are read here.
        with gathering_remarks() as remarks:
            metrics = select_metrics(inputs, request)
            selection = SystemSelection(inputs, session)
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
            texts = _translate(inputs, session, writer, selection, progress)
            # While the workers score, this process has time to load what draws the report.
            Thread(target=import_module, args=("harness.report.publish",)).start()
            test, has_source = inputs.corpus.test, inputs.recipe.has_source
            scoring = Scoring(session, writer, metrics.scorers, test, has_source, progress)
            scoring.complete(texts)
            scoring.measure_folded(texts)
            writer.update(finished=True, seconds=manifest.seconds + perf_counter() - start)
            return _report(writer, metrics, html=not request.no_html)


def _check_destination(previous: Run | None, request: RunRequest) -> None:
    if request.out and not previous:
        refuse_occupied(request.out)
    if request.out and previous and request.out.resolve() != previous.paths.folder.resolve():
        raise HarnessError(
            "--resume works in the run's own folder; leave out --out, or copy the folder first"
        )


def _open_session(inputs: Inputs, request: RunRequest, pool: Pool) -> Session:
    corpus, previous = inputs.corpus, inputs.previous
    if not request.jobs and not request.scheduler and corpus.train:
        characters = sum(len(pair.source) + len(pair.target) for pair in corpus.train)
        pool.cores.number = min(pool.cores.number, default_jobs(characters))
    seed = request.seed if request.seed is not None else previous.manifest.seed if previous else defaults.SEED
    return Session(pool, corpus.training, seed, inputs.recipe.timeout)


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
        works.append(partial(store_segments, session, writer, inputs.corpus, inputs.recipe.has_source))
    together(works, session.pool.close)
    session.shared.clear()
    if not any(entry.status in ("failed", "partial") for entry in writer.manifest.systems.values()):
        remove_checkpoints(writer.paths.folder / CHECKPOINTS)
    stored = Run(writer.paths.folder)
    return {
        name: stage.texts.get(name) or [translation.text for translation in stored.translations(name)]
        for name in stored.ranked_systems
    }


@prints_to_stderr()
def _report(writer: RunWriter, metrics: MetricSelection, html: bool) -> Report:
    from harness.report.publish import publish

    entries = writer.manifest.metrics
    working = {
        name: scorer.metric for name, scorer in metrics.scorers.items() if entries[name].status == "ok"
    }
    return publish(Run(writer.paths.folder), working, html=html)

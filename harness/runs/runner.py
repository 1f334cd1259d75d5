"""A run from start to finish: plan, translate, score, report."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from threading import Thread
from time import perf_counter
from typing import TYPE_CHECKING
from unicodedata import is_normalized

from harness import defaults
from harness.corpus.matching import Overlap, match_test_set
from harness.errors import HarnessError
from harness.plugins.setup import ALL
from harness.records import Segment
from harness.runs.bench import Bench, WorkError
from harness.runs.hosting import Conditions
from harness.runs.lineup import Lineup
from harness.runs.needs import TrainingData
from harness.runs.order import Order
from harness.runs.panel import Panel, choose_metrics
from harness.runs.planning import plan
from harness.runs.progress import NOTICE, Progress, log
from harness.runs.request import RunRequest
from harness.runs.resources import default_jobs
from harness.runs.scoring import Scoring
from harness.runs.session import Session
from harness.runs.translating import Translating
from harness.runs.workers.pool import Pool
from harness.runs.workers.threads import together
from harness.store.run import Run, ScoredSegment
from harness.store.writer import RunWriter, locked, new_folder, refuse_occupied
from harness.text import shell_word

if TYPE_CHECKING:
    from harness.report.report import Report

NOT_NFC = (
    "has text that is not NFC. It was normalised before scoring, so other tools may score it differently."
)
ADD_AN_ENGINE = (
    "To compare an outside engine too, add --file NAME=PATH or --command NAME=CMD, or see 'harness list'."
)


def conduct(
    order: Order, request: RunRequest, pool: Pool, progress: Progress, advice: str | None = None
) -> "Report":
    """Everything that can be refused is refused before the folder is touched.

    `advice` says how to resume, for a run that is part of something larger.
    """
    start = perf_counter()
    previous, corpus = order.previous, order.corpus
    if previous and request.out and request.out.resolve() != previous.paths.folder.resolve():
        raise HarnessError(
            "--resume works in the run's own folder; leave out --out, or copy the folder first"
        )
    if request.out and not previous:
        refuse_occupied(request.out)
    if not request.jobs and not request.scheduler and corpus.train:
        pool.cores.limit(default_jobs(sum(len(pair.source) + len(pair.target) for pair in corpus.train)))
    seed = request.seed if request.seed is not None else previous.manifest.seed if previous else defaults.SEED
    session = Session(
        pool, corpus.training, Conditions(corpus.languages, seed, pool.threads, order.recipe.timeout)
    )
    panel = choose_metrics(order, request)
    with ExitStack() as holding:
        if previous:
            holding.enter_context(_resuming(previous))
        lineup = Lineup(order, session)
        _refuse_impossible(order, lineup)
        manifest = plan(order, lineup, panel, seed)
        folder = previous.paths.folder if previous else request.out or new_folder(corpus.name)
        if not previous:
            holding.enter_context(locked(folder))
            refuse_occupied(folder)
        writer = RunWriter(folder, manifest)
        with advice_on_stop(folder, advice or resume_advice("run", folder)):
            for warning in (*manifest.corpus.warnings, *manifest.warnings):
                log.warning(warning)
            if ALL in order.systems and not any(entry.is_external for entry in manifest.systems.values()):
                log.info(ADD_AN_ENGINE)
            _fill(order, session, writer, lineup, panel, progress)
            writer.update(finished=True, seconds=manifest.seconds + perf_counter() - start)
            return _report(writer, panel, html=not request.no_html)


def _report(writer: RunWriter, panel: Panel, html: bool) -> "Report":
    from harness.report.publish import publish

    entries = writer.manifest.metrics
    working = {name: scorer.metric for name, scorer in panel.scorers.items() if entries[name].status == "ok"}
    return publish(Run(writer.paths.folder), working, html=html)


@contextmanager
def _resuming(previous: Run) -> Iterator[None]:
    with locked(previous.paths.folder):
        if Run(previous.paths.folder).manifest != previous.manifest:
            raise HarnessError(f"another run has just changed {previous.paths.folder}; try again")
        yield


def _refuse_impossible(order: Order, lineup: Lineup) -> None:
    if not lineup.listed:
        raise HarnessError("there is nothing to score; name one or more output files")
    complete = order.previous.ranked_systems if order.previous else ()
    to_run = [
        name for name in lineup.listed if name not in complete and lineup.entrants[name].outputs is None
    ]
    if to_run and not order.recipe.has_source:
        raise HarnessError(
            f"{to_run[0]} needs the source text, and this run has none; start one with --source"
        )
    if order.previous and order.corpus_problem:
        lost_training = to_run and order.previous.manifest.corpus.train
        if lost_training or not order.corpus.test:
            raise HarnessError(
                f"{order.previous.paths.folder} needs its corpus to go on: {order.corpus_problem}"
            )


def resume_advice(command: str, folder: Path) -> str:
    return f"To carry on where it stopped: harness {command} --resume {shell_word(str(folder))}"


@contextmanager
def advice_on_stop(folder: Path, advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        log.log(NOTICE, f"Stopped. {advice}")
        raise
    except OSError as error:
        raise HarnessError(f"cannot write in {folder}: {error.strerror or error}. {advice}") from error


def _fill(
    order: Order, session: Session, writer: RunWriter, lineup: Lineup, panel: Panel, progress: Progress
) -> None:
    """Add to the folder whatever it lacks."""
    # Whatever was concluded before is out of date from here on.
    writer.paths.analysis.unlink(missing_ok=True)
    writer.paths.html.unlink(missing_ok=True)
    test = [Segment(pair.source, pair.document, index) for index, pair in enumerate(order.corpus.test)]
    stage = Translating(session, writer, lineup, test, progress)
    describing = [] if writer.paths.segments.exists() else [lambda: _write_segments(order, session, writer)]
    together([*stage.works(), *describing], session.pool.close)
    session.forget_shared()

    run = Run(writer.paths.folder)
    texts = {
        name: stage.texts.get(name) or [translation.text for translation in run.translations(name)]
        for name in run.ranked_systems
    }
    writer.update(notes=tuple(f"{name} {NOT_NFC}" for name, lines in texts.items() if not _is_nfc(lines)))
    # While the workers score, this process has time to load what draws the report.
    Thread(target=import_module, args=("harness.report.publish",)).start()
    Scoring(session, writer, panel.scorers, order.corpus.test, order.recipe.has_source, progress).complete(
        texts
    )


def _is_nfc(lines: Sequence[str]) -> bool:
    return all(is_normalized("NFC", line) for line in lines)


def _write_segments(order: Order, session: Session, writer: RunWriter) -> None:
    test = order.corpus.test
    overlaps = [Overlap(None, None, None, ())] * len(test)
    if order.corpus.train:
        with session.pool.cores.held(), session.seat() as seat:
            seat.timeout = None
            try:
                overlaps = seat.perform(_match, [pair.source for pair in test])
            except WorkError as error:
                raise HarnessError(
                    f"matching the test set against train failed: {error.reason}. "
                    + resume_advice("run", writer.paths.folder)
                ) from None
    writer.write_segments(
        ScoredSegment(
            pair.source if order.recipe.has_source else None,
            pair.references,
            pair.document,
            pair.id,
            overlap.percent,
            overlap.source,
            overlap.target,
            overlap.unknown,
        )
        for pair, overlap in zip(test, overlaps, strict=True)
    )


def _match(bench: Bench, sources: Sequence[str]) -> list[Overlap]:
    return match_test_set(bench.supply(TrainingData()).train, sources)

"""Storing the test segments, each with its best fuzzy match and its unknown words."""

from collections.abc import Sequence

from harness.corpus.matching import Overlap, match_test_set
from harness.errors import HarnessError
from harness.execution.host import WorkerState
from harness.execution.messages import TaskError
from harness.execution.session import Lease, Session
from harness.records import Corpus
from harness.runs.stopping import resume_advice
from harness.store.run import ScoredSegment
from harness.store.writer import RunWriter


def store_segments(session: Session, writer: RunWriter, corpus: Corpus, has_source: bool) -> None:
    sources = [pair.source for pair in corpus.test]
    if not session.training.train:
        overlaps = match_test_set((), sources)
    else:
        with session.pool.cores.held(), Lease(session) as lease:
            try:
                overlaps = lease.run(_match, sources, timed=False)
            except TaskError as error:
                advice = resume_advice("harness run", writer.paths.folder)
                raise HarnessError(
                    f"matching the test set against train failed: {error.reason}. {advice}"
                ) from None
    writer.write_segments(
        ScoredSegment(
            pair.source if has_source else None,
            pair.references,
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
        )
        for pair, overlap, block in zip(corpus.test, overlaps, blocks_of(corpus), strict=True)
    )


def blocks_of(corpus: Corpus) -> Sequence[int | None]:
    """One for each test pair. Those of a test set that a program has since replaced say nothing."""
    return corpus.blocks if len(corpus.blocks) == len(corpus.test) else [None] * len(corpus.test)


def _match(state: WorkerState, sources: Sequence[str]) -> list[Overlap]:
    return match_test_set(state.training().train, sources)

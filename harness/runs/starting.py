"""The way into a run, for the command line and for programs alike."""

from typing import TYPE_CHECKING

from harness.corpus.request import CorpusRequest
from harness.execution.pool import open_pool
from harness.plugins.request import PluginRequest
from harness.progress import Progress, no_progress
from harness.records import Corpus
from harness.runs.request import RunRequest, ScoringFiles, Supplied, SystemsRequest

if TYPE_CHECKING:
    from harness.report.report import Report


def start(
    source: CorpusRequest | Corpus | ScoringFiles,
    systems: SystemsRequest,
    plugins: PluginRequest,
    request: RunRequest,
    supplied: Supplied,
    progress: Progress = no_progress,
) -> Report:
    with open_pool(request.jobs, request.scheduler) as pool:
        is_lone_file = systems.systems == "" and len(systems.file) + len(supplied.outputs) == 1
        pool.warm(1 if is_lone_file else 2, "harness.execution.tasks:warm_up")
        # Imported only now, so that the workers start up in the meantime.
        from harness.runs.inputs import read_inputs
        from harness.runs.runner import run

        return run(read_inputs(source, systems, plugins, request, supplied), request, pool, progress)

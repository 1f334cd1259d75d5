"""Choosing where workers run."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.runs.resources import available_cores
from harness.runs.workers.pool import Pool
from harness.runs.workers.process import ProcessWorker


@contextmanager
def open_pool(jobs: int | None, scheduler: str | None = None) -> Iterator[Pool]:
    """Workers on this machine, or on the Dask cluster at `scheduler`. None outlives the block."""
    if scheduler:
        from harness.runs.workers.cluster import cluster_pool

        with cluster_pool(scheduler, jobs) as pool:
            yield pool
    else:
        with Pool(ProcessWorker, jobs or available_cores()) as pool:
            yield pool

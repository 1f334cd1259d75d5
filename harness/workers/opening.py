"""Choosing where workers run."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.workers.pool import Pool
from harness.workers.process import ProcessWorker
from harness.workers.resources import available_cores


@contextmanager
def open_pool(jobs: int | None, scheduler: str | None = None) -> Iterator[Pool]:
    """Workers on this machine, or on the Dask cluster at `scheduler`. None outlives the block."""
    if scheduler:
        from harness.workers.cluster import cluster_pool

        with cluster_pool(scheduler, jobs) as pool:
            yield pool
    else:
        with Pool(ProcessWorker, jobs or available_cores()) as pool:
            yield pool

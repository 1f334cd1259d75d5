"""Workers on a Dask cluster.

Dask only carries the calls: each runs in an ordinary worker process that a Dask worker starts on its machine.
So a crash or a hang costs one row there too, and no folder has to be shared.
"""

import os
import warnings
import weakref
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from harness.defaults import DISTRIBUTION
from harness.errors import HarnessError
from harness.workers.pool import Pool
from harness.workers.process import ProcessWorker, WorkerLostError

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 60


@contextmanager
def cluster_pool(address: str, jobs: int | None) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise HarnessError(
            "--scheduler needs Dask; in harness's folder, run: pip install '.[cluster]'"
        ) from None
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HarnessError(
            f"--scheduler {address}: {error}; check that 'dask scheduler' runs there"
        ) from None
    with client, warnings.catch_warnings():
        # The training data travels inside a call, once for each process.
        warnings.filterwarnings("ignore", "Sending large graph")
        threads = _check_workers(client, address)
        team: list[ClusterWorker] = []

        def start() -> ClusterWorker:
            machines = client.nthreads() or threads
            busy = [worker.machine for worker in team if worker.alive]
            team.append(
                ClusterWorker(client, min(machines, key=lambda name: busy.count(name) / machines[name]))
            )
            return team[-1]

        with Pool(start, jobs or sum(threads.values()), min(threads.values())) as pool:
            yield pool


def _check_workers(client: Any, address: str) -> dict[str, int]:
    """The number of threads of each Dask worker."""
    try:
        client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_SECONDS)
    except TimeoutError:
        raise HarnessError(f"the scheduler has no workers; start some with: dask worker {address}") from None
    ours = version(DISTRIBUTION)
    for machine, theirs in client.run(version, DISTRIBUTION, on_error="return").items():
        if theirs != ours:
            found = f"harness {theirs}" if isinstance(theirs, str) else "no harness"
            raise HarnessError(f"the Dask worker {machine} has {found}; install version {ours} there")
    return dict(client.nthreads())


class ClusterWorker:
    """If its machine goes, Dask repeats the call on another. The new process there asks for all it lacks."""

    def __init__(self, client: Any, machine: str) -> None:
        self.machine = machine
        self.alive = True
        self._client = client
        self._id = os.urandom(8).hex()
        self._calls: dict[Future[bytes], Any] = {}
        self._process = self._send(_Holder, self._id)

    def submit(self, call: bytes) -> Future[bytes]:
        result: Future[bytes] = Future()
        self._calls[result] = remote = self._send(_relay, self._process, call)
        remote.add_done_callback(lambda _: self._settle(result))
        if not self.alive:
            self._settle(result)
        return result

    def kill(self) -> None:
        self.alive = False
        for result in list(self._calls):
            self._settle(result)
        # Releasing the holder ends the process too, but only once the call that it may be stuck in returns.
        with suppress(OSError):
            self._client.run(_kill, self._id, on_error="ignore")
        self._process.release()

    def _send(self, function: Any, *arguments: Any) -> Any:
        return self._client.submit(
            function, *arguments, pure=False, workers=[self.machine], allow_other_workers=True
        )

    def _settle(self, result: Future[bytes]) -> None:
        remote = self._calls.pop(result, None)
        if remote is None:
            return
        try:
            if not self.alive:
                remote.cancel()
                raise WorkerLostError("its process was stopped")
            self.machine, reply = remote.result()
            result.set_result(reply)
        except BaseException as error:
            lost = (
                error
                if isinstance(error, WorkerLostError)
                else WorkerLostError(f"the cluster lost it: {error!r}")
            )
            result.set_exception(lost)


_holders: weakref.WeakValueDictionary[str, _Holder] = weakref.WeakValueDictionary()


class _Holder:
    """Owns the process, on a Dask worker. Dask drops it when the run disconnects, however that happens."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.process = ProcessWorker()
        weakref.finalize(self, self.process.kill)
        _holders[key] = self

    def __reduce__(self) -> tuple[Any, ...]:
        # A process cannot move, so a holder that does starts another.
        return _Holder, (self.key,)


def _relay(holder: _Holder, call: bytes) -> tuple[str, bytes]:
    from distributed import get_worker, secede

    # The run counts the cores in use itself; this thread only waits.
    secede()
    return get_worker().address, holder.process.submit(call).result()


def _kill(key: str) -> None:
    if holder := _holders.get(key):
        holder.process.kill()

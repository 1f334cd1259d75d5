"""Workers on a Dask cluster.

Dask only relays a pipe: at its other end is an ordinary worker process, which a Dask worker starts on its machine.
So a crash or a hang costs one row there too, and no folder has to be shared.
"""

import asyncio
import os
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from typing import Any

lazy from distributed import Client

from harness.defaults import DISTRIBUTION
from harness.errors import HarnessError
from harness.execution.messages import MachineLostError, WorkerLostError
from harness.execution.serve import Message
from harness.execution.worker import Process

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS_SECONDS = 60


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except ImportError:
            raise HarnessError(
                "--scheduler needs Dask; in harness's folder, run: pip install '.[cluster]'"
            ) from None
        except (OSError, ValueError) as error:
            raise HarnessError(
                f"--scheduler {address}: {error}; check that 'dask scheduler' runs there"
            ) from None
        self._address = address
        self._relays: list[_Relay] = []
        try:
            self.threads = self._machines()
            self._check_versions()
        except BaseException:
            self.close()
            raise

    def start(self, warm_up: str | None) -> _Relay:
        """A process on the least busy machine."""
        machines = self._machines()
        self._relays = [relay for relay in self._relays if relay.is_alive]
        busy = [relay.machine for relay in self._relays]
        machine = min(machines, key=lambda name: busy.count(name) / machines[name])
        self._relays.append(_Relay(self._client, machine, warm_up))
        return self._relays[-1]

    def close(self) -> None:
        self._client.close()

    def _machines(self) -> dict[str, int]:
        """The number of threads of each Dask worker."""
        try:
            self._client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError:
            raise HarnessError(
                f"the scheduler has no workers; start some with: dask worker {self._address}"
            ) from None
        return dict(self._client.nthreads())

    def _check_versions(self) -> None:
        ours = version(DISTRIBUTION)
        for machine, theirs in self._client.run(version, DISTRIBUTION, on_error="return").items():
            if theirs != ours:
                found = f"harness {theirs}" if isinstance(theirs, str) else "no harness"
                raise HarnessError(f"the Dask worker {machine} has {found}; install version {ours} there")


class _Relay:
    """A `Pipe` to a process on one machine. Its messages are not Dask tasks, which Dask may move or repeat."""

    def __init__(self, client: Any, machine: str, warm_up: str | None) -> None:
        self.machine, self.is_alive = machine, True
        self._client, self._key = client, os.urandom(8).hex()
        self._loss: MachineLostError | None = None
        self._keeper: Any = None
        with suppress(MachineLostError):
            self._run(_start, warm_up)
            self._keeper = client.submit(_Keeper, self._key, workers=[machine])

    def send(self, message: Message) -> None:
        with suppress(MachineLostError):
            self._run(_forward, Process.send, message)

    def receive(self) -> Message:
        received: Message | WorkerLostError = self._run(_forward, Process.receive)
        if isinstance(received, WorkerLostError):
            self.is_alive = False
            raise received
        return received

    def kill(self, search: bool = True) -> None:
        self.is_alive = False
        with suppress(MachineLostError):
            self._run(_kill)
        self._keeper = None

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self._loss:
            raise self._loss
        try:
            return self._client.run(function, self._key, *arguments, workers=[self.machine])[self.machine]
        except Exception as error:
            self.is_alive, self._loss = False, MachineLostError(f"the cluster lost it: {error!r}")
        # If only a message was lost, the process would wait for it for ever. Dropping its keeper ends it.
        self._keeper = None
        raise self._loss


# The rest runs on a Dask worker.

_processes: dict[str, Process] = {}


class _Keeper:
    """The result of a task, so that Dask drops it when the run disconnects, however that happens."""

    def __init__(self, key: str) -> None:
        # A process cannot be pickled, which keeps Dask from dropping this to spill it to disk.
        self.process = _processes.get(key)
        weakref.finalize(self, _kill, key)


def _start(key: str, warm_up: str | None) -> None:
    _processes[key] = Process(warm_up)


def _kill(key: str) -> None:
    if process := _processes.pop(key, None):
        process.kill()


async def _forward(key: str, method: Callable[..., Any], *arguments: Any) -> Any:
    # It may block for hours, so it takes neither Dask's event loop nor a thread from a limited pool.
    thread = ThreadPoolExecutor(1)
    try:
        return await asyncio.wrap_future(thread.submit(method, _processes[key], *arguments))
    except WorkerLostError as error:
        return error
    finally:
        thread.shutdown(wait=False)

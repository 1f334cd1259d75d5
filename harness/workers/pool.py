"""Workers on loan, and turns on the cores."""

import heapq
import pickle
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import count
from pkgutil import resolve_name
from types import TracebackType
from typing import Any, Self

from harness.workers.process import Worker, WorkerLostError


class StoppedError(Exception):
    """The pool was closed: the run is ending, and the work at hand is not to blame."""


class Cores:
    """A semaphore that serves the most urgent first. There may be more workers than cores, since some wait."""

    def __init__(self, number: int) -> None:
        self.number = number
        self._busy = 0
        self._queue: list[tuple[int, int]] = []
        self._arrivals = count()
        self._changed = threading.Condition()
        self._thread = threading.local()

    @property
    def idle(self) -> bool:
        return self._busy < self.number and not self._queue

    def limit(self, number: int) -> None:
        self.number = min(self.number, number)

    @contextmanager
    def held(self, urgency: int = 0) -> Iterator[None]:
        """A thread that has a core already goes on with it."""
        if self._own_urgency() is not None:
            yield
            return
        self._take(urgency)
        try:
            yield
        finally:
            self._give()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Let others have this thread's core, if it has one, while it waits for something outside."""
        urgency = self._own_urgency()
        if urgency is not None:
            self._give()
        try:
            yield
        finally:
            if urgency is not None:
                self._take(urgency)

    def wait_for(self, work: Future[Any]) -> None:
        """Lend this thread's core, if it has one, until another's work is done.

        It is back in the queue before the other gives up its core. Otherwise something less urgent would slip in,
        and fill memory while the two are still there.
        """
        urgency = self._own_urgency()
        if urgency is not None and not work.done():
            self._give()
            self._take(urgency, after=work)
        work.exception()

    def _own_urgency(self) -> int | None:
        return getattr(self._thread, "urgency", None)

    def _take(self, urgency: int, after: Future[Any] | None = None) -> None:
        ticket = (-urgency, next(self._arrivals))

        def join(_: object = None) -> None:
            with self._changed:
                heapq.heappush(self._queue, ticket)
                self._changed.notify_all()

        if after:
            after.add_done_callback(join)
        else:
            join()
        with self._changed:
            self._changed.wait_for(lambda: self._busy < self.number and self._queue[:1] == [ticket])
            heapq.heappop(self._queue)
            self._busy += 1
            self._thread.urgency = urgency
            self._changed.notify_all()

    def _give(self) -> None:
        with self._changed:
            self._busy -= 1
            self._thread.urgency = None
            self._changed.notify_all()


class Pool:
    """A worker serves one borrower at a time, so a crash costs that one alone. Returned, it stays warm."""

    def __init__(self, start: Callable[[], Worker], cores: int, threads: int | None = None) -> None:
        self.cores = Cores(cores)
        self.threads = threads or cores
        """How many of the cores one worker can reach."""
        self._start = start
        self._idle: list[Worker] = []
        self._alive: set[Worker] = set()
        self._warming: dict[Worker, Future[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def warm(self, number: int, function: str) -> None:
        """Start workers ahead of need, and have each call `module:function` while this process does other work."""
        for worker in [self.borrow() for _ in range(min(number, self.cores.number))]:
            self._warming[worker] = worker.submit(pickle.dumps((_call, (function,))))
            self.give_back(worker)

    def borrow(self) -> Worker:
        with self._lock:
            if self._closed:
                raise StoppedError
            worker = self._idle.pop() if self._idle else self._start()
            self._alive.add(worker)
            return worker

    def give_back(self, worker: Worker) -> None:
        with self._lock:
            if worker in self._alive:
                self._idle.append(worker)
            surplus = self._idle.pop(0) if len(self._idle) > self.cores.number else None
        if surplus:
            self.retire(surplus)

    def retire(self, worker: Worker) -> None:
        with self._lock:
            self._alive.discard(worker)
        worker.kill()

    def call(
        self, worker: Worker, timeout: float | None, function: Callable[..., Any], *arguments: Any
    ) -> Any:
        """The function's result. A worker that overruns or is lost is retired, and WorkerLostError says why."""
        call = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        try:
            # Two threads that import one package from different ends can deadlock.
            if warming := self._warming.pop(worker, None):
                warming.result(timeout)
            succeeded, value = pickle.loads(worker.submit(call).result(timeout))
            if succeeded:
                return value
        except TimeoutError:
            value = f"it gave no answer in {timeout:g} s; if it needs longer, raise --timeout"
        except WorkerLostError as error:
            value = str(error)
        if self._closed:
            raise StoppedError
        self.retire(worker)
        raise WorkerLostError(value)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers, self._alive = self._alive, set()
        for worker in workers:
            worker.kill()


def _call(function: str) -> None:
    resolve_name(function)()

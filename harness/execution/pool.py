"""Scheduling: who has a core, and which worker is free."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from itertools import count

from harness.execution.resources import available_cores
from harness.execution.worker import POLL_SECONDS, Pipe, Process, Worker
lazy from harness.execution.cluster import Cluster


class StoppedError(Exception):
    """The pool was closed: the run is ending, and the work at hand is not to blame."""


class Cores:
    """One rule: a free core goes to the highest priority that can use it.

    A thread keeps its core until its work is done, and does on it whatever that work asks of other systems. Only
    while it waits for a lock does it leave the core to others. It is in line again as soon as the lock is free,
    before the lock's last holder gives up a core, so nothing of lower priority can start in between and fill memory.
    """

    def __init__(self, number: int) -> None:
        self.number = number
        self._busy = 0
        self._locked: set[Hashable] = set()
        self._waiting: dict[tuple[int, int], Hashable] = {}
        """By place in line, the lock that each needs besides a core, or None."""
        self._arrivals = count()
        self._changed = threading.Condition()

    @contextmanager
    def held(self, priority: int = 0) -> Iterator[None]:
        self._take(priority)
        try:
            yield
        finally:
            self.give()

    @contextmanager
    def lent(self, priority: int) -> Iterator[None]:
        self.give()
        try:
            yield
        finally:
            self._take(priority)

    def take_spare(self) -> bool:
        """Take a core only if nobody else wants it."""
        with self._changed:
            is_spare = self._busy < self.number and self._next() is None
            self._busy += is_spare
            return is_spare

    def give(self) -> None:
        with self._changed:
            self._busy -= 1
            self._changed.notify_all()

    def lock(self, key: Hashable, priority: int) -> None:
        """For a thread that has a core."""
        with self._changed:
            if key in self._locked:
                self.give()
                self._take(priority, key)
            self._locked.add(key)

    def unlock(self, key: Hashable) -> None:
        with self._changed:
            self._locked.discard(key)
            self._changed.notify_all()

    def _take(self, priority: int, key: Hashable = None) -> None:
        with self._changed:
            place = (-priority, next(self._arrivals))
            self._waiting[place] = key
            self._changed.wait_for(lambda: self._busy < self.number and self._next() == place)
            del self._waiting[place]
            self._busy += 1
            self._changed.notify_all()

    def _next(self) -> tuple[int, int] | None:
        return min((place for place, key in self._waiting.items() if key not in self._locked), default=None)


class Pool:
    """A worker serves one borrower at a time, so a crash costs that one alone. Returned, it stays warm."""

    def __init__(self, start: Callable[[str | None], Pipe], cores: int, threads: int | None = None) -> None:
        self.cores = Cores(cores)
        self.threads = threads or cores
        """How many of the cores one worker can reach."""
        self._start = start
        self._idle: list[Worker] = []
        self._alive: set[Worker] = set()
        self._lock = threading.Lock()
        self._closed = False

    def warm(self, number: int, warm_up: str) -> None:
        """Start workers ahead of need, to do their imports while this process reads the inputs."""
        with self._lock:
            self._idle += [self._new(warm_up) for _ in range(min(number, self.cores.number))]

    def borrow(self) -> Worker:
        with self._lock:
            if self._closed:
                raise StoppedError
            # One may have been killed while it was idle.
            self._idle = [worker for worker in self._idle if not worker.ending]
            return self._idle.pop() if self._idle else self._new(None)

    def give_back(self, worker: Worker, *, reusable: bool) -> None:
        with self._lock:
            if reusable and len(self._idle) < self.cores.number:
                self._idle.append(worker)
                return
            self._alive.discard(worker)
        worker.kill()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers, self._alive = self._alive, set()
        with ExitStack() as killing:
            for worker in workers:
                killing.callback(worker.kill, StoppedError())
            for worker in workers:
                worker.make_last_call()

    def _new(self, warm_up: str | None) -> Worker:
        worker = Worker(self._start(warm_up))
        self._alive.add(worker)
        return worker


@contextmanager
def open_pool(jobs: int | None, scheduler: str | None = None) -> Iterator[Pool]:
    """Workers on this machine, or on the Dask cluster at `scheduler`. None outlives the block."""
    if scheduler:
        with closing(Cluster(scheduler)) as cluster:
            threads = cluster.threads.values()
            with closing(Pool(cluster.start, jobs or sum(threads), min(threads))) as pool:
                yield pool
    else:
        with closing(Pool(Process, jobs or available_cores())) as pool:
            yield pool


def drain[Item](queue: deque[Item]) -> Iterator[Item]:
    """The items that this thread gets, of a queue that several threads empty."""
    while True:
        try:
            item = queue.popleft()
        except IndexError:
            return
        yield item


def together(
    works: Sequence[Callable[[], object]], abort: Callable[[], object], most: int | None = None
) -> None:
    """Do each in a thread. At the first exception, or Ctrl-C, `abort` must make the others end soon."""
    with ThreadPoolExecutor(most or len(works) or 1) as threads:
        try:
            pending = {threads.submit(work) for work in works}
            while pending:
                done, pending = wait(pending, POLL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        except BaseException:
            threads.shutdown(wait=False, cancel_futures=True)
            abort()
            raise

"""Waiting on several workers at once."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

_POLL_SECONDS = 0.2
"""Windows delivers Ctrl-C only between waits."""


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
                done, pending = wait(pending, _POLL_SECONDS, FIRST_EXCEPTION)
                for future in done:
                    future.result()
        except BaseException:
            threads.shutdown(wait=False, cancel_futures=True)
            abort()
            raise

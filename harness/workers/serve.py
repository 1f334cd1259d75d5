"""The main program of a worker process: calls come in on stdin, and results go out on stdout."""

import io
import os
import pickle
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import IO

from harness.collector import collect_rarely

MOST_CALLS_AT_ONCE = 256
STACK_BYTES = 32 << 20


def _take_channel() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes out of harm's way: a plugin's `print` goes to stderr, and its `input` finds nothing."""
    calls, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout = sys.stderr
    return calls, results


def serve(scratch: str) -> None:
    calls, results = _take_channel()
    writing = threading.Lock()
    collect_rarely()
    # It has taken effect here, and is not meant for the engines that we start.
    del os.environ["MALLOC_ARENA_MAX"]
    threading.stack_size(STACK_BYTES)

    def answer(number: int, call: bytes) -> None:
        try:
            function, arguments = pickle.loads(call)
            reply = pickle.dumps((True, function(*arguments)), pickle.HIGHEST_PROTOCOL)
        except BaseException as error:
            reply = pickle.dumps((False, f"{type(error).__name__}: {error}"))
        with writing:
            pickle.dump((number, reply), results, pickle.HIGHEST_PROTOCOL)
            results.flush()

    # Calls run in threads, so that this one notices at once when the run has gone, even by `kill -9`.
    threads = ThreadPoolExecutor(MOST_CALLS_AT_ONCE)
    try:
        sys.path[:] = pickle.load(calls)
        while True:
            threads.submit(answer, *pickle.load(calls))
    finally:
        from harness.workers.process import kill_tree

        shutil.rmtree(scratch, ignore_errors=True)
        kill_tree(os.getpid())


if __name__ == "__main__":
    serve(sys.argv[1])

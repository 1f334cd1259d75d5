"""The main program of a worker process, whose stdin and stdout are a pipe to the process that started it.

Each message is a kind, a number and a pickled body. A CALL comes in and its RESULT goes out; in between, the task
may send any number of REQUESTs, and blocks until each has its REPLY.
"""

import io
import os
import pickle
import shutil
import signal
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pkgutil import resolve_name
from typing import IO, Any

lazy import psutil

# These wait until `main` has set the path, so that harness is imported from where the other end found it.
lazy from harness.collector import collect_rarely
lazy from harness.execution.host import WorkerState
lazy from harness.execution.messages import TaskError

READY, CALL, RESULT, REQUEST, REPLY = range(5)
type Message = tuple[int, int, bytes]

MOST_CALLS_AT_ONCE = 256
STACK_BYTES = 32 << 20


def pack(body: object) -> bytes:
    return pickle.dumps(body, pickle.HIGHEST_PROTOCOL)


class Server:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._state = WorkerState(self._ask)
        self._replies: dict[int, Future[bytes]] = {}
        self._numbers, self._writing = count(), threading.Lock()

    def serve(self) -> None:
        """Calls run in threads, so that this one notices at once when the other end has gone, even by `kill -9`."""
        threads = ThreadPoolExecutor(MOST_CALLS_AT_ONCE)
        self._send(READY, 0, b"")
        while True:
            kind, number, body = pickle.load(self._incoming)
            if kind == CALL:
                threads.submit(self._perform, number, body)
            else:
                self._replies.pop(number).set_result(body)
            # It may be the size of the corpus, and the next message may be minutes away.
            del body

    def _perform(self, number: int, call: bytes) -> None:
        try:
            result = pack(self._state.perform(*pickle.loads(call)))
        except BaseException as error:
            result = pack(TaskError.of(error, self._state.specs))
        self._send(RESULT, number, result)

    def _ask(self, request: object) -> Any:
        number, reply = next(self._numbers), Future[bytes]()
        self._replies[number] = reply
        self._send(REQUEST, number, pack(request))
        return pickle.loads(reply.result())

    def _send(self, *message: object) -> None:
        with self._writing:
            pickle.dump(message, self._outgoing, pickle.HIGHEST_PROTOCOL)
            self._outgoing.flush()


def kill_tree(leader: int, *, search: bool = True) -> None:
    """End a process and its group. `search` also finds descendants that have left the group."""
    if search or not hasattr(os, "killpg"):
        with suppress(psutil.Error):
            root = psutil.Process(leader)
            for process in root.children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            if not hasattr(os, "killpg"):
                root.kill()
    if hasattr(os, "killpg"):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _take_pipe() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipe out of harm's way: a plugin's `print` goes to stderr, and its `input` finds nothing."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout = sys.stderr
    return incoming, outgoing


def main(scratch: str) -> None:
    incoming, outgoing = _take_pipe()
    # It has taken effect here, and is not meant for the engines that we start.
    del os.environ["MALLOC_ARENA_MAX"]
    threading.stack_size(STACK_BYTES)
    try:
        sys.path[:], warm_up = pickle.load(incoming)
        collect_rarely()
        if warm_up:
            resolve_name(warm_up)()
        Server(incoming, outgoing).serve()
    except EOFError, OSError, pickle.UnpicklingError:
        pass
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        kill_tree(os.getpid())


if __name__ == "__main__":
    main(sys.argv[1])

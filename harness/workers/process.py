"""A worker process on this machine."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Protocol

from harness.workers.resources import available_cores


class WorkerLostError(Exception):
    """The process ended during a call."""


class Worker(Protocol):
    """An executor with one process behind it, which keeps its state between calls and can be killed."""

    def submit(self, call: bytes) -> Future[bytes]:
        """Run a pickled (function, arguments). The result is a pickled (succeeded, value or message)."""

    def kill(self) -> None:
        """End the process and every process that it started."""


class ProcessWorker:
    """Started with `subprocess`: that needs no `fork`, and no `__main__` guard in the user's script."""

    def __init__(self, hash_seed: int = 0) -> None:
        """With a fixed hash seed, even a third party's system that iterates over sets repeats itself."""
        self._scratch = tempfile.mkdtemp(prefix="harness-")
        settings = {
            "PYTHONHASHSEED": str(hash_seed),
            "TMPDIR": self._scratch,
            # The run decides how many cores are in use, not the linear algebra library.
            "OPENBLAS_NUM_THREADS": "1",
            # By default glibc gives each thread a heap, and what one of them frees is of no use to the others.
            "MALLOC_ARENA_MAX": str(max(1, available_cores() // 2)),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("serve.py")), self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **settings},
            # Out of the terminal's reach: Ctrl-C goes to the run, which ends its workers in order.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._numbers = count()
        self._waiting: dict[int, Future[bytes]] = {}
        self._ending: str | None = None
        self._state, self._writing, self._killing = threading.Lock(), threading.Lock(), threading.Lock()
        self._killed = False
        self._send(sys.path)
        threading.Thread(target=self._listen, daemon=True).start()

    def submit(self, call: bytes) -> Future[bytes]:
        future: Future[bytes] = Future()
        with self._state:
            if self._ending:
                raise WorkerLostError(self._ending)
            number = next(self._numbers)
            self._waiting[number] = future
        self._send((number, call))
        return future

    def kill(self) -> None:
        with self._killing:
            if not self._killed:
                self._killed = True
                kill_tree(self._process.pid, search=bool(self._waiting))
                self._process.wait()
                shutil.rmtree(self._scratch, ignore_errors=True)

    def _send(self, message: object) -> None:
        assert self._process.stdin
        # If the process has gone, the listener says so to everyone who waits.
        with self._writing, suppress(OSError, ValueError):
            pickle.dump(message, self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdin and self._process.stdout
        with self._process.stdout as results, suppress(EOFError, pickle.UnpicklingError):
            while True:
                number, reply = pickle.load(results)
                self._waiting.pop(number).set_result(reply)
        self.kill()
        with self._writing, suppress(OSError):
            self._process.stdin.close()
        with self._state:
            self._ending = _ending(self._process.returncode)
        for future in self._waiting.values():
            future.set_exception(WorkerLostError(self._ending))


def kill_tree(leader: int, *, search: bool = True) -> None:
    """End a process and its group. `search` also finds descendants that have left the group."""
    if search or not hasattr(os, "killpg"):
        import psutil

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


def _ending(status: int) -> str:
    if status >= 0:
        return f"its process exited with status {status}"
    if -status == signal.SIGKILL:
        return "its process was killed, most likely for want of memory; free some, or use fewer --jobs"
    return f"its process crashed ({signal.strsignal(-status)})"

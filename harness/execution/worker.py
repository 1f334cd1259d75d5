"""A worker as its owner sees it: give it a task, answer its requests, and end it if it falls silent."""

import math
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from time import monotonic
from typing import Any, Protocol

from harness.execution import serve
from harness.execution.messages import Conditions, Request, TaskError, WorkerLostError
from harness.execution.resources import available_cores
from harness.execution.serve import CALL, REPLY, REQUEST, RESULT, Message, kill_tree, pack

POLL_SECONDS = 0.2
"""Windows delivers Ctrl-C only between waits."""

type Answer = Callable[[Request], object]


class Pipe(Protocol):
    """To a process that runs `serve.py`, on this machine or another."""

    def send(self, message: Message) -> None:
        """Does nothing if the process has gone."""

    def receive(self) -> Message:
        """Raises WorkerLostError once the process has gone."""

    def kill(self, search: bool = True) -> None:
        """End the process and its group; with `search`, every process that it started."""


class Process:
    """Started with `subprocess`: that needs no `fork`, and no `__main__` guard in the user's script."""

    def __init__(self, warm_up: str | None = None, hash_seed: int = 0) -> None:
        """It calls `warm_up`, a `module:function`, before any task.

        With a fixed hash seed, even a third party's system that iterates over sets repeats itself.
        """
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
            [sys.executable, "-P", serve.__file__, self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **settings},
            # Out of the terminal's reach: Ctrl-C goes to the run, which ends its workers in order.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._writing, self._killing = threading.Lock(), threading.RLock()
        self.send((sys.path, warm_up))

    def send(self, message: object) -> None:
        assert self._process.stdin
        with self._writing, suppress(OSError, ValueError):
            pickle.dump(message, self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()

    def receive(self) -> Message:
        assert self._process.stdin and self._process.stdout
        with suppress(EOFError, pickle.UnpicklingError):
            message: Message = pickle.load(self._process.stdout)
            return message
        self.kill(search=False)
        self._process.stdout.close()
        with self._writing, suppress(OSError):
            self._process.stdin.close()
        raise WorkerLostError(_ending(self._process.returncode))

    def kill(self, search: bool = True) -> None:
        with self._killing:
            if self._process.returncode is None:
                kill_tree(self._process.pid, search=search)
                self._process.wait()
                shutil.rmtree(self._scratch, ignore_errors=True)


def _ending(status: int) -> str:
    if status >= 0:
        return f"its process exited with status {status}"
    if -status == signal.SIGKILL:
        return "its process was killed, most likely for want of memory; free some, or use fewer --jobs"
    return f"its process crashed ({signal.strsignal(-status)})"


class Worker:
    """Keeps its state between calls, and takes calls from several threads at once."""

    def __init__(self, pipe: Pipe) -> None:
        self.ending: BaseException | None = None
        """Why it takes no more calls."""
        self.answer: Answer = lambda request: None
        """Set by whoever has borrowed it."""
        self.last_call: Callable[[], None] | None = None
        """What its borrower must still do with it, even after Ctrl-C."""
        self._pipe, self._leaving = pipe, threading.RLock()
        self._results: dict[int, bytes | None] = {}
        """By the number of each call that is under way."""
        self._open_requests = 0
        self._heard = math.inf
        """When it last showed that it is at work. Starting Python does not count against a plugin."""
        self._numbers, self._changed = count(), threading.Condition()
        threading.Thread(target=self._listen, daemon=True).start()

    def call(
        self, conditions: Conditions, task: Callable[..., Any], arguments: tuple[Any, ...], timed: bool
    ) -> Any:
        """The result of `task(state, *arguments)` in the worker. Raises TaskError if it, or its process, fails.

        The timeout limits silence: each message starts it again, and the time taken to answer does not count.
        """
        body, number = pack((conditions, task, arguments)), next(self._numbers)
        self._results[number] = None
        try:
            self._pipe.send((CALL, number, body))
            del body
            result = _unpack(self._await(number, conditions.timeout if timed else math.inf))
        except BaseException:
            try:
                self.make_last_call()
            finally:
                self.kill()
            raise
        finally:
            with self._changed:
                del self._results[number]
        if isinstance(result, TaskError):
            raise result
        return result

    def make_last_call(self) -> None:
        """Unless it has been made. Waits for one that another thread is making."""
        with self._leaving:
            last_call, self.last_call = self.last_call, None
            if last_call:
                last_call()

    def kill(self, reason: BaseException | None = None) -> None:
        self._end(reason or WorkerLostError("its process was stopped"))
        self._pipe.kill(search=bool(self._results))

    def _await(self, number: int, timeout: float) -> bytes:
        sent = monotonic()
        with self._changed:
            while (result := self._results[number]) is None:
                # An answer may be using the caller's core, so the call outlasts it even if the process has gone.
                if not self._open_requests:
                    if monotonic() - max(sent, self._heard) > timeout:
                        advice = "if it needs longer, raise --timeout"
                        self._end(WorkerLostError(f"it gave no answer in {timeout:g} s; {advice}"))
                    if self.ending:
                        raise self.ending
                self._changed.wait(POLL_SECONDS)
            return result

    def _listen(self) -> None:
        try:
            while True:
                self._take(*self._pipe.receive())
        except Exception as error:
            self._end(error)

    def _take(self, kind: int, number: int, body: bytes) -> None:
        with self._changed:
            self._heard = monotonic()
            if kind == REQUEST:
                self._open_requests += 1
                threading.Thread(target=self._reply, args=(number, body), daemon=True).start()
            elif kind == RESULT and number in self._results:
                self._results[number] = body
                self._changed.notify_all()

    def _reply(self, number: int, body: bytes) -> None:
        try:
            request = _unpack(body)
            reply = request if isinstance(request, TaskError) else self.answer(request)
            self._pipe.send((REPLY, number, pack(reply)))
        except BaseException as error:
            # A full disk, say. It is the caller's to deal with, and not the plugin's.
            self.kill(error)
        with self._changed:
            self._open_requests -= 1
            self._heard = monotonic()
            self._changed.notify_all()

    def _end(self, reason: BaseException) -> None:
        with self._changed:
            self.ending = self.ending or reason
            self._changed.notify_all()


def _unpack(body: bytes) -> Any:
    try:
        return pickle.loads(body)
    except Exception as error:
        return TaskError(f"what it returned cannot be read outside its process ({error}); return plain data")

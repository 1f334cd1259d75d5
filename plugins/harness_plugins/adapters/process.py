"""Running another program as a filter, so that it can neither hang the run nor outlive it."""

import math
import os
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from harness.api import HarnessError
from harness_plugins.adapters.keys import environment_keys, hide_keys

_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 2.0
_CHUNK_BYTES = 1 << 16
_STDERR_BYTES = 1 << 14
_STDERR_SHOWN_LINES = 10
_STDERR_SHOWN_CHARACTERS = 1500
# Output beyond this many times the input, plus the allowance, is a program stuck in a loop.
_GROWTH_LIMIT = 100
_GROWTH_ALLOWANCE = 1 << 24
_FAMILY_VARIABLE = "HARNESS_PROGRAM_ID"


@dataclass(frozen=True)
class Finished:
    """What a program that ended well wrote."""

    program: str
    stdout: bytes
    stderr: bytes

    def failure(self, problem: str) -> HarnessError:
        """The error for something that the program did, with the end of its stderr."""
        lines = hide_keys(self.stderr.decode(errors="replace"), environment_keys()).strip().splitlines()
        end = "\n".join(lines[-_STDERR_SHOWN_LINES:])[-_STDERR_SHOWN_CHARACTERS:]
        return HarnessError(f"{self.program} {problem}" + (f". Its stderr ends:\n{end}" if end else ""))

    def text(self) -> str:
        try:
            return self.stdout.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.failure(
                f"wrote bytes that are not UTF-8 on line {line}; make it write UTF-8"
            ) from None


def run_filter(
    arguments: Sequence[str],
    text: str,
    *,
    timeout: float,
    environment: Mapping[str, str] | None = None,
    name: str | None = None,
    remedy: str = "raise --timeout",
    most_lines: float = math.inf,
) -> Finished:
    """Give `text` to a program and collect what it writes. `timeout` bounds the wait for each line."""
    try:
        program = _Program(arguments, text.encode(errors="replace"), environment or {})
    except OSError as error:
        raise HarnessError(f"{arguments[0]} cannot be started: {error.strerror}") from None
    try:
        problem = program.watch(timeout, remedy, most_lines)
    finally:
        program.stop()
    finished = Finished(name or Path(arguments[0]).name, bytes(program.stdout), bytes(program.stderr))
    if problem:
        raise finished.failure(problem)
    return finished


class _Program:
    """A running program. Each pipe has a thread, so it does not matter how the program buffers."""

    def __init__(self, arguments: Sequence[str], data: bytes, environment: Mapping[str, str]) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self._limit = _GROWTH_LIMIT * len(data) + _GROWTH_ALLOWANCE
        self._lines, self._last_line = 0, time.monotonic()
        self._family = os.urandom(8).hex()
        self._process = psutil.Popen(
            list(arguments),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **environment, _FAMILY_VARIABLE: self._family},
        )
        self._threads = [
            threading.Thread(target=_feed, args=(self._process.stdin, data), daemon=True),
            threading.Thread(target=_drain, args=(self._process.stdout, self._keep_stdout), daemon=True),
            threading.Thread(target=_drain, args=(self._process.stderr, self._keep_stderr), daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def watch(self, timeout: float, remedy: str, most_lines: float) -> str | None:
        """Wait for the program to end, and say what went wrong, if anything."""
        while len(self.stdout) <= self._limit:
            with suppress(psutil.TimeoutExpired):
                return _describe_status(self._process.wait(_POLL_SECONDS))
            if self._lines > most_lines:
                return f"was given {most_lines} lines and wrote more, so it was stopped"
            if time.monotonic() - self._last_line > timeout:
                return f"timed out after {timeout:g} seconds without writing a line; if it is slow, {remedy}"
        return f"wrote over {_GROWTH_LIMIT} times as much as it was given, and was stopped"

    def stop(self) -> None:
        """End the program and all that it started, then take in what is left in the pipes."""
        with suppress(psutil.NoSuchProcess):
            _kill([self._process, *self._process.children(recursive=True)])
        self._process.wait()
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self._kill_orphans() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        for thread in self._threads:
            thread.join(_DRAIN_SECONDS)

    def _kill_orphans(self) -> bool:
        """Children whose parent has ended are in no tree, but still have the variable that they inherited.

        A process group of their own would find them too, but would shield them from Ctrl-C and hang-ups.
        Returns whether to look again: an orphan may have started another, and a process shows no
        variables at all while it is loading a new program.
        """
        orphans, is_unsure = [], False
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                is_near = not hasattr(os, "getpgid") or os.getpgid(process.pid) == os.getpgrp()
                if is_near and process.status() != psutil.STATUS_ZOMBIE:
                    variables = process.environ()
                    is_unsure |= not variables
                    if variables.get(_FAMILY_VARIABLE) == self._family:
                        orphans.append(process)
        _kill(orphans)
        return is_unsure or bool(orphans)

    def _keep_stdout(self, chunk: bytes) -> None:
        if ends := chunk.count(b"\n"):
            self._lines, self._last_line = self._lines + ends, time.monotonic()
        if len(self.stdout) <= self._limit:
            self.stdout += chunk

    def _keep_stderr(self, chunk: bytes) -> None:
        self.stderr = (self.stderr + chunk)[-_STDERR_BYTES:]


def _kill(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _describe_status(status: int | None) -> str | None:
    if status and status < 0:
        return f"was ended by signal {-status}"
    return f"exited with status {status}" if status else None


def _feed(pipe: IO[bytes], data: bytes) -> None:
    # A program that stops reading is judged by its status and its output.
    with suppress(OSError), pipe:
        rest = memoryview(data)
        while rest:
            rest = rest[pipe.write(rest[:_CHUNK_BYTES]) :]


def _drain(pipe: IO[bytes], keep: Callable[[bytes], None]) -> None:
    with pipe:
        while chunk := pipe.read(_CHUNK_BYTES):
            keep(chunk)

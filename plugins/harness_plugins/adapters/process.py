"""Running another program as a filter, so that it can neither hang the run nor outlive it."""

import math
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import IO

lazy import psutil

from harness.api import HarnessError, hide_keys
from harness_plugins.adapters.service import SHORTEST_KEY

_POLL_SECONDS = 0.05
"""Waits are counted in polls, not by the clock, so that time spent suspended or starved is no one's fault."""
_CLEANUP_POLLS = 40
"""How long to look for orphans, and to wait for a pipe that a daemon has inherited and keeps open."""
_STDERR_BYTES = 1 << 14
_STDERR_SHOWN_LINES = 10
_STDERR_SHOWN_CHARACTERS = 1500
# Output beyond this many times the input, plus the allowance, is a program stuck in a loop.
_GROWTH_LIMIT = 100
_GROWTH_ALLOWANCE = 1 << 24
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_MARK = "HARNESS_PROGRAM_ID"
"""The variable by which a program's descendants are known, even orphans. A process group of their own would
find them too, but would shield them from Ctrl-C and hang-ups."""


@dataclass(frozen=True)
class ProgramOutput:
    """What a program that ended well wrote."""

    program: str
    stdout: bytes
    stderr: bytes

    def failure(self, problem: str) -> HarnessError:
        """The error for something that the program did, with the end of its stderr."""
        secrets = (value for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
        keys = [value for value in secrets if len(value) >= SHORTEST_KEY]
        lines = hide_keys(self.stderr.decode(errors="replace"), keys).strip().splitlines()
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
    environment: Mapping[str, str] = frozendict(),
    name: str | None = None,
    remedy: str = "raise --timeout",
    most_lines: float = math.inf,
) -> ProgramOutput:
    """Give `text` to a program and collect what it writes. `timeout` bounds the wait for each line."""
    try:
        program = _Program(arguments, text.encode(errors="replace"), environment)
    except OSError as error:
        raise HarnessError(f"{arguments[0]} cannot be started: {error.strerror}") from None
    try:
        problem = program.watch(timeout, remedy, most_lines)
    finally:
        program.stop()
    output = ProgramOutput(name or Path(arguments[0]).name, bytes(program.stdout), bytes(program.stderr))
    if problem:
        raise output.failure(problem)
    return output


class _Program:
    """A running program. Each pipe has a thread, so it does not matter how the program buffers."""

    def __init__(self, arguments: Sequence[str], data: bytes, environment: Mapping[str, str]) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self._limit = _GROWTH_LIMIT * len(data) + _GROWTH_ALLOWANCE
        self._lines = 0
        self._mark = os.urandom(8).hex()
        self._older_pids = set(psutil.pids())
        self._process = psutil.Popen(
            list(arguments),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **environment, _MARK: self._mark},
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
        lines = silent_polls = 0
        while silent_polls * _POLL_SECONDS <= timeout:
            with suppress(psutil.TimeoutExpired):
                return _describe_status(self._process.wait(_POLL_SECONDS))
            if self._lines > most_lines:
                return f"was given {most_lines} lines and wrote more, so it was stopped"
            if len(self.stdout) > self._limit:
                return f"wrote over {_GROWTH_LIMIT} times as much as it was given, and was stopped"
            earlier, lines = lines, self._lines
            silent_polls = silent_polls + 1 if lines == earlier else 0
        return f"timed out after {timeout:g} seconds without writing a line; if it is slow, {remedy}"

    def stop(self) -> None:
        """End the program and all that it started, then take in what is left in the pipes."""
        with suppress(psutil.NoSuchProcess):
            for process in (self._process, *self._process.children(recursive=True)):
                with suppress(psutil.Error):
                    process.kill()
        for _ in range(_CLEANUP_POLLS):
            if not self._kill_orphans():
                break
            time.sleep(_POLL_SECONDS)
        self._process.wait()
        for thread in self._threads * _CLEANUP_POLLS:
            thread.join(_POLL_SECONDS)

    def _kill_orphans(self) -> bool:
        """Returns whether to look again.

        An orphan may have just started another, and a process shows no variables while it loads a new program.
        """
        look_again = False
        for pid in set(psutil.pids()) - self._older_pids:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if not _is_daemon(pid) and process.status() != psutil.STATUS_ZOMBIE:
                    variables = process.environ()
                    if is_ours := variables.get(_MARK) == self._mark:
                        process.kill()
                    look_again |= is_ours or not variables
        return look_again

    def _keep_stdout(self, chunk: bytes) -> None:
        self._lines += chunk.count(b"\n")
        if len(self.stdout) <= self._limit:
            self.stdout += chunk

    def _keep_stderr(self, chunk: bytes) -> None:
        self.stderr = (self.stderr + chunk)[-_STDERR_BYTES:]


def _is_daemon(pid: int) -> bool:
    """A process that has left our process group means to outlive the program."""
    return hasattr(os, "getpgid") and os.getpgid(pid) != os.getpgrp()


def _describe_status(status: int | None) -> str | None:
    if status and status < 0:
        return f"was ended by signal {-status}"
    return f"exited with status {status}" if status else None


def _feed(pipe: IO[bytes], data: bytes) -> None:
    # A program that stops reading is judged by its status and its output.
    with suppress(OSError), pipe:
        pipe.write(data)


def _drain(pipe: BufferedReader, keep: Callable[[bytes], None]) -> None:
    with pipe:
        while chunk := pipe.read1():
            keep(chunk)

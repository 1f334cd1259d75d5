"""Stopping a program together with every process that it started.

A process group of their own would find them all, but would shield them from Ctrl-C and hang-ups. So they are
known by a variable that they inherit, which also marks those whose parent has ended.
"""

import os
import time
from contextlib import suppress

import psutil

_VARIABLE = "HARNESS_PROGRAM_ID"
_MOST_SWEEPS = 40
_SECONDS_BETWEEN_SWEEPS = 0.05


class Family:
    """Make it just before starting the program, and add `variables` to that one's environment."""

    def __init__(self) -> None:
        self.variables = {_VARIABLE: os.urandom(8).hex()}
        self._older = set(psutil.pids())

    def kill(self, program: psutil.Process) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in (program, *program.children(recursive=True)):
                with suppress(psutil.Error):
                    process.kill()
        for _ in range(_MOST_SWEEPS):
            if not self._sweep():
                return
            time.sleep(_SECONDS_BETWEEN_SWEEPS)

    def _sweep(self) -> bool:
        """Kill the orphans, and say whether to look again.

        An orphan may have just started another, and a process shows no variables while it loads a new program.
        """
        look_again = False
        for pid in set(psutil.pids()) - self._older:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if not _is_daemon(pid) and process.status() != psutil.STATUS_ZOMBIE:
                    variables = process.environ()
                    if is_member := self.variables.items() <= variables.items():
                        process.kill()
                    look_again |= is_member or not variables
        return look_again


def _is_daemon(pid: int) -> bool:
    """A process that has left our process group means to outlive the program."""
    return hasattr(os, "getpgid") and os.getpgid(pid) != os.getpgrp()

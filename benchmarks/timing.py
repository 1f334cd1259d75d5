"""Timing whole processes, with the peak memory of all their descendants together."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from benchmarks.calls import Call

_LONG_SECONDS = 3.0
"""A command that takes longer is run once."""
_SAMPLE_SHARE = 0.02
_SAMPLE_SECONDS = 0.01, 0.2
"""Memory is read after each such share of the time so far, within these bounds."""

COMMAND, PYTHON = "command", "Python"


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    out: str = ""

    @property
    def json(self) -> Any:
        return json.loads(self.out)


Timings = dict[str, Timing]
"""By interface: COMMAND, PYTHON or both."""


class Clock:
    """Runs commands in a scratch folder. `data` holds the third-party corpora and baselines."""

    def __init__(self, scratch: Path, data: Path, repeats: int) -> None:
        self.scratch, self.data, self._repeats = scratch, data, repeats
        self._numbers = count()

    def new_path(self, suffix: str = "") -> Path:
        return self.scratch / f"{next(self._numbers)}{suffix}"

    def time(self, call: Call, *, once: bool = False, **settings: str) -> Timings:
        """The call through each interface that it has. `settings` go to the environment."""
        timings = {}
        if call.arguments:
            timings[COMMAND] = self.program("harness", *call.arguments, once=once, **settings)
        if call.code:
            timings[PYTHON] = self.python(f"from harness import api\n{call.code}", once=once, **settings)
        return timings

    def do(self, call: Call) -> Timing:
        """Once, and on the command line alone: for what changes files, or prepares for something else."""
        return self.program("harness", *call.arguments, once=True)

    def python(self, code: str, *arguments: object, once: bool = False, **settings: str) -> Timing:
        return self.program(Path(sys.executable).name, "-c", code, *arguments, once=once, **settings)

    def program(self, name: str, *arguments: object, once: bool = False, **settings: str) -> Timing:
        """A short command is timed again without the watch on its memory, which would slow it."""
        command = [str(Path(sys.executable).with_name(name)), *map(str, arguments)]
        first = self._run(command, settings, watched=True)
        if once or first.seconds > _LONG_SECONDS:
            return first
        repeated = [self._run(command, settings, watched=False).seconds for _ in range(self._repeats)]
        return replace(first, seconds=median(repeated))

    def _run(self, command: list[str], settings: dict[str, str], watched: bool) -> Timing:
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **settings}
        sizes, ended = [0], threading.Event()

        def watch() -> None:
            shortest, longest = _SAMPLE_SECONDS
            while not ended.wait(min(max(_SAMPLE_SHARE * (time.perf_counter() - start), shortest), longest)):
                with suppress(psutil.Error):
                    root = psutil.Process(process.pid)
                    sizes.append(sum(one.memory_info().rss for one in [root, *root.children(recursive=True)]))

        with tempfile.TemporaryFile() as out:
            start = time.perf_counter()
            process = subprocess.Popen(
                command,
                cwd=self.scratch,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=subprocess.PIPE,
            )
            if watched:
                threading.Thread(target=watch).start()
            _, err = process.communicate()
            seconds = time.perf_counter() - start
            ended.set()
            if process.returncode:
                raise RuntimeError(f"{' '.join(command)} failed:\n{err.decode(errors='replace')[-2000:]}")
            out.seek(0)
            return Timing(seconds, max(sizes) / 1e6, out.read().decode(errors="replace"))

"""Timing whole processes, with the peak memory of all their descendants together."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import psutil

_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    out: str

    @property
    def json(self) -> Any:
        return json.loads(self.out)


@dataclass(frozen=True)
class Row:
    """One finding. `gap` is the measured figure over its limit, so above 1 misses the target."""

    work: str
    timing: Timing | None
    remark: str = ""
    gap: float | None = None


class Clock:
    """Runs commands in a scratch folder. `data` holds the third-party corpora and baselines."""

    def __init__(self, scratch: Path, data: Path, repeats: int) -> None:
        self.scratch, self.data, self._repeats = scratch, data, repeats
        self._numbers = count()

    def new_path(self, suffix: str = "") -> Path:
        return self.scratch / f"{next(self._numbers)}{suffix}"

    def program(self, name: str, *arguments: object, once: bool = False, **settings: str) -> Timing:
        """The quickest of several runs of a program in this environment. `settings` go to its environment."""
        command = [str(Path(sys.executable).with_name(name)), *map(str, arguments)]
        timings = [self._run(command, settings) for _ in range(1 if once else self._repeats)]
        return min(timings, key=lambda timing: timing.seconds)

    def harness(self, *arguments: object, once: bool = False, **settings: str) -> Timing:
        return self.program("harness", *arguments, once=once, **settings)

    def python(self, code: str, *arguments: object, once: bool = False) -> Timing:
        return self.program(Path(sys.executable).name, "-c", code, *arguments, once=once)

    def _run(self, command: list[str], settings: dict[str, str]) -> Timing:
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **settings}
        peak, ended = 0, threading.Event()

        def watch() -> None:
            nonlocal peak
            while not ended.wait(_SAMPLE_SECONDS):
                with suppress(psutil.Error):
                    root = psutil.Process(process.pid)
                    peak = max(
                        peak, sum(one.memory_info().rss for one in [root, *root.children(recursive=True)])
                    )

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
            threading.Thread(target=watch).start()
            _, err = process.communicate()
            seconds = time.perf_counter() - start
            ended.set()
            if process.returncode:
                raise RuntimeError(f"{' '.join(command)} failed:\n{err.decode(errors='replace')[-2000:]}")
            out.seek(0)
            return Timing(seconds, peak / 1e6, out.read().decode(errors="replace"))


def within(work: str, timing: Timing, seconds: float | None = None, gigabytes: float | None = None) -> Row:
    limits = {
        f"{seconds} s": seconds and timing.seconds / seconds,
        f"{gigabytes} GB": gigabytes and timing.megabytes / 1000 / gigabytes,
    }
    gaps = {limit: gap for limit, gap in limits.items() if gap is not None}
    return Row(work, timing, f"at most {', '.join(gaps)}", max(gaps.values()))


def faster(work: str, ours: Timing, peer_name: str, peer: Timing, times: float) -> Row:
    ratio = peer.seconds / ours.seconds
    return Row(
        work, ours, f"{ratio:.1f}× {peer_name} ({peer.seconds:.2f} s); target {times:g}×", times / ratio
    )


def tenfold(work: str, small: Timing, large: Timing) -> Row:
    growth = large.seconds / small.seconds, large.megabytes / small.megabytes
    return Row(
        work, large, f"{growth[0]:.1f}× the time, {growth[1]:.1f}× the memory; at most 12×", max(growth) / 12
    )

"""Showing on stderr what a run is doing."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich import progress

from harness.cli.common import console, say, warn
from harness.progress import Progress, log
from harness.text import printable


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()
        """A glossary is read by the run and by each metric that takes it, and each would warn."""

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if record.levelno != logging.WARNING:
            say(text)
        elif text not in self._warned:
            self._warned.add(text)
            warn(text)


@contextmanager
def showing_messages() -> Iterator[None]:
    handler, level = _Messages(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = True


def _log_endings(name: str, stage: str, done: int, total: int) -> None:
    if not stage and done:
        say(f"{name}: translated {done:,} of {total:,} segments")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each system at work. A log file gets a line as each one ends."""
    if not sys.stderr.isatty():
        yield _log_endings
        return
    bars = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TextColumn("{task.fields[stage]}", style="dim"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    tasks: dict[str, progress.TaskID] = {}
    lock = threading.Lock()

    def show(name: str, stage: str, done: int, total: int) -> None:
        with lock:
            if stage and name not in tasks:
                tasks[name] = bars.add_task(printable(name), stage=stage)
            if stage:
                bars.update(tasks[name], stage=stage, completed=done, total=total)
            elif name in tasks:
                bars.remove_task(tasks.pop(name))

    with bars:
        yield show

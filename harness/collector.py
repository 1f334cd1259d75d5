"""Holding Python's cycle collector back.

A corpus is millions of small objects with no cycles, which the default setting rescans over and over.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """For the rest of a process that is our own."""
    gc.set_threshold(200_000, 50, 100)


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """For one call from somebody else's program."""
    theirs = gc.get_threshold()
    collect_rarely()
    try:
        yield
    finally:
        gc.set_threshold(*theirs)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For reading, which leaves nothing to collect."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()

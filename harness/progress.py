"""How a run tells whoever started it what is going on."""

import logging
from collections.abc import Callable

log = logging.getLogger("harness")
"""Warnings, and at INFO what a run is doing."""

NOTICE = logging.WARNING + 5
"""The level of what is no fault, yet must be seen even by a program that has not set up logging."""

Progress = Callable[[str, str, int, int], None]
"""Called with a name, its stage, and how many segments of how many are done. The stage "" is the end."""


def no_progress(name: str, stage: str, done: int, total: int) -> None:
    pass

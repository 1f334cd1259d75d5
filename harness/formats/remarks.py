"""Telling the user how a file was read."""

from collections.abc import Callable

from harness.progress import log

Say = Callable[[str], None]
"""Takes a remark that the user should see."""

warn: Say = log.warning


def say_nothing(remark: str) -> None:
    """For a file that is read a second time."""

"""Telling the user how to carry on when work stops half way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.store.run import Layout
from harness.text import shell_word


def resume_advice(command: str, folder: Path) -> str:
    return f"To carry on where it stopped: {command} --resume {shell_word(str(folder))}"


@contextmanager
def advice_on_stop(command: str, folder: Path) -> Iterator[None]:
    """Put a note on Ctrl-C or a failed write. Of a run within a sweep or experiment, the outer note stands."""
    try:
        yield
    except (KeyboardInterrupt, OSError) as error:
        error.__notes__ = [resume_advice(command, folder)]
        raise


def start_or_resume(folder: Path) -> dict[str, Any]:
    """The flags with which one run of a series starts, or carries on."""
    return {"out": folder, "resume": str(folder) if Layout(folder).manifest.exists() else None}

"""Telling the user how to carry on when work stops half way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import HarnessError
from harness.progress import NOTICE, log
from harness.text import shell_word


def resume_advice(command: str, folder: Path) -> str:
    return f"To carry on where it stopped: harness {command} --resume {shell_word(str(folder))}"


@contextmanager
def advice_on_stop(folder: Path, advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        log.log(NOTICE, f"Stopped. {advice}")
        raise
    except OSError as error:
        raise HarnessError(f"cannot write in {folder}: {error.strerror or error}. {advice}") from error

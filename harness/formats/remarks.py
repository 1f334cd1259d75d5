"""What readers have to say about their input, gathered so that a run can store it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from harness.progress import log

_gathered: ContextVar[list[str] | None] = ContextVar("remarks", default=None)


def remark(text: str) -> None:
    """Add to the remarks that are being gathered, once; if none are, log a warning."""
    remarks = _gathered.get()
    if remarks is None:
        log.warning(text)
    elif text not in remarks:
        remarks.append(text)


@contextmanager
def gathering_remarks() -> Iterator[list[str]]:
    """Gives the list that `remark` adds to within the block. Whoever gathers them must show them."""
    remarks: list[str] = []
    token = _gathered.set(remarks)
    try:
        yield remarks
    finally:
        _gathered.reset(token)

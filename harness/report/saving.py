"""Writing a report where the user says, without replacing anything that is not one."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from harness.errors import HarnessError
from harness.store.files import replacing
from harness.store.state import state_folder

_UNMISTAKABLE = re.compile(
    rb'<!doctype html>.*<p class="kicker">Translation report</p>'
    rb'|\{\s*"format": \d+,\s*"corpus": \{[^{}]*\},\s*"findings": \[',
    re.DOTALL,
)
"""The page and the JSON report. Any other format could as well be someone's own table, or hold their edits."""
_HEAD_BYTES = 1 << 16


def write_report(path: Path, content: bytes) -> None:
    if path.exists() and not _is_report(path, content):
        raise HarnessError(
            f"{path} exists, and is not a report as harness wrote it here; choose another name, or delete it first"
        )
    # Noted first, so that no kill leaves a report that cannot be replaced.
    with suppress(OSError):
        note = _note_of(hashlib.sha256(content).hexdigest())
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()
    with replacing(path) as stream:
        stream.write(content)


def _is_report(path: Path, content: bytes) -> bool:
    """An empty file counts, as scripts make those with `mktemp`."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        stream.seek(0)
        found = hashlib.file_digest(stream, "sha256").hexdigest()
    is_known = found == hashlib.sha256(content).hexdigest() or _note_of(found).exists()
    return is_known or not head or bool(_UNMISTAKABLE.match(head))


def _note_of(digest: str) -> Path:
    """An empty file for each report that this user has saved."""
    return state_folder() / "reports" / digest[:32]

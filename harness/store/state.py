"""This user's record of the runs and sweeps that they started. It lies outside the folders, which can be forged.

A record is filed under a digest of what the folder says was asked for. So it follows a folder that is moved, and
is not found for one that was altered.
"""

import json
import os
from pathlib import Path
from typing import Any

lazy from platformdirs import user_state_path

from harness.digests import digest
from harness.progress import log
from harness.store.files import write_json


def new_ticket() -> str:
    """For the folder to hold, so that two requests that look alike there have different records."""
    return os.urandom(16).hex()


def remember(public: object, private: object) -> None:
    path = _record_of(public)
    try:
        # Records hold command lines, and so keys.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_json(path, private)
        path.chmod(0o600)
    except OSError as error:
        log.warning(
            f"cannot write in {path.parent} ({error.strerror}), so --resume will need the programs, plugin "
            "files and engines named again"
        )


def recall(public: object) -> Any:
    """What was remembered, or None."""
    try:
        return json.loads(_record_of(public).read_bytes())
    except OSError, ValueError:
        return None


def state_folder() -> Path:
    return user_state_path("harness", appauthor=False)


def _record_of(public: object) -> Path:
    return state_folder() / "started" / f"{digest(public)}.json"

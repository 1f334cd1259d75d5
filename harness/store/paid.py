"""What services have been paid for, kept for this user's later commands. A digest stands for each question."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from time import time
lazy import sqlite3

from harness.progress import log
from harness.store.rows import Row
from harness.store.state import state_folder

FOLDER_VARIABLE = "HARNESS_PAID_FOLDER"
_KEYS_AT_ONCE = 500
_LOCK_SECONDS = 60.0
"""How long to wait for another command that is writing."""


@dataclass(frozen=True)
class PaidAnswer:
    row: Row
    received: float
    """In seconds since 1970."""


class PaidStore:
    """Threads and processes may share it. If it cannot be used, that is said once, and the work goes on."""

    def __init__(self) -> None:
        self._path = (
            Path(os.environ.get(FOLDER_VARIABLE) or state_folder() / "paid").absolute() / "answers.sqlite"
        )
        self._has_warned = False

    def find(self, keys: Iterable[str], since: float) -> dict[str, PaidAnswer]:
        found: dict[str, PaidAnswer] = {}
        if os.path.exists(self._path):  # noqa: PTH110
            with self._or_warn(), closing(self._connect()) as database:
                for part in batched(set(keys), _KEYS_AT_ONCE, strict=False):
                    places = ",".join("?" * len(part))
                    query = f"SELECT * FROM answers WHERE received >= ? AND key IN ({places})"
                    for key, row, received in database.execute(query, (since, *part)):
                        found[key] = PaidAnswer(json.loads(row), received)
        return found

    def keep(self, rows: Mapping[str, Row]) -> None:
        """They are on the disk when it returns."""
        with self._or_warn():
            # Translations may be confidential. SQLite gives its journal the mode of the file.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(mode=0o600)
            with closing(self._connect()) as database, database:
                values = [(key, json.dumps(row), time()) for key, row in rows.items()]
                database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", values)

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, timeout=_LOCK_SECONDS)
        try:
            database.execute(
                "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, row TEXT, received REAL)"
            )
        except sqlite3.Error:
            database.close()
            raise
        return database

    @contextmanager
    def _or_warn(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, sqlite3.Error) as error:
            if not self._has_warned:
                log.warning(
                    f"cannot use {self._path} ({getattr(error, 'strerror', error)}), so what is paid for will not "
                    f"be found again; mend or delete it, or set {FOLDER_VARIABLE} to another folder"
                )
            self._has_warned = True

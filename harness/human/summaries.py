"""The statistics are computed when the ratings change, and kept, so that a report need not repeat them."""

import json
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from harness.human.statistics.summary import Summary, summarise
from harness.human.store import Store
from harness.store.files import write_text
from harness.store.plain import from_plain, to_plain
from harness.store.run import Run

_METHODS = b"1"
"""Raise this whenever a statistic changes, so that kept summaries are computed again."""
_FILE = "summary.json"


@dataclass(frozen=True)
class _Kept:
    fingerprint: str
    summary: Summary


def _fingerprint(run: Run) -> str:
    hasher = sha256(_METHODS)
    for path in [run.paths.manifest, *sorted(Store(run).folder.glob("*.json"))]:
        hasher.update(path.read_bytes())
    return hasher.hexdigest()


def keep_summary(run: Run) -> None:
    """Call this with the store locked."""
    kept = _Kept(_fingerprint(run), summarise(run, Store(run).read()))
    write_text(run.paths.human / _FILE, json.dumps(to_plain(kept)) + "\n")


def load_summary(run: Run) -> Summary:
    """The kept one if it is of this run and these ratings. Nothing is lost if it is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        kept = from_plain(_Kept, json.loads((run.paths.human / _FILE).read_bytes()))
        if kept.fingerprint == _fingerprint(run):
            return kept.summary
    return summarise(run, Store(run).read())
